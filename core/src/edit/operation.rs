//! One edit, and what it does to a draft.

use std::ops::Range;

use pillion_analysis::symbol::{self, Query, Symbol};
use pillion_protocol::tools::common::SymbolArguments;
use pillion_protocol::tools::edit::{AfterCheck, Side};
use pillion_workspace::text::endings::ending_at;
use pillion_workspace::text::{Splice, with_line_ending};
use pillion_workspace::words::{count, some_of};
use pillion_workspace::{Error, ErrorKind, Result, Revision, WorkPath};

use super::action::{self, Selection};
use super::anchor::Anchor;
use super::draft::{Deed, Draft};
use super::rename::target::{self, Target};
use super::{declaration, expectation, leftovers, moving, relocation, rename, rewrite, signature};

pub struct Request {
    pub operations: Vec<Operation>,
    pub expected_revision: Option<Revision>,
    pub dry_run: bool,
    pub format: bool,
    pub check: Option<AfterCheck>,
}

pub struct Operation {
    pub action: Action,
    pub expected_digest: Option<String>,
}

pub enum Action {
    OnFile(String, FileAction),
    OnSymbol(SymbolArguments, SymbolAction),
    Rename(SymbolArguments, String),
    /// At least one declaration, and their new file.
    MoveSymbols(Vec<SymbolArguments>, String),
    Rewrite {
        glob: Option<String>,
        pattern: String,
        template: String,
    },
}

pub enum FileAction {
    ReplaceText { old: String, new: String, all: bool },
    ReplaceRange { first: usize, last: usize, new: String },
    Insert { text: String, anchor: Option<String>, side: Side },
    Create(String),
    Replace(String),
    Delete,
    Move(String),
    Fix { selection: Selection, title: String, new_name: Option<String> },
}

pub enum SymbolAction {
    Insert { text: String, side: Side },
    Replace(String),
    Delete { is_safe: bool },
    ChangeSignature { parameters: Vec<String>, argument: Option<String> },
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

    /// Whether Pillion or a server works out what it changes, so that a dry run has to show that.
    pub fn is_refactoring(&self) -> bool {
        match &self.action {
            Action::OnFile(_, action) => matches!(action, FileAction::Fix { .. }),
            Action::OnSymbol(_, action) => !matches!(action, SymbolAction::Insert { .. } | SymbolAction::Replace(_)),
            Action::Rename(..) | Action::MoveSymbols(..) | Action::Rewrite { .. } => true,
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
                self.check_digest(draft, symbol.path())?;
                draft.deeds.push(Deed::Described(action.describe(&symbol.declaration().qualified)));
                self.note_overwrite(
                    draft,
                    symbol.path(),
                    matches!(action, SymbolAction::Replace(_) | SymbolAction::Delete { .. }),
                )?;
                match action {
                    SymbolAction::Insert { text, side } => declaration::insert_beside(draft, &symbol, text, *side),
                    SymbolAction::Replace(code) => declaration::replace(draft, &symbol, code),
                    SymbolAction::Delete { is_safe } => {
                        declaration::delete(draft, &symbol)?;
                        leftovers::note_deleted(draft, &symbol, *is_safe)
                    }
                    SymbolAction::ChangeSignature { parameters, argument } => {
                        signature::change(draft, &symbol, parameters, argument.as_deref())
                    }
                    SymbolAction::AddParameter { parameter, argument } => {
                        signature::add_parameter(draft, &symbol, parameter.trim(), argument.trim())
                    }
                }
            }
            Action::Rename(arguments, new) => {
                let query = Query::from_arguments(draft.call, arguments)?;
                let target = target::choose(draft, &query, resolve(draft, arguments))?;
                let (path, old) = match &target {
                    Target::Declaration(symbol) => (symbol.path(), symbol.declaration().qualified.as_str()),
                    Target::Mention(spot) => (&spot.path, spot.word()),
                };
                self.check_digest(draft, path)?;
                draft.deeds.push(Deed::Described(format!("rename {old} to {new}")));
                match &target {
                    Target::Declaration(symbol) => rename::rename(draft, symbol, new),
                    Target::Mention(spot) => rename::at(draft, spot, new),
                }
            }
            Action::MoveSymbols(arguments, new_path) => {
                // They are of one file, which the first that has no namesake tells.
                let path = arguments.iter().find_map(|it| resolve_all(draft, it).ok()).map(|it| it.path().to_string());
                let in_file = |it: &SymbolArguments| {
                    resolve_all(draft, &SymbolArguments { path: path.clone(), ..it.clone() })
                        .or_else(|_| resolve_all(draft, it))
                };
                let symbols = arguments.iter().map(in_file).collect::<Result<Vec<_>>>()?;
                self.check_digest(draft, symbols[0].path())?;
                let names = some_of(symbols.iter().map(|symbol| &symbol.declaration().qualified));
                draft.deeds.push(Deed::Described(format!("move {names} to {new_path}")));
                relocation::move_symbols(draft, &symbols, new_path)
            }
            Action::Rewrite { glob, pattern, template } => {
                if let Some(path) = glob.as_ref().filter(|_| self.expected_digest.is_some()) {
                    self.check_digest(draft, &draft.call.workspace.root.resolve(path)?)?;
                }
                draft.deeds.push(Deed::Described(format!("rewrite `{pattern}`")));
                rewrite::rewrite(draft, glob, pattern, template)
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
            SymbolAction::Delete { .. } => format!("delete {symbol}"),
            SymbolAction::ChangeSignature { .. } => format!("change the signature of {symbol}"),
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
            FileAction::Delete if draft.is_folder(path) => {
                Err(Error::refused(format!("{path} is a folder. Delete its files, which one `apply` can do.")))
            }
            FileAction::Delete => draft.delete(path),
            FileAction::Move(new_path) => moving::move_path(draft, path, new_path),
            FileAction::Fix { selection, title, new_name } => {
                action::apply(draft, path, selection, title, new_name.as_deref())
            }
        }
    }
}

fn resolve(draft: &Draft, arguments: &SymbolArguments) -> Result<Symbol> {
    let symbol = find(draft, arguments)?;
    symbol.check_package(&Query::from_arguments(draft.call, arguments)?).map(|()| symbol)
}

/// Overloads move together, so their name needs no line.
fn resolve_all(draft: &Draft, arguments: &SymbolArguments) -> Result<Symbol> {
    resolve(draft, arguments).or_else(|error| {
        let found = symbol::lookup(&draft.view(), None, &Query::from_arguments(draft.call, arguments)?)?.symbols;
        let are_one = found
            .windows(2)
            .all(|it| it[0].path() == it[1].path() && it[0].declaration().qualified == it[1].declaration().qualified);
        found.into_iter().next().filter(|_| are_one && error.kind == ErrorKind::Ambiguous).ok_or(error)
    })
}

/// Finds a declaration in the draft. A line counts as before the call, and so may a path or an owner's name.
fn find(draft: &Draft, arguments: &SymbolArguments) -> Result<Symbol> {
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
