//! The one way to write: journal, then buffers, then disk, as one revision. It lands whole or not at all.

use pillion_workspace::content::FileContent;
use pillion_workspace::file_state::FileState;
use pillion_workspace::workspace::Written;
use pillion_workspace::{Cause, Error, Result, Revision, Task, WorkPath, Workspace};

use crate::buffer::Refusal;
use crate::disk::Disk;
use crate::fault::Faults;
use crate::history::{FileChange, Record, Stage};
use crate::{Journal, WriteGuard};

/// One path's part in a transaction.
#[derive(Clone, Debug)]
pub struct FileWrite {
    pub path: WorkPath,
    pub seen: FileState,
    pub after: Option<FileContent>,
    /// The outermost folder to remove with the file, if that leaves it empty.
    pub emptied_folder: Option<WorkPath>,
}

impl WriteGuard<'_> {
    /// Returns the new revision. After an error nothing has changed, unless the message says what has;
    /// one of kind `Stale` means that a file changed under the plan, so planning again may work.
    pub fn commit(&self, task: &Task, cause: Cause, steps: &[FileWrite]) -> Result<Revision> {
        let (journal, faults) = (self.journal, Faults::of(&task.caller.environment));
        let (workspace, history) = (&journal.workspace, &journal.history);
        let journal_step = || faults.step().map_err(|cause| Error::io("write the journal", cause));
        self.recover_unfinished()?;
        history.take_quota_from(&task.caller.environment);
        let paths = || steps.iter().map(|step| step.path.clone());
        let _lock = journal.locks.lock(paths().collect());
        let _reservation = workspace.reserve(paths().collect());
        for step in steps {
            if !step.seen.is_current(workspace, &step.path) {
                return Err(Error::stale(format!("{} keeps changing. Call again when it has settled.", step.path)));
            }
            step.seen.check_writable(&step.path, step.after.as_ref())?;
        }
        task.check_cancelled()?;

        let records: Vec<Record> = steps.iter().map(|step| step.record(workspace)).collect();
        journal_step()?;
        let transaction = history.begin(task, &cause, &records)?;
        let (disk, on_disk) = (Disk { workspace, transaction, faults: &faults }, Record::on_disk(&records));
        let (mut edited_buffers, mut may_still_apply) = (Vec::new(), false);
        let label = format!("{}: {cause}", task.caller.identity.name);
        let mut write = || {
            journal_step()?;
            for step in steps.iter().filter(|step| step.seen.unsaved.is_some()) {
                journal.edit_buffer(&step.path, &step.seen, step.after.as_ref(), &label).map_err(
                    |Refusal { error, is_open }| {
                        may_still_apply = is_open;
                        error
                    },
                )?;
                edited_buffers.push(step);
                journal_step()?;
            }
            if !edited_buffers.is_empty() {
                history.mark(transaction, Stage::BuffersEdited, None)?;
            }
            disk.write(&on_disk)?;
            journal_step()
        };
        if let Err(error) = write() {
            let outcome = if may_still_apply { "No other file was changed." } else { "Nothing was changed." };
            return Err(match &journal.take_back(&disk, &on_disk, &edited_buffers)[..] {
                [] => Error { message: format!("{error} {outcome}"), ..error },
                left => Error::storage(format!("{error} {}", left.join(" "))),
            });
        }
        let (author, files) = (task.caller.author(), records.iter().map(Record::change).collect());
        let revision = workspace.commit(Written { transaction, author: author.clone(), cause, files });
        journal.follow_writes(&author, revision, &on_disk);
        // The transaction stands whatever fails from here on.
        let _ = journal_step();
        Ok(revision)
    }
}

impl Journal {
    /// What an earlier attempt at this call wrote, before its connection broke. Empty when there was none.
    pub fn earlier_attempt(&self, task: &Task) -> Result<Vec<FileChange>> {
        let mut intents = self.history.intents()?.into_iter();
        match intents.find(|intent| !task.id.is_empty() && intent.call == task.id && intent.stage == Stage::Interrupted)
        {
            Some(intent) => Err(Error::conflict(format!(
                "a crash interrupted this call. {} Read those files before you edit again.",
                intent.problem.unwrap_or_default()
            ))),
            None => self.history.of_call(task),
        }
    }

    /// Gives a sentence on each thing that remains.
    fn take_back(&self, disk: &Disk, on_disk: &[Record], buffers: &[&FileWrite]) -> Vec<String> {
        let is_out = |step: &FileWrite| match (
            &step.seen.unsaved,
            step.seen.text(),
            step.after.as_ref().and_then(FileContent::text),
        ) {
            (Some(view), Some(before), Some(after)) => self.take_out(&view.holder, &step.path, &before, after),
            _ => false,
        };
        let stuck: Vec<&str> = buffers.iter().filter(|step| !is_out(step)).map(|step| step.path.as_str()).collect();
        let mut left = Vec::new();
        if !stuck.is_empty() {
            left.push(format!("The edit could not be taken out of the unsaved text of {}.", stuck.join(", ")));
        }
        // Should this fail too, the record stays, and is taken back before the next write.
        let _ = self.history.mark(disk.transaction, Stage::Begun, None);
        match disk.take_back(on_disk) {
            Ok(()) => drop(self.history.forget(disk.transaction)),
            Err(error) => {
                left.push(format!("Undoing the rest failed, and is tried again before the next write: {error}"))
            }
        }
        left
    }
}

impl FileWrite {
    fn record(&self, workspace: &Workspace) -> Record {
        let editor = self.seen.unsaved.as_ref().map(|view| view.holder.name.clone());
        let folders = self.path.and_above().skip(1);
        let missing = folders.take_while(|folder| !workspace.root.join(folder).is_dir());
        let folder = if self.after.is_some() { missing.last() } else { self.emptied_folder.clone() };
        Record { path: self.path.clone(), editor, before: self.seen.node(), after: self.after.clone(), folder }
    }
}
