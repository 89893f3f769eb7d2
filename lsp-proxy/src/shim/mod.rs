//! `pillion lsp`: stands in for a language server on standard input and output, and keeps its editor served whatever
//! happens to the daemon.

mod editor;
mod relay;
mod replay;
pub mod stand_in;

use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use pillion_os as os;
use pillion_os::Environment;
use pillion_protocol::places::Places;
use pillion_protocol::wire::{Hello, Identity, Purpose, Role};
use pillion_protocol::{client, root};
use pillion_workspace::{Error, Result};
use tokio::sync::oneshot;
use tokio::time::timeout;

use self::relay::{End, Relay, Route};
use crate::connection::Attachment;
use crate::message::{self, Kind, Message, code};
use crate::transport::{Inbox, Outbox};
use crate::{json, uri_mapping};

/// What the shim stands in for.
#[derive(Clone, Debug)]
pub enum Target {
    Command(Vec<String>),
    /// The installed server for a language.
    Language(String),
    /// Pillion's own language server.
    Own,
}

/// Editor extensions ask a server for its version before they start it.
const QUERIES: [&str; 6] = ["--version", "-version", "version", "-V", "--help", "help"];

/// A daemon that is lost this many times, each within [`STEADY_AFTER`], is given up on.
const MAX_LOSSES: u32 = 8;
const STEADY_AFTER: Duration = Duration::from_secs(5);

const EDIT_TIME: Duration = Duration::from_secs(1);

/// How often a shim with no daemon looks for one.
const LOOK_EVERY: Duration = Duration::from_millis(250);

/// How long the last messages get to reach the other side.
const FAREWELL_TIME: Duration = Duration::from_millis(200);

/// Serves the editor until it leaves. `root` overrides the one in its `initialize`.
pub fn run(root: Option<PathBuf>, target: Target) -> ExitCode {
    let outcome = match &target {
        Target::Command(command) if command.get(1).is_some_and(|first| QUERIES.contains(&first.as_str())) => {
            let status = std::process::Command::new(&command[0]).args(&command[1..]).status();
            status
                .map(|status| status.success())
                .map_err(|cause| Error::unavailable(format!("{} could not be run: {cause}", command[0])))
        }
        _ => serve(root, target),
    };
    match outcome.inspect_err(|reason| editor::log(&reason.message)) {
        Ok(true) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}

fn serve(root: Option<PathBuf>, target: Target) -> Result<bool> {
    let mut input = editor::Input::new();
    let Some(initialize) = await_initialize(&mut input) else { return Ok(false) };
    let relay = Arc::new(Relay::new(initialize.clone()));
    let (left, mut has_left) = oneshot::channel();
    let listener = relay.clone();
    std::thread::spawn(move || left.send(listener.listen(input)));

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|cause| Error::unavailable(cause.to_string()))?;
    let ended_well = runtime.block_on(async {
        let mut service = std::pin::pin!(async { Plan::new(root, target, &initialize)?.serve(&relay).await });
        let outcome = tokio::select! {
            outcome = &mut service => outcome,
            was_shut_down = &mut has_left => {
                if relay.is_direct() {
                    let _ = timeout(FAREWELL_TIME, service).await;
                }
                return was_shut_down.unwrap_or(false);
            }
        };
        match outcome {
            Ok(()) => has_left.await.unwrap_or(false),
            Err(reason) => {
                relay.give_up(&reason.message);
                false
            }
        }
    });
    runtime.shutdown_background();
    Ok(ended_well)
}

fn await_initialize(input: &mut editor::Input) -> Option<Message> {
    for message in input {
        match (message.kind(), message.method()) {
            (Kind::Request, "initialize") => return Some(message),
            (Kind::Request, _) => {
                editor::tell([message::error(message.id(), code::SERVER_NOT_INITIALIZED, "send initialize first")]);
            }
            (_, "exit") => break,
            _ => {}
        }
    }
    None
}

struct Plan {
    /// `None` for Pillion's own language server.
    command: Option<Vec<String>>,
    /// Or why this editor has no daemon.
    places: Result<Places>,
    hello: Hello,
}

