//! The edits that a language server works out: renames, moves and code actions.

use std::fs;

use pillion_syntax::Language;
use serde::Serialize;

use super::draft::Draft;
use super::operation::is_folder;
use crate::references::unseen_by;
use crate::reply::{Answer, clip, count};
use crate::servers::{self, Answered, CodeAction, FileOperation, Unanswered};
use crate::symbol::Symbol;
use crate::text::{Splice, TextEdit};
use crate::{Call, Error, Result, Text, WorkPath};

const MOST_FILES_MOVED: usize = 5_000;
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

/// `symbol` is as the workspace has it, before the call.
pub fn rename(draft: &mut Draft, symbol: &Symbol, new_name: &str) -> Result<()> {
    let (call, spot, new_name) = (draft.call, symbol.spot(), new_name.trim());
    if new_name.is_empty() || (new_name.contains([' ', '\t', '\n', '.', '/', '(']) && !new_name.starts_with('`')) {
        return Err(Error::usage(format!(
            "`{}` is not a name. Give the new name alone, without its owner.",
            clip(new_name, 60)
        )));
    }
    if new_name == symbol.declaration().name {
        return Ok(());
    }
    let by_hand = "A rename is exact or not made: `references` lists the uses, for `apply`.";
    let Answered { server, value: mut operations, doubt } =
        match servers::of(call).and_then(|it| it.rename(call, &spot, new_name)) {
            Err(Unanswered::Absent(why)) => return Err(Error::unavailable(format!("{why}. {by_hand}"))),
            answer => answer?,
        };
    if let Some(doubt) = doubt.or_else(|| operations.is_empty().then(|| format!("{server} found nothing to rename"))) {
        return Err(Error::unavailable(format!("{doubt}. {by_hand}")));
    }
    let (confirmed, unseen) = unseen_by(call, &spot, &operations);
    for sites in confirmed.chunk_by(|one, next| one.path == next.path) {
        let (path, base) = (sites[0].path.clone(), sites[0].text.clone());
        let splices = sites.iter().map(|site| Splice { range: site.range.clone(), text: new_name.to_owned() });
        operations.push(FileOperation::Edit { path, edit: TextEdit::new(&base, splices.collect())?, base });
    }
    draft.note_unseen(&unseen);
    draft.renamed.push((symbol.declaration().name.clone(), new_name.to_owned()));
    perform(draft, &server, operations)
}

pub fn move_path(draft: &mut Draft, from: &WorkPath, given: &str) -> Result<()> {
    let (call, to) = (draft.call, draft.call.workspace.root.resolve_entry(given)?);
    if is_folder(draft, &to) || (given.ends_with('/') && !is_folder(draft, from)) {
        return Err(Error::refused(format!(
            "{to} is a folder. Give the whole new path, such as {to}/{}.",
            from.file_name()
        )));
    }
    if to.is_within(from) {
        return Err(Error::usage(format!("{from} cannot move to {to}, which is itself or inside it.")));
    }
    let has_imports =
        is_folder(draft, from) || Language::of_path(from.as_str()).is_some_and(|it| !it.servers.is_empty());
    move_entry(draft, from, &to)?;
    if !has_imports {
        return Ok(());
    }
    let shortfall = match servers::of(call).and_then(|servers| servers.will_move(call, from, &to)) {
        Ok(Answered { server, value, doubt }) => {
            draft.notes.extend(value.is_empty().then(|| format!("{server} found no import to change for {from}")));
            perform(draft, &server, value)?;
            doubt
        }
        Err(not_ready @ Unanswered::NotReady(_)) => return Err(not_ready.into()),
        Err(reason) => Some(reason.to_string()),
    };
    if let Some(why) = shortfall {
        draft.cautions.push("imports may not have followed".to_owned());
        draft.notes.push(format!("imports of {from}: {why}"));
    }
    Ok(())
}

