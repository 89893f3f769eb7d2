//! Tells a new failure from an old one: by stored results, or else by running just those tests on the commit's files.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_analysis::Analysis;
use pillion_analysis::affected::{self, SelectedTest};
use pillion_analysis::search::{Corpus, literal_pattern};
use pillion_syntax::{Family, is_test_path};
use pillion_workspace::git::{Difference, DifferenceKind, Git, ObjectId};
use pillion_workspace::process::Ending;
use pillion_workspace::{Error, Result, WorkPath, pattern};

use super::execution::{Execution, remainders};
use super::{Job, Jobs};
use crate::discovery::family_of;
use crate::export::wanted_ignored_file;
use crate::filter::{ChosenBy, steps_for_tests};
use crate::report::{Age, Failure};
use crate::results::{Outcome, TestId, TestResult};

/// The run on the commit gets this long, and twice the time of the job.
const LEAST_TIME: Duration = Duration::from_secs(30);

/// A commit, and how the files differ from it.
pub struct Baseline {
    pub git: Git,
    pub commit: ObjectId,
    pub differences: Vec<Difference>,
}

impl Baseline {
    pub fn of(analysis: &Analysis, base: Option<ObjectId>) -> Result<Baseline> {
        let git = analysis.git().ok_or_else(|| Error::unavailable("there is no git"))?;
        let commit = base.or(git.head()?).ok_or_else(|| Error::unavailable("there is no commit"))?;
        Ok(Baseline { differences: git.differences(&analysis.workspace, Some(commit))?, git, commit })
    }
}

impl Job {
    /// Gives each failure its age. An error says why some stay unknown.
    pub(super) fn compare(
        &self,
        analysis: &Analysis,
        jobs: &Jobs,
        baseline: &Baseline,
        failures: &mut [&mut Failure],
        tests: &[SelectedTest],
    ) -> Result<()> {
        let mut date = |results: &[TestResult]| {
            for failure in failures.iter_mut().filter(|failure| failure.age == Some(Age::Unknown)) {
                failure.age = Some(age_by(results, failure));
            }
            Vec::from_iter(
                failures.iter().filter(|failure| failure.age == Some(Age::Unknown)).filter_map(|it| it.id.clone()),
            )
        };
        let unknown = date(&jobs.records.results_at(baseline.commit)?);
        let is_added = |path: &WorkPath| {
            baseline.differences.iter().any(|it| it.path == *path && it.kind == DifferenceKind::Added)
        };
        let tests = tests.iter().filter(|test| unknown.iter().any(|id| id.is_of(test)));
        let (mut added, mut older) = (Vec::new(), Vec::new());
        for test in tests {
            let difference = baseline.differences.iter().find(|difference| difference.path == test.path);
            let old_text =
                difference.filter(|_| !is_added(&test.path)).map(|it| baseline.git.old_text(it)).transpose()?.flatten();
            let name = test
                .name
                .as_deref()
                .map(|name| name.rsplit("::").next().unwrap_or(name).rsplit('.').next().unwrap_or(name));
            let is_new = is_added(&test.path) || old_text.zip(name).is_some_and(|(text, name)| !text.contains(name));
            if is_new { added.push(test.clone()) } else { older.push(test.clone()) }
        }
        let mut results = Vec::new();
        let outcome =
            if older.is_empty() { Ok(()) } else { self.run_on_commit(analysis, jobs, baseline, &older, &mut results) };
        let unknown = date(&results);
        // A test that the commit lacks is new, and so is a case that a run there did not have.
        let ran = |id: &TestId| {
            outcome.is_ok()
                && results.iter().any(|result| older.iter().any(|test| id.is_of(test) && result.id.is_of(test)))
        };
        for failure in failures.iter_mut() {
            if failure
                .id
                .as_ref()
                .is_some_and(|id| unknown.contains(id) && (ran(id) || added.iter().any(|test| id.is_of(test))))
            {
                failure.age = Some(Age::New);
            }
        }
        outcome
    }

