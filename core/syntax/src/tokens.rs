//! Tells code from comments, strings and white space.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::Span;
use crate::extract::{Depth, Parsed};
use crate::language::{Language, Reader};
use crate::lines::is_word_character;
use crate::lists::{self, List};
use crate::query::Mark;
use crate::tree::NodeId;

/// The whole-word occurrences of `name` outside comments and strings. With no grammar, all of them.
pub fn identifiers(path: &str, source: &str, name: &str) -> Vec<Span> {
    let is_whole = |&start: &usize| {
        !name.is_empty()
            && !source[..start].ends_with(is_word_character)
            && !source[start + name.len()..].starts_with(is_word_character)
    };
    let starts = source.match_indices(name).map(|(start, _)| start).filter(is_whole);
    let mut spans: Vec<Span> = starts.map(|start| Span::from(start..start + name.len())).collect();
    if !spans.is_empty() {
        let tokens = Tokens::of(path, source);
        spans.retain(|span| tokens.is_code(span.start) && !tokens.is_in_dollar_name(*span));
    }
    spans
}

/// A text parsed once, to be asked about many places in it.
pub struct Tokens<'a> {
    source: &'a str,
    parsed: Option<Parsed<'a>>,
}

impl<'a> Tokens<'a> {
    pub fn of(path: &str, source: &'a str) -> Self {
        let parsed = match Language::of_path(path).or_else(|| crate::pack::load(path)).map(|language| &language.reader)
        {
            Some(Reader::Grammar(grammar)) => Parsed::new(grammar, source, Depth::Tokens).ok(),
            _ => None,
        };
        Tokens { source, parsed }
    }

    /// Whether this byte is outside comments and strings. With no grammar, every byte is.
    pub fn is_code(&self, offset: u32) -> bool {
        self.parsed.as_ref().is_none_or(|parsed| parsed.is_code(offset))
    }

    /// The parameters or arguments that follow a name.
    pub fn list_after(&self, name: Span) -> Option<List> {
        lists::after(self.parsed.as_ref()?, name)
    }

    /// A hash of the code in `span` but outside `holes`, equal for two versions that differ only in comments,
    /// docstrings and layout. Comments that a compiler or test runner reads count as code, and so does indentation
    /// that changes the structure. With no grammar, every byte counts. Not stable between builds: do not store it.
    pub fn fingerprint(&self, span: Span, holes: &[Span]) -> u64 {
        let mut holes = holes.to_vec();
        holes.sort_unstable();
        holes.push(Span { start: span.end, end: span.end });
        let mut hasher = DefaultHasher::new();
        let mut start = span.start;
        for hole in holes {
            let piece = Span { start, end: hole.start.min(span.end) };
            match &self.parsed {
                Some(parsed) => hash_code(parsed, piece, &mut hasher),
                None => hasher.write(self.source.as_bytes().get(piece.range()).unwrap_or_default()),
            }
            start = start.max(hole.end);
        }
        hasher.finish()
    }

    /// The parse tree, one node a line, for whoever writes a query.
    pub fn tree(&self) -> String {
        let Some(parsed) = &self.parsed else { return String::new() };
        let line = |id: NodeId| {
            let node = &parsed.tree[id];
            let indent = " ".repeat(parsed.tree.ancestors(id).count());
            let field =
                parsed.grammar.field_name_for_id(node.field).map_or(String::new(), |field| format!("{field}: "));
            let kind = parsed.grammar.node_kind_for_id(node.kind).filter(|_| node.named).unwrap_or_default();
            let text = if parsed.tree.is_leaf(id) { format!(" {:?}", parsed.text(id)) } else { String::new() };
            format!("{indent}{field}{kind}{text}\n")
        };
        parsed.tree.ids().map(line).collect()
    }

    /// A `$` is part of the name in JavaScript's `cart$`, but not in PHP's `$cart`.
    fn is_in_dollar_name(&self, span: Span) -> bool {
        self.parsed.as_ref().is_some_and(|parsed| {
            let token = parsed.text(parsed.tree.node_at(span.start));
            token.contains('$')
                && token != parsed.slice(span)
                && token.chars().all(|it| it == '$' || is_word_character(it))
        })
    }
}

fn hash_code(parsed: &Parsed<'_>, piece: Span, hasher: &mut DefaultHasher) {
    let tree = &parsed.tree;
    // Some grammars have tokens with no node, so the text between nodes counts too.
    let hash_gap = |start: u32, end: u32, hasher: &mut DefaultHasher| {
        parsed.slice(Span { start, end }).split_whitespace().for_each(|word| word.hash(hasher));
    };
    let mut hashed_to = piece.start;
    let mut open: Vec<NodeId> = Vec::new();
    let mut node = tree.nodes.partition_point(|node| node.span.start < piece.start) as NodeId;
    while node < tree.ids().end && tree[node].span.start < piece.end {
        let span = tree[node].span;
        let is_comment = parsed.has(node, Mark::Comment) && !parsed.has(node, Mark::Directive);
        if !(is_comment || tree.is_leaf(node) || parsed.has(node, Mark::String) || parsed.has(node, Mark::Comment)) {
            if node != 0 && piece.contains(span) {
                open.push(node);
            }
            node += 1;
            continue;
        }
        hash_gap(hashed_to, span.start, hasher);
        hashed_to = span.end;
        let text = parsed.slice(Span { start: span.start, end: span.end.min(piece.end) });
        if !is_comment && !text.trim().is_empty() {
            // A token's depth tells a statement inside a block from the same statement after it.
            open.retain(|&outer| tree[outer].after > node);
            open.len().hash(hasher);
            text.lines().for_each(|line| line.hash(hasher));
        }
        node = tree[node].after;
    }
    hash_gap(hashed_to, piece.end, hasher);
}
