//! Lists the fixes and refactorings for some code, and applies one under the name that the caller gives.

mod go;
mod order;
mod python;

use std::collections::BTreeMap;
use std::ops::Range;

use pillion_analysis::Analysis;
use pillion_analysis::search::words_in;
use pillion_workspace::servers::{CodeAction, FileOperation, FilePosition, ServerError, ServerReply};
use pillion_workspace::text::TextEdit;
use pillion_workspace::words::{clip, count, line_span};
use pillion_workspace::{Error, Result, Text, WorkPath, pattern};
use serde::Serialize;

use super::anchor::Anchor;
use super::code::{Code, words};
use super::draft::Draft;
use super::refactor::{ask, perform, try_out};
use super::rename;
use crate::reply::Answer;

/// Servers title one refactoring with different words.
const SYNONYMS: [&[&str]; 4] =
    [&["function", "method"], &["variable", "constant", "local"], &["organize", "organise", "sort"], &["to", "into"]];
/// In place of a server's name, for what Pillion works out itself.
const OWN: &str = "tree-sitter";

const ACTIONS_SHOWN: usize = 40;

#[derive(Serialize)]
pub struct Offers {
    place: String,
    server: String,
    /// Why the list may be partial.
    doubt: Option<String>,
    actions: Vec<Offer>,
}

#[derive(Serialize)]
struct Offer {
    title: String,
    kind: String,
    preferred: bool,
}

/// The code that an action is for. With nothing given, the whole file.
pub struct Selection {
    pub line: Option<usize>,
    pub end_line: Option<usize>,
    pub text: Option<String>,
}

pub fn offers(call: &Analysis, path: &str, selection: &Selection) -> Result<Offers> {
    let document = call.document(path)?;
    let range = selection.bytes(&document.path, &document.text)?;
    let ServerReply { server, value, doubt } = offered(call, &document.path, &document.text, range)?;
    let offer = |action: CodeAction| Offer { title: action.title, kind: action.kind, preferred: action.is_preferred };
    Ok(Offers {
        place: selection.place(&document.path),
        server,
        doubt,
        actions: value.into_iter().map(offer).collect(),
    })
}

/// Lines count in the file as it was before the call.
pub fn apply(
    draft: &mut Draft,
    path: &WorkPath,
    selection: &Selection,
    title: &str,
    new_name: Option<&str>,
) -> Result<()> {
    let (view, text, file) = (draft.view(), draft.text(path)?, draft.file(path)?);
    let origin = file.origin().cloned().unwrap_or_default();
    let moved = |line: usize| {
        let start = origin.line_range(line, line).start + super::layout::indentation(origin.line(line)).len();
        let offset = file.edits_since(&origin).into_iter().flatten().fold(start, |at, edit| edit.map_offset(at));
        if line > origin.line_count() { line.max(text.line_count() + 1) } else { text.line_of(offset) }
    };
    let now = Selection {
        line: selection.line.map(moved),
        end_line: selection.end_line.map(moved),
        text: selection.text.clone(),
    };
    let now = now.bytes(path, &text)?;
    let offered = ask(draft, &view, |call| match call.view.overlay().is_empty() {
        true => {
            offered(call, path, &origin, selection.bytes(path, &origin).map_err(|it| ServerError::Absent(it.message))?)
        }
        false => offered(call, path, &text, now.clone()),
    })?;
    let action = choose(&offered.value, title, &selection.place(path))?;
    let refusal = |cause| Error::refused(format!("`{}` is not applied: {cause}. Use `replace_text`.", action.title));
    let (inlines, extracts) = (action.kind.starts_with("refactor.inline"), action.kind.starts_with("refactor.extract"));
    let is_of_variable = pattern!(r"(?i)\b(?:variable|constant)\b").is_match(&action.title);
    // Pillion's own refusals come first, as they say more.
    let own =
        (action.server == OWN).then(|| python::edit(path, &text, now.clone(), &action.title, new_name)).transpose()?;
    match Code::of(path.as_str(), &text) {
        Ok(code) if inlines && is_of_variable => {
            order::selected_variable(&code, now.clone().into()).map_or(Ok(()), |own| order::check(&code, own, false))
        }
        Ok(code) if extracts && !is_of_variable => order::check_extraction(&code, now.clone().into()),
        _ => Ok(()),
    }
    .map_err(refusal)?;
    match own {
        Some(edit) => perform(draft, OWN, vec![FileOperation::Edit { path: path.clone(), base: text.clone(), edit }])?,
        None => perform_servers(draft, &view, action, title)?,
    }
    if action.kind == "refactor.inline.variable" {
        go::remove_inlined(draft, path, now.start, text[now].trim())?;
    }
    if let Some(spot) = (extracts && is_of_variable).then(|| newcomer(path, &text, &draft.text(path).ok()?)).flatten()
        && let Ok(code) = Code::of(path.as_str(), &spot.text)
    {
        order::check(&code, (spot.offset..spot.offset + spot.word().len()).into(), true).map_err(refusal)?;
    }
    super::comments::note_lost(&view, draft);
    if inlines || extracts {
        try_out(&view, draft, &format!("{}'s `{}` is not applied", action.server, action.title))?;
    }
    let Some(name) = new_name.filter(|_| action.server != OWN) else { return Ok(()) };
    let unnamed =
        || Error::usage(format!("`{}` declares nothing that `newName` could name. Leave it out.", action.title));
    let spot = newcomer(path, &text, &draft.text(path)?).ok_or_else(unnamed)?;
    rename::at(draft, &spot, name)
}