impl Plan {
    fn new(flag: Option<PathBuf>, target: Target, initialize: &Message) -> Result<Plan> {
        let (environment, here) = (Environment::current(), std::env::current_dir().unwrap_or_default());
        let start = uri_mapping::folders_of(initialize.params()).into_iter().next().unwrap_or_else(|| here.clone());
        let root = match root::choose(flag.as_deref(), &environment, &start) {
            Ok(root) => Ok(root),
            Err(too_wide @ root::RootError::TooWide(_)) => Err(Error::unavailable(too_wide.to_string())),
            Err(wrong) => return Err(Error::unavailable(wrong.to_string())),
        };
        let command = match target {
            Target::Command(command) => Some(anchored(command, &here)),
            Target::Language(name) => {
                Some(crate::command_for_language(&name, root.as_ref().unwrap_or(&start), &environment)?)
            }
            Target::Own => None,
        };
        let places = root
            .and_then(|root| Places::of(&root, &environment).map_err(|cause| Error::unavailable(cause.to_string())));
        let name: String = json::get(initialize.params(), &["clientInfo", "name"]).unwrap_or("the editor".to_owned());
        let attachment = serde_json::json!(Attachment { command: command.clone() });
        Ok(Plan {
            command,
            places,
            hello: Hello::new(Purpose::Editor(attachment), Identity::new(name, Role::Person), environment),
        })
    }

    /// Returns once the editor has sent `shutdown` and nothing serves it any more, or with why it cannot be served.
    async fn serve(self, relay: &Relay) -> Result<()> {
        let (mut losses, mut was_stopped) = (0, false);
        let obstacle = loop {
            let stream = match self.connect(relay, std::mem::take(&mut was_stopped)).await {
                Ok(stream) => stream,
                Err(obstacle) => break obstacle,
            };
            let (connected, (reader, writer)) = (Instant::now(), tokio::io::split(stream));
            match relay.converse(Route::Daemon, Inbox::new(reader), Outbox::new(writer)).await {
                _ if relay.is_shut_down() => return Ok(()),
                End::Refused(reason) => return Err(Error::unavailable(reason)),
                End::Stopped => was_stopped = true,
                End::Lost => losses = if connected.elapsed() > STEADY_AFTER { 1 } else { losses + 1 },
            }
            // The next daemon must see whether the editor made an edit that the last one sent.
            let _ = timeout(EDIT_TIME, relay.until_edits_are_answered()).await;
            if losses == MAX_LOSSES {
                break Error::unavailable("the daemon keeps exiting. `pillion status` names its log.");
            }
        };
        let Some([program, arguments @ ..]) = self.command.as_deref() else { return Err(obstacle) };
        let notice = format!("{program} runs unshared, and agents do not see this editor, because {obstacle}");
        editor::log(&notice);
        // A file outside any project is nothing to warn of.
        editor::tell(self.places.is_ok().then(|| message::warning(&format!("Pillion: {notice}"))));
        serve_directly(relay, program, arguments).await
    }

    /// After `pillion stop` a daemon is started only once the editor needs it. One that somebody else starts is joined,
    /// so that its agents see this editor's unsaved text.
    async fn connect(&self, relay: &Relay, was_stopped: bool) -> Result<os::Stream> {
        let places = self.places.as_ref().map_err(Error::clone)?;
        while was_stopped && timeout(LOOK_EVERY, relay.until_needed()).await.is_err() {
            if let Ok(Some(stream)) = client::connect(places, &self.hello).await {
                return Ok(stream);
            }
        }
        client::connect_or_start(places, &self.hello).await.map_err(|error| Error::unavailable(error.to_string()))
    }
}

async fn serve_directly(relay: &Relay, program: &str, arguments: &[String]) -> Result<()> {
    let mut command = tokio::process::Command::new(which::which(program).unwrap_or(program.into()));
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut child =
        command.spawn().map_err(|cause| Error::unavailable(format!("{program} could not be started: {cause}")))?;
    let (input, output) = child
        .stdin
        .take()
        .zip(child.stdout.take())
        .ok_or_else(|| Error::unavailable("the server's pipes are missing"))?;
    match relay.converse(Route::Direct, Inbox::new(output), Outbox::new(input)).await {
        End::Refused(reason) => Err(Error::unavailable(reason)),
        _ if relay.is_shut_down() => Ok(()),
        _ => match timeout(FAREWELL_TIME, child.wait()).await {
            Ok(Ok(status)) => Err(Error::unavailable(format!("{program} exited ({status})"))),
            _ => Err(Error::unavailable(format!("{program} closed its output"))),
        },
    }
}

/// Makes the command mean the same from the server's root as from the editor's working directory.
fn anchored(mut command: Vec<String>, here: &Path) -> Vec<String> {
    for (index, word) in command.iter_mut().enumerate() {
        let file = here.join(&*word);
        let is_path = Path::new(word).components().count() > 1 || (index > 0 && file.extension().is_some());
        if is_path && file.is_file() {
            *word = std::path::absolute(&file).unwrap_or(file).to_string_lossy().into_owned();
        }
    }
    command
}
