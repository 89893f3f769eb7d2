//! Finds the files that changed since the last snapshot, reads them in parallel, and makes the next one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};
use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use pillion_os as os;
use pillion_os::FileStamp;
use pillion_workspace::disk::Unreadable;
use pillion_workspace::files::is_settled;
use pillion_workspace::project::Project;
use pillion_workspace::{Digest, Result, Revision, WorkPath, Workspace};

use super::cache::{FactCache, Row};
use super::file::{IndexedFile, Record, Summary};
use super::{Snapshot, manifest};

/// Each thread holds a parse tree, so this bounds memory.
const MAX_THREADS: usize = 8;
const BATCH_BYTES: usize = 2 << 20;
const TICK: Duration = Duration::from_millis(10);

/// The manifest is rewritten after this many files were read. One that is behind only costs reading them again.
const MANIFEST_LAG: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    Foreground,
    Background,
}

#[derive(Default)]
pub(super) struct Progress {
    done: AtomicUsize,
    total: AtomicUsize,
    parsed: AtomicUsize,
    pending_bytes: AtomicU64,
}

pub(super) struct Updater {
    cache: Arc<FactCache>,
    progress: Arc<Progress>,
    snapshot: Arc<Snapshot>,
    /// What `pending` and `read` bring the snapshot up to. None at first.
    planned: Option<(Revision, Arc<Project>)>,
    /// With their sizes.
    pending: BTreeMap<WorkPath, u64>,
    /// Not yet in the snapshot. None for a file that is gone.
    read: BTreeMap<WorkPath, Option<Arc<IndexedFile>>>,
    /// Written while they were read. They might be written back before any revision tells of it.
    doubtful: BTreeSet<WorkPath>,
    missing_from_manifest: usize,
}

struct Outcome {
    path: WorkPath,
    file: Option<IndexedFile>,
    row: Option<Row>,
    is_doubtful: bool,
}

impl Progress {
    /// How many files of the current update are done, and of how many.
    pub fn files(&self) -> (usize, usize) {
        let total = self.total.load(Ordering::Relaxed);
        (self.done.load(Ordering::Relaxed).min(total), total)
    }

    pub fn parsed(&self) -> usize {
        self.parsed.load(Ordering::Relaxed)
    }

    pub fn pending_bytes(&self) -> u64 {
        self.pending_bytes.load(Ordering::Relaxed)
    }
}

impl Updater {
    pub fn new(cache: Arc<FactCache>, progress: Arc<Progress>) -> Updater {
        Updater {
            cache,
            progress,
            snapshot: Arc::default(),
            planned: None,
            pending: BTreeMap::new(),
            read: BTreeMap::new(),
            doubtful: BTreeSet::new(),
            missing_from_manifest: 0,
        }
    }

    /// Notes what has to be read to reach the current revision.
    pub fn plan(&mut self, workspace: &Workspace) -> Result<()> {
        let (revision, project) = (workspace.revision(), workspace.project()?);
        let earlier = self.planned.take().filter(|(_, earlier)| Arc::ptr_eq(earlier, &project));
        let doubtful = std::mem::take(&mut self.doubtful);
        let to_parse = |stamp: Option<FileStamp>| {
            stamp.map(|stamp| stamp.size).filter(|size| *size <= project.memory.max_file_bytes).unwrap_or(0)
        };
        let sized = |path: WorkPath| (path.clone(), to_parse(workspace.files.stamp(&path)));
        match earlier.and_then(|(since, _)| workspace.changes_since(since)) {
            Some(changes) => {
                let changed = changes.into_iter().flat_map(|change| change.files).map(|(path, _)| path);
                self.pending.extend(changed.chain(doubtful).map(sized));
            }
            None => {
                let unsaved = BTreeSet::from_iter(workspace.unsaved().into_iter().map(|document| document.path));
                let unknown = self.start_over(workspace, &project, &unsaved).into_iter();
                let unknown = unknown.map(|(path, stamp)| (path, to_parse(Some(stamp))));
                self.pending = unknown.chain(unsaved.into_iter().map(sized)).collect();
            }
        }
        self.planned = Some((revision, project));
        self.progress.done.store(self.read.len(), Ordering::Relaxed);
        self.progress.total.store(self.read.len() + self.pending.len(), Ordering::Relaxed);
        self.progress.pending_bytes.store(self.pending.values().sum(), Ordering::Relaxed);
        Ok(())
    }

    /// Reads what is pending for as long as `proceed` allows, and gives the snapshot if it got to the end.
    pub fn run(&mut self, workspace: &Workspace, pace: Pace, proceed: &dyn Fn() -> bool) -> Option<Arc<Snapshot>> {
        let project = self.planned.as_ref()?.1.clone();
        if !self.pending.is_empty() {
            self.read_pending(workspace, &project, pace, proceed);
        }
        if !self.pending.is_empty() {
            return None;
        }
        if !self.read.is_empty() {
            let is_first = self.snapshot.is_empty();
            self.snapshot = Arc::new(self.snapshot.with(std::mem::take(&mut self.read)));
            if self.missing_from_manifest > if is_first { 0 } else { MANIFEST_LAG } {
                manifest::save(workspace, &project, &self.snapshot);
                self.cache.trim();
                os::return_free_memory();
                self.missing_from_manifest = 0;
            }
        }
        Some(self.snapshot.clone())
    }

