//! A transaction lands whole or not at all, wherever it is killed or the disk fills.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use super::{Tree, assert_has, replace, tree};
use crate::harness::editor::Editor;
use crate::harness::{Project, eventually, kill};

/// A project whose writes can be made to fail.
pub struct Faulty {
    pub project: Project,
    plan: PathBuf,
}

impl Faulty {
    pub fn new(fixture: &str) -> Faulty {
        let mut project = Project::new(fixture);
        let plan = project.home.join("fault");
        project.set_env("PILLION_FAULT_FILE", &plan);
        Faulty { project, plan }
    }

    /// With a file of each kind that is written in its own way, and the trees before and after the edits.
    fn with_every_kind_of_write() -> (Faulty, Value, Tree, Tree) {
        let faulty = Faulty::new("//- a.txt\na\n//- linked.txt\nsome longer text\n//- gone.txt\ngone");
        let project = &faulty.project;
        fs::hard_link(project.path("linked.txt"), project.home.join("other name")).unwrap();
        let edits = json!({ "edits": [
            { "op": "insert", "path": "a.txt", "text": "once" },
            replace("linked.txt", "some longer text", "SHORT"),
            { "op": "delete_file", "path": "gone.txt" },
            { "op": "create_file", "path": "new/deep/b.txt", "content": "b" },
        ] });
        let before = tree(project);
        project.ok("apply", edits.clone());
        let after = tree(project);
        faulty.start_over();
        (faulty, edits, before, after)
    }

    fn start_over(&self) {
        self.project.ok("revert", json!({ "checkpointId": "r1" }));
    }

    /// The client, once the daemon hangs at that step. None when the write has fewer steps.
    fn hang_in(&self, tool: &str, step: usize, arguments: &Value) -> Option<Child> {
        fs::write(&self.plan, format!("hang {step}")).unwrap();
        let mut command = self.project.pillion();
        let mut client = command.args(["call", tool, &arguments.to_string()]).stdout(Stdio::piped()).spawn().unwrap();
        let hangs = eventually("the step", || match self.plan.exists() {
            false => Some(true),
            true => client.try_wait().unwrap().map(|_| false),
        });
        let _ = fs::remove_file(&self.plan);
        hangs.then_some(client)
    }

    /// Kills the client too, so that nothing is retried.
    pub fn crash_in(&self, tool: &str, step: usize, arguments: &Value) -> bool {
        self.project.ok("revert", json!({}));
        let daemon = self.project.daemon_pid();
        let Some(mut client) = self.hang_in(tool, step, arguments) else { return false };
        client.kill().unwrap();
        client.wait().unwrap();
        kill(daemon);
        true
    }

    pub fn restart(&self) {
        self.project.ok("changes", json!({}));
    }
}

#[test]
fn a_crash_at_any_step_leaves_all_or_nothing() {
    let (faulty, edits, before, after) = Faulty::with_every_kind_of_write();
    let mut outcomes = Vec::new();
    while faulty.crash_in("apply", outcomes.len() + 1, &edits) {
        let was_partial = ![&before, &after].contains(&&tree(&faulty.project));
        faulty.restart();
        let found = tree(&faulty.project);
        assert!(found == before || found == after, "after step {}: {found:#?}", outcomes.len() + 1);
        outcomes.push((was_partial, found == after));
        faulty.start_over();
        assert_eq!(tree(&faulty.project), before);
    }
    for outcome in [(false, false), (true, false), (false, true)] {
        assert!(outcomes.contains(&outcome), "{outcome:?} is not among {outcomes:?}");
    }
}

#[test]
fn a_call_that_is_retried_after_a_crash_writes_once() {
    let (faulty, edits, _, after) = Faulty::with_every_kind_of_write();
    for step in 1.. {
        let daemon = faulty.project.daemon_pid();
        let Some(client) = faulty.hang_in("apply", step, &edits) else { return assert!(step > 10) };
        kill(daemon);
        assert_has(&String::from_utf8(client.wait_with_output().unwrap().stdout).unwrap(), &["edited r", "4 files"]);
        assert_eq!(tree(&faulty.project), after, "after step {step}");
        faulty.start_over();
    }
}

