//! Gets a server's diagnostics with the best proof of freshness that it has.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::{Duration, Instant, UNIX_EPOCH};

use pillion_os::FileStamp;
use pillion_workspace::servers::{Diagnostic, FilePosition, Freshness, ServerError, Severity};
use pillion_workspace::{Text, WorkPath};
use serde_json::{Value, json};

use super::discovery::fill;
use super::guard::{MAX_OPENED, ServerGuard};
use super::handle::{ProjectCheck, ServerHandle};
use super::lookup::{DEFINITION, position_params};
use super::query::Query;
use super::table::{Command, Proof, Table};
use super::{published, tsserver};
use crate::message::method::{EXECUTE_COMMAND, PULL_DIAGNOSTICS};
use crate::multiplexer::WORK_DONE_TOKEN;
use crate::{json, uri};

/// LSP diagnostics by file.
pub type Reports = BTreeMap<WorkPath, Vec<Value>>;

pub struct Proven {
    /// Every file that is vouched for.
    pub reports: Reports,
    pub freshness: Freshness,
}

/// How long the files from this index on may take, with a server that checks one at a time.
pub struct Ration {
    pub from: usize,
    pub time: Duration,
}

/// The command that makes this server check its whole project, if it has one.
pub fn project_command(handle: &ServerHandle) -> Option<&Command> {
    match &handle.server().proof {
        Proof::WorkspaceCommand(command) if handle.offers_command(&command.command) => Some(command),
        _ => None,
    }
}

/// Checks as many of the files as time allows, in order. All must have a text, and there must be one.
pub fn prove(guard: &mut ServerGuard<'_>, paths: &[WorkPath], rations: &[Ration]) -> Result<Proven, ServerError> {
    guard.settled(|guard| prove_once(guard, paths, rations))
}

/// What the server last published for each file of the workspace that has anything.
pub fn all_published(query: &Query<'_>, handle: &ServerHandle) -> Reports {
    let published: Vec<_> = handle.monitor.status(|status| {
        let marked = status.published.iter().filter(|(_, published)| &*published.diagnostics != "[]");
        marked.map(|(file, published)| (file.clone(), published.diagnostics.clone())).collect()
    });
    let parsed = published.iter().filter(|(file, _)| file.is_file() || handle.instance.server_text(file).is_some());
    parsed.filter_map(|(file, json)| Some((query.path(file)?, json::parse(json)?))).collect()
}

/// Hints and notes are for an editor's margin.
pub fn errors_and_warnings(reports: Reports) -> BTreeMap<WorkPath, Vec<Diagnostic>> {
    let one = |found: &Value| {
        let severity = match found["severity"].as_u64() {
            None | Some(1) => Severity::Error,
            Some(2) => Severity::Warning,
            Some(_) => return None,
        };
        let from_one = |field: &str| found["range"]["start"][field].as_u64().map(|number| number as usize + 1);
        let code = found["code"].as_str().map(String::from).or(found["code"].as_i64().map(|code| code.to_string()));
        let message = found["message"].as_str().or(found["message"]["value"].as_str())?.to_owned();
        Some(Diagnostic { line: from_one("line")?, column: from_one("character")?, severity, code, message })
    };
    let in_order = |found: Vec<Value>| {
        let mut diagnostics: Vec<Diagnostic> = found.iter().filter_map(one).collect();
        diagnostics.sort();
        diagnostics.dedup();
        diagnostics
    };
    reports.into_iter().map(|(path, found)| (path, in_order(found))).collect()
}

/// The folder of the innermost module around a file.
pub fn module_of(guard: &ServerGuard<'_>, path: &WorkPath) -> Option<WorkPath> {
    let marker = guard.handle.server().module_marker.as_ref()?;
    path.and_above().skip(1).find(|folder| guard.query.file(folder).join(marker).is_file())
}

