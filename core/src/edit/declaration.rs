//! Replaces or deletes a whole declaration.

use std::ops::Range;

use pillion_syntax::{Declaration, Tier};

use super::draft::Draft;
use super::endings::Plain;
use super::layout::{
    DECORATOR_MARKS, first_code, fit_indentation, indentation, neighbours_brought, removal, skip_decorators,
    whole_lines,
};
use crate::symbol::Symbol;
use crate::text::Splice;
use crate::{Error, Result};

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
    draft.splice(path, vec![Splice { range: removal(path, text, old), text: String::new() }])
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
