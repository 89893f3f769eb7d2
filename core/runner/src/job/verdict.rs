//! Reaches a job's verdict, and holds what ran against what was chosen.

use pillion_analysis::affected::SelectedTest;
use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::words::{count, first_of};

use super::Job;
use crate::discovery::family_of;
use crate::report::{Report, Run, RunState, Verdict};
use crate::results::{Outcome, ResultsByName, TestResult};

impl Job {
    /// The chosen tests that the results lack.
    pub(super) fn missing(&self, results: &[TestResult]) -> Vec<&SelectedTest> {
        // Go only compiles an example that has no expected output.
        let is_example = |test: &SelectedTest| {
            family_of(&test.path) == Some(Family::Go)
                && test.name.as_ref().is_some_and(|name| name.starts_with("Example"))
        };
        // Whether a module has tests, doctests among them, is for the runner's collection to say.
        let is_module = |test: &SelectedTest| family_of(&test.path) == Some(Family::Python) && test.name.is_none();
        let results = ResultsByName::new(results);
        let has_run = |test: &SelectedTest| results.of(test).next().is_some();
        self.plan.tests.iter().filter(|test| !is_example(test) && !is_module(test) && !has_run(test)).collect()
    }

    /// Says which tests never ran. `is_itemised` when every runner named its tests.
    pub(super) fn reconcile(&self, report: &mut Report, is_itemised: bool) {
        let unreached =
            report.tests.iter().filter(|result| result.outcome == Outcome::NotRun).map(|result| result.id.name.clone());
        let missing = Vec::from_iter(self.missing(&report.tests).into_iter().filter(|_| is_itemised));
        // pytest chooses among what the project's own command collects.
        let is_left_out = unreached.clone().next().is_none()
            && report.runs.iter().all(|run| run.state == RunState::Passed && run.command.contains("pytest"));
        let why = if is_left_out { " (pytest's settings leave them out of a full run too)" } else { "" };
        let names: Vec<String> = missing
            .iter()
            .map(|test| test.name.clone().unwrap_or_else(|| test.path.to_string()))
            .chain(unreached)
            .collect();
        let counted = report.runs.iter().map(|run| run.counts.filter(|counts| counts.packages == 0));
        let reported: Option<usize> = counted.map(|counts| counts.map(|it| it.passed + it.failed + it.skipped)).sum();
        let chosen = self.plan.tests.iter().filter(|test| test.name.is_some()).count();
        if !names.is_empty() && reported.is_some() {
            report.gaps.push(format!("{} never ran: {}{why}", count(names.len(), "chosen test"), first_of(3, names)));
        } else if let Some(reported) = reported.filter(|reported| !is_itemised && (1..chosen).contains(reported)) {
            report.gaps.push(format!("the runner found only {reported} of the {chosen} chosen tests"));
        }
    }

    /// For tests that ran without the change, where failing is what they should do.
    pub(super) fn invert(report: &mut Report, verdict: Verdict, reason: Option<String>) -> (Verdict, Option<String>) {
        let has_errors = report.runs.iter().any(|run| !run.failures.is_empty());
        let is_unloaded = |test: &TestResult| test.id.name.is_empty();
        let unloaded = report.tests.iter().filter(|test| test.outcome == Outcome::Failed && is_unloaded(test)).count();
        match (verdict, report.counts.map_or(0, |counts| counts.failed).saturating_sub(unloaded)) {
            _ if report.runs.iter().any(|run| run.state == RunState::Cancelled) => (verdict, reason),
            (Verdict::Passed, _) => (Verdict::Failed, Some("they pass without the change too".to_owned())),
            (Verdict::Failed, 1..) => (Verdict::Passed, Some("they fail without the change".to_owned())),
            (Verdict::Failed, _) if has_errors => {
                report.gaps.push("check the cause: that copy also lacks the files that git ignores".to_owned());
                (Verdict::Passed, Some("they do not build without the change".to_owned()))
            }
            _ => (verdict, reason),
        }
    }

    /// The exit status decides, unless no test ran or the output counts a failed one.
    pub(super) fn judge(&self, report: &mut Report) -> (Verdict, Option<String>) {
        let in_state = |state| report.runs.iter().find(|run| run.state == state);
        let was_aborted = report.tests.iter().any(|test| test.outcome == Outcome::NotRun);
        let is_empty = |run: &&Run| {
            run.counts.is_some_and(|counts| counts.is_zero())
                && run.failures.is_empty()
                && !(was_aborted && run.state == RunState::Failed)
        };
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
            let skipped = report.counts.map_or(0, |counts| counts.skipped) > 0 && !self.plan.is_search;
            if self.plan.is_selection {
                report.is_needless = true;
                let why = if skipped {
                    "the chosen ones are skipped"
                } else {
                    "the project's runner has none of the chosen ones"
                };
                return (Verdict::Unavailable, Some(format!("no tests ran: {why}")));
            }
            return (Verdict::Failed, Some("no tests ran".to_owned()));
        }
        // Of several runners that look for one name, those that lack it may say so with an exit status.
        let is_failed = |run: &&Run| {
            run.state == RunState::Failed && !((self.plan.is_search || self.plan.is_selection) && is_empty(run))
        };
        if let Some(failed) = report.runs.iter().find(is_failed) {
            let has_failed_tests = report.counts.is_some_and(|counts| counts.failed > 0);
            let title = if report.is_callers_line { String::new() } else { format!("{}, ", report.title) };
            return (Verdict::Failed, (!has_failed_tests).then(|| title + &failed.outcome()));
        }
        if let Some(unavailable) = in_state(RunState::Unavailable) {
            return (Verdict::Unavailable, Some(unavailable.excerpt.clone()));
        }
        if self.plan.is_search {
            report.runs.retain(|run| !is_empty(&run));
        } else if expects_tests && empty > 0 && self.plan.tests.is_empty() {
            report.gaps.push(format!("{} ran no tests", count(empty, "command")));
        }
        if report.counts.is_some_and(|counts| counts.failed > 0) {
            report.gaps.push("the command hid failures behind exit status 0".to_owned());
            return (Verdict::Failed, None);
        }
        let is_uncounted = expects_tests && report.counts.is_none();
        (Verdict::Passed, is_uncounted.then(|| format!("{}, exit 0, no count in the output", report.title)))
    }
}
