//! The phrases that replies and errors share.

use std::borrow::Cow;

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
