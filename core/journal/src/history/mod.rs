//! The workspace's past: the journal, snapshots and checkpoints, and the tools that show or undo what changed.

pub mod checkpoint;
pub mod comparison;
mod journal;
pub mod past;
pub mod retention;
pub mod snapshot;
pub mod store;
pub mod timeline;
pub mod undo;
pub mod unseen;

use std::sync::Arc;

pub use journal::{Record, Stage, Transaction};
use parking_lot::{Mutex, MutexGuard};
pub use past::Past;
use pillion_workspace::git::Git;
use pillion_workspace::{Part, Result, Workspace};
use serde::Serialize;
pub use snapshot::Effort;
use store::Store;

/// Whoever needs both takes the right to write first, then the store.
pub struct History(Mutex<Store>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Added,
    Modified,
    Deleted,
}

impl History {
    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.0.lock()
    }
}

impl Part for History {
    fn open(workspace: &Arc<Workspace>) -> Result<History> {
        Ok(History(Store::open(&workspace.state_folder().join("history.db"))?.into()))
    }
}

impl Status {
    pub fn of(existed: bool, exists: bool) -> Status {
        match (existed, exists) {
            (false, true) => Status::Added,
            (true, false) => Status::Deleted,
            _ => Status::Modified,
        }
    }

    /// As git abbreviates it.
    pub fn letter(self) -> char {
        match self {
            Status::Added => 'A',
            Status::Modified => 'M',
            Status::Deleted => 'D',
        }
    }
}

/// The commit that is checked out, if any is.
pub fn head(git: Option<&Git>) -> Option<String> {
    git?.head().ok()?.map(|commit| commit.to_string())
}
