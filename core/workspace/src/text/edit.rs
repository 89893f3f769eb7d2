//! An edit as a value that applies, inverts and maps offsets.

use std::ops::Range;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::{DiffTag, TextDiff, TextDiffConfig};

use super::Text;
use crate::{Error, Result};

/// Makes diffs in bounded time. One that takes longer is still right, but no longer the smallest.
pub fn differ() -> TextDiffConfig {
    let mut differ = TextDiff::configure();
    differ.timeout(Duration::from_secs(2));
    differ
}

/// Replaces a range of bytes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Splice {
    pub range: Range<usize>,
    pub text: String,
}

/// Splices of one text, in order and not overlapping.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TextEdit(Vec<Splice>);

impl TextEdit {
    /// Sorts the splices; insertions at one offset keep their order.
    pub fn new(text: &str, mut splices: Vec<Splice>) -> Result<TextEdit> {
        splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
        if splices.iter().any(|splice| text.get(splice.range.clone()).is_none()) {
            return Err(Error::stale("an edit does not fit the text that it was made for. Read the file again."));
        }
        if splices.windows(2).any(|pair| pair[0].range.end > pair[1].range.start) {
            return Err(Error::conflict("two edits overlap. Make them one."));
        }
        Ok(TextEdit(splices))
    }

    /// The edit, in whole lines, that turns `old` into `new`.
    pub fn between(old: &str, new: &str) -> TextEdit {
        let diff = differ().diff_lines(old, new);
        let (mut splices, mut old_offset, mut new_offset) = (Vec::new(), 0, 0);
        for operation in diff.ops() {
            let old_length: usize = operation.old_range().filter_map(|line| diff.old_slice(line)).map(str::len).sum();
            let new_length: usize = operation.new_range().filter_map(|line| diff.new_slice(line)).map(str::len).sum();
            if operation.tag() != DiffTag::Equal {
                let text = new[new_offset..new_offset + new_length].to_owned();
                splices.push(Splice { range: old_offset..old_offset + old_length, text });
            }
            (old_offset, new_offset) = (old_offset + old_length, new_offset + new_length);
        }
        TextEdit(splices)
    }

    pub fn splices(&self) -> &[Splice] {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `old` must be the text that the edit was made for.
    pub fn apply(&self, old: &str) -> Text {
        let (mut new, mut kept_from) = (String::with_capacity(old.len()), 0);
        for splice in &self.0 {
            new.push_str(&old[kept_from..splice.range.start]);
            new.push_str(&splice.text);
            kept_from = splice.range.end;
        }
        new.push_str(&old[kept_from..]);
        new.into()
    }

    /// The edit that turns the result back into `old`. Its ranges are where this edit's texts ended up.
    pub fn invert(&self, old: &str) -> TextEdit {
        let mut growth = 0;
        let inverse = self.0.iter().map(|splice| {
            let start = splice.range.start.saturating_add_signed(growth);
            growth += splice.growth();
            Splice { range: start..start + splice.text.len(), text: old[splice.range.clone()].to_owned() }
        });
        TextEdit(inverse.collect())
    }

    /// Where an offset of the old text is in the new one. One inside a replaced range goes to that range's start.
    pub fn map_offset(&self, offset: usize) -> usize {
        let before = self.0.partition_point(|splice| splice.range.end <= offset);
        let anchor = self.0.get(before).map_or(offset, |next| offset.min(next.range.start));
        anchor.saturating_add_signed(self.0[..before].iter().map(Splice::growth).sum())
    }
}

impl Splice {
    fn growth(&self) -> isize {
        self.text.len() as isize - self.range.len() as isize
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_diff_applies_and_inverts(old in "[abé\r\n]{0,40}", new in "[abé\r\n]{0,40}") {
            let edit = TextEdit::between(&old, &new);
            prop_assert_eq!(edit.apply(&old), Text::from(new.as_str()));
            prop_assert_eq!(edit.invert(&old).apply(&new), Text::from(old));
        }
    }

    #[test]
    fn offsets_follow_the_text_that_is_kept() {
        let splices = vec![Splice { range: 4..6, text: "X".into() }, Splice { range: 1..1, text: "123".into() }];
        let edit = TextEdit::new("abcdefg", splices).unwrap();
        assert_eq!(edit.apply("abcdefg").as_str(), "a123bcdXg");
        assert_eq!([0, 1, 5, 6].map(|offset| edit.map_offset(offset)), [0, 4, 7, 8]);
    }
}
