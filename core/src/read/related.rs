//! The callers of some declarations and a test to write the next one beside, from the graph alone.

use std::collections::{BTreeSet, VecDeque};

use pillion_analysis::graph::{self, Graph, Link};
use pillion_analysis::symbol::{self, Symbol};
use pillion_workspace::Result;
use pillion_workspace::words::first_of;
use serde::Serialize;

use crate::Call;

const LISTED_CALLERS: usize = 8;
/// How many declarations are looked through for a test.
const MAX_VISITED: usize = 60;

#[derive(Serialize)]
pub struct Related {
    /// As `path:line Name`, outside tests.
    callers: Vec<String>,
    /// As `path::Name`.
    test: Option<String>,
    #[serde(skip)]
    pub example: Option<Symbol>,
}

impl Related {
    pub fn of(call: &Call, symbols: &[&Symbol]) -> Result<Related> {
        let documents = Vec::from_iter(symbols.iter().map(|symbol| symbol.document.clone()));
        let graph = Graph::over(call, Some(pillion_analysis::index::wait(call)?), &documents)?;
        let own = symbols.iter().filter_map(|it| graph.symbol_at(it.path(), it.declaration().name_span.start));
        let own = Vec::from_iter(own);
        let users = own.iter().flat_map(|symbol| users_of(&graph, *symbol));
        let callers = users.filter(|user| !own.contains(user) && !is_test_code(&graph, *user)).map(|user| {
            let declaration = graph.declaration(user);
            format!("{}:{} {}", graph.path(user), declaration.start_line, declaration.qualified)
        });
        let example = nearest_test(&graph, &own).and_then(|test| {
            let document = call.workspace.try_read(graph.path(test)).ok()?;
            let outline = symbol::outline_of(call, &document);
            (outline.declarations.len() > test.index as usize).then_some(Symbol {
                document,
                outline,
                index: test.index,
            })
        });
        Ok(Related {
            callers: BTreeSet::from_iter(callers).into_iter().collect(),
            test: example.as_ref().map(Symbol::id),
            example,
        })
    }

    pub fn text(&self) -> String {
        let callers =
            if self.callers.is_empty() { "none seen".to_owned() } else { first_of(LISTED_CALLERS, &self.callers) };
        format!("callers: {callers}\n{}", if self.test.is_some() { "the nearest test:" } else { "no test is near" })
    }
}

fn users_of(graph: &Graph, symbol: graph::Symbol) -> Vec<graph::Symbol> {
    let is_unique = graph.snapshot().declaring(&graph.declaration(symbol).name).len() == 1;
    graph
        .uses(symbol)
        .into_iter()
        .filter(|it| is_unique || it.link != Link::ByName)
        .filter_map(|it| it.within)
        .collect()
}

fn is_test_code(graph: &Graph, symbol: graph::Symbol) -> bool {
    graph.snapshot()[symbol.file].is_test || graph.declaration(symbol).is_test
}

/// The shortest of those that are fewest calls away, in a file that is named like the code's if there is one.
fn nearest_test(graph: &Graph, own: &[graph::Symbol]) -> Option<graph::Symbol> {
    let stem = graph.path(*own.first()?).file_name().split('.').next()?;
    let (mut seen, mut pending) = (BTreeSet::from_iter(own.iter().copied()), VecDeque::from(own.to_vec()));
    while let Some(symbol) = pending.pop_front().filter(|_| seen.len() <= MAX_VISITED) {
        let users = users_of(graph, symbol);
        let tests = users.iter().filter_map(|user| graph.lineage(*user).find(|it| graph.declaration(*it).is_test));
        let rank = |test: &graph::Symbol| {
            (!graph.path(*test).file_name().contains(stem), graph.declaration(*test).span.range().len())
        };
        if let Some(test) = tests.min_by_key(rank) {
            return Some(test);
        }
        pending.extend(users.into_iter().filter(|user| seen.insert(*user)));
    }
    None
}
