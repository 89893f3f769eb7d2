//! The inventory of files that are not ignored, brought up to date from a watcher or, failing that, a scan.
//!
//! Symbolic links are in it so that their changes get revisions and can be undone. No listing of files has them.

mod entry;
mod ignored;
mod repository;
mod rules;
mod walk;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

pub use entry::{Entry, birth_of, is_settled};
pub use ignored::IgnoredFiles;
use ignored::Outermost;
use parking_lot::{Mutex, RwLock, RwLockWriteGuard};
use pillion_os::{Drained, FileStamp, Watcher};
use repository::Repository;
pub use repository::library_options;
pub use walk::STAGING_PREFIX;
use walk::{Repositories, Walk};

use crate::{ChangeKind, Root, WorkPath};

const DEFAULT_MAX_WATCHES: usize = 50_000;

/// How often the disk is scanned for the servers' sake when there is no watcher.
const SCAN_INTERVAL: Duration = Duration::from_secs(3);

pub struct Files {
    root: Root,
    /// Pillion's own state, which a user may have put under the root.
    state_folder: Option<PathBuf>,
    watching: Watching,
    repositories: Mutex<Repositories>,
    ignored: Arc<Outermost>,
    /// Of the folder that was at the root's path when it was last looked at.
    root_inode: Mutex<Option<u64>>,
    entries: RwLock<BTreeMap<WorkPath, Entry>>,
    /// The outermost paths whose files are not listed, since they are ignored or unreadable.
    hidden: Mutex<BTreeSet<WorkPath>>,
    /// Paths that changed while they were reserved.
    deferred: Mutex<BTreeSet<WorkPath>>,
    unreadable: Mutex<BTreeSet<WorkPath>>,
    misnamed: Mutex<BTreeSet<WorkPath>>,
}

/// What bringing the inventory up to date found.
#[derive(Default)]
pub struct Refreshed {
    pub changes: Vec<(WorkPath, ChangeKind)>,
    /// Every entry that differs from before, for the store.
    pub entries: Vec<(WorkPath, Option<Entry>)>,
    /// The ignored or unreadable paths that came, with true, or went.
    pub hidden: Vec<(WorkPath, bool)>,
    /// When each file was made that is new at its path and was not listed at another, in milliseconds since 1970.
    pub born: BTreeMap<WorkPath, u64>,
}

struct Watching {
    watcher: Option<Box<dyn Watcher>>,
    limit: usize,
    exhausted: AtomicBool,
}

impl Files {
    pub fn new(root: Root, state_folder: &Path) -> Files {
        let limit = std::env::var("PILLION_MAX_WATCHES").ok().and_then(|limit| limit.parse().ok());
        let watcher =
            pillion_os::watcher(root.as_path()).inspect_err(|error| tracing::warn!("no file watcher: {error}")).ok();
        let watching = Watching { watcher, limit: limit.unwrap_or(DEFAULT_MAX_WATCHES), exhausted: false.into() };
        let state_folder = dunce::canonicalize(state_folder).ok();
        Files {
            root_inode: inode_of(&root).into(),
            root,
            state_folder,
            watching,
            repositories: Mutex::default(),
            ignored: Arc::default(),
            entries: RwLock::default(),
            hidden: Mutex::default(),
            deferred: Mutex::default(),
            unreadable: Mutex::default(),
            misnamed: Mutex::default(),
        }
    }

    /// The regular files on disk at or under `folder`, in order, as of the last sync.
    pub fn under(&self, folder: &WorkPath) -> Vec<(WorkPath, FileStamp)> {
        let entries = self.entries.read();
        let files = within(&entries, folder).filter(|(_, entry)| !entry.is_link);
        files.map(|(path, entry)| (path.clone(), entry.stamp)).collect()
    }

    pub fn all(&self) -> Vec<(WorkPath, FileStamp)> {
        self.under(&WorkPath::default())
    }

    /// `wants` must not ask about files.
    pub fn paths_where(&self, wants: impl Fn(&WorkPath) -> bool) -> Vec<WorkPath> {
        let entries = self.entries.read();
        entries.iter().filter(|(path, entry)| !entry.is_link && wants(path)).map(|(path, _)| path.clone()).collect()
    }

    /// None for a file that is missing or ignored.
    pub fn stamp(&self, path: &WorkPath) -> Option<FileStamp> {
        self.entries.read().get(path).filter(|entry| !entry.is_link).map(|entry| entry.stamp)
    }

