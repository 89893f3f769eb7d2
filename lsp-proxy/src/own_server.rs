//! Pillion's own language server: symbols for any grammar, and checkpoints as commands.
//!
//! Its connection follows the editor's documents as it does for any server, so none of those notifications come here.

use std::sync::Arc;

use pillion_core::tools::{self, Invocation};
use pillion_core::{Caller, Text, Workspace};
use pillion_protocol::wire::Reply;
use pillion_syntax::{Declaration, Kind, Span};
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::{self as lsp, SymbolKind};
use tower_lsp_server::{Client, LanguageServer, LspService, Server};

use crate::framing::{self, Frame};
use crate::instance::unique_number;
use crate::link::Link;
use crate::message::{self, Message, code};
use crate::transport::{Inbox, Outbox};
use crate::uri;

struct OwnServer {
    client: Client,
    workspace: Arc<Workspace>,
    caller: Arc<Caller>,
    link: Arc<Link>,
}

/// Each command, the tool behind it, and the argument that a bare string stands for.
const COMMANDS: [(&str, &str, &str); 2] =
    [("pillion.checkpoint", "checkpoint", "note"), ("pillion.revert", "revert", "checkpointId")];

/// Answers `initialize`, and gives the way in for what follows. The server ends when that is dropped.
pub async fn start(workspace: Arc<Workspace>, caller: Arc<Caller>, link: Arc<Link>, initialize: &Message) -> Outbox {
    let ((input, to_server), (from_server, output)) =
        (tokio::io::duplex(framing::READ_BYTES), tokio::io::duplex(framing::READ_BYTES));
    let (service, socket) = LspService::new(|client| OwnServer { client, workspace, caller, link: link.clone() });
    tokio::spawn(Server::new(input, output, socket).serve(service));

    // tower-lsp refuses an `initialize` with any capability that its types cannot hold, and needs none of them.
    let (outbox, mut inbox) = (Outbox::new(to_server), Inbox::new(from_server));
    outbox.send(&message::request(initialize.id(), "initialize", json!({ "capabilities": {} })));
    if let Some(Frame::Body(reply)) = inbox.next().await {
        link.send(&reply);
    }
    tokio::spawn(async move {
        while let Some(Frame::Body(body)) = inbox.next().await {
            link.send(&body);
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
        let commands = COMMANDS.map(|(command, ..)| command.to_owned()).into();
        let capabilities = lsp::ServerCapabilities {
            text_document_sync: Some(sync.into()),
            document_symbol_provider: Some(lsp::OneOf::Left(true)),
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
        let file = uri::to_path(uri.as_str())
            .map_or_else(|| uri.as_str().to_owned(), |file| file.to_string_lossy().into_owned());
        let nests = self.link.abilities.has("/textDocument/documentSymbol/hierarchicalDocumentSymbolSupport");
        blocking(move || {
            let text = Text::from(text.to_string());
            let declarations =
                pillion_syntax::outline(&file.replace(std::path::MAIN_SEPARATOR, "/"), &text).declarations;
            Some(if nests {
                nested_symbols(&declarations, &text).into()
            } else {
                declarations.iter().map(|declaration| flat_symbol(declaration, &uri, &text)).collect::<Vec<_>>().into()
            })
        })
        .await
    }

    async fn execute_command(&self, params: lsp::ExecuteCommandParams) -> Result<Option<Value>> {
        let Some((_, tool, argument)) = COMMANDS.into_iter().find(|(command, ..)| *command == params.command) else {
            let known = COMMANDS.map(|(command, ..)| command).join(" and ");
            return Err(Error::invalid_params(format!("there is no command `{}`; there are {known}", params.command)));
        };
        let arguments = match params.arguments.into_iter().next() {
            Some(arguments @ Value::Object(_)) => arguments,
            Some(value) => json!({ argument: value }),
            None => json!({}),
        };
        let reply = self.call(tool, arguments).await?;
        if reply.is_error() {
            return Err(Error {
                code: ErrorCode::ServerError(code::REQUEST_FAILED),
                message: reply.text.into(),
                data: None,
            });
        }
        self.client.show_message(lsp::MessageType::INFO, &reply.text).await;
        Ok(Some(reply.data))
    }
}

impl OwnServer {
    async fn call(&self, tool: &'static str, arguments: Value) -> Result<Reply> {
        let (workspace, caller) = (self.workspace.clone(), self.caller.clone());
        let id = format!("{}-{}-{}", caller.identity.id, std::process::id(), unique_number());
        let invocation = Invocation { caller, id, cancellation: Default::default(), on_progress: Box::new(drop) };
        blocking(move || tools::call(&workspace, invocation, tool, arguments)).await
    }
}

async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::internal_error())
}

/// Parents come before their children, so going backwards finds each one's children complete.
#[expect(deprecated, reason = "the struct cannot be built without its deprecated field")]
fn nested_symbols(declarations: &[Declaration], text: &Text) -> Vec<lsp::DocumentSymbol> {
    let (mut children, mut top) = (vec![Vec::new(); declarations.len()], Vec::new());
    for (index, declaration) in declarations.iter().enumerate().rev() {
        let own: Vec<_> = std::mem::take(&mut children[index]).into_iter().rev().collect();
        let name_span =
            if declaration.span.contains(declaration.name_span) { declaration.name_span } else { declaration.span };
        let symbol = lsp::DocumentSymbol {
            name: declaration.name.clone(),
            detail: Some(declaration.signature.clone()),
            kind: symbol_kind(declaration.kind),
            tags: None,
            deprecated: None,
            range: range(declaration.span, text),
            selection_range: range(name_span, text),
            children: (!own.is_empty()).then_some(own),
        };
        declaration.parent.map_or(&mut top, |parent| &mut children[parent as usize]).push(symbol);
    }
    top.reverse();
    top
}

#[expect(deprecated, reason = "the struct cannot be built without its deprecated field")]
fn flat_symbol(declaration: &Declaration, uri: &lsp::Uri, text: &Text) -> lsp::SymbolInformation {
    lsp::SymbolInformation {
        name: declaration.name.clone(),
        kind: symbol_kind(declaration.kind),
        tags: None,
        deprecated: None,
        location: lsp::Location { uri: uri.clone(), range: range(declaration.span, text) },
        container_name: declaration.owner().map(str::to_owned),
    }
}

fn range(span: Span, text: &Text) -> lsp::Range {
    let [start, end] = [span.start, span.end].map(|offset| text.position_of(offset as usize));
    lsp::Range::new(lsp::Position::new(start.line, start.character), lsp::Position::new(end.line, end.character))
}

fn symbol_kind(kind: Kind) -> SymbolKind {
    match kind {
        Kind::Function | Kind::Macro | Kind::Invocation | Kind::Test | Kind::Hook => SymbolKind::FUNCTION,
        Kind::Method => SymbolKind::METHOD,
        Kind::Constructor => SymbolKind::CONSTRUCTOR,
        Kind::Class | Kind::Type => SymbolKind::CLASS,
        Kind::Struct => SymbolKind::STRUCT,
        Kind::Interface | Kind::Trait => SymbolKind::INTERFACE,
        Kind::Enum => SymbolKind::ENUM,
        Kind::Object | Kind::Impl => SymbolKind::OBJECT,
        Kind::Module | Kind::Suite => SymbolKind::MODULE,
        Kind::Field => SymbolKind::FIELD,
        Kind::Variant => SymbolKind::ENUM_MEMBER,
        Kind::Constant => SymbolKind::CONSTANT,
        Kind::Variable => SymbolKind::VARIABLE,
        Kind::Heading => SymbolKind::STRING,
    }
}
