//! Serves one editor connection in the daemon: shares its buffers with core, and passes the rest to its server.

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::PathBuf;
use std::sync::Arc;

use pillion_os as os;
use pillion_protocol::wire::{Hello, Purpose};
use pillion_workspace::buffers::{Buffer, BufferOwner};
use pillion_workspace::disk::read_text;
use pillion_workspace::{Error, Result};
use ropey::Rope;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::AsyncRead;
use tokio::task::JoinHandle;

use crate::editors::EDIT_ID_PREFIX;
use crate::focus::{FOCUS, Glance};
use crate::framing::Frame;
use crate::instance::supervisor::Order;
use crate::instance::{Instance, unique_number};
use crate::launch::Launch;
use crate::link::{EditorConnection, Wishes};
use crate::message::method::SETTINGS_CHANGED;
use crate::message::{self, Kind, Message, code};
use crate::multiplexer::{Abilities, ClientId, Event, TextEvent};
use crate::open_documents::{self, DID_OPEN, Step};
use crate::overlay::{Overlay, Route};
use crate::transport::{Inbox, Outbox};
use crate::uri_mapping::{self, Spellings};
use crate::{Proxy, json, uri};

/// What a shim asks for in its `Hello`. LSP follows, starting with `initialize`.
#[derive(Debug, Serialize, Deserialize)]
pub struct Attachment {
    /// `None` for Pillion's own language server.
    pub command: Option<Vec<String>>,
}

/// Tells a shim that `pillion stop` ends the daemon, so that it does not start another at once.
pub const STOPPED: &str = "$/pillion/stopped";

/// Pillion's own language server, which may call tools.
pub trait BuiltIn: Send + Sync {
    /// Answers `initialize`, and gives the way in for what follows. The server ends when that is dropped.
    fn start(
        &self,
        hello: Hello,
        link: Arc<EditorConnection>,
        initialize: &Message,
    ) -> impl Future<Output = Outbox> + Send;

    /// What to send the server for an editor's message.
    fn admit(&self, message: &Message) -> Option<String>;

    /// Keeps the editor told of the daemon's state, until it is aborted.
    fn send_overviews(&self, link: Arc<EditorConnection>) -> JoinHandle<()>;
}

struct Connection<'a, B: BuiltIn> {
    proxy: &'a Proxy,
    built_in: &'a B,
    link: Arc<EditorConnection>,
    server: Server,
    /// Pillion's own server, beside a shared one.
    overlaid: Option<Outbox>,
    /// The editor's own providers, as a server for agents.
    hosted: Option<Arc<Instance>>,
    overview: Option<JoinHandle<()>>,
}

enum Server {
    Shared(Arc<Instance>),
    Own(Outbox),
}

pub async fn serve(proxy: &Proxy, built_in: &impl BuiltIn, hello: Hello, stream: os::Stream) {
    let (reader, writer) = tokio::io::split(stream);
    let (mut inbox, outbox) = (Inbox::new(reader), Outbox::new(writer));
    let Some(initialize) = next_body(&mut inbox).await.and_then(|body| Message::parse(body).ok()) else { return };
    let mut connection = match Connection::open(proxy, built_in, hello, &initialize, outbox.clone()).await {
        Ok(connection) => connection,
        Err(reason) => {
            outbox.send(&message::error(initialize.id(), code::REQUEST_FAILED, &reason.message));
            // Closing now would look like a lost daemon.
            while inbox.next().await.is_some() {}
            return;
        }
    };
    let relay = async {
        while let Some(body) = next_body(&mut inbox).await {
            if let Err(why) = connection.receive(body) {
                outbox.send(&message::warning(&format!("Pillion ignored a message: {why}")));
            }
        }
    };
    tokio::select! {
        () = relay => {}
        () = outbox.closed() => {}
    }
}

/// The shim has already dealt with anything that is not a message.
async fn next_body(inbox: &mut Inbox<impl AsyncRead + Unpin>) -> Option<String> {
    loop {
        if let Frame::Body(body) = inbox.next().await? {
            return Some(body);
        }
    }
}

