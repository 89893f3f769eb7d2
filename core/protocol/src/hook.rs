//! What an agent's host is doing, in no host's own terms.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HookEvent {
    /// The host's name for the conversation.
    pub session: String,
    pub host_pid: Option<u32>,
    /// Whether the hook's identity is that of the host's MCP connection.
    pub is_connected: bool,
    /// Whether the host passes the reply on to the model.
    pub is_heard: bool,
    pub moment: Moment,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Moment {
    Prompt(String),
    Before(ToolUse),
    After(ToolUse),
    /// The model has ended its turn.
    Stop,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ToolUse {
    /// The same before and after.
    pub id: String,
    pub name: String,
    pub kind: ToolKind,
    /// A shell tool's.
    pub command: String,
    /// The files that it names, as absolute paths.
    pub paths: Vec<String>,
    /// How long it ran, without the wait for permission.
    pub millis: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ToolKind {
    Shell,
    Edit,
    Read,
}
