//! `pillion hook HOST`, which a host runs with an event on stdin. It ends soon and with 0, whatever happens: a host can
//! take any other status as an order to block the model.

mod input;

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, ValueEnum};
use input::Input;
use pillion_mcp_bridge::identity;
use pillion_os::Environment;
use pillion_protocol::hook::{HookEvent, Moment};
use pillion_protocol::root;
use pillion_protocol::session::Session;
use pillion_protocol::tools::Profile;
use pillion_protocol::wire::{Action, Identity, MAX_MESSAGE_BYTES, Role};
use pillion_workspace::Digest;
use serde_json::Value;

use crate::setup::dialect::Dialect;
use crate::setup::hosts::Host;
use crate::setup::settings::destination;

/// The daemon waits two of these for diagnostics.
const TIME_LIMIT: Duration = Duration::from_secs(3);

#[derive(Args)]
pub struct Hook {
    /// The host whose event is on stdin
    host: String,
    /// Do nothing outside this project
    #[arg(long, value_name = "DIR")]
    only: Option<PathBuf>,
}

pub async fn run(options: &Hook, flag: Option<&Path>, environment: Environment) -> ExitCode {
    let _ = match tokio::time::timeout(TIME_LIMIT, answer(options, flag, environment)).await {
        Ok(Ok(output)) => output.map_or(Ok(()), |output| writeln!(std::io::stdout(), "{output}")),
        Ok(Err(problem)) => writeln!(std::io::stderr(), "pillion: {problem}"),
        Err(_) => Ok(()),
    };
    ExitCode::SUCCESS
}

async fn answer(
    options: &Hook,
    flag: Option<&Path>,
    environment: Environment,
) -> Result<Option<Value>, Box<dyn std::error::Error>> {
    let named = Host::from_str(&options.host, true)?;
    let read = tokio::task::spawn_blocking(|| {
        let mut bytes = Vec::new();
        std::io::stdin().take(MAX_MESSAGE_BYTES as u64).read_to_end(&mut bytes).map(|_| bytes)
    });
    let input = Input::parse(&read.await??)
        .map_err(|error| format!("stdin holds no hook event ({error}). This command is for a host to run."))?;
    let host = input.sender(named);
    let Some((moment, channel)) = Dialect::of(host).and_then(|dialect| input.moment(&dialect)) else { return Ok(None) };
    let Some(root) = root_for(options, flag, &input, &moment, &environment)? else { return Ok(None) };

    let words = format!("hook {}", options.host);
    let process = identity::host(|line| line.contains(&words));
    let connection = process.as_ref().and_then(|process| identity::agent_of(process, &root, &environment));
    let event = HookEvent {
        session: input.session().to_owned(),
        host_pid: process.map(|process| process.pid),
        is_connected: connection.is_some(),
        is_heard: channel.is_some(),
        moment,
    };
    let (id, name) = connection.unwrap_or_else(|| {
        let digest = Digest::of(input.session().as_bytes());
        (digest.to_string()[..16].to_owned(), host.facts().name.to_owned())
    });
    let identity = Identity { session: Some(id), ..Identity::new(name, Role::Agent) };
    let reply =
        Session::new(root, identity, environment, Profile::Named(Vec::new())).request(Action::Hook(event), &drop).await;
    if reply.is_error() {
        return Err(reply.text.into());
    }
    let text = format!("Pillion: {}", reply.text);
    Ok(channel.filter(|_| !reply.text.is_empty()).map(|channel| channel.output(input.event(), &text)))
}

/// None outside the project that the hook is for.
fn root_for(
    options: &Hook,
    flag: Option<&Path>,
    input: &Input,
    moment: &Moment,
    environment: &Environment,
) -> Result<Option<PathBuf>, root::RootError> {
    let start = environment.get("CLAUDE_PROJECT_DIR").map_or_else(|| input.folder(), |it| destination(Path::new(it)));
    if options.only.as_ref().is_some_and(|project| !start.starts_with(project)) {
        return Ok(None);
    }
    let root = root::choose(flag.or(options.only.as_deref()), environment, &start)?;
    // The conversation may have moved into another worktree of the repository.
    let place = match moment {
        Moment::Before(tool) | Moment::After(tool) if !tool.paths.is_empty() => PathBuf::from(&tool.paths[0]),
        _ => input.folder(),
    };
    let is_sibling = |folder: &&Path| root::worktrees(&root).iter().any(|worktree| worktree.path == *folder);
    let other = root::worktree_around(&place).filter(|it| Some(*it) != root::worktree_around(&root)).filter(is_sibling);
    Ok(Some(other.map_or_else(|| root.clone(), Path::to_owned)))
}
