//! The tables of the store, and how values go into its columns.

use std::path::Path;

use pillion_workspace::store::{self, Convert, Durability};
use pillion_workspace::{Error, Result};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Connection, ToSql};
use serde::Serialize;
use serde::de::DeserializeOwned;

const MIGRATIONS: &[&str] = &[FORMAT_1, FORMAT_2];

const FORMAT_1: &str = "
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
";

/// `format_1` fills these from the old tables, and drops those.
const FORMAT_2: &str = "
    CREATE TABLE revisions (
        revision INTEGER PRIMARY KEY, time INTEGER NOT NULL, author TEXT NOT NULL, cause TEXT NOT NULL, head TEXT,
        call TEXT
    );
    CREATE INDEX revisions_by_call ON revisions (call) WHERE call IS NOT NULL;
    -- One row for the disk, and one for the unsaved text. A path held at a revision what its next row has as before.
    CREATE TABLE changes (
        revision INTEGER NOT NULL, path TEXT NOT NULL, layer INTEGER NOT NULL, change BLOB NOT NULL,
        PRIMARY KEY (revision, path, layer)
    ) WITHOUT ROWID;
    CREATE INDEX changes_by_path ON changes (path, layer, revision);
    -- The inventory. The content is null until it has been copied.
    CREATE TABLE files (path TEXT PRIMARY KEY, entry BLOB NOT NULL, content BLOB) WITHOUT ROWID;
    CREATE INDEX files_to_copy ON files (path) WHERE content IS NULL;
    -- That byte is `Content::NotKept`.
    CREATE INDEX files_not_kept ON files (path) WHERE content = x'05';
    CREATE TABLE unsaved (path TEXT PRIMARY KEY, content BLOB NOT NULL) WITHOUT ROWID;
    -- Ignored or unreadable paths, each with the last revision at which it was, or null while it is.
    CREATE TABLE hidden (path TEXT PRIMARY KEY, until INTEGER) WITHOUT ROWID;
    -- What is known of each row of blobs.
    CREATE TABLE copies (
        key BLOB PRIMARY KEY, is_compressed INTEGER NOT NULL, size INTEGER NOT NULL, worth INTEGER NOT NULL,
        used INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX bulk_copies ON copies (size) WHERE worth = 0;
    -- Contents that only git has so far.
    CREATE TABLE borrowed (key BLOB PRIMARY KEY, path TEXT NOT NULL, content BLOB NOT NULL) WITHOUT ROWID;
    -- Transactions that have begun and have no revision.
    CREATE TABLE intents (
        id INTEGER PRIMARY KEY AUTOINCREMENT, call TEXT NOT NULL, author TEXT NOT NULL, cause TEXT NOT NULL,
        time INTEGER NOT NULL, stage INTEGER NOT NULL, problem TEXT, records BLOB NOT NULL
    );
    INSERT INTO copies SELECT digest, 0, length(bytes), 2, 0 FROM blobs;
";

pub struct Store {
    pub connection: Connection,
}

/// A value as one column, in postcard's format.
pub struct Packed<T>(pub T);

/// A value as one column, in JSON.
pub struct Json<T>(pub T);

impl Store {
    pub fn open(file: &Path, convert: Convert) -> Result<Store> {
        Ok(Store { connection: store::open_converting(file, MIGRATIONS, Durability::Process, convert)? })
    }

    /// Does `work` whole or not at all.
    pub fn write<T>(&self, durability: Durability, work: impl FnOnce() -> Result<T>) -> Result<T> {
        durability.set(&self.connection)?;
        let transaction = self.connection.unchecked_transaction()?;
        let value = work()?;
        transaction.commit()?;
        Ok(value)
    }

    pub fn run(&self, statement: &str, parameters: impl rusqlite::Params) -> Result<usize> {
        Ok(self.connection.prepare_cached(statement)?.execute(parameters)?)
    }

    /// The first column of the first row.
    pub fn value<T: FromSql>(&self, query: &str, parameters: impl rusqlite::Params) -> Result<Option<T>> {
        Ok(self.rows(query, parameters, |row| row.get(0))?.into_iter().next())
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

impl<T: DeserializeOwned> FromSql for Packed<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        postcard::from_bytes(value.as_blob()?).map(Packed).map_err(FromSqlError::other)
    }
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        let json = serde_json::to_string(&self.0);
        json.map_err(|cause| rusqlite::Error::ToSqlConversionFailure(cause.into()))?.to_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Json).map_err(FromSqlError::other)
    }
}
