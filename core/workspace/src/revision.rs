//! The revision counter, and the durable record of which files each revision changed and who changed them.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, ToSql, params};
use serde::{Deserialize, Serialize};

use crate::files::Entry;
use crate::store::{self, Durability};
use crate::{Error, Result, WorkPath};

/// How many revisions are remembered.
const KEPT_REVISIONS: u64 = 50_000;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE changes (revision INTEGER PRIMARY KEY, change TEXT NOT NULL);
    CREATE TABLE files (path TEXT PRIMARY KEY, entry BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE unsaved (path TEXT PRIMARY KEY) WITHOUT ROWID;
"];

/// Moves once for each change to what the agent sees, whoever made it. Revision 1 is the workspace as first seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Revision(pub u64);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Author {
    /// An agent, through Pillion.
    Agent { id: String, name: String },
    /// A person, through Pillion's command line or an editor command.
    Person { name: String },
    /// Typing or saving.
    Editor { name: String },
    /// Anything else that wrote to the disk.
    Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    Created,
    Modified,
    Deleted,
    /// Only a buffer changed: typed in, edited by an agent, or discarded.
    Buffer,
    /// The file is still there, but an ignore rule now covers it.
    Ignored,
    /// An older file that an ignore rule no longer covers.
    Unignored,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub revision: Revision,
    pub author: Author,
    /// Milliseconds since 1970.
    pub time: u64,
    pub files: Vec<(WorkPath, ChangeKind)>,
}

pub struct Ledger {
    store: Connection,
    revision: Revision,
}

impl Ledger {
    pub fn open(state: &Path) -> Result<Ledger> {
        let store = store::open(&state.join("revisions.db"), MIGRATIONS, Durability::Process)?;
        let last: Option<i64> = store.query_row("SELECT max(revision) FROM changes", [], |row| row.get(0))?;
        Ok(Ledger { store, revision: Revision(last.unwrap_or(0) as u64) })
    }

    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// The files as the last daemon knew them, and those that had unsaved text.
    pub fn last_seen(&self) -> Result<(BTreeMap<WorkPath, Entry>, Vec<WorkPath>)> {
        let mut files = self.store.prepare("SELECT path, entry FROM files")?;
        let files = files.query_map([], |row| {
            Ok(WorkPath::new(row.get_ref(0)?.as_str()?).zip(Entry::from_bytes(row.get_ref(1)?.as_blob()?)))
        })?;
        let mut unsaved = self.store.prepare("SELECT path FROM unsaved")?;
        let unsaved = unsaved.query_map([], |row| Ok(WorkPath::new(row.get_ref(0)?.as_str()?)))?;
        Ok((files.flatten().flatten().collect(), unsaved.flatten().flatten().collect()))
    }

    pub fn next(&mut self, author: Author, files: Vec<(WorkPath, ChangeKind)>) -> Change {
        self.revision.0 += 1;
        Change { revision: self.revision, author, time: now_millis(), files }
    }

    pub fn record<'a>(
        &mut self,
        changes: &[Change],
        entries: &[(WorkPath, Option<Entry>)],
        unsaved: impl Iterator<Item = &'a WorkPath>,
    ) -> Result<()> {
        let transaction = self.store.transaction()?;
        for change in changes {
            let text = serde_json::to_string(change).map_err(|error| Error::internal(error.to_string()))?;
            transaction.execute("INSERT INTO changes VALUES (?, ?)", params![change.revision.0 as i64, text])?;
        }
        transaction
            .execute("DELETE FROM changes WHERE revision <= ?", [self.revision.0 as i64 - KEPT_REVISIONS as i64])?;
        let mut put = transaction.prepare_cached("REPLACE INTO files VALUES (?, ?)")?;
        for (path, entry) in entries {
            match entry.and_then(|entry| postcard::to_stdvec(&entry).ok()) {
                Some(entry) => put.execute(params![path.as_str(), entry])?,
                None => transaction.execute("DELETE FROM files WHERE path = ?", [path.as_str()])?,
            };
        }
        drop(put);
        transaction.execute("DELETE FROM unsaved", [])?;
        for path in unsaved {
            transaction.execute("INSERT INTO unsaved VALUES (?)", [path.as_str()])?;
        }
        Ok(transaction.commit()?)
    }

    /// None when part of the record is gone, or `since` is yet to come.
    pub fn changes_since(&self, since: Revision) -> Option<Vec<Change>> {
        let expected = self.revision.0.checked_sub(since.0).filter(|_| since.0 > 0)?;
        let mut query =
            self.store.prepare_cached("SELECT change FROM changes WHERE revision > ? ORDER BY revision").ok()?;
        let rows = query.query_map([since.0 as i64], |row| Ok(serde_json::from_str(row.get_ref(0)?.as_str()?).ok()));
        let changes: Vec<Change> = rows.ok()?.flatten().flatten().collect();
        (changes.len() as u64 == expected).then_some(changes)
    }
}

pub fn now_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

impl ToSql for Revision {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        i64::try_from(self.0).unwrap_or(i64::MAX).to_sql(column)
    }
}

impl FromSql for Revision {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(Revision(value.as_i64()? as u64))
    }
}

impl ToSql for Author {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        let json = serde_json::to_string(self);
        json.map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?.to_sql(column)
    }
}

impl FromSql for Author {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map_err(FromSqlError::other)
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "r{}", self.0)
    }
}

impl FromStr for Revision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Revision> {
        let digits = text.trim().strip_prefix('r').unwrap_or(text.trim());
        digits
            .parse()
            .map(Revision)
            .map_err(|_| Error::usage(format!("`{text}` is not a revision. Write it as r7 or 7.")))
    }
}

impl fmt::Display for Author {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Author::Agent { id, name } => write!(formatter, "agent {name}#{}", id.get(..4).unwrap_or(id)),
            Author::Person { name } => formatter.write_str(name),
            Author::Editor { name } => write!(formatter, "editor {name}"),
            Author::Outside => formatter.write_str("outside"),
        }
    }
}
