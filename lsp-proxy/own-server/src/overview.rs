//! Keeps an editor that asked for it told of the daemon's servers, agents, index and timeline.
//!
//! It is pushed, because after `pillion stop` an editor that polled would start the daemon again.

use std::sync::Arc;
use std::time::Duration;

use pillion_analysis::index;
use pillion_journal::history::timeline;
use pillion_lsp_proxy::link::Link;
use pillion_lsp_proxy::{OVERVIEW, Proxy, message};
use pillion_protocol::wire::Role;
use pillion_workspace::Workspace;
use serde_json::{Value, json};

const TIMELINE: &str = "pillion/timeline";

/// Servers, agents and the index announce nothing, so they are looked at this often.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Runs until it is aborted.
pub async fn keep_told(workspace: Arc<Workspace>, proxy: Arc<Proxy>, link: Arc<Link>) {
    let (mut told, mut stamp, mut changes) = (Value::Null, None, proxy.revisions());
    loop {
        let (workspace, proxy) = (workspace.clone(), proxy.clone());
        let look = move || {
            let now = timeline::stamp(&workspace).ok();
            let entries = (now != stamp).then(|| timeline::entries(&workspace).ok()).flatten();
            (describe(&workspace, &proxy), entries.map(|entries| (now, entries)))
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

fn describe(workspace: &Workspace, proxy: &Proxy) -> Value {
    let callers = workspace.callers();
    let agents = callers.iter().filter(|caller| caller.identity.role == Role::Agent);
    json!({
        "servers": proxy.overview(),
        "agents": agents.map(|agent| &agent.identity.name).collect::<Vec<_>>(),
        "indexedPercent": index::progress(workspace).map(|(done, total)| done * 100 / total),
    })
}
