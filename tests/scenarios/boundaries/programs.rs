//! Connecting, indexing, searching and reading history run nothing that the repository supplies.

#![cfg(unix)]

use std::fs;

use pillion_os as os;
use serde_json::json;

use crate::harness::Project;
use crate::harness::bridge::Bridge;

#[test]
fn no_program_of_the_repository_runs_until_a_tool_is_asked_to_run_one() {
    let mut project = Project::with_servers(
        "//- a.py\ndef total():\n    return 1\n//- test_a.py\nfrom a import total\ndef test_total():\n    total()\n\
         //- .gitattributes\n*.py filter=own diff=own\n//- go.mod\nmodule a\n//- package.json\n{}\n\
         //- .venv/pyvenv.cfg\n//- .pillion/project.json\n{\"env\": {\"python\": \".venv/bin/python\"}}",
    );
    project.commit("start");
    let (ran, trap) = (project.home.join("ran"), project.path("trap"));
    let names = ["git", "go", "python", "python3", "node", "cargo", "pyright-langserver", "ruff", "pytest", "make"];
    let beside = |folder| names.map(|name| format!("{folder}/{name}"));
    let hooks =
        ["post-index-change", "reference-transaction", "fsmonitor-watchman"].map(|it| format!(".git/hooks/{it}"));
    let programs = [".", "node_modules/.bin", ".venv/bin"].map(beside).concat().into_iter().chain(hooks);
    for program in programs.chain(["trap", "gradlew", "mvnw"].map(String::from)) {
        project.write(&program, format!("#!/bin/sh\necho \"$0 $*\" >> '{}'\n", ran.display()));
        os::set_file_mode(&project.path(&program), 0o755).unwrap();
    }
    let settings = ["core.fsmonitor", "core.pager", "diff.external", "diff.own.command", "diff.own.textconv"];
    for setting in settings.into_iter().chain(["filter.own.clean", "filter.own.smudge", "gpg.program"]) {
        project.git(&["config", setting, trap.to_str().unwrap()]);
    }
    project.git(&["config", "log.showSignature", "true"]);
    let path = format!(".:node_modules/.bin:{}", std::env::var("PATH").unwrap());
    project.set_env("PATH", path);
    project.write("a.py", "def total():\n    return 2\n");

    let mut agent = Bridge::connect(&project);
    assert_eq!(project.run(&["index"]).code, 0);
    for (tool, arguments) in [
        ("capabilities", json!({})),
        ("workspace_tree", json!({})),
        ("grep", json!({ "query": "total" })),
        ("find", json!({ "query": "total" })),
        ("outline", json!({ "path": "a.py" })),
        ("retrieve", json!({ "query": "the total" })),
        ("get_page_table", json!({})),
        ("changes", json!({})),
        ("diff", json!({})),
        ("history", json!({ "symbol": "total", "includePatch": true })),
        ("checkpoint", json!({})),
        ("get_affected_tests", json!({ "scope": "shallow" })),
        ("check", json!({ "kind": "tests", "dryRun": true })),
    ] {
        let reply = agent.call(tool, arguments).unwrap();
        assert!(!reply.is_error || tool == "check", "{tool}: {}", reply.text);
        assert_eq!(fs::read_to_string(&ran).unwrap_or_default(), "", "{tool} ran it");
    }
    for dependency in ["fmt", "requests"] {
        agent.call("grep", json!({ "query": "Println", "dependency": dependency }));
    }
    assert!(!ran.exists(), "{}", fs::read_to_string(&ran).unwrap());

    project.ok("declare_command", json!({ "name": "own", "run": "./trap" }));
    project.ok("run_command", json!({ "name": "own" }));
    assert!(ran.exists());
}
