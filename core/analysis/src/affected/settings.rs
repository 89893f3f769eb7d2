//! The tests and set-up files that only a runner's settings, or its way of collecting, bring in.

use globset::{Glob, GlobMatcher};
use pillion_syntax::{Family, fits};
use pillion_workspace::{Document, Result, WorkPath, pattern};

use super::suite::Test;
use super::{Side, Unanalyzed};
use crate::graph::{Graph, Symbol, folder_of, is_runner_settings, join};
use crate::index::FileId;
use crate::search::Corpus;

const PYTEST_FILES: [&str; 5] = ["pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg"];

#[derive(Default)]
pub(super) struct Settings {
    python_files: Vec<String>,
    python_functions: Vec<String>,
    has_doctests: bool,
    /// Paths, with or without their extension.
    setup_files: Vec<String>,
    /// Each file that imports by a pattern, with that pattern from the root.
    globs: Vec<(FileId, GlobMatcher)>,
}

impl Settings {
    fn read(graph: &Graph, text_of: impl Fn(FileId) -> pillion_workspace::Text) -> Settings {
        let mut settings = Settings::default();
        let strings = |text: &str| {
            Vec::from_iter(pattern!(r#"["'`]([^"'`\n]+)["'`]"#).captures_iter(text).map(|it| it[1].to_owned()))
        };
        for (_, text) in graph.manifests(|path| PYTEST_FILES.contains(&path.file_name())) {
            for found in pattern!(r"(?m)^python_(files|functions)\s*[=:]\s*(\[[^\]]*\]|.*(?:\r?\n[ \t]+\S.*)*)")
                .captures_iter(&text)
            {
                let list =
                    if &found[1] == "files" { &mut settings.python_files } else { &mut settings.python_functions };
                list.extend(pattern!(r"[\w*./-]+").find_iter(&found[2]).map(|word| word.as_str().to_owned()));
            }
            settings.has_doctests |= text.contains("--doctest-modules");
        }
        for (folder, text) in graph.manifests(is_runner_settings) {
            let lists = pattern!(
                r#"\b(?:setupFiles\w*|globalSetup|globalTeardown|testEnvironment|require|file)["']?\s*:\s*(\[[^\]]*\]|.*)"#
            );
            let paths = lists.captures_iter(&text).flat_map(|found| strings(&found[1]));
            settings.setup_files.extend(paths.map(|path| join(&folder, path.trim_start_matches("<rootDir>"))));
        }
        let snapshot = graph.snapshot();
        for file in
            snapshot.mentioning("glob").into_iter().filter(|file| graph.family(*file) == Some(Family::JavaScript))
        {
            let (text, folder) = (text_of(file), folder_of(snapshot[file].path.as_str()));
            let calls = pattern!(r"import\.meta\.glob(?:<[^(]*>)?\(\s*(\[[^\]]*\]|[^,)]*)").captures_iter(&text);
            let from_root = |glob: String| {
                if glob.starts_with('.') {
                    join(folder, &glob)
                } else {
                    format!("**/{}", glob.trim_start_matches(['/', '@', '~']))
                }
            };
            let globs = calls.flat_map(|found| strings(&found[1])).filter_map(|glob| Glob::new(&from_root(glob)).ok());
            settings.globs.extend(globs.map(|glob| (file, glob.compile_matcher())));
        }
        settings
    }
}

impl Side<'_> {
    fn settings(&self) -> &Settings {
        self.settings.get_or_init(|| {
            let mut settings = Settings::read(&self.graph, |file| self.text(file));
            match self.computed_imports() {
                Ok(globs) => settings.globs.extend(globs),
                Err(error) => {
                    self.unread.borrow_mut().push(Unanalyzed { path: WorkPath::default(), reason: error.message })
                }
            }
            settings
        })
    }

    /// Each file that loads a module by a computed path, with a pattern for the start of that path.
    fn computed_imports(&self) -> Result<Vec<(FileId, GlobMatcher)>> {
        let call = pattern!(r#"\b(?:import|require)\(\s*(?:/\*.*?\*/\s*)*(?:`(\.[^`$]*)\$\{|["'](\.[^"']*)["']\s*\+)"#);
        let snapshot = self.graph.snapshot();
        let files = snapshot.files().filter(|file| file.language.is_some_and(|it| it.family == Family::JavaScript));
        let globs = |Document { path, text, .. }| {
            let file = snapshot.id_of(path.as_str())?;
            let starts = call.captures_iter(&text).map(|found| globset::escape(found.extract::<1>().1[0]));
            let globs =
                starts.filter_map(|start| Glob::new(&join(folder_of(path.as_str()), &format!("{start}*"))).ok());
            Some(Vec::from_iter(globs.map(|glob| (file, glob.compile_matcher()))))
        };
        let corpus = Corpus::of_files(self.analysis, files.map(|file| file.path.clone()));
        Ok(corpus.search(self.analysis, call, globs)?.matches.concat())
    }

    pub(super) fn is_configured_setup(&self, file: FileId) -> bool {
        let path = self.path(file).as_str();
        let is_it = |named: &String| named == path || path.rsplit_once('.').is_some_and(|(stem, _)| stem == named);
        self.graph.family(file) == Some(Family::JavaScript) && self.settings().setup_files.iter().any(is_it)
    }

    pub(super) fn importers_by_pattern(&self, file: FileId) -> Vec<FileId> {
        let is_javascript = self.graph.family(file) == Some(Family::JavaScript);
        let globs = is_javascript.then(|| &self.settings().globs).into_iter().flatten();
        globs.filter(|(_, glob)| glob.is_match(self.path(file).as_str())).map(|(importer, _)| *importer).collect()
    }

    /// The files that run this declaration as a test or from a doctest, though no test in them is seen to use it.
    pub(super) fn tests_collecting(&self, symbol: Symbol) -> Vec<Test> {
        let (graph, file, declaration) = (&self.graph, symbol.file, self.graph.declaration(symbol));
        let mut files = Vec::new();
        match graph.family(file) {
            Some(Family::JavaScript)
                if graph.snapshot().mentions(file, "vitest") && self.text(file).contains("import.meta.vitest") =>
            {
                files.push(file)
            }
            Some(Family::Python) => {
                let settings = self.settings();
                let is_prefixed =
                    |pattern: &String| fits(pattern, &declaration.name) || declaration.name.starts_with(pattern);
                let is_test = declaration.name.starts_with("test") || settings.python_functions.iter().any(is_prefixed);
                if is_test && declaration.kind.is_callable() {
                    let is_known = self.is_test(symbol) && self.is_test_code(file);
                    let imports_it =
                        |other: &FileId| {
                            graph.facts(*other).imports.iter().any(|it| {
                                it.name.as_deref().is_some_and(|name| name == "*" || name == declaration.name)
                            })
                        };
                    match graph.parent(symbol) {
                        Some(class) if !is_known => files.extend(graph.subtypes(class).iter().map(|heir| heir.file)),
                        Some(_) => {}
                        None => files.extend(graph.importers(file).iter().copied().filter(imports_it)),
                    }
                    files.extend((!is_known).then_some(file));
                    files.retain(|file| self.is_collected(self.path(*file)));
                }
                let has_example = |other: &FileId| {
                    self.text(*other)
                        .as_str()
                        .lines()
                        .any(|line| line.trim_start().starts_with(">>>") && line.contains(&declaration.name))
                };
                if settings.has_doctests {
                    files.extend(graph.importers(file).iter().copied().chain([file]).filter(has_example));
                }
            }
            _ => {}
        }
        files.into_iter().map(Test::File).collect()
    }

    fn is_collected(&self, path: &WorkPath) -> bool {
        let patterns = self.settings().python_files.iter().map(|pattern| pattern.rsplit('/').next().unwrap_or(pattern));
        patterns.chain(["test_*.py", "*_test.py"]).any(|pattern| fits(pattern, path.file_name()))
    }
}
