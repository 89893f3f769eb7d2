//! Python projects: pytest, mypy, pyright and ruff, in the project's virtualenv or through uv or Poetry.

use std::path::Path;

use pillion_os as os;
use pillion_protocol::tools::validate::CheckKind;
use pillion_syntax::Family;
use pillion_workspace::{WorkPath, pattern};

use super::{Filter, Instrument, Site, Step, Toolchain, distinct};
use crate::environment::virtualenv;
use crate::step::Reporter;

pub struct Python;

impl Toolchain for Python {
    fn manifests(&self) -> &'static [&'static str] {
        &[
            "pyproject.toml",
            "pytest.ini",
            "setup.cfg",
            "tox.ini",
            "setup.py",
            "mypy.ini",
            "requirements.txt",
            "requirements-dev.txt",
            "Pipfile",
        ]
    }

    fn family(&self) -> Option<Family> {
        Some(Family::Python)
    }

    fn command(&self, site: &Site, kind: CheckKind, part: &WorkPath) -> Option<Step> {
        let narrowed = (*part != site.folder).then(|| site.argument(part));
        let settings = ["pyproject.toml", "setup.cfg", "tox.ini", "mypy.ini", ".mypy.ini"]
            .map(|name| site.read(name).to_string())
            .join("\n");
        let configures = |tool: &str| {
            let sections = pattern!(r"(?m)^[ \t]*\[+ *(?:tool\.)?(\w+)").captures_iter(&settings);
            sections.into_iter().any(|section| &section[1] == tool)
        };
        match kind {
            CheckKind::Tests => Some(match runner(site)? {
                step if step.reporter.is_some() => Step { is_partial: narrowed.is_some(), ..step.with(narrowed) },
                step => {
                    // Modules are named from the folder where discovery starts.
                    let start = step.words().iter().skip_while(|word| *word != "-s").nth(1).map_or("", String::as_str);
                    let part = narrowed.unwrap_or_default();
                    let inner = Path::new(&part).strip_prefix(start).ok().and_then(Path::to_str).unwrap_or(&part);
                    let filter = (!inner.is_empty()).then(|| ["-k".to_owned(), format!("{}.*", module_of(inner))]);
                    step.with(filter.into_iter().flatten())
                }
            }),
            CheckKind::Typecheck if configures("mypy") || site.has("mypy.ini") => {
                let lists_files =
                    pattern!(r"(?m)^[ \t]*\[ *(?:tool\.)?mypy *\].*\n(?:[ \t]*(?:[^\[\s].*|\r)?\n)*[ \t]*(?:files|packages|modules)\s*=").is_match(&settings);
                Some(tool(site, "mypy").with(narrowed.or((!lists_files).then(|| ".".to_owned()))))
            }
            CheckKind::Typecheck if configures("pyright") || site.has("pyrightconfig.json") => {
                Some(site.step("pyright").with(narrowed))
            }
            CheckKind::Lint if configures("ruff") || site.has("ruff.toml") || site.has(".ruff.toml") => {
                Some(site.step("ruff check --no-fix").with(narrowed))
            }
            CheckKind::Lint if configures("flake8") || site.has(".flake8") => Some(tool(site, "flake8").with(narrowed)),
            _ => None,
        }
    }

    fn instrument(&self, _: &Site) -> Option<Instrument> {
        Some(Instrument::Python)
    }

    fn filtered(&self, site: &Site, filter: Filter) -> Option<Vec<Step>> {
        let pytest = runner(site)?;
        if pytest.reporter.is_none() {
            return Some(unittest(site, pytest, filter));
        }
        let tests = match filter {
            // `-k` takes an expression, so a name is reduced to words that must all be there.
            Filter::Name(name, within) => {
                let words = pattern!(r"\w+(?:\[[\w.:+/-]*\])?").find_iter(name).map(|word| word.as_str());
                let words: Vec<&str> = words.filter(|word| !["and", "or", "not"].contains(word)).collect();
                return (!words.is_empty())
                    .then(|| vec![pytest.with(["-k", &words.join(" and ")]).with(site.part(within))]);
            }
            Filter::Tests([]) => return Some(Vec::new()),
            Filter::Tests(tests) => tests,
        };
        let whole: Vec<&WorkPath> = tests.iter().filter(|test| test.name.is_none()).map(|test| &test.path).collect();
        let ids = tests.iter().map(|test| match test.name.as_ref().filter(|_| !whole.contains(&&test.path)) {
            Some(name) => format!("{}::{name}", site.argument(&test.path)),
            None => site.argument(&test.path),
        });
        Some(vec![Step { selection: distinct(ids), ..pytest }])
    }
}

