//! The log and the checkpoints as an editor shows them: a list, the texts of a diff, and the lines that agents wrote.

use std::collections::HashMap;

use pillion_workspace::content::FileContent;
use pillion_workspace::text::diff::hunks;
use pillion_workspace::{Author, Cause, Error, Result, Revision, Task, Text, WorkPath};
use serde::Serialize;

use super::comparison::{Comparison, Subject, point};
use super::{History, LogEntry, Past, Status};

const MAX_ENTRIES: usize = 100;
const MAX_FILES: usize = 500;
/// How far back marks go.
const MARKED_REVISIONS: u64 = 2_000;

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
    /// None for a checkpoint.
    pub files: Option<Files>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Files {
    /// The first few hundred of `total`.
    pub listed: Vec<(WorkPath, Status)>,
    pub total: usize,
}

/// A line that an agent wrote, counted from 0.
#[derive(Clone, Debug, Serialize)]
pub struct Mark {
    pub line: usize,
    pub revision: Revision,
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
    let checkpoints = past.checkpoints()?.into_iter().take(MAX_ENTRIES).map(|checkpoint| Entry {
        id: checkpoint.id,
        revision: checkpoint.revision,
        title: checkpoint.note,
        author: checkpoint.author,
        time: checkpoint.time,
        files: None,
    });
    let revisions = past.log(&WorkPath::default(), MAX_ENTRIES, is_callers)?.into_iter().map(|changes| {
        let LogEntry { revision, time, author, cause, .. } = LogEntry::clone(&changes[0].entry);
        let title = match cause {
            Cause::Edit { tool, .. } => tool,
            Cause::Revert { .. } => "revert".to_owned(),
            cause => cause.to_string(),
        };
        let files = Some(Files::of(changes.iter().map(|change| (change.path.clone(), change.status()))));
        Entry { id: revision.to_string(), revision, title, author, time, files }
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

/// The lines of `text` that agents wrote after the revision `since`, and since the last commit.
pub fn marks(past: &Past, head: Option<String>, path: &WorkPath, text: &str, since: Revision) -> Result<Vec<Mark>> {
    let is_wanted = |entry: &LogEntry| is_callers(entry) && entry.head == head;
    let mut changes = past.changes(since.max(Revision(past.now.0.saturating_sub(MARKED_REVISIONS))), past.now)?;
    changes.retain(|change| change.path == *path && change.is_shown() && is_wanted(&change.entry));
    let mut blame = Blame::default();
    for change in &changes[changes.len().saturating_sub(MAX_ENTRIES)..] {
        let Ok(record) = past.record(change) else { continue };
        let text = |node: &Option<FileContent>| node.as_ref().and_then(FileContent::text).cloned().unwrap_or_default();
        blame.advance(&text(&record.before), None);
        blame.advance(&text(&record.after), Some(&change.entry));
    }
    blame.advance(text, None);
    let marked = blame.writers.into_iter().enumerate();
    Ok(marked.filter_map(|(line, writer)| Some(Mark { line, revision: writer? })).collect())
}

fn is_callers(entry: &LogEntry) -> bool {
    matches!(entry.author, Author::Agent { .. } | Author::Person { .. })
}

impl Files {
    fn of(files: impl Iterator<Item = (WorkPath, Status)>) -> Files {
        let mut listed: Vec<_> = files.collect();
        let total = listed.len();
        listed.truncate(MAX_FILES);
        Files { listed, total }
    }
}

/// Follows each line of a file through its versions.
#[derive(Default)]
struct Blame {
    /// Every line ends in LF, since an editor may have changed the endings.
    text: String,
    /// For each line, the agent's revision that wrote it.
    writers: Vec<Option<Revision>>,
    /// Who wrote each line that has since been replaced, which a revert may bring back.
    replaced: HashMap<String, Option<Revision>>,
}

impl Blame {
    fn advance(&mut self, text: &str, by: Option<&LogEntry>) {
        let text: String = text.lines().flat_map(|line| [line, "\n"]).collect();
        let [old, new] = [&self.text, &text].map(|text| text.lines().collect::<Vec<_>>());
        for hunk in hunks(&self.text, &text).into_iter().rev() {
            let writer = |line: &&str| match by? {
                LogEntry { cause: Cause::Revert { .. }, .. } => self.replaced.get(*line).copied().flatten(),
                edit => matches!(edit.author, Author::Agent { .. }).then_some(edit.revision),
            };
            let written: Vec<_> = new[hunk.new].iter().map(writer).collect();
            let removed = self.writers.splice(hunk.old.clone(), written);
            self.replaced.extend(old[hunk.old].iter().map(|line| (*line).to_owned()).zip(removed));
        }
        self.text = text;
    }
}
