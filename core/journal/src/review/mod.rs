//! The agents' changes that the person has not reviewed. They are worked out from the log when someone asks.

mod store;
#[cfg(test)]
mod tests;
mod track;

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pillion_workspace::git::ObjectId;
use pillion_workspace::revision::TurnStep;
use pillion_workspace::{Author, Cause, Result, Revision, Text, WorkPath};
use store::Store;
pub use track::{Hunk, Track, Writer};

use crate::history::{Content, FileChange, History, LogEntry, Past};

/// Typing is replayed after a restart, so it is stored only this often.
const UNSTORED_REVISIONS: u64 = 200;

pub type Tracks = BTreeMap<WorkPath, Arc<Track>>;

pub struct Review {
    history: Arc<History>,
    store: Store,
    state: Mutex<Option<State>>,
    on_change: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

#[derive(Clone, Default)]
struct State {
    /// The last one that is taken in, and the commit that was checked out then.
    revision: Revision,
    head: Option<String>,
    tracks: Tracks,
    stored: (Revision, Tracks),
    /// What was so at the last look.
    seen: Option<(u64, Option<String>)>,
}

impl Review {
    pub(crate) fn new(state_folder: &Path, history: Arc<History>) -> Review {
        Review { history, store: Store::new(state_folder), state: Mutex::default(), on_change: OnceLock::new() }
    }

    /// For decisions, which may move no revision.
    pub fn on_change(&self, listener: impl Fn() + Send + Sync + 'static) {
        let _ = self.on_change.set(Box::new(listener));
    }

    pub fn pending(&self, past: &Past) -> Result<Tracks> {
        self.with_state(past, false, |tracks| Ok(tracks.clone()))
    }

    /// Stores what `decide` makes of the tracks, unless it fails.
    pub fn decide<T>(&self, past: &Past, decide: impl FnOnce(&mut Tracks) -> Result<T>) -> Result<T> {
        let outcome = self.with_state(past, true, decide)?;
        self.on_change.get().inspect(|listener| listener());
        Ok(outcome)
    }

    /// Unlike the workspace's notices, it outlasts the daemon.
    pub fn tell(&self, agent: &Author, notice: &str) -> Result<()> {
        self.store.add_notice(agent, notice)
    }

    pub(crate) fn take_notices(&self, agent: &Author) -> Vec<String> {
        self.store
            .take_notices(agent)
            .unwrap_or_else(|error| vec![format!("the review's notices are unknown: {error}")])
    }

    fn with_state<T>(&self, past: &Past, is_decision: bool, work: impl FnOnce(&mut Tracks) -> Result<T>) -> Result<T> {
        let mut slot = self.state.lock();
        let mut state = slot.clone().map_or_else(|| self.store.load(), Ok)?;
        if state.revision > past.workspace.revision() {
            // The history has been started afresh.
            state = State { stored: state.stored, ..State::default() };
        }
        let seen = (self.history.attributions.load(Ordering::Relaxed), self.history.head());
        if state.seen.as_ref().is_none_or(|(attributions, _)| *attributions != seen.0) {
            state.learn_authors(past)?;
        }
        state.catch_up(past)?;
        if state.seen.as_ref().is_none_or(|(_, head)| *head != seen.1) {
            state.keep_committed(past, &seen.1)?;
        }
        // A caller that is behind the state could not see all of it.
        state.seen = Some(seen).filter(|_| past.now == state.revision);
        let outcome = work(&mut state.tracks)?;
        state.tracks.retain(|_, track| !track.hunks.is_empty() || track.hidden_write.is_some());
        if is_decision || state.revision.0.abs_diff(state.stored.0.0) > UNSTORED_REVISIONS {
            self.store.save(&state)?;
            state.stored = (state.revision, state.tracks.clone());
        }
        *slot = Some(state);
        Ok(outcome)
    }
}

impl State {
    /// A hook claims a command's writes only when the command has ended.
    fn learn_authors(&mut self, past: &Past) -> Result<()> {
        let has_unclaimed = |track: &&mut Arc<Track>| track.hunks.iter().any(|it| track::is_unclaimed(&it.origin));
        let mut authors = BTreeMap::new();
        for track in self.tracks.values_mut().filter(has_unclaimed) {
            for Hunk { origin, .. } in
                Arc::make_mut(track).hunks.iter_mut().filter(|it| track::is_unclaimed(&it.origin))
            {
                if let Entry::Vacant(author) = authors.entry(origin.revision) {
                    let changes = past.changes(Revision(origin.revision.0 - 1), origin.revision)?;
                    author.insert(changes.first().map(|change| change.entry.author.clone()));
                }
                origin.author = authors[&origin.revision].clone().unwrap_or(Author::Outside);
            }
        }
        Ok(())
    }

