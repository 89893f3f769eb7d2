//! Parameters and local variables, and which of them a name refers to at a given place.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Evidence, Parsed};
use crate::query::{Mark, Slot};
use crate::tree::NodeId;

pub(super) struct Locals<'a> {
    /// In source order.
    pub all: Vec<Local>,
    /// The locals of each name in each scope, in source order.
    by_scope: FxHashMap<(NodeId, &'a str), Vec<u32>>,
    /// Lets most names skip the walk through their scopes.
    names: FxHashSet<&'a str>,
}

pub(super) struct Local {
    pub name: NodeId,
    pub is_parameter: bool,
    pub evidence: Evidence,
    /// It is given a value in more than one place.
    pub is_reassigned: bool,
    visible_from: u32,
}

impl<'a> Locals<'a> {
    pub fn new(parsed: &Parsed<'a>) -> Self {
        let tree = &parsed.tree;
        let marked_global = tree.ids().filter(|&node| parsed.has(node, Mark::Global));
        let globals: FxHashSet<_> = marked_global.map(|node| (parsed.scope_of(node), parsed.text(node))).collect();
        let mut locals = Locals { all: Vec::new(), by_scope: FxHashMap::default(), names: FxHashSet::default() };
        for (&pattern, bound) in &parsed.bound {
            let Some(scope) = parsed.scope_of(pattern).filter(|_| !parsed.declared.contains_key(&pattern)) else {
                continue;
            };
            let parts = [Some(pattern), bound.evidence.declared, bound.evidence.value];
            let end = parts.into_iter().flatten().map(|node| tree[node].span.end).max().unwrap_or_default();
            for name in names_in(parsed, pattern) {
                let text = parsed.text(name);
                let is_bound_alone = name != pattern && parsed.bound.contains_key(&name);
                if is_bound_alone
                    || text == "_"
                    || parsed.has(name, Mark::This)
                    || globals.contains(&(Some(scope), text))
                {
                    continue;
                }
                let same_name = locals.by_scope.entry((scope, text)).or_default();
                if let Some(&earlier) = same_name.last().filter(|_| bound.slot == Slot::Hoisted) {
                    locals.all[earlier as usize].is_reassigned = true;
                    continue;
                }
                same_name.push(locals.all.len() as u32);
                locals.names.insert(text);
                locals.all.push(Local {
                    name,
                    is_parameter: bound.slot == Slot::Parameter,
                    // The type and value of a pattern are not those of its parts.
                    evidence: if name == pattern { bound.evidence } else { Evidence::default() },
                    is_reassigned: false,
                    visible_from: if bound.slot == Slot::Hoisted { 0 } else { end },
                });
            }
        }
        locals
    }

    /// The index of the local that this name node refers to.
    pub fn resolve(&self, parsed: &Parsed<'a>, node: NodeId) -> Option<u32> {
        let (text, start) = (parsed.text(node), parsed.tree[node].span.start);
        if !self.names.contains(text) {
            return None;
        }
        parsed.scopes(node).filter_map(|scope| self.by_scope.get(&(scope, text))).find_map(|candidates| {
            // Only the first can be visible before its own name, by being hoisted.
            let begun = candidates.partition_point(|&index| self.all[index as usize].name <= node).max(1);
            candidates[..begun].iter().rev().copied().find(|&index| self.all[index as usize].visible_from <= start)
        })
    }
}

/// The names that a pattern binds: itself if it is a name, else those of its `@part`s.
pub(super) fn names_in(parsed: &Parsed<'_>, pattern: NodeId) -> Vec<NodeId> {
    let tree = &parsed.tree;
    let mut names = Vec::new();
    let mut node = pattern;
    while node < tree[pattern].after {
        if node != pattern && !parsed.has(node, Mark::Part) {
            node = tree[node].after;
            continue;
        }
        // A name that is also a keyword has that keyword as its only child.
        let is_name = tree.is_leaf(node) || tree[node].after == node + 2 && !tree[node + 1].named;
        if is_name
            && tree[node].named
            && parsed.text(node).starts_with(|first: char| first.is_alphabetic() || "_$`".contains(first))
        {
            names.push(node);
        }
        node += 1;
    }
    names
}
