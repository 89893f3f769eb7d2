//! Takes up what the last daemon left undone in editors, once those are attached again.

use std::sync::Arc;

use pillion_workspace::node::Node;
use pillion_workspace::revision::now_millis;
use pillion_workspace::{Result, Workspace};

use crate::claim::Claim;
use crate::disk::{Disk, Found};
use crate::fault::Faults;
use crate::history::{History, Record, Stage, Transaction};
use crate::{behind, buffer};

/// How many of the latest transactions may still be missing from a buffer.
const FOLLOWED_TRANSACTIONS: usize = 200;

/// After longer, the person may have built on what an interrupted transaction left in a buffer.
const FRESH_MILLIS: u64 = 120_000;

/// The daemon calls it before it serves any call.
pub fn resume(workspace: &Arc<Workspace>) {
    let open = workspace.buffers.paths();
    let attempt = || -> Result<()> {
        let (_writing, history) = (workspace.writing(), workspace.part::<History>()?);
        let latest = history.store().latest_transaction()?;
        let is_fresh = |it: &Transaction| now_millis().saturating_sub(it.time) < FRESH_MILLIS;
        if let Some(interrupted) = latest.filter(|it| it.stage == Stage::Interrupted && is_fresh(it)) {
            take_out_of_buffers(workspace, &history, &interrupted)?;
        }
        let store = history.store();
        for Transaction { author, revision, records, .. } in store.last_transactions(FOLLOWED_TRANSACTIONS)? {
            let on_disk = records.iter().filter(|record| record.editor.is_none() && open.contains(&record.path));
            let on_disk = on_disk.map(|record| store.load_record(record)).collect::<Result<Vec<_>>>()?;
            behind::follow(workspace, &author, revision, &on_disk);
        }
        Ok(())
    };
    if !open.is_empty() {
        attempt().unwrap_or_else(|error| tracing::warn!("the last daemon's writes are not followed: {error}"));
        behind::review(workspace);
    }
}

/// The transaction is forgotten if that leaves nothing of it, so that a repeated call makes it afresh.
fn take_out_of_buffers(workspace: &Arc<Workspace>, history: &History, transaction: &Transaction) -> Result<()> {
    let records = history.store().load_records(transaction)?;
    let _claim = Claim::take(workspace, records.iter().map(|record| record.path.clone()).collect())?;
    let disk = Disk { workspace, transaction: transaction.id, faults: &Faults::default() };
    let remains = |record: &&Record| match &record.editor {
        None => disk.find(record) != Found::Before,
        Some(editor) => take_out(workspace, editor, record).is_none(),
    };
    if records.iter().filter(remains).count() == 0 {
        tracing::info!("took an interrupted {} out of its buffers", transaction.tool);
        history.store().forget(transaction.id)?;
    }
    Ok(())
}

/// None when the edit may remain.
fn take_out(workspace: &Arc<Workspace>, editor: &str, record: &Record) -> Option<()> {
    let [before, after] = [&record.before, &record.after].map(|node| node.as_ref().and_then(Node::text));
    let view = workspace.try_read(&record.path).ok()?.buffer.filter(|view| view.holder.name == editor)?;
    // What the person has saved since is theirs.
    let is_theirs = !view.is_unsaved() && buffer::holds_change(&view.text, before?, after?);
    (!is_theirs && buffer::take_out(workspace, &view.holder, &record.path, before?, after?)).then_some(())
}
