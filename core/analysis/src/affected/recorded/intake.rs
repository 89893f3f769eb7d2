//! Turns the traces of one run into records: lines become functions, and a runner's names become tests.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pillion_workspace::{Result, WorkPath};
use rustc_hash::FxHashMap;

use super::drift::{Drift, shape_of};
use super::{caches, hidden};
use crate::Analysis;
use crate::affected::changes::why_not_source;
use crate::affected::conventions::Naming;
use crate::affected::dependents::Node;
use crate::affected::gradle::Gradle;
use crate::affected::{SelectedTest, Side, reach};
use crate::coverage::trace::{ANYWHERE, Interval, TracedTest};
use crate::coverage::{self, Doubt, Entry, Key, OUTPUT, Record, Tree, content_of, key_of};
use crate::graph::{Graph, Symbol};
use crate::index::{self, FileId, Snapshot};

pub struct Intake<'a> {
    /// The files when the run began.
    pub snapshot: Arc<Snapshot>,
    /// One for each process.
    pub traces: Vec<Vec<Interval<WorkPath>>>,
    /// Whether a test passed. None if the runner said nothing of it.
    pub has_passed: &'a dyn Fn(&SelectedTest) -> Option<bool>,
    /// Those that did not pass, whether or not they left a trace.
    pub unpassed: Vec<TracedTest<WorkPath>>,
    /// Whether all the tests of a file were run.
    pub is_whole: &'a dyn Fn(&WorkPath) -> bool,
}

/// What one test executed: for each part, a position among the run's sets.
#[derive(Default)]
struct Traced {
    sets: BTreeSet<usize>,
    is_opaque: bool,
}

/// Gives how many tests it recorded.
pub fn take_in(analysis: &Analysis, intake: Intake) -> Result<usize> {
    let graph = Graph::new(&analysis.workspace, intake.snapshot.clone());
    let gradle = Gradle::read(&graph);
    let side = Side::new(analysis, graph, &gradle, FxHashMap::default());
    let mut reader = Reader {
        side: &side,
        sets: Vec::new(),
        tests: BTreeMap::new(),
        seen: BTreeSet::new(),
        packages: FxHashMap::default(),
    };
    intake.traces.iter().for_each(|trace| reader.read(trace, &intake));
    let unpassed = Vec::from_iter(intake.unpassed.iter().flat_map(|test| reader.identify(test, &BTreeSet::new())));
    unpassed.into_iter().for_each(|test| _ = reader.tests.entry(test).or_default());
    if reader.sets.is_empty() {
        return Ok(0);
    }
    reader.add_cached();

    let starters = reach::tests_reaching(&side, &[Node::Program].into(), false, &|| Ok(()))?.tests;
    let starters = BTreeSet::from_iter(starters.iter().map(SelectedTest::key));
    let (mut fresh, mut keys) = (Record::default(), FxHashMap::<Symbol, Key>::default());
    let mut key = |symbol: &Symbol| {
        *keys
            .entry(*symbol)
            .or_insert_with(|| key_of(side.path(symbol.file), &side.graph.declaration(*symbol).qualified))
    };
    let ids = Vec::from_iter(reader.sets.iter().map(|set| fresh.intern(&set.iter().map(&mut key).collect())));
    let mut tree = Tree { seen: reader.seen.iter().map(|file| side.path(*file).clone()).collect(), ..Tree::default() };
    for (test, Traced { sets, is_opaque }) in &reader.tests {
        let is_starter = starters.contains(&test.key()) || starters.contains(&(test.path.clone(), None, Vec::new()));
        let doubt = match (intake.has_passed)(test) {
            Some(false) => Some(Doubt::DidNotPass),
            _ if sets.is_empty() => Some(Doubt::DidNotPass),
            _ => (*is_opaque || is_starter).then_some(Doubt::RunsUnseenCode),
        };
        tree.tests.insert(test.key(), Entry { sets: sets.iter().map(|set| ids[*set]).collect(), doubt });
    }
    let (count, now) = (tree.tests.len(), index::wait(analysis)?);
    // An empty entry for a file says that none of its tests is unrecorded.
    let whole = BTreeSet::from_iter(reader.tests.keys().map(|test| &test.path).filter(|path| (intake.is_whole)(path)));
    let takes_any_name = |path: &&&WorkPath| {
        intake
            .snapshot
            .id_of(path.as_str())
            .is_some_and(|file| matches!(side.conventions(file).naming, Naming::Title | Naming::Node))
    };
    whole
        .iter()
        .filter(takes_any_name)
        .for_each(|path| _ = tree.tests.entry(((*path).clone(), None, Vec::new())).or_default());

    coverage::store(analysis).update(|record| {
        describe_files(&side, &now, record, &mut tree, &mut fresh);
        carry_forward(&side, record, &mut tree, &whole)?;
        fresh.trees.push(tree);
        record.merge(fresh);
        Ok(())
    })?;
    Ok(count)
}

