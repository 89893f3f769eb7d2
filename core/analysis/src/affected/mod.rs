//! From a diff to the tests that could notice it.

mod changes;
mod conventions;
mod dependents;
mod diff;
mod explored;
mod go;
mod gradle;
mod implicit;
mod reach;
mod recorded;
mod settings;
mod suite;
mod version;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use changes::ChangedFile;
use conventions::Conventions;
use dependents::Node;
use gradle::Gradle;
use pillion_syntax::Language;
use pillion_workspace::{Error, Result, Text, WorkPath};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::Analysis;
use crate::coverage::{self, Record, TestKey};
use crate::graph::{Graph, Symbol};
use crate::index::{self, FileId, IndexedFile};
pub(crate) use go::listing::Listings;
pub use implicit::has_active_decorator;
pub use recorded::{Intake, Reason, take_in, unrecorded};

const TIME_LIMIT: Duration = Duration::from_secs(120);

/// Which changes count.
#[derive(Clone, Debug)]
pub enum Scope {
    /// All that differs from HEAD, with untracked files and unsaved buffers.
    Uncommitted,
    /// All that differs from the merge base with a branch, by default origin/HEAD.
    SinceMergeBase(Option<String>),
    /// The old text of each changed file. None for one that was created.
    Texts(Vec<(WorkPath, Option<Text>)>),
}

#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Nearest first.
    pub tests: Vec<SelectedTest>,
    pub unanalyzed: Vec<Unanalyzed>,
    pub changed: Vec<WorkPath>,
    /// The changed declarations that no test is seen to reach, as `path::Name`.
    pub unreached: Vec<String>,
    /// Each with its file. Empty where nothing is recorded.
    pub changed_functions: Vec<(WorkPath, String)>,
    /// Whether recorded coverage had a say.
    pub is_by_record: bool,
}

impl Selection {
    /// What chose the tests.
    pub fn source(&self) -> String {
        let is_graphs = |test: &&SelectedTest| !matches!(test.why, Some(Reason::Executes | Reason::Reaches));
        match self.tests.iter().filter(is_graphs).count() {
            _ if !self.is_by_record => "symbol graph".to_owned(),
            0 => "coverage".to_owned(),
            others => format!("coverage, and the symbol graph for {others}"),
        }
    }
}

/// As `path::Name`, those of the functions that the record knows and that no test in it executes.
pub fn unexecuted(record: &Record, functions: &[(WorkPath, String)]) -> Vec<String> {
    let is_unexecuted = |(path, name): &&(WorkPath, String)| record.is_executed(path, name) == Some(false);
    functions.iter().filter(is_unexecuted).map(|(path, name)| format!("{path}::{name}")).collect()
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct SelectedTest {
    pub path: WorkPath,
    /// As its runner spells it. None for the whole file.
    pub name: Option<String>,
    /// Outermost first: the titles of suites, the modules from a crate's root, or a JVM class's binary name.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<TestUnit>,
    /// How many steps lie between it and a change.
    pub distance: u32,
    /// Those steps, from the test to the change, when they were asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chain: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<Reason>,
}

impl SelectedTest {
    pub fn new(path: WorkPath, name: Option<String>) -> SelectedTest {
        SelectedTest { path, name, scopes: Vec::new(), unit: None, distance: 0, chain: Vec::new(), why: None }
    }

    pub fn key(&self) -> TestKey {
        (self.path.clone(), self.name.clone(), self.scopes.clone())
    }
}

/// What a build tool compiles a test into.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(tag = "tool", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum TestUnit {
    /// `target` holds the arguments that choose it, such as `--test NAME`.
    Cargo {
        manifest: WorkPath,
        target: Vec<String>,
    },
    Gradle {
        root: WorkPath,
        module: String,
        source_set: String,
    },
}

/// A change whose effect on tests is unknown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Unanalyzed {
    pub path: WorkPath,
    pub reason: String,
}

pub fn select(analysis: &Analysis, scope: &Scope) -> Result<Selection> {
    let mut selection = select_with(analysis, scope, false)?;
    selection.tests.sort_by_key(|test| test.distance);
    Ok(selection)
}

