//! The thread that copies what a sync has left, and then keeps the store within its limits. No read waits for it.
//!
//! A file that git has too is first noted by git's id, which takes no reading. It is copied after those that nothing
//! else has, so that the past does not depend on git keeping its objects.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use pillion_workspace::files::Entry;
use pillion_workspace::git::{Git, Index};
use pillion_workspace::store::Durability;
use pillion_workspace::{Error, HEAD_START, Result, Revision, Task, WorkPath};
use rusqlite::params;

use super::History;
use super::content::{Content, Copy, Worth, read_file};
use super::past::Layer;
use super::recorder::BULK_BYTES;
use super::store::{Packed, Store};

/// Files are read this far ahead of being compressed, so that a state need not stand for that long.
const READ_AHEAD_BYTES: u64 = 128 << 20;
/// A sync may have to wait for one batch to be written.
const BATCH_FILES: usize = 200;
/// For fewer files, reading git's index can cost more than copying them.
const MIN_FILES_FOR_GIT: usize = 64;
/// More of git's files than this are copied only once a checkpoint needs them.
const MAX_BORROWED_UNASKED: i64 = 20_000;

#[derive(Default)]
pub(super) struct Keeper {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    is_wanted: bool,
    is_busy: bool,
    /// How many have ended.
    rounds: u64,
    waiting: usize,
    failure: Option<Error>,
}

pub(super) fn start(history: &Arc<History>) -> Result<()> {
    let (keeper, history) = (history.keeper.clone(), Arc::downgrade(history));
    let thread = std::thread::Builder::new().name("keeper".to_owned());
    thread.spawn(move || keeper.work(&history)).map(drop).map_err(|cause| Error::io("start a thread", cause))
}

impl Keeper {
    pub fn wake(&self) {
        self.state.lock().is_wanted = true;
        self.changed.notify_all();
    }

    /// Leaves the processors to a new daemon's first call, until a file changes. Only what git has too can wait so.
    fn give_head_start(&self) {
        let is_calm = |state: &mut State| state.rounds == 0 && state.waiting == 0 && !state.is_wanted;
        self.changed.wait_while_for(&mut self.state.lock(), is_calm, HEAD_START);
    }

    fn work(&self, history: &Weak<History>) {
        loop {
            let mut state = self.state.lock();
            self.changed.wait_while(&mut state, |state| !state.is_wanted);
            (state.is_wanted, state.is_busy) = (false, true);
            drop(state);
            let Some(history) = history.upgrade() else { return };
            let outcome = history.keep_up().inspect_err(|error| tracing::warn!("the history is not complete: {error}"));
            let mut state = self.state.lock();
            (state.is_busy, state.rounds, state.failure) = (false, state.rounds + 1, outcome.err());
            self.changed.notify_all();
        }
    }
}

impl History {
    /// Returns once all that the workspace held at the last sync is copied, and the store is within its limits.
    pub fn settle(&self, task: &Task) -> Result<()> {
        self.take_quota_from(&task.caller.environment);
        drop(self.writer()?);
        let mut state = self.keeper.state.lock();
        (state.is_wanted, state.waiting) = (true, state.waiting + 1);
        self.keeper.changed.notify_all();
        // A round that is under way may have begun before the sync.
        let last = state.rounds + 1 + u64::from(state.is_busy);
        while state.rounds < last && !task.cancellation.is_cancelled() {
            if self.keeper.changed.wait_for(&mut state, Duration::from_millis(500)).timed_out() {
                task.progress("copying files into the history", None);
            }
        }
        state.waiting -= 1;
        task.check_cancelled().and(state.failure.clone().map_or(Ok(()), Err))
    }

    fn keep_up(&self) -> Result<()> {
        self.copy_files()?;
        let borrowed: i64 = self.writer()?.store.value("SELECT count(*) FROM borrowed", [])?.unwrap_or_default();
        if borrowed > 0 && (borrowed <= MAX_BORROWED_UNASKED || self.keeper.state.lock().waiting > 0) {
            self.keeper.give_head_start();
            self.copy_files()?;
            let git = self.git();
            while self.copy_borrowed(git.as_ref())? {
                self.copy_files()?;
            }
        }
        self.prune()
    }