/// pytest also runs unittest's tests, so it is the runner unless the project neither names nor has it.
fn runner(site: &Site) -> Option<Step> {
    let is_named = || Python.manifests().iter().any(|manifest| site.read(manifest).contains("pytest"));
    let is_test = |file: WorkPath| pattern!(r"^(?:test_.*|.*_test|conftest)\.py$").is_match(file.file_name());
    let pytest = Step { reporter: Some(Reporter::Pytest), ..tool(site, "pytest") };
    if site.has("pytest.ini") || is_named() {
        return Some(pytest);
    }
    let tests: Vec<WorkPath> = site.files().filter(|file| is_test(file.clone())).collect();
    let python =
        site.find_program(&pytest.words()[0]).filter(|_| pytest.words().get(1).is_some_and(|word| word == "-m"));
    let is_installed = python.as_ref().map_or_else(
        || site.find_program(&pytest.words()[0]).is_some(),
        |python| site.find_program("pytest").is_some_and(|program| program.parent() == python.parent()),
    );
    if is_installed || !tests.iter().any(|file| site.read_path(file).contains("unittest")) {
        return (!tests.is_empty()).then_some(pytest);
    }
    let program = if python.is_some() {
        &pytest.words()[0]
    } else if site.find_program("python3").is_some() {
        "python3"
    } else {
        "python"
    };
    // Discovery enters only packages.
    let start =
        ["tests", "test"].into_iter().find(|folder| site.has(folder) && !site.has(&format!("{folder}/__init__.py")));
    Some(
        site.step("")
            .with([program, "-m", "unittest", "discover", "-v"])
            .with(start.into_iter().flat_map(|start| ["-s", start])),
    )
}

/// `-k` picks among what discovery finds, by `module.Class.test`.
fn unittest(site: &Site, step: Step, filter: Filter) -> Vec<Step> {
    let in_file = |path: &WorkPath, name: &str| format!("*{}.{}", module_of(path.file_name()), name.replace("::", "."));
    let patterns = match filter {
        Filter::Name(name, within) if site.analysis.workspace.root.join(within).is_file() => {
            vec![in_file(within, &format!("*{name}"))]
        }
        Filter::Name(name, _) => vec![format!("*.{}", name.replace("::", "."))],
        Filter::Tests(tests) => {
            distinct(tests.iter().map(|test| in_file(&test.path, test.name.as_deref().unwrap_or("*"))))
        }
    };
    Vec::from_iter(
        (!patterns.is_empty()).then(|| step.with(patterns.into_iter().flat_map(|pattern| ["-k".to_owned(), pattern]))),
    )
}

fn module_of(path: &str) -> String {
    path.trim_end_matches(".py").replace('/', ".")
}

fn tool(site: &Site, name: &str) -> Step {
    let workspace = &site.analysis.workspace;
    let in_virtualenv = || {
        let programs = os::virtualenv_programs(&virtualenv(site.analysis, &site.folder)?);
        workspace.root.relative(&programs.join("python"))
    };
    if let Some(python) = workspace.project().ok().and_then(|project| project.python.clone()).or_else(in_virtualenv) {
        return site.step("").with([&site.argument(&python), "-m", name]);
    }
    for (lock, manager) in [("uv.lock", "uv"), ("poetry.lock", "poetry"), ("Pipfile.lock", "pipenv")] {
        if site.inherits(lock) && site.find_program(manager).is_some() {
            return site.step(manager).with(["run", name]);
        }
    }
    // As a module it can import from the current folder, but only its own interpreter has it as one.
    let folder_of = |program: &str| Some(site.find_program(program)?.parent()?.to_owned());
    let own = folder_of(name);
    match ["python3", "python"].into_iter().find(|python| own.is_some() && folder_of(python) == own) {
        Some(python) => site.step(python).with(["-m", name]),
        None => site.step(name),
    }
}
