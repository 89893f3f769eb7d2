//! Revisions: which files each one changed, who changed them, and how.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;
use std::time::{SystemTime, UNIX_EPOCH};

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, WorkPath};

/// Moves once for each change to what the agent sees, whoever made it. Revision 1 is the workspace as first seen.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Revision(pub u64);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Author {
    /// An agent, through Pillion or in a span of its own.
    Agent { id: String, name: String },
    /// A person, through Pillion's command line or an editor command.
    Person { name: String },
    /// Typing or saving.
    Editor { name: String },
    /// Anything else that wrote to the disk.
    Outside,
}

/// How a revision came about.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum Cause {
    Edit {
        tool: String,
        summary: String,
    },
    Revert {
        summary: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        turn: Option<TurnStep>,
    },
    /// It was made while this ran.
    Command {
        summary: String,
    },
    /// It was made while commands of several authors ran.
    Overlap {
        summary: String,
    },
    Save,
    Typing,
    #[default]
    Unknown,
}

/// What `undo` or `redo` inverted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TurnStep {
    Undo(Vec<Revision>),
    Redo(Revision),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    Created,
    Modified,
    Deleted,
    /// Only a buffer changed: typed in, edited by an agent, or discarded.
    Buffer,
    /// The file is still there, but an ignore rule now covers it.
    Ignored,
    /// An older file that an ignore rule no longer covers.
    Unignored,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Change {
    pub revision: Revision,
    pub author: Author,
    #[serde(default)]
    pub cause: Cause,
    /// Milliseconds since 1970.
    pub time: u64,
    pub files: Vec<(WorkPath, ChangeKind)>,
}

impl Author {
    pub fn is_agent(&self) -> bool {
        matches!(self, Author::Agent { .. })
    }
}

impl TurnStep {
    pub fn inverted(&self) -> BTreeSet<Revision> {
        match self {
            TurnStep::Undo(revisions) => revisions.iter().copied().collect(),
            TurnStep::Redo(revision) => BTreeSet::from([*revision]),
        }
    }
}

impl Cause {
    /// Whether it is a transaction of Pillion's.
    pub fn is_transaction(&self) -> bool {
        matches!(self, Cause::Edit { .. } | Cause::Revert { .. })
    }

    /// Whether a program other than Pillion or an attached editor wrote it.
    pub fn is_from_program(&self) -> bool {
        matches!(self, Cause::Command { .. } | Cause::Overlap { .. } | Cause::Unknown)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Cause::Edit { summary, .. } | Cause::Revert { summary, .. } | Cause::Command { summary } => summary,
            Cause::Overlap { summary } => return write!(formatter, "author unknown, during {summary}"),
            Cause::Save => "save",
            Cause::Typing => "typing",
            Cause::Unknown => "write",
        })
    }
}

pub fn now_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

impl ToSql for Revision {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        i64::try_from(self.0).unwrap_or(i64::MAX).to_sql(column)
    }
}

impl FromSql for Revision {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(Revision(value.as_i64()? as u64))
    }
}

impl fmt::Display for Revision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "r{}", self.0)
    }
}

impl FromStr for Revision {
    type Err = Error;

    fn from_str(text: &str) -> Result<Revision> {
        let digits = text.trim().strip_prefix('r').unwrap_or(text.trim());
        digits
            .parse()
            .map(Revision)
            .map_err(|_| Error::usage(format!("`{text}` is not a revision. Write it as r7 or 7.")))
    }
}

impl fmt::Display for Author {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Author::Agent { id, name } => write!(formatter, "agent {name}#{}", id.get(..4).unwrap_or(id)),
            Author::Person { name } => formatter.write_str(name),
            Author::Editor { name } => write!(formatter, "editor {name}"),
            Author::Outside => formatter.write_str("outside"),
        }
    }
}
