//! The functions that a test depends on although its trace lacks them.

use std::collections::BTreeSet;

use crate::affected::Side;
use crate::graph::Symbol;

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

pub(super) fn called_by<'a>(side: &'a Side, caller: Symbol) -> impl Iterator<Item = Symbol> + 'a {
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