fn perform_servers(draft: &mut Draft, view: &Analysis, action: &CodeAction, asked: &str) -> Result<()> {
    let ServerReply { server, value, doubt } = ask(draft, view, |call| call.servers()?.action_edits(call, action))?;
    draft.cautions.extend(doubt.as_ref().map(|_| "may be incomplete".to_owned()));
    let is_as_asked = action.title.to_lowercase().contains(&asked.trim().to_lowercase());
    draft.notes.extend(doubt.into_iter().chain((!is_as_asked).then(|| format!("applied: {}", action.title))));
    perform(draft, &server, value)
}

/// The servers' actions, and Pillion's own where they have no refactoring.
fn offered(
    call: &Analysis,
    path: &WorkPath,
    text: &Text,
    range: Range<usize>,
) -> Result<ServerReply<Vec<CodeAction>>, ServerError> {
    let own = |(title, kind): (&str, &str)| CodeAction {
        title: title.to_owned(),
        kind: kind.to_owned(),
        is_preferred: false,
        server: OWN.to_owned(),
        path: path.clone(),
        text: text.clone(),
        token: title.into(),
    };
    let own = Vec::from_iter(python::offers(path, text, range.clone()).into_iter().map(own));
    match call.servers().and_then(|servers| servers.code_actions(call, path, text, range)) {
        Err(ServerError::Absent(_)) if !own.is_empty() => {
            Ok(ServerReply { server: OWN.to_owned(), value: own, doubt: None })
        }
        Ok(mut reply) if reply.value.iter().all(|it| !it.kind.starts_with("refactor.extract")) => {
            reply.value.extend(own);
            Ok(reply)
        }
        reply => reply,
    }
}

/// By its whole title, a part that no other has, or else its words. Of several that have those, the plainest is meant.
fn choose<'a>(offered: &'a [CodeAction], title: &str, place: &str) -> Result<&'a CodeAction> {
    let wanted = title.trim().to_lowercase();
    let mut fitting = Vec::from_iter(offered.iter().filter(|it| it.title.to_lowercase().contains(&wanted)));
    if let Some(whole) = fitting.iter().find(|action| action.title.to_lowercase() == wanted).copied() {
        fitting.retain(|action| action.title == whole.title && action.server == whole.server);
    }
    fitting.dedup_by(|one, other| one.token == other.token);
    if fitting.is_empty() {
        let is_same = |one: &str, other: &str| {
            one == other || SYNONYMS.iter().any(|group| group.contains(&one) && group.contains(&other))
        };
        let misfit = |action: &CodeAction| {
            let own = action.title.to_lowercase();
            let has_all = words(&wanted).all(|(_, word)| words(&own).any(|(_, other)| is_same(word, other)));
            has_all.then(|| (words(&wanted).filter(|(_, word)| !own.contains(word)).count(), words(&own).count()))
        };
        fitting.extend(offered.iter().filter(|it| misfit(it).is_some()).min_by_key(|it| misfit(it)));
    }
    let titles = |actions: &[&CodeAction]| {
        String::from_iter(actions.iter().take(ACTIONS_SHOWN).map(|action| format!("\n{}", action.title)))
    };
    let title = clip(title, 80);
    match fitting.as_slice() {
        [] => Err(Error::not_found(format!(
            "no action at {place} has `{title}` in its title, of {}.{}",
            offered.len(),
            titles(&offered.iter().collect::<Vec<_>>())
        ))),
        [action] => Ok(action),
        several => Err(Error::ambiguous(format!(
            "`{title}` fits {} actions at {place}. Give more of the title, or a `line`.{}",
            several.len(),
            titles(several)
        ))),
    }
}

