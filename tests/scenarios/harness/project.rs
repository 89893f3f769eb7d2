//! A workspace made from one string, with a daemon and state of its own.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub const PILLION: &str = env!("CARGO_BIN_EXE_pillion");

/// Variables that toolchains need in order to find their caches, whatever HOME is.
const TOOLCHAIN_VARIABLES: &[&str] =
    &["PATH", "LANG", "TMPDIR", "JAVA_HOME", "GOROOT", "SystemRoot", "PATHEXT", "PILLION_WATCHER"];

pub struct Project {
    pub root: PathBuf,
    /// The HOME of everything that runs in this project, so also where its state and user configuration are.
    pub home: PathBuf,
    /// Every variable that its programs get.
    pub environment: BTreeMap<String, OsString>,
    _folder: tempfile::TempDir,
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub text: String,
    pub data: Value,
    pub is_error: bool,
}

/// What a command printed.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// A line `//- path` starts each file of the fixture, and the lines' common indentation is removed.
    /// No language server is to be found; see [`Project::with_servers`].
    pub fn new(fixture: &str) -> Project {
        let mut project = Project::with_servers(fixture);
        project.set_env("PILLION_SERVERS", "0");
        project
    }

    /// Like [`Project::new`], and the daemon may start the servers that are installed.
    pub fn with_servers(fixture: &str) -> Project {
        let folder = tempfile::Builder::new().prefix("pillion").tempdir().unwrap();
        let [root, home] = ["project", "home"].map(|name| dunce::canonicalize(folder.path()).unwrap().join(name));
        [&root, &home].iter().for_each(|folder| fs::create_dir(folder).unwrap());
        let inherited = TOOLCHAIN_VARIABLES.iter().filter_map(|name| Some((name.to_string(), std::env::var_os(name)?)));
        let mut project = Project { root, home, environment: inherited.collect(), _folder: folder };
        project.set_env(pillion_os::HOME_VARIABLE, project.home.clone());
        // A killed test run drops nothing, and a dying editor can start one more daemon after the drop.
        project.set_env("PILLION_IDLE_SECONDS", super::PATIENCE.as_secs().to_string());
        let real_home = std::env::home_dir().unwrap();
        let caches = [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup"), ("PYENV_ROOT", ".pyenv")];
        for (name, default) in caches {
            project.set_env(name, std::env::var_os(name).unwrap_or_else(|| real_home.join(default).into()));
        }
        for (name, cache) in [("GOCACHE", "go-build"), ("GOPLSCACHE", "gopls")] {
            project.set_env(name, Path::new(env!("CARGO_TARGET_TMPDIR")).join(cache));
        }
        project.add(fixture);
        project
    }

    /// Writes the files of a fixture.
    pub fn add(&self, fixture: &str) {
        let fixture = format!("\n{}", unindent(fixture));
        for file in fixture.split("\n//- ").skip(1) {
            let (path, text) = file.split_once('\n').unwrap_or((file, ""));
            let text = text.trim_end();
            self.write(path.trim(), if text.is_empty() { String::new() } else { format!("{text}\n") });
        }
    }

    pub fn set_env(&mut self, name: &str, value: impl Into<OsString>) {
        self.environment.insert(name.to_owned(), value.into());
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    /// Any program, in the root and with the project's environment alone.
    pub fn program(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear().envs(&self.environment);
        command
    }

    pub fn pillion(&self) -> Command {
        self.program(PILLION)
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.pillion().args(arguments), "")
    }

    /// Calls a tool as a person, through `pillion call`.
    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Reply {
        let run = Run::of(self.pillion().args(["call", tool, "-", "--json"]), &arguments.to_string());
        let reply = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("`{tool}` gave no JSON: {run:?}"));
        self.reply(reply)
    }

    /// The text of a call that must succeed.
    #[track_caller]
    pub fn ok(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).ok()
    }

    /// The text of a call that must fail.
    #[track_caller]
    pub fn err(&self, tool: &str, arguments: Value) -> String {
        self.call(tool, arguments).err()
    }

    /// `{text, data, isError}`, with the root's path in the text made `$ROOT`.
    pub fn reply(&self, mut reply: Value) -> Reply {
        let text = reply["text"].as_str().unwrap().replace(self.root.to_str().unwrap(), "$ROOT");
        Reply { text, is_error: reply["isError"] == true, data: reply["data"].take() }
    }

    pub fn status(&self) -> Value {
        serde_json::from_str(&self.run(&["status", "--json", "--verbose"]).stdout).unwrap()
    }

    #[track_caller]
    pub fn daemon_pid(&self) -> u32 {
        self.status()["pid"].as_u64().expect("no daemon runs") as u32
    }

    /// Runs git, which must succeed, and gives its output.
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let settings = ["user.name=Test", "user.email=test@example.com", "init.defaultBranch=main"];
        let run =
            Run::of(self.program("git").args(settings.map(|setting| ["-c", setting]).concat()).args(arguments), "");
        assert_eq!(run.code, 0, "git {arguments:?}: {run:?}");
        run.stdout
    }

    /// Commits every file, in a repository that is made if need be.
    pub fn commit(&self, message: &str) {
        self.git(&["init", "--quiet"]);
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", message]);
    }
}

impl Drop for Project {
    fn drop(&mut self) {
        // A test may have started daemons for other worktrees too.
        let places = pillion_os::state_home(&self.home).join("pillion/workspaces");
        for state in fs::read_dir(places).into_iter().flatten().flatten().map(|entry| entry.path()) {
            if std::thread::panicking() {
                let log = fs::read_to_string(state.join("daemon.log")).unwrap_or_default();
                let lines: Vec<&str> = log.lines().collect();
                eprintln!("the daemon's log ends:\n{}", lines[lines.len().saturating_sub(30)..].join("\n"));
            }
            if let Some(pid) = pillion_protocol::places::daemon_pid(&state) {
                pillion_os::kill_process(pid);
            }
        }
    }
}

impl Reply {
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(!self.is_error, "the call failed:\n{}", self.text);
        self.text
    }

    #[track_caller]
    pub fn err(self) -> String {
        assert!(self.is_error, "the call succeeded:\n{}", self.text);
        self.text
    }
}

impl Run {
    pub fn of(command: &mut Command, input: &str) -> Run {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Run { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

fn unindent(text: &str) -> String {
    let indentation = |line: &str| line.len() - line.trim_start_matches(' ').len();
    let common = text.lines().filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
    text.lines().map(|line| line.get(common..).unwrap_or_default()).collect::<Vec<_>>().join("\n")
}
