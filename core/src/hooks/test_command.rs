//! The shortest shell command that runs the tests which reach a change.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, channel};

use parking_lot::Mutex;
use pillion_analysis::Analysis;
use pillion_analysis::affected::{self, Scope, SelectedTest};
use pillion_analysis::diagnostics::FileChange;
use pillion_journal::history::Status;
use pillion_os as os;
use pillion_protocol::tools::validate::CheckKind;
use pillion_runner::filter::{ChosenBy, steps_for_tests};
use pillion_runner::plan::steps_for;
use pillion_runner::step::Step;
use pillion_syntax::{Family, Language};
use pillion_workspace::{Result, WorkPath};

use crate::history::symbols;

/// A longer command costs the model more than the further tests of a wider one.
const MAX_BYTES: usize = 240;

#[derive(Default)]
pub struct TestCommands {
    changed: HashSet<(WorkPath, String)>,
    told: Arc<Mutex<HashSet<String>>>,
}

impl TestCommands {
    /// At a declaration's first change, leaves a notice for the caller. The channel closes when that is done.
    pub fn suggest(&mut self, analysis: &Analysis, changes: &[FileChange]) -> Option<Receiver<()>> {
        let mut names = Vec::new();
        let is_code =
            |it: &&FileChange| Language::of_path(it.path.as_str()).is_none_or(|it| it.family != Family::Prose);
        for FileChange { path, before, after, .. } in changes.iter().filter(is_code) {
            let [before, after] = [before, after].map(|text| text.as_deref().unwrap_or_default());
            let changed = symbols::changed(path, before, after).into_iter().filter(|it| it.status != Status::Deleted);
            names.extend(changed.filter(|symbol| self.changed.insert((path.clone(), symbol.name.clone()))));
        }
        names.first()?;
        let texts = changes.iter().map(|change| (change.path.clone(), change.before.clone())).collect();
        let (analysis, told, (done, receiver)) = (analysis.detached(), self.told.clone(), channel());
        let work = move || {
            let command = affected::select(&analysis, &Scope::Texts(texts)).ok().and_then(|selection| {
                let verb = if selection.is_by_record { "execute" } else { "reach" };
                Some((verb, command(&analysis, selection.tests).ok()??))
            });
            if let Some((verb, command)) = command.filter(|(_, command)| told.lock().insert(command.clone())) {
                let notice = format!("to run the tests that {verb} {}: {command}", symbols::list(&names));
                analysis.workspace.notify(&analysis.caller.author(), notice);
            }
            drop(done);
        };
        std::thread::Builder::new().name("select".to_owned()).spawn(work).ok().map(|_| receiver)
    }
}

/// By name, else by file, else the whole suite.
fn command(analysis: &Analysis, tests: Vec<SelectedTest>) -> Result<Option<String>> {
    let whole =
        |test: &SelectedTest| SelectedTest { unit: test.unit.clone(), ..SelectedTest::new(test.path.clone(), None) };
    let files = Vec::from_iter(BTreeSet::from_iter(tests.iter().map(whole)));
    for tests in [tests, files] {
        let line = line_for(steps_for_tests(analysis, tests, ChosenBy::Changes)?.steps);
        if line.as_ref().is_none_or(|line| line.len() <= MAX_BYTES) {
            return Ok(line);
        }
    }
    Ok(line_for(steps_for(analysis, CheckKind::Tests, &WorkPath::default())?).filter(|line| line.len() <= MAX_BYTES))
}

/// As typed at the root.
fn line_for(steps: Vec<Step>) -> Option<String> {
    let line = |step: Step| match step.without("-v") {
        step if step.folder.is_root() => Some(step.to_string()),
        step => Some(format!("(cd {} && {step})", os::shell_quote(&format!("./{}", step.folder))?)),
    };
    steps.into_iter().map(line).collect::<Option<Vec<_>>>().filter(|it| !it.is_empty()).map(|it| it.join(" && "))
}
