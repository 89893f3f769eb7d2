//! Jobs: commands that outlive the call that started them, and that a repeated call joins.

mod baseline;
mod execution;
mod failures;
mod record;
mod recording;
mod verdict;
mod work;

use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use pillion_analysis::Analysis;
use pillion_analysis::affected::SelectedTest;
use pillion_os::Environment;
use pillion_protocol::tools::validate::{Running, Wait};
use pillion_syntax::{Family, is_test_path};
use pillion_workspace::events::EventKind;
use pillion_workspace::words::clip;
use pillion_workspace::{
    Caller, Cancellation, Cause, Change, ChangeKind, Digest, Error, Result, Revision, Task, WorkPath, Workspace,
};
use record::{Record, Records};
pub use recording::unexecuted;

use crate::discovery::family_of;
use crate::environment::environment_for;
use crate::export::Export;
use crate::instrument::Tracing;
use crate::log::Log;
use crate::plan::Plan;
use crate::report::{Report, RunState, Verdict};

/// How long a call may take, by the start of its client's name, with a margin.
const WAIT_SECONDS: &[(&str, u64)] = &[
    ("claude-code", 290),
    ("gemini", 290),
    ("goose", 290),
    ("visual studio code", 290),
    // An agent's shell tool usually allows two minutes.
    ("command line", 110),
];
/// MCP's SDKs give up after 60 s.
const DEFAULT_WAIT_SECONDS: u64 = 55;
const TIME_TO_END: Duration = Duration::from_secs(25);
const DEFAULT_TIMEOUT_SECONDS: u64 = 1800;
const MAX_SECONDS: u64 = 7 * 86_400;
const MAX_RUNNING_JOBS: usize = 16;

/// How long a result that nobody has seen waits for the call to be repeated.
const UNCLAIMED_TIME: Duration = Duration::from_secs(900);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(25);

/// A shell sets these anew for each command, so they do not tell two callers apart.
const FLEETING_VARIABLES: &[&str] = &["_", "SHLVL", "PWD", "OLDPWD"];

pub struct Jobs {
    records: Records,
    /// Those that run, and those whose result nobody has seen.
    live: Mutex<Vec<Arc<Job>>>,
    export: Mutex<Export>,
    /// Of the latest run of tests, with the revision that it ran on.
    last_failures: Mutex<LastFailures>,
}

struct Job {
    number: i64,
    /// Of the commands and their variables.
    key: Digest,
    plan: Plan,
    /// Of the step that runs.
    current: Mutex<Log>,
    timeout: Duration,
    started: Instant,
    revision: Revision,
    cancellation: Cancellation,
    state: Mutex<State>,
    ended: Condvar,
}

#[derive(Default)]
struct State {
    report: Report,
    /// Of the steps that have ended.
    earlier: Log,
    /// One for each call that waits, or that left with the job's id.
    followers: Vec<Weak<Caller>>,
    end: Option<(Instant, Revision)>,
    is_claimed: bool,
    /// Of the step that runs.
    tracing: Option<Arc<Tracing>>,
}

pub fn duration_of(task: &Task, wait: Option<Wait>) -> Duration {
    let name = task.caller.identity.name.to_lowercase();
    match (wait, WAIT_SECONDS.iter().find(|(host, _)| name.starts_with(host))) {
        (Some(Wait::Seconds(seconds)), _) => Duration::from_secs(seconds.min(MAX_SECONDS)),
        (Some(Wait::Switch(true)), known) => {
            Duration::from_secs(known.map_or(DEFAULT_WAIT_SECONDS, |(_, seconds)| *seconds))
                .saturating_sub(task.began.elapsed())
        }
        _ => Duration::ZERO,
    }
}

/// The tests that failed in the last job that ran any.
#[derive(Clone, Default)]
pub struct LastFailures {
    pub tests: Vec<SelectedTest>,
    /// See [`Plan::covers_changes`].
    pub covered_changes: bool,
    revision: Revision,
}

