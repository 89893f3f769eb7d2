//! The durable stream of events, and the `events` tool that reads it with a cursor.

use std::sync::Arc;

use parking_lot::Mutex;
use pillion_protocol::tools::activity::Events;
use rusqlite::{Connection, Transaction, params};
use serde::Serialize;

use crate::reply::{Answer, Page, clip, count};
use crate::revision::now_millis;
use crate::store::{self, Durability};
use crate::{Call, Change, ChangeKind, Error, Part, Result, Revision, Workspace};

const KEPT_EVENTS: i64 = 10_000;
const DEFAULT_LIMIT: usize = 20;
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

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Stream {
    #[serde(flatten)]
    page: Page<Event>,
    /// For the next call's `after`.
    cursor: i64,
    /// How many events come after the cursor.
    remaining: i64,
    /// How many of those asked for are no longer kept.
    dropped: i64,
}

#[derive(Serialize)]
struct Event {
    cursor: i64,
    /// Milliseconds since 1970.
    time: i64,
    kind: String,
    revision: i64,
    text: String,
}

struct Log(Mutex<Connection>);

/// Adds one line to the stream. It writes to a store but never syncs, so it may be called while writing.
pub fn emit(workspace: &Arc<Workspace>, kind: EventKind, text: impl AsRef<str>) {
    let kind = format!("{kind:?}").to_lowercase();
    let added = with_log(workspace, |log, revision| insert(log, now_millis(), &kind, revision, text.as_ref()));
    if let Err(error) = added {
        tracing::warn!("an event was not recorded: {error}");
    }
}

pub(super) fn events(call: &Call, request: Events) -> Result<Stream> {
    let limit = request.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, KEPT_EVENTS as usize) as i64;
    let (events, after, first, last) = with_log(&call.workspace, |log, _| {
        let bounds = "SELECT coalesce(min(cursor), 1), coalesce(max(cursor), 0) FROM events";
        let (first, last): (i64, i64) = log.query_row(bounds, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let after = request.after.map_or((last - limit).max(first - 1), |after| after.min(i64::MAX as u64) as i64);
        let mut query = log.prepare("SELECT * FROM events WHERE cursor > ? ORDER BY cursor LIMIT ?")?;
        let events = query.query_map([after, limit], |row| {
            let (cursor, time, kind, revision, text) = row.try_into()?;
            Ok(Event { cursor, time, kind, revision, text })
        })?;
        Ok((events.collect::<Result<Vec<_>, _>>()?, after, first, last))
    })?;
    if after > last {
        return Err(Error::stale(format!(
            "the stream ends at cursor {last}, before {after}. Call again without `after`."
        )));
    }
    let page = call.page(&request.paging, events, |_, event| {
        let seconds = event.time / 1000 % 86_400;
        let clock = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        format!("{} {clock} {} {}", event.cursor, event.kind, event.text)
    })?;
    let cursor = page.items.last().map_or(after, |event| event.cursor);
    Ok(Stream { page, cursor, remaining: last - cursor, dropped: (first - 1 - after).max(0) })
}

impl Answer for Stream {
    fn text(&self) -> String {
        let mut text = count(self.page.items.len(), "event");
        if self.dropped > 0 {
            text += &format!(", after {} that are no longer kept", self.dropped);
        }
        if self.remaining > 0 {
            text += &format!(", {} more to come", self.remaining);
        }
        let zone = if self.page.items.is_empty() { "" } else { " (times in UTC)" };
        format!("{text}; next: after={}{zone}\n{}", self.cursor, self.page.text("event"))
    }
}

impl Part for Log {
    fn open(workspace: &Arc<Workspace>) -> Result<Log> {
        Ok(Log(Mutex::new(store::open(&workspace.state_folder().join("events.db"), MIGRATIONS, Durability::Process)?)))
    }
}

/// Runs `work` once the revisions so far are in the stream, so that events stand in the order in which they happened.
fn with_log<T>(workspace: &Arc<Workspace>, work: impl FnOnce(&Transaction, Revision) -> Result<T>) -> Result<T> {
    let log = workspace.part::<Log>()?;
    let mut connection = log.0.lock();
    let transaction = connection.transaction()?;
    let latest = "SELECT coalesce((SELECT revision FROM events ORDER BY cursor DESC LIMIT 1), 1)";
    let mut revision = Revision(transaction.query_row(latest, [], |row| row.get::<_, i64>(0))? as u64);
    let current = workspace.revision();
    if revision < current {
        match workspace.changes_since(revision) {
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
    transaction.execute("DELETE FROM events WHERE cursor <= (SELECT max(cursor) FROM events) - ?", [KEPT_EVENTS])?;
    let result = work(&transaction, revision)?;
    transaction.commit()?;
    Ok(result)
}

fn insert(log: &Transaction, time: u64, kind: &str, revision: Revision, text: &str) -> Result<()> {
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
