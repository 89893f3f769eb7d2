//! Where a worktree's state and socket live, and where the user's configuration is.

use std::io;
use std::path::{Path, PathBuf};

use pillion_os as os;
use pillion_os::Environment;

const DAEMON_LOCK: &str = "daemon.lock";
const PID_FILE: &str = "daemon.pid";

/// The places of one worktree's daemon. They depend on the home directory and `PILLION_STATE_DIR` alone,
/// because some hosts start a client with no other variable.
#[derive(Clone, Debug)]
pub struct Places {
    /// The worktree, as a canonical path.
    pub root: PathBuf,
    /// State that all worktrees share.
    pub shared_state: PathBuf,
    /// This worktree's state.
    pub state: PathBuf,
}

impl Places {
    pub fn of(root: &Path, environment: &Environment) -> io::Result<Places> {
        let shared_state = match environment.get("PILLION_STATE_DIR") {
            Some(folder) => std::path::absolute(folder)?,
            None => os::state_home(&environment.home().ok_or_else(|| {
                io::Error::other("there is no home directory to keep state in; set HOME or PILLION_STATE_DIR")
            })?)
            .join("pillion"),
        };
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let name: String = name.chars().filter(char::is_ascii_alphanumeric).take(16).collect();
        let state = shared_state.join("workspaces").join(format!("{name}-{}", short_hash(root)));
        Ok(Places { root: root.to_owned(), shared_state, state })
    }

    pub fn socket(&self) -> io::Result<PathBuf> {
        let state = dunce::canonicalize(&self.state)?;
        os::socket_address(&state, &short_hash(&state))
    }

    /// What the daemons of all worktrees share.
    pub fn shared_folder(&self) -> PathBuf {
        self.shared_state.join("shared")
    }

    /// The grammars that the user installed.
    pub fn grammars(&self) -> PathBuf {
        self.shared_state.join("grammars")
    }

    /// What `pillion init` changed. That it exists lets the project's own language servers run.
    pub fn setup_record(&self) -> PathBuf {
        self.state.join("setup.json")
    }

    pub fn log(&self) -> PathBuf {
        self.state.join("daemon.log")
    }

    /// Held by the daemon for its whole life, so two never write one store.
    pub fn daemon_lock(&self) -> PathBuf {
        self.state.join(DAEMON_LOCK)
    }

    /// Written by the daemon once it holds its lock.
    pub fn pid_file(&self) -> PathBuf {
        self.state.join(PID_FILE)
    }

    /// Held by a client while it starts the daemon.
    pub fn start_lock(&self) -> PathBuf {
        self.state.join("start.lock")
    }
}

/// The user's `pillion/config.toml`, whether or not it exists.
pub fn user_configuration(environment: &Environment) -> Option<PathBuf> {
    Some(os::configuration_home(environment)?.join("pillion").join("config.toml"))
}

/// The process that holds the lock of a worktree's state folder, if one does.
pub fn daemon_pid(state: &Path) -> Option<u32> {
    let lock = std::fs::File::open(state.join(DAEMON_LOCK)).ok()?;
    let is_held = matches!(lock.try_lock_shared(), Err(std::fs::TryLockError::WouldBlock));
    std::fs::read_to_string(state.join(PID_FILE)).ok().filter(|_| is_held)?.parse().ok()
}

/// Opens a file whose only use is to be locked.
pub fn open_lock(path: &Path) -> io::Result<std::fs::File> {
    std::fs::File::options().create(true).truncate(false).write(true).open(path)
}

fn short_hash(path: &Path) -> String {
    sha1_smol::Sha1::from(path.as_os_str().as_encoded_bytes()).digest().to_string()[..16].to_owned()
}
