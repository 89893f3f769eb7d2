//! A root that is deleted, replaced or moved under a running daemon.

#![cfg(unix)]

use std::fs;

use serde_json::json;

use crate::edits::{assert_has, replace};
use crate::harness::Project;
use crate::harness::bridge::Bridge;
use crate::harness::project::Run;

#[test]
fn a_deleted_root_is_named_and_one_made_in_its_place_is_seen() {
    let project = Project::new("//- sub/a.py\ndef old(): pass");
    let mut agent = Bridge::connect(&project);
    agent.call("checkpoint", json!({})).unwrap().ok();
    fs::remove_dir_all(&project.root).unwrap();
    let error = agent.call("create_file", json!({ "path": "b.py", "content": "" })).unwrap().err();
    assert_has(&error, &["no longer exists"]);
    assert!(!project.root.exists());

    project.write("sub/c.py", "def new(): pass\n");
    assert_has(&agent.call("grep", json!({ "query": "def" })).unwrap().ok(), &["1 hit", "sub/c.py"]);
    project.write("d.py", "def later(): pass\n");
    assert_has(&agent.call("find", json!({ "query": "later" })).unwrap().ok(), &["d.py"]);
    project.ok("revert", json!({ "checkpointId": "c1", "scope": "all", "paths": ["sub/a.py"] }));
    assert_eq!(project.read("sub/a.py"), "def old(): pass\n");
}

#[test]
fn a_root_whose_parent_was_replaced_is_read_afresh() {
    let project = Project::new("//- outer/inner/a.py\ndef old(): pass");
    let grep = || {
        let mut command = project.pillion();
        Run::of(command.env("PILLION_ROOT", project.path("outer/inner")).args(["grep", "def"]), "").stdout
    };
    assert_has(&grep(), &["a.py"]);
    fs::rename(project.path("outer"), project.path("aside")).unwrap();
    project.write("outer/inner/b.py", "def new(): pass\n");
    assert_has(&grep(), &["1 hit", "b.py"]);
    Run::of(project.pillion().env("PILLION_ROOT", project.path("outer/inner")).arg("stop"), "");
}

#[test]
fn a_moved_root_works_where_it_is_and_has_its_checkpoints_when_it_is_back() {
    let project = Project::new("//- sub/a.py\ndef old(): pass");
    let (mut agent, elsewhere) = (Bridge::connect(&project), project.home.join("moved"));
    agent.call("checkpoint", json!({})).unwrap().ok();
    agent.call("replace_text", replace("sub/a.py", "old", "new")).unwrap().ok();
    fs::rename(&project.root, &elsewhere).unwrap();
    assert_has(&agent.call("find", json!({ "query": "new" })).unwrap().err(), &["no longer exists", "where it is now"]);
    let moved = Run::of(project.pillion().current_dir(&elsewhere).args(["find", "new"]), "");
    assert_has(&moved.stdout, &["def new()"]);

    fs::rename(&elsewhere, &project.root).unwrap();
    agent.call("revert", json!({ "checkpointId": "c1" })).unwrap().ok();
    assert_eq!(project.read("sub/a.py"), "def old(): pass\n");
    project.write("sub/b.py", "def later(): pass\n");
    assert_has(&agent.call("find", json!({ "query": "later" })).unwrap().ok(), &["sub/b.py"]);
}
