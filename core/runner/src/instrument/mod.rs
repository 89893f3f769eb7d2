//! Has a runner's own instrument report which functions each test executes. Nothing is added to the project.

pub mod jacoco;
mod llvm;
pub mod wrapper;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pillion_analysis::Analysis;
use pillion_analysis::coverage::trace::{Interval, TracedTest};
use pillion_analysis::index::{self, Snapshot};
use pillion_os::{self as os, Environment};
use pillion_workspace::manifest::{GoMod, entries_of, text_of};
use pillion_workspace::{Error, Result, Task, WorkPath};
use tempfile::TempDir;

use crate::step::{Instrument, Line, Step};

const ROOT_VARIABLE: &str = "PILLION_TRACED_ROOT";

/// The traces of one step.
pub struct Tracing {
    folder: TempDir,
    /// The files when it began.
    pub snapshot: Arc<Snapshot>,
}

impl Tracing {
    /// None for a step that has no instrument, or whose instrument is not installed.
    pub fn of(analysis: &Analysis, step: &Step) -> Result<Option<Tracing>> {
        if step.instrument.is_none_or(|instrument| instrument.is_jacoco() && jacoco::missing(analysis).is_some()) {
            return Ok(None);
        }
        let folder = tempfile::Builder::new()
            .prefix("pillion-")
            .tempdir()
            .map_err(|cause| Error::io("make a folder for traces", cause))?;
        Ok(Some(Tracing { folder, snapshot: index::wait(analysis)? }))
    }

    /// Changes the step and its variables.
    pub fn attach(&self, task: &Task, step: &mut Step, environment: &mut Environment) -> Result<()> {
        let (Some(instrument), Line::Words(words)) = (step.instrument, &mut step.line) else { return Ok(()) };
        let (folder, failed) = (self.folder.path(), |cause| Error::io("set up the instrument", cause));
        let text = |path: &Path| path.to_string_lossy().into_owned();
        let write = |name: &str, content: &str| {
            fs::write(folder.join(name), content).map(|()| text(&folder.join(name))).map_err(failed)
        };
        let program = text(&os::own_program().map_err(failed)?);
        environment.set(ROOT_VARIABLE, text(task.workspace.root.as_path()));
        match instrument {
            Instrument::Go => {
                let packages =
                    Vec::from_iter(go_modules(task).into_iter().map(|(module, _)| module + "/...")).join(",");
                let quote = if program.contains('\'') { '"' } else { '\'' };
                environment.set(wrapper::FOLDER_VARIABLE, text(folder));
                words.extend([
                    format!("-coverpkg={packages}"),
                    format!("-exec={quote}{program}{quote} {}", wrapper::GO),
                ]);
            }
            Instrument::Cargo => {
                environment.set(wrapper::FOLDER_VARIABLE, text(folder));
                environment.set("RUSTC_WRAPPER", &program);
                environment.set("CARGO_TARGET_DIR", text(&task.workspace.state_folder().join("instrumented")));
                // Build scripts and macros are instrumented too, and would leave their profiles in the project.
                environment.set("LLVM_PROFILE_FILE", text(&folder.join("build.profraw")));
                let runner = format!("target.'cfg(all())'.runner={}", serde_json::json!([program, wrapper::RUST]));
                words.splice(1..1, ["--config".to_owned(), runner]);
            }
            Instrument::Python => {
                write("pillion_trace.py", include_str!("pillion_trace.py"))?;
                crate::environment::add_to_python_path(environment, folder)?;
                match words.iter().position(|word| word == "unittest").filter(|_| step.reporter.is_none()) {
                    Some(module) => words[module] = "pillion_trace".to_owned(),
                    None => words.extend(["-p", "pillion_trace"].map(String::from)),
                }
            }
            Instrument::V8(runner) => {
                write("v8.cjs", include_str!("v8.cjs"))?;
                let preload = serde_json::json!(write("preload.cjs", include_str!("preload.cjs"))?);
                let own =
                    step.variables.extract_if(.., |(name, _)| name == "NODE_OPTIONS").last().map(|(_, value)| value);
                let options = own.or(environment.get("NODE_OPTIONS").map(String::from)).unwrap_or_default();
                environment.set("NODE_OPTIONS", format!("--require {preload} {options}"));
                environment.set("PILLION_TRACED_RUNNER", runner);
                // V8 counts for one reader only.
                step.is_partial = true;
            }
            Instrument::Maven | Instrument::Gradle => {
                words.extend(jacoco::attach(
                    task,
                    &self.snapshot,
                    instrument == Instrument::Maven,
                    folder,
                    environment,
                )?);
            }
        }
        Ok(())
    }

