//! How a declaration sits in its text: its neighbours on a line, its comments and blank lines.

use std::ops::Range;

use pillion_syntax::{Outline, Seat, Span, Tokens};
use pillion_workspace::Text;

use super::site::Site;

const DECORATOR_MARKS: [char; 3] = ['@', '#', '['];

/// The code that is to replace a declaration, read on its own.
pub struct NewCode {
    pub text: String,
    /// Where it starts after its comments.
    pub start: usize,
    /// It as a file: in a template language, nothing is code until a mark such as `<?php` opens it.
    source: String,
    outline: Outline,
    /// For each byte, whether it is outside comments and strings.
    is_code: Vec<bool>,
}

impl NewCode {
    pub fn new(site: &Site, text: &str) -> NewCode {
        let after = |opening: &str| {
            let source = format!("{opening}\n{text}");
            let tokens = Tokens::of(site.path(), &source);
            let is_code: Vec<bool> = (opening.len() + 1..source.len()).map(|at| tokens.is_code(at as u32)).collect();
            let start = skip_comments(text, |at| is_code[at], 0);
            let outline = pillion_syntax::outline(site.path(), &source);
            NewCode { text: text.to_owned(), start, outline, is_code, source: source.clone() }
        };
        Some(after("")).filter(|alone| alone.start < text.len()).unwrap_or_else(|| after(site.text.line(1)))
    }

    /// Without the comments above it.
    pub fn bare(&self) -> &str {
        &self.text[self.start..]
    }

    pub fn has_comment(&self) -> bool {
        !self.text[..self.start].trim().is_empty()
    }

    /// Whether it starts with a decorator, or a modifier such as Ruby's `private`.
    pub fn has_decorators(&self, site: &Site) -> bool {
        let is_modified = |first: &pillion_syntax::Declaration| {
            Seat::of(site.path(), &self.source, &self.outline, 0).start > first.span.start
        };
        self.bare().starts_with(DECORATOR_MARKS) || self.outline.declarations.first().is_some_and(is_modified)
    }

    pub fn parses(&self) -> bool {
        self.outline.errors.is_empty()
    }

    pub fn is_code(&self, offset: usize) -> bool {
        self.is_code.get(offset).is_none_or(|is_code| *is_code)
    }

    /// The strings whose lines are their value, which a docstring's are not.
    pub fn strings(&self, site: &Site) -> Vec<Span> {
        let docs = self.docs();
        let strings = pillion_syntax::strings(site.path(), &self.source).into_iter().map(|span| self.own(span));
        strings.filter(|string| !docs.iter().any(|doc| doc.contains(*string))).collect()
    }

    fn docs(&self) -> Vec<Span> {
        self.outline.declarations.iter().filter_map(|it| Some(self.own(it.doc?))).collect()
    }

    fn own(&self, span: Span) -> Span {
        let opening = (self.source.len() - self.text.len()) as u32;
        Span { start: span.start.saturating_sub(opening), end: span.end.saturating_sub(opening) }
    }
}

/// The declaration with whatever shares its lines and is in the new `code` too, since a read shows whole lines.
/// None when the code brings them changed.
pub fn neighbours_brought(site: &Site, code: &str) -> Option<Range<usize>> {
    let (text, span) = (&site.text, site.declaration().full_span.range());
    let lines = whole_lines(text, span.clone());
    let (lead, trail) = (text[lines.start..span.start].trim(), text[span.end..lines.end].trim());
    let whole = lines.start + indentation(&text[lines.clone()]).len()..lines.start + text[lines].trim_end().len();
    let first_word = |text: &str| text.split(|it: char| !it.is_alphanumeric() && it != '_').next().map(str::to_owned);
    if !lead.is_empty() && code.starts_with(lead) && code.ends_with(trail) {
        return Some(whole);
    }
    if !lead.is_empty() && first_word(code) == first_word(lead) && first_word(code) != first_word(&text[span.clone()]) {
        return None;
    }
    let tokens = Tokens::of(site.path(), text);
    let is_comment = !trail.is_empty() && !tokens.is_code((whole.end - trail.len()) as u32);
    let has_own_comment = || {
        let mark = trail.split_whitespace().next().unwrap_or_default();
        code.lines().next_back().is_some_and(|last| last.contains(&format!(" {mark} ")))
    };
    // A closing bracket at the end of the code is more likely its own than that of the block around it.
    let repeats_trail = !trail.is_empty() && code.ends_with(trail) && (is_comment || !trail.contains([')', ']', '}']));
    Some(if repeats_trail || (is_comment && has_own_comment()) { span.start..whole.end } else { span })
}

/// A span with its lines, a comment after it, and the blank lines that would be left doubled.
pub fn removal(path: &str, text: &Text, span: Range<usize>) -> Range<usize> {
    let lines = whole_lines(text, span.clone());
    let end = lines.end - text[span.end..lines.end].trim_start_matches([' ', '\t']).len();
    let tokens = Tokens::of(path, text);
    let is_last_on_line = skip_comments(text, |at| tokens.is_code(at as u32), end) >= lines.end;
    let lead = text[lines.start..span.start].trim_end();
    if !is_last_on_line {
        return span.start..end;
    } else if !lead.is_empty() {
        return lines.start + lead.len()..span.end;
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

pub fn whole_lines(text: &Text, range: Range<usize>) -> Range<usize> {
    text.line_range(text.line_of(range.start), text.line_of(range.end.saturating_sub(1).max(range.start)))
}

pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The first code at or after `from`.
fn skip_comments(text: &str, is_code: impl Fn(usize) -> bool, from: usize) -> usize {
    let mut characters = text[from..].char_indices().map(|(offset, character)| (from + offset, character));
    characters.find(|(at, character)| !character.is_whitespace() && is_code(*at)).map_or(text.len(), |(at, _)| at)
}
