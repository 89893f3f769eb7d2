//! What analysis needs from language servers, in the workspace's own types.
//!
//! Every method blocks, reports progress through the call, and gives up in time for the caller's host.
//! Servers answer about the call's view, and no editor sees what they say of its overlay.

mod check;

use std::fmt;
use std::ops::Range;

pub use check::{Check, Dependents, Diagnostic, Freshness, Scope, Severity};

use crate::text::TextEdit;
use crate::{Error, Task, Text, WorkPath};

pub trait LanguageServers: Send + Sync {
    fn locations(&self, task: &Task, spot: &FilePosition, lookup: Lookup) -> ServerResult<Vec<Location>>;

    /// What the names at these spots stand for, according to the server for `beside`.
    /// It asks in order, and gives one answer for each.
    fn definitions(
        &self,
        task: &Task,
        beside: &WorkPath,
        spots: &[FilePosition],
        how: Thoroughness,
    ) -> ServerResult<Vec<Definition>>;

    /// The resolved type and documentation, as Markdown. Empty when the server has none.
    fn hover(&self, task: &Task, spot: &FilePosition) -> ServerResult<String>;

    /// One check from each server of each file, or the reason why a file has none.
    fn diagnostics(&self, task: &Task, scope: &Scope<'_>) -> Vec<Check>;

    /// Waits until the server is ready, and tries the language's other servers when it declines.
    fn rename(&self, task: &Task, spot: &FilePosition, new_name: &str) -> ServerResult<Vec<FileOperation>>;

    /// The edits, such as to imports, that go with a move which has not happened yet.
    fn will_move(&self, task: &Task, from: &WorkPath, to: &WorkPath) -> ServerResult<Vec<FileOperation>>;

    /// What the file's servers offer for a range of its bytes, fixes first.
    fn code_actions(
        &self,
        task: &Task,
        path: &WorkPath,
        text: &Text,
        range: Range<usize>,
    ) -> ServerResult<Vec<CodeAction>>;

    /// What an action would change. Nothing is written.
    fn action_edits(&self, task: &Task, action: &CodeAction) -> ServerResult<Vec<FileOperation>>;

    /// The servers for a file, running or installed, or why it has none. Starts nothing.
    fn available(&self, task: &Task, path: &WorkPath) -> Result<Vec<Availability>, ServerError>;
}

pub type ServerResult<T> = Result<ServerReply<T>, ServerError>;

#[derive(Clone, Debug)]
pub struct ServerReply<T> {
    pub server: String,
    pub value: T,
    /// Why the answer may be partial.
    pub doubt: Option<String>,
}

/// Why there is no answer, as a clause that names the server.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ServerError {
    /// No server is installed for the file, or none offers this.
    #[error("{0}")]
    Absent(String),
    /// Asking again later may work.
    #[error("{0}")]
    NotReady(String),
    /// An editor took this server back while it held an overlay.
    #[error("an editor needed {0} during the dry run")]
    Preempted(String),
    /// The server answered that it will not, as for a name that is taken.
    #[error("{0}")]
    Declined(String),
    /// It answered with an edit that cannot be made.
    #[error("{0}")]
    Unusable(String),
    #[error("{0}")]
    Failed(String),
}

/// A byte of a file's text, as the agent sees that text.
#[derive(Clone)]
pub struct FilePosition {
    pub path: WorkPath,
    pub text: Text,
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// With the declaration, from most servers.
    References,
    Definition,
    Implementations,
}

/// What a name stands for.
#[derive(Clone, Debug)]
pub enum Definition {
    /// Empty where the server cannot tell.
    Found(Vec<Location>),
    /// The server does not read that file.
    Unserved,
    OutOfTime,
}

/// How much of a call's time a series of questions is worth.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Thoroughness {
    ForAnAnswer,
    ForAnEdit,
}

#[derive(Clone)]
pub enum Location {
    /// `text` is the one that the server answered about.
    Inside { path: WorkPath, text: Text, range: Range<usize> },
    /// In a dependency or the standard library. `file` is an absolute path, or the server's own address for it.
    Outside { file: String, line: usize },
}

/// One step of a server's edit. Each applies to what the steps before it left, so an edit that follows a move
/// names the new path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileOperation {
    /// `base` is the text that `edit` was made for. New lines end as `base`'s do.
    Edit {
        path: WorkPath,
        base: Text,
        edit: TextEdit,
    },
    /// Makes an empty file where there is none.
    Create {
        path: WorkPath,
    },
    /// Of a file or a folder.
    Move {
        from: WorkPath,
        to: WorkPath,
    },
    Delete {
        path: WorkPath,
    },
}

#[derive(Clone, Debug)]
pub struct CodeAction {
    pub title: String,
    /// Such as `quickfix` or `refactor.extract`; empty when the server gives none.
    pub kind: String,
    pub is_preferred: bool,
    pub server: String,
    pub path: WorkPath,
    /// The text that it was offered for.
    pub text: Text,
    /// Means something only to whoever offered it.
    pub token: serde_json::Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Availability {
    pub server: String,
    pub is_running: bool,
    /// An editor answers from its own providers.
    pub is_hosted: bool,
}

impl FileOperation {
    /// What `path` was called before these operations.
    pub fn origin(earlier: &[FileOperation], path: &WorkPath) -> WorkPath {
        earlier.iter().rev().fold(path.clone(), |path, operation| match operation {
            FileOperation::Move { from, to } => path.moved(to, from),
            _ => path,
        })
    }
}

impl FilePosition {
    /// The name that starts here.
    pub fn word(&self) -> &str {
        let is_word_character = |character: char| character.is_alphanumeric() || matches!(character, '_' | '$');
        self.text[self.offset..].split(|character| !is_word_character(character)).next().unwrap_or_default()
    }
}

impl From<ServerError> for Error {
    fn from(reason: ServerError) -> Error {
        match reason {
            ServerError::Absent(why) | ServerError::Failed(why) => Error::unavailable(format!("{why}.")),
            ServerError::NotReady(_) | ServerError::Preempted(_) => {
                Error::unavailable(format!("{reason}. Call again shortly."))
            }
            ServerError::Declined(why) | ServerError::Unusable(why) => Error::refused(format!("{why}.")),
        }
    }
}

impl fmt::Debug for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Location::Inside { path, text, range } => write!(formatter, "{path}:{}", text.line_of(range.start)),
            Location::Outside { file, line } => write!(formatter, "{file}:{line}"),
        }
    }
}
