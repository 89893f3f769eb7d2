//! Makes one language server look like a private one to each of many clients.
//!
//! This is a state machine with no IO and no clock: an [`Event`] goes in and [`Output`]s come out. Every URI from a
//! client is already in its one canonical spelling.

mod capabilities;
mod diagnostics;
mod document;
mod downgrade;
mod dry_run;
mod lifecycle;
mod notifications;
mod requests;
mod server_requests;
#[cfg(test)]
mod tests;
mod texts;
mod watchers;
mod workspace_results;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ropey::Rope;
use serde_json::Value;

use self::capabilities::TextSync;
pub use self::capabilities::{Abilities, is_declared};
use self::document::Document;
pub use self::requests::WORK_DONE_TOKEN;
pub use self::watchers::FileEvent;
use crate::message::method::{CANCEL, SETTINGS_CHANGED};
use crate::message::{self, Kind, Message, code};
use crate::observer::Observer;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ClientId(pub u64);

#[derive(Debug)]
pub enum Event {
    EditorJoined {
        client: ClientId,
        initialize: Message,
    },
    AgentJoined {
        client: ClientId,
    },
    Left {
        client: ClientId,
    },
    /// Anything from a client that is not about the text of a document.
    Message {
        client: ClientId,
        message: Message,
    },
    Text {
        client: ClientId,
        uri: String,
        event: TextEvent,
    },
    DryRunBegan {
        client: ClientId,
    },
    /// The file behind an open document now holds this text.
    DiskChanged {
        uri: String,
        text: Rope,
    },
    FilesChanged(Vec<FileEvent>),
    ServerSpawned,
    ServerMessage(Message),
    ServerStopped {
        reason: String,
        will_restart: bool,
    },
    Timer(Timer),
}

#[derive(Debug)]
pub enum TextEvent {
    /// `behind` means that the text differs from the disk only because the editor has not reloaded it.
    Opened {
        language_id: String,
        version: i32,
        text: Rope,
        disk: Option<Rope>,
        behind: bool,
    },
    /// `message` is the client's own `didChange`, if it has one.
    Changed {
        version: i32,
        text: Rope,
        message: Option<Message>,
    },
    /// Sends the client's text again under a new version.
    Touched,
    Saved,
    Closed,
}

#[derive(Debug, PartialEq)]
pub enum Output {
    ToServer(String),
    ToEditor(ClientId, String),
    /// The end of an agent's request, which it numbered `id`.
    ToAgent {
        id: i64,
        outcome: Result<RawAnswer, RequestError>,
    },
    /// Asks for [`Event::Timer`] after this long.
    Wake(Duration, Timer),
    /// The server cannot be used; its process should be ended.
    Abandon(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    /// An editor has had long enough for the server's request of this number.
    Question(i64),
    Pull,
    Settle,
    /// The server has had time to replace the diagnostics of the dry run that ended at this tick.
    DryRunFaded(Tick),
    DryRunForgotten(Tick),
}

/// An answer as JSON text, to be parsed outside the instance's lock.
#[derive(Debug, PartialEq)]
pub struct RawAnswer {
    pub result: String,
    pub edits: Vec<String>,
    pub displaced: bool,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum RequestError {
    #[error("{message}")]
    Server { code: i64, message: String },
    /// With the exit status and the last lines of stderr.
    #[error("{0}")]
    Stopped(String),
    #[error("another client needed the server during the dry run")]
    Preempted,
}

/// What the server is started with when no editor says otherwise.
pub struct Setup {
    pub name: String,
    pub root: PathBuf,
    pub process_id: u32,
    pub initialization_options: Value,
    pub settings: Value,
}

pub struct Multiplexer {
    setup: Setup,
    observer: Arc<dyn Observer>,
    phase: Phase,
    /// The `initialize` parameters of the editor that the server is started for.
    founder: Option<Value>,
    initialize_result: Option<Arc<Value>>,
    sync: TextSync,
    editors: BTreeMap<ClientId, Editor>,
    /// Each agent, and whether its dry run was pre-empted.
    agents: BTreeMap<ClientId, bool>,
    documents: BTreeMap<String, Document>,
    in_flight: BTreeMap<i64, requests::Request>,
    /// Requests that wait for the server to start, or for their turn with a document.
    waiting: VecDeque<requests::Request>,
    /// Notifications that wait for the server to start.
    backlog: Vec<String>,
    questions: server_requests::Questions,
    announcements: notifications::Announcements,
    diagnostics: BTreeMap<String, diagnostics::Reports>,
    dry_run: dry_run::DryRun,
    watchers: watchers::Watchers,
    clock: Tick,
    /// When a text or a file last really changed, as opposed to the server being switched between known texts.
    last_change: Tick,
    last_id: i64,
    timers: BTreeSet<Timer>,
    outputs: Vec<Output>,
}

/// Logical time. The server's document versions are ticks too, so they compare with everything else.
type Tick = i32;

#[derive(Debug, PartialEq)]
enum Phase {
    Down,
    Initializing { id: i64 },
    Running,
    Failed(String),
}

struct Editor {
    stage: Stage,
    abilities: Abilities,
    folders: Vec<Value>,
    /// Its last `workspace/didChangeConfiguration`.
    settings: Option<Message>,
    last_active: Tick,
    /// Files for which it shows diagnostics.
    marked: BTreeSet<String>,
    /// Whether something that it did not see happen may have changed the diagnostics that it pulled.
    should_pull: bool,
    /// For each kind of refresh, the value of `last_change` when it last got one.
    refreshed: BTreeMap<String, Tick>,
}

#[derive(Debug, PartialEq)]
enum Stage {
    /// Waits for the reply to its `initialize`. One that returns after a restart of the daemon is `initialized` already.
    Joining {
        id: String,
        initialized: bool,
    },
    Greeted,
    Ready,
    ShutDown,
}

impl Multiplexer {
    pub fn new(setup: Setup, observer: Arc<dyn Observer>) -> Multiplexer {
        Multiplexer {
            setup,
            observer,
            phase: Phase::Down,
            founder: None,
            initialize_result: None,
            sync: TextSync::default(),
            editors: BTreeMap::new(),
            agents: BTreeMap::new(),
            documents: BTreeMap::new(),
            in_flight: BTreeMap::new(),
            waiting: VecDeque::new(),
            backlog: Vec::new(),
            questions: Default::default(),
            announcements: Default::default(),
            diagnostics: BTreeMap::new(),
            dry_run: Default::default(),
            watchers: Default::default(),
            clock: 0,
            last_change: 0,
            last_id: 0,
            timers: BTreeSet::new(),
            outputs: Vec::new(),
        }
    }

