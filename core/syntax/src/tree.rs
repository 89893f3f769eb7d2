//! A parse tree laid out as one array in source order, so that no walk of it recurses and a parent is one step away.

use std::ops::{ControlFlow, Index};

use tree_sitter::{ParseOptions, ParseState, Parser};

use crate::Span;

#[derive(Debug, thiserror::Error)]
pub enum NotParsed {
    #[error("larger than {} MiB", MAX_SOURCE_BYTES >> 20)]
    TooLarge,
    #[error("minified")]
    Minified,
    #[error("parsing took over {MAX_PARSE_SECONDS} s")]
    TooSlow,
    #[error(transparent)]
    Grammar(#[from] tree_sitter::LanguageError),
}

pub(crate) const MAX_SOURCE_BYTES: usize = 4 << 20;
const MAX_DEPTH: usize = 1000;
const MAX_PARSE_SECONDS: u64 = 10;
/// Text of some size whose lines are this long on average was not written by hand.
const MINIFIED_LINE_BYTES: usize = 1000;
const MINIFIED_MIN_BYTES: usize = 20_000;

pub(crate) type NodeId = u32;

#[derive(Default)]
pub(crate) struct Tree {
    /// The root is first, and a node's descendants follow it.
    pub nodes: Vec<Node>,
    /// Nodes that the parser skipped or made up, in source order.
    pub errors: Vec<NodeId>,
    pub cut: Option<String>,
}

#[derive(Clone, Copy)]
pub(crate) struct Node {
    pub kind: u16,
    /// Its field in its parent, or 0.
    pub field: u16,
    pub named: bool,
    /// A comment or the like, which can stand anywhere.
    pub extra: bool,
    pub span: Span,
    pub parent: NodeId,
    /// The first node that is not a descendant.
    pub after: NodeId,
}

impl Tree {
    /// Fails with the reason why the text is not worth parsing.
    pub fn parse(language: &tree_sitter::Language, source: &str) -> Result<Tree, NotParsed> {
        if source.len() > MAX_SOURCE_BYTES {
            return Err(NotParsed::TooLarge);
        }
        let bytes = source.as_bytes();
        let line_count = memchr::memchr_iter(b'\n', bytes).count() + 1;
        if bytes.len() > MINIFIED_MIN_BYTES && bytes.len() / line_count > MINIFIED_LINE_BYTES {
            return Err(NotParsed::Minified);
        }
        let mut parser = Parser::new();
        parser.set_language(language)?;
        let is_late = deadline();
        let mut progress = |_: &ParseState| {
            if is_late() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        let options = ParseOptions::new().progress_callback(&mut progress);
        let tree = parser
            .parse_with_options(&mut |offset, _| bytes.get(offset..).unwrap_or_default(), None, Some(options))
            .ok_or(NotParsed::TooSlow)?;
        Ok(Tree::flatten(&tree))
    }

    /// How much of the text the parser could not read.
    pub fn damage(&self) -> usize {
        self.errors.iter().map(|&error| self[error].span.range().len() + 1).sum()
    }

    pub fn ids(&self) -> std::ops::Range<NodeId> {
        0..self.nodes.len() as NodeId
    }

    pub fn children(&self, parent: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        self.children_from(parent, parent + 1)
    }

    /// The children of `parent`, starting at `first`.
    pub fn children_from(&self, parent: NodeId, first: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        let end = self[parent].after;
        let within = move |node: NodeId| (node < end).then_some(node);
        std::iter::successors(within(first), move |&child| within(self[child].after))
    }

    /// From the parent up to the root.
    pub fn ancestors(&self, node: NodeId) -> impl Iterator<Item = NodeId> + '_ {
        std::iter::successors(Some(node), |&node| (node != 0).then(|| self[node].parent)).skip(1)
    }

    pub fn previous_sibling(&self, node: NodeId) -> Option<NodeId> {
        let (before, parent) = (node.checked_sub(1)?, self[node].parent);
        if before == parent {
            return None;
        }
        std::iter::once(before).chain(self.ancestors(before)).find(|&candidate| self[candidate].parent == parent)
    }

    pub fn is_leaf(&self, node: NodeId) -> bool {
        self[node].after == node + 1
    }

    /// The innermost node that holds this byte.
    pub fn node_at(&self, offset: u32) -> NodeId {
        let last = self.nodes.partition_point(|node| node.span.start <= offset).saturating_sub(1) as NodeId;
        std::iter::once(last).chain(self.ancestors(last)).find(|&node| offset < self[node].span.end).unwrap_or(0)
    }

    fn flatten(parsed: &tree_sitter::Tree) -> Tree {
        let root = parsed.root_node();
        let has_errors = root.has_error();
        let mut tree = Tree { nodes: Vec::with_capacity(root.descendant_count()), errors: Vec::new(), cut: None };
        let mut cursor = root.walk();
        let mut open: Vec<NodeId> = Vec::new();
        loop {
            let (node, id) = (cursor.node(), tree.nodes.len() as NodeId);
            let is_error = has_errors && (node.is_error() || node.is_missing());
            if is_error {
                tree.errors.push(id);
            }
            tree.nodes.push(Node {
                kind: node.kind_id(),
                field: cursor.field_id().map_or(0, u16::from),
                named: node.is_named(),
                extra: node.is_extra() && !is_error,
                span: node.byte_range().into(),
                parent: open.last().copied().unwrap_or(0),
                after: id + 1,
            });
            if open.len() == MAX_DEPTH {
                tree.cut.get_or_insert_with(|| format!("nested more than {MAX_DEPTH} deep"));
            } else if cursor.goto_first_child() {
                open.push(id);
                continue;
            }
            while !cursor.goto_next_sibling() {
                let Some(finished) = open.pop() else { return tree };
                tree.nodes[finished as usize].after = tree.nodes.len() as NodeId;
                cursor.goto_parent();
            }
        }
    }
}

impl Index<NodeId> for Tree {
    type Output = Node;

    fn index(&self, node: NodeId) -> &Node {
        &self.nodes[node as usize]
    }
}

#[cfg(not(target_family = "wasm"))]
fn deadline() -> impl Fn() -> bool {
    let start = std::time::Instant::now();
    move || start.elapsed().as_secs() >= MAX_PARSE_SECONDS
}

/// The standard library has no clock in a browser, so count the parser's progress reports instead.
#[cfg(target_family = "wasm")]
fn deadline() -> impl Fn() -> bool {
    const REPORTS_A_SECOND: u64 = 20_000;
    let reports = std::cell::Cell::new(0);
    move || reports.replace(reports.get() + 1) >= MAX_PARSE_SECONDS * REPORTS_A_SECOND
}
