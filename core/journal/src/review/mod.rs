//! The agents' changes that the person has not reviewed. They are worked out from the log when someone asks.

mod blame;
mod state;
mod store;
#[cfg(test)]
mod tests;
mod track;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pillion_workspace::revision::now_millis;
use pillion_workspace::{Author, Result, WorkPath};
use state::State;
use store::Store;
pub use track::{Hunk, Track, Writer};

use crate::history::{History, KEPT_DAYS, Past};

/// Typing is replayed after a restart, so it is stored only this often.
const UNSTORED_REVISIONS: u64 = 200;

pub type Tracks = BTreeMap<WorkPath, Arc<Track>>;

pub struct Review {
    history: Arc<History>,
    store: Store,
    state: Mutex<Option<State>>,
    on_change: OnceLock<Box<dyn Fn() + Send + Sync>>,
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

    /// Takes in what a hook has just claimed, since the next daemon could not.
    pub fn follow_claim(&self, past: impl FnOnce() -> Result<Past>) -> Result<()> {
        let awaits_one = self.state.lock().as_ref().is_some_and(|state| !state.unclaimed.is_empty());
        if awaits_one { self.pending(&past()?).map(drop) } else { Ok(()) }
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
        let may_be_claimed = state.seen.as_ref().is_none_or(|(attributions, _)| *attributions != seen.0);
        let has_learnt = may_be_claimed && state.learn_authors(past)?;
        state.catch_up(past, past.now)?;
        if state.seen.as_ref().is_none_or(|(_, head)| *head != seen.1) {
            state.keep_committed(past, &seen.1)?;
        }
        // A caller that is behind the state could not see all of it.
        state.seen = Some(seen).filter(|_| past.now == state.revision);
        let undecided = (is_decision && !state.unclaimed.is_empty()).then(|| state.hunks());
        let outcome = work(&mut state.tracks)?;
        if let Some(undecided) = undecided {
            state.decided.append(&mut (&undecided - &state.hunks()));
        }
        let oldest = now_millis().saturating_sub(KEPT_DAYS * 24 * 60 * 60 * 1000);
        state.tracks.retain(|_, track| track.is_needed(oldest));
        if is_decision || has_learnt || state.revision.0.abs_diff(state.stored.0.0) > UNSTORED_REVISIONS {
            self.store.save(&state)?;
            state.stored = (state.revision, state.tracks.clone());
        }
        *slot = Some(state);
        Ok(outcome)
    }
}