impl LastFailures {
    /// Whether there are any, and no source has changed since.
    pub fn are_current(&self, workspace: &Workspace) -> bool {
        !self.tests.is_empty() && changed_sources(workspace, self.revision).is_some_and(|files| files.is_empty())
    }
}

impl Jobs {
    pub fn new(state: &Path) -> Arc<Jobs> {
        Arc::new(Jobs {
            records: Records::new(state),
            live: Mutex::default(),
            export: Export::new(state).into(),
            last_failures: Mutex::default(),
        })
    }

    /// Starts the plan's job or joins it, and waits.
    pub fn run(self: &Arc<Self>, task: &Analysis, plan: Plan, running: &Running) -> Result<Report> {
        let wait = duration_of(task, running.wait.or(Some(Wait::Switch(true))));
        // A client repeats a call whose daemon died. That is harmless for a check, but a deployment must not run twice.
        if let Some(number) = self.records.job_of_call(&task.id)?.filter(|_| plan.has_effects) {
            return self.status(task, &format!("j{number}"), wait, false);
        }
        let environments =
            plan.steps.iter().map(|step| environment_for(task, &step.folder)).collect::<Result<Vec<_>>>()?;
        let seconds = running.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS);
        // Only while its caller waits, or a server that runs for hours would be given everyone's writes.
        let cause = Cause::Command { summary: format!("run {}", plan.title) };
        let _span = plan.has_effects.then(|| task.workspace.observe(task.caller.author(), cause));
        let asked = Instant::now();
        let job = self.join_or_start(task, plan, environments, Duration::from_secs(seconds.min(MAX_SECONDS)))?;
        let is_earlier_result = job.started < asked && !job.is_running();
        let waited = job.wait(task, wait).map(|report| Report { is_earlier_result, ..report });
        if waited.is_err() {
            job.abandon(&task.caller);
        }
        waited
    }

    /// Cancelling this call leaves the job running; `cancel` ends it.
    pub fn status(&self, task: &Task, id: &str, wait: Duration, cancel: bool) -> Result<Report> {
        let number = number_of(id)?;
        if let Some(job) = self.find(number) {
            if cancel {
                job.cancellation.cancel();
            }
            return job.wait(task, if cancel { TIME_TO_END } else { wait });
        }
        let Record { mut report, revision } = self.records.get(number)?;
        (report.tests, report.reader) = (self.records.results_of(number)?, Some(task.caller.identity.clone()));
        if report.verdict == Verdict::Running {
            let reason =
                format!("{} was interrupted when the daemon ended, and may have done part of its work", report.title);
            report.gaps.push("it was not run again: call again to run it".to_owned());
            report = Report { verdict: Verdict::Failed, reason: Some(reason), ..report };
        } else if !report.has_effects {
            report.note_changes(changed_sources(&task.workspace, revision));
        }
        Ok(report)
    }

    /// The job's report, and what it has printed. The output is None once swap has dropped it.
    pub fn output(&self, task: &Task, id: &str) -> Result<(Report, Option<String>)> {
        if let Some(job) = self.find(number_of(id)?) {
            let state = job.state.lock();
            if state.end.is_none() {
                let (report, earlier, current) =
                    (state.report.clone(), state.earlier.clone(), job.current.lock().clone());
                drop(state);
                return Ok((report, Some(earlier.text() + &current.text())));
            }
        }
        let report = self.status(task, id, Duration::ZERO, false)?;
        let stored = report.log.as_ref().map(|log| task.workspace.outputs.get(log)).transpose()?;
        Ok((report, stored.flatten().map(|(_, text)| text)))
    }

    /// The daemon is not idle while this is above zero.
    pub fn running(&self) -> usize {
        self.live.lock().iter().filter(|job| job.is_running()).count()
    }

    pub fn last_failures(&self) -> LastFailures {
        self.last_failures.lock().clone()
    }

    fn find(&self, number: i64) -> Option<Arc<Job>> {
        self.live.lock().iter().find(|job| job.number == number).cloned()
    }

    fn join_or_start(
        self: &Arc<Self>,
        task: &Analysis,
        plan: Plan,
        environments: Vec<Environment>,
        timeout: Duration,
    ) -> Result<Arc<Job>> {
        let lasting = |environment: &Environment| -> Environment {
            environment.iter().filter(|(name, _)| !FLEETING_VARIABLES.contains(name)).collect()
        };
        let variables: Vec<Environment> = environments.iter().map(lasting).collect();
        let key = Digest::of(
            format!(
                "{:?} {variables:?}",
                (plan.kind, plan.base, plan.recording.is_some(), &plan.steps, &plan.only_changes, &plan.lines)
            )
            .as_bytes(),
        );
        let mut live = self.live.lock();
        live.retain(|job| {
            let state = job.state.lock();
            state.end.is_none_or(|(ended, _)| !state.is_claimed && ended.elapsed() < UNCLAIMED_TIME)
        });
        let same = live.iter().rfind(|job| job.key == key).cloned();
        if let Some(job) = same.as_ref().filter(|job| job.answers(task)) {
            job.state.lock().followers.push(Arc::downgrade(&task.caller));
            self.records.add_call(&task.id, job.number)?;
            return Ok(job.clone());
        }
        if live.iter().filter(|job| job.is_running()).count() >= MAX_RUNNING_JOBS {
            let advice = "Wait for one, or end one with `job_status` and `cancel`";
            return Err(Error::limit(format!("{MAX_RUNNING_JOBS} jobs are running, which is the limit. {advice}.")));
        }

        let unsaved = task.workspace.unsaved().into_iter().map(|document| document.path).collect();
        let mut report = Report { unsaved, ..Report::of(&plan, Verdict::Running) };
        let revision = task.workspace.revision();
        let number = self.records.add(&mut report, revision)?;
        self.records.add_call(&task.id, number)?;
        task.workspace.emit(EventKind::Job, format!("j{number} started by {}: {}", task.caller.author(), plan.title));
        let state = Mutex::new(State { report, followers: vec![Arc::downgrade(&task.caller)], ..State::default() });
        let (started, cancellation, ended) = (Instant::now(), Cancellation::default(), Condvar::new());
        let job = Arc::new(Job {
            number,
            key,
            plan,
            current: Mutex::default(),
            timeout,
            started,
            revision,
            cancellation,
            state,
            ended,
        });
        live.push(job.clone());
        let (analysis, caller, jobs, worker) = (task.detached(), task.caller.clone(), self.clone(), job.clone());
        std::thread::spawn(move || {
            // Two runs of one command would fight over its files.
            if let Some(outdated) = same {
                outdated.abandon(&caller);
                drop(caller);
                let mut state = outdated.state.lock();
                outdated.ended.wait_while(&mut state, |state| state.end.is_none());
                state.is_claimed = true;
            } else {
                drop(caller);
            }
            worker.work(&analysis, &jobs);
        });
        Ok(job)
    }
}

