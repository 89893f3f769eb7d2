//! What is kept of a host's conversation from one hook to the next.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_os as os;
use pillion_protocol::hook::{HookEvent, ToolUse};
use pillion_protocol::wire::Identity;
use pillion_workspace::buffers::BufferState;
use pillion_workspace::workspace::Span;
use pillion_workspace::{Caller, Change, Result, Revision, WorkPath};

use super::test_command::TestCommands;
use crate::Call;

const MAX_CONVERSATIONS: usize = 32;
/// A tool that is declined or interrupted may have no hook after it.
const MAX_TOOL_TIME: Duration = Duration::from_secs(15 * 60);
/// A host that reads another's settings too runs each hook twice.
const ECHO_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Conversations(Mutex<VecDeque<(String, Arc<Mutex<Conversation>>)>>);

pub struct Conversation {
    identity: Identity,
    is_connected: bool,
    host_pid: Option<u32>,
    turn: Option<(String, Revision, Instant)>,
    tools: Vec<(String, Span, Instant)>,
    /// The files with unsaved typing that it knows of, each with what it was told.
    unsaved: BTreeSet<(WorkPath, &'static str)>,
    /// When the selection that it was last told of was made.
    selection: Option<Instant>,
    pub tests: TestCommands,
}

impl Conversations {
    pub(super) fn join(&self, call: &Call, event: &HookEvent) -> Arc<Mutex<Conversation>> {
        let mut all = self.0.lock();
        let known = all.iter().position(|(id, _)| *id == event.session).and_then(|index| all.remove(index));
        all.truncate(MAX_CONVERSATIONS - 1);
        all.iter().filter_map(|(_, other)| other.try_lock()).for_each(|mut other| other.abandon_if_over());
        let new = || Conversation {
            identity: call.caller.identity.clone(),
            is_connected: event.is_connected,
            host_pid: None,
            turn: None,
            tools: Vec::new(),
            unsaved: BTreeSet::new(),
            selection: None,
            tests: TestCommands::default(),
        };
        all.push_front(known.unwrap_or_else(|| (event.session.clone(), Arc::new(new().into()))));
        all[0].1.clone()
    }
}

impl Conversation {
    /// Makes the call this conversation's. One host can start several connections, and the first one that a
    /// conversation finds stays its own.
    pub fn act_for(&mut self, call: &mut Call, event: &HookEvent) -> Result<()> {
        let is_resumed = self.host_pid != event.host_pid && self.host_pid.is_some_and(|pid| !is_running(pid));
        let connects = event.is_connected && (!self.is_connected || is_resumed) && self.tools.is_empty();
        if connects {
            (self.identity, self.is_connected) = (call.caller.identity.clone(), true);
        }
        self.host_pid = event.host_pid;
        let (identity, environment) = (self.identity.clone(), call.caller.environment.clone());
        call.analysis.task.caller = Arc::new(Caller { identity, environment });
        // A prompt can come before the host has started its connection.
        let prompt = self.turn.take_if(|_| connects).filter(|_| !is_resumed);
        prompt.map_or(Ok(()), |(prompt, ..)| self.begin_turn(call, prompt))
    }

    pub fn begin_turn(&mut self, call: &Call, prompt: String) -> Result<()> {
        let is_echo = |(last, revision, time): &(String, Revision, Instant)| {
            *last == prompt && *revision == call.revision && time.elapsed() < ECHO_TIME
        };
        if !self.turn.as_ref().is_some_and(is_echo) {
            self.abandon_tools();
            call.services.journal.history.begin_turn(call, call.revision, &format!("before: {prompt}"))?;
            self.turn = Some((prompt, call.revision, Instant::now()));
        }
        Ok(())
    }

    pub fn new_selection(&mut self, call: &Call) -> Option<String> {
        let (line, since) = crate::focus::selection(call)?;
        (self.selection.replace(since) != Some(since)).then_some(line)
    }

    pub fn expect(&mut self, id: &str, span: Span) {
        self.tools.retain(|(other, ..)| other != id);
        self.tools.push((id.to_owned(), span, Instant::now()));
    }

    pub fn end(&mut self, id: &str) -> Vec<Change> {
        self.tools.extract_if(.., |(other, ..)| other == id).flat_map(|(_, span, _)| span.end()).collect()
    }

    pub fn abandon_tools(&mut self) {
        self.tools.clear();
    }

    /// A tool that will never end must not cast doubt on another agent's.
    fn abandon_if_over(&mut self) {
        self.tools.retain(|(.., began)| began.elapsed() < MAX_TOOL_TIME);
        if !self.tools.is_empty() && self.host_pid.is_some_and(|pid| !is_running(pid)) {
            self.abandon_tools();
        }
    }

    /// Of the files with unsaved typing that the tool wrote or named.
    pub fn unsaved_news(&mut self, call: &Call, tool: &ToolUse, changes: &[Change]) -> Vec<String> {
        let (documents, named, mut news) = (call.workspace.unsaved(), super::paths_of(call, tool), Vec::new());
        self.unsaved.retain(|(path, _)| documents.iter().any(|document| document.path == *path));
        for (path, buffer) in documents.iter().filter_map(|it| Some((&it.path, it.buffer.as_ref()?))) {
            let mut words = tool.command.split(|it: char| it.is_whitespace() || "\"'`;|&<>()=/\\".contains(it));
            let is_written = changes.iter().flat_map(|change| &change.files).any(|(written, _)| written == path);
            let (remark, lines) = match &buffer.state {
                BufferState::Diverged(Err(conflicts)) if is_written => {
                    let lines = Vec::from_iter(conflicts.iter().map(|conflict| conflict.line.to_string()));
                    (
                        "your change collides with it, and the person must choose",
                        format!(" (line {})", lines.join(", ")),
                    )
                }
                _ if is_written => {
                    ("your change is merged into that buffer, and the disk lacks the typing", String::new())
                }
                _ if named.contains(path) || words.any(|word| word == path.file_name()) => {
                    ("the disk's text lacks it, and Pillion's tools read and edit the editor's", String::new())
                }
                _ => continue,
            };
            if self.unsaved.insert((path.clone(), remark)) {
                news.push(format!("{path} has unsaved typing in {}{lines}: {remark}", buffer.holder.name));
            }
        }
        news
    }
}

fn is_running(pid: u32) -> bool {
    os::processes().iter().any(|process| process.pid == pid)
}
