//! Opens Pillion's SQLite stores, each with a format version.

use std::path::Path;
use std::time::Duration;

use rusqlite::Connection;

use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    /// A commit outlasts a killed daemon.
    Process,
    /// A commit outlasts a power cut too.
    Power,
}

/// Opens a store and brings it up to date. `migrations[n]` is the SQL that takes format `n` to `n + 1`,
/// so the first creates the tables, and a released one never changes. A store of a later format is refused.
pub fn open(file: &Path, migrations: &[&str], durability: Durability) -> Result<Connection> {
    let failed = |cause: rusqlite::Error| {
        let file = file.display();
        Error::storage(format!(
            "the store {file} cannot be opened: {cause}. Restore it, or move it away to start afresh."
        ))
    };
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
    prepare(&mut connection, format, migrations, durability).map_err(failed)?;
    Ok(connection)
}

fn prepare(
    connection: &mut Connection,
    format: usize,
    migrations: &[&str],
    durability: Durability,
) -> rusqlite::Result<()> {
    connection.pragma_update(None, "synchronous", if durability == Durability::Power { "FULL" } else { "NORMAL" })?;
    connection.pragma_update(None, "journal_mode", "WAL")?;
    if format < migrations.len() {
        let transaction = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        // Daemons of two worktrees can share a store, and the other may have got here first.
        for (format, migration) in migrations.iter().enumerate().skip(format_of(&transaction)?) {
            transaction.execute_batch(migration)?;
            transaction.pragma_update(None, "user_version", format as u32 + 1)?;
        }
        transaction.commit()?;
    }
    Ok(())
}

fn format_of(connection: &Connection) -> rusqlite::Result<usize> {
    connection.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0)).map(|format| format as usize)
}
