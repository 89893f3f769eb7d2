//! Where there is no `/proc`: only resident memory is known, from the program that lists processes.

use std::process::Command;
use std::time::Duration;

use super::{Process, Usage};

const WINDOWS_LISTING: &str =
    "Get-CimInstance Win32_Process | % { ($_.ProcessId, $_.ParentProcessId, ($_.WorkingSetSize -shr 10)) -join ' ' }";

pub fn usage(_pid: u32) -> Option<Usage> {
    None
}

pub fn family_processor_time(_pid: u32) -> Option<Duration> {
    None
}

pub fn return_free_memory() {}

pub fn processes() -> Vec<Process> {
    let listed = match cfg!(windows) {
        true => Command::new("powershell.exe").args(["-NoProfile", "-Command", WINDOWS_LISTING]).output(),
        false => Command::new("/bin/ps").args(["-A", "-o", "pid=", "-o", "ppid=", "-o", "rss="]).output(),
    };
    let process = |line: &str| {
        let mut numbers = line.split_whitespace().map_while(|word| word.parse::<u32>().ok());
        Some(Process {
            pid: numbers.next()?,
            parent: numbers.next()?,
            resident_bytes: u64::from(numbers.next()?) << 10,
        })
    };
    String::from_utf8_lossy(&listed.map(|output| output.stdout).unwrap_or_default())
        .lines()
        .filter_map(process)
        .collect()
}

/// The parent first.
pub fn ancestors() -> Vec<crate::Ancestor> {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};
    let Ok(mut system) = System::new() else { return Vec::new() };
    let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
    let (mut found, mut next) = (Vec::new(), sysinfo::get_current_pid().ok());
    // On Windows a parent's id can have gone to a descendant.
    while let Some(pid) = next.filter(|_| found.len() < 16) {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let Some(process) = system.process(pid) else { break };
        let command_line = Vec::from_iter(process.cmd().iter().map(|word| word.to_string_lossy())).join(" ");
        found.push(crate::Ancestor { pid: pid.as_u32(), key: format!("{pid} {}", process.start_time()), command_line });
        next = process.parent();
    }
    found.into_iter().skip(1).collect()
}
