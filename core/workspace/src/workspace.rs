//! One worktree as the agent sees it: the disk, overlaid with unsaved buffers, at a revision.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard, RwLock};
use pillion_os::Environment;
use pillion_protocol::places::Places;
use pillion_protocol::wire::Identity;

use crate::buffers::{BufferState, BufferView, Buffers, Editors};
use crate::document::{Unreadable, read_text};
use crate::files::{Files, Refreshed};
use crate::parts::Parts;
use crate::project::{Project, ProjectCache};
use crate::revision::Ledger;
use crate::servers::LanguageServers;
use crate::{Author, Caller, Change, ChangeKind, Digest, Document, Error, Part, Result, Revision, Root, WorkPath};

/// Lets a burst of writes, such as a checkout, become one revision.
const SETTLE_TIME: Duration = Duration::from_millis(30);

type Subscriber = Box<dyn Fn(&Change) + Send + Sync>;

pub struct Workspace {
    pub root: Root,
    pub files: Files,
    pub buffers: Buffers,
    places: Places,
    servers: OnceLock<Arc<dyn LanguageServers>>,
    editors: OnceLock<Arc<dyn Editors>>,
    /// Held while the revision moves, and for the whole of a write. None before the first scan.
    /// It holds the digest of each unsaved text as of the revision.
    seen: Mutex<Option<BTreeMap<WorkPath, Digest>>>,
    ledger: Mutex<Ledger>,
    revision: AtomicU64,
    subscribers: RwLock<Vec<Subscriber>>,
    callers: Mutex<Vec<Weak<Caller>>>,
    project: ProjectCache,
    parts: Parts,
}

/// The right to write. While it is held the revision stands still, and every other sync waits:
/// the holder uses [`Writing::sync`], never [`Workspace::sync`].
pub struct Writing<'a> {
    workspace: &'a Workspace,
    seen: MutexGuard<'a, Option<BTreeMap<WorkPath, Digest>>>,
}

