//! Turns each editing tool's arguments into operations.

use pillion_protocol::tools::common::SymbolArguments;
use pillion_protocol::tools::edit::{
    Apply, CodeAction, CreateFile, DeleteFile, DeleteSymbol, Edit, EditOptions, Insert, MoveFile, Op, Rename,
    ReplaceFile, ReplaceSymbol, ReplaceText, Side,
};
use pillion_workspace::{Error, Result};
use serde::Serialize;

use super::operation::{Action, FileAction, Operation, SymbolAction};
use super::refactor::{self, Offers};
use super::report::Edited;
use super::run::{Request, in_edit, run};
use crate::Call;
use crate::reply::Answer;

const MAX_EDITS: usize = 5_000;

#[derive(Serialize)]
#[serde(untagged)]
pub enum ActionReply {
    Offered(Offers),
    Applied(Box<Edited>),
}

pub fn replace_text(
    call: &Call,
    ReplaceText { path, old_text, new_text, all, options }: ReplaceText,
) -> Result<Edited> {
    single(call, Action::OnFile(path, FileAction::ReplaceText { old: old_text, new: new_text, all }), options)
}

pub fn insert(call: &Call, Insert { path, text, anchor, symbol, position, options }: Insert) -> Result<Edited> {
    single(
        call,
        insertion(SymbolArguments { symbol, symbol_id: None, path: Some(path) }, anchor, text, position)?,
        options,
    )
}

fn insertion(place: SymbolArguments, anchor: Option<String>, text: String, side: Option<Side>) -> Result<Action> {
    let side = side.unwrap_or(Side::After);
    match (&place.symbol, &place.path) {
        (Some(_), _) if anchor.is_some() => Err(Error::usage("`insert` takes `symbol` or `anchor`. Leave one out.")),
        (Some(_), _) => Ok(Action::OnSymbol(place, SymbolAction::Insert { text, side })),
        (None, Some(path)) => Ok(Action::OnFile(path.clone(), FileAction::Insert { text, anchor, side })),
        (None, None) => Err(Error::usage("`insert` needs `path`.")),
    }
}

pub fn create_file(call: &Call, CreateFile { path, content, options }: CreateFile) -> Result<Edited> {
    single(call, Action::OnFile(path, FileAction::Create(content)), options)
}

pub fn replace_file(call: &Call, ReplaceFile { path, content, options }: ReplaceFile) -> Result<Edited> {
    single(call, Action::OnFile(path, FileAction::Replace(content)), options)
}

pub fn delete_file(call: &Call, DeleteFile { path, options }: DeleteFile) -> Result<Edited> {
    single(call, Action::OnFile(path, FileAction::Delete), options)
}

pub fn move_file(call: &Call, MoveFile { path, new_path, options }: MoveFile) -> Result<Edited> {
    single(call, Action::OnFile(path, FileAction::Move(new_path)), options)
}

pub fn replace_symbol(call: &Call, ReplaceSymbol { symbol, new_code, options }: ReplaceSymbol) -> Result<Edited> {
    single(call, Action::OnSymbol(symbol, SymbolAction::Replace(new_code)), options)
}

pub fn delete_symbol(call: &Call, DeleteSymbol { symbol, options }: DeleteSymbol) -> Result<Edited> {
    single(call, Action::OnSymbol(symbol, SymbolAction::Delete), options)
}

pub fn rename(call: &Call, Rename { symbol, new_name, options }: Rename) -> Result<Edited> {
    single(call, Action::OnSymbol(symbol, SymbolAction::Rename(new_name)), options)
}

fn single(call: &Call, action: Action, options: EditOptions) -> Result<Edited> {
    run(call, &request(vec![Operation { action, expected_digest: None }], options, false)?)
}

pub fn code_action(call: &Call, CodeAction { path, line, title, options }: CodeAction) -> Result<ActionReply> {
    Ok(match title {
        Some(title) => {
            ActionReply::Applied(single(call, Action::OnFile(path, FileAction::Fix { line, title }), options)?.into())
        }
        None => ActionReply::Offered(refactor::offers(call, &path, line)?),
    })
}

pub fn apply(call: &Call, Apply { edits, check, options }: Apply) -> Result<Edited> {
    let total = edits.len();
    if !(1..=MAX_EDITS).contains(&total) {
        return Err(Error::usage(format!("`edits` takes from 1 to {MAX_EDITS} edits, not {total}.")));
    }
    let operations = edits.into_iter().enumerate().map(|(index, edit)| operation(edit).map_err(in_edit(index, total)));
    run(call, &Request { check, ..request(operations.collect::<Result<_>>()?, options, true)? })
}

