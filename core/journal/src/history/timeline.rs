//! The log and the checkpoints as an editor shows them: a list, and the texts of a diff.

use pillion_workspace::{Author, Cause, Error, Result, Revision, Task, Text, WorkPath};
use serde::Serialize;

use super::comparison::{Comparison, Subject, point};
use super::{Checkpoint, History, LogEntry, Past, Status};

const MAX_ENTRIES: usize = 100;
const MAX_FILES: usize = 500;

/// A transaction or a checkpoint.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Entry {
    /// `r8` for the transaction `r7 → r8`, or `c2`.
    pub id: String,
    pub revision: Revision,
    /// A transaction's tool, or a checkpoint's note.
    pub title: String,
    pub author: Author,
    /// Milliseconds since 1970.
    pub time: u64,
    /// The checkpoint that began its turn.
    pub turn: Option<String>,
    pub is_turn: bool,
    /// None for a checkpoint.
    pub files: Option<Files>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Files {
    /// The first few hundred of `total`.
    pub listed: Vec<(WorkPath, Status)>,
    pub total: usize,
}

/// Differs whenever [`entries`] does, and costs far less.
pub fn stamp(history: &History) -> Result<[i64; 4]> {
    let query = "SELECT coalesce((SELECT revision FROM revisions WHERE cause ->> 'kind' != 'typing' ORDER BY 1 DESC LIMIT 1), 0),
        count(*), coalesce(max(number), 0) FROM checkpoints";
    let attributions = history.attributions.load(std::sync::atomic::Ordering::Relaxed) as i64;
    let rows =
        history.writer()?.store.rows(query, [], |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?, attributions]))?;
    Ok(rows.into_iter().next().unwrap_or_default())
}

/// The latest ones, newest first.
pub fn entries(past: &Past) -> Result<Vec<Entry>> {
    let all = past.checkpoints()?;
    let checkpoints = all.iter().take(MAX_ENTRIES).cloned().map(|checkpoint| Entry {
        id: checkpoint.id,
        revision: checkpoint.revision,
        title: checkpoint.note,
        turn: None,
        is_turn: checkpoint.is_turn,
        author: checkpoint.author,
        time: checkpoint.time,
        files: None,
    });
    let revisions = past.log(&WorkPath::default(), MAX_ENTRIES, is_listed)?.into_iter().map(|changes| {
        let LogEntry { revision, time, author, cause, .. } = LogEntry::clone(&changes[0].entry);
        let title = match cause {
            Cause::Edit { tool, .. } => tool,
            Cause::Revert { .. } => "revert".to_owned(),
            cause => cause.to_string(),
        };
        let files = Some(Files::of(changes.iter().map(|change| (change.path.clone(), change.status()))));
        let turn = Checkpoint::turn_of(&all, &changes[0].entry).map(|turn| turn.id.clone());
        Entry { id: revision.to_string(), revision, title, author, time, turn, is_turn: false, files }
    });
    // The sort is stable, so a checkpoint stays above the revision that it names.
    let mut entries: Vec<Entry> = checkpoints.chain(revisions).collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.revision));
    Ok(entries)
}

/// The files that differ now from what they were at a checkpoint.
pub fn files_since(task: &Task, past: &Past, checkpoint: &str) -> Result<Files> {
    let subject = Subject { since: Some(checkpoint), target: WorkPath::default(), is_whole: false };
    Ok(Files::of(Comparison::make(task, past, &subject)?.files.into_iter().map(|file| (file.path, file.status))))
}

/// A file's text before a revision or, with `after`, as that left it; or its text at a checkpoint.
/// None for a file that was not text.
pub fn text(past: &Past, id: &str, path: &WorkPath, after: bool) -> Result<Option<Text>> {
    let point = point(past, id)?;
    let revision = Revision(point.revision.0 - u64::from(!after && !point.is_checkpoint));
    let node =
        past.node_at(path, revision)?.map_err(|_| Error::not_found(format!("{path} at {id} is no longer kept.")))?;
    Ok(node.map_or(Some(Text::default()), |node| node.text().cloned()))
}

fn is_listed(entry: &LogEntry) -> bool {
    matches!(entry.author, Author::Agent { .. } | Author::Person { .. }) || matches!(entry.cause, Cause::Overlap { .. })
}

impl Files {
    fn of(files: impl Iterator<Item = (WorkPath, Status)>) -> Files {
        let mut listed: Vec<_> = files.collect();
        let total = listed.len();
        listed.truncate(MAX_FILES);
        Files { listed, total }
    }
}