/// A source file that is unsaved or was written during the run is left out, so that all in it counts as new.
fn describe_files(side: &Side, now: &Snapshot, record: &Record, tree: &mut Tree, fresh: &mut Record) {
    let (snapshot, unsaved) = (side.graph.snapshot(), side.analysis.workspace.unsaved());
    for file in snapshot.ids() {
        let (path, digest) = (side.path(file), snapshot[file].digest);
        let is_steady =
            now.file(path).is_some_and(|it| it.digest == digest) && unsaved.iter().all(|it| it.path != *path);
        let content = content_of(digest);
        if why_not_source(path).is_some() {
            let was_output = record.trees.iter().any(|tree| tree.files.get(path) == Some(&OUTPUT));
            let is_output = (was_output || !is_steady) && is_untracked(side.analysis, path);
            tree.files.insert(path.clone(), if is_output { OUTPUT } else { content });
        } else if is_steady && (record.shapes.contains_key(&content) || side.text(file).digest() == digest) {
            tree.files.insert(path.clone(), content);
            fresh.shapes.insert(content, record.shapes.get(&content).cloned().unwrap_or_else(|| shape_of(side, file)));
        }
    }
    let made = now
        .files()
        .map(|file| &file.path)
        .filter(|path| snapshot.file(path).is_none() && why_not_source(path).is_some());
    tree.files.extend(made.map(|path| (path.clone(), OUTPUT)));
}

fn is_untracked(analysis: &Analysis, path: &WorkPath) -> bool {
    analysis.git().is_none_or(|git| git.index().is_ok_and(|index| index.get(path).is_none()))
}

/// Moves to the new tree each record that still holds. The others stay, for the branches that they were made on.
fn carry_forward(side: &Side, record: &mut Record, tree: &mut Tree, whole: &BTreeSet<&WorkPath>) -> Result<()> {
    for index in (0..record.trees.len()).rev() {
        let older = &record.trees[index];
        let mut drift = Drift::of(record, older, side)?;
        let holding = older.tests.iter().filter(|(test, entry)| !drift.touches(test, entry));
        let (holding, older) = (Vec::from_iter(holding.map(|(test, _)| test.clone())), &mut record.trees[index]);
        older.tests.retain(|test, _| !whole.contains(&test.0) || tree.tests.contains_key(test));
        tree.seen.extend(older.seen.iter().filter(|_| !holding.is_empty()).cloned());
        for (test, entry) in holding.iter().filter_map(|test| older.tests.remove_entry(test)) {
            tree.tests.entry(test).or_insert(entry);
        }
    }
    Ok(())
}

struct Reader<'a> {
    side: &'a Side<'a>,
    sets: Vec<BTreeSet<Symbol>>,
    tests: BTreeMap<SelectedTest, Traced>,
    seen: BTreeSet<FileId>,
    /// The tests under each folder, by their runner's names.
    packages: FxHashMap<WorkPath, FxHashMap<String, Vec<(FileId, SelectedTest)>>>,
}

