//! A path as a writer finds it, which decides whether a change goes to the disk or into a buffer.

use crate::buffers::{BufferState, BufferView};
use crate::content::FileContent;
use crate::disk::Unreadable;
use crate::{Error, Result, Text, WorkPath, Workspace};

#[derive(Clone, Debug)]
pub struct FileState {
    pub disk: Option<FileContent>,
    /// The buffer that outranks the disk.
    pub unsaved: Option<BufferView>,
}

impl FileState {
    /// No file is at a path that the file system lists under another spelling.
    pub fn read(workspace: &Workspace, path: &WorkPath) -> Result<FileState, Unreadable> {
        if workspace.root.other_spelling(path).is_some() {
            return Ok(FileState { disk: None, unsaved: None });
        }
        let disk = FileContent::read(&workspace.root.join(path))?;
        let view = workspace
            .buffers
            .view(path, disk.as_ref().and_then(FileContent::decoded).as_ref().map(|(text, _)| text.as_str()));
        Ok(FileState { disk, unsaved: view.filter(BufferView::is_unsaved) })
    }

    /// Like [`FileState::read`], and no file is where a folder is, or behind a link.
    pub fn read_displaced(workspace: &Workspace, path: &WorkPath) -> Result<FileState, Unreadable> {
        let nothing = FileState { disk: None, unsaved: None };
        match FileState::read(workspace, path) {
            _ if workspace.root.is_diverted(path) => Ok(nothing),
            Err(Unreadable::Folder) => Ok(nothing),
            seen => seen,
        }
    }

    /// What the agent sees.
    pub fn node(&self) -> Option<FileContent> {
        match self.unsaved.as_ref().and_then(BufferView::unsaved_text) {
            Some(text) => Some(FileContent::of_text(text.clone())),
            None => self.disk.clone(),
        }
    }

    pub fn text(&self) -> Option<Text> {
        self.node()?.text().cloned()
    }

    pub fn is_current(&self, workspace: &Workspace, path: &WorkPath) -> bool {
        let buffer =
            |seen: &FileState| seen.unsaved.clone().map(|view| (view.holder.editor, view.text, view.rivals.len()));
        let mode = |seen: &FileState| seen.disk.as_ref().and_then(FileContent::mode);
        FileState::read_displaced(workspace, path)
            .is_ok_and(|now| now.disk == self.disk && mode(&now) == mode(self) && buffer(&now) == buffer(self))
    }

    /// Fails when making the path hold `after` could lose someone's work.
    pub fn check_writable(&self, path: &WorkPath, after: Option<&FileContent>) -> Result<()> {
        let Some(view) = &self.unsaved else {
            let is_read_only = |node: &FileContent| node.mode().is_some_and(|mode| mode & 0o222 == 0);
            let stays_read_only = after.is_some_and(|after| is_read_only(after) && Some(after) != self.disk.as_ref());
            return match stays_read_only && self.disk.as_ref().is_some_and(is_read_only) {
                true => Err(Error::refused(format!("{path} is read-only. Change its mode first."))),
                false => Ok(()),
            };
        };
        let editor = &view.holder.name;
        if let Some(rival) = view.rivals.first() {
            return Err(Error::conflict(format!(
                "{editor} and {} hold different unsaved texts of {path}. Ask the person to save or discard one.",
                rival.name
            )));
        }
        if let BufferState::Diverged(Err(conflicts)) = &view.state {
            return Err(Error::conflict(format!(
                "the unsaved text of {path} in {editor} conflicts with the disk. Ask the person to save or reload it.\n{}",
                crate::text::diff::show_conflicts(path, conflicts, "unsaved", "on disk")
            )));
        }
        match after.and_then(FileContent::text) {
            Some(_) => Ok(()),
            None => Err(Error::refused(format!(
                "{path} has unsaved typing in {editor}, which would be lost. Ask the person to save or discard it."
            ))),
        }
    }
}
