//! Opens Pillion's SQLite stores, each with a format version.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// A commit outlasts a killed daemon.
    Process,
    /// A commit outlasts a power cut too.
    Power,
}

/// SQLite reuses its log but never shrinks it unasked, so one large transaction would hold its space for good.
const KEPT_LOG_BYTES: i64 = 8 << 20;

impl Durability {
    /// For the transactions that follow.
    pub fn set(self, connection: &Connection) -> rusqlite::Result<()> {
        connection.pragma_update(None, "synchronous", if self == Durability::Power { "FULL" } else { "NORMAL" })
    }
}

/// Opens a store and brings it up to date. `migrations[n]` is the SQL that takes format `n` to `n + 1`,
/// so the first creates the tables, and a released one never changes. A store of a later format is refused.
pub fn open(file: &Path, migrations: &[&str], durability: Durability) -> Result<Connection> {
    open_converting(file, migrations, durability, &|_, _| Ok(()))
}

/// Runs after the SQL that leaves the format of this number, in its transaction, for what SQL cannot convert.
pub type Convert<'a> = &'a dyn Fn(&Connection, usize) -> rusqlite::Result<()>;

pub fn open_converting(
    file: &Path,
    migrations: &[&str],
    durability: Durability,
    convert: Convert,
) -> Result<Connection> {
    let failed = |cause| failure(&format!("the store {}", file.display()), &cause);
    let mut connection = Connection::open(file).map_err(failed)?;
    connection.busy_timeout(Duration::from_secs(10)).map_err(failed)?;
    let format = format_of(&connection).map_err(failed)?;
    if format > migrations.len() {
        return Err(Error::unavailable(format!(
            "the store {} has format {format}, from a later release than Pillion {}. Upgrade Pillion; it is untouched.",
            file.display(),
            pillion_protocol::VERSION
        )));
    }
    prepare(&mut connection, format, migrations, durability, convert).map_err(failed)?;
    OPENED.lock().insert(file.to_owned());
    Ok(connection)
}

/// A store that is opened on first use, so that it costs nothing until then. After an error, the next use tries again.
pub struct LazyStore {
    file: PathBuf,
    migrations: &'static [&'static str],
    durability: Durability,
    connection: Mutex<Option<Connection>>,
}

impl LazyStore {
    pub fn new(file: PathBuf, migrations: &'static [&'static str], durability: Durability) -> LazyStore {
        LazyStore { file, migrations, durability, connection: Mutex::default() }
    }

    pub fn lock(&self) -> Result<MappedMutexGuard<'_, Connection>> {
        let mut slot = self.connection.lock();
        let connection = slot.take().map_or_else(|| open(&self.file, self.migrations, self.durability), Ok)?;
        Ok(MutexGuard::map(slot, |slot| slot.insert(connection)))
    }
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Error {
        // SQLite does not say which file is damaged.
        let damaged = is_damage(&cause).then(|| OPENED.lock().iter().find(|file| !is_sound(file)).cloned()).flatten();
        failure(&damaged.map_or("Pillion's store".to_owned(), |file| format!("the store {}", file.display())), &cause)
    }
}

pub fn is_damage(cause: &rusqlite::Error) -> bool {
    matches!(cause.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

static OPENED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn failure(store: &str, cause: &rusqlite::Error) -> Error {
    Error::storage(match cause.sqlite_error_code() {
        _ if is_damage(cause) => format!(
            "{store} is damaged. Run `pillion stop`, then restore it, or move it and its -wal file away to start afresh."
        ),
        Some(ErrorCode::DiskFull) => format!("{store} is on a full disk. Free some space and call again."),
        _ => format!("{store} failed: {cause}. Check the state folder that `pillion status` names."),
    })
}

fn is_sound(file: &Path) -> bool {
    let store = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_ONLY);
    let verdict = store.and_then(|store| store.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0)));
    verdict.map_or_else(|cause| !is_damage(&cause), |verdict| verdict == "ok")
}

fn prepare(
    connection: &mut Connection,
    format: usize,
    migrations: &[&str],
    durability: Durability,
    convert: Convert,
) -> rusqlite::Result<()> {
    durability.set(connection)?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    connection.pragma_update(None, "journal_size_limit", KEPT_LOG_BYTES)?;
    if format < migrations.len() {
        let transaction = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        // Daemons of two worktrees can share a store, and the other may have got here first.
        for (format, migration) in migrations.iter().enumerate().skip(format_of(&transaction)?) {
            transaction.execute_batch(migration)?;
            convert(&transaction, format)?;
            transaction.pragma_update(None, "user_version", format as u32 + 1)?;
        }
        transaction.commit()?;
    }
    Ok(())
}

fn format_of(connection: &Connection) -> rusqlite::Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map(|format| format as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_log_of_a_large_transaction_is_given_back() {
        let folder = tempfile::tempdir().unwrap();
        let store = open(&folder.path().join("a.db"), &["CREATE TABLE t (b BLOB)"], Durability::Process).unwrap();
        for size in [KEPT_LOG_BYTES + (1 << 20), 1] {
            store.execute("INSERT INTO t VALUES (zeroblob(?))", [size]).unwrap();
        }
        assert!(folder.path().join("a.db-wal").metadata().unwrap().len() <= KEPT_LOG_BYTES as u64);
    }
}
