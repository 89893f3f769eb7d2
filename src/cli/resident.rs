//! `pillion resident`: the memory of processes with their descendants, since many servers do their work in a child.
//! The VS Code extension shows it.

use std::collections::{BTreeMap, BTreeSet};

use clap::Args;
use pillion_os as os;
use pillion_os::Process;
use pillion_protocol::wire::Reply;
use serde_json::json;

#[derive(Args)]
pub struct Resident {
    pids: Vec<u32>,
    /// Do not count this process, nor reach others through it
    #[arg(long, value_name = "PID")]
    without: Vec<u32>,
}

impl Resident {
    /// Bytes by pid. A process that is gone has no entry.
    pub fn measure(&self) -> Reply {
        let mut processes = os::processes();
        processes.retain(|process| process.pid != std::process::id() && !self.without.contains(&process.pid));
        let bytes: BTreeMap<u32, u64> =
            self.pids.iter().filter_map(|pid| Some((*pid, family_bytes(&processes, *pid)?))).collect();
        let lines = Vec::from_iter(bytes.iter().map(|(pid, bytes)| format!("{pid}: {bytes} bytes")));
        Reply::success(lines.join("\n"), json!(bytes))
    }
}

fn family_bytes(processes: &[Process], head: u32) -> Option<u64> {
    let (mut family, mut waiting) = (BTreeSet::new(), vec![head]);
    while let Some(pid) = waiting.pop() {
        // Windows reuses a dead parent's number, which can make a circle.
        if family.insert(pid) {
            waiting.extend(processes.iter().filter(|process| process.parent == pid).map(|process| process.pid));
        }
    }
    let members = processes.iter().filter(|process| family.contains(&process.pid));
    members.map(|process| process.resident_bytes).reduce(|sum, bytes| sum + bytes)
}
