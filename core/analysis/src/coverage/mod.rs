//! Which functions each test was seen to execute. [`crate::affected`] chooses tests by it, and takes new traces in.

mod store;
pub mod trace;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pillion_syntax::Declaration;
use pillion_workspace::{Digest, Result, WorkPath};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
pub use store::Store;

use crate::Analysis;

/// Each costs every selection a comparison.
const MAX_TREES: usize = 8;

/// A hash of a function's file and qualified name. Overloads share one.
pub type Key = u64;
/// A test's file, its name unless it stands for the whole file, and its suites.
pub type TestKey = (WorkPath, Option<String>, Vec<String>);

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Record {
    /// The oldest first. A test that has changed can be in several, one for each branch.
    pub(crate) trees: Vec<Tree>,
    /// By the content of their files.
    pub(crate) shapes: BTreeMap<u64, Arc<Shape>>,
    /// Sorted, and named by their hashes, so that what runs as a process loads is stored once.
    pub(crate) sets: BTreeMap<u64, Arc<Vec<Key>>>,
}

/// The tests that ran on one state of the files.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tree {
    /// Each with a hash of its content, or [`OUTPUT`].
    pub files: BTreeMap<WorkPath, u64>,
    /// The files that an instrument reported on. Of any other, silence proves nothing.
    pub seen: BTreeSet<WorkPath>,
    pub tests: BTreeMap<TestKey, Entry>,
}

/// Stands for the content of a file that the tests themselves write.
pub(crate) const OUTPUT: u64 = 0;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub sets: BTreeSet<u64>,
    pub doubt: Option<Doubt>,
}

/// Why a test may execute more than it was seen to.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Doubt {
    DidNotPass,
    RunsUnseenCode,
}

/// What is needed to tell later which parts of a file have changed, without its text.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Shape {
    /// Sorted. For each declaration, hashes of its name, of its header and of all its own code.
    pub declarations: Vec<(u32, u32, u64)>,
    pub statements: Vec<u64>,
    /// For each import, hashes of its module and of all of it.
    pub imports: Vec<(u32, u32)>,
}

/// None until something is recorded.
pub fn record(analysis: &Analysis) -> Result<Option<Arc<Record>>> {
    Ok(Some(store(analysis).load()?).filter(|record| !record.trees.is_empty()))
}

pub fn store(analysis: &Analysis) -> &Store {
    let workspace = &analysis.workspace;
    analysis.host.coverage.get_or_init(|| Store::of(&workspace.shared_state_folder(), &workspace.root, analysis.git()))
}

/// `path::name`.
pub fn name_of((path, name, _): &TestKey) -> String {
    name.as_ref().map_or(path.to_string(), |name| format!("{path}::{name}"))
}

impl Record {
    /// For each of a file's declarations, the tests that executed it when they last ran. None where the record cannot tell.
    pub fn tests_executing(&self, path: &WorkPath, declarations: &[&Declaration]) -> Vec<Option<Vec<&TestKey>>> {
        let (first, mut executing) = (key_in(path, 0), FxHashMap::<Key, Vec<&TestKey>>::default());
        for (test, entry) in self.latest() {
            let sets = entry.sets.iter().filter_map(|id| self.sets.get(id));
            let own = sets.flat_map(|set| {
                set[set.partition_point(|key| *key < first)..].iter().take_while(|key| *key >> 32 == first >> 32)
            });
            BTreeSet::from_iter(own).into_iter().for_each(|key| executing.entry(*key).or_default().push(test));
        }
        let tests = |Declaration { qualified, kind, body, is_test, .. }: &Declaration| {
            let is_known = kind.is_callable() && body.is_some() && !is_test && self.knows(path, qualified);
            is_known.then(|| executing.get(&key_of(path, qualified)).cloned().unwrap_or_default())
        };
        declarations.iter().copied().map(tests).collect()
    }

    /// None where the record cannot tell.
    pub fn is_executed(&self, path: &WorkPath, qualified: &str) -> Option<bool> {
        let key = key_of(path, qualified);
        self.knows(path, qualified).then(|| self.sets.values().any(|set| set.binary_search(&key).is_ok()))
    }

    fn knows(&self, path: &WorkPath, qualified: &str) -> bool {
        let has_it =
            |tree: &Tree| self.shape(tree, path).is_some_and(|shape| shape.named(hash(qualified)).next().is_some());
        self.trees.iter().any(|tree| tree.seen.contains(path) && has_it(tree))
    }

    pub fn test_count(&self) -> usize {
        self.latest().iter().filter(|(test, entry)| test.1.is_some() || !entry.sets.is_empty()).count()
    }

