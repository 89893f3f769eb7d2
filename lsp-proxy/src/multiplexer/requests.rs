//! Carries clients' requests to the server and each answer back, under ids and tokens that cannot collide.

use pillion_workspace::Result;
use serde_json::json;

use super::document::{Snapshot, Standing};
use super::{ClientId, Multiplexer, Output, Phase, RawAnswer, RequestError, Stage, Tick, downgrade};
use crate::json;
use crate::message::method::{CANCEL, PULL_DIAGNOSTICS};
use crate::message::{self, Message, code};

pub struct Request {
    /// `None` for the proxy's own pull of diagnostics.
    pub client: Option<ClientId>,
    pub message: Message,
    /// The document that it is about, with the client's text at the time of asking.
    pub target: Option<(String, Snapshot)>,
    pub sent: Tick,
    /// Someone else's text replaced the target's while this was in flight, so the answer may be about that text.
    pub displaced: bool,
    /// Someone else changed some text while this was in flight.
    pub disturbed: bool,
    /// The `workspace/applyEdit`s that an agent's command led to.
    pub edits: Vec<String>,
    pub cancelled: bool,
    attempts: u32,
}

pub const WORKSPACE_DIAGNOSTICS: &str = "workspace/diagnostic";
const TOKENS_FULL: &str = "textDocument/semanticTokens/full";
const TOKENS_DELTA: &str = "textDocument/semanticTokens/full/delta";
pub const WORK_DONE_TOKEN: &str = "workDoneToken";
const PARTIAL_RESULT_TOKEN: &str = "partialResultToken";
pub const TOKEN_PREFIX: &str = "pillion-";

/// How often a request is sent while other clients keep getting in its way.
const MAX_ATTEMPTS: u32 = 3;

impl Request {
    pub fn new(client: Option<ClientId>, message: Message, target: Option<(String, Snapshot)>) -> Request {
        let edits = Vec::new();
        Request {
            client,
            message,
            target,
            sent: 0,
            displaced: false,
            disturbed: false,
            edits,
            cancelled: false,
            attempts: 0,
        }
    }

    pub fn is_about(&self, uri: &str) -> bool {
        self.target.as_ref().is_some_and(|(target, _)| target == uri)
    }

    /// Whether asking again has no effect but the answer.
    fn can_repeat(&self) -> bool {
        let method = self.message.method();
        let is_query = self.target.is_some() || method.starts_with("textDocument/") || method == WORKSPACE_DIAGNOSTICS;
        is_query && json::field(self.message.params(), &[PARTIAL_RESULT_TOKEN]).is_none()
    }
}

impl Multiplexer {
    pub(super) fn client_request(&mut self, client: ClientId, message: Message) {
        let target = message.document().and_then(|uri| Some((uri.clone(), self.copy(client, &uri)?.snapshot.clone())));
        let is_behind =
            |(uri, _): &(String, _)| self.copy(client, uri).is_some_and(|copy| copy.standing == Standing::Behind);
        let is_stale_pull = message.method() == PULL_DIAGNOSTICS && target.as_ref().is_some_and(is_behind);
        let request = Request::new(Some(client), message, target);
        match &self.phase {
            _ if self.agents.get(&client) == Some(&true) => self.fail(&request, RequestError::Preempted),
            _ if self.editors.get(&client).is_some_and(|editor| editor.stage == Stage::ShutDown) => {
                let message = "the request came after shutdown".to_owned();
                self.fail(&request, RequestError::Server { code: code::INVALID_REQUEST, message });
            }
            // Editors pull all their files at once, and lending this text would hide what its change broke in the others.
            _ if is_stale_pull => {
                let message = "the file has changed on disk; reload it".to_owned();
                self.fail(&request, RequestError::Server { code: code::CONTENT_MODIFIED, message });
            }
            Phase::Running => self.send_request(request),
            Phase::Failed(reason) => self.fail(&request, RequestError::Stopped(reason.clone())),
            Phase::Down | Phase::Initializing { .. } => self.waiting.push_back(request),
        }
    }

    /// Sends each waiting request that would not displace an editor's request in turn, which could go on for ever.
    pub(super) fn send_waiting_requests(&mut self) {
        if self.waiting.is_empty() || !self.is_running() {
            return;
        }
        for request in std::mem::take(&mut self.waiting) {
            let switches = request.client.map(|client| self.switches_for(client, request.target.as_ref()));
            let is_in_the_way = |other: &Request| {
                self.is_editors(other)
                    && !other.displaced
                    && switches.iter().flatten().any(|(uri, _)| other.is_about(uri))
            };
            if self.in_flight.values().any(is_in_the_way) {
                self.waiting.push_back(request);
            } else {
                self.send_request(request);
            }
        }
    }

