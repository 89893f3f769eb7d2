//! Keeps the store within its age and its quota. Bulk goes first, and checkpoints and source text last.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use pillion_workspace::revision::now_millis;
use pillion_workspace::store::Durability;
use pillion_workspace::{Result, Revision, WorkPath};
use rusqlite::params;

use super::History;
use super::content::{Content, Worth};
use super::past::Row;
use super::store::{Packed, Store};

pub const KEPT_DAYS: u64 = 14;
const DAY_MILLIS: u64 = 24 * 60 * 60 * 1000;

/// A sync may have to wait for this many copies to be deleted.
const BATCH_COPIES: usize = 64;

/// Where the files as they are fill the room for bulk, a long search for some to evict is not made at each revision.
const LONG_PRUNING: Duration = Duration::from_millis(200);
const BULK_RETRY: Duration = Duration::from_secs(60);

type Keys = HashSet<Vec<u8>>;

/// Who needs which copies.
#[derive(Default)]
struct Needs {
    /// The files as they are, and the latest transaction. These never go.
    present: Keys,
    checkpoints: Keys,
    log: Keys,
}

impl History {
    pub(super) fn prune(&self) -> Result<()> {
        let older_than = |days: u64| now_millis().saturating_sub(days * DAY_MILLIS) as i64;
        let (is_aged, is_full) = {
            let store = &self.writer()?.store;
            let oldest = "SELECT time FROM revisions WHERE revision > (SELECT revision FROM horizon) LIMIT 1";
            // A day's grace saves pruning at each write.
            let is_aged = store.value::<i64>(oldest, [])?.is_some_and(|time| time < older_than(KEPT_DAYS + 1));
            let is_bulk_due = self.bulk_stayed.lock().is_none_or(|since| since.elapsed() > BULK_RETRY);
            (is_aged, store.size()? > self.quota() || is_bulk_due && store.bulk_size()? >= self.quota() / 2)
        };
        if !is_aged && !is_full {
            return Ok(());
        }
        let (reader, began) = (self.reader()?, Instant::now());
        if is_aged {
            let expired = "SELECT max(revision) FROM revisions WHERE time < ?";
            self.drop_until(reader.value(expired, [older_than(KEPT_DAYS)])?.unwrap_or_default())?;
        }
        while self.evict(&reader)? {
            let (horizon, needed) = (reader.horizon()?, reader.latest_transaction()?.unwrap_or(reader.latest()?));
            let Some(span) = needed.0.checked_sub(horizon.0 + 1).filter(|span| *span > 0) else { break };
            self.drop_until(Revision(horizon.0 + span.div_ceil(4)))?;
        }
        *self.bulk_stayed.lock() =
            (began.elapsed() > LONG_PRUNING && reader.bulk_size()? >= self.quota() / 2).then_some(began);
        Ok(())
    }

    /// Deletes the copies that nothing needs, then others until there is room. True when that was not enough.
    fn evict(&self, reader: &Store) -> Result<bool> {
        let (latest, needs, quota) = (reader.latest()?, reader.needs()?, self.quota());
        // What the newest revision uses may be in a transaction that began after the needs were read.
        let query = "SELECT key, size, worth FROM copies WHERE used < ? ORDER BY used";
        let mut copies = reader.rows(query, [latest], |row| <(Vec<u8>, i64, u8)>::try_from(row))?;
        copies.retain(|(key, _, worth)| {
            !needs.present.contains(key) && (*worth == Worth::Bulk as u8 || !needs.checkpoints.contains(key))
        });
        // Or old checkpoints that fill the store would cost an edit of a moment ago its undo.
        let mut room = (quota / 8) as i64;
        copies.reverse();
        copies.retain(|(key, size, worth)| {
            let is_text = *worth != Worth::Bulk as u8 && needs.log.contains(key);
            room -= if is_text { *size } else { 0 };
            !is_text || room < 0
        });
        copies.reverse();
        copies.sort_by_key(|(key, _, worth)| (needs.log.contains(key), *worth, needs.checkpoints.contains(key)));
        let excess = |size: u64, limit: u64| if size >= limit { (size - limit / 4 * 3) as i64 } else { 0 };
        let (mut in_all, mut in_bulk) = (excess(reader.size()?, quota), excess(reader.bulk_size()?, quota / 2));
        copies.retain(|(key, size, worth)| {
            let is_bulk = *worth == Worth::Bulk as u8;
            let goes = !needs.log.contains(key) || in_all > 0 || is_bulk && in_bulk > 0;
            if goes {
                (in_all, in_bulk) = (in_all - size, in_bulk - if is_bulk { *size } else { 0 });
            }
            goes
        });
        for copies in copies.chunks(BATCH_COPIES) {
            let store = &self.writer()?.store;
            store.write(Durability::Process, || {
                for (key, ..) in copies {
                    if store.run("DELETE FROM copies WHERE key = ? AND used < ?", params![key, latest])? > 0 {
                        store.run("DELETE FROM blobs WHERE digest = ?", [key])?;
                    }
                }
                Ok(())
            })?;
        }
        // Giving up the past makes no room where the files themselves fill the store.
        let present = reader.rows("SELECT key, size FROM copies", [], |row| <(Vec<u8>, i64)>::try_from(row))?;
        let present: i64 = present.iter().filter(|(key, _)| needs.present.contains(key)).map(|(_, size)| size).sum();
        Ok(reader.size()? > quota.max(present as u64 * 2))
    }