impl Workspace {
    /// Returns before any file is read.
    pub fn open(places: Places) -> Result<Arc<Workspace>> {
        let root = Root::new(&places.root)?;
        let ledger = Ledger::open(&places.state)?;
        Ok(Arc::new(Workspace {
            files: Files::new(root.clone(), &places.shared_state),
            buffers: Buffers::new(root.clone()),
            root,
            places,
            servers: OnceLock::new(),
            editors: OnceLock::new(),
            seen: Mutex::default(),
            revision: ledger.revision().0.into(),
            ledger: Mutex::new(ledger),
            subscribers: RwLock::default(),
            callers: Mutex::default(),
            project: ProjectCache::default(),
            parts: Parts::default(),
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

    /// The folder that the daemons of all worktrees share.
    pub fn shared_state_folder(&self) -> PathBuf {
        self.places.shared_state.join("shared")
    }

    pub fn install_servers(&self, servers: Arc<dyn LanguageServers>) {
        let _ = self.servers.set(servers);
    }

    pub fn install_editors(&self, editors: Arc<dyn Editors>) {
        let _ = self.editors.set(editors);
    }

    pub fn servers(&self) -> Option<&dyn LanguageServers> {
        self.servers.get().map(Arc::as_ref)
    }

    pub fn editors(&self) -> Option<&dyn Editors> {
        self.editors.get().map(Arc::as_ref)
    }

    /// The workspace's one `T`, opened on first use.
    pub fn part<T: Part>(self: &Arc<Self>) -> Result<Arc<T>> {
        self.parts.get_or_make(|| T::open(self))
    }

    /// The workspace's `T`, if something has opened it.
    pub fn opened_part<T: Part>(&self) -> Option<Arc<T>> {
        self.parts.get()
    }

    /// `.pillion/project.json` as it is on disk now.
    pub fn project(&self) -> Result<Arc<Project>> {
        self.project.get(&self.root)
    }

    /// A caller counts as connected until the last reference to it is dropped.
    pub fn connect(&self, identity: Identity, environment: Environment) -> Arc<Caller> {
        let caller = Arc::new(Caller::new(identity, environment));
        let mut callers = self.callers.lock();
        callers.retain(|caller| caller.strong_count() > 0);
        callers.push(Arc::downgrade(&caller));
        caller
    }

    pub fn callers(&self) -> Vec<Arc<Caller>> {
        self.callers.lock().iter().filter_map(Weak::upgrade).collect()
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

    /// Takes in every write and keystroke that has finished, and tells the subscribers. Each call starts with it.
    pub fn sync(&self) -> Revision {
        self.writing().workspace.revision()
    }

    /// Waits for other writers, then syncs.
    pub fn writing(&self) -> Writing<'_> {
        let mut writing = Writing { workspace: self, seen: self.seen.lock() };
        writing.sync();
        writing
    }

    /// None when part of that record is gone.
    pub fn changes_since(&self, since: Revision) -> Option<Vec<Change>> {
        if since == self.revision() { Some(Vec::new()) } else { self.ledger.lock().changes_since(since) }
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

impl Writing<'_> {
    pub fn sync(&mut self) -> Revision {
        self.advance(None)
    }

    /// Records what the holder wrote as one revision. Whatever else changed meanwhile gets an earlier one.
    pub fn commit(&mut self, author: Author, files: Vec<(WorkPath, ChangeKind)>) -> Revision {
        self.advance(Some((author, files)))
    }

    fn advance(&mut self, written: Option<(Author, Vec<(WorkPath, ChangeKind)>)>) -> Revision {
        let workspace = self.workspace;
        let (mut refreshed, mut touched) = self.look();
        let unsaved = self.seen.get_or_insert_default();
        let own: BTreeSet<&WorkPath> = written.iter().flat_map(|(_, files)| files).map(|(path, _)| path).collect();
        let on_disk: BTreeMap<WorkPath, ChangeKind> = std::mem::take(&mut refreshed.changes).into_iter().collect();
        touched.extend(own.iter().map(|path| ((*path).clone(), String::new())));
        let open = workspace.buffers.paths().into_iter().filter(|path| on_disk.contains_key(path));
        let mut editors: BTreeMap<WorkPath, Option<String>> = open.map(|path| (path, None)).collect();
        editors.extend(touched.into_iter().map(|(path, name)| (path, Some(name))));

        // Keyed by the editor's name; None is the outside.
        let mut found: BTreeMap<Option<String>, Vec<(WorkPath, ChangeKind)>> = BTreeMap::new();
        let mut savers = BTreeMap::new();
        for (path, typist) in editors {
            let buffer = workspace.try_read(&path).ok().and_then(|document| document.buffer);
            let digest = buffer.as_ref().and_then(BufferView::unsaved_text).map(|text| text.digest());
            let previous = match digest {
                Some(digest) => unsaved.insert(path.clone(), digest),
                None => unsaved.remove(&path),
            };
            if on_disk.contains_key(&path) {
                savers
                    .insert(path, buffer.filter(|view| view.state == BufferState::Clean).map(|view| view.holder.name));
            } else if digest != previous && !own.contains(&path) {
                found.entry(typist.filter(|name| !name.is_empty())).or_default().push((path, ChangeKind::Buffer));
            }
        }
        for (path, kind) in on_disk.into_iter().filter(|(path, _)| !own.contains(path)) {
            found.entry(savers.remove(&path).flatten()).or_default().push((path, kind));
        }

        let mut ledger = workspace.ledger.lock();
        let mut changes = Vec::new();
        if ledger.revision() == Revision(0) {
            found.remove(&None);
            changes.push(ledger.next(Author::Outside, Vec::new()));
        }
        let found = found
            .into_iter()
            .map(|(name, files)| (name.map_or(Author::Outside, |name| Author::Editor { name }), files));
        changes.extend(found.chain(written).map(|(author, files)| ledger.next(author, files)));
        if !(changes.is_empty() && refreshed.entries.is_empty())
            && let Err(error) = ledger.record(&changes, &refreshed.entries, unsaved.keys())
        {
            // The gap makes `changes_since` answer that it cannot tell.
            tracing::warn!("a revision was not recorded: {error}");
        }
        let revision = ledger.revision();
        drop(ledger);
        for change in &changes {
            workspace.subscribers.read().iter().for_each(|subscriber| subscriber(change));
        }
        workspace.revision.store(revision.0, Ordering::Release);
        revision
    }

    /// What changed on disk, and which buffers were touched by which editor.
    fn look(&mut self) -> (Refreshed, BTreeMap<WorkPath, String>) {
        let Workspace { files, buffers, ledger, .. } = self.workspace;
        if self.seen.is_some() {
            return (files.refresh(), buffers.take_touched());
        }
        // Text that was unsaved under the last daemon may be gone or different, so it counts as changed.
        let (known, unsaved) = ledger.lock().last_seen().unwrap_or_default();
        *self.seen = Some(unsaved.iter().map(|path| (path.clone(), Digest::of(&[]))).collect());
        let refreshed = files.start(known);
        (refreshed, unsaved.into_iter().map(|path| (path, String::new())).chain(buffers.take_touched()).collect())
    }
}
