//! The messages between a client and the daemon. Each is four bytes of length, then JSON.

use std::io;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use pillion_os::Environment;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};

use crate::hook::HookEvent;

/// Moves when a client and a daemon of different releases can no longer understand each other.
/// [`Greeting`], [`Welcome`] and [`Purpose::Retire`] never change, so any two releases can settle who stays.
pub const WIRE_VERSION: u32 = 1;

pub const MAX_MESSAGE_BYTES: usize = 64 << 20;

static BUILD: AtomicU64 = AtomicU64::new(0);

/// When this binary was built, in seconds since 1970. A library, which starts some other binary, leaves it at 0.
pub fn set_build(time: u64) {
    BUILD.store(time, Ordering::Relaxed);
}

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
    /// A newer build asks this daemon to leave.
    Retire,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Identity {
    /// Unique to one client process, and the same after a reconnect.
    pub id: String,
    /// What an agent is known by, where that outlasts its process.
    #[serde(default)]
    pub session: Option<String>,
    pub name: String,
    pub role: Role,
    /// The tools that its host shows an agent. None for all.
    #[serde(default)]
    pub listed: Option<Vec<String>>,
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
        #[serde(default)]
        build: u64,
    },
    /// The client is of a later release, and should replace this daemon.
    Outdated {
        version: String,
    },
    Refused(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request<A = Action> {
    /// Unique across clients. A retry repeats it, so a write that already landed is not made again.
    pub id: String,
    pub action: A,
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
    /// The reply's text is what to tell the model, and empty when there is no news.
    Hook(HookEvent),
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
    /// Of the files that it serves, if it is an editor's own providers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extensions: Vec<String>,
    pub command: Vec<String>,
    pub root: PathBuf,
}

impl Hello {
    pub fn new(purpose: Purpose, client: Identity, environment: Environment) -> Hello {
        let greeting = Greeting { wire: WIRE_VERSION, version: crate::VERSION.to_owned() };
        Hello { greeting, purpose, client, environment }
    }
}

impl Welcome {
    pub fn accepted() -> Welcome {
        let (version, build) = (crate::VERSION.to_owned(), BUILD.load(Ordering::Relaxed));
        Welcome::Accepted { version, pid: std::process::id(), build }
    }

    /// Whether the daemon is of this build or a later one.
    pub fn is_current(&self) -> bool {
        let own = BUILD.load(Ordering::Relaxed);
        matches!(self, Welcome::Accepted { version, build, .. } if version != crate::VERSION || *build >= own)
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
        Identity { id, session: None, name: name.into(), role, listed: None }
    }

    /// How a reply names a tool to this client. None when it cannot call it.
    pub fn way_to(&self, tool: &str) -> Option<String> {
        let lists = |name: &str| self.listed.as_ref().is_none_or(|listed| listed.iter().any(|other| other == name));
        if lists(tool) { Some(tool.to_owned()) } else { lists("more").then(|| format!("more → {tool}")) }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_message_is_read_to_its_end_and_no_further() {
        let bytes = [encode(&"one").unwrap(), encode(&[2]).unwrap()].concat();
        let mut stream = &bytes[..];
        assert_eq!(receive::<String>(&mut stream).await.unwrap().unwrap(), "one");
        assert_eq!(receive::<Vec<u8>>(&mut stream).await.unwrap().unwrap(), [2]);
        assert!(receive::<Value>(&mut stream).await.unwrap().is_none());
    }

    #[test]
    fn releases_are_ordered_by_number() {
        let is_newer = |version: &str| Greeting { wire: WIRE_VERSION, version: version.to_owned() }.is_newer();
        assert!(is_newer("10.0.0") && !is_newer(crate::VERSION) && !is_newer(&format!("{}-rc.1", crate::VERSION)));
    }
}