    /// Of a file or a link.
    pub fn entry(&self, path: &WorkPath) -> Option<Entry> {
        self.entries.read().get(path).copied()
    }

    /// For a file that does not exist, whether it would be.
    pub fn is_ignored(&self, path: &WorkPath) -> bool {
        let walk = Walk { root: &self.root, repositories: &self.repositories, excluded: None, on_folder: &|_| {} };
        self.entry(path).is_none() && (self.root.join(path).exists() || walk.would_ignore(path))
    }

    pub fn count(&self) -> usize {
        self.entries.read().values().filter(|entry| !entry.is_link).count()
    }

    /// The outermost files and folders that are ignored or unreadable.
    pub fn hidden(&self) -> Vec<WorkPath> {
        self.hidden.lock().iter().cloned().collect()
    }

    /// Folders whose files are unknown, because they could not be read.
    pub fn unreadable_folders(&self) -> Vec<WorkPath> {
        self.unreadable.lock().iter().cloned().collect()
    }

    /// Files that no tool can name, because their paths are not Unicode. U+FFFD stands for the other bytes.
    pub fn misnamed(&self) -> Vec<WorkPath> {
        self.misnamed.lock().iter().cloned().collect()
    }

    /// Worktrees in which a tracked file may be missing if it matches an ignore rule, each with the cause.
    pub fn unreadable_repositories(&self) -> Vec<(WorkPath, String)> {
        let fault =
            |it: &Arc<Repository>| Some((self.root.relative(&it.worktree).unwrap_or_default(), it.fault.clone()?));
        self.repositories.lock().values().filter_map(fault).collect()
    }

    /// Starts to follow ignored files too. It is for one follower, and costs nothing until then.
    pub fn follow_ignored(&self) -> IgnoredFiles {
        let watcher = self.watching.watcher().and_then(|_| pillion_os::watcher(self.root.as_path()).ok());
        IgnoredFiles::new(self.ignored.clone(), watcher)
    }

    /// How many watches are held; None when every call scans instead.
    pub fn watch_count(&self) -> Option<usize> {
        self.watching.watcher().map(Watcher::watch_count)
    }

    /// Blocks until the disk may have changed.
    pub fn wait(&self) {
        match self.watching.watcher() {
            Some(watcher) => watcher.wait(),
            None => std::thread::sleep(SCAN_INTERVAL),
        }
    }

    /// The first scan, compared with what an earlier daemon knew.
    pub(crate) fn start(&self, known: BTreeMap<WorkPath, Entry>, hidden: BTreeSet<WorkPath>) -> Refreshed {
        (*self.entries.write(), *self.hidden.lock()) = (known, hidden);
        self.rescan_all(&BTreeSet::new())
    }

    /// Takes in every write that has finished, but to `reserved` paths.
    pub(crate) fn refresh(&self, reserved: &BTreeSet<WorkPath>) -> Refreshed {
        // No event tells of a root that is deleted while a process works in it, or whose parent is moved.
        let inode = inode_of(&self.root);
        if std::mem::replace(&mut *self.root_inode.lock(), inode) != inode {
            self.watching.watcher.iter().for_each(|watcher| watcher.retain(&|_| false));
        }
        let mut to_walk = self.reread_repositories();
        let as_listed = |path: WorkPath| self.root.other_spelling(&path).and_then(|it| it.parent()).unwrap_or(path);
        to_walk.extend(self.deferred.lock().extract_if(.., |path| !reserved.contains(path)).map(as_listed));
        // With no watch at all, the root was gone or is another folder.
        let drained = self.watching.watcher().map(Watcher::drain).filter(|_| self.watch_count() != Some(0));
        let Some(Drained::Complete(paths)) = drained else {
            return self.rescan_all(reserved);
        };
        let mut known = BTreeSet::new();
        for path in BTreeSet::from_iter(paths) {
            let is_rule = path.file_name().and_then(|name| name.to_str()).is_some_and(walk::is_rule);
            let is_misnamed =
                |path: &&Path| path.strip_prefix(self.root.as_path()).is_ok_and(|it| it.to_str().is_none());
            let nameable = path
                .ancestors()
                .skip(usize::from(is_rule))
                .find(|path| !is_misnamed(path) && pillion_os::other_spelling(path).is_none());
            let Some(target) = nameable.and_then(|path| self.root.relative(path)) else { continue };
            if self.stamp(&target).is_some() && !path.is_dir() { &mut known } else { &mut to_walk }.insert(target);
        }
        self.rescan(to_walk, known, reserved)
    }

