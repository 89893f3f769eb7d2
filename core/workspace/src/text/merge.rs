//! Three-way merge by lines.

use std::collections::HashSet;
use std::ops::Range;

use similar::{MergeResolution, TextMerge};

use super::{Splice, Text, TextEdit};

/// Both sides changed the same lines.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Conflict {
    /// Where `ours` starts in its text, from 1.
    pub line: usize,
    pub ours: String,
    pub theirs: String,
}

/// `base` with the changes of both sides. Unlike in git, changes to neighbouring lines do not conflict.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Result<Text, Vec<Conflict>> {
    let merge = TextMerge::from_lines(base, ours, theirs);
    let base_text = |lines: Range<usize>| -> String { lines.filter_map(|line| merge.base_line(line)).collect() };
    let our_text = |lines: Range<usize>| -> String { lines.filter_map(|line| merge.ours_line(line)).collect() };
    let their_text = |lines: Range<usize>| -> String { lines.filter_map(|line| merge.theirs_line(line)).collect() };
    let (mut merged, mut conflicts) = (String::new(), Vec::new());
    for region in merge.regions() {
        let (ours, theirs) = (region.ours_range(), region.theirs_range());
        match region.resolution() {
            _ if region.is_conflict() => {
                let conflict = Conflict { line: ours.start + 1, ours: our_text(ours), theirs: their_text(theirs) };
                match merge_neighbours(&base_text(region.base_range()), &conflict.ours, &conflict.theirs) {
                    Some(text) => merged += &text,
                    None => conflicts.push(conflict),
                }
            }
            MergeResolution::Theirs => merged += &their_text(theirs),
            _ => merged += &our_text(ours),
        }
    }
    if conflicts.is_empty() { Ok(merged.into()) } else { Err(conflicts) }
}

/// Whether `text` has all of the change from `before` to `after`, whatever else it has. Line endings do not count.
pub fn holds_change(text: &str, before: &str, after: &str) -> bool {
    let [text, before, after] =
        [text, before, after].map(|text| text.lines().flat_map(|line| [line, "\n"]).collect::<String>());
    let would_change = |from: &str, to: &str| merge(from, &text, to).is_ok_and(|merged| *merged != text);
    text == after || (would_change(&after, &before) && !would_change(&before, &after))
}

/// None when the sides change one line differently, or the order of their new lines is a guess.
fn merge_neighbours(base: &str, ours: &str, theirs: &str) -> Option<Text> {
    let (ours, theirs) = (line_splices(base, ours), line_splices(base, theirs));
    let only = |side: &[Splice], other: &[Splice]| -> Vec<Splice> {
        side.iter().filter(|splice| !beside(other, splice).any(|same| same == *splice)).cloned().collect()
    };
    let (only_ours, only_theirs) = (only(&ours, &theirs), only(&theirs, &ours));
    let clash = |one: &Splice, other: &Splice| {
        let lines = HashSet::<&str>::from_iter(other.text.lines());
        one.range == other.range || one.text.lines().any(|line| lines.contains(line))
    };
    if only_ours.iter().any(|our| beside(&only_theirs, our).any(|their| clash(our, their))) {
        return None;
    }
    let edit = TextEdit::new(base, [ours, only_theirs].concat()).ok()?;
    // A last line that lost its ending must not run into a line added after it.
    let is_open = |splice: &Splice| !splice.text.is_empty() && !splice.text.ends_with('\n');
    (!edit.splices().iter().rev().skip(1).any(is_open)).then(|| edit.apply(base))
}

/// Those of some splices in order that overlap or touch one.
fn beside<'a>(sorted: &'a [Splice], one: &'a Splice) -> impl Iterator<Item = &'a Splice> {
    let first = sorted.partition_point(|other| other.range.end < one.range.start);
    sorted[first..].iter().take_while(|other| other.range.start <= one.range.end)
}

/// A run of lines that keeps its length counts as a change to each of them.
fn line_splices(base: &str, side: &str) -> Vec<Splice> {
    let split = |splice: &Splice| {
        let [old, new] = [&base[splice.range.clone()], &splice.text].map(|text| text.split_inclusive('\n'));
        if old.clone().count() != new.clone().count() {
            return vec![splice.clone()];
        }
        let mut end = splice.range.start;
        let pairs = old.zip(new).map(|(old, new)| {
            end += old.len();
            Splice { range: end - old.len()..end, text: new.to_owned() }
        });
        pairs.collect()
    };
    TextEdit::between(base, side).splices().iter().flat_map(split).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn neighbouring_lines_merge() {
        assert_eq!(merge("a\nb\n", "A\nb\n", "a\nB\n"), Ok("A\nB\n".into()));
        assert_eq!(merge("a\nb\n", "A\nB\n", "a\nB\n"), Ok("A\nB\n".into()));
        assert_eq!(merge("a\nb\n", "a\nb\nc\n", "a\n"), Ok("a\nc\n".into()));
    }

    #[test]
    fn a_guess_is_a_conflict() {
        assert!(merge("a\n", "b\n", "c\n").is_err());
        assert!(merge("a\n", "a\nb\n", "a\nc\n").is_err());
        assert!(merge("a\nb\n", "a\nx\nb\n", "").is_err());
        assert!(merge("a\n", "a\nx\n", "A\nx\n").is_err());
        assert!(merge("a\n", "a\nb\n", "a").is_err());
    }

    #[test]
    fn a_change_is_held_only_when_all_of_it_is_there() {
        let holds = |text| holds_change(text, "a\nb\nc\nd\n", "A\nb\nC\nd\n");
        assert!(["A\r\nb\r\nC\r\nd", "A\ntyped\nC\nd\n", "A\nb\nC\ntyped\nd\n"].into_iter().all(holds));
        assert!(!["a\nb\nc\ntyped\n", "A\nb\nc\nd\n", "A\nb\ntyped\nd\n"].into_iter().any(holds));
    }
}
