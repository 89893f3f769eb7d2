//! The edits that a language server works out: code actions, and what renames and moves share with them.

use std::ops::Range;

use pillion_analysis::Analysis;
use pillion_analysis::symbol::{self, Symbol};
use pillion_workspace::servers::{CodeAction, FileOperation, FilePosition, ServerError, ServerReply, ServerResult};
use pillion_workspace::text::{Splice, TextEdit};
use pillion_workspace::words::{clip, count};
use pillion_workspace::{Error, Result, Text, WorkPath};
use serde::Serialize;

use super::draft::Draft;
use super::moving::move_entry;
use crate::reply::Answer;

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

pub fn offers(call: &Analysis, path: &str, line: Option<usize>) -> Result<Offers> {
    let document = call.document(path)?;
    let range = bytes_of_line(&document.path, &document.text, line)?;
    let ServerReply { server, value, doubt } =
        call.servers()?.code_actions(call, &document.path, &document.text, range)?;
    let offer = |action: CodeAction| Offer { title: action.title, kind: action.kind, preferred: action.is_preferred };
    Ok(Offers { place: place(&document.path, line), server, doubt, actions: value.into_iter().map(offer).collect() })
}

/// `line` counts in the file as it was before the call.
pub fn apply_action(draft: &mut Draft, path: &WorkPath, line: Option<usize>, title: &str) -> Result<()> {
    let (view, text, file) = (draft.view(), draft.text(path)?, draft.file(path)?);
    let origin = file.origin().cloned().unwrap_or_default();
    let asked = bytes_of_line(path, &origin, line)?;
    let moved = |offset| file.edits_since(&origin).into_iter().flatten().fold(offset, |at, edit| edit.map_offset(at));
    let now = bytes_of_line(path, &text, line.filter(|line| *line > 0).map(|_| text.line_of(moved(asked.start))))?;
    let offered = ask(draft, &view, |call| match call.view.overlay().is_empty() {
        true => call.servers()?.code_actions(call, path, &origin, asked.clone()),
        false => call.servers()?.code_actions(call, path, &text, now.clone()),
    })?
    .value;
    let wanted = title.trim().to_lowercase();
    let mut fitting: Vec<&CodeAction> = offered.iter().filter(|it| it.title.to_lowercase().contains(&wanted)).collect();
    if let Some(whole) = fitting.iter().find(|action| action.title.to_lowercase() == wanted).copied() {
        fitting.retain(|action| action.title == whole.title && action.server == whole.server);
    }
    fitting.dedup_by(|one, other| one.token == other.token);
    let titles = |actions: &[&CodeAction]| -> String {
        actions.iter().take(ACTIONS_SHOWN).map(|action| format!("\n{}", action.title)).collect()
    };
    let (place, title) = (place(path, line), clip(title, 80));
    match fitting.as_slice() {
        [] => Err(Error::not_found(format!(
            "no action at {place} has `{title}` in its title, of {}.{}",
            offered.len(),
            titles(&offered.iter().collect::<Vec<_>>())
        ))),
        [action] => {
            let ServerReply { server, value, doubt } =
                ask(draft, &view, |call| call.servers()?.action_edits(call, action))?;
            draft.cautions.extend(doubt.as_ref().map(|_| "may be incomplete".to_owned()));
            draft.notes.extend(doubt);
            perform(draft, &server, value)
        }
        several => Err(Error::ambiguous(format!(
            "`{title}` fits {} actions at {place}. Give more of the title, or a `line`.{}",
            several.len(),
            titles(several)
        ))),
    }
}

/// Without its indentation. The whole text for no line.
fn bytes_of_line(path: &WorkPath, text: &Text, line: Option<usize>) -> Result<Range<usize>> {
    Ok(match line {
        None | Some(0) => 0..text.len(),
        Some(line) if line > text.line_count() => {
            return Err(Error::usage(format!(
                "{path} has {}, so it has no line {line}.",
                count(text.line_count(), "line")
            )));
        }
        Some(line) => {
            let (start, source) = (text.line_range(line, line).start, text.line(line));
            start + source.len() - source.trim_start().len()..start + source.len()
        }
    })
}

fn place(path: &WorkPath, line: Option<usize>) -> String {
    line.map_or_else(|| path.to_string(), |line| format!("{path}:{line}"))
}

/// Asks about `view`, or else about the workspace: an editor's own providers cannot be given a draft's texts.
pub fn ask<T>(draft: &Draft, view: &Analysis, question: impl Fn(&Analysis) -> ServerResult<T>) -> ServerResult<T> {
    match question(view) {
        Err(why @ ServerError::Absent(_)) if !view.view.overlay().is_empty() => question(draft.call).map_err(|_| why),
        answer => answer,
    }
}

/// Like [`ask`], about a declaration of the draft.
pub fn ask_about<T>(
    draft: &Draft,
    symbol: &Symbol,
    question: impl Fn(&Analysis, &FilePosition) -> ServerResult<T>,
) -> ServerResult<T> {
    let as_before = || {
        let Some(file) = draft.files.get(symbol.path()).filter(|file| file.is_changed()) else {
            return Some(symbol.spot());
        };
        let document = draft.call.view.read(file.moved_from.as_ref().unwrap_or(symbol.path())).ok()?;
        let (outline, name) = (symbol::outline_of(draft.call, &document), symbol.declaration().name_span.range());
        let mut names = outline.declarations.iter().map(|declared| declared.name_span.range());
        let offset = names.find(|earlier| file.follow(earlier.clone()).as_ref() == Some(&name))?.start;
        Some(FilePosition { path: document.path, text: document.text, offset })
    };
    ask(draft, &draft.view(), |call| match call.view.overlay().is_empty() {
        true => question(call, &as_before().ok_or_else(|| ServerError::Absent("this call declares it".to_owned()))?),
        false => question(call, &symbol.spot()),
    })
}

/// Makes a server's edits, which may be for any text that a file has had in this draft.
pub fn perform(draft: &mut Draft, server: &str, operations: Vec<FileOperation>) -> Result<()> {
    for operation in operations {
        match operation {
            FileOperation::Edit { path, base, edit } => {
                let path = draft.current_path(&path);
                let splices = rebased(draft, server, &path, &base, &edit)?;
                draft.splice(&path, splices)?;
            }
            FileOperation::Create { path } if draft.file(&path)?.node.is_none() => {
                draft.create(&path, Text::default())?
            }
            FileOperation::Create { .. } => {}
            FileOperation::Move { from, to } => move_entry(draft, &from, &to)?,
            FileOperation::Delete { path } => draft.delete(&path)?,
        }
    }
    Ok(())
}

/// An edit's splices, where the draft's edits since `base` have left their places.
pub fn rebased(draft: &mut Draft, server: &str, path: &WorkPath, base: &Text, edit: &TextEdit) -> Result<Vec<Splice>> {
    draft.text(path)?;
    let file = draft.file(path)?;
    if file.edits_since(base).is_none() {
        return Err(Error::stale(format!("{server} worked on another text of {path} than it has now. Call again.")));
    }
    let follow = |splice: &Splice| {
        let range = file.follow_from(base, splice.range.clone()).ok_or_else(|| {
            let line = base.line_of(splice.range.start);
            Error::conflict(format!("an earlier edit changed {path}:{line}, which {server} edits too. Use two calls."))
        })?;
        Ok(Splice { range, text: splice.text.clone() })
    };
    edit.splices().iter().map(follow).collect()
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
