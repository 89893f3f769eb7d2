//! Keeps the server on the right client's text of each document.

use std::path::PathBuf;
use std::time::Duration;

use ropey::Rope;
use serde_json::json;

use super::capabilities::ChangeKind;
use super::document::{ClientCopy, Document, Snapshot, Standing};
use super::{ClientId, Multiplexer, TextEvent, Tick, Timer};
use crate::json;
use crate::message::{self, Message};
use crate::observer::Observation;

/// How long the server stays on a text that it was given for one request only.
const SETTLE_AFTER: Duration = Duration::from_millis(750);

impl Multiplexer {
    /// The version and text that the server holds.
    pub fn server_text(&self, uri: &str) -> Option<(i32, Rope)> {
        self.documents.get(uri)?.sent.back().map(|(version, snapshot)| (*version, snapshot.text.clone()))
    }

    pub fn open_documents(&self) -> Vec<PathBuf> {
        self.documents.values().filter_map(|document| document.path.clone()).collect()
    }

    pub fn has_open(&self, client: ClientId, uri: &str) -> bool {
        self.copy(client, uri).is_some()
    }

    pub(super) fn copy(&self, client: ClientId, uri: &str) -> Option<&ClientCopy> {
        self.documents.get(uri)?.copies.get(&client)
    }

    pub(super) fn text_event(&mut self, client: ClientId, uri: &str, event: TextEvent) {
        let now = self.tick();
        match self.editors.get_mut(&client) {
            Some(editor) => editor.last_active = now,
            None if self.agents.get(&client) == Some(&false) => {}
            None => return,
        }
        if !matches!(event, TextEvent::Closed) {
            self.preempt_dry_run_for(client);
        }
        match event {
            TextEvent::Opened { language_id, version, text, disk, behind } => {
                let document = self.documents.entry(uri.to_owned()).or_insert_with(|| Document::new(uri, language_id));
                if let Some(disk) = disk {
                    document.set_disk(disk, now);
                }
                self.opened(client, uri, version, text, behind);
            }
            TextEvent::Changed { version, text, message } => self.changed(client, uri, version, text, message),
            TextEvent::Touched => {
                if let Some(copy) = self.copy(client, uri) {
                    self.send_text(uri, copy.snapshot.clone(), Some(client), None);
                }
            }
            TextEvent::Saved => self.saved(client, uri),
            TextEvent::Closed => self.closed(client, uri),
        }
    }

    pub(super) fn disk_changed(&mut self, uri: &str, text: Rope) {
        let now = self.tick();
        if self.documents.get_mut(uri).is_some_and(|document| document.set_disk(text, now)) {
            self.last_change = now;
            self.preempt_dry_run();
            self.rest(uri);
            self.outdate_pulled_diagnostics();
        }
    }

    pub(super) fn close_documents_of(&mut self, client: ClientId) {
        let held = self.documents.iter().filter(|(_, document)| document.copies.contains_key(&client));
        for uri in held.map(|(uri, _)| uri.clone()).collect::<Vec<_>>() {
            self.closed(client, &uri);
        }
    }

    /// Opens every document in a server that has just started.
    pub(super) fn reopen_documents(&mut self) {
        for uri in self.documents.keys().cloned().collect::<Vec<_>>() {
            self.rest(&uri);
        }
    }

    /// The texts that the server must be given before it serves `client`, whose request is about `target`.
    pub(super) fn switches_for(
        &self,
        client: ClientId,
        target: Option<&(String, Snapshot)>,
    ) -> Vec<(String, Snapshot)> {
        let is_agent = self.agents.contains_key(&client);
        let switches = self.documents.iter().filter_map(|(uri, document)| {
            let wanted = match (target, document.copies.get(&client)) {
                (Some((target, snapshot)), _) if target == uri => snapshot,
                // The editor sees what a change on disk broke elsewhere before it reloads that file.
                (_, Some(copy)) if copy.standing == Standing::Behind => document.resting()?,
                (_, Some(copy)) => &copy.snapshot,
                (_, None) if is_agent => document.resting()?,
                (_, None) => return None,
            };
            (!document.holds(wanted)).then(|| (uri.clone(), wanted.clone()))
        });
        switches.collect()
    }