    fn copy_files(&self) -> Result<()> {
        let read = |row: &rusqlite::Row| Ok((row.get::<_, WorkPath>(0)?, row.get::<_, Packed<Entry>>(1)?.0));
        let files = self.writer()?.store.rows("SELECT path, entry FROM files WHERE content IS NULL", [], read)?;
        let git = (files.len() >= MIN_FILES_FOR_GIT).then(|| self.git()).flatten();
        let Some((index, git)) = git.and_then(|git| Some((git.index().ok()?, git))) else {
            return self.copy_from_disk(files);
        };
        let (staged, mut others): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(path, entry)| index.unchanged(path, &entry.stamp).is_some());
        if total_bytes(&others) <= BULK_BYTES {
            self.copy_from_disk(std::mem::take(&mut others))?;
            self.keeper.give_head_start();
        }
        others.extend(self.borrow(&git, &index, &staged)?);
        self.copy_from_disk(others)
    }

    fn copy_from_disk(&self, mut files: Vec<(WorkPath, Entry)>) -> Result<()> {
        files.sort_by_key(|(_, entry)| entry.stamp.size);
        let is_first = self.writer()?.store.latest()? <= Revision(1);
        let is_bulk = !is_first && total_bytes(&files) > BULK_BYTES;
        let mut files = files.into_iter().peekable();
        while files.peek().is_some() {
            let (mut read, mut bytes) = (Vec::new(), 0);
            while let Some((path, entry)) = files.next_if(|_| bytes < READ_AHEAD_BYTES) {
                let found = read_file(&self.root.join(&path), &entry);
                bytes += found.iter().flatten().map(|found| found.len() as u64).sum::<u64>();
                read.extend(found.map(|found| (path, entry, found)));
            }
            let (mut read, mut batch, mut bytes) = (read.into_iter().peekable(), Vec::new(), 0);
            while let Some((path, entry, found)) = read.next() {
                bytes += entry.stamp.size;
                batch.push((path, entry, Copy::of_file(&entry, found)));
                if batch.len() == BATCH_FILES || bytes > BULK_BYTES || read.peek().is_none() {
                    self.fill_in(&std::mem::take(&mut batch), if is_bulk { Worth::Bulk } else { Worth::Text })?;
                    bytes = 0;
                }
            }
        }
        Ok(())
    }

    /// Notes the files that equal a blob of git's index, and gives the others.
    fn borrow(&self, git: &Git, index: &Index, files: &[(WorkPath, Entry)]) -> Result<Vec<(WorkPath, Entry)>> {
        let mut others = Vec::new();
        for files in files.chunks(BATCH_FILES) {
            let mut known = Vec::new();
            for (path, entry) in files {
                match git
                    .identical_blob(index, path, &entry.stamp)
                    .zip(entry.mode)
                    .filter(|_| entry.stamp.size <= pillion_workspace::disk::MAX_FILE_BYTES)
                {
                    Some((id, mode)) => {
                        known.push((path.clone(), *entry, Copy::without_bytes(Content::Git { id, mode })))
                    }
                    None => others.push((path.clone(), *entry)),
                }
            }
            self.fill_in(&known, Worth::Text)?;
        }
        Ok(others)
    }

    /// Gives files their contents, wherever the log has them as not kept.
    fn fill_in(&self, files: &[(WorkPath, Entry, Copy)], worth: Worth) -> Result<()> {
        let has_room = self.make_room()?;
        let store = &self.writer()?.store;
        let used = store.latest()?;
        store.write(Durability::Process, || {
            for (path, entry, copy) in files {
                let content = if has_room(copy) { store.keep(copy, worth, used)? } else { Content::NotKept };
                store.note_borrowed(path, &content)?;
                store.fill_in(path, entry, content)?;
            }
            Ok(())
        })
    }

    /// False when there is none left.
    fn copy_borrowed(&self, git: Option<&Git>) -> Result<bool> {
        let query = "SELECT path, content FROM borrowed LIMIT ?";
        let read = |row: &rusqlite::Row| Ok((row.get::<_, WorkPath>(0)?, row.get::<_, Packed<Content>>(1)?.0));
        let mut due = self.writer()?.store.rows(query, [BATCH_FILES as i64], read)?.into_iter();
        let (mut copies, mut bytes) = (Vec::new(), 0);
        while let Some((path, content @ Content::Git { id, .. })) = due.next().filter(|_| bytes < BULK_BYTES) {
            let file = self.root.join(&path);
            let is_small = file.metadata().is_ok_and(|it| it.is_file() && it.len() <= BULK_BYTES);
            let on_disk = is_small.then(|| std::fs::read(&file).ok()).flatten().filter(|found| content.names(found));
            let found = on_disk.or_else(|| git?.blob(id).ok());
            bytes += found.as_ref().map_or(0, |found| found.len() as u64);
            copies.push(
                found
                    .map_or_else(|| Copy::without_bytes(content.clone()), |found| Copy::named(content.clone(), &found)),
            );
        }
        let has_room = self.make_room()?;
        let store = &self.writer()?.store;
        let used = store.latest()?;
        store.write(Durability::Process, || {
            for copy in &copies {
                has_room(copy).then(|| store.keep(copy, Worth::Text, used)).transpose()?;
                store.run("DELETE FROM borrowed WHERE key = ?", [copy.content.key()])?;
            }
            Ok(!copies.is_empty())
        })
    }

    /// Gives the test of whether a copy may be stored. Bulk never takes more than half of the quota.
    fn make_room(&self) -> Result<impl Fn(&Copy) -> bool + use<>> {
        self.prune()?;
        let (size, bulk) = self.writer().and_then(|writer| Ok((writer.store.size()?, writer.store.bulk_size()?)))?;
        let quota = self.quota();
        Ok(move |copy: &Copy| size < quota && (!copy.is_bulk() || bulk < quota / 2))
    }
}

