//! A worktree as an agent sees it: its files, the unsaved buffers over them, its revisions and its repository.

pub mod buffers;
pub mod call;
pub mod document;
mod error;
pub mod events;
pub mod files;
pub mod git;
pub mod manifest;
pub mod node;
pub mod outputs;
pub mod parts;
mod path;
pub mod process;
pub mod project;
pub mod provenance;
pub mod python;
pub mod revision;
pub mod seen;
pub mod servers;
pub mod store;
pub mod text;
mod view;
pub mod words;
pub mod workspace;

pub use call::{Call, Caller};
pub use document::Document;
pub use error::{Error, ErrorKind, Result};
pub use parts::Part;
pub use path::{Root, WorkPath};
pub use revision::{Author, Change, ChangeKind, Revision};
pub use text::{Digest, Text};
pub use view::View;
pub use workspace::Workspace;

/// A regular expression that is compiled once.
#[macro_export]
macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($source).expect("a valid pattern"));
        &*PATTERN
    }};
}
