//! Has a runner report each test in a form that needs no guessing. Nothing is added to the project.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use pillion_os::Environment;
use pillion_workspace::manifest::text_of;
use pillion_workspace::{Error, Result};
use serde::Deserialize;
use serde_json::json;
use tempfile::TempDir;

use crate::results::Outcome;
use crate::step::{Line, Reporter, Step};

/// The files of one run.
pub struct Attached {
    reporter: Reporter,
    folder: TempDir,
}

/// One line of a reporter's.
#[derive(Deserialize)]
pub struct Record {
    pub file: String,
    pub name: String,
    pub outcome: Outcome,
    /// The failure, with its stack.
    #[serde(default)]
    pub text: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Jest {
    test_results: Vec<Jest>,
    assertion_results: Vec<Jest>,
    name: String,
    message: String,
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
}

impl Attached {
    /// Changes the step and its variables. `original` is the worktree, when `root` is a copy of it.
    pub fn to(
        step: &mut Step,
        environment: &mut Environment,
        root: &Path,
        original: Option<&Path>,
    ) -> Result<Option<Attached>> {
        let (Some(reporter), Line::Words(words)) = (step.reporter, &mut step.line) else { return Ok(None) };
        let failed = |cause| Error::io("write the test reporter", cause);
        let folder = tempfile::Builder::new().prefix("pillion-").tempdir().map_err(failed)?;
        let write = |name: &str, text: &str| {
            let file = folder.path().join(name);
            fs::write(&file, text).map(|()| file.to_string_lossy().into_owned()).map_err(failed)
        };
        let order =
            json!({ "selection": step.selection, "isPartial": step.is_partial, "root": root, "original": original });
        write("order.json", &order.to_string())?;
        let results = folder.path().join("results").to_string_lossy().into_owned();
        let files = step.selection.iter().filter_map(|test| test.split("::").next()).filter(|_| step.is_forced);
        let files = BTreeSet::from_iter(files).into_iter().map(str::to_owned);
        match reporter {
            Reporter::Pytest => {
                write("pillion_pytest.py", include_str!("pillion_pytest.py"))?;
                crate::environment::add_to_python_path(environment, folder.path())?;
                words.extend(["-p".to_owned(), "pillion_pytest".to_owned()].into_iter().chain(files));
            }
            Reporter::Jest => {
                words.extend(["--json".to_owned(), format!("--outputFile={results}")]);
                words.extend(step.is_partial.then(|| "--coverage=false".to_owned()));
            }
            Reporter::Vitest => {
                words.extend([
                    "--reporter=default".to_owned(),
                    "--reporter=json".to_owned(),
                    format!("--outputFile.json={results}"),
                ]);
                words.extend(step.is_partial.then(|| "--coverage.enabled=false".to_owned()));
            }
            Reporter::Mocha => {
                words.extend([
                    format!("--reporter={}", write("mocha.cjs", include_str!("mocha.cjs"))?),
                    "--no-parallel".to_owned(),
                ]);
                words.extend(files);
            }
            Reporter::Node => {
                let module = format!(
                    "file:///{}",
                    write("node.mjs", include_str!("node.mjs"))?.replace('\\', "/").trim_start_matches('/')
                );
                let pairs = [("spec", "stdout"), (&*module, &*results)];
                let options = pairs
                    .map(|(name, to)| [format!("--test-reporter={name}"), format!("--test-reporter-destination={to}")]);
                // Node's own options stand before any path.
                let after_program = 1 + usize::from(words[0] == "yarn");
                words.splice(after_program..after_program, options.concat());
            }
        }
        Ok(Some(Attached { reporter, folder }))
    }

    /// Empty when the runner did not get so far.
    pub fn records(&self) -> Vec<Record> {
        let text = text_of(&self.folder.path().join("results"));
        match self.reporter {
            Reporter::Jest | Reporter::Vitest => serde_json::from_str::<Jest>(&text)
                .unwrap_or_default()
                .test_results
                .into_iter()
                .flat_map(Jest::records)
                .collect(),
            _ => text.as_str().lines().filter_map(|line| serde_json::from_str(line).ok()).collect(),
        }
    }

    /// Whether a run in a copy loaded code from the worktree.
    pub fn saw_original(&self) -> bool {
        self.folder.path().join("foreign").exists()
    }
}

impl Jest {
    fn records(self) -> Vec<Record> {
        let record = |test: Jest| Record {
            file: self.name.clone(),
            name: Vec::from_iter(test.ancestor_titles.into_iter().chain([test.title]).filter(|it| !it.is_empty()))
                .join(" > "),
            outcome: match &*test.status {
                "passed" => Outcome::Passed,
                "failed" => Outcome::Failed,
                _ => Outcome::Skipped,
            },
            text: test.failure_messages.unwrap_or_default().join("\n"),
        };
        let mut records: Vec<Record> = self.assertion_results.into_iter().map(record).collect();
        if self.status == "failed" && records.iter().all(|record| record.outcome != Outcome::Failed) {
            records.push(Record { file: self.name, name: String::new(), outcome: Outcome::Failed, text: self.message });
        }
        records
    }
}
