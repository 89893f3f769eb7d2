//! Tells code from comments, strings and white space.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::extract::Marked;
use crate::language::Language;
use crate::language::embedded::{Embedded, Host};
use crate::lines::is_word_character;
use crate::lists::{self, List};
use crate::query::Mark;
use crate::tree::NodeId;
use crate::{Span, shorthand};

/// The whole-word occurrences of `name` outside comments and strings. With no grammar, all of them.
pub fn identifiers(path: &str, source: &str, name: &str) -> Vec<Span> {
    let is_embedded = Language::of_path(path).is_some_and(Language::embeds_code);
    if !is_embedded && words(source, name).next().is_none() {
        return Vec::new();
    }
    let tokens = Tokens::of(path, source);
    let Some(parsed) = &tokens.parsed else { return words(source, name).collect() };
    let embedded = tokens.embedded.as_ref();
    let has_stores = embedded.is_some_and(|embedded| embedded.host == Host::Svelte);
    let found = words(embedded.map_or(source, |embedded| embedded.code.text()), name)
        .filter(|word| parsed.is_code(word.start) && !is_in_dollar_name(parsed, *word, has_stores));
    let Some(Embedded { code, .. }) = embedded else { return found.collect() };
    let mut spans: Vec<Span> =
        found.filter(|word| !code.is_filling(word.start)).map(|word| code.origin(word)).collect();
    spans.sort_unstable();
    spans
}

/// A text parsed once, to be asked about many places in it.
pub struct Tokens<'a> {
    source: &'a str,
    /// Of the embedded code, if there is any.
    parsed: Option<Marked<'a>>,
    embedded: Option<Embedded>,
}

/// A named node or a token of the parse tree.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    pub kind: &'a str,
    /// Its role in its parent, or empty.
    pub field: &'a str,
    pub span: Span,
    pub is_comment: bool,
    id: NodeId,
}

impl<'a> Tokens<'a> {
    pub fn of(path: &str, source: &'a str) -> Self {
        let language = Language::of_file(path, source).or_else(|| crate::pack::load(path));
        let embedded = language.and_then(Language::host).map(|host| Embedded::read(host, source));
        let (language, code) = match &embedded {
            Some(embedded) => (embedded.language, embedded.code.text().to_owned().into()),
            None => (language, source.into()),
        };
        let parsed = language.and_then(Language::grammar).and_then(|grammar| Marked::new(grammar, code));
        Tokens { source, embedded: embedded.filter(|_| parsed.is_some()), parsed }
    }

    /// Whether this byte is outside comments, strings and markup. With no grammar, every byte is.
    pub fn is_code(&self, offset: u32) -> bool {
        let place = self.place(Span { start: offset, end: offset + 1 });
        self.parsed.as_ref().is_none_or(|parsed| place.is_some_and(|place| parsed.is_code(place.start)))
    }

    /// The parameters or arguments that follow a name.
    pub fn list_after(&self, name: Span) -> Option<List> {
        let list = lists::after(self.parsed.as_ref()?, self.place(name)?)?;
        let Some(Embedded { code, .. }) = &self.embedded else { return Some(list) };
        (!code.is_filling(list.span.start) && !code.is_filling(list.span.end - 1)).then(|| List {
            span: code.origin(list.span),
            items: list.items.iter().map(|item| code.origin(*item)).collect(),
            trailing_comma: list.trailing_comma.map(|start| code.origin(Span { start, end: start + 1 }).start),
        })
    }

