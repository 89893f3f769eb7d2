//! Edits while a person has the file open: their typing is never lost, nor saved for them.

use serde_json::json;

use super::{assert_has, replace};
use crate::harness::agent::Agent;
use crate::harness::editor::{Editor, Manner};
use crate::harness::neovim::Neovim;
use crate::harness::{Project, eventually};

const FILES: &str = "//- a.txt\none\ntwo\nthree\n//- b.txt\nb";
const SAVED: &str = "one\ntwo\nthree\n";

fn open() -> (Project, Editor) {
    let project = Project::new(FILES);
    let editor = Editor::own(&project);
    editor.open("a.txt");
    (project, editor)
}

#[test]
fn a_clean_or_behind_buffer_leaves_the_edit_to_the_disk() {
    let (project, editor) = open();
    project.ok("replace_text", replace("a.txt", "one", "1"));
    project.ok("replace_text", replace("a.txt", "1\ntwo", "1\n2"));
    assert_eq!((project.read("a.txt"), editor.text("a.txt")), ("1\n2\nthree\n".into(), SAVED.into()));
    assert!(editor.heard("workspace/applyEdit").is_empty());
}

#[test]
fn an_unsaved_buffer_takes_the_edit_and_its_revert() {
    let (project, editor) = open();
    editor.replace("a.txt", "one", "typed");
    project.ok("checkpoint", json!({}));
    let reply = project.ok("apply", json!({ "edits": [replace("a.txt", "two", "2"), replace("b.txt", "b", "B")] }));
    assert_has(&reply, &["a.txt (unsaved, in Fake's buffer)"]);
    assert_eq!(
        [editor.text("a.txt"), project.read("a.txt"), project.read("b.txt")],
        ["typed\n2\nthree\n", SAVED, "B\n"]
    );

    editor.replace("a.txt", "three", "more");
    assert_has(&project.ok("revert", json!({ "checkpointId": "c1" })), &["kept: a.txt (editor Fake)"]);
    assert_eq!(
        [editor.text("a.txt"), project.read("a.txt"), project.read("b.txt")],
        ["typed\ntwo\nmore\n", SAVED, "b\n"]
    );
}

#[test]
fn a_diverged_buffer_takes_the_merge_and_a_conflict_is_refused() {
    let (project, editor) = open();
    editor.replace("a.txt", "one", "typed");
    project.write("a.txt", "one\ntwo\ndisk\n");
    project.ok("replace_text", replace("a.txt", "disk", "agent"));
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], ["typed\ntwo\nagent\n", "one\ntwo\ndisk\n"]);
    project.ok("replace_text", replace("a.txt", "agent", "again"));

    project.write("a.txt", "other\ntwo\ndisk\n");
    assert_has(
        &project.err("replace_text", replace("a.txt", "two", "2")),
        &["conflicts with the disk", "typed", "other"],
    );
    assert_eq!(editor.text("a.txt"), "typed\ntwo\nagain\n");
}

#[test]
fn unsaved_typing_is_not_deleted_moved_or_overwritten() {
    let (project, editor) = open();
    editor.append("a.txt", "typed\n");
    editor.open_with("new.txt", "never saved\n");
    assert_has(&project.err("delete_file", json!({ "path": "a.txt" })), &["unsaved typing"]);
    assert_has(&project.err("move_file", json!({ "path": "a.txt", "newPath": "c.txt" })), &["unsaved typing"]);
    assert_has(&project.err("create_file", json!({ "path": "new.txt", "content": "" })), &["exists"]);
    project.ok("replace_text", replace("new.txt", "never", "not"));
    assert_eq!((editor.text("new.txt"), project.path("new.txt").exists()), ("not saved\n".into(), false));
}

#[test]
fn two_editors_with_different_typing_refuse_an_edit() {
    let (project, editor) = open();
    let other = Editor::with(&project, &[], |params| {
        (params["processId"], params["clientInfo"]["name"]) = (1.into(), "Other".into());
    });
    other.open("a.txt");
    editor.append("a.txt", "mine\n");
    other.append("a.txt", "yours\n");
    assert_has(&project.err("replace_text", replace("a.txt", "one", "1")), &["different unsaved texts"]);
}

#[test]
fn an_editor_that_declines_or_only_claims_to_apply_leaves_everything_as_it_was() {
    let (project, editor) = open();
    let other = Editor::with(&project, &[], |params| params["processId"] = 1.into());
    other.open("b.txt");
    editor.append("a.txt", "typed\n");
    other.append("b.txt", "typed\n");
    let create = json!({ "op": "create_file", "path": "c.txt", "content": "c" });
    let edits = json!({ "edits": [replace("a.txt", "one", "1"), replace("b.txt", "b", "B"), create] });
    for manner in [Manner::Fail, Manner::Answer(json!({ "applied": true }))] {
        other.treat("workspace/applyEdit", manner);
        assert_has(&project.err("apply", edits.clone()), &["did not take the edit", "Nothing was changed"]);
        assert_eq!(editor.text("a.txt"), format!("{SAVED}typed\n"));
        assert!(!project.path("c.txt").exists());
    }
}

