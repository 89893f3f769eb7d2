//! Knows which files declare and mention which names, and keeps that up to date.

mod cache;
mod file;
mod manifest;
mod snapshot;
mod update;

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::time::Duration;

pub use file::IndexedFile;
pub(crate) use file::hash_name;
use parking_lot::{Mutex, MutexGuard};
use pillion_workspace::words::count;
use pillion_workspace::{ChangeKind, HEAD_START, Result, WorkPath, Workspace};
use serde::Serialize;
pub use snapshot::{FileId, Snapshot};
use update::{Pace, Progress, Updater};

use crate::{Analysis, AnalysisHost};

/// Up to this much text is parsed within a call, in about the time that searching would take.
const INLINE_BYTES: u64 = 1 << 20;
const LOCK_PATIENCE: Duration = Duration::from_millis(10);
const LISTED_SKIPS: usize = 20;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    /// Whether it covers the current revision.
    pub ready: bool,
    pub files: usize,
    pub declarations: usize,
    pub pending: usize,
    /// How many files this daemon parsed. The others' facts were stored already.
    pub parsed: usize,
    pub skipped_count: usize,
    /// The first few, source files first.
    pub skipped: Vec<Skipped>,
    /// Why nothing is stored, if so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Skipped {
    pub path: WorkPath,
    pub reason: String,
}

/// Starts indexing in the background, if nothing has yet.
pub fn start(host: &AnalysisHost) {
    if let Ok(index) = Index::of(host) {
        index.wake();
    }
}

/// The index at the current revision. None while much is left to parse, which then goes on in the background.
pub fn snapshot(host: &AnalysisHost) -> Option<Arc<Snapshot>> {
    let (index, workspace) = (Index::of(host).ok()?, &host.workspace);
    let is_small = || index.shared.progress.pending_bytes() <= INLINE_BYTES;
    let caught_up = index.shared.lock_while(is_small).and_then(|mut updater| {
        updater.plan(workspace).ok()?;
        is_small().then(|| updater.run(workspace, Pace::Foreground, &|| true)).flatten()
    });
    if caught_up.is_none() {
        index.wake();
    }
    caught_up
}

/// Brings the index up to date at full speed, reporting progress.
pub fn wait(analysis: &Analysis) -> Result<Arc<Snapshot>> {
    wait_while(analysis, &|| analysis.check_cancelled())
}

/// Like [`wait`], but gives up with the error of `check`.
pub fn wait_while(analysis: &Analysis, check: &dyn Fn() -> Result<()>) -> Result<Arc<Snapshot>> {
    let index = Index::of(&analysis.host)?;
    let reported = AtomicUsize::new(0);
    let report = || {
        let (done, total) = index.shared.progress.files();
        let percent = done * 100 / total.max(1);
        if done < total && reported.swap(percent, Ordering::Relaxed) != percent {
            analysis.progress("indexing", Some((done as u64, total as u64)));
        }
        check().is_ok()
    };
    loop {
        if let Some(mut updater) = index.shared.lock_while(report) {
            updater.plan(&analysis.workspace)?;
            if let Some(snapshot) = updater.run(&analysis.workspace, Pace::Foreground, &report) {
                return Ok(snapshot);
            }
        }
        index.wake();
        check()?;
    }
}

/// How many files are parsed, of how many, while that goes on. Unlike [`status`], it starts no work.
pub fn progress(host: &AnalysisHost) -> Option<(usize, usize)> {
    Some(host.index.get()?.as_ref().ok()?.shared.progress.files()).filter(|(done, total)| done < total)
}

pub fn status(host: &AnalysisHost) -> Status {
    status_of(host, snapshot(host).as_deref())
}

