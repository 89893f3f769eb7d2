//! After a crash or a stop, an agent can reach the next daemon before the editors have reopened their buffers,
//! and would be given the disk's text as if nobody were typing. So a daemon records which files are open,
//! and its successor holds calls back until those are open again.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use pillion_core::WorkPath;
use pillion_core::buffers::BufferEvent;
use tokio::sync::watch;

use super::Daemon;

/// An editor that has not come back by then has quit.
const PATIENCE: Duration = Duration::from_secs(3);

/// Runs for the daemon's whole life, and sets `daemon.settled` once calls may begin.
pub async fn keep(daemon: Arc<Daemon>) {
    let (file, buffers) = (daemon.places.state.join("open-buffers.json"), &daemon.workspace.buffers);
    let (sender, mut changes) = watch::channel(());
    buffers.subscribe(move |event, _, _| {
        if matches!(event, BufferEvent::Opened | BufferEvent::Closed) {
            sender.send_replace(());
        }
    });
    let mut recorded = read(&file);
    let (mut awaited, deadline) = (recorded.clone(), Instant::now() + PATIENCE);
    loop {
        let open = buffers.paths();
        awaited.retain(|path| !open.contains(path) && Instant::now() < deadline);
        daemon.settled.send_replace(awaited.is_empty());
        // A departing daemon closes every buffer, while the editors keep theirs.
        if awaited.is_empty() && open != recorded && daemon.departure.borrow().is_none() {
            if let Err(error) = std::fs::write(&file, serde_json::json!(open).to_string()) {
                tracing::warn!("the open buffers were not recorded: {error}");
            }
            recorded = open;
        }
        tokio::select! {
            _ = changes.changed() => {}
            () = tokio::time::sleep_until(deadline.into()), if !awaited.is_empty() => {}
        }
    }
}

fn read(file: &Path) -> Vec<WorkPath> {
    std::fs::read(file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}
