//! Where a declaration starts and ends, with its wrappers, decorators and doc comment.

use rustc_hash::FxHashMap;

use super::Parsed;
use crate::Span;
use crate::lines::one_line;
use crate::query::Mark;
use crate::tree::NodeId;

pub(super) struct Extents<'a> {
    parsed: &'a Parsed<'a>,
    comments: Vec<(Span, NodeId)>,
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
    pub fn new(parsed: &'a Parsed<'a>) -> Self {
        let tree = &parsed.tree;
        let comments = tree.ids().filter(|&node| parsed.has(node, Mark::Comment));
        let mut only_child = FxHashMap::default();
        for declared in parsed.declared.values() {
            let mut child = declared.node;
            for wrapper in tree.ancestors(child).take_while(|&node| parsed.has(node, Mark::Wrapper))
            {
                let only = only_child.entry(wrapper).or_insert(Some(child));
                *only = only.filter(|&only| only == child);
                child = wrapper;
            }
        }
        Extents {
            parsed,
            comments: comments.map(|node| (parsed.trimmed(node), node)).collect(),
            only_child,
        }
    }

    /// `name` ends the search for decorators inside the node, so that those of its parameters are left out.
    pub fn of(&self, node: NodeId, name: NodeId) -> Extent {
        let (parsed, tree) = (self.parsed, &self.parsed.tree);
        let wraps_only_this =
            |wrapper: &NodeId| self.only_child.get(wrapper).is_some_and(Option::is_some);
        let outer = tree.ancestors(node).take_while(wraps_only_this).last().unwrap_or(node);
        let mut span = parsed.trimmed(outer);
        let mut decorators = Vec::new();
        let earlier = std::iter::successors(tree.previous_sibling(outer), |&node| {
            tree.previous_sibling(node)
        });
        for decorator in earlier
            .filter(|&node| !tree[node].extra)
            .take_while(|&node| parsed.has(node, Mark::Decorator))
        {
            span.start = parsed.trimmed(decorator).start;
            decorators.insert(0, decorator);
        }
        let mut inside = outer + 1;
        while inside < name {
            if parsed.has(inside, Mark::Decorator) {
                decorators.push(inside);
                inside = tree[inside].after;
            } else {
                inside += 1;
            }
        }
        Extent { span, outer, decorators }
    }

    /// The run of comments that ends on the line above `start`, each on lines of its own.
    pub fn comment_above(&self, start: u32) -> Option<Span> {
        let source = self.parsed.source;
        let before = self.comments.partition_point(|(span, _)| span.end <= start);
        let mut found: Option<Span> = None;
        for &(comment, node) in self.comments[..before].iter().rev() {
            let gap = source
                .get(comment.end as usize..found.map_or(start, |found| found.start) as usize)?;
            let lead =
                source.get(..comment.start as usize)?.trim_end_matches([' ', '\t', '\u{feff}']);
            let is_attached = gap.trim_start().is_empty() && gap.matches('\n').count() <= 1;
            if !is_attached
                || !(lead.is_empty() || lead.ends_with('\n'))
                || self.parsed.has(node, Mark::Standalone)
            {
                break;
            }
            found = Some(Span {
                start: comment.start,
                end: found.map_or(comment.end, |found| found.end),
            });
        }
        found
    }

    /// The text of `header` on one line, without comments and decorators.
    pub fn signature(&self, header: Span, decorators: &[NodeId]) -> String {
        let first = self.comments.partition_point(|(span, _)| span.start < header.start);
        let comments = self.comments[first..]
            .iter()
            .map(|&(span, _)| span)
            .take_while(|span| span.start < header.end);
        let mut holes: Vec<Span> =
            comments.chain(decorators.iter().map(|&node| self.parsed.tree[node].span)).collect();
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
