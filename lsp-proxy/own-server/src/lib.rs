//! Pillion's own language server: symbols for any grammar, a function's tests, the review, and checkpoints as commands.
//!
//! Its connection follows the editor's documents as it does for any server, so none of those notifications come here.

mod coverage;
mod overview;
mod review;
mod symbols;
mod timeline;

use std::sync::Arc;

use pillion_core::tools::{self, Invocation};
use pillion_core::{Call, Services};
use pillion_lsp_proxy::framing::{self, Frame};
use pillion_lsp_proxy::link::EditorConnection;
use pillion_lsp_proxy::message::method::CANCEL;
use pillion_lsp_proxy::message::{self, Kind, Message, code};
use pillion_lsp_proxy::transport::{Inbox, Outbox};
use pillion_lsp_proxy::{BuiltIn, Proxy, json, unique_number};
use pillion_protocol::wire::{Hello, Reply};
use pillion_workspace::words::some_of;
use pillion_workspace::{Caller, Cancellation};
use serde_json::{Value, json};
use tokio::task::JoinHandle;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::{Client, LanguageServer, LspService, Server, ls_types as lsp};

/// Starts a server for each editor that asks for one.
pub struct OwnServers {
    pub services: Arc<Services>,
    pub proxy: Arc<Proxy>,
}

struct OwnServer {
    client: Client,
    services: Arc<Services>,
    caller: Arc<Caller>,
    link: Arc<EditorConnection>,
}

/// Each command, the tool behind it, and the argument that a bare string stands for.
const COMMANDS: [(&str, &str, &str); 6] = [
    ("pillion.checkpoint", "checkpoint", "note"),
    ("pillion.revert", "revert", "checkpointId"),
    ("pillion.undo", "undo", "force"),
    ("pillion.redo", "redo", "force"),
    (review::KEEP, "review", "keep"),
    (review::UNDO, "review", "undo"),
];

/// Takes a tool's name and arguments, and gives its whole reply, for an editor that shows that itself. As a command, it is
/// not repeated when the daemon is lost.
const CALL: &str = "pillion.call";

impl BuiltIn for OwnServers {
    async fn start(&self, hello: Hello, link: Arc<EditorConnection>, initialize: &Message) -> Outbox {
        let caller = self.services.workspace.connect(hello.client, hello.environment);
        let outbox = start(self.services.clone(), caller, link.clone(), initialize).await;
        tokio::spawn(review::keep_marked(self.services.clone(), self.proxy.clone(), link));
        outbox
    }

    /// tower-lsp stops reading at the first message that its types cannot hold, so it gets only what it has a use for,
    /// written afresh.
    fn admit(&self, message: &Message) -> Option<String> {
        let params = json::parse(message.params()).filter(Value::is_object).unwrap_or_default();
        let id = json::parse(message.id()).filter(|id: &Value| id.is_i64() || id.is_string());
        match (message.kind(), message.method()) {
            (Kind::Request, method) => Some(message::request(id?, method, params)),
            (Kind::Notification, method @ CANCEL) => Some(message::notification(method, params)),
            _ => None,
        }
    }

    fn send_overviews(&self, link: Arc<EditorConnection>) -> JoinHandle<()> {
        tokio::spawn(overview::keep_told(self.services.clone(), self.proxy.clone(), link))
    }
}

async fn start(
    services: Arc<Services>,
    caller: Arc<Caller>,
    link: Arc<EditorConnection>,
    initialize: &Message,
) -> Outbox {
    let ((input, to_server), (from_server, output)) =
        (tokio::io::duplex(framing::READ_BYTES), tokio::io::duplex(framing::READ_BYTES));
    let (service, socket) = LspService::build(|client| OwnServer { client, services, caller, link: link.clone() })
        .custom_method("pillion/filesSince", OwnServer::files_since)
        .custom_method("pillion/text", OwnServer::past_text)
        .finish();
    tokio::spawn(Server::new(input, output, socket).serve(service));

    // tower-lsp refuses an `initialize` with any capability that its types cannot hold, and needs none of them.
    let (outbox, mut inbox) = (Outbox::new(to_server), Inbox::new(from_server));
    outbox.send(&message::request(initialize.id(), "initialize", json!({ "capabilities": {} })));
    if let Some(Frame::Body(reply)) = inbox.next().await
        && !link.is_overlaid()
    {
        link.send(&reply);
    }
    tokio::spawn(async move {
        while let Some(Frame::Body(body)) = inbox.next().await {
            link.send_own(&body);
        }
    });
    outbox
}

