//! Turns what has happened on the disk and in buffers into revisions, each with its author and cause.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;

use ropey::Rope;

use super::Workspace;
use super::span::Spans;
use crate::buffers::{News, Save, same_text};
use crate::disk::read_text;
use crate::files::Refreshed;
use crate::ledger::{Batch, LastSeen, Observed, Sighting};
use crate::revision::now_millis;
use crate::{Author, Cause, Change, ChangeKind, Digest, Revision, Text, WorkPath};

#[derive(Default)]
pub(super) struct SyncState {
    /// Until the first scan.
    last_seen: Option<LastSeen>,
    /// The digest of each unsaved text as of the revision.
    unsaved: BTreeMap<WorkPath, Digest>,
    /// The digest of the text that an editor last saved in each open file.
    saved: BTreeMap<WorkPath, Digest>,
    reserved: BTreeSet<WorkPath>,
    pub(super) spans: Spans,
}

/// What a transaction has written.
pub struct Written {
    pub transaction: i64,
    pub author: Author,
    pub cause: Cause,
    /// Each with the digest of its new bytes or text.
    pub files: Vec<(WorkPath, ChangeKind, Option<Digest>)>,
}

/// Paths that a sync leaves alone, since they are being written.
pub struct Reservation<'a>(&'a Workspace);

/// The revisions of one sync, which come in the order of their phases.
#[derive(Default)]
struct Found(Vec<(Phase, Observed)>);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    /// A save, after this many others of its file, that is no longer on the disk.
    Overwritten(usize),
    Present,
    Transaction,
    /// On top of what the transaction wrote.
    Later,
}

impl SyncState {
    pub fn after(last_seen: LastSeen) -> SyncState {
        SyncState { last_seen: Some(last_seen), ..SyncState::default() }
    }
}

impl Workspace {
    /// Takes in every write and keystroke that has finished, and tells the subscribers. Each call starts with it.
    pub fn sync(&self) -> Revision {
        self.advance(&mut self.sync_state.lock(), None)
    }

