//! The workspace's past: the journal, snapshots and checkpoints, and the tools that show or undo what changed.

mod changes;
mod checkpoint;
mod comparison;
mod diff;
mod journal;
mod node;
mod past;
mod retention;
mod revert;
mod snapshot;
mod store;
pub mod symbols;
pub mod timeline;
mod undo;
mod unseen;

use std::sync::Arc;

pub use diff::{Hunk, hunks, show_conflicts, unified};
pub use journal::{Record, Stage, Transaction};
pub use node::Node;
use parking_lot::{Mutex, MutexGuard};
pub use past::Past;
use serde::Serialize;
pub use snapshot::Effort;
use store::Store;

use crate::git::Git;
use crate::tools::Handler;
use crate::{Part, Result, Workspace};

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

pub(crate) fn handlers() -> Vec<Handler> {
    vec![
        Handler::new(changes::changes),
        Handler::new(changes::diff),
        Handler::new(checkpoint::checkpoint),
        Handler::new(revert::revert),
    ]
}
