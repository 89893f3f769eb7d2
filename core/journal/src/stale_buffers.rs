//! Follows a write to the disk until every editor that had the file open has it too.
//!
//! Typing in a buffer that lacks the write brings the write in. A save that drops it is reported to its author.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use pillion_workspace::buffers::{BufferEvent, BufferState};
use pillion_workspace::content::FileContent;
use pillion_workspace::text::holds_change;
use pillion_workspace::words::some_of;
use pillion_workspace::{Author, Change, ChangeKind, ErrorKind, Revision, Text, WorkPath, Workspace};

use crate::Journal;
use crate::history::comparison::by_path;
use crate::history::{FileChange, Past, Record};

/// An editor that keeps declining is left alone, since each attempt may ask the person.
const MAX_REFUSALS: usize = 1;
/// Of one author, since a buffer may never be reloaded.
const MAX_REVISIONS: usize = 10;

#[derive(Default)]
pub struct StaleBuffers {
    writes: Arc<Writes>,
    /// Has a file's buffers looked at, by a thread that starts with the first write to follow.
    touched: OnceLock<Sender<WorkPath>>,
}

type Writes = Mutex<BTreeMap<WorkPath, Write>>;

/// One or more writes in a row to one file.
#[derive(Clone)]
struct Write {
    before: Text,
    after: Text,
    authors: Vec<(Author, Revision)>,
    /// Those that have not yet shown the write.
    editors: BTreeMap<u64, Lagging>,
}

#[derive(Clone, Default)]
struct Lagging {
    is_warned: bool,
    refusals: usize,
}

impl Journal {
    /// Starts following those of a transaction's files that are open in an editor.
    pub(crate) fn follow_writes(self: &Arc<Self>, author: &Author, revision: Revision, records: &[Record]) {
        for record in records {
            let held = self.workspace.buffers.held(&record.path);
            let editors: BTreeMap<u64, Lagging> =
                held.iter().map(|(held, _)| (held.editor, Lagging::default())).collect();
            if editors.is_empty() {
                continue;
            }
            self.stale_buffers.touched.get_or_init(|| start(self));
            let [before, after] = [&record.before, &record.after]
                .map(|node| node.as_ref().and_then(FileContent::text).cloned().unwrap_or_default());
            let mut writes = self.stale_buffers.writes.lock();
            let (before, mut authors) = match writes.remove(&record.path) {
                Some(earlier) if earlier.after == before => (earlier.before, earlier.authors),
                _ => (before, Vec::new()),
            };
            let own = Vec::from_iter(authors.iter().enumerate().filter(|(_, it)| it.0 == *author).map(|(at, _)| at));
            if own.len() == MAX_REVISIONS {
                authors.remove(own[0]);
            }
            authors.push((author.clone(), revision));
            writes.insert(record.path.clone(), Write { before, after, authors, editors });
        }
    }

    /// The same for what an agent's command wrote, which goes at once into a buffer that has unsaved typing.
    pub fn follow_command(self: &Arc<Self>, past: &Past, changes: &[FileChange]) {
        let mut open = changes.to_vec();
        open.retain(|change| !self.workspace.buffers.held(&change.path).is_empty());
        // What lay between a command's writes may never have been copied.
        for (path, changes) in by_path(open, &WorkPath::default()) {
            let (first, now) = (&changes[0], FileContent::read(&self.workspace.root.join(&path)));
            if let (Ok(before), Ok(after)) = (past.load(&first.row.before), now) {
                let record = Record { path, editor: None, before, after, folder: None };
                self.follow_writes(first.author(), first.entry.revision, &[record]);
            }
        }
        self.review_followed_writes();
    }

    /// For writes that the log told of: keeps those that are on the disk and that a buffer's baseline lacks.
    pub(crate) fn review_followed_writes(&self) {
        let (workspace, StaleBuffers { writes, touched }) = (&self.workspace, &self.stale_buffers);
        writes.lock().retain(|path, write| {
            let disk = disk_text(workspace, path).unwrap_or_default();
            let held = workspace.buffers.held(path).into_iter();
            let lagging =
                held.filter(|(_, it)| matches!(it.state(Some(&disk)), BufferState::Behind | BufferState::Diverged(_)));
            write.editors = lagging.map(|(holder, _)| (holder.editor, Lagging::default())).collect();
            !write.editors.is_empty() && holds_change(&disk, &write.before, &write.after)
        });
        writes.lock().keys().for_each(|path| drop(touched.get().map(|touched| touched.send(path.clone()))));
    }
}

