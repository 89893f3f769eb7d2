//! Chooses the files that a change may have broken, for servers that check only what they are asked about.

use std::collections::{BTreeSet, HashSet, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use pillion_syntax::{Family, Language, Span};
use pillion_workspace::servers::Dependents;
use pillion_workspace::words::first_of;
use pillion_workspace::{Document, Result, WorkPath};

use super::FileChange;
use super::interface::{self, Touched};
use crate::Analysis;
use crate::graph::{Graph, Symbol};
use crate::index::{FileId, Snapshot};
use crate::references::twins;
use crate::search::{Corpus, literal_pattern, word_pattern};

/// The files that name something the changes touch, then those that a changed type can travel on to.
/// Without `index`, or after `deadline`, the second kind is left unfinished.
pub fn of(
    analysis: &Analysis,
    changes: &[FileChange],
    index: impl FnOnce() -> Option<Arc<Snapshot>>,
    deadline: Option<Instant>,
) -> Dependents {
    let touched = interface::touched(changes);
    if touched.is_empty() {
        return Dependents::default();
    }
    let before = analysis.with_view(analysis.view.with(changes.iter().flat_map(FileChange::texts_before)));
    let mut dependents = Dependents::default();
    if let Err(error) = find(&before, changes, &touched, index, deadline, &mut dependents) {
        dependents
            .gaps
            .push(format!("what depends on this could not be followed: {}", error.message.trim_end_matches('.')));
    }
    let mut listed: BTreeSet<WorkPath> = changes.iter().flat_map(FileChange::paths).cloned().collect();
    dependents.linked.retain(|path| !listed.contains(path));
    dependents.near.retain(|path| listed.insert(path.clone()));
    dependents.far.retain(|path| listed.insert(path.clone()));
    dependents.near.sort_by_key(|path| !dependents.linked.contains(path));
    dependents
}

fn find(
    analysis: &Analysis,
    changes: &[FileChange],
    touched: &Touched,
    index: impl FnOnce() -> Option<Arc<Snapshot>>,
    deadline: Option<Instant>,
    dependents: &mut Dependents,
) -> Result<()> {
    let families: BTreeSet<Family> = changes.iter().filter_map(FileChange::family).collect();
    let is_related = |language: &Language| families.contains(&language.family);
    let mut files = Corpus::with_generated(analysis);
    // A script with no extension tells its language in its first line.
    files.retain(|path| Language::of_path(path.as_str()).map_or(Language::may_be_script(path.as_str()), is_related));
    let names: Vec<&str> = touched.declared.iter().chain(&touched.modules).map(String::as_str).collect();
    let is_source = |document: &Document| Language::of(document.path.as_str(), &document.text).is_some_and(is_related);
    let near = files.search(analysis, &word_pattern(&names)?, |document| Some(document).filter(is_source))?;
    dependents.near = near.matches.iter().map(|document| document.path.clone()).collect();
    dependents.gaps.extend((!near.skipped.is_empty()).then(|| format!("not searched: {}", first_of(3, &near.skipped))));

    let project = analysis.workspace.project()?;
    let Some(snapshot) = index() else {
        (dependents.linked, dependents.is_unfinished) = (dependents.near.iter().cloned().collect(), true);
        return Ok(());
    };
    // The index leaves generated files out.
    files.retain(|path| project.hides(path));
    let mut documents =
        files.search(analysis, &literal_pattern("")?, |document| Some(document).filter(is_source))?.matches;
    documents.extend(near.matches);
    let graph = Graph::over(analysis, Some(snapshot), &documents)?;
    let mut walk =
        Walk { analysis, graph: &graph, queue: VecDeque::new(), changed: HashSet::new(), reached: Vec::new() };
    walk.start(changes, touched, &dependents.near);
    while let Some(symbol) = walk.queue.pop_front() {
        if deadline.is_some_and(|deadline| Instant::now() > deadline) {
            dependents.is_unfinished = true;
            break;
        }
        walk.follow(symbol);
    }
    dependents.far = walk.reached;
    dependents.linked = dependents.far.iter().cloned().collect();
    dependents
        .gaps
        .extend(changes.iter().find_map(|change| behind_build(analysis, change, touched, &dependents.linked)));
    Ok(())
}

/// Goes from each declaration whose type may have changed to those that take their own type from it.
struct Walk<'a> {
    analysis: &'a Analysis,
    graph: &'a Graph,
    queue: VecDeque<Symbol>,
    changed: HashSet<Symbol>,
    /// The nearest first, some more than once.
    reached: Vec<WorkPath>,
}

