//! One shared server: its multiplexer, joined to its process, its editors and its agents.

pub(crate) mod provider;
pub(crate) mod session;
pub(crate) mod supervisor;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_protocol::wire::ServerStatus;
use pillion_workspace::{Error, Result};
use ropey::Rope;
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, oneshot, watch};

use crate::editor_provider::Host;
use crate::instance::session::Session;
use crate::instance::supervisor::Order;
use crate::launch::{Identity, Launch};
use crate::link::EditorConnection;
use crate::message::Message;
use crate::multiplexer::{ClientId, Event, FileEvent, Multiplexer, Output, RawAnswer, RequestError, Setup};
use crate::observer::Observer;
use crate::transport::Outbox;
use crate::uri;

pub struct Instance {
    pub(crate) identity: Identity,
    launch: Launch,
    observer: Arc<dyn Observer>,
    started_by_editor: bool,
    this: Weak<Instance>,
    runtime: Handle,
    state: watch::Sender<State>,
    orders: mpsc::UnboundedSender<Order>,
    pub(crate) inner: Mutex<Inner>,
}

/// A reason holds the exit status and the last lines of stderr.
#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Starting,
    Running,
    Restarting(String),
    Failed(String),
    Retired,
}

pub(crate) struct Inner {
    pub multiplexer: Multiplexer,
    pub answers: HashMap<i64, oneshot::Sender<Result<RawAnswer, RequestError>>>,
    pub last_used: Instant,
    server: Option<Outbox>,
    pid: Option<u32>,
    editors: HashMap<ClientId, Arc<EditorConnection>>,
    opened_by_editors: BTreeMap<PathBuf, String>,
}

/// A number that no other client, or request of an agent, has.
pub fn unique_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(0);
    LAST.fetch_add(1, Ordering::Relaxed) + 1
}

/// A checkout's events are matched this many at a time, so that editors get the instance in between.
const FILE_EVENT_BATCH: usize = 1000;

impl Instance {
    pub fn launch(&self) -> &Launch {
        &self.launch
    }

    pub fn observer(&self) -> Arc<dyn Observer> {
        self.observer.clone()
    }

    pub fn state(&self) -> State {
        self.state.borrow().clone()
    }

    pub fn pid(&self) -> Option<u32> {
        self.inner.lock().pid
    }

    pub fn editors(&self) -> usize {
        self.inner.lock().multiplexer.editors()
    }

    pub fn host(&self) -> Option<&Host> {
        self.launch.host.as_deref()
    }

    pub fn editor_names(&self) -> Vec<String> {
        let mut names: Vec<String> = self.inner.lock().editors.values().map(|link| link.holder.name.clone()).collect();
        names.extend(self.host().map(|host| host.editor_name().to_owned()));
        names.sort();
        names
    }

    pub fn status(&self) -> ServerStatus {
        ServerStatus {
            name: self.launch.name(),
            pid: self.pid(),
            state: match self.state() {
                State::Starting => "starting".to_owned(),
                State::Running => "running".to_owned(),
                State::Restarting(_) => "restarting".to_owned(),
                State::Failed(reason) => format!("failed: {reason}"),
                State::Retired => "stopped".to_owned(),
            },
            editors: self.editors() + usize::from(self.host().is_some()),
            extensions: self.host().into_iter().flat_map(|host| host.extensions()).collect(),
            command: self.launch.command.clone(),
            root: self.launch.root.clone(),
        }
    }

    pub fn started_by_editor(&self) -> bool {
        self.started_by_editor
    }

    /// Waits until the server is initialized, or will not be.
    pub async fn running(&self) -> Result<()> {
        let mut states = self.state.subscribe();
        let is_settled = |state: &State| !matches!(state, State::Starting | State::Restarting(_));
        match states.wait_for(is_settled).await.as_deref() {
            Ok(State::Running) => Ok(()),
            Ok(State::Failed(reason)) => Err(Error::unavailable(reason)),
            _ => Err(Error::unavailable(self.retirement())),
        }
    }

