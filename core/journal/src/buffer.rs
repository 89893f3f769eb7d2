//! Puts an edit into an editor's unsaved buffer, or takes it out again. The caller holds the file's lock.

use pillion_workspace::buffers::{BufferOwner, BufferState, EditorError};
use pillion_workspace::content::FileContent;
use pillion_workspace::file_state::FileState;
use pillion_workspace::text::{TextEdit, holds_change, merge};
use pillion_workspace::{Error, ErrorKind, Text, WorkPath};
use ropey::Rope;

use crate::Journal;

const ATTEMPTS_WHILE_TYPING: usize = 5;

pub struct Refusal {
    /// `Stale` when the person's typing got in the way, and `Refused` when the editor did.
    pub error: Error,
    /// The editor has not answered, and may still apply the edit.
    pub is_open: bool,
}

impl Journal {
    pub(crate) fn edit_buffer(
        &self,
        path: &WorkPath,
        seen: &FileState,
        after: Option<&FileContent>,
        label: &str,
    ) -> Result<(), Refusal> {
        let (Some(view), Some(after)) = (&seen.unsaved, after.and_then(FileContent::text)) else { return Ok(()) };
        // The disk's change goes in by itself, so that a crash never leaves the edit on a baseline that it conflicts with.
        if let BufferState::Diverged(Ok(merged)) = &view.state {
            let disk = seen.disk.as_ref().and_then(FileContent::text).cloned().unwrap_or_default();
            self.bring_in(&view.holder, path, &view.text, merged, &disk, "Change on disk")?;
        }
        self.change(&view.holder, path, view.unsaved_text().unwrap_or(&view.text), after, label)
    }

    /// Makes a buffer that holds `text` hold its merge with `disk`, which becomes its baseline.
    pub(crate) fn bring_in(
        &self,
        holder: &BufferOwner,
        path: &WorkPath,
        text: &Text,
        merged: &Text,
        disk: &Text,
        label: &str,
    ) -> Result<(), Refusal> {
        self.change(holder, path, text, merged, label)?;
        self.workspace.buffers.rebase(holder.editor, path, Rope::from(disk.as_str()));
        self.editors.iter().for_each(|editors| editors.rebase(holder, path, disk));
        Ok(())
    }

    /// Whether the buffer is now without the change from `before` to `after`. What the person has typed since stays.
    pub(crate) fn take_out(&self, holder: &BufferOwner, path: &WorkPath, before: &Text, after: &Text) -> bool {
        for _ in 0..ATTEMPTS_WHILE_TYPING {
            let Some(now) = self.text_in(holder, path) else { return false };
            let Ok(undone) = merge(after, &now, before) else { return false };
            match self.change(holder, path, &now, &undone, "Take back a failed edit") {
                Err(refusal) if refusal.error.kind == ErrorKind::Stale => {}
                outcome => return outcome.is_ok(),
            }
        }
        false
    }

    /// Changes only the lines that differ, so that the cursor and marks elsewhere stay.
    fn change(
        &self,
        holder: &BufferOwner,
        path: &WorkPath,
        before: &Text,
        after: &Text,
        label: &str,
    ) -> Result<(), Refusal> {
        let (editor, edit) = (&holder.name, TextEdit::between(before, after));
        let applied = match &self.editors {
            _ if edit.is_empty() => Ok(()),
            Some(editors) => editors.apply(holder, path, before, &edit, label),
            None => Err(EditorError::NotApplied("it is no longer attached".to_owned())),
        };
        let Err(reason) = applied else { return Ok(()) };
        let error = match self.text_in(holder, path) {
            // The editor took the edit, and the person typed on before it could show the result alone.
            Some(now) if holds_change(&now, before, after) => return Ok(()),
            // A keystroke reaches the editor's connection a moment before it reaches the workspace.
            Some(now) if now != *before || matches!(reason, EditorError::Overtaken) => {
                Error::stale(format!("the person is typing in {path} in {editor}. Call again shortly."))
            }
            _ => Error::refused(format!(
                "{editor} did not take the edit into its unsaved {path}: {}. Ask the person to save it.",
                reason.to_string().trim_end_matches('.')
            )),
        };
        Err(Refusal { error, is_open: matches!(reason, EditorError::Unanswered { .. }) })
    }

    fn text_in(&self, holder: &BufferOwner, path: &WorkPath) -> Option<Text> {
        let (_, buffer) =
            self.workspace.buffers.held(path).into_iter().find(|(other, _)| other.editor == holder.editor)?;
        Some(buffer.text().to_string().into())
    }
}
