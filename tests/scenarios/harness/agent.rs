//! An agent: `pillion mcp`, driven by the official MCP TypeScript SDK.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::project::PILLION;
use super::{PATIENCE, Project, Reply};

const DRIVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/agent.mjs");

/// It disconnects when dropped.
pub struct Agent<'a> {
    project: &'a Project,
    driver: Child,
    input: Option<ChildStdin>,
    output: Receiver<Value>,
    /// The server's name, version and instructions.
    pub greeting: Value,
}

impl<'a> Agent<'a> {
    /// Connects with the project's environment.
    pub fn connect(project: &'a Project) -> Agent<'a> {
        Agent::with(project, &[], |_| true)
    }

    /// Connects with more arguments to `pillion mcp`, and only the variables that `keep` accepts.
    pub fn with(project: &'a Project, arguments: &[&str], keep: impl Fn(&str) -> bool) -> Agent<'a> {
        let kept = project.environment.iter().filter(|(name, _)| keep(name));
        let env: Value = kept.map(|(name, value)| (name.clone(), value.to_str().unwrap())).collect();
        let launch = json!({ "command": PILLION, "args": ([&["mcp"], arguments].concat()), "env": env });
        let mut command = project.program("node");
        let mut driver =
            command.arg(DRIVER).arg(launch.to_string()).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, output) = channel();
        let lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        std::thread::spawn(move || {
            lines.map(|line| serde_json::from_str(&line).unwrap()).try_for_each(|v| sender.send(v))
        });
        let greeting = output.recv_timeout(PATIENCE).expect("the SDK did not connect; is `npm ci` done in tests/?");
        Agent { project, input: driver.stdin.take(), driver, output, greeting }
    }

    pub fn tools(&mut self) -> Vec<Value> {
        self.send(json!({ "list": true }));
        serde_json::from_value(self.next()["tools"].take()).unwrap()
    }

    /// MCP carries the text alone, so the reply's `data` is null.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Reply {
        self.begin(tool, arguments);
        self.finish()
    }

    #[track_caller]
    pub fn ok(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).ok()
    }

    #[track_caller]
    pub fn err(&mut self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).err()
    }

    /// Starts a call, for [`Agent::progress`], [`Agent::cancel`] and [`Agent::finish`].
    pub fn begin(&mut self, tool: &str, arguments: Value) {
        self.send(json!({ "name": tool, "arguments": arguments }));
    }

    /// Awaits the message of the call's next progress notification.
    #[track_caller]
    pub fn progress(&mut self) -> String {
        let next = self.next();
        next["progress"].as_str().unwrap_or_else(|| panic!("a reply came before any progress: {next}")).to_owned()
    }

    /// Cancels the call, whose reply is then an error made by the SDK.
    pub fn cancel(&mut self) {
        self.send(json!({ "cancel": true }));
    }

    #[track_caller]
    pub fn finish(&mut self) -> Reply {
        let reply = std::iter::repeat_with(|| self.next()).find(|message| message["progress"].is_null());
        self.project.reply(reply.unwrap())
    }

    fn send(&mut self, message: Value) {
        writeln!(self.input.as_mut().unwrap(), "{message}").unwrap();
    }

    fn next(&self) -> Value {
        self.output.recv_timeout(PATIENCE).expect("the agent got no answer")
    }
}

impl Drop for Agent<'_> {
    fn drop(&mut self) {
        self.input = None;
        let _ = self.driver.wait();
    }
}
