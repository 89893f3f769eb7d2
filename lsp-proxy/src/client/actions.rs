//! Asks servers for edits: a rename, what follows a move, and code actions.

use std::ops::Range;

use pillion_workspace::servers::{CodeAction, FileOperation, FilePosition, ServerError, ServerReply, ServerResult};
use pillion_workspace::{Text, WorkPath};
use serde_json::{Value, json};

use super::guard::ServerGuard;
use super::lookup::{bytes_of, position_params};
use super::query::Query;
use super::registry::{Chosen, Need};
use super::{edits, proof};
use crate::message::method::EXECUTE_COMMAND;

pub fn rename(query: &Query<'_>, spot: &FilePosition, new_name: &str) -> ServerResult<Vec<FileOperation>> {
    let mut params = position_params(query, spot);
    params["newName"] = new_name.into();
    let mut tried = Vec::new();
    let ask = |guard: &mut ServerGuard<'_>| {
        guard.require("/renameProvider", "renaming")?;
        guard.hold(&spot.path, &spot.text);
        let old_name = guard.handle.server().keeps_old_uses.then(|| spot.word());
        let operations = ask_for_edit(guard, &spot.path, "textDocument/rename", &params, old_name)?;
        let declined = || ServerError::Absent(format!("{} does not rename this symbol", guard.handle.name()));
        if operations.is_empty() { Err(declined()) } else { Ok(operations) }
    };
    let mut outcome = query.ask(&spot.path, |guard| {
        tried.push(guard.handle.name().to_owned());
        ask(guard)
    });
    // An error, such as a name that is taken, is a real refusal. Only one that has no answer is worth a second opinion.
    while let Err(ServerError::Absent(_)) = outcome
        && let Some(other) = query.registry.start_another(query, &spot.path, &tried)
        && !tried.iter().any(|name| name == other.name())
    {
        tried.push(other.name().to_owned());
        outcome = query.ask_handle(&other, ask);
    }
    outcome
}

pub fn will_move(query: &Query<'_>, from: &WorkPath, to: &WorkPath) -> ServerResult<Vec<FileOperation>> {
    let params = json!({ "files": [{ "oldUri": query.uri(from), "newUri": query.uri(to) }] });
    query.ask(from, |guard| {
        guard.require("/workspace/fileOperations/willRename", "to update imports")?;
        guard.open(from);
        ask_for_edit(guard, from, "workspace/willRenameFiles", &params, None)
    })
}

pub fn list(query: &Query<'_>, path: &WorkPath, text: &Text, range: Range<usize>) -> ServerResult<Vec<CodeAction>> {
    query.with_servers(path, |chosen| list_from(query, chosen, path, text, &range))
}

fn list_from(
    query: &Query<'_>,
    chosen: Chosen,
    path: &WorkPath,
    text: &Text,
    range: &Range<usize>,
) -> ServerResult<Vec<CodeAction>> {
    let outcomes =
        chosen.handles.iter().map(|handle| query.ask_handle(handle, |guard| offered(guard, path, text, range)));
    let (answers, failures): (Vec<_>, Vec<_>) = outcomes.partition(Result::is_ok);
    let answers: Vec<_> = answers.into_iter().flatten().collect();
    let mut reasons = chosen.lack.into_iter().chain(failures.into_iter().filter_map(Result::err));
    if answers.is_empty() {
        return Err(reasons
            .next()
            .unwrap_or_else(|| ServerError::Absent(format!("no language server runs for {path}"))));
    }
    let server = answers.iter().map(|answer| answer.server.as_str()).collect::<Vec<_>>().join(", ");
    let doubt = reasons.find(|why| !matches!(why, ServerError::Absent(_))).map(|why| why.to_string());
    let mut value: Vec<CodeAction> = answers.into_iter().flat_map(|answer| answer.value).collect();
    value.sort_by_key(|action| (!action.kind.starts_with("quickfix"), !action.is_preferred));
    Ok(ServerReply { server, value, doubt })
}

pub fn edits_of(query: &Query<'_>, action: &CodeAction) -> ServerResult<Vec<FileOperation>> {
    let handles = |need| query.registry.choose(query, &action.path, need).handles;
    let handle =
        [Need::Answers, Need::Process].into_iter().flat_map(handles).find(|handle| handle.name() == action.server);
    let handle =
        handle.ok_or_else(|| ServerError::NotReady(format!("{} has stopped since it offered this", action.server)))?;
    query.ask_handle(&handle, |guard| {
        guard.hold(&action.path, &action.text);
        let edits = workspace_edits(guard, action.token.clone())?;
        match edits::convert(guard, &edits, None)? {
            Some(operations) if !operations.is_empty() => Ok(operations),
            Some(_) => Err(ServerError::Declined(format!("{} gave no edit for `{}`", action.server, action.title))),
            None => Err(ServerError::NotReady(format!("{} offered this for an older text", action.server))),
        }
    })
}

