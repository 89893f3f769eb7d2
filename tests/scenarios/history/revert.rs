//! Undoing what was written through Pillion, and nothing else.

use std::fs;

use insta::assert_snapshot;
use pillion_os::FileStamp;
use serde_json::json;

use super::{all_to, checkpointed, to};
use crate::edits::{assert_has, replace, tree, with};
use crate::harness::Project;
use crate::harness::agent::Agent;
use crate::harness::editor::Editor;

const FILES: &str = "//- a.txt\none\ntwo\nthree\n//- b.txt\nb\n//- c.txt\nc";

#[test]
fn others_changes_stay_and_no_unchanged_file_is_rewritten() {
    let project = checkpointed(FILES);
    project.ok("replace_text", replace("a.txt", "one", "1"));
    project.ok("create_file", json!({ "path": "new/file.txt", "content": "new" }));
    project.add("//- data.csv\n1,2\n//- .gitignore\n*.csv\n//- a.txt\n1\nby hand\nthree\n//- b.txt\nby hand");
    let stamps =
        || ["b.txt", "c.txt", "data.csv"].map(|path| FileStamp::of(&fs::metadata(project.path(path)).unwrap()));
    let (before, untouched) = (tree(&project), stamps());
    assert_has(
        &project.ok("revert", with(to("c1"), json!({ "dryRun": true }))),
        &["nothing written", "D new/file.txt"],
    );
    assert_eq!(tree(&project), before);

    let reply = project.ok("revert", to("c1"));
    assert_has(&reply, &["2 files; to undo, revert c2\nM a.txt\nD new/file.txt\n", "a.txt (outside), b.txt (outside)"]);
    assert_eq!((project.read("a.txt"), stamps()), ("one\nby hand\nthree\n".into(), untouched));
    assert_eq!(tree(&project).into_keys().collect::<Vec<_>>(), [".gitignore", "a.txt", "b.txt", "c.txt", "data.csv"]);
    assert_has(&project.ok("revert", to("c1")), &["nothing to revert"]);
    project.ok("revert", to("c2"));
    assert_eq!(tree(&project), before);
}