/// The methods and parameters that make a server check an open file, for a client of its own. Empty for a server that
/// only publishes.
pub fn requests(command: &[String], file: &Path) -> Vec<(&'static str, Value)> {
    let uri = uri::from_path(file);
    match Table::built_in().recognize(command).map_or(&Proof::Offered, |server| &server.proof) {
        Proof::WorkspaceCommand(command) | Proof::FileCommand(command) => {
            vec![(EXECUTE_COMMAND, execution(command, &[uri]))]
        }
        Proof::Tsserver => tsserver::CHECKS.map(|check| (EXECUTE_COMMAND, tsserver::execution(check, file))).into(),
        Proof::Offered => vec![(PULL_DIAGNOSTICS, json!({ "textDocument": { "uri": uri } }))],
        Proof::Published => Vec::new(),
    }
}

const MAX_OPENED_FOR_A_PROJECT: usize = 8;

fn prove_once(guard: &mut ServerGuard<'_>, paths: &[WorkPath], rations: &[Ration]) -> Result<Proven, ServerError> {
    let (query, handle) = (guard.query, guard.handle);
    guard.open(&paths[0]);
    guard.await_ready(&paths[0])?;
    if let Some(command) = project_command(handle) {
        return prove_project(guard, command, paths);
    }
    let paths = &paths[..paths.len().min(MAX_OPENED)];
    match &handle.server().proof {
        Proof::Tsserver if tsserver::is_reachable(handle) => one_by_one(guard, paths, rations, tsserver::diagnostics),
        Proof::FileCommand(command) if handle.offers_command(&command.command) => {
            // It reads a file's new text only when asked about that file, which must come before its users.
            for path in paths.iter().skip(1).filter(|path| !query.is_saved(path)) {
                execute(guard, command, std::slice::from_ref(path))?;
            }
            one_by_one(guard, paths, rations, |guard, path| {
                let before = handle.monitor.status(|status| status.clock);
                execute(guard, command, std::slice::from_ref(path))?;
                let has_published =
                    handle.monitor.status(|status| status.has_published_after(&query.file(path), before));
                has_published.then(|| last_published(query, handle, path)).ok_or_else(|| no_report(handle, path))
            })
        }
        Proof::Offered | Proof::Tsserver | Proof::FileCommand(_) | Proof::WorkspaceCommand(_)
            if handle.offers_pull() =>
        {
            one_by_one(guard, paths, rations, pull)
        }
        _ => {
            let opened: Vec<WorkPath> = paths.iter().filter(|path| guard.open(path)).cloned().collect();
            let (answered, freshness) = published::refresh(guard, &opened)?;
            let reports =
                answered.into_iter().map(|path| (path.clone(), last_published(query, handle, &path))).collect();
            Ok(Proven { reports, freshness })
        }
    }
}

fn prove_project(guard: &mut ServerGuard<'_>, command: &Command, paths: &[WorkPath]) -> Result<Proven, ServerError> {
    let (query, handle) = (guard.query, guard.handle);
    // It loads a module only once one of its files is open.
    let (mut folders, mut modules) = (BTreeSet::new(), BTreeSet::new());
    let may_be_new = |path: &WorkPath| !command.after_save && is_in_changed_folder(query, handle, path);
    let mut is_needed =
        |path: &WorkPath| folders.insert(path.parent()) && (modules.insert(module_of(guard, path)) || may_be_new(path));
    let needed = paths.iter().filter(|path| is_needed(path) || paths.len() <= MAX_OPENED_FOR_A_PROJECT);
    let mut files: Vec<WorkPath> = needed.take(MAX_OPENED).cloned().collect();
    files.retain(|path| guard.open(path));
    if command.after_save {
        files.iter().filter(|path| query.is_saved(path)).for_each(|path| guard.session().save(&query.file(path)));
    }
    // The check before an edit is mostly the one after the last edit over again.
    let revision = query.task.workspace.revision();
    let (clock, last_told) = handle.monitor.status(|status| (status.clock, status.last_told));
    let stands = |last: &ProjectCheck| {
        last.clock >= last_told && last.revision == revision && files.iter().all(|path| last.files.contains(path))
    };
    if !guard.last_check().as_ref().is_some_and(stands) {
        // gopls passes over a new package until a question, or a second's wait, has loaded it.
        let just_before = guard.last_check().as_ref().filter(|last| last.revision.0 + 1 == revision.0);
        let loaded = just_before.map(|last| last.files.clone()).unwrap_or_default();
        for path in files.iter().filter(|path| !loaded.contains(path) && may_be_new(path)) {
            let start = FilePosition { path: path.clone(), text: Text::default(), offset: 0 };
            let _ = guard.request(DEFINITION, position_params(query, &start));
        }
        execute(guard, command, &files)?;
        *guard.last_check() = guard.loading().is_none().then_some(ProjectCheck { clock, revision, files });
    }
    let mut reports: Reports = paths.iter().map(|path| (path.clone(), Vec::new())).collect();
    reports.extend(all_published(query, handle));
    Ok(Proven { reports, freshness: Freshness::Confirmed })
}

