//! Runs one command of the command line.

mod affected;
mod arguments;
mod help;
mod install;
mod output;
mod pager;
mod record;
mod refactorings;
mod resident;
mod review;
mod shortcuts;

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use arguments::{Arguments, Command};
use clap::FromArgMatches;
use output::Format;
use pillion_lsp_proxy::shim::{self, Target};
use pillion_os::Environment;
use pillion_protocol::root::{self, RootError};
use pillion_protocol::tools::Profile;
use pillion_protocol::wire::{Action, MAX_MESSAGE_BYTES, Reply};
use pillion_workspace::Root;
use pillion_workspace::project::Project;
use pillion_workspace::text::Encoding;
use serde_json::{Value, json};

use crate::context::{Context, control};
use crate::setup;

pub fn run() -> ExitCode {
    let Arguments { root: flag, json, command } =
        Arguments::from_arg_matches(&help::command().get_matches()).unwrap_or_else(|error| error.exit());
    let environment = Environment::current();
    let here = std::env::current_dir().and_then(dunce::canonicalize).unwrap_or_else(|_| ".".into());
    let root = root::choose(flag.as_deref(), &environment, &here);
    let format = match &command {
        _ if !json && !environment.is_on("PILLION_JSON") => Format::Text,
        Command::Call { .. } | Command::Shortcut(_) | Command::Refactoring(_) => Format::Envelope,
        _ => Format::Data,
    };
    let (is_project, prints_json) = (root.is_ok(), format != Format::Text);
    let context = match (root, &command) {
        (root, Command::Mcp { tools, http }) => return serve_mcp(root, tools.clone(), *http, environment),
        // An editor names its root in `initialize`, wherever it was started.
        (_, Command::Lsp { language, server, .. }) => {
            let target = match language {
                Some(language) => Target::Language(language.clone()),
                None if server.is_empty() => Target::Own,
                None => Target::Command(server.clone()),
            };
            return shim::run(flag, target);
        }
        (_, Command::Completions { shell }) => {
            let script = help::completions(*shell);
            return output::print(&Reply::success(script.trim_end(), json!({ "script": script })), format);
        }
        (_, Command::Hook(hook)) => return block_on(crate::hook::run(hook, flag.as_deref(), environment)),
        (_, Command::Resident(resident)) => return output::print(&resident.measure(), format),
        (root, Command::Doctor) => return output::print(&block_on(setup::doctor::run(root, environment)), format),
        (Ok(root), _) => Context { root, environment, prints_json },
        // Servers belong to the user, and can be installed from anywhere.
        (Err(RootError::TooWide(root)), Command::Install(install)) if install.grammars != Some(Vec::new()) => {
            Context { root, environment, prints_json }
        }
        (Err(error), _) => return output::print(&Reply::wrong_usage(error), format),
    };
    // With -C, paths are read as if Pillion had been started in that folder.
    let folder = here.strip_prefix(&context.root).ok().filter(|_| flag.is_none()).unwrap_or(Path::new(""));
    let reply = match command {
        Command::Mcp { .. }
        | Command::Lsp { .. }
        | Command::Completions { .. }
        | Command::Hook(_)
        | Command::Resident(_)
        | Command::Doctor => unreachable!("served above"),
        Command::Daemon => return crate::daemon::run(&context.root, &context.environment),
        Command::Call { tool, arguments } => read_arguments(arguments).map(|json| block_on(context.call(&tool, json))),
        Command::Shortcut(shortcut) => {
            let (is_history, (tool, arguments)) = (shortcut.is_history(), shortcut.into_call(folder));
            let reply = block_on(context.call(tool, arguments));
            if is_history && !prints_json && !reply.is_error() {
                return pager::show(&reply, &context.environment);
            }
            Ok(reply)
        }
        Command::Refactoring(refactoring) => {
            let (tool, arguments) = refactoring.into_call(folder);
            let reply = block_on(context.call(tool, arguments));
            if reply.data["diff"].is_string() && !prints_json {
                return pager::show(&reply, &context.environment);
            }
            Ok(reply)
        }
        Command::Affected(affected) => {
            let (tool, arguments) = affected.into_call();
            Ok(block_on(context.call(tool, arguments)))
        }
        Command::Record(record) => block_on(record.run(&context, folder)),
        Command::Review(review) => block_on(review.run(&context, folder)),
        Command::Index => Ok(block_on(context.request(Action::Index))),
        Command::Init(options) => block_on(setup::init::run(&context, options)),
        Command::Remove(options) => block_on(setup::remove::run(&context, options)),
        Command::Install(options) => match &options.grammars {
            Some(names) => install::grammars(&context, names, options.dry_run),
            None => setup::servers::run(&context, options, is_project),
        },
        Command::Status { verbose } => block_on(control::status(&context, verbose)),
        Command::Reset { all } => Ok(block_on(context.request(Action::Reset { all }))),
        Command::Stop => block_on(control::stop(&context)),
        Command::Restart { server } => block_on(control::restart(&context, server)),
    };
    output::print(&reply.unwrap_or_else(|refusal| refusal), format)
}

fn serve_mcp(
    root: Result<PathBuf, RootError>,
    profile: Profile,
    port: Option<u16>,
    environment: Environment,
) -> ExitCode {
    match &root {
        Ok(root) => eprintln!("pillion: workspace {}", root.display()),
        Err(error @ RootError::TooWide(_)) if port.is_none() => eprintln!("error: {error}"),
        Err(error) => return output::print(&Reply::wrong_usage(error), Format::Text),
    }
    // A fault in the project's file is reported by the first call that needs it.
    let notes = root.as_ref().ok().and_then(|root| Project::load(&Root::new(root).ok()?).ok()?.notes.clone());
    let options = pillion_mcp_bridge::Options { root, profile, environment, notes };
    let served = match port {
        Some(port) => block_on(pillion_mcp_bridge::serve_http(options, port)),
        None => block_on(pillion_mcp_bridge::serve_stdio(options)),
    };
    match served {
        Ok(()) => ExitCode::SUCCESS,
        Err(reason) => output::print(&Reply::failure(reason), Format::Text),
    }
}

fn read_arguments(arguments: Option<String>) -> Result<Value, Reply> {
    let mut text = arguments.unwrap_or_default();
    if text == "-" {
        let mut bytes = Vec::new();
        std::io::stdin().take(MAX_MESSAGE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(Reply::failure)?;
        if bytes.len() > MAX_MESSAGE_BYTES {
            let limit = MAX_MESSAGE_BYTES >> 20;
            return Err(Reply::wrong_usage(format!("the arguments are over {limit} MiB. Send them in smaller parts.")));
        }
        // PowerShell pipes UTF-16, or UTF-8 with a mark.
        let (decoded, _) = Encoding::decode(bytes).ok_or_else(|| Reply::wrong_usage("stdin is binary. Send JSON."))?;
        text = decoded.to_string();
    }
    if text.trim().is_empty() {
        return Ok(Value::Null);
    }
    let advice = r#"Pass an object, such as '{"path":"main.go"}', or - to read it from stdin."#;
    serde_json::from_str(&text)
        .map_err(|error| Reply::wrong_usage(format!("the arguments are not JSON: {error}. {advice}")))
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().expect("a runtime can be made");
    let result = runtime.block_on(work);
    // A read of stdin cannot be cancelled, and must not keep the process alive.
    runtime.shutdown_background();
    result
}
