//! Runs a job's steps one after another, and reaches its verdict.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use pillion_protocol::tools::validate::CheckKind;
use pillion_workspace::Workspace;
use pillion_workspace::events::EventKind;
use pillion_workspace::outputs::SwapKind;
use pillion_workspace::process::{self, Ending};
use pillion_workspace::words::{clip, count};

use super::record::Records;
use super::{Job, changed_files};
use crate::log::Log;
use crate::output::junit::Reports;
use crate::output::locate::Locator;
use crate::output::{self, Finding, Findings};
use crate::report::{Failure, Report, Run, RunState, SHOWN_FAILURES, Verdict};

const EXCERPT_LINES: usize = 15;
const EXCERPT_LINE_BYTES: usize = 200;

impl Job {
    pub(super) fn work(&self, workspace: &Arc<Workspace>, records: &Records) {
        // Whatever happens, the job must end, or its callers would wait for ever.
        let worked = catch_unwind(AssertUnwindSafe(|| {
            (0..self.plan.steps.len()).all(|index| self.run_step(workspace, index));
        }));
        let (mut report, log) = {
            let state = self.state.lock();
            (state.report.clone(), state.earlier.text())
        };
        report.seconds = self.started.elapsed().as_secs_f64();
        report.counts = report.total_counts();
        (report.verdict, report.reason) = match worked {
            Ok(()) => self.judge(&mut report),
            Err(_) => (Verdict::Unavailable, Some("Pillion hit a bug. `pillion status` names the log".to_owned())),
        };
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
        if let Err(error) = records.update(self.number, &report) {
            tracing::warn!("the result of j{} was not recorded: {error}", self.number);
        }
        let mut state = self.state.lock();
        workspace.emit(EventKind::Job, format!("j{} {}", self.number, report.headline()));
        (state.report, state.earlier, state.end) = (report, Log::default(), Some((Instant::now(), revision)));
        self.ended.notify_all();
    }

    /// Whether the job goes on.
    fn run_step(&self, workspace: &Workspace, index: usize) -> bool {
        let step = &self.plan.steps[index];
        let mut run = {
            let mut state = self.state.lock();
            state.earlier.push(format!("$ {step}  # in {}\n", step.folder).as_bytes());
            state.report.runs[index].state = RunState::Running;
            state.report.runs[index].clone()
        };
        let may_test = matches!(self.plan.kind, None | Some(CheckKind::Tests));
        let reports = may_test.then(|| Reports::before_run(workspace, &step.folder));
        let folder = workspace.root.join(&step.folder);
        let ending = step.command(&folder, &self.environments[index]).and_then(|command| {
            if self.cancellation.is_cancelled() {
                return Ok(Ending::Cancelled);
            }
            let left = self.timeout.saturating_sub(self.started.elapsed());
            process::stream(command, left, &self.cancellation, |bytes| self.state.lock().current.push(bytes))
                .map_err(|cause| pillion_workspace::Error::unavailable(format!("it could not be started: {cause}")))
        });
        let log = self.state.lock().current.clone();
        let text = log.text();
        run.state = match &ending {
            Ok(Ending::Exited(status)) => {
                run.exit_code = status.code();
                if status.success() { RunState::Passed } else { RunState::Failed }
            }
            Ok(Ending::TimedOut) => RunState::TimedOut,
            Ok(Ending::Cancelled) => RunState::Cancelled,
            Err(_) => RunState::Unavailable,
        };
        let mut findings = output::read(&text);
        reports.inspect(|reports| reports.complete(&mut findings));
        findings.settle(&run.command, &folder, run.state == RunState::Failed);
        findings.counts = findings.counts.filter(|counts| may_test || !counts.is_zero());
        if run.state == RunState::Passed {
            findings.failures.clear();
        }
        explain(workspace, &mut run, findings);
        let is_unexplained = match run.state {
            RunState::Passed => self.plan.kind.is_none() && run.counts.is_none_or(|counts| counts.is_zero()),
            RunState::Failed => run.failures.is_empty(),
            _ => true,
        };
        run.excerpt = ending
            .err()
            .map(|error| error.message)
            .unwrap_or_else(|| if is_unexplained { excerpt(&text) } else { String::new() });

        let goes_on = !matches!(run.state, RunState::TimedOut | RunState::Cancelled);
        let mut state = self.state.lock();
        if log.is_cut() && run.counts.is_some() {
            state.report.gaps.push("the middle of the output was dropped, so counts may be low".to_owned());
        }
        state.earlier.push(text.as_bytes());
        state.earlier.push(if text.is_empty() || text.ends_with('\n') { b"" } else { b"\n" });
        (state.current, state.report.runs[index]) = (Log::default(), run);
        goes_on
    }

