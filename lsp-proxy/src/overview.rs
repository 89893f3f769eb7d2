//! Keeps an editor that asked for it told of the daemon's servers, agents, index and timeline.
//!
//! It is pushed, because after `pillion stop` an editor that polled would start the daemon again.

use std::sync::Arc;
use std::time::Duration;

use pillion_core::history::timeline;
use pillion_core::{Workspace, index};
use pillion_protocol::wire::Role;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::instance::Instance;
use crate::link::Link;
use crate::message;
use crate::pool::Pool;

/// Its parameters are absent when the daemon is leaving.
pub const OVERVIEW: &str = "pillion/overview";
const TIMELINE: &str = "pillion/timeline";

/// Servers, agents and the index announce nothing, so they are looked at this often.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Runs until it is aborted. `changes` ticks when the revision moves.
pub async fn keep_told(workspace: Arc<Workspace>, pool: Arc<Pool>, link: Arc<Link>, mut changes: watch::Receiver<()>) {
    let (mut told, mut stamp) = (Value::Null, None);
    loop {
        let (workspace, pool) = (workspace.clone(), pool.clone());
        let look = move || {
            let now = timeline::stamp(&workspace).ok();
            let entries = (now != stamp).then(|| timeline::entries(&workspace).ok()).flatten();
            (describe(&workspace, &pool), entries.map(|entries| (now, entries)))
        };
        let Ok((overview, timeline)) = tokio::task::spawn_blocking(look).await else { return };
        if overview != told {
            link.send(&message::notification(OVERVIEW, &overview));
            told = overview;
        }
        if let Some((now, entries)) = timeline {
            link.send(&message::notification(TIMELINE, json!({ "entries": entries })));
            stamp = now;
        }
        if tokio::time::timeout(LOOK_EVERY, changes.changed()).await.is_ok() {
            // A transaction is marked as done just after its revision is announced.
            tokio::time::sleep(LOOK_EVERY / 20).await;
        }
    }
}

fn describe(workspace: &Workspace, pool: &Pool) -> Value {
    let server = |instance: &Arc<Instance>| {
        let mut server = json!(instance.status());
        server["editorNames"] = instance.editor_names().into();
        server
    };
    let callers = workspace.callers();
    let agents = callers.iter().filter(|caller| caller.identity.role == Role::Agent);
    json!({
        "servers": pool.instances().iter().map(server).collect::<Vec<_>>(),
        "agents": agents.map(|agent| &agent.identity.name).collect::<Vec<_>>(),
        "indexedPercent": index::progress(workspace).map(|(done, total)| done * 100 / total),
    })
}
