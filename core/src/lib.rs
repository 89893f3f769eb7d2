//! The workspace model and the tools. It knows no sockets, and no LSP or MCP messages.
//! Everything here is synchronous; the daemon gives each call a thread.

pub mod activity;
pub mod affected;
pub mod buffers;
pub mod call;
pub mod commands;
pub mod dependency;
pub mod diagnostics;
pub mod document;
pub mod edit;
pub mod error;
pub mod files;
pub mod git;
pub mod graph;
pub mod history;
pub mod index;
pub mod memory;
pub mod parts;
pub mod path;
pub mod project;
pub mod python;
pub mod read;
pub mod references;
pub mod reply;
pub mod revision;
pub mod search;
pub mod servers;
pub mod store;
pub mod symbol;
pub mod text;
pub mod tools;
pub mod view;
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
