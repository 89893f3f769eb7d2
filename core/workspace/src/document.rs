//! A file as the agent sees it: the person's unsaved text where there is one, else the disk's.

use crate::buffers::BufferView;
use crate::text::Encoding;
use crate::{Text, WorkPath};

#[derive(Clone, Debug)]
pub struct Document {
    pub path: WorkPath,
    pub text: Text,
    /// Of the file on disk.
    pub encoding: Encoding,
    /// Present when an editor has the file open.
    pub buffer: Option<BufferView>,
}

impl Document {
    pub fn is_unsaved(&self) -> bool {
        self.buffer.as_ref().is_some_and(BufferView::is_unsaved)
    }

    /// What a reply says after the path when the text is not the disk's.
    pub fn mark(&self) -> Option<String> {
        self.buffer.as_ref().and_then(BufferView::mark)
    }
}
