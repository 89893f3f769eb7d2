//! Replaces or deletes a whole declaration.

use std::ops::Range;

use pillion_protocol::tools::common::SymbolArguments;
use pillion_syntax::{Declaration, Tier};

use super::draft::Draft;
use super::endings::Plain;
use super::layout::{
    DECORATOR_MARKS, first_code, fit_indentation, indentation, neighbours_brought, removal, skip_decorators,
    whole_lines,
};
use crate::references::{self, ReferenceKind, References, Use};
use crate::reply::{Certainty, Completeness, count};
use crate::symbol::{self, Query, Symbol};
use crate::text::Splice;
use crate::{Document, Error, ErrorKind, Result, Text, WorkPath};

const USES_SHOWN: usize = 20;

/// A deleted declaration's uses, as they were before the call.
pub struct Deleted {
    name: String,
    references: References,
}

/// Finds the declaration in the draft. A line in its name counts as before the call.
pub fn resolve(draft: &mut Draft, arguments: &SymbolArguments) -> Result<Symbol> {
    let (call, query) = (draft.call, Query::from_arguments(draft.call, arguments)?);
    let within = |path: &WorkPath, text: Text, line: Option<u32>| {
        let document = Document { path: path.clone(), text, encoding: Default::default(), buffer: None };
        symbol::resolve_in(call, &document, &Query { line, ..query.clone() })
    };
    let symbol = match symbol::resolve(call, arguments) {
        Err(error) if error.kind == ErrorKind::NotFound => {
            let folder = call.path(query.path.as_deref().unwrap_or_default())?;
            let written = draft.changed_files().filter(|(path, _)| path.is_within(&folder));
            let mut found = written.filter_map(|(path, file)| within(path, file.text()?.clone(), query.line).ok());
            return found.next().filter(|_| found.next().is_none()).ok_or(error);
        }
        symbol => symbol?,
    };
    let path = draft.new_path_of(symbol.path()).unwrap_or_else(|| symbol.path().clone());
    let (text, file) = (draft.text(&path)?, draft.file(&path)?);
    if path == *symbol.path() && text == symbol.document.text {
        return Ok(symbol);
    }
    let name = file.follow(symbol.declaration().name_span.range()).filter(|_| query.line.is_some());
    let line =
        name.filter(|_| file.origin() == Some(&symbol.document.text)).map(|name| text.line_of(name.start) as u32);
    within(&path, text, line)
}

pub fn replace(draft: &mut Draft, symbol: &Symbol, code: &str) -> Result<()> {
    let (path, text, old) = (symbol.path(), &symbol.document.text, symbol.declaration());
    let code = Plain::of(code).text;
    let code = code[..code.len() - code.trim_start().len()].rfind('\n').map_or(&*code, |at| &code[at + 1..]).trim_end();
    if code.is_empty() {
        return Err(Error::usage("`newCode` is empty. To remove a declaration, use `delete_symbol`."));
    }
    let lines = whole_lines(text, old.full_span.range());
    let is_same = |range: Range<usize>| Plain::of(&text[range]).text.trim() == code.trim();
    if [lines.clone(), old.full_span.range(), old.span.range()].into_iter().any(is_same) {
        return Ok(());
    }
    check_extent(symbol)?;

    let bare = code.trim_start();
    let code_start = first_code(symbol, bare);
    let with_neighbours = neighbours_brought(symbol, bare)?;
    let own_start = if code_start > 0 { old.full_span.start } else { old.span.start } as usize;
    let start = if with_neighbours.start < old.full_span.start as usize { with_neighbours.start } else { own_start };

    let mut new = fit_indentation(symbol, code, indentation(text.line(text.line_of(start))));
    let decorators = old.span.start as usize..skip_decorators(path, text, old);
    if start == own_start && !decorators.is_empty() && !bare[code_start..].starts_with(DECORATOR_MARKS) {
        new.insert_str(first_code(symbol, &new), &Plain::of(&text[decorators]).text);
        draft.notes.push(format!("kept on {}: {}", old.qualified, old.decorators.join(", ")));
    }
    let replaced = start..with_neighbours.end;
    draft.replace(path, &[replaced], &new)?;
    note_losses(draft, symbol)
}