/// Every test of these files, spelled as [`select`] would.
pub fn tests_in(analysis: &Analysis, paths: &[WorkPath]) -> Result<Vec<SelectedTest>> {
    Side::with_current(analysis, |side| {
        let files = paths.iter().filter_map(|path| side.graph.snapshot().id_of(path.as_str()));
        let tests = BTreeSet::from_iter(files.flat_map(|file| side.tests_of(file)).map(|test| side.spell(test)));
        Ok(tests.into_iter().collect())
    })
}

/// The workspace before the changes, or after them.
struct Side<'a> {
    analysis: &'a Analysis,
    graph: Graph,
    gradle: &'a Gradle,
    /// The changed files' texts on this side, and others as they are read.
    texts: RefCell<FxHashMap<WorkPath, Text>>,
    /// Files that the index has read, and that can no longer be read.
    unread: RefCell<Vec<Unanalyzed>>,
    test_macros: RefCell<FxHashMap<Symbol, suite::Generated>>,
    made_unseen: RefCell<FxHashMap<Symbol, bool>>,
    holds_tests: RefCell<FxHashMap<Symbol, bool>>,
    is_source: RefCell<FxHashMap<FileId, bool>>,
    linking: OnceCell<go::Linking>,
    settings: OnceCell<settings::Settings>,
}

impl<'a> Side<'a> {
    fn new(analysis: &'a Analysis, graph: Graph, gradle: &'a Gradle, texts: FxHashMap<WorkPath, Text>) -> Side<'a> {
        Side {
            analysis,
            graph,
            gradle,
            texts: texts.into(),
            unread: RefCell::default(),
            test_macros: RefCell::default(),
            made_unseen: RefCell::default(),
            holds_tests: RefCell::default(),
            is_source: RefCell::default(),
            linking: OnceCell::new(),
            settings: OnceCell::new(),
        }
    }

    fn with_current<T>(analysis: &Analysis, work: impl FnOnce(&Side) -> Result<T>) -> Result<T> {
        let graph = Graph::new(&analysis.workspace, index::wait(analysis)?);
        let gradle = Gradle::read(&graph);
        work(&Side::new(analysis, graph, &gradle, FxHashMap::default()))
    }

    fn path(&self, file: FileId) -> &WorkPath {
        &self.graph.snapshot()[file].path
    }

    fn is_test_code(&self, file: FileId) -> bool {
        self.graph.snapshot()[file].is_test
    }

    fn is_component(&self, file: FileId) -> bool {
        self.graph.snapshot()[file].language.is_some_and(Language::has_templates)
    }

    fn conventions(&self, file: FileId) -> &'static Conventions {
        Conventions::of(self.graph.family(file))
    }

    fn text(&self, file: FileId) -> Text {
        let read = || match self.analysis.workspace.read(self.path(file)) {
            Ok(document) => document.text,
            Err(error) => {
                self.unread.borrow_mut().push(Unanalyzed { path: self.path(file).clone(), reason: error.message });
                Text::default()
            }
        };
        self.texts.borrow_mut().entry(self.path(file).clone()).or_insert_with(read).clone()
    }

    /// The files of the same family of languages that mention a name.
    fn mentioning(&self, like: FileId, name: &str) -> Vec<FileId> {
        let mut files = self.graph.snapshot().mentioning(name);
        files.retain(|file| self.graph.family(*file) == self.graph.family(like));
        files
    }
}

