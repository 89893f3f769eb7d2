//! Everything that differs between Linux, macOS and Windows. Each platform's file offers the same names.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
#[cfg_attr(target_os = "linux", path = "watch_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "watch_portable.rs")]
mod watch;

use std::path::PathBuf;

pub use platform::*;
pub use watch::Watcher;

/// What a [`Watcher`] saw since it was last drained.
#[derive(Debug)]
pub enum Drained {
    /// Every write that finished before the drain touched one of these paths.
    Complete(Vec<PathBuf>),
    /// Something may be missing, so only a scan can tell.
    Unknown,
}

/// What changes when a file is written or replaced, even if its size and modification time are put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct FileStamp {
    pub size: u64,
    pub modified_nanos: i64,
    pub changed_nanos: i64,
    pub inode: u64,
}
