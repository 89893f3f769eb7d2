//! Where a new import goes: into a list of the same module, or in order among the statements.

use std::ops::Range;

use pillion_syntax::{Family, Import, Node, Span};
use pillion_workspace::text::Splice;

use super::item::{self, Item};
use crate::edit::code::Code;
use crate::edit::layout::indentation;

/// An import that the file has.
struct Present<'c> {
    item: Item,
    span: Span,
    statement: Node<'c>,
    /// The block that holds the statement.
    block: Span,
}

pub fn at_top(code: &Code<'_>, new: &Item) -> Vec<Splice> {
    let is_at_top = |it: &Present<'_>| {
        let outermost = item::type_checking(code, &it.statement).unwrap_or(it.statement);
        code.top_level(it.span).is_some_and(|top| top.span == outermost.span)
    };
    let mut present = Vec::from_iter(present(code).into_iter().filter(is_at_top));
    if let Some(splices) = joined(code, &present, new) {
        return splices;
    } else if new.module.is_empty() && code.family == Family::JavaScript {
        return vec![insertion(code.text.len(), format!("\n{}\n", new.write(code)))];
    }
    // What follows the first declaration would come too late.
    let first = code.facts.outline.declarations.first().map_or(u32::MAX, |first| first.span.start);
    present.retain(|it| it.span.start < first && !it.item.module.is_empty() || code.family == Family::Rust);
    let last = present.last().and_then(|last| code.top_level(last.span)).map(|top| line_end(code, top.span));
    if code.family == Family::Python {
        present.retain(|it| it.item.guard.is_some() == new.guard.is_some());
    }
    match (in_order(code, &present, new), last) {
        (Some(splices), _) => splices,
        (None, Some(end)) => vec![insertion(end, format!("\n\n{}", guarded(code, new, "", true)))],
        (None, None) => vec![first_import(code, new)],
    }
}

pub fn beside(code: &Code<'_>, other: &Import, new: &Item) -> Vec<Splice> {
    let Some(statement) = item::statement(code, other) else { return at_top(code, new) };
    let (mut present, block) = (present(code), block_of(code, &statement));
    present.retain(|it| it.block == block);
    let keeps_place = keeps_place(code, &statement);
    if !keeps_place {
        let first = code.facts.outline.declarations.first().map_or(u32::MAX, |first| first.span.start);
        present.retain(|it| (it.span.start < first) == (other.span.start < first));
    }
    let in_order = || (!keeps_place).then(|| in_order(code, &present, new)).flatten();
    joined(code, &present, new).or_else(in_order).unwrap_or_else(|| vec![after(code, statement.span, new, "")])
}

/// The new statement in the place of an import's own, if it shares that with no other and can join no list.
pub fn in_place(code: &Code<'_>, old: &Import, new: &Item) -> Option<Splice> {
    let (statement, present) = (item::statement(code, old)?, present(code));
    let block = block_of(code, &statement);
    let is_in_the_way =
        |it: &Present<'_>| it.statement.span == statement.span || it.block == block && it.item.is_like(new);
    let is_alone = !present.iter().any(|it| it.span != old.span && is_in_the_way(it));
    (is_alone && keeps_place(code, &statement)).then(|| Splice { range: statement.span.range(), text: new.write(code) })
}

/// Others are sorted, but JavaScript's modules must load in the order that they had.
fn keeps_place(code: &Code<'_>, statement: &Node<'_>) -> bool {
    code.family == Family::JavaScript || code.top_level(statement.span).is_none_or(|it| it.span != statement.span)
}

fn present<'c>(code: &'c Code<'_>) -> Vec<Present<'c>> {
    let read = |import: &Import| {
        let (statement, item) = (item::statement(code, import)?, Item::read(code, import)?);
        Some(Present { item, span: import.span, statement, block: block_of(code, &statement) })
    };
    code.facts.imports.iter().filter_map(read).collect()
}

fn block_of(code: &Code<'_>, statement: &Node<'_>) -> Span {
    let around = code.tokens.around(statement.span);
    let own = around.iter().position(|node| node.kind == statement.kind && node.span == statement.span);
    own.and_then(|own| around.get(own + 1)).map_or(statement.span, |block| block.span)
}

/// Nothing for an import that is there already.
fn joined(code: &Code<'_>, present: &[Present<'_>], new: &Item) -> Option<Vec<Splice>> {
    if present.iter().any(|it| it.item == *new) {
        return Some(Vec::new());
    }
    let can_be_joined = |it: &&Present<'_>| {
        let before = &code.text[it.statement.span.start as usize..it.span.start as usize];
        let is_in_list = code.family == Family::Python || before.contains('{') && code.slice(it.span) == it.item.text;
        new.is_listed && it.item.is_like(new) && is_in_list && it.item.text != "*" && new.text != "*"
    };
    let list = Vec::from_iter(present.iter().filter(can_be_joined));
    // A file that imports from one module on several lines has a line for each name.
    let is_lone =
        |it: &Present<'_>| present.iter().filter(|other| other.statement.span == it.statement.span).count() == 1;
    let repeats = |pair: &[Present<'_>]| pair[0].item.is_like(&pair[1].item) && pair.iter().all(is_lone);
    if code.family == Family::Python && present.windows(2).any(repeats) {
        return None;
    }
    let next = list.iter().find(|it| it.item.text.to_lowercase() > new.text.to_lowercase());
    let neighbour = next.or(list.last())?.span.range();
    let margin = indentation(code.text.line(code.text.line_of(neighbour.start)));
    let is_tall = code.text[..neighbour.start].ends_with(&format!("\n{margin}"));
    let gap = if is_tall { format!(",\n{margin}") } else { ", ".to_owned() };
    Some(vec![match next {
        Some(_) => insertion(neighbour.start, format!("{}{gap}", new.text)),
        None => insertion(neighbour.end, format!("{gap}{}", new.text)),
    }])
}

