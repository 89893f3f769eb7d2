//! Declarations as LSP symbols: those of one document, and those of the workspace that match a query.

use std::cmp::Reverse;

use pillion_analysis::index;
use pillion_analysis::symbol::{self, Query};
use pillion_core::Call;
use pillion_lsp_proxy::uri;
use pillion_syntax::{Declaration, Kind, Span};
use pillion_workspace::{Text, WorkPath};
use tower_lsp_server::ls_types::{self as lsp, SymbolKind};

/// Editors ask again at each keystroke, so the best few are enough.
const MAX_WORKSPACE_SYMBOLS: usize = 200;

pub fn of_document(uri: &lsp::Uri, text: &Text, nested: bool) -> lsp::DocumentSymbolResponse {
    let declarations = pillion_syntax::outline(uri.path().as_str(), text).declarations;
    if nested {
        nested_symbols(&declarations, text).into()
    } else {
        declarations.iter().map(|declaration| flat_symbol(declaration, uri, text)).collect::<Vec<_>>().into()
    }
}

/// The best matches first. Until the index is ready, only names that hold the query as it is written are found.
pub fn of_workspace(call: &Call, query: &str) -> pillion_workspace::Result<Vec<lsp::SymbolInformation>> {
    let mut files: Vec<WorkPath> = match index::snapshot(&call.host) {
        Some(snapshot) => {
            let best =
                |file: &index::IndexedFile| file.declared_names().filter_map(|name| closeness(name, query)).max();
            let mut files: Vec<_> =
                snapshot.files().filter_map(|file| Some((Reverse(best(file)?), &file.path))).collect();
            files.sort();
            files.into_iter().map(|(_, path)| path.clone()).collect()
        }
        None if query.is_empty() => Vec::new(),
        None => {
            let found = symbol::lookup(call, None, &Query::parse(call, &format!("*{query}*"), None)?)?;
            let files: std::collections::BTreeSet<_> = found.symbols.iter().map(|symbol| symbol.path()).collect();
            files.into_iter().cloned().collect()
        }
    };
    files.truncate(MAX_WORKSPACE_SYMBOLS);
    let mut symbols = Vec::new();
    for document in files.iter().filter_map(|path| call.workspace.try_read(path).ok()) {
        call.check_cancelled()?;
        let Ok(uri) = uri::from_path(&call.workspace.root.join(&document.path)).parse() else { continue };
        symbols.extend(symbol::outline_of(call, &document).declarations.iter().filter_map(|declaration| {
            Some((Reverse(closeness(&declaration.name, query)?), flat_symbol(declaration, &uri, &document.text)))
        }));
    }
    symbols.sort_by_key(|(closeness, _)| *closeness);
    Ok(symbols.into_iter().take(MAX_WORKSPACE_SYMBOLS).map(|(_, symbol)| symbol).collect())
}

/// `None` unless the name has the query's letters in order. A whole name beats a start, which beats any other part.
fn closeness(name: &str, query: &str) -> Option<u8> {
    let mut letters = name.chars();
    query.chars().all(|wanted| letters.any(|letter| letter.to_lowercase().eq(wanted.to_lowercase()))).then(|| {
        let (name, query) = (name.to_lowercase(), query.to_lowercase());
        u8::from(name == query) + u8::from(name.starts_with(&query)) + u8::from(name.contains(&query))
    })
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

pub fn range(span: Span, text: &Text) -> lsp::Range {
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
