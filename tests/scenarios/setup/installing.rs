//! `install`, with a stand-in for the installer.

use serde_json::json;

use super::*;

/// Its `gem` installs a program of the name that it is given.
pub fn with_gem() -> Project {
    let project = machine_with("//- a.rb\nx = 1", &["pillion", "cp"]);
    script(&project.home.join("bin/gem"), r#"echo "fetching $2"; cp "$0" "$HOME/bin/$2""#);
    project
}

#[test]
fn nothing_runs_without_a_yes_and_the_result_is_checked() {
    let project = with_gem();
    assert_has(&project.ok("capabilities", json!({})), "pillion install --servers ruby-lsp");
    assert_has(&run(&project, "install --servers ruby --dry-run", 0), "planned   ruby-lsp  gem install ruby-lsp");
    assert_has(&run(&project, "install --all --dry-run", 0), "gem install ruby-lsp");
    assert_has(&run(&project, "install --servers ruby-lsp", 1), "`gem install ruby-lsp` was not run");
    assert_has(&run(&project, "install", 0), "* ruby-lsp");
    assert!(!project.home.join("bin/ruby-lsp").exists());

    let ran = project.run(&["install", "--yes", "--json"]);
    assert_eq!(ran.stderr, "$ gem install ruby-lsp\nfetching ruby-lsp\n");
    assert_eq!(serde_json::from_str::<Value>(&ran.stdout).unwrap()["steps"][0]["status"], "added");
    assert_has(&project.ok("capabilities", json!({})), "exact with ruby-lsp");
    assert_has(&run(&project, "install --servers ruby-lsp", 0), "already installed");
}

#[test]
fn each_way_of_not_installing_has_its_next_step() {
    let project = with_gem();
    assert_has(&run(&project, "install --servers golps", 2), "Did you mean `gopls`?");
    assert_has(&run(&project, "install --servers jdtls --yes", 1), "put its bin folder on PATH");
    assert_has(&run(&project, "install --servers metals --yes", 1), "install coursier first");
    script(&project.home.join("bin/gem"), "exit 3");
    assert_has(&run(&project, "install --servers solargraph --yes", 1), "exit status: 3");
    script(&project.home.join("bin/gem"), "");
    assert_has(&run(&project, "install --servers solargraph --yes", 1), "succeeded, but solargraph is not found");
}

#[test]
fn the_list_needs_no_project() {
    let project = with_gem();
    let listed = Run::of(project.pillion().args(["install", "--list", "--json"]).current_dir(&project.home), "");
    let servers = serde_json::from_str::<Value>(&listed.stdout).unwrap()["servers"].take();
    let metals = servers.as_array().unwrap().iter().find(|server| server["name"] == "metals").unwrap();
    assert_eq!((&metals["languages"], &metals["command"]), (&json!(["scala"]), &json!("coursier install metals")));
}
