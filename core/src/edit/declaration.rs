//! Replaces or deletes a whole declaration, or inserts beside one, or refuses where that would harm the rest of its file.

use std::ops::Range;

use pillion_analysis::symbol::Symbol;
use pillion_protocol::tools::edit::Side;
use pillion_syntax::{Declaration, Node, Obstacle, Removal, Span, Tier, Tokens};
use pillion_workspace::text::endings::{Plain, ending_at};
use pillion_workspace::text::{Splice, TextEdit};
use pillion_workspace::words::some_of;
use pillion_workspace::{Error, Result};

use super::damage::{Damage, changed_values};
use super::draft::Draft;
use super::indentation::fit;
use super::layout::{NewCode, indentation, whole_lines};
use super::replacement::{self, deletion};
use super::site::Site;

pub fn replace(draft: &mut Draft, symbol: &Symbol, code: &str) -> Result<()> {
    let (text, old) = (&symbol.document.text, symbol.declaration());
    let code = Plain::of(code).text;
    if code.trim().is_empty() {
        return Err(Error::usage("`newCode` is empty. To remove a declaration, use `delete_symbol`."));
    }
    let lines = whole_lines(text, old.full_span.range());
    let is_same = |range: Range<usize>| Plain::of(&text[range]).text.trim() == code.trim();
    if [lines, old.full_span.range(), old.span.range()].into_iter().any(is_same) {
        return Ok(());
    }
    check_extent(symbol)?;
    let site = Site::of(symbol)?;
    if let Err(obstacle @ Obstacle::Conditional) = site.seat.removal {
        return Err(refusal(&site, obstacle));
    }
    // A cell's code is read without IPython's own lines, so new code could not be told from them.
    let marks = |code: &str| code.matches(['!', '%', '?']).count();
    if site.script.is_quoted() && marks(&text[old.span.range()]) != marks(&site.text[site.declaration().span.range()]) {
        return Err(Error::refused(format!("{} holds IPython magics. Use `replace_text`.", symbol.id())));
    }
    let chosen = replacement::choose(&site, &code)?;
    draft.notes.extend(chosen.kept.map(|kept| format!("kept on {}: {kept}", old.qualified)));
    write(draft, &site, &chosen.edit)?;
    note_losses(draft, symbol)
}

/// On lines of its own, clear of the declaration's comment and decorators.
pub fn insert_beside(draft: &mut Draft, symbol: &Symbol, code: &str, side: Side) -> Result<()> {
    let code = Plain::of(code).text;
    if code.trim().is_empty() {
        return Err(Error::usage("`text` is empty. Give the text to insert."));
    }
    check_extent(symbol)?;
    let site = Site::of(symbol)?;
    let (text, span) = (&site.text, site.declaration().full_span.range());
    let (first, last) = (text.line_of(span.start), text.line_of(span.end.saturating_sub(1)));
    let start = whole_lines(text, span.clone()).start;
    let rest = Span::from(span.end..text.line_range(last, last).end.max(span.end));
    let is_followed = || {
        let tokens = Tokens::of(&site.script.path, text);
        let is_comment = |node: &Node<'_>| tokens.around(node.span).iter().any(|it| it.is_comment);
        tokens.within(rest).iter().any(|it| !matches!(text[it.span.range()].trim(), "," | ";" | "") && !is_comment(it))
    };
    if !text[start..span.start].trim().is_empty()
        || site.seat.share.is_some()
        || matches!(side, Side::After) && !text[rest.range()].trim().is_empty() && is_followed()
    {
        return Err(Error::refused(format!("{} shares its line with other code. Use an `anchor`.", symbol.id())));
    }
    let margin = indentation(text.line(first));
    let new = fit(&site, &NewCode::new(&site, replacement::trimmed(&code)), margin);
    let (offset, new) = match side {
        Side::Before => (start, format!("{margin}{new}\n\n")),
        Side::After => (text.line_range(last, last).start + text.line(last).len(), format!("\n\n{margin}{new}")),
    };
    let splice = Splice { range: offset..offset, text: new.replace('\n', ending_at(text, offset)) };
    draft.splice(symbol.path(), site.in_file(&TextEdit::new(text, vec![splice])?)?.splices().to_vec())
}

pub fn delete(draft: &mut Draft, symbol: &Symbol) -> Result<()> {
    check_extent(symbol)?;
    let site = Site::of(symbol)?;
    let removal = site.seat.removal.as_ref().map_err(|obstacle| refusal(&site, *obstacle))?;
    let edit = TextEdit::new(&site.text, deletion(&site, removal))?;
    if let Some(damage) = Damage::of(&site, &edit)? {
        return Err(Error::refused(format!("deleting {} would {damage}. Use `replace_text`.", symbol.id())));
    }
    if let Removal::Parts(parts) = removal {
        let left = parts.iter().map(|(_, left)| *left).find(|left| !matches!(*left, "" | ";"));
        draft.notes.extend(left.map(|left| format!("`{left}` holds the place of {}", site.declaration().qualified)));
    }
    write(draft, &site, &edit)
}

fn write(draft: &mut Draft, site: &Site, edit: &TextEdit) -> Result<()> {
    let changed = changed_values(site, edit);
    draft
        .cautions
        .extend((!changed.is_empty()).then(|| format!("this changes the value of {}", some_of(changed.into_iter()))));
    draft.splice(site.symbol.path(), site.in_file(edit)?.splices().to_vec())
}

fn refusal(site: &Site, obstacle: Obstacle) -> Error {
    let cause = match obstacle {
        Obstacle::Conditional => "starts and ends under different `#if` conditions",
        Obstacle::Needed => "is part of a statement that needs something in its place",
        Obstacle::Unpacked => "is unpacked with other names, and its value would go to one of them",
    };
    let ((first, last), id) = (site.symbol.lines(), site.symbol.id());
    Error::refused(format!("{id} {cause}. Read lines {first}-{last}, and use `replace_text`."))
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
