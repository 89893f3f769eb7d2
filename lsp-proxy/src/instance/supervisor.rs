//! Runs an instance's server process, and runs it again after a crash.

use std::collections::VecDeque;
use std::io;
use std::process::Stdio;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_os::ProcessGroup;
use pillion_workspace::Workspace;
use pillion_workspace::events::EventKind;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdout, Command};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};

use crate::framing::Frame;
use crate::instance::{Instance, State};
use crate::launch::Launch;
use crate::message::{self, Kind, Message};
use crate::multiplexer::Event;
use crate::transport::{Inbox, Outbox};

#[derive(Debug)]
pub enum Order {
    Restart,
    Retire,
    Abandon(String),
}

/// How a server ended unasked.
struct Death {
    reason: String,
    /// A signal ended it, as when memory runs out, which says nothing of its set-up.
    was_killed: bool,
}

/// After this many crashes, each within [`STEADY_AFTER`] of its start, the server is left down.
const MAX_CRASHES: u32 = 5;
const STEADY_AFTER: Duration = Duration::from_secs(60);
const FIRST_BACK_OFF: Duration = Duration::from_millis(100);

/// How long a server gets for each of `shutdown` and `exit`. Kotlin's never exits by itself.
const GRACE: Duration = Duration::from_secs(1);

const KEPT_STDERR_LINES: usize = 8;
const MAX_STDERR_LINE_BYTES: u64 = 500;

/// Returns when the instance has retired and its process is gone.
pub async fn supervise(instance: Arc<Instance>, mut orders: UnboundedReceiver<Order>, workspace: Weak<Workspace>) {
    let name = instance.launch().name();
    let mut crashes = 0;
    loop {
        let started = Instant::now();
        let mut order = match run(&instance, &mut orders, &workspace).await {
            Ok(order) => order,
            Err(Death { reason, was_killed }) => {
                crashes = if started.elapsed() > STEADY_AFTER { 1 } else { crashes + 1 };
                report(&workspace, reason.clone());
                // Trying again would only delay the news.
                let is_set_up_wrongly = !was_killed && instance.initialize_result().is_none();
                if crashes >= MAX_CRASHES || is_set_up_wrongly {
                    instance.server_stopped(State::Failed(reason.clone()));
                    Order::Abandon(reason)
                } else {
                    instance.server_stopped(State::Restarting(reason));
                    tokio::select! {
                        () = sleep(FIRST_BACK_OFF * 3u32.pow(crashes - 1)) => continue,
                        order = orders.recv() => order.unwrap_or(Order::Retire),
                    }
                }
            }
        };
        while let Order::Abandon(_) = order {
            order = orders.recv().await.unwrap_or(Order::Retire);
        }
        if let Order::Retire = order {
            return report(&workspace, format!("{name} was shut down"));
        }
        crashes = 0;
    }
}

/// One life of the server: ends with the order that ended it, or with how it died.
async fn run(
    instance: &Arc<Instance>,
    orders: &mut UnboundedReceiver<Order>,
    workspace: &Weak<Workspace>,
) -> Result<Order, Death> {
    let name = instance.launch().name();
    let mut process = Process::spawn(instance.launch())
        .map_err(|cause| Death { reason: format!("{name} could not be started: {cause}"), was_killed: false })?;
    report(workspace, format!("{name} started as process {}", process.child.id().unwrap_or_default()));
    instance.server_spawned(process.input.clone(), process.child.id());
    loop {
        tokio::select! {
            biased;
            order = orders.recv() => {
                let order = order.unwrap_or(Order::Retire);
                if let Order::Restart = order {
                    instance.server_stopped(State::Restarting(format!("{name} was restarted")));
                }
                process.stop().await;
                return Ok(order);
            }
            frame = process.output.next() => match frame {
                Some(Frame::Body(body)) => match Message::parse(body) {
                    Ok(message) => instance.handle(Event::ServerMessage(message)),
                    Err(malformed) => log_stray_output(&name, &malformed.why),
                },
                Some(Frame::Junk(text) | Frame::Refused(text)) => log_stray_output(&name, &text),
                None => break,
            },
            // A child of the server may keep its stdout open.
            _ = process.child.wait() => break,
            () = process.input.closed() => break,
        }
    }
    Err(process.autopsy(&name).await)
}