    /// Adds the `results` that can be trusted. An error says why there are no more.
    fn run_on_commit(
        &self,
        analysis: &Analysis,
        jobs: &Jobs,
        baseline: &Baseline,
        tests: &[SelectedTest],
        results: &mut Vec<TestResult>,
    ) -> Result<()> {
        let mut steps = steps_for_tests(analysis, tests.to_vec(), ChosenBy::Id)?.steps;
        // A shell line may name the worktree, or do more than test.
        if steps.is_empty() || steps.iter().any(|step| step.words().is_empty()) {
            return Err(Error::unavailable("only a declared command runs them"));
        }
        let mut export = jobs.export.lock();
        let deadline = Instant::now() + LEAST_TIME.max(self.started.elapsed() * 2);
        let copy = Some((export.update(analysis, &baseline.git, &baseline.differences)?, export.variables()));
        let execution = Execution { task: analysis, copy, deadline, cancellation: &self.cancellation, may_test: true };
        let mut found = Vec::new();
        while let Some(step) = steps.pop() {
            let (Ending::Exited(_), findings) = execution.run(&step, &Mutex::default(), None)? else {
                return Err(Error::limit("the earlier code took too long"));
            };
            steps.extend(remainders(&step, &findings));
            found.extend(findings.results);
        }
        // A file may fail to load only because the copy lacks something that git ignores.
        found.retain(|result| !result.id.name.is_empty());
        let has_failed = |result: &TestResult| result.outcome == Outcome::Failed;
        let lacked = found.iter().any(has_failed).then(|| wanted_ignored_file(analysis)).transpose()?.flatten();
        results.extend(found.into_iter().filter(|result| lacked.is_none() || !has_failed(result)));
        jobs.records.add_results(None, self.revision, Some(baseline.commit), results)?;
        lacked.map_or(Ok(()), |path| Err(Error::unavailable(format!("a copy of the commit lacks the ignored {path}"))))
    }
}

fn age_by(results: &[TestResult], failure: &Failure) -> Age {
    let steady =
        |message: &str| pattern!(r"0x[0-9a-f]+|[0-9.]+ ?m?s\b|/tmp/\S+|:[0-9]+").replace_all(message, "").into_owned();
    // Two crates can each have a test of one name, and then it is old only if both failed.
    let alike = results.iter().filter(|result| failure.id.as_ref().is_some_and(|id| result.id.is_like(id)));
    match alike.min_by_key(|result| result.outcome != Outcome::Passed) {
        Some(TestResult { outcome: Outcome::Failed, message, .. }) if steady(message) == steady(&failure.message) => {
            Age::Old
        }
        Some(TestResult { outcome: Outcome::Failed, .. }) => Age::Different,
        Some(TestResult { outcome: Outcome::Passed | Outcome::Skipped, .. }) => Age::New,
        _ => Age::Unknown,
    }
}

/// The tests in the source that these are, or are cases of. A file stands for one whose name the source does not spell.
pub fn declared_tests(analysis: &Analysis, ids: &[&TestId], known: &[SelectedTest]) -> Result<Vec<SelectedTest>> {
    let named = |id: &TestId, tests: &[SelectedTest]| {
        Vec::from_iter(tests.iter().filter(|it| it.name.is_some() && id.is_of(it)).cloned())
    };
    let mut files = BTreeSet::new();
    for id in ids.iter().filter(|id| named(id, known).is_empty()) {
        if let Some(path) = &id.path {
            files.insert(path.clone());
        } else if files.len() < 200 {
            let mut corpus = Corpus::workspace(analysis)?;
            corpus.retain(|file| is_test_path(file.as_str()) || family_of(file) == Some(Family::Rust));
            files.extend(
                corpus.search(analysis, &literal_pattern(id.last_word())?, |document| Some(document.path))?.matches,
            );
        }
    }
    let found = if files.is_empty() { Vec::new() } else { affected::tests_in(analysis, &Vec::from_iter(files))? };
    let tests = ids.iter().flat_map(|id| {
        let lists = [
            named(id, known),
            named(id, &found),
            Vec::from_iter(id.path.clone().map(|path| SelectedTest::new(path, None))),
        ];
        let whole = || Vec::from_iter(known.iter().chain(&found).filter(|test| test.name.is_none()).cloned());
        lists.into_iter().find(|tests| !tests.is_empty()).unwrap_or_else(whole)
    });
    Ok(BTreeSet::from_iter(tests).into_iter().collect())
}
