//! Work that is done for a caller: which texts it reads, and how it reports progress and is cancelled.

use std::sync::Arc;
use std::time::Instant;

use pillion_protocol::suggest;
use pillion_protocol::wire::Progress;

use crate::disk::Unreadable;
use crate::git::{self, Git};
use crate::{Caller, Cancellation, Document, Error, Result, View, WorkPath, Workspace};

#[derive(Clone)]
pub struct Task {
    pub workspace: Arc<Workspace>,
    /// What analysis reads, and what servers are asked about.
    pub view: View,
    pub caller: Arc<Caller>,
    /// Repeated when the client retries after a reconnect.
    pub id: String,
    /// A host's patience runs from here.
    pub began: Instant,
    pub cancellation: Cancellation,
    pub on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
    pub git_caches: Arc<git::Caches>,
}

impl Task {
    /// One that nobody follows or cancels.
    pub fn new(workspace: &Arc<Workspace>, caller: Arc<Caller>) -> Task {
        Task {
            workspace: workspace.clone(),
            view: View::of(workspace),
            caller,
            id: String::new(),
            began: Instant::now(),
            cancellation: Cancellation::default(),
            on_progress: Arc::new(drop),
            git_caches: Arc::default(),
        }
    }

    /// For work that goes on after the reply, when the caller may have left.
    pub fn detached(&self) -> Task {
        let Caller { identity, environment } = &*self.caller;
        let caller = Arc::new(Caller { identity: identity.clone(), environment: environment.clone() });
        Task { id: self.id.clone(), git_caches: self.git_caches.clone(), ..Task::new(&self.workspace, caller) }
    }

    /// None for a folder without git.
    pub fn git(&self) -> Option<Git> {
        Git::open(&self.workspace.root, &self.git_caches, &self.caller.environment, &self.cancellation)
    }

    /// `purpose` completes "… needs a git repository".
    pub fn required_git(&self, purpose: &str) -> Result<Git> {
        let root = self.workspace.root.as_path().display();
        self.git().ok_or_else(|| {
            Error::unavailable(format!("{purpose} needs a git repository, and {root} is in none. Run `git init`."))
        })
    }

    /// Confines a path that the caller gave.
    pub fn path(&self, path: &str) -> Result<WorkPath> {
        self.workspace.root.resolve(path)
    }

    /// Reads a file that the caller named. A miss suggests the nearest paths.
    pub fn document(&self, path: &str) -> Result<Document> {
        let path = self.path(path)?;
        self.view.try_read(&path).map_err(|reason| match reason {
            Unreadable::Missing => self.missing(&path),
            reason => reason.into_error(&path),
        })
    }

    /// The error for a path that does not exist.
    pub fn missing(&self, path: &WorkPath) -> Error {
        let files = self.workspace.files.all();
        let same_name = files.iter().map(|(file, _)| file).filter(|file| file.file_name() == path.file_name());
        let mut candidates: Vec<&str> = same_name.map(WorkPath::as_str).collect();
        candidates.sort_by_key(|file| (!file.ends_with(path.as_str()), strsim::levenshtein(file, path.as_str())));
        candidates.truncate(3);
        if candidates.is_empty() {
            candidates = suggest::nearest(path.as_str(), files.iter().map(|(file, _)| file.as_str()), 3);
        }
        Error::not_found(match candidates.is_empty() {
            true => format!("{path} does not exist. `workspace_tree` lists the files."),
            false => format!("{path} does not exist. Nearest: {}", candidates.join(", ")),
        })
    }

    pub fn progress(&self, message: impl Into<String>, count: Option<(u64, u64)>) {
        (self.on_progress)(Progress { message: message.into(), count });
    }

    /// Long work calls this between steps.
    pub fn check_cancelled(&self) -> Result<()> {
        self.cancellation.check()
    }
}