    /// Makes `horizon` the oldest revision that can be gone back to.
    fn drop_until(&self, horizon: Revision) -> Result<()> {
        const DROPS: &[&str] = &[
            "UPDATE horizon SET revision = ?",
            "DELETE FROM changes WHERE revision <= ?",
            "DELETE FROM revisions WHERE revision < ?",
            "DELETE FROM checkpoints WHERE revision < ?",
            "DELETE FROM hidden WHERE until < ?",
            "DELETE FROM intents WHERE stage = 3 AND time < (SELECT time FROM revisions WHERE revision = ?)",
        ];
        let store = &self.writer()?.store;
        store.write(Durability::Process, || {
            DROPS.iter().try_for_each(|statement| store.run(statement, [horizon]).map(drop))
        })
    }
}

impl Store {
    /// The bytes in use. Freed pages are used again, so the file itself does not shrink.
    pub fn size(&self) -> Result<u64> {
        let pragma = |name| self.connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        Ok(((pragma("page_count")? - pragma("freelist_count")?) * pragma("page_size")?) as u64)
    }

    pub fn bulk_size(&self) -> Result<u64> {
        let size: Option<i64> = self.value("SELECT coalesce(sum(size), 0) FROM copies WHERE worth = 0", [])?;
        Ok(size.unwrap_or_default() as u64)
    }

    fn latest_transaction(&self) -> Result<Option<Revision>> {
        self.value("SELECT revision FROM revisions WHERE call IS NOT NULL ORDER BY revision DESC LIMIT 1", [])
    }

    fn needs(&self) -> Result<Needs> {
        let mut needs = Needs::default();
        let add = |keys: &mut Keys, content: &Content| keys.extend(content.key().map(<[u8]>::to_vec));
        let current = "SELECT content FROM files WHERE content IS NOT NULL UNION ALL SELECT content FROM unsaved";
        self.rows(current, [], |row| row.get(0).map(|Packed(content)| add(&mut needs.present, &content)))?;
        for record in self.intents()?.iter().flat_map(|intent| &intent.records) {
            [&record.before, &record.after].into_iter().for_each(|content| add(&mut needs.present, content));
        }
        let checkpoints: Vec<Revision> =
            self.rows("SELECT revision FROM checkpoints ORDER BY 1", [], |row| row.get(0))?;
        let (latest, mut previous) = (self.latest_transaction()?, None::<(WorkPath, u8, Revision)>);
        self.rows("SELECT path, layer, revision, change FROM changes ORDER BY 1, 2, 3", [], |row| {
            let (path, layer, revision, Packed(Row { before, after, .. })) = row.try_into()?;
            let since = previous.take().filter(|it| it.0 == path && it.1 == layer).map_or(Revision(0), |it| it.2);
            let next_checkpoint = checkpoints.get(checkpoints.partition_point(|checkpoint| *checkpoint < since));
            if next_checkpoint.is_some_and(|checkpoint| *checkpoint < revision) {
                add(&mut needs.checkpoints, &before);
            }
            let keys = if Some(revision) == latest { &mut needs.present } else { &mut needs.log };
            [before, after].iter().for_each(|content| add(keys, content));
            previous = Some((path, layer, revision));
            Ok(())
        })?;
        Ok(needs)
    }
}
