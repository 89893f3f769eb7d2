//! Has a job's steps traced, and adds what their tests executed to the record.

use std::collections::BTreeSet;
use std::sync::Arc;

use pillion_analysis::affected::{self, Intake, SelectedTest};
use pillion_analysis::coverage::trace::TracedTest;
use pillion_analysis::{Analysis, coverage};
use pillion_workspace::{Result, WorkPath};

use super::Job;
use crate::discovery::family_of;
use crate::instrument::Tracing;
use crate::plan::Plan;
use crate::report::list;
use crate::results::{Outcome, ResultsByName, TestResult};
use crate::step::{Instrument, Reporter, Step};

impl Job {
    pub(super) fn begin_tracing(&self, analysis: &Analysis, step: &Step) -> Option<Arc<Tracing>> {
        let begin = || if self.wants_traces(analysis, step)? { Tracing::of(analysis, step) } else { Ok(None) };
        let tracing = self.noting_failure(begin()).flatten().map(Arc::new);
        self.state.lock().tracing = tracing.clone();
        tracing
    }

    /// A run of chosen tests refreshes their records, in a language that has some.
    fn wants_traces(&self, analysis: &Analysis, step: &Step) -> Result<bool> {
        let Plan { recording, is_search, only_changes, tests, .. } = &self.plan;
        if recording.is_some() || *is_search || only_changes.is_some() || step.instrument.is_none() {
            return Ok(recording.is_some());
        }
        let Some(record) = coverage::record(analysis)? else { return Ok(false) };
        let families = BTreeSet::from_iter(
            record.test_files().into_iter().filter(|file| file.is_within(&step.folder)).map(family_of),
        );
        let own =
            tests.iter().filter(|test| test.path.is_within(&step.folder) && families.contains(&family_of(&test.path)));
        Ok(!affected::unrecorded(analysis, own.cloned().collect())?.is_empty())
    }

    pub(super) fn take_traces(
        &self,
        analysis: &Analysis,
        tracing: &Tracing,
        step: &Step,
        results: &[TestResult],
        has_ended: bool,
    ) {
        let unpassed = Vec::from_iter(results.iter().filter(|result| result.outcome != Outcome::Passed));
        let needs_result = step.instrument.is_some_and(Instrument::is_jacoco);
        let by_name = ResultsByName::new(results);
        let has_passed = |test: &SelectedTest| match by_name.of(test).any(|result| result.outcome != Outcome::Passed) {
            true => Some(false),
            false => (!needs_result || by_name.of(test).next().is_some()).then_some(true),
        };
        let as_traced = |TestResult { id, .. }: &&TestResult| {
            let name = match step.reporter? {
                Reporter::Pytest => vec![id.name.split('[').next()?.to_owned()],
                _ => id.name.split(" > ").map(String::from).collect(),
            };
            Some(TracedTest { place: id.path.clone().filter(|_| !id.name.is_empty())?, name })
        };
        let stops_early =
            step.words().iter().any(|word| word.starts_with("--bail") || ["--fail-fast", "-b"].contains(&&**word));
        let whole =
            BTreeSet::from_iter(self.plan.tests.iter().filter(|test| test.name.is_none()).map(|test| &test.path));
        let is_whole = |path: &WorkPath| has_ended && (!stops_early || unpassed.is_empty()) && whole.contains(path);
        let take = || {
            let (snapshot, traces) = (tracing.snapshot.clone(), tracing.traces(analysis, step)?);
            let unpassed = unpassed.iter().filter_map(as_traced).collect();
            analysis.workspace.sync();
            affected::take_in(
                analysis,
                Intake { snapshot, traces, has_passed: &has_passed, unpassed, is_whole: &is_whole },
            )
        };
        let count = self.noting_failure(take()).unwrap_or_default();
        let mut state = self.state.lock();
        (state.report.recorded, state.tracing) = (state.report.recorded + count, None);
    }

    fn noting_failure<T>(&self, outcome: Result<T>) -> Option<T> {
        outcome
            .inspect_err(|error| self.state.lock().report.gaps.push(format!("coverage was not recorded: {error}")))
            .ok()
    }
}

/// Names the plan's changed functions that no recorded test executes.
pub fn unexecuted(analysis: &Analysis, plan: &Plan) -> Option<String> {
    plan.changed_functions.first()?;
    let functions = affected::unexecuted(&*coverage::record(analysis).ok()??, &plan.changed_functions);
    (!functions.is_empty()).then(|| format!("no test executes {}", list(&functions)))
}