/// [`status`], for a caller that has just asked for the [`snapshot`].
pub fn status_of(host: &AnalysisHost, snapshot: Option<&Snapshot>) -> Status {
    let Ok(index) = Index::of(host) else { return Status::default() };
    let (done, total) = index.shared.progress.files();
    let status = Status { parsed: index.shared.progress.parsed(), problem: index.problem.clone(), ..Status::default() };
    let Some(snapshot) = snapshot else { return Status { files: done, pending: total - done, ..status } };
    let mut skipped: Vec<(&IndexedFile, &str)> = snapshot.skipped().collect();
    skipped.sort_by_key(|(file, _)| (file.language.is_none(), &file.path));
    let listed = skipped.iter().take(LISTED_SKIPS);
    Status {
        ready: true,
        files: snapshot.files().count(),
        declarations: snapshot.files().map(IndexedFile::declaration_count).sum(),
        skipped_count: skipped.len(),
        skipped: listed.map(|(file, reason)| Skipped { path: file.path.clone(), reason: reason.to_string() }).collect(),
        ..status
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.ready {
            return write!(formatter, "building, {} of {}", self.files, count(self.files + self.pending, "file"));
        }
        write!(formatter, "up to date, {}, {}", count(self.files, "file"), count(self.declarations, "declaration"))?;
        if self.skipped_count > 0 {
            write!(formatter, ", {} skipped", self.skipped_count)?;
        }
        self.problem.iter().try_for_each(|problem| write!(formatter, "; not stored: {problem}"))
    }
}

pub(crate) struct Index {
    shared: Arc<Shared>,
    waker: SyncSender<()>,
    problem: Option<String>,
}

struct Shared {
    updater: Mutex<Updater>,
    progress: Arc<Progress>,
    /// Calls that want the updater. The background gives it up for them, since its threads may get little time.
    waiting: AtomicUsize,
}

impl Index {
    fn of(host: &AnalysisHost) -> Result<&Index> {
        host.index.get_or_init(|| Index::open(&host.workspace)).as_ref().map_err(Clone::clone)
    }

    fn open(workspace: &Arc<Workspace>) -> Result<Index> {
        let (cache, problem) = cache::FactCache::open(workspace);
        let progress = Arc::new(Progress::default());
        let updater = Mutex::new(Updater::new(Arc::new(cache), progress.clone()));
        let shared = Arc::new(Shared { updater, progress, waiting: AtomicUsize::new(0) });
        let (waker, woken) = sync_channel(1);
        let on_change = waker.clone();
        // Typing is left for the next call to catch up with, so that no keystroke starts a parse.
        workspace.subscribe(move |change| {
            if change.files.iter().any(|(_, kind)| *kind != ChangeKind::Buffer) {
                let _ = on_change.try_send(());
            }
        });
        let (background, workspace) = (shared.clone(), Arc::downgrade(workspace));
        std::thread::Builder::new()
            .name("index".to_owned())
            .spawn(move || background.keep_up(&workspace, &woken))
            .map_err(|cause| pillion_workspace::Error::io("start indexing", cause))?;
        Ok(Index { shared, waker, problem })
    }

    fn wake(&self) {
        let _ = self.waker.try_send(());
    }
}

impl Shared {
    fn keep_up(&self, workspace: &Weak<Workspace>, woken: &Receiver<()>) {
        std::thread::sleep(HEAD_START);
        while let Some(workspace) = woken.recv().ok().and_then(|()| workspace.upgrade()) {
            workspace.sync();
            let mut updater = self.updater.lock();
            if updater.plan(&workspace).is_ok() {
                updater.run(&workspace, Pace::Background, &|| self.waiting.load(Ordering::Relaxed) == 0);
            }
        }
    }

    fn lock_while(&self, is_wanted: impl Fn() -> bool) -> Option<MutexGuard<'_, Updater>> {
        let mut updater = self.updater.try_lock();
        if updater.is_none() && is_wanted() {
            self.waiting.fetch_add(1, Ordering::Relaxed);
            while updater.is_none() && is_wanted() {
                updater = self.updater.try_lock_for(LOCK_PATIENCE);
            }
            self.waiting.fetch_sub(1, Ordering::Relaxed);
        }
        updater
    }
}
