//! The files that editors have open, and which text the agent sees for each.

mod buffer;

use std::collections::{BTreeMap, BTreeSet};

pub use buffer::{Buffer, BufferState, same_text};
use parking_lot::Mutex;
use ropey::Rope;

use crate::text::TextEdit;
use crate::{Root, Text, WorkPath};

/// Part of the error of an edit that its editor has neither made nor declined.
pub const MAY_STILL_APPLY: &str = "it may still apply the edit";

/// What core needs from editors.
pub trait Editors: Send + Sync {
    /// Edits a buffer that holds `before`, and returns once the editor has shown the result. An error says why not.
    fn apply(
        &self,
        holder: &Holder,
        path: &WorkPath,
        before: &Text,
        edit: &TextEdit,
        label: &str,
    ) -> Result<(), String>;

    /// Passes on what [`Buffers::rebase`] records, for whatever keeps an editor's baselines past the daemon's life.
    fn rebase(&self, holder: &Holder, path: &WorkPath, baseline: &Text);

    /// Shows the person a warning.
    fn warn(&self, holder: &Holder, message: &str);

    /// Has the editors save whose people chose that before an agent's builds and tests. False when there is none.
    fn save_before_run(&self) -> bool;
}

/// Whose buffer it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Holder {
    pub connection: u64,
    /// The same for all the connections of one editor.
    pub editor: u64,
    pub name: String,
}

/// The buffer that counts for a file: the last one typed in.
#[derive(Clone, Debug)]
pub struct BufferView {
    pub holder: Holder,
    /// The buffer's own text, which edits to it are made against.
    pub text: Text,
    pub baseline: Text,
    pub state: BufferState,
    /// Other editors that hold a different unsaved text.
    pub rivals: Vec<Holder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferEvent {
    Opened,
    Changed,
    Saved,
    Closed,
}

type Listener = Box<dyn Fn(BufferEvent, &Holder, &WorkPath) + Send + Sync>;

/// The methods that the proxy calls are cheap, and never wait for a tool.
pub struct Buffers {
    root: Root,
    state: Mutex<State>,
    listeners: Mutex<Vec<Listener>>,
}

#[derive(Default)]
struct State {
    /// For each file, the most recently changed comes last.
    open: BTreeMap<WorkPath, Vec<(Holder, Buffer)>>,
    /// Files whose buffers changed since the revision last moved, with the editor's name.
    touched: BTreeMap<WorkPath, String>,
}

impl Buffers {
    pub fn new(root: Root) -> Buffers {
        Buffers { root, state: Mutex::default(), listeners: Mutex::default() }
    }

    pub fn opened(&self, holder: Holder, path: &WorkPath, buffer: Buffer) {
        let mut state = self.state.lock();
        let buffers = state.open.entry(path.clone()).or_default();
        buffers.retain(|(other, _)| other.connection != holder.connection);
        buffers.push((holder.clone(), buffer));
        drop(state);
        self.announce(BufferEvent::Opened, &holder, path);
    }

    pub fn changed(&self, connection: u64, path: &WorkPath, text: Rope) {
        self.update(BufferEvent::Changed, connection, path, |buffer| buffer.change(&self.root.join(path), text));
    }

    pub fn saved(&self, connection: u64, path: &WorkPath) {
        self.update(BufferEvent::Saved, connection, path, Buffer::save);
    }

    pub fn closed(&self, connection: u64, path: &WorkPath) {
        self.update(BufferEvent::Closed, connection, path, |_| {});
    }

    /// Records that an editor's buffers of a file have taken in this disk text.
    pub fn rebase(&self, editor: u64, path: &WorkPath, baseline: Rope) {
        let mut state = self.state.lock();
        for (_, buffer) in state.open.get_mut(path).into_iter().flatten().filter(|(holder, _)| holder.editor == editor)
        {
            buffer.rebase(&self.root.join(path), baseline.clone());
        }
    }

    /// Closes every buffer of a connection.
    pub fn left(&self, connection: u64) {
        self.paths().iter().for_each(|path| self.closed(connection, path));
    }