impl LanguageServer for OwnServer {
    async fn initialize(&self, _: lsp::InitializeParams) -> Result<lsp::InitializeResult> {
        let sync = lsp::TextDocumentSyncOptions {
            open_close: Some(true),
            change: Some(lsp::TextDocumentSyncKind::INCREMENTAL),
            save: Some(true.into()),
            ..Default::default()
        };
        let commands =
            COMMANDS.iter().map(|(command, ..)| *command).chain([coverage::SHOW_TESTS]).map(str::to_owned).collect();
        let capabilities = lsp::ServerCapabilities {
            text_document_sync: Some(sync.into()),
            document_symbol_provider: Some(lsp::OneOf::Left(true)),
            workspace_symbol_provider: Some(lsp::OneOf::Left(true)),
            hover_provider: Some(true.into()),
            code_action_provider: Some(true.into()),
            code_lens_provider: Some(lsp::CodeLensOptions { resolve_provider: None }),
            diagnostic_provider: Some(lsp::DiagnosticServerCapabilities::Options(Default::default())),
            execute_command_provider: Some(lsp::ExecuteCommandOptions { commands, ..Default::default() }),
            ..Default::default()
        };
        let server_info =
            lsp::ServerInfo { name: "pillion".to_owned(), version: Some(pillion_protocol::VERSION.to_owned()) };
        Ok(lsp::InitializeResult { capabilities, server_info: Some(server_info), ..Default::default() })
    }

    async fn shutdown(&self) -> Result<()> {
        Ok(())
    }

    async fn document_symbol(&self, params: lsp::DocumentSymbolParams) -> Result<Option<lsp::DocumentSymbolResponse>> {
        let uri = params.text_document.uri;
        let Some(text) = self.link.documents.lock().get(uri.as_str()).map(|document| document.text.clone()) else {
            return Ok(None);
        };
        let nests = self.link.abilities.has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
        blocking(move || Some(symbols::of_document(&uri, &text.to_string().into(), nests))).await
    }

    async fn symbol(&self, params: lsp::WorkspaceSymbolParams) -> Result<Option<lsp::WorkspaceSymbolResponse>> {
        Ok(Some(self.query(move |call| symbols::of_workspace(call, params.query.trim())).await?.into()))
    }

    async fn code_lens(&self, params: lsp::CodeLensParams) -> Result<Option<Vec<lsp::CodeLens>>> {
        let uri = params.text_document.uri;
        let mut lenses = self.test_lenses(uri.as_str()).await?;
        if !self.link.wishes.lock().overview {
            lenses.extend(self.pending(&uri).await?.lenses());
        }
        Ok(Some(lenses))
    }

    async fn code_action(&self, params: lsp::CodeActionParams) -> Result<Option<lsp::CodeActionResponse>> {
        // An editor that asks for a kind, as on a save, applies what it gets unasked.
        let is_wanted = params.context.only.is_none_or(|kinds| kinds.contains(&lsp::CodeActionKind::QUICKFIX));
        let actions = self.pending(&params.text_document.uri).await?.actions(params.range);
        Ok(Some(actions.into_iter().filter(|_| is_wanted).map(lsp::CodeActionOrCommand::Command).collect()))
    }

    async fn hover(&self, params: lsp::HoverParams) -> Result<Option<lsp::Hover>> {
        let lsp::TextDocumentPositionParams { text_document, position } = params.text_document_position_params;
        Ok(self.pending(&text_document.uri).await?.hover(position))
    }

