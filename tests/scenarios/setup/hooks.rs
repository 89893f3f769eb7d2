//! The hooks that `init` writes, run from each host's settings.

use serde_json::json;

use super::*;

#[track_caller]
fn fire(project: &Project, line: &Value, folder: &Path, event: Value) -> Run {
    let mut shell = project.program("/bin/sh");
    shell.args(["-c", line.as_str().unwrap()]).env("CLAUDE_PROJECT_DIR", folder);
    let ran = Run::of(&mut shell, &event.to_string());
    assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
    ran
}

#[test]
fn every_hosts_hooks_are_added_unless_declined_and_tell_it_in_its_own_way() {
    let project = machine("//- a.py\nx = 1");
    run(&project, "init --client claude --no-hooks", 0);
    assert!(!project.path(".claude").exists());
    run(&project, &format!("init --client {HOSTS} --yes"), 0);
    let context = "/hookSpecificOutput/additionalContext";
    for (file, [before, after], tool, field) in [
        (".claude/settings.json", ["PreToolUse", "PostToolUseFailure"], "Bash", context),
        (".codex/hooks.json", ["PreToolUse", "PostToolUse"], "Bash", context),
        (".gemini/settings.json", ["BeforeTool", "AfterTool"], "run_shell_command", context),
        (".cursor/hooks.json", ["preToolUse", "postToolUse"], "Shell", "/additional_context"),
        (".github/hooks/pillion.json", ["PreToolUse", "PostToolUse"], "run_in_terminal", context),
    ] {
        let send = |name: &str| {
            let entry = &parsed(&project, file)["hooks"][name][0];
            let event = json!({ "hook_event_name": name, "session_id": file, "tool_name": tool, "tool_input": { "command": "sed" } });
            fire(&project, entry.get("command").unwrap_or(&entry["hooks"][0]["command"]), &project.root, event).stdout
        };
        project.write("a.py", "x = 1\n");
        send(before);
        project.write("a.py", "x = (\n");
        let output: Value = crate::harness::eventually(file, || serde_json::from_str(&send(after)).ok());
        assert_has(output.pointer(field).unwrap().as_str().unwrap(), "a.py:1");
    }
    assert!(project.path(".agents/plugins/pillion/plugin.json").exists());
    assert_has(&project.read(".opencode/plugins/pillion.js"), r#"["pillion","hook","opencode"]"#);
}

#[test]
fn hooks_are_silent_for_a_teammate_without_pillion() {
    let project = machine("");
    run(&project, "init --client claude", 0);
    fs::remove_file(project.home.join("bin/pillion")).unwrap();
    let line = &parsed(&project, ".claude/settings.json")["hooks"]["Stop"][0]["hooks"][0]["command"];
    assert_eq!(fire(&project, line, &project.root, json!({})).stdout, "");
}

#[test]
fn the_hooks_of_an_earlier_release_are_completed() {
    let project = machine(
        r#"//- .claude/settings.json
{ "hooks": { "UserPromptSubmit": [{ "hooks": [{ "command": "pillion hook claude" }] }] } }"#,
    );
    assert_has(&run(&project, "init --hooks", 0), "updated   hooks");
    let hooks = &parsed(&project, ".claude/settings.json")["hooks"];
    assert_eq!((hooks["UserPromptSubmit"].as_array().unwrap().len(), hooks["Stop"].is_array()), (1, true));
}

#[test]
fn the_users_own_hooks_act_only_in_their_project() {
    let project = machine("");
    run(&project, "init --client claude --user --yes", 0);
    let settings = parsed(&project, &in_home(&project, ".claude/settings.json"));
    for (folder, prompt) in [(project.home.join("bin"), "elsewhere"), (project.root.clone(), "here")] {
        let event = json!({ "hook_event_name": "UserPromptSubmit", "prompt": prompt });
        fire(&project, &settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"], &folder, event);
    }
    let points = run(&project, "revert", 0);
    assert!(points.contains("before: here") && !points.contains("elsewhere"), "{points}");
}