    /// Gives the paths that their changes may show or hide.
    fn reread_repositories(&self) -> BTreeSet<WorkPath> {
        let mut repositories = self.repositories.lock();
        if repositories.values().all(|repository| repository.is_current()) {
            return BTreeSet::new();
        }
        let (earlier, mut affected) = (repositories.clone(), BTreeSet::new());
        for (top, old) in earlier.iter().filter(|(_, old)| !old.is_current()) {
            let new = Arc::new(Repository::open(top, Some(old)));
            if (new.case, &new.excludes) != (old.case, &old.excludes) {
                affected.insert(self.root.relative(top).unwrap_or_default());
            }
            let entries = self.entries.read();
            let relative = |file: PathBuf| self.root.relative(&file);
            affected.extend(new.tracked_beyond(old).filter_map(relative).filter(|path| !entries.contains_key(path)));
            affected.extend(old.tracked_beyond(&new).filter_map(relative));
            match self.root.as_path().starts_with(top) || top.join(".git").exists() {
                true => repositories.insert(top.clone(), new),
                false => repositories.remove(top),
            };
        }
        affected
    }

    fn rescan_all(&self, reserved: &BTreeSet<WorkPath>) -> Refreshed {
        self.rescan(BTreeSet::from([WorkPath::default()]), BTreeSet::new(), reserved)
    }

    /// `known` files need only a `stat`; `to_walk` may be new, ignored or folders.
    fn rescan(
        &self,
        to_walk: BTreeSet<WorkPath>,
        known: BTreeSet<WorkPath>,
        reserved: &BTreeSet<WorkPath>,
    ) -> Refreshed {
        let mut refreshed = Refreshed::default();
        let listed = if to_walk.is_empty() { Vec::new() } else { self.walk(&to_walk, &mut refreshed.hidden) };
        let mut found = Vec::from_iter(known.into_iter().map(|path| (path.clone(), Entry::of(&self.root.join(&path)))));
        let entries = self.entries.read();
        found.extend(to_walk.iter().flat_map(|target| within(&entries, target)).map(|(path, _)| (path.clone(), None)));
        found.extend(listed.into_iter().map(|(path, entry)| (path, Some(entry))));
        // Of a path that comes twice, the later counts.
        let mut found = BTreeMap::from_iter(found);
        self.deferred.lock().extend(reserved.iter().filter(|path| found.remove(*path).is_some()).cloned());

        let released: BTreeSet<&WorkPath> = refreshed.hidden.iter().filter(|it| !it.1).map(|it| &it.0).collect();
        let (is_first_sight, mut vacated) = (entries.is_empty(), HashSet::new());
        for (path, entry) in found {
            let old = entries.get(&path).copied();
            let new = entry.map(|entry| entry.with_digest(|| self.root.join(&path), old, is_first_sight));
            if old != new {
                let kind = self.kind_of_change(&path, old, new, &released);
                refreshed.changes.extend(kind.map(|kind| (path.clone(), kind)));
                vacated.extend(old.map(|old| old.stamp.inode));
                refreshed.entries.push((path, new));
            }
        }
        drop(entries);

        let mut entries = self.entries.write();
        for (path, entry) in &refreshed.entries {
            match entry {
                Some(entry) => entries.insert(path.clone(), *entry),
                None => entries.remove(path),
            };
        }
        let entries = RwLockWriteGuard::downgrade(entries);
        let created = refreshed.changes.iter().filter(|(_, kind)| *kind == ChangeKind::Created && !is_first_sight);
        let arrived = created.filter(|(path, _)| !vacated.contains(&entries[path].stamp.inode));
        refreshed.born =
            arrived.filter_map(|(path, _)| Some((path.clone(), birth_of(&self.root.join(path))?))).collect();
        refreshed
    }

