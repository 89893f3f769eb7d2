//! Runs one program in a process group of its own, until it ends, times out or is cancelled.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::{Duration, Instant};

use pillion_os::{Environment, ProcessGroup};

use crate::{Cancellation, Error, Result};

const MAX_CAPTURED_BYTES: usize = 256 << 20;

/// How often the deadline and the cancellation are looked at.
const TICK: Duration = Duration::from_millis(20);

/// How long a program gets to clean up after being asked to end.
const TERMINATION_GRACE: Duration = Duration::from_secs(2);

/// How long silence is awaited from a process that left the group, such as a build daemon, and still holds the pipe.
const OUTPUT_GRACE: Duration = Duration::from_millis(500);

#[derive(Debug)]
pub struct Output {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    TimedOut,
    Cancelled,
}

enum Event {
    /// From the pipe with this index.
    Bytes(usize, Vec<u8>),
    Closed,
    Exited(io::Result<ExitStatus>),
}

/// Finds `program` on the caller's PATH, or relative to `folder` when it is a path.
pub fn find(program: impl AsRef<OsStr>, environment: &Environment, folder: &Path) -> Option<PathBuf> {
    which::which_in(program, environment.get("PATH"), folder).ok()
}

/// Like [`find`], for a program that runs unasked: one under `repository` is passed over.
pub fn find_outside(program: &str, environment: &Environment, repository: &Path) -> Option<PathBuf> {
    let mut found = which::which_in_all(program, environment.get("PATH"), repository).ok()?;
    let is_outside = |file: &Path| dunce::canonicalize(file).is_ok_and(|real| !real.starts_with(repository));
    found.find(|file| file.is_absolute() && is_outside(file) && file.parent().is_some_and(is_outside))
}

/// A command that runs in `folder` with the caller's variables alone. None when the program is not installed.
pub fn command(program: impl AsRef<OsStr>, environment: &Environment, folder: &Path) -> Option<Command> {
    let mut command = Command::new(find(program, environment, folder)?);
    command.current_dir(folder).env_clear().envs(environment.iter());
    Some(command)
}

/// Feeds `input` to the program and collects what it prints. A time-out is a `Limit` error; an exit status is no error.
pub fn run(mut command: Command, input: &[u8], timeout: Duration, cancellation: &Cancellation) -> Result<Output> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().to_string_lossy().into_owned();
    let failed = |cause| Error::unavailable(format!("could not run {name}: {cause}. Check that it is installed."));
    let ((stdout, to_stdout), (stderr, to_stderr)) = (io::pipe().map_err(failed)?, io::pipe().map_err(failed)?);
    command.stdout(to_stdout).stderr(to_stderr);
    let (mut captured, mut overflowed) = ([Vec::new(), Vec::new()], false);
    let ending = supervise(command, input, vec![stdout, stderr], timeout, cancellation, |pipe, bytes| {
        overflowed |= captured[pipe].len() + bytes.len() > MAX_CAPTURED_BYTES;
        if !overflowed {
            captured[pipe].extend_from_slice(bytes);
        }
    });
    let [stdout, stderr] = captured;
    match ending.map_err(failed)? {
        _ if overflowed => Err(Error::limit(format!("{name} printed over {} MiB.", MAX_CAPTURED_BYTES >> 20))),
        Ending::Exited(status) => Ok(Output { status, stdout, stderr }),
        Ending::TimedOut => Err(Error::limit(format!("{name} was stopped after {} s.", timeout.as_secs()))),
        Ending::Cancelled => Err(Error::cancelled("the call was cancelled.")),
    }
}

/// Hands over stdout and stderr as they come, in the order in which they were written.
pub fn stream(
    mut command: Command,
    timeout: Duration,
    cancellation: &Cancellation,
    mut on_output: impl FnMut(&[u8]),
) -> io::Result<Ending> {
    let (reader, writer) = io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    supervise(command, &[], vec![reader], timeout, cancellation, |_, bytes| on_output(bytes))
}

fn supervise(
    mut command: Command,
    input: &[u8],
    pipes: Vec<io::PipeReader>,
    timeout: Duration,
    cancellation: &Cancellation,
    mut on_output: impl FnMut(usize, &[u8]),
) -> io::Result<Ending> {
    let group = ProcessGroup::new()?;
    group.prepare(&mut command);
    let mut child = command.stdin(if input.is_empty() { Stdio::null() } else { Stdio::piped() }).spawn()?;
    // It holds the writing ends of the pipes, which would never close.
    drop(command);
    group.adopt(child.id())?;
    if let Some(mut stdin) = child.stdin.take() {
        let input = input.to_vec();
        std::thread::spawn(move || stdin.write_all(&input));
    }
    let (sender, events) = sync_channel(16);
    let mut open = pipes.len();
    for (index, pipe) in pipes.into_iter().enumerate() {
        let sender = sender.clone();
        std::thread::spawn(move || forward(index, pipe, &sender));
    }
    std::thread::spawn(move || sender.send(Event::Exited(child.wait())));

    let started = Instant::now();
    let mut stopped: Option<(Ending, Instant)> = None;
    let status = loop {
        match events.recv_timeout(TICK) {
            Ok(Event::Bytes(pipe, bytes)) => on_output(pipe, &bytes),
            Ok(Event::Closed) => open -= 1,
            Ok(Event::Exited(status)) => break status?,
            Err(_) => {}
        }
        match stopped {
            Some((_, since)) if since.elapsed() > TERMINATION_GRACE => group.kill(),
            None if cancellation.is_cancelled() || started.elapsed() > timeout => {
                let ending = if cancellation.is_cancelled() { Ending::Cancelled } else { Ending::TimedOut };
                stopped = Some((ending, Instant::now()));
                group.terminate();
            }
            _ => {}
        }
    };

    // What the program left running in the background ends with it; a stopped one's children get their grace.
    let mut group = Some(group).filter(|_| stopped.is_some());
    let exited = Instant::now();
    while open > 0 && exited.elapsed() < TERMINATION_GRACE * 5 {
        match events.recv_timeout(OUTPUT_GRACE) {
            Ok(Event::Bytes(pipe, bytes)) => on_output(pipe, &bytes),
            Ok(_) => open -= 1,
            Err(_) if group.take().is_none() => break,
            Err(_) => {}
        }
    }
    Ok(stopped.map_or(Ending::Exited(status), |(ending, _)| ending))
}

fn forward(index: usize, mut pipe: io::PipeReader, events: &SyncSender<Event>) {
    let mut buffer = vec![0; 64 << 10];
    loop {
        match pipe.read(&mut buffer) {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Ok(length @ 1..) if events.send(Event::Bytes(index, buffer[..length].to_vec())).is_ok() => {}
            _ => return drop(events.send(Event::Closed)),
        }
    }
}