    /// Puts the server on `snapshot`, unless it is there already.
    pub(super) fn switch_text(&mut self, uri: &str, snapshot: Snapshot, cause: Option<ClientId>) {
        if self.documents.get(uri).is_some_and(|document| !document.holds(&snapshot)) {
            self.send_text(uri, snapshot, cause, None);
            self.wake(SETTLE_AFTER, Timer::Settle);
        }
    }

    /// Takes the server off texts that were lent to it for a request, and gives an editor whose text was switched away
    /// before it was diagnosed one more turn.
    pub(super) fn settle(&mut self) {
        for uri in self.documents.keys().cloned().collect::<Vec<_>>() {
            let busy = self.dry_run.is_on() || self.has_request_about(&uri);
            let Some(document) = self.documents.get_mut(&uri) else { continue };
            let Some(held) = document.held().map(|held| held.stamp) else { continue };
            let is_wanted = |copy: &ClientCopy| copy.snapshot.stamp == held && copy.standing != Standing::Behind;
            let is_lent = !document.copies.values().any(is_wanted)
                && document.resting().is_some_and(|resting| resting.stamp != held);
            let is_owed = |copy: &&mut ClientCopy| {
                matches!(copy.standing, Standing::Typed | Standing::Clean)
                    && !copy.diagnosed
                    && copy.snapshot.stamp != held
            };
            let agent_is_on_it =
                document.copies.values().any(|copy| copy.standing == Standing::Agent && is_wanted(copy));
            let owed = document.copies.values_mut().find(is_owed).filter(|_| !agent_is_on_it);
            if busy && (is_lent || owed.is_some()) {
                self.wake(SETTLE_AFTER, Timer::Settle);
            } else if let Some(copy) = owed {
                copy.diagnosed = true;
                let snapshot = copy.snapshot.clone();
                self.switch_text(&uri, snapshot, None);
            } else if is_lent {
                self.rest(&uri);
                self.outdate_pulled_diagnostics();
            }
        }
    }

    /// The diagnostics of the text with this stamp were kept from its editors, so that turn does not count.
    pub(super) fn owe_turn(&mut self, uri: &str, stamp: Option<Tick>) {
        let copies = self.documents.get_mut(uri).into_iter().flat_map(|document| document.copies.values_mut());
        copies.filter(|copy| Some(copy.snapshot.stamp) == stamp).for_each(|copy| copy.diagnosed = false);
        self.wake(SETTLE_AFTER, Timer::Settle);
    }

    fn opened(&mut self, client: ClientId, uri: &str, version: i32, text: Rope, behind: bool) {
        let now = self.tick();
        let Some(document) = self.documents.get_mut(uri) else { return };
        let snapshot = document.snapshot(text, now);
        let standing = match () {
            _ if self.agents.contains_key(&client) => Standing::Agent,
            _ if document.disk.is_some() && document.is_on_disk(&snapshot) => Standing::Clean,
            _ if behind => Standing::Behind,
            _ => Standing::Typed,
        };
        document.copies.insert(client, ClientCopy::new(snapshot.clone(), version, standing, now));
        self.last_change = now;
        if standing == Standing::Behind {
            self.rest(uri);
        } else {
            self.switch_text(uri, snapshot, Some(client));
        }
        self.show_diagnostics(client, uri);
        self.schedule_pull();
    }

    fn changed(&mut self, client: ClientId, uri: &str, version: i32, text: Rope, message: Option<Message>) {
        let now = self.tick();
        let Some(document) = self.documents.get_mut(uri) else { return };
        let snapshot = document.snapshot(text, now);
        let was_held = document.copies.get(&client).is_some_and(|copy| document.holds(&copy.snapshot));
        let (is_held, is_shared) = (document.holds(&snapshot), document.copies.len() > 1);
        let Some(copy) = document.copies.get_mut(&client) else { return };
        copy.advance(snapshot.clone(), version, now);
        // An editor's change goes out even when it changes nothing, as it would to a private server.
        if !is_held || (was_held && message.is_some()) {
            self.last_change = now;
            self.send_text(uri, snapshot, Some(client), message.as_ref().filter(|_| was_held));
        }
        if !was_held {
            self.rejoined_server_text(client, uri);
        }
        if is_shared {
            self.wake(SETTLE_AFTER, Timer::Settle);
        }
    }

