//! A copy of the repository with state of its own, so that measuring changes nothing of the user's.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use pillion_os as os;
use pillion_workspace::{Root, WorkPath, files};
use serde_json::Value;
use tempfile::TempDir;

use crate::Result;
use crate::row::Target;
use crate::sample::{self, Sample};

/// Targets that compare with a program's whole run are set for a repository of at least this many lines.
const LARGE_LINES: usize = 1_000_000;

/// gopls does more work a second after it seems done.
const QUIET_TIME: Duration = Duration::from_millis(1500);
const LOOK_EVERY: Duration = Duration::from_millis(250);
const BUSY_TIME: Duration = Duration::from_millis(8);
pub const PATIENCE: Duration = Duration::from_secs(300);

pub struct Scratch {
    pub root: PathBuf,
    pub files: Vec<WorkPath>,
    pub lines: usize,
    /// Every program gets these.
    pub variables: Vec<(String, String)>,
    samples: OnceLock<Vec<Sample>>,
    /// The copy and the state, side by side.
    folder: TempDir,
}

impl Scratch {
    /// Copies the files that are not ignored, and commits them.
    pub fn of(repository: &Path) -> Result<Scratch> {
        let source = Root::new(repository)?;
        let mut scratch = Scratch::empty()?;
        for path in files::list(&source) {
            let (from, to) = (source.join(&path), scratch.root.join(path.as_str()));
            let bytes = fs::read(&from).map_err(|cause| format!("{path}: {cause}"))?;
            scratch.add(path, &bytes)?;
            fs::set_permissions(to, fs::metadata(from)?.permissions())?;
        }
        scratch.commit()?;
        Ok(scratch)
    }

    pub fn empty() -> Result<Scratch> {
        let folder = tempfile::Builder::new().prefix("pillion-bench-").tempdir()?;
        let root = dunce::canonicalize(folder.path())?.join("copy");
        fs::create_dir(&root)?;
        Ok(Scratch { root, files: Vec::new(), lines: 0, variables: Vec::new(), samples: OnceLock::new(), folder })
    }

    pub fn add(&mut self, path: WorkPath, bytes: &[u8]) -> Result<()> {
        let file = self.root.join(path.as_str());
        fs::create_dir_all(file.parent().unwrap_or(&self.root))?;
        fs::write(file, bytes)?;
        self.lines += str::from_utf8(bytes).map_or(0, |text| text.lines().count());
        self.files.push(path);
        Ok(())
    }

    pub fn commit(&self) -> Result<()> {
        self.initialize_git()?;
        self.run("git", &["add", "--all", "--force"])?;
        self.run("git", &["commit", "--quiet", "--allow-empty", "--message", "copy"]).map(drop)
    }

    pub fn initialize_git(&self) -> Result<()> {
        // The user's hooks, signing and monitor have no part in it, and no packing goes on behind the measurements.
        let settings = [
            ("user.name", "bench"),
            ("user.email", "bench@localhost"),
            ("commit.gpgSign", "false"),
            ("core.hooksPath", "no-hooks"),
            ("core.fsmonitor", "false"),
            ("gc.auto", "0"),
            ("maintenance.auto", "false"),
        ];
        self.run("git", &["init", "--quiet"])?;
        for (name, value) in settings {
            self.run("git", &["config", name, value])?;
        }
        Ok(())
    }

    /// Functions from all over the repository, in its main language. There is at least one.
    pub fn samples(&self) -> Result<&[Sample]> {
        let samples = self.samples.get_or_init(|| sample::choose(&self.root, &self.files));
        if samples.is_empty() { Err("no source file has a function that it also uses".into()) } else { Ok(samples) }
    }

    pub fn if_large(&self, target: Target) -> Option<Target> {
        (self.lines >= LARGE_LINES).then_some(target)
    }

    /// A place outside the copy.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn state(&self) -> PathBuf {
        self.beside("state")
    }

    /// A program to run in the copy. Any Pillion that it starts serves the copy too.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(which::which(&program).unwrap_or_else(|_| PathBuf::from(&program)));
        command.envs(self.variables.iter().map(|(name, value)| (name, value)));
        command.current_dir(&self.root).env("PILLION_ROOT", &self.root).env("PILLION_STATE_DIR", self.state());
        // An interrupted run leaves no daemon for long.
        command.env("PILLION_IDLE_SECONDS", "120");
        for name in ["PILLION_JSON", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "RIPGREP_CONFIG_PATH"] {
            command.env_remove(name);
        }
        command
    }

    pub fn pillion_command(&self, arguments: &[&str]) -> Result<Command> {
        let beside = os::own_program()?.with_file_name(format!("pillion{}", std::env::consts::EXE_SUFFIX));
        let mut command =
            self.command(std::path::absolute(std::env::var_os("PILLION_BINARY").map_or(beside, PathBuf::from))?);
        command.args(arguments);
        Ok(command)
    }

    /// What a program prints, if it succeeds.
    pub fn run(&self, program: &str, arguments: &[&str]) -> Result<String> {
        output_of(self.command(program).args(arguments))
    }

    pub fn pillion(&self, arguments: &[&str]) -> Result<String> {
        output_of(&mut self.pillion_command(arguments)?)
    }

    pub fn status(&self) -> Result<Value> {
        Ok(serde_json::from_str(&self.pillion(&["status", "--json"])?)?)
    }

    pub fn daemon(&self) -> Result<u32> {
        Ok(self.status()?["pid"].as_u64().ok_or("the daemon is not running")? as u32)
    }

    /// Stops the daemon, and deletes what it stored.
    pub fn forget(&self) {
        let _ = self.pillion(&["stop"]);
        let _ = fs::remove_dir_all(self.state());
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.forget();
    }
}

pub fn usage(pid: u32) -> Result<os::Usage> {
    Ok(os::usage(pid).ok_or("a process's memory and processor time are read only on Linux")?)
}

/// Returns once these processes and all under them have been quiet for a while. `meanwhile` keeps their pipes drained.
pub fn settle(pids: &[u32], mut meanwhile: impl FnMut() -> Result<()>) -> Result<()> {
    let used = || pids.iter().filter_map(|pid| os::family_processor_time(*pid)).sum::<Duration>();
    let (start, mut last_busy) = (Instant::now(), Instant::now());
    while last_busy.elapsed() < QUIET_TIME {
        if start.elapsed() > PATIENCE {
            return Err(format!("the daemon or a server was still busy after {} s", PATIENCE.as_secs()).into());
        }
        let before = used();
        meanwhile()?;
        std::thread::sleep(LOOK_EVERY);
        if used().abs_diff(before) > BUSY_TIME {
            last_busy = Instant::now();
        }
    }
    Ok(())
}

fn output_of(command: &mut Command) -> Result<String> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let output = command.stdin(Stdio::null()).output().map_err(|cause| format!("{name} could not be run: {cause}"))?;
    if !output.status.success() {
        return Err(format!("{name} failed: {}", String::from_utf8_lossy(&output.stderr).trim()).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
