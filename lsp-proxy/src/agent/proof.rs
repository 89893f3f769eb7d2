//! Gets a server's diagnostics with the best proof of freshness that it has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::Instant;

use pillion_core::WorkPath;
use pillion_core::servers::{Freshness, Unanswered};
use serde_json::{Value, json};

use super::discovery::fill;
use super::errand::Errand;
use super::seat::Seat;
use super::table::{Command, Proof, Table};
use super::visit::{MOST_OPENED, Visit};
use super::{published, tsserver};
use crate::uri;

/// LSP diagnostics by file.
pub type Reports = BTreeMap<WorkPath, Vec<Value>>;

pub struct Proven {
    /// Every file that is vouched for.
    pub reports: Reports,
    pub freshness: Freshness,
}

/// The command that makes this server check its whole project, if it has one.
pub fn project_command(seat: &Seat) -> Option<&Command> {
    match &seat.server().proof {
        Proof::WorkspaceCommand(command) if seat.offers_command(&command.command) => Some(command),
        _ => None,
    }
}

/// Checks as many of the files as time allows, in order. All must have a text, and there must be one.
pub fn prove(visit: &mut Visit<'_>, paths: &[WorkPath]) -> Result<Proven, Unanswered> {
    visit.settled(|visit| prove_once(visit, paths))
}

/// What the server last published for each file of the workspace that has anything.
pub fn all_published(errand: &Errand<'_>, seat: &Seat) -> Reports {
    let published: Vec<_> = seat.monitor.status(|status| {
        let marked = status.published.iter().filter(|(_, published)| &*published.diagnostics != "[]");
        marked.map(|(file, published)| (file.clone(), published.diagnostics.clone())).collect()
    });
    let parsed = published.iter().filter(|(file, _)| file.is_file() || seat.instance.server_text(file).is_some());
    parsed.filter_map(|(file, json)| Some((errand.path(file)?, serde_json::from_str(json).ok()?))).collect()
}

/// The methods and parameters that make a server check an open file, for a client of its own. Empty for a server that
/// only publishes.
pub fn requests(command: &[String], file: &Path) -> Vec<(&'static str, Value)> {
    let uri = uri::from_path(file);
    match Table::built_in().recognize(command).map_or(&Proof::Offered, |server| &server.proof) {
        Proof::WorkspaceCommand(command) | Proof::FileCommand(command) => vec![(EXECUTE, execution(command, &[uri]))],
        Proof::Tsserver => tsserver::CHECKS.map(|check| (EXECUTE, tsserver::execution(check, file))).into(),
        Proof::Offered => vec![(PULL, json!({ "textDocument": { "uri": uri } }))],
        Proof::Published => Vec::new(),
    }
}

const EXECUTE: &str = "workspace/executeCommand";
const PULL: &str = "textDocument/diagnostic";
const MOST_OPENED_FOR_A_PROJECT: usize = 8;

fn prove_once(visit: &mut Visit<'_>, paths: &[WorkPath]) -> Result<Proven, Unanswered> {
    let (errand, seat) = (visit.errand, visit.seat);
    visit.open(&paths[0]);
    visit.await_ready(&paths[0])?;
    if let Some(command) = project_command(seat) {
        return prove_project(visit, command, paths);
    }
    let paths = &paths[..paths.len().min(MOST_OPENED)];
    match &seat.server().proof {
        Proof::Tsserver if tsserver::is_reachable(seat) => one_by_one(visit, paths, tsserver::diagnostics),
        Proof::FileCommand(command) if seat.offers_command(&command.command) => {
            one_by_one(visit, paths, |visit, path| {
                let before = seat.monitor.status(|status| status.clock);
                execute(visit, command, std::slice::from_ref(path))?;
                let has_published =
                    seat.monitor.status(|status| status.has_published_after(&errand.file(path), before));
                has_published.then(|| last_published(errand, seat, path)).ok_or_else(|| no_report(seat, path))
            })
        }
        Proof::Offered | Proof::Tsserver | Proof::FileCommand(_) | Proof::WorkspaceCommand(_) if seat.offers_pull() => {
            one_by_one(visit, paths, pull)
        }
        _ => {
            let opened: Vec<WorkPath> = paths.iter().filter(|path| visit.open(path)).cloned().collect();
            let (answered, freshness) = published::refresh(visit, &opened)?;
            let reports =
                answered.into_iter().map(|path| (path.clone(), last_published(errand, seat, &path))).collect();
            Ok(Proven { reports, freshness })
        }
    }
}

