//! One document: each client's copy of it, the disk's, and which of them the server holds.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use pillion_workspace::buffers::same_text;
use ropey::Rope;

use super::{ClientId, Tick};
use crate::uri;

pub struct Document {
    pub path: Option<PathBuf>,
    pub language_id: String,
    pub copies: BTreeMap<ClientId, ClientCopy>,
    /// The file's text, and when that was learnt.
    pub disk: Option<(Snapshot, Tick)>,
    /// The latest texts sent to the server, by version, oldest first. Empty while it is not open there.
    pub sent: VecDeque<(Tick, Snapshot)>,
    /// For each kind of result that can come as a delta, the client that got the last one.
    pub last_asker: BTreeMap<&'static str, Option<ClientId>>,
}

/// A text with a stamp. Equal texts of one document share their stamp, so comparing them costs nothing.
#[derive(Clone, Debug)]
pub struct Snapshot {
    pub stamp: Tick,
    pub text: Rope,
}

pub struct ClientCopy {
    pub snapshot: Snapshot,
    /// The client's own number for this text.
    pub version: i32,
    pub standing: Standing,
    pub changed: Tick,
    /// Whether diagnostics for this text came, or the server was given a turn to make them.
    pub diagnosed: bool,
    past: VecDeque<PastText>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Standing {
    Clean,
    /// The file changed, and the editor has not reloaded it.
    Behind,
    Typed,
    Agent,
}

struct PastText {
    stamp: Tick,
    version: i32,
    until: Tick,
}

/// How many earlier texts a late reply can still be matched to.
const REMEMBERED_TEXTS: usize = 128;

impl Document {
    pub fn new(uri: &str, language_id: String) -> Document {
        Document {
            path: uri::to_path(uri),
            language_id,
            copies: BTreeMap::new(),
            disk: None,
            sent: VecDeque::new(),
            last_asker: BTreeMap::new(),
        }
    }

    /// Stamps `text` as a known text that it equals, or else as new at `now`.
    pub fn snapshot(&self, text: Rope, now: Tick) -> Snapshot {
        let mut known = self.copies.values().map(|copy| &copy.snapshot).chain(self.held()).chain(self.disk_snapshot());
        let stamp = known.find(|known| known.text == text).map_or(now, |known| known.stamp);
        Snapshot { stamp, text }
    }

    /// What the server holds.
    pub fn held(&self) -> Option<&Snapshot> {
        self.sent.back().map(|(_, snapshot)| snapshot)
    }

    pub fn holds(&self, snapshot: &Snapshot) -> bool {
        self.held().is_some_and(|held| held.stamp == snapshot.stamp)
    }

    pub fn record_sent(&mut self, version: Tick, snapshot: Snapshot) {
        if self.sent.len() == REMEMBERED_TEXTS {
            self.sent.pop_front();
        }
        self.sent.push_back((version, snapshot));
    }

    pub fn sent_as(&self, version: Tick) -> Option<&(Tick, Snapshot)> {
        self.sent.iter().rfind(|(sent, _)| *sent == version)
    }

    /// Every text that the server has held from `since` on.
    pub fn held_since(&self, since: Tick) -> impl Iterator<Item = &(Tick, Snapshot)> {
        self.sent.range(self.sent.iter().rposition(|(version, _)| *version <= since).unwrap_or(0)..)
    }

    /// Whether a client that does not have the document open would find this text in the file.
    pub fn is_on_disk(&self, snapshot: &Snapshot) -> bool {
        self.disk_snapshot().is_none_or(|disk| disk.stamp == snapshot.stamp || same_text(&disk.text, &snapshot.text))
    }

    /// The text that the server should hold when nobody asks about another: the last unsaved one, else the file's.
    pub fn resting(&self) -> Option<&Snapshot> {
        let latest = |wanted: &dyn Fn(&ClientCopy) -> bool| {
            self.copies.values().filter(|copy| wanted(copy)).max_by_key(|copy| copy.changed)
        };
        let current = |copy: &ClientCopy| matches!(copy.standing, Standing::Typed | Standing::Clean);
        let contested = self.copies.values().filter(|copy| current(copy)).count() > 1;
        let disk_learnt = self.disk.as_ref().map_or(0, |(_, learnt)| *learnt);
        latest(&|copy| contested && copy.standing == Standing::Typed && !self.is_on_disk(&copy.snapshot))
            .or_else(|| latest(&current))
            .or_else(|| latest(&|copy| copy.standing == Standing::Agent && copy.changed > disk_learnt))
            .map(|copy| &copy.snapshot)
            .or(self.disk_snapshot())
    }

    /// Records the file's text, and tells whether that is news.
    pub fn set_disk(&mut self, text: Rope, now: Tick) -> bool {
        let disk = self.snapshot(text, now);
        let previous = self.disk.replace((disk.clone(), now)).map(|(previous, _)| previous);
        if previous.as_ref().is_some_and(|previous| previous.stamp == disk.stamp) {
            return false;
        }
        for copy in self.copies.values_mut().filter(|copy| copy.standing != Standing::Agent) {
            let equals = |other: &Snapshot| same_text(&other.text, &copy.snapshot.text);
            if equals(&disk) {
                copy.standing = Standing::Clean;
            } else if copy.standing == Standing::Clean || previous.as_ref().is_some_and(equals) {
                copy.standing = Standing::Behind;
            }
        }
        true
    }

    fn disk_snapshot(&self) -> Option<&Snapshot> {
        self.disk.as_ref().map(|(snapshot, _)| snapshot)
    }
}

impl ClientCopy {
    pub fn new(snapshot: Snapshot, version: i32, standing: Standing, now: Tick) -> ClientCopy {
        ClientCopy { snapshot, version, standing, changed: now, diagnosed: false, past: VecDeque::new() }
    }

    pub fn advance(&mut self, snapshot: Snapshot, version: i32, now: Tick) {
        if self.past.len() == REMEMBERED_TEXTS {
            self.past.pop_front();
        }
        self.past.push_back(PastText { stamp: self.snapshot.stamp, version: self.version, until: now });
        (self.snapshot, self.version, self.changed, self.diagnosed) = (snapshot, version, now, false);
        if self.standing != Standing::Agent {
            self.standing = Standing::Typed;
        }
    }

    /// The client's own version of a text, if it had that text at any time after `since`.
    pub fn version_of(&self, snapshot: &Snapshot, since: Tick) -> Option<i32> {
        if self.snapshot.stamp == snapshot.stamp {
            return Some(self.version);
        }
        self.past.iter().rfind(|past| past.stamp == snapshot.stamp && past.until > since).map(|past| past.version)
    }
}
