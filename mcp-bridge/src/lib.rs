//! The MCP server. It answers the handshake and `tools/list` alone, and forwards calls to the daemon.

mod http;
pub mod identity;
mod listing;
mod stateless;
mod stdio;
mod token;

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

pub use http::serve_http;
use pillion_os::Environment;
use pillion_protocol::VERSION;
use pillion_protocol::root::RootError;
use pillion_protocol::session::Session;
use pillion_protocol::tools::Profile;
use pillion_protocol::wire::{Identity, Progress, Reply, Role};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult, MetaObject,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::{NotificationContext, RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use stateless::StatelessHosts;

pub struct Options {
    /// With no usable root the bridge still connects, since a host shows the agent nothing of a failed start,
    /// and gives this reason for each call.
    pub root: Result<PathBuf, RootError>,
    pub profile: Profile,
    pub environment: Environment,
    /// The project's own words to the agent.
    pub notes: Option<String>,
}

struct Bridge {
    options: Arc<Options>,
    session: OnceLock<Arc<Session>>,
    /// Over HTTP, where a request that has no session gets a new bridge.
    stateless: Option<Arc<StatelessHosts>>,
}

/// Serves MCP on stdin and stdout until the host closes them.
pub async fn serve_stdio(options: Options) -> io::Result<()> {
    let bridge = Bridge { options: Arc::new(options), session: OnceLock::new(), stateless: None };
    match bridge.serve(stdio::Stdio::open()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(|error| io::Error::other(error.to_string())),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        Err(error) => Err(io::Error::other(format!(
            "the MCP handshake failed: {error}. `pillion mcp` is for an agent's host to start."
        ))),
    }
}

impl Bridge {
    /// A host of revision 2026-07-28 or later has no handshake, and names itself in each request.
    fn session(&self, host: Option<Implementation>, had_handshake: bool) -> Result<Arc<Session>, &RootError> {
        let Options { root, profile, environment, .. } = &*self.options;
        let root = root.as_ref()?;
        let name = host.map_or_else(|| "mcp".to_owned(), |host| host.name);
        let open = || {
            // Over HTTP, the process that started the bridge is not the agent's host.
            let session = self.stateless.is_none().then(|| identity::lasting_id(&name, root, environment)).flatten();
            let listed = pillion_protocol::tools::all()
                .iter()
                .filter(|tool| profile.lists(tool))
                .map(|tool| tool.name.to_owned());
            let identity = Identity { session, listed: Some(listed.collect()), ..Identity::new(&name, Role::Agent) };
            Arc::new(Session::new(root.clone(), identity, environment.clone(), profile.clone()))
        };
        Ok(match &self.stateless {
            Some(hosts) if !had_handshake => hosts.session(&name, open),
            _ => self.session.get_or_init(open).clone(),
        })
    }

    fn session_of(&self, context: &RequestContext<RoleServer>) -> Result<Arc<Session>, &RootError> {
        self.session(context.client_info(), context.meta.protocol_version().is_none())
    }

    async fn forward(&self, request: CallToolRequestParams, context: RequestContext<RoleServer>) -> Reply {
        let session = match self.session_of(&context) {
            Ok(session) => session,
            Err(reason) => return Reply::failure(reason),
        };
        let (sender, mut updates) = tokio::sync::mpsc::unbounded_channel::<Progress>();
        // On a task of its own, a panic becomes a reply. rmcp would send none.
        let mut call = tokio::spawn(async move {
            let arguments = request.arguments.unwrap_or_default().into();
            session.call(&request.name, arguments, &move |update| drop(sender.send(update))).await
        });
        // MCP asks for a number that rises with every notification, which a call with several phases lacks.
        let mut updates_sent = 0.0;
        loop {
            tokio::select! {
                biased;
                () = context.ct.cancelled() => {
                    call.abort();
                    return Reply::failure("the call was cancelled.");
                }
                reply = &mut call => return reply.unwrap_or_else(|_| Reply::failure("Pillion hit a bug in this call.")),
                Some(update) = updates.recv() => if let Some(token) = context.meta.get_progress_token() {
                    updates_sent += 1.0;
                    let count = update.count.map(|(done, total)| format!(" ({done}/{total})")).unwrap_or_default();
                    let progress = ProgressNotificationParam::new(token, updates_sent);
                    let _ = context.peer.notify_progress(progress.with_message(update.message + &count)).await;
                },
            }
        }
    }
}

/// With no handshake, each result says who gave it.
fn signature(context: &RequestContext<RoleServer>) -> Option<MetaObject> {
    let mut meta = context.meta.protocol_version().map(|_| MetaObject::default())?;
    meta.insert("io.modelcontextprotocol/serverInfo".to_owned(), json!({ "name": "pillion", "version": VERSION }));
    Some(meta)
}

fn warm(session: Result<Arc<Session>, &RootError>) {
    if let Ok(session) = session {
        tokio::spawn(async move { session.warm().await });
    }
}

impl ServerHandler for Bridge {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("pillion", VERSION))
            .with_instructions(listing::instructions(&self.options.profile, self.options.notes.as_deref()))
    }

    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        warm(self.session(context.peer.peer_info().map(|host| host.client_info.clone()), true));
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        if page.and_then(|page| page.cursor).is_some_and(|cursor| !cursor.is_empty()) {
            return Err(ErrorData::invalid_params("the list of tools is one page. Leave out `cursor`.", None));
        }
        // With no handshake, this is the first sign of a host that means to call.
        if context.meta.protocol_version().is_some() {
            warm(self.session_of(&context));
        }
        let tools = ListToolsResult::with_all_items(listing::tools(&self.options.profile));
        Ok(ListToolsResult { meta: signature(&context), ..tools })
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let meta = signature(&context);
        let reply = self.forward(request, context).await;
        // Text alone: some hosts ignore structured content, and others would show the model both.
        let result = if reply.is_error() { CallToolResult::error } else { CallToolResult::success };
        Ok(result(vec![ContentBlock::text(reply.text)]).with_meta(meta).into())
    }
}
