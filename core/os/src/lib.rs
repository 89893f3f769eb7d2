//! Everything that differs between Linux, macOS and Windows. Each platform's file offers the same names.

mod environment;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
#[cfg_attr(target_os = "linux", path = "usage_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "usage_unknown.rs")]
mod usage;
#[cfg_attr(target_os = "linux", path = "watch_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "watch_portable.rs")]
mod watch;

use std::path::PathBuf;

pub use environment::Environment;
pub use platform::*;
pub use usage::{family_processor_time, processes, return_free_memory, usage};
pub use watch::Watcher;

/// A process's memory, and the processor time of all its threads.
#[derive(Clone, Copy, Debug)]
pub struct Usage {
    pub resident_bytes: u64,
    pub peak_bytes: u64,
    /// Counts a page that processes share once among them.
    pub proportional_bytes: u64,
    pub processor_time: std::time::Duration,
}

/// A row of the system's list of processes.
#[derive(Clone, Copy, Debug)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    pub resident_bytes: u64,
}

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