impl Walk<'_> {
    fn start(&mut self, changes: &[FileChange], touched: &Touched, near: &[WorkPath]) {
        let graph = self.graph;
        let ids = |paths: Vec<&WorkPath>| -> Vec<FileId> {
            paths.into_iter().filter_map(|path| graph.snapshot().id_of(path.as_str())).collect()
        };
        let own = ids(changes.iter().flat_map(FileChange::paths).collect());
        for &file in &own {
            let symbols = graph.symbols_of(file).filter(|it| touched.declared.contains(&graph.declaration(*it).name));
            symbols.for_each(|symbol| self.mark(symbol));
            if !touched.modules.is_empty() {
                self.reach_importers(file);
            }
        }
        // An import that now brings something else changes the type of what is made of it.
        for file in own.into_iter().chain(ids(near.iter().collect())) {
            let facts = graph.facts(file);
            for used in facts.uses.iter().filter(|used| touched.rebound.contains(&facts.names[used.name])) {
                self.pass_on(file, used.within, facts.span_of(used));
            }
        }
    }

    fn follow(&mut self, symbol: Symbol) {
        let graph = self.graph;
        self.reached.extend(graph.imports_of(symbol).into_iter().map(|(path, _)| path));
        for used in graph.uses(symbol) {
            self.pass_on(used.file, used.within.map(|within| within.index), used.span);
        }
        if !graph.declaration(symbol).kind.is_type() {
            self.reached.extend(graph.implementations(symbol).into_iter().map(|other| graph.path(other).clone()));
        }
    }

    /// Marks the declarations around a use, up to one whose type does not show what is inside it.
    fn pass_on(&mut self, file: FileId, within: Option<u32>, used: Span) {
        let (graph, indexed) = (self.graph, &self.graph.snapshot()[file]);
        if self.reached.last() != Some(&indexed.path) {
            self.reached.push(indexed.path.clone());
        }
        let Some(index) = within else {
            // Code outside every declaration can be an export itself, as in `module.exports = { unit: unit() }`.
            let is_module = graph.facts(file).outline.declarations.iter().any(|declared| declared.exported);
            return if is_module {
            } else {
                self.reach_importers(file)
            };
        };
        let around: Vec<Symbol> = graph.lineage(Symbol { file, index }).collect();
        if self.changed.contains(&around[0]) {
            return;
        }
        let text = self.analysis.view.try_read(&indexed.path).map(|document| document.text);
        let is_hidden = |text| interface::is_hidden(indexed.language, graph.facts(file), text, used);
        if !text.as_ref().is_ok_and(is_hidden) {
            around.into_iter().for_each(|symbol| self.mark(symbol));
        }
    }

    fn mark(&mut self, symbol: Symbol) {
        let declaration = self.graph.declaration(symbol);
        if declaration.kind.is_referable() && !declaration.is_test && self.changed.insert(symbol) {
            self.queue.push_back(symbol);
        }
    }

    fn reach_importers(&mut self, file: FileId) {
        let snapshot = self.graph.snapshot();
        self.reached.extend(self.graph.importers(file).iter().map(|importer| snapshot[*importer].path.clone()));
    }
}

/// Another package sees this one through its built declarations, unless its settings lead to the source.
fn behind_build(
    analysis: &Analysis,
    change: &FileChange,
    touched: &Touched,
    linked: &BTreeSet<WorkPath>,
) -> Option<String> {
    let package = twins::package_of(analysis, &change.path).filter(|_| change.family() == Some(Family::JavaScript))?;
    let sees_source = |path: &WorkPath| {
        let folders = path.and_above().skip(1);
        let settings =
            folders.flat_map(|it| ["tsconfig.json", "tsconfig.base.json"].map(|name| it.join(name))).flatten();
        let mut texts = settings.filter_map(|path| analysis.view.try_read(&path).ok());
        texts.any(|it| {
            ["\"paths\"", "\"references\""].iter().any(|key| it.text.contains(key))
                && it.text.contains(package.file_name())
        })
    };
    let is_outside = |path: &&WorkPath| twins::package_of(analysis, path).as_ref() != Some(&package);
    let behind: Vec<&WorkPath> = linked.iter().filter(is_outside).filter(|path| !sees_source(path)).collect();
    let names: Vec<&str> = touched.declared.iter().map(String::as_str).collect();
    let built = behind.first().and_then(|_| twins::built_declarations(analysis, &change.path, &names).pop())?;
    Some(format!("{}, which sees this through {} until that is built again", first_of(3, behind), built.path))
}
