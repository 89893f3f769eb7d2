//! Turns each editing tool's arguments into operations.

use pillion_protocol::tools::common::SymbolArguments;
use pillion_protocol::tools::edit::{
    Apply, ChangeSignature, CodeAction, CreateFile, DeleteFile, DeleteSymbol, Edit, EditOptions, Insert, MoveFile,
    MoveSymbol, Op, Rename, ReplaceFile, ReplaceSymbol, ReplaceText, Rewrite, Side,
};
use pillion_workspace::{Error, Result};
use serde::Serialize;

use super::action::{self, Offers, Selection};
use super::operation::{Action, FileAction, Operation, Request, SymbolAction};
use super::report::Edited;
use super::run::{in_edit, run};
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

pub fn delete_symbol(call: &Call, DeleteSymbol { symbol, safe, options }: DeleteSymbol) -> Result<Edited> {
    single(call, Action::OnSymbol(symbol, SymbolAction::Delete { is_safe: safe }), options)
}

pub fn rename(call: &Call, Rename { symbol, new_name, options }: Rename) -> Result<Edited> {
    single(call, Action::Rename(symbol, new_name), options)
}

pub fn move_symbol(call: &Call, MoveSymbol { symbol, symbols, new_path, options }: MoveSymbol) -> Result<Edited> {
    single(call, movement(symbol, symbols, new_path), formatted(options))
}

fn movement(symbol: SymbolArguments, symbols: Vec<String>, new_path: String) -> Action {
    let is_named = symbol.symbol.is_some() || symbol.symbol_id.is_some() || symbols.is_empty();
    let others = symbols.into_iter().map(|name| SymbolArguments {
        symbol: Some(name),
        symbol_id: None,
        path: symbol.path.clone(),
    });
    Action::MoveSymbols(is_named.then(|| symbol.clone()).into_iter().chain(others).collect(), new_path)
}

pub fn change_signature(
    call: &Call,
    ChangeSignature { symbol, parameters, argument, options }: ChangeSignature,
) -> Result<Edited> {
    single(call, signature(symbol, Some(parameters), argument)?, formatted(options))
}

fn signature(symbol: SymbolArguments, parameters: Option<Vec<String>>, argument: Option<String>) -> Result<Action> {
    let missing =
        r#"`change_signature` needs `parameters`: the whole new list, such as ["b", "a -> first", "tax int"]."#;
    let parameters = parameters.ok_or_else(|| Error::usage(missing))?;
    Ok(Action::OnSymbol(symbol, SymbolAction::ChangeSignature { parameters, argument }))
}

pub fn rewrite(call: &Call, Rewrite { syntax, new_text, glob, options }: Rewrite) -> Result<Edited> {
    single(call, Action::Rewrite { glob, pattern: syntax, template: new_text }, options)
}

/// For code that the caller has not laid out.
fn formatted(options: EditOptions) -> EditOptions {
    EditOptions { format: options.format.or(Some(true)), ..options }
}

fn single(call: &Call, action: Action, options: EditOptions) -> Result<Edited> {
    run(call, &request(vec![Operation { action, expected_digest: None }], options, false)?)
}