    /// What the step has left so far, even if it was interrupted.
    pub fn traces(&self, task: &Task, step: &Step) -> Result<Vec<Vec<Interval<WorkPath>>>> {
        let traces = match step.instrument.is_some_and(Instrument::is_jacoco) {
            true => jacoco::traces(task, &self.snapshot, step, self.folder.path())?,
            false => Vec::from_iter(trace_files(self.folder.path()).map(|file| {
                Vec::from_iter(
                    fs::read_to_string(file)
                        .unwrap_or_default()
                        .lines()
                        .map_while(|line| serde_json::from_str(line).ok()),
                )
            })),
        };
        let (root, mut known) = (&task.workspace.root, HashMap::new());
        let modules = if step.instrument == Some(Instrument::Go) { go_modules(task) } else { Vec::new() };
        let mut locate = |name: String| {
            let in_module =
                |(module, folder): &(String, WorkPath)| folder.join(name.strip_prefix(module)?.strip_prefix('/')?);
            let find =
                || modules.iter().find_map(in_module).or_else(|| root.relative(&dunce::canonicalize(&name).ok()?));
            known.entry(name.clone()).or_insert_with(find).clone()
        };
        let is_v8 = matches!(step.instrument, Some(Instrument::V8(_)));
        let mut convert = |Interval { tests, lines, is_opaque }: Interval| {
            let tests = tests
                .into_iter()
                .filter_map(|TracedTest { place, name }| Some(TracedTest { place: locate(place)?, name }))
                .collect();
            let lines: std::collections::BTreeMap<_, _> =
                lines.into_iter().filter_map(|(file, lines)| Some((locate(file)?, lines))).collect();
            // A build's output that has no source map hides which source ran.
            let is_built = |(file, lines): (&WorkPath, &Vec<i64>)| {
                self.snapshot.file(file).is_none() && lines.iter().any(|line| *line != 0)
            };
            Interval { tests, is_opaque: is_opaque || is_v8 && lines.iter().any(is_built), lines }
        };
        Ok(traces.into_iter().map(|trace| trace.into_iter().map(&mut convert).collect()).collect())
    }

    /// About how many tests have ended.
    pub fn count(&self) -> usize {
        let tests = trace_files(self.folder.path()).flat_map(|file| {
            let trace = fs::read_to_string(file).unwrap_or_default();
            Vec::from_iter(trace.lines().filter_map(|line| Some(line.split_once("\"lines\"")?.0.to_owned())))
        });
        std::collections::HashSet::<String>::from_iter(tests.filter(|tests| tests.contains("\"name\""))).len()
    }
}

fn trace_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    entries_of(folder).into_iter().filter(|(name, _)| name.ends_with(".trace")).map(|(_, file)| file)
}

/// Each module's path and folder, the longest first.
fn go_modules(task: &Task) -> Vec<(String, WorkPath)> {
    let manifests =
        task.workspace.files.paths_where(|path| path.file_name() == "go.mod" && !path.as_str().contains("testdata/"));
    let module = |manifest: &WorkPath| {
        Some((GoMod(&text_of(&task.workspace.root.join(manifest))).module()?.to_owned(), manifest.parent()?))
    };
    let mut modules = Vec::from_iter(manifests.iter().filter_map(module));
    modules.sort_by_key(|(path, _)| std::cmp::Reverse(path.len()));
    modules
}