/// Whatever a server prints may quote source text, which the log holds only when it is asked to trace.
fn log_stray_output(name: &str, text: &str) {
    tracing::info!("{name} printed something that is no message");
    tracing::trace!("{name} on stdout: {}", text.trim());
}

/// Writes the first line to the log and, off the editors' path, all of it to the workspace's events.
fn report(workspace: &Weak<Workspace>, news: String) {
    tracing::info!("{}", news.lines().next().unwrap_or_default());
    if let Some(workspace) = workspace.upgrade() {
        tokio::task::spawn_blocking(move || {
            workspace.emit(EventKind::Server, news.lines().collect::<Vec<_>>().join(" "))
        });
    }
}

struct Process {
    child: Child,
    group: ProcessGroup,
    input: Outbox,
    output: Inbox<ChildStdout>,
    stderr: Arc<Mutex<VecDeque<String>>>,
    stderr_reader: JoinHandle<()>,
}

impl Process {
    fn spawn(launch: &Launch) -> io::Result<Process> {
        let group = ProcessGroup::new()?;
        let mut command = Command::new(launch.program().map_err(io::Error::other)?);
        command.args(launch.arguments()).current_dir(&launch.root).env_clear().envs(launch.environment.iter());
        // Go trusts PWD over the working directory, and would report paths through the editor's symlink.
        command.env("PWD", &launch.root).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        group.prepare(command.as_std_mut());
        let mut child = command.spawn()?;
        child.id().map(|pid| group.adopt(pid)).transpose()?;
        let (Some(input), Some(output), Some(errors)) = (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(io::Error::other("its pipes are missing"));
        };
        let stderr = Arc::default();
        let stderr_reader = tokio::spawn(keep_last_lines(launch.name(), errors, Arc::clone(&stderr)));
        Ok(Process { child, group, input: Outbox::new(input), output: Inbox::new(output), stderr, stderr_reader })
    }

    async fn stop(mut self) {
        self.input.send(&message::request(0, "shutdown", "null"));
        let is_reply = |message: Message| message.kind() == Kind::Response && message.numeric_id() == Some(0);
        let reply = async {
            while let Some(frame) = self.output.next().await {
                if matches!(frame, Frame::Body(body) if Message::parse(body.clone()).is_ok_and(is_reply)) {
                    break;
                }
            }
        };
        let _ = timeout(GRACE, reply).await;
        self.input.send(&message::notification("exit", "null"));
        self.input.close();
        let _ = timeout(GRACE, self.child.wait()).await;
        self.group.kill();
        let _ = timeout(GRACE, self.child.wait()).await;
    }

    /// The reason includes the server's last words.
    async fn autopsy(mut self, name: &str) -> Death {
        let (mut reason, was_killed) = match timeout(GRACE, self.child.wait()).await {
            Ok(Ok(status)) => (format!("{name} exited ({status})"), status.code().is_none()),
            _ => (format!("{name} closed its input or output"), false),
        };
        self.group.kill();
        let _ = timeout(GRACE, &mut self.stderr_reader).await;
        let lines = Vec::from(std::mem::take(&mut *self.stderr.lock()));
        if !lines.is_empty() {
            reason += &format!(".\nIts last lines on stderr:\n{}", lines.join("\n"));
        }
        Death { reason, was_killed }
    }
}

async fn keep_last_lines(name: String, stderr: ChildStderr, kept: Arc<Mutex<VecDeque<String>>>) {
    let mut stderr = BufReader::new(stderr);
    let mut bytes = Vec::new();
    while let Ok(1..) = (&mut stderr).take(MAX_STDERR_LINE_BYTES).read_until(b'\n', &mut bytes).await {
        let line = String::from_utf8_lossy(&bytes).trim_end().to_owned();
        bytes.clear();
        if !line.is_empty() {
            tracing::trace!("{name}: {line}");
            let mut kept = kept.lock();
            if kept.len() == KEPT_STDERR_LINES {
                kept.pop_front();
            }
            kept.push_back(line);
        }
    }
}
