//! The edited lines that a reply shows: each change once, however many lines it was made on.

use std::collections::HashSet;

use pillion_workspace::Text;
use pillion_workspace::text::diff::Hunk;
use pillion_workspace::text::pieces;
use pillion_workspace::words::{clip, count};

const HUNKS_SHOWN: usize = 40;

/// The caller wrote the lines, so the middle of a longer run tells it nothing.
const LINES_OF_A_HUNK: usize = 8;
const LONGEST_LINE: usize = 200;

/// Remembers the substitutions that one reply has shown, across its files.
#[derive(Default)]
pub struct Preview(HashSet<(String, String)>);

impl Preview {
    /// Each with its number before it. Lines that changed as an earlier one did follow as `likewise 7,9`.
    pub fn lines(&mut self, old: &Text, new: &Text, hunks: &[Hunk]) -> Vec<String> {
        let (hunks, unshown) = hunks.split_at(hunks.len().min(HUNKS_SHOWN));
        let (mut lines, mut alike) = (Vec::new(), Vec::new());
        for hunk in hunks {
            let (first, last) = (hunk.new.start + 1, hunk.new.end);
            match hunk.new.len() {
                0 => lines.push(format!("({} removed after line {last})", count(hunk.old.len(), "line"))),
                1..=LINES_OF_A_HUNK if hunk.old.len() == hunk.new.len() => {
                    for (before, line) in (hunk.old.start + 1..).zip(first..=last) {
                        match self.0.insert(substitution(old.line(before), new.line(line))) {
                            true => lines.push(numbered(new, line)),
                            false => alike.push(line.to_string()),
                        }
                    }
                }
                1..=LINES_OF_A_HUNK => lines.extend((first..=last).map(|line| numbered(new, line))),
                _ => {
                    lines.extend((first..first + 3).map(|line| numbered(new, line)));
                    lines.push("…".to_owned());
                    lines.extend((last - 1..=last).map(|line| numbered(new, line)));
                }
            }
        }
        lines.extend((!alike.is_empty()).then(|| format!("likewise {}", alike.join(","))));
        lines.extend((!unshown.is_empty()).then(|| format!("… {}", count(unshown.len(), "more place"))));
        lines
    }
}

pub fn numbered(text: &Text, line: usize) -> String {
    format!("{line} {}", clip(text.line(line), LONGEST_LINE))
}

/// What went and what came, in whole words. A word that was only partly replaced differs from one that was meant, so
/// a careless replacement shows.
fn substitution(old: &str, new: &str) -> (String, String) {
    let [old, new] = [old, new].map(|line| pieces(line).collect::<Vec<_>>());
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let end = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    (old[start..old.len() - end].concat(), new[start..new.len() - end].concat())
}