impl Reader<'_> {
    fn read(&mut self, trace: &[Interval<WorkPath>], intake: &Intake) {
        let (side, mut shared) = (self.side, BTreeSet::new());
        let id_of = |path: &WorkPath| side.graph.snapshot().id_of(path.as_str());
        let files: BTreeSet<FileId> =
            trace.iter().flat_map(|interval| interval.lines.keys()).filter_map(id_of).collect();
        let (mut own, mut is_opaque) = (Vec::new(), false);
        for interval in trace {
            let lines = interval.lines.iter().filter_map(|(path, lines)| Some((id_of(path)?, lines)));
            let mut set: BTreeSet<Symbol> =
                lines.flat_map(|(file, lines)| lines.iter().flat_map(move |line| holders(side, file, *line))).collect();
            if interval.tests.is_empty() {
                shared.append(&mut set);
                is_opaque |= interval.is_opaque;
                continue;
            }
            let mut tests = Vec::from_iter(interval.tests.iter().flat_map(|test| self.identify(test, &files)));
            if tests
                .first()
                .and_then(|test| id_of(&test.path))
                .is_some_and(|file| side.conventions(file).naming == Naming::ClassMethod)
            {
                // A class can be loaded without its tests being run.
                tests.retain(|test| (intake.has_passed)(test).is_some());
                hidden::add_throwing(side, &mut set);
            }
            own.extend(tests.into_iter().map(|test| (test, self.sets.len(), interval.is_opaque)));
            self.sets.push(set);
        }
        if !own.is_empty() {
            for (test, set, is_own_opaque) in own {
                let traced = self.tests.entry(test).or_default();
                traced.sets.extend([set, self.sets.len()]);
                traced.is_opaque |= is_opaque || is_own_opaque;
            }
            self.sets.push(shared);
            self.seen.extend(files);
        }
    }

    /// `files` are those that its process has code of.
    fn identify(
        &mut self,
        TracedTest { place, name }: &TracedTest<WorkPath>,
        files: &BTreeSet<FileId>,
    ) -> Vec<SelectedTest> {
        let side = self.side;
        if side.graph.snapshot().file(place).is_some() {
            let test = |(name, scopes): (&String, &[String])| SelectedTest {
                scopes: scopes.to_vec(),
                ..SelectedTest::new(place.clone(), Some(name.clone()))
            };
            return Vec::from_iter(name.split_last().map(test));
        }
        let known = self.packages.entry(place.clone()).or_insert_with(|| tests_under(side, place));
        // What a macro makes has a longer name than the source shows.
        let candidates = (0..=name.len()).rev().filter_map(|length| known.get(&name[..length].join("::")));
        let is_here = |(file, test): &&(FileId, SelectedTest)| match side.conventions(*file).naming {
            Naming::Function => test.path.parent().as_ref() == Some(place),
            _ => files.contains(file),
        };
        let found = candidates.map(|tests| Vec::from_iter(tests.iter().filter(is_here).map(|(_, test)| test.clone())));
        found.into_iter().find(|tests| !tests.is_empty()).unwrap_or_default()
    }

    fn add_cached(&mut self) {
        let side = self.side;
        let shares_process =
            |symbol: &&Symbol| !matches!(side.conventions(symbol.file).naming, Naming::Function | Naming::ModulePath);
        for (askers, fillers) in
            caches::among(side, &self.sets.iter().flatten().filter(shares_process).copied().collect())
        {
            let asking = Vec::from_iter(self.sets.iter().map(|set| askers.iter().any(|asker| set.contains(asker))));
            // Only what ran beside the cache can have filled it.
            let ran = |filler: &Symbol| self.sets.iter().zip(&asking).any(|(set, asks)| *asks && set.contains(filler));
            let fillers = fillers.into_iter().filter(ran).collect();
            for traced in self.tests.values_mut().filter(|traced| traced.sets.iter().any(|set| asking[*set])) {
                traced.sets.insert(self.sets.len());
            }
            self.sets.push(fillers);
        }
    }
}

/// A JVM test is found by its class, and any other by its modules and name.
fn tests_under(side: &Side, folder: &WorkPath) -> FxHashMap<String, Vec<(FileId, SelectedTest)>> {
    let mut tests: FxHashMap<String, Vec<_>> = FxHashMap::default();
    let prefix = if folder.is_root() { String::new() } else { format!("{folder}/") };
    for file in side.graph.snapshot().starting_with(&prefix) {
        let naming = side.conventions(file).naming;
        let is_nested = naming == Naming::Function && side.path(file).parent().as_ref() != Some(folder);
        if matches!(naming, Naming::Function | Naming::ModulePath | Naming::ClassMethod) && !is_nested {
            for test in side.tests_of(file).into_iter().map(|test| side.spell(test)) {
                let parts = test.scopes.iter().chain(test.name.iter().filter(|_| naming != Naming::ClassMethod));
                tests.entry(Vec::from_iter(parts.cloned()).join("::")).or_default().push((file, test));
            }
        }
    }
    tests
}

/// The functions and values that hold a line.
fn holders(side: &Side, file: FileId, line: i64) -> Vec<Symbol> {
    let outline = &side.graph.facts(file).outline;
    let declaration = |index: &u32| &outline.declarations[*index as usize];
    let indexes: Vec<u32> = if line == ANYWHERE {
        (0..outline.declarations.len() as u32).collect()
    } else {
        let holds = |index: &u32| i64::from(declaration(index).end_line) >= line;
        let started = outline.declarations.partition_point(|it| i64::from(it.start_line) <= line) as u32;
        let on_the_line = (0..started).rev().take_while(holds).last().unwrap_or(started);
        (on_the_line.saturating_sub(1)..started).flat_map(|index| outline.lineage(index)).filter(holds).collect()
    };
    let holds_code =
        |index: &u32| !declaration(index).kind.is_type() && declaration(index).kind != pillion_syntax::Kind::Module;
    indexes.into_iter().filter(holds_code).map(|index| Symbol { file, index }).collect()
}