    /// The files that hold its tests.
    pub fn test_files(&self) -> BTreeSet<&WorkPath> {
        self.trees.iter().flat_map(|tree| tree.tests.keys()).map(|(path, ..)| path).collect()
    }

    /// One of its source files that is absent, if most of them are.
    pub fn foreign_file(&self, exists: impl Fn(&WorkPath) -> bool) -> Option<&WorkPath> {
        let sources = BTreeSet::from_iter(self.trees.iter().flat_map(|tree| &tree.seen).chain(self.test_files()));
        let absent = Vec::from_iter(sources.iter().copied().filter(|path| !exists(path)));
        absent.first().copied().filter(|_| absent.len() * 2 >= sources.len())
    }

    /// Takes in another's tests, which count as the newer.
    pub fn merge(&mut self, other: Record) {
        self.shapes.extend(other.shapes);
        self.sets.extend(other.sets);
        for mut tree in other.trees {
            for same in self.trees.extract_if(.., |own| own.has_files_of(&tree)).collect::<Vec<_>>() {
                tree.seen.extend(same.seen);
                tree.files.extend(same.files.into_iter().filter(|(_, content)| *content == OUTPUT));
                same.tests.into_iter().for_each(|(test, entry)| _ = tree.tests.entry(test).or_insert(entry));
            }
            self.trees.push(tree);
        }
        self.trees.retain(|tree| !tree.tests.is_empty());
        while self.trees.len() > MAX_TREES {
            let worth = |index: &usize| self.trees[*index].tests.values().filter(|it| it.doubt.is_none()).count();
            self.trees.remove((0..self.trees.len() - 1).min_by_key(worth).unwrap_or_default());
        }
        let contents: FxHashSet<&u64> = self.trees.iter().flat_map(|tree| tree.files.values()).collect();
        self.shapes.retain(|content, _| contents.contains(content));
        let entries = self.trees.iter().flat_map(|tree| tree.tests.values());
        let sets: FxHashSet<&u64> = entries.flat_map(|entry| &entry.sets).collect();
        self.sets.retain(|id, _| sets.contains(id));
    }

    pub(crate) fn shape(&self, tree: &Tree, path: &WorkPath) -> Option<&Shape> {
        self.shapes.get(tree.files.get(path)?).map(Arc::as_ref)
    }

    pub(crate) fn intern(&mut self, set: &BTreeSet<Key>) -> u64 {
        let id = content_of(Digest::of(&Vec::from_iter(set.iter().flat_map(|key| key.to_le_bytes()))));
        self.sets.entry(id).or_insert_with(|| Arc::new(set.iter().copied().collect()));
        id
    }

    fn latest(&self) -> BTreeMap<&TestKey, &Entry> {
        self.trees.iter().flat_map(|tree| &tree.tests).collect()
    }
}

impl Tree {
    fn has_files_of(&self, other: &Tree) -> bool {
        let is_within = |one: &Tree, other: &Tree| {
            let has = |path, content: u64| other.files.get(path).is_some_and(|it| *it == content || *it == OUTPUT);
            one.files.iter().all(|(path, content)| *content == OUTPUT || has(path, *content))
        };
        is_within(self, other) && is_within(other, self)
    }
}

impl Shape {
    pub fn named(&self, name: u32) -> impl Iterator<Item = &(u32, u32, u64)> {
        let first = self.declarations.partition_point(|(other, ..)| *other < name);
        self.declarations[first..].iter().take_while(move |(other, ..)| *other == name)
    }

    pub fn has_header_of(&self, declaration: &Declaration) -> bool {
        self.named(hash(&declaration.qualified)).any(|(_, header, _)| *header == header_of(declaration))
    }
}

pub(crate) fn key_of(path: &WorkPath, qualified: &str) -> Key {
    key_in(path, hash(qualified))
}

pub(crate) fn key_in(path: &WorkPath, name: u32) -> Key {
    u64::from(hash(path.as_str())) << 32 | u64::from(name)
}

pub(crate) fn header_of(Declaration { signature, decorators, kind, exported, .. }: &Declaration) -> u32 {
    hash(&format!("{kind} {exported} {signature} {}", decorators.join(" ")))
}

pub(crate) fn content_of(digest: Digest) -> u64 {
    digest.0[..8].iter().fold(0, |number, byte| number << 8 | u64::from(*byte))
}

pub(crate) fn hash(text: &str) -> u32 {
    content_of(Digest::of(text.as_bytes())) as u32
}
