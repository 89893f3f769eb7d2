//! Accepts clients, settles versions with each, and keeps the list of who is attached.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use pillion_os as os;
use pillion_own_server::OwnServers;
use pillion_protocol::VERSION;
use pillion_protocol::wire::{self, Greeting, Hello, Purpose, Role, WIRE_VERSION, Welcome};
use pillion_workspace::events::EventKind;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::watch;

use super::{Daemon, ExitReason, requests};

const MAX_CLIENTS: usize = 256;
const HELLO_TIMEOUT: Duration = Duration::from_secs(20);

#[derive(Default)]
pub struct Clients(watch::Sender<BTreeMap<u64, Attached>>);

#[derive(Clone, Serialize)]
pub struct Attached {
    pub name: String,
    pub kind: ClientKind,
    #[serde(skip)]
    pub id: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ClientKind {
    Editor,
    Agent,
    Person,
}

struct ClientGuard<'a>(&'a Clients, u64);

/// Never returns; dropping it closes the socket.
pub async fn accept(daemon: &Arc<Daemon>, mut listener: os::Listener) {
    for number in 0.. {
        match listener.accept().await {
            Ok(stream) => drop(tokio::spawn(serve(daemon.clone(), number, stream))),
            Err(error) => {
                // Out of descriptors, most likely, which a leaving client mends.
                tracing::warn!("could not accept a client: {error}");
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
        }
    }
}

impl Clients {
    /// Everyone but the client that asks.
    pub fn besides(&self, id: &str) -> Vec<Attached> {
        self.0.borrow().values().filter(|client| client.id != id).cloned().collect()
    }

    /// Completes once nobody has been attached for `time`.
    pub async fn none_for(&self, time: Duration) {
        let mut clients = self.0.subscribe();
        loop {
            let _ = clients.wait_for(BTreeMap::is_empty).await;
            if tokio::time::timeout(time, clients.changed()).await.is_err() {
                return;
            }
        }
    }

    /// Completes once every connection for requests has had its last word.
    pub async fn requests_ended(&self) {
        let _ = self
            .0
            .subscribe()
            .wait_for(|clients| clients.values().all(|client| client.kind == ClientKind::Editor))
            .await;
    }

    fn attach(&self, number: u64, hello: &Hello) -> ClientGuard<'_> {
        let client = Attached { name: hello.client.name.clone(), kind: kind(hello), id: hello.client.id.clone() };
        self.0.send_modify(|clients| drop(clients.insert(number, client)));
        ClientGuard(self, number)
    }
}

impl Drop for ClientGuard<'_> {
    fn drop(&mut self) {
        self.0.0.send_modify(|clients| drop(clients.remove(&self.1)));
    }
}

async fn serve(daemon: Arc<Daemon>, number: u64, mut stream: os::Stream) {
    let greeted = match tokio::time::timeout(HELLO_TIMEOUT, wire::receive(&mut stream)).await {
        Ok(Ok(Some(message))) => greet(&daemon, message),
        Ok(Err(error)) => Err(Welcome::Refused(format!("its first message is malformed: {error}."))),
        Ok(Ok(None)) | Err(_) => return,
    };
    let hello = match greeted {
        Ok(hello) => hello,
        Err(refusal) => return drop(wire::send(&mut stream, &refusal).await),
    };
    let _guard = daemon.clients.attach(number, &hello);
    if wire::send(&mut stream, &Welcome::accepted()).await.is_err() {
        return;
    }
    // Each command of the command line is a client too, and would drown the stream.
    let is_lasting = hello.client.role == Role::Agent || matches!(hello.purpose, Purpose::Editor(_));
    let name = format!("{} {}", kind(&hello), hello.client.name);
    let announce = |what: &str| {
        let (workspace, line) = (daemon.workspace.clone(), format!("{name} {what}"));
        is_lasting.then(|| tokio::task::spawn_blocking(move || workspace.emit(EventKind::Client, &line)));
    };
    announce("connected");
    match hello.purpose {
        Purpose::Requests => {
            // An agent is here to stay, and is about to read. An editor or a single command may never need the index.
            if hello.client.role == Role::Agent {
                let host = daemon.services.analysis.clone();
                tokio::task::spawn_blocking(move || pillion_analysis::index::start(&host));
            }
            requests::serve(&daemon, hello, stream).await;
        }
        Purpose::Editor(_) => {
            let own = OwnServers { services: daemon.services.clone(), proxy: daemon.proxy.clone() };
            daemon.proxy.serve_editor(&own, hello, stream).await;
        }
        Purpose::Retire => {}
    }
    announce("left");
}

fn kind(hello: &Hello) -> ClientKind {
    match (&hello.purpose, hello.client.role) {
        (Purpose::Editor(_), _) => ClientKind::Editor,
        (_, Role::Agent) => ClientKind::Agent,
        (_, Role::Person) => ClientKind::Person,
    }
}

impl fmt::Display for ClientKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// The version is read on its own first, since the rest of another release's hello may not parse.
fn greet(daemon: &Daemon, message: Value) -> Result<Hello, Welcome> {
    let malformed = |error: serde_json::Error| Welcome::Refused(format!("its first message is not a hello: {error}."));
    let greeting = Greeting::deserialize(&message).map_err(malformed)?;
    if greeting.is_newer() {
        if matches!(Purpose::deserialize(&message["purpose"]), Ok(Purpose::Retire)) {
            daemon.depart(ExitReason::Replaced);
        }
        return Err(Welcome::Outdated { version: VERSION.to_owned() });
    }
    if greeting.wire != WIRE_VERSION {
        let theirs = greeting.version;
        return Err(Welcome::Refused(format!(
            "it is Pillion {VERSION}, and this client is {theirs}. Restart the client."
        )));
    }
    if daemon.clients.0.borrow().len() >= MAX_CLIENTS {
        return Err(Welcome::Refused(format!("it has {MAX_CLIENTS} clients, which is its limit. Close some.")));
    }
    serde_json::from_value(message).map_err(malformed)
}
