//! Three-way merge by lines.

use std::ops::Range;

use similar::{MergeResolution, TextMerge};

use super::Text;

/// Both sides changed the same lines.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Conflict {
    /// Where `ours` starts in its text, from 1.
    pub line: usize,
    pub ours: String,
    pub theirs: String,
}

/// `base` with the changes of both sides.
pub fn merge(base: &str, ours: &str, theirs: &str) -> Result<Text, Vec<Conflict>> {
    let merge = TextMerge::from_lines(base, ours, theirs);
    let our_text = |lines: Range<usize>| -> String { lines.filter_map(|line| merge.ours_line(line)).collect() };
    let their_text = |lines: Range<usize>| -> String { lines.filter_map(|line| merge.theirs_line(line)).collect() };
    let (mut merged, mut conflicts) = (String::new(), Vec::new());
    for region in merge.regions() {
        let (ours, theirs) = (region.ours_range(), region.theirs_range());
        match region.resolution() {
            _ if region.is_conflict() => {
                conflicts.push(Conflict { line: ours.start + 1, ours: our_text(ours), theirs: their_text(theirs) });
            }
            MergeResolution::Theirs => merged += &their_text(theirs),
            _ => merged += &our_text(ours),
        }
    }
    if conflicts.is_empty() { Ok(merged.into()) } else { Err(conflicts) }
}
