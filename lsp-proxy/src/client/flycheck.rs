//! Gets the whole outcome of one run of rust-analyzer's compiler, which that server calls flycheck.
//!
//! Three things make part of an outcome look like all of it:
//! - A save in a binary, test or example checks only that package, so a run of the workspace is asked for.
//! - A cancelled run ends like a finished one, so a run counts only if nothing that cancels one happened meanwhile.
//! - Worker threads send the diagnostics, so they can follow the end of the run, and overtake each other.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use pillion_workspace::servers::{Check, Freshness, ServerError};
use pillion_workspace::{Revision, WorkPath};
use serde_json::json;

use super::guard::{ServerGuard, stopped};
use super::handle::ServerHandle;
use super::monitor::Status;
use super::proof;
use super::query::Query;
use super::table::Compiler;

/// What is known of one process's runs. Numbers are readings of the monitor's clock.
#[derive(Default)]
pub struct Runs {
    pub has_failed: bool,
    /// It rebuilds changed macros and build scripts only on a save.
    wants_save: bool,
    /// It is set to check one package at a time, and ignores a request for more.
    is_narrow: bool,
    /// The revision that the latest run was asked for. None once anything may have cancelled or replaced that run.
    asked_for: Option<Revision>,
    unanswered_since: Option<Instant>,
    /// The progress tokens that have begun since it was asked: one for each Cargo workspace.
    begun: BTreeSet<String>,
    /// Something has set off a run that has not begun yet.
    is_expected: bool,
    /// The outcome counts only if the next run agrees with it.
    is_doubted: bool,
    last_began: u64,
    last_heard: u64,
    /// `last_heard` when the server was last found to have no more to say.
    settled_at: u64,
}

impl Runs {
    pub fn began(&mut self, token: &str, clock: u64) {
        if !self.begun.insert(token.to_owned()) {
            self.spoil();
        }
        (self.last_began, self.last_heard, self.is_expected, self.unanswered_since) = (clock, clock, false, None);
    }

    /// `shrunk_since` is the clock of the file's previous publication, if that had more in it.
    pub fn published(&mut self, shrunk_since: Option<u64>, clock: u64) {
        // Within a run a file's diagnostics only grow, unless two packages mark that file.
        self.is_doubted |= shrunk_since.is_some_and(|earlier| earlier > self.last_began);
        self.last_heard = clock;
    }

    pub fn status_reported(&mut self, compiler: &Compiler, message: &str) {
        (self.has_failed, self.wants_save) = (message.contains(&compiler.failure), message.contains(WANTS_SAVE));
    }

    /// A save, or the end of loading, cancels the run for another.
    pub fn set_off(&mut self) {
        self.spoil();
        self.is_expected = true;
    }

    /// A change outside one of its roots cancels the run for another.
    pub fn files_changed(&mut self) {
        self.is_doubted = true;
    }

    pub fn editor_notified(&mut self, method: &str) {
        if method.ends_with("Flycheck") || method == "window/workDoneProgress/cancel" {
            self.spoil();
        }
    }

    pub fn spoil(&mut self) {
        self.asked_for = None;
    }

    fn covers(&self, revision: Revision) -> bool {
        self.asked_for >= Some(revision)
    }

    /// False when another call has just asked.
    fn ask(&mut self, revision: Revision) -> bool {
        let is_needed = !self.covers(revision);
        if is_needed {
            (self.asked_for, self.is_expected, self.is_doubted) = (Some(revision), true, false);
            self.unanswered_since.get_or_insert_with(Instant::now);
            self.begun.clear();
        }
        is_needed
    }
}

/// Has the server run its compiler on the files as they are on disk, unless it already has.
pub fn check(
    query: &Query<'_>,
    handle: &ServerHandle,
    compiler: &Compiler,
    files: &[WorkPath],
) -> Result<Check, ServerError> {
    let was_slow = handle.compiler_was_slow.load(Ordering::Relaxed);
    let deadline = if was_slow { query.within_one(10) } else { query.deadline };
    let (revision, began) = (query.task.workspace.revision(), Instant::now());
    let outcome = Job { query, handle, compiler, files, revision, began, deadline, was_slow }.finish();
    handle.compiler_was_slow.store(matches!(outcome, Err(ServerError::NotReady(_))), Ordering::Relaxed);
    outcome
}

