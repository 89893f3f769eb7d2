//! A blocking JSON-RPC client of a child process, and an agent on top of it. No message passes between threads, so that
//! it adds as little as it can to both sides of a comparison.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_lsp_proxy::framing::{self, Decoder, Frame};
use serde_json::{Value, json};

use crate::Result;
use crate::scratch::{PATIENCE, Scratch};

const FAREWELL_TIME: Duration = Duration::from_secs(2);

pub struct Client {
    peer: Arc<Mutex<Peer>>,
    input: Option<ChildStdin>,
    output: BufReader<ChildStdout>,
    /// LSP frames a message with headers, and MCP with a line's end.
    headers: Option<Decoder>,
    last_id: u64,
}

struct Peer {
    child: Child,
    owes_since: Option<Instant>,
}

pub struct Response {
    /// The whole message, with its `result` or `error`.
    pub message: Value,
    /// From writing the request to holding the response's last byte.
    pub time: Duration,
}

/// A host's connection to `pillion mcp`.
pub struct Agent {
    pub client: Client,
    pub instructions: String,
}

pub struct Answer {
    pub text: String,
    pub is_error: bool,
    pub time: Duration,
}

impl Client {
    pub fn start(mut command: Command, headers: Option<Decoder>) -> Result<Client> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
        let mut child =
            child.map_err(|cause| format!("{} could not be run: {cause}", command.get_program().display()))?;
        let output = BufReader::with_capacity(framing::READ_BYTES, child.stdout.take().ok_or("no pipe")?);
        let (input, peer) = (child.stdin.take(), Arc::new(Mutex::new(Peer { child, owes_since: None })));
        let watched = Arc::downgrade(&peer);
        std::thread::spawn(move || end_when_overdue(&watched));
        Ok(Client { peer, input, output, headers, last_id: 0 })
    }

    pub fn pid(&self) -> u32 {
        self.peer.lock().child.id()
    }

    pub fn notify(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(&json!({ "jsonrpc": "2.0", "method": method, "params": params })).map(drop)
    }

    /// Answers the other side's requests with nothing while it waits.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Response> {
        self.peer.lock().owes_since = Some(Instant::now());
        let response = self.exchange(method, params);
        match self.peer.lock().owes_since.take() {
            Some(_) => response,
            None => Err(format!("`{method}` got no answer in {} s", PATIENCE.as_secs()).into()),
        }
    }

    fn exchange(&mut self, method: &str, params: Value) -> Result<Response> {
        self.last_id += 1;
        let sent = self.send(&json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }))?;
        loop {
            let body = self.receive()?;
            let time = sent.elapsed();
            let message: Value = serde_json::from_str(&body)?;
            match (message.get("method"), message.get("id")) {
                (None, Some(id)) if *id == self.last_id => return Ok(Response { message, time }),
                (Some(_), Some(id)) => {
                    let nothing = message["params"]["items"].as_array().map(|items| vec![Value::Null; items.len()]);
                    self.send(&json!({ "jsonrpc": "2.0", "id": id, "result": nothing }))?;
                }
                _ => {}
            }
        }
    }

    fn send(&mut self, message: &Value) -> Result<Instant> {
        let mut bytes = Vec::new();
        match self.headers {
            Some(_) => framing::encode(&message.to_string(), &mut bytes),
            None => writeln!(bytes, "{message}")?,
        }
        let sent = Instant::now();
        self.input.as_mut().ok_or("no pipe")?.write_all(&bytes)?;
        Ok(sent)
    }

    fn receive(&mut self) -> Result<String> {
        const GONE: &str = "the other side exited before it answered";
        let Some(decoder) = &mut self.headers else {
            let mut line = String::new();
            return if self.output.read_line(&mut line)? == 0 { Err(GONE.into()) } else { Ok(line) };
        };
        loop {
            match decoder.next_frame() {
                Some(Frame::Body(body)) => return Ok(body),
                Some(_) => {}
                None => {
                    let bytes = Some(self.output.fill_buf()?).filter(|bytes| !bytes.is_empty()).ok_or(GONE)?;
                    let length = bytes.len();
                    decoder.push(bytes);
                    self.output.consume(length);
                }
            }
        }
    }
}

impl Drop for Client {
    /// The end of its input lets a server end its own children.
    fn drop(&mut self) {
        self.input = None;
        let (start, child) = (Instant::now(), &mut self.peer.lock().child);
        while matches!(child.try_wait(), Ok(None)) && start.elapsed() < FAREWELL_TIME {
            std::thread::sleep(Duration::from_millis(1));
        }
        let _ = child.kill().and_then(|()| child.wait());
    }
}

/// Killing the child ends the read that waits for it.
fn end_when_overdue(peer: &Weak<Mutex<Peer>>) {
    while let Some(peer) = peer.upgrade() {
        let mut peer = peer.lock();
        if peer.owes_since.take_if(|since| since.elapsed() > PATIENCE).is_some() {
            let _ = peer.child.kill();
        }
        drop(peer);
        std::thread::sleep(PATIENCE / 10);
    }
}

impl Response {
    pub fn result(&self) -> Result<&Value> {
        Ok(self
            .message
            .get("result")
            .ok_or_else(|| format!("a request failed: {}", self.message["error"]["message"]))?)
    }
}

impl Agent {
    pub fn connect(scratch: &Scratch) -> Result<Agent> {
        Agent::with_profile(scratch, "core")
    }

    pub fn with_profile(scratch: &Scratch, profile: &str) -> Result<Agent> {
        let mut client = Client::start(scratch.pillion_command(&["mcp", "--tools", profile])?, None)?;
        let host = json!({ "name": "bench", "version": pillion_protocol::VERSION });
        let params = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": host });
        let greeting = client.request("initialize", params)?;
        client.notify("notifications/initialized", json!({}))?;
        Ok(Agent { instructions: greeting.result()?["instructions"].as_str().unwrap_or_default().to_owned(), client })
    }

    /// A tool's error is an answer too.
    pub fn try_call(&mut self, tool: &str, arguments: Value) -> Result<Answer> {
        let response = self.client.request("tools/call", json!({ "name": tool, "arguments": arguments }))?;
        let result = response.result()?;
        let text = result["content"][0]["text"].as_str().unwrap_or_default().to_owned();
        Ok(Answer { text, is_error: result["isError"] == true, time: response.time })
    }

    /// Fails unless the answer holds `expected`, so that no wrong answer is timed.
    pub fn call(&mut self, tool: &str, arguments: Value, expected: &str) -> Result<Answer> {
        let answer = self.try_call(tool, arguments)?;
        if answer.is_error || !answer.text.contains(expected) {
            let start: Vec<&str> = answer.text.lines().take(3).collect();
            return Err(format!("`{tool}` answered without `{expected}`: {}", start.join(" ")).into());
        }
        Ok(answer)
    }
}
