//! Tells the server of the file changes that it registered for, since many editors watch nothing.

use std::path::PathBuf;

use globset::{GlobBuilder, GlobMatcher};
use serde_json::{Value, json};

use super::Multiplexer;
use crate::hooks::Observation;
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

const METHOD: &str = "workspace/didChangeWatchedFiles";

impl Watchers {
    pub fn register(&mut self, registration: &Value) {
        let watchers =
            registration["registerOptions"]["watchers"].as_array().filter(|_| registration["method"] == METHOD);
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
        let (paths, changes): (Vec<_>, Vec<_>) = events
            .iter()
            .filter(is_watched)
            .map(|event| (event.path.clone(), json!({ "uri": uri::from_path(&event.path), "type": event.change_type })))
            .unzip();
        if self.is_running() && !changes.is_empty() {
            self.last_change = self.tick();
            self.tell_server(message::notification(METHOD, json!({ "changes": changes })));
            self.hooks.observe(Observation::FilesChanged { paths: &paths });
            self.outdate_pulled_diagnostics();
        }
    }
}
