//! The one way to write, and the past: every revision with its author, its cause and its contents.

mod buffer;
mod disk;
mod fault;
pub mod history;
mod path_lock;
mod recovery;
pub mod review;
mod stale_buffers;
#[cfg(test)]
mod tests;
mod transaction;
pub mod undo;

use std::sync::Arc;
use std::time::Duration;

use history::History;
use parking_lot::{Mutex, MutexGuard};
use path_lock::PathLocks;
use pillion_workspace::buffers::Editors;
use pillion_workspace::{Author, Result, Task, Workspace};
use review::Review;
use stale_buffers::StaleBuffers;
pub use transaction::FileWrite;

pub struct Journal {
    pub history: Arc<History>,
    pub review: Review,
    workspace: Arc<Workspace>,
    pub editors: Option<Arc<dyn Editors>>,
    writer: Mutex<()>,
    locks: PathLocks,
    stale_buffers: StaleBuffers,
}

/// The right to write. An edit holds it from its first look at the diagnostics to its last, so that its reply
/// describes that edit alone. No reader waits for it.
pub struct WriteGuard<'a> {
    journal: &'a Arc<Journal>,
    _held: MutexGuard<'a, ()>,
}

impl Journal {
    /// Completes or takes back whatever a crash interrupted, so call it before the workspace's first sync.
    pub fn open(workspace: Arc<Workspace>, history: Arc<History>, editors: Option<Arc<dyn Editors>>) -> Arc<Journal> {
        let (writer, locks, stale_buffers) = Default::default();
        let review = Review::new(workspace.state_folder(), history.clone());
        let journal = Arc::new(Journal { history, review, workspace, editors, writer, locks, stale_buffers });
        if let Err(error) = journal.write_uncancelled().recover_unfinished() {
            tracing::error!("the journal was not recovered, so writes will fail until it is: {error}");
        }
        journal
    }

    /// Waits for other writers.
    pub fn write(self: &Arc<Self>, task: &Task) -> Result<WriteGuard<'_>> {
        loop {
            if let Some(held) = self.writer.try_lock_for(Duration::from_secs(1)) {
                return Ok(WriteGuard { journal: self, _held: held });
            }
            task.check_cancelled()?;
            task.progress("waiting for another edit", None);
        }
    }

    pub fn write_uncancelled(self: &Arc<Self>) -> WriteGuard<'_> {
        WriteGuard { journal: self, _held: self.writer.lock() }
    }

    /// What a caller has not been told yet.
    pub fn take_notices(&self, author: &Author) -> Vec<String> {
        [self.workspace.take_notices(author), self.review.take_notices(author)].concat()
    }

    /// Has the editors save whose people chose that before an agent's builds and tests.
    pub fn save_before_run(&self) {
        if self.editors.as_ref().is_some_and(|editors| editors.save_before_run()) {
            self.workspace.sync();
        }
    }
}
