//! One worktree as the agent sees it: the disk, overlaid with unsaved buffers, at a revision.

mod span;
mod sync;

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::{Mutex, RwLock};
use pillion_os::Environment;
use pillion_protocol::places::Places;
use pillion_protocol::wire::Identity;
use rusqlite::Transaction;
pub use span::Span;
use sync::SyncState;
pub use sync::{Reservation, Written};

use crate::buffers::{BufferView, Buffers};
use crate::disk::{Unreadable, read_text};
use crate::events::{self, EventKind, EventLog};
use crate::files::Files;
use crate::ledger::Ledger;
use crate::outputs::{OutputStore, SwapEntry, SwapKind};
use crate::project::{Project, ProjectCache};
use crate::revision::now_millis;
use crate::{Author, Caller, Change, Document, Error, Result, Revision, Root, WorkPath};

/// A new daemon's background work leaves the processors to its first call for this long.
pub const HEAD_START: Duration = Duration::from_millis(150);

/// Lets a burst of writes, such as a checkout, become one revision.
const SETTLE_TIME: Duration = Duration::from_millis(30);

/// An author may never call again.
const MAX_NOTICES: usize = 20;
const MAX_NOTIFIED: usize = 100;

type Subscriber = Box<dyn Fn(&Change) + Send + Sync>;

pub struct Workspace {
    pub root: Root,
    pub files: Files,
    pub buffers: Buffers,
    pub outputs: OutputStore,
    places: Places,
    ledger: Arc<dyn Ledger>,
    events: EventLog,
    /// Held only while the revision moves.
    sync_state: Mutex<SyncState>,
    revision: AtomicU64,
    subscribers: RwLock<Vec<Subscriber>>,
    callers: Mutex<Vec<Weak<Caller>>>,
    notices: Mutex<VecDeque<(Author, Vec<String>)>>,
    project: ProjectCache,
}

impl Workspace {
    /// Returns before any file is read.
    pub fn open(places: Places, ledger: Arc<dyn Ledger>) -> Result<Arc<Workspace>> {
        let (root, last_seen) = (Root::new(&places.root)?, ledger.last_seen());
        Ok(Arc::new(Workspace {
            files: Files::new(root.clone(), &places.shared_state),
            buffers: Buffers::new(root.clone()),
            outputs: OutputStore::new(&places.state),
            events: EventLog::new(&places.state),
            root,
            places,
            ledger,
            revision: last_seen.revision.0.into(),
            sync_state: SyncState::after(last_seen).into(),
            subscribers: RwLock::default(),
            callers: Mutex::default(),
            notices: Mutex::default(),
            project: ProjectCache::default(),
        }))
    }

    /// Syncs whenever the disk changes, for the subscribers' sake. It never returns.
    pub fn watch(&self) -> ! {
        loop {
            self.sync();
            self.files.wait();
            std::thread::sleep(SETTLE_TIME);
        }
    }

    /// This worktree's private folder.
    pub fn state_folder(&self) -> &Path {
        &self.places.state
    }

    /// Whether `pillion init` was run here.
    pub fn is_set_up(&self) -> bool {
        self.places.setup_record().exists()
    }

    /// The folder that the daemons of all worktrees share.
    pub fn shared_state_folder(&self) -> PathBuf {
        self.places.shared_folder()
    }

    /// `.pillion/project.json` as it is on disk now.
    pub fn project(&self) -> Result<Arc<Project>> {
        self.project.get(&self.root)
    }

    /// A caller counts as connected until the last reference to it is dropped.
    pub fn connect(&self, identity: Identity, environment: Environment) -> Arc<Caller> {
        let caller = Arc::new(Caller { identity, environment });
        let mut callers = self.callers.lock();
        callers.retain(|caller| caller.strong_count() > 0);
        callers.push(Arc::downgrade(&caller));
        caller
    }