    /// The nodes that hold all of a span, from the innermost to the root.
    pub fn around(&self, span: Span) -> Vec<Node<'_>> {
        let Some((parsed, span)) = self.parsed.as_ref().zip(self.place(span)) else { return Vec::new() };
        let leaf = parsed.tree.node_at(span.start);
        let ids = std::iter::once(leaf).chain(parsed.tree.ancestors(leaf));
        ids.filter(|id| *id == 0 || parsed.tree[*id].span.contains(span)).map(|id| self.node(parsed, id)).collect()
    }

    /// The nodes that lie within a span, parents first.
    pub fn within(&self, span: Span) -> Vec<Node<'_>> {
        let Some((parsed, span)) = self.parsed.as_ref().zip(self.place(span)) else { return Vec::new() };
        let first = parsed.tree.nodes.partition_point(|node| node.span.start < span.start) as NodeId;
        let ids = (first.max(1)..parsed.tree.ids().end).take_while(|id| parsed.tree[*id].span.start < span.end);
        ids.filter(|id| span.contains(parsed.tree[*id].span)).map(|id| self.node(parsed, id)).collect()
    }

    /// Of the root for None.
    pub fn children(&self, parent: Option<&Node<'_>>) -> Vec<Node<'_>> {
        let Some(parsed) = &self.parsed else { return Vec::new() };
        parsed.tree.children(parent.map_or(0, |parent| parent.id)).map(|id| self.node(parsed, id)).collect()
    }

    /// What to replace, and with what, when the thing that this use means is renamed. A shorthand such as `{ a }` is
    /// spelled out, and a template's name keeps its form. None where the new name cannot be written there.
    pub fn renamed(&self, name: Span, new: &str, is_member: bool) -> Option<(Span, String)> {
        let mut spellings = self.embedded.iter().flat_map(|embedded| &embedded.spellings);
        if let Some((span, spelling)) = spellings.find(|(span, _)| span.contains(name)) {
            return Some((*span, spelling.of(new)?));
        }
        let parsed = self.parsed.as_ref().zip(self.place(name));
        Some(match parsed.and_then(|(parsed, name)| shorthand::renamed(parsed, name, new, is_member)) {
            Some((span, text)) => (self.embedded.as_ref().map_or(span, |embedded| embedded.code.origin(span)), text),
            None => (name, new.to_owned()),
        })
    }

    /// New code as it has to be written at this place, which can lie in an attribute or in a notebook's JSON.
    pub fn escaped(&self, offset: u32, code: &str) -> String {
        self.embedded.as_ref().map_or_else(|| code.to_owned(), |embedded| embedded.escaped(offset, code))
    }

    /// A hash of the code in `span` but outside `holes`, equal for two versions that differ only in comments,
    /// docstrings and layout. Comments that a compiler or test runner reads count as code, and so does indentation
    /// that changes the structure. So do markup and, with no grammar, every byte.
    /// It may differ between builds, which makes a stored one look changed.
    pub fn fingerprint(&self, span: Span, holes: &[Span]) -> u64 {
        let mut holes = holes.to_vec();
        holes.sort_unstable();
        holes.push(Span { start: span.end, end: span.end });
        let mut hasher = DefaultHasher::new();
        let mut start = span.start;
        for hole in holes {
            let piece = Span { start, end: hole.start.min(span.end) };
            match (&self.parsed, &self.embedded) {
                (Some(parsed), Some(embedded)) => hash_embedded(parsed, embedded, self.source, piece, &mut hasher),
                (Some(parsed), None) => hash_code(parsed, piece, &mut hasher),
                (None, _) => hasher.write(self.source.as_bytes().get(piece.range()).unwrap_or_default()),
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
            let kind = if node.named { parsed.kind(id) } else { "" };
            let text = if parsed.tree.is_leaf(id) { format!(" {:?}", parsed.text(id)) } else { String::new() };
            format!("{indent}{field}{kind}{text}\n")
        };
        parsed.tree.ids().map(line).collect()
    }

    fn node<'t>(&self, parsed: &'t Marked<'_>, id: NodeId) -> Node<'t> {
        let node = &parsed.tree[id];
        let span = self.embedded.as_ref().map_or(node.span, |embedded| embedded.code.origin(node.span));
        let field = parsed.grammar.field_name_for_id(node.field).unwrap_or_default();
        Node { kind: parsed.kind(id), field, span, is_comment: parsed.has(id, Mark::Comment), id }
    }

    /// Where a span of the text lies in what was parsed.
    fn place(&self, span: Span) -> Option<Span> {
        self.embedded.as_ref().map_or(Some(span), |embedded| embedded.code.place(span))
    }
}

fn words<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Span> + 'a {
    let is_whole = move |&start: &usize| {
        !name.is_empty()
            && !text[..start].ends_with(is_word_character)
            && !text[start + name.len()..].starts_with(is_word_character)
    };
    text.match_indices(name).map(|(start, _)| start).filter(is_whole).map(|start| Span::from(start..start + name.len()))
}

/// A `$` is part of the name in JavaScript's `cart$`, but not in PHP's `$cart`, nor where that reads a Svelte store.
fn is_in_dollar_name(parsed: &Marked<'_>, span: Span, has_stores: bool) -> bool {
    let (token, word) = (parsed.text(parsed.tree.node_at(span.start)), parsed.slice(span));
    token.contains('$')
        && token != word
        && !(has_stores && token.strip_prefix('$') == Some(word))
        && token.chars().all(|it| it == '$' || is_word_character(it))
}

fn hash_embedded(parsed: &Marked<'_>, embedded: &Embedded, source: &str, piece: Span, hasher: &mut DefaultHasher) {
    let hash_markup = |start: u32, end: u32, hasher: &mut DefaultHasher| {
        let markup = source.get(start as usize..end as usize).filter(|_| embedded.host != Host::Notebook);
        markup.unwrap_or_default().lines().for_each(|line| line.trim().hash(hasher));
    };
    let mut hashed_to = piece.start;
    for (script, _) in embedded.scripts.iter().filter(|(script, _)| script.overlaps(piece)) {
        let part = Span { start: script.start.max(piece.start), end: script.end.min(piece.end) };
        hash_markup(hashed_to, part.start, hasher);
        embedded.code.cover(part).into_iter().for_each(|code| hash_code(parsed, code, hasher));
        hashed_to = part.end;
    }
    hash_markup(hashed_to, piece.end, hasher);
}

fn hash_code(parsed: &Marked<'_>, piece: Span, hasher: &mut DefaultHasher) {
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
