//! The requests behind an editor's timeline.

use pillion_journal::history::timeline;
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

impl OwnServer {
    pub(super) async fn files_since(&self, params: FilesParams) -> Result<Value> {
        self.query(move |call| Ok(json!(timeline::files_since(call, &call.past()?, &params.id)?))).await
    }

    pub(super) async fn past_text(&self, TextParams { id, path, after }: TextParams) -> Result<Value> {
        self.query(move |call| Ok(json!(timeline::text(&call.past()?, &id, &call.path(&path)?, after)?.as_deref())))
            .await
    }
}
