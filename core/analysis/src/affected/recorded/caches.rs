//! Finds the code whose result outlasts the test that ran it.

use std::collections::BTreeSet;

use pillion_syntax::Kind;
use pillion_workspace::pattern;

use super::hidden::called_by;
use crate::affected::Side;
use crate::graph::{Link, Symbol};
use crate::search::words_in;

/// In one process a cache is filled by the first test that asks. Gives, for each cache among `executed`, the functions that
/// ask it and those that fill it.
pub fn among(side: &Side, executed: &BTreeSet<Symbol>) -> Vec<(Vec<Symbol>, BTreeSet<Symbol>)> {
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
        let has_wrapper = is_wrapped(*symbol);
        if !(has_wrapper || remembers(side, *symbol) || writes_shared_state(side, *symbol)) {
            return None;
        }
        let users = Vec::from_iter(graph.uses(*symbol).into_iter().filter_map(|used| used.within));
        let askers = users.iter().filter(|_| has_wrapper).chain([symbol]).copied().collect();
        // In `get = once(build)`, the value names what fills it.
        let values =
            users.into_iter().filter(|it| matches!(graph.declaration(*it).kind, Kind::Variable | Kind::Constant));
        let (mut fillers, mut pending) = (BTreeSet::from([*symbol]), Vec::from_iter(values.chain([*symbol])));
        while let Some(caller) = pending.pop() {
            pending.extend(called_by(side, caller).filter(|it| executed.contains(it) && fillers.insert(*it)));
        }
        Some((askers, fillers))
    };
    executed.iter().filter_map(cache).collect()
}

/// Whether it reads a field, a closure's variable or a default argument before that is set. The object may be one that
/// tests share.
fn remembers(side: &Side, symbol: Symbol) -> bool {
    let declaration = side.graph.declaration(symbol);
    if declaration.is_test || declaration.kind.is_type() || side.graph.is_constructor(symbol) {
        return false;
    }
    let code_of =
        |it: Symbol| side.text(it.file).get(side.graph.declaration(it).span.range()).unwrap_or_default().to_owned();
    let is_field = |name: &str| name.starts_with("this.") || name.starts_with("self.");
    let is_tested = |code: &str, name: &str| {
        code.lines().any(|line| pattern!(r"\bif\b").is_match(line) && words_in(line, name).next().is_some())
    };
    let code = code_of(symbol);
    let sets_itself = assignments(&code).any(|Assignment { target, before, is_conditional }| {
        let since_declared = words_in(before, target).next().map_or("", |first| &before[first.start..]);
        let outlasts_call = pattern!(r"=>|\b(?:function|nonlocal)\b").is_match(since_declared)
            || since_declared.strip_prefix(target).is_some_and(|rest| rest.starts_with("={}"));
        match is_field(target) {
            true => is_conditional || !since_declared.is_empty(),
            false => !target.contains('.') && outlasts_call && (is_conditional || is_tested(before, target)),
        }
    });
    let sets_for_it = |helper: Symbol| {
        !side.graph.is_constructor(helper)
            && side.graph.owners(helper) == side.graph.owners(symbol)
            && assignments(&code_of(helper)).any(|it| is_field(it.target) && is_tested(&code, it.target))
    };
    sets_itself || side.graph.is_member(symbol) && called_by(side, symbol).any(sets_for_it)
}

struct Assignment<'a> {
    /// Without its key.
    target: &'a str,
    before: &'a str,
    /// As with `??=`.
    is_conditional: bool,
}

fn assignments(code: &str) -> impl Iterator<Item = Assignment<'_>> {
    let written = pattern!(
        r"([\w$#.]+)(?:(?:\[[^\n=]*\])? *(\?\?|\|\|)?=[^=>]|\.(?:set|(setdefault)|put|putIfAbsent|computeIfAbsent)\()"
    );
    written.captures_iter(code).filter_map(|found| {
        let (target, is_conditional) = (found.get(1)?, found.get(2).or(found.get(3)).is_some());
        Some(Assignment { target: target.as_str(), before: &code[..target.start()], is_conditional })
    })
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
    let mut names = assignments(code)
        .flat_map(|it| pattern!(r"[\w$#]+").find_iter(it.target).map(move |name| it.before.len() + name.start()));
    let names_shared = |offset: usize| {
        let meanings = graph.definitions_at(side.path(function.file), declaration.span.start + offset as u32);
        meanings.into_iter().any(|(variable, link)| link == Link::Resolved && is_shared(variable))
    };
    pattern!(r"(?m)^\s*(?:global \w|cls\.\w+(?:\[.*\])? *=[^=])").is_match(code) || names.any(names_shared)
}
