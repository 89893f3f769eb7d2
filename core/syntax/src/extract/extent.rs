//! Where a declaration starts and ends, with its wrappers, decorators and doc comment.

use rustc_hash::FxHashMap;

use super::conditionals::Conditionals;
use super::{Declared, Parsed};
use crate::lines::one_line;
use crate::query::Mark;
use crate::tree::NodeId;
use crate::{Language, Span};

/// Decorators come early in a declaration, so the search for them need not pass every name of a long list.
const MAX_HEADER_NODES: usize = 256;

pub(super) struct Extents<'a> {
    parsed: &'a Parsed<'a>,
    comments: Vec<(Span, NodeId)>,
    /// The bodies of heredocs, which follow the line that opens them wherever that leaves them in the tree.
    heredocs: Vec<Span>,
    pub conditionals: Conditionals,
    /// For a wrapper, its one child that is or wraps a declaration; `None` when it has several.
    only_child: FxHashMap<NodeId, Option<NodeId>>,
}

pub(super) struct Extent {
    pub span: Span,
    /// The declaration's node or its outermost wrapper.
    pub outer: NodeId,
    pub decorators: Vec<NodeId>,
}

impl<'a> Extents<'a> {
    pub fn new(parsed: &'a Parsed<'a>, language: &Language) -> Self {
        let tree = &parsed.tree;
        let comments = tree.ids().filter(|&node| parsed.has(node, Mark::Comment));
        let mut only_child = FxHashMap::default();
        for declared in parsed.declared.values() {
            let mut child = declared.node;
            for wrapper in tree.ancestors(child).take_while(|&node| parsed.has(node, Mark::Wrapper)) {
                let only = only_child.entry(wrapper).or_insert(Some(child));
                *only = only.filter(|&only| only == child);
                child = wrapper;
            }
        }
        let heredocs = tree.ids().filter(|&node| tree[node].extra && parsed.has(node, Mark::Trailer));
        Extents {
            parsed,
            comments: comments.map(|node| (parsed.trimmed(node), node)).collect(),
            heredocs: heredocs.map(|node| tree[node].span).collect(),
            conditionals: Conditionals::new(parsed, language),
            only_child,
        }
    }

    /// `name` ends the search for decorators inside the node, so that those of its parameters are left out.
    pub fn of(&self, declared: &Declared, name: NodeId) -> Extent {
        let (parsed, tree, node) = (self.parsed, &self.parsed.tree, declared.node);
        let wraps_only_this = |wrapper: &NodeId| self.only_child.get(wrapper).is_some_and(Option::is_some);
        let outer = tree.ancestors(node).take_while(wraps_only_this).last().unwrap_or(node);
        let mut span = parsed.trimmed(outer);
        let mut decorators = Vec::new();
        let earlier = std::iter::successors(tree.previous_sibling(outer), |&node| tree.previous_sibling(node));
        let leads = |&node: &NodeId| parsed.has(node, Mark::Decorator) || parsed.has(node, Mark::Leader);
        for leader in earlier.filter(|&node| !tree[node].extra).take_while(leads) {
            span.start = parsed.trimmed(leader).start;
            decorators.extend(Some(leader).filter(|&node| parsed.has(node, Mark::Decorator)));
        }
        decorators.reverse();
        let later = tree.children_from(tree[outer].parent, tree[outer].after).filter(|&node| !tree[node].extra);
        for last in later.take_while(|&node| parsed.has(node, Mark::Trailer)).chain(declared.end) {
            span.end = span.end.max(parsed.trimmed(last).end);
        }
        // Some grammars put the comments that follow a declaration inside it.
        while let Ok(index) = self.comments.binary_search_by_key(&span.end, |(comment, _)| comment.end)
            && let (comment, node) = self.comments[index]
            && tree[node].extra
            && comment.start > tree[name].span.start
            && !is_indented_past(parsed.source, comment.start, span.start)
        {
            span.end = span.start + parsed.slice(Span { end: comment.start, ..span }).trim_end().len() as u32;
        }
        let span = self.conditionals.balanced(parsed, self.with_heredocs(span));
        let mut inside = outer + 1;
        for _ in 0..MAX_HEADER_NODES {
            if inside >= name {
                break;
            }
            if parsed.has(inside, Mark::Decorator) {
                decorators.push(inside);
                inside = tree[inside].after;
            } else {
                inside += 1;
            }
        }
        Extent { span, outer, decorators }
    }

    fn with_heredocs(&self, mut span: Span) -> Span {
        let later = &self.heredocs[self.heredocs.partition_point(|body| body.start < span.end)..];
        if later.is_empty() {
            return span;
        }
        let opened = self.parsed.slice(span).rsplit('\n').next().unwrap_or_default().matches("<<").count();
        for body in later.iter().take(opened) {
            if self.parsed.slice(Span { start: span.end, end: body.start }).contains('\n') {
                break;
            }
            span.end = body.end;
        }
        span
    }

    /// The run of comments that ends on the line above `start`, each on lines of its own.
    pub fn comment_above(&self, start: u32) -> Option<Span> {
        let source = self.parsed.source;
        let before = self.comments.partition_point(|(span, _)| span.end <= start);
        let mut found: Option<Span> = None;
        for &(comment, node) in self.comments[..before].iter().rev() {
            let gap = source.get(comment.end as usize..found.map_or(start, |found| found.start) as usize)?;
            let lead = source.get(..comment.start as usize)?.trim_end_matches([' ', '\t', '\u{feff}']);
            let is_attached = gap.trim_start().is_empty() && gap.matches('\n').count() <= 1;
            if !is_attached || !(lead.is_empty() || lead.ends_with('\n')) || self.parsed.has(node, Mark::Standalone) {
                break;
            }
            found = Some(Span { start: comment.start, end: found.map_or(comment.end, |found| found.end) });
        }
        found
    }

    /// The text of `header` on one line, without comments, decorators and conditions.
    pub fn signature(&self, header: Span, decorators: &[NodeId]) -> String {
        let first = self.comments.partition_point(|(span, _)| span.start < header.start);
        let comments = self.comments[first..].iter().map(|&(span, _)| span).take_while(|span| span.start < header.end);
        let mut holes: Vec<Span> = comments.chain(decorators.iter().map(|&node| self.parsed.tree[node].span)).collect();
        holes.extend(self.conditionals.within(header));
        holes.sort_unstable();
        holes.push(Span { start: header.end, end: header.end });
        let mut start = header.start;
        let mut line = one_line(holes.iter().map(|hole| {
            let piece = Span { start, end: hole.start.min(header.end) };
            start = start.max(hole.end);
            self.parsed.slice(piece)
        }));
        line.truncate(line.trim_end_matches([' ', '{', '(', '[', ':', ';', '=', ',']).len());
        line
    }
}

/// Whether the line of `inner` is indented more than the line of `outer`.
fn is_indented_past(source: &str, inner: u32, outer: u32) -> bool {
    let indent = |offset: u32| {
        let line = source.get(..offset as usize).and_then(|before| before.rsplit('\n').next()).unwrap_or_default();
        line.len() - line.trim_start().len()
    };
    indent(inner) > indent(outer)
}