#[test]
fn typing_in_a_buffer_that_is_behind_brings_the_write_in() {
    require!("node");
    let (project, editor) = open();
    let mut agent = Agent::connect(&project);
    agent.ok("replace_text", replace("a.txt", "two", "2"));
    editor.replace("a.txt", "one", "typed");
    eventually("the write", || (editor.text("a.txt") == "typed\n2\nthree\n").then_some(()));
    editor.save("a.txt");
    assert!(!agent.ok("changes", json!({})).contains("notice"));
}

#[test]
fn overlapping_typing_warns_the_person_and_a_save_over_it_tells_the_agent() {
    require!("node");
    let (project, editor) = open();
    let mut agent = Agent::connect(&project);
    agent.ok("replace_text", replace("a.txt", "two", "2"));
    editor.replace("a.txt", "two", "typed");
    editor.until_heard("window/showMessage", |params| params["message"].as_str().unwrap().contains("at line 2"));
    editor.save("a.txt");
    assert_has(&agent.ok("changes", json!({})), &["notice: ", "dropped your change to a.txt (r2)"]);
    assert!(!agent.ok("changes", json!({})).contains("notice"));
}

#[test]
fn scope_all_keeps_typing_from_before_and_after_the_checkpoint() {
    let (project, editor) = open();
    editor.replace("a.txt", "one", "early");
    project.ok("checkpoint", json!({}));
    editor.save("a.txt");
    project.write("a.txt", "early\nshell\nthree\n");
    editor.reload("a.txt");
    editor.replace("a.txt", "three", "late");
    project.ok("revert", json!({ "checkpointId": "c1", "scope": "all" }));
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], ["early\ntwo\nlate\n", "early\nshell\nthree\n"]);
}

#[test]
fn neovim_goes_through_every_state() {
    require!("nvim");
    let project = Project::new("");
    project.write("a.txt", "one\r\ntwo 😀\r\nthree\r\nfour");
    let mut neovim = Neovim::start(&project, &[]);
    neovim.open("a.txt");

    project.ok("replace_text", replace("a.txt", "one", "1"));
    assert_eq!(project.read("a.txt"), "1\r\ntwo 😀\r\nthree\r\nfour", "a clean buffer leaves it to the disk");
    neovim.replace("three", "typed");
    eventually("the write", || (neovim.text() == "1\ntwo 😀\ntyped\nfour\n").then_some(()));

    project.ok("checkpoint", json!({}));
    project.ok("replace_text", replace("a.txt", "😀\ntyped", "😀 2\ntyped"));
    project.ok("insert", json!({ "path": "a.txt", "text": "five" }));
    assert_eq!(neovim.text(), "1\ntwo 😀 2\ntyped\nfour\nfive\n");
    assert_eq!(project.read("a.txt"), "1\r\ntwo 😀\r\nthree\r\nfour", "typing is not saved for the person");

    project.write("a.txt", "1\r\ntwo 😀\r\nclash\r\nfour");
    assert_has(&project.err("replace_text", replace("a.txt", "four", "4")), &["conflicts with the disk"]);
    neovim.save();
    project.ok("revert", json!({ "checkpointId": "c1" }));
    assert_eq!(project.read("a.txt"), "1\r\ntwo 😀\r\ntyped\r\nfour\r\n");
}

#[test]
fn a_write_that_is_reverted_on_its_way_into_a_buffer_stays_out() {
    let paths = ["first.txt", "held.txt", "reverted.txt", "trailing.txt"];
    let project = Project::new(&paths.map(|path| format!("//- {path}\n{SAVED}")).concat());
    let (asking, editor) = (Editor::own(&project), Editor::own(&project));
    asking.treat("workspace/applyEdit", Manner::Silent);
    let editors = [&asking, &asking, &editor, &editor];
    editors.iter().zip(paths).for_each(|(editor, path)| editor.open(path));
    project.ok("checkpoint", json!({}));
    project.ok("apply", json!({ "edits": paths.map(|path| replace(path, "three", "agent")) }));
    let question = |number: usize| {
        let is_edit = |message: &&serde_json::Value| message["method"] == "workspace/applyEdit";
        asking.until("an edit", |seen| Some(seen.messages.iter().filter(is_edit).nth(number)?["id"].clone()))
    };
    let decline = |id| asking.send(json!({ "id": id, "result": { "applied": false } }));

    // While the first question is open, the other files queue up. They are then taken in turn.
    asking.replace(paths[0], "one", "typed");
    let first = question(0);
    editors.iter().zip(paths).skip(1).for_each(|(editor, path)| editor.replace(path, "one", "typed"));
    decline(first);
    let second = question(1);
    project.ok("revert", json!({ "checkpointId": "c1", "paths": ["reverted.txt"] }));
    decline(second);

    eventually("the last file's turn", || editor.text("trailing.txt").contains("agent").then_some(()));
    assert_eq!(editor.text("reverted.txt"), "typed\ntwo\nthree\n");
    assert!(asking.heard("$/cancelRequest").is_empty(), "the revert waited for a question about another file");
}
