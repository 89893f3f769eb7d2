//! One edit, and what it does to a draft.

use std::fs;
use std::ops::Range;

use pillion_analysis::symbol::{self, Query, Symbol};
use pillion_protocol::tools::common::SymbolArguments;
use pillion_protocol::tools::edit::Side;
use pillion_workspace::text::endings::ending_at;
use pillion_workspace::text::{Splice, with_line_ending};
use pillion_workspace::words::count;
use pillion_workspace::{Error, ErrorKind, Result, WorkPath};

use super::anchor::Anchor;
use super::draft::{Deed, Draft};
use super::{declaration, expectation, leftovers, moving, parameter, refactor, rename};

pub struct Operation {
    pub action: Action,
    pub expected_digest: Option<String>,
}

pub enum Action {
    OnFile(String, FileAction),
    OnSymbol(SymbolArguments, SymbolAction),
}

pub enum FileAction {
    ReplaceText { old: String, new: String, all: bool },
    ReplaceRange { first: usize, last: usize, new: String },
    Insert { text: String, anchor: Option<String>, side: Side },
    Create(String),
    Replace(String),
    Delete,
    Move(String),
    Fix { line: Option<usize>, title: String },
}

pub enum SymbolAction {
    Insert { text: String, side: Side },
    Replace(String),
    Delete,
    Rename(String),
    AddParameter { parameter: String, argument: String },
}

impl Operation {
    /// The text that the caller gave for it.
    pub fn text(&self) -> Option<&str> {
        use {FileAction as File, SymbolAction as Symbol};
        match &self.action {
            Action::OnFile(_, File::ReplaceText { new: text, .. } | File::ReplaceRange { new: text, .. })
            | Action::OnFile(_, File::Insert { text, .. } | File::Create(text) | File::Replace(text))
            | Action::OnSymbol(_, Symbol::Insert { text, .. } | Symbol::Replace(text)) => Some(text),
            _ => None,
        }
    }

    pub fn perform(&self, draft: &mut Draft) -> Result<()> {
        match &self.action {
            Action::OnFile(path, action) => {
                let root = &draft.call.workspace.root;
                let path = match action {
                    FileAction::Delete | FileAction::Move(_) => root.resolve_entry(path)?,
                    _ => root.resolve(path)?,
                };
                self.check_digest(draft, &path)?;
                if let (FileAction::ReplaceRange { last, .. }, None) = (action, &self.expected_digest) {
                    expectation::check_numbering(draft, &path, *last)?;
                }
                action.perform(draft, &path)?;
                draft.deeds.push(action.deed(&path));
                let overwrites =
                    matches!(action, FileAction::ReplaceRange { .. } | FileAction::Replace(_) | FileAction::Delete);
                self.note_overwrite(draft, &path, overwrites)
            }
            Action::OnSymbol(arguments, action) => {
                let symbol = resolve(draft, arguments)?;
                symbol.check_package(&Query::from_arguments(draft.call, arguments)?)?;
                self.check_digest(draft, symbol.path())?;
                draft.deeds.push(Deed::Described(action.describe(&symbol.declaration().qualified)));
                self.note_overwrite(
                    draft,
                    symbol.path(),
                    matches!(action, SymbolAction::Replace(_) | SymbolAction::Delete),
                )?;
                match action {
                    SymbolAction::Insert { text, side } => declaration::insert_beside(draft, &symbol, text, *side),
                    SymbolAction::Replace(code) => declaration::replace(draft, &symbol, code),
                    SymbolAction::Delete => {
                        declaration::delete(draft, &symbol)?;
                        leftovers::note_deleted(draft, &symbol)
                    }
                    SymbolAction::Rename(name) => rename::rename(draft, &symbol, name),
                    SymbolAction::AddParameter { parameter, argument } => {
                        parameter::add(draft, &symbol, parameter.trim(), argument.trim())
                    }
                }
            }
        }
    }

    fn note_overwrite(&self, draft: &mut Draft, path: &WorkPath, overwrites: bool) -> Result<()> {
        if overwrites && self.expected_digest.is_none() {
            draft.file(path)?.is_overwritten = true;
        }
        Ok(())
    }

    fn check_digest(&self, draft: &mut Draft, path: &WorkPath) -> Result<()> {
        self.expected_digest.as_ref().map_or(Ok(()), |digest| expectation::check_digest(draft, path, digest))
    }
}

impl SymbolAction {
    fn describe(&self, symbol: &str) -> String {
        match self {
            SymbolAction::Insert { side, .. } => format!("insert {} {symbol}", side.as_str()),
            SymbolAction::Replace(_) => format!("replace {symbol}"),
            SymbolAction::Delete => format!("delete {symbol}"),
            SymbolAction::Rename(name) => format!("rename {symbol} to {name}"),
            SymbolAction::AddParameter { parameter, .. } => format!("add `{}` to {symbol}", parameter.trim()),
        }
    }
}

impl FileAction {
    fn deed(&self, path: &WorkPath) -> Deed {
        Deed::Described(match self {
            FileAction::Create(_) => format!("create {path}"),
            FileAction::Delete => format!("delete {path}"),
            FileAction::Move(new_path) => format!("move {path} to {new_path}"),
            FileAction::Fix { title, .. } => title.clone(),
            _ => return Deed::EditedText(path.clone()),
        })
    }

