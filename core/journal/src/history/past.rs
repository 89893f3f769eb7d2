//! Reads the log: which revisions there were, what each did to a path, and what a path held at one.

use std::sync::Arc;

use pillion_os::FileStamp;
use pillion_workspace::content::FileContent;
use pillion_workspace::file_state::FileState;
use pillion_workspace::git::Git;
use pillion_workspace::{Author, Cause, ChangeKind, Error, Result, Revision, Task, WorkPath, Workspace};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::content::{Content, Lost};
use super::intent::Record;
use super::store::{Json, Packed, Store};
use super::{History, KEPT_DAYS, Status};

/// The log up to one revision. It belongs to one thread.
pub struct Past {
    pub workspace: Arc<Workspace>,
    pub now: Revision,
    pub git: Option<Git>,
    pub(super) store: Store,
}

/// A revision or a checkpoint.
#[derive(Clone, Debug)]
pub struct Point {
    /// `r7` or `c2`.
    pub name: String,
    pub revision: Revision,
    pub is_checkpoint: bool,
    /// Milliseconds since 1970.
    pub time: u64,
    pub head: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogEntry {
    pub revision: Revision,
    pub time: u64,
    pub author: Author,
    pub cause: Cause,
    /// The commit that was checked out.
    pub head: Option<String>,
}

/// The numbers are part of the store's format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Disk = 0,
    /// The unsaved text, which is absent while there is none.
    Buffer = 1,
}

/// What a revision did to a path. The order of the fields is part of the store's format.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Row {
    pub kind: ChangeKind,
    pub before: Content,
    pub after: Content,
    /// A transaction wrote it.
    pub is_written: bool,
    /// The outermost folder that a transaction made or removed with the file.
    pub folder: Option<WorkPath>,
    /// When a file that appeared here was made, unless a listed file was moved.
    pub born: Option<u64>,
    /// Of the file before, while that may yet be copied.
    pub replaced: Option<FileStamp>,
}

#[derive(Clone, Debug)]
pub struct FileChange {
    pub entry: Arc<LogEntry>,
    pub path: WorkPath,
    pub layer: Layer,
    pub row: Row,
}

type Rows = Vec<(WorkPath, Layer, Row)>;

impl History {
    /// As of the last sync.
    pub fn past(&self, task: &Task) -> Result<Past> {
        Ok(Past {
            now: task.workspace.revision(),
            store: self.reader()?,
            workspace: task.workspace.clone(),
            git: task.git(),
        })
    }

    /// What the transaction of this call wrote, if it was made.
    pub(crate) fn of_call(&self, task: &Task) -> Result<Vec<FileChange>> {
        let query = "SELECT revision FROM revisions WHERE call = ?";
        let Some(revision) = self.writer()?.store.value::<Revision>(query, [&task.id])? else { return Ok(Vec::new()) };
        let mut changes = Past { now: revision, ..self.past(task)? }.changes(Revision(revision.0 - 1), revision)?;
        changes.retain(|change| change.row.is_written);
        Ok(changes)
    }
}

impl Past {
    /// A checkpoint or a revision. None when `name` is written like neither.
    pub fn named(&self, name: &str) -> Result<Option<Point>> {
        let name = name.trim();
        let Some(number) = name.strip_prefix('c').and_then(|digits| digits.parse::<i64>().ok()) else {
            return name.parse().ok().map(|revision| self.at(revision)).transpose();
        };
        let checkpoint = self.store.checkpoints("number = ?", [number])?.pop().ok_or_else(|| {
            Error::not_found(format!(
                "there is no checkpoint {name}, or it has expired. `revert` with no id lists them."
            ))
        })?;
        let (name, revision, time, head) = (checkpoint.id, checkpoint.revision, checkpoint.time, checkpoint.head);
        Ok(Some(Point { name, revision, is_checkpoint: true, time, head }))
    }

    pub fn at(&self, revision: Revision) -> Result<Point> {
        if revision > self.now || revision == Revision(0) {
            return Err(Error::not_found(format!(
                "there is no {revision}: the revisions run from r1 to {}.",
                self.now
            )));
        } else if revision < self.store.horizon()? {
            return Err(Error::not_found(format!(
                "{revision} is no longer kept, as history lasts {KEPT_DAYS} days within its quota. `log` lists what is."
            )));
        }
        let entry = self.store.entries("revision <= ? ORDER BY revision DESC LIMIT 1", [revision])?.pop();
        let (time, head) = entry.map(|entry| (entry.time, entry.head)).unwrap_or_default();
        Ok(Point { name: revision.to_string(), revision, is_checkpoint: false, time, head })
    }

    pub fn oldest(&self) -> Result<Point> {
        self.at(self.store.horizon()?.max(Revision(1)))
    }

    /// In order of revision.
    pub fn changes(&self, after: Revision, until: Revision) -> Result<Vec<FileChange>> {
        let changes = self.store.log(after, until.min(self.now))?.into_iter().flat_map(|(entry, rows)| {
            let entry = Arc::new(entry);
            rows.into_iter().map(move |(path, layer, row)| FileChange { entry: entry.clone(), path, layer, row })
        });
        Ok(changes.collect())
    }