    /// `{capabilities, serverInfo}`.
    pub fn initialize_result(&self) -> Option<Arc<Value>> {
        self.inner.lock().multiplexer.initialize_result()
    }

    /// Each is `{id, method, registerOptions}`.
    pub fn registrations(&self) -> Vec<Value> {
        self.inner.lock().multiplexer.registrations().to_vec()
    }

    /// The language id of every file that an editor ever opened here.
    pub fn opened_by_editors(&self) -> BTreeMap<PathBuf, String> {
        self.inner.lock().opened_by_editors.clone()
    }

    pub(crate) fn files_changed(&self, events: &[FileEvent]) {
        if events.is_empty() {
            return;
        }
        self.host().inspect(|host| host.announce(events));
        let open: std::collections::HashSet<_> = self.open_documents().into_iter().collect();
        for file in events.iter().map(|event| &event.path).filter(|file| open.contains(*file)) {
            if let Ok((text, _)) = pillion_workspace::disk::read_text(file) {
                self.handle(Event::DiskChanged { uri: crate::uri::from_path(file), text: self.rope_of(file, &text) });
            }
        }
        events.chunks(FILE_EVENT_BATCH).for_each(|batch| self.handle(Event::FilesChanged(batch.to_vec())));
    }

    pub fn open_documents(&self) -> Vec<PathBuf> {
        self.inner.lock().multiplexer.open_documents()
    }

    /// The version and text that the server holds now.
    pub fn server_text(&self, path: &Path) -> Option<(i32, Rope)> {
        self.inner.lock().multiplexer.server_text(&uri::from_path(path))
    }

    /// It shares memory with the text that the server holds, since many earlier versions are kept.
    fn rope_of(&self, path: &Path, text: &str) -> Rope {
        let Some((_, mut held)) = self.server_text(path) else { return text.into() };
        if held != text {
            crate::open_documents::replace_all(&mut held, text);
        }
        held
    }

    pub fn attach(self: &Arc<Self>) -> Session {
        Session::new(self.clone())
    }

    /// Ends the server for good, unless an editor is attached.
    pub fn retire(&self) {
        let mut inner = self.inner.lock();
        if inner.multiplexer.editors() == 0 && self.host().is_none() {
            self.order(&mut inner, Order::Retire);
        }
    }

    /// The process starts when the returned orders are given to a supervisor.
    pub(crate) fn new(
        observer: Arc<dyn Observer>,
        launch: Launch,
        identity: Identity,
        started_by_editor: bool,
        runtime: Handle,
    ) -> (Arc<Instance>, mpsc::UnboundedReceiver<Order>) {
        let setup = Setup {
            name: launch.name(),
            root: launch.root.clone(),
            process_id: std::process::id(),
            initialization_options: launch.initialization_options.clone(),
            settings: launch.settings.clone(),
        };
        let inner = Mutex::new(Inner {
            multiplexer: Multiplexer::new(setup, observer.clone()),
            answers: HashMap::new(),
            last_used: Instant::now(),
            server: None,
            pid: None,
            editors: HashMap::new(),
            opened_by_editors: BTreeMap::new(),
        });
        let ((orders, receiver), state) = (mpsc::unbounded_channel(), watch::Sender::new(State::Starting));
        let instance = Arc::new_cyclic(|this| Instance {
            identity,
            launch,
            observer,
            started_by_editor,
            this: this.clone(),
            runtime,
            state,
            orders,
            inner,
        });
        (instance, receiver)
    }

    pub(crate) fn handle(&self, event: Event) {
        self.dispatch(&mut self.inner.lock(), event);
    }

