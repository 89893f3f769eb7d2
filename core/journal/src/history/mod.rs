//! The operation log. One store holds every revision, whoever made it, with each file's content before and after.

mod checkpoint;
pub mod comparison;
mod content;
mod format_1;
mod intent;
mod keeper;
mod past;
mod recorder;
mod retention;
mod store;
pub mod timeline;

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

pub use checkpoint::{Checkpoint, Kept};
pub use content::{Content, Lost};
pub use intent::Record;
pub(crate) use intent::{Intent, Stage};
use keeper::Keeper;
use parking_lot::{Mutex, MutexGuard};
pub use past::{FileChange, Layer, LogEntry, Past, Point};
use pillion_os::Environment;
use pillion_protocol::places::Places;
use pillion_workspace::git::{self, Git};
use pillion_workspace::ledger::{Batch, LastSeen};
use pillion_workspace::store::Durability;
use pillion_workspace::{Author, Cancellation, Error, Result, Revision, Root};
pub use retention::KEPT_DAYS;
use rusqlite::params;
use serde::Serialize;
pub(crate) use store::Json;
use store::Store;

const DEFAULT_QUOTA_MIB: u64 = 1024;

pub struct History {
    root: Root,
    file: PathBuf,
    /// The connection that writes. A sync needs it, so it is held only briefly. Without one, nothing is recorded.
    writer: Result<Mutex<Writer>>,
    last_seen: Mutex<LastSeen>,
    /// In bytes.
    quota: AtomicU64,
    /// How often revisions were given an author afterwards.
    pub(crate) attributions: AtomicU64,
    /// When pruning last failed to make room for bulk.
    bulk_stayed: Mutex<Option<Instant>>,
    keeper: Arc<Keeper>,
    environment: Environment,
    git_caches: Arc<git::Caches>,
}

struct Writer {
    store: Store,
    /// What could not be recorded yet, as on a full disk.
    backlog: VecDeque<Batch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Added,
    Modified,
    Deleted,
}

impl History {
    /// A store that cannot be opened fails each call that needs it, and no other.
    pub fn open(places: &Places, environment: &Environment) -> Result<Arc<History>> {
        let (root, file) = (Root::new(&places.root)?, places.state.join("history.db"));
        let opened = format_1::open_migrating(&file, &root).and_then(|store| Ok((store.last_seen()?, store)));
        let (last_seen, writer) = match opened {
            Ok((last_seen, store)) => (last_seen, Ok(Writer { store, backlog: VecDeque::new() }.into())),
            Err(error) => (LastSeen::default(), Err(error)),
        };
        let history = Arc::new(History {
            root,
            file,
            writer,
            last_seen: last_seen.into(),
            quota: (DEFAULT_QUOTA_MIB << 20).into(),
            attributions: 0.into(),
            bulk_stayed: Mutex::default(),
            keeper: Arc::default(),
            environment: environment.clone(),
            git_caches: Arc::default(),
        });
        history.take_quota_from(environment);
        keeper::start(&history)?;
        Ok(history)
    }

    /// The last client that sets `PILLION_HISTORY_MIB` decides.
    pub fn take_quota_from(&self, environment: &Environment) {
        let given = environment.get("PILLION_HISTORY_MIB").and_then(|mib| mib.parse::<u64>().ok());
        given.filter(|mib| *mib > 0).inspect(|mib| self.quota.store(mib.saturating_mul(1 << 20), Ordering::Relaxed));
    }

    pub fn quota(&self) -> u64 {
        self.quota.load(Ordering::Relaxed)
    }

    /// The commit that is checked out, if any is.
    pub fn head(&self) -> Option<String> {
        self.git()?.head().ok()?.map(|commit| commit.to_string())
    }

    /// Names the author of revisions that were recorded without one.
    pub fn attribute(&self, revisions: &[Revision], author: &Author) -> Result<()> {
        let store = &self.writer()?.store;
        let update =
            |revision| store.run("UPDATE revisions SET author = ? WHERE revision = ?", params![Json(author), revision]);
        store.write(Durability::Process, || revisions.iter().try_for_each(|revision| update(revision).map(drop)))?;
        self.attributions.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }

    /// Whether a file would lose its content if it were overwritten now. [`History::settle`] mends that.
    pub fn lacks_copies(&self) -> Result<bool> {
        Ok(self.writer()?.store.value::<bool>("SELECT 1 FROM files WHERE content IS NULL LIMIT 1", [])?.is_some())
    }

    fn git(&self) -> Option<Git> {
        Git::open(&self.root, &self.git_caches, &self.environment, &Cancellation::default())
    }

    /// With every revision so far in it.
    fn writer(&self) -> Result<MutexGuard<'_, Writer>> {
        let mut writer = self.writer.as_ref().map_err(Error::clone)?.lock();
        self.record_backlog(&mut writer)?;
        Ok(writer)
    }

    /// A connection of its own, which delays nobody.
    fn reader(&self) -> Result<Store> {
        drop(self.writer()?);
        Store::open(&self.file, &|_, _| Ok(()))
    }
}

impl Status {
    pub fn of(existed: bool, exists: bool) -> Status {
        match (existed, exists) {
            (false, true) => Status::Added,
            (true, false) => Status::Deleted,
            _ => Status::Modified,
        }
    }

    /// As git abbreviates it.
    pub fn letter(self) -> char {
        match self {
            Status::Added => 'A',
            Status::Modified => 'M',
            Status::Deleted => 'D',
        }
    }
}