fn prove_project(visit: &mut Visit<'_>, command: &Command, paths: &[WorkPath]) -> Result<Proven, Unanswered> {
    let (errand, seat) = (visit.errand, visit.seat);
    // It loads a module only once one of its files is open.
    let module_of = |path: &WorkPath| {
        let marker = seat.server().module_marker.as_ref()?;
        std::iter::successors(path.parent(), WorkPath::parent).find(|folder| errand.file(folder).join(marker).is_file())
    };
    let (mut folders, mut modules) = (BTreeSet::new(), BTreeSet::new());
    let mut is_needed = |path: &WorkPath| folders.insert(path.parent()) && modules.insert(module_of(path));
    let needed = paths.iter().filter(|path| is_needed(path) || paths.len() <= MOST_OPENED_FOR_A_PROJECT);
    let opened: Vec<WorkPath> = needed.take(MOST_OPENED).filter(|path| visit.open(path)).cloned().collect();
    if command.after_save {
        let is_saved = |path: &&WorkPath| errand.call.workspace.try_read(path).is_ok_and(|file| !file.is_unsaved());
        opened.iter().filter(is_saved).for_each(|path| visit.session().save(&errand.file(path)));
    }
    execute(visit, command, &opened)?;
    let mut reports: Reports = paths.iter().map(|path| (path.clone(), Vec::new())).collect();
    reports.extend(all_published(errand, seat));
    Ok(Proven { reports, freshness: Freshness::Confirmed })
}

/// A file that the server fails on is left out; only a failure on every one is an error.
fn one_by_one(
    visit: &mut Visit<'_>,
    paths: &[WorkPath],
    check: impl Fn(&Visit<'_>, &WorkPath) -> Result<Vec<Value>, Unanswered>,
) -> Result<Proven, Unanswered> {
    let (mut reports, mut failure) = (Reports::new(), None);
    for path in paths {
        if !visit.open(path) {
            continue;
        }
        match check(visit, path) {
            Ok(diagnostics) => _ = reports.insert(path.clone(), diagnostics),
            Err(why @ Unanswered::Declined(_)) => _ = failure.get_or_insert(why),
            Err(why) => {
                failure = Some(why);
                break;
            }
        }
        if Instant::now() >= visit.errand.deadline {
            break;
        }
    }
    failure.filter(|_| reports.is_empty()).map_or(Ok(Proven { reports, freshness: Freshness::Confirmed }), Err)
}

fn pull(visit: &Visit<'_>, path: &WorkPath) -> Result<Vec<Value>, Unanswered> {
    let params = json!({ "textDocument": { "uri": visit.errand.uri(path) } });
    match visit.request(PULL, params)?.result.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => Ok(items),
        // ruby-lsp answers null for a file that it did not look at.
        _ => Err(no_report(visit.seat, path)),
    }
}

fn execute(visit: &Visit<'_>, command: &Command, paths: &[WorkPath]) -> Result<(), Unanswered> {
    let uris: Vec<String> = paths.iter().map(|path| visit.errand.uri(path)).collect();
    visit.request(EXECUTE, execution(command, &uris)).map(drop)
}

fn execution(command: &Command, uris: &[String]) -> Value {
    let arguments = fill(&command.arguments, &|text| match text {
        "{uris}" => json!(uris),
        "{uri}" => json!(uris.first()),
        text => text.into(),
    });
    json!({ "command": command.command, "arguments": arguments })
}

fn last_published(errand: &Errand<'_>, seat: &Seat, path: &WorkPath) -> Vec<Value> {
    let json = seat.monitor.status(|status| Some(status.published.get(&errand.file(path))?.diagnostics.clone()));
    json.and_then(|json| serde_json::from_str(&json).ok()).unwrap_or_default()
}

fn no_report(seat: &Seat, path: &WorkPath) -> Unanswered {
    Unanswered::Declined(format!("{} gave no report on {path}", seat.name()))
}