    /// The revisions that `wants` takes, each with its changes at or under `folder`. The newest come first.
    pub fn log(
        &self,
        folder: &WorkPath,
        limit: usize,
        wants: impl Fn(&LogEntry) -> bool,
    ) -> Result<Vec<Vec<FileChange>>> {
        const STEP: u64 = 200;
        let (mut found, mut end, horizon) = (Vec::new(), self.now, self.store.horizon()?);
        while found.len() < limit && end > horizon {
            let start = Revision(end.0.saturating_sub(STEP)).max(horizon);
            let entries = self.store.entries("revision > ? AND revision <= ? ORDER BY revision DESC", [start, end])?;
            for entry in entries.into_iter().filter(&wants).map(Arc::new) {
                let rows = self.store.rows_under(entry.revision, folder)?.into_iter();
                let changes = rows.map(|(path, layer, row)| FileChange { entry: entry.clone(), path, layer, row });
                found.extend(Some(Vec::from_iter(changes.filter(FileChange::is_shown))).filter(|it| !it.is_empty()));
                if found.len() == limit {
                    break;
                }
            }
            end = start;
        }
        Ok(found)
    }

    pub fn load(&self, content: &Content) -> Result<Option<FileContent>, Lost> {
        self.store.load(self.git.as_ref(), content)
    }

    /// None while it is as it is now.
    pub fn content_at(&self, path: &WorkPath, layer: Layer, revision: Revision) -> Result<Option<Content>> {
        let next = "SELECT change FROM changes WHERE path = ? AND layer = ? AND revision > ? ORDER BY revision LIMIT 1";
        Ok(self.store.value(next, params![path, layer as u8, revision])?.map(|Packed(Row { before, .. })| before))
    }

    /// The unsaved text at a revision.
    pub fn unsaved_at(&self, path: &WorkPath, revision: Revision) -> Result<Content> {
        let known = self.content_at(path, Layer::Buffer, revision)?;
        Ok(if known.is_some() { known } else { self.store.current(path, Layer::Buffer)? }.unwrap_or(Content::Absent))
    }

    /// What an agent saw at a path: its unsaved text, or else the file.
    pub fn node_at(&self, path: &WorkPath, revision: Revision) -> Result<Result<Option<FileContent>, Lost>> {
        Ok(match (self.unsaved_at(path, revision)?, self.content_at(path, Layer::Disk, revision)?) {
            (Content::Absent, Some(content)) => self.load(&content),
            (Content::Absent, None) => {
                let stored = self.store.current(path, Layer::Disk)?.and_then(|content| self.load(&content).ok());
                let on_disk = || {
                    FileState::read_displaced(&self.workspace, path).map(|seen| seen.disk).map_err(|_| Lost::NotKept)
                };
                stored.map_or_else(on_disk, Ok)
            }
            (unsaved, _) => self.load(&unsaved),
        })
    }

