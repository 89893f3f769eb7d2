//! An editor that is itself a language server for agents, as VS Code is through its providers.
//!
//! It is an instance like any other, whose messages travel on that editor's own connection. It cannot be given a text:
//! `didOpen` and `didChange` tell it which text an answer must be about, and it answers once it holds that text.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use pillion_workspace::Document;
use serde_json::json;

use crate::link::{EditorConnection, Offer};
use crate::message::method::FILES_CHANGED;
use crate::multiplexer::FileEvent;
use crate::{message, uri};

/// Answered once the editor has loaded the project of a document.
pub const READY: &str = "pillion/ready";

/// The errors by which an editor says that it has no answer.
pub mod code {
    /// Asking again later may work.
    pub const NOT_READY: i64 = 7001;
    /// A server process should be asked in its place.
    pub const UNSERVED: i64 = 7002;
}

pub struct Host {
    pub(crate) link: Arc<EditorConnection>,
    offer: Mutex<Offer>,
}

impl Host {
    pub(crate) fn new(link: Arc<EditorConnection>, offer: Offer) -> Host {
        Host { link, offer: Mutex::new(offer) }
    }

    pub fn editor_name(&self) -> &str {
        &self.link.holder.name
    }

    pub fn set_offer(&self, offer: Offer) {
        *self.offer.lock() = offer;
    }

    pub fn folders(&self) -> Vec<PathBuf> {
        self.offer.lock().folders.iter().filter_map(|folder| uri::to_path(folder)).collect()
    }

    pub fn extensions(&self) -> BTreeSet<String> {
        self.offer.lock().extensions.clone()
    }

    pub fn proves(&self, extension: &str) -> bool {
        self.offer.lock().proven.contains(extension)
    }

    /// Whether the editor holds this unsaved text. It lacks another editor's, and a merge with the disk.
    pub fn holds(&self, unsaved: &Document) -> bool {
        let view = unsaved.buffer.as_ref();
        view.is_some_and(|view| view.holder.editor == self.link.holder.editor && view.text == unsaved.text)
    }

    /// The editor watches files itself, later than the daemon does, and waits for these before it answers.
    pub(crate) fn announce(&self, events: &[FileEvent]) {
        let changes: Vec<_> = events.iter().map(FileEvent::to_lsp).collect();
        self.link.send(&message::notification(FILES_CHANGED, json!({ "changes": changes })));
    }
}

impl std::fmt::Debug for Host {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.offer.lock().fmt(formatter)
    }
}
