//! The files that editors have open, and which text the agent sees for each.

mod buffer;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::Path;
use std::time::{Duration, Instant};

pub use buffer::{Buffer, BufferState, DiskText, same_text};
use parking_lot::{Condvar, Mutex};
use ropey::Rope;

use crate::text::{Position, TextEdit};
use crate::{Root, Text, WorkPath};

/// How long typing goes on before the buffers are compared with the disk.
pub const SETTLE_TIME: Duration = Duration::from_millis(20);

/// Why an edit is not in a buffer.
#[derive(Debug, thiserror::Error)]
pub enum EditorError {
    #[error("{0}")]
    NotApplied(String),
    #[error("the file was typed in while the edit was made")]
    Overtaken,
    #[error("{editor} did not answer in {seconds} s; if it is asking the person, it may still apply the edit")]
    Unanswered { editor: String, seconds: u64 },
}

/// What the write path needs from editors.
pub trait Editors: Send + Sync {
    /// Edits a buffer that holds `before`, and returns once the editor has shown the result.
    fn apply(
        &self,
        holder: &BufferOwner,
        path: &WorkPath,
        before: &Text,
        edit: &TextEdit,
        label: &str,
    ) -> Result<(), EditorError>;

    /// Passes on what [`Buffers::rebase`] records, for whatever keeps an editor's baselines past the daemon's life.
    fn rebase(&self, holder: &BufferOwner, path: &WorkPath, baseline: &Text);

    /// Shows the person a warning.
    fn warn(&self, holder: &BufferOwner, message: &str);

    /// Has the editors save whose people chose that before an agent's builds and tests. False when there is none.
    fn save_before_run(&self) -> bool;

    /// That of the editor which was used last.
    fn focus(&self) -> Option<Focus>;

    /// Has the editor that was used last show these lines, counted from 1. Gives its name.
    fn reveal(&self, file: &Path, lines: RangeInclusive<u32>) -> Result<String, EditorError>;
}

/// What a person is looking at.
#[derive(Clone, Debug)]
pub struct Focus {
    pub editor: String,
    pub path: Option<WorkPath>,
    /// Its ends are equal for a cursor. None where the editor has not said.
    pub selection: Option<[Position; 2]>,
    /// Whether the editor reports each move. The others are overheard when they ask about a place.
    pub is_live: bool,
    pub since: Instant,
    pub open: Vec<WorkPath>,
}

/// Whose buffer it is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BufferOwner {
    pub connection: u64,
    /// The same for all the connections of one editor.
    pub editor: u64,
    pub name: String,
}

/// The buffer that counts for a file: the last one typed in.
#[derive(Clone, Debug)]
pub struct BufferView {
    pub holder: BufferOwner,
    /// The buffer's own text, which edits to it are made against.
    pub text: Text,
    pub baseline: Text,
    pub state: BufferState,
    /// Other editors that hold a different unsaved text.
    pub rivals: Vec<BufferOwner>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferEvent {
    Opened,
    Changed,
    Saved,
    Closed,
}

type Listener = Box<dyn Fn(BufferEvent, &BufferOwner, &WorkPath) + Send + Sync>;

/// The methods that follow an editor touch no file, and never wait for a tool.
pub struct Buffers {
    root: Root,
    state: Mutex<State>,
    typed: Condvar,
    listeners: Mutex<Vec<Listener>>,
}

#[derive(Default)]
struct State {
    /// For each file, the most recently changed comes last.
    open: BTreeMap<WorkPath, Vec<(BufferOwner, Buffer)>>,
    news: News,
}

/// What editors have done since the revision last moved.
#[derive(Default)]
pub(crate) struct News {
    /// Files whose buffers changed, with the editor's name.
    pub touched: BTreeMap<WorkPath, Option<String>>,
    pub saves: BTreeMap<WorkPath, Vec<Save>>,
}

pub(crate) struct Save {
    pub editor: String,
    pub text: Rope,
}

impl News {
    pub fn absorb(&mut self, later: News) {
        self.touched.extend(later.touched);
        later.saves.into_iter().for_each(|(path, saves)| self.saves.entry(path).or_default().extend(saves));
    }
}

impl Buffers {
    pub fn new(root: Root) -> Buffers {
        Buffers { root, state: Mutex::default(), typed: Condvar::new(), listeners: Mutex::default() }
    }

    pub fn opened(&self, holder: BufferOwner, path: &WorkPath, buffer: Buffer) {
        let mut state = self.state.lock();
        let buffers = state.open.entry(path.clone()).or_default();
        buffers.retain(|(other, _)| other.connection != holder.connection);
        buffers.push((holder.clone(), buffer));
        drop(state);
        self.announce(BufferEvent::Opened, &holder, path);
    }

