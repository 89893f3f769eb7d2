//! Reaches a worktree's daemon, starting it or replacing an older one when needed.

use std::io::{self, BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use pillion_os as os;

use crate::places::{Places, open_lock};
use crate::wire::{self, Greeting, Hello, Purpose, Welcome};

/// What the daemon prints on stdout once it listens. Any other line is why it could not start.
pub const READY_LINE: &str = "ready";

const WELCOME_TIMEOUT: Duration = Duration::from_secs(20);

static DAEMON_PROGRAM: OnceLock<PathBuf> = OnceLock::new();

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("the daemon refused the connection: {0}")]
    Refused(String),
    #[error("the daemon could not start: {reason}. Its log is {log}.")]
    NotStarted { reason: String, log: PathBuf },
    #[error("the daemon does not answer. `pillion stop` ends it, and the next call starts another.")]
    Silent,
    #[error("the state folder {folder} cannot be used: {cause}. Set PILLION_STATE_DIR to a folder of your own.")]
    State { folder: PathBuf, cause: io::Error },
}

/// Names the `pillion` binary, for a process that is not it.
pub fn start_daemons_with(program: PathBuf) {
    let _ = DAEMON_PROGRAM.set(program);
}

/// Connects to the daemon, and starts it if none runs. The stream is positioned after the welcome.
pub async fn connect_or_start(places: &Places, hello: &Hello) -> Result<os::Stream, ConnectError> {
    if let Some((stream, _)) = greet(places, hello).await?.filter(|(_, welcome)| welcome.is_current()) {
        return Ok(stream);
    }
    let _starting = blocking(places, |places| {
        os::create_private_folder(&places.state)?;
        let lock = open_lock(&places.start_lock())?;
        lock.lock()?;
        Ok(lock)
    })
    .await
    .map_err(|cause| ConnectError::State { folder: places.state.clone(), cause })?;

    // A daemon can die between starting and greeting, so starting is tried more than once.
    let mut starts = 0;
    loop {
        match greet(places, hello).await? {
            // The program that this process starts can be an older one than itself, after a downgrade.
            Some((stream, welcome @ Welcome::Accepted { .. })) if welcome.is_current() || starts > 0 => {
                return Ok(stream);
            }
            Some(outdated) => {
                drop(outdated);
                // A daemon retires only for a later greeting than its own.
                let greeting = Greeting { wire: u32::MAX, ..hello.greeting.clone() };
                greet(places, &Hello { greeting, purpose: Purpose::Retire, ..hello.clone() }).await?;
            }
            None => {}
        }
        starts += 1;
        let started =
            if starts > 3 { Err(io::Error::other("it keeps exiting")) } else { blocking(places, start).await };
        started.map_err(|error| ConnectError::NotStarted { reason: error.to_string(), log: places.log() })?;
    }
}

/// Connects to the daemon only if one runs, whatever its release.
pub async fn connect(places: &Places, hello: &Hello) -> Result<Option<os::Stream>, ConnectError> {
    match greet(places, hello).await? {
        Some((_, Welcome::Outdated { version })) => {
            // Passing for its own release lets `status` and `stop` reach it without replacing it.
            let mut hello = hello.clone();
            hello.greeting.version = version.clone();
            match greet(places, &hello).await? {
                Some((_, Welcome::Outdated { .. })) => Err(ConnectError::Refused(format!(
                    "it is Pillion {version}, too old for this command. `pillion restart` replaces it."
                ))),
                other => Ok(other.map(|(stream, _)| stream)),
            }
        }
        other => Ok(other.map(|(stream, _)| stream)),
    }
}

/// None when no daemon listens, or when it leaves before it answers.
async fn greet(places: &Places, hello: &Hello) -> Result<Option<(os::Stream, Welcome)>, ConnectError> {
    let exchange = async {
        let mut stream = os::connect(&places.socket()?).await?;
        wire::send(&mut stream, hello).await?;
        io::Result::Ok(wire::receive(&mut stream).await?.map(|welcome| (stream, welcome)))
    };
    match tokio::time::timeout(WELCOME_TIMEOUT, exchange).await.map_err(|_| ConnectError::Silent)? {
        Ok(Some((_, Welcome::Refused(reason)))) => Err(ConnectError::Refused(reason)),
        Ok(greeted) => Ok(greeted),
        Err(_) => Ok(None),
    }
}

fn start(places: &Places) -> io::Result<()> {
    let mut command = Command::new(DAEMON_PROGRAM.get().cloned().map_or_else(os::own_program, Ok)?);
    command.arg("daemon").arg("--root").arg(&places.root).env("PILLION_STATE_DIR", &places.shared_state);
    command.current_dir(&places.state).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut line = String::new();
    BufReader::new(os::spawn_detached(&mut command)?).read_line(&mut line)?;
    match line.trim().trim_end_matches('.') {
        READY_LINE => Ok(()),
        "" => Err(io::Error::other("it exited without a word")),
        reason => Err(io::Error::other(reason)),
    }
}

async fn blocking<T: Send + 'static>(places: &Places, work: fn(&Places) -> io::Result<T>) -> io::Result<T> {
    let places = places.clone();
    tokio::task::spawn_blocking(move || work(&places)).await?
}
