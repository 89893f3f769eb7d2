//! The record of a transaction that has begun. It is durable before the first byte changes, and becomes a revision.

use pillion_workspace::content::FileContent;
use pillion_workspace::revision::now_millis;
use pillion_workspace::store::Durability;
use pillion_workspace::{Author, Cause, ChangeKind, Digest, Result, Task, WorkPath};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::History;
use super::content::{Content, Copy, Worth};
use super::store::{Json, Packed, Store};

#[derive(Clone, Debug)]
pub(crate) struct Intent {
    pub id: i64,
    pub call: String,
    pub author: Author,
    pub cause: Cause,
    pub time: u64,
    pub stage: Stage,
    /// What an interrupted transaction left behind.
    pub problem: Option<String>,
    pub records: Vec<Record<Content>>,
}

/// The numbers are part of the store's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Begun = 0,
    BuffersEdited = 1,
    /// Neither completed nor wholly taken back.
    Interrupted = 3,
}

/// What a transaction does to one path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record<T = Option<FileContent>> {
    pub path: WorkPath,
    /// The editor whose buffer it changes; None for the disk.
    pub editor: Option<String>,
    pub before: T,
    pub after: T,
    /// The outermost folder that is made with the file, or goes with it if that leaves it empty.
    pub folder: Option<WorkPath>,
}

impl<T> Record<T> {
    pub fn try_map<U>(&self, convert: impl Fn(&T) -> Result<U>) -> Result<Record<U>> {
        let (path, editor, folder) = (self.path.clone(), self.editor.clone(), self.folder.clone());
        Ok(Record { path, editor, before: convert(&self.before)?, after: convert(&self.after)?, folder })
    }
}

impl Record {
    pub fn on_disk(records: &[Record]) -> Vec<Record> {
        records.iter().filter(|record| record.editor.is_none()).cloned().collect()
    }

    pub fn inverse(&self) -> Record {
        Record { before: self.after.clone(), after: self.before.clone(), ..self.clone() }
    }

    pub fn change(&self) -> (WorkPath, ChangeKind, Option<Digest>) {
        let kind = match (&self.editor, &self.before, &self.after) {
            (Some(_), _, _) => ChangeKind::Buffer,
            (_, None, _) => ChangeKind::Created,
            (_, _, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        (self.path.clone(), kind, self.after.as_ref().map(|node| Digest::of(&node.bytes())))
    }
}

impl History {
    pub(crate) fn begin(&self, task: &Task, cause: &Cause, records: &[Record]) -> Result<i64> {
        let copies = records.iter().map(|record| record.try_map(|node| Ok(Copy::of_node(node.as_ref()))));
        let (copies, used) = (copies.collect::<Result<Vec<_>>>()?, task.workspace.revision());
        let store = &self.writer()?.store;
        store.write(Durability::Power, || {
            let kept = copies.iter().map(|record| record.try_map(|copy| store.keep(copy, Worth::Work, used)));
            let (kept, author) = (Packed(kept.collect::<Result<Vec<_>>>()?), Json(task.caller.author()));
            let values = params![task.id, author, Json(cause), now_millis() as i64, Stage::Begun as u8, kept];
            store.run("INSERT INTO intents VALUES (NULL, ?, ?, ?, ?, ?, NULL, ?)", values)?;
            Ok(store.connection.last_insert_rowid())
        })
    }

    pub(crate) fn mark(&self, id: i64, stage: Stage, problem: Option<&str>) -> Result<()> {
        let (store, update) = (&self.writer()?.store, "UPDATE intents SET stage = ?, problem = ? WHERE id = ?");
        store.write(Durability::Power, || store.run(update, params![stage as u8, problem, id]).map(drop))
    }

    /// For a transaction that was wholly taken back.
    pub(crate) fn forget(&self, id: i64) -> Result<()> {
        let store = &self.writer()?.store;
        store.write(Durability::Power, || store.run("DELETE FROM intents WHERE id = ?", [id]).map(drop))
    }

    /// The oldest first.
    pub(crate) fn intents(&self) -> Result<Vec<Intent>> {
        self.writer()?.store.intents()
    }

    pub(crate) fn records_of(&self, intent: &Intent) -> Result<Vec<Record>> {
        let store = self.reader()?;
        let load = |record: &Record<Content>| {
            record.try_map(|it| store.load(None, it).map_err(|lost| lost.into_error(&record.path)))
        };
        intent.records.iter().map(load).collect()
    }
}

impl Store {
    pub(super) fn intents(&self) -> Result<Vec<Intent>> {
        self.rows("SELECT * FROM intents ORDER BY id", [], |row| {
            let (id, call, Json(author), Json(cause), time, stage, problem, Packed(records)): (
                _,
                _,
                _,
                _,
                _,
                u8,
                _,
                _,
            ) = row.try_into()?;
            let is_it = |known: &Stage| *known as u8 == stage;
            let stage = [Stage::Begun, Stage::BuffersEdited].into_iter().find(is_it).unwrap_or(Stage::Interrupted);
            Ok(Intent { id, call, author, cause, time: i64::unsigned_abs(time), stage, problem, records })
        })
    }
}