    fn perform(&self, draft: &mut Draft, path: &WorkPath) -> Result<()> {
        match self {
            FileAction::ReplaceText { old, new, all } => {
                let (text, anchor) = (draft.text(path)?, Anchor { name: "oldText", text: old });
                let places = match all {
                    true => anchor.find_all(path, &text)?,
                    false => vec![anchor.find_one(path, &text, ", or pass `all`")?],
                };
                draft.replace(path, &places, new)
            }
            FileAction::ReplaceRange { first, last, new } => replace_range(draft, path, *first, *last, new),
            FileAction::Insert { text, anchor, side } => insert(draft, path, text, anchor.as_deref(), *side),
            FileAction::Create(content) => draft.create(path, content.as_str().into()),
            FileAction::Replace(content) => {
                if draft.file(path)?.node.is_none() {
                    return Err(Error::not_found(format!("{path} does not exist. To make it, use `create_file`.")));
                }
                let whole = 0..draft.text(path)?.len();
                draft.replace(path, &[whole], content.strip_prefix('\u{FEFF}').unwrap_or(content))
            }
            FileAction::Delete if is_folder(draft, path) => {
                Err(Error::refused(format!("{path} is a folder. Delete its files, which one `apply` can do.")))
            }
            FileAction::Delete => draft.delete(path),
            FileAction::Move(new_path) => moving::move_path(draft, path, new_path),
            FileAction::Fix { line, title } => refactor::apply_action(draft, path, *line, title),
        }
    }
}

/// Finds a declaration in the draft. A line counts as before the call, and so may a path or an owner's name.
fn resolve(draft: &Draft, arguments: &SymbolArguments) -> Result<Symbol> {
    let view = draft.view();
    if view.view.overlay().is_empty() {
        return symbol::resolve(&view, arguments);
    }
    let as_before = || {
        let before = symbol::resolve(draft.call, arguments).ok()?;
        let (path, name) = (draft.current_path(before.path()), before.declaration().name_span.range());
        let Some(file) = draft.files.get(&path) else { return Some(before) };
        let start = file.follow_from(&before.document.text, name)?.start;
        symbol::at(&view, view.view.read(&path).ok()?, start)
    };
    let has_line = Query::from_arguments(draft.call, arguments)?.line.is_some();
    match has_line.then(as_before).flatten().map_or_else(|| symbol::resolve(&view, arguments), Ok) {
        Err(error) if error.kind == ErrorKind::NotFound => as_before().ok_or(error),
        found => found,
    }
}

pub fn is_folder(draft: &Draft, path: &WorkPath) -> bool {
    fs::symlink_metadata(draft.call.workspace.root.join(path)).is_ok_and(|metadata| metadata.is_dir())
}

/// Lines count in the file as it was before the call, which is what the caller has read.
fn replace_range(draft: &mut Draft, path: &WorkPath, first: usize, last: usize, new: &str) -> Result<()> {
    let (text, file) = (draft.text(path)?, draft.file(path)?);
    let origin = file.origin().cloned().unwrap_or_default();
    if first == 0 || first > last || last > origin.line_count() {
        let size = count(origin.line_count(), "line");
        return Err(Error::usage(format!("{path} has {size}, counted from 1, so {first}-{last} is no range of it.")));
    }
    let range = origin.line_range(first, last);
    let is_ended = origin[range.clone()].ends_with('\n');
    // What an earlier edit put at the very start or end of these lines is part of them too.
    let are_whole_lines = |range: &Range<usize>| {
        let (before, after) = (&text[..range.start], &text[range.end..]);
        (before.is_empty() || before.ends_with('\n')) && (is_ended || after.lines().next().is_none_or(str::is_empty))
    };
    let range = file.follow(range).filter(are_whole_lines).ok_or_else(|| {
        Error::conflict(format!("an earlier edit changed lines {first}-{last} of {path}. Make the two edits one."))
    })?;
    let ending = if is_ended && !new.is_empty() && !new.ends_with('\n') { "\n" } else { "" };
    draft.replace(path, &[range], &format!("{new}{ending}"))
}

fn insert(draft: &mut Draft, path: &WorkPath, new: &str, anchor: Option<&str>, side: Side) -> Result<()> {
    if new.is_empty() {
        return Err(Error::usage("`text` is empty. Give the text to insert."));
    }
    let (text, new) = (draft.text(path)?, with_line_ending(new, "\n"));
    let place = match anchor {
        Some(anchor) => Anchor { name: "anchor", text: anchor }.find_one(path, &text, "")?,
        None => 0..text.len(),
    };
    let lines = text.line_range(text.line_of(place.start), text.line_of(place.end.saturating_sub(1).max(place.start)));
    let (offset, line_edge, rest_of_line) = match side {
        Side::Before => (place.start, lines.start, &text[lines.start..place.start]),
        Side::After => (place.end, lines.end, &text[place.end..lines.end]),
    };
    let continues_line = side == Side::After && new.starts_with('\n') && !text[..offset].ends_with('\n');
    let is_inline = !new.ends_with('\n') && (continues_line || !rest_of_line.trim().is_empty());
    let (offset, new) = if is_inline {
        (offset, new.into_owned())
    } else if line_edge == 0 || text[..line_edge].ends_with('\n') {
        (line_edge, if new.ends_with('\n') { new.into_owned() } else { format!("{new}\n") })
    } else {
        (line_edge, format!("\n{new}"))
    };
    let ending = ending_at(&text, if side == Side::After { offset.min(lines.end.saturating_sub(1)) } else { offset });
    draft.splice(path, vec![Splice { range: offset..offset, text: new.replace('\n', ending) }])
}
