//! The journal and the checkpoints as an editor shows them: a list, the texts of a diff, and the lines that agents wrote.

use std::collections::HashMap;
use std::sync::Arc;

use pillion_workspace::git::Git;
use pillion_workspace::node::Node;
use pillion_workspace::text::diff::hunks;
use pillion_workspace::{Author, Call, Error, Result, Revision, Text, WorkPath, Workspace};
use serde::Serialize;

use super::{History, Past, Status, Transaction, head};

const MOST_ENTRIES: usize = 100;
const MOST_FILES: usize = 500;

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
pub fn stamp(workspace: &Arc<Workspace>) -> Result<[i64; 4]> {
    let query = "SELECT * FROM (SELECT count(*), coalesce(max(revision), 0) FROM transactions WHERE stage = 2),
        (SELECT count(*), coalesce(max(number), 0) FROM checkpoints)";
    let history = workspace.part::<History>()?;
    let rows = history.store().rows(query, [], |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?]))?;
    Ok(rows.into_iter().next().unwrap_or_default())
}

/// The latest ones, newest first.
pub fn entries(workspace: &Arc<Workspace>) -> Result<Vec<Entry>> {
    let history = workspace.part::<History>()?;
    let store = history.store();
    let checkpoints = store.checkpoints("1", [])?.into_iter().take(MOST_ENTRIES).map(|checkpoint| Entry {
        id: checkpoint.id,
        revision: checkpoint.revision,
        title: checkpoint.note,
        author: checkpoint.author,
        time: checkpoint.time,
        files: None,
    });
    let transactions = store.last_transactions(MOST_ENTRIES)?.into_iter().map(|transaction| Entry {
        id: transaction.revision.to_string(),
        revision: transaction.revision,
        files: Some(Files::of(transaction.records.iter().map(|record| (record.path.clone(), record.status())))),
        title: transaction.tool,
        author: transaction.author,
        time: transaction.time,
    });
    // The sort is stable, so a checkpoint stays above the transaction whose revision it names.
    let mut entries: Vec<Entry> = checkpoints.chain(transactions).collect();
    entries.sort_by_key(|entry| std::cmp::Reverse(entry.revision));
    Ok(entries)
}

/// The files that differ now from what they were at a checkpoint.
pub fn files_since(call: &Call, checkpoint: &str) -> Result<Files> {
    let past = past(call, checkpoint)?;
    let differing = past.changed_paths()?.into_iter().filter_map(|path| {
        let then = past.node(&path)?;
        let now = match call.workspace.try_read(&path) {
            Ok(document) if document.is_unsaved() => Some(Node::of_text(document.text)),
            _ => Node::read(&call.workspace.root.join(&path)).ok()?,
        };
        (then != now).then(|| (path, Status::of(then.is_some(), now.is_some())))
    });
    Ok(Files::of(differing))
}

/// A file's text before a transaction or, with `after`, as that left it; or its text at a checkpoint.
/// None for a file that was not text.
pub fn text(call: &Call, id: &str, path: &WorkPath, after: bool) -> Result<Option<Text>> {
    let gone = || Error::not_found(format!("{path} at {id} is no longer kept."));
    let node = match id.parse::<Revision>() {
        Ok(revision) => {
            let history = call.workspace.part::<History>()?;
            let store = history.store();
            let transaction = store.transactions("stage = 2 AND revision = ?", [revision])?.pop().ok_or_else(gone)?;
            let record = transaction.records.iter().find(|record| record.path == *path).ok_or_else(gone)?;
            store.load(None, path, if after { &record.after } else { &record.before })?
        }
        Err(_) => past(call, id)?.node(path).ok_or_else(gone)?,
    };
    Ok(node.map_or(Some(Text::default()), |node| node.text().cloned()))
}

/// The lines of `text` that agents wrote after the revision `since`, and since the last commit.
pub fn marks(call: &Call, path: &WorkPath, text: &str, since: Revision) -> Result<Vec<Mark>> {
    let (history, head) = (call.workspace.part::<History>()?, head(Git::of(call).as_ref()));
    let mut transactions = history.store().last_transactions(MOST_ENTRIES)?;
    transactions.retain(|transaction| transaction.revision > since && transaction.head == head);
    let mut blame = Blame::default();
    for transaction in &transactions {
        for record in transaction.records.iter().filter(|record| record.path == *path) {
            let record = history.store().load_record(record)?;
            let text = |node: &Option<Node>| node.as_ref().and_then(Node::text).cloned().unwrap_or_default();
            blame.advance(&text(&record.before), None);
            blame.advance(&text(&record.after), Some(transaction));
        }
    }
    blame.advance(text, None);
    let marked = blame.writers.into_iter().enumerate();
    Ok(marked.filter_map(|(line, writer)| Some(Mark { line, revision: writer? })).collect())
}

fn past(call: &Call, checkpoint: &str) -> Result<Past> {
    let past = Past::named(call, &mut call.workspace.writing(), checkpoint)?;
    past.ok_or_else(|| Error::usage(format!("`{checkpoint}` is not a checkpoint.")))
}

impl Files {
    fn of(files: impl Iterator<Item = (WorkPath, Status)>) -> Files {
        let mut listed: Vec<_> = files.collect();
        let total = listed.len();
        listed.truncate(MOST_FILES);
        Files { listed, total }
    }
}

/// Follows each line of a file through its versions.
#[derive(Default)]
struct Blame {
    /// Every line ends in LF, since an editor may have changed the endings.
    text: String,
    /// For each line, the agent's transaction that wrote it.
    writers: Vec<Option<Revision>>,
    /// Who wrote each line that has since been replaced, which a revert may bring back.
    replaced: HashMap<String, Option<Revision>>,
}

impl Blame {
    fn advance(&mut self, text: &str, by: Option<&Transaction>) {
        let text: String = text.lines().flat_map(|line| [line, "\n"]).collect();
        let [old, new] = [&self.text, &text].map(|text| text.lines().collect::<Vec<_>>());
        for hunk in hunks(&self.text, &text).into_iter().rev() {
            let writer = |line: &&str| match by? {
                revert if revert.tool == "revert" => self.replaced.get(*line).copied().flatten(),
                edit => matches!(edit.author, Author::Agent { .. }).then_some(edit.revision),
            };
            let written: Vec<_> = new[hunk.new].iter().map(writer).collect();
            let removed = self.writers.splice(hunk.old.clone(), written);
            self.replaced.extend(old[hunk.old].iter().map(|line| (*line).to_owned()).zip(removed));
        }
        self.text = text;
    }
}
