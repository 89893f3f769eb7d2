//! Answers each of the server's requests exactly once: by itself, through the right editor, or in that editor's place.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};

use super::lifecycle::is_blank;
use super::{ClientId, Editor, Multiplexer, Stage, Timer};
use crate::json;
use crate::message::method::{APPLY_EDIT, CANCEL, CONFIGURATION, EXECUTE_COMMAND, PROMPT, SETTINGS_CHANGED};
use crate::message::{self, Message, code};
use crate::observer::Observation;

#[derive(Default)]
pub struct Questions {
    /// The server's requests that an editor is working on, by the id that the editor knows.
    open: BTreeMap<i64, (ClientId, Message)>,
    /// The editor whose configuration counts.
    owner: Option<ClientId>,
    /// What an owner last answered for each configuration item.
    configuration: BTreeMap<String, Value>,
    /// An owner's last `workspace/didChangeConfiguration`.
    settings: Option<Message>,
    /// Whether the server has been given a configuration that the next owner should replace.
    is_configured: bool,
    /// The last configuration request that the owner did not answer in time.
    overdue: Option<i64>,
}

const SHOW_DOCUMENT: &str = "window/showDocument";

/// Servers do nothing else while they wait for configuration; the other requests may be waiting for a person.
fn patience(method: &str) -> Duration {
    Duration::from_secs(match method {
        CONFIGURATION => 5,
        PROMPT => 120,
        _ => 30,
    })
}

impl Multiplexer {
    pub(super) fn server_request(&mut self, request: Message) {
        self.observer.observe(Observation::Request { method: request.method(), params: request.params() });
        if self.announce(&request) {
            return self.tell_server(message::result(request.id(), "null"));
        }
        match request.method() {
            "workspace/workspaceFolders" => self.tell_server(message::result(request.id(), json!(self.folders()))),
            CONFIGURATION => {
                self.questions.is_configured = true;
                let owner = self.owner().filter(|owner| self.editors[owner].abilities.has("/workspace/configuration"));
                self.ask(owner, request);
            }
            APPLY_EDIT => self.apply_edit(request),
            method => {
                // A prompt may come before the reply to `initialize`, and hold that up.
                let editor = self.last_active(|editor| match method {
                    PROMPT => editor.stage != Stage::ShutDown,
                    SHOW_DOCUMENT => can_be_asked(editor) && editor.abilities.has("/window/showDocument/support"),
                    _ => can_be_asked(editor),
                });
                let params = json::parse(request.params()).unwrap_or_default();
                match self.observer.answer(method, &params, editor.is_some()) {
                    Some(answer) => self.tell_server(message::result(request.id(), answer)),
                    None if self.agents_command().is_some() => self.ask(None, request),
                    None => self.ask(editor, request),
                }
            }
        }
    }

    pub(super) fn editor_answered(&mut self, client: ClientId, response: &Message) {
        let Some(id) = response.numeric_id() else { return };
        if self.questions.overdue.take_if(|overdue| *overdue == id).is_some() {
            return self.ask_server_to_reconfigure();
        }
        if self.questions.open.get(&id).is_none_or(|(asked, _)| *asked != client) {
            return;
        }
        let Some((_, request)) = self.questions.open.remove(&id) else { return };
        match request.method() {
            CONFIGURATION => {
                let answers: Vec<Value> = json::parse(response.result()).unwrap_or_default();
                for (item, answer) in configuration_items(&request).iter().zip(answers) {
                    self.questions.configuration.insert(item.to_string(), answer);
                }
                self.answer_alone(&request, "");
            }
            APPLY_EDIT | PROMPT | SHOW_DOCUMENT if let Some((_, why)) = response.failure() => {
                self.answer_alone(&request, &why)
            }
            _ => self.tell_server(response.with_id(request.id())),
        }
    }

    pub(super) fn question_timed_out(&mut self, id: i64) {
        let Some((editor, request)) = self.questions.open.remove(&id) else { return };
        if request.method() == CONFIGURATION {
            self.questions.overdue = Some(id);
        } else {
            self.cancel_question(editor, id);
        }
        self.answer_alone(&request, "the editor did not answer");
    }

    pub(super) fn server_cancelled(&mut self, cancellation: &Message) {
        let server_id = json::field(cancellation.params(), &["id"]);
        let question = self.questions.open.iter().find(|(_, (_, request))| Some(request.id()) == server_id);
        if let Some((id, (editor, _))) = question {
            self.cancel_question(*editor, *id);
        }
    }

    pub(super) fn withdraw_questions_from(&mut self, client: ClientId) {
        let withdrawn: Vec<_> = self.questions.open.extract_if(.., |_, (asked, _)| *asked == client).collect();
        for (_, (_, request)) in withdrawn {
            self.answer_alone(&request, "the editor left");
        }
    }

    /// Forgets the requests of a server that has stopped.
    pub(super) fn drop_questions(&mut self) {
        for (id, (editor, _)) in std::mem::take(&mut self.questions.open) {
            self.cancel_question(editor, id);
        }
        self.questions.is_configured = false;
    }

    pub(super) fn settings_changed(&mut self, client: ClientId, notification: Message) {
        match self.editors.get_mut(&client) {
            Some(editor) => editor.settings = Some(notification.clone()),
            None => return self.client_notification(client, notification),
        }
        if self.owner() == Some(client) {
            self.last_change = self.tick();
            self.questions.settings = Some(notification);
            self.push_settings();
        }
    }

    /// Gives a server that was configured without this editor the editor's configuration, if it is now the owner.
    pub(super) fn offer_configuration(&mut self, client: ClientId) {
        let previous = self.questions.owner;
        if self.owner() == Some(client) && previous != Some(client) && self.questions.is_configured {
            self.ask_server_to_reconfigure();
        }
    }

