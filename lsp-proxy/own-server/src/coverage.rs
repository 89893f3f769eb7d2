//! What the record of coverage says of a document's functions: lenses with their tests, and hints where a change has none.

use pillion_analysis::coverage::{self, name_of};
use pillion_core::history::changes;
use pillion_syntax::Declaration;
use pillion_workspace::words::count;
use pillion_workspace::{Text, WorkPath};
use serde_json::json;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types as lsp;

use crate::OwnServer;
use crate::symbols::range;

/// Takes a document's URI and a function's qualified name.
pub const SHOW_TESTS: &str = "pillion.showTests";

impl OwnServer {
    pub(super) async fn test_lenses(&self, uri: &str) -> Result<Vec<lsp::CodeLens>> {
        let Some((path, text)) = self.document(uri) else { return Ok(Vec::new()) };
        let lens = |(function, tests): (Declaration, Vec<String>)| {
            let title = if tests.is_empty() { "no tests".to_owned() } else { count(tests.len(), "test") };
            let arguments = vec![json!(uri), json!(function.qualified)];
            let command = lsp::Command::new(title, SHOW_TESTS.to_owned(), Some(arguments));
            lsp::CodeLens { range: range(function.name_span, &text), command: Some(command), data: None }
        };
        Ok(self.recorded_functions(path, text.clone()).await?.into_iter().map(lens).collect())
    }

    /// Each as `path::name`.
    pub(super) async fn tests_of(&self, uri: &str, function: &str) -> Result<Vec<String>> {
        let Some((path, text)) = self.document(uri) else { return Ok(Vec::new()) };
        let mut functions = self.recorded_functions(path, text).await?.into_iter();
        Ok(functions.find(|(it, _)| it.qualified == function).map(|(_, tests)| tests).unwrap_or_default())
    }

    pub(super) async fn untested_changes(&self, uri: &str) -> Result<Vec<lsp::Diagnostic>> {
        let Some((path, text)) = self.document(uri) else { return Ok(Vec::new()) };
        let mut functions = self.recorded_functions(path.clone(), text.clone()).await?;
        functions.retain(|(_, tests)| tests.is_empty());
        if !functions.is_empty() {
            let changed = self.query(move |call| changes::unexecuted_in(call, &path)).await?;
            functions.retain(|(function, _)| changed.contains(&function.qualified));
        }
        let hint = |(function, _): (Declaration, _)| lsp::Diagnostic {
            range: range(function.name_span, &text),
            severity: Some(lsp::DiagnosticSeverity::HINT),
            source: Some("pillion".to_owned()),
            message: format!("`{}` has changed, and no recorded test executes it", function.name),
            ..Default::default()
        };
        Ok(functions.into_iter().map(hint).collect())
    }

    fn document(&self, uri: &str) -> Option<(WorkPath, Text)> {
        let path = self.link.paths.lock().get(uri).cloned()?;
        Some((path, self.link.documents.lock().get(uri)?.text.to_string().into()))
    }

    async fn recorded_functions(&self, path: WorkPath, text: Text) -> Result<Vec<(Declaration, Vec<String>)>> {
        self.query(move |call| {
            let record = coverage::record(call)?.filter(|_| !pillion_syntax::is_test_path(path.as_str()));
            let Some(record) = record else { return Ok(Vec::new()) };
            let declarations = pillion_syntax::outline(path.as_str(), &text).declarations;
            let tests = record.tests_executing(&path, &Vec::from_iter(&declarations));
            let named = tests.into_iter().map(|tests| Some(tests?.into_iter().map(name_of).collect()));
            Ok(declarations.into_iter().zip(named).filter_map(|(function, tests)| Some((function, tests?))).collect())
        })
        .await
    }
}
