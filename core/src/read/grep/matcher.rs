//! Compiles `grep`'s queries, and finds the lines that they match.

use std::ops::Range;

use pillion_workspace::{Error, Result};
use regex::{Regex, RegexBuilder};

pub struct Matcher {
    pub pattern: Regex,
    /// Only a query that holds a newline may match across one.
    spans_lines: bool,
}

impl Matcher {
    pub fn new(queries: &[String], is_regex: bool, ignore_case: bool) -> Result<Matcher> {
        let alternative = |query: &String| match is_regex {
            true => format!("(?:{})", for_any_line_ending(query)),
            false => regex::escape(&query.replace("\r\n", "\n")).replace('\n', r"\r?\n"),
        };
        let build = |source: &str| {
            RegexBuilder::new(source).case_insensitive(ignore_case).multi_line(true).crlf(true).build().map_err(
                |error| {
                    let reason = error.to_string();
                    let reason = reason.rsplit("error: ").next().unwrap_or_default().trim_end_matches('.');
                    let advice =
                        if is_regex { "Escape it, or leave `regex` out to find plain text" } else { "Use less text" };
                    Error::usage(format!("the query cannot be compiled: {reason}. {advice}."))
                },
            )
        };
        // Each must compile alone, or `a)|(b` would pass once it is in brackets.
        queries.iter().filter(|_| is_regex).try_for_each(|query| build(query).map(drop))?;
        let spans_lines = queries.iter().any(|query| query.contains('\n') || (is_regex && names_newline(query)));
        Ok(Matcher { pattern: build(&queries.iter().map(alternative).collect::<Vec<_>>().join("|"))?, spans_lines })
    }

    /// The first match on each line that has one.
    pub fn matches<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
        let mut from = 0;
        std::iter::from_fn(move || {
            while from < text.len() {
                let found = self.pattern.find_at(text, from)?.range();
                let line_end = text[found.start..].find('\n').map_or(text.len(), |length| found.start + length);
                let line_start = text[..found.start].rfind('\n').map_or(0, |newline| newline + 1);
                from = line_end + 1;
                let on_this_line = match found.end <= line_end || self.spans_lines {
                    true => Some(found),
                    false => self.pattern.find_at(&text[..line_end], line_start).map(|found| found.range()),
                };
                if on_this_line.is_some() && line_start < text.len() {
                    return on_this_line;
                }
            }
            None
        })
    }
}

/// `regex` with each newline outside a class made to match CRLF too, since no read shows which a file has.
fn for_any_line_ending(regex: &str) -> String {
    let (mut adapted, mut depth, mut rest) = (String::new(), 0, regex);
    // In verbose mode, a newline that is not escaped is only layout.
    let is_verbose = regex
        .split("(?")
        .skip(1)
        .any(|group| group.chars().take_while(char::is_ascii_alphabetic).any(|flag| flag == 'x'));
    while let Some(first) = rest.chars().next() {
        // A `]` that comes first in a class is a member of it.
        let opening = ["[^]", "[]", "["].into_iter().find(|opening| rest.starts_with(opening));
        let length = opening
            .map_or_else(|| rest.chars().take(if first == '\\' { 2 } else { 1 }).map(char::len_utf8).sum(), str::len);
        let token;
        (token, rest) = rest.split_at(length);
        depth += i32::from(opening.is_some()) - i32::from(token == "]" && depth > 0);
        let is_newline = depth == 0 && (token == r"\n" || (token == "\n" && !is_verbose));
        adapted += if is_newline { r"(?:\r?\n)" } else { token };
    }
    adapted
}

fn names_newline(regex: &str) -> bool {
    regex.replace(r"\\", "").replace(r"[^\n", "").contains(r"\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_newline_outside_a_class_takes_crlf() {
        assert_eq!(for_any_line_ending("[a]\\n+\\[\n"), r"[a](?:\r?\n)+\[(?:\r?\n)");
        for same in [r"[^\n]", r"[]\n]", r"[[:alpha:]\n]", r"é\\n", "(?ix) a # one\n b"] {
            assert_eq!(for_any_line_ending(same), same);
        }
    }
}
