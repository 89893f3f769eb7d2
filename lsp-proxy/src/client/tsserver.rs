//! Talks to the tsserver behind typescript-language-server or vtsls, which answers what those only publish.

use std::path::Path;
use std::time::Instant;

use pillion_workspace::WorkPath;
use pillion_workspace::servers::ServerError;
use serde_json::{Value, json};

use super::guard::ServerGuard;
use super::handle::ServerHandle;
use super::plugins;
use super::table::{Plugin, Proof};
use crate::message::method::EXECUTE_COMMAND;

pub const CHECKS: [&str; 2] = ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"];

pub fn is_reachable(handle: &ServerHandle) -> bool {
    matches!(handle.server().proof, Proof::Tsserver) && handle.offers_command(COMMAND)
}

/// Returns once tsserver has loaded the file's project. When tsserver is dead, its wrapper answers everything with
/// nothing, which only this tells from a true answer.
pub fn confirm_alive(guard: &mut ServerGuard<'_>, path: &WorkPath, deadline: Instant) -> Result<(), ServerError> {
    if !is_reachable(guard.handle) || !guard.documents().contains_key(path) {
        return Ok(());
    }
    request(guard, "projectInfo", path, deadline)?;
    for plugin in guard.handle.plugins() {
        match &plugin.stands_in {
            Some(command) if plugin.reads(path) => confirm_loaded(guard, plugin, command, path, deadline)?,
            Some(_) => {}
            None => reload(guard, plugin, deadline)?,
        }
    }
    Ok(())
}

/// The file's diagnostics, in LSP's form.
pub fn diagnostics(guard: &ServerGuard<'_>, path: &WorkPath) -> Result<Vec<Value>, ServerError> {
    let position = |place: &Value| {
        let from_zero = |field: &str| place[field].as_u64().unwrap_or(1).saturating_sub(1);
        json!({ "line": from_zero("line"), "character": from_zero("offset") })
    };
    let mut diagnostics = Vec::new();
    for command in CHECKS {
        let body = request(guard, command, path, guard.query.deadline)?;
        diagnostics.extend(body.as_array().into_iter().flatten().map(|found| {
            let severity =
                ["error", "warning"].iter().position(|name| found["category"] == *name).map_or(4, |at| at + 1);
            let range = json!({ "start": position(&found["start"]), "end": position(&found["end"]) });
            json!({ "range": range, "severity": severity, "code": found["code"], "message": found["text"] })
        }));
    }
    Ok(diagnostics)
}

/// The parameters of the `workspace/executeCommand` that passes a command on to tsserver.
pub fn execution(command: &str, file: &Path) -> Value {
    json!({ "command": COMMAND, "arguments": [command, { "file": file, "needFileNameList": false }] })
}

const COMMAND: &str = "typescript.tsserverRequest";

/// tsserver says nothing when a plug-in does not load, and then reads a component as plain TypeScript.
fn confirm_loaded(
    guard: &ServerGuard<'_>,
    plugin: &Plugin,
    command: &str,
    path: &WorkPath,
    deadline: Instant,
) -> Result<(), ServerError> {
    match request(guard, command, path, deadline) {
        Err(ServerError::Declined(_)) => Err(ServerError::Failed(format!(
            "{} did not load {} 3 or later; check the `location` that it is given",
            guard.handle.name(),
            plugin.name
        ))),
        outcome => outcome.map(drop),
    }
}

/// A plug-in that reads its files from disk would learn of a change only in its own time.
fn reload(guard: &mut ServerGuard<'_>, plugin: &Plugin, deadline: Instant) -> Result<(), ServerError> {
    let (query, handle, now) = (guard.query, guard.handle, Instant::now());
    let changed = query.registry.changed_since(*handle.plugins_caught_up.lock());
    for path in changed.iter().filter(|path| plugin.reads(path) && query.file(path).is_file()) {
        request(guard, "reload", path, deadline)?;
    }
    *handle.plugins_caught_up.lock() = now;
    if let Some(path) = plugins::unsaved(query, |path| plugin.reads(path)) {
        guard.cast_doubt(format!("{} reads {path} only once it is saved", handle.name()));
    }
    Ok(())
}

fn request(guard: &ServerGuard<'_>, command: &str, path: &WorkPath, deadline: Instant) -> Result<Value, ServerError> {
    let params = execution(command, &guard.query.file(path));
    let mut response = guard.request_by(deadline, EXECUTE_COMMAND, params)?.result;
    let name = guard.handle.name();
    guard.handle.set_broken(response["type"] == "noServer");
    match response["type"].as_str() {
        Some("response") if response["success"] != false => Ok(response["body"].take()),
        Some("noServer") if guard.handle.instance.editors() > 0 => {
            Err(ServerError::Failed(format!("the tsserver of {name} has died (run `pillion restart`)")))
        }
        Some("noServer") => {
            Err(ServerError::NotReady(format!("the tsserver of {name} has died; the next call starts another")))
        }
        _ => Err(ServerError::Failed(format!("the tsserver of {name} did not answer `{command}`"))),
    }
}
