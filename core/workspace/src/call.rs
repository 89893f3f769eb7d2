//! One tool call, and the client that made it.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use pillion_os::Environment;
use pillion_protocol::suggest;
use pillion_protocol::wire::{Identity, Progress, Role};
use serde_json::Value;

use crate::document::Unreadable;
use crate::parts::Parts;
use crate::{Author, Document, Error, Result, Revision, View, WorkPath, Workspace};

/// A connected agent, command line or editor.
pub struct Caller {
    pub identity: Identity,
    /// Programs run for this caller get these variables, never the daemon's.
    pub environment: Environment,
    notices: Mutex<Vec<String>>,
    state: Parts,
}

pub struct Call {
    pub workspace: Arc<Workspace>,
    /// What analysis reads, and what servers are asked about.
    pub view: View,
    pub caller: Arc<Caller>,
    /// Repeated when the client retries after a reconnect.
    pub id: String,
    /// The revision when the call began.
    pub revision: Revision,
    pub cancellation: Cancellation,
    pub tool: &'static str,
    pub arguments: Value,
    pub on_progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

/// Set when the client cancels the call or leaves.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(Arc<AtomicBool>);

impl Caller {
    pub fn new(identity: Identity, environment: Environment) -> Caller {
        Caller { identity, environment, notices: Mutex::default(), state: Parts::default() }
    }

    pub fn author(&self) -> Author {
        let Identity { id, name, role } = self.identity.clone();
        match role {
            Role::Agent => Author::Agent { id, name },
            Role::Person => Author::Person { name },
        }
    }

    /// This connection's one `T`.
    pub fn state<T: Default + Send + Sync + 'static>(&self) -> Arc<T> {
        let Ok(state) = self.state.get_or_make(|| Ok::<T, Infallible>(T::default()));
        state
    }

    /// Adds a line to this caller's next reply.
    pub fn notify(&self, notice: String) {
        self.notices.lock().push(notice);
    }

    pub fn take_notices(&self) -> Vec<String> {
        std::mem::take(&mut self.notices.lock())
    }
}

impl Call {
    /// This call, for questions about other texts.
    pub fn with_view(&self, view: View) -> Call {
        Call {
            workspace: self.workspace.clone(),
            view,
            caller: self.caller.clone(),
            id: self.id.clone(),
            cancellation: self.cancellation.clone(),
            arguments: Value::Null,
            on_progress: self.on_progress.clone(),
            ..*self
        }
    }

    /// This call, for work that goes on after its reply, when the caller may have left.
    pub fn detached(&self) -> Call {
        let caller = Arc::new(Caller::new(self.caller.identity.clone(), self.caller.environment.clone()));
        let (cancellation, on_progress) = (Cancellation::default(), Arc::new(drop));
        Call { caller, cancellation, on_progress, ..self.with_view(View::of(&self.workspace)) }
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
        if self.cancellation.is_cancelled() { Err(Error::cancelled("the call was cancelled.")) } else { Ok(()) }
    }
}

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