impl Job {
    fn is_running(&self) -> bool {
        self.state.lock().end.is_none()
    }

    /// Whether this job is what a call for the same commands wants. A check is not, once the sources have changed.
    fn answers(&self, task: &Task) -> bool {
        let state = self.state.lock();
        if self.cancellation.is_cancelled() || self.plan.has_effects {
            return !self.cancellation.is_cancelled();
        }
        match state.end {
            Some((_, revision)) => {
                revision == task.workspace.revision()
                    && changed_sources(&task.workspace, self.revision).is_some_and(|files| files.is_empty())
            }
            None => {
                let Some(changes) = task.workspace.changes_since(self.revision) else { return false };
                let is_on_disk = |change: &Change| change.files.iter().any(|(_, kind)| *kind != ChangeKind::Buffer);
                let has_edited =
                    changes.iter().any(|change| change.author == task.caller.author() && is_on_disk(change));
                let sources = changed_files(&task.workspace, self.revision, |_, path, kind| {
                    is_source(path) && kind != ChangeKind::Buffer
                });
                !has_edited && sources.is_some_and(|files| files.is_empty())
            }
        }
    }

    fn wait(&self, task: &Task, wait: Duration) -> Result<Report> {
        let (since, mut reported) = (Instant::now(), Instant::now());
        let mut state = self.state.lock();
        while state.end.is_none() && since.elapsed() < wait {
            self.ended.wait_for(&mut state, TICK);
            task.check_cancelled()?;
            if reported.elapsed() >= PROGRESS_INTERVAL {
                reported = Instant::now();
                let message = format!(
                    "j{} {}, {} s: {}",
                    self.number,
                    self.plan.title,
                    self.started.elapsed().as_secs(),
                    clip(&self.current.lock().last_line(), 120)
                );
                let (recorded, tracing) = (state.report.recorded, state.tracing.clone());
                parking_lot::MutexGuard::unlocked(&mut state, || match self.plan.recording {
                    Some(total) => {
                        let done = recorded + tracing.map_or(0, |tracing| tracing.count());
                        task.progress("recording tests", Some((done as u64, total.max(done) as u64)));
                    }
                    None => task.progress(message, None),
                });
            }
        }
        let mut report = Report { reader: Some(task.caller.identity.clone()), ..state.report.clone() };
        state.is_claimed |= state.end.is_some();
        let unfinished = state.end.is_none().then(|| self.current.lock().clone());
        drop(state);
        if let Some(log) = unfinished {
            if let Some(run) = report.runs.iter_mut().find(|run| run.state == RunState::Running) {
                failures::explain_so_far(&task.workspace, run, &log);
            }
            (report.counts, report.seconds) = (report.total_counts(), self.started.elapsed().as_secs_f64());
        }
        if !self.plan.has_effects {
            report.note_changes(changed_sources(&task.workspace, self.revision));
        }
        Ok(report)
    }

