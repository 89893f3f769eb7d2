//! Brings the tracks up to date from the log.

use std::collections::BTreeSet;
use std::sync::Arc;

use pillion_workspace::git::ObjectId;
use pillion_workspace::revision::TurnStep;
use pillion_workspace::{Author, Cause, Result, Revision, Text, WorkPath};

use super::blame::Blame;
use super::{Hunk, Tracks, Writer};
use crate::history::{Content, FileChange, LogEntry, Past, Status};

/// How many commands can await their hooks at once.
const MAX_UNCLAIMED: usize = 16;
const CLAIM_MILLIS: u64 = 6 * 60 * 60 * 1000;

#[derive(Clone, Default)]
pub(super) struct State {
    /// The last one that is taken in, and the commit that was checked out then.
    pub revision: Revision,
    pub head: Option<String>,
    pub tracks: Tracks,
    pub stored: (Revision, Tracks),
    /// What was so at the last look.
    pub seen: Option<(u64, Option<String>)>,
    pub unclaimed: Vec<Unclaimed>,
    /// The hunks that were decided on while there were any of those.
    pub decided: BTreeSet<HunkKey>,
}

/// Names a hunk even when the log is taken in again, which gives other serials.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct HunkKey {
    path: WorkPath,
    revision: Revision,
    old: String,
}

impl HunkKey {
    fn of(path: &WorkPath, hunk: &Hunk) -> HunkKey {
        HunkKey { path: path.clone(), revision: hunk.origin.revision, old: hunk.old.clone() }
    }
}

/// The writes during a command that may have been declined. They count as the person's until its hook claims them.
#[derive(Clone)]
pub(super) struct Unclaimed {
    cause: Cause,
    /// Of the latest.
    time: u64,
    revisions: BTreeSet<Revision>,
    /// The state to take them in from again.
    before: Arc<State>,
}

impl State {
    /// A hook claims a command's writes only when the command has ended.
    pub fn learn_authors(&mut self, past: &Past) -> Result<bool> {
        let (mut earliest, mut paths) = (None, BTreeSet::new());
        for (index, Unclaimed { revisions, before, .. }) in self.unclaimed.iter().enumerate() {
            let mut claimed = past.changes(before.revision, revisions.last().copied().unwrap_or_default())?;
            claimed.retain(|change| change.entry.author.is_agent() && revisions.contains(&change.entry.revision));
            earliest = earliest.or(claimed.first().map(|_| index));
            paths.extend(claimed.into_iter().map(|change| change.path));
        }
        let Some(earliest) = earliest.filter(|_| past.now >= self.revision) else { return Ok(false) };
        let mut again = State::clone(&self.unclaimed[earliest].before);
        again.catch_up(past, self.revision)?;
        for path in paths {
            self.tracks.remove(&path);
            if let Some(mut track) = again.tracks.remove(&path) {
                let is_decided = |hunk: &Hunk| self.decided.contains(&HunkKey::of(&path, hunk));
                let decided = Vec::from_iter((0..track.hunks.len()).filter(|at| is_decided(&track.hunks[*at])));
                Arc::make_mut(&mut track).keep(&decided);
                self.tracks.insert(path, track);
            }
        }
        self.unclaimed.splice(earliest.., again.unclaimed);
        self.seen = None;
        Ok(true)
    }

    pub fn hunks(&self) -> BTreeSet<HunkKey> {
        self.tracks.iter().flat_map(|(path, track)| track.hunks.iter().map(|hunk| HunkKey::of(path, hunk))).collect()
    }