pub fn delete(draft: &mut Draft, symbol: &Symbol) -> Result<()> {
    let (path, text, old) = (symbol.path(), &symbol.document.text, symbol.declaration());
    check_extent(symbol)?;
    if let Some(twin) =
        symbol.outline.declarations.iter().find(|other| other.span == old.span && other.name != old.name)
    {
        let (name, twin) = (&old.name, &twin.name);
        return Err(Error::refused(format!("`{name}` is declared together with `{twin}`. Use `replace_text` on it.")));
    }
    if let Some(original) = before_the_call(draft, symbol) {
        let references = references::find(draft.call, &original.spot(), ReferenceKind::All)?;
        draft.deleted.push(Deleted { name: old.name.clone(), references });
    }
    draft.splice(path, vec![Splice { range: removal(path, text, old), text: String::new() }])
}

/// Says which uses of the deleted declarations are still there after every edit of the call.
pub fn list_remaining_uses(draft: &mut Draft) {
    for Deleted { name, references } in std::mem::take(&mut draft.deleted) {
        let uses = references.uses.into_iter().chain(references.unseen.uses);
        let uses: Vec<Use> = uses.filter_map(|found| still_there(draft, found, &name)).collect();
        let provenance = references.provenance;
        let is_sure = provenance.certainty == Certainty::Exact && provenance.completeness == Completeness::Complete;
        let verdict = match uses.len() {
            0 => format!("no use of {name} {}", if is_sure { "remains" } else { "was found" }),
            uses => format!("{name} still has {}", count(uses, "use")),
        };
        let mut note = format!("{verdict} {provenance}");
        for (index, found) in uses.iter().enumerate().take(USES_SHOWN) {
            note += &format!("\n{}", Use::render(index.checked_sub(1).map(|previous| &uses[previous]), found));
        }
        if uses.len() > USES_SHOWN {
            note += &format!("\n… {} more: `grep` lists them", uses.len() - USES_SHOWN);
        }
        draft.cautions.extend((!uses.is_empty()).then_some(verdict));
        draft.notes.push(note);
    }
}

fn still_there(draft: &Draft, found: Use, name: &str) -> Option<Use> {
    let path = draft.new_path_of(&found.path).unwrap_or_else(|| found.path.clone());
    let Some(file) = draft.files.get(&path).filter(|file| file.is_changed()) else { return Some(found) };
    let (origin, text) = (file.origin()?, file.text()?);
    let line = origin.line_range(found.line, found.line);
    let mut places = origin[line.clone()].match_indices(name).map(|(at, _)| line.start + at);
    let line = text.line_of(places.find_map(|at| file.follow(at..at + name.len()))?.start);
    Some(Use { path, line, source: text.line(line).trim().to_owned(), within: None, ..found })
}

/// Servers know only the text before the call.
fn before_the_call(draft: &Draft, symbol: &Symbol) -> Option<Symbol> {
    let file = draft.files.get(symbol.path())?;
    if !file.is_changed() {
        return Some(symbol.clone());
    }
    let path = file.moved_from.as_ref().unwrap_or(symbol.path()).to_string();
    let name = Some(symbol.declaration().qualified.clone());
    symbol::resolve(draft.call, &SymbolArguments { symbol: name, symbol_id: None, path: Some(path) }).ok()
}

fn check_extent(symbol: &Symbol) -> Result<()> {
    let cause = match symbol.outline.tier {
        Tier::TextScan => "no grammar reads the file",
        _ if symbol.declaration().damaged => "it holds a syntax error",
        _ => return Ok(()),
    };
    let ((first, last), id) = (symbol.lines(), symbol.id());
    Err(Error::refused(format!(
        "where {id} ends is a guess, since {cause}. Read lines {first}-{last}, and use `replace_text` or `replace_range`."
    )))
}

/// What the new code drops is easy to miss, so the reply says it.
fn note_losses(draft: &mut Draft, symbol: &Symbol) -> Result<()> {
    let (old, text) = (symbol.declaration(), draft.text(symbol.path())?);
    let outline = pillion_syntax::outline(symbol.path().as_str(), &text);
    let is_successor = |new: &&Declaration| new.qualified == old.qualified && new.span.end > old.full_span.start;
    let Some(new) = outline.declarations.iter().find(is_successor) else { return Ok(()) };
    let name_of = |decorator: &str| decorator.split('(').next().unwrap_or_default().to_owned();
    let is_dropped = |decorator: &&String| !new.decorators.iter().any(|kept| name_of(kept) == name_of(decorator));
    let mut losses: Vec<String> = old.decorators.iter().filter(is_dropped).map(|lost| format!("`{lost}`")).collect();
    losses.extend((old.doc.is_some() && new.doc.is_none()).then(|| "its documentation".to_owned()));
    losses.extend((old.exported && !new.exported).then(|| "its export".to_owned()));
    draft.notes.extend((!losses.is_empty()).then(|| format!("{} lost {}", old.qualified, losses.join(", "))));
    Ok(())
}
