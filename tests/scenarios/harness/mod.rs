//! What scenarios are written with: a project from one string, and the clients that can be attached to it.

pub mod agent;
pub mod bridge;
pub mod dice;
pub mod editor;
pub mod neovim;
pub mod project;
pub mod scripted;
pub mod terminal;

use std::path::Path;
use std::time::{Duration, Instant};

pub use project::{Project, Reply};

/// Only a hang takes this long, even on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(180);

/// Skips the test by name when a program is missing, except in CI, where it fails.
macro_rules! require {
    ($($program:expr),+ $(,)?) => {
        if ![$($program),+].into_iter().all($crate::harness::is_available) {
            return;
        }
    };
}

pub fn is_available(program: &str) -> bool {
    // rustup puts a stub of this name on PATH whether or not the server is installed.
    let works = || std::process::Command::new(program).arg("--version").output().is_ok_and(|run| run.status.success());
    let is_found = which::which(program).is_ok() && (program != "rust-analyzer" || works());
    is_found || skip(&format!("{program} is not installed"))
}

/// Reports a skipped test past the runner's capture of output. Always false.
pub fn skip(reason: &str) -> bool {
    use std::io::Write;
    assert!(std::env::var_os("CI").is_none(), "{reason}, and CI skips nothing");
    let test = std::thread::current();
    let line = format!("SKIPPED {}: {reason}\n", test.name().unwrap_or("a test"));
    let _ = std::io::stderr().write_all(line.as_bytes());
    if let Some(list) = std::env::var_os("PILLION_TEST_SKIPS") {
        std::fs::File::options().append(true).open(list).unwrap().write_all(line.as_bytes()).unwrap();
    }
    false
}

/// Awaits a condition that gives no signal of its own, such as a process being gone.
#[track_caller]
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(value) = probe() {
            return value;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::park_timeout((start.elapsed() / 4).clamp(Duration::from_millis(5), Duration::from_millis(250)));
    }
}

pub fn is_alive(pid: u32) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output().unwrap().stdout;
    !matches!(state.trim_ascii_start().first(), None | Some(b'Z'))
}

/// `kill -9`, returning once the process is gone.
pub fn kill(pid: u32) {
    pillion_os::kill_process(pid);
    eventually("the process to die", || (!is_alive(pid)).then_some(()));
}

/// Another process copies it, since a child that another test forks would inherit the open file, and keep it from running.
pub fn copy_program(from: impl AsRef<Path>, to: &Path) {
    if std::fs::hard_link(dunce::canonicalize(&from).unwrap(), to).is_err() {
        assert!(std::process::Command::new("cp").arg(from.as_ref()).arg(to).status().unwrap().success());
    }
}
