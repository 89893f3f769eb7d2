//! Puts an edit into an editor's unsaved buffer, or takes it out again. The caller holds the file's claim.

use std::sync::Arc;

use pillion_workspace::buffers::{BufferState, Holder};
use pillion_workspace::node::Node;
use pillion_workspace::text::{TextEdit, merge};
use pillion_workspace::{Call, Error, ErrorKind, Result, Text, WorkPath, Workspace};
use ropey::Rope;

use crate::transaction::Step;

pub fn edit(call: &Call, step: &Step) -> Result<()> {
    let (workspace, path) = (&call.workspace, &step.path);
    let (Some(view), Some(after)) = (&step.seen.unsaved, step.after.as_ref().and_then(Node::text)) else {
        return Ok(());
    };
    // The disk's change goes in by itself, so that a crash never leaves the edit on a baseline that it conflicts with.
    if let BufferState::Diverged(Ok(merged)) = &view.state {
        let disk = step.seen.disk.as_ref().and_then(Node::text).cloned().unwrap_or_default();
        bring_in(workspace, &view.holder, path, &view.text, merged, &disk, "Change on disk")?;
    }
    let label = format!("{}: {}", call.caller.identity.name, call.tool);
    change(workspace, &view.holder, path, view.unsaved_text().unwrap_or(&view.text), after, &label)
}

/// Makes a buffer that holds `text` hold its merge with `disk`, which becomes its baseline.
pub fn bring_in(
    workspace: &Arc<Workspace>,
    holder: &Holder,
    path: &WorkPath,
    text: &Text,
    merged: &Text,
    disk: &Text,
    label: &str,
) -> Result<()> {
    change(workspace, holder, path, text, merged, label)?;
    workspace.buffers.rebase(holder.editor, path, Rope::from(disk.as_str()));
    workspace.editors().inspect(|editors| editors.rebase(holder, path, disk));
    Ok(())
}

/// Whether it worked.
pub fn take_back(call: &Call, step: &Step) -> bool {
    match (&step.seen.unsaved, step.seen.text(), step.after.as_ref().and_then(Node::text)) {
        (Some(view), Some(before), Some(after)) => take_out(&call.workspace, &view.holder, &step.path, &before, after),
        _ => false,
    }
}

/// Whether the buffer is now without the change from `before` to `after`. What the person has typed since stays.
pub fn take_out(workspace: &Arc<Workspace>, holder: &Holder, path: &WorkPath, before: &Text, after: &Text) -> bool {
    for _ in 0..ATTEMPTS_WHILE_TYPING {
        let Some(now) = text_in(workspace, holder, path) else { return false };
        let Ok(undone) = merge(after, &now, before) else { return false };
        match change(workspace, holder, path, &now, &undone, "Take back a failed edit") {
            Err(error) if error.kind == ErrorKind::Stale => {}
            outcome => return outcome.is_ok(),
        }
    }
    false
}

const ATTEMPTS_WHILE_TYPING: usize = 5;

/// An error is `Stale` when the person's typing got in the way, and `Refused` when the editor did.
fn change(
    workspace: &Arc<Workspace>,
    holder: &Holder,
    path: &WorkPath,
    before: &Text,
    after: &Text,
    label: &str,
) -> Result<()> {
    let Err(reason) = replace(workspace, holder, path, before, after, label) else { return Ok(()) };
    let editor = &holder.name;
    match text_in(workspace, holder, path) {
        // The editor took the edit, and the person typed on before it could show the result alone.
        Some(now) if holds_change(&now, before, after) => Ok(()),
        Some(now) if now != *before => {
            Err(Error::stale(format!("the person is typing in {path} in {editor}. Call again shortly.")))
        }
        _ => Err(Error::refused(format!(
            "{editor} did not take the edit into its unsaved {path}: {}. Ask the person to save it.",
            reason.trim_end_matches('.')
        ))),
    }
}

/// Changes only the lines that differ, so that the cursor and marks elsewhere stay.
fn replace(
    workspace: &Arc<Workspace>,
    holder: &Holder,
    path: &WorkPath,
    before: &Text,
    after: &str,
    label: &str,
) -> Result<(), String> {
    let (editors, edit) = (workspace.editors().ok_or("it is no longer attached")?, TextEdit::between(before, after));
    if edit.is_empty() { Ok(()) } else { editors.apply(holder, path, before, &edit, label) }
}

/// Whether `text` has all of the change from `before` to `after`, whatever else it has. Line endings do not count.
pub fn holds_change(text: &str, before: &str, after: &str) -> bool {
    let [text, before, after] =
        [text, before, after].map(|text| text.lines().flat_map(|line| [line, "\n"]).collect::<String>());
    let would_change = |from: &str, to: &str| merge(from, &text, to).is_ok_and(|merged| *merged != text);
    text == after || (would_change(&after, &before) && !would_change(&before, &after))
}

fn text_in(workspace: &Workspace, holder: &Holder, path: &WorkPath) -> Option<Text> {
    let (_, buffer) = workspace.buffers.held(path).into_iter().find(|(other, _)| other.editor == holder.editor)?;
    Some(buffer.text().to_string().into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_is_held_only_when_all_of_it_is_there() {
        let holds = |text| holds_change(text, "a\nb\nc\nd\n", "A\nb\nC\nd\n");
        assert!(["A\r\nb\r\nC\r\nd", "A\ntyped\nC\nd\n", "A\nb\nC\ntyped\nd\n"].into_iter().all(holds));
        assert!(!["a\nb\nc\ntyped\n", "A\nb\nc\nd\n", "A\nb\ntyped\nd\n"].into_iter().any(holds));
    }
}
