//! Follows the ignored files that language servers may read: generated code, and installed packages.
//!
//! They get no revisions. They have a watcher of their own, so that a build which floods it costs the inventory nothing.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsStr;
use std::hash::BuildHasher;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::{Condvar, Mutex};
use pillion_os::{Drained, FileStamp, Watcher};
use rustc_hash::FxBuildHasher;

use super::entry::{is_settled, was_settled_at};
use super::walk::{CACHE_MARKER, VIRTUALENV_MARKER, is_foreign};
use crate::ChangeKind;

/// How much of one ignored folder is followed, the shallowest first. What is added later may take as much again.
const WATCHED: Allowance = Allowance { folders: 2_000, entries: 20_000 };
/// With no watcher, each look reads all that is followed.
const SCANNED: Allowance = Allowance { folders: 500, entries: 5_000 };
/// Of all ignored folders together.
const MAX_FOLDERS: usize = 16_000;

/// Of files that no server reads, and that some program writes all the time.
const UNREAD_EXTENSIONS: &[&str] = &[
    "a",
    "class",
    "d",
    "db",
    "dll",
    "dylib",
    "exe",
    "gif",
    "jpg",
    "log",
    "map",
    "o",
    "obj",
    "pid",
    "png",
    "pyc",
    "so",
    "sqlite",
    "sqlite3",
    "swp",
    "tmp",
    "tsbuildinfo",
];

/// The outermost ignored files and folders, as the inventory finds them.
#[derive(Default)]
pub(super) struct Outermost {
    state: Mutex<Sightings>,
    sighted: Condvar,
}

#[derive(Default)]
struct Sightings {
    all: BTreeSet<PathBuf>,
    /// Those that came, went or were touched since the last look. None while nobody follows them.
    news: Option<BTreeSet<PathBuf>>,
}

pub struct IgnoredFiles {
    outermost: Arc<Outermost>,
    /// None when its events would be no proof.
    watcher: Option<Box<dyn Watcher>>,
    /// What was written before this is no news.
    since: SystemTime,
    followed: Mutex<Followed>,
}

#[derive(Default)]
struct Followed {
    trees: BTreeMap<PathBuf, Tree>,
    folders: usize,
    has_begun: bool,
}

/// An outermost ignored path, with what is followed under it.
#[derive(Default)]
struct Tree {
    entries: BTreeMap<PathBuf, Seen>,
    folders: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Seen {
    /// One whose entries are followed.
    Folder,
    /// A digest of the stamp of anything else. None while a write could leave the stamp as it is.
    Leaf(Option<u64>),
}

#[derive(Clone, Copy)]
struct Allowance {
    folders: usize,
    entries: usize,
}

type Changes = Vec<(PathBuf, ChangeKind)>;

impl Outermost {
    /// Replaces what is known at and under `walked`.
    pub fn note(&self, walked: &BTreeSet<PathBuf>, mut found: Vec<PathBuf>) {
        let Sightings { all, news } = &mut *self.state.lock();
        let earlier: Vec<PathBuf> =
            walked.iter().flat_map(|path| under(all.range::<Path, _>(from(path)), path)).cloned().collect();
        earlier.iter().for_each(|path| _ = all.remove(path));
        found.retain(|path| !is_unread(path));
        if let Some(news) = news.as_mut().filter(|_| !(earlier.is_empty() && found.is_empty())) {
            news.extend(earlier.into_iter().chain(found.iter().cloned()));
            self.sighted.notify_all();
        }
        all.extend(found);
    }
}

impl IgnoredFiles {
    /// Reads nothing until the first [`IgnoredFiles::changes`].
    pub(super) fn new(outermost: Arc<Outermost>, watcher: Option<Box<dyn Watcher>>) -> IgnoredFiles {
        let Sightings { all, news } = &mut *outermost.state.lock();
        *news = Some(all.clone());
        let watcher = watcher.filter(|watcher| matches!(watcher.drain(), Drained::Complete(_)));
        IgnoredFiles { outermost: outermost.clone(), watcher, since: SystemTime::now(), followed: Mutex::default() }
    }

    /// Blocks until a sync has met an ignored file or folder.
    pub fn await_sighting(&self) {
        let is_quiet = |state: &mut Sightings| state.news.as_ref().is_none_or(BTreeSet::is_empty);
        self.outermost.sighted.wait_while(&mut self.outermost.state.lock(), is_quiet);
    }

    /// Blocks until something has happened inside an ignored folder. False at once when only a look can tell.
    pub fn await_event(&self) -> bool {
        self.watcher.as_deref().map(Watcher::wait).is_some()
    }

