//! Watches folders through FSEvents or ReadDirectoryChangesW, whose events arrive late.
//!
//! A drain therefore makes a file, the cookie, and waits for that event, which follows those of all earlier writes.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fs, io};

use notify::event::{AccessKind, AccessMode, ModifyKind};
use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher as _};

use super::{Drained, Watcher};

/// No listing of files has a name that starts with `.pillion-` and ends in `.tmp`.
const COOKIE_PREFIX: &str = ".pillion-cookie-";
const COOKIE_PATIENCE: Duration = Duration::from_secs(1);
const MAX_PATHS: usize = 100_000;
/// Windows tells of a write to a file that stays open only once its cache is flushed, and FSEvents promises no order
/// between folders. So one scan follows when the events have paused this long.
const PAUSE_BEFORE_SCAN: Duration = Duration::from_secs(10);
/// Elsewhere each folder takes a watch of its own.
const IS_RECURSIVE: bool = cfg!(any(target_os = "macos", windows));

pub struct PortableWatcher {
    root: PathBuf,
    source: Mutex<Source>,
    shared: Arc<Shared>,
}

struct Source {
    watcher: RecommendedWatcher,
    /// What the system was asked to watch.
    tops: BTreeSet<PathBuf>,
    cookies: u64,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// Events in any other folder are dropped, which leaves the ignored trees out.
    folders: HashSet<PathBuf>,
    paths: BTreeSet<PathBuf>,
    has_lost_events: bool,
    /// Whether something has happened since the last scan.
    is_unverified: bool,
    awaited: Option<PathBuf>,
}

impl PortableWatcher {
    pub fn new(root: &Path) -> io::Result<PortableWatcher> {
        let shared = Arc::new(Shared::default());
        let own = shared.clone();
        let on_event = move |event| {
            if own.state().take_in(event) {
                own.changed.notify_all();
            }
        };
        let watcher = notify::recommended_watcher(on_event).map_err(io::Error::other)?;
        let source = Source { watcher, tops: BTreeSet::new(), cookies: 0 };
        Ok(PortableWatcher { root: root.to_owned(), source: Mutex::new(source), shared })
    }

    fn source(&self) -> MutexGuard<'_, Source> {
        self.source.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// False when the cookie cannot be made, or is not heard of in time.
    fn catch_up(&self) -> bool {
        let mut source = self.source();
        // There, no other watcher is woken by it and no listing can show it.
        let folder = Some(self.root.join(".git")).filter(|git| git.is_dir()).unwrap_or_else(|| self.root.clone());
        source.cookies += 1;
        let cookie =
            folder.join(format!("{COOKIE_PREFIX}{}-{:p}-{}.tmp", std::process::id(), self.shared, source.cookies));
        self.shared.state().awaited = Some(cookie.clone());
        if source.cover(&self.root, &folder).and_then(|()| fs::File::create_new(&cookie)).is_err() {
            return false;
        }
        let _ = fs::remove_file(&cookie);
        let waited =
            self.shared.changed.wait_timeout_while(self.shared.state(), COOKIE_PATIENCE, |it| it.awaited.is_some());
        let has_arrived = waited.is_ok_and(|(state, _)| state.awaited.is_none());
        if !has_arrived && let Some(top) = folder.ancestors().find(|top| source.tops.contains(*top)) {
            // The watch may have gone with its folder, and is made again for the next drain.
            source.release(top);
        }
        has_arrived
    }
}

impl Watcher for PortableWatcher {
    fn watch(&self, folder: &Path) -> io::Result<()> {
        let mut source = self.source();
        // A folder of this name may have been deleted, with its watch.
        if !IS_RECURSIVE {
            source.tops.remove(folder);
        }
        source.cover(&self.root, folder)?;
        self.shared.state().folders.insert(folder.to_owned());
        Ok(())
    }

    fn retain(&self, keep: &dyn Fn(&Path) -> bool) {
        let mut source = self.source();
        let gone = Vec::from_iter(self.shared.state().folders.extract_if(|folder| !keep(folder)));
        gone.iter().for_each(|folder| source.release(folder));
    }

    fn watch_count(&self) -> usize {
        self.shared.state().folders.len()
    }

    fn wait(&self) {
        let mut state = self.shared.state();
        while state.paths.is_empty() && !state.has_lost_events {
            let changed = &self.shared.changed;
            if state.is_unverified {
                let (woken, outcome) =
                    changed.wait_timeout(state, PAUSE_BEFORE_SCAN).unwrap_or_else(PoisonError::into_inner);
                state = woken;
                state.has_lost_events |= outcome.timed_out();
            } else {
                state = changed.wait(state).unwrap_or_else(PoisonError::into_inner);
            }
        }
    }