#[test]
fn a_full_disk_at_any_step_leaves_all_or_nothing_in_buffers_too() {
    let (faulty, edits, before, mut after) = Faulty::with_every_kind_of_write();
    let (project, editor) = (&faulty.project, Editor::own(&faulty.project));
    editor.open_with("a.txt", "typed\na\n");
    after.insert("a.txt".into(), before["a.txt"].clone());
    let mut failures = 0;
    for step in 1.. {
        fs::write(&faulty.plan, format!("full {step}")).unwrap();
        let reply = project.call("apply", edits.clone());
        let found = (tree(project), editor.text("a.txt"));
        if !reply.is_error {
            assert_eq!(found, (after, "typed\na\nonce\n".into()));
            break;
        }
        assert_has(&reply.text, &["Free some space"]);
        assert_eq!(found, (before.clone(), "typed\na\n".into()), "after step {step}");
        failures += 1;
    }
    assert!(failures > 10);
    // The disk filled before the last transaction's record was closed, and it is a revert point all the same.
    faulty.start_over();
    assert_eq!((tree(project), editor.text("a.txt")), (before, "typed\na\n".into()));
}

#[test]
fn a_kill_during_a_change_of_200_files_leaves_none_changed_and_spares_a_later_change() {
    let faulty = Faulty::new(&(0..200).map(|index| format!("//- {index:03}.txt\nold\n")).collect::<String>());
    let edits: Vec<Value> = (0..200).map(|index| replace(&format!("{index:03}.txt"), "old", "new")).collect();
    let changed = || tree(&faulty.project).into_iter().filter(|(_, content)| !content.contains("old"));
    assert!(faulty.crash_in("apply", 300, &json!({ "edits": edits })));
    assert!((1..200).contains(&changed().filter(|(path, _)| path.ends_with(".txt")).count()));
    faulty.project.write("000.txt", "by hand\n");
    faulty.restart();
    assert_eq!(changed().map(|(path, _)| path).collect::<Vec<_>>(), ["000.txt"]);
    assert_eq!(faulty.project.read("000.txt"), "by hand\n");
}

#[test]
fn a_crash_after_a_buffer_took_the_edit_completes_the_rest() {
    let faulty = Faulty::new("//- a.txt\na\n//- b.txt\nb");
    let editor = Editor::own(&faulty.project);
    editor.open_with("a.txt", "typed\na\n");
    assert!(faulty.crash_in("apply", 4, &json!({ "edits": [replace("a.txt", "a", "A"), replace("b.txt", "b", "B")] })));
    faulty.restart();
    assert_eq!([editor.text("a.txt"), faulty.project.read("b.txt")], ["typed\nA\n", "B\n"]);
}

#[test]
fn a_crash_between_two_buffers_takes_the_edit_out_of_the_first() {
    let faulty = Faulty::new("//- a.txt\na\n//- b.txt\nb");
    let editor = Editor::own(&faulty.project);
    editor.open_with("a.txt", "typed\na\n");
    editor.open_with("b.txt", "typed\nb\n");
    let texts = || ["a.txt", "b.txt"].map(|path| editor.text(path));
    assert!(faulty.crash_in("apply", 3, &json!({ "edits": [replace("a.txt", "a", "A"), replace("b.txt", "b", "B")] })));
    faulty.restart();
    assert_eq!(texts(), ["typed\na\n", "typed\nb\n"]);
    assert_eq!(editor.heard("workspace/applyEdit").len(), 2);
}

#[test]
fn the_next_daemon_brings_a_write_into_a_buffer_and_the_one_after_knows_that() {
    let project = Project::new("//- a.txt\none\n\ntwo");
    let editor = Editor::own(&project);
    editor.open("a.txt");
    project.ok("replace_text", replace("a.txt", "two", "2"));
    kill(project.daemon_pid());
    editor.replace("a.txt", "one", "typed");
    eventually("the write to be brought in", || (editor.text("a.txt") == "typed\n\n2\n").then_some(()));

    project.ok("replace_text", replace("a.txt", "2", "II"));
    kill(project.daemon_pid());
    project.ok("replace_text", replace("a.txt", "II", "zwei"));
    assert_eq!([editor.text("a.txt"), project.read("a.txt")], ["typed\n\nzwei\n", "one\n\n2\n"]);
}
