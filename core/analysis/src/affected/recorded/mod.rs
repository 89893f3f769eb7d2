//! Narrows the graph's selection by recorded coverage, and leaves to the graph each test whose record is in doubt.

mod caches;
mod drift;
mod frontier;
mod hidden;
mod intake;

use std::collections::{BTreeMap, BTreeSet};

use drift::Drift;
use frontier::Frontier;
pub use intake::{Intake, take_in};
use pillion_workspace::{Result, WorkPath};
use serde::Serialize;

use super::conventions::Naming;
use super::dependents::Node;
use super::diff::Seeds;
use super::suite::Test;
use super::{SelectedTest, Side};
use crate::Analysis;
use crate::coverage::{self, Doubt, Record, TestKey};

/// Why a test was chosen, where there is a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Reason {
    Executes,
    Reaches,
    NotRecorded,
    Outdated,
    DidNotPass,
    RunsUnseenCode,
}

impl Reason {
    pub fn as_str(self) -> &'static str {
        match self {
            Reason::Executes => "it executes",
            Reason::Reaches => "it is changed, or uses a change that is no function",
            Reason::NotRecorded => "it has no record",
            Reason::Outdated => "its record is older than a change on its path",
            Reason::DidNotPass => "it failed or was skipped",
            Reason::RunsUnseenCode => "it starts a process, or runs code that is not traced",
        }
    }
}

/// `by_graph` holds every test that the graph leads to.
pub(super) fn narrow(
    record: &Record,
    [new, old]: [&Side; 2],
    seeds: &Seeds,
    by_graph: Vec<SelectedTest>,
    wants_chains: bool,
) -> Result<Vec<SelectedTest>> {
    // For each recorded test: None if it is ruled out, else why the graph decides.
    let (mut doubts, mut chosen) = (BTreeMap::<&TestKey, Option<Reason>>::new(), Vec::new());
    let mut changed_files = BTreeSet::new();
    let mut spellings = Spellings { side: new, files: BTreeMap::new() };
    for tree in record.trees.iter().rev() {
        let mut drift = Drift::of(record, tree, new)?;
        let mut frontiers =
            [Frontier::of(record, tree, new, &seeds.new)?, Frontier::of(record, tree, old, &seeds.old)?];
        for (test, entry) in &tree.tests {
            if doubts.get(test).is_some_and(|doubt| *doubt != Some(Reason::Outdated)) {
                continue;
            }
            let doubt = match entry.doubt {
                _ if drift.touches(test, entry) => Some(Reason::Outdated),
                Some(Doubt::DidNotPass) => Some(Reason::DidNotPass),
                Some(Doubt::RunsUnseenCode) => Some(Reason::RunsUnseenCode),
                None => None,
            };
            let is_reached = frontiers.iter().any(|frontier| frontier.names(test));
            doubts.insert(test, is_reached.then_some(Reason::Reaches).or(doubt));
            let executed = frontiers.iter_mut().find_map(|frontier| frontier.chain_executed_by(entry));
            let is_as_recorded = !drift.files.contains(&test.0);
            changed_files.extend((!is_as_recorded).then_some(&test.0));
            if let Some((chain, found)) = executed.and_then(|chain| Some((chain, spellings.of(test, is_as_recorded)?)))
            {
                let (distance, chain) = (chain.len() as u32, if wants_chains { chain } else { Vec::new() });
                chosen.push(SelectedTest { distance, chain, why: Some(Reason::Executes), ..found });
            }
        }
    }
    // The graph knows better how near a test is.
    let distances: BTreeMap<TestKey, u32> = by_graph.iter().map(|test| (test.key(), test.distance)).collect();
    chosen.iter_mut().for_each(|test| test.distance = distances.get(&test.key()).copied().unwrap_or(test.distance));
    let executing: BTreeSet<TestKey> = chosen.iter().map(SelectedTest::key).collect();
    for test in by_graph.into_iter().filter(|test| !executing.contains(&test.key())) {
        match doubts.get(&test.key()).copied().unwrap_or(Some(Reason::NotRecorded)) {
            Some(reason) => chosen.push(SelectedTest { why: Some(reason), ..test }),
            // Each test of the file is recorded, so only those in doubt are wanted.
            None if test.name.is_none() => {
                let first = test.key();
                let own = doubts.range::<&TestKey, _>(&first..).take_while(|(other, _)| other.0 == test.path);
                for (other, why) in own.filter(|(other, why)| why.is_some() && !executing.contains(**other)) {
                    let with_way =
                        |found| SelectedTest { why: *why, distance: test.distance, chain: test.chain.clone(), ..found };
                    chosen.extend(spellings.of(other, !changed_files.contains(&other.0)).map(with_way));
                }
            }
            None => {}
        }
    }
    Ok(chosen)
}

/// Those of `tests` that have no record, or an outdated one.
pub fn unrecorded(analysis: &Analysis, mut tests: Vec<SelectedTest>) -> Result<Vec<SelectedTest>> {
    let Some(record) = coverage::record(analysis)? else { return Ok(tests) };
    Side::with_current(analysis, |side| {
        let mut holds = BTreeMap::<TestKey, bool>::new();
        for tree in &record.trees {
            let mut drift = Drift::of(&record, tree, side)?;
            tree.tests
                .iter()
                .for_each(|(test, entry)| *holds.entry(test.clone()).or_default() |= !drift.touches(test, entry));
        }
        tests.retain(|test| {
            let mut own =
                holds.range(test.key()..).take_while(|(other, _)| other.0 == test.path && test.name.is_none());
            holds.get(&test.key()) != Some(&true) || test.unit.is_none() && own.any(|(_, holds)| !holds)
        });
        Ok(tests)
    })
}

/// The changed functions outside tests, each with its file.
pub(super) fn changed_functions(side: &Side, seeds: &Seeds) -> Vec<(WorkPath, String)> {
    let symbols =
        seeds.new.iter().filter_map(|node| if let Node::Symbol(symbol) = node { Some(*symbol) } else { None });
    let functions = symbols.filter(|symbol| side.is_traceable(*symbol) && !side.is_test_code(symbol.file));
    functions.map(|symbol| (side.path(symbol.file).clone(), side.graph.declaration(symbol).qualified.clone())).collect()
}

/// Finds recorded tests among those that exist now.
struct Spellings<'a> {
    side: &'a Side<'a>,
    files: BTreeMap<WorkPath, BTreeMap<TestKey, SelectedTest>>,
}

impl Spellings<'_> {
    /// A name that only the runner knows holds while its file is as recorded. After that, the file stands for it.
    fn of(&mut self, test: &TestKey, is_as_recorded: bool) -> Option<SelectedTest> {
        let ((path, name, scopes), side) = (test, self.side);
        let file = side.graph.snapshot().id_of(path.as_str())?;
        let takes_any_name = matches!(side.conventions(file).naming, Naming::Title | Naming::Node);
        if takes_any_name && is_as_recorded {
            return Some(SelectedTest { scopes: scopes.clone(), ..SelectedTest::new(path.clone(), name.clone()) });
        }
        let spelled =
            || side.tests_of(file).into_iter().map(|test| side.spell(test)).map(|it| (it.key(), it)).collect();
        let known = self.files.entry(path.clone()).or_insert_with(spelled);
        let whole = side.spell(Test::File(file));
        known
            .get(test)
            .cloned()
            .or((known.is_empty() && takes_any_name || known.contains_key(&whole.key())).then_some(whole))
    }
}
