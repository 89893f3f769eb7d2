//! Differences between two texts, as people read them.

use std::ops::Range;
use std::time::Duration;

use similar::{DiffTag, TextDiff};

use crate::WorkPath;
use crate::reply::clip;
use crate::text::Conflict;

/// Past this, a diff is still right but no longer the smallest.
const DIFF_TIMEOUT: Duration = Duration::from_secs(2);
const LISTED_CONFLICTS: usize = 3;
const LINES_OF_A_SIDE: usize = 8;

/// Lines that differ, counted from 0 in each text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

pub fn hunks(old: &str, new: &str) -> Vec<Hunk> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_slices(&old, &new);
    let changes = diff.ops().iter().filter(|operation| operation.tag() != DiffTag::Equal);
    changes.map(|change| Hunk { old: change.old_range(), new: change.new_range() }).collect()
}

/// The hunks of a unified diff, each with its `@@` line and a final newline.
pub fn unified(old: &str, new: &str, context: usize) -> Vec<String> {
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(old, new);
    diff.unified_diff().context_radius(context).iter_hunks().map(|hunk| hunk.to_string()).collect()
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