/// Where the one declaration, or else the one local, is named that an action has added.
fn newcomer(path: &WorkPath, before: &Text, after: &Text) -> Option<FilePosition> {
    let changed = TextEdit::between(before, after).invert(before);
    let named = |text: &Text, of_locals: bool| {
        let (facts, mut places) = (pillion_syntax::analyze(path.as_str(), text), BTreeMap::<String, Vec<usize>>::new());
        let declared = facts
            .outline
            .declarations
            .iter()
            .filter(|it| !of_locals && it.kind.is_referable())
            .map(|it| (it.name.as_str(), it.name_span.start));
        let bound = facts.bindings.iter().filter(|_| of_locals).map(|it| (&facts.names[it.name], it.start));
        declared.chain(bound).for_each(|(name, start)| places.entry(name.to_owned()).or_default().push(start as usize));
        places
    };
    let offset = [false, true].into_iter().find_map(|of_locals| {
        let old = named(before, of_locals);
        let more = named(after, of_locals)
            .into_iter()
            .filter(|(name, places)| places.len() > old.get(name).map_or(0, Vec::len));
        more.flat_map(|(_, places)| places).find(|place| changed.splices().iter().any(|it| it.range.contains(place)))
    })?;
    Some(FilePosition { path: path.clone(), text: after.clone(), offset })
}

impl Selection {
    /// Without the white space at its ends.
    fn bytes(&self, path: &WorkPath, text: &Text) -> Result<Range<usize>> {
        let (first, last) = (self.line.unwrap_or(1), self.end_line.or(self.line).unwrap_or(text.line_count()));
        if self.line.is_some() && (last > text.line_count() || last < first) {
            let size = count(text.line_count(), "line");
            return Err(Error::usage(format!(
                "{path} has {size}, so it has no line {}.",
                line_span(first as u64, last as u64)
            )));
        }
        let lines = text.line_range(first, last);
        let inside = match &self.text {
            Some(wanted) if let [word] = Vec::from_iter(words_in(&text[lines.clone()], wanted)).as_slice() => {
                word.clone()
            }
            Some(wanted) => {
                // Blank lines before them keep their numbers for an error.
                let padded = "\n".repeat(first - 1) + &text[lines.clone()];
                let advice = if self.line.is_some() { "" } else { ", or give its `line`" };
                let found = Anchor { name: "oldText", text: wanted }.find_one(path, &padded.into(), advice)?;
                found.start.saturating_sub(first - 1)..found.end.saturating_sub(first - 1)
            }
            None if self.line.is_none() => return Ok(0..text.len()),
            None => 0..lines.len(),
        };
        let selected = &text[lines.start + inside.start..lines.start + inside.end];
        let start = lines.start + inside.end - selected.trim_start().len();
        Ok(start..start + selected.trim().len())
    }

    fn place(&self, path: &WorkPath) -> String {
        let lines = self.line.map(|line| format!(":{}", line_span(line as u64, self.end_line.unwrap_or(line) as u64)));
        format!("{path}{}", lines.unwrap_or_default())
    }
}

impl Answer for Offers {
    fn text(&self) -> String {
        let doubt = self.doubt.as_ref().map(|doubt| format!("; may be incomplete: {doubt}")).unwrap_or_default();
        let advice = if self.actions.is_empty() { "" } else { "; pass a `title` to apply one" };
        let (actions, Offers { place, server, .. }) = (count(self.actions.len(), "action"), self);
        let mut lines = vec![format!("{actions} at {place}, from {server}{doubt}{advice}")];
        for Offer { title, kind, preferred } in self.actions.iter().take(ACTIONS_SHOWN) {
            let marks = [kind.as_str(), if *preferred { "preferred" } else { "" }];
            let marks = marks.into_iter().filter(|mark| !mark.is_empty()).collect::<Vec<_>>().join(", ");
            lines.push(if marks.is_empty() { title.clone() } else { format!("{title} [{marks}]") });
        }
        if self.actions.len() > ACTIONS_SHOWN {
            lines.push(format!("… {} more: give a `line`", self.actions.len() - ACTIONS_SHOWN));
        }
        lines.join("\n")
    }
}