/// After the last import that sorts before it. None when there is no import.
fn in_order(code: &Code<'_>, present: &[Present<'_>], new: &Item) -> Option<Vec<Splice>> {
    let key = |item: &Item| {
        let is_relative = code.family == Family::JavaScript && item.module.starts_with('.');
        let is_later = is_relative || code.family == Family::Python && item.is_listed;
        let path = match code.family {
            Family::Jvm => format!("{}.{}", item.module, item.text),
            _ => format!("{} {}", item.module, item.text).to_lowercase(),
        };
        (item.section(code), is_later, path)
    };
    let own = Vec::from_iter(present.iter().filter(|it| it.item.section(code) == new.section(code)));
    let rivals = if own.is_empty() { present.iter().collect() } else { own };
    let previous = rivals.iter().rfind(|it| key(&it.item) <= key(new));
    let neighbour = previous.or(rivals.first())?;
    let gap = if neighbour.item.section(code) == new.section(code) { "" } else { "\n" };
    let mut span = neighbour.statement.span;
    if code.family == Family::Go {
        let (old, new) = (code.slice(neighbour.span), new.write(code));
        if !code.slice(span).contains('(') {
            let [first, second] = if previous.is_some() { [old, &new] } else { [&new, old] };
            let [open, close] = [neighbour.span.start, neighbour.span.end].map(|at| at as usize);
            let (lead, tail) = match previous {
                Some(_) => ("(\n\t".to_owned(), format!("\n{gap}\t{second}\n)")),
                None => (format!("(\n\t{first}\n{gap}\t"), "\n)".to_owned()),
            };
            return Some(vec![insertion(open, lead), insertion(close, tail)]);
        }
        span = neighbour.span;
    }
    if previous.is_some() {
        return Some(vec![after(code, span, new, gap)]);
    }
    let start = item::attributes(code, &neighbour.statement).first().map_or(span.start, |it| it.span.start) as usize;
    let margin = indentation(code.text.line(code.text.line_of(start)));
    Some(vec![insertion(start, format!("{}\n{gap}{margin}", guarded(code, new, margin, false)))])
}

fn after(code: &Code<'_>, statement: Span, new: &Item, gap: &str) -> Splice {
    let start = statement.start as usize;
    let line = code.text.line_range(code.text.line_of(start), code.text.line_of(start)).start;
    let (margin, end) = (&code.text[line..start], line_end(code, statement));
    let rest: Range<usize> = statement.end as usize..end;
    let is_followed = code.text[rest.clone()]
        .char_indices()
        .any(|(at, it)| !it.is_whitespace() && code.tokens.is_code((rest.start + at) as u32));
    match margin.trim().is_empty() && !is_followed {
        true => insertion(end, format!("\n{gap}{margin}{}", guarded(code, new, margin, false))),
        false if code.slice(statement).ends_with(';') => insertion(rest.start, format!(" {}", new.write(code))),
        false => insertion(rest.start, format!("; {}", new.write(code))),
    }
}

/// Under the package, a docstring and the comments that belong to no declaration.
fn first_import(code: &Code<'_>, new: &Item) -> Splice {
    let first = code.facts.outline.declarations.first().map_or(u32::MAX, |first| first.full_span.start);
    let first = code.directives().last().map_or(first, |last| first.max(last.end));
    let is_preamble = |node: &Node<'_>| {
        let is_string = code.slice(node.span).starts_with(['"', '\'']);
        code.rules.preamble.has(node.kind) || is_string || node.is_comment && node.span.start < first
    };
    let statement =
        if code.family == Family::Go { format!("import {}", new.write(code)) } else { guarded(code, new, "", true) };
    let below = if code.family == Family::Python { "\n\n\n" } else { "\n\n" };
    let end =
        code.tokens.children(None).into_iter().take_while(is_preamble).last().map(|last| line_end(code, last.span));
    let rest = code.text.len() - code.text[end.unwrap_or(0)..].trim_start().len();
    let (above, below) = (if end.is_some() { "\n\n" } else { "" }, if rest == code.text.len() { "\n" } else { below });
    Splice { range: end.unwrap_or(0)..rest, text: format!("{above}{statement}{below}") }
}

/// Python's guard is a block, which is opened only once.
fn guarded(code: &Code<'_>, new: &Item, margin: &str, opens_block: bool) -> String {
    match (&new.guard, code.family) {
        (Some(guard), Family::Python) if opens_block => format!("{guard}\n    {}", new.write(code)),
        (Some(guard), Family::Rust) => format!("{guard}\n{}", new.write(code)).replace('\n', &format!("\n{margin}")),
        _ => new.write(code),
    }
}

/// Of the last line that a span reaches, before its line break.
fn line_end(code: &Code<'_>, span: Span) -> usize {
    let line = code.text.line_of(span.start as usize + code.slice(span).trim_end().len());
    code.text.line_range(line, line).start + code.text.line(line).len()
}

fn insertion(offset: usize, text: String) -> Splice {
    Splice { range: offset..offset, text }
}
