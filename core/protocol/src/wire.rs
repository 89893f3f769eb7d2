//! The messages between a client and the daemon. Each is four bytes of length, then JSON.

use std::io;
use std::path::PathBuf;

use pillion_os::Environment;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

/// Moves when a client and a daemon of different releases can no longer understand each other.
/// [`Greeting`], [`Welcome`] and [`Purpose::Retire`] never change, so any two releases can settle who stays.
pub const WIRE_VERSION: u32 = 1;

pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

/// A client's first message.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hello {
    #[serde(flatten)]
    pub greeting: Greeting,
    pub purpose: Purpose,
    pub client: Identity,
    pub environment: Environment,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Greeting {
    pub wire: u32,
    pub version: String,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    /// [`Request`]s and [`Response`]s follow.
    Requests,
    /// The rest of the stream belongs to the LSP proxy, which defines the payload.
    Editor(Value),
    /// A newer release asks this daemon to leave.
    Retire,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    /// Unique to one client process, and the same after a reconnect.
    pub id: String,
    pub name: String,
    pub role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Role {
    Agent,
    /// The command line or an editor.
    Person,
}

/// The daemon's answer to [`Hello`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Welcome {
    Accepted {
        version: String,
        pid: u32,
    },
    /// The client is of a later release, and should replace this daemon.
    Outdated {
        version: String,
    },
    Refused(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// Unique across clients. A retry repeats it, so a write that already landed is not made again.
    pub id: String,
    pub action: Action,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Call {
        tool: String,
        arguments: Value,
    },
    /// Cancels the request with the same id.
    Cancel,
    Status {
        verbose: bool,
    },
    Index,
    /// A host's own tool is about to give a file the expected text.
    BeforeHostEdit {
        session: String,
        path: String,
        expected: String,
    },
    /// Asks what that edit introduced or fixed.
    AfterHostEdit {
        session: String,
        path: String,
    },
    Reset {
        all: bool,
    },
    Restart {
        server: Option<String>,
    },
    Stop,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Response {
    Progress {
        id: String,
        progress: Progress,
    },
    Done {
        id: String,
        reply: Reply,
    },
    /// `pillion stop` ended the daemon: what is pending must not be retried.
    Stopped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub message: String,
    /// How many of how many, where that is known.
    pub count: Option<(u64, u64)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    pub data: Value,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Outcome {
    Success,
    /// A tool error or a failed verdict.
    Failure,
    /// An unknown tool, or arguments that do not fit it.
    WrongUsage,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ServerStatus {
    pub name: String,
    pub pid: Option<u32>,
    pub state: String,
    /// How many editors share it.
    pub editors: usize,
    pub command: Vec<String>,
    pub root: PathBuf,
}

impl Hello {
    pub fn new(purpose: Purpose, client: Identity, environment: Environment) -> Hello {
        let greeting = Greeting { wire: WIRE_VERSION, version: crate::VERSION.to_owned() };
        Hello { greeting, purpose, client, environment }
    }
}

impl Greeting {
    /// Whether the client's release comes after this build's.
    pub fn is_newer(&self) -> bool {
        let release = |version: &str| -> (Vec<u64>, bool) {
            let numbers = version.split(['-', '+']).next().unwrap_or_default();
            (numbers.split('.').map(|part| part.parse().unwrap_or(0)).collect(), !version.contains('-'))
        };
        (self.wire, release(&self.version)) > (WIRE_VERSION, release(crate::VERSION))
    }
}

impl Identity {
    pub fn new(name: impl Into<String>, role: Role) -> Identity {
        use std::hash::{BuildHasher, RandomState};
        let id = format!("{:016x}", RandomState::new().hash_one((std::process::id(), std::time::SystemTime::now())));
        Identity { id, name: name.into(), role }
    }
}

impl Reply {
    pub fn success(text: impl Into<String>, data: Value) -> Reply {
        Reply { text: text.into(), data, outcome: Outcome::Success }
    }

    pub fn failure(message: impl ToString) -> Reply {
        Reply::error(Outcome::Failure, "failed", message)
    }

    pub fn wrong_usage(message: impl ToString) -> Reply {
        Reply::error(Outcome::WrongUsage, "usage", message)
    }

    pub fn error(outcome: Outcome, kind: &str, message: impl ToString) -> Reply {
        let message = message.to_string();
        let data = serde_json::json!({ "error": { "kind": kind, "message": message } });
        Reply { text: format!("error: {message}"), data, outcome }
    }

    pub fn is_error(&self) -> bool {
        self.outcome != Outcome::Success
    }
}

/// A message as it goes on the wire.
pub fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; 4];
    serde_json::to_writer(&mut bytes, message)?;
    let length = checked_length(bytes.len() - 4)? as u32;
    bytes[..4].copy_from_slice(&length.to_be_bytes());
    Ok(bytes)
}

pub async fn send(stream: &mut (impl AsyncWrite + Unpin), message: &impl Serialize) -> io::Result<()> {
    stream.write_all(&encode(message)?).await
}

/// Reads one message and not a byte more. None at the end of the stream.
pub async fn receive<T: DeserializeOwned>(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<Option<T>> {
    let length = match stream.read_u32().await {
        Ok(length) => checked_length(length as usize)?,
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(None),
        Err(error) => return Err(error),
    };
    let mut bytes = vec![0; length];
    stream.read_exact(&mut bytes).await?;
    serde_json::from_slice(&bytes).map(Some).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}

fn checked_length(length: usize) -> io::Result<usize> {
    if length > MAX_MESSAGE_BYTES {
        let message = format!("a message of {length} bytes is over the limit of {} MiB", MAX_MESSAGE_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::InvalidData, message));
    }
    Ok(length)
}
