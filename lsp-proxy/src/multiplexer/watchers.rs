//! Tells the server of the file changes that it registered for, since many editors watch nothing.

use std::path::PathBuf;

use globset::{GlobBuilder, GlobMatcher};
use pillion_workspace::ChangeKind;
use serde_json::{Value, json};

use super::Multiplexer;
use crate::message::method::FILES_CHANGED;
use crate::observer::Observation;
use crate::{message, uri};

#[derive(Clone, Debug)]
pub struct FileEvent {
    pub path: PathBuf,
    /// LSP's `FileChangeType`: 1 for created, 2 for changed, 3 for deleted.
    pub change_type: u8,
}

#[derive(Default)]
pub struct Watchers(Vec<Watcher>);

struct Watcher {
    registration: Value,
    base: Option<PathBuf>,
    glob: GlobMatcher,
    /// LSP's `WatchKind`: one bit for each change type.
    kinds: u64,
}

impl FileEvent {
    /// None for a change that leaves the disk as it was.
    pub fn of(path: PathBuf, kind: ChangeKind) -> Option<FileEvent> {
        let change_type = match kind {
            ChangeKind::Created | ChangeKind::Unignored => 1,
            ChangeKind::Modified => 2,
            ChangeKind::Deleted => 3,
            ChangeKind::Buffer | ChangeKind::Ignored => return None,
        };
        Some(FileEvent { path, change_type })
    }

    pub fn to_lsp(&self) -> Value {
        json!({ "uri": uri::from_path(&self.path), "type": self.change_type })
    }
}

impl Watchers {
    pub fn register(&mut self, registration: &Value) {
        let watchers =
            registration["registerOptions"]["watchers"].as_array().filter(|_| registration["method"] == FILES_CHANGED);
        self.0.extend(watchers.into_iter().flatten().filter_map(|watcher| {
            let pattern = &watcher["globPattern"];
            let base = pattern["baseUri"].as_str().or(pattern["baseUri"]["uri"].as_str()).and_then(uri::to_path);
            let pattern = pattern.as_str().or(pattern["pattern"].as_str())?.replace(std::path::MAIN_SEPARATOR, "/");
            let glob = GlobBuilder::new(&pattern).literal_separator(true).empty_alternates(true).build().ok()?;
            let kinds = watcher["kind"].as_u64().unwrap_or(0b111);
            Some(Watcher { registration: registration["id"].clone(), base, glob: glob.compile_matcher(), kinds })
        }));
    }

    pub fn unregister(&mut self, registration: &Value) {
        self.0.retain(|watcher| watcher.registration != registration["id"]);
    }
}

impl Multiplexer {
    pub(super) fn files_changed(&mut self, events: &[FileEvent]) {
        let is_watched = |event: &&FileEvent| {
            self.watchers.0.iter().filter(|watcher| watcher.kinds & (1 << (event.change_type - 1)) != 0).any(
                |watcher| {
                    let relative = event.path.strip_prefix(watcher.base.as_ref().unwrap_or(&self.setup.root));
                    relative.is_ok_and(|relative| watcher.glob.is_match(relative))
                        || (watcher.base.is_none() && watcher.glob.is_match(&event.path))
                },
            )
        };
        let changes: Vec<_> = events.iter().filter(is_watched).map(FileEvent::to_lsp).collect();
        if self.is_running() && !changes.is_empty() {
            self.last_change = self.tick();
            self.tell_server(message::notification(FILES_CHANGED, json!({ "changes": changes })));
            self.observer.observe(Observation::FilesChanged);
            self.outdate_pulled_diagnostics();
        }
    }
}
