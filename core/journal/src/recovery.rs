//! Takes up what a crash or the last daemon left undone: on the disk at once, and in editors when they are back.

use std::sync::Arc;

use pillion_workspace::content::FileContent;
use pillion_workspace::revision::now_millis;
use pillion_workspace::text::holds_change;
use pillion_workspace::workspace::Written;
use pillion_workspace::{Result, Revision, Task};

use crate::disk::{Disk, Found};
use crate::fault::Faults;
use crate::history::{Intent, Layer, Record, Stage};
use crate::{Journal, WriteGuard};

/// How many of the latest revisions may still be missing from a buffer.
const FOLLOWED_REVISIONS: u64 = 1_000;

/// After longer, the person may have built on what an interrupted transaction left in a buffer.
const FRESH_MILLIS: u64 = 120_000;

impl WriteGuard<'_> {
    /// Takes back each unfinished transaction, or completes it where that is the only way to leave it whole.
    pub(crate) fn recover_unfinished(&self) -> Result<()> {
        let (workspace, history, faults) = (&self.journal.workspace, &self.journal.history, Faults::default());
        for intent in history.intents()?.into_iter().filter(|intent| intent.stage != Stage::Interrupted) {
            let (records, Intent { id, author, cause, stage, .. }) = (history.records_of(&intent)?, intent);
            let (disk, on_disk) = (Disk { workspace, transaction: id, faults: &faults }, Record::on_disk(&records));
            let found: Vec<Found> = on_disk.iter().map(|record| disk.find(record)).collect();
            let is_whole =
                found.contains(&Found::After) && !found.contains(&Found::Before) && !found.contains(&Found::Torn);
            // No editor is attached yet, so what is in buffers is left to `resume`.
            let must_go_on = stage == Stage::BuffersEdited && !found.contains(&Found::Foreign);
            if is_whole || must_go_on {
                disk.force(&on_disk)?;
                tracing::info!("completed an interrupted write of {} files", records.len());
                workspace.commit(Written {
                    transaction: id,
                    author,
                    cause,
                    files: records.iter().map(Record::change).collect(),
                });
                continue;
            }
            disk.take_back(&on_disk)?;
            let foreign =
                on_disk.iter().zip(found).filter(|(_, found)| *found == Found::Foreign).map(|(record, _)| record);
            let in_buffers = records.iter().filter(|record| record.editor.is_some());
            let doubtful: Vec<&str> = foreign.chain(in_buffers).map(|record| record.path.as_str()).collect();
            if doubtful.is_empty() {
                tracing::info!("took back an interrupted write of {} files", records.len());
                history.forget(id)?;
            } else {
                let doubtful = doubtful.join(", ");
                let problem = format!(
                    "It was taken back, but may remain in these, which are unsaved or were changed since: {doubtful}."
                );
                tracing::warn!("a crash interrupted a write. {problem}");
                history.mark(id, Stage::Interrupted, Some(&problem))?;
            }
        }
        Ok(())
    }
}

impl Journal {
    /// The daemon calls it once the editors have had their chance to come back, before it serves any call.
    pub fn resume(self: &Arc<Self>, task: &Task) {
        let open = self.workspace.buffers.paths();
        let attempt = || -> Result<()> {
            let (_guard, now) = (self.write_uncancelled(), self.workspace.sync());
            let past = self.history.past(task)?;
            let mut changes = past.changes(Revision(now.0.saturating_sub(FOLLOWED_REVISIONS)), now)?;
            changes.retain(|change| change.row.is_written);
            let is_fresh = |it: &Intent| {
                now_millis().saturating_sub(it.time) < FRESH_MILLIS
                    && changes.last().is_none_or(|last| last.entry.time <= it.time)
            };
            if let Some(interrupted) =
                self.history.intents()?.pop().filter(|it| it.stage == Stage::Interrupted && is_fresh(it))
            {
                self.take_out_of_buffers(&interrupted)?;
            }
            for change in changes.iter().filter(|change| change.layer == Layer::Disk && open.contains(&change.path)) {
                self.follow_writes(&change.entry.author, change.entry.revision, past.record(change).ok().as_slice());
            }
            Ok(())
        };
        if !open.is_empty() {
            attempt().unwrap_or_else(|error| tracing::warn!("the last daemon's writes are not followed: {error}"));
            self.review_followed_writes();
        }
    }

    /// The transaction is forgotten if that leaves nothing of it, so that a repeated call makes it afresh.
    fn take_out_of_buffers(&self, intent: &Intent) -> Result<()> {
        let records = self.history.records_of(intent)?;
        let _lock = self.locks.lock(records.iter().map(|record| record.path.clone()).collect());
        let disk = Disk { workspace: &self.workspace, transaction: intent.id, faults: &Faults::default() };
        let remains = |record: &&Record| match &record.editor {
            None => disk.find(record) != Found::Before,
            Some(editor) => self.take_out_record(editor, record).is_none(),
        };
        if records.iter().filter(remains).count() == 0 {
            tracing::info!("took an interrupted write out of its buffers");
            self.history.forget(intent.id)?;
        }
        Ok(())
    }

    /// None when the edit may remain.
    fn take_out_record(&self, editor: &str, record: &Record) -> Option<()> {
        let [before, after] = [&record.before, &record.after].map(|node| node.as_ref().and_then(FileContent::text));
        let view = self.workspace.try_read(&record.path).ok()?.buffer.filter(|view| view.holder.name == editor)?;
        // What the person has saved since is theirs.
        let is_theirs = !view.is_unsaved() && holds_change(&view.text, before?, after?);
        (!is_theirs && self.take_out(&view.holder, &record.path, before?, after?)).then_some(())
    }
}
