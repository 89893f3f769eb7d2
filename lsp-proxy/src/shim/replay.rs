//! What the shim remembers of its editor's conversation, so that it can take it up with another daemon unnoticed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

use pillion_workspace::buffers::Buffer;
use serde_json::{Value, json};

use crate::editors::REBASED;
use crate::message::method::{
    APPLY_EDIT, CANCEL, EXECUTE_COMMAND, PROGRESS, PUBLISH_DIAGNOSTICS, REGISTER, SETTINGS_CHANGED, UNREGISTER,
};
use crate::message::{self, Kind, Message, code};
use crate::open_documents::{self, DID_CHANGE, DID_OPEN, OpenDocuments, Step};
use crate::{json, uri};

pub struct Replay {
    pub initialize: Message,
    /// Whether the editor has its reply to `initialize`.
    pub is_greeted: bool,
    pub is_shut_down: bool,
    /// `initialized`, and the notifications that set lasting state, in order.
    setup: Vec<Message>,
    documents: OpenDocuments,
    buffers: HashMap<String, (PathBuf, Buffer)>,
    unanswered: Vec<Unanswered>,
    /// Requests to the editor, by the id that it knows, with the id that the other side gave them.
    questions: BTreeMap<i64, String>,
    last_question: i64,
    /// Those of them that are edits, kept until the editor answers even if the other side is gone.
    open_edits: BTreeSet<i64>,
    /// Each registration's method, by its id.
    registrations: BTreeMap<String, String>,
    open_progress: BTreeSet<String>,
    marked_files: BTreeSet<String>,
}

struct Unanswered {
    request: Message,
    /// Whether asking again would be asking the same, with no effect but the answer.
    can_repeat: bool,
}

impl Replay {
    pub fn new(initialize: Message) -> Replay {
        Replay {
            initialize,
            is_greeted: false,
            is_shut_down: false,
            setup: Vec::new(),
            documents: OpenDocuments::new(),
            buffers: HashMap::new(),
            unanswered: Vec::new(),
            questions: BTreeMap::new(),
            last_question: 0,
            open_edits: BTreeSet::new(),
            registrations: BTreeMap::new(),
            open_progress: BTreeSet::new(),
            marked_files: BTreeSet::new(),
        }
    }

    /// The editor's answer under the id that the other side knows; `None` if that side is gone.
    pub fn answer_for_upstream(&mut self, response: &Message) -> Option<String> {
        let id = response.numeric_id()?;
        self.open_edits.remove(&id);
        Some(response.with_id(self.questions.remove(&id)?))
    }

    pub fn has_open_edits(&self) -> bool {
        !self.open_edits.is_empty()
    }

    /// Takes note of a request or notification from the editor.
    pub fn record(&mut self, message: Message, was_sent: bool) {
        match message.method() {
            method if message.kind() == Kind::Request => {
                self.is_shut_down |= method == "shutdown";
                let can_repeat = !was_sent || method != EXECUTE_COMMAND;
                self.unanswered.push(Unanswered { request: message, can_repeat });
            }
            CANCEL => {
                let id = json::field(message.params(), &["id"]);
                self.spoil(|request| Some(request.id()) == id);
            }
            "workspace/didChangeWorkspaceFolders" => self.setup.push(message),
            method @ ("initialized" | SETTINGS_CHANGED | "$/setTrace") => {
                self.setup.retain(|earlier| earlier.method() != method);
                self.setup.push(message);
            }
            _ => self.follow_document(&message),
        }
    }

    /// A `didChange` with the whole text of the document, for a server that may take nothing less.
    pub fn whole_change(&self, uri: &str) -> Option<String> {
        let document = self.documents.get(uri)?;
        let (identifier, text) = (json!({ "uri": uri, "version": document.version }), document.text.to_string());
        Some(message::notification(
            DID_CHANGE,
            json!({ "textDocument": identifier, "contentChanges": [{ "text": text }] }),
        ))
    }

    /// Takes note of a message for the editor, and gives the text to send it.
    pub fn pass_to_editor(&mut self, message: Message) -> Option<String> {
        let params = message.params();
        match message.method() {
            "" => self.unanswered.retain(|unanswered| unanswered.request.id() != message.id()),
            PUBLISH_DIAGNOSTICS => {
                let (uri, diagnostics) = (json::get(params, &["uri"]), json::field(params, &["diagnostics"]));
                note(&mut self.marked_files, uri, !diagnostics.is_none_or(json::is_empty_array));
            }
            PROGRESS if let Some(kind @ ("\"begin\"" | "\"end\"")) = json::field(params, &["value", "kind"]) => {
                note(&mut self.open_progress, json::field(params, &["token"]).map(str::to_owned), kind == "\"begin\"");
            }
            CANCEL => {
                let upstream_id = json::field(params, &["id"])?;
                let (id, _) = self.questions.iter().find(|(_, known)| *known == upstream_id)?;
                return Some(message::notification(message.method(), json!({ "id": id })));
            }
            REBASED => {
                let (file, buffer) = self.buffers.get_mut(&message.document()?)?;
                buffer.rebase(&buffer.read_disk(file), json::get::<String>(params, &["pillionBaseline"])?.into());
                return None;
            }
            APPLY_EDIT => _ = self.open_edits.insert(self.last_question + 1),
            REGISTER => self.registrations.extend(registrations_in(params, "registrations")),
            UNREGISTER => {
                registrations_in(params, "unregisterations").for_each(|(id, _)| drop(self.registrations.remove(&id)));
            }
            _ => {}
        }
        if message.kind() != Kind::Request {
            return Some(message.into_text());
        }
        self.last_question += 1;
        self.questions.insert(self.last_question, message.id().to_owned());
        Some(message.with_id(self.last_question))
    }