    /// Gives a server that has just started the settings that the owner sent meanwhile.
    pub(super) fn offer_settings(&mut self) {
        self.owner();
        self.push_settings();
    }

    /// Sends the owner's settings; with no editor, the default ones.
    fn push_settings(&mut self) {
        let defaults = || message::notification(SETTINGS_CHANGED, json!({ "settings": self.setup.settings }));
        let settings = self.questions.settings.as_ref().map(|settings| settings.text().to_owned());
        let settings = settings.or_else(|| (!is_blank(&self.setup.settings)).then(defaults));
        if let Some(settings) = settings.filter(|_| self.is_running()) {
            self.tell_server(settings);
        }
    }

    fn ask_server_to_reconfigure(&mut self) {
        if self.questions.settings.is_some() {
            self.push_settings();
        } else if self.is_running() {
            self.tell_server(message::notification(SETTINGS_CHANGED, json!({ "settings": null })));
        }
    }

    /// The owner stays as long as it is attached; then the editor that has been there longest takes over.
    fn owner(&mut self) -> Option<ClientId> {
        let stays = self.questions.owner.and_then(|owner| self.editors.get(&owner)).is_some_and(can_be_asked);
        if !stays {
            self.questions.owner = self.editors_where(can_be_asked).first().copied();
            let settings = self.questions.owner.and_then(|owner| self.editors[&owner].settings.clone());
            self.questions.settings = settings.or(self.questions.settings.take());
        }
        self.questions.owner
    }

    fn apply_edit(&mut self, request: Message) {
        if let Some(id) = self.agents_command() {
            let edit = json::field(request.params(), &["edit"]).unwrap_or("{}").to_owned();
            self.in_flight.entry(id).and_modify(|command| command.edits.push(edit));
            return self.tell_server(message::result(request.id(), json!({ "applied": true })));
        }
        let commands = self.in_flight.values().filter(|request| request.message.method() == EXECUTE_COMMAND);
        let command = commands.max_by_key(|command| self.is_editors(command));
        let (editor, since) = match command {
            Some(command) => (command.client.filter(|client| self.editors.contains_key(client)), command.sent),
            None => (self.last_active(can_be_asked), self.clock),
        };
        let params = json::parse::<Value>(request.params()).filter(Value::is_object);
        let (Some(editor), Some(mut params)) = (editor, params) else { return self.ask(None, request) };
        match self.translate_edit(&mut params["edit"], editor, since) {
            Ok(()) => self.ask(Some(editor), Message::built(message::request(request.id(), APPLY_EDIT, params))),
            Err(refusal) => {
                self.tell_editor(editor, message::warning(&refusal.message));
                self.answer_alone(&request, &refusal.message);
            }
        }
    }

    /// The command that the server is running for an agent, unless an editor's is running too.
    ///
    /// Nothing ties a server's request to the command behind it. Agents' commands are mostly queries, and an editor's
    /// are mostly edits, so an editor is the likelier cause when there are both.
    fn agents_command(&self) -> Option<i64> {
        let commands = || self.in_flight.iter().filter(|(_, request)| request.message.method() == EXECUTE_COMMAND);
        let (id, command) = commands().next_back().filter(|_| !commands().any(|(_, other)| self.is_editors(other)))?;
        (self.agents.contains_key(&command.client?) && !command.cancelled).then_some(*id)
    }

    fn last_active(&self, wanted: impl Fn(&Editor) -> bool) -> Option<ClientId> {
        self.editors
            .iter()
            .filter(|(_, editor)| wanted(editor))
            .max_by_key(|(_, editor)| editor.last_active)
            .map(|(id, _)| *id)
    }

    fn ask(&mut self, editor: Option<ClientId>, request: Message) {
        let Some(editor) = editor else { return self.answer_alone(&request, "no editor is attached") };
        let id = self.next_id();
        self.tell_editor(editor, request.with_id(id));
        self.wake(patience(request.method()), Timer::Question(id));
        self.questions.open.insert(id, (editor, request));
    }

    fn cancel_question(&mut self, editor: ClientId, id: i64) {
        self.tell_editor(editor, message::notification(CANCEL, json!({ "id": id })));
    }

    fn answer_alone(&mut self, request: &Message, why: &str) {
        let result = match request.method() {
            CONFIGURATION => configuration_items(request).iter().map(|item| self.configuration(item)).collect(),
            APPLY_EDIT => json!({ "applied": false, "failureReason": why }),
            SHOW_DOCUMENT => json!({ "success": false }),
            PROMPT => Value::Null,
            // After an extraction, TypeScript's server asks for a rename box, and fails the command if that fails.
            _ if self.agents_command().is_some() => Value::Null,
            _ => return self.tell_server(message::error(request.id(), code::METHOD_NOT_FOUND, why)),
        };
        self.tell_server(message::result(request.id(), result));
    }

    /// What an owner answered for this item, else the section of its settings, else that of the default settings.
    fn configuration(&self, item: &Value) -> Value {
        let section_of = |settings: &Value| {
            let names = item["section"].as_str().unwrap_or_default().split('.').filter(|name| !name.is_empty());
            names.fold(settings, |settings, name| &settings[name]).clone()
        };
        let answered = self.questions.configuration.get(&item.to_string()).cloned();
        let pushed = || Some(section_of(&json::get(self.questions.settings.as_ref()?.params(), &["settings"])?));
        answered.or_else(pushed).filter(|value| !value.is_null()).unwrap_or_else(|| section_of(&self.setup.settings))
    }
}

fn can_be_asked(editor: &Editor) -> bool {
    matches!(editor.stage, Stage::Greeted | Stage::Ready)
}

fn configuration_items(request: &Message) -> Vec<Value> {
    json::get(request.params(), &["items"]).unwrap_or_default()
}