    /// Takes from the manifest what is still true, and returns the other files.
    fn start_over(
        &mut self,
        workspace: &Workspace,
        project: &Project,
        unsaved: &BTreeSet<WorkPath>,
    ) -> Vec<(WorkPath, FileStamp)> {
        (self.snapshot, self.read) = Default::default();
        let (mut stored, mut to_read) = (manifest::load(workspace, project), Vec::new());
        for (path, stamp) in workspace.files.all().into_iter().filter(|(path, _)| !project.hides(path)) {
            match stored.remove(&path).filter(|record| record.stamp == Some(stamp) && !unsaved.contains(&path)) {
                Some(record) => {
                    self.read.insert(path.clone(), Some(Arc::new(IndexedFile::stored(path, record, &self.cache))));
                }
                None => to_read.push((path, stamp)),
            }
        }
        to_read
    }

    fn read_pending(&mut self, workspace: &Workspace, project: &Project, pace: Pace, proceed: &dyn Fn() -> bool) {
        let paths: Vec<WorkPath> = self.pending.keys().cloned().collect();
        let (next, is_stopped) = (AtomicUsize::new(0), AtomicBool::new(false));
        let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS).min(paths.len());
        let reader = Reader { workspace, project, cache: &self.cache.clone(), progress: &self.progress.clone() };
        let (sender, outcomes) = sync_channel(256);
        let (mut rows, mut row_bytes) = (Vec::new(), 0);
        std::thread::scope(|scope| {
            for sender in vec![sender; threads] {
                let (reader, paths, next, is_stopped) = (&reader, &paths, &next, &is_stopped);
                scope.spawn(move || {
                    if pace == Pace::Background {
                        os::lower_thread_priority();
                    }
                    while !is_stopped.load(Ordering::Relaxed)
                        && let Some(path) = paths.get(next.fetch_add(1, Ordering::Relaxed))
                    {
                        let _ = sender.send(reader.read(path));
                    }
                });
            }
            loop {
                match outcomes.recv_timeout(TICK) {
                    Ok(mut outcome) => {
                        row_bytes += outcome.row.as_ref().map_or(0, Row::size);
                        rows.extend(outcome.row.take());
                        self.take(outcome);
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => break,
                }
                if row_bytes > BATCH_BYTES {
                    self.cache.put(&std::mem::take(&mut rows));
                    row_bytes = 0;
                }
                is_stopped.fetch_or(!proceed(), Ordering::Relaxed);
            }
        });
        self.cache.put(&rows);
    }

    fn take(&mut self, Outcome { path, file, is_doubtful, .. }: Outcome) {
        let size = self.pending.remove(&path).unwrap_or_default();
        self.progress.pending_bytes.fetch_sub(size, Ordering::Relaxed);
        self.progress.done.fetch_add(1, Ordering::Relaxed);
        self.missing_from_manifest += usize::from(file.as_ref().is_some_and(|file| file.record().stamp.is_some()));
        if is_doubtful {
            self.doubtful.insert(path.clone());
        }
        self.read.insert(path, file.map(Arc::new));
    }
}

struct Reader<'a> {
    workspace: &'a Workspace,
    project: &'a Project,
    cache: &'a Arc<FactCache>,
    progress: &'a Progress,
}

impl Reader<'_> {
    fn read(&self, path: &WorkPath) -> Outcome {
        let listed = self.workspace.files.stamp(path);
        let stamp = listed.filter(is_settled);
        let guarded = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.parse(path, listed, stamp)));
        let (file, row) = guarded.unwrap_or_else(|_| (self.skip(path, None, "Pillion hit a bug in it".into()), None));
        let now = std::fs::symlink_metadata(self.workspace.root.join(path)).ok();
        let is_doubtful = listed.is_some() && listed != now.map(|metadata| FileStamp::of(&metadata));
        Outcome { path: path.clone(), file, row, is_doubtful }
    }

    fn parse(
        &self,
        path: &WorkPath,
        listed: Option<FileStamp>,
        stamp: Option<FileStamp>,
    ) -> (Option<IndexedFile>, Option<Row>) {
        let limit = self.project.memory.max_file_bytes;
        let too_large = || (self.skip(path, stamp, format!("larger than maxFileBytes ({limit})")), None);
        if self.project.hides(path) {
            return (None, None);
        } else if listed.is_some_and(|listed| listed.size > limit) {
            return too_large();
        }
        let document = match self.workspace.try_read(path) {
            Ok(document) if document.text.len() as u64 > limit => return too_large(),
            Ok(document) => document,
            Err(Unreadable::TooLarge(_)) => return too_large(),
            Err(_) if listed.is_none() => return (None, None),
            Err(Unreadable::Missing | Unreadable::Folder | Unreadable::Special) => return (None, None),
            Err(Unreadable::Binary) => return (self.skip(path, stamp, "binary".into()), None),
            Err(Unreadable::Io(cause)) => {
                return (self.skip(path, None, format!("unreadable: {}", cause.kind())), None);
            }
        };
        let is_ignored = || listed.is_none() && self.workspace.root.join(path).exists();
        if document.is_unsaved() && !is_ignored() {
            return (Some(IndexedFile::of_text(path.clone(), &document.text)), None);
        } else if listed.is_none() {
            return (None, None);
        }
        let digest = document.text.digest();
        let (summary, row) = match self.cache.summary(path, digest) {
            Some(summary) => (summary, None),
            None => {
                self.progress.parsed.fetch_add(1, Ordering::Relaxed);
                let facts = pillion_syntax::analyze(path.as_str(), &document.text);
                let summary = Summary::of(path, &document.text, &facts);
                let row = Row::new(path, digest, &summary, &facts);
                (summary, Some(row))
            }
        };
        (Some(IndexedFile::stored(path.clone(), Record::new(path, stamp, digest, summary), self.cache)), row)
    }

    fn skip(&self, path: &WorkPath, stamp: Option<FileStamp>, reason: String) -> Option<IndexedFile> {
        let record = Record::new(path, stamp, Digest::of(&[]), Summary::unread(reason));
        Some(IndexedFile::stored(path.clone(), record, self.cache))
    }
}
