//! The durable stream of what happens in a workspace.

use std::path::Path;

use rusqlite::{Transaction, params};

use crate::ledger::Ledger;
use crate::revision::now_millis;
use crate::store::{Durability, LazyStore};
use crate::words::clip;
use crate::{Change, ChangeKind, Result, Revision};

pub const KEPT_EVENTS: i64 = 10_000;
const NAMED_FILES: usize = 4;
const MAX_TEXT_BYTES: usize = 400;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE events (
        cursor INTEGER PRIMARY KEY AUTOINCREMENT,
        time INTEGER NOT NULL,
        kind TEXT NOT NULL,
        revision INTEGER NOT NULL,
        text TEXT NOT NULL
    );
"];

/// Revisions need no emitting: they are copied from the workspace's own record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventKind {
    Checkpoint,
    Job,
    Server,
    Client,
}

pub(crate) struct EventLog(LazyStore);

impl EventLog {
    pub fn new(state: &Path) -> EventLog {
        EventLog(LazyStore::new(state.join("events.db"), MIGRATIONS, Durability::Process))
    }

    /// Runs `work` once the revisions so far are in the stream, so that events stand in the order in which they happened.
    pub fn with<T>(
        &self,
        ledger: &dyn Ledger,
        current: Revision,
        work: impl FnOnce(&Transaction, Revision) -> Result<T>,
    ) -> Result<T> {
        let mut connection = self.0.lock()?;
        let transaction = connection.transaction()?;
        let latest = "SELECT coalesce((SELECT revision FROM events ORDER BY cursor DESC LIMIT 1), 1)";
        let mut revision = Revision(transaction.query_row(latest, [], |row| row.get::<_, i64>(0))? as u64);
        if revision < current {
            match ledger.changes(revision, current) {
                Some(changes) => {
                    for change in changes {
                        revision = change.revision;
                        insert(&transaction, change.time, "revision", revision, &describe(&change))?;
                    }
                }
                None => {
                    let gap = format!("the record of those after {revision} and up to {current} is gone");
                    revision = current;
                    insert(&transaction, now_millis(), "revision", revision, &gap)?;
                }
            }
        }
        transaction
            .execute("DELETE FROM events WHERE cursor <= (SELECT max(cursor) FROM events) - ?", [KEPT_EVENTS])?;
        let result = work(&transaction, revision)?;
        transaction.commit()?;
        Ok(result)
    }
}

pub(crate) fn insert(log: &Transaction, time: u64, kind: &str, revision: Revision, text: &str) -> Result<()> {
    let line = clip(text, MAX_TEXT_BYTES).replace(['\r', '\n'], " ");
    let mut insert = log.prepare_cached("INSERT INTO events (time, kind, revision, text) VALUES (?, ?, ?, ?)")?;
    Ok(insert.execute(params![time as i64, kind, revision.0 as i64, line]).map(drop)?)
}

fn describe(change: &Change) -> String {
    let named = change.files.iter().take(NAMED_FILES).map(|(path, kind)| match kind {
        ChangeKind::Modified => path.to_string(),
        ChangeKind::Buffer => format!("{path} (unsaved)"),
        kind => format!("{path} ({})", format!("{kind:?}").to_lowercase()),
    });
    let others = change.files.len().checked_sub(NAMED_FILES).filter(|others| *others > 0);
    let files: Vec<String> = named.chain(others.map(|others| format!("{others} more"))).collect();
    format!("{} by {}: {}", change.revision, change.author, files.join(", "))
}
