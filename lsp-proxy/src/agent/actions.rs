//! Asks servers for edits: a rename, what follows a move, and code actions.

use std::ops::Range;

use pillion_workspace::servers::{Answered, Asked, CodeAction, FileOperation, Spot, Unanswered};
use pillion_workspace::{Text, WorkPath};
use serde_json::{Value, json};

use super::errand::Errand;
use super::lookup::{bytes_of, position_params};
use super::roster::{Chosen, Need};
use super::visit::Visit;
use super::{edits, proof};
use crate::message::method::EXECUTE_COMMAND;

pub fn rename(errand: &Errand<'_>, spot: &Spot, new_name: &str) -> Asked<Vec<FileOperation>> {
    let mut params = position_params(errand, spot);
    params["newName"] = new_name.into();
    let mut tried = Vec::new();
    let ask = |visit: &mut Visit<'_>| {
        visit.require("/renameProvider", "renaming")?;
        visit.hold(&spot.path, &spot.text);
        let old_name = visit.seat.server().keeps_old_uses.then(|| spot.word());
        let operations = ask_for_edit(visit, &spot.path, "textDocument/rename", &params, old_name)?;
        let declined = || Unanswered::Absent(format!("{} does not rename this symbol", visit.seat.name()));
        if operations.is_empty() { Err(declined()) } else { Ok(operations) }
    };
    let mut outcome = errand.ask(&spot.path, |visit| {
        tried.push(visit.seat.name().to_owned());
        ask(visit)
    });
    // An error, such as a name that is taken, is a real refusal. Only one that has no answer is worth a second opinion.
    while let Err(Unanswered::Absent(_)) = outcome
        && let Some(other) = errand.roster.start_another(errand, &spot.path, &tried)
        && !tried.iter().any(|name| name == other.name())
    {
        tried.push(other.name().to_owned());
        outcome = errand.ask_seat(&other, ask);
    }
    outcome
}

pub fn will_move(errand: &Errand<'_>, from: &WorkPath, to: &WorkPath) -> Asked<Vec<FileOperation>> {
    let params = json!({ "files": [{ "oldUri": errand.uri(from), "newUri": errand.uri(to) }] });
    errand.ask(from, |visit| {
        visit.require("/workspace/fileOperations/willRename", "to update imports")?;
        visit.open(from);
        ask_for_edit(visit, from, "workspace/willRenameFiles", &params, None)
    })
}

pub fn list(errand: &Errand<'_>, path: &WorkPath, text: &Text, range: Range<usize>) -> Asked<Vec<CodeAction>> {
    errand.with_servers(path, |chosen| list_from(errand, chosen, path, text, &range))
}

fn list_from(
    errand: &Errand<'_>,
    chosen: Chosen,
    path: &WorkPath,
    text: &Text,
    range: &Range<usize>,
) -> Asked<Vec<CodeAction>> {
    let outcomes = chosen.seats.iter().map(|seat| errand.ask_seat(seat, |visit| offered(visit, path, text, range)));
    let (answers, failures): (Vec<_>, Vec<_>) = outcomes.partition(Result::is_ok);
    let answers: Vec<_> = answers.into_iter().flatten().collect();
    let mut reasons = chosen.lack.into_iter().chain(failures.into_iter().filter_map(Result::err));
    if answers.is_empty() {
        return Err(reasons
            .next()
            .unwrap_or_else(|| Unanswered::Absent(format!("no language server runs for {path}"))));
    }
    let server = answers.iter().map(|answer| answer.server.as_str()).collect::<Vec<_>>().join(", ");
    let doubt = reasons.find(|why| !matches!(why, Unanswered::Absent(_))).map(|why| why.to_string());
    let mut value: Vec<CodeAction> = answers.into_iter().flat_map(|answer| answer.value).collect();
    value.sort_by_key(|action| (!action.kind.starts_with("quickfix"), !action.is_preferred));
    Ok(Answered { server, value, doubt })
}

