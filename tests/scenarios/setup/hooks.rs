//! Claude Code's hooks, run from its settings with the events that it sends.

use serde_json::json;

use super::*;
use crate::harness::PATIENCE;

/// What the hook adds to the model's context.
#[track_caller]
fn fire(project: &Project, settings: &str, folder: &Path, name: &str, mut event: Value) -> String {
    let line = parsed(project, settings)["hooks"][name][0]["hooks"][0]["command"].take();
    (event["hook_event_name"], event["session_id"], event["cwd"]) = (name.into(), "s1".into(), json!(folder));
    let mut shell = project.program("/bin/sh");
    let ran = Run::of(shell.args(["-c", line.as_str().unwrap()]).env("CLAUDE_PROJECT_DIR", folder), &event.to_string());
    assert_eq!(ran.code, 0, "{ran:?}");
    let output: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
    output["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or(&ran.stdout).to_owned()
}

#[test]
fn each_prompt_gets_a_checkpoint_that_undoes_the_hosts_own_edits() {
    let project = machine(SHOP);
    run(&project, "init --hooks", 0);
    let prompt = json!({ "prompt": format!("drop `$(it)`\n{}", "é".repeat(2000)) });
    assert_has(&fire(&project, ".claude/settings.json", &project.root, "UserPromptSubmit", prompt), "checkpoint c1");
    let before = project.read("cart.go");
    project.write("cart.go", "");
    assert_has(&run(&project, "revert", 0), "before: drop `$(it)` éé");
    run(&project, "revert c1 --scope all", 0);
    assert_eq!(project.read("cart.go"), before);
    // Claude Code takes 2 as an order to block the prompt.
    assert_has(&run(&project, "hook claude", 1), "stdin holds no hook event");
}

#[test]
fn the_users_own_hooks_act_only_in_their_project() {
    let project = machine("");
    run(&project, "init --hooks --user --yes", 0);
    let (settings, other) = (in_home(&project, ".claude/settings.json"), project.home.join("bin"));
    assert_eq!(fire(&project, &settings, &other, "UserPromptSubmit", json!({})), "");
    assert_has(&fire(&project, &settings, &project.root, "UserPromptSubmit", json!({})), "checkpoint c1");
}

#[test]
fn an_edit_reports_what_it_broke_in_other_files_and_no_older_error() {
    require!("gopls", "go");
    let mut project = machine(SHOP);
    let path = std::env::var("PATH").unwrap();
    project.set_env("PATH", format!("{}:{path}", in_home(&project, "bin")));
    let configuration = pillion_protocol::places::user_configuration(
        &[(os::HOME_VARIABLE, in_home(&project, ""))].into_iter().collect(),
    );
    project.write(configuration.unwrap().to_str().unwrap(), format!("wait_seconds = {}", PATIENCE.as_secs()));
    project.write("old.go", "package shop\n\nvar Old int = missing\n");
    run(&project, "init --client claude --hooks", 0);
    let edit = |old: &str, new: &str| {
        let input = json!({ "file_path": project.path("price.go"), "old_string": old, "new_string": new });
        let event = json!({ "tool_name": "Edit", "tool_input": input });
        assert_eq!(fire(&project, ".claude/settings.json", &project.root, "PreToolUse", event.clone()), "");
        project.write("price.go", project.read("price.go").replace(old, new));
        fire(&project, ".claude/settings.json", &project.root, "PostToolUse", event)
    };
    assert_eq!(edit("return n", "return n + 1"), "");
    let report = edit("n int", "n, tax int");
    assert_has(&report, "1 new error");
    assert_has(&report, "cart.go:3");
    assert!(!report.contains("missing"), "{report}");
    assert_has(&edit("n, tax int", "n int"), "fixed: cart.go:3");
}
