//! Starts the server once for everybody, and lets clients and the server come and go without the others noticing.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::{Value, json};

use super::capabilities::{self, Abilities, TextSync};
use super::{ClientId, Editor, Multiplexer, Output, Phase, RequestError, Stage};
use crate::message::{self, Message, code};
use crate::observer::Observation;
use crate::{json, uri};

impl Multiplexer {
    /// Whether an editor that sends this `initialize` needs the server started anew. Options are read only at start-up,
    /// so they cannot be applied later; but no other editor loses its server over them.
    pub fn needs_restart_for(&self, initialize: &Message) -> bool {
        let options: Value = json::get(initialize.params(), &["initializationOptions"]).unwrap_or_default();
        let has_started = matches!(self.phase, Phase::Initializing { .. } | Phase::Running);
        has_started && self.editors.is_empty() && !is_blank(&options) && options != *self.initialization_options()
    }

    pub(super) fn editor_joined(&mut self, client: ClientId, initialize: &Message) {
        let params = json::parse(initialize.params()).filter(Value::is_object).unwrap_or_else(|| json!({}));
        let editor = Editor {
            stage: Stage::Joining { id: initialize.id().to_owned(), initialized: false },
            abilities: Abilities::of(&params["capabilities"]),
            folders: params["workspaceFolders"].as_array().cloned().unwrap_or_default(),
            settings: None,
            last_active: self.tick(),
            marked: BTreeSet::new(),
            should_pull: false,
            refreshed: BTreeMap::new(),
        };
        if self.editors.is_empty() && !matches!(self.phase, Phase::Initializing { .. } | Phase::Running) {
            self.founder = Some(params);
        }
        self.editors.insert(client, editor);
        if self.is_running() {
            self.greet(client);
        }
    }

    pub(super) fn editor_ready(&mut self, client: ClientId) {
        match self.editors.get_mut(&client).map(|editor| &mut editor.stage) {
            Some(stage @ Stage::Greeted) => *stage = Stage::Ready,
            Some(Stage::Joining { initialized, .. }) => return *initialized = true,
            _ => return,
        }
        self.replay_announcements(client);
        self.replay_diagnostics(client);
        self.offer_configuration(client);
        self.schedule_pull();
    }

    pub(super) fn editor_shut_down(&mut self, client: ClientId, request: &Message) {
        let Some(editor) = self.editors.get_mut(&client) else { return };
        editor.stage = Stage::ShutDown;
        self.withdraw_questions_from(client);
        self.tell_editor(client, message::result(request.id(), "null"));
    }

    pub(super) fn client_left(&mut self, client: ClientId) {
        self.end_dry_run_of(client);
        self.editors.remove(&client);
        self.agents.remove(&client);
        self.cancel_where(|request| request.client == Some(client));
        self.withdraw_questions_from(client);
        self.close_documents_of(client);
    }

    pub(super) fn send_initialize(&mut self) {
        let mut params = self.founder.clone().unwrap_or_else(|| json!({ "clientInfo": { "name": "pillion" } }));
        // The server must outlive the editor that it is started for, whose process it would otherwise watch.
        params["processId"] = self.setup.process_id.into();
        params["rootUri"] = uri::from_path(&self.setup.root).into();
        params["rootPath"] = self.setup.root.to_string_lossy().into();
        params["workspaceFolders"] = self.folders().into();
        params["capabilities"] = capabilities::for_server(params["capabilities"].take());
        params["initializationOptions"] = self.initialization_options().clone();
        if let Some(params) = params.as_object_mut() {
            params.retain(|name, value| name != "workDoneToken" && !value.is_null());
        }
        let id = self.next_id();
        self.phase = Phase::Initializing { id };
        self.tell_server(message::request(id, "initialize", params));
    }

    pub(super) fn initialize_answered(&mut self, response: &Message) {
        let result = json::parse::<Value>(response.result()).filter(|result| result["capabilities"].is_object());
        let Some(result) = result else {
            let why = response.failure().map_or("its reply has no capabilities".to_owned(), |(_, message)| message);
            return self.outputs.push(Output::Abandon(format!("{} refused to initialize: {why}", self.setup.name)));
        };
        // clangd's own field is older than the protocol's.
        let encoding = result["capabilities"]["positionEncoding"].as_str().or(result["offsetEncoding"].as_str());
        if let Some(encoding) = encoding.filter(|encoding| *encoding != "utf-16") {
            let name = &self.setup.name;
            let why = format!(
                "{name} counts positions in {encoding}, and Pillion needs utf-16. Remove the option that says so."
            );
            return self.outputs.push(Output::Abandon(why));
        }
        self.sync = TextSync::of(&result["capabilities"]);
        self.initialize_result = Some(Arc::new(result));
        self.phase = Phase::Running;
        self.observer.observe(Observation::Started);
        self.tell_server(message::notification("initialized", "{}"));
        for editor in self.editors_where(|editor| matches!(editor.stage, Stage::Joining { .. })) {
            self.greet(editor);
        }
        self.offer_settings();
        self.reopen_documents();
        for notification in std::mem::take(&mut self.backlog) {
            self.tell_server(notification);
        }
    }

