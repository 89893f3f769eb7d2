//! Generated code is often rows of numbers, which hold no name and are the slowest text to parse.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// The text with spaces for the numbers of each row that follows another. Every other byte stays in its place.
pub(crate) fn without_rows(source: &str) -> Cow<'_, str> {
    static ROW: LazyLock<Regex> = LazyLock::new(|| {
        let number = r"-?(?:0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?)";
        let item = format!(r"{number}(?:: *{number})?");
        let row = format!(r"^(?:(?:{item}|\{{ *{item}(?:, *{item})* *\}}), *)+(?://.*)?\s*$");
        Regex::new(&row).expect("a built-in pattern is valid")
    });
    let (mut text, mut follows_row) = (Cow::Borrowed(source), false);
    for (offset, line) in crate::lines::with_offsets(source) {
        let code = line.trim_ascii_start();
        let is_row =
            code.starts_with(|first: char| first.is_ascii_digit() || "{-".contains(first)) && ROW.is_match(code);
        if std::mem::replace(&mut follows_row, is_row) && is_row {
            let (start, length) = (offset + line.len() - code.len(), code.find('/').unwrap_or(code.trim_end().len()));
            text.to_mut().replace_range(start..start + length, &" ".repeat(length));
        }
    }
    text
}

#[test]
fn a_table_keeps_its_first_row_its_comments_and_any_row_with_a_name() {
    let table = "t = {\n 1, 2,\n 0x3: 4, // four */\n {5, -6.5},\r\n 7, last,\n 8,\n 9\n}";
    assert_eq!(without_rows(table), "t = {\n 1, 2,\n         // four */\n           \r\n 7, last,\n 8,\n 9\n}");
}