fn start(journal: &Arc<Journal>) -> Sender<WorkPath> {
    let ((sender, events), weak) = (channel(), Arc::downgrade(journal));
    std::thread::spawn(move || work(&weak, &events));
    let (workspace, followed, touched) = (&journal.workspace, journal.stale_buffers.writes.clone(), sender.clone());
    workspace.buffers.subscribe(move |event, _, path| {
        if event != BufferEvent::Saved && followed.lock().contains_key(path) {
            let _ = sender.send(path.clone());
        }
    });
    // This runs inside the sync, so the notice is ready for the first reply after the save.
    let (weak, followed) = (Arc::downgrade(workspace), journal.stale_buffers.writes.clone());
    workspace.subscribe(move |change| {
        if let Some(workspace) = weak.upgrade() {
            report_dropped(&workspace, &followed, change);
        }
    });
    touched
}

fn work(journal: &Weak<Journal>, events: &Receiver<WorkPath>) {
    while let (Ok(first), Some(journal)) = (events.recv(), journal.upgrade()) {
        let writes = &journal.stale_buffers.writes;
        // A save that came before these events is judged first.
        journal.workspace.sync();
        for path in std::iter::once(first).chain(events.try_iter()).collect::<BTreeSet<_>>() {
            let _lock = journal.locks.lock(vec![path.clone()]);
            let Some(mut write) = writes.lock().get(&path).cloned() else { continue };
            catch_up(&journal, &path, &mut write);
            let mut writes = writes.lock();
            if writes.get(&path).is_some_and(|current| current.authors == write.authors) {
                match write.editors.is_empty() {
                    true => writes.remove(&path),
                    false => writes.insert(path, write),
                };
            }
        }
    }
}

/// Leaves in `write.editors` those that still lack the write.
fn catch_up(journal: &Journal, path: &WorkPath, write: &mut Write) {
    let workspace = &journal.workspace;
    let disk = disk_text(workspace, path);
    let author = write.authors.last().map(|(author, _)| author.to_string()).unwrap_or_default();
    let mut lagging = std::mem::take(&mut write.editors);
    for (holder, buffer) in workspace.buffers.held(path) {
        let Some(mut editor) = lagging.remove(&holder.editor) else { continue };
        let text = Text::from(buffer.text().to_string());
        let mut warning = None;
        let has_write = match buffer.state(disk.as_deref()) {
            BufferState::Clean | BufferState::Unsaved => holds_change(&text, &write.before, &write.after),
            BufferState::Behind => false,
            BufferState::Diverged(Ok(merged)) if editor.refusals < MAX_REFUSALS => {
                let (disk, label) = (disk.clone().unwrap_or_default(), format!("Change by {author}"));
                let outcome = journal.bring_in(&holder, path, &text, &merged, &disk, &label);
                if outcome.as_ref().is_err_and(|refusal| refusal.error.kind == ErrorKind::Refused) {
                    editor.refusals += 1;
                    warning = Some("and this buffer does not have the change".to_owned());
                }
                outcome.is_ok()
            }
            BufferState::Diverged(Ok(_)) => false,
            BufferState::Diverged(Err(conflicts)) => {
                warning = conflicts.first().map(|conflict| format!("where you are typing, at line {}", conflict.line));
                false
            }
        };
        if let Some((warning, editors)) = warning.filter(|_| !editor.is_warned).zip(journal.editors.as_ref()) {
            editors
                .warn(&holder, &format!("{author} changed {path} on disk, {warning}. Saving would drop that change."));
            editor.is_warned = true;
        }
        if !has_write {
            write.editors.insert(holder.editor, editor);
        }
    }
}

fn report_dropped(workspace: &Workspace, writes: &Writes, change: &Change) {
    if change.cause.is_transaction() {
        return;
    }
    for (path, _) in change.files.iter().filter(|(_, kind)| *kind != ChangeKind::Buffer) {
        let Some(write) = writes.lock().get(path).cloned() else { continue };
        if holds_change(&disk_text(workspace, path).unwrap_or_default(), &write.before, &write.after) {
            continue;
        }
        writes.lock().remove(path);
        let cause = match &change.author {
            Author::Editor { name } => format!("a save in {name}"),
            _ => "a save or another write".to_owned(),
        };
        for author in BTreeSet::from_iter(write.authors.iter().map(|(author, _)| author)) {
            let own = write.authors.iter().filter(|(other, _)| other == author);
            let (now, revisions) = (change.revision, some_of(own.map(|(_, revision)| revision)));
            workspace
                .notify(author, format!("{cause} ({now}) dropped your change to {path} ({revisions}). Read it again."));
        }
    }
}

fn disk_text(workspace: &Workspace, path: &WorkPath) -> Option<Text> {
    pillion_workspace::disk::read_text(&workspace.root.join(path)).ok().map(|(text, _)| text)
}
