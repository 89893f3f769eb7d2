//! Finds the name inside a declarator such as C's `*(*name[2])(int)` or `Type::name`.

use std::collections::btree_map::Entry;

use super::Parsed;
use crate::query::{Mark, Match, Slot};
use crate::tree::NodeId;

/// What one layer of a declarator, or all of them, says.
#[derive(Clone, Copy, Default)]
pub(super) struct Declarator {
    inner: NodeId,
    parameters: Option<NodeId>,
    owner: Option<NodeId>,
    value: Option<NodeId>,
}

impl Declarator {
    pub fn of(found: &Match<'_>) -> Self {
        Declarator {
            inner: found.node(Slot::Inner).unwrap_or_default(),
            parameters: found.node(Slot::Parameters),
            owner: found.node(Slot::Owner),
            value: found.node(Slot::Value),
        }
    }
}

impl Parsed<'_> {
    /// Files each declaration and local under its name instead of its outermost declarator.
    pub(super) fn unwrap_declarators(&mut self) {
        if self.declarators.is_empty() {
            return;
        }
        let mut by_node: Vec<_> = std::mem::take(&mut self.declared).into_iter().collect();
        // `TEST(Suite, Name) {…}` is a test, and not also a function named `TEST`.
        let tests: Vec<NodeId> =
            by_node.iter().map(|(_, declared)| declared.node).filter(|&node| self.has(node, Mark::Test)).collect();
        by_node.retain(|(_, declared)| declared.owner.is_some() || tests.binary_search(&declared.node).is_err());
        for (outer, mut declared) in by_node {
            let whole = if declared.kind.is_referable() {
                self.declarator(outer)
            } else {
                Declarator { inner: outer, ..Declarator::default() }
            };
            declared.parameters = declared.parameters.or(whole.parameters);
            declared.owner = declared.owner.or(whole.owner);
            declared.evidence.value = declared.evidence.value.or(whole.value);
            if let Entry::Vacant(entry) = self.declared.entry(whole.inner) {
                entry.insert(declared);
            }
        }
        for (outer, bound) in std::mem::take(&mut self.bound) {
            self.bound.insert(self.declarator(outer).inner, bound);
        }
    }

    /// The inner layers' parameters and owner win: they are nearest to the name.
    fn declarator(&self, outer: NodeId) -> Declarator {
        let mut whole = Declarator { inner: outer, ..Declarator::default() };
        while let Some(layer) = self.declarators.get(&whole.inner).filter(|layer| layer.inner > whole.inner) {
            whole = Declarator {
                inner: layer.inner,
                parameters: layer.parameters.or(whole.parameters),
                owner: layer.owner.or(whole.owner),
                value: whole.value.or(layer.value),
            };
        }
        whole
    }
}
