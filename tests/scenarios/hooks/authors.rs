//! Whose work a write during a host's tool is.

use super::*;
use crate::harness::bridge::Bridge;
use crate::harness::editor::Editor;

const NOTES: &str = "//- a.txt\none\n//- b.txt\none";

#[test]
fn a_failed_command_is_the_agents_work_and_a_save_meanwhile_the_persons() {
    let project = Project::new(NOTES);
    let (chat, editor, command) =
        (Chat(&project, "s"), Editor::own(&project), bash("TOKEN=hunter2 sed -i s/hunter2/x/ a.txt && false"));
    editor.open("b.txt");
    chat.prompt("use the token hunter2");
    chat.fire("PreToolUse", command.clone());
    project.write("a.txt", "two\n");
    project.ok("log", json!({}));
    editor.append("b.txt", "mine\n");
    editor.sync();
    project.ok("log", json!({}));
    // The write is seen before the editor tells of it.
    project.write("b.txt", editor.text("b.txt"));
    project.ok("log", json!({}));
    editor.notify("textDocument/didSave", editor.document("b.txt"));
    editor.sync();
    assert_eq!(chat.fire("PostToolUseFailure", command), "");
    project.write("c.txt", "later\n");
    let log = log(&project);
    assert_eq!([&log[0], &log[2]], ["agent claude: sed -i, false: M a.txt", "outside: write: A c.txt"]);
    assert!(log[1].starts_with("editor ") && log[1].ends_with("save: M b.txt"), "{log:?}");
    let all = ["log", "revert", "events"].map(|tool| project.ok(tool, json!({}))).concat();
    assert!(all.contains("use the token …") && !all.contains("hunter2"), "{all}");
}

#[test]
fn a_hook_and_its_hosts_connection_are_one_author() {
    let project = Project::new(NOTES);
    let chat = Chat(&project, "s");
    chat.prompt("both");
    let mut bridge = Bridge::connect(&project);
    bridge.call("capabilities", json!({})).unwrap().ok();
    chat.replace("a.txt", "one", "two");
    bridge.call("replace_text", json!({ "path": "b.txt", "oldText": "one", "newText": "two" })).unwrap().ok();
    assert_has(&bridge.call("log", json!({ "by": "me" })).unwrap().ok(), "2 revisions");
    assert_has(&project.ok("undo", json!({})), "2 files");
}

#[test]
fn overlapping_commands_have_no_author_but_an_edit_names_its_file() {
    let project = Project::new(NOTES);
    let (one, other) = (Chat(&project, "one"), Chat(&project, "other"));
    one.prompt("first");
    let edit = json!({ "tool_name": "Edit", "tool_use_id": "e", "tool_input": { "file_path": project.path("b.txt") } });
    let told = one.shell("make", || {
        assert_has(&other.replace("a.txt", "one", "two"), "a.txt changed while another agent's command ran too");
        other.fire("PreToolUse", edit.clone());
        project.write("b.txt", "two\n");
        assert_eq!(other.fire("PostToolUse", edit), "");
    });
    assert!(told.contains("a.txt") && !told.contains("b.txt"), "{told}");
    let unknown = "outside: author unknown, during make (agent claude) or sed -i (agent claude): M a.txt";
    assert_eq!(log(&project), [unknown, "agent claude: Edit b.txt: M b.txt"]);
}

#[test]
fn a_declined_command_owns_nothing() {
    let project = Project::new(NOTES);
    let chat = Chat(&project, "s");
    chat.prompt("first");
    chat.fire("PreToolUse", bash("rm a.txt"));
    project.write("a.txt", "by hand\n");
    assert_has(&project.err("undo", json!({})), "no turn of an agent");
    chat.prompt("second");
    project.write("b.txt", "by hand\n");
    assert_eq!(log(&project), ["outside: rm: M a.txt", "outside: write: M b.txt"]);
}

#[test]
fn no_input_fails_a_hook() {
    let project = Project::new(NOTES);
    project.ok("checkpoint", json!({}));
    let inputs = [
        "",
        "[",
        "null",
        r#"{"hook_event_name":"PreToolUse","tool_name":"Write","tool_input":{"content":7,"file_path":[]}}"#,
    ];
    for (host, input) in
        ["claude", "gemini", "unheard-of"].into_iter().flat_map(|host| inputs.map(|input| (host, input)))
    {
        let ran = Run::of(project.pillion().args(["hook", host]), input);
        assert_eq!((ran.code, ran.stdout.as_str()), (0, ""), "{host} {input}");
    }
    Run::of(
        project.pillion().args(["hook", "claude"]),
        r#"{"hook_event_name":"UserPromptSubmit","prompt":"half \ud83d"}"#,
    );
    assert_has(&project.ok("revert", json!({})), "before: half …");
}
