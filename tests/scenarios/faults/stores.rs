//! Each store, damaged or from a later release.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::edits::{assert_has, replace};
use crate::harness::Project;

/// Each store, with a call that cannot do without it.
fn stores() -> [(&'static str, &'static str, Value); 5] {
    [
        ("history.db", "insert", json!({ "path": "a.py", "text": "pass" })),
        ("swap.db", "inspect_swap", json!({})),
        ("events.db", "events", json!({})),
        ("jobs.db", "job_status", json!({ "id": "j1" })),
        ("telemetry.db", "telemetry", json!({})),
    ]
}

/// A stopped project that has used every store, and its state folder.
fn used() -> (Project, PathBuf) {
    let project = Project::new(
        "//- a.py\ndef total():\n    return 1\n//- .pillion/commands.json\n{\"hi\": {\"run\": \"echo hi\"}}",
    );
    project.ok("checkpoint", json!({}));
    project.ok("replace_text", replace("a.py", "1", "2"));
    project.ok("write_scratch", json!({ "name": "plan", "content": "keep me" }));
    project.ok("run_command", json!({ "name": "hi" }));
    let state = PathBuf::from(project.status()["state"].as_str().unwrap());
    project.run(&["stop"]);
    for (name, ..) in stores() {
        // Closing the last connection folds the store's log into its main file.
        rusqlite::Connection::open(state.join(name)).unwrap().execute_batch("SELECT * FROM sqlite_schema").unwrap();
    }
    (project, state)
}

#[test]
fn a_damaged_store_is_named_and_kept_and_the_others_outlast_its_removal() {
    for (name, tool, arguments) in stores() {
        // The first page holds the header and the schema, so damage after it shows only when a table is read.
        for start in [0, 4096] {
            let (project, state) = used();
            let mut bytes = fs::read(state.join(name)).unwrap();
            bytes[start..].fill(0x5a);
            fs::write(state.join(name), &bytes).unwrap();
            assert_has(&project.err(tool, arguments.clone()), &["damaged", "move"]);
            project.run(&["stop"]);
            assert!(fs::read(state.join(name)).unwrap() == bytes, "{name} was changed");
            assert_eq!(project.read("a.py"), "def total():\n    return 2\n");

            fs::remove_file(state.join(name)).unwrap();
            project.ok("replace_text", replace("a.py", "2", "3"));
            if name != "swap.db" {
                assert_has(&project.ok("inspect_swap", json!({ "id": "plan" })), &["keep me"]);
            }
            if name != "history.db" {
                project.ok("revert", json!({ "checkpointId": "c1" }));
                assert_eq!(project.read("a.py"), "def total():\n    return 1\n", "without {name}");
            }
        }
    }
}

#[test]
fn a_store_from_a_later_release_is_refused_and_kept() {
    for (name, tool, arguments) in stores() {
        let (project, state) = used();
        rusqlite::Connection::open(state.join(name)).unwrap().pragma_update(None, "user_version", 99).unwrap();
        let bytes = fs::read(state.join(name)).unwrap();
        assert_has(&project.err(tool, arguments), &[name, "has format 99, from a later release"]);
        assert!(project.ok("find", json!({ "query": "total" })).contains("return 2"));
        project.run(&["stop"]);
        assert!(fs::read(state.join(name)).unwrap() == bytes, "{name} was changed");
    }
}