    pub(super) fn send_request(&mut self, mut request: Request) {
        if let Some(client) = request.client {
            self.preempt_dry_run_for(client);
            for (uri, snapshot) in self.switches_for(client, request.target.as_ref()) {
                self.switch_text(&uri, snapshot, Some(client));
            }
        }
        let id = self.next_id();
        let text = self.without_foreign_result_id(&request, id).unwrap_or_else(|| request.message.with_id(id));
        self.tell_server(with_shared_tokens(text, id));
        (request.sent, request.displaced, request.disturbed) = (self.tick(), false, false);
        request.attempts += 1;
        self.in_flight.insert(id, request);
    }

    pub(super) fn server_answered(&mut self, response: &Message) {
        let Some(request) = response.numeric_id().and_then(|id| self.in_flight.remove(&id)) else { return };
        match request.client {
            None => self.diagnostics_pulled(&request, response),
            Some(client) if self.agents.contains_key(&client) => self.answer_agent(request, response),
            Some(client) if self.editors.contains_key(&client) => self.answer_editor(client, request, response),
            Some(_) => {}
        }
    }

    pub(super) fn cancel(&mut self, client: ClientId, cancellation: &Message) {
        let Some(id) = json::field(cancellation.params(), &["id"]) else { return };
        self.cancel_where(|request| request.client == Some(client) && request.message.id() == id);
    }

    pub(super) fn cancel_where(&mut self, chosen: impl Fn(&Request) -> bool) {
        for (id, request) in self.in_flight.iter_mut().filter(|(_, request)| chosen(request) && !request.cancelled) {
            request.cancelled = true;
            self.outputs.push(Output::ToServer(message::notification(CANCEL, json!({ "id": id }))));
        }
        for request in std::mem::take(&mut self.waiting) {
            if chosen(&request) {
                self.fail(&request, cancelled());
            } else {
                self.waiting.push_back(request);
            }
        }
    }

    pub(super) fn fail(&mut self, request: &Request, error: RequestError) {
        match request.client {
            Some(client) if self.editors.contains_key(&client) => {
                let code = if let RequestError::Server { code, .. } = error { code } else { code::REQUEST_FAILED };
                self.tell_editor(client, message::error(request.message.id(), code, &error.to_string()));
            }
            Some(client) if self.agents.contains_key(&client) => self.tell_agent(request, Err(error)),
            _ => {}
        }
    }

    /// Notes, in the requests in flight, that `cause` put the server on another text of `uri`, or closed it.
    pub(super) fn mark_displaced(&mut self, uri: &str, now_held: Option<&Snapshot>, cause: Option<ClientId>) {
        let is_overlay = self.dry_run.is_run_by(cause);
        for request in self.in_flight.values_mut().filter(|request| cause.is_none() || request.client != cause) {
            request.disturbed = true;
            request.displaced |= is_overlay
                || request
                    .target
                    .as_ref()
                    .zip(now_held)
                    .is_some_and(|((target, asked), held)| target == uri && asked.stamp != held.stamp);
        }
    }

    pub(super) fn has_request_about(&self, uri: &str) -> bool {
        self.in_flight.values().any(|request| request.is_about(uri))
    }

    /// Passes progress under a token that the proxy gave to the server on to the editor whose request it belongs to.
    pub(super) fn forward_progress(&mut self, notification: &Message, token: &str) -> Option<()> {
        let (id, name) = token.trim_matches('"').strip_prefix(TOKEN_PREFIX)?.split_once('-')?;
        let request = self.in_flight.get(&id.parse().ok()?).filter(|request| self.is_editors(request))?;
        let (editor, own_token) = (request.client?, json::field(request.message.params(), &[name])?);
        let value = json::field(notification.params(), &["value"])?;
        let adapted = match name {
            PARTIAL_RESULT_TOKEN if self.dry_run.is_on() && request.message.method() == WORKSPACE_DIAGNOSTICS => {
                return None;
            }
            PARTIAL_RESULT_TOKEN => self.adapt_result(editor, request, value).ok()?.map(|value| value.to_string()),
            _ => None,
        };
        let text =
            json::splice(notification.text(), &mut [(token, own_token), (value, adapted.as_deref().unwrap_or(value))]);
        self.tell_editor(editor, text);
        Some(())
    }

