//! Takes one import out of its list, or with its statement.

use std::ops::Range;

use pillion_syntax::{Family, Import, Node};
use pillion_workspace::text::Splice;

use super::item;
use crate::edit::code::Code;
use crate::edit::layout::whole_lines;

pub fn of(code: &Code<'_>, import: &Import) -> Vec<Splice> {
    let Some(statement) = item::statement(code, import) else { return Vec::new() };
    let others =
        || code.facts.imports.iter().filter(|other| other.span != import.span && !item::only_loads(code, other));
    let around = code.tokens.around(import.span);
    let is_own =
        |node: &&Node<'_>| statement.span.contains(node.span) && !others().any(|it| node.span.contains(it.span));
    let part = around.iter().take_while(is_own).last().map_or(import.span, |node| node.span);
    let cut = |range, text: &str| vec![Splice { range, text: text.to_owned() }];
    let list = around.iter().find(|node| node.kind == "use_list" && node.span != part && node.span.contains(part));
    let rest = list.map(|list| code.tokens.children(Some(list))).unwrap_or_default();
    let rest = Vec::from_iter(rest.iter().filter(|it| it.span != part && !matches!(it.kind, "{" | "," | "}")));
    if let (Some(list), [last]) = (list, &rest[..])
        && !code.slice(last.span).starts_with("self")
        && !last.is_comment
    {
        let (list, last) = (list.span.range(), last.span.range());
        return [cut(list.start..last.start, ""), cut(last.end..list.end, "")].concat();
    }
    // An object of exports can hold more than names.
    if part != statement.span || code.slice(part).starts_with("module.exports") {
        return cut(with_comma(code, if part == statement.span { import.span } else { part }.range()), "");
    }
    if code.family == Family::Python && around.iter().any(|node| node.kind == "block" && node.span == part) {
        return match item::type_checking(code, &statement).filter(|guard| guard.span.end == part.end) {
            Some(guard) => cut(with_lines(code, guard.span.range()), ""),
            None => cut(part.range(), "pass"),
        };
    }
    let start = item::attributes(code, &statement).first().map_or(part.start, |first| first.span.start);
    cut(with_lines(code, start as usize..part.end as usize), "")
}

fn with_comma(code: &Code<'_>, range: Range<usize>) -> Range<usize> {
    let (before, after) = (code.text[..range.start].trim_end(), code.text[range.end..].trim_start_matches(' '));
    match after.strip_prefix(',') {
        Some(rest) => {
            let end = code.text.len() - rest.trim_start_matches(' ').len();
            let is_last_on_line = code.text[end..].starts_with(['\r', '\n']);
            let kept = if is_last_on_line { code.text[..range.start].trim_end_matches(' ').len() } else { range.start };
            Some(with_lines(code, range.start..end)).filter(|lines| lines.end > end).unwrap_or(kept..end)
        }
        None if before.ends_with(',') && code.tokens.is_code(before.len() as u32 - 1) => before.len() - 1..range.end,
        None => with_lines(code, range),
    }
}

/// With its lines, if no other code is on them, and the blank lines that would be left doubled.
fn with_lines(code: &Code<'_>, range: Range<usize>) -> Range<usize> {
    let (text, lines) = (code.text, whole_lines(code.text, range.clone()));
    let rest = text[range.end..lines.end].trim_start_matches([' ', '\t', ';']);
    let is_followed = !rest.trim().is_empty() && code.tokens.is_code((lines.end - rest.len()) as u32);
    if is_followed || !text[lines.start..range.start].trim().is_empty() {
        return range.start..if is_followed { lines.end - rest.len() } else { range.end };
    }
    let (first, last) = (text.line_of(lines.start), text.line_of(lines.end - 1));
    let is_blank = |line: &usize| text.line(*line).trim().is_empty();
    let above = (1..first).rev().take_while(is_blank).count();
    let below = (last + 1..=text.line_count()).take_while(is_blank).count();
    match (first == 1 || text.line(first - 1).ends_with('('), text.line(last + 1).starts_with(')')) {
        (true, _) => text.line_range(first, last + below),
        (_, true) => text.line_range(first - above, last),
        _ if last + below >= text.line_count() => text.line_range(first - above, last + below),
        _ => text.line_range(first - above.min(below), last),
    }
}
