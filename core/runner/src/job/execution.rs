//! Runs one step, in the worktree or in a copy of it, and reads what became of its tests.

use std::path::{Path, PathBuf};
use std::time::Instant;

use parking_lot::Mutex;
use pillion_workspace::process::{self, Ending};
use pillion_workspace::{Cancellation, Error, Result, Task};

use crate::environment::environment_for;
use crate::instrument::Tracing;
use crate::log::Log;
use crate::output::junit::Reports;
use crate::output::locate::Locator;
use crate::output::{self, Findings};
use crate::reporter::{Attached, Record};
use crate::results::Outcome;
use crate::step::{Line, Step};

pub struct Execution<'a> {
    pub task: &'a Task,
    /// The root of a copy, and the variables that a run there needs.
    pub copy: Option<(PathBuf, [(&'static str, PathBuf); 2])>,
    pub deadline: Instant,
    pub cancellation: &'a Cancellation,
    pub may_test: bool,
}

impl Execution<'_> {
    /// What it prints goes to `log`. Paths in the findings are the worktree's.
    pub fn run(&self, step: &Step, log: &Mutex<Log>, tracing: Option<&Tracing>) -> Result<(Ending, Findings)> {
        let (workspace, mut step) = (&self.task.workspace, step.clone());
        let (original, mut environment) = (workspace.root.as_path(), environment_for(self.task, &step.folder)?);
        let root: &Path = self.copy.as_ref().map_or(original, |(root, _)| root);
        for (name, value) in self.copy.iter().flat_map(|(_, variables)| variables) {
            environment.set(name, value.to_string_lossy());
        }
        let folder = if step.folder.is_root() { root.to_owned() } else { root.join(step.folder.as_str()) };
        let reports = self.may_test.then(|| Reports::before_run(workspace, root, &step.folder));
        tracing.map_or(Ok(()), |tracing| tracing.attach(self.task, &mut step, &mut environment))?;
        let reporter = Attached::to(&mut step, &mut environment, root, self.copy.as_ref().map(|_| original))?;
        let (command, left) =
            (step.command(&folder, &environment)?, self.deadline.saturating_duration_since(Instant::now()));
        let ending = match self.cancellation.is_cancelled() {
            true => Ending::Cancelled,
            false => process::stream(command, left, self.cancellation, |bytes| log.lock().push(bytes))
                .map_err(|cause| Error::unavailable(format!("it could not be started: {cause}")))?,
        };
        if reporter.as_ref().is_some_and(Attached::saw_original) {
            return Err(Error::unavailable("a copy of the project loads its code from the worktree"));
        }
        let as_original = |text: &str| text.replace(&*root.to_string_lossy(), &original.to_string_lossy());
        let printed = log.lock().clone();
        let mut findings = output::read(&as_original(&printed.text()));
        reports.inspect(|reports| reports.complete(&mut findings));
        findings.correct_counts(
            &step.to_string(),
            &folder,
            matches!(ending, Ending::Exited(status) if !status.success()),
        );
        let (records, locator) = (reporter.iter().flat_map(Attached::records), Locator::new(workspace, &step.folder));
        let records = records.map(|it| Record { file: as_original(&it.file), text: as_original(&it.text), ..it });
        findings.take_records(records.collect(), |file| locator.file(&file.replace('\\', "/")));
        for result in findings.results.iter_mut().filter(|result| result.outcome == Outcome::Failed) {
            let failure = findings.failures.iter().find(|failure| failure.test.as_ref() == Some(&result.id));
            result.message = failure.map(|failure| failure.message.clone()).unwrap_or_default();
        }
        Ok((ending, findings))
    }
}

/// For each Go package that a panic cut short, the step that runs the tests after it.
pub fn remainders(step: &Step, findings: &Findings) -> Vec<Step> {
    let remainder = |package: &String| {
        let rest = match step.words() {
            [go, test, rest @ ..] if go == "go" && test == "test" => rest,
            // A selection of its tests would be run by go itself too.
            [make, ..] if make == "make" => &[],
            _ => return None,
        };
        let option = |name: &str| rest.iter().skip_while(|word| *word != name).nth(1);
        let ran = findings.results.iter().filter(|result| result.id.unit == *package && !result.id.name.contains('/'));
        let earlier = option("-skip").map(|names| names.trim_matches(['^', '(', ')', '$']));
        let names = Vec::from_iter(earlier.into_iter().chain(ran.map(|result| &*result.id.name))).join("|");
        let line = Line::Words(["go", "test", package, "-v"].map(String::from).into());
        let chosen = option("-run").into_iter().flat_map(|names| ["-run", names]);
        let next = Step { line, ..step.clone() }.with(chosen).with(["-skip", &format!("^({names})$")]);
        Some(next).filter(|next| !next.is_too_long())
    };
    findings.crashed.iter().filter_map(remainder).collect()
}
