//! Reads a host's messages from stdin. rmcp's reader drops a request that it cannot parse, and the host waits for ever.

use std::io::{self, BufRead, Read};

use pillion_protocol::wire::MAX_MESSAGE_BYTES;
use rmcp::model::{ClientJsonRpcMessage, RequestId, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::{ErrorData, RoleServer};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use tokio::io::{Empty, Stdout};
use tokio::sync::mpsc;

pub struct Stdio {
    incoming: mpsc::Receiver<Incoming>,
    outgoing: AsyncRwTransport<RoleServer, Empty, Stdout>,
}

type Incoming = Result<ClientJsonRpcMessage, Refusal>;

struct Refusal {
    id: Option<RequestId>,
    reason: String,
}

/// What can be read of a message whose `params` cannot.
#[derive(Default, Deserialize)]
struct Envelope {
    id: Option<RequestId>,
    method: Option<IgnoredAny>,
}

impl Stdio {
    pub fn open() -> Stdio {
        let (sender, incoming) = mpsc::channel(1);
        std::thread::spawn(move || {
            let mut input = io::stdin().lock();
            std::iter::from_fn(|| read_line(&mut input)).flatten().all(|read| sender.blocking_send(read).is_ok())
        });
        Stdio { incoming, outgoing: AsyncRwTransport::new(tokio::io::empty(), tokio::io::stdout()) }
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.outgoing.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            match self.incoming.recv().await? {
                Ok(message) => return Some(message),
                Err(Refusal { id, reason }) => {
                    let error = ErrorData::invalid_request(format!("the request cannot be read: {reason}"), None);
                    // rmcp may drop this future at any await.
                    tokio::spawn(self.send(ServerJsonRpcMessage::error(error, id)));
                }
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outgoing.close().await
    }
}

/// The messages of the next line. None at the end of the input.
fn read_line(input: &mut impl BufRead) -> Option<Vec<Incoming>> {
    let mut line = Vec::new();
    input.take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line).ok().filter(|length| *length > 0)?;
    if line.len() == MAX_MESSAGE_BYTES && !line.ends_with(b"\n") {
        let reason = format!("it is over {} MiB. Send it in smaller parts.", MAX_MESSAGE_BYTES >> 20);
        // Some hosts write the id last.
        let refusal = refuse(Read::chain(line.as_slice(), &mut *input), reason);
        input.skip_until(b'\n').ok()?;
        return Some(refusal);
    }
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
    Some(match serde_json::from_slice(line) {
        // Revision 2025-03-26 has batches.
        Ok(Value::Array(batch)) => batch.into_iter().filter_map(message).collect(),
        Ok(single) => Vec::from_iter(message(single)),
        // JSON allows half of a surrogate pair, which a host makes when it cuts text, and any depth of nesting.
        Err(cause) => refuse(line, cause.to_string()),
    })
}

/// None for a faulty notification, which gets no answer.
fn message(mut value: Value) -> Option<Incoming> {
    // Hosts written in Go send null for an empty map.
    if let Some(params) = value.get_mut("params").and_then(Value::as_object_mut) {
        params.retain(|name, value| name != "arguments" || !value.is_null());
    }
    let Envelope { id, method } = Envelope::deserialize(&value).unwrap_or_default();
    match serde_json::from_value(value) {
        Ok(message) => Some(Ok(message)),
        Err(_) if id.is_none() && method.is_some() => None,
        Err(_) => Some(Err(Refusal { id, reason: "it is not a JSON-RPC 2.0 message".to_owned() })),
    }
}

/// Nothing for text that is no request: a host that echoed the answer would start a loop.
fn refuse(text: impl Read, reason: String) -> Vec<Incoming> {
    match Envelope::deserialize(&mut serde_json::Deserializer::from_reader(text)) {
        Ok(Envelope { id: id @ Some(_), method: Some(_) }) => vec![Err(Refusal { id, reason })],
        _ => Vec::new(),
    }
}