    /// Syncs, for the holder of the right to write.
    pub fn reserve(&self, paths: BTreeSet<WorkPath>) -> Reservation<'_> {
        let mut state = self.sync_state.lock();
        self.advance(&mut state, None);
        state.reserved = paths;
        Reservation(self)
    }

    /// Records a transaction as one revision. Whatever else changed meanwhile gets another.
    pub fn commit(&self, written: Written) -> Revision {
        let mut state = self.sync_state.lock();
        state.reserved.clear();
        self.advance(&mut state, Some(written))
    }

    /// Gives the transaction's revision, or else the latest.
    pub(super) fn advance(&self, state: &mut SyncState, written: Option<Written>) -> Revision {
        let (refreshed, News { mut touched, mut saves }) = self.look(state);
        let (previous, mut found) = (self.revision(), Found::default());
        let mut on_disk: BTreeMap<WorkPath, ChangeKind> = refreshed.changes.into_iter().collect();
        let own: BTreeMap<WorkPath, Option<Digest>> =
            written.iter().flat_map(|it| &it.files).map(|(path, _, digest)| (path.clone(), *digest)).collect();
        if let Some(Written { transaction, author, cause, files }) = written {
            for (path, kind, digest) in &files {
                touched.entry(path.clone()).or_default();
                let entry = self.files.entry(path).filter(|_| *kind != ChangeKind::Buffer);
                let is_as_written = entry.and_then(|it| it.digest()).is_none_or(|found| Some(found) == *digest);
                if on_disk.remove(path).is_some() && (!is_as_written || *kind == ChangeKind::Buffer) {
                    on_disk.insert(path.clone(), ChangeKind::Modified);
                }
            }
            let observed = found.revision(Phase::Transaction, &(author, cause));
            observed.transaction = Some(transaction);
            observed.change.files = files.into_iter().map(|(path, kind, _)| (path, kind)).collect();
        }
        let phase_of = |path: &WorkPath| if own.contains_key(path) { Phase::Later } else { Phase::Present };

        let mut savers = BTreeMap::new();
        saves.retain(|path, _| self.files.entry(path).is_some() || on_disk.contains_key(path));
        for (path, saves) in saves {
            savers.extend(self.take_saves(state, &path, saves, &mut on_disk, &mut found).map(|name| (path, name)));
        }
        let open = BTreeSet::from_iter(self.buffers.paths());
        state.saved.retain(|path, _| open.contains(path));
        let mut writers = BTreeMap::new();
        for (path, kind) in on_disk {
            let origin = savers
                .remove(&path)
                .or_else(|| self.unannounced_saver(state, &path))
                .map_or_else(|| state.spans.origin_of(&path), |name| (Author::Editor { name }, Cause::Save));
            let sighting =
                Sighting::Disk { kind, entry: self.files.entry(&path), born: refreshed.born.get(&path).copied() };
            found.add(phase_of(&path), &origin, &path, Some(kind), sighting);
            if open.contains(&path) || touched.contains_key(&path) {
                touched.entry(path.clone()).or_default();
                writers.insert(path, origin);
            }
        }
        for (path, typist) in touched {
            let document = self.try_read(&path).ok();
            let text: Option<Text> = document.as_ref().filter(|it| it.is_unsaved()).map(|it| it.text.clone());
            let earlier = match &text {
                Some(text) => state.unsaved.insert(path.clone(), text.digest()),
                None => state.unsaved.remove(&path),
            };
            if earlier == text.as_ref().map(Text::digest) {
                continue;
            }
            // What is typed in an ignored file is as private as the file.
            let is_ignored = self.files.is_ignored(&path);
            let sighting = Sighting::Buffer(text.filter(|_| !is_ignored));
            let is_own = own.get(&path).is_some_and(|digest| *digest == document.map(|it| it.text.digest()));
            match (writers.get(&path), found.0.iter_mut().find(|(phase, _)| is_own && *phase == Phase::Transaction)) {
                (Some(origin), _) => found.add(phase_of(&path), origin, &path, None, sighting),
                (_, Some((_, transaction))) => transaction.sightings.push((path, sighting)),
                _ => {
                    let typist = typist.map_or(Author::Outside, |name| Author::Editor { name });
                    found.add(phase_of(&path), &(typist, Cause::Typing), &path, Some(ChangeKind::Buffer), sighting);
                }
            }
        }

        let batch = Batch {
            previous,
            revisions: found.numbered(previous),
            entries: refreshed.entries,
            hidden: refreshed.hidden,
        };
        let changes: Vec<Change> = batch.revisions.iter().map(|observed| observed.change.clone()).collect();
        if !(changes.is_empty() && batch.entries.is_empty() && batch.hidden.is_empty()) {
            self.ledger.record(batch);
        }
        for change in &changes {
            state.spans.note(change);
            self.subscribers.read().iter().for_each(|subscriber| subscriber(change));
        }
        let latest = changes.last().map_or(previous, |change| change.revision);
        self.revision.store(latest.0, Ordering::Release);
        changes.iter().find(|change| change.cause.is_transaction()).map_or(latest, |change| change.revision)
    }

    /// What changed on the disk and in buffers. Each save that it gives was written before the disk was looked at.
    fn look(&self, state: &mut SyncState) -> (Refreshed, News) {
        let mut news = self.buffers.take_news(|path| !state.reserved.contains(path));
        let refreshed = match state.last_seen.take() {
            None => self.files.refresh(&state.reserved),
            Some(LastSeen { revision, entries, hidden, unsaved }) => {
                // Text that was unsaved under the last daemon may be gone or different, so it counts as changed.
                state.unsaved = unsaved.iter().map(|path| (path.clone(), Digest::of(&[]))).collect();
                unsaved.into_iter().for_each(|path| _ = news.touched.entry(path).or_default());
                let mut refreshed = self.files.start(entries, hidden);
                refreshed.changes.retain(|_| revision > Revision(0));
                refreshed
            }
        };
        let changed: BTreeSet<&WorkPath> = refreshed.changes.iter().map(|(path, _)| path).collect();
        self.buffers.paths().iter().filter(|path| changed.contains(path)).for_each(|path| self.buffers.settle(path));
        news.absorb(self.buffers.take_news(|path| changed.contains(path)));
        (refreshed, news)
    }

    /// An editor tells of a save only after it. Until then, a file that has just got its unsaved text shows who wrote it.
    fn unannounced_saver(&self, state: &SyncState, path: &WorkPath) -> Option<String> {
        let (unsaved, (text, _)) = (state.unsaved.get(path)?, read_text(&self.root.join(path)).ok()?);
        Some(self.buffers.view(path, Some(&text)).filter(|_| text.digest() == *unsaved)?.holder.name)
    }

    /// Records the saves that the disk no longer shows. Gives the editor whose save it does show.
    fn take_saves(
        &self,
        state: &mut SyncState,
        path: &WorkPath,
        mut saves: Vec<Save>,
        on_disk: &mut BTreeMap<WorkPath, ChangeKind>,
        found: &mut Found,
    ) -> Option<String> {
        let disk = read_text(&self.root.join(path)).ok();
        saves.dedup_by(|later, earlier| later.text == earlier.text);
        let is_shown =
            |save: &mut Save| disk.as_ref().is_some_and(|(text, _)| same_text(&save.text, &Rope::from(text.as_str())));
        let shown = saves.pop_if(is_shown);
        let encoding = disk.map(|(_, encoding)| encoding).unwrap_or_default();
        let mut is_news = |save: &Save| {
            let digest = Digest::of(save.text.to_string().as_bytes());
            state.saved.insert(path.clone(), digest) != Some(digest)
        };
        for (index, save) in saves.into_iter().filter(&mut is_news).enumerate() {
            let text = save.text.to_string();
            let sighting = Sighting::Saved(encoding.encode(&text).unwrap_or_else(|_| text.into()));
            let last = if self.files.entry(path).is_some() { ChangeKind::Modified } else { ChangeKind::Deleted };
            let kind = on_disk.insert(path.clone(), last).filter(|kind| *kind == ChangeKind::Created);
            let origin = (Author::Editor { name: save.editor }, Cause::Save);
            found.add(Phase::Overwritten(index), &origin, path, kind.or(Some(ChangeKind::Modified)), sighting);
        }
        shown.inspect(|save| _ = is_news(save)).map(|save| save.editor)
    }
}