    pub fn changed(&self, connection: u64, path: &WorkPath, text: Rope) {
        self.update(BufferEvent::Changed, connection, path, |buffer| buffer.change(text));
        self.typed.notify_one();
    }

    pub fn saved(&self, connection: u64, path: &WorkPath) {
        self.update(BufferEvent::Saved, connection, path, Buffer::save);
    }

    pub fn closed(&self, connection: u64, path: &WorkPath) {
        self.update(BufferEvent::Closed, connection, path, |_| {});
    }

    /// Records that an editor's buffers of a file have taken in this disk text.
    pub fn rebase(&self, editor: u64, path: &WorkPath, baseline: Rope) {
        let Some(disk) = self.read_disk(path) else { return };
        let mut state = self.state.lock();
        let own = state.open.get_mut(path).into_iter().flatten().filter(|(holder, _)| holder.editor == editor);
        own.for_each(|(_, buffer)| buffer.rebase(&disk, baseline.clone()));
    }

    /// Compares buffers with the disk soon after each change, which tells a reload from typing. It never returns.
    pub fn keep_settled(&self) -> ! {
        loop {
            let is_settled = |state: &mut State| state.open.values().flatten().all(|(_, buffer)| buffer.is_settled());
            self.typed.wait_while(&mut self.state.lock(), is_settled);
            std::thread::sleep(SETTLE_TIME);
            self.paths().iter().for_each(|path| self.settle_if_changed(path));
        }
    }

    pub(crate) fn settle(&self, path: &WorkPath) {
        let Some(disk) = self.read_disk(path) else { return };
        let State { open, news } = &mut *self.state.lock();
        for (holder, buffer) in open.get_mut(path).into_iter().flatten() {
            if buffer.settle(&disk) {
                let save = Save { editor: holder.name.clone(), text: disk.text().clone() };
                news.saves.entry(path.clone()).or_default().push(save);
            }
        }
    }

    fn settle_if_changed(&self, path: &WorkPath) {
        let is_settled = self.state.lock().open.get(path).into_iter().flatten().all(|(_, buffer)| buffer.is_settled());
        if !is_settled {
            self.settle(path);
        }
    }

    fn read_disk(&self, path: &WorkPath) -> Option<DiskText> {
        let (_, buffer) = self.state.lock().open.get(path)?.last()?.clone();
        Some(buffer.read_disk(&self.root.join(path)))
    }

    /// Closes every buffer of a connection.
    pub fn left(&self, connection: u64) {
        self.paths().iter().for_each(|path| self.closed(connection, path));
    }

    /// `listener` runs on the editor's path, so it must only hand the work to another thread.
    pub fn subscribe(&self, listener: impl Fn(BufferEvent, &BufferOwner, &WorkPath) + Send + Sync + 'static) {
        self.listeners.lock().push(Box::new(listener));
    }

    /// Every file that some editor has open.
    pub fn paths(&self) -> Vec<WorkPath> {
        self.state.lock().open.keys().cloned().collect()
    }

    /// Each editor's buffer of a file, the most recently changed first.
    pub fn held(&self, path: &WorkPath) -> Vec<(BufferOwner, Buffer)> {
        self.settle_if_changed(path);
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

    pub(crate) fn take_news(&self, wants: impl Fn(&WorkPath) -> bool) -> News {
        let News { touched, saves } = &mut self.state.lock().news;
        let touched = touched.extract_if(.., |path, _| wants(path)).collect();
        News { touched, saves: saves.extract_if(.., |path, _| wants(path)).collect() }
    }

    fn update(&self, event: BufferEvent, connection: u64, path: &WorkPath, change: impl FnOnce(&mut Buffer)) {
        let mut state = self.state.lock();
        let State { open, news } = &mut *state;
        let Some(buffers) = open.get_mut(path) else { return };
        let Some(index) = buffers.iter().position(|(holder, _)| holder.connection == connection) else { return };
        let (holder, mut buffer) = buffers.remove(index);
        change(&mut buffer);
        if event == BufferEvent::Saved {
            let save = Save { editor: holder.name.clone(), text: buffer.text().clone() };
            news.saves.entry(path.clone()).or_default().push(save);
        }
        if event != BufferEvent::Closed {
            buffers.push((holder.clone(), buffer));
        } else if buffers.is_empty() {
            open.remove(path);
        }
        drop(state);
        self.announce(event, &holder, path);
    }

    fn announce(&self, event: BufferEvent, holder: &BufferOwner, path: &WorkPath) {
        self.state.lock().news.touched.insert(path.clone(), Some(holder.name.clone()));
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