fn request(mut operations: Vec<Operation>, options: EditOptions, formats_by_default: bool) -> Result<Request> {
    if let Some(digest) = options.expected_digest {
        operations[0].expected_digest = Some(digest);
    }
    Ok(Request {
        operations,
        expected_revision: options.expected_revision.map(|revision| revision.parse()).transpose()?,
        dry_run: options.dry_run,
        format: options.format.unwrap_or(formats_by_default),
        check: None,
    })
}

fn operation(edit: Edit) -> Result<Operation> {
    let op = edit.op.unwrap_or(if edit.start_line.is_some() { Op::ReplaceRange } else { Op::ReplaceText });
    let is_on_symbol = matches!(op, Op::Insert | Op::ReplaceSymbol | Op::DeleteSymbol | Op::Rename | Op::AddParameter);
    let takes_text = !matches!(op, Op::DeleteSymbol | Op::DeleteFile | Op::MoveFile | Op::Rename | Op::CodeAction);
    // An argument that would be ignored means that the caller expects something else to happen.
    let strays = [
        ("oldText", edit.old_text.is_some() && op != Op::ReplaceText),
        ("newText", edit.new_text.as_ref().is_some_and(|text| !text.is_empty()) && !takes_text),
        ("all", edit.all && op != Op::ReplaceText),
        ("startLine", edit.start_line.is_some() && op != Op::ReplaceRange),
        ("line", edit.line.is_some() && op != Op::CodeAction),
        ("anchor", edit.anchor.is_some() && op != Op::Insert),
        ("symbol", edit.symbol.is_some() && !is_on_symbol),
        ("newName", edit.new_name.is_some() && op != Op::Rename),
        ("argument", edit.argument.is_some() && op != Op::AddParameter),
        ("newPath", edit.new_path.is_some() && op != Op::MoveFile),
    ];
    if let Some((name, _)) = strays.iter().find(|(_, is_stray)| *is_stray) {
        return Err(Error::usage(format!("`{}` takes no `{name}`. Leave it out, or name another `op`.", op.as_str())));
    }

    let missing = |name: &str| Error::usage(format!("`{}` needs `{name}`.", op.as_str()));
    let needed = |value: Option<String>, name: &str| value.ok_or_else(|| missing(name));
    let new = edit.new_text.ok_or_else(|| missing("newText"));
    let on_file = |action| Ok(Action::OnFile(needed(edit.path.clone(), "path")?, action));
    let symbol = SymbolArguments { symbol: edit.symbol, symbol_id: None, path: edit.path.clone() };
    let action: Result<Action> = match op {
        Op::ReplaceText => {
            on_file(FileAction::ReplaceText { old: needed(edit.old_text, "oldText")?, new: new?, all: edit.all })
        }
        Op::ReplaceRange => {
            let first = edit
                .start_line
                .ok_or_else(|| Error::usage("`replace_range` needs `startLine`, which counts from 1."))?;
            on_file(FileAction::ReplaceRange { first, last: edit.end_line.unwrap_or(first), new: new? })
        }
        Op::Insert => insertion(symbol, edit.anchor, new?, edit.position),
        Op::CreateFile => on_file(FileAction::Create(new?)),
        Op::ReplaceFile => on_file(FileAction::Replace(new?)),
        Op::DeleteFile => on_file(FileAction::Delete),
        Op::MoveFile => on_file(FileAction::Move(needed(edit.new_path, "newPath")?)),
        Op::CodeAction => on_file(FileAction::Fix { line: edit.line, title: needed(edit.title, "title")? }),
        Op::ReplaceSymbol => Ok(Action::OnSymbol(symbol, SymbolAction::Replace(new?))),
        Op::DeleteSymbol => Ok(Action::OnSymbol(symbol, SymbolAction::Delete)),
        Op::Rename => Ok(Action::OnSymbol(symbol, SymbolAction::Rename(needed(edit.new_name, "newName")?))),
        Op::AddParameter => {
            let (parameter, argument) =
                (needed(new.ok().filter(|text| !text.is_empty()), "newText")?, needed(edit.argument, "argument")?);
            Ok(Action::OnSymbol(symbol, SymbolAction::AddParameter { parameter, argument }))
        }
    };
    Ok(Operation { action: action?, expected_digest: edit.expected_digest })
}

impl Answer for ActionReply {
    fn text(&self) -> String {
        match self {
            ActionReply::Offered(offers) => offers.text(),
            ActionReply::Applied(edited) => edited.text(),
        }
    }
}
