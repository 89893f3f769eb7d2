//! Watches the entries of chosen folders, and proves that it has caught up with them.

#[cfg(target_os = "linux")]
mod inotify;
mod portable;

use std::io;
use std::path::{Path, PathBuf};

pub trait Watcher: Send + Sync {
    /// Watches a folder's own entries. Fails when the user's watches run out.
    fn watch(&self, folder: &Path) -> io::Result<()>;

    /// Stops watching the folders for which `keep` is false.
    fn retain(&self, keep: &dyn Fn(&Path) -> bool);

    fn watch_count(&self) -> usize;

    /// Blocks until there is something to drain.
    fn wait(&self);

    fn drain(&self) -> Drained;
}

/// What a [`Watcher`] saw since it was last drained.
#[derive(Debug)]
pub enum Drained {
    /// Every write that finished before the drain touched one of these paths, or lies under one.
    Complete(Vec<PathBuf>),
    /// Something may be missing, so only a scan can tell.
    Unknown,
}

/// For folders at or under `root`. On Linux, `PILLION_WATCHER=portable` chooses the one that other systems have.
pub fn watcher(root: &Path) -> io::Result<Box<dyn Watcher>> {
    #[cfg(target_os = "linux")]
    if std::env::var_os("PILLION_WATCHER").is_none_or(|name| name != "portable") {
        return Ok(Box::new(inotify::InotifyWatcher::new()?));
    }
    Ok(Box::new(portable::PortableWatcher::new(root)?))
}