    async fn diagnostic(&self, params: lsp::DocumentDiagnosticParams) -> Result<lsp::DocumentDiagnosticReportResult> {
        let mut report = lsp::RelatedFullDocumentDiagnosticReport::default();
        report.full_document_diagnostic_report.items = self.untested_changes(params.text_document.uri.as_str()).await?;
        Ok(lsp::DocumentDiagnosticReport::Full(report).into())
    }

    async fn execute_command(&self, params: lsp::ExecuteCommandParams) -> Result<Option<Value>> {
        if let (CALL, [Value::String(tool), arguments]) = (params.command.as_str(), &params.arguments[..]) {
            let (tool, arguments) = (tool.clone(), arguments.clone());
            let reply = self.invoke(move |services, invocation| tools::call(services, invocation, &tool, arguments));
            return Ok(Some(json!(reply.await?)));
        }
        if let (coverage::SHOW_TESTS, [Value::String(uri), Value::String(function)]) =
            (params.command.as_str(), &params.arguments[..])
        {
            let tests = self.tests_of(uri, function).await?;
            if !self.link.wishes.lock().overview {
                let named = if tests.is_empty() { "no recorded test".to_owned() } else { some_of(&tests) };
                self.client.show_message(lsp::MessageType::INFO, format!("{function} is executed by {named}")).await;
            }
            return Ok(Some(json!(tests)));
        }
        let Some((_, tool, argument)) = COMMANDS.into_iter().find(|(command, ..)| *command == params.command) else {
            let known = COMMANDS.map(|(command, ..)| command).join(", ");
            return Err(Error::invalid_params(format!("there is no command `{}`; there are {known}", params.command)));
        };
        let arguments = match params.arguments.into_iter().next() {
            Some(arguments @ Value::Object(_)) => arguments,
            Some(value) => json!({ argument: value }),
            None => json!({}),
        };
        let reply = self.invoke(move |services, invocation| tools::call(services, invocation, tool, arguments)).await?;
        let reply = succeeded(reply)?;
        if params.command != review::KEEP {
            self.client.show_message(lsp::MessageType::INFO, &reply.text).await;
        }
        Ok(Some(reply.data))
    }
}

impl OwnServer {
    async fn pending(&self, uri: &lsp::Uri) -> Result<Arc<review::Shown>> {
        let Some(path) = self.link.paths.lock().get(uri.as_str()).cloned() else { return Ok(Default::default()) };
        let (services, link) = (self.services.clone(), self.link.clone());
        let files = blocking(move || review::shown(&services, &link, Some(&path), &Default::default())).await?;
        Ok(files.map_err(|error| failure(error.message))?.into_values().next().unwrap_or_default())
    }

    /// Runs `work` on a thread of its own. tower-lsp drops the future of a cancelled request, which cancels the call.
    async fn invoke<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Arc<Services>, Invocation) -> T + Send + 'static,
    ) -> Result<T> {
        let (services, caller, guard) = (self.services.clone(), self.caller.clone(), CancelOnDrop::default());
        let id = format!("{}-{}-{}", caller.identity.id, std::process::id(), unique_number());
        let invocation = Invocation { caller, id, cancellation: guard.0.clone(), on_progress: Arc::new(drop) };
        blocking(move || work(&services, invocation)).await
    }

    /// Like a tool, but for a result of any type.
    async fn query<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Call) -> pillion_workspace::Result<T> + Send + 'static,
    ) -> Result<T> {
        let run = |services: &Arc<Services>, invocation| {
            let mut result = None;
            succeeded(tools::run(services, invocation, |call| {
                result = Some(work(call)?);
                Ok(Reply::success("", Value::Null))
            }))?;
            result.ok_or_else(Error::internal_error)
        };
        self.invoke(run).await?
    }
}

#[derive(Default)]
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

fn succeeded(reply: Reply) -> Result<Reply> {
    if reply.is_error() { Err(failure(reply.text)) } else { Ok(reply) }
}

fn failure(message: String) -> Error {
    Error { code: ErrorCode::ServerError(code::REQUEST_FAILED), message: message.into(), data: None }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::internal_error())
}
