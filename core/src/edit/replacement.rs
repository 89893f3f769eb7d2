//! Works out where new code goes. It can be the declaration alone, its whole lines as a read shows them, or a
//! statement of its own for one name of several. Of these readings, the first that harms nothing else is the one meant.

use std::ops::Range;

use pillion_syntax::{Removal, Share, Span};
use pillion_workspace::text::{Splice, TextEdit, endings};
use pillion_workspace::{Error, Result};

use super::damage::Damage;
use super::indentation::fit;
use super::layout::{NewCode, indentation, neighbours_brought, removal, whole_lines};
use super::site::Site;

pub struct Chosen {
    pub edit: TextEdit,
    /// The old decorators and modifiers, if they stay.
    pub kept: Option<String>,
}

/// One way to write the new code.
#[derive(Clone)]
struct Reading {
    range: Range<usize>,
    text: String,
    /// What goes from elsewhere.
    cuts: Vec<Splice>,
    keeps_decorators: bool,
}

pub fn choose(site: &Site, code: &str) -> Result<Chosen> {
    let code = NewCode::new(site, trimmed(&unquoted(site, code)));
    let readings = match &site.seat.share {
        Some(share) => of_shared(site, share, &code),
        None => in_place(site, &code),
    };
    let (mut faulty, mut refusal) = (None, None);
    for reading in readings {
        let Reading { range, text, cuts, keeps_decorators } = reading;
        let changes = endings::replacement(&site.text, range.clone(), &text);
        // An error belongs to the new code even where that reads like the old.
        let whole = [cuts.clone(), vec![joined(site, range, &changes)]].concat();
        let edit = TextEdit::new(&site.text, [cuts, changes].concat())?;
        let chosen = Chosen { edit, kept: keeps_decorators.then(|| decorator_names(site)) };
        match Damage::of(site, &TextEdit::new(&site.text, whole)?)? {
            None => return Ok(chosen),
            // An error in the code itself is written and reported, as by any edit. It may be syntax that the grammar lacks.
            Some(damage) if damage.is_in_new_code() && !code.parses() => faulty = faulty.or(Some(chosen)),
            Some(damage) => refusal = refusal.or(Some(damage)),
        }
    }
    let id = site.symbol.id();
    faulty.ok_or_else(|| match refusal {
        Some(damage) => Error::refused(format!(
            "as {id}, the new code would {damage}. Give one whole declaration that fits there, or use `replace_text`."
        )),
        None => Error::refused(format!(
            "{id} shares its line with other code. Give the declaration alone, or use `replace_text`."
        )),
    })
}

/// The splices that take a declaration out.
pub fn deletion(site: &Site, planned: &Removal) -> Vec<Splice> {
    let splice = |range, text: &str| Splice { range, text: text.to_owned() };
    match planned {
        Removal::Parts(parts) => parts.iter().map(|(span, text)| splice(span.range(), text)).collect(),
        Removal::Whole { span, comma } => comma
            .map(Span::range)
            .into_iter()
            .chain([removal(site.path(), &site.text, span.range())])
            .map(|range| splice(range, ""))
            .collect(),
    }
}

/// The changes within a range as one splice of all of it.
fn joined(site: &Site, range: Range<usize>, changes: &[Splice]) -> Splice {
    let mut text = site.text[range.clone()].to_owned();
    for change in changes.iter().rev() {
        text.replace_range(change.range.start - range.start..change.range.end - range.start, &change.text);
    }
    Splice { range, text }
}

/// A read shows a notebook's lines as the JSON strings that they are.
fn unquoted(site: &Site, code: &str) -> String {
    let lines = || serde_json::from_str::<Vec<String>>(&format!("[{}]", code.trim().trim_end_matches(','))).ok();
    site.script.is_quoted().then(lines).flatten().map_or_else(|| code.to_owned(), |lines| lines.concat())
}

/// Without blank lines at its ends, but with its first line's indentation.
pub fn trimmed(code: &str) -> &str {
    code[..code.len() - code.trim_start().len()].rfind('\n').map_or(code, |at| &code[at + 1..]).trim_end()
}

fn margin_at<'a>(site: &'a Site, offset: usize) -> &'a str {
    indentation(site.text.line(site.text.line_of(offset)))
}

fn decorators<'a>(site: &'a Site) -> &'a str {
    &site.text[site.declaration().span.start as usize..site.seat.start as usize]
}

fn decorator_names(site: &Site) -> String {
    match site.declaration().decorators.as_slice() {
        [] => decorators(site).trim().to_owned(),
        names => names.join(", "),
    }
}

/// The code at the declaration's depth, after the old decorators unless it has its own. True if they stay.
fn decorated(site: &Site, code: &NewCode) -> (String, bool) {
    let mut new = fit(site, code, margin_at(site, site.seat.start as usize));
    let keeps = !decorators(site).is_empty() && !code.has_decorators(site);
    if keeps {
        let start = if code.has_comment() { NewCode::new(site, &new).start } else { 0 };
        new.insert_str(start, &endings::Plain::of(decorators(site)).text);
    }
    (new, keeps)
}

