//! Learns from an editor's messages what its person is looking at.

use std::time::Instant;

use pillion_workspace::text::Position;

use crate::json;
use crate::message::Message;
use crate::open_documents::Range;

/// From an editor that reports each move. It has `textDocument` and `range` while a file is active, and `tabs`.
pub const FOCUS: &str = "pillion/focus";

/// Editors make these about the cursor or the selection.
const TELLING: [&str; 5] = [
    "textDocument/codeAction",
    "textDocument/definition",
    "textDocument/documentHighlight",
    "textDocument/hover",
    "textDocument/references",
];

#[derive(Clone)]
pub struct Glance {
    pub uri: Option<String>,
    pub selection: Option<[Position; 2]>,
    /// Paths from the root. None unless the editor reports each move.
    pub tabs: Option<Vec<String>>,
    pub time: Instant,
}

impl Glance {
    /// For a file that was opened, typed in or saved.
    pub fn at(uri: &str) -> Glance {
        Glance { uri: Some(uri.to_owned()), selection: None, tabs: None, time: Instant::now() }
    }

    pub fn of(message: &Message) -> Option<Glance> {
        let params =
            Some(message.params()).filter(|_| message.method() == FOCUS || TELLING.contains(&message.method()))?;
        let range = json::get(params, &["range"]).map(|Range { start, end }| [start, end]);
        Some(Glance {
            uri: json::get(params, &["textDocument", "uri"]),
            selection: range.or_else(|| json::get(params, &["position"]).map(|position| [position; 2])),
            tabs: json::get(params, &["tabs"]),
            time: Instant::now(),
        })
    }
}
