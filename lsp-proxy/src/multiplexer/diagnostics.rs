//! Shows each editor the diagnostics of its own texts, whether it and the server push or pull them.

use std::time::Duration;

use serde_json::{Value, json};

use super::capabilities::is_declared;
use super::document::{Document, Snapshot};
use super::requests::Request;
use super::{ClientId, Editor, Multiplexer, Tick, Timer};
use crate::message::method::{PUBLISH_DIAGNOSTICS, PULL_DIAGNOSTICS};
use crate::message::{self, Message};
use crate::observer::Observation;
use crate::{json, uri};

/// The latest diagnostics of one file. rust-analyzer has both kinds: it pushes the compiler's, and its own are pulled.
#[derive(Default)]
pub struct Reports {
    pushed: Option<Report>,
    pulled: Option<Report>,
}

pub struct Report {
    /// A `publishDiagnostics` notification.
    message: Message,
    pub is_empty: bool,
    /// The version that the server named.
    pub version: Option<Tick>,
    /// The version and text that it is about; `None` for a file that was not open.
    basis: Option<(Tick, Snapshot)>,
}

const PULL_AFTER: Duration = Duration::from_millis(100);

impl Multiplexer {
    pub(super) fn diagnostics_published(&mut self, message: Message) {
        let params = message.params();
        let Some(uri) = json::get::<String>(params, &["uri"]) else { return };
        // Servers written in Go send null for an empty list.
        let diagnostics = json::field(params, &["diagnostics"]).unwrap_or("[]");
        let (uri, version) = (uri::normalize(&uri), json::get(params, &["version"]));
        let document = self.documents.get(&uri);
        // gopls calls a closed file version 0.
        let named = version.filter(|version| *version > 0);
        let basis =
            document.and_then(|document| named.map_or(document.sent.back(), |named| document.sent_as(named))).cloned();
        if let Some(path) = &uri::to_path(&uri) {
            self.observer.observe(Observation::Diagnostics { path, version, diagnostics });
        }
        let is_empty = json::is_empty_array(diagnostics);
        if document.is_some() && basis.is_none() && !is_empty {
            return;
        }
        let stamp = basis.as_ref().map(|(_, snapshot)| snapshot.stamp);
        match self.dry_run.screen(&uri, Report { message, is_empty, version: named, basis }) {
            Some(report) => self.record_pushed(&uri, report),
            None => self.owe_turn(&uri, stamp),
        }
    }

    pub(super) fn record_pushed(&mut self, uri: &str, report: Report) {
        self.diagnostics.entry(uri.to_owned()).or_default().pushed = Some(report);
        for editor in self.editors_where(Editor::is_ready) {
            self.show_diagnostics(editor, uri);
        }
        if !self.documents.contains_key(uri)
            && self.diagnostics[uri].pushed.as_ref().is_some_and(|report| report.is_empty)
        {
            self.diagnostics.remove(uri);
        }
    }

    pub(super) fn replay_diagnostics(&mut self, editor: ClientId) {
        let marked = self.diagnostics.iter().filter(|(_, reports)| reports.both().any(|report| !report.is_empty));
        for uri in marked.map(|(uri, _)| uri.clone()).collect::<Vec<_>>() {
            self.show_diagnostics(editor, &uri);
        }
    }

    /// Publishes what is known of `uri`, if it is about the editor's text, and tells whether it was.
    pub(super) fn show_diagnostics(&mut self, client: ClientId, uri: &str) -> bool {
        let Some((text, is_empty, is_current)) = self.publication(client, uri) else { return false };
        if let Some(copy) = self.documents.get_mut(uri).and_then(|document| document.copies.get_mut(&client)) {
            copy.diagnosed |= is_current;
        }
        if let Some(editor) = self.editors.get_mut(&client) {
            let _ = if is_empty { editor.marked.remove(uri) } else { editor.marked.insert(uri.to_owned()) };
        }
        self.tell_editor(client, text);
        true
    }

    /// After an editor closes a document that stays open for others, so that the server says nothing.
    pub(super) fn show_diagnostics_or_none(&mut self, client: ClientId, uri: &str) {
        if self.editors.get(&client).is_some_and(|editor| editor.marked.contains(uri))
            && !self.show_diagnostics(client, uri)
        {
            self.clear_diagnostics(client, uri);
        }
    }