    /// The token that the server knows for a client's work-done token.
    pub(super) fn shared_token(&self, client: ClientId, token: &str) -> Option<String> {
        let name = WORK_DONE_TOKEN;
        let mut own = self.in_flight.iter().filter(|(_, request)| request.client == Some(client));
        let (id, _) = own.find(|(_, request)| json::field(request.message.params(), &[name]) == Some(token))?;
        Some(token_for(*id, name))
    }

    pub(super) fn is_editors(&self, request: &Request) -> bool {
        request.client.is_some_and(|client| self.editors.contains_key(&client))
    }

    fn answer_agent(&mut self, mut request: Request, response: &Message) {
        if request.displaced && request.can_repeat() && !request.cancelled && request.attempts < MAX_ATTEMPTS {
            return self.waiting.push_back(request);
        }
        let outcome = match response.failure() {
            Some((code, message)) => Err(RequestError::Server { code, message }),
            None => Ok(RawAnswer {
                result: response.result().to_owned(),
                edits: std::mem::take(&mut request.edits),
                displaced: request.displaced,
            }),
        };
        self.tell_agent(&request, outcome);
    }

    fn tell_agent(&mut self, request: &Request, outcome: Result<RawAnswer, RequestError>) {
        if let Some(id) = request.message.numeric_id() {
            self.outputs.push(Output::ToAgent { id, outcome });
        }
    }

    fn answer_editor(&mut self, client: ClientId, request: Request, response: &Message) {
        // pyright answers a cancelled pull with an empty report, and calls later ones unchanged from that. Neovim keeps it.
        if request.cancelled && request.message.method() == PULL_DIAGNOSTICS {
            return self.fail(&request, cancelled());
        }
        let was_interrupted = request.disturbed && request.attempts < MAX_ATTEMPTS && response.invites_retry();
        if request.displaced || was_interrupted {
            // rust-analyzer, for one, answers about the newest text even when an older one was asked about.
            let is_still_open = request.target.as_ref().is_none_or(|(uri, _)| self.has_open(client, uri));
            if request.cancelled {
                return self.fail(&request, cancelled());
            } else if request.can_repeat() && is_still_open {
                return self.waiting.push_back(request);
            } else if request.target.is_some() {
                let message = "another client changed the document during the request".to_owned();
                return self.fail(&request, RequestError::Server { code: code::CONTENT_MODIFIED, message });
            }
        }
        let id = request.message.id();
        let text = match response.failure().is_none().then(|| self.adapt_result(client, &request, response.result())) {
            None | Some(Ok(None)) => response.with_id(id),
            Some(Ok(Some(result))) => message::result(id, result),
            Some(Err(refusal)) => message::error(id, code::REQUEST_FAILED, &refusal.message),
        };
        self.tell_editor(client, text);
    }

    /// The result as this editor must get it, if that differs from what the server sent.
    fn adapt_result(&self, client: ClientId, request: &Request, result: &str) -> Result<Option<serde_json::Value>> {
        let (method, abilities) = (request.message.method(), &self.editors[&client].abilities);
        match self.translate_result(method, result, client, request.sent) {
            Some(translated) => translated.map(Some),
            None => Ok(downgrade::result(method, result, abilities, &request.message)),
        }
    }

    /// A server keeps one previous result a document. If that was another client's, asks for a whole result instead.
    fn without_foreign_result_id(&mut self, request: &Request, id: i64) -> Option<String> {
        let kind = match request.message.method() {
            TOKENS_FULL | TOKENS_DELTA => TOKENS_FULL,
            PULL_DIAGNOSTICS => PULL_DIAGNOSTICS,
            _ => return None,
        };
        let document = self.documents.get_mut(&request.message.document()?)?;
        if document.last_asker.insert(kind, request.client) == Some(request.client) {
            return None;
        }
        let mut params: serde_json::Map<_, _> = json::parse(request.message.params())?;
        params.shift_remove("previousResultId")?;
        Some(message::request(id, kind, serde_json::Value::Object(params)))
    }
}

fn token_for(id: i64, name: &str) -> String {
    format!("\"{TOKEN_PREFIX}{id}-{name}\"")
}

fn with_shared_tokens(mut text: String, id: i64) -> String {
    for name in [WORK_DONE_TOKEN, PARTIAL_RESULT_TOKEN] {
        if text.contains(name)
            && let Some(token) = json::field(&text, &["params", name])
        {
            text = json::splice(&text, &mut [(token, &token_for(id, name))]);
        }
    }
    text
}

fn cancelled() -> RequestError {
    RequestError::Server { code: code::REQUEST_CANCELLED, message: "the request was cancelled".to_owned() }
}