    pub fn handle(&mut self, event: Event) -> Vec<Output> {
        match event {
            Event::EditorJoined { client, initialize } => self.editor_joined(client, &initialize),
            Event::AgentJoined { client } => _ = self.agents.insert(client, false),
            Event::Left { client } => self.client_left(client),
            Event::Message { client, message } => self.client_message(client, message),
            Event::Text { client, uri, event } => self.text_event(client, &uri, event),
            Event::DryRunBegan { client } => self.begin_dry_run(client),
            Event::DiskChanged { uri, text } => self.disk_changed(&uri, text),
            Event::FilesChanged(events) => self.files_changed(&events),
            Event::ServerSpawned => self.send_initialize(),
            Event::ServerMessage(message) => self.server_message(message),
            Event::ServerStopped { reason, will_restart } => self.server_stopped(&reason, will_restart),
            Event::Timer(timer) => self.timer_fired(timer),
        }
        self.send_waiting_requests();
        std::mem::take(&mut self.outputs)
    }

    pub fn is_running(&self) -> bool {
        self.phase == Phase::Running
    }

    pub fn editors(&self) -> usize {
        self.editors.len()
    }

    pub fn has_clients(&self) -> bool {
        !self.editors.is_empty() || !self.in_flight.is_empty() || !self.waiting.is_empty()
    }

    pub fn initialize_result(&self) -> Option<Arc<Value>> {
        self.initialize_result.clone()
    }

    fn client_message(&mut self, client: ClientId, message: Message) {
        let now = self.tick();
        match self.editors.get_mut(&client) {
            Some(editor) if message.kind() != Kind::Response => editor.last_active = now,
            None if !self.agents.contains_key(&client) => return,
            _ => {}
        }
        match (message.kind(), message.method()) {
            (Kind::Response, _) => self.editor_answered(client, &message),
            (Kind::Request, "initialize") => {
                let refusal = message::error(message.id(), code::INVALID_REQUEST, "initialize was already sent");
                self.tell_editor(client, refusal);
            }
            (Kind::Request, "shutdown") => self.editor_shut_down(client, &message),
            (Kind::Request, _) => self.client_request(client, message),
            (Kind::Notification, "initialized") => self.editor_ready(client),
            (Kind::Notification, "exit") => self.client_left(client),
            (Kind::Notification, CANCEL) => self.cancel(client, &message),
            (Kind::Notification, SETTINGS_CHANGED) => self.settings_changed(client, message),
            (Kind::Notification, "workspace/didChangeWorkspaceFolders") => self.folders_changed(client, &message),
            (Kind::Notification, _) => self.client_notification(client, message),
        }
    }

    fn server_message(&mut self, message: Message) {
        match (&self.phase, message.kind()) {
            (Phase::Down | Phase::Failed(_), _) => {}
            (Phase::Initializing { id }, Kind::Response) if message.numeric_id() == Some(*id) => {
                self.initialize_answered(&message)
            }
            (_, Kind::Response) => self.server_answered(&message),
            (_, Kind::Request) => self.server_request(message),
            (_, Kind::Notification) => self.server_notification(message),
        }
    }

    fn timer_fired(&mut self, timer: Timer) {
        self.timers.remove(&timer);
        match timer {
            Timer::Question(id) => self.question_timed_out(id),
            Timer::Pull => self.pull_diagnostics(),
            Timer::Settle => self.settle(),
            Timer::DryRunFaded(ended) => self.release_withheld(ended, false),
            Timer::DryRunForgotten(ended) => self.release_withheld(ended, true),
        }
    }

    fn wake(&mut self, after: Duration, timer: Timer) {
        if self.timers.insert(timer) {
            self.outputs.push(Output::Wake(after, timer));
        }
    }

    fn tell_server(&mut self, text: String) {
        self.outputs.push(Output::ToServer(text));
    }

    fn tell_editor(&mut self, editor: ClientId, text: String) {
        self.outputs.push(Output::ToEditor(editor, text));
    }

    fn editors_where(&self, wanted: impl Fn(&Editor) -> bool) -> Vec<ClientId> {
        self.editors.iter().filter(|(_, editor)| wanted(editor)).map(|(id, _)| *id).collect()
    }

    fn tick(&mut self) -> Tick {
        self.clock += 1;
        self.clock
    }

    fn next_id(&mut self) -> i64 {
        self.last_id += 1;
        self.last_id
    }
}

impl Editor {
    fn is_ready(&self) -> bool {
        self.stage == Stage::Ready
    }
}
