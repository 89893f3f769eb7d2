//! What the workspace needs from the store of its past.

use std::collections::{BTreeMap, BTreeSet};

use crate::files::Entry;
use crate::{Change, ChangeKind, Revision, Text, WorkPath};

pub trait Ledger: Send + Sync {
    /// The workspace as the last daemon knew it. It is asked once.
    fn last_seen(&self) -> LastSeen;

    /// Runs inside the sync, so it leaves what takes long for later.
    fn record(&self, batch: Batch);

    /// None when part of that record is gone.
    fn changes(&self, after: Revision, until: Revision) -> Option<Vec<Change>>;
}

#[derive(Default)]
pub struct LastSeen {
    pub revision: Revision,
    pub entries: BTreeMap<WorkPath, Entry>,
    pub hidden: BTreeSet<WorkPath>,
    pub unsaved: Vec<WorkPath>,
}

/// What one sync found.
#[derive(Default)]
pub struct Batch {
    /// The revision before it.
    pub previous: Revision,
    pub revisions: Vec<Observed>,
    /// Every entry of the inventory that differs from before.
    pub entries: Vec<(WorkPath, Option<Entry>)>,
    /// The ignored or unreadable files and folders that came, with true, or went.
    pub hidden: Vec<(WorkPath, bool)>,
}

pub struct Observed {
    pub change: Change,
    /// The journal's, which has the contents that it wrote.
    pub transaction: Option<i64>,
    pub sightings: Vec<(WorkPath, Sighting)>,
}

pub enum Sighting {
    /// `born` is when a file that appears here was made, in milliseconds since 1970, unless a listed file was moved.
    Disk { kind: ChangeKind, entry: Option<Entry>, born: Option<u64> },
    /// An editor saved these bytes, and something has overwritten them already.
    Saved(Vec<u8>),
    /// The unsaved text, if there still is one.
    Buffer(Option<Text>),
}

/// Keeps nothing.
pub struct NoLedger;

impl Ledger for NoLedger {
    fn last_seen(&self) -> LastSeen {
        LastSeen::default()
    }

    fn record(&self, _: Batch) {}

    fn changes(&self, _: Revision, _: Revision) -> Option<Vec<Change>> {
        None
    }
}
