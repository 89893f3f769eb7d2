//! What a process has used, from `/proc`.

use std::time::Duration;

use super::{Process, Usage};

/// None for a process that is gone.
pub fn usage(pid: u32) -> Option<Usage> {
    let bytes = |file: &str, field: &str| Some(number(&read(pid, file)?, field)? << 10);
    Some(Usage {
        resident_bytes: bytes("status", "VmRSS:")?,
        peak_bytes: bytes("status", "VmHWM:")?,
        proportional_bytes: bytes("smaps_rollup", "Pss:")?,
        processor_time: processor_time(pid)?,
    })
}

/// Every process that has memory.
pub fn processes() -> Vec<Process> {
    let process = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let status = read(pid, "status")?;
        Some(Process {
            pid,
            parent: number(&status, "PPid:")? as u32,
            resident_bytes: number(&status, "VmRSS:")? << 10,
        })
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(process).collect()
}

/// The time of a process and of all that run under it.
pub fn family_processor_time(pid: u32) -> Option<Duration> {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten();
    let lists: Vec<String> =
        threads.filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok()).collect();
    let children = lists.iter().flat_map(|list| list.split_whitespace()).filter_map(|child| child.parse().ok());
    Some(processor_time(pid)? + children.filter_map(family_processor_time).sum())
}

/// glibc keeps what a burst of work has freed, until it is asked.
pub fn return_free_memory() {
    // SAFETY: it takes the allocator's own locks, and touches no memory that is in use.
    #[cfg(target_env = "gnu")]
    unsafe {
        libc::malloc_trim(0);
    }
}

/// `/proc` counts in hundredths of a second, and the process's own clock in nanoseconds.
fn processor_time(pid: u32) -> Option<Duration> {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: each call writes only to the variable that it is given.
    let is_read = unsafe {
        libc::clock_getcpuclockid(pid as libc::pid_t, &mut clock) == 0 && libc::clock_gettime(clock, &mut time) == 0
    };
    is_read.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// A process's name need not be UTF-8.
fn read(pid: u32, file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&std::fs::read(format!("/proc/{pid}/{file}")).ok()?).into_owned())
}

fn number(text: &str, field: &str) -> Option<u64> {
    text.lines().find_map(|line| line.strip_prefix(field))?.split_whitespace().next()?.parse().ok()
}

/// The parent first.
pub fn ancestors() -> Vec<crate::Ancestor> {
    let (mut found, mut pid) = (Vec::new(), std::os::unix::process::parent_id().to_string());
    while let Ok(stat) = std::fs::read_to_string(format!("/proc/{pid}/stat")) {
        let fields: Vec<&str> = stat.rsplit(')').next().unwrap_or_default().split_whitespace().collect();
        let (Some(parent), Some(start)) = (fields.get(1), fields.get(19)) else { break };
        let words = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
        let command_line = String::from_utf8_lossy(&words).replace('\0', " ");
        found.push(crate::Ancestor {
            pid: pid.parse().unwrap_or_default(),
            key: format!("{pid} {start}"),
            command_line,
        });
        pid = (*parent).to_owned();
    }
    found
}