    /// Ends the job, unless another client that is still connected follows it.
    fn abandon(&self, caller: &Arc<Caller>) {
        let mut state = self.state.lock();
        state.followers.retain(|follower| follower.upgrade().is_some_and(|follower| !Arc::ptr_eq(&follower, caller)));
        if state.followers.is_empty() && state.end.is_none() {
            self.cancellation.cancel();
        }
    }
}

/// What could make a verdict stale. A run writes files of its own, so from outside only edits to sources and new tests count.
fn changed_sources(workspace: &Workspace, since: Revision) -> Option<Vec<WorkPath>> {
    changed_files(workspace, since, |cause, path, kind| {
        let is_new_test = kind == ChangeKind::Created && is_test_path(path.as_str());
        !cause.is_from_program()
            || is_source(path) && (matches!(kind, ChangeKind::Modified | ChangeKind::Deleted) || is_new_test)
    })
}

fn is_source(path: &WorkPath) -> bool {
    family_of(path).is_some_and(|family| family != Family::Prose)
}

/// A file that came and went, as a test's own does, is no change.
fn changed_files(
    workspace: &Workspace,
    since: Revision,
    counts: impl Fn(&Cause, &WorkPath, ChangeKind) -> bool,
) -> Option<Vec<WorkPath>> {
    let mut files = std::collections::BTreeMap::new();
    for Change { cause, files: changed, .. } in workspace.changes_since(since)? {
        for (path, kind) in changed {
            let does_count = counts(&cause, &path, kind);
            files.entry(path).or_insert((kind, false)).1 |= does_count;
        }
    }
    files.retain(|path, (first, counts)| {
        *counts && (*first != ChangeKind::Created || workspace.files.entry(path).is_some())
    });
    Some(files.into_keys().collect())
}

impl Report {
    /// None when the record of that time is gone.
    fn note_changes(&mut self, changed: Option<Vec<WorkPath>>) {
        match changed {
            Some(changed) => self.changed = changed,
            None => self.gaps.push("it is not known which files have changed since it began".to_owned()),
        }
    }
}

fn number_of(id: &str) -> Result<i64> {
    let number = id.trim().trim_start_matches('j').parse().ok();
    number.ok_or_else(|| Error::usage(format!("`{}` is not a job. Write its id as j3.", clip(id, 60))))
}
