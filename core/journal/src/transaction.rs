//! The one way to write: journal, then buffers, then disk, as one revision. It lands whole or not at all.

use std::sync::Arc;

use pillion_workspace::buffers::MAY_STILL_APPLY;
use pillion_workspace::git::Git;
use pillion_workspace::node::Node;
use pillion_workspace::seen::Seen;
use pillion_workspace::workspace::Writing;
use pillion_workspace::{Call, Error, Result, Revision, WorkPath, Workspace};

use crate::claim::Claim;
use crate::disk::{Disk, Found};
use crate::fault::Faults;
use crate::history::{self, Effort, History, Record, Stage, Transaction};
use crate::{behind, buffer};

/// One path's part in a transaction.
#[derive(Clone, Debug)]
pub struct Step {
    pub path: WorkPath,
    pub seen: Seen,
    pub after: Option<Node>,
    /// The outermost folder to remove with the file, if that leaves it empty.
    pub emptied_folder: Option<WorkPath>,
}

/// Returns the new revision. After an error nothing has changed, unless the message says what has;
/// one of kind `Stale` means that a file changed under the plan, so planning again may work.
pub fn commit(call: &Call, writing: &mut Writing<'_>, steps: &[Step]) -> Result<Revision> {
    let (workspace, faults) = (&call.workspace, Faults::of(&call.caller.environment));
    let (history, git) = (workspace.part::<History>()?, Git::of(call));
    let journal_step = || faults.step().map_err(|cause| Error::io("write the journal", cause));
    record_completed(&history, writing, settle(workspace, &history)?)?;
    let _claim = Claim::take(workspace, steps.iter().map(|step| step.path.clone()).collect())?;
    for step in steps {
        if !step.seen.is_current(workspace, &step.path) {
            return Err(Error::stale(format!("{} keeps changing. Call again when it has settled.", step.path)));
        }
        step.seen.check_writable(&step.path, step.after.as_ref())?;
    }
    history.snapshot(workspace, writing, git.as_ref(), Effort::Quick)?;
    call.check_cancelled()?;

    let records: Vec<Record> = steps.iter().map(|step| step.record(workspace)).collect();
    journal_step()?;
    let id = history.store().begin(call, history::head(git.as_ref()), &records)?;
    let (disk, on_disk) = (Disk { workspace, transaction: id, faults: &faults }, on_disk(&records));
    let mut edited_buffers = Vec::new();
    let mut write = || {
        journal_step()?;
        for step in steps.iter().filter(|step| step.seen.unsaved.is_some()) {
            buffer::edit(call, step)?;
            edited_buffers.push(step);
            journal_step()?;
        }
        if !edited_buffers.is_empty() {
            history.store().mark(id, Stage::BuffersEdited, workspace.revision(), None)?;
        }
        disk.write(&on_disk)?;
        journal_step()
    };
    if let Err(error) = write() {
        return Err(take_back(call, &history, &disk, &on_disk, &edited_buffers, error));
    }

    let started_from = workspace.revision();
    let revision = writing.commit(call.caller.author(), records.iter().map(Record::change).collect());
    history.store().written(id, revision);
    behind::follow(workspace, &call.caller.author(), revision, &on_disk);
    let mut finish = || {
        journal_step()?;
        history.store().close()?;
        history.snapshot(workspace, writing, git.as_ref(), Effort::Quick)?;
        history.store().prune(call, started_from)
    };
    if let Err(error) = finish() {
        tracing::warn!("{revision} is written, but its record is not yet complete: {error}");
    }
    Ok(revision)
}

/// Completes or takes back whatever a crash interrupted. The daemon calls it before it first looks at the files.
pub fn recover(workspace: &Arc<Workspace>) {
    let attempt = || {
        let history = workspace.part::<History>()?;
        let completed = settle(workspace, &history)?;
        if !completed.is_empty() {
            record_completed(&history, &mut workspace.writing(), completed)?;
        }
        history.snapshot_in_background(workspace);
        Ok::<(), Error>(())
    };
    if let Err(error) = attempt() {
        tracing::error!("the journal was not recovered, so writes will fail until it is: {error}");
    }
}

/// What an earlier attempt at this call wrote, before its connection broke.
pub fn earlier_attempt(call: &Call) -> Result<Option<Transaction>> {
    match call.workspace.part::<History>()?.store().transaction_of(call)? {
        Some(Transaction { stage: Stage::Interrupted, problem, .. }) => Err(Error::conflict(format!(
            "a crash interrupted this call. {} Read those files before you edit again.",
            problem.unwrap_or_default()
        ))),
        transaction => Ok(transaction.filter(|transaction| transaction.stage == Stage::Done)),
    }
}