    /// After an editor's change, when the server was on another text. Some servers publish nothing while a file stays
    /// clean, so if that other text was clean, this editor might never hear that its own errors are gone.
    pub(super) fn rejoined_server_text(&mut self, client: ClientId, uri: &str) {
        let was_clean = self.diagnostics.get(uri).is_some_and(|reports| reports.both().all(|report| report.is_empty));
        if !self.show_diagnostics(client, uri) && was_clean {
            self.clear_diagnostics(client, uri);
        }
    }

    /// Drops what was pulled for a document that the server no longer has, and what was about an unsaved text of it.
    pub(super) fn forget_diagnostics_of(&mut self, uri: &str, document: &Document) {
        let Some(reports) = self.diagnostics.get_mut(uri) else { return };
        let was_pulled = reports.pulled.take().is_some();
        reports.pushed.take_if(|report| {
            report.is_empty || report.basis.as_ref().is_some_and(|(_, snapshot)| !document.is_on_disk(snapshot))
        });
        match &mut reports.pushed {
            Some(report) => report.basis = None,
            None => _ = self.diagnostics.remove(uri),
        }
        for editor in self.editors_where(|_| was_pulled) {
            self.show_diagnostics_or_none(editor, uri);
        }
    }

    pub(super) fn retract_diagnostics(&mut self) {
        self.diagnostics.clear();
        for editor in self.editors_where(|_| true) {
            for uri in self.editors[&editor].marked.clone() {
                self.clear_diagnostics(editor, &uri);
            }
        }
    }

    /// To the server, a file that changed under a buffer looks like its client's own typing, after which a client pulls
    /// unasked. So the proxy has to ask.
    pub(super) fn outdate_pulled_diagnostics(&mut self) {
        if self.has_static_pull() || self.pull_registrations().next().is_some() {
            self.editors.values_mut().for_each(|editor| editor.should_pull = true);
            self.schedule_pull();
        }
    }

    pub(super) fn schedule_pull(&mut self) {
        let is_due = |editor: &Editor| editor.should_pull || self.needs_pulling_for(editor);
        if !self.timers.contains(&Timer::Pull) && self.editors.values().any(is_due) {
            self.wake(PULL_AFTER, Timer::Pull);
        }
    }

    /// Pulls every document of the editors that only take pushes, since a change in one can break another.
    pub(super) fn pull_diagnostics(&mut self) {
        if !self.is_running() || self.dry_run.is_on() {
            return;
        }
        let editors = self.editors_where(|editor| self.needs_pulling_for(editor));
        let can_refresh =
            |editor: &Editor| editor.is_ready() && editor.abilities.has("/workspace/diagnostics/refreshSupport");
        for editor in self.editors_where(|editor| editor.should_pull && can_refresh(editor)) {
            self.request_of(editor, "workspace/diagnostic/refresh", Value::Null);
        }
        self.editors.values_mut().for_each(|editor| editor.should_pull = false);
        let wanted = self.documents.iter().filter_map(|(uri, document)| {
            let mut copies = editors.iter().filter_map(|editor| document.copies.get(editor));
            copies.find(|copy| document.holds(&copy.snapshot)).map(|copy| (uri.clone(), copy.snapshot.clone()))
        });
        for (uri, snapshot) in wanted.collect::<Vec<_>>() {
            match self.in_flight.values_mut().find(|request| request.client.is_none() && request.is_about(&uri)) {
                Some(pull) => pull.disturbed = true,
                None => {
                    let pull = message::request(0, PULL_DIAGNOSTICS, json!({ "textDocument": { "uri": uri } }));
                    self.send_request(Request::new(None, Message::built(pull), Some((uri, snapshot))));
                }
            }
        }
    }

    pub(super) fn diagnostics_pulled(&mut self, pull: &Request, response: &Message) {
        if pull.disturbed || response.invites_retry() {
            self.schedule_pull();
        }
        let (Some((uri, snapshot)), Some(items)) = (&pull.target, json::field(response.result(), &["items"])) else {
            return;
        };
        if pull.displaced || !self.documents.contains_key(uri) {
            return;
        }
        let reports = self.diagnostics.entry(uri.clone()).or_default();
        let is_repeat = reports.pulled.as_ref().is_some_and(|last| {
            last.items() == items && last.basis.as_ref().is_some_and(|(_, last)| last.stamp == snapshot.stamp)
        });
        let (message, basis) = (Message::built(publish(uri, None, items)), Some((pull.sent, snapshot.clone())));
        reports.pulled = Some(Report { message, is_empty: json::is_empty_array(items), version: None, basis });
        for editor in self.editors_where(|editor| self.needs_pulling_for(editor)) {
            if self.copy(editor, uri).is_some_and(|copy| !(is_repeat && copy.diagnosed)) {
                self.show_diagnostics(editor, uri);
            }
        }
    }