const ORGANIZE_IMPORTS: &str = "source.organizeImports";
/// The kinds that change code. Others open a browser, run tests or show a listing.
const EDITING_KINDS: [&str; 6] =
    ["quickfix", "refactor", ORGANIZE_IMPORTS, "source.fixAll", "source.addMissing", "source.removeUnused"];

fn ask_for_edit(
    guard: &mut ServerGuard<'_>,
    anchor: &WorkPath,
    method: &str,
    params: &Value,
    replacing: Option<&str>,
) -> Result<Vec<FileOperation>, ServerError> {
    loop {
        let answer = guard.ask(anchor, method, params)?;
        if let Some(operations) = edits::convert(guard, &[answer.result], replacing)? {
            return Ok(operations);
        }
    }
}

fn offered(
    guard: &mut ServerGuard<'_>,
    path: &WorkPath,
    text: &Text,
    range: &Range<usize>,
) -> Result<Vec<CodeAction>, ServerError> {
    guard.require("/codeActionProvider", "code actions")?;
    guard.hold(path, text);
    // Most servers offer a fix only for a diagnostic that the request names.
    let proven = proof::prove(guard, std::slice::from_ref(path), &[]);
    let mut diagnostics = proven.ok().and_then(|mut proven| proven.reports.remove(path)).unwrap_or_default();
    if guard.handle.server().compiler.is_some() {
        diagnostics.extend(proof::all_published(guard.query, guard.handle).remove(path).unwrap_or_default());
    }
    diagnostics.retain(|found| {
        bytes_of(&found["range"], text).is_some_and(|at| at.start <= range.end && range.start <= at.end)
    });
    let mut params = json!({
        "textDocument": { "uri": guard.query.uri(path) },
        "range": { "start": text.position_of(range.start), "end": text.position_of(range.end) },
        "context": { "diagnostics": diagnostics, "triggerKind": 1 },
    });
    let mut answers = vec![guard.ask(path, "textDocument/codeAction", &params)?.result];
    // Some servers organise imports only when they are asked for that alone.
    if !answers[0].as_array().into_iter().flatten().any(|action| action["kind"] == ORGANIZE_IMPORTS) {
        params["context"]["only"] = json!([ORGANIZE_IMPORTS, "source.removeUnusedImports"]);
        let mut more = guard.ask(path, "textDocument/codeAction", &params)?.result;
        let is_it = |action: &Value| action["kind"].as_str().is_some_and(|kind| kind.contains("Imports"));
        more.as_array_mut().into_iter().for_each(|actions| actions.retain(is_it));
        answers.push(more);
    }
    let action = |token: &Value| {
        let kind = token["kind"].as_str().unwrap_or_default().to_owned();
        let edits_code = kind.is_empty() || EDITING_KINDS.iter().any(|editing| kind.starts_with(editing));
        let title = token["title"].as_str().filter(|_| edits_code && token["disabled"].is_null())?.to_owned();
        let (is_preferred, server) = (token["isPreferred"] == true, guard.handle.name().to_owned());
        Some(CodeAction {
            title,
            kind,
            is_preferred,
            server,
            path: path.clone(),
            text: text.clone(),
            token: token.clone(),
        })
    };
    Ok(answers.iter().filter_map(Value::as_array).flatten().filter_map(action).collect())
}

/// An action has its edit in it, gets it when resolved, or has a command during which the server sends it.
fn workspace_edits(guard: &ServerGuard<'_>, mut action: Value) -> Result<Vec<Value>, ServerError> {
    if action["edit"].is_null()
        && action["command"].is_null()
        && guard.handle.offers("/codeActionProvider/resolveProvider")
    {
        action = guard.request("codeAction/resolve", action)?.result;
    }
    if action["edit"].is_object() {
        return Ok(vec![action["edit"].take()]);
    }
    let command = if action["command"].is_string() { &action } else { &action["command"] };
    let (name, arguments) = (command["command"].as_str().unwrap_or_default(), &command["arguments"]);
    if guard.handle.offers_command(name) {
        let arguments = arguments.as_array().cloned().unwrap_or_default();
        return Ok(guard.request(EXECUTE_COMMAND, json!({ "command": name, "arguments": arguments }))?.edits);
    }
    // jdtls names a command of its own editor plug-in, whose argument is the edit.
    let is_edit = |argument: &&Value| argument["changes"].is_object() || argument["documentChanges"].is_array();
    Ok(arguments.as_array().into_iter().flatten().filter(is_edit).cloned().collect())
}
