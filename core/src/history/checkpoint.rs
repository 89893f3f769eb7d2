//! `checkpoint`: a name for a revision. And the list of what can be gone back to.

use pillion_journal::history::{Checkpoint, KEPT_DAYS, LogEntry};
use pillion_protocol::tools::history;
use pillion_workspace::revision::now_millis;
use pillion_workspace::words::{clip, count, some_of};
use pillion_workspace::{Author, Cause, Error, Result, Revision, WorkPath};
use serde::Serialize;

use crate::Call;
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
    summary: String,
    author: Author,
    time: u64,
    files: Vec<WorkPath>,
}

pub fn checkpoint(call: &Call, request: history::Checkpoint) -> Result<Taken> {
    let note = request.note.unwrap_or_default().split_whitespace().collect::<Vec<_>>().join(" ");
    if note.len() > MAX_NOTE_BYTES {
        return Err(Error::limit(format!("a note is at most {MAX_NOTE_BYTES} bytes. Shorten it.")));
    }
    let history = &call.services.journal.history;
    history.settle(call)?;
    let checkpoint = history.checkpoint(call, call.revision, &note)?;
    Ok(Taken {
        checkpoint,
        not_kept: [call.past()?.kept()?.lacking, call.workspace.files.misnamed()].concat(),
        unreadable_folders: call.workspace.files.unreadable_folders(),
    })
}

pub fn revert_points(call: &Call) -> Result<RevertPoints> {
    let past = call.past()?;
    let edits = past.log(&WorkPath::default(), LISTED_TRANSACTIONS, |entry| entry.cause.is_transaction())?;
    let transactions = edits.into_iter().map(|changes| {
        let LogEntry { revision, time, author, cause, .. } = LogEntry::clone(&changes[0].entry);
        let tool = if let Cause::Edit { tool, .. } = &cause { tool.clone() } else { "revert".to_owned() };
        let files = changes.into_iter().map(|change| change.path).collect();
        Summary { revision, tool, summary: cause.to_string(), author, time, files }
    });
    Ok(RevertPoints {
        revision: call.revision,
        checkpoints: past.checkpoints()?,
        transactions: transactions.collect(),
        stored_bytes: past.kept()?.bytes,
        quota_bytes: call.services.journal.history.quota(),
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
        for Summary { revision, summary, author, time, files, .. } in &self.transactions {
            let (before, files) = (Revision(revision.0 - 1), some_of(files));
            lines.push(format!("{before} → {revision} {summary}, {}, {author}: {files}", age(*time)));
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
