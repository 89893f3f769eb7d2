//! The record of each transaction. It is durable before the first byte changes, and stays as a revert point.

use pillion_workspace::node::Node;
use pillion_workspace::revision::now_millis;
use pillion_workspace::store::Durability;
use pillion_workspace::{Author, Call, ChangeKind, Result, Revision, WorkPath};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::Status;
use super::store::{Content, Packed, Store};

#[derive(Clone, Debug)]
pub struct Transaction {
    pub id: i64,
    pub tool: String,
    pub author: Author,
    pub time: u64,
    /// The commit that was checked out.
    pub head: Option<String>,
    pub stage: Stage,
    /// The revision that it made; until it is done, the one that it started from.
    pub revision: Revision,
    /// What an interrupted transaction left behind.
    pub problem: Option<String>,
    pub records: Vec<Record<Content>>,
}

/// The numbers are part of the store's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Begun = 0,
    BuffersEdited = 1,
    Done = 2,
    /// Neither completed nor wholly taken back.
    Interrupted = 3,
}

/// What a transaction does to one path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record<T = Option<Node>> {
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

impl Record<Content> {
    pub fn status(&self) -> Status {
        Status::of(self.before != Content::Absent, self.after != Content::Absent)
    }
}

impl Record {
    pub fn inverse(&self) -> Record {
        Record { before: self.after.clone(), after: self.before.clone(), ..self.clone() }
    }

    pub fn change(&self) -> (WorkPath, ChangeKind) {
        let kind = match (&self.editor, &self.before, &self.after) {
            (Some(_), _, _) => ChangeKind::Buffer,
            (_, None, _) => ChangeKind::Created,
            (_, _, None) => ChangeKind::Deleted,
            _ => ChangeKind::Modified,
        };
        (self.path.clone(), kind)
    }
}

impl Store {
    pub fn begin(&self, call: &Call, head: Option<String>, records: &[Record]) -> Result<i64> {
        self.write(Durability::Power, || {
            let kept = records.iter().map(|record| record.try_map(|node| self.keep(node.as_ref())));
            let kept = Packed(kept.collect::<Result<Vec<_>>>()?);
            let (author, time, revision) = (call.caller.author(), now_millis() as i64, call.workspace.revision());
            self.connection.execute(
                "INSERT INTO transactions VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
                params![call.id, call.tool, author, time, head, Stage::Begun as u8, revision, kept],
            )?;
            Ok(self.connection.last_insert_rowid())
        })
    }

    pub fn mark(&self, id: i64, stage: Stage, revision: Revision, problem: Option<&str>) -> Result<()> {
        let update = "UPDATE transactions SET stage = ?, revision = ?, problem = ? WHERE id = ?";
        self.write(Durability::Power, || {
            self.connection.execute(update, params![stage as u8, revision, problem, id])?;
            Ok(())
        })
    }

    /// Notes that a transaction is written. Should [`Store::close`] fail, as on a full disk, the journal's next reader
    /// tries again, so a write that was reported is never mistaken for one that a crash interrupted.
    pub fn written(&self, id: i64, revision: Revision) {
        self.unclosed.borrow_mut().push((id, revision));
    }

    pub fn close(&self) -> Result<()> {
        let mut unclosed = self.unclosed.borrow_mut();
        while let Some((id, revision)) = unclosed.last().copied() {
            self.mark(id, Stage::Done, revision, None)?;
            unclosed.pop();
        }
        Ok(())
    }

    /// For a transaction that was wholly taken back.
    pub fn forget(&self, id: i64) -> Result<()> {
        self.write(Durability::Power, || {
            self.connection.execute("DELETE FROM transactions WHERE id = ?", [id])?;
            Ok(())
        })
    }

    pub fn unfinished(&self) -> Result<Vec<Transaction>> {
        self.transactions("stage < ?", [Stage::Done as u8])
    }

    pub fn transaction_of(&self, call: &Call) -> Result<Option<Transaction>> {
        Ok(self.transactions("call = ? AND call != ''", [&call.id])?.pop())
    }

    /// At whatever stage.
    pub fn latest_transaction(&self) -> Result<Option<Transaction>> {
        Ok(self.transactions("id = (SELECT max(id) FROM transactions)", [])?.pop())
    }

    /// The oldest first.
    pub fn transactions_since(&self, revision: Revision) -> Result<Vec<Transaction>> {
        self.transactions("stage = ? AND revision > ?", params![Stage::Done as u8, revision])
    }

    /// The oldest first.
    pub fn last_transactions(&self, count: usize) -> Result<Vec<Transaction>> {
        let newest = "id IN (SELECT id FROM transactions WHERE stage = ? ORDER BY revision DESC LIMIT ?)";
        self.transactions(newest, params![Stage::Done as u8, count as i64])
    }

    pub(super) fn transactions(&self, filter: &str, parameters: impl rusqlite::Params) -> Result<Vec<Transaction>> {
        self.close()?;
        let columns = "id, tool, author, time, head, stage, revision, problem, records";
        self.rows(&format!("SELECT {columns} FROM transactions WHERE {filter} ORDER BY id"), parameters, |row| {
            let stage = row.get::<_, u8>(5)?;
            let stages = [Stage::Begun, Stage::BuffersEdited, Stage::Done];
            Ok(Transaction {
                id: row.get(0)?,
                tool: row.get(1)?,
                author: row.get(2)?,
                time: row.get::<_, i64>(3)? as u64,
                head: row.get(4)?,
                stage: stages.into_iter().find(|known| *known as u8 == stage).unwrap_or(Stage::Interrupted),
                revision: row.get(6)?,
                problem: row.get(7)?,
                records: row.get::<_, Packed<_>>(8)?.0,
            })
        })
    }
}