    fn drain(&self) -> Drained {
        let has_caught_up = self.catch_up();
        let mut state = self.shared.state();
        let paths = std::mem::take(&mut state.paths);
        if std::mem::take(&mut state.has_lost_events) || !has_caught_up {
            state.is_unverified = false;
            return Drained::Unknown;
        }
        drop(state);
        Drained::Complete(paths.into_iter().map(unshortened).collect())
    }
}

impl Source {
    fn cover(&mut self, root: &Path, folder: &Path) -> io::Result<()> {
        let top = if IS_RECURSIVE && folder.starts_with(root) { root } else { folder };
        if !top.ancestors().take(if IS_RECURSIVE { usize::MAX } else { 1 }).any(|it| self.tops.contains(it)) {
            let mode = if IS_RECURSIVE { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
            self.watcher.watch(top, mode).map_err(io::Error::other)?;
            self.tops.insert(top.to_owned());
        }
        Ok(())
    }

    fn release(&mut self, folder: &Path) {
        if self.tops.remove(folder) {
            let _ = self.watcher.unwatch(folder);
        }
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Whether anyone is to be woken. Events are coalesced, so only their paths count, and not what they say happened.
    fn take_in(&mut self, event: notify::Result<Event>) -> bool {
        let event = match event {
            Ok(event) if !event.need_rescan() && self.paths.len() < MAX_PATHS => event,
            // The cookie's event may be among those that are lost.
            _ => {
                (self.has_lost_events, self.awaited) = (true, None);
                self.paths.clear();
                return true;
            }
        };
        let is_read = matches!(event.kind, EventKind::Access(kind) if kind != AccessKind::Close(AccessMode::Write));
        let mut is_news = false;
        for path in event.paths.into_iter().filter(|_| !is_read) {
            let is_watched = || path.ancestors().take(2).any(|folder| self.folders.contains(folder));
            // Windows also reports a folder as modified when one of its entries is.
            let is_echo = || event.kind == EventKind::Modify(ModifyKind::Any) && path.is_dir();
            if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(COOKIE_PREFIX.as_bytes())) {
                is_news |= self.awaited.take_if(|awaited| *awaited == path).is_some();
            } else if is_watched() && !is_echo() {
                (self.is_unverified, is_news) = (true, true);
                self.paths.insert(path);
            }
        }
        is_news
    }
}

/// Windows may tell of a deleted file by its short name, as `REPORT~1.TXT`. Then only its folder can tell which it was.
fn unshortened(path: PathBuf) -> PathBuf {
    let is_short = path.file_name().is_some_and(|name| name.len() <= 12 && name.to_string_lossy().contains('~'));
    path.parent().filter(|_| cfg!(windows) && is_short).map_or_else(|| path.clone(), Path::to_owned)
}

#[cfg(test)]
mod tests {
    use notify::event::{CreateKind, Flag};

    use super::*;

    #[test]
    fn a_drain_has_every_finished_write_in_a_watched_folder_and_leaves_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let root = dunce::canonicalize(folder.path()).unwrap();
        fs::create_dir(root.join("ignored")).unwrap();
        let watcher = PortableWatcher::new(&root).unwrap();
        watcher.watch(&root).unwrap();
        for round in 0..50 {
            let file = root.join(format!("{round}.txt"));
            fs::write(root.join("ignored/output"), "").and_then(|()| fs::write(&file, "")).unwrap();
            let Drained::Complete(paths) = watcher.drain() else { panic!("round {round} proved nothing") };
            assert!(paths.contains(&file) && !paths.contains(&root.join("ignored/output")), "{paths:?}");
        }
        assert_eq!(fs::read_dir(&root).unwrap().count(), 51);
    }

    #[test]
    fn an_overflow_asks_for_a_scan_and_a_folders_echo_does_not() {
        let (root, mut state) = (std::env::temp_dir(), State::default());
        state.folders.insert(root.clone());
        let event = |kind| Ok(Event::new(kind).add_path(root.clone()));
        assert!(!state.take_in(event(EventKind::Modify(ModifyKind::Any))));
        assert!(state.take_in(event(EventKind::Create(CreateKind::Any))) && !state.has_lost_events);
        assert!(state.take_in(Ok(Event::new(EventKind::Other).set_flag(Flag::Rescan))) && state.has_lost_events);
    }
}
