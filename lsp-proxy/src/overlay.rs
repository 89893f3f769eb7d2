//! Joins what Pillion's own server says to what a shared server says, for an editor that runs only one for a buffer.

use std::collections::HashMap;

use serde_json::{Value, json};

use crate::json;
use crate::message::method::{EXECUTE_COMMAND, PUBLISH_DIAGNOSTICS};
use crate::message::{self, Kind, Message};

#[derive(Clone, Copy)]
pub enum Side {
    Shared = 0,
    Own = 1,
}

pub enum Route {
    Shared,
    Own,
    Both,
}

#[derive(Default)]
pub struct Overlay {
    /// For each document, the diagnostics that each side published last.
    diagnostics: HashMap<String, [Vec<Value>; 2]>,
    /// For each request that both were asked, the answers so far.
    answers: HashMap<String, [Option<Message>; 2]>,
}

impl Overlay {
    pub fn is_needed(initialize: &Message) -> bool {
        // An older eglot gives no name, and is known by a capability that others leave out where they lack it.
        let declined = ["capabilities", "textDocument", "publishDiagnostics", "codeDescriptionSupport"];
        match json::get::<String>(initialize.params(), &["clientInfo", "name"]) {
            Some(name) => name == "Eglot",
            None => json::get(initialize.params(), &declined) == Some(false),
        }
    }

    pub fn route(&mut self, message: &Message) -> Route {
        let command = || json::get::<String>(message.params(), &["command"]);
        match (message.kind(), message.method()) {
            (Kind::Request, EXECUTE_COMMAND) if command().is_some_and(|it| it.starts_with("pillion.")) => Route::Own,
            (Kind::Request, "textDocument/codeAction" | "textDocument/hover") => {
                self.answers.insert(message.id().to_owned(), Default::default());
                Route::Both
            }
            _ => Route::Shared,
        }
    }

    /// What to send the editor for one side's message. None until the other side has answered too.
    pub fn join(&mut self, side: Side, text: &str) -> Option<String> {
        let Ok(message) = Message::parse(text.to_owned()) else { return Some(text.to_owned()) };
        if message.method() == PUBLISH_DIAGNOSTICS {
            let mut params: Value = json::parse(message.params())?;
            let uri = params["uri"].as_str()?.to_owned();
            let mut lists = self.diagnostics.remove(&uri).unwrap_or_default();
            lists[side as usize] = params["diagnostics"].as_array().cloned().unwrap_or_default();
            params["diagnostics"] = lists.concat().into();
            self.diagnostics.extend(lists.iter().any(|list| !list.is_empty()).then_some((uri, lists)));
            return Some(message::notification(PUBLISH_DIAGNOSTICS, params));
        }
        let id = message.id().to_owned();
        let Some(answers) = self.answers.get_mut(&id).filter(|_| message.kind() == Kind::Response) else {
            return Some(text.to_owned());
        };
        answers[side as usize] = Some(message);
        let [Some(shared), Some(own)] = answers.as_ref() else { return None };
        let [theirs, ours] =
            [shared, own].map(|answer| json::get::<Value>(answer.text(), &["result"]).unwrap_or_default());
        let joined = match (theirs, ours) {
            (_, ours) if ours.is_null() || ours == json!([]) => shared.text().to_owned(),
            (Value::Array(theirs), Value::Array(ours)) => message::result(&id, json!([ours, theirs].concat())),
            (Value::Null, _) => own.text().to_owned(),
            (theirs, ours) => message::result(
                &id,
                json!({ "contents": { "kind": "markdown", "value": message::markdown(&json!([ours["contents"], theirs["contents"]])) } }),
            ),
        };
        self.answers.remove(&id);
        Some(joined)
    }
}