fn total_bytes(files: &[(WorkPath, Entry)]) -> u64 {
    files.iter().map(|(_, entry)| entry.stamp.size).sum()
}

impl Store {
    pub(super) fn note_borrowed(&self, path: &WorkPath, content: &Content) -> Result<()> {
        let note =
            "INSERT OR IGNORE INTO borrowed SELECT ?1, ?2, ?3 WHERE NOT EXISTS (SELECT 1 FROM copies WHERE key = ?1)";
        if let Content::Git { .. } = content {
            self.run(note, params![content.key(), path, Packed(content)])?;
        }
        Ok(())
    }

    /// `entry` is what was copied. The file may have changed since, and then its last change lacks what came before.
    fn fill_in(&self, path: &WorkPath, entry: &Entry, content: Content) -> Result<()> {
        let listed: Option<Packed<Entry>> = self.value("SELECT entry FROM files WHERE path = ?", [path])?;
        let is_current = listed.is_some_and(|Packed(listed)| listed.stamp == entry.stamp);
        let mut rows = self.last_rows(path, if is_current { 1 } else { 2 })?.into_iter();
        if is_current {
            self.run(
                "UPDATE files SET content = ? WHERE path = ? AND content IS NULL",
                params![Packed(&content), path],
            )?;
        } else {
            let Some((revision, mut row)) = rows.next().filter(|(_, row)| row.replaced == Some(entry.stamp)) else {
                return Ok(());
            };
            row.before = content.clone();
            self.replace_row(revision, path, Layer::Disk, &row)?;
        }
        if let Some((revision, mut row)) = rows.next().filter(|(_, row)| row.after == Content::NotKept) {
            row.after = content;
            self.replace_row(revision, path, Layer::Disk, &row)?;
        }
        Ok(())
    }
}
