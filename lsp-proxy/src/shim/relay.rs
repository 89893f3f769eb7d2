//! Passes messages between the editor and whatever serves it now: a daemon, or the server itself.
//!
//! The editor's messages are sent on the thread that reads them, and the replies on the thread that runs the runtime.

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::io::AsyncRead;
use tokio::sync::Notify;

use super::editor;
use super::replay::{Replay, farewell};
use crate::connection::STOPPED;
use crate::framing::Frame;
use crate::json;
use crate::message::{self, Kind, Message};
use crate::open_documents::{DID_CHANGE, DID_OPEN, DID_SAVE};
use crate::transport::{Inbox, Outbox};

pub struct Relay {
    state: Mutex<State>,
    /// The editor has said something while nothing served it.
    heard: Notify,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Route {
    Daemon,
    Direct,
}

/// How a conversation ended.
pub enum End {
    Lost,
    /// By `pillion stop`.
    Stopped,
    /// `initialize` failed, for this reason.
    Refused(String),
}

struct State {
    replay: Replay,
    route: Route,
    upstream: Option<Outbox>,
    /// Whether the server is not the one whose capabilities the editor was told.
    sends_whole_texts: bool,
    is_needed: bool,
}

impl Relay {
    pub fn new(initialize: Message) -> Relay {
        let state = State {
            replay: Replay::new(initialize),
            route: Route::Daemon,
            upstream: None,
            sends_whole_texts: false,
            is_needed: false,
        };
        Relay { state: Mutex::new(state), heard: Notify::new() }
    }

    pub fn is_shut_down(&self) -> bool {
        self.state.lock().replay.is_shut_down
    }

    pub fn is_direct(&self) -> bool {
        self.state.lock().route == Route::Direct
    }

    /// Returns at `exit` or the end of the input, with whether `shutdown` came first.
    pub fn listen(&self, input: editor::Input) -> bool {
        for message in input {
            let is_exit = message.method() == "exit";
            let reply = self.editor_said(message);
            editor::tell(reply);
            if is_exit {
                break;
            }
        }
        self.is_shut_down()
    }

    /// Brings the other side up to date, and relays until it is gone.
    pub async fn converse(&self, route: Route, mut inbox: Inbox<impl AsyncRead + Unpin>, outbox: Outbox) -> End {
        let initialize_id = self.introduce(route, &outbox);
        // A daemon takes the documents while its server starts, so that agents see them at once. A server must be up.
        if route == Route::Daemon {
            self.restore(&outbox);
        }
        let mut is_initializing = true;
        let end = loop {
            let message = match inbox.next().await {
                Some(Frame::Body(body)) => Message::parse(body),
                Some(_) => continue,
                None => break End::Lost,
            };
            let Ok(message) = message else { continue };
            if message.method() == STOPPED {
                break End::Stopped;
            }
            let mut state = self.state.lock();
            if is_initializing && message.kind() == Kind::Response && message.id() == initialize_id {
                if let Some((_, reason)) = message.failure() {
                    break End::Refused(reason);
                }
                is_initializing = false;
                let was_greeted = std::mem::replace(&mut state.replay.is_greeted, true);
                drop(state);
                if route == Route::Direct {
                    self.restore(&outbox);
                }
                editor::tell((!was_greeted).then(|| message.into_text()));
            } else {
                let text = state.replay.pass_to_editor(message);
                drop(state);
                editor::tell(text);
            }
        };
        let mut state = self.state.lock();
        (state.upstream, state.is_needed) = (None, !state.replay.is_greeted);
        let reason = match end {
            End::Stopped => Some("`pillion stop` ended the server"),
            _ => state.replay.is_shut_down.then_some("the server is shut down"),
        };
        let messages = state.replay.upstream_lost(reason);
        drop(state);
        editor::tell(messages);
        end
    }

    pub async fn until_needed(&self) {
        while !self.state.lock().is_needed {
            self.heard.notified().await;
        }
    }

    pub async fn until_edits_are_answered(&self) {
        while self.state.lock().replay.has_open_edits() {
            self.heard.notified().await;
        }
    }

    /// Tells the editor that nothing will serve it.
    pub fn give_up(&self, reason: &str) {
        let mut state = self.state.lock();
        let mut messages = state.replay.upstream_lost(Some(reason));
        let is_greeted = state.replay.is_greeted;
        messages.push(if is_greeted { message::warning(reason) } else { farewell(&state.replay.initialize, reason) });
        drop(state);
        editor::log(reason);
        editor::tell(messages);
    }

    /// Sends `initialize`, and gives its id.
    fn introduce(&self, route: Route, outbox: &Outbox) -> String {
        let mut state = self.state.lock();
        state.route = route;
        state.sends_whole_texts = route == Route::Direct && state.replay.is_greeted;
        let initialize = state.replay.initialize.clone();
        if !state.replay.is_greeted {
            outbox.send(initialize.text());
            state.upstream = Some(outbox.clone());
            return initialize.id().to_owned();
        }
        // The editor already counts in UTF-16, and may have used its first id again.
        let mut params: Value = json::parse(initialize.params()).filter(Value::is_object).unwrap_or(json!({}));
        for pointer in ["/capabilities/general/positionEncodings", "/capabilities/offsetEncoding"] {
            if let Some(encodings) = params.pointer_mut(pointer) {
                *encodings = json!(["utf-16"]);
            }
        }
        let id = json::quote("pillion-initialize");
        outbox.send(&message::request(&id, "initialize", params));
        id
    }

    fn restore(&self, outbox: &Outbox) {
        let mut state = self.state.lock();
        if state.upstream.is_some() {
            return;
        }
        let retractions = state.replay.retractions();
        let is_daemon = state.route == Route::Daemon;
        state.replay.restoration(is_daemon).iter().for_each(|message| outbox.send(message));
        state.upstream = Some(outbox.clone());
        drop(state);
        editor::tell(retractions);
    }

    /// Gives the reply, if the shim must make it.
    fn editor_said(&self, message: Message) -> Option<String> {
        let state = &mut *self.state.lock();
        match (&state.upstream, message.kind(), message.method()) {
            (upstream, Kind::Response, _) => match (upstream, state.replay.answer_for_upstream(&message)) {
                (Some(upstream), answer) => upstream.send(&answer?),
                (None, _) => self.heard.notify_one(),
            },
            (Some(upstream), _, DID_CHANGE) if state.sends_whole_texts => {
                let uri = message.document()?;
                state.replay.record(message, true);
                upstream.send(&state.replay.whole_change(&uri)?);
            }
            (Some(upstream), ..) => {
                upstream.send(message.text());
                state.replay.record(message, true);
            }
            (None, Kind::Request, method) if method == "shutdown" || state.replay.is_shut_down => {
                state.replay.is_shut_down = true;
                return Some(farewell(&message, "the server is shut down"));
            }
            (None, kind, method) => {
                state.is_needed |= kind == Kind::Request || [DID_OPEN, DID_CHANGE, DID_SAVE].contains(&method);
                state.replay.record(message, false);
                self.heard.notify_one();
            }
        }
        None
    }
}
