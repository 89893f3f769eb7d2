//! Decoded text and its coordinates: byte offsets inside, lines from 1 for people, UTF-16 positions for LSP.

pub mod diff;
mod digest;
mod edit;
mod encoding;
pub mod endings;
mod merge;

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

pub use digest::Digest;
pub use edit::{Splice, TextEdit, differ};
pub use encoding::Encoding;
pub use merge::{Conflict, holds_change, merge};

/// A file's or buffer's text with its own line endings and no byte order mark. Cloning is cheap.
#[derive(Clone, Default)]
pub struct Text(Arc<Inner>);

#[derive(Default)]
struct Inner {
    string: String,
    line_starts: OnceLock<Vec<u32>>,
    position_line_starts: OnceLock<Vec<u32>>,
    line_ending: OnceLock<&'static str>,
    digest: OnceLock<Digest>,
}

/// An LSP position: both count from 0, and `character` in UTF-16 code units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct Position {
    pub line: u32,
    pub character: u32,
}

/// Cuts a text into its names, and each other character alone.
pub fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_in_name = |character: char| character.is_alphanumeric() || character == '_';
    let runs = text.split_inclusive(move |character| !is_in_name(character));
    let parted = runs.map(move |run| run.split_at(run.find(|it| !is_in_name(it)).unwrap_or(run.len())));
    parted.flat_map(<[&str; 2]>::from).filter(|piece| !piece.is_empty())
}

impl Text {
    pub fn as_str(&self) -> &str {
        &self.0.string
    }

    pub fn digest(&self) -> Digest {
        *self.0.digest.get_or_init(|| Digest::of(self.as_bytes()))
    }

    /// A final newline starts no further line.
    pub fn line_count(&self) -> usize {
        self.line_starts().len() - usize::from(self.is_empty() || self.ends_with('\n'))
    }

    /// The line that holds `offset`, from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|start| *start as usize <= offset)
    }

    /// The bytes of lines `first` to `last` with their endings, cut to the text.
    pub fn line_range(&self, first: usize, last: usize) -> Range<usize> {
        let start_of = |index: usize| self.line_starts().get(index).map_or(self.len(), |start| *start as usize);
        let start = start_of(first.saturating_sub(1));
        start..start_of(last).max(start)
    }

    /// Line `number`, from 1, without its ending. Empty past the end.
    pub fn line(&self, number: usize) -> &str {
        self[self.line_range(number, number)].trim_end_matches(['\n', '\r'])
    }

    /// The ending that most lines have.
    pub fn line_ending(&self) -> &'static str {
        self.0.line_ending.get_or_init(|| {
            let crlf_count = memchr::memmem::find_iter(self.as_bytes(), "\r\n").count();
            if crlf_count * 2 > self.line_starts().len() - 1 { "\r\n" } else { "\n" }
        })
    }

    /// `other` as the editor of this text would hold it: with the same line endings, and a final one if this has one.
    pub fn ending_alike(&self, other: &str) -> String {
        let other = with_line_ending(other, self.line_ending()).into_owned();
        if self.ends_with('\n') && !other.is_empty() && !other.ends_with('\n') {
            other + self.line_ending()
        } else {
            other
        }
    }

    pub fn position_of(&self, offset: usize) -> Position {
        let (starts, offset) = (self.position_line_starts(), self.floor_char_boundary(offset));
        let line = starts.partition_point(|start| *start as usize <= offset) - 1;
        Position { line: line as u32, character: self[starts[line] as usize..offset].encode_utf16().count() as u32 }
    }

    /// As LSP says, a position past the end of its line or of the text means that end.
    pub fn offset_of(&self, position: Position) -> usize {
        let Some(start) = self.position_line_starts().get(position.line as usize) else { return self.len() };
        let (start, mut units) = (*start as usize, 0);
        let stop = self[start..].char_indices().find(|(_, character)| {
            units += character.len_utf16() as u32;
            units > position.character || matches!(character, '\n' | '\r')
        });
        stop.map_or(self.len(), |(index, _)| start + index)
    }

    fn line_starts(&self) -> &[u32] {
        self.0.line_starts.get_or_init(|| starts_after(memchr::memchr_iter(b'\n', self.as_bytes())))
    }

    /// For LSP a lone CR ends a line too; for grammars, compilers and git it does not.
    fn position_line_starts(&self) -> &[u32] {
        self.0.position_line_starts.get_or_init(|| {
            let bytes = self.as_bytes();
            starts_after(memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|at| !bytes[*at..].starts_with(b"\r\n")))
        })
    }
}

/// `text` with every line ending made `ending`.
pub fn with_line_ending<'a>(text: &'a str, ending: &str) -> Cow<'a, str> {
    let plain = if text.contains("\r\n") { Cow::Owned(text.replace("\r\n", "\n")) } else { Cow::Borrowed(text) };
    if ending == "\n" { plain } else { Cow::Owned(plain.replace('\n', ending)) }
}

fn starts_after(endings: impl Iterator<Item = usize>) -> Vec<u32> {
    std::iter::once(0).chain(endings.map(|at| at as u32 + 1)).collect()
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl From<String> for Text {
    fn from(string: String) -> Text {
        Text(Arc::new(Inner { string, ..Inner::default() }))
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Text {
        text.to_owned().into()
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.as_str() == other.as_str()
    }
}

impl Eq for Text {}

impl fmt::Debug for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self.as_str(), formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_count_from_one_and_keep_no_ending() {
        let text = Text::from("a\r\nbb\n\nc");
        assert_eq!((text.line_count(), text.line(1), text.line(3), text.line(4), text.line(9)), (4, "a", "", "c", ""));
        assert_eq!((text.line_of(2), text.line_of(3), text.line_range(2, 3)), (1, 2, 3..7));
        assert_eq!((Text::from("").line_count(), Text::from("a\n").line_count()), (0, 1));
    }

    #[test]
    fn positions_count_utf16_units_and_every_lsp_line_ending() {
        let text = Text::from("😀é x\r\ny\rz");
        for (offset, line, character) in [(0, 0, 0), (4, 0, 2), (7, 0, 4), (10, 1, 0), (12, 2, 0), (13, 2, 1)] {
            assert_eq!(text.position_of(offset), Position { line, character });
            assert_eq!(text.offset_of(Position { line, character }), offset);
        }
        assert_eq!(text.offset_of(Position { line: 0, character: 99 }), 8);
        assert_eq!(text.offset_of(Position { line: 0, character: 1 }), 0);
        assert_eq!(text.offset_of(Position { line: 9, character: 0 }), 13);
    }
}
