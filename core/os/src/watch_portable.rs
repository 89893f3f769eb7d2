//! Watches a tree on macOS and Windows. Their events arrive late, so they prompt a scan but never replace one.

use std::io;
use std::path::Path;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, sync_channel};

use notify::{RecommendedWatcher, RecursiveMode, Watcher as _};

use super::Drained;

pub struct Watcher {
    _source: Mutex<RecommendedWatcher>,
    prompts: Mutex<Receiver<()>>,
}

impl Watcher {
    pub fn new(root: &Path) -> io::Result<Watcher> {
        let (sender, prompts) = sync_channel(1);
        let on_event = move |event: notify::Result<notify::Event>| {
            if !event.is_ok_and(|event| event.kind.is_access()) {
                let _ = sender.try_send(());
            }
        };
        let mut source = notify::recommended_watcher(on_event).map_err(io::Error::other)?;
        source.watch(root, RecursiveMode::Recursive).map_err(io::Error::other)?;
        Ok(Watcher { _source: Mutex::new(source), prompts: Mutex::new(prompts) })
    }

    pub fn watch(&self, _folder: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn retain(&self, _keep: impl Fn(&Path) -> bool) {}

    pub fn watch_count(&self) -> usize {
        1
    }

    /// Blocks until something has happened under the root.
    pub fn wait(&self) {
        if let Ok(prompts) = self.prompts.lock() {
            let _ = prompts.recv();
        }
    }

    pub fn drain(&self) -> Drained {
        Drained::Unknown
    }
}
