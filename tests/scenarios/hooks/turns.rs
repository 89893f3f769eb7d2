//! `undo`, `redo` and the log go by prompts.

use super::*;
use crate::harness::agent::Agent;
use crate::harness::editor::Editor;

#[test]
fn turns_are_undone_one_by_one_around_the_persons_work_and_redone() {
    let project = Project::new("//- a.txt\none\n\ntwo\n\nthree\n\nfour\n//- old.txt\nold");
    let (chat, editor) = (Chat(&project, "s"), Editor::own(&project));
    let words = || editor.text("a.txt").split_whitespace().collect::<Vec<_>>().join(" ");
    chat.prompt("Shout the first");
    chat.replace("a.txt", "one", "ONE");
    chat.prompt("Shout the second");
    chat.replace("a.txt", "two", "TWO");
    project.write("a.txt", project.read("a.txt").replace("three", "saved"));
    chat.fire("UserPromptSubmit", json!({ "prompt": "a timer", "source": "loop_wakeup" }));
    chat.shell("mv old.txt new.txt", || std::fs::rename(project.path("old.txt"), project.path("new.txt")).unwrap());
    chat.prompt("Just a question");
    editor.open("a.txt");
    editor.replace("a.txt", "four", "typed");
    editor.sync();
    assert_has(&project.ok("log", json!({ "by": "agents" })), "\nturn c2 \"Shout the first\"\n  r2 ");

    assert_has(&project.run(&["undo"]).stdout, "turn c4 \"Shout the second\"");
    assert_eq!((words(), project.path("new.txt").exists()), ("ONE two saved typed".to_owned(), false));
    for (command, expected) in [("undo", "one two"), ("redo", "ONE two"), ("redo", "ONE TWO"), ("undo", "ONE two")] {
        editor.request("workspace/executeCommand", json!({ "command": format!("pillion.{command}") }));
        assert_eq!(words(), format!("{expected} saved typed"), "{command}");
    }
    assert_eq!(project.read("old.txt"), "old\n");
}

#[test]
fn without_prompts_each_revision_is_a_turn() {
    let project = Project::new("//- a.txt\none");
    let mut agent = Agent::connect(&project);
    assert_has(&project.err("redo", json!({})), "no undone turn");
    for (old, new) in [("one", "two"), ("two", "three")] {
        agent.ok("replace_text", json!({ "path": "a.txt", "oldText": old, "newText": new }));
    }
    assert_has(&project.run(&["undo", "--dry-run"]).stdout, "+two");
    project.ok("undo", json!({}));
    assert_eq!(project.read("a.txt"), "two\n");
}

#[test]
fn a_turn_across_a_commit_needs_force() {
    let project = Project::new("//- a.txt\none");
    project.commit("start");
    let chat = Chat(&project, "s");
    chat.prompt("Change and commit");
    chat.replace("a.txt", "one", "two");
    project.commit("two");
    assert_has(&project.err("undo", json!({})), "HEAD has moved");
    project.ok("undo", json!({ "force": true }));
    assert_eq!(project.read("a.txt"), "one\n");
}

#[test]
fn line_endings_and_a_byte_order_mark_come_back_around_the_persons_change() {
    let project = Project::new("");
    project.write("a.txt", "\u{feff}a\r\nb\r\nc\r\n");
    let chat = Chat(&project, "s");
    chat.prompt("Convert");
    chat.shell("dos2unix", || project.write("a.txt", "a\nb\nc\n"));
    project.write("a.txt", "a\nmine\nc\n");
    project.ok("undo", json!({}));
    assert_eq!(project.read("a.txt"), "\u{feff}a\r\nmine\r\nc\r\n");
}

#[test]
fn a_turn_that_was_undone_is_not_said_to_be_kept() {
    let project = Project::new("//- a.txt\none");
    let chat = Chat(&project, "s");
    for (old, new) in [("one", "two"), ("two", "three")] {
        chat.prompt(new);
        chat.replace("a.txt", old, new);
    }
    let replies = [(); 2].map(|()| project.ok("undo", json!({})));
    assert!(!replies.concat().contains("kept") && project.read("a.txt") == "one\n", "{replies:?}");
}

#[test]
fn a_turn_of_which_nothing_is_left_is_named_as_it_is_passed_over() {
    let project = Project::new("//- a.txt\none\n//- b.txt\ntwo");
    let chat = Chat(&project, "s");
    for (prompt, path, word) in [("First", "a.txt", "one"), ("Second", "b.txt", "two")] {
        chat.prompt(prompt);
        chat.replace(path, word, "new");
    }
    project.write("b.txt", "two\n");
    let reply = project.ok("undo", json!({}));
    assert_has(&reply, "\"First\": r");
    assert!(reply.lines().any(|line| line.starts_with("passed over") && line.ends_with("\"Second\"")), "{reply}");
}
