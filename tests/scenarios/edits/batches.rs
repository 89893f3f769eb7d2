//! `apply`: many edits as one transaction.

use insta::assert_snapshot;
use serde_json::json;

use super::{assert_has, replace, tree};
use crate::harness::Project;

const FILES: &str = "
    //- a.py
    def one():
        return 1


    def two():
        return one() + 1
    //- b.txt
    1
    2
    3
    4
    //- c.txt
    c
";

#[test]
fn every_edit_sees_the_earlier_ones_and_the_revision_moves_once() {
    let project = Project::new(FILES);
    let before = tree(&project);
    let edits = json!([
        { "op": "create_file", "path": "new.py", "content": "def three():\n    return 3\n" },
        { "op": "replace_symbol", "symbol": "three", "newCode": "def three():\n    return 1 + 2" },
        { "op": "insert", "path": "a.py", "position": "before", "text": "import os\n\n\n" },
        { "op": "replace_symbol", "symbol": "a.py::two@5", "newCode": "def two():\n    return 2" },
        { "op": "delete_symbol", "symbol": "one" },
        { "op": "move_file", "path": "b.txt", "newPath": "docs/b.txt" },
        { "op": "replace_text", "path": "docs/b.txt", "oldText": "2", "newText": "two" },
        { "op": "delete_file", "path": "c.txt" },
    ]);
    let reply = project.ok("apply", json!({ "edits": edits }));
    assert_has(&reply, &["edited r1 → r2: 4 files", "a.py: two, -one", "moved b.txt → docs/b.txt", "no use of one"]);
    assert_eq!(project.read("a.py"), "import os\n\n\ndef two():\n    return 2\n");
    assert_eq!(project.read("new.py"), "def three():\n    return 1 + 2\n");
    project.ok("revert", json!({ "checkpointId": "r2", "only": true }));
    assert_eq!(tree(&project), before);
}

#[test]
fn one_bad_edit_stops_them_all() {
    let project = Project::new(FILES);
    let before = tree(&project);
    let refusal = |second| project.err("apply", json!({ "edits": [replace("c.txt", "c", "d"), second] }));
    assert_has(&refusal(replace("b.txt", "five", "5")), &["edit 2 of 2 failed, so none was made", "not in b.txt"]);
    assert_has(&refusal(json!({ "op": "insert", "path": "b.txt" })), &["`insert` needs `newText`"]);
    assert_has(&refusal(json!({ "op": "delete_file", "path": "b.txt", "oldText": "1" })), &["takes no `oldText`"]);
    assert_has(&refusal(json!({ "op": "create_file", "path": "c.txt/d", "content": "" })), &["Nothing was changed"]);
    assert_snapshot!(project.err("apply", json!({ "edits": [] })), @"error: `edits` takes from 1 to 5000 edits, not 0.");
    assert_eq!(tree(&project), before);
}

#[test]
fn lines_count_as_they_were_before_the_call() {
    let project = Project::new(FILES);
    let lines = |first, last, text| json!({ "op": "replace_range", "path": "b.txt", "startLine": first, "endLine": last, "newText": text });
    project.ok("apply", json!({ "edits": [lines(1, 1, "a\nb\nc"), lines(4, 4, "d"), lines(2, 2, "")] }));
    assert_eq!(project.read("b.txt"), "a\nb\nc\n3\nd\n");
    assert_has(&project.err("apply", json!({ "edits": [lines(1, 2, "x"), lines(2, 3, "y")] })), &["an earlier edit"]);
    assert_has(&project.err("apply", json!({ "edits": [lines(5, 6, "x")] })), &["has 5 lines"]);
}

#[test]
fn a_check_runs_once_after_the_write_and_its_failure_leaves_the_edit() {
    require!("grep");
    let project = Project::new(FILES);
    project.write(".pillion/project.json", r#"{ "areas": [{ "path": ".", "build": "grep -q good c.txt" }] }"#);
    let built =
        |old, new, dry_run| json!({ "edits": [replace("c.txt", old, new)], "check": "build", "dryRun": dry_run });
    let first_line = |reply: String| reply.lines().next().unwrap().to_owned();
    assert_has(&first_line(project.ok("apply", built("c", "good", true))), &["nothing written", "check not run"]);
    assert_has(&first_line(project.ok("apply", built("c", "good", false))), &["edited r1 → r2", "passed"]);
    assert_has(&first_line(project.err("apply", built("good", "bad", false))), &["edited r2 → r3", "failed"]);
    assert_eq!(project.read("c.txt"), "bad\n");
}

#[test]
fn a_range_is_refused_when_an_earlier_edit_added_to_the_edge_of_its_lines() {
    let project = Project::new("");
    project.write("a.txt", "one\ntwo");
    let then_line_two = |new: &str| {
        let range = json!({ "path": "a.txt", "startLine": 2, "newText": "2" });
        json!({ "edits": [replace("a.txt", "two", new), range] })
    };
    for new in ["// two", "two;"] {
        assert_has(&project.err("apply", then_line_two(new)), &["an earlier edit changed lines 2-2"]);
    }
    project.ok("apply", then_line_two("two\nbelow"));
    assert_eq!(project.read("a.txt"), "one\n2\nbelow");
}