    /// What was created, modified or deleted since the last look. The workspace must have been synced.
    /// `elsewhere` names folders outside it that are to be followed from now on.
    pub fn changes(&self, elsewhere: &[PathBuf]) -> Changes {
        let followed = &mut *self.followed.lock();
        let news: Vec<(PathBuf, bool)> = {
            let Sightings { all, news } = &mut *self.outermost.state.lock();
            news.replace(BTreeSet::new())
                .into_iter()
                .flatten()
                .map(|path| (path.clone(), all.contains(&path)))
                .collect()
        };
        let mut suspects = match self.watcher.as_deref().map(Watcher::drain) {
            Some(Drained::Complete(paths)) => BTreeSet::from_iter(paths),
            _ => followed.trees.keys().cloned().collect(),
        };
        let (mut changes, mut unknown_before, mut has_dropped) = (Changes::new(), BTreeSet::new(), false);
        for (path, is_ignored) in news {
            if is_ignored {
                unknown_before.extend((!followed.has_begun).then(|| path.clone()));
                followed.trees.entry(path.clone()).or_default();
                suspects.insert(path);
            } else if let Some(tree) = followed.trees.remove(&path) {
                (followed.folders, has_dropped) = (followed.folders - tree.folders, true);
                changes.extend(deletions(tree.entries));
            }
        }
        for folder in elsewhere {
            if !folder.ancestors().any(|above| followed.trees.contains_key(above)) {
                followed.trees.insert(folder.clone(), Tree::default());
                unknown_before.insert(folder.clone());
                suspects.insert(folder.clone());
            }
        }
        followed.has_begun = true;

        let mut examined: Option<(&Path, &Path)> = None;
        for path in &suspects {
            let Some(top) = path.ancestors().find(|above| followed.trees.contains_key(*above)) else { continue };
            if examined.is_some_and(|(its_top, folder)| its_top == top && path.starts_with(folder)) {
                continue;
            }
            examined = Some((top, path));
            has_dropped |= self.examine(followed, top, path, unknown_before.contains(top), &mut changes);
        }
        if let Some(watcher) = self.watcher.as_ref().filter(|_| has_dropped) {
            let is_in =
                |folder: &Path, top: &Path| Some(*followed.trees.get(top)?.entries.get(folder)? == Seen::Folder);
            watcher.retain(&|folder| folder.ancestors().any(|top| is_in(folder, top) == Some(true)));
        }
        changes
    }

    /// Compares all at and under `path` with what was seen there. True when a folder is no longer followed.
    fn examine(&self, followed: &mut Followed, top: &Path, path: &Path, is_first: bool, changes: &mut Changes) -> bool {
        let Some(tree) = followed.trees.get_mut(top) else { return false };
        let known: Vec<PathBuf> =
            under(tree.entries.range::<Path, _>(from(path)).map(|(path, _)| path), path).cloned().collect();
        let mut before: BTreeMap<_, _> = known.iter().filter_map(|path| tree.entries.remove_entry(path)).collect();
        let count = before.values().filter(|seen| **seen == Seen::Folder).count();
        (tree.folders, followed.folders) = (tree.folders - count, followed.folders - count);

        let usual = if self.watcher.is_some() { WATCHED } else { SCANNED };
        let times = if path == top { 1 } else { 2 };
        let mut queue = VecDeque::from([path.to_owned()]);
        while let Some(path) = queue.pop_front() {
            let Some(metadata) = path.symlink_metadata().ok().filter(|it| !is_passed_over(&path, it.is_dir())) else {
                continue;
            };
            let room = (usual.entries * times).saturating_sub(tree.entries.len() + queue.len());
            let may_enter = room > 0 && tree.folders < usual.folders * times && followed.folders < MAX_FOLDERS;
            let inside = (metadata.is_dir() && may_enter).then(|| self.enter(&path, room)).flatten();
            let stamp = FileStamp::of(&metadata);
            let seen = match inside {
                Some(inside) => {
                    queue.extend(inside);
                    (tree.folders, followed.folders) = (tree.folders + 1, followed.folders + 1);
                    Seen::Folder
                }
                None => Seen::Leaf(is_settled(&stamp).then(|| FxBuildHasher.hash_one(stamp))),
            };
            let kind = match before.remove(&path) {
                None if is_first && (metadata.is_dir() || was_settled_at(&stamp, self.since)) => None,
                None => Some(ChangeKind::Created),
                Some(earlier) => (earlier != seen || seen == Seen::Leaf(None)).then_some(ChangeKind::Modified),
            };
            changes.extend(kind.map(|kind| (path.clone(), kind)));
            if room > 0 || seen == Seen::Folder {
                tree.entries.insert(path, seen);
            }
        }
        let has_dropped = before.values().any(|seen| *seen == Seen::Folder);
        changes.extend(deletions(before));
        has_dropped
    }

    /// At most `most` of a folder's entries, which are watched from before they are read.
    fn enter(&self, folder: &Path, most: usize) -> Option<Vec<PathBuf>> {
        if let Some(Err(error)) = self.watcher.as_ref().map(|watcher| watcher.watch(folder)) {
            tracing::debug!("{} is not watched: {error}", folder.display());
            return None;
        }
        let entries = std::fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
        let mut entries: Vec<PathBuf> = entries.filter(|path| !is_unread(path)).take(most).collect();
        entries.sort();
        Some(entries)
    }
}

/// What is only no longer followed is not deleted.
fn deletions(entries: BTreeMap<PathBuf, Seen>) -> impl Iterator<Item = (PathBuf, ChangeKind)> {
    entries.into_keys().filter(|path| path.symlink_metadata().is_err()).map(|path| (path, ChangeKind::Deleted))
}

fn is_passed_over(path: &Path, is_folder: bool) -> bool {
    // uv marks its virtualenvs as caches.
    let is_cache = || path.join(CACHE_MARKER).exists() && !path.join(VIRTUALENV_MARKER).exists();
    is_unread(path) || is_folder && (is_foreign(path) || is_cache())
}

fn is_unread(path: &Path) -> bool {
    let extension = path.extension().and_then(OsStr::to_str);
    path.ends_with("__pycache__") || extension.is_some_and(|it| UNREAD_EXTENSIONS.contains(&it)) && !path.is_dir()
}

fn from(path: &Path) -> (Bound<&Path>, Bound<&Path>) {
    (Bound::Included(path), Bound::Unbounded)
}

/// Paths sort by their names, so all that is under a folder follows it.
fn under<'a>(in_order: impl Iterator<Item = &'a PathBuf>, folder: &Path) -> impl Iterator<Item = &'a PathBuf> {
    in_order.take_while(move |path| path.starts_with(folder))
}
