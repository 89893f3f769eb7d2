//! Converts the first format, which kept transactions and snapshots in history.db, and revisions in revisions.db.
//!
//! It is one SQLite transaction, so a kill leaves the old format whole. revisions.db is only read, and then deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use pillion_os::FileStamp;
use pillion_workspace::files::{Entry, birth_of};
use pillion_workspace::{Author, Cause, Change, ChangeKind, Result, Revision, Root, WorkPath};
use rusqlite::{Connection, OpenFlags, params};
use serde::Deserialize;

use super::content::Content;
use super::intent::Record;
use super::past::{Layer, Row};
use super::store::{Json, Packed, Store};

const CLOSING: &str = "
    INSERT INTO intents SELECT
        id, call, author, json_object('kind', 'edit', 'tool', tool, 'summary', tool), time, stage, problem, records
        FROM transactions WHERE stage != 2;
    DROP TABLE transactions; DROP TABLE snapshots; DROP TABLE versions; DROP TABLE postponed;
";

/// What a path held, from one snapshot until its next version.
#[derive(Deserialize)]
struct Version {
    disk: Content,
    unsaved: Option<Content>,
    stamp: Option<FileStamp>,
}

/// At one revision these come in this order.
enum Event {
    Written(Record<Content>),
    Observed(ChangeKind),
    Snapshot(Version),
}

/// What revisions.db held.
#[derive(Default)]
struct Revisions {
    changes: Vec<Change>,
    entries: BTreeMap<WorkPath, Entry>,
}

/// One path's rows, as its events are taken in.
struct Timeline {
    rows: BTreeMap<(Revision, Layer), Row>,
    disk: Content,
    unsaved: Content,
    stamp: Option<FileStamp>,
    /// The row on the disk that no snapshot has followed yet.
    open: Option<Revision>,
}

pub fn open_migrating(file: &Path, root: &Root) -> Result<Store> {
    let revisions = file.with_file_name("revisions.db");
    let store = Store::open(file, &|connection, format| match format {
        1 => convert(connection, root, read_revisions(&revisions).unwrap_or_default()),
        _ => Ok(()),
    })?;
    for extension in ["db", "db-wal", "db-shm"] {
        let _ = std::fs::remove_file(revisions.with_extension(extension));
    }
    Ok(store)
}

/// Checkpoints and transactions never needed it, so they are converted even when it is gone or damaged.
fn read_revisions(file: &Path) -> rusqlite::Result<Revisions> {
    let store = Connection::open_with_flags(file, OpenFlags::SQLITE_OPEN_READ_WRITE)?;
    let changes =
        rows(&store, "SELECT change FROM changes ORDER BY revision")?.into_iter().map(|(Json(change),)| change);
    let entries = rows(&store, "SELECT path, entry FROM files")?.into_iter().map(|(path, Packed(entry))| (path, entry));
    Ok(Revisions { changes: changes.collect(), entries: entries.collect() })
}

