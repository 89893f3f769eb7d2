//! Differences between two texts, as people read them.

use std::ops::Range;

use similar::DiffTag;

use super::{Conflict, differ};
use crate::words::clip;
use crate::{Text, WorkPath};

const LISTED_CONFLICTS: usize = 3;
const LINES_OF_A_SIDE: usize = 8;

/// Lines that differ, counted from 0 in each text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let [old, new] = [old, new].map(lines);
    let diff = differ().diff_slices(&old, &new);
    let changes = diff.ops().iter().filter(|operation| operation.tag() != DiffTag::Equal);
    changes.map(|change| Hunk { old: change.old_range(), new: change.new_range() }).collect()
}

/// `old` with only these of the hunks that make it `new`, which are in order.
pub fn with_hunks(old: &str, new: &str, hunks: &[Hunk]) -> Text {
    let [mut old, new] = [old, new].map(lines);
    hunks.iter().rev().for_each(|hunk| drop(old.splice(hunk.old.clone(), new[hunk.new.clone()].iter().copied())));
    old.concat().into()
}

/// The hunks of a unified diff, each with its `@@` line and a final newline.
pub fn unified(old: &str, new: &str, context: usize) -> Vec<String> {
    let [old, new] = [old, new].map(lines);
    let diff = differ().newline_terminated(true).diff_slices(&old, &new);
    diff.unified_diff().context_radius(context).iter_hunks().map(|hunk| hunk.to_string()).collect()
}

/// Each text in runs of words, with whether the other text lacks that run.
pub fn changed_words(old: &str, new: &str) -> [Vec<(String, bool)>; 2] {
    let words = |text| Vec::from_iter(crate::pattern!(r"\w+|(?s:.)").find_iter(text).map(|word| word.as_str()));
    let ([old, new], mut runs) = ([old, new].map(words), [Vec::new(), Vec::new()]);
    for operation in differ().diff_slices(&old, &new).ops() {
        let is_changed = operation.tag() != DiffTag::Equal;
        runs[0].push((old[operation.old_range()].concat(), is_changed));
        runs[1].push((new[operation.new_range()].concat(), is_changed));
    }
    runs
}

/// With git's markers, and no final newline.
pub fn show_conflicts(path: &WorkPath, conflicts: &[Conflict], ours: &str, theirs: &str) -> String {
    let side = |text: &str| -> String {
        let cut = (text.lines().count() > LINES_OF_A_SIDE).then(|| "…\n".to_owned());
        text.lines().take(LINES_OF_A_SIDE).map(|line| format!("{}\n", clip(line, 200))).chain(cut).collect()
    };
    let shown = conflicts.iter().take(LISTED_CONFLICTS).map(|conflict| {
        let (line, our_side, their_side) = (conflict.line, side(&conflict.ours), side(&conflict.theirs));
        format!("{path}:{line}\n<<<<<<< {ours}\n{our_side}=======\n{their_side}>>>>>>> {theirs}")
    });
    let more = (conflicts.len() > LISTED_CONFLICTS).then(|| format!("… {} more", conflicts.len() - LISTED_CONFLICTS));
    shown.chain(more).collect::<Vec<_>>().join("\n")
}

/// As git and every read count them. The library's own splitting would end a line at a lone CR too.
pub fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lone_cr_starts_no_line() {
        assert_eq!(unified("a\rb\nc\n", "a\rb\nC\n", 0), ["@@ -2 +2 @@\n-c\n+C\n"]);
    }
}