    pub fn callers(&self) -> Vec<Arc<Caller>> {
        self.callers.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Adds a line to the author's next reply, also after a reconnect.
    pub fn notify(&self, author: &Author, notice: String) {
        let mut notices = self.notices.lock();
        let mut own = take_notices(&mut notices, author);
        own.push(notice);
        own.drain(..own.len().saturating_sub(MAX_NOTICES));
        notices.truncate(MAX_NOTIFIED - 1);
        notices.push_front((author.clone(), own));
    }

    pub fn take_notices(&self, author: &Author) -> Vec<String> {
        take_notices(&mut self.notices.lock(), author)
    }

    /// Adds one line to the stream of events.
    pub fn emit(&self, kind: EventKind, text: impl AsRef<str>) {
        let kind = format!("{kind:?}").to_lowercase();
        let added = self.with_events(|log, revision| events::insert(log, now_millis(), &kind, revision, text.as_ref()));
        if let Err(error) = added {
            tracing::warn!("an event was not recorded: {error}");
        }
    }

    pub fn with_events<T>(&self, work: impl FnOnce(&Transaction, Revision) -> Result<T>) -> Result<T> {
        self.events.with(&*self.ledger, self.revision(), work)
    }

    /// Stores a log or a diff.
    pub fn keep_output(&self, kind: SwapKind, title: &str, text: &str) -> Result<SwapEntry> {
        // Broken settings are reported by the call that needs them; they must not cost a log.
        self.outputs.put(&self.project().unwrap_or_default().memory, kind, title, text)
    }

    /// Reads a file afresh: its unsaved text if it has one, else the disk's.
    pub fn read(&self, path: &WorkPath) -> Result<Document> {
        self.try_read(path).map_err(|reason| reason.into_error(path))
    }

    pub fn try_read(&self, path: &WorkPath) -> Result<Document, Unreadable> {
        let file = self.root.join(path);
        // A path from a change can be a link, which is followed only within the workspace.
        let leads_out = file.is_symlink() && self.root.resolve(&file).is_err();
        let disk = if leads_out { Err(Unreadable::Missing) } else { read_text(&file) };
        let buffer = self.buffers.view(path, disk.as_ref().ok().map(|(text, _)| text.as_str()));
        let (text, encoding) = match (buffer.as_ref().and_then(BufferView::unsaved_text), disk) {
            (Some(unsaved), disk) => (unsaved.clone(), disk.map(|(_, encoding)| encoding).unwrap_or_default()),
            (None, disk) => disk?,
        };
        Ok(Document { path: path.clone(), text, encoding, buffer })
    }

    /// Every file whose text is not the disk's, including those never saved.
    pub fn unsaved(&self) -> Vec<Document> {
        let is_typed_in = |path: &&WorkPath| self.buffers.held(path).iter().any(|(_, buffer)| buffer.is_typed_in());
        let paths = self.buffers.paths();
        paths
            .iter()
            .filter(is_typed_in)
            .filter_map(|path| self.try_read(path).ok())
            .filter(Document::is_unsaved)
            .collect()
    }

    /// As of the last sync.
    pub fn revision(&self) -> Revision {
        Revision(self.revision.load(Ordering::Acquire))
    }

    /// None when part of that record is gone.
    pub fn changes_since(&self, since: Revision) -> Option<Vec<Change>> {
        let now = self.revision();
        if since == now { Some(Vec::new()) } else { self.ledger.changes(since, now) }
    }

    /// `subscriber` runs inside the sync, before any call sees the revision: it must be quick, and must not sync.
    /// It is not told of the files that revision 1 starts with.
    pub fn subscribe(&self, subscriber: impl Fn(&Change) + Send + Sync + 'static) {
        self.subscribers.write().push(Box::new(subscriber));
    }

    /// Fails when the root was deleted or moved.
    pub fn check_root(&self) -> Result<()> {
        let root = self.root.as_path();
        let gone =
            || format!("the workspace {} no longer exists. Start Pillion again where it is now.", root.display());
        if root.is_dir() { Ok(()) } else { Err(Error::unavailable(gone())) }
    }
}

fn take_notices(notices: &mut VecDeque<(Author, Vec<String>)>, author: &Author) -> Vec<String> {
    let own = notices.iter().position(|(other, _)| other == author).and_then(|index| notices.remove(index));
    own.map(|(_, own)| own).unwrap_or_default()
}
