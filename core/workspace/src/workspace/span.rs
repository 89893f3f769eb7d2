//! Spans of time in which a write that nobody else accounts for is put down to a command.

use std::sync::Arc;

use parking_lot::Mutex;

use super::Workspace;
use crate::{Author, Cause, Change, WorkPath};

pub struct Span {
    workspace: Arc<Workspace>,
    origin: Arc<Origin>,
}

struct Origin {
    author: Author,
    cause: Cause,
    /// The command may never run.
    is_announced: bool,
    /// The only files that it writes. Empty for any.
    paths: Vec<WorkPath>,
    changes: Mutex<Vec<Change>>,
}

#[derive(Default)]
pub(super) struct Spans(Vec<Arc<Origin>>);

impl Workspace {
    /// For a command that runs now.
    pub fn observe(self: &Arc<Self>, author: Author, cause: Cause) -> Span {
        self.open_span(Origin { author, cause, is_announced: false, paths: Vec::new(), changes: Mutex::default() })
    }

    /// For a command that a person may still decline. Its writes get the cause, but no author.
    pub fn expect(self: &Arc<Self>, author: Author, cause: Cause, paths: Vec<WorkPath>) -> Span {
        self.open_span(Origin { author, cause, is_announced: true, paths, changes: Mutex::default() })
    }

    fn open_span(self: &Arc<Self>, origin: Origin) -> Span {
        let (mut state, origin) = (self.sync_state.lock(), Arc::new(origin));
        self.advance(&mut state, None);
        state.spans.0.push(origin.clone());
        Span { workspace: self.clone(), origin }
    }
}

impl Spans {
    pub fn origin_of(&self, path: &WorkPath) -> (Author, Cause) {
        let writers = self.writers_of(path);
        let Some(first) = writers.first() else { return (Author::Outside, Cause::Unknown) };
        let summary = |name: fn(&Origin) -> String| {
            let mut names = Vec::from_iter(writers.iter().map(|origin| name(origin)));
            names.dedup();
            names.join(" or ")
        };
        if writers.iter().any(|origin| origin.author != first.author) {
            return (
                Author::Outside,
                Cause::Overlap { summary: summary(|it| format!("{} ({})", it.cause, it.author)) },
            );
        }
        let author = if writers.iter().all(|it| it.is_announced) { Author::Outside } else { first.author.clone() };
        (author, Cause::Command { summary: summary(|origin| origin.cause.to_string()) })
    }

    pub fn note(&self, change: &Change) {
        if let Some((path, _)) = change.files.first().filter(|_| change.cause.is_from_program()) {
            self.writers_of(path).iter().for_each(|origin| origin.changes.lock().push(change.clone()));
        }
    }

    /// Whoever named the file outranks those who might write any.
    fn writers_of(&self, path: &WorkPath) -> Vec<&Origin> {
        let named = Vec::from_iter(self.0.iter().filter(|it| it.paths.contains(path)).map(|origin| &origin.author));
        let is_writer = |origin: &&Origin| {
            origin.paths.contains(path)
                || origin.paths.is_empty() && (named.is_empty() || named.contains(&&origin.author))
        };
        self.0.iter().map(Arc::as_ref).filter(is_writer).collect()
    }
}

impl Span {
    /// The revisions that its command may have made.
    pub fn end(self) -> Vec<Change> {
        let origin = self.origin.clone();
        drop(self);
        std::mem::take(&mut origin.changes.lock())
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        let mut state = self.workspace.sync_state.lock();
        self.workspace.advance(&mut state, None);
        state.spans.0.retain(|origin| !Arc::ptr_eq(origin, &self.origin));
    }
}
