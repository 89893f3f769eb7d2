//! A worktree as an agent sees it: its files, the unsaved buffers over them, its revisions and its repository.

pub mod buffers;
mod caller;
mod cancellation;
pub mod content;
pub mod disk;
mod document;
mod error;
pub mod events;
pub mod file_state;
pub mod files;
pub mod git;
pub mod ledger;
pub mod manifest;
pub mod outputs;
mod path;
pub mod process;
pub mod project;
pub mod provenance;
pub mod python;
pub mod revision;
pub mod servers;
pub mod store;
mod task;
pub mod text;
mod view;
pub mod words;
pub mod workspace;

pub use caller::Caller;
pub use cancellation::Cancellation;
pub use document::Document;
pub use error::{Error, ErrorKind, Result};
pub use path::{Root, WorkPath};
pub use revision::{Author, Cause, Change, ChangeKind, Revision};
pub use task::Task;
pub use text::{Digest, Text};
pub use view::View;
pub use workspace::{HEAD_START, Workspace};

/// A regular expression that is compiled once.
#[macro_export]
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
