//! Passes on what the server announces, and keeps what still holds for editors that join later.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::requests::TOKEN_PREFIX;
use super::{ClientId, Editor, Multiplexer, Phase, Stage};
use crate::json;
use crate::message::method::{
    CANCEL, CREATE_PROGRESS, PROGRESS, PUBLISH_DIAGNOSTICS, PULL_DIAGNOSTICS, REGISTER, UNREGISTER,
};
use crate::message::{self, Message};
use crate::observer::Observation;

#[derive(Default)]
pub struct Announcements {
    registrations: Vec<Value>,
    progress: Vec<Progress>,
    /// The last of each kind of status notification.
    statuses: BTreeMap<String, String>,
}

struct Progress {
    token: Value,
    begin: Option<String>,
    report: Option<String>,
}

const MAX_BACKLOG: usize = 1000;

impl Multiplexer {
    /// Each is `{id, method, registerOptions}`.
    pub fn registrations(&self) -> &[Value] {
        &self.announcements.registrations
    }

    pub(super) fn client_notification(&mut self, client: ClientId, notification: Message) {
        if self.editors.contains_key(&client) {
            self.observer.observe(Observation::EditorNotified { method: notification.method() });
        }
        let token = (notification.method() == "window/workDoneProgress/cancel")
            .then(|| json::field(notification.params(), &["token"]))
            .flatten();
        let text = match token.and_then(|token| Some((token, self.shared_token(client, token)?))) {
            Some((own, shared)) => json::splice(notification.text(), &mut [(own, &shared)]),
            None => notification.into_text(),
        };
        match self.phase {
            Phase::Running => self.tell_server(text),
            Phase::Down | Phase::Initializing { .. } if self.backlog.len() < MAX_BACKLOG => self.backlog.push(text),
            _ => {}
        }
    }

    pub(super) fn server_notification(&mut self, notification: Message) {
        let method = notification.method();
        if method == PUBLISH_DIAGNOSTICS {
            return self.diagnostics_published(notification);
        }
        // A request's progress ends with its answer, and says nothing of the server's state.
        if method == PROGRESS
            && let Some(token) = json::field(notification.params(), &["token"])
            && token.trim_start_matches('"').starts_with(TOKEN_PREFIX)
        {
            self.forward_progress(&notification, token);
            return;
        }
        self.observer.observe(Observation::Notification { method, params: notification.params() });
        match method {
            PROGRESS => self.progress(&notification),
            CANCEL => self.server_cancelled(&notification),
            // These alone may reach an editor before the reply to its `initialize`.
            "window/showMessage" | "window/logMessage" | "telemetry/event" => {
                self.broadcast(notification.text(), |editor| editor.stage != Stage::ShutDown)
            }
            _ => {
                if method.to_ascii_lowercase().ends_with("status") {
                    self.announcements.statuses.insert(method.to_owned(), notification.text().to_owned());
                }
                self.broadcast(notification.text(), Editor::is_ready);
            }
        }
    }

    /// Handles a server request that concerns every editor and needs no answer from any. False for other requests.
    pub(super) fn announce(&mut self, request: &Message) -> bool {
        let list = |name| json::get::<Vec<Value>>(request.params(), &[name]);
        match request.method() {
            CREATE_PROGRESS => {
                let token: Value = json::get(request.params(), &["token"]).unwrap_or_default();
                for editor in self.editors_where(shows_progress) {
                    self.request_of(editor, CREATE_PROGRESS, json!({ "token": token }));
                }
                self.announcements.progress.retain(|progress| progress.token != token);
                self.announcements.progress.push(Progress { token, begin: None, report: None });
            }
            REGISTER => {
                let added = list("registrations").unwrap_or_default();
                for editor in self.editors_where(Editor::is_ready) {
                    self.register(editor, &added);
                }
                added.iter().for_each(|registration| self.watchers.register(registration));
                self.announcements.registrations.extend(added);
                self.schedule_pull();
            }
            // The misspelling is the protocol's.
            UNREGISTER => {
                let removed = list("unregisterations").or_else(|| list("unregistrations")).unwrap_or_default();
                self.unregister(|registration| removed.iter().any(|removed| removed["id"] == registration["id"]));
            }
            method
                if method.starts_with("workspace/") && method.ends_with("/refresh") && request.params().len() <= 4 =>
            {
                self.refresh(method)
            }
            _ => return false,
        }
        true
    }

