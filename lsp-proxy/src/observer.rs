//! The points at which knowledge of one particular server enters the multiplexer, and what it may watch there.

use std::any::Any;
use std::path::Path;

use serde_json::{Map, Value};

/// Called in wire order with the instance locked, so a hook must be quick and never call the instance.
/// By the time that a request returns, everything that the server sent before its reply has been observed.
pub trait Observer: Any + Send + Sync {
    /// Answers a prompt or an unknown server request in the editor's place.
    fn answer(&self, _method: &str, _params: &Value, _editor_attached: bool) -> Option<Value> {
        None
    }

    /// Fields for each `didChange` that carries an agent's text.
    fn extra_change_fields(&self) -> Option<Map<String, Value>> {
        None
    }

    /// Whether a change of the whole text must still name the range that it replaces.
    fn needs_change_ranges(&self) -> bool {
        false
    }

    /// Sees each message on its way to the server, as JSON text.
    fn sending(&self, _message: &str) {}

    fn observe(&self, _observation: Observation<'_>) {}
}

/// Something that passed between the proxy and the server. `params` and `diagnostics` are JSON text.
#[derive(Clone, Copy, Debug)]
pub enum Observation<'a> {
    /// `initialize` was answered. After a restart, nothing seen earlier holds.
    Started,
    Stopped {
        reason: &'a str,
    },
    /// Any notification but `publishDiagnostics`.
    Notification {
        method: &'a str,
        params: &'a str,
    },
    Request {
        method: &'a str,
        params: &'a str,
    },
    Diagnostics {
        path: &'a Path,
        version: Option<i32>,
        diagnostics: &'a str,
    },
    /// A `didOpen` or `didChange`, whoever caused it. One counter serves all files, so versions order across them.
    TextSent {
        path: &'a Path,
        version: i32,
    },
    Saved,
    Closed {
        path: &'a Path,
    },
    FilesChanged,
    /// An editor's notification that is passed on as it is.
    EditorNotified {
        method: &'a str,
    },
}
