//! After a crash or a stop, an agent can reach the next daemon before the editors have reopened their buffers,
//! and would be given the disk's text as if nobody were typing. So a daemon records which files are open,
//! and its successor holds calls back until those are open again.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use pillion_workspace::WorkPath;
use pillion_workspace::buffers::{BufferEvent, Buffers};
use tokio::sync::watch;

use super::Daemon;

/// An editor that has not come back by then has quit.
const PATIENCE: Duration = Duration::from_secs(5);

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
    // Both lists are in order.
    let are_back = |open: Vec<WorkPath>| {
        let mut open = open.iter();
        recorded.iter().all(|path| open.any(|other| other == path))
    };
    let editors_return = async { while !are_back(open(buffers)) && changes.changed().await.is_ok() {} };
    let _ = tokio::time::timeout(PATIENCE, editors_return).await;
    let services = daemon.services.clone();
    let _ = tokio::task::spawn_blocking(move || services.journal.resume(&services.own_task())).await;
    daemon.settled.send_replace(true);
    loop {
        let open = open(buffers);
        // A departing daemon closes every buffer, while the editors keep theirs.
        if open != recorded && daemon.departure.borrow().is_none() {
            if let Err(error) = tokio::task::block_in_place(|| write(&file, &open)) {
                tracing::warn!("the open buffers were not recorded: {error}");
            }
            recorded = open;
        }
        let _ = changes.changed().await;
    }
}

/// A file is there once for each editor that has it open.
fn open(buffers: &Buffers) -> Vec<WorkPath> {
    buffers.paths().into_iter().flat_map(|path| vec![path.clone(); buffers.held(&path).len()]).collect()
}

/// A kill in the middle leaves the earlier record.
fn write(file: &Path, open: &[WorkPath]) -> std::io::Result<()> {
    let staged = file.with_extension("new");
    std::fs::write(&staged, serde_json::json!(open).to_string())?;
    std::fs::rename(staged, file)
}

fn read(file: &Path) -> Vec<WorkPath> {
    std::fs::read(file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}
