//! The journal on a workspace of its own, with no daemon.

use std::fs;
use std::sync::Arc;

use pillion_protocol::places::Places;
use pillion_protocol::wire::{Identity, Role};
use pillion_workspace::content::FileContent;
use pillion_workspace::file_state::FileState;
use pillion_workspace::{Author, Cause, ErrorKind, Revision, Task, WorkPath, Workspace};
use tempfile::TempDir;

use crate::history::History;
use crate::undo::{Plan, Selection, Whose};
use crate::{FileWrite, Journal};

struct Fixture {
    journal: Arc<Journal>,
    task: Task,
    path: WorkPath,
    _folder: TempDir,
}

impl Fixture {
    fn new(text: &str) -> Fixture {
        let folder = tempfile::tempdir().unwrap();
        let [root, state] = ["root", "state"].map(|name| folder.path().canonicalize().unwrap().join(name));
        [&root, &state].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
        fs::write(root.join("a.txt"), text).unwrap();
        let places = Places { root, shared_state: state.clone(), state };
        let history = History::open(&places, &Default::default()).unwrap();
        let workspace = Workspace::open(places, history.clone()).unwrap();
        let task = Task::new(&workspace, workspace.connect(Identity::new("test", Role::Agent), Default::default()));
        let journal = Journal::open(workspace, history, None);
        task.workspace.sync();
        Fixture { journal, task, path: WorkPath::new("a.txt").unwrap(), _folder: folder }
    }

    fn step(&self, text: &str) -> FileWrite {
        let seen = FileState::read(&self.task.workspace, &self.path).unwrap();
        let after = seen.node().unwrap().with_text(text.into()).ok();
        FileWrite { path: self.path.clone(), seen, after, emptied_folder: None }
    }

    fn commit(&self, step: FileWrite) -> pillion_workspace::Result<Revision> {
        let cause = Cause::Edit { tool: "test".into(), summary: "edit".into() };
        self.journal.write(&self.task)?.commit(&self.task, cause, &[step])
    }

    fn shell_writes(&self, text: &str) {
        fs::write(self.task.workspace.root.join(&self.path), text).unwrap();
    }

    /// What undoing all since the start would leave.
    fn undone(&self, whose: Whose) -> Option<String> {
        self.task.workspace.sync();
        let past = self.journal.history.past(&self.task).unwrap();
        let selection = Selection { base: past.oldest().unwrap(), revisions: None, whose, places: Vec::new() };
        let step = Plan::make(&self.task, &past, &selection).unwrap().steps.pop()?;
        step.after.as_ref().and_then(FileContent::text).map(|text| text.to_string())
    }
}

#[test]
fn an_undo_takes_only_the_selected_authors_changes() {
    let fixture = Fixture::new("a\nb\nc\n");
    fixture.commit(fixture.step("A\nb\nc\n")).unwrap();
    fixture.shell_writes("A\nb\nC\n");
    assert_eq!(fixture.undone(Whose::Own(fixture.task.caller.author())).unwrap(), "a\nb\nC\n");
    assert_eq!(fixture.undone(Whose::Own(Author::Outside)).unwrap(), "A\nb\nc\n");
    assert_eq!(fixture.undone(Whose::Everyones).unwrap(), "a\nb\nc\n");
}

#[test]
fn a_plan_for_a_file_that_has_changed_since_is_stale() {
    let fixture = Fixture::new("old\n");
    let step = fixture.step("planned\n");
    fixture.shell_writes("newer\n");
    assert_eq!(fixture.commit(step).unwrap_err().kind, ErrorKind::Stale);
    assert_eq!(fixture.task.workspace.read(&fixture.path).unwrap().text.as_str(), "newer\n");
}

#[test]
fn a_write_inside_a_span_is_its_authors_and_one_after_it_is_not() {
    let (fixture, cause) = (Fixture::new("a\nb\nc\n"), Cause::Command { summary: "sed".into() });
    let span = fixture.task.workspace.observe(fixture.task.caller.author(), cause);
    fixture.shell_writes("A\nb\nc\n");
    drop(span);
    fixture.shell_writes("A\nb\nC\n");
    assert_eq!(fixture.undone(Whose::Callers).unwrap(), "a\nb\nC\n");
}

#[test]
fn the_right_to_write_delays_no_reader() {
    let fixture = Fixture::new("old\n");
    let _writer = fixture.journal.write_uncancelled();
    fixture.shell_writes("new\n");
    assert_eq!(fixture.undone(Whose::Everyones).unwrap(), "old\n");
}
