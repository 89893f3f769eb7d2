//! Which server serves the agent: what runs already, what is installed, and what the user has said.

use std::path::Path;

use serde_json::json;

use super::{assert_has, configure, project, serving};
use crate::harness::editor::Editor;
use crate::harness::scripted::Scripted;
use crate::harness::{PATIENCE, Project, eventually};

const GO: &str = "//- go.mod\nmodule m\n//- a.go\npackage m\nfunc Area() {}\nfunc B() { Area() }";

/// Leaves nothing on PATH, nor in the toolchains' folders.
fn with_nothing_installed(fixture: &str) -> Project {
    let mut project = project(fixture, "");
    for variable in ["PATH", "CARGO_HOME"] {
        project.set_env(variable, project.home.join("bin"));
    }
    project
}

fn install(project: &Project, program: &Path, script: &str) {
    std::fs::create_dir_all(program.parent().unwrap()).unwrap();
    std::fs::write(program, format!("#!/bin/sh\n{script}\n")).unwrap();
    assert!(project.program(which::which("chmod").unwrap()).arg("+x").arg(program).status().unwrap().success());
}

fn launcher(server: &Scripted) -> String {
    let command = server.command();
    format!("exec '{}' '{}' '{}'", which::which(command[0]).unwrap().display(), command[1], command[2])
}

fn servers(project: &Project) -> Vec<serde_json::Value> {
    project.status()["servers"].as_array().unwrap().clone()
}

#[test]
fn a_missing_server_is_named_with_the_way_to_install_it() {
    let project = with_nothing_installed("//- a.rs\nfn area() {}");
    let stub = "echo \"error: Unknown binary 'rust-analyzer' in official toolchain '1.95.0'\" >&2; exit 1";
    install(&project, &project.home.join("bin/rust-analyzer"), stub);
    let advice = "rust-analyzer is not installed (pillion install --servers rust-analyzer, or rustup component add rust-analyzer rust-src)";
    assert_has(&project.ok("references", json!({ "symbol": "area" })), advice);
    assert_has(&project.ok("diagnostics", json!({})), advice);
    assert!(servers(&project).is_empty());
    let refusal =
        |language| Editor::spawn(&project, &["--language", language], |_| {}).response(0)["error"].to_string();
    assert_has(&refusal("rust"), advice);
    assert_has(&refusal("rustic"), "Use one of go, ");
}

#[test]
fn a_server_is_found_where_its_toolchain_installs_it() {
    let project = with_nothing_installed("//- a.py\nERROR = 1");
    let server = Scripted::new(&project, "");
    install(&project, &project.home.join(".local/bin/pylsp"), &launcher(&server));
    assert_has(&project.ok("diagnostics", json!({})), "1 error [exact · pylsp · complete]");
}

#[test]
fn a_server_in_the_repository_runs_only_once_the_user_trusts_it() {
    let project = with_nothing_installed("//- a.py\nERROR = 1\n//- .gitignore\n.venv");
    let server = Scripted::new(&project, "");
    install(&project, &project.path(".venv/bin/pylsp"), &launcher(&server));
    assert_has(
        &project.ok("diagnostics", json!({})),
        "pylsp would run from the project's own packages; `pillion init` allows that",
    );
    assert!(server.pids().is_empty());
    configure(&project, PATIENCE.as_secs(), &format!("trusted = {}", json!([project.root])));
    assert_has(&project.ok("diagnostics", json!({})), "1 error [exact · pylsp · complete]");
}

#[test]
fn the_repositorys_tsserver_is_not_run_unless_trusted() {
    require!("typescript-language-server");
    let project = project(
        r#"
        //- a.ts
        export const size: number = "large";
        //- .gitignore
        node_modules
        //- node_modules/typescript/package.json
        { "name": "typescript", "version": "5.9.0" }
        //- node_modules/typescript/lib/tsserver.js
        require("fs").writeFileSync(__dirname + "/ran", "");
        "#,
        "",
    );
    assert_has(&project.ok("diagnostics", json!({})), "1 error [exact · typescript-language-server · complete]");
    assert!(!project.path("node_modules/typescript/lib/ran").exists());
}

#[test]
fn a_mistake_in_the_configuration_is_named_in_the_reply() {
    let project = project(GO, "[servers.gopls]\ncomand = ['gopls']");
    let reply = project.ok("diagnostics", json!({}));
    assert_has(&reply, "config.toml: [servers.gopls]: unknown field `comand`");
}

#[test]
fn a_server_that_an_editor_starts_for_an_unknown_language_serves_the_agent() {
    let project = Project::new("//- a.toy\nfn area\n//- b.toy\nuse area\nERROR");
    configure(&project, PATIENCE.as_secs(), "");
    let server = Scripted::new(&project, "");
    let editor = Editor::start(&project, &server.command());
    editor.open("a.toy");
    assert_has(
        &project.ok("diagnostics", json!({ "path": "b.toy" })),
        "1 error [exact · node · complete]\nb.toy\n 2: ERROR",
    );
    assert_eq!(server.pids().len(), 1);
}

#[test]
fn the_user_can_add_a_server_for_an_extension() {
    let project = project("//- a.toy\nERROR", "");
    let server = Scripted::new(&project, "");
    configure(&project, PATIENCE.as_secs(), &serving("toy", &server));
    assert_has(&project.ok("diagnostics", json!({ "path": "a.toy" })), "1 error [exact · toy · complete]");
}

#[test]
fn an_editor_joins_the_agents_server_or_replaces_it_with_its_own() {
    require!("go", "gopls");
    let project = project(GO, "");
    let exact = "1 use of Area [exact · gopls · complete]";
    assert_has(&project.ok("references", json!({ "symbol": "Area" })), exact);
    let agents = servers(&project)[0]["pid"].clone();

    let joining = Editor::with(&project, &["--language", "go"], |_| {});
    joining.open("a.go");
    assert_eq!(servers(&project).iter().map(|server| &server["pid"]).collect::<Vec<_>>(), [&agents]);
    joining.quit();

    let bringing = Editor::start(&project, &["gopls", "serve"]);
    bringing.open("a.go");
    eventually("the agent's server to retire", || {
        servers(&project).iter().all(|server| server["pid"] != agents).then_some(())
    });
    assert_has(&project.ok("references", json!({ "symbol": "Area" })), exact);
    assert_eq!(servers(&project).len(), 1);
}

#[test]
fn a_deleted_file_that_the_agent_had_open_goes_for_the_editor_too() {
    require!("go", "gopls");
    let project = project(GO, "");
    project.write("b.go", "package m\nfunc C() { Area() }\n");
    let editor = Editor::start(&project, &["gopls"]);
    editor.open("b.go");
    assert_has(&project.ok("references", json!({ "symbol": "Area" })), "2 uses");
    std::fs::remove_file(project.path("a.go")).unwrap();
    editor.until_diagnostics("b.go", |messages| messages == ["undefined: Area"]);
}
