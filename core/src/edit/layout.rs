//! How a declaration sits in its text: its neighbours on a line, its decorators, indentation and blank lines.

use std::ops::Range;

use pillion_syntax::{Declaration, Tokens};

use crate::symbol::Symbol;
use crate::{Error, Result, Text, WorkPath};

pub const DECORATOR_MARKS: [char; 3] = ['@', '#', '['];

/// The declaration with whatever shares its lines and is in the new `code` too, since a read shows whole lines.
pub fn neighbours_brought(symbol: &Symbol, code: &str) -> Result<Range<usize>> {
    let (text, span) = (&symbol.document.text, symbol.declaration().full_span.range());
    let lines = whole_lines(text, span.clone());
    let (lead, trail) = (text[lines.start..span.start].trim(), text[span.end..lines.end].trim());
    let whole = lines.start + indentation(&text[lines.clone()]).len()..lines.start + text[lines].trim_end().len();
    let first_word = |text: &str| text.split(|it: char| !it.is_alphanumeric() && it != '_').next().map(str::to_owned);
    if !lead.is_empty() && code.starts_with(lead) && code.ends_with(trail) {
        return Ok(whole);
    }
    if !lead.is_empty() && first_word(code) == first_word(lead) && first_word(code) != first_word(&text[span.clone()]) {
        return Err(Error::refused(format!(
            "{} shares its line with other code. Give the declaration alone, or use `replace_text`.",
            symbol.id()
        )));
    }
    let tokens = Tokens::of(symbol.path().as_str(), text);
    let is_comment = !trail.is_empty() && !tokens.is_code((whole.end - trail.len()) as u32);
    let has_own_comment = || {
        let mark = trail.split_whitespace().next().unwrap_or_default();
        code.lines().next_back().is_some_and(|last| last.contains(&format!(" {mark} ")))
    };
    // A closing bracket at the end of the code is more likely its own than that of the block around it.
    let repeats_trail = !trail.is_empty() && code.ends_with(trail) && (is_comment || !trail.contains([')', ']', '}']));
    Ok(if repeats_trail || (is_comment && has_own_comment()) { span.start..whole.end } else { span })
}

/// The declaration with its lines, a comment or separator after it, and the blank lines that would be left doubled.
pub fn removal(path: &WorkPath, text: &Text, old: &Declaration) -> Range<usize> {
    let (span, lines) = (old.full_span.range(), whole_lines(text, old.full_span.range()));
    let rest = &text[span.end..lines.end];
    let end = lines.end - rest.strip_prefix([',', ';']).unwrap_or(rest).trim_start_matches([' ', '\t']).len();
    let tokens = Tokens::of(path.as_str(), text);
    let is_last_on_line = skip_comments(text, |at| tokens.is_code(at as u32), end) >= lines.end;
    if !is_last_on_line || !text[lines.start..span.start].trim().is_empty() {
        return span.start..end;
    }
    let is_blank = |line: &usize| text.line(*line).trim().is_empty();
    let (first, last) = (text.line_of(lines.start), text.line_of(lines.end - 1));
    let above = (1..first).rev().take_while(is_blank).count();
    let below = (last + 1..=text.line_count()).take_while(is_blank).count();
    let depth = |line: usize| indentation(text.line(line)).len();
    let is_first_in_block = first - above == 1 || depth(first - above - 1) < depth(first);
    let is_last_in_block = last + below == text.line_count() || depth(last + below + 1) < depth(first);
    let (above, below) = match (is_last_in_block, is_first_in_block) {
        (true, _) => (above, 0),
        (_, true) => (0, below),
        _ => (0, below.min(above)),
    };
    text.line_range(first - above, last + below)
}