impl<'a, B: BuiltIn> Connection<'a, B> {
    async fn open(
        proxy: &'a Proxy,
        built_in: &'a B,
        hello: Hello,
        initialize: &Message,
        outbox: Outbox,
    ) -> Result<Self> {
        let attachment = match hello.purpose.clone() {
            Purpose::Editor(payload) if initialize.method() == "initialize" => serde_json::from_value(payload).ok(),
            _ => None,
        };
        let Attachment { command } = attachment
            .ok_or_else(|| Error::unavailable("the daemon does not understand this client; run `pillion stop`"))?;
        let (root, params) = (proxy.workspace.root.as_path(), initialize.params());
        let folders = uri_mapping::folders_of(params);
        let mut spellings = Spellings::new(root, &folders);
        let initialize = Message::parse(spellings.inward(initialize.text()).into_owned())?;

        // One editor's connections name the same process.
        let process = json::field(params, &["processId"]).unwrap_or(&hello.client.id);
        let editor = BuildHasherDefault::<DefaultHasher>::default().hash_one(process);
        let holder = BufferOwner { connection: unique_number(), editor, name: hello.client.name.clone() };
        let link = Arc::new(EditorConnection {
            client: ClientId(holder.connection),
            holder,
            abilities: Abilities::of(&json::get::<Value>(params, &["capabilities"]).unwrap_or_default()),
            outbox,
            spellings: spellings.into(),
            documents: Default::default(),
            paths: Default::default(),
            expectations: Default::default(),
            wishes: Default::default(),
            overlay: (command.is_some() && Overlay::is_needed(&initialize)).then(Default::default),
            glance: Default::default(),
            stirred: Default::default(),
        });
        let server = match command {
            Some(command) => {
                let folders: Vec<PathBuf> =
                    folders.iter().filter_map(|folder| dunce::canonicalize(folder).ok()).collect();
                let root = folders.first().map_or(root, PathBuf::as_path).to_owned();
                let launch = Launch { command, root, environment: hello.environment.clone(), ..Launch::default() };
                Server::Shared(proxy.pool.join(launch, &folders, &link, &initialize)?)
            }
            None => Server::Own(built_in.start(hello.clone(), link.clone(), &initialize).await),
        };
        let overlaid =
            if link.is_overlaid() { Some(built_in.start(hello, link.clone(), &initialize).await) } else { None };
        proxy.links.0.lock().insert(link.holder.connection, link.clone());
        Ok(Connection { proxy, built_in, link, server, overlaid, hosted: None, overview: None })
    }

    fn receive(&mut self, body: String) -> Result<()> {
        let mut spellings = self.link.spellings.lock();
        let (message, original) = match spellings.inward(&body) {
            Cow::Borrowed(_) => (Message::parse(body)?, None),
            Cow::Owned(canonical) => (Message::parse(canonical)?, Some(body)),
        };
        if message.method() == DID_OPEN
            && let Some(spelled) =
                json::get(original.as_deref().unwrap_or(message.text()), &["params", "textDocument", "uri"])
        {
            spellings.prefer(spelled);
        }
        drop(spellings);

        Glance::of(&message).into_iter().for_each(|glance| self.link.note_glance(glance));
        let step = open_documents::follow(&mut self.link.documents.lock(), &message)?;
        match (step, &self.server) {
            (Some((uri, step)), _) => self.document_step(uri, step, message),
            _ if message.kind() == Kind::Response && message.id().starts_with(EDIT_ID_PREFIX) => {
                self.link.note_answered(message)
            }
            _ if [open_documents::DID_SAVE, open_documents::DID_CLOSE, FOCUS].contains(&message.method()) => {}
            (None, Server::Shared(instance)) => {
                let route = self.link.overlay.as_ref().map_or(Route::Shared, |overlay| overlay.lock().route(&message));
                if let (Route::Own | Route::Both, Some(own)) = (&route, &self.overlaid) {
                    self.built_in.admit(&message).iter().for_each(|text| own.send(text));
                }
                if !matches!(route, Route::Own) {
                    instance.handle(Event::Message { client: self.link.client, message });
                }
            }
            // Pillion's own server asks nothing.
            (None, Server::Own(_)) if message.kind() == Kind::Response => {
                self.hosted.as_ref().inspect(|hosted| hosted.handle(Event::ServerMessage(message)));
            }
            (None, Server::Own(_)) if message.method() == SETTINGS_CHANGED => {
                json::get(message.params(), &["settings", "pillion"]).into_iter().for_each(|wishes| self.grant(wishes));
            }
            (None, Server::Own(server)) => self.built_in.admit(&message).iter().for_each(|text| server.send(text)),
        }
        Ok(())
    }

