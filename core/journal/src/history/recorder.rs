//! Writes what each sync finds into the log. It copies a few small files at once, and leaves the rest to the keeper.

use std::collections::HashMap;

use pillion_workspace::files::Entry;
use pillion_workspace::ledger::{Batch, LastSeen, Ledger, Observed, Sighting};
use pillion_workspace::store::Durability;
use pillion_workspace::{Cause, Change, ChangeKind, Result, Revision, Root, WorkPath};
use rusqlite::params;

use super::content::{Content, Copy, LARGE_BYTES, Worth, read_file};
use super::past::{Layer, Row};
use super::store::{Json, Packed, Store};
use super::{History, Writer};

/// What a sync copies itself.
const INLINE_FILES: usize = 64;
const INLINE_BYTES: u64 = 256 << 10;

/// A revision that writes more than this from outside is a build or a checkout.
pub(super) const BULK_BYTES: u64 = 4 << 20;

impl Ledger for History {
    fn last_seen(&self) -> LastSeen {
        std::mem::take(&mut self.last_seen.lock())
    }

    fn record(&self, batch: Batch) {
        let Ok(writer) = &self.writer else { return };
        let mut writer = writer.lock();
        if let Some(unrecorded) = writer.backlog.back_mut() {
            drop_superseded_typing(unrecorded, &batch);
        }
        writer.backlog.push_back(batch);
        if let Err(error) = self.record_backlog(&mut writer) {
            tracing::warn!("a revision is not recorded yet: {error}");
        }
    }

    fn changes(&self, after: Revision, until: Revision) -> Option<Vec<Change>> {
        let expected = until.0.checked_sub(after.0).filter(|_| after.0 > 0)?;
        let log = self.writer().ok()?.store.log(after, until).ok()?;
        let change = |(entry, mut files): (super::LogEntry, Vec<(WorkPath, Layer, Row)>)| {
            files.dedup_by(|buffer, disk| buffer.0 == disk.0);
            let files = files.into_iter().map(|(path, _, row)| (path, row.kind)).collect();
            Change { revision: entry.revision, author: entry.author, cause: entry.cause, time: entry.time, files }
        };
        (log.len() as u64 == expected).then(|| log.into_iter().map(change).collect())
    }
}

impl History {
    pub(super) fn record_backlog(&self, Writer { store, backlog }: &mut Writer) -> Result<()> {
        while let Some(batch) = backlog.front() {
            let head = (!batch.revisions.is_empty()).then(|| self.head()).flatten();
            // A few files of a whole project are not worth delaying the first call for.
            let is_inventory = batch.previous == Revision(0) && batch.revisions.len() == 1;
            let files = if is_inventory && batch.entries.len() > INLINE_FILES { 0 } else { INLINE_FILES };
            let (allowance, contents) = ((files, INLINE_BYTES), HashMap::new());
            store.write(Durability::Process, || {
                Recording { store, root: &self.root, head, allowance, contents }.run(batch)
            })?;
            backlog.pop_front();
            self.keeper.wake();
        }
        Ok(())
    }
}

/// While the store cannot be written, each keystroke would keep another copy of its file in memory.
fn drop_superseded_typing(earlier: &mut Batch, later: &Batch) {
    let is_typing = |observed: &Observed| observed.change.cause == Cause::Typing;
    if earlier.revisions.iter().chain(&later.revisions).all(is_typing) {
        let is_retyped = |path: &WorkPath| later.revisions.iter().flat_map(|it| &it.sightings).any(|it| it.0 == *path);
        earlier.revisions.iter_mut().for_each(|observed| observed.sightings.retain(|(path, _)| !is_retyped(path)));
    }
}

struct Recording<'a> {
    store: &'a Store,
    root: &'a Root,
    head: Option<String>,
    /// Files and bytes.
    allowance: (usize, u64),
    /// What this batch has put at each path. None for a file that is yet to be copied.
    contents: HashMap<WorkPath, Option<Content>>,
}