    /// Outputs are sent under the lock, which is what keeps every stream in the multiplexer's order.
    pub(crate) fn dispatch(&self, inner: &mut Inner, event: Event) {
        let was_running = inner.multiplexer.is_running();
        for output in inner.multiplexer.handle(event) {
            match output {
                Output::ToServer(text) => {
                    self.observer.sending(&text);
                    inner.server.iter().for_each(|server| server.send(&text))
                }
                Output::ToEditor(client, text) => {
                    inner.editors.get(&client).into_iter().for_each(|link| link.send(&text))
                }
                Output::ToAgent { id, outcome } => _ = inner.answers.remove(&id).map(|answer| answer.send(outcome)),
                Output::Abandon(reason) => self.order(inner, Order::Abandon(reason)),
                Output::Wake(after, timer) => {
                    let this = self.this.clone();
                    self.runtime.spawn(async move {
                        tokio::time::sleep(after).await;
                        this.upgrade().inspect(|instance| instance.handle(Event::Timer(timer)));
                    });
                }
            }
        }
        if !was_running && inner.multiplexer.is_running() {
            self.state.send_replace(State::Running);
        }
    }

    /// False if the instance has just retired.
    pub(crate) fn join(&self, link: &Arc<EditorConnection>, initialize: &Message) -> bool {
        let mut inner = self.inner.lock();
        match self.state() {
            State::Retired => return false,
            State::Failed(_) => self.order(&mut inner, Order::Restart),
            _ if inner.multiplexer.needs_restart_for(initialize) => self.order(&mut inner, Order::Restart),
            _ => {}
        }
        inner.editors.insert(link.client, link.clone());
        self.dispatch(&mut inner, Event::EditorJoined { client: link.client, initialize: initialize.clone() });
        true
    }

    pub(crate) fn leave(&self, client: ClientId) {
        let mut inner = self.inner.lock();
        inner.editors.remove(&client);
        inner.last_used = Instant::now();
        self.dispatch(&mut inner, Event::Left { client });
    }

    pub(crate) fn note_opened(&self, path: PathBuf, language_id: &str) {
        self.inner.lock().opened_by_editors.insert(path, language_id.to_owned());
    }

    /// How long nobody has used it.
    pub(crate) fn idle_for(&self) -> Duration {
        let inner = self.inner.lock();
        if inner.multiplexer.has_clients() { Duration::ZERO } else { inner.last_used.elapsed() }
    }

    pub(crate) fn give(&self, order: Order) {
        self.order(&mut self.inner.lock(), order);
    }

    pub(crate) fn server_spawned(&self, server: Outbox, pid: Option<u32>) {
        let mut inner = self.inner.lock();
        if self.state() != State::Retired {
            (inner.server, inner.pid) = (Some(server), pid);
            self.dispatch(&mut inner, Event::ServerSpawned);
        }
    }

    pub(crate) fn server_stopped(&self, state: State) {
        self.stop(&mut self.inner.lock(), state);
    }

    /// Clients see the effect at once; the process follows when the supervisor gets to it.
    fn order(&self, inner: &mut Inner, order: Order) {
        let state = match &order {
            Order::Restart => State::Restarting(format!("{} was restarted", self.launch.name())),
            Order::Retire => State::Retired,
            Order::Abandon(reason) => State::Failed(reason.clone()),
        };
        self.stop(inner, state);
        let _ = self.orders.send(order);
    }

    fn stop(&self, inner: &mut Inner, state: State) {
        let current = self.state();
        if current == State::Retired || (current == state && inner.server.is_none()) {
            return;
        }
        let (reason, will_restart) = match &state {
            State::Restarting(reason) => (reason.clone(), true),
            State::Failed(reason) => (reason.clone(), false),
            _ => (self.retirement(), false),
        };
        (inner.server, inner.pid) = (None, None);
        self.state.send_replace(state);
        self.dispatch(inner, Event::ServerStopped { reason, will_restart });
    }

    fn retirement(&self) -> String {
        format!("{} was shut down", self.launch.name())
    }
}
