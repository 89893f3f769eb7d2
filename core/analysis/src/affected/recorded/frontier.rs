//! Follows the graph from some changes only as far as the first functions that coverage can speak for.

use std::collections::{BTreeSet, VecDeque};

use pillion_syntax::Kind;
use pillion_workspace::{Result, WorkPath};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::affected::Side;
use crate::affected::dependents::Node;
use crate::affected::implicit::has_active_decorator;
use crate::affected::suite::Test;
use crate::coverage::{Entry, Key, Record, TestKey, Tree, key_of};
use crate::graph::Symbol;

pub struct Frontier<'a> {
    record: &'a Record,
    side: &'a Side<'a>,
    /// Each node that was met, with the position of the one before it.
    nodes: Vec<(Node, Option<usize>)>,
    /// A test that executes one of these could notice the changes. Each has its position, if it has a node.
    functions: FxHashMap<Key, usize>,
    /// The tests that the graph leads to with no such function between.
    tests: FxHashSet<TestKey>,
    whole_files: FxHashSet<WorkPath>,
    /// For each set that was looked at, the nearest of `functions` in it.
    nearest: FxHashMap<u64, Option<usize>>,
}

impl<'a> Frontier<'a> {
    pub fn of(record: &'a Record, tree: &Tree, side: &'a Side<'a>, seeds: &BTreeSet<Node>) -> Result<Frontier<'a>> {
        let (nodes, functions, tests, whole_files, nearest) = Default::default();
        let mut frontier = Frontier { record, side, nodes, functions, tests, whole_files, nearest };
        let (mut seen, mut packages) = (FxHashSet::from_iter(seeds.iter().copied()), Vec::new());
        let mut pending = VecDeque::from_iter(seeds.iter().map(|seed| (*seed, None)));
        while let Some((node, previous)) = pending.pop_front() {
            side.analysis.check_cancelled()?;
            let position = frontier.nodes.len();
            frontier.nodes.push((node, previous));
            match node {
                Node::Test(Test::File(file)) => _ = frontier.whole_files.insert(side.path(file).clone()),
                Node::Test(test) => _ = frontier.tests.insert(side.spell(test).key()),
                Node::PackageTests(package) => packages.push(package),
                Node::Symbol(symbol) if side.graph.declaration(symbol).kind.is_callable() => {
                    let key = key_of(side.path(symbol.file), &side.graph.declaration(symbol).qualified);
                    frontier.functions.entry(key).or_insert(position);
                    if frontier.speaks_for(tree, symbol, key) {
                        continue;
                    }
                }
                _ => {}
            }
            let further = side.dependents(node, previous.is_none()).into_iter().filter(|edge| seen.insert(edge.to));
            pending.extend(further.map(|edge| (edge.to, Some(position))));
        }
        frontier.tests.extend(side.tests_of_packages(&packages).into_iter().flatten().map(|test| test.key()));
        Ok(frontier)
    }

    /// For functions that are gone.
    pub fn add(&mut self, functions: impl IntoIterator<Item = Key>) {
        functions.into_iter().for_each(|key| _ = self.functions.entry(key).or_insert(usize::MAX));
    }

    pub fn names(&self, test: &TestKey) -> bool {
        self.whole_files.contains(&test.0) || self.tests.contains(test)
    }

    /// The position of the nearest function that the test executed.
    pub fn executed_by(&mut self, entry: &Entry) -> Option<usize> {
        let Frontier { record, functions, nearest, .. } = self;
        let nearest_in = |id: &u64| {
            let set = record.sets.get(id)?;
            match functions.len() < set.len() / 8 {
                true => functions.iter().filter(|(key, _)| set.binary_search(key).is_ok()).map(|(_, at)| *at).min(),
                false => set.iter().filter_map(|key| functions.get(key)).copied().min(),
            }
        };
        entry.sets.iter().filter_map(|id| *nearest.entry(*id).or_insert_with(|| nearest_in(id))).min()
    }

    /// From that function to the change.
    pub fn chain_executed_by(&mut self, entry: &Entry) -> Option<Vec<String>> {
        let way = std::iter::successors(Some(self.executed_by(entry)?), |position| self.nodes[*position].1);
        Some(way.filter_map(|position| self.side.label(self.nodes[position].0)).collect())
    }

    /// Whether only the tests that executed it can notice a change in it.
    fn speaks_for(&self, tree: &Tree, function: Symbol, key: Key) -> bool {
        let (path, declaration) = (self.side.path(function.file), self.side.graph.declaration(function));
        // A decorator may compile it, or run it where no instrument is.
        let is_plain = || {
            !has_active_decorator(declaration) || self.record.sets.values().any(|set| set.binary_search(&key).is_ok())
        };
        self.side.is_traceable(function)
            && tree.seen.contains(path)
            && self.record.shape(tree, path).is_some_and(|shape| shape.has_header_of(declaration))
            && is_plain()
    }
}

impl Side<'_> {
    /// Whether it is a function that has no effect but by running in a test's process.
    pub(super) fn is_traceable(&self, symbol: Symbol) -> bool {
        let declaration = self.graph.declaration(symbol);
        let is_macro = |outer: Symbol| matches!(self.graph.declaration(outer).kind, Kind::Macro | Kind::Invocation);
        declaration.kind.is_callable()
            && declaration.body.is_some()
            && !declaration.is_test
            && !pillion_workspace::pattern!(r"^[^(]*\b(?:const (?:\w+ )*fn|inline (?:\w+ )*fun)\b")
                .is_match(&declaration.signature)
            && !self.graph.lineage(symbol).any(is_macro)
    }
}
