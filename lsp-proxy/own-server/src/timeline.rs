//! The requests behind an editor's timeline and its marks in the gutter.

use pillion_journal::history::timeline;
use pillion_workspace::Revision;
use serde::Deserialize;
use serde_json::{Value, json};
use tower_lsp_server::jsonrpc::Result;

use crate::OwnServer;

#[derive(Deserialize)]
pub struct FilesParams {
    id: String,
}

#[derive(Deserialize)]
pub struct TextParams {
    id: String,
    path: String,
    after: bool,
}

#[derive(Deserialize)]
pub struct MarksParams {
    uri: String,
    since: Revision,
}

impl OwnServer {
    pub(super) async fn files_since(&self, params: FilesParams) -> Result<Value> {
        self.query(move |call| Ok(json!(timeline::files_since(call, &call.past()?, &params.id)?))).await
    }

    pub(super) async fn past_text(&self, TextParams { id, path, after }: TextParams) -> Result<Value> {
        self.query(move |call| Ok(json!(timeline::text(&call.past()?, &id, &call.path(&path)?, after)?.as_deref())))
            .await
    }

    /// Null for a document that the editor has not opened.
    pub(super) async fn marks(&self, MarksParams { uri, since }: MarksParams) -> Result<Value> {
        let path = self.link.paths.lock().get(&uri).cloned();
        let Some((path, document)) = path.zip(self.link.documents.lock().get(&uri).cloned()) else {
            return Ok(Value::Null);
        };
        self.query(move |call| {
            let marks = timeline::marks(
                &call.past()?,
                call.services.journal.history.head(),
                &path,
                &document.text.to_string(),
                since,
            )?;
            Ok(json!({ "version": document.version, "marks": marks }))
        })
        .await
    }
}