    pub fn catch_up(&mut self, past: &Past, until: Revision) -> Result<()> {
        let mut changes = past.changes(self.revision, until)?;
        changes.retain(FileChange::is_authored);
        changes
            .dedup_by(|later, earlier| (later.entry.revision, &later.path) == (earlier.entry.revision, &earlier.path));
        if let Some(first) = changes.first().filter(|_| self.head.is_none() && self.tracks.is_empty()) {
            self.head = past.at(Revision(first.entry.revision.0 - 1)).ok().and_then(|before| before.head);
        }
        // A run of the person's changes to a file is taken in as one.
        let mut typed = BTreeSet::new();
        let mut revisions = changes.chunk_by(|one, next| one.entry.revision == next.entry.revision).peekable();
        while let Some(changes) = revisions.next() {
            let (entry, has_moved) = (&changes[0].entry, changes[0].entry.head != self.head);
            self.unclaimed.retain(|it| it.time + CLAIM_MILLIS > entry.time);
            if self.unclaimed.is_empty() {
                self.decided.clear();
            }
            if entry.author == Author::Outside && matches!(entry.cause, Cause::Command { .. }) {
                self.note_unclaimed(entry);
            }
            if has_moved {
                self.take_typing(past, &mut typed, Revision(entry.revision.0 - 1))?;
                self.keep_committed(past, &entry.head)?;
            }
            if !is_agents(entry) && !entry.cause.is_transaction() {
                self.follow_renames(past, changes, &mut typed)?;
            }
            for change in changes {
                if !self.take_change(past, change)? {
                    typed.insert(change.path.clone());
                }
            }
            if has_moved {
                self.take_typing(past, &mut typed, entry.revision)?;
                self.keep_committed(past, &entry.head)?;
                // HEAD is read after the files, so a checkout's last files can come in the revision after it has moved.
                let goes_on = |next: &LogEntry| next.cause == entry.cause && next.head == entry.head;
                if !revisions.peek().is_some_and(|next| goes_on(&next[0].entry)) {
                    self.head = entry.head.clone();
                }
            }
        }
        self.revision = self.revision.max(until);
        self.take_typing(past, &mut typed, until)
    }

    /// `changes` are those of one revision.
    fn follow_renames(&mut self, past: &Past, changes: &[FileChange], typed: &mut BTreeSet<WorkPath>) -> Result<()> {
        for gone in changes.iter().filter(|it| it.status() == Status::Deleted && it.row.before.is_known()) {
            let is_it = |it: &&FileChange| it.status() == Status::Added && it.row.after == gone.row.before;
            if let Some(arrived) = self.tracks.get(&gone.path).and_then(|_| changes.iter().find(is_it)) {
                self.take_typing(past, typed, Revision(gone.entry.revision.0 - 1))?;
                let track = self.tracks.remove(&gone.path);
                self.tracks.extend(track.map(|track| (arrived.path.clone(), track)));
            }
        }
        Ok(())
    }

    fn note_unclaimed(&mut self, entry: &LogEntry) {
        if self.unclaimed.last().is_none_or(|last| last.cause != entry.cause) {
            let (revision, head, tracks) = (Revision(entry.revision.0 - 1), self.head.clone(), self.tracks.clone());
            let before = Arc::new(State { revision, head, tracks, ..State::default() });
            self.unclaimed.push(Unclaimed {
                cause: entry.cause.clone(),
                time: entry.time,
                revisions: BTreeSet::new(),
                before,
            });
            self.unclaimed.drain(..self.unclaimed.len().saturating_sub(MAX_UNCLAIMED));
        }
        if let Some(last) = self.unclaimed.last_mut() {
            last.time = entry.time;
            last.revisions.insert(entry.revision);
        }
    }

    fn take_typing(&mut self, past: &Past, paths: &mut BTreeSet<WorkPath>, until: Revision) -> Result<()> {
        for path in std::mem::take(paths) {
            let Some(track) = self.tracks.get_mut(&path) else { continue };
            match version_at(past, &path, until)? {
                Version::Text(text) => Arc::make_mut(track).advance(text.as_deref(), Writer::Person),
                Version::NoText => drop(self.tracks.remove(&path)),
                Version::Lost => {}
            }
        }
        Ok(())
    }