    /// The exit status decides, with one exception: a run of zero tests is not a pass.
    fn judge(&self, report: &mut Report) -> (Verdict, Option<String>) {
        let in_state = |state| report.runs.iter().find(|run| run.state == state);
        let is_empty = |run: &&Run| run.counts.is_some_and(|counts| counts.is_zero()) && run.failures.is_empty();
        let expects_tests = self.plan.kind == Some(CheckKind::Tests);
        let empty = report.runs.iter().filter(is_empty).count();
        if in_state(RunState::Cancelled).is_some() {
            return (Verdict::Failed, Some(format!("{} cancelled", report.title)));
        }
        if in_state(RunState::TimedOut).is_some() {
            let seconds = self.timeout.as_secs();
            return (Verdict::TimedOut, Some(format!("{} stopped after {seconds} s (timeoutSeconds)", report.title)));
        }
        if expects_tests && empty == report.runs.len() {
            return (Verdict::Failed, Some("no tests ran".to_owned()));
        }
        // Of several runners that look for one name, those that lack it may say so with an exit status.
        let is_failed = |run: &&Run| run.state == RunState::Failed && !(self.plan.is_search && is_empty(run));
        if let Some(failed) = report.runs.iter().find(is_failed) {
            let has_failed_tests = report.counts.is_some_and(|counts| counts.failed > 0);
            return (Verdict::Failed, (!has_failed_tests).then(|| format!("{}, {}", report.title, failed.outcome())));
        }
        if let Some(unavailable) = in_state(RunState::Unavailable) {
            return (Verdict::Unavailable, Some(unavailable.excerpt.clone()));
        }
        if self.plan.is_search {
            report.runs.retain(|run| !is_empty(&run));
        } else if expects_tests && empty > 0 {
            report.gaps.push(format!("{} ran no tests", count(empty, "command")));
        } else if let Some(reported) = reported_tests(report).filter(|reported| *reported < self.plan.named_tests) {
            // Build tags and features hide a test from its runner, which says nothing of a name that it lacks.
            report.gaps.push(format!("the runner found only {reported} of the {} chosen tests", self.plan.named_tests));
        }
        if report.counts.is_some_and(|counts| counts.failed > 0) {
            report.gaps.push("the command hid failures behind exit status 0".to_owned());
        }
        let is_uncounted = expects_tests && report.counts.is_none();
        (Verdict::Passed, is_uncounted.then(|| format!("{}, exit 0, no count in the output", report.title)))
    }
}

/// None unless every command counted its tests.
fn reported_tests(report: &Report) -> Option<usize> {
    let counted = report.runs.iter().map(|run| run.counts.filter(|counts| counts.packages == 0));
    counted.map(|counts| counts.map(|counts| counts.passed + counts.failed + counts.skipped)).sum()
}

/// Fills in a run that has not ended.
pub(super) fn explain_so_far(workspace: &Workspace, run: &mut Run, log: &Log) {
    explain(workspace, run, output::read(&log.text()));
    run.excerpt = excerpt(&log.last_line());
}

fn explain(workspace: &Workspace, run: &mut Run, findings: Findings) {
    let locator = Locator::new(workspace, &run.folder);
    let has_failed_tests = findings.failures.iter().any(|finding| finding.test.is_some());
    let locate = |Finding { test, places, message }: Finding| {
        let located = locator.first(&places).map(|(path, line)| (path.to_string(), line));
        // What only looks like a compiler's error, such as a line that a test logged, names no file of the project.
        let as_printed = places.first().filter(|_| test.is_none()).map(|place| (place.path.clone(), place.line));
        let place = located.or(as_printed.filter(|_| !has_failed_tests));
        let (path, line) = place.unzip();
        (test.is_some() || path.is_some()).then_some(Failure { test, path, line, message })
    };
    let mut rest = findings.failures.into_iter();
    let failures: Vec<Failure> = rest.by_ref().filter_map(locate).take(SHOWN_FAILURES).collect();
    (run.failure_count, run.counts) = (failures.len() + rest.len(), findings.counts);
    run.failures = failures;
}

fn excerpt(output: &str) -> String {
    let lines: Vec<&str> = output.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let skipped = lines.len().saturating_sub(EXCERPT_LINES);
    let shown = lines[skipped..].iter().map(|line| clip(line, EXCERPT_LINE_BYTES).into_owned());
    (skipped > 0)
        .then(|| format!("… {}", count(skipped, "earlier line")))
        .into_iter()
        .chain(shown)
        .collect::<Vec<_>>()
        .join("\n")
}
