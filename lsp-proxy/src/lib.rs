//! Shares language servers between editors and agents. It knows no MCP, and no tool's reply.
//!
//! An editor runs the [`shim`], which relays to a `connection` in the daemon. That joins an `instance` from the
//! `pool`, whose `multiplexer` decides what its server and each client hear. An agent uses the same instance
//! through a `session`.

mod client;
mod connection;
mod editor_provider;
mod editors;
mod focus;
pub mod framing;
mod instance;
pub mod json;
mod launch;
pub mod link;
pub mod message;
mod multiplexer;
mod observer;
pub mod open_documents;
mod overlay;
mod pool;
pub mod shim;
pub mod transport;
pub mod uri;
mod uri_mapping;

use std::sync::Arc;
use std::time::Duration;

use pillion_os as os;
use pillion_protocol::wire::{Hello, ServerStatus};
use pillion_workspace::buffers::Editors;
use pillion_workspace::servers::LanguageServers;
use pillion_workspace::{Change, Error, Result, Workspace};
use serde_json::Value;
use tokio::sync::watch;
use tokio::time::timeout;

pub use crate::client::inventory::{Inventory, KnownServer};
pub use crate::client::{command_for_language, proof_requests};
pub use crate::connection::BuiltIn;
use crate::editors::EditorConnections;
use crate::instance::Instance;
use crate::instance::supervisor::Order;
pub use crate::instance::unique_number;
use crate::multiplexer::FileEvent;
use crate::pool::Pool;

/// The language servers and editors of one workspace.
pub struct Proxy {
    workspace: Arc<Workspace>,
    pool: Arc<Pool>,
    links: Arc<EditorConnections>,
    servers: Arc<dyn LanguageServers>,
    /// Ticks when the revision moves.
    changes: watch::Sender<()>,
}

/// Its parameters are absent when the daemon is leaving.
pub const OVERVIEW: &str = "pillion/overview";

/// How long `restart` waits to hear that a server is up again.
const RESTART_TIME: Duration = Duration::from_secs(20);

/// How long a frozen editor can hold up the daemon's exit.
const FAREWELL_TIME: Duration = Duration::from_millis(500);

impl Proxy {
    /// Call it inside a tokio runtime.
    pub fn new(workspace: Arc<Workspace>) -> Arc<Proxy> {
        let pool = Pool::new(Arc::downgrade(&workspace), client::observer_for);
        let proxy = Arc::new(Proxy {
            workspace: workspace.clone(),
            servers: client::servers(&workspace, pool.clone()),
            pool,
            links: Arc::default(),
            changes: watch::Sender::default(),
        });
        let listener = Arc::downgrade(&proxy);
        workspace.subscribe(move |change| listener.upgrade().into_iter().for_each(|proxy| proxy.files_changed(change)));
        proxy
    }

    pub fn servers(&self) -> Arc<dyn LanguageServers> {
        self.servers.clone()
    }

    pub fn editors(&self) -> Arc<dyn Editors> {
        self.links.clone()
    }

    /// Returns when the editor has left.
    pub async fn serve_editor(&self, built_in: &impl BuiltIn, hello: Hello, stream: os::Stream) {
        connection::serve(self, built_in, hello, stream).await
    }

    /// Ticks when the revision moves.
    pub fn revisions(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// For a change to the history that moves no revision.
    pub fn tick(&self) {
        self.changes.send_replace(());
    }

    /// [`Proxy::status`], with the names of each server's editors.
    pub fn overview(&self) -> Vec<Value> {
        let server = |instance: &Arc<Instance>| {
            let mut server = serde_json::json!(instance.status());
            server["editorNames"] = instance.editor_names().into();
            server
        };
        self.pool.instances().iter().map(server).collect()
    }

    pub fn status(&self) -> Vec<ServerStatus> {
        self.pool.instances().iter().map(|instance| instance.status()).collect()
    }

    /// Gives every server, or those of one name, a new process, and returns their names. Editors stay attached.
    pub async fn restart(&self, name: Option<&str>) -> Result<Vec<String>> {
        let names =
            |instances: &[Arc<Instance>]| instances.iter().map(|instance| instance.launch().name()).collect::<Vec<_>>();
        let (chosen, others): (Vec<_>, Vec<_>) = self
            .pool
            .instances()
            .into_iter()
            .partition(|instance| name.is_none_or(|name| instance.launch().name() == name));
        if let Some(name) = name.filter(|_| chosen.is_empty()) {
            let running = if others.is_empty() { "none".to_owned() } else { names(&others).join(", ") };
            return Err(Error::unavailable(format!("no server named `{name}` is running. Running: {running}.")));
        }
        chosen.iter().for_each(|instance| instance.give(Order::Restart));
        for instance in &chosen {
            timeout(RESTART_TIME, instance.running()).await.unwrap_or(Ok(()))?;
        }
        Ok(names(&chosen))
    }

    /// Lets the editors go and ends every server. Unless it is `deliberate`, the editors start another daemon at once.
    pub async fn shutdown(&self, deliberate: bool) {
        let links = self.links.all();
        for link in links.iter().filter(|link| link.wishes.lock().overview) {
            link.send(&message::notification(OVERVIEW, "null"));
        }
        for link in links.iter().filter(|_| deliberate) {
            link.send(&message::notification(connection::STOPPED, "null"));
        }
        for link in links {
            let _ = timeout(FAREWELL_TIME, link.outbox.flushed()).await;
            link.outbox.close();
        }
        self.pool.shut_down().await;
    }

    /// Runs inside the workspace's sync, so a call that follows finds the servers already told.
    fn files_changed(&self, change: &Change) {
        self.changes.send_replace(());
        let events =
            change.files.iter().filter_map(|(path, kind)| FileEvent::of(self.workspace.root.join(path), *kind));
        let events: Vec<_> = events.collect();
        self.pool.instances().iter().for_each(|instance| instance.files_changed(&events));
    }
}
