//! The edited lines that a reply shows: each change once, however many lines it was made on.

use std::collections::HashSet;

use pillion_workspace::Text;
use pillion_workspace::text::diff::Hunk;
use pillion_workspace::text::pieces;
use pillion_workspace::words::{clip, count};

const HUNKS_SHOWN: usize = 40;

const LINES_OF_A_HUNK: usize = 8;
const LONGEST_LINE: usize = 200;

/// Remembers the substitutions that one reply has shown, across its files.
#[derive(Default)]
pub struct Preview<'a> {
    shown: HashSet<(String, String)>,
    /// The lines that the caller wrote, trimmed.
    written: HashSet<&'a str>,
}

impl<'a> Preview<'a> {
    /// One that leaves out the lines of these texts, and what was removed.
    pub fn without(texts: impl Iterator<Item = &'a str>) -> Preview<'a> {
        Preview { written: texts.flat_map(str::lines).map(str::trim).chain([""]).collect(), ..Preview::default() }
    }

    /// Each with its number before it. Lines that changed as an earlier one did follow as `likewise 7,9`.
    pub fn lines(&mut self, old: &Text, new: &Text, hunks: &[Hunk]) -> Vec<String> {
        let is_news = |line: &usize| !self.written.contains(new.line(*line).trim());
        let hunks =
            hunks.iter().map(|hunk| (hunk, Vec::from_iter((hunk.new.start + 1..=hunk.new.end).filter(is_news))));
        let mut hunks = Vec::from_iter(hunks.filter(|(_, news)| self.written.is_empty() || !news.is_empty()));
        let unshown = hunks.split_off(hunks.len().min(HUNKS_SHOWN)).len();
        let (mut lines, mut alike) = (Vec::new(), Vec::new());
        for (hunk, news) in hunks {
            match news.len() {
                0 => lines.push(format!("({} removed after line {})", count(hunk.old.len(), "line"), hunk.new.end)),
                1..=LINES_OF_A_HUNK if hunk.old.len() == hunk.new.len() => {
                    for line in news {
                        let before = old.line(line + hunk.old.start - hunk.new.start);
                        match self.shown.insert(substitution(before, new.line(line))) {
                            true => lines.push(numbered(new, line)),
                            false => alike.push(line.to_string()),
                        }
                    }
                }
                1..=LINES_OF_A_HUNK => lines.extend(news.into_iter().map(|line| numbered(new, line))),
                length => {
                    lines.extend(news[..3].iter().map(|line| numbered(new, *line)));
                    lines.push("…".to_owned());
                    lines.extend(news[length - 2..].iter().map(|line| numbered(new, *line)));
                }
            }
        }
        lines.extend((!alike.is_empty()).then(|| format!("likewise {}", alike.join(","))));
        lines.extend((unshown > 0).then(|| format!("… {}", count(unshown, "more place"))));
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