/// In the declaration's place: as given, and with or without the `;` that the place needs or has.
fn in_place(site: &Site, code: &NewCode) -> Vec<Reading> {
    let old = site.declaration();
    let Some(brought) = neighbours_brought(site, code.bare()) else { return Vec::new() };
    let (start, (mut text, keeps_decorators)) = match brought.start < old.full_span.start as usize {
        true => (brought.start, (fit(site, code, margin_at(site, brought.start)), false)),
        false if code.has_comment() => (old.full_span.start as usize, decorated(site, code)),
        false => (old.span.start as usize, decorated(site, code)),
    };
    // An `#if` around an attribute stands further left than its declaration.
    if site.text[start..].starts_with("#if") && !text.starts_with("#if") {
        let missing = margin_at(site, site.seat.start as usize).strip_prefix(margin_at(site, start));
        text.insert_str(0, missing.unwrap_or_default());
    }
    let other_end = match text.strip_suffix([';', ',']) {
        Some(bare) => Some(bare.to_owned()),
        None => site.text[..brought.end].ends_with(';').then(|| format!("{text};")),
    };
    let reading = |text| Reading { range: start..brought.end, text, cuts: Vec::new(), keeps_decorators };
    [Some(text), other_end].into_iter().flatten().map(reading).collect()
}

/// For one name of several: the whole statement, the name's own part of it, or a statement beside the others.
fn of_shared(site: &Site, share: &Share, code: &NewCode) -> Vec<Reading> {
    let (old, text) = (site.declaration(), &site.text);
    let words = |text: &str| -> Vec<String> {
        text.split(|it: char| !it.is_alphanumeric() && it != '_')
            .filter(|word| !word.is_empty())
            .map(str::to_owned)
            .collect()
    };
    // Not all of the other parts are declarations, whose loss would be seen: `*rest`, or `a = require("a")`.
    let mentioned = words(code.bare());
    let is_mentioned =
        |part: &Span| words(&text[part.range()]).first().is_none_or(|word| word == "_" || mentioned.contains(word));
    let brings_others = share.others.iter().all(is_mentioned);
    let keywords = text[share.keywords.range()].trim();
    let without_keywords =
        code.bare().strip_prefix(keywords).filter(|rest| !keywords.is_empty() && rest.starts_with(char::is_whitespace));
    let at = |span: Span, code: &NewCode| Reading {
        range: span.range(),
        text: fit(site, code, margin_at(site, span.start as usize)),
        cuts: Vec::new(),
        keeps_decorators: false,
    };

    let mut readings = Vec::new();
    let has_own_span = share.own == Some(old.span);
    if !has_own_span && brings_others || has_own_span && without_keywords.is_none() {
        readings.extend(in_place(site, code));
    } else if brings_others && !share.others.is_empty() {
        readings.push(at(share.statement, code));
    }
    if let Some(own) = share.own {
        let name = &text[own.start as usize..old.name_span.end as usize];
        if let Some(part) = without_keywords.or(code.bare().starts_with(name).then_some(code.bare())) {
            let own = if has_own_span && code.has_comment() { old.full_span } else { own };
            let mut reading = at(
                own,
                &NewCode::new(
                    site,
                    &format!("{}{}", &code.text[..code.start], part.trim_start().trim_end_matches(';')),
                ),
            );
            readings.push(reading.clone());
            // The line as it was read, with the comma before the next name.
            reading.text = reading.text.trim_end_matches(',').to_owned();
            readings.push(reading);
        }
    }
    if let (Ok(planned), false) = (&site.seat.removal, share.others.is_empty()) {
        readings.push(beside(site, share, code, deletion(site, planned)));
    }
    readings
}

/// A statement of its own: before the others if the name was the first, which they may use, and else after them.
fn beside(site: &Site, share: &Share, code: &NewCode, cuts: Vec<Splice>) -> Reading {
    let (old, text) = (site.declaration(), &site.text);
    let (new, keeps_decorators) = decorated(site, code);
    let margin = margin_at(site, share.statement.start as usize);
    let lines = whole_lines(text, share.statement.range());
    let (at, text) = if share.others.iter().all(|other| other.start > old.name_span.start) {
        (share.statement.start as usize, format!("{new}\n{margin}"))
    } else {
        // After a comment on the statement's line, but inside any bracket that closes there.
        let rest = text[share.statement.end as usize..lines.end].trim_end();
        (
            share.statement.end as usize + if rest.contains(['}', ';']) { 0 } else { rest.len() },
            format!("\n{margin}{new}"),
        )
    };
    Reading { range: at..at, text, cuts, keeps_decorators }
}
