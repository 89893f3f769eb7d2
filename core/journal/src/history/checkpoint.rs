//! Checkpoints: named snapshots.

use pillion_workspace::Result;
use pillion_workspace::events::{self, EventKind};
use pillion_workspace::git::Git;
use pillion_workspace::revision::now_millis;
use pillion_workspace::store::Durability;
use pillion_workspace::workspace::Writing;
use pillion_workspace::{Author, Call, Revision};
use rusqlite::params;
use serde::Serialize;

use super::store::Store;
use super::{Effort, History, head};

#[derive(Clone, Debug, Serialize)]
pub struct Checkpoint {
    pub id: String,
    pub revision: Revision,
    pub author: Author,
    /// Milliseconds since 1970.
    pub time: u64,
    pub head: Option<String>,
    pub note: String,
}

pub fn take(call: &Call, writing: &mut Writing, note: &str, effort: Effort) -> Result<Checkpoint> {
    let (history, git) = (call.workspace.part::<History>()?, Git::of(call));
    history.snapshot(&call.workspace, writing, git.as_ref(), effort)?;
    let (store, revision) = (history.store(), call.workspace.revision());
    if let Some(earlier) =
        store.checkpoints("call = ? AND call != '' AND revision = ?", params![call.id, revision])?.pop()
    {
        return Ok(earlier);
    }
    let (author, time, head) = (call.caller.author(), now_millis(), head(git.as_ref()));
    let number = store.write(Durability::Power, || {
        let values = params![call.id, author, time as i64, head, revision, note];
        store.connection.execute("INSERT INTO checkpoints VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)?;
        Ok(store.connection.last_insert_rowid())
    })?;
    let event = format!("c{number} by {author}{}{note}", if note.is_empty() { "" } else { ": " });
    events::emit(&call.workspace, EventKind::Checkpoint, &event);
    Ok(Checkpoint { id: format!("c{number}"), revision, author, time, head, note: note.to_owned() })
}

impl Store {
    pub fn checkpoint(&self, number: i64) -> Result<Option<Checkpoint>> {
        Ok(self.checkpoints("number = ?", [number])?.pop())
    }

    pub fn checkpoints(&self, filter: &str, parameters: impl rusqlite::Params) -> Result<Vec<Checkpoint>> {
        let query = format!(
            "SELECT number, revision, author, time, head, note FROM checkpoints WHERE {filter} ORDER BY 1 DESC"
        );
        self.rows(&query, parameters, |row| {
            Ok(Checkpoint {
                id: format!("c{}", row.get::<_, i64>(0)?),
                revision: row.get(1)?,
                author: row.get(2)?,
                time: row.get::<_, i64>(3)? as u64,
                head: row.get(4)?,
                note: row.get(5)?,
            })
        })
    }
}
