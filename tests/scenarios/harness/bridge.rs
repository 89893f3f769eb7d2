//! `pillion mcp` with no SDK before it, for scenarios that make many calls or kill the bridge.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};

use serde_json::{Value, json};

use super::{PATIENCE, Project, Reply};

/// It is killed when dropped.
pub struct Bridge {
    process: Child,
    output: Receiver<Value>,
    last_id: u64,
}

impl Bridge {
    pub fn connect(project: &Project) -> Bridge {
        let mut command = project.pillion();
        command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let (mut process, (sender, output)) = (command.spawn().unwrap(), channel());
        let lines = BufReader::new(process.stdout.take().unwrap()).lines().map_while(Result::ok);
        std::thread::spawn(move || {
            lines.map_while(|line| serde_json::from_str(&line).ok()).try_for_each(|message| sender.send(message))
        });
        let mut bridge = Bridge { process, output, last_id: 0 };
        let host = json!({ "name": "bare", "version": "1" });
        bridge
            .request("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": host }));
        bridge.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        bridge
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// None when the bridge died before it answered.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Option<Reply> {
        let response = self.request("tools/call", json!({ "name": tool, "arguments": arguments }))?;
        let text = response["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("no text: {response}"));
        Some(Reply { text: text.to_owned(), data: Value::Null, is_error: response["result"]["isError"] == true })
    }

    #[track_caller]
    fn request(&mut self, method: &str, params: Value) -> Option<Value> {
        self.last_id += 1;
        self.send(json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params }));
        loop {
            match self.output.recv_timeout(PATIENCE) {
                Ok(message) if message["id"] == self.last_id => return Some(message),
                Ok(_) => {}
                Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) => panic!("no answer to {method} {params}"),
            }
        }
    }

    fn send(&mut self, message: Value) {
        let _ = self.process.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes());
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