    /// What to tell the editor when the other side is gone: that its progress has ended, and with `reason`, that no
    /// request will be answered.
    pub fn upstream_lost(&mut self, reason: Option<&str>) -> Vec<String> {
        self.questions.clear();
        let end =
            |token| message::notification(PROGRESS, format_args!(r#"{{"token":{token},"value":{{"kind":"end"}}}}"#));
        let mut messages: Vec<_> = std::mem::take(&mut self.open_progress).into_iter().map(end).collect();
        if let Some(reason) = reason {
            messages.extend(self.unanswered.drain(..).map(|unanswered| farewell(&unanswered.request, reason)));
        }
        messages
    }

    /// What to tell the editor before a new server speaks: takes back what the last one said, and ends the requests
    /// that cannot be asked again.
    pub fn retractions(&mut self) -> Vec<String> {
        let clear = |uri| message::notification(PUBLISH_DIAGNOSTICS, json!({ "uri": uri, "diagnostics": [] }));
        let mut messages: Vec<_> = std::mem::take(&mut self.marked_files).into_iter().map(clear).collect();
        if !self.registrations.is_empty() {
            let all = std::mem::take(&mut self.registrations)
                .into_iter()
                .map(|(id, method)| json!({ "id": id, "method": method }));
            self.last_question += 1;
            let params = json!({ "unregisterations": all.collect::<Vec<_>>() });
            messages.push(message::request(self.last_question, UNREGISTER, params));
        }
        for Unanswered { request, .. } in self.unanswered.extract_if(.., |unanswered| !unanswered.can_repeat) {
            messages.push(match request.method() {
                EXECUTE_COMMAND => {
                    farewell(&request, "Pillion's daemon was lost during the command, which may have run")
                }
                _ => message::error(request.id(), code::CONTENT_MODIFIED, "the request is out of date"),
            });
        }
        messages
    }

    /// What to send after `initialize` to bring a new daemon or server up to date.
    pub fn restoration(&mut self, with_baselines: bool) -> Vec<String> {
        let mut messages: Vec<_> = self.setup.iter().map(|message| message.text().to_owned()).collect();
        for (uri, document) in &self.documents {
            let (language_id, version, text) = (&document.language_id, document.version, document.text.to_string());
            let mut params =
                json!({ "textDocument": { "uri": uri, "languageId": language_id, "version": version, "text": text } });
            if let Some((_, buffer)) = self.buffers.get(uri).filter(|_| with_baselines) {
                params["pillionBaseline"] = buffer.baseline().to_string().into();
            }
            messages.push(message::notification(DID_OPEN, params));
        }
        for unanswered in &mut self.unanswered {
            unanswered.can_repeat &= unanswered.request.method() != EXECUTE_COMMAND;
            messages.push(unanswered.request.text().to_owned());
        }
        messages
    }

    /// A notification that does not fit is left for the daemon to report.
    fn follow_document(&mut self, notification: &Message) {
        let Ok(Some((uri, step))) = open_documents::follow(&mut self.documents, notification) else { return };
        if let Step::Changed(_) = step {
            self.spoil(|request| request.document().as_ref() == Some(&uri));
        }
        match (step, self.buffers.get_mut(&uri)) {
            (Step::Opened { document, baseline }, _) if let Some(file) = uri::to_path(&uri) => {
                let buffer = match baseline {
                    Some(baseline) => Buffer::restore(document.text, baseline),
                    None => Buffer::open(&file, document.text),
                };
                self.buffers.insert(uri, (file, buffer));
            }
            (Step::Changed(document), Some((file, buffer))) => {
                buffer.change(document.text);
                buffer.settle(&buffer.read_disk(file));
            }
            (Step::Saved, Some((_, buffer))) => buffer.save(),
            (Step::Closed, _) => drop(self.buffers.remove(&uri)),
            _ => {}
        }
    }

    fn spoil(&mut self, chosen: impl Fn(&Message) -> bool) {
        for unanswered in self.unanswered.iter_mut().filter(|unanswered| unanswered.can_repeat) {
            unanswered.can_repeat = !chosen(&unanswered.request);
        }
    }
}

/// The reply to a request that no server will answer. `shutdown` has then achieved its end.
pub fn farewell(request: &Message, reason: &str) -> String {
    match request.method() {
        "shutdown" => message::result(request.id(), "null"),
        _ => message::error(request.id(), code::REQUEST_FAILED, reason),
    }
}

fn note(set: &mut BTreeSet<String>, item: Option<String>, is_in: bool) {
    if let Some(item) = item {
        let _ = if is_in { set.insert(item) } else { set.remove(&item) };
    }
}

fn registrations_in(params: &str, list: &str) -> impl Iterator<Item = (String, String)> {
    let entries = json::get::<Vec<Value>>(params, &[list]).unwrap_or_default().into_iter();
    entries.filter_map(|entry| Some((entry["id"].as_str()?.to_owned(), entry["method"].as_str()?.to_owned())))
}