impl Step {
    fn record(&self, workspace: &Workspace) -> Record {
        let editor = self.seen.unsaved.as_ref().map(|view| view.holder.name.clone());
        let folders = std::iter::successors(self.path.parent(), WorkPath::parent);
        let missing = folders.take_while(|folder| !workspace.root.join(folder).exists());
        let folder = if self.after.is_some() { missing.last() } else { self.emptied_folder.clone() };
        Record { path: self.path.clone(), editor, before: self.seen.node(), after: self.after.clone(), folder }
    }
}

fn on_disk(records: &[Record]) -> Vec<Record> {
    records.iter().filter(|record| record.editor.is_none()).cloned().collect()
}

fn take_back(
    call: &Call,
    history: &History,
    disk: &Disk,
    on_disk: &[Record],
    buffers: &[&Step],
    cause: Error,
) -> Error {
    let stuck = buffers.iter().filter(|step| !buffer::take_back(call, step)).map(|step| step.path.as_str());
    let stuck = stuck.collect::<Vec<_>>().join(", ");
    let mut left = Vec::new();
    if !stuck.is_empty() {
        left.push(format!("The edit could not be taken out of the unsaved text of {stuck}."));
    }
    // Should this fail too, the record stays, and is taken back before the next write.
    let _ = history.store().mark(disk.transaction, Stage::Begun, call.workspace.revision(), None);
    match disk.take_back(on_disk) {
        Ok(()) => drop(history.store().forget(disk.transaction)),
        Err(error) => left.push(format!("Undoing the rest failed, and is tried again before the next write: {error}")),
    }
    match left.is_empty() {
        true if cause.message.contains(MAY_STILL_APPLY) => {
            Error { message: format!("{cause} No other file was changed."), ..cause }
        }
        true => Error { message: format!("{cause} Nothing was changed."), ..cause },
        false => Error::storage(format!("{cause} {}", left.join(" "))),
    }
}

/// Takes back each unfinished transaction, or completes it where that is the only way to leave it whole.
/// Returns the completed ones, which still need their revision.
fn settle(workspace: &Workspace, history: &History) -> Result<Vec<(Transaction, Vec<Record>)>> {
    let (mut completed, faults) = (Vec::new(), Faults::default());
    let unfinished = history.store().unfinished()?;
    for transaction in unfinished {
        let records = history.store().load_records(&transaction)?;
        let (disk, on_disk) = (Disk { workspace, transaction: transaction.id, faults: &faults }, on_disk(&records));
        let found: Vec<Found> = on_disk.iter().map(|record| disk.find(record)).collect();
        let is_whole =
            found.contains(&Found::After) && !found.contains(&Found::Before) && !found.contains(&Found::Torn);
        // No editor is attached yet, so what is in buffers is left to `resume`.
        let must_go_on = transaction.stage == Stage::BuffersEdited && !found.contains(&Found::Foreign);
        if is_whole || must_go_on {
            disk.force(&on_disk)?;
            tracing::info!("completed an interrupted {} of {} files", transaction.tool, records.len());
            completed.push((transaction, records));
            continue;
        }
        disk.take_back(&on_disk)?;
        let foreign = on_disk.iter().zip(found).filter(|(_, found)| *found == Found::Foreign).map(|(record, _)| record);
        let in_buffers = records.iter().filter(|record| record.editor.is_some());
        let doubtful: Vec<&str> = foreign.chain(in_buffers).map(|record| record.path.as_str()).collect();
        if doubtful.is_empty() {
            tracing::info!("took back an interrupted {} of {} files", transaction.tool, records.len());
            history.store().forget(transaction.id)?;
        } else {
            let problem = format!(
                "It was taken back, but may remain in these, which are unsaved or were changed since: {}.",
                doubtful.join(", ")
            );
            tracing::warn!("a crash interrupted a {}. {problem}", transaction.tool);
            history.store().mark(transaction.id, Stage::Interrupted, transaction.revision, Some(&problem))?;
        }
    }
    Ok(completed)
}

fn record_completed(
    history: &History,
    writing: &mut Writing<'_>,
    completed: Vec<(Transaction, Vec<Record>)>,
) -> Result<()> {
    for (transaction, records) in completed {
        let revision = writing.commit(transaction.author, records.iter().map(Record::change).collect());
        history.store().mark(transaction.id, Stage::Done, revision, None)?;
    }
    Ok(())
}
