//! OutputStore: logs, long diffs and notes, kept outside a model's context and across restarts.

use std::borrow::Cow;
use std::path::Path;

use rusqlite::{Connection, OptionalExtension, Row, params};
use serde::Serialize;

use crate::project::MemorySettings;
use crate::store::{Durability, LazyStore};
use crate::words::clip;
use crate::{Error, Result};

const MIGRATIONS: &[&str] = &["
    CREATE TABLE entries (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        title TEXT NOT NULL,
        bytes INTEGER NOT NULL,
        lines INTEGER NOT NULL,
        content TEXT NOT NULL
    );
    CREATE UNIQUE INDEX notes ON entries (title) WHERE kind = 'note';
"];

const NOTE: &str = "note";
const MAX_TITLE_BYTES: usize = 120;
/// What a log keeps of itself even when notes fill the budget, so that no pointer leads nowhere.
const MIN_ENTRY_BYTES: usize = 1024;

pub struct OutputStore(LazyStore);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SwapKind {
    Log,
    Diff,
}

/// What swap holds under one id.
#[derive(Clone, Debug, Serialize)]
pub struct SwapEntry {
    /// `s` and a number, or a note's name.
    pub id: String,
    pub kind: String,
    pub title: String,
    pub bytes: u64,
    pub lines: u64,
}

impl OutputStore {
    pub(crate) fn new(state: &Path) -> OutputStore {
        OutputStore(LazyStore::new(state.join("swap.db"), MIGRATIONS, Durability::Power))
    }

    /// Stores a log or diff. One larger than half the budget loses its middle, and says so there.
    pub(crate) fn put(&self, settings: &MemorySettings, kind: SwapKind, title: &str, text: &str) -> Result<SwapEntry> {
        let mut connection = self.0.lock()?;
        let transaction = connection.transaction()?;
        let room = settings.max_swap_bytes.saturating_sub(note_bytes(&transaction, "")?);
        let text = without_middle(text, (room as usize / 2).max(MIN_ENTRY_BYTES));
        let kind = if kind == SwapKind::Log { "log" } else { "diff" };
        let title = title.split_whitespace().collect::<Vec<_>>().join(" ");
        let entry = insert(&transaction, kind, &clip(&title, MAX_TITLE_BYTES), &text)?;
        compact(&transaction, settings)?;
        transaction.commit()?;
        Ok(entry)
    }

    /// An entry with its text. None when there never was one, or compaction has dropped it.
    pub fn get(&self, id: &str) -> Result<Option<(SwapEntry, String)>> {
        let sql = "SELECT number, kind, title, bytes, lines, content FROM entries
                   WHERE (kind = 'note' AND title = ?1) OR (kind != 'note' AND number = ?2)";
        let read = |row: &Row<'_>| Ok((entry_of(row)?, row.get(5)?));
        Ok(self.0.lock()?.query_row(sql, params![id, number_of(id)], read).optional()?)
    }

    /// Notes first, then the rest; each from the newest.
    pub fn entries(&self) -> Result<Vec<SwapEntry>> {
        let connection = self.0.lock()?;
        let sql = "SELECT number, kind, title, bytes, lines FROM entries ORDER BY kind != 'note', number DESC";
        let entries = connection.prepare(sql)?.query_map([], entry_of)?.collect::<Result<_, _>>()?;
        Ok(entries)
    }

    /// Writes or replaces a note, and returns once it is on disk. Notes are never dropped to make room, so one that
    /// the budget cannot hold beside the others is refused.
    pub fn put_note(&self, settings: &MemorySettings, name: &str, content: &str) -> Result<SwapEntry> {
        let mut connection = self.0.lock()?;
        let transaction = connection.transaction()?;
        let (others, budget) = (note_bytes(&transaction, name)?, settings.max_swap_bytes);
        if others + content.len() as u64 > budget {
            return Err(Error::limit(format!(
                "other notes hold {others} of swap's {budget} bytes, so this one does not fit. \
                 Delete one by writing it empty, or raise maxSwapBytes."
            )));
        }
        remove_note(&transaction, name)?;
        let entry = insert(&transaction, NOTE, name, content)?;
        compact(&transaction, settings)?;
        transaction.commit()?;
        Ok(entry)
    }

    /// Whether there was such a note.
    pub fn delete_note(&self, name: &str) -> Result<bool> {
        remove_note(&*self.0.lock()?, name)
    }
}

impl SwapEntry {
    /// For a reply: `inspect_swap s3 (120 lines)`.
    pub fn pointer(&self) -> String {
        format!("inspect_swap {} ({})", self.id, crate::words::count(self.lines as usize, "line"))
    }

    pub fn is_note(&self) -> bool {
        self.kind == NOTE
    }
}

/// 3 for `s3`.
pub fn number_of(id: &str) -> Option<u32> {
    id.strip_prefix('s')?.parse().ok()
}

fn insert(connection: &Connection, kind: &str, title: &str, text: &str) -> Result<SwapEntry> {
    let sql = "INSERT INTO entries (kind, title, bytes, lines, content) VALUES (?1, ?2, ?3, ?4, ?5)
               RETURNING number, kind, title, bytes, lines";
    Ok(connection.query_row(
        sql,
        params![kind, title, text.len() as i64, text.lines().count() as i64, text],
        entry_of,
    )?)
}

fn remove_note(connection: &Connection, name: &str) -> Result<bool> {
    Ok(connection.execute("DELETE FROM entries WHERE kind = 'note' AND title = ?1", [name])? > 0)
}

fn entry_of(row: &Row<'_>) -> rusqlite::Result<SwapEntry> {
    let (number, kind, title): (i64, String, String) = (row.get(0)?, row.get(1)?, row.get(2)?);
    let id = if kind == NOTE { title.clone() } else { format!("s{number}") };
    Ok(SwapEntry { id, kind, title, bytes: row.get::<_, i64>(3)? as u64, lines: row.get::<_, i64>(4)? as u64 })
}

fn note_bytes(connection: &Connection, except: &str) -> Result<u64> {
    let sql = "SELECT coalesce(sum(bytes), 0) FROM entries WHERE kind = 'note' AND title != ?1";
    Ok(connection.query_row(sql, [except], |row| row.get::<_, i64>(0))? as u64)
}

/// Once swap is over its budget, keeps every note, and the newest `swapJournalKeep` logs and diffs as far as they fit.
/// The entry that was just written always stays.
fn compact(connection: &Connection, settings: &MemorySettings) -> Result<()> {
    let budget = i64::try_from(settings.max_swap_bytes).unwrap_or(i64::MAX);
    let total: i64 = connection.query_row("SELECT coalesce(sum(bytes), 0) FROM entries", [], |row| row.get(0))?;
    if total > budget {
        let sql = "DELETE FROM entries WHERE number < (SELECT max(number) FROM entries) AND number IN (
                       SELECT number FROM (
                           SELECT number, row_number() OVER newest AS place, sum(bytes) OVER newest AS running
                           FROM entries WHERE kind != 'note' WINDOW newest AS (ORDER BY number DESC)
                       ) WHERE place > ?1 OR running > ?2)";
        let keep = i64::try_from(settings.swap_journal_keep).unwrap_or(i64::MAX);
        connection.execute(sql, [keep, budget - note_bytes(connection, "")? as i64])?;
    }
    Ok(())
}

/// A log's start says what ran and its end says how that went.
fn without_middle(text: &str, limit: usize) -> Cow<'_, str> {
    const MARKER_BYTES: usize = 64;
    if text.len() <= limit {
        return text.into();
    }
    let half = (limit - MARKER_BYTES) / 2;
    let (head, tail) = (&text[..text.floor_char_boundary(half)], &text[text.ceil_char_boundary(text.len() - half)..]);
    let head = head.rsplit_once('\n').map_or(head, |(lines, _)| lines);
    let tail = tail.split_once('\n').filter(|(_, lines)| !lines.is_empty()).map_or(tail, |(_, lines)| lines);
    format!("{head}\n[{} bytes left out: over maxSwapBytes]\n{tail}", text.len() - head.len() - tail.len()).into()
}
