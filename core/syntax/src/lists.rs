//! Finds the bracketed list that follows a name: a declaration's parameters, or a call's arguments.

use crate::Span;
use crate::extract::Marked;
use crate::tree::NodeId;

/// How far above its name a call or declaration may hold its list, as in `a.b.name::<T>(…)`.
const MAX_LEVELS: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List {
    /// With its brackets.
    pub span: Span,
    /// What stands between the commas, without the comments around it.
    pub items: Vec<Span>,
    /// The offset of a comma after the last item.
    pub trailing_comma: Option<u32>,
}

pub(crate) fn after(parsed: &Marked<'_>, name: Span) -> Option<List> {
    let tree = &parsed.tree;
    let leaf = tree.node_at(name.end.checked_sub(1)?);
    let levels = std::iter::once(leaf).chain(tree.ancestors(leaf)).take(MAX_LEVELS);
    let later = levels.flat_map(|node| tree.children_from(tree[node].parent, tree[node].after));
    // An arrow function, and Kotlin's and Swift's call suffix, hold the list one level down.
    let mut candidates = later
        .filter(|&node| !parsed.text(node).starts_with(['<', '[']))
        .flat_map(|node| std::iter::once(node).chain(tree.children(node)));
    let open = candidates.find_map(|node| {
        let first = if tree.is_leaf(node) { node } else { node + 1 };
        (tree.is_leaf(first) && parsed.text(first) == "(").then_some(first)
    })?;
    is_direct(parsed.slice(Span { start: name.end, end: tree[open].span.start })).then(|| read(parsed, open))?
}

/// Whether only what belongs to the name stands between it and a list: type arguments, `?.`, or `= async`.
fn is_direct(between: &str) -> bool {
    let (before, rest) = between.split_at(between.find(['<', '[']).unwrap_or(between.len()));
    let mut words = before.split(|it: char| it.is_whitespace() || "=:?.!*".contains(it));
    words.all(|word| matches!(word, "" | "async" | "function"))
        && (rest.is_empty() || rest.trim_end().ends_with(['>', ']']))
}

fn read(parsed: &Marked<'_>, open: NodeId) -> Option<List> {
    let tree = &parsed.tree;
    let (mut items, mut comma) = (Vec::<Span>::new(), None);
    for node in tree.children_from(tree[open].parent, tree[open].after).filter(|&node| !tree[node].extra) {
        let span = tree[node].span;
        match (parsed.text(node), items.last_mut()) {
            (")", _) => {
                let span = Span { start: tree[open].span.start, end: span.end };
                return Some(List { span, items, trailing_comma: comma });
            }
            (",", _) => comma = Some(span.start),
            (_, Some(item)) if comma.is_none() => item.end = span.end,
            _ => {
                items.push(span);
                comma = None;
            }
        }
    }
    None
}
