//! Undoes changes to one file by three-way merge, so that what others did to it stays.

use pillion_workspace::node::Node;
use pillion_workspace::text::diff::show_conflicts;
use pillion_workspace::text::{Encoding, merge, with_line_ending};
use pillion_workspace::{Result, Text, WorkPath};

use super::store::Content;
use super::{Past, Record};

/// The file after the undo, or why the undo would lose someone's change.
pub type Undone = std::result::Result<Option<Node>, String>;

/// Takes `records`, the oldest first, out of `current`. The outer error is the store's.
pub fn undo(past: &Past, path: &WorkPath, records: &[&Record<Content>], current: Option<Node>) -> Result<Undone> {
    let mut current = current;
    // Changes with nobody else's between them count as one, so a line that was changed and changed back is no conflict.
    for run in records.chunk_by(|earlier, later| earlier.after == later.before).rev() {
        let (after, before) = (past.load(path, &run[run.len() - 1].after)?, past.load(path, &run[0].before)?);
        current = match carry(path, current, after, before) {
            Ok(node) => node,
            overlap => return Ok(overlap),
        };
    }
    Ok(Ok(current))
}

/// Makes to `current` the change from `from` to `to`.
pub fn carry(path: &WorkPath, current: Option<Node>, from: Option<Node>, to: Option<Node>) -> Undone {
    let mode = |node: &Option<Node>| node.as_ref().and_then(Node::mode);
    let mode = if mode(&from) == mode(&to) { mode(&current) } else { mode(&to) };
    let node = match (current, from, to) {
        (current, from, to) if from == to || current == to => current,
        (current, from, to) if current == from => to,
        (None, ..) => return Err(format!("{path} has since been deleted")),
        (_, _, None) => return Err(format!("{path} would be deleted, but has since been changed")),
        (_, None, _) => return Err(format!("{path} would be restored, but another file is there now")),
        (Some(current), Some(from), Some(to)) => Some(merge_files(path, current, from, to)?),
    };
    Ok(node.map(|node| node.with_mode(mode)))
}

fn merge_files(path: &WorkPath, current: Node, from: Node, to: Node) -> std::result::Result<Node, String> {
    let mut nodes = [current, from, to];
    // A code page is a guess that can differ between versions, so files on disk are merged byte for byte.
    let is_on_disk = nodes.iter().all(|node| node.mode().is_some() && node.text().is_some());
    if is_on_disk && nodes.iter().any(|node| node.encoding().doubt().is_some()) {
        nodes = nodes.map(|node| {
            let text = encoding_rs::WINDOWS_1252.decode_without_bom_handling(&node.bytes()).0.into_owned().into();
            Node::Text { text, encoding: Encoding::Legacy(encoding_rs::WINDOWS_1252), mode: node.mode() }
        });
    }
    let [Some(current), Some(from), Some(to)] = nodes.each_ref().map(Node::text) else {
        return Err(format!("{path} is not text, and has since been changed"));
    };
    let merged = merge(from, current, to)
        .or_else(|_| merge(&ended_like(current, from), current, &ended_like(current, to)))
        .map_err(|conflicts| show_conflicts(path, &conflicts, "now", "reverted"))?;
    nodes[0].with_text(merged).map_err(|character| format!("{path} is now in an encoding that lacks `{character}`"))
}

/// An editor may have changed every line ending, and added a final one.
fn ended_like(model: &Text, text: &str) -> String {
    let text = with_line_ending(text, model.line_ending()).into_owned();
    if model.ends_with('\n') && !text.is_empty() && !text.ends_with('\n') { text + model.line_ending() } else { text }
}
