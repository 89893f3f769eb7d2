//! `review.db`: the tracks as of one revision, and the notices that agents have not had yet.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use pillion_workspace::store::{Durability, LazyStore};
use pillion_workspace::{Author, Result};
use rusqlite::{OptionalExtension, params};

use super::{State, Tracks};
use crate::history::Json;

const MIGRATIONS: &[&str] = &["
    CREATE TABLE position (one INTEGER PRIMARY KEY, revision INTEGER NOT NULL, head TEXT);
    CREATE TABLE tracks (path TEXT PRIMARY KEY, track TEXT NOT NULL);
    CREATE TABLE notices (agent TEXT NOT NULL, notice TEXT NOT NULL);
"];

pub struct Store {
    database: LazyStore,
    /// Every call asks for notices, and nearly always there is none.
    may_have_notices: AtomicBool,
}

impl Store {
    pub fn new(state_folder: &Path) -> Store {
        let file = state_folder.join("review.db");
        Store {
            may_have_notices: file.exists().into(),
            database: LazyStore::new(file, MIGRATIONS, Durability::Process),
        }
    }

    pub(super) fn load(&self) -> Result<State> {
        let database = self.database.lock()?;
        let position = database.query_row("SELECT revision, head FROM position", [], |row| row.try_into());
        let (revision, head) = position.optional()?.unwrap_or_default();
        let mut query = database.prepare("SELECT path, track FROM tracks")?;
        let rows = query.query_map([], |row| row.try_into().map(|(path, Json(track))| (path, Arc::new(track))))?;
        let tracks: Tracks = rows.collect::<rusqlite::Result<_>>()?;
        Ok(State { revision, head, stored: (revision, tracks.clone()), tracks, ..State::default() })
    }

    pub(super) fn save(&self, State { revision, head, tracks, stored: (_, stored), .. }: &State) -> Result<()> {
        let mut database = self.database.lock()?;
        let transaction = database.transaction()?;
        transaction.execute("REPLACE INTO position VALUES (1, ?, ?)", params![revision, head])?;
        for path in stored.keys().filter(|path| !tracks.contains_key(*path)) {
            transaction.execute("DELETE FROM tracks WHERE path = ?", [path])?;
        }
        for (path, track) in
            tracks.iter().filter(|(path, it)| stored.get(*path).is_none_or(|old| !Arc::ptr_eq(old, it)))
        {
            transaction.execute("REPLACE INTO tracks VALUES (?, ?)", params![path, Json(&**track)])?;
        }
        Ok(transaction.commit()?)
    }

    pub fn add_notice(&self, agent: &Author, notice: &str) -> Result<()> {
        let database = self.database.lock()?;
        database.execute("INSERT INTO notices VALUES (?, ?)", params![Json(agent), notice])?;
        database.execute("DELETE FROM notices WHERE rowid <= last_insert_rowid() - 100", [])?;
        self.may_have_notices.store(true, Ordering::Relaxed);
        Ok(())
    }

    pub fn take_notices(&self, agent: &Author) -> Result<Vec<String>> {
        if !agent.is_agent() || !self.may_have_notices.swap(false, Ordering::Relaxed) {
            return Ok(Vec::new());
        }
        let database = self.database.lock()?;
        let mut query = database.prepare("DELETE FROM notices WHERE agent = ? RETURNING notice")?;
        let notices = query.query_map([Json(agent)], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
        let remain = database.query_row("SELECT EXISTS (SELECT 1 FROM notices)", [], |row| row.get(0))?;
        self.may_have_notices.fetch_or(remain, Ordering::Relaxed);
        Ok(notices)
    }
}
