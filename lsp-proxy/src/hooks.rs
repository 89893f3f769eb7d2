//! The points at which knowledge of one particular server enters the multiplexer, and what it may watch there.

use std::any::Any;
use std::path::{Path, PathBuf};

use ropey::Rope;
use serde_json::{Map, Value};

/// Called in wire order with the instance locked, so a hook must be quick and never call the instance.
/// By the time that a request returns, everything that the server sent before its reply has been observed.
pub trait Hooks: Any + Send + Sync {
    /// Has the last word on `initialize`, at each start.
    fn adjust_initialize(&self, _params: &mut Value) {}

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
    /// `text` is that of `version`; with no version, what the server holds now; `None` for a closed file.
    Diagnostics {
        path: &'a Path,
        version: Option<i32>,
        text: Option<&'a Rope>,
        diagnostics: &'a str,
        dry_run: bool,
    },
    /// A `didOpen` or `didChange`, whoever caused it. One counter serves all files, so versions order across them.
    TextSent {
        path: &'a Path,
        version: i32,
        text: &'a Rope,
    },
    Saved {
        path: &'a Path,
    },
    Closed {
        path: &'a Path,
    },
    FilesChanged {
        paths: &'a [PathBuf],
    },
}
