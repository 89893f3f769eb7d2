//! Keeps the store within its age and its quota, by dropping the oldest history first.

use std::collections::HashSet;

use pillion_workspace::revision::now_millis;
use pillion_workspace::store::Durability;
use pillion_workspace::{Call, Result, Revision};

use super::snapshot::Version;
use super::store::{Content, Packed, Store};

/// Git keeps an unreferenced blob this long too.
pub const KEPT_DAYS: u64 = 14;
const DAY_MILLIS: u64 = 24 * 60 * 60 * 1000;
const DEFAULT_QUOTA_MIB: u64 = 1024;

/// In bytes.
pub fn quota(call: &Call) -> u64 {
    let given = call.caller.environment.get("PILLION_HISTORY_MIB").and_then(|mib| mib.parse::<u64>().ok());
    given.filter(|mib| *mib > 0).unwrap_or(DEFAULT_QUOTA_MIB).saturating_mul(1 << 20)
}

impl Store {
    /// Whatever the limits, it stays possible to go back to `needed`.
    pub fn prune(&self, call: &Call, needed: Revision) -> Result<()> {
        let snapshots = |filter: &str| {
            let query = format!("SELECT revision FROM snapshots WHERE revision <= ? AND {filter} ORDER BY revision");
            self.rows(&query, [needed], |row| row.get::<_, Revision>(0))
        };
        // A snapshot is as young as the moment that the next one replaced it. A day's grace saves pruning at each write.
        let older_than = |days: u64| format!("time < {}", now_millis().saturating_sub(days * DAY_MILLIS));
        let oldest = "revision IN (SELECT revision FROM snapshots ORDER BY revision LIMIT 2)";
        if snapshots(&format!("{oldest} AND {}", older_than(KEPT_DAYS + 1)))?.len() == 2 {
            snapshots(&older_than(KEPT_DAYS))?.last().map_or(Ok(()), |horizon| self.drop_before(*horizon))?;
        }
        let mut limit = quota(call);
        while self.size()? > limit {
            let droppable = snapshots("1")?;
            let Some(horizon) = droppable.get(droppable.len().div_ceil(4).max(1)) else { break };
            self.drop_before(*horizon)?;
            limit = quota(call) / 4 * 3;
        }
        Ok(())
    }

    /// The oldest revision that can still be gone back to.
    pub fn horizon(&self) -> Result<Revision> {
        Ok(self.connection.query_row("SELECT revision FROM horizon", [], |row| row.get(0))?)
    }

    /// The bytes in use. Freed pages are used again, so the file itself does not shrink.
    pub fn size(&self) -> Result<u64> {
        let pragma = |name| self.connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
        Ok(((pragma("page_count")? - pragma("freelist_count")?) * pragma("page_size")?) as u64)
    }

    fn drop_before(&self, horizon: Revision) -> Result<()> {
        const DROPS: &[&str] = &[
            "UPDATE horizon SET revision = ?1",
            "DELETE FROM snapshots WHERE revision < ?1",
            "DELETE FROM checkpoints WHERE revision < ?1",
            "DELETE FROM transactions WHERE revision <= ?1 AND stage >= 2",
            "DELETE FROM versions AS old WHERE revision < ?1 AND EXISTS
                (SELECT 1 FROM versions WHERE path = old.path AND revision > old.revision AND revision <= ?1)",
        ];
        self.close()?;
        self.write(Durability::Process, || {
            for statement in DROPS {
                self.connection.execute(statement, [horizon])?;
            }
            let versions = self.rows("SELECT version FROM versions", [], |row| row.get::<_, Packed<Version>>(0))?;
            let in_versions = versions.into_iter().flat_map(|Packed(version)| [Some(version.disk), version.unsaved]);
            let records = self.transactions("1", [])?.into_iter().flat_map(|transaction| transaction.records);
            let contents = in_versions.flatten().chain(records.flat_map(|record| [record.before, record.after]));
            let used: HashSet<[u8; 32]> = contents
                .filter_map(|content| if let Content::Blob { digest, .. } = content { Some(digest.0) } else { None })
                .collect();
            let kept = self.rows("SELECT digest FROM blobs", [], |row| row.get::<_, [u8; 32]>(0))?;
            for digest in kept.iter().filter(|digest| !used.contains(*digest)) {
                self.connection.execute("DELETE FROM blobs WHERE digest = ?", [digest])?;
            }
            Ok(())
        })
    }
}