const RUN: &str = "rust-analyzer/runFlycheck";
const WANTS_SAVE: &str = "need to be rebuilt";

/// How long a run that something else set off may take to begin.
const EXPECTED_WITHIN: Duration = Duration::from_secs(1);

/// The least and the most time that the server's threads get to speak up. A busy machine makes both runs and threads slow.
const QUIET: [Duration; 2] = [Duration::from_millis(90), Duration::from_millis(750)];

struct Job<'a> {
    query: &'a Query<'a>,
    handle: &'a ServerHandle,
    compiler: &'a Compiler,
    files: &'a [WorkPath],
    revision: Revision,
    began: Instant,
    deadline: Instant,
    was_slow: bool,
}

impl Job<'_> {
    fn finish(&self) -> Result<Check, ServerError> {
        let (monitor, name) = (&self.handle.monitor, &self.compiler.name);
        let mut doubted = None;
        loop {
            if !self.runs(|runs| runs.covers(self.revision)) {
                self.ask()?;
            }
            if self.await_beginning()? && self.await_end()? {
                let files = proof::errors_and_warnings(proof::all_published(self.query, self.handle));
                if self.runs(|runs| runs.has_failed) {
                    return Err(self.failure());
                } else if self.runs(|runs| runs.is_doubted) && doubted.as_ref() != Some(&files) {
                    doubted = Some(files);
                    monitor.update_runs(Runs::spoil);
                } else if monitor.status(|status| self.is_settled(status)) {
                    monitor.update_runs(|runs| runs.is_doubted = false);
                    let narrow =
                        self.runs(|runs| runs.is_narrow).then(|| format!("{name} is set to check one package"));
                    return Ok(Check {
                        files,
                        is_project_wide: true,
                        is_supplement: true,
                        supersedes: Some(self.handle.name().to_owned()),
                        gaps: narrow.into_iter().collect(),
                        ..Check::new(name, Freshness::Confirmed)
                    });
                }
            }
            if Instant::now() >= self.deadline || self.query.task.cancellation.is_cancelled() {
                return Err(ServerError::NotReady(format!("{name} is still running")));
            }
        }
    }

    /// Asks only once no other run is about to begin, since its beginning would pass for this one's.
    fn ask(&self) -> Result<(), ServerError> {
        let (query, has_run) = (self.query, || self.runs(|runs| runs.last_began > 0));
        let mut guard = ServerGuard::begin(query, self.handle)?;
        let mut candidates = self.files.iter().chain(guard.documents().keys());
        let anchor = candidates.find(|path| query.is_saved(path)).cloned();
        let anchor = anchor.ok_or_else(|| ServerError::Absent(format!("{} needs a save", self.compiler.name)))?;
        guard.open(&anchor);
        guard.await_ready(&anchor)?;
        // An editor may have turned the compiler off, which only its silence after a save shows.
        if !has_run() || self.runs(|runs| runs.wants_save) {
            guard.session().save(&query.file(&anchor));
        }
        drop(guard);
        if self.runs(|runs| runs.is_expected) {
            // A worker acts on a save, and must not do so after this request.
            self.round_trip()?;
        }
        let first_run = query.within_one(if self.was_slow { 100 } else { 4 });
        self.until(if has_run() { Instant::now() + EXPECTED_WITHIN } else { first_run }, |status| {
            !status.runs.is_expected
        })?;
        if !has_run() {
            return Err(ServerError::NotReady(format!("{} did not run on save", self.compiler.name)));
        }
        if self.handle.monitor.update_runs(|runs| runs.ask(self.revision)) {
            let document = self.runs(|runs| runs.is_narrow).then(|| json!({ "uri": query.uri(&anchor) }));
            self.handle.session.notify(RUN, json!({ "textDocument": document }));
        }
        Ok(())
    }

    fn await_beginning(&self) -> Result<bool, ServerError> {
        let overdue =
            self.runs(|runs| runs.unanswered_since).unwrap_or_else(Instant::now) + self.query.table.patience / 4;
        let is_moot = |runs: &Runs| runs.asked_for.is_none() || !runs.begun.is_empty();
        if self.until(overdue.min(self.deadline), |status| is_moot(&status.runs))? || Instant::now() < overdue {
            return Ok(self.runs(|runs| runs.asked_for.is_some() && !runs.begun.is_empty()));
        }
        let (has_failed, was_narrow) = self.handle.monitor.update_runs(|runs| {
            let was_narrow = runs.is_narrow;
            (runs.asked_for, runs.unanswered_since, runs.is_expected) = (None, None, false);
            runs.is_narrow |= !runs.has_failed;
            (runs.has_failed, was_narrow)
        });
        match (has_failed, was_narrow) {
            (true, _) => Err(self.failure()),
            (_, true) => Err(ServerError::NotReady(format!("{} did not run", self.compiler.name))),
            _ => Ok(false),
        }
    }

    /// True once the run has ended and all its diagnostics are here. False when there is more to wait for.
    fn await_end(&self) -> Result<bool, ServerError> {
        let monitor = &self.handle.monitor;
        let has_ended = |status: &Status| !status.has_progress(&self.compiler.progress);
        if !self.until(self.deadline, has_ended)? || self.runs(|runs| runs.asked_for.is_none()) {
            return Ok(false);
        }
        if !monitor.status(|status| self.is_settled(status)) {
            // The first answer shows that a worker has taken up each publication, and the second that none is in the pipe.
            self.round_trip()?;
            let heard = self.runs(|runs| runs.last_heard);
            let quiet = (self.began.elapsed() / 2).clamp(QUIET[0], QUIET[1]);
            if !self.until(Instant::now() + quiet, |status| status.runs.last_heard > heard)? {
                self.round_trip()?;
                monitor.update_runs(|runs| runs.settled_at = heard);
            }
        }
        if monitor.status(|status| monitor.loading(status).is_some()) {
            monitor.update_runs(Runs::spoil);
        }
        Ok(monitor.status(|status| self.is_settled(status)))
    }

    fn is_settled(&self, status: &Status) -> bool {
        let runs = &status.runs;
        let has_ended = !runs.begun.is_empty() && !status.has_progress(&self.compiler.progress);
        runs.covers(self.revision) && has_ended && runs.settled_at == runs.last_heard
    }

    /// A cheap request that waits its turn for one of the server's workers.
    fn round_trip(&self) -> Result<(), ServerError> {
        let guard = ServerGuard::begin(self.query, self.handle)?;
        let path = guard.documents().keys().next().unwrap_or(&self.files[0]);
        match guard.request("textDocument/documentSymbol", json!({ "textDocument": { "uri": self.query.uri(path) } })) {
            Ok(_) | Err(ServerError::Declined(_)) => Ok(()),
            Err(why) => Err(why),
        }
    }

    /// False when time ran out.
    fn until(&self, deadline: Instant, condition: impl FnMut(&Status) -> bool) -> Result<bool, ServerError> {
        let doing = || format!("{}: running", self.compiler.name);
        let outcome = self.query.wait(deadline, doing, self.handle.monitor.until(condition));
        Ok(outcome.transpose().map_err(|why| stopped(self.handle.name(), &why.message))?.is_some())
    }

    fn runs<T>(&self, read: impl FnOnce(&Runs) -> T) -> T {
        self.handle.monitor.status(|status| read(&status.runs))
    }

    fn failure(&self) -> ServerError {
        ServerError::Failed(format!("{} could not run (`check` shows why)", self.compiler.name))
    }
}
