//! The texts that analysis reads: the workspace's, with those of a draft laid over them.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::disk::Unreadable;
use crate::{Document, Result, Text, WorkPath, Workspace};

/// Texts that stand in for files. None for a file that is gone.
pub type Overlay = BTreeMap<WorkPath, Option<Text>>;

#[derive(Clone)]
pub struct View {
    workspace: Arc<Workspace>,
    overlay: Arc<Overlay>,
}

impl View {
    pub fn of(workspace: &Arc<Workspace>) -> View {
        View { workspace: workspace.clone(), overlay: Arc::default() }
    }

    /// This view with more texts over it. One that the workspace has anyway is no overlay.
    pub fn with(&self, texts: impl IntoIterator<Item = (WorkPath, Option<Text>)>) -> View {
        let mut overlay = Overlay::clone(&self.overlay);
        for (path, text) in texts {
            match self.workspace.try_read(&path).ok().map(|document| document.text) == text {
                true => overlay.remove(&path),
                false => overlay.insert(path, text),
            };
        }
        self.with_overlay(overlay)
    }

    /// The workspace under texts that are known to differ from its own.
    pub fn with_overlay(&self, overlay: Overlay) -> View {
        View { workspace: self.workspace.clone(), overlay: Arc::new(overlay) }
    }

    pub fn overlay(&self) -> &Overlay {
        &self.overlay
    }

    pub fn read(&self, path: &WorkPath) -> Result<Document> {
        self.try_read(path).map_err(|reason| reason.into_error(path))
    }

    pub fn try_read(&self, path: &WorkPath) -> Result<Document, Unreadable> {
        match self.overlay.get(path) {
            Some(Some(text)) => {
                Ok(Document { path: path.clone(), text: text.clone(), encoding: Default::default(), buffer: None })
            }
            Some(None) => Err(Unreadable::Missing),
            None => self.workspace.try_read(path),
        }
    }

    pub fn is_file(&self, path: &WorkPath) -> bool {
        self.overlay.get(path).map_or_else(|| self.workspace.root.join(path).is_file(), Option::is_some)
    }
}