    /// False for a change of the person's, which can wait.
    fn take_change(&mut self, past: &Past, change: &FileChange) -> Result<bool> {
        let (FileChange { entry, path, .. }, revision) = (change, change.entry.revision);
        let is_unsaved = || Ok::<_, pillion_workspace::Error>(past.unsaved_at(path, revision)? != Content::Absent);
        let hidden_write = match self.tracks.get_mut(path).filter(|track| track.hidden_write.is_some()) {
            Some(track) if !is_unsaved()? => Arc::make_mut(track).hidden_write.take(),
            _ => None,
        };
        let blame = match &entry.cause {
            Cause::Revert { turn: Some(TurnStep::Redo(undoing)), .. } => Blame::before(past, path, *undoing)?,
            _ => None,
        };
        let origin = match &entry.cause {
            _ if is_agents(entry) && *change.author() == entry.author => Some(LogEntry::clone(entry)),
            _ if blame.is_some() => Some(LogEntry::clone(entry)),
            Cause::Save => None,
            _ => hidden_write,
        };
        let writer = match (&origin, &entry.cause) {
            (Some(origin), _) => Writer::Agent(origin),
            (None, Cause::Revert { .. }) if self.tracks.contains_key(path) => Writer::Revert,
            _ => return Ok(false),
        };
        let (before, after) = (version_at(past, path, Revision(revision.0 - 1))?, version_at(past, path, revision)?);
        if before == Version::NoText
            || after == Version::NoText
            || before == Version::Lost && !self.tracks.contains_key(path)
        {
            self.tracks.remove(path);
            return Ok(true);
        }
        let track = Arc::make_mut(self.tracks.entry(path.clone()).or_default());
        if let Version::Text(before) = &before {
            track.advance(before.as_deref(), Writer::Person);
        }
        if let Version::Text(after) = &after {
            track.advance(after.as_deref(), writer);
            blame.inspect(|blame| track.reassign(revision, |old, new| blame.writer_of(old, new)));
        }
        if after == Version::Lost || before == after && is_unsaved()? {
            track.hidden_write = origin;
        }
        Ok(true)
    }

    /// Keeps the hunks that `head` has, in the files where it differs from the commit before. After a reset, those
    /// stay that took lines which were in no commit.
    pub fn keep_committed(&mut self, past: &Past, head: &Option<String>) -> Result<()> {
        let Some(git) = past.git.as_ref().filter(|_| *head != self.head && !self.tracks.is_empty()) else {
            return Ok(());
        };
        // A commit may have been rewritten and collected since.
        let [from, to] = [&self.head, head].map(|commit| ObjectId::parse(commit.as_ref()?));
        let [before, after] = [from, to].map(|commit| git.files(commit?).ok());
        let Some(after) = after else { return Ok(()) };
        let is_reset =
            from.zip(to).is_some_and(|(from, to)| git.merge_base(from, to).is_ok_and(|base| base == Some(to)));
        for (path, track) in &mut self.tracks {
            let [old, new] = [before.as_ref(), Some(&after)].map(|files| Some(files?.get(path)?.id));
            if old != new {
                let text = |blob: Option<ObjectId>| blob.map(|blob| git.text(blob)).transpose().map(Option::flatten);
                let texts = [text(old)?.unwrap_or_default(), text(new)?.unwrap_or_default()];
                let earlier = BTreeSet::from_iter(texts[0].lines());
                let destroys = |hunk: &Hunk| is_reset && hunk.old.lines().any(|line| !earlier.contains(line));
                Arc::make_mut(track).keep_those_in([&texts[0], &texts[1]], destroys);
            }
        }
        Ok(())
    }
}

/// An agent with only a shell edits through `pillion call`, which looks like a person.
pub(super) fn is_agents(entry: &LogEntry) -> bool {
    entry.author.is_agent() || matches!(entry.cause, Cause::Edit { .. } | Cause::Overlap { .. })
}

#[derive(PartialEq)]
pub(super) enum Version {
    /// None for no file.
    Text(Option<Text>),
    NoText,
    /// As when a file was overwritten again before it could be copied.
    Lost,
}

pub(super) fn version_at(past: &Past, path: &WorkPath, revision: Revision) -> Result<Version> {
    Ok(match past.node_at(path, revision)? {
        Ok(None) => Version::Text(None),
        Ok(Some(node)) => node.text().map_or(Version::NoText, |text| Version::Text(Some(text.clone()))),
        Err(_) => Version::Lost,
    })
}