    /// Whether the path, or a folder around it, was ignored or unreadable at this revision or a later one.
    pub fn was_hidden(&self, path: &WorkPath, revision: Revision) -> Result<bool> {
        let query = "SELECT 1 FROM hidden WHERE path = ? AND (until IS NULL OR until >= ?)";
        for path in path.and_above() {
            if self.store.value::<bool>(query, params![path, revision])?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the log has a change to the file at this revision or before it.
    pub fn was_changed_by(&self, path: &WorkPath, revision: Revision) -> Result<bool> {
        let query = "SELECT 1 FROM changes WHERE path = ? AND layer = 0 AND revision <= ? LIMIT 1";
        Ok(self.store.value::<bool>(query, params![path, revision])?.is_some())
    }

    pub fn record(&self, change: &FileChange) -> Result<Record> {
        let load = |content| self.load(content).map_err(|lost| lost.into_error(&change.path));
        let editor = (change.layer == Layer::Buffer).then(|| "an editor".to_owned());
        let (before, after) = (load(&change.row.before)?, load(&change.row.after)?);
        Ok(Record { path: change.path.clone(), editor, before, after, folder: change.row.folder.clone() })
    }
}

impl FileChange {
    pub fn status(&self) -> Status {
        Status::of(self.row.before != Content::Absent, self.row.after != Content::Absent)
    }

    /// False for typing, for a change of ignore rules alone, and for a file that was written with the same bytes.
    pub fn is_shown(&self) -> bool {
        let is_same = self.row.before == self.row.after && self.row.before.is_known();
        self.is_authored() && (self.layer == Layer::Disk || self.row.is_written) && !is_same
    }

    /// False for a file that only came into view, or left it.
    pub fn is_authored(&self) -> bool {
        !matches!(self.row.kind, ChangeKind::Ignored | ChangeKind::Unignored)
    }

    /// A row that a migration found beside a transaction is not its author's.
    pub fn author(&self) -> &Author {
        if self.entry.cause.is_transaction() && !self.row.is_written { &Author::Outside } else { &self.entry.author }
    }
}

impl Row {
    pub(super) fn observed(kind: ChangeKind, before: Content, after: Content) -> Row {
        Row { kind, before, after, is_written: false, folder: None, born: None, replaced: None }
    }

    pub(super) fn written(Record { editor, before, after, folder, .. }: Record<Content>) -> (Layer, Row) {
        let (layer, kind) = match (editor, &before, &after) {
            (Some(_), ..) => (Layer::Buffer, ChangeKind::Buffer),
            (_, Content::Absent, _) => (Layer::Disk, ChangeKind::Created),
            (_, _, Content::Absent) => (Layer::Disk, ChangeKind::Deleted),
            _ => (Layer::Disk, ChangeKind::Modified),
        };
        (layer, Row { is_written: true, folder, ..Row::observed(kind, before, after) })
    }
}

impl Store {
    pub fn latest(&self) -> Result<Revision> {
        Ok(self.value("SELECT coalesce(max(revision), 0) FROM revisions", [])?.unwrap_or_default())
    }

    /// The oldest revision that can still be gone back to.
    pub fn horizon(&self) -> Result<Revision> {
        Ok(self.value("SELECT revision FROM horizon", [])?.unwrap_or_default())
    }

    /// None for a file that is not listed, not copied yet, or not unsaved.
    pub fn current(&self, path: &WorkPath, layer: Layer) -> Result<Option<Content>> {
        let table = if layer == Layer::Disk { "files" } else { "unsaved" };
        let query = format!("SELECT content FROM {table} WHERE path = ? AND content IS NOT NULL");
        Ok(self.value(&query, [path])?.map(|Packed(content)| content))
    }

    /// Each revision with its rows, in order of path and layer.
    pub fn log(&self, after: Revision, until: Revision) -> Result<Vec<(LogEntry, Rows)>> {
        let range = "revision > max(?1, (SELECT revision FROM horizon)) AND revision <= ?2";
        let entries = self.entries(&format!("{range} ORDER BY revision"), [after, until])?;
        let rows =
            self.rows(&format!("SELECT * FROM changes WHERE {range} ORDER BY 1, 2, 3"), [after, until], |row| {
                let (revision, path, is_buffer, Packed(row)): (Revision, _, bool, _) = row.try_into()?;
                Ok((revision, (path, if is_buffer { Layer::Buffer } else { Layer::Disk }, row)))
            })?;
        let mut rows = rows.into_iter().peekable();
        let with_rows = |entry: LogEntry| {
            let own = std::iter::from_fn(|| rows.next_if(|(revision, _)| *revision == entry.revision));
            let own = own.map(|(_, row)| row).collect();
            (entry, own)
        };
        Ok(entries.into_iter().map(with_rows).collect())
    }

    fn rows_under(&self, revision: Revision, folder: &WorkPath) -> Result<Rows> {
        // `0` follows `/`, and a blob follows every text.
        let query = "SELECT path, layer, change FROM changes
            WHERE revision = ? AND path >= ? AND path < coalesce(?, x'') ORDER BY 1, 2";
        let end = (!folder.is_root()).then(|| format!("{folder}0"));
        let mut rows = self.rows(query, params![revision, folder, end], |row| {
            let (path, is_buffer, Packed(row)): (WorkPath, bool, _) = row.try_into()?;
            Ok((path, if is_buffer { Layer::Buffer } else { Layer::Disk }, row))
        })?;
        rows.retain(|(path, ..)| path.is_within(folder));
        Ok(rows)
    }

    /// The newest first, on the disk.
    pub fn last_rows(&self, path: &WorkPath, count: i64) -> Result<Vec<(Revision, Row)>> {
        let query = "SELECT revision, change FROM changes WHERE path = ? AND layer = 0 ORDER BY revision DESC LIMIT ?";
        self.rows(query, params![path, count], |row| Ok((row.get(0)?, row.get::<_, Packed<Row>>(1)?.0)))
    }

    /// A transaction's own row for the path stays.
    pub fn add_row(&self, revision: Revision, path: &WorkPath, layer: Layer, row: &Row) -> Result<()> {
        self.run("INSERT OR IGNORE INTO changes VALUES (?, ?, ?, ?)", params![revision, path, layer as u8, Packed(row)])
            .map(drop)
    }

    pub fn replace_row(&self, revision: Revision, path: &WorkPath, layer: Layer, row: &Row) -> Result<()> {
        self.run("REPLACE INTO changes VALUES (?, ?, ?, ?)", params![revision, path, layer as u8, Packed(row)])
            .map(drop)
    }

    fn entries(&self, filter: &str, parameters: impl rusqlite::Params) -> Result<Vec<LogEntry>> {
        self.rows(
            &format!("SELECT revision, time, author, cause, head FROM revisions WHERE {filter}"),
            parameters,
            |row| {
                let (revision, time, Json(author), Json(cause), head) = row.try_into()?;
                Ok(LogEntry { revision, time: i64::unsigned_abs(time), author, cause, head })
            },
        )
    }
}