/// Whether files came into its folder, or left it, since the server started.
fn is_in_changed_folder(query: &Query<'_>, handle: &ServerHandle, path: &WorkPath) -> bool {
    let stamp = query.file(path).parent().and_then(|folder| folder.metadata().ok()).as_ref().map(FileStamp::of);
    let age = stamp.and_then(|it| (UNIX_EPOCH + Duration::from_nanos(it.changed_nanos.max(0) as u64)).elapsed().ok());
    age.is_none_or(|age| age < handle.monitor.created.elapsed() + Duration::from_secs(1))
}

/// A file that the server fails on is left out; only a failure on every one is an error.
fn one_by_one(
    guard: &mut ServerGuard<'_>,
    paths: &[WorkPath],
    rations: &[Ration],
    check: impl Fn(&ServerGuard<'_>, &WorkPath) -> Result<Vec<Value>, ServerError>,
) -> Result<Proven, ServerError> {
    let (mut reports, mut failure) = (Reports::new(), None);
    let mut deadline = guard.query.deadline;
    for (index, path) in paths.iter().enumerate() {
        if index > 0 && Instant::now() >= deadline {
            break;
        }
        if let Some(ration) = rations.iter().rfind(|ration| ration.from == index) {
            deadline = guard.query.deadline.min(Instant::now() + ration.time);
        }
        if !guard.open(path) {
            continue;
        }
        match check(guard, path) {
            Ok(diagnostics) => _ = reports.insert(path.clone(), diagnostics),
            Err(why @ ServerError::Declined(_)) => _ = failure.get_or_insert(why),
            Err(why) => {
                failure = Some(why);
                break;
            }
        }
    }
    failure.filter(|_| reports.is_empty()).map_or(Ok(Proven { reports, freshness: Freshness::Confirmed }), Err)
}

fn pull(guard: &ServerGuard<'_>, path: &WorkPath) -> Result<Vec<Value>, ServerError> {
    let params = json!({ "textDocument": { "uri": guard.query.uri(path) } });
    let mut answer = guard.request(PULL_DIAGNOSTICS, params)?;
    match answer.result.get_mut("items").map(Value::take) {
        _ if answer.displaced => Err(ServerError::Declined(guard.kept_changing(path))),
        Some(Value::Array(items)) => Ok(items),
        // ruby-lsp answers null for a file that it did not look at.
        _ => Err(no_report(guard.handle, path)),
    }
}

fn execute(guard: &ServerGuard<'_>, command: &Command, paths: &[WorkPath]) -> Result<(), ServerError> {
    let uris: Vec<String> = paths.iter().map(|path| guard.query.uri(path)).collect();
    let mut params = execution(command, &uris);
    // With no token, gopls makes one and shows its progress in every editor.
    params[WORK_DONE_TOKEN] = 0.into();
    guard.request(EXECUTE_COMMAND, params).map(drop)
}

fn execution(command: &Command, uris: &[String]) -> Value {
    let arguments = fill(&command.arguments, &|text| match text {
        "{uris}" => json!(uris),
        "{uri}" => json!(uris.first()),
        text => text.into(),
    });
    json!({ "command": command.command, "arguments": arguments })
}

fn last_published(query: &Query<'_>, handle: &ServerHandle, path: &WorkPath) -> Vec<Value> {
    let json = handle.monitor.status(|status| Some(status.published.get(&query.file(path))?.diagnostics.clone()));
    json.and_then(|json| json::parse(&json)).unwrap_or_default()
}

fn no_report(handle: &ServerHandle, path: &WorkPath) -> ServerError {
    ServerError::Declined(format!("{} gave no report on {path}", handle.name()))
}
