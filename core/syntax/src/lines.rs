//! Line numbers, and text folded onto one line.

use crate::Span;

const MAX_ONE_LINE_BYTES: usize = 300;

/// Where each line of a text starts.
pub(crate) struct Lines(Vec<u32>);

impl Lines {
    pub fn new(source: &str) -> Self {
        let breaks = memchr::memchr_iter(b'\n', source.as_bytes());
        Lines(std::iter::once(0).chain(breaks.map(|offset| offset as u32 + 1)).collect())
    }

    /// The first and last line of a span, from 1.
    pub fn of(&self, span: Span) -> (u32, u32) {
        let line = |offset| self.0.partition_point(|&start| start <= offset) as u32;
        (line(span.start), line(span.end.saturating_sub(1).max(span.start)))
    }
}

/// Each line with its offset, without its line ending or a byte-order mark.
pub(crate) fn with_offsets(source: &str) -> impl Iterator<Item = (usize, &str)> {
    let text = source.trim_start_matches('\u{feff}');
    text.split_inclusive('\n').scan(source.len() - text.len(), |offset, line| {
        let start = std::mem::replace(offset, *offset + line.len());
        Some((start, line.trim_end_matches(['\n', '\r'])))
    })
}

/// Joins pieces of text with single spaces, as a formatter would have with room to spare, and clips a long result.
pub(crate) fn one_line<'a>(pieces: impl IntoIterator<Item = &'a str>) -> String {
    let mut line = String::new();
    for word in pieces.into_iter().flat_map(str::split_whitespace) {
        if word.starts_with([')', ']']) {
            line.truncate(line.trim_end_matches(',').len());
        } else if !line.is_empty() && !line.ends_with(['(', '[']) {
            line.push(' ');
        }
        let room = MAX_ONE_LINE_BYTES.saturating_sub(line.len());
        line.push_str(&word[..word.floor_char_boundary(room)]);
        if word.len() > room {
            line.push('…');
            break;
        }
    }
    line
}

pub(crate) fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
