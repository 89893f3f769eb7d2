//! What has changed since some tests were recorded, and so which of them may take another path today.

use std::collections::BTreeSet;
use std::sync::Arc;

use pillion_syntax::{Import, Kind, UseKind};
use pillion_workspace::{Result, WorkPath, pattern};

use super::frontier::Frontier;
use crate::affected::Side;
use crate::affected::changes::{BUILD_FILE, why_not_source};
use crate::affected::dependents::Node;
use crate::affected::version::Version;
use crate::coverage::{Entry, Key, OUTPUT, Record, Shape, TestKey, Tree, content_of, hash, header_of, key_in};
use crate::graph::Symbol;
use crate::index::FileId;

const MAX_CACHED_SHAPES: usize = 2_000;

pub struct Drift<'a> {
    /// Those that were added, changed or deleted.
    pub files: BTreeSet<WorkPath>,
    frontier: Frontier<'a>,
    /// Where data or a build file has changed, which any code there may read.
    folders: BTreeSet<WorkPath>,
}

impl<'a> Drift<'a> {
    pub fn of(record: &'a Record, tree: &Tree, side: &'a Side<'a>) -> Result<Drift<'a>> {
        let snapshot = side.graph.snapshot();
        let (mut files, mut kept) = (BTreeSet::new(), 0);
        for file in snapshot.files() {
            let recorded = tree.files.get(&file.path);
            kept += usize::from(recorded.is_some());
            if recorded.is_none_or(|content| *content != OUTPUT && *content != content_of(file.digest)) {
                files.insert(file.path.clone());
            }
        }
        if kept < tree.files.len() {
            let gone = tree.files.iter().filter(|(path, content)| **content != OUTPUT && snapshot.file(path).is_none());
            files.extend(gone.map(|(path, _)| path.clone()));
        }

        let (mut seeds, mut gone, mut folders) = (BTreeSet::new(), Vec::new(), BTreeSet::new());
        let keys =
            |path: &WorkPath, shape: &Shape| Vec::from_iter(shape.declarations.iter().map(|it| key_in(path, it.0)));
        for path in &files {
            side.analysis.check_cancelled()?;
            let (none, before) = (Shape::default(), record.shape(tree, path));
            match (why_not_source(path), snapshot.id_of(path.as_str())) {
                (Some(why), _) => folders.extend(folder_reading(side, path, why)),
                (None, Some(file)) => gone.extend(compare(side, file, before.unwrap_or(&none), &mut seeds)),
                (None, None) => gone.extend(keys(path, before.unwrap_or(&none))),
            }
        }
        let is_beside_data = |path: &&WorkPath| folders.iter().any(|folder| path.is_within(folder));
        if folders.contains(&WorkPath::default()) {
            seeds.clear();
        } else {
            let shapes =
                tree.seen.iter().filter(is_beside_data).filter_map(|path| Some((path, record.shape(tree, path)?)));
            gone.extend(shapes.flat_map(|(path, shape)| keys(path, shape)));
        }
        let mut frontier = Frontier::of(record, tree, side, &seeds)?;
        frontier.add(gone);
        Ok(Drift { files, frontier, folders })
    }

    pub fn touches(&mut self, test: &TestKey, entry: &Entry) -> bool {
        self.folders.iter().any(|folder| test.0.is_within(folder))
            || self.frontier.names(test)
            || self.frontier.executed_by(entry).is_some()
    }
}

/// Of the file's text on this side.
pub fn shape_of(side: &Side, file: FileId) -> Arc<Shape> {
    let (indexed, cache) = (&side.graph.snapshot()[file], &side.analysis.host.shapes);
    if let Some(known) = cache.lock().get(&indexed.digest) {
        return known.clone();
    }
    let version = Version::of(side, &indexed.path);
    let declarations = version.declarations.iter().map(|(it, code)| (hash(&it.qualified), header_of(it), *code));
    let imports =
        version.imports.iter().map(|(key, import)| (hash(&import.module), hash(&serde_json::json!(key).to_string())));
    let mut shape =
        Shape { declarations: declarations.collect(), imports: imports.collect(), statements: version.statements };
    shape.declarations.sort_unstable();
    let (shape, is_true) = (Arc::new(shape), side.text(file).digest() == indexed.digest);
    let mut cache = cache.lock();
    if cache.len() >= MAX_CACHED_SHAPES {
        cache.clear();
    }
    cache.extend(is_true.then(|| (indexed.digest, shape.clone())));
    shape
}

/// Adds what is new in the file to `seeds`, and gives the declarations that it has lost.
fn compare(side: &Side, file: FileId, before: &Shape, seeds: &mut BTreeSet<Node>) -> Vec<Key> {
    let (graph, now, runs_on_load) = (&side.graph, shape_of(side, file), side.conventions(file).runs_on_load);
    let mut is_load_changed = before.statements != now.statements;
    for symbol in graph.symbols_of(file) {
        let name = hash(&graph.declaration(symbol).qualified);
        if !now.named(name).eq(before.named(name)) {
            seeds.insert(Node::Symbol(symbol));
            is_load_changed |= runs_on_load && calls_on_load(side, symbol, before);
        }
    }
    for (import, (module, whole)) in graph.facts(file).imports.iter().zip(&now.imports) {
        if before.imports.iter().all(|(_, other)| other != whole) {
            let is_first = before.imports.iter().all(|(other, _)| other != module);
            is_load_changed |= follow_import(side, file, import, is_first, seeds);
        }
    }
    seeds.extend(is_load_changed.then_some(Node::Loaded(file)));
    let lost = before.declarations.iter().filter(|(name, ..)| now.named(*name).next().is_none());
    lost.map(|(name, ..)| key_in(side.path(file), *name)).collect()
}

/// Whether loading the file may now run a function of the workspace that it did not.
fn calls_on_load(side: &Side, symbol: Symbol, before: &Shape) -> bool {
    let (graph, declaration) = (&side.graph, side.graph.declaration(symbol));
    let is_value = matches!(declaration.kind, Kind::Constant | Kind::Variable | Kind::Field);
    let is_local = graph.lineage(symbol).skip(1).any(|outer| !graph.declaration(outer).kind.is_type());
    let runs = |kind: UseKind| match is_value {
        true => matches!(kind, UseKind::Call | UseKind::Construct),
        false => kind == UseKind::Decorator && !before.has_header_of(declaration),
    };
    !is_local
        && (is_value || !declaration.decorators.is_empty())
        && graph.callees(symbol).iter().any(|it| runs(it.kind))
}

/// Adds the uses of what a new import brings, and says whether it changes what loading the file does.
fn follow_import(side: &Side, file: FileId, import: &Import, is_first: bool, seeds: &mut BTreeSet<Node>) -> bool {
    let graph = &side.graph;
    let Some(name) = graph.binding(file, import).filter(|name| *name != "_") else { return true };
    seeds.extend(graph.uses_named(file, name).map(|used| Node::around(&used)));
    if import.reexport || side.conventions(file).imports_are_exports {
        seeds.extend(side.uses_through(file, name));
    }
    let is_own = || !graph.files_loaded(file, &import.module, import.name.as_deref()).is_empty();
    is_first && import.within.is_none() && side.conventions(file).runs_on_load && is_own()
}

/// The nearest folder with code in it. None for a file that only people and other tools read.
fn folder_reading(side: &Side, path: &WorkPath, why: &str) -> Option<WorkPath> {
    let aside = pattern!(r"^\.|^docs?/|(?:^|/)[A-Z_-]+$|\.(?:md|rst|adoc|txt)$");
    if why != BUILD_FILE && aside.is_match(path.as_str()) && !pillion_syntax::is_test_path(path.as_str()) {
        return None;
    }
    let has_code = |folder: &WorkPath| {
        let inside = side.graph.snapshot().starting_with(&format!("{folder}/"));
        folder.is_root() || inside.into_iter().any(|file| why_not_source(side.path(file)).is_none())
    };
    path.and_above().skip(1).find(has_code)
}
