//! What all replies share: one value gives both text and JSON, and the first line says how far to trust it.

pub mod page;
mod tokens;

use std::borrow::Cow;
use std::fmt;

pub use page::Page;
use pillion_protocol::wire::{Outcome, Reply};
use serde::Serialize;
pub use tokens::estimate_tokens;

/// A tool's typed reply. Its JSON is what it serializes to, with fields in camel case.
pub trait Answer: Serialize {
    /// Verdict first, never empty.
    fn text(&self) -> String;

    /// Whether the verdict is a failure, such as a failing test.
    fn is_failure(&self) -> bool {
        false
    }

    fn to_reply(&self) -> Reply {
        let outcome = if self.is_failure() { Outcome::Failure } else { Outcome::Success };
        let data = serde_json::to_value(self).expect("a reply has only strings for keys");
        Reply { text: self.text().trim_end_matches('\n').to_owned(), data, outcome }
    }
}

/// Closes the first line, as `[structural · tree-sitter · complete]`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Provenance {
    pub certainty: Certainty,
    pub source: Cow<'static, str>,
    pub completeness: Completeness,
}

/// From the most certain to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Exact,
    Structural,
    Approximate,
    TextFallback,
}

/// From the most complete to the least, so that `max` gives the one to report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Completeness {
    Complete,
    Cut,
    ParseErrors,
    MayBeIncomplete,
}

impl Provenance {
    pub fn new(certainty: Certainty, source: impl Into<Cow<'static, str>>) -> Provenance {
        Provenance { certainty, source: source.into(), completeness: Completeness::Complete }
    }

    /// Lowers the certainty, and says why, when there is a doubt about the source.
    pub fn doubted(self, doubt: Option<String>) -> Provenance {
        let Some(doubt) = doubt else { return self };
        let source = format!("{}; {doubt}", self.source).into();
        Provenance { certainty: self.certainty.max(Certainty::Approximate), source, ..self }
    }

    /// Lowers the completeness to `completeness` when `applies`.
    pub fn limited(mut self, applies: bool, completeness: Completeness) -> Provenance {
        if applies {
            self.completeness = self.completeness.max(completeness);
        }
        self
    }
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first few of `items`, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    first_of(10, items)
}

pub fn first_of(most: usize, items: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    let mut items = items.into_iter();
    let listed = items.by_ref().take(most).map(|item| item.to_string()).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => listed,
        more => format!("{listed} and {more} more"),
    }
}

/// `text` cut to at most `limit` bytes, with an ellipsis where it was cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(limit)]).into() }
}

/// What follows a path: ` (test, unsaved)`, one of the two, or nothing.
pub fn marks(is_test: bool, unsaved: Option<&str>) -> String {
    let marks: Vec<&str> = is_test.then_some("test").into_iter().chain(unsaved).collect();
    if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) }
}

/// `7` or `7-9`.
pub fn line_span(first: impl Into<u64>, last: impl Into<u64>) -> String {
    let (first, last) = (first.into(), last.into());
    if first == last { first.to_string() } else { format!("{first}-{last}") }
}

impl fmt::Display for Provenance {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "[{} · {} · {}]", self.certainty, self.source, self.completeness)
    }
}

macro_rules! spelled {
    ($type:ident { $($variant:ident = $words:literal),* }) => {
        impl fmt::Display for $type {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(match self { $($type::$variant => $words),* })
            }
        }

        impl Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }
    };
}

spelled!(Certainty { Exact = "exact", Structural = "structural", Approximate = "approximate", TextFallback = "text fallback" });
spelled!(Completeness { Complete = "complete", Cut = "cut", ParseErrors = "parse errors", MayBeIncomplete = "may be incomplete" });