    pub(super) fn server_stopped(&mut self, reason: &str, will_restart: bool) {
        self.phase = if will_restart { Phase::Down } else { Phase::Failed(reason.to_owned()) };
        self.observer.observe(Observation::Stopped { reason });
        let mut failed: Vec<_> = std::mem::take(&mut self.in_flight).into_values().collect();
        if !will_restart {
            failed.extend(self.waiting.drain(..));
            self.backlog.clear();
        }
        for request in failed {
            self.fail(&request, RequestError::Stopped(reason.to_owned()));
        }
        for document in self.documents.values_mut() {
            document.sent.clear();
            document.last_asker.clear();
            document.copies.values_mut().for_each(|copy| copy.diagnosed = false);
        }
        self.preempt_dry_run();
        self.dry_run = Default::default();
        self.watchers = Default::default();
        self.drop_questions();
        self.retract_announcements();
        self.retract_diagnostics();
        if !will_restart {
            self.give_up(reason);
        }
    }

    /// Folders are shared like documents: the server hears of the first client to add one, and the last to remove it.
    pub(super) fn folders_changed(&mut self, client: ClientId, notification: &Message) {
        let before = self.folders();
        let Some(editor) = self.editors.get_mut(&client) else { return };
        let list = |name| json::get::<Vec<Value>>(notification.params(), &["event", name]).unwrap_or_default();
        let removed = list("removed");
        editor.folders.retain(|folder| !has_folder(&removed, folder));
        editor.folders.extend(list("added"));
        let after = self.folders();
        let only_in = |these: &[Value], those: &[Value]| -> Vec<Value> {
            these.iter().filter(|folder| !has_folder(those, folder)).cloned().collect()
        };
        let (added, removed) = (only_in(&after, &before), only_in(&before, &after));
        if self.is_running() && !(added.is_empty() && removed.is_empty()) {
            let params = json!({ "event": { "added": added, "removed": removed } });
            self.tell_server(message::notification(notification.method(), params));
        }
    }

    pub(super) fn folders(&self) -> Vec<Value> {
        let founding = self.founder.as_ref().and_then(|params| params["workspaceFolders"].as_array());
        let founding = founding.filter(|_| self.editors.is_empty()).into_iter().flatten();
        let mut folders = Vec::new();
        for folder in self.editors.values().flat_map(|editor| &editor.folders).chain(founding) {
            if !has_folder(&folders, folder) {
                folders.push(folder.clone());
            }
        }
        if folders.is_empty() {
            let name = self.setup.root.file_name().unwrap_or_default().to_string_lossy();
            folders.push(json!({ "uri": uri::from_path(&self.setup.root), "name": name }));
        }
        folders
    }

    fn initialization_options(&self) -> &Value {
        let founders = self.founder.as_ref().map(|params| &params["initializationOptions"]);
        let are_better = |options: &&Value| !is_blank(options) || self.setup.initialization_options.is_null();
        founders.filter(are_better).unwrap_or(&self.setup.initialization_options)
    }

    fn greet(&mut self, client: ClientId) {
        let (Some(editor), Some(result)) = (self.editors.get_mut(&client), &self.initialize_result) else { return };
        if let Stage::Joining { id, initialized } = std::mem::replace(&mut editor.stage, Stage::Greeted) {
            let reply = message::result(id, capabilities::for_editor(result, &editor.abilities));
            self.tell_editor(client, reply);
            if initialized {
                self.editor_ready(client);
            }
        }
    }

    fn give_up(&mut self, reason: &str) {
        for client in self.editors_where(|_| true) {
            if let Stage::Joining { id, .. } = &self.editors[&client].stage {
                self.tell_editor(client, message::error(id, code::REQUEST_FAILED, reason));
                self.client_left(client);
            } else {
                self.tell_editor(client, message::warning(&format!("{reason}\nRun `pillion restart` to try again.")));
            }
        }
    }
}

/// Lua cannot tell an empty object from an empty array, so Neovim sends either for "nothing".
pub(super) fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value.as_object().is_some_and(|map| map.is_empty())
        || value.as_array().is_some_and(Vec::is_empty)
}

fn has_folder(folders: &[Value], folder: &Value) -> bool {
    let uri = |folder: &Value| folder["uri"].as_str().map(|uri| uri.trim_end_matches('/').to_owned());
    folders.iter().any(|other| uri(other) == uri(folder))
}