/// `code` for a place whose first line already has `margin`, whether it was written for that place or for another.
pub fn fit_indentation(symbol: &Symbol, code: &str, margin: &str) -> String {
    let is_code = code_bytes(symbol, code);
    let (mut offset, code_start) = (0, skip_comments(code, |at| is_code[at], 0));
    // The lines of a string are its value, unless it is a docstring.
    let outline = pillion_syntax::outline(symbol.path().as_str(), code);
    let docs: Vec<Range<usize>> = outline.declarations.iter().filter_map(|it| Some(it.doc?.range())).collect();
    let mut is_movable = |line: &str| {
        let start = offset;
        offset += line.len() + 1;
        let is_doc = start <= code_start || docs.iter().any(|doc| doc.contains(&start));
        !line.trim().is_empty() && (is_doc || is_code[start - 1] || is_code[start])
    };
    let lines: Vec<(&str, bool)> = code.split('\n').map(|line| (line, is_movable(line))).collect();
    let (first, rest) = (lines[0].0, &lines[1..]);
    let mut movable = rest.iter().filter(|(_, is_movable)| *is_movable).map(|(line, _)| *line).peekable();
    let opens_block = first.trim_end().ends_with(':');
    let is_body_inside = !opens_block || movable.peek().is_none_or(|second| indentation(second).len() > margin.len());
    // Code that was cut from its place lacks the indentation of its first line alone.
    let is_in_place = is_body_inside && movable.all(|line| line.starts_with(margin));
    let own_margin = if indentation(first).is_empty() && is_in_place { margin } else { indentation(first) };
    let moved = rest.iter().map(|(line, is_movable)| match line.strip_prefix(own_margin).filter(|_| *is_movable) {
        Some(bare) => format!("\n{margin}{bare}"),
        None => format!("\n{line}"),
    });
    first.trim_start().to_owned() + &moved.collect::<String>()
}

/// Where the declaration proper starts.
pub fn skip_decorators(path: &WorkPath, text: &str, declaration: &Declaration) -> usize {
    let tokens = Tokens::of(path.as_str(), text);
    let (mut at, limit) = (declaration.span.start as usize, declaration.name_span.start as usize);
    for _ in &declaration.decorators {
        if at >= limit || !text[at..].starts_with(DECORATOR_MARKS) {
            break;
        }
        let mut depth = 0;
        let end = text[at..limit].char_indices().find(|(offset, character)| {
            let is_code = tokens.is_code((at + offset) as u32);
            depth +=
                i32::from(is_code && "([{".contains(*character)) - i32::from(is_code && ")]}".contains(*character));
            depth == 0 && character.is_whitespace()
        });
        let Some((length, _)) = end else { break };
        at = skip_comments(text, |at| tokens.is_code(at as u32), at + length).min(limit);
    }
    at
}

/// Where new `code` for a symbol starts, after its comments.
pub fn first_code(symbol: &Symbol, code: &str) -> usize {
    let is_code = code_bytes(symbol, code);
    skip_comments(code, |at| is_code[at], 0)
}

pub fn whole_lines(text: &Text, range: Range<usize>) -> Range<usize> {
    text.line_range(text.line_of(range.start), text.line_of(range.end.saturating_sub(1).max(range.start)))
}

pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// For each byte of new `code` for a symbol, whether it is outside comments and strings.
fn code_bytes(symbol: &Symbol, code: &str) -> Vec<bool> {
    let after = |opening: &str| {
        let source = format!("{opening}\n{code}");
        let tokens = Tokens::of(symbol.path().as_str(), &source);
        (opening.len() + 1..source.len()).map(|at| tokens.is_code(at as u32)).collect::<Vec<_>>()
    };
    let alone = after("");
    // In a template language, nothing is code until a mark such as `<?php` opens it.
    if skip_comments(code, |at| alone[at], 0) < code.len() { alone } else { after(symbol.document.text.line(1)) }
}

/// The first code at or after `from`.
fn skip_comments(text: &str, is_code: impl Fn(usize) -> bool, from: usize) -> usize {
    let mut characters = text[from..].char_indices().map(|(offset, character)| (from + offset, character));
    characters.find(|(at, character)| !character.is_whitespace() && is_code(*at)).map_or(text.len(), |(at, _)| at)
}
