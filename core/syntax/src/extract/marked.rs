//! A parsed text that is kept to be asked about its tokens, and so may own its text.

use std::borrow::Cow;

use super::{Depth, Note, Parsed, is_code};
use crate::Span;
use crate::language::Grammar;
use crate::query::Mark;
use crate::tree::{NodeId, Tree};

pub(crate) struct Marked<'a> {
    source: Cow<'a, str>,
    pub tree: Tree,
    pub grammar: tree_sitter::Language,
    notes: Vec<Note>,
}

impl<'a> Marked<'a> {
    /// None for a text that is not worth parsing.
    pub fn new(grammar: &Grammar, source: Cow<'a, str>) -> Option<Self> {
        let Parsed { tree, grammar, notes, .. } = Parsed::new(grammar, &source, Depth::Tokens).ok()?;
        Some(Marked { source, tree, grammar, notes })
    }

    pub fn has(&self, node: NodeId, mark: Mark) -> bool {
        self.notes[node as usize].has(mark)
    }

    pub fn is_code(&self, offset: u32) -> bool {
        is_code(&self.tree, &self.notes, offset)
    }

    pub fn kind(&self, node: NodeId) -> &str {
        self.grammar.node_kind_for_id(self.tree[node].kind).unwrap_or_default()
    }

    pub fn text(&self, node: NodeId) -> &str {
        self.slice(self.tree[node].span)
    }

    pub fn slice(&self, span: Span) -> &str {
        self.source.get(span.range()).unwrap_or_default()
    }
}
