//! The daemon's end of one editor connection: what can be said to it, and which texts it has shown.

use std::collections::{BTreeSet, HashMap};
use std::sync::mpsc;

use parking_lot::Mutex;
use pillion_workspace::WorkPath;
use pillion_workspace::buffers::{BufferOwner, same_text};
use ropey::Rope;
use serde::Deserialize;

use crate::focus::Glance;
use crate::message::Message;
use crate::multiplexer::{Abilities, ClientId};
use crate::open_documents::{OpenDocument, OpenDocuments};
use crate::overlay::{Overlay, Side};
use crate::transport::Outbox;
use crate::uri_mapping::Spellings;

pub struct EditorConnection {
    pub client: ClientId,
    pub holder: BufferOwner,
    pub abilities: Abilities,
    pub outbox: Outbox,
    pub spellings: Mutex<Spellings>,
    pub documents: Mutex<OpenDocuments>,
    /// The workspace path of each open document that has one, by URI.
    pub paths: Mutex<HashMap<String, WorkPath>>,
    /// By the id of the request that should lead to them.
    pub expectations: Mutex<HashMap<String, Expectation>>,
    pub wishes: Mutex<Wishes>,
    pub(crate) overlay: Option<Mutex<Overlay>>,
    pub(crate) glance: Mutex<Option<Glance>>,
    /// Wakes when a document or a wish changes.
    pub stirred: tokio::sync::Notify,
}

/// What an editor asks of Pillion's own language server, as the section `pillion` of its settings.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Wishes {
    /// To answer agents from its own providers.
    pub providers: Option<Offer>,
    pub overview: bool,
    pub save_before_run: bool,
}

/// A text that an edit should make a document show. Dropping it tells the listener that it never will.
pub struct Expectation {
    pub uri: String,
    pub text: Rope,
    pub listener: mpsc::Sender<Sign>,
}

pub enum Sign {
    Shown,
    Answered(Message),
}

/// What an editor can answer for.
#[derive(Clone, Debug, Deserialize)]
pub struct Offer {
    /// The source that replies name.
    pub name: String,
    /// The URIs of the folders that it has open.
    pub folders: Vec<String>,
    /// Of the files that it serves, without the dot.
    pub extensions: BTreeSet<String>,
    /// Those for which it can prove that it is ready, and that its diagnostics are fresh.
    pub proven: BTreeSet<String>,
}

impl EditorConnection {
    pub fn send(&self, message: &str) {
        self.send_from(Side::Shared, message);
    }

    /// For what Pillion's own server says.
    pub fn send_own(&self, message: &str) {
        self.send_from(Side::Own, message);
    }

    /// Whether the editor takes a shared server for the only one.
    pub fn is_overlaid(&self) -> bool {
        self.overlay.is_some()
    }

    fn send_from(&self, side: Side, message: &str) {
        let send = |message: &str| self.outbox.send(&self.spellings.lock().outward(message));
        match &self.overlay {
            Some(overlay) => overlay.lock().join(side, message).iter().for_each(|joined| send(joined)),
            None => send(message),
        }
    }

    /// The URI and state of the editor's document for a file.
    pub fn document_at(&self, path: &WorkPath) -> Option<(String, OpenDocument)> {
        let uri = self.paths.lock().iter().find(|(_, open)| *open == path).map(|(uri, _)| uri.clone())?;
        let document = self.documents.lock().get(&uri)?.clone();
        Some((uri, document))
    }

    /// Every text is checked as it comes, since the person may type on at once.
    pub fn note_shown(&self, uri: &str, text: &Rope) {
        for expected in self.expectations.lock().values() {
            if expected.uri == uri && same_text(&expected.text, text) {
                let _ = expected.listener.send(Sign::Shown);
            }
        }
    }

    /// What an editor reports is not replaced by what is overheard.
    pub(crate) fn note_glance(&self, glance: Glance) {
        let mut last = self.glance.lock();
        if glance.tabs.is_some() || last.as_ref().is_none_or(|last| last.tabs.is_none()) {
            *last = Some(glance);
        }
    }

    pub fn note_answered(&self, response: Message) {
        if let Some(expected) = self.expectations.lock().get(response.id()) {
            let _ = expected.listener.send(Sign::Answered(response));
        }
    }
}
