//! Runs a job's steps one after another, then whatever they left out.

use std::collections::{HashSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use pillion_analysis::Analysis;
use pillion_analysis::affected::SelectedTest;
use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::events::EventKind;
use pillion_workspace::outputs::SwapKind;
use pillion_workspace::process::Ending;
use pillion_workspace::words::clip;
use pillion_workspace::{Result, pattern};

use super::baseline::{Baseline, declared_tests};
use super::execution::{Execution, remainders};
use super::failures::{excerpt, explain, verbatim};
use super::recording::unexecuted;
use super::{Job, Jobs, LastFailures, changed_files};
use crate::discovery::family_of;
use crate::filter::{ChosenBy, steps_for_tests};
use crate::log::Log;
use crate::output::{Counts, Findings};
use crate::report::{Age, Failure, Report, Run, RunState, Verdict};
use crate::results::{Outcome, TestId};
use crate::step::Step;

/// A package whose tests all panic takes a run for each.
const MAX_FURTHER_RUNS: usize = 40;
const MAX_EQUAL_PANICS: usize = 3;
const CUT_SHORT: &str = "a panic ended a package, and its later tests never ran";
/// A line of several commands shows this much whole, though one of them was recognised.
const SHORT_LINES: usize = 60;
const LOGGED_COMMAND_BYTES: usize = 240;

impl Job {
    pub(super) fn work(&self, analysis: &Analysis, jobs: &Jobs) {
        // Whatever happens, the job must end, or its callers would wait for ever.
        let worked = catch_unwind(AssertUnwindSafe(|| self.reach_verdict(analysis, jobs)));
        let (workspace, log) = (&analysis.workspace, self.state.lock().earlier.text());
        let mut report = worked
            .unwrap_or_else(|_| {
                Err(pillion_workspace::Error::internal("Pillion hit a bug. `pillion status` names the log"))
            })
            .unwrap_or_else(|error| Report {
                verdict: Verdict::Unavailable,
                reason: Some(error.message),
                ..self.state.lock().report.clone()
            });
        report.seconds = self.started.elapsed().as_secs_f64();
        if report.runs.iter().any(|run| !matches!(run.state, RunState::NotStarted | RunState::Unavailable)) {
            match workspace.keep_output(SwapKind::Log, &format!("j{} {}", self.number, report.title), &log) {
                Ok(entry) => report.log = Some(entry.id),
                Err(error) => report.gaps.push(format!("the log was not kept: {error}")),
            }
        }
        let revision = workspace.sync();
        if self.plan.has_effects {
            report.note_changes(changed_files(workspace, self.revision, |cause, _, _| cause.is_from_program()));
        }
        let tests = std::mem::take(&mut report.tests);
        if let Err(error) = jobs.records.update(self.number, &report) {
            tracing::warn!("the result of j{} was not recorded: {error}", self.number);
        }
        let mut state = self.state.lock();
        workspace.emit(EventKind::Job, format!("j{} {}", self.number, report.headline()));
        (state.report, state.earlier, state.end) =
            (Report { tests, ..report }, Log::default(), Some((Instant::now(), revision)));
        self.ended.notify_all();
    }

    fn reach_verdict(&self, analysis: &Analysis, jobs: &Jobs) -> Result<Report> {
        let is_tests = self.plan.kind == Some(CheckKind::Tests);
        let baseline = is_tests.then(|| Baseline::of(analysis, self.plan.base));
        let (mut export, mut copy) = (None, None);
        if let (Some(kept), Some(baseline)) = (&self.plan.only_changes, &baseline) {
            let Baseline { git, differences, .. } = baseline.as_ref().map_err(Clone::clone)?;
            let undone = Vec::from_iter(differences.iter().filter(|it| !kept.contains(&it.path)).cloned());
            let export = export.insert(jobs.export.lock());
            copy = Some((export.update(analysis, git, &undone)?, export.variables()));
        }
        let (deadline, may_test) = (self.started + self.timeout, is_tests || self.plan.kind.is_none());
        let is_itemised = self.run_all(
            analysis,
            &Execution { task: analysis, copy, deadline, cancellation: &self.cancellation, may_test },
        );
        let mut report = self.state.lock().report.clone();
        report.counts = report.total_counts();
        self.reconcile(&mut report, is_itemised);
        report.gaps.extend(unexecuted(analysis, &self.plan));
        let (verdict, reason) = self.judge(&mut report);
        (report.verdict, report.reason) =
            if export.is_some() { Job::invert(&mut report, verdict, reason) } else { (verdict, reason) };
        if let Some(baseline) = baseline.filter(|_| export.is_none()) {
            let is_steady =
                super::changed_sources(&analysis.workspace, self.revision).is_some_and(|files| files.is_empty());
            let commit = baseline.as_ref().ok().filter(|it| it.differences.is_empty() && is_steady).map(|it| it.commit);
            if let Err(error) = jobs.records.add_results(Some(self.number), self.revision, commit, &report.tests) {
                tracing::warn!("the tests' results were not stored: {error}");
            }
            if self.plan.recording.is_none() {
                report.undated =
                    self.date_failures(analysis, jobs, baseline, &mut report).err().map(|error| error.message);
            }
        }
        Ok(report)
    }

    /// Whether every runner named its tests.
    fn run_all(&self, analysis: &Analysis, execution: &Execution) -> bool {
        let (mut queue, mut is_itemised, mut has_widened) = (VecDeque::from(self.plan.steps.clone()), true, false);
        for index in 0..self.plan.steps.len() + MAX_FURTHER_RUNS {
            if queue.is_empty() && is_itemised && !std::mem::replace(&mut has_widened, true) {
                queue.extend(self.steps_for_unmatched_titles(analysis));
            }
            let Some(step) = queue.pop_front() else { break };
            let (further, names_tests) = self.run_step(analysis, execution, &step, index);
            is_itemised &= names_tests;
            let Some(further) = further else { return false };
            // Each further run links the package again, and would only tell the same.
            let panics = Vec::from_iter(
                self.state
                    .lock()
                    .report
                    .runs
                    .iter()
                    .rev()
                    .take(MAX_EQUAL_PANICS)
                    .map(|run| run.failures.last().map(|it| it.message.clone())),
            );
            let is_stuck = panics.len() == MAX_EQUAL_PANICS
                && panics.iter().all(|message| message.is_some() && *message == panics[0]);
            if is_stuck && !further.is_empty() {
                self.state.lock().report.gaps.push(CUT_SHORT.to_owned());
            } else {
                queue.extend(further);
            }
        }
        self.state.lock().report.gaps.extend((!queue.is_empty()).then(|| CUT_SHORT.to_owned()));
        is_itemised
    }

    /// A title that is computed matches no filter, so its file runs whole.
    fn steps_for_unmatched_titles(&self, analysis: &Analysis) -> Vec<Step> {
        let results = self.state.lock().report.tests.clone();
        let titled = self
            .missing(&results)
            .into_iter()
            .filter(|test| test.name.is_some() && family_of(&test.path) == Some(Family::JavaScript));
        let files =
            titled.map(|test| SelectedTest::new(test.path.clone(), None)).collect::<std::collections::BTreeSet<_>>();
        let is_due = !files.is_empty() && self.plan.is_selection;
        is_due
            .then(|| steps_for_tests(analysis, files.into_iter().collect(), ChosenBy::Changes).ok())
            .flatten()
            .unwrap_or_default()
            .steps
    }

    /// Gives the steps that it makes necessary, or None when the job is over; and whether the runner named its tests.
    fn run_step(
        &self,
        analysis: &Analysis,
        execution: &Execution,
        step: &Step,
        index: usize,
    ) -> (Option<Vec<Step>>, bool) {
        let mut run = Run { state: RunState::Running, ..Run::of(step) };
        {
            let mut state = self.state.lock();
            state
                .earlier
                .push(format!("$ {}  # in {}\n", clip(&run.command, LOGGED_COMMAND_BYTES), step.folder).as_bytes());
            let runs = &mut state.report.runs;
            runs.splice(index..runs.len().min(index + 1), [run.clone()]);
        }
        let started = Instant::now();
        let tracing = self.begin_tracing(analysis, step);
        let (ending, mut findings) = match execution.run(step, &self.current, tracing.as_deref()) {
            Ok((ending, findings)) => (Ok(ending), findings),
            Err(error) => (Err(error), Findings::default()),
        };
        run.seconds = started.elapsed().as_secs_f64();
        // A traced Go test has a process of its own, so its panic ends no other.
        findings.crashed.retain(|_| tracing.is_none());
        let log = self.current.lock().clone();
        let (text, further, is_further) = (log.text(), remainders(step, &findings), index >= self.plan.steps.len());
        (run.state, run.exit_code) = match &ending {
            Ok(Ending::Exited(status)) => {
                (if status.success() { RunState::Passed } else { RunState::Failed }, status.code())
            }
            Ok(Ending::TimedOut) => (RunState::TimedOut, None),
            Ok(Ending::Cancelled) => (RunState::Cancelled, None),
            Err(_) => (RunState::Unavailable, None),
        };
        let is_cut_short = further.len() < findings.crashed.len();
        let names_tests =
            !findings.results.is_empty() || findings.counts.is_some_and(|counts| counts == Counts::default());
        findings.counts = findings.counts.filter(|counts| execution.may_test || !counts.is_zero());
        self.keep_own(&mut findings, step, is_further);
        if run.state == RunState::Passed {
            findings.failures.clear();
        }
        let results = std::mem::take(&mut findings.results);
        if let Some(tracing) = tracing {
            self.take_traces(analysis, &tracing, step, &results, matches!(ending, Ok(Ending::Exited(_))));
        }
        explain(&execution.task.workspace, &mut run, findings);
        self.keep_lines(&mut run);
        let is_unexplained = match run.state {
            RunState::Passed => self.plan.kind.is_none() && run.counts.is_none_or(|counts| counts.is_zero()),
            RunState::Failed => run.failures.is_empty(),
            _ => true,
        };
        let is_compound = pattern!(r"[;&|\n]").is_match(&run.command);
        run.excerpt = match ending {
            Err(error) => error.message,
            _ if self.plan.shows_output && (is_unexplained || is_compound && text.lines().count() <= SHORT_LINES) => {
                verbatim(&text)
            }
            _ if is_unexplained || self.plan.shows_output && is_compound => excerpt(&text),
            _ => String::new(),
        };

        let goes_on = !matches!(run.state, RunState::TimedOut | RunState::Cancelled);
        let mut state = self.state.lock();
        if log.is_cut() && run.counts.is_some() && step.reporter.is_none() {
            state.report.gaps.push("the middle of the output was dropped, so counts may be low".to_owned());
        }
        state.report.gaps.extend(is_cut_short.then(|| CUT_SHORT.to_owned()));
        state.earlier.push(text.as_bytes());
        state.earlier.push(if text.is_empty() || text.ends_with('\n') { b"" } else { b"\n" });
        state.report.tests.extend(results);
        (*self.current.lock(), state.report.runs[index]) = (Log::default(), run);
        (goes_on.then_some(further), names_tests)
    }

    /// Leaves out the tests that a filter passed over, which some runners call skipped, and those that ran twice.
    fn keep_own(&self, findings: &mut Findings, step: &Step, is_further: bool) {
        let earlier: HashSet<TestId> =
            self.state.lock().report.tests.iter().filter(|_| is_further).map(|it| it.id.clone()).collect();
        let is_chosen = |id: &TestId| {
            step.reporter.is_none() || self.plan.tests.is_empty() || self.plan.tests.iter().any(|test| id.is_of(test))
        };
        let before = findings.results.len();
        findings.results.retain(|result| {
            !earlier.contains(&result.id) && (result.outcome != Outcome::Skipped || is_chosen(&result.id))
        });
        findings.failures.retain(|failure| failure.test.as_ref().is_none_or(|id| !earlier.contains(id)));
        if findings.results.len() < before {
            findings.counts = Some(Counts::of(&findings.results));
        }
    }

    /// A linter that found something only on other lines has passed these.
    fn keep_lines(&self, run: &mut Run) {
        let Some(lines) =
            self.plan.lines.as_ref().filter(|_| !run.failures.is_empty() && run.failures.len() == run.failure_count)
        else {
            return;
        };
        run.failures.retain(|Failure { path, line, .. }| {
            lines.iter().any(|(file, lines)| {
                path.as_deref() == Some(file.as_str()) && lines.contains(&(line.unwrap_or(1) as usize))
            })
        });
        run.failure_count = run.failures.len();
        if run.failures.is_empty() {
            run.state = RunState::Passed;
        }
    }

    fn date_failures(
        &self,
        analysis: &Analysis,
        jobs: &Jobs,
        baseline: Result<Baseline>,
        report: &mut Report,
    ) -> Result<()> {
        let failures = report.runs.iter_mut().flat_map(|run| &mut run.failures);
        let mut failures: Vec<&mut Failure> = failures.filter(|failure| failure.id.is_some()).collect();
        let is_unchanged = baseline.as_ref().is_ok_and(|baseline| baseline.differences.is_empty());
        failures.iter_mut().for_each(|failure| failure.age = Some(if is_unchanged { Age::Old } else { Age::Unknown }));
        let ids: Vec<&TestId> = failures.iter().filter_map(|failure| failure.id.as_ref()).collect();
        let tests = declared_tests(analysis, &ids, &self.plan.tests)?;
        *jobs.last_failures.lock() =
            LastFailures { tests: tests.clone(), covered_changes: self.plan.covers_changes, revision: self.revision };
        report.shows_old |= is_unchanged;
        if failures.is_empty() || is_unchanged || self.cancellation.is_cancelled() {
            return Ok(());
        }
        self.compare(analysis, jobs, &baseline?, &mut failures, &tests)
    }
}