    pub(super) fn refresh(&mut self, method: &str) {
        if self.dry_run.withhold_refresh(method) {
            return;
        }
        let feature = method.trim_start_matches("workspace/").trim_end_matches("/refresh");
        let capability = format!("/workspace/{}/refreshSupport", feature.replace("diagnostic", "diagnostics"));
        for client in self.editors_where(|editor| editor.is_ready() && editor.abilities.has(&capability)) {
            // An editor's reaction puts the server on its text, which makes the server ask everybody to refresh. Between
            // two texts that would never end, so an editor whose text is out gets one refresh for each real change.
            let is_out = self
                .documents
                .values()
                .any(|document| document.copies.get(&client).is_some_and(|copy| !document.holds(&copy.snapshot)));
            let Some(editor) = self.editors.get_mut(&client) else { continue };
            if editor.refreshed.insert(method.to_owned(), self.last_change) != Some(self.last_change) || !is_out {
                self.request_of(client, method, Value::Null);
            }
        }
        if feature == "diagnostic" {
            self.schedule_pull();
        }
    }

    pub(super) fn replay_announcements(&mut self, editor: ClientId) {
        self.register(editor, &self.announcements.registrations.clone());
        if shows_progress(&self.editors[&editor]) {
            let open = self.announcements.progress.iter();
            let open: Vec<_> =
                open.map(|open| (open.token.clone(), [open.begin.clone(), open.report.clone()])).collect();
            for (token, notifications) in open {
                self.request_of(editor, CREATE_PROGRESS, json!({ "token": token }));
                notifications.into_iter().flatten().for_each(|text| self.tell_editor(editor, text));
            }
        }
        for status in self.announcements.statuses.clone().into_values() {
            self.tell_editor(editor, status);
        }
    }

    /// Takes back what a server that has stopped had announced.
    pub(super) fn retract_announcements(&mut self) {
        self.unregister(|_| true);
        for progress in std::mem::take(&mut self.announcements).progress.iter().filter(|open| open.begin.is_some()) {
            let params = json!({ "token": progress.token, "value": { "kind": "end" } });
            self.broadcast(&message::notification(PROGRESS, params), shows_progress);
        }
    }

    pub(super) fn pull_registrations(&self) -> impl Iterator<Item = &Value> {
        self.registrations().iter().filter(|registration| registration["method"] == PULL_DIAGNOSTICS)
    }

    fn progress(&mut self, notification: &Message) {
        let Some(token) = json::get::<Value>(notification.params(), &["token"]) else { return };
        let kind: String = json::get(notification.params(), &["value", "kind"]).unwrap_or_default();
        let (all, text) = (&mut self.announcements.progress, Some(notification.text().to_owned()));
        match (&*kind, all.iter_mut().find(|progress| progress.token == token)) {
            ("begin", Some(progress)) => (progress.begin, progress.report) = (text, None),
            ("begin", None) => all.push(Progress { token, begin: text, report: None }),
            ("report", Some(progress)) => progress.report = text,
            ("end", _) => all.retain(|progress| progress.token != token),
            _ => {}
        }
        self.broadcast(notification.text(), shows_progress);
    }

    fn register(&mut self, editor: ClientId, registrations: &[Value]) {
        let registrations = self.registrable(editor, registrations);
        if !registrations.is_empty() {
            self.request_of(editor, REGISTER, json!({ "registrations": registrations }));
        }
    }

    fn unregister(&mut self, chosen: impl Fn(&Value) -> bool) {
        let removed = self.announcements.registrations.extract_if(.., |registration| chosen(registration));
        let removed: Vec<_> =
            removed.map(|removed| json!({ "id": removed["id"], "method": removed["method"] })).collect();
        removed.iter().for_each(|registration| self.watchers.unregister(registration));
        for editor in self.editors_where(Editor::is_ready) {
            let removed = self.registrable(editor, &removed);
            if !removed.is_empty() {
                self.request_of(editor, UNREGISTER, json!({ "unregisterations": removed }));
            }
        }
    }

    fn registrable<'a>(&self, editor: ClientId, registrations: &'a [Value]) -> Vec<&'a Value> {
        let abilities = &self.editors[&editor].abilities;
        registrations
            .iter()
            .filter(|entry| abilities.can_register(entry["method"].as_str().unwrap_or_default()))
            .collect()
    }

    /// Sends a request whose answer nobody waits for.
    pub(super) fn request_of(&mut self, editor: ClientId, method: &str, params: Value) {
        let id = self.next_id();
        self.tell_editor(editor, message::request(id, method, params));
    }

    fn broadcast(&mut self, text: &str, wanted: impl Fn(&Editor) -> bool) {
        for editor in self.editors_where(wanted) {
            self.tell_editor(editor, text.to_owned());
        }
    }
}

fn shows_progress(editor: &Editor) -> bool {
    editor.is_ready() && editor.abilities.has("/window/workDoneProgress")
}
