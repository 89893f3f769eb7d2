//! One JSON-RPC message: its text as it arrived, and where its parts lie.

use std::fmt::Display;
use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::json;

/// Error codes of JSON-RPC and LSP.
pub mod code {
    pub const PARSE_ERROR: i64 = -32700;
    pub const INVALID_REQUEST: i64 = -32600;
    pub const METHOD_NOT_FOUND: i64 = -32601;
    pub const SERVER_NOT_INITIALIZED: i64 = -32002;
    pub const REQUEST_CANCELLED: i64 = -32800;
    pub const CONTENT_MODIFIED: i64 = -32801;
    pub const SERVER_CANCELLED: i64 = -32802;
    pub const REQUEST_FAILED: i64 = -32803;
}

/// The methods that more than one module acts on, but for those about a document's text.
pub mod method {
    pub const APPLY_EDIT: &str = "workspace/applyEdit";
    pub const CANCEL: &str = "$/cancelRequest";
    pub const CONFIGURATION: &str = "workspace/configuration";
    pub const CREATE_PROGRESS: &str = "window/workDoneProgress/create";
    pub const EXECUTE_COMMAND: &str = "workspace/executeCommand";
    pub const FILES_CHANGED: &str = "workspace/didChangeWatchedFiles";
    pub const PROGRESS: &str = "$/progress";
    pub const PROMPT: &str = "window/showMessageRequest";
    pub const PUBLISH_DIAGNOSTICS: &str = "textDocument/publishDiagnostics";
    pub const PULL_DIAGNOSTICS: &str = "textDocument/diagnostic";
    pub const REGISTER: &str = "client/registerCapability";
    pub const SETTINGS_CHANGED: &str = "workspace/didChangeConfiguration";
    pub const UNREGISTER: &str = "client/unregisterCapability";
}

#[derive(Clone, Debug)]
pub struct Message {
    text: String,
    method: String,
    id: Option<Range<usize>>,
    params: Option<Range<usize>>,
    result: Option<Range<usize>>,
    error: Option<Range<usize>>,
}

/// Why a text is no message.
#[derive(Debug)]
pub struct Malformed {
    pub code: i64,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Request,
    Notification,
    Response,
}

pub fn request(id: impl Display, method: &str, params: impl Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"method":{}{}}}"#, json::quote(method), params_member(params))
}

pub fn notification(method: &str, params: impl Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","method":{}{}}}"#, json::quote(method), params_member(params))
}

pub fn result(id: impl Display, result: impl Display) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#)
}

pub fn error(id: impl Display, code: i64, message: &str) -> String {
    format!(r#"{{"jsonrpc":"2.0","id":{id},"error":{{"code":{code},"message":{}}}}}"#, json::quote(message))
}

/// A `window/showMessage` at the level of a warning.
pub fn warning(text: &str) -> String {
    notification("window/showMessage", serde_json::json!({ "type": 2, "message": text }))
}

/// A hover's contents: markup, a marked string, or a list of them.
pub fn markdown(contents: &serde_json::Value) -> String {
    let text = contents.as_str().or(contents["value"].as_str()).unwrap_or_default().trim();
    match (contents.as_array(), contents["language"].as_str()) {
        (Some(parts), _) => parts.iter().map(markdown).filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n"),
        (None, Some(language)) => format!("```{language}\n{text}\n```"),
        (None, None) => text.to_owned(),
    }
}

impl Message {
    pub fn parse(text: String) -> Result<Message, Malformed> {
        let malformed = |why: String| {
            let is_json = serde_json::from_str::<&RawValue>(&text).is_ok();
            Malformed { code: if is_json { code::INVALID_REQUEST } else { code::PARSE_ERROR }, why }
        };
        if !text.trim_start().starts_with('{') {
            return Err(malformed("a message must be one JSON object".to_owned()));
        }
        let envelope: Envelope = serde_json::from_str(&text)
            .map_err(|error| malformed(format!("a message is not valid JSON-RPC: {error}")))?;
        let span = |part: Option<&RawValue>| part.map(|part| json::span(&text, part.get()));
        let (id, params) = (span(envelope.id), span(envelope.params));
        let (result, error) = (span(envelope.result), span(envelope.error));
        let method = envelope.method.unwrap_or_default();
        if method.is_empty() && id.is_none() && error.is_none() {
            return Err(malformed("a message has neither a method nor an id".to_owned()));
        }
        Ok(Message { text, method, id, params, result, error })
    }

    /// A message from this module's builders, or one of those with a value replaced.
    pub fn built(text: String) -> Message {
        Message::parse(text).expect("the builders make valid messages")
    }

    pub fn kind(&self) -> Kind {
        match (self.method.is_empty(), &self.id) {
            (true, _) => Kind::Response,
            (false, Some(_)) => Kind::Request,
            (false, None) => Kind::Notification,
        }
    }

    /// Empty for a response.
    pub fn method(&self) -> &str {
        &self.method
    }

    /// Like the other parts, the id is JSON text, and `null` when absent.
    pub fn id(&self) -> &str {
        self.part(&self.id).unwrap_or("null")
    }

    /// The id of a response to one of the proxy's own requests, which are numbered.
    pub fn numeric_id(&self) -> Option<i64> {
        self.id().trim_matches('"').parse().ok()
    }

    pub fn params(&self) -> &str {
        self.part(&self.params).unwrap_or("null")
    }

    pub fn result(&self) -> &str {
        self.part(&self.result).unwrap_or("null")
    }

    /// The code and message of a failure.
    pub fn failure(&self) -> Option<(i64, String)> {
        let error = self.part(&self.error)?;
        Some((json::get(error, &["code"]).unwrap_or(0), json::get(error, &["message"]).unwrap_or_default()))
    }

    /// Whether it is a failure after which the same request may succeed.
    pub fn invites_retry(&self) -> bool {
        match self.failure() {
            Some((code::CONTENT_MODIFIED, _)) => true,
            Some((code::SERVER_CANCELLED, _)) => {
                json::get(&self.text, &["error", "data", "retriggerRequest"]) != Some(false)
            }
            _ => false,
        }
    }

    /// The URI in `params.textDocument`.
    pub fn document(&self) -> Option<String> {
        json::get(self.params(), &["textDocument", "uri"])
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn into_text(self) -> String {
        self.text
    }

    /// The text of this request or response under another id.
    pub fn with_id(&self, id: impl Display) -> String {
        match self.part(&self.id) {
            Some(old) => json::splice(&self.text, &mut [(old, &id.to_string())]),
            None => self.text.clone(),
        }
    }

    fn part(&self, span: &Option<Range<usize>>) -> Option<&str> {
        span.clone().map(|span| &self.text[span])
    }
}

impl From<Malformed> for pillion_workspace::Error {
    fn from(malformed: Malformed) -> Self {
        Self::usage(malformed.why)
    }
}

#[derive(Deserialize)]
struct Envelope<'a> {
    method: Option<String>,
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    #[serde(borrow)]
    params: Option<&'a RawValue>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    #[serde(borrow)]
    error: Option<&'a RawValue>,
}

/// JSON-RPC allows no `"params": null`, and some servers hold to that.
fn params_member(params: impl Display) -> String {
    let member = format!(r#","params":{params}"#);
    if member == r#","params":null"# { String::new() } else { member }
}
