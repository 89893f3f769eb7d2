//! Reports syntax errors, and finds the declarations that they hid from the grammar.

use rustc_hash::FxHashSet;

use super::Parsed;
use super::declarations::Draft;
use crate::lines::one_line;
use crate::{Kind, Span, SyntaxError, scan};

const MAX_ERRORS: usize = 20;
const MAX_QUOTED_BYTES: usize = 40;

pub(super) fn errors(parsed: &Parsed<'_>) -> Vec<SyntaxError> {
    let tree = &parsed.tree;
    let innermost = tree
        .errors
        .iter()
        .enumerate()
        .filter(|&(index, &node)| tree.errors.get(index + 1).is_none_or(|&next| next >= tree[node].after));
    let errors = innermost.take(MAX_ERRORS).map(|(_, &node)| {
        let text = one_line(parsed.text(node).trim_start().lines().next());
        let message = match parsed.grammar.node_kind_for_id(tree[node].kind) {
            Some(kind) if text.is_empty() => format!("missing `{kind}`"),
            _ => format!("cannot parse `{}`", &text[..text.floor_char_boundary(MAX_QUOTED_BYTES)]),
        };
        SyntaxError { span: tree[node].span, message }
    });
    errors.collect()
}

/// Marks the declarations that hold an error, and adds those that a text scan finds in the damaged parts.
pub(super) fn mend(parsed: &Parsed<'_>, drafts: &mut Vec<Draft>) {
    let tree = &parsed.tree;
    if tree.errors.is_empty() {
        return;
    }
    let error_starts: Vec<u32> = tree.errors.iter().map(|&node| tree[node].span.start).collect();
    for Draft { declaration, .. } in drafts.iter_mut() {
        let first = error_starts.partition_point(|&start| start < declaration.span.start);
        declaration.damaged = error_starts.get(first).is_some_and(|&start| start <= declaration.span.end);
    }
    let known: FxHashSet<u32> = drafts.iter().map(|draft| draft.declaration.name_span.start).collect();
    let scanned = scan::outline(parsed.source).declarations;
    for mut found in scanned.iter().cloned() {
        let name = tree.node_at(found.name_span.start);
        let top = tree.ancestors(name).take_while(|&node| node != 0).last().unwrap_or(name);
        let first_error = tree.errors.partition_point(|&error| error < top);
        let is_near_error =
            tree.errors[0] == 0 || tree.errors.get(first_error).is_some_and(|&error| error < tree[top].after);
        let is_new = !known.contains(&found.name_span.start) && !parsed.bound.contains_key(&name);
        if is_new && is_near_error && found.kind != Kind::Impl && parsed.is_code(found.name_span.start) {
            found.damaged = true;
            let owner = found.owner().filter(|_| found.parent.is_none()).map(str::to_owned);
            drafts.push(Draft { declaration: found, owner, ..Draft::default() });
        }
    }
    // A block that is not closed swallows what follows it. Indentation says where its writer meant it to end.
    for Draft { declaration, .. } in drafts.iter_mut().filter(|draft| draft.declaration.damaged) {
        let Ok(index) = scanned.binary_search_by_key(&declaration.name_span.start, |found| found.name_span.start)
        else {
            continue;
        };
        let end = scanned[index].span.end;
        let next = scanned[index..].iter().find(|found| found.span.start >= end);
        if next.is_some_and(|next| next.span.start < declaration.span.end && parsed.is_code(next.name_span.start)) {
            declaration.span.end = end;
            declaration.body = declaration.body.filter(|body| body.start < end).map(|body| Span { end, ..body });
        }
    }
}