pub fn code_action(call: &Call, request: CodeAction) -> Result<ActionReply> {
    let CodeAction { path, line, end_line, old_text, title, new_name, options } = request;
    let selection = Selection { line, end_line, text: old_text };
    Ok(match title {
        Some(title) => {
            let action = Action::OnFile(path, FileAction::Fix { selection, title, new_name });
            ActionReply::Applied(single(call, action, formatted(options))?.into())
        }
        None => ActionReply::Offered(action::offers(call, &path, &selection)?),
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
    use Op::*;
    let op = edit.op.unwrap_or(if edit.start_line.is_some() { ReplaceRange } else { ReplaceText });
    let has_text = edit.new_text.as_ref().is_some_and(|text| !text.is_empty());
    let textual = [ReplaceText, ReplaceRange, Insert, ReplaceSymbol, CreateFile, ReplaceFile, AddParameter, Rewrite];
    // An argument that would be ignored means that the caller expects something else to happen.
    let strays: [(&str, bool, &[Op]); 15] = [
        ("oldText", edit.old_text.is_some(), &[ReplaceText, CodeAction]),
        ("newText", has_text, &textual),
        ("all", edit.all, &[ReplaceText]),
        ("startLine", edit.start_line.is_some(), &[ReplaceRange, CodeAction]),
        ("line", edit.line.is_some(), &[CodeAction]),
        ("anchor", edit.anchor.is_some(), &[Insert]),
        (
            "symbol",
            edit.symbol.is_some(),
            &[Insert, ReplaceSymbol, DeleteSymbol, Rename, AddParameter, MoveSymbol, ChangeSignature],
        ),
        ("symbols", !edit.symbols.is_empty(), &[MoveSymbol]),
        ("safe", edit.safe, &[DeleteSymbol]),
        ("newName", edit.new_name.is_some(), &[Rename, CodeAction]),
        ("parameters", edit.parameters.as_ref().is_some_and(|it| !it.is_empty()), &[ChangeSignature]),
        ("argument", edit.argument.is_some(), &[AddParameter, ChangeSignature]),
        ("newPath", edit.new_path.is_some(), &[MoveFile, MoveSymbol]),
        ("syntax", edit.syntax.is_some(), &[Rewrite]),
        ("title", edit.title.is_some(), &[CodeAction]),
    ];
    if let Some((name, ..)) = strays.iter().find(|(_, is_given, ops)| *is_given && !ops.contains(&op)) {
        return Err(Error::usage(format!("`{}` takes no `{name}`. Leave it out, or name another `op`.", op.as_str())));
    }

    let missing = |name: &str| Error::usage(format!("`{}` needs `{name}`.", op.as_str()));
    let needed = |value: Option<String>, name: &str| value.ok_or_else(|| missing(name));
    let new = edit.new_text.ok_or_else(|| missing("newText"));
    let on_file = |action| Ok(Action::OnFile(needed(edit.path.clone(), "path")?, action));
    let symbol = SymbolArguments { symbol: edit.symbol, symbol_id: None, path: edit.path.clone() };
    let action: Result<Action> = match op {
        ReplaceText => {
            on_file(FileAction::ReplaceText { old: needed(edit.old_text, "oldText")?, new: new?, all: edit.all })
        }
        ReplaceRange => {
            let first = edit
                .start_line
                .ok_or_else(|| Error::usage("`replace_range` needs `startLine`, which counts from 1."))?;
            on_file(FileAction::ReplaceRange { first, last: edit.end_line.unwrap_or(first), new: new? })
        }
        Insert => insertion(symbol, edit.anchor, new?, edit.position),
        CreateFile => on_file(FileAction::Create(new?)),
        ReplaceFile => on_file(FileAction::Replace(new?)),
        DeleteFile => on_file(FileAction::Delete),
        MoveFile => on_file(FileAction::Move(needed(edit.new_path, "newPath")?)),
        CodeAction => {
            let selection =
                Selection { line: edit.line.or(edit.start_line), end_line: edit.end_line, text: edit.old_text };
            on_file(FileAction::Fix { selection, title: needed(edit.title, "title")?, new_name: edit.new_name })
        }
        ReplaceSymbol => Ok(Action::OnSymbol(symbol, SymbolAction::Replace(new?))),
        DeleteSymbol => Ok(Action::OnSymbol(symbol, SymbolAction::Delete { is_safe: edit.safe })),
        Rename => Ok(Action::Rename(symbol, needed(edit.new_name, "newName")?)),
        MoveSymbol => Ok(movement(symbol, edit.symbols, needed(edit.new_path, "newPath")?)),
        ChangeSignature => signature(symbol, edit.parameters, edit.argument),
        Rewrite => Ok(Action::Rewrite { glob: edit.path, pattern: needed(edit.syntax, "syntax")?, template: new? }),
        AddParameter => {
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