/// Like [`select`], but in order of path and name.
pub fn select_with(analysis: &Analysis, scope: &Scope, wants_chains: bool) -> Result<Selection> {
    let deadline = Instant::now() + TIME_LIMIT;
    let check = || {
        let advice = "Narrow the change with scope `shallow` or a nearer base, or run the whole suite.";
        let late = || Error::limit(format!("the analysis was stopped after {} s. {advice}", TIME_LIMIT.as_secs()));
        if Instant::now() < deadline { analysis.check_cancelled() } else { Err(late()) }
    };
    let files = changes::read(analysis, scope)?;
    let mut selection =
        Selection { changed: files.iter().map(|file| file.path.clone()).collect(), ..Selection::default() };
    let files = changes::keep_source(analysis, files, &mut selection.unanalyzed)?;
    if files.is_empty() {
        return Ok(selection);
    }

    // The index parses the new texts meanwhile.
    let mut old_files = Vec::new();
    let snapshot = rayon::in_place_scope(|scope| {
        scope.spawn(|_| old_files = files.par_iter().map(|file| parsed(file, &file.old)).collect());
        index::wait_while(analysis, &check)
    })?;
    // A file can have been written again since the index read it.
    let is_behind = |file: &&ChangedFile| {
        snapshot.file(&file.path).map(|indexed| indexed.digest) != file.new.as_ref().map(Text::digest)
    };
    let new_files = files.iter().filter(is_behind).map(|file| parsed(file, &file.new));
    let graph_of = |snapshot| Graph::new(&analysis.workspace, Arc::new(snapshot));
    let (new_graph, old_graph) = (graph_of(snapshot.with(new_files)), graph_of(snapshot.with(old_files)));
    let texts = |text_of: fn(&ChangedFile) -> &Option<Text>| {
        files.iter().filter_map(|file| Some((file.path.clone(), text_of(file).clone()?))).collect()
    };
    let is_jvm = |file: &ChangedFile| gradle::applies_to(&file.path);
    let gradle = if files.iter().any(is_jvm) { Gradle::read(&new_graph) } else { Gradle::default() };
    let new = Side::new(analysis, new_graph, &gradle, texts(|file| &file.new));
    let old = Side::new(analysis, old_graph, &gradle, texts(|file| &file.old));

    let mut seeds = diff::Seeds::default();
    for file in &files {
        check()?;
        let doubt = seeds.add(&old, &new, &file.path, &selection.changed);
        selection.unanalyzed.extend(doubt.map(|reason| Unanalyzed { path: file.path.clone(), reason }));
    }

    let reached = reach::tests_reaching(&new, &seeds.new, wants_chains, &check)?;
    let mut tests = reached.tests;
    let changed_files = files.iter().filter_map(|file| new.graph.snapshot().id_of(file.path.as_str()));
    let remaining: BTreeSet<_> =
        changed_files.flat_map(|file| new.tests_of(file)).map(|test| new.spell(test).key()).collect();
    let still_exists = |test: &SelectedTest| match &test.name {
        _ if selection.changed.binary_search(&test.path).is_err() => true,
        Some(_) => remaining.contains(&test.key()),
        None => remaining.iter().any(|(path, ..)| *path == test.path),
    };
    tests.extend(reach::tests_reaching(&old, &seeds.old, wants_chains, &check)?.tests.into_iter().filter(still_exists));
    tests.retain(|test| files.iter().any(|file| gradle.can_see(&test.path, &file.path)));
    let mut declarations = reached.unreached;
    declarations.retain(|node| matches!(node, Node::Symbol(_)));
    if let Some(record) = coverage::record(analysis)? {
        tests = recorded::narrow(&record, [&new, &old], &seeds, tests, wants_chains)?;
        (selection.changed_functions, selection.is_by_record) = (recorded::changed_functions(&new, &seeds), true);
        declarations.retain(|node| match node {
            Node::Symbol(it) => record.is_executed(new.path(it.file), &new.graph.declaration(*it).qualified).is_none(),
            _ => true,
        });
    }
    selection.tests = without_repeats(tests);
    selection.unreached = declarations.into_iter().filter_map(|node| new.label(node)).collect();
    selection.unanalyzed.extend(new.unread.take());
    selection.unanalyzed.sort();
    Ok(selection)
}

fn parsed(file: &ChangedFile, text: &Option<Text>) -> (WorkPath, Option<Arc<IndexedFile>>) {
    (file.path.clone(), text.as_ref().map(|text| Arc::new(IndexedFile::of_text(file.path.clone(), text))))
}

/// A whole file stands for its tests, at the distance of the nearest.
fn without_repeats(mut tests: Vec<SelectedTest>) -> Vec<SelectedTest> {
    tests.sort_by(|a, b| (&a.path, &a.name, &a.scopes, a.distance).cmp(&(&b.path, &b.name, &b.scopes, b.distance)));
    tests.dedup_by(|later, first| {
        let is_repeat = later.path == first.path
            && (first.name.is_none() || later.name == first.name && later.scopes == first.scopes);
        if is_repeat {
            first.distance = first.distance.min(later.distance);
        }
        is_repeat
    });
    tests
}
