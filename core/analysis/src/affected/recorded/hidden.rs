//! The functions that a test depends on although its trace lacks them.

use std::collections::BTreeSet;

use pillion_syntax::Kind;
use pillion_workspace::pattern;

use crate::affected::Side;
use crate::graph::{Link, Symbol};

/// In one process a cache is filled by the first test that asks. Gives, for each cache among `executed`, the functions that
/// ask it and those that fill it.
pub fn caches(side: &Side, executed: &BTreeSet<Symbol>) -> Vec<(Vec<Symbol>, BTreeSet<Symbol>)> {
    let graph = &side.graph;
    let is_wrapped = |symbol: Symbol| {
        let declaration = graph.declaration(symbol);
        let wrapper = pattern!(r"(?i)^[\w.]*(?:cache|memo|once|lazy)");
        let value = declaration.signature.split_once('=').filter(|_| !declaration.kind.is_callable());
        declaration
            .decorators
            .iter()
            .map(String::as_str)
            .chain(value.map(|(_, value)| value.trim()))
            .any(|it| wrapper.is_match(it))
    };
    let cache = |symbol: &Symbol| {
        let askers = match is_wrapped(*symbol) {
            true => graph.uses(*symbol).into_iter().filter_map(|used| used.within).chain([*symbol]).collect(),
            false => Some(vec![*symbol]).filter(|_| writes_shared_state(side, *symbol))?,
        };
        let (mut fillers, mut pending) = (BTreeSet::from([*symbol]), vec![*symbol]);
        while let Some(caller) = pending.pop() {
            pending.extend(called_by(side, caller).filter(|it| executed.contains(it) && fillers.insert(*it)));
        }
        Some((askers, fillers))
    };
    executed.iter().filter_map(cache).collect()
}

/// JaCoCo misses a method whose first line throws. So whatever an executed one calls counts, and what that calls first.
pub fn add_throwing(side: &Side, executed: &mut BTreeSet<Symbol>) {
    let graph = &side.graph;
    let mut pending = Vec::from_iter(executed.iter().flat_map(|caller| called_by(side, *caller)));
    while let Some(symbol) = pending.pop() {
        if let Some(body) = graph.declaration(symbol).body.filter(|_| executed.insert(symbol)) {
            let text = side.text(symbol.file);
            let first =
                text.get(body.range()).and_then(|code| code.find(';')).map_or(body.end, |end| body.start + end as u32);
            let callees = graph.callees(symbol).into_iter().filter(|callee| callee.span.start < first);
            pending.extend(callees.flat_map(|callee| functions_behind(side, callee.symbol)));
        }
    }
}

fn called_by<'a>(side: &'a Side, caller: Symbol) -> impl Iterator<Item = Symbol> + 'a {
    side.graph.callees(caller).into_iter().flat_map(|callee| functions_behind(side, callee.symbol))
}

/// A function with its implementations, or a type's constructors.
fn functions_behind(side: &Side, symbol: Symbol) -> Vec<Symbol> {
    let graph = &side.graph;
    match graph.declaration(symbol).kind {
        kind if kind.is_type() => graph.descendants(symbol).filter(|member| graph.is_constructor(*member)).collect(),
        kind if kind.is_callable() => [vec![symbol], graph.implementations(symbol)].concat(),
        _ => Vec::new(),
    }
}

/// Whether it assigns to a variable of a module or a class, or puts something into one.
fn writes_shared_state(side: &Side, function: Symbol) -> bool {
    let (graph, declaration) = (&side.graph, side.graph.declaration(function));
    if !declaration.kind.is_callable() || declaration.is_test {
        return false;
    }
    let text = side.text(function.file);
    let code = text.get(declaration.span.range()).unwrap_or_default();
    let is_shared = |variable: Symbol| match graph.declaration(variable).kind {
        Kind::Variable | Kind::Constant => graph.is_top_level(variable),
        kind => kind == Kind::Field && graph.declaration(variable).signature.contains("static "),
    };
    let written = pattern!(
        r"([\w$#.]+)(?:(?:\[[^\n=]*\])? *(?:\?\?|\|\|)?=[^=>]|\.(?:set|setdefault|put|putIfAbsent|computeIfAbsent)\()"
    );
    let targets = written.captures_iter(code).filter_map(|found| found.get(1));
    let mut names =
        targets.flat_map(|it| pattern!(r"[\w$#]+").find_iter(it.as_str()).map(move |name| it.start() + name.start()));
    let names_shared = |offset: usize| {
        let meanings = graph.definitions_at(side.path(function.file), declaration.span.start + offset as u32);
        meanings.into_iter().any(|(variable, link)| link == Link::Resolved && is_shared(variable))
    };
    pattern!(r"(?m)^\s*(?:global \w|cls\.\w+(?:\[.*\])? *=[^=])").is_match(code) || names.any(names_shared)
}
