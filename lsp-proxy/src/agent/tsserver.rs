//! Talks to the tsserver behind typescript-language-server or vtsls, which answers what those only publish.

use std::path::Path;
use std::time::Instant;

use pillion_workspace::WorkPath;
use pillion_workspace::servers::Unanswered;
use serde_json::{Value, json};

use super::plugins;
use super::seat::Seat;
use super::table::{Plugin, Proof};
use super::visit::Visit;
use crate::message::method::EXECUTE_COMMAND;

pub const CHECKS: [&str; 2] = ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"];

pub fn is_reachable(seat: &Seat) -> bool {
    matches!(seat.server().proof, Proof::Tsserver) && seat.offers_command(COMMAND)
}

/// Returns once tsserver has loaded the file's project. When tsserver is dead, its wrapper answers everything with
/// nothing, which only this tells from a true answer.
pub fn confirm_alive(visit: &mut Visit<'_>, path: &WorkPath, deadline: Instant) -> Result<(), Unanswered> {
    if !is_reachable(visit.seat) || !visit.documents().contains_key(path) {
        return Ok(());
    }
    request(visit, "projectInfo", path, deadline)?;
    for plugin in visit.seat.plugins() {
        match &plugin.stands_in {
            Some(command) if plugin.reads(path) => confirm_loaded(visit, plugin, command, path, deadline)?,
            Some(_) => {}
            None => reload(visit, plugin, deadline)?,
        }
    }
    Ok(())
}

/// The file's diagnostics, in LSP's form.
pub fn diagnostics(visit: &Visit<'_>, path: &WorkPath) -> Result<Vec<Value>, Unanswered> {
    let position = |place: &Value| {
        let from_zero = |field: &str| place[field].as_u64().unwrap_or(1).saturating_sub(1);
        json!({ "line": from_zero("line"), "character": from_zero("offset") })
    };
    let mut diagnostics = Vec::new();
    for command in CHECKS {
        let body = request(visit, command, path, visit.errand.deadline)?;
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
    visit: &Visit<'_>,
    plugin: &Plugin,
    command: &str,
    path: &WorkPath,
    deadline: Instant,
) -> Result<(), Unanswered> {
    match request(visit, command, path, deadline) {
        Err(Unanswered::Declined(_)) => Err(Unanswered::Failed(format!(
            "{} did not load {} 3 or later; check the `location` that it is given",
            visit.seat.name(),
            plugin.name
        ))),
        outcome => outcome.map(drop),
    }
}

/// A plug-in that reads its files from disk would learn of a change only in its own time.
fn reload(visit: &mut Visit<'_>, plugin: &Plugin, deadline: Instant) -> Result<(), Unanswered> {
    let (errand, seat, now) = (visit.errand, visit.seat, Instant::now());
    let changed = errand.roster.changed_since(*seat.plugins_caught_up.lock());
    for path in changed.iter().filter(|path| plugin.reads(path) && errand.file(path).is_file()) {
        request(visit, "reload", path, deadline)?;
    }
    *seat.plugins_caught_up.lock() = now;
    if let Some(path) = plugins::unsaved(errand, |path| plugin.reads(path)) {
        visit.cast_doubt(format!("{} reads {path} only once it is saved", seat.name()));
    }
    Ok(())
}

fn request(visit: &Visit<'_>, command: &str, path: &WorkPath, deadline: Instant) -> Result<Value, Unanswered> {
    let params = execution(command, &visit.errand.file(path));
    let mut response = visit.request_by(deadline, EXECUTE_COMMAND, params)?.result;
    let name = visit.seat.name();
    visit.seat.set_broken(response["type"] == "noServer");
    match response["type"].as_str() {
        Some("response") if response["success"] != false => Ok(response["body"].take()),
        Some("noServer") if visit.seat.instance.editors() > 0 => {
            Err(Unanswered::Failed(format!("the tsserver of {name} has died (run `pillion restart`)")))
        }
        Some("noServer") => {
            Err(Unanswered::NotReady(format!("the tsserver of {name} has died; the next call starts another")))
        }
        _ => Err(Unanswered::Failed(format!("the tsserver of {name} did not answer `{command}`"))),
    }
}
