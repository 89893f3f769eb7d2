//! The functions that a test depends on although its trace lacks them.

use std::collections::BTreeSet;

use pillion_syntax::Kind;
use pillion_workspace::pattern;

use crate::affected::Side;
use crate::graph::{Link, Symbol};
use crate::search::words_in;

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
            false => Some(vec![*symbol]).filter(|_| remembers(side, *symbol) || writes_shared_state(side, *symbol))?,
        };
        // In `get = once(build)`, the value names what fills it.
        let values = graph.uses(*symbol).into_iter().filter_map(|used| used.within);
        let values = values.filter(|it| matches!(graph.declaration(*it).kind, Kind::Variable | Kind::Constant));
        let (mut fillers, mut pending) = (BTreeSet::from([*symbol]), Vec::from_iter(values.chain([*symbol])));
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
