//! What holds for any edits, and for writers at once.

use std::cell::Cell;
use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

use super::{replace, tree};
use crate::harness::Project;
use crate::harness::agent::Agent;

const PATHS: [&str; 6] = ["lf.txt", "crlf.txt", "latin1.txt", "utf16.txt", "dir/a.txt", "other/deep/b.txt"];

fn any_edit() -> impl Strategy<Value = Value> {
    let (path, text) = (prop::sample::select(&PATHS[..]), "(a|b|é|\n){0,6}");
    (0..8, path.clone(), path, text, 1..4).prop_map(|(kind, path, other, text, line)| match kind {
        0 | 1 => json!({ "path": path, "oldText": "a", "newText": text, "all": true }),
        2 => json!({ "op": "insert", "path": path, "text": text }),
        3 => json!({ "op": "replace_range", "path": path, "startLine": line, "newText": text }),
        4 => json!({ "op": "create_file", "path": path, "content": text }),
        5 => json!({ "op": "replace_file", "path": path, "content": text }),
        6 => json!({ "op": "delete_file", "path": path }),
        _ => json!({ "op": "move_file", "path": path, "newPath": other }),
    })
}

#[test]
fn any_edits_then_a_revert_restore_every_byte_and_that_revert_can_be_reverted() {
    let project = Project::new("//- lf.txt\na\nb\nab");
    project.write("crlf.txt", "\u{FEFF}a\r\nb\nab");
    project.write("latin1.txt", b"a caf\xE9\nb\nab\n");
    project.write("utf16.txt", b"\xFF\xFEa\0\r\0\n\0b\0");
    let (before, written) = (tree(&project), Cell::new(0));
    let calls = prop::collection::vec(prop::collection::vec(any_edit(), 1..3), 3..7);
    let (rng_seed, failure_persistence) = (RngSeed::Fixed(5), None);
    let settings =
        ProptestConfig { cases: 12, rng_seed, failure_persistence, max_shrink_iters: 0, ..Default::default() };
    let outcome =
        TestRunner::new(settings).run(&(calls, prop::sample::select(&["mine", "all"][..])), |(calls, scope)| {
            let checkpoint = project.call("checkpoint", json!({})).data["id"].take();
            for edits in calls {
                let earlier = tree(&project);
                match project.call("apply", json!({ "edits": edits })).is_error {
                    true => assert_eq!(tree(&project), earlier),
                    false => written.set(written.get() + 1),
                }
            }
            let files =
                |tree: super::Tree| tree.into_iter().filter(|(_, content)| content != "folder").collect::<Vec<_>>();
            let (after, revert) = (tree(&project), json!({ "checkpointId": checkpoint, "scope": scope }));
            let undo = project.call("revert", revert.clone()).data["undo"].take();
            assert_eq!(tree(&project), before);
            if !undo.is_null() {
                project.ok("revert", json!({ "checkpointId": undo }));
                assert_eq!(files(tree(&project)), files(after));
                project.ok("revert", revert);
                assert_eq!(tree(&project), before);
            }
            Ok(())
        });
    outcome.unwrap();
    assert!(written.get() >= 12, "only {} calls wrote", written.get());
}

#[test]
fn two_agents_make_30_edits_each_to_one_file_and_all_60_are_there() {
    require!("node");
    let project = Project::new("");
    let lines = |state: &str| -> String { (0..60).map(|index| format!("<{index} {state}>\n")).collect() };
    project.write("shared.txt", lines("open"));
    std::thread::scope(|scope| {
        for first in [0, 1] {
            let mut agent = Agent::connect(&project);
            scope.spawn(move || {
                // A step that shares no factor with 30 visits the lines in a scattered order.
                for index in (0..30).map(|turn| turn * (7 + 4 * first) % 30 * 2 + first) {
                    agent.ok(
                        "replace_text",
                        replace("shared.txt", &format!("<{index} open"), &format!("<{index} done")),
                    );
                }
            });
        }
    });
    assert_eq!(project.read("shared.txt"), lines("done"));
    assert_eq!(fs::read_dir(&project.root).unwrap().count(), 1);
    assert_eq!(project.call("revert", json!({ "checkpointId": "r1" })).data["previousRevision"], 61);
    assert_eq!(project.read("shared.txt"), lines("open"));
}