    fn needs_pulling_for(&self, editor: &Editor) -> bool {
        let server_and_editor_agree = if self.has_static_pull() {
            editor.abilities.has("/textDocument/diagnostic")
        } else {
            self.pull_registrations().next().is_none() || editor.abilities.can_register(PULL_DIAGNOSTICS)
        };
        editor.is_ready() && !server_and_editor_agree
    }

    fn has_static_pull(&self) -> bool {
        self.initialize_result.as_ref().is_some_and(|result| is_declared(&result["capabilities"]["diagnosticProvider"]))
    }

    /// The notification for this editor; whether it is empty; and whether it is about the editor's newest text.
    fn publication(&self, client: ClientId, uri: &str) -> Option<(String, bool, bool)> {
        let editor = self.editors.get(&client).filter(|editor| editor.is_ready())?;
        let (reports, document) = (self.diagnostics.get(uri)?, self.documents.get(uri));
        let copy = self.copy(client, uri);
        // The editor's own version of the text that a report is about, or `None` if it has no such text.
        let version_for = |report: &Report| match (copy, &report.basis) {
            (Some(copy), Some((sent, snapshot))) => copy.version_of(snapshot, *sent).map(Some),
            (Some(copy), None) => document?.is_on_disk(&copy.snapshot).then_some(None),
            (None, Some((_, snapshot))) => {
                document.is_none_or(|document| document.is_on_disk(snapshot)).then_some(None)
            }
            (None, None) => Some(None),
        };
        let pushed = reports.pushed.as_ref().and_then(|report| Some((report, version_for(report)?)));
        let pulled = reports.pulled.as_ref().filter(|_| copy.is_some() && self.needs_pulling_for(editor));
        let pulled = pulled.and_then(|report| Some((report, version_for(report)?)));
        let is_current = |version: Option<i32>| version.is_some() && version == copy.map(|copy| copy.version);
        match (pushed, pulled) {
            (Some((pushed, pushed_version)), Some((pulled, pulled_version))) => {
                let mut items: Vec<Value> = json::parse(pulled.items())?;
                let more: Vec<Value> = json::parse(pushed.items())?;
                items.extend(more.into_iter().filter(|item| !items.contains(item)).collect::<Vec<_>>());
                let (version, is_empty) = (pushed_version.max(pulled_version), items.is_empty());
                Some((publish(uri, version, &Value::from(items).to_string()), is_empty, is_current(pulled_version)))
            }
            (Some((report, version)), None) => {
                Some((report.under_version(version), report.is_empty, is_current(version)))
            }
            (None, Some((report, version))) => {
                Some((publish(uri, version, report.items()), report.is_empty, is_current(version)))
            }
            (None, None) => None,
        }
    }

    fn clear_diagnostics(&mut self, client: ClientId, uri: &str) {
        if self.editors.get_mut(&client).is_some_and(|editor| editor.marked.remove(uri)) {
            self.tell_editor(client, publish(uri, None, "[]"));
        }
    }
}

impl Reports {
    fn both(&self) -> impl Iterator<Item = &Report> {
        self.pushed.iter().chain(&self.pulled)
    }
}

impl Report {
    fn items(&self) -> &str {
        json::field(self.message.params(), &["diagnostics"]).unwrap_or("[]")
    }

    fn under_version(&self, own_version: Option<i32>) -> String {
        let (text, params) = (self.message.text(), self.message.params());
        match (json::field(params, &["version"]), own_version) {
            (None, _) => text.to_owned(),
            (Some(version), Some(own)) => json::splice(text, &mut [(version, &own.to_string())]),
            (Some(_), None) => publish(&json::get::<String>(params, &["uri"]).unwrap_or_default(), None, self.items()),
        }
    }
}

fn publish(uri: &str, version: Option<i32>, items: &str) -> String {
    let version = version.map(|version| format!(r#""version":{version},"#)).unwrap_or_default();
    message::notification(
        PUBLISH_DIAGNOSTICS,
        format_args!(r#"{{"uri":{},{version}"diagnostics":{items}}}"#, json::quote(uri)),
    )
}