    /// `listener` runs on the editor's path, so it must only hand the work to another thread.
    pub fn subscribe(&self, listener: impl Fn(BufferEvent, &Holder, &WorkPath) + Send + Sync + 'static) {
        self.listeners.lock().push(Box::new(listener));
    }

    /// Every file that some editor has open.
    pub fn paths(&self) -> Vec<WorkPath> {
        self.state.lock().open.keys().cloned().collect()
    }

    /// Each editor's buffer of a file, the most recently changed first.
    pub fn held(&self, path: &WorkPath) -> Vec<(Holder, Buffer)> {
        let mut buffers = self.state.lock().open.get(path).cloned().unwrap_or_default();
        let mut editors = BTreeSet::new();
        buffers.reverse();
        buffers.retain(|(holder, _)| editors.insert(holder.editor));
        buffers
    }

    /// `disk` is the file's text now; None if there is none.
    pub fn view(&self, path: &WorkPath, disk: Option<&str>) -> Option<BufferView> {
        let held = self.held(path);
        let states: Vec<BufferState> = held.iter().map(|(_, buffer)| buffer.state(disk)).collect();
        let index = states.iter().position(BufferState::is_unsaved).unwrap_or(0);
        let (holder, buffer) = held.get(index)?;
        let rivals = (held.iter().zip(&states))
            .filter(|((_, other), state)| state.is_unsaved() && !same_text(other.text(), buffer.text()))
            .map(|((holder, _), _)| holder.clone());
        Some(BufferView {
            holder: holder.clone(),
            text: buffer.text().to_string().into(),
            baseline: buffer.baseline().to_string().into(),
            state: states[index].clone(),
            rivals: rivals.collect(),
        })
    }

    pub fn take_touched(&self) -> BTreeMap<WorkPath, String> {
        std::mem::take(&mut self.state.lock().touched)
    }

    fn update(&self, event: BufferEvent, connection: u64, path: &WorkPath, change: impl FnOnce(&mut Buffer)) {
        let mut state = self.state.lock();
        let Some(buffers) = state.open.get_mut(path) else { return };
        let Some(index) = buffers.iter().position(|(holder, _)| holder.connection == connection) else { return };
        let (holder, mut buffer) = buffers.remove(index);
        change(&mut buffer);
        if event != BufferEvent::Closed {
            buffers.push((holder.clone(), buffer));
        } else if buffers.is_empty() {
            state.open.remove(path);
        }
        drop(state);
        self.announce(event, &holder, path);
    }

    fn announce(&self, event: BufferEvent, holder: &Holder, path: &WorkPath) {
        self.state.lock().touched.insert(path.clone(), holder.name.clone());
        self.listeners.lock().iter().for_each(|listener| listener(event, holder, path));
    }
}

impl BufferState {
    pub fn is_unsaved(&self) -> bool {
        matches!(self, BufferState::Unsaved | BufferState::Diverged(_))
    }
}

impl BufferView {
    pub fn is_unsaved(&self) -> bool {
        self.state.is_unsaved()
    }

    /// The text that outranks the disk's, if any does.
    pub fn unsaved_text(&self) -> Option<&Text> {
        match &self.state {
            BufferState::Clean | BufferState::Behind => None,
            BufferState::Diverged(Ok(merged)) => Some(merged),
            BufferState::Unsaved | BufferState::Diverged(Err(_)) => Some(&self.text),
        }
    }

    pub fn mark(&self) -> Option<String> {
        let mut mark = match &self.state {
            BufferState::Clean | BufferState::Behind => return None,
            BufferState::Unsaved => "unsaved".to_owned(),
            BufferState::Diverged(Ok(_)) => "unsaved, merged with the disk's changes".to_owned(),
            BufferState::Diverged(Err(conflicts)) => {
                let lines: Vec<String> = conflicts.iter().map(|conflict| conflict.line.to_string()).collect();
                format!("unsaved, conflicts with the disk at line {}", lines.join(", "))
            }
        };
        if let Some(rival) = self.rivals.first() {
            mark += &format!(", as last typed in {}; {} holds another unsaved text", self.holder.name, rival.name);
        }
        Some(mark)
    }
}