    fn catch_up(&mut self, past: &Past) -> Result<()> {
        let mut changes = past.changes(self.revision, past.now)?;
        changes.retain(FileChange::is_authored);
        changes
            .dedup_by(|later, earlier| (later.entry.revision, &later.path) == (earlier.entry.revision, &earlier.path));
        // A run of the person's changes to a file is taken in as one.
        let mut typed = BTreeSet::new();
        for changes in changes.chunk_by(|one, next| one.entry.revision == next.entry.revision) {
            let (entry, has_moved) = (&changes[0].entry, changes[0].entry.head != self.head);
            if has_moved {
                self.take_typing(past, &mut typed, Revision(entry.revision.0 - 1))?;
                self.keep_committed(past, &entry.head)?;
            }
            for change in changes {
                if !self.take_change(past, change)? {
                    typed.insert(change.path.clone());
                }
            }
            if has_moved {
                self.take_typing(past, &mut typed, entry.revision)?;
                self.keep_committed(past, &entry.head)?;
                self.head = entry.head.clone();
            }
        }
        self.revision = self.revision.max(past.now);
        self.take_typing(past, &mut typed, past.now)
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
        let origin = match &entry.cause {
            _ if is_agents(entry) && *change.author() == entry.author => Some(LogEntry::clone(entry)),
            Cause::Revert { turn: Some(TurnStep::Redo(_)), .. } => {
                let earlier = past.log(path, 1, |it| it.revision < revision && is_agents(it))?;
                earlier.first().map(|changes| LogEntry::clone(&changes[0].entry))
            }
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
        }
        if after == Version::Lost || before == after && is_unsaved()? {
            track.hidden_write = origin;
        }
        Ok(true)
    }

    /// Keeps the hunks that `head` has, in the files where it differs from the commit before.
    fn keep_committed(&mut self, past: &Past, head: &Option<String>) -> Result<()> {
        let Some(git) = past.git.as_ref().filter(|_| *head != self.head && !self.tracks.is_empty()) else {
            return Ok(());
        };
        // A commit may have been rewritten and collected since.
        let [before, after] = [&self.head, head].map(|commit| git.files(ObjectId::parse(commit.as_ref()?)?).ok());
        let Some(after) = after else { return Ok(()) };
        for (path, track) in &mut self.tracks {
            let [old, new] = [before.as_ref(), Some(&after)].map(|files| Some(files?.get(path)?.id));
            if old != new {
                let committed = new.map(|blob| git.text(blob)).transpose()?.flatten();
                Arc::make_mut(track).keep_those_in(committed.as_deref().unwrap_or_default());
            }
        }
        Ok(())
    }
}

/// An agent with only a shell edits through `pillion call`, which looks like a person.
fn is_agents(entry: &LogEntry) -> bool {
    entry.author.is_agent()
        || track::is_unclaimed(entry)
        || matches!(entry.cause, Cause::Edit { .. } | Cause::Overlap { .. })
}

#[derive(PartialEq)]
enum Version {
    /// None for no file.
    Text(Option<Text>),
    NoText,
    /// As when a file was overwritten again before it could be copied.
    Lost,
}

fn version_at(past: &Past, path: &WorkPath, revision: Revision) -> Result<Version> {
    Ok(match past.node_at(path, revision)? {
        Ok(None) => Version::Text(None),
        Ok(Some(node)) => node.text().map_or(Version::NoText, |text| Version::Text(Some(text.clone()))),
        Err(_) => Version::Lost,
    })
}