pub fn offers(call: &Call, path: &str, line: Option<usize>) -> Result<Offers> {
    let document = call.document(path)?;
    let Answered { server, value, doubt } = actions(call, &document.path, &document.text, line)?;
    let offer = |action: CodeAction| Offer { title: action.title, kind: action.kind, preferred: action.is_preferred };
    Ok(Offers { place: place(&document.path, line), server, doubt, actions: value.into_iter().map(offer).collect() })
}

/// `line` counts in the file as it was before the call.
pub fn apply_action(draft: &mut Draft, path: &WorkPath, line: Option<usize>, title: &str) -> Result<()> {
    let (call, text) = (draft.call, draft.call.document(path.as_str())?.text);
    let offered = actions(call, path, &text, line)?.value;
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
            let Answered { server, value, doubt } = servers::of(call)?.action_edits(call, action)?;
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

fn actions(call: &Call, path: &WorkPath, text: &Text, line: Option<usize>) -> Result<Answered<Vec<CodeAction>>> {
    let range = match line {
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
    };
    Ok(servers::of(call)?.code_actions(call, path, text, range)?)
}

fn place(path: &WorkPath, line: Option<usize>) -> String {
    line.map_or_else(|| path.to_string(), |line| format!("{path}:{line}"))
}

/// A server knows nothing of the call's earlier edits, so its own follow those.
pub fn perform(draft: &mut Draft, server: &str, operations: Vec<FileOperation>) -> Result<()> {
    for operation in operations {
        match operation {
            FileOperation::Edit { path, base, edit } => {
                let path = draft.new_path_of(&path).filter(|_| draft.files[&path].node.is_none()).unwrap_or(path);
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

fn rebased(draft: &mut Draft, server: &str, path: &WorkPath, base: &Text, edit: &TextEdit) -> Result<Vec<Splice>> {
    if draft.text(path)? == *base {
        return Ok(edit.splices().to_vec());
    }
    let file = draft.file(path)?;
    if file.origin() != Some(base) {
        return Err(Error::stale(format!("{server} worked on another text of {path} than it has now. Call again.")));
    }
    let follow = |splice: &Splice| {
        let range = file.follow(splice.range.clone()).ok_or_else(|| {
            let line = base.line_of(splice.range.start);
            Error::conflict(format!("an earlier edit changed {path}:{line}, which {server} edits too. Use two calls."))
        })?;
        Ok(Splice { range, text: splice.text.clone() })
    };
    edit.splices().iter().map(follow).collect()
}

/// Moves a file, or everything in a folder.
fn move_entry(draft: &mut Draft, from: &WorkPath, to: &WorkPath) -> Result<()> {
    if !is_folder(draft, from) {
        return draft.move_file(from, to);
    }
    let (mut folders, mut files) = (vec![from.clone()], Vec::new());
    while let Some(folder) = folders.pop() {
        let unreadable = |cause| Error::io(format_args!("read {folder}"), cause);
        for entry in fs::read_dir(draft.call.workspace.root.join(&folder)).map_err(unreadable)? {
            let name = entry.map_err(unreadable)?.file_name();
            let path = name.to_str().and_then(|name| folder.join(name)).ok_or_else(|| {
                Error::refused(format!("{folder} holds {}, which no tool touches. Move it in a shell.", name.display()))
            })?;
            if is_folder(draft, &path) { &mut folders } else { &mut files }.push(path);
        }
        if files.len() > MOST_FILES_MOVED {
            return Err(Error::limit(format!("{from} has over {MOST_FILES_MOVED} files. Move it in a shell.")));
        }
    }
    files.extend(draft.files.keys().filter(|path| path.is_within(from)).cloned());
    for file in files {
        let Some(new_path) = file.strip_folder(from).and_then(|rest| to.join(rest)) else { continue };
        if draft.file(&file)?.node.is_some() {
            draft.move_file(&file, &new_path)?;
        }
        draft.file(&file)?.emptied_folder = Some(from.clone());
    }
    Ok(())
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