    fn grant(&mut self, wishes: Wishes) {
        let (Proxy { workspace, pool, .. }, link) = (self.proxy, &self.link);
        match (wishes.providers.clone(), self.hosted.as_ref().and_then(|hosted| hosted.host())) {
            (Some(offer), Some(host)) => host.set_offer(offer),
            (Some(offer), None) => self.hosted = pool.host(link, workspace.root.as_path().to_owned(), offer),
            (None, _) => self.hosted.take().into_iter().for_each(|hosted| hosted.give(Order::Retire)),
        }
        self.overview.take().inspect(|task| task.abort());
        self.overview = wishes.overview.then(|| self.built_in.send_overviews(link.clone()));
        *link.wishes.lock() = wishes;
        link.stirred.notify_one();
    }

    /// Core hears first, so that whatever the server then says about a text, an agent can already read that text.
    fn document_step(&self, uri: String, step: Step, message: Message) {
        let (buffers, connection) = (&self.proxy.workspace.buffers, self.link.holder.connection);
        let path = self.link.paths.lock().get(&uri).cloned();
        let mut shown = None;
        // A change that was asked for is not the person's.
        if !matches!(step, Step::Closed) && self.link.expectations.lock().is_empty() {
            self.link.note_glance(Glance::at(&uri));
        }
        let event = match step {
            Step::Opened { document, baseline } => {
                // A slow disk must not hold up the other editors on this thread.
                let (disk, behind) = tokio::task::block_in_place(|| {
                    let read = uri::to_path(&uri).and_then(|file| read_text(&file).ok());
                    let disk = read.map(|(text, _)| Rope::from(text.as_str()));
                    let baseline = baseline.or_else(|| disk.clone()).unwrap_or_default();
                    (disk, self.opened(&uri, &document.language_id, Buffer::restore(document.text.clone(), baseline)))
                });
                TextEvent::Opened {
                    language_id: document.language_id,
                    version: document.version,
                    text: document.text,
                    disk,
                    behind,
                }
            }
            Step::Changed(document) => {
                path.inspect(|path| buffers.changed(connection, path, document.text.clone()));
                shown = Some(document.text.clone());
                TextEvent::Changed { version: document.version, text: document.text, message: Some(message) }
            }
            Step::Saved => {
                path.inspect(|path| buffers.saved(connection, path));
                TextEvent::Saved
            }
            Step::Closed => {
                path.inspect(|path| buffers.closed(connection, path));
                self.link.paths.lock().remove(&uri);
                TextEvent::Closed
            }
        };
        if let Server::Shared(instance) = &self.server {
            instance.handle(Event::Text { client: self.link.client, uri: uri.clone(), event });
        }
        shown.inspect(|text| self.link.note_shown(&uri, text));
        self.link.stirred.notify_one();
    }

    /// Tells whether the text has not been typed in since the editor last read or wrote the file.
    fn opened(&self, uri: &str, language_id: &str, buffer: Buffer) -> bool {
        let Some(file) = uri::to_path(uri) else { return false };
        let is_untouched = !buffer.is_typed_in();
        if let Ok(path) = self.proxy.workspace.root.resolve(&file) {
            self.proxy.workspace.buffers.opened(self.link.holder.clone(), &path, buffer);
            self.link.paths.lock().insert(uri.to_owned(), path);
        }
        if let Server::Shared(instance) = &self.server {
            instance.note_opened(file, language_id);
            self.proxy.pool.retire_replaced_by(instance, language_id);
        }
        is_untouched
    }
}

impl<B: BuiltIn> Drop for Connection<'_, B> {
    fn drop(&mut self) {
        self.grant(Wishes::default());
        self.proxy.links.0.lock().remove(&self.link.holder.connection);
        self.proxy.workspace.buffers.left(self.link.holder.connection);
        self.link.expectations.lock().clear();
        self.link.outbox.close();
        if let Server::Shared(instance) = &self.server {
            instance.leave(self.link.client);
        }
    }
}
