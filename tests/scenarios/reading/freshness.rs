//! A call sees every write that finished before it, and the person's unsaved text.

use serde_json::json;

use crate::harness::editor::Editor;
use crate::harness::{Project, kill};

fn revision(project: &Project) -> u64 {
    project.call("read_range", json!({ "path": "a.py" })).data["revision"].as_u64().unwrap()
}

fn declared(project: &Project) -> String {
    let found = project.call("find", json!({ "query": "*" })).data["declarations"].take();
    found.as_array().unwrap().iter().map(|found| found["id"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

fn sees_every_kind_of_write(project: &Project) {
    assert_eq!(declared(project), "a.py::aa");
    let modified = std::fs::metadata(project.path("a.py")).unwrap().modified().unwrap();
    for name in ["bb", "cc", "dd"] {
        project.write("a.py", format!("def {name}(): pass\n"));
        std::fs::File::options().write(true).open(project.path("a.py")).unwrap().set_modified(modified).unwrap();
        assert_eq!(declared(project), format!("a.py::{name}"), "size and modification time are unchanged");
    }
    project.write("new/deep/b.py", "def b(): pass\n");
    assert_eq!(declared(project), "a.py::dd new/deep/b.py::b");
    std::fs::rename(project.path("new"), project.path("old")).unwrap();
    assert_eq!(declared(project), "a.py::dd old/deep/b.py::b");
    project.write("old/deep/b.py", "def c(): pass\n");
    assert_eq!(declared(project), "a.py::dd old/deep/b.py::c");
    project.write(".gitignore", "deep\n");
    assert_eq!(declared(project), "a.py::dd");
    project.write(".gitignore", "");
    assert_eq!(declared(project), "a.py::dd old/deep/b.py::c");
    std::fs::remove_dir_all(&project.root).unwrap();
    project.write("z.py", "def z(): pass\n");
    assert_eq!(declared(project), "z.py::z");
    project.write("z.py", "def y(): pass\n");
    assert_eq!(declared(project), "z.py::y");
}

#[test]
fn with_a_watcher() {
    sees_every_kind_of_write(&Project::new("//- a.py\ndef aa(): pass"));
}

#[test]
fn when_watches_run_out() {
    let mut project = Project::new("//- a.py\ndef aa(): pass");
    project.set_env("PILLION_MAX_WATCHES", "1");
    sees_every_kind_of_write(&project);
    assert!(project.run(&["status"]).stdout.contains("scanned at each call"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_hundred_thousand_ignored_files_cost_no_watches_or_descriptors() {
    let project = Project::new("//- .gitignore\nbuild\n//- a.py\ndef aa(): pass");
    for folder in 0..1_000 {
        let first = format!("{}/{folder}/0.py", ["build", "node_modules"][folder % 2]);
        project.write(&first, "def ignored(): pass\n");
        let first = project.path(&first);
        (1..100).for_each(|file| std::fs::hard_link(&first, first.with_file_name(format!("{file}.py"))).unwrap());
    }
    assert_eq!(declared(&project), "a.py::aa");
    assert_eq!(project.status()["watches"], 1);
    assert!(std::fs::read_dir(format!("/proc/{}/fd", project.daemon_pid())).unwrap().count() < 64);
}

#[test]
fn the_revision_moves_for_every_change_and_survives_restarts() {
    let project = Project::new("//- a.py\ndef aa(): pass\n//- .gitignore\n*.log");
    assert_eq!(revision(&project), 1);
    project.write("run.log", "ignored");
    assert_eq!(revision(&project), 1);
    project.write("a.py", "def bb(): pass\n");
    let after_write = revision(&project);
    assert!(after_write > 1);
    kill(project.daemon_pid());
    assert_eq!(revision(&project), after_write);
    project.run(&["stop"]);
    project.write("b.py", "");
    assert_eq!(revision(&project), after_write + 1);

    let editor = Editor::own(&project);
    editor.open("a.py");
    assert_eq!(revision(&project), after_write + 1);
    editor.append("a.py", "# typed\n");
    assert_eq!(revision(&project), after_write + 2);
}

#[test]
fn the_first_call_to_the_next_daemon_sees_unsaved_text() {
    let project = Project::new("//- a.py\ndef saved(): pass");
    let editor = Editor::own(&project);
    editor.open("a.py");
    assert_eq!(declared(&project), "a.py::saved");
    editor.replace("a.py", "saved", "typed");
    project.run(&["stop"]);
    assert_eq!(declared(&project), "a.py::typed");
    kill(project.daemon_pid());
    assert_eq!(declared(&project), "a.py::typed");
}

#[test]
fn unsaved_text_outranks_the_disk_in_every_read_and_is_marked() {
    let project = Project::new("//- a.py\ndef saved(): pass");
    let editor = Editor::own(&project);
    editor.open("a.py");
    editor.replace("a.py", "saved", "typed");
    editor.open_with("never_saved.py", "def fresh(): pass\n");
    assert_eq!(declared(&project), "a.py::typed never_saved.py::fresh");
    let calls = [
        ("read_range", json!({ "path": "a.py" })),
        ("grep", json!({ "query": "def " })),
        ("find", json!({ "query": "typed" })),
        ("outline", json!({ "path": "a.py" })),
        ("context", json!({ "symbol": "typed" })),
        ("retrieve", json!({ "query": "typed" })),
    ];
    for (tool, arguments) in calls {
        let reply = project.ok(tool, arguments);
        assert!(reply.contains("def typed") && reply.contains("(unsaved)") && !reply.contains("def saved"), "{reply}");
    }
    editor.close("a.py");
    assert_eq!(declared(&project), "a.py::saved never_saved.py::fresh");
}
