//! Keeps an editor that asked for it told of the daemon's servers, agents, index and timeline.
//!
//! It is pushed, because after `pillion stop` an editor that polled would start the daemon again.

use std::sync::Arc;
use std::time::Duration;

use pillion_analysis::index;
use pillion_core::Services;
use pillion_journal::history::timeline;
use pillion_lsp_proxy::link::EditorConnection;
use pillion_lsp_proxy::{OVERVIEW, Proxy, message};
use pillion_protocol::wire::Role;
use serde_json::{Value, json};

const TIMELINE: &str = "pillion/timeline";

/// Servers, agents and the index announce nothing, so they are looked at this often.
const LOOK_EVERY: Duration = Duration::from_secs(1);

/// Runs until it is aborted.
pub async fn keep_told(services: Arc<Services>, proxy: Arc<Proxy>, link: Arc<EditorConnection>) {
    let (mut told, mut stamp, mut changes) = (Value::Null, None, proxy.revisions());
    loop {
        let (services, proxy) = (services.clone(), proxy.clone());
        let look = move || {
            let (history, task) = (&services.journal.history, services.own_task());
            let now = timeline::stamp(history).ok();
            // The log has a revision a moment before the workspace does.
            if now != stamp {
                services.workspace.sync();
            }
            let entries = (now != stamp).then(|| timeline::entries(&history.past(&task).ok()?).ok()).flatten();
            (describe(&services, &proxy), entries.map(|entries| (now, entries)))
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
        let _ = tokio::time::timeout(LOOK_EVERY, changes.changed()).await;
    }
}

fn describe(services: &Services, proxy: &Proxy) -> Value {
    let callers = services.workspace.callers();
    let agents = callers.iter().filter(|caller| caller.identity.role == Role::Agent);
    json!({
        "servers": proxy.overview(),
        "revision": services.workspace.revision(),
        "agents": agents.map(|agent| &agent.identity.name).collect::<Vec<_>>(),
        "indexedPercent": index::progress(&services.analysis).map(|(done, total)| done * 100 / total),
    })
}
