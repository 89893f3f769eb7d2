//! `checkpoint`: a named snapshot. And the list of what can be gone back to.

use pillion_journal::history::checkpoint::{Checkpoint, take};
use pillion_journal::history::retention::{KEPT_DAYS, quota};
use pillion_journal::history::{Effort, History};
use pillion_protocol::tools::history;
use pillion_workspace::revision::now_millis;
use pillion_workspace::words::{clip, count, some_of};
use pillion_workspace::{Author, Call, Error, Result, Revision, WorkPath};
use serde::Serialize;

use crate::reply::Answer;

const MAX_NOTE_BYTES: usize = 1000;
const LISTED_CHECKPOINTS: usize = 30;
const LISTED_TRANSACTIONS: usize = 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Taken {
    #[serde(flatten)]
    checkpoint: Checkpoint,
    /// Too large for the limit on one file or for the quota, or with a path that is not Unicode.
    not_kept: Vec<WorkPath>,
    unreadable_folders: Vec<WorkPath>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct RevertPoints {
    revision: Revision,
    /// The newest first.
    checkpoints: Vec<Checkpoint>,
    transactions: Vec<Summary>,
    stored_bytes: u64,
    quota_bytes: u64,
}

#[derive(Serialize)]
struct Summary {
    revision: Revision,
    tool: String,
    author: Author,
    time: u64,
    files: Vec<WorkPath>,
}

pub fn checkpoint(call: &Call, request: history::Checkpoint) -> Result<Taken> {
    let note = request.note.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    if note.len() > MAX_NOTE_BYTES {
        return Err(Error::limit(format!("a note is at most {MAX_NOTE_BYTES} bytes. Shorten it.")));
    }
    let (mut writing, history) = (call.workspace.writing(), call.workspace.part::<History>()?);
    // Copies of files that have not changed may take half of the quota, so that they never crowd out the history.
    let room = (quota(call) / 2).saturating_sub(history.store().size()?);
    let effort = if room > 0 { Effort::Thorough { bytes: room } } else { Effort::Quick };
    let checkpoint = take(call, &mut writing, &note, effort)?;
    let store = history.store();
    store.prune(call, checkpoint.revision)?;
    Ok(Taken {
        checkpoint,
        not_kept: [store.postponed()?, call.workspace.files.misnamed()].concat(),
        unreadable_folders: call.workspace.files.unreadable_folders(),
    })
}

pub fn revert_points(call: &Call) -> Result<RevertPoints> {
    let history = call.workspace.part::<History>()?;
    let store = history.store();
    let transactions = store.last_transactions(LISTED_TRANSACTIONS)?.into_iter().rev().map(|transaction| Summary {
        revision: transaction.revision,
        tool: transaction.tool,
        author: transaction.author,
        time: transaction.time,
        files: transaction.records.into_iter().map(|record| record.path).collect(),
    });
    Ok(RevertPoints {
        revision: call.revision,
        checkpoints: store.checkpoints("1", [])?,
        transactions: transactions.collect(),
        stored_bytes: store.size()?,
        quota_bytes: quota(call),
    })
}

impl Answer for Taken {
    fn text(&self) -> String {
        let mut text = format!("checkpoint {} at {}", self.checkpoint.id, self.checkpoint.revision);
        let folders = self.unreadable_folders.iter().map(|folder| format!("{folder}/"));
        let lacking: Vec<String> = self.not_kept.iter().map(WorkPath::to_string).chain(folders).collect();
        if !lacking.is_empty() {
            text += &format!(
                ", without {} too large or unreadable, where a shell's changes cannot be undone: {}",
                count(lacking.len(), "path"),
                some_of(lacking)
            );
        }
        text
    }
}

impl Answer for RevertPoints {
    fn text(&self) -> String {
        let mut lines =
            vec![format!("nothing reverted; {} at {}", count(self.checkpoints.len(), "checkpoint"), self.revision)];
        for Checkpoint { id, revision, author, time, note, .. } in self.checkpoints.iter().take(LISTED_CHECKPOINTS) {
            let note = if note.is_empty() { String::new() } else { format!(": {}", clip(note, 120)) };
            lines.push(format!("{id} at {revision}, {}, {author}{note}", age(*time)));
        }
        if self.checkpoints.len() > LISTED_CHECKPOINTS {
            lines.push(format!("… {} older", self.checkpoints.len() - LISTED_CHECKPOINTS));
        }
        if !self.transactions.is_empty() {
            lines
                .push("latest edits; give the first revision to go back before one, or the second with `only`:".into());
        }
        for Summary { revision, tool, author, time, files } in &self.transactions {
            let (before, files) = (Revision(revision.0 - 1), some_of(files));
            lines.push(format!("{before} → {revision} {tool}, {}, {author}: {files}", age(*time)));
        }
        lines.push(format!("kept for {KEPT_DAYS} days, within {} MiB", self.quota_bytes >> 20));
        lines.join("\n")
    }
}

fn age(time: u64) -> String {
    match now_millis().saturating_sub(time) / 60_000 {
        0 => "just now".to_owned(),
        minutes @ ..120 => format!("{minutes} min ago"),
        minutes @ ..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}
