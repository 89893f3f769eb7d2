//! The daemon's life: it takes the worktree's lock, serves clients, and leaves when idle or told to.

mod clients;
mod handover;
mod log;
mod requests;
mod status;

use std::fs::{File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use clients::Clients;
use pillion_core::Services;
use pillion_journal::Journal;
use pillion_journal::history::History;
use pillion_lsp_proxy::Proxy;
use pillion_os as os;
use pillion_os::Environment;
use pillion_protocol::VERSION;
use pillion_protocol::client::READY_LINE;
use pillion_protocol::places::{self, Places};
use pillion_workspace::Workspace;
use tokio::sync::watch;

/// How long a write in progress and the servers each get to finish.
pub const SHUTDOWN_TIMEOUT: Duration = Duration::from_secs(5);

const DEFAULT_IDLE_TIME: Duration = Duration::from_secs(30 * 60);

const STATE_CHECK_PAUSE: Duration = Duration::from_secs(1);

struct Daemon {
    places: Places,
    workspace: Arc<Workspace>,
    proxy: Arc<Proxy>,
    services: Arc<Services>,
    clients: Clients,
    /// Whether the last daemon's editors have had their chance to come back.
    settled: watch::Sender<bool>,
    departure: watch::Sender<Option<ExitReason>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ExitReason {
    /// Clients start another daemon only when they next need one.
    Stopped,
    /// Clients carry on with the next daemon.
    Replaced,
    Idle,
}

/// Prints one line for the client that started it: [`READY_LINE`], or why it cannot run.
pub fn run(root: &Path, environment: &Environment) -> ExitCode {
    let Err(reason) = serve(root, environment);
    tracing::error!("could not start: {reason}");
    let _ = writeln!(std::io::stdout(), "{}", reason.to_string().replace('\n', " "));
    ExitCode::FAILURE
}

fn serve(root: &Path, environment: &Environment) -> Result<std::convert::Infallible, Box<dyn std::error::Error>> {
    let places = Places::of(root, environment)?;
    os::create_private_folder(&places.state)?;
    let _lock = take_lock(&places)?;
    std::fs::write(places.pid_file(), std::process::id().to_string())?;
    log::start(&places.log(), environment.get("PILLION_LOG"));
    tracing::info!("Pillion {VERSION} serves {}", root.display());
    let idle_time = environment.get("PILLION_IDLE_SECONDS").and_then(|seconds| seconds.parse().ok());

    pillion_syntax::pack::use_folder(&places.grammars());
    let history = History::open(&places, environment)?;
    let workspace = Workspace::open(places.clone(), history.clone())?;
    tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?.block_on(async {
        let proxy = Proxy::new(workspace.clone());
        let journal = Journal::open(workspace.clone(), history, Some(proxy.editors()));
        let told = Arc::downgrade(&proxy);
        journal.review.on_change(move || _ = told.upgrade().inspect(|proxy| proxy.tick()));
        let services = Services::new(workspace.clone(), journal, Some(proxy.servers()), environment.clone());
        let listener = os::Listener::bind(&places.socket()?)?;
        let daemon = Arc::new(Daemon {
            places,
            workspace,
            proxy,
            services,
            clients: Clients::default(),
            settled: Default::default(),
            departure: Default::default(),
        });
        tokio::spawn(handover::keep(daemon.clone()));
        let workspace = daemon.workspace.clone();
        std::thread::Builder::new().name("watcher".to_owned()).spawn(move || workspace.watch())?;
        let workspace = daemon.workspace.clone();
        std::thread::Builder::new().name("buffers".to_owned()).spawn(move || workspace.buffers.keep_settled())?;
        tokio::spawn(daemon.clone().exit_when_state_is_deleted());
        let _ = writeln!(std::io::stdout(), "{READY_LINE}");

        let departure = tokio::select! {
            () = clients::accept(&daemon, listener) => ExitReason::Replaced,
            () = daemon.idle_for(idle_time.map_or(DEFAULT_IDLE_TIME, Duration::from_secs)) => ExitReason::Idle,
            Ok(()) = os::termination_request() => ExitReason::Replaced,
            departure = daemon.departed() => departure,
        };
        daemon.leave(departure).await;
        // Exiting here keeps the lock until every thread is gone.
        std::process::exit(0)
    })
}

impl Daemon {
    fn depart(&self, departure: ExitReason) {
        self.departure.send_modify(|first| *first = first.or(Some(departure)));
    }

    async fn departed(&self) -> ExitReason {
        let mut departure = self.departure.subscribe();
        departure.wait_for(Option::is_some).await.ok().and_then(|departure| *departure).unwrap_or(ExitReason::Replaced)
    }

    async fn idle_for(&self, time: Duration) {
        // The client that started the daemon gets a moment to connect, however short the time is.
        let time = time.max(Duration::from_secs(1));
        self.clients.none_for(time).await;
        while self.services.jobs.running() > 0 {
            self.clients.none_for(time).await;
        }
    }

    /// The lock goes with the state folder, so the next client starts a second daemon, and agents would not see the
    /// buffers of the editors that stay with this one.
    async fn exit_when_state_is_deleted(self: Arc<Self>) {
        let daemon = self.clone();
        let _ = tokio::task::spawn_blocking(move || daemon.await_loss_of_state()).await;
        self.end_writing().await;
        // Closing the listener would delete the other daemon's socket. Clients take this for a crash, and move over.
        std::process::exit(0)
    }

    /// It looks only after something has happened in the folder, so that an idle daemon never wakes.
    fn await_loss_of_state(&self) {
        let is_own = || match std::fs::read_to_string(self.places.pid_file()) {
            Ok(pid) => pid == std::process::id().to_string(),
            Err(error) => error.kind() != ErrorKind::NotFound,
        };
        let state = &self.places.state;
        let watcher = os::watcher(state).ok().filter(|watcher| watcher.watch(state).is_ok());
        while is_own() {
            watcher.iter().for_each(|watcher| watcher.wait());
            std::thread::sleep(STATE_CHECK_PAUSE);
            watcher.iter().for_each(|watcher| drop(watcher.drain()));
        }
    }

    async fn end_writing(&self) {
        let journal = self.services.journal.clone();
        // The journal would mend a write that is cut short, but there is no need to cut one.
        let last_write = tokio::task::spawn_blocking(move || std::mem::forget(journal.write_uncancelled()));
        let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, last_write).await;
    }

    async fn leave(&self, departure: ExitReason) {
        tracing::info!("leaving: {departure:?}");
        self.depart(departure);
        self.end_writing().await;
        let farewells = async {
            self.proxy.shutdown(departure == ExitReason::Stopped).await;
            self.clients.requests_ended().await;
        };
        let _ = tokio::time::timeout(SHUTDOWN_TIMEOUT, farewells).await;
    }
}

/// Waits for a predecessor that is on its way out.
fn take_lock(places: &Places) -> std::io::Result<File> {
    let (lock, start) = (places::open_lock(&places.daemon_lock())?, Instant::now());
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) if start.elapsed() > 3 * SHUTDOWN_TIMEOUT => {
                return Err(std::io::Error::other("another daemon holds this workspace. `pillion stop` ends it"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
        }
    }
}