pub fn edits_of(errand: &Errand<'_>, action: &CodeAction) -> Asked<Vec<FileOperation>> {
    let seats = |need| errand.roster.choose(errand, &action.path, need).seats;
    let seat = [Need::Answers, Need::Process].into_iter().flat_map(seats).find(|seat| seat.name() == action.server);
    let seat =
        seat.ok_or_else(|| Unanswered::NotReady(format!("{} has stopped since it offered this", action.server)))?;
    errand.ask_seat(&seat, |visit| {
        visit.hold(&action.path, &action.text);
        let edits = workspace_edits(visit, action.token.clone())?;
        match edits::convert(visit, &edits, None)? {
            Some(operations) if !operations.is_empty() => Ok(operations),
            Some(_) => Err(Unanswered::Declined(format!("{} gave no edit for `{}`", action.server, action.title))),
            None => Err(Unanswered::NotReady(format!("{} offered this for an older text", action.server))),
        }
    })
}

/// The kinds that change code. Others open a browser, run tests or show a listing.
const EDITING_KINDS: [&str; 6] =
    ["quickfix", "refactor", "source.organizeImports", "source.fixAll", "source.addMissing", "source.removeUnused"];

fn ask_for_edit(
    visit: &mut Visit<'_>,
    anchor: &WorkPath,
    method: &str,
    params: &Value,
    replacing: Option<&str>,
) -> Result<Vec<FileOperation>, Unanswered> {
    loop {
        let answer = visit.ask(anchor, method, params)?;
        if let Some(operations) = edits::convert(visit, &[answer.result], replacing)? {
            return Ok(operations);
        }
    }
}

fn offered(
    visit: &mut Visit<'_>,
    path: &WorkPath,
    text: &Text,
    range: &Range<usize>,
) -> Result<Vec<CodeAction>, Unanswered> {
    visit.require("/codeActionProvider", "code actions")?;
    visit.hold(path, text);
    // Most servers offer a fix only for a diagnostic that the request names.
    let proven = proof::prove(visit, std::slice::from_ref(path), &[]);
    let mut diagnostics = proven.ok().and_then(|mut proven| proven.reports.remove(path)).unwrap_or_default();
    if visit.seat.server().compiler.is_some() {
        diagnostics.extend(proof::all_published(visit.errand, visit.seat).remove(path).unwrap_or_default());
    }
    diagnostics.retain(|found| {
        bytes_of(&found["range"], text).is_some_and(|at| at.start <= range.end && range.start <= at.end)
    });
    let params = json!({
        "textDocument": { "uri": visit.errand.uri(path) },
        "range": { "start": text.position_of(range.start), "end": text.position_of(range.end) },
        "context": { "diagnostics": diagnostics, "triggerKind": 1 },
    });
    let answer = visit.ask(path, "textDocument/codeAction", &params)?;
    let action = |token: &Value| {
        let kind = token["kind"].as_str().unwrap_or_default().to_owned();
        let edits_code = kind.is_empty() || EDITING_KINDS.iter().any(|editing| kind.starts_with(editing));
        let title = token["title"].as_str().filter(|_| edits_code && token["disabled"].is_null())?.to_owned();
        let (is_preferred, server) = (token["isPreferred"] == true, visit.seat.name().to_owned());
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
    Ok(answer.result.as_array().into_iter().flatten().filter_map(action).collect())
}

/// An action has its edit in it, gets it when resolved, or has a command during which the server sends it.
fn workspace_edits(visit: &Visit<'_>, mut action: Value) -> Result<Vec<Value>, Unanswered> {
    if action["edit"].is_null()
        && action["command"].is_null()
        && visit.seat.offers("/codeActionProvider/resolveProvider")
    {
        action = visit.request("codeAction/resolve", action)?.result;
    }
    if action["edit"].is_object() {
        return Ok(vec![action["edit"].take()]);
    }
    let command = if action["command"].is_string() { &action } else { &action["command"] };
    let (name, arguments) = (command["command"].as_str().unwrap_or_default(), &command["arguments"]);
    if visit.seat.offers_command(name) {
        let arguments = arguments.as_array().cloned().unwrap_or_default();
        return Ok(visit.request(EXECUTE_COMMAND, json!({ "command": name, "arguments": arguments }))?.edits);
    }
    // jdtls names a command of its own editor plug-in, whose argument is the edit.
    let is_edit = |argument: &&Value| argument["changes"].is_object() || argument["documentChanges"].is_array();
    Ok(arguments.as_array().into_iter().flatten().filter(is_edit).cloned().collect())
}