    /// Adds to `hidden` how the hidden paths have changed.
    fn walk(&self, targets: &BTreeSet<WorkPath>, hidden: &mut Vec<(WorkPath, bool)>) -> Vec<(WorkPath, Entry)> {
        let (on_folder, excluded) = (&|folder: &Path| self.watching.add(folder), self.state_folder.as_deref());
        let listing = Walk { root: &self.root, repositories: &self.repositories, excluded, on_folder }.list(targets);
        let walked: BTreeSet<PathBuf> = targets.iter().map(|target| self.root.join(target)).collect();
        let was_walked = |folder: &Path| folder.ancestors().any(|ancestor| walked.contains(ancestor));
        if let Some(watcher) = &self.watching.watcher {
            let is_in_use = self.watching.watcher().is_some();
            watcher.retain(&|folder| is_in_use && (listing.folders.contains(folder) || !was_walked(folder)));
        }
        let ignored = listing.ignored.iter().filter_map(|path| self.root.relative(path));
        let now: BTreeSet<WorkPath> = ignored.chain(listing.unreadable.iter().cloned()).collect();
        let mut known = self.hidden.lock();
        for target in targets {
            let from_it = known.range::<str, _>((Bound::Included(target.as_str()), Bound::Unbounded));
            let inside = from_it.take_while(|path| path.as_str().starts_with(target.as_str()));
            let gone: Vec<_> = inside.filter(|path| path.is_within(target) && !now.contains(*path)).cloned().collect();
            hidden.extend(gone.into_iter().filter(|path| known.remove(path)).map(|path| (path, false)));
        }
        hidden.extend(now.into_iter().filter(|path| known.insert(path.clone())).map(|path| (path, true)));
        for (known, found) in [(&self.unreadable, listing.unreadable), (&self.misnamed, listing.misnamed)] {
            let mut known = known.lock();
            known.retain(|path| !was_walked(&self.root.join(path)));
            known.extend(found);
        }
        self.ignored.note(&walked, listing.ignored);
        listing.entries
    }

    /// `released` paths were hidden until now, so what appears there may have been there all along.
    fn kind_of_change(
        &self,
        path: &WorkPath,
        old: Option<Entry>,
        new: Option<Entry>,
        released: &BTreeSet<&WorkPath>,
    ) -> Option<ChangeKind> {
        let is_unreadable = || path.and_above().any(|folder| self.unreadable.lock().contains(&folder));
        let is_hidden = |there: Entry| {
            old.is_some_and(|old| old.stamp == there.stamp)
                || path.and_above().any(|it| self.hidden.lock().contains(&it))
        };
        Some(match (old, new) {
            (Some(old), Some(new)) => new.differs_from(&old).then_some(ChangeKind::Modified)?,
            (None, _) if !released.is_empty() && path.and_above().any(|it| released.contains(&it)) => {
                ChangeKind::Unignored
            }
            (None, _) => ChangeKind::Created,
            _ if self.root.is_diverted(path) => ChangeKind::Deleted,
            // Another file there, which no rule hides, was made after the walk and is yet to be reported.
            _ if Entry::of(&self.root.join(path)).is_some_and(is_hidden) || is_unreadable() => ChangeKind::Ignored,
            _ => ChangeKind::Deleted,
        })
    }
}

impl Watching {
    fn watcher(&self) -> Option<&dyn Watcher> {
        self.watcher.as_deref().filter(|_| !self.exhausted.load(Ordering::Relaxed))
    }

    fn add(&self, folder: &Path) {
        let Some(watcher) = self.watcher() else { return };
        // A folder that is gone or unreadable has no files to miss.
        let failed = watcher.watch(folder).is_err() && std::fs::read_dir(folder).is_ok();
        if failed || watcher.watch_count() > self.limit {
            tracing::warn!("out of file watches after {}; scanning instead", watcher.watch_count());
            self.exhausted.store(true, Ordering::Relaxed);
        }
    }
}

/// The files that are not ignored, for a command that needs no daemon.
pub fn list(root: &Root) -> Vec<WorkPath> {
    let walk = Walk { root, repositories: &Mutex::default(), excluded: None, on_folder: &|_| {} };
    let listing = walk.list(&BTreeSet::from([WorkPath::default()]));
    listing.entries.into_iter().filter(|(_, entry)| !entry.is_link).map(|(path, _)| path).collect()
}

fn inode_of(root: &Root) -> Option<u64> {
    std::fs::metadata(root.as_path()).ok().map(|metadata| FileStamp::of(&metadata).inode)
}

fn within<'a>(
    entries: &'a BTreeMap<WorkPath, Entry>,
    folder: &'a WorkPath,
) -> impl Iterator<Item = (&'a WorkPath, &'a Entry)> {
    (entries.range::<str, _>((Bound::Included(folder.as_str()), Bound::Unbounded)))
        .take_while(|(path, _)| path.as_str().starts_with(folder.as_str()))
        .filter(|(path, _)| path.is_within(folder))
}