fn convert(store: &Connection, root: &Root, Revisions { changes, mut entries }: Revisions) -> rusqlite::Result<()> {
    let mut events = BTreeMap::<WorkPath, Vec<(Revision, Event)>>::new();
    let put = "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET head = coalesce(head, excluded.head)";
    let (mut put, mut transactions) = (store.prepare(put)?, BTreeSet::new());
    let done = "SELECT revision, time, author, tool, head, call, records FROM transactions WHERE stage = 2";
    type Done = (Revision, i64, String, String, Option<String>, String, Packed<Vec<Record<Content>>>);
    for (revision, time, author, tool, head, call, Packed(records)) in rows::<Done>(store, done)? {
        let summary = tool.clone();
        let cause =
            if tool == "revert" { Cause::Revert { summary, turn: None } } else { Cause::Edit { tool, summary } };
        put.execute(params![revision, time, author, Json(cause), head, call])?;
        transactions.insert(revision);
        records
            .into_iter()
            .for_each(|it| events.entry(it.path.clone()).or_default().push((revision, Event::Written(it))));
    }
    let last_known = changes.last().map_or(Revision(0), |change| change.revision);
    for Change { revision, author, time, files, .. } in
        changes.into_iter().filter(|it| !transactions.contains(&it.revision))
    {
        let is_typing = !files.is_empty() && files.iter().all(|(_, kind)| *kind == ChangeKind::Buffer);
        let is_save = matches!(author, Author::Editor { .. });
        let cause = if is_typing {
            Cause::Typing
        } else if is_save {
            Cause::Save
        } else {
            Cause::Unknown
        };
        put.execute(params![revision, time as i64, Json(author), Json(cause), None::<String>, None::<String>])?;
        // What appeared as an ignore file changed may have been there all along.
        let has_rules =
            files.iter().any(|(path, kind)| path.file_name().ends_with("ignore") && *kind != ChangeKind::Created);
        for (path, kind) in files.into_iter().filter(|(_, kind)| *kind != ChangeKind::Buffer) {
            let kind = if has_rules && kind == ChangeKind::Created { ChangeKind::Unignored } else { kind };
            events.entry(path).or_default().push((revision, Event::Observed(kind)));
        }
    }
    let snapshots = rows::<(Revision, i64, Option<String>)>(store, "SELECT * FROM snapshots ORDER BY revision")?;
    for (revision, time, head) in &snapshots {
        put.execute(params![revision, time, Json(Author::Outside), Json(Cause::Unknown), head, None::<String>])?;
    }
    for (path, revision, Packed(version)) in rows::<(WorkPath, Revision, _)>(store, "SELECT * FROM versions")? {
        events.entry(path).or_default().push((revision, Event::Snapshot(version)));
    }
    let inherit = "UPDATE revisions AS own SET head = (SELECT head FROM snapshots WHERE revision <= own.revision
        ORDER BY revision DESC LIMIT 1) WHERE head IS NULL";
    store.execute(inherit, [])?;

    let first = snapshots.first().map(|(revision, ..)| *revision);
    let has_inventory = snapshots.last().is_none_or(|(revision, ..)| *revision <= last_known);
    entries.retain(|_, _| has_inventory);
    let mut add_file = store.prepare("INSERT INTO files VALUES (?, ?, ?)")?;
    for (path, mut events) in events {
        events.sort_by_key(|(revision, _)| *revision);
        let timeline = Timeline::of(events, first, birth_of(&root.join(&path)));
        for ((revision, layer), row) in &timeline.rows {
            store.prepare_cached("INSERT INTO changes VALUES (?, ?, ?, ?)")?.execute(params![
                revision,
                path,
                *layer as u8,
                Packed(row)
            ])?;
        }
        let contents = timeline.rows.values().flat_map(|row| [&row.before, &row.after]).chain([&timeline.disk]);
        for content in contents.filter(|content| matches!(content, Content::Git { .. })) {
            store.prepare_cached("INSERT OR IGNORE INTO borrowed VALUES (?, ?, ?)")?.execute(params![
                content.key(),
                path,
                Packed(content)
            ])?;
        }
        let from_stamp =
            |stamp| Entry::of_stamp(stamp, timeline.disk.mode(), matches!(timeline.disk, Content::Link(_)));
        if let Some(entry) = entries.remove(&path).or(timeline.stamp.filter(|_| !has_inventory).map(from_stamp)) {
            let content = Some(&timeline.disk).filter(|content| content.is_known() && **content != Content::Absent);
            add_file.execute(params![path, Packed(entry), content.map(Packed)])?;
        }
        if timeline.unsaved != Content::Absent {
            store.execute("INSERT INTO unsaved VALUES (?, ?)", params![path, Packed(&timeline.unsaved)])?;
        }
    }
    for (path, entry) in entries {
        add_file.execute(params![path, Packed(entry), None::<Vec<u8>>])?;
    }
    store.execute_batch(CLOSING)
}