impl Recording<'_> {
    fn run(mut self, batch: &Batch) -> Result<()> {
        let (store, entries) =
            (self.store, HashMap::from_iter(batch.entries.iter().map(|(path, entry)| (path, *entry))));
        batch.revisions.iter().try_for_each(|observed| self.revision(observed, &entries))?;
        for (path, entry) in &batch.entries {
            let Some(entry) = entry else {
                store.run("DELETE FROM files WHERE path = ?", [path])?;
                continue;
            };
            if batch.previous == Revision(0) && !self.contents.contains_key(path) {
                let content = self.copy(path, entry, Worth::Text, Revision(1))?;
                self.contents.insert(path.clone(), content);
            }
            let put = "INSERT INTO files VALUES (?1, ?2, NULL) ON CONFLICT DO UPDATE SET entry = ?2";
            store.run(put, params![path, Packed(entry)])?;
        }
        for (path, content) in self.contents.into_iter().filter(|(_, it)| it.is_some() || batch.previous > Revision(0))
        {
            store.run("UPDATE files SET content = ? WHERE path = ?", params![content.map(Packed), path])?;
        }
        for (path, is_hidden) in &batch.hidden {
            store.run("REPLACE INTO hidden VALUES (?, ?)", params![path, (!is_hidden).then_some(batch.previous)])?;
        }
        Ok(())
    }

    fn revision(&mut self, observed: &Observed, entries: &HashMap<&WorkPath, Option<Entry>>) -> Result<()> {
        let (store, Change { revision, author, cause, time, .. }) = (self.store, &observed.change);
        let call = observed.transaction.map(|id| self.transaction(id, *revision, entries)).transpose()?.flatten();
        let values = params![revision, *time as i64, Json(author), Json(cause), self.head, call];
        store.run("INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?)", values)?;
        let kinds: HashMap<_, _> = observed.change.files.iter().map(|(path, kind)| (path, *kind)).collect();
        let sizes = observed.sightings.iter().filter_map(|(path, _)| Some(entries.get(path)?.as_ref()?.stamp.size));
        let worth = match cause {
            Cause::Save => Worth::Work,
            _ if sizes.sum::<u64>() > BULK_BYTES => Worth::Bulk,
            _ => Worth::Text,
        };
        for (path, sighting) in &observed.sightings {
            let (layer, row) = match sighting {
                Sighting::Buffer(text) => {
                    let copy = match text {
                        None => Copy::without_bytes(Content::Absent),
                        Some(text) if text.len() > LARGE_BYTES => Copy::without_bytes(Content::NotKept),
                        Some(text) => Copy::of_bytes(text.as_bytes(), None),
                    };
                    let after = store.keep(&copy, Worth::Text, *revision)?;
                    (Layer::Buffer, Row::observed(ChangeKind::Buffer, self.replace_unsaved(path, &after)?, after))
                }
                Sighting::Saved(bytes) => {
                    let before = self.before(path, kinds[path])?;
                    let after = store.keep(&Copy::of_bytes(bytes, before.mode()), Worth::Work, *revision)?;
                    self.contents.insert(path.clone(), Some(after.clone()));
                    (Layer::Disk, Row::observed(kinds[path], before, after))
                }
                Sighting::Disk { kind, entry, born } => {
                    let before = self.before(path, *kind)?;
                    let after = match entry {
                        Some(entry) => self.copy(path, entry, worth, *revision)?,
                        None if *kind == ChangeKind::Ignored => Some(Content::Ignored),
                        None => Some(Content::Absent),
                    };
                    self.contents.insert(path.clone(), after.clone());
                    let listed = || {
                        store.value::<Packed<Entry>>(
                            "SELECT entry FROM files WHERE path = ? AND content IS NULL",
                            [path],
                        )
                    };
                    let replaced =
                        if before == Content::NotKept { listed()?.map(|Packed(entry)| entry.stamp) } else { None };
                    (
                        Layer::Disk,
                        Row {
                            born: *born,
                            replaced,
                            ..Row::observed(*kind, before, after.unwrap_or(Content::NotKept))
                        },
                    )
                }
            };
            store.touch(&row.before, *revision)?;
            store.add_row(*revision, path, layer, &row)?;
        }
        Ok(())
    }

    /// Turns an intent into rows, and gives its call.
    fn transaction(
        &mut self,
        id: i64,
        revision: Revision,
        entries: &HashMap<&WorkPath, Option<Entry>>,
    ) -> Result<Option<String>> {
        let Some(intent) = self.store.intents()?.into_iter().find(|intent| intent.id == id) else { return Ok(None) };
        for record in intent.records {
            let (path, (layer, mut row)) = (record.path.clone(), Row::written(record));
            if layer == Layer::Buffer {
                self.replace_unsaved(&path, &row.after)?;
            } else {
                // The system chose a new file's mode.
                if let (Content::Blob { mode: mode @ None, .. }, Some(Some(entry))) =
                    (&mut row.after, entries.get(&path))
                {
                    *mode = entry.mode;
                }
                self.contents.insert(path.clone(), Some(row.after.clone()));
            }
            self.store.add_row(revision, &path, layer, &row)?;
        }
        self.store.run("DELETE FROM intents WHERE id = ?", [id])?;
        Ok(Some(intent.call).filter(|call| !call.is_empty()))
    }

    fn before(&self, path: &WorkPath, kind: ChangeKind) -> Result<Content> {
        let known = match (kind, self.contents.get(path)) {
            (ChangeKind::Created, _) => Some(Content::Absent),
            (ChangeKind::Unignored, _) => Some(Content::Ignored),
            (_, Some(content)) => content.clone(),
            _ => self.store.current(path, Layer::Disk)?,
        };
        Ok(known.unwrap_or(Content::NotKept))
    }

    /// Gives what was unsaved before.
    fn replace_unsaved(&self, path: &WorkPath, content: &Content) -> Result<Content> {
        let before = self.store.current(path, Layer::Buffer)?;
        match content {
            Content::Absent => self.store.run("DELETE FROM unsaved WHERE path = ?", [path])?,
            _ => self.store.run("REPLACE INTO unsaved VALUES (?, ?)", params![path, Packed(content)])?,
        };
        Ok(before.unwrap_or(Content::Absent))
    }

    /// None for a file that is left to the keeper. An editor's save never is, unless it is large.
    fn copy(&mut self, path: &WorkPath, entry: &Entry, worth: Worth, used: Revision) -> Result<Option<Content>> {
        let (files, bytes) = self.allowance;
        match files.checked_sub(1).zip(bytes.checked_sub(entry.stamp.size)) {
            Some(left) => self.allowance = left,
            None if worth == Worth::Work && entry.stamp.size <= LARGE_BYTES as u64 => {}
            None => return Ok(None),
        }
        let read = read_file(&self.root.join(path), entry);
        read.map(|read| self.store.keep(&Copy::of_file(entry, read), worth, used)).transpose()
    }
}

impl Store {
    pub(super) fn last_seen(&self) -> Result<LastSeen> {
        let entry = |row: &rusqlite::Row| Ok((row.get(0)?, row.get::<_, Packed<Entry>>(1)?.0));
        Ok(LastSeen {
            revision: self.latest()?,
            entries: self.rows("SELECT path, entry FROM files", [], entry)?.into_iter().collect(),
            hidden: self
                .rows("SELECT path FROM hidden WHERE until IS NULL", [], |row| row.get(0))?
                .into_iter()
                .collect(),
            unsaved: self.rows("SELECT path FROM unsaved", [], |row| row.get(0))?,
        })
    }
}