impl Found {
    fn revision(&mut self, phase: Phase, (author, cause): &(Author, Cause)) -> &mut Observed {
        let is_it = |(its, Observed { change, .. }): &(Phase, Observed)| {
            *its == phase && change.author == *author && change.cause == *cause
        };
        let index = self.0.iter().position(is_it).unwrap_or_else(|| {
            let (author, cause) = (author.clone(), cause.clone());
            let change = Change { revision: Revision(0), author, cause, time: now_millis(), files: Vec::new() };
            self.0.push((phase, Observed { change, transaction: None, sightings: Vec::new() }));
            self.0.len() - 1
        });
        &mut self.0[index].1
    }

    /// `kind` is None for a path that the revision lists already.
    fn add(
        &mut self,
        phase: Phase,
        origin: &(Author, Cause),
        path: &WorkPath,
        kind: Option<ChangeKind>,
        sighting: Sighting,
    ) {
        let observed = self.revision(phase, origin);
        observed.change.files.extend(kind.map(|kind| (path.clone(), kind)));
        observed.sightings.push((path.clone(), sighting));
    }

    /// Revision 1 is the workspace as first seen, and changes nothing.
    fn numbered(mut self, previous: Revision) -> Vec<Observed> {
        self.0.sort_by_key(|(phase, observed)| (*phase, observed.change.author != Author::Outside));
        let mut first = Found::default();
        if previous == Revision(0) {
            first.revision(Phase::Present, &(Author::Outside, Cause::Unknown));
        }
        let numbered = first.0.into_iter().chain(self.0).zip(previous.0 + 1..).map(|((_, mut observed), number)| {
            observed.change.revision = Revision(number);
            observed
        });
        numbered.collect()
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        let mut state = self.0.sync_state.lock();
        if !std::mem::take(&mut state.reserved).is_empty() {
            self.0.advance(&mut state, None);
        }
    }
}