    fn saved(&mut self, client: ClientId, uri: &str) {
        let now = self.tick();
        let Some(document) = self.documents.get_mut(uri) else { return };
        let Some(copy) = document.copies.get_mut(&client) else { return };
        let snapshot = copy.snapshot.clone();
        if copy.standing != Standing::Agent {
            copy.standing = Standing::Clean;
            document.set_disk(snapshot.text.clone(), now);
        }
        self.last_change = now;
        self.switch_text(uri, snapshot.clone(), Some(client));
        let Some(include_text) = self.sync.save.filter(|_| self.is_running()) else { return };
        let mut params = json!({ "textDocument": { "uri": uri } });
        if include_text {
            params["text"] = String::from(&snapshot.text).into();
        }
        self.tell_server(message::notification("textDocument/didSave", params));
        self.observer.observe(Observation::Saved);
    }

    fn closed(&mut self, client: ClientId, uri: &str) {
        let Some(document) = self.documents.get_mut(uri) else { return };
        let Some(copy) = document.copies.remove(&client) else { return };
        if copy.standing == Standing::Typed {
            self.outdate_pulled_diagnostics();
        }
        let Some(document) = self.documents.get(uri) else { return };
        if !document.copies.is_empty() {
            if document.holds(&copy.snapshot) {
                self.rest(uri);
            }
            return self.show_diagnostics_or_none(client, uri);
        }
        let Some(document) = self.documents.remove(uri).filter(|document| document.held().is_some()) else { return };
        if self.sync.open_close {
            self.tell_server(message::notification("textDocument/didClose", json!({ "textDocument": { "uri": uri } })));
        }
        if let Some(path) = &document.path {
            self.observer.observe(Observation::Closed { path });
        }
        self.mark_displaced(uri, None, Some(client));
        self.forget_diagnostics_of(uri, &document);
        self.schedule_pull();
    }

    fn rest(&mut self, uri: &str) {
        if let Some(resting) = self.documents.get(uri).and_then(Document::resting) {
            self.switch_text(uri, resting.clone(), None);
        }
    }

    /// `change` is the client's own `didChange`, given only when the server holds the text that it applies to.
    pub(super) fn send_text(
        &mut self,
        uri: &str,
        snapshot: Snapshot,
        cause: Option<ClientId>,
        change: Option<&Message>,
    ) {
        if !self.is_running() {
            return;
        }
        let version = self.tick();
        let Some(document) = self.documents.get(uri) else { return };
        let is_agents = cause.is_some_and(|client| self.agents.contains_key(&client));
        let own_version = change.and_then(|change| json::field(change.params(), &["textDocument", "version"]));
        let text = match (document.held(), self.sync.change, change.zip(own_version)) {
            (None, ..) => self.sync.open_close.then(|| {
                let (language_id, text) = (&document.language_id, String::from(&snapshot.text));
                let item = json!({ "uri": uri, "languageId": language_id, "version": version, "text": text });
                message::notification("textDocument/didOpen", json!({ "textDocument": item }))
            }),
            (_, ChangeKind::None, _) => None,
            (_, ChangeKind::Incremental, Some((change, own_version))) => {
                Some(json::splice(change.text(), &mut [(own_version, &version.to_string())]))
            }
            (Some(held), ..) => {
                let mut change = json!({ "text": String::from(&snapshot.text) });
                if self.observer.needs_change_ranges() {
                    let last_line = held.text.len_lines() - 1;
                    let end = json!({ "line": last_line, "character": held.text.line(last_line).len_utf16_cu() });
                    change["range"] = json!({ "start": { "line": 0, "character": 0 }, "end": end });
                }
                let mut params = is_agents.then(|| self.observer.extra_change_fields()).flatten().unwrap_or_default();
                params.insert("textDocument".into(), json!({ "uri": uri, "version": version }));
                params.insert("contentChanges".into(), json!([change]));
                Some(message::notification("textDocument/didChange", serde_json::Value::Object(params)))
            }
        };
        if let Some(path) = &document.path {
            self.observer.observe(Observation::TextSent { path, version });
        }
        if let Some(text) = text {
            self.tell_server(text);
        }
        self.mark_displaced(uri, Some(&snapshot), cause);
        self.dry_run.text_sent(uri, version, cause);
        if let Some(document) = self.documents.get_mut(uri) {
            document.record_sent(version, snapshot);
        }
        self.schedule_pull();
    }
}