impl Timeline {
    /// `first` is the oldest snapshot, which lists every file.
    fn of(events: Vec<(Revision, Event)>, first: Option<Revision>, born: Option<u64>) -> Timeline {
        let is_in_first =
            |(revision, event): &(Revision, Event)| matches!(event, Event::Snapshot(_)) && Some(*revision) <= first;
        let is_later = events.first().is_some_and(|(revision, _)| first.is_some_and(|first| *revision > first));
        let disk = if is_later && !events.iter().any(is_in_first) { Content::Absent } else { Content::NotKept };
        let mut timeline = Timeline { rows: BTreeMap::new(), disk, unsaved: Content::Absent, stamp: None, open: None };
        for (revision, event) in events {
            match event {
                Event::Written(record) => timeline.written(revision, record),
                Event::Observed(kind) => timeline.observed(revision, kind, born),
                Event::Snapshot(version) => timeline.snapshot(revision, version, Some(revision) <= first),
            }
        }
        timeline
    }

    fn written(&mut self, revision: Revision, record: Record<Content>) {
        let (layer, row) = Row::written(record);
        if layer == Layer::Buffer {
            self.unsaved = row.after.clone();
        } else {
            self.learn(row.before.clone());
            (self.disk, self.open) = (row.after.clone(), Some(revision));
        }
        self.rows.insert((revision, layer), row);
    }

    fn observed(&mut self, revision: Revision, kind: ChangeKind, born: Option<u64>) {
        let (before, after) = match (kind, std::mem::replace(&mut self.disk, Content::NotKept)) {
            (ChangeKind::Unignored, _) | (ChangeKind::Created, Content::Ignored) => {
                (Content::Ignored, Content::NotKept)
            }
            (ChangeKind::Created, _) => (Content::Absent, Content::NotKept),
            (ChangeKind::Deleted, before) => (before, Content::Absent),
            (ChangeKind::Ignored, before) => (before, Content::Ignored),
            (_, Content::Absent) => (Content::NotKept, Content::NotKept),
            (_, before) => (before, Content::NotKept),
        };
        (self.disk, self.open) = (after.clone(), Some(revision));
        let born = born.filter(|_| kind == ChangeKind::Created);
        self.rows.insert((revision, Layer::Disk), Row { born, ..Row::observed(kind, before, after) });
    }

    fn snapshot(&mut self, revision: Revision, version: Version, is_first: bool) {
        let unsaved = version.unsaved.unwrap_or(Content::Absent);
        let before = std::mem::replace(&mut self.unsaved, unsaved.clone());
        if before != unsaved && !is_first {
            self.rows.entry((revision, Layer::Buffer)).or_insert(Row::observed(ChangeKind::Buffer, before, unsaved));
        }
        // Where the record of revisions was lost, only a snapshot shows a change.
        let is_unexplained = self.open.is_none() && !is_first && self.disk != version.disk && version.disk.is_known();
        if is_unexplained {
            let kind = match (&self.disk, &version.disk) {
                (Content::Ignored, _) => ChangeKind::Unignored,
                (Content::Absent, _) => ChangeKind::Created,
                (_, Content::Absent) => ChangeKind::Deleted,
                _ => ChangeKind::Modified,
            };
            self.rows.insert((revision, Layer::Disk), Row::observed(kind, self.disk.clone(), version.disk.clone()));
        }
        self.learn(version.disk.clone());
        (self.disk, self.stamp, self.open) = (version.disk, version.stamp, None);
    }

    /// The last change on the disk turns out to have left this.
    fn learn(&mut self, content: Content) {
        let last = self.open.and_then(|revision| self.rows.get_mut(&(revision, Layer::Disk)));
        last.filter(|row| row.after == Content::NotKept).into_iter().for_each(|row| row.after = content.clone());
    }
}

fn rows<T: for<'a> TryFrom<&'a rusqlite::Row<'a>, Error = rusqlite::Error>>(
    store: &Connection,
    query: &str,
) -> rusqlite::Result<Vec<T>> {
    store.prepare(query)?.query_map([], |row| row.try_into())?.collect()
}