#[test]
fn an_overlap_changes_nothing_and_shows_the_conflict() {
    let project = checkpointed(FILES);
    let create = json!({ "op": "create_file", "path": "new.txt", "content": "new" });
    project.ok("apply", json!({ "edits": [replace("a.txt", "two", "2"), replace("b.txt", "b", "B"), create] }));
    project.add("//- a.txt\none\n2 by hand\nthree\n//- new.txt\nby hand");
    let before = tree(&project);
    assert_snapshot!(project.err("revert", with(to("c1"), json!({ "force": true }))), @r"
    error: nothing reverted: others' changes overlap in 2 files. Settle those by hand, or name the rest in `paths`.
    a.txt:2
    <<<<<<< now
    2 by hand
    =======
    two
    >>>>>>> reverted
    new.txt would be deleted, but has since been changed
    ");
    assert_eq!(tree(&project), before);
    project.ok("revert", with(to("c1"), json!({ "paths": ["b.txt"] })));
    assert_eq!(project.read("b.txt"), "b\n");
    assert_has(&project.err("revert", with(to("c1"), json!({ "paths": ["b.text"] }))), &["does not exist"]);
}

#[test]
fn every_transaction_is_a_revert_point_and_only_undoes_one() {
    let project = Project::new(FILES);
    for (old, new) in [("one", "1"), ("two", "2"), ("three", "3")] {
        project.ok("replace_text", replace("a.txt", old, new));
    }
    assert_has(&project.ok("revert", to("r4")), &["nothing to revert", "`only`"]);
    project.ok("revert", with(to("r3"), json!({ "only": true })));
    assert_eq!(project.read("a.txt"), "1\ntwo\n3\n");
    project.ok("revert", to("r2"));
    assert_eq!(project.read("a.txt"), "1\ntwo\nthree\n");

    project.write("b.txt", "by hand\n");
    assert_has(&project.err("revert", with(to("r7"), json!({ "only": true }))), &["r7 is by outside", "scope `all`"]);
    project.ok("revert", with(all_to("r7"), json!({ "only": true })));
    assert_eq!([project.read("a.txt"), project.read("b.txt")], ["1\ntwo\nthree\n", "b\n"]);
}

#[test]
fn with_no_id_it_lists_and_a_wrong_id_says_so() {
    let project = Project::new(FILES);
    assert_snapshot!(project.ok("checkpoint", json!({ "note": "green\nbuild" })), @"checkpoint c1 at r1");
    project.ok("replace_text", replace("a.txt", "one", "1"));
    assert_has(&project.ok("revert", json!({})), &["c1 at r1", ": green build", "r1 → r2 edit a.txt", "14 days"]);
    for (id, part) in [("c9", "no checkpoint c9"), ("r9", "r1 to r2"), ("r0", "r1 to r2"), ("HEAD", "neither")] {
        assert_has(&project.err("revert", to(id)), &[part]);
    }
}

#[test]
fn an_ignored_or_legacy_encoded_file_is_reverted_byte_for_byte() {
    let project = checkpointed("//- .gitignore\n.env\n//- .env\nKEY=old");
    project.write("latin1.txt", b"caf\xE9\nmiddle\nend\n");
    project.ok("apply", json!({ "edits": [replace(".env", "old", "new"), replace("latin1.txt", "café", "tea")] }));
    project.write("latin1.txt", "tea\nmiddle\nby hand\n");
    project.ok("revert", to("c1"));
    assert_eq!(project.read(".env"), "KEY=old\n");
    assert_eq!(fs::read(project.path("latin1.txt")).unwrap(), b"caf\xE9\nmiddle\nby hand\n");
}

#[test]
fn an_agent_needs_force_to_undo_another_connected_agent_or_a_save_and_a_person_never_does() {
    require!("node");
    let project = checkpointed(FILES);
    let (mut first, mut second) = (Agent::connect(&project), Agent::connect(&project));
    first.ok("replace_text", replace("a.txt", "one", "1"));
    second.ok("replace_text", replace("b.txt", "b", "B"));
    assert_has(&first.err("revert", all_to("c1")), &["r3 by agent", "still connected", "`force`"]);
    assert_has(&first.ok("revert", to("c1")), &["M a.txt", "kept: b.txt (agent"]);
    assert_has(&first.ok("revert", with(all_to("c1"), json!({ "force": true }))), &["changes by: agent"]);
    assert_has(&second.ok("log", json!({})), &["notice: agent", "reverted your r3 in b.txt"]);
    second.ok("replace_text", replace("b.txt", "b", "B"));
    project.ok("revert", to("c1"));

    second.ok("replace_text", replace("b.txt", "b", "B"));
    drop(second);
    crate::harness::eventually("the agent to leave", || (project.status()["clients"][1].is_null()).then_some(()));
    first.ok("revert", to("c1"));
    assert_eq!(project.read("b.txt"), "B\n");
    first.ok("revert", all_to("c1"));
    assert_eq!(project.read("b.txt"), "b\n");

    let editor = Editor::own(&project);
    editor.open("c.txt");
    editor.append("c.txt", "typed\n");
    editor.sync();
    // A write that comes before its `didSave` is the editor's only if the typing has been seen.
    first.ok("log", json!({}));
    editor.save("c.txt");
    assert_has(&first.err("revert", all_to("c1")), &["what the person saved in c.txt"]);
}

#[test]
fn after_head_has_moved_it_needs_force_and_git_stays() {
    require!("git");
    let project = Project::new(FILES);
    project.commit("first");
    project.ok("checkpoint", json!({}));
    project.ok("replace_text", replace("a.txt", "one", "1"));
    project.commit("second");
    project.ok("replace_text", replace("b.txt", "b", "B"));
    project.ok("revert", to("r2"));
    let head = project.git(&["rev-parse", "HEAD"]);
    for id in ["c1", "r1"] {
        assert_has(&project.err("revert", to(id)), &["HEAD has moved", "`force`"]);
    }
    project.ok("revert", with(to("c1"), json!({ "force": true })));
    assert_eq!((project.read("a.txt"), project.git(&["rev-parse", "HEAD"])), ("one\ntwo\nthree\n".into(), head));
}

#[test]
fn the_folders_that_were_made_go_whichever_file_they_hold_by_then() {
    let project = Project::new("//- a.txt\none");
    std::fs::create_dir(project.path("own")).unwrap();
    project.ok("checkpoint", json!({}));
    project.ok("create_file", json!({ "path": "own/made/first.txt", "content": "1" }));
    project.ok("create_file", json!({ "path": "own/made/inner/second.txt", "content": "2" }));
    project.ok("move_file", json!({ "path": "own/made/first.txt", "newPath": "own/made/third.txt" }));
    project.ok("revert", json!({ "checkpoint": "c1" }));
    assert_eq!(std::fs::read_dir(project.path("own")).unwrap().count(), 0);
}
