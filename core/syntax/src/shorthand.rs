//! Spells out `{ a }`, where one word names both a member and a value, so that either can be renamed.

use crate::Span;
use crate::extract::Marked;

const WORDS: [&str; 3] =
    ["shorthand_property_identifier", "shorthand_property_identifier_pattern", "shorthand_field_identifier"];
const PARENTS: [&str; 1] = ["shorthand_field_initializer"];

/// The span to replace and its new text, if the name is such a word.
pub(crate) fn renamed(parsed: &Marked<'_>, name: Span, new: &str, is_member: bool) -> Option<(Span, String)> {
    let (tree, node) = (&parsed.tree, parsed.tree.node_at(name.start));
    let (word, parent) = (tree[node].span, tree[node].parent);
    (WORDS.contains(&parsed.kind(node)) || PARENTS.contains(&parsed.kind(parent))).then_some(())?;
    // Rust's `ref mut` goes with the value, and so does the `$` of a Svelte store.
    let start = if parsed.kind(parent) == "field_pattern" { tree[parent].span.start } else { word.start };
    let (whole, before) = (Span { start, end: word.end }, parsed.slice(Span { start, end: name.start }));
    let text = match is_member {
        true => format!("{new}: {}", parsed.slice(whole)),
        false => format!("{}: {before}{new}", parsed.text(node)),
    };
    Some((whole, text))
}
