//! Everything that differs between Linux, macOS and Windows. Each platform's file offers the same names.

mod environment;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod platform;
mod spelling;
#[cfg_attr(target_os = "linux", path = "usage_linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "usage_unknown.rs")]
mod usage;
mod watch;

pub use environment::Environment;
pub use platform::*;
pub use spelling::other_spelling;
pub use usage::{ancestors, family_processor_time, processes, return_free_memory, usage};
pub use watch::{Drained, Watcher, watcher};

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

/// A process that this one descends from.
pub struct Ancestor {
    pub pid: u32,
    /// No other process has it, now or later.
    pub key: String,
    /// Its words, joined by spaces.
    pub command_line: String,
}

/// What changes when a file is written or replaced, even if its size and modification time are put back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct FileStamp {
    pub size: u64,
    pub modified_nanos: i64,
    pub changed_nanos: i64,
    pub inode: u64,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parent_is_the_first_ancestor_and_keeps_its_key() {
        let [first, again] = [(); 2].map(|()| ancestors().remove(0));
        assert_eq!(first.key, again.key);
        assert!(!first.key.starts_with(&format!("{} ", std::process::id())) && !first.command_line.is_empty());
    }

    #[test]
    fn a_shell_gets_a_quoted_word_as_it_is() {
        let output = shell(&format!("echo {}", shell_quote("a  b&c").unwrap())).output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("a  b&c"));
    }
}
