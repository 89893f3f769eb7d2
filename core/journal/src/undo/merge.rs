//! Carries a change onto a file that others have changed too, by three-way merge.

use std::fmt;

use pillion_workspace::content::FileContent;
use pillion_workspace::text::diff::show_conflicts;
use pillion_workspace::text::{Encoding, merge};
use pillion_workspace::{Text, WorkPath};

/// Why it would lose someone's change, with the file's name.
#[derive(Debug)]
pub struct Overlap(pub String);

/// Makes to `current` the change from `from` to `to`.
pub fn carry(
    path: &WorkPath,
    current: Option<FileContent>,
    from: Option<FileContent>,
    to: Option<FileContent>,
) -> Result<Option<FileContent>, Overlap> {
    let mode = |node: &Option<FileContent>| node.as_ref().and_then(FileContent::mode);
    let mode = if mode(&from) == mode(&to) { mode(&current) } else { mode(&to) };
    let node = match (current, from, to) {
        (current, from, to) if from == to || current == to => current,
        (current, from, to) if current == from => to,
        (None, ..) => return Err(Overlap(format!("{path} has since been deleted"))),
        (_, _, None) => return Err(Overlap(format!("{path} would be deleted, but has since been changed"))),
        (_, None, _) => return Err(Overlap(format!("{path} would be restored, but another file is there now"))),
        (Some(current), Some(from), Some(to)) => Some(merge_files(path, current, from, to)?),
    };
    Ok(node.map(|node| node.with_mode(mode)))
}

fn merge_files(
    path: &WorkPath,
    current: FileContent,
    from: FileContent,
    to: FileContent,
) -> Result<FileContent, Overlap> {
    let mut nodes = [current, from, to];
    // A code page is a guess that can differ between versions, so files on disk are merged byte for byte.
    let is_on_disk = nodes.iter().all(|node| node.mode().is_some() && node.text().is_some());
    if is_on_disk && nodes.iter().any(|node| node.encoding().is_guessed()) {
        nodes = nodes.map(|node| {
            let text = Encoding::BYTEWISE.read(&node.bytes());
            FileContent::Text { text, encoding: Encoding::BYTEWISE, mode: node.mode() }
        });
    }
    let [Some(current), Some(from), Some(to)] = nodes.each_ref().map(FileContent::text) else {
        return Err(Overlap(format!("{path} is not text, and has since been changed")));
    };
    let with_endings =
        |merged: Text| match current.line_ending() == from.line_ending() && from.line_ending() != to.line_ending() {
            true => to.ending_alike(&merged).into(),
            false => merged,
        };
    let merged = merge(from, current, to)
        .or_else(|_| merge(&current.ending_alike(from), current, &current.ending_alike(to)).map(with_endings))
        .map_err(|conflicts| Overlap(show_conflicts(path, &conflicts, "now", "reverted")))?;
    let [current, from, to] = &nodes;
    let is_converted = is_on_disk && current.encoding() == from.encoding() && from.encoding() != to.encoding();
    if is_converted { to } else { current }
        .with_text(merged)
        .map_err(|character| Overlap(format!("{path} is now in an encoding that lacks `{character}`")))
}

impl fmt::Display for Overlap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
