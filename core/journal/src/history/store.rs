//! The store of the journal and the checkpoints: its tables, and file contents by digest.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use pillion_workspace::git::{Git, ObjectId};
use pillion_workspace::node::Node;
use pillion_workspace::store::{self, Durability};
use pillion_workspace::{Digest, Error, Result, Revision, WorkPath};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, OptionalExtension, ToSql, params};
use serde::{Deserialize, Serialize};

use super::{Record, Transaction};

const MIGRATIONS: &[&str] = &["
    CREATE TABLE blobs (digest BLOB PRIMARY KEY, bytes BLOB NOT NULL);
    CREATE TABLE transactions (
        id INTEGER PRIMARY KEY AUTOINCREMENT, call TEXT NOT NULL, tool TEXT NOT NULL, author TEXT NOT NULL,
        time INTEGER NOT NULL, head TEXT, stage INTEGER NOT NULL, revision INTEGER NOT NULL, problem TEXT,
        records BLOB NOT NULL
    );
    CREATE INDEX transactions_by_call ON transactions (call);
    CREATE INDEX transactions_by_stage ON transactions (stage, revision);
    CREATE TABLE snapshots (revision INTEGER PRIMARY KEY, time INTEGER NOT NULL, head TEXT);
    CREATE TABLE versions (
        path TEXT NOT NULL, revision INTEGER NOT NULL, version BLOB NOT NULL, PRIMARY KEY (path, revision)
    ) WITHOUT ROWID;
    CREATE INDEX versions_by_revision ON versions (revision);
    CREATE TABLE postponed (path TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE horizon (revision INTEGER NOT NULL);
    INSERT INTO horizon VALUES (0);
    CREATE TABLE checkpoints (
        number INTEGER PRIMARY KEY AUTOINCREMENT, call TEXT NOT NULL, author TEXT NOT NULL, time INTEGER NOT NULL,
        head TEXT, revision INTEGER NOT NULL, note TEXT NOT NULL
    );
"];

pub struct Store {
    pub connection: Connection,
    /// Transactions that are written, with their revisions, but not yet recorded as done.
    pub unclosed: RefCell<Vec<(i64, Revision)>>,
}

/// How to get back what was at a path. The order of the variants is part of the store's format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Absent,
    Blob {
        digest: Digest,
        mode: Option<u32>,
    },
    Link(PathBuf),
    /// Git holds the bytes already.
    Git {
        id: ObjectId,
        mode: u32,
    },
    /// Something may have been there, under an ignore rule.
    Ignored,
    /// A file too large to keep, or one that changed while it was read.
    NotKept,
}

/// A value as one column, in postcard's format.
pub struct Packed<T>(pub T);

impl Store {
    pub fn open(file: &Path) -> Result<Store> {
        Ok(Store { connection: store::open(file, MIGRATIONS, Durability::Process)?, unclosed: RefCell::default() })
    }

    /// Does `work` whole or not at all.
    pub fn write<T>(&self, durability: Durability, work: impl FnOnce() -> Result<T>) -> Result<T> {
        durability.set(&self.connection)?;
        let transaction = self.connection.unchecked_transaction()?;
        let value = work()?;
        transaction.commit()?;
        Ok(value)
    }

    pub fn keep(&self, node: Option<&Node>) -> Result<Content> {
        Ok(match node {
            None => Content::Absent,
            Some(Node::Link(target)) => Content::Link(target.clone()),
            Some(file) => self.keep_bytes(&file.bytes(), file.mode())?,
        })
    }

    pub fn keep_bytes(&self, bytes: &[u8], mode: Option<u32>) -> Result<Content> {
        let digest = Digest::of(bytes);
        // Comparing the bytes mends a damaged copy that a new record would otherwise share.
        let keep = "INSERT INTO blobs VALUES (?1, ?2) ON CONFLICT DO UPDATE SET bytes = ?2 WHERE bytes != ?2";
        self.connection.prepare_cached(keep)?.execute(params![digest.0, bytes])?;
        Ok(Content::Blob { digest, mode })
    }

    /// Fails unless the bytes are exactly those that were kept.
    pub fn load(&self, git: Option<&Git>, path: &WorkPath, content: &Content) -> Result<Option<Node>> {
        let lost = |how: &str| {
            Error::storage(format!(
                "the earlier content of {path} {how}. Leave it out with `paths`, or go less far back."
            ))
        };
        let (bytes, mode) = match content {
            Content::Absent => return Ok(None),
            Content::Link(target) => return Ok(Some(Node::Link(target.clone()))),
            Content::Ignored | Content::NotKept => return Err(lost("was not kept")),
            Content::Blob { digest, mode } => {
                let mut query = self.connection.prepare_cached("SELECT bytes FROM blobs WHERE digest = ?")?;
                let bytes: Option<Vec<u8>> = query.query_row([digest.0], |row| row.get(0)).optional().ok().flatten();
                let bytes = bytes.filter(|bytes| Digest::of(bytes) == *digest);
                (bytes.ok_or_else(|| lost("is damaged in Pillion's store"))?, *mode)
            }
            Content::Git { id, mode } => {
                let bytes = git.and_then(|git| git.blob(*id).ok()).filter(|bytes| id.names_blob(bytes));
                (bytes.ok_or_else(|| lost("is missing or damaged in git's objects"))?, Some(*mode))
            }
        };
        Ok(Some(Node::of_bytes(bytes, mode)))
    }

    pub fn load_record(&self, record: &Record<Content>) -> Result<Record> {
        record.try_map(|content| self.load(None, &record.path, content))
    }

    pub fn load_records(&self, transaction: &Transaction) -> Result<Vec<Record>> {
        transaction.records.iter().map(|record| self.load_record(record)).collect()
    }

    pub fn rows<T>(
        &self,
        query: &str,
        parameters: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        self.connection
            .prepare_cached(query)?
            .query_map(parameters, read)?
            .map(|row| row.map_err(Error::from))
            .collect()
    }
}

impl<T: Serialize> ToSql for Packed<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        let bytes = postcard::to_stdvec(&self.0);
        bytes.map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?.to_sql(column)
    }
}

impl<T: serde::de::DeserializeOwned> FromSql for Packed<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        postcard::from_bytes(value.as_blob()?).map(Packed).map_err(FromSqlError::other)
    }
}

/// Reads a path column.
pub fn path_at(row: &rusqlite::Row<'_>, column: usize) -> rusqlite::Result<WorkPath> {
    WorkPath::try_from(row.get::<_, String>(column)?).map_err(|problem| FromSqlError::Other(problem.into()).into())
}
