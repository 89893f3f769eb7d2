//! Lets a caller ignore line endings: text matches whichever the file has, and the file keeps them.

use std::ops::Range;

use super::{Splice, TextEdit, with_line_ending};
use crate::Text;

/// A text with LF for each CRLF, and the way back to its offsets.
pub struct Plain {
    pub text: String,
    /// The offsets in `text` of the newlines that lost a CR.
    shortened: Vec<usize>,
}

impl Plain {
    pub fn of(original: &str) -> Plain {
        let shortened = original.match_indices("\r\n").enumerate().map(|(earlier, (at, _))| at - earlier).collect();
        Plain { text: with_line_ending(original, "\n").into_owned(), shortened }
    }

    pub fn original_range(&self, range: Range<usize>) -> Range<usize> {
        let original = |offset: usize| offset + self.shortened.partition_point(|newline| *newline < offset);
        original(range.start)..original(range.end)
    }
}

/// The smallest splices that make `range` read as `new`. What reads the same already keeps its bytes.
pub fn replacement(text: &Text, range: Range<usize>, new: &str) -> Vec<Splice> {
    let (old, new) = (Plain::of(&text[range.clone()]), with_line_ending(new, "\n"));
    let narrowed = |splice: &Splice| {
        let Splice { range: inner, text: inserted } = trim_common(&old.text, splice);
        let inner = old.original_range(inner);
        let start = range.start + inner.start;
        Splice { range: start..range.start + inner.end, text: inserted.replace('\n', ending_at(text, start)) }
    };
    TextEdit::between(&old.text, &new).splices().iter().map(narrowed).collect()
}

/// The ending of the line that holds `offset`; for a last line without one, the usual ending.
pub fn ending_at(text: &Text, offset: usize) -> &'static str {
    let line = text.line_of(offset);
    match &text[text.line_range(line, line)] {
        line if line.ends_with("\r\n") => "\r\n",
        line if line.ends_with('\n') => "\n",
        _ => text.line_ending(),
    }
}

fn trim_common(old: &str, splice: &Splice) -> Splice {
    fn common(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
        one.zip(other).take_while(|(one, other)| one == other).map(|(same, _)| same.len_utf8()).sum()
    }
    let (removed, inserted) = (&old[splice.range.clone()], splice.text.as_str());
    let prefix = common(removed.chars(), inserted.chars());
    let suffix = common(removed[prefix..].chars().rev(), inserted[prefix..].chars().rev());
    let text = inserted[prefix..inserted.len() - suffix].to_owned();
    Splice { range: splice.range.start + prefix..splice.range.end - suffix, text }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn replaced(old: &str, new: &str) -> Text {
        TextEdit::new(old, replacement(&old.into(), 0..old.len(), new)).unwrap().apply(old)
    }

    #[test]
    fn each_line_keeps_its_own_ending() {
        assert_eq!(replaced("a\r\nb\nc\r\nd", "a\nB\nc\nx\nd").as_str(), "a\r\nB\nc\r\nx\r\nd");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn the_result_reads_as_the_new_text(old in "(a|é|\n|\r\n){0,20}", new in "(a|é|\n|\r\n){0,20}") {
            prop_assert_eq!(Plain::of(&replaced(&old, &new)).text, Plain::of(&new).text);
            prop_assert_eq!(replaced(&old, &Plain::of(&old).text), Text::from(old));
        }
    }
}
