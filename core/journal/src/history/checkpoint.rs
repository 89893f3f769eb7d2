//! Checkpoints: revisions with a name, whose source text is the last thing to go.

use pillion_workspace::events::EventKind;
use pillion_workspace::revision::now_millis;
use pillion_workspace::store::Durability;
use pillion_workspace::{Author, Result, Revision, Task, WorkPath};
use rusqlite::params;
use serde::Serialize;

use super::store::{Json, Store};
use super::{History, LogEntry, Past};

/// Stored in place of the call's id, and so part of the store's format.
const TURN: &str = "turn";

#[derive(Clone, Debug, Serialize)]
pub struct Checkpoint {
    pub id: String,
    pub revision: Revision,
    pub author: Author,
    /// Milliseconds since 1970.
    pub time: u64,
    pub head: Option<String>,
    pub note: String,
    /// A prompt began its author's turn here.
    #[serde(skip)]
    pub is_turn: bool,
}

/// How much of the present the store holds.
pub struct Kept {
    pub bytes: u64,
    /// Too large for the limit on one file or for the quota, or unreadable.
    pub lacking: Vec<WorkPath>,
}

impl History {
    /// After [`History::settle`], all of the revision is copied.
    pub fn checkpoint(&self, task: &Task, revision: Revision, note: &str) -> Result<Checkpoint> {
        let filter = "call = ? AND call != '' AND revision = ?";
        let earlier = self.writer()?.store.checkpoints(filter, params![task.id, revision])?.pop();
        earlier.map_or_else(|| self.add_checkpoint(task, &task.id, revision, note), Ok)
    }

    pub fn begin_turn(&self, task: &Task, revision: Revision, note: &str) -> Result<Checkpoint> {
        self.add_checkpoint(task, TURN, revision, note)
    }

    fn add_checkpoint(&self, task: &Task, call: &str, revision: Revision, note: &str) -> Result<Checkpoint> {
        let (author, time, head, is_turn) = (task.caller.author(), now_millis(), self.head(), call == TURN);
        let number = {
            let store = &self.writer()?.store;
            // A prompt does not wait for the disk.
            store.write(if is_turn { Durability::Process } else { Durability::Power }, || {
                let values = params![call, Json(&author), time as i64, head, revision, note];
                store.run("INSERT INTO checkpoints VALUES (NULL, ?, ?, ?, ?, ?, ?)", values)?;
                Ok(store.connection.last_insert_rowid())
            })?
        };
        let event = format!("c{number} by {author}{}{note}", if note.is_empty() { "" } else { ": " });
        task.workspace.emit(EventKind::Checkpoint, &event);
        Ok(Checkpoint { id: format!("c{number}"), revision, author, time, head, note: note.to_owned(), is_turn })
    }
}

impl Checkpoint {
    /// The start of the turn that a revision belongs to. `checkpoints` has the newest first.
    pub fn turn_of<'a>(checkpoints: &'a [Checkpoint], entry: &LogEntry) -> Option<&'a Checkpoint> {
        checkpoints.iter().find(|it| it.is_turn && it.author == entry.author && it.revision < entry.revision)
    }
}

impl Past {
    /// The newest first.
    pub fn checkpoints(&self) -> Result<Vec<Checkpoint>> {
        self.store.checkpoints("1", [])
    }

    pub fn kept(&self) -> Result<Kept> {
        let query = "SELECT path FROM files INDEXED BY files_not_kept WHERE content = x'05'";
        Ok(Kept { bytes: self.store.size()?, lacking: self.store.rows(query, [], |row| row.get(0))? })
    }
}

impl Store {
    pub fn checkpoints(&self, filter: &str, parameters: impl rusqlite::Params) -> Result<Vec<Checkpoint>> {
        let query = format!(
            "SELECT number, revision, author, time, head, note, call FROM checkpoints WHERE {filter} ORDER BY 1 DESC"
        );
        self.rows(&query, parameters, |row| {
            Ok(Checkpoint {
                id: format!("c{}", row.get::<_, i64>(0)?),
                revision: row.get(1)?,
                author: row.get::<_, Json<_>>(2)?.0,
                time: row.get::<_, i64>(3)? as u64,
                head: row.get(4)?,
                note: row.get(5)?,
                is_turn: row.get::<_, String>(6)? == TURN,
            })
        })
    }
}
