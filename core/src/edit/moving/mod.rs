//! Moves a file or a folder, and has the imports follow.

pub mod javascript;
mod mentions;
pub mod python;
pub mod survey;

use std::path::Path;

use pillion_analysis::Analysis;
use pillion_syntax::{Family, Language};
use pillion_workspace::servers::{ServerError, ServerReply};
use pillion_workspace::text::Splice;
use pillion_workspace::words::{clip, count, some_of};
use pillion_workspace::{Document, Error, Result, WorkPath};
use survey::{Stale, Survey, is_followed};

use super::draft::{Draft, PLACES_SHOWN};
use super::refactor::{ask, perform};

pub fn move_path(draft: &mut Draft, from: &WorkPath, given: &str) -> Result<()> {
    let to = draft.call.workspace.root.resolve_entry(given)?;
    let respelled = || from.parent()?.join(Path::new(given).file_name()?.to_str()?).filter(|new| new != from);
    let (respelled, is_taken) = ((to == *from).then(respelled).flatten(), to != *from && draft.is_folder(&to));
    let to = respelled.unwrap_or(to);
    if is_taken || (given.ends_with('/') && !draft.is_folder(from)) {
        return Err(Error::refused(format!(
            "{to} is a folder. Give the whole new path, such as {to}/{}.",
            from.file_name()
        )));
    }
    if to.is_within(from) {
        return Err(Error::usage(format!("{from} cannot move to {to}, which is itself or inside it.")));
    }
    let before = draft.view();
    draft.move_entry(from, &to)?;
    let after = draft.view();
    let vacated = draft.files.keys().filter(|path| path.is_within(from));
    let moved: Vec<Document> = vacated.filter_map(|path| before.view.try_read(path).ok()).collect();
    let (stale, unsearched) = Survey { before: &before, after: &after, from, to: &to }.run(&moved)?;

    let languages = moved.iter().filter_map(|document| Language::of_file(document.path.as_str(), &document.text));
    let (served, unserved): (Vec<&Language>, Vec<_>) = languages.partition(|language| !language.servers.is_empty());
    let needs_server = !served.iter().all(|language| is_followed(language));
    let mut shortfall = if served.is_empty() { None } else { ask_server(draft, &before, from, &to, needs_server)? };
    if let Some(language) = unserved.iter().find(|it| it.family != Family::Prose && !is_followed(it)) {
        shortfall.get_or_insert(format!("no server follows those of {}", language.name));
    }
    if !unsearched.is_empty() {
        shortfall.get_or_insert(format!("not searched: {}", some_of(unsearched)));
    }
    if let Some(why) = shortfall {
        draft.cautions.push("imports may not have followed".to_owned());
        draft.notes.push(format!("imports of {from}: {why}"));
    }
    mend(draft, stale, from, &to)
}

/// Says why imports may not have followed, where only the server could have them follow.
fn ask_server(
    draft: &mut Draft,
    before: &Analysis,
    from: &WorkPath,
    to: &WorkPath,
    is_needed: bool,
) -> Result<Option<String>> {
    match ask(draft, before, |call| call.servers()?.will_move(call, from, to)) {
        Ok(ServerReply { server, value, doubt }) if is_needed || doubt.is_none() => {
            let is_idle = is_needed && value.is_empty();
            draft.notes.extend(is_idle.then(|| format!("{server} found no import to change for {from}")));
            perform(draft, &server, value)?;
            Ok(doubt)
        }
        Err(not_ready @ (ServerError::NotReady(_) | ServerError::Preempted(_))) if is_needed => Err(not_ready.into()),
        Err(reason) if is_needed => Ok(Some(reason.to_string())),
        _ => Ok(None),
    }
}

/// Rewrites the places that the server left as they were, and names those that cannot be.
fn mend(draft: &mut Draft, stale: Vec<Stale>, from: &WorkPath, to: &WorkPath) -> Result<()> {
    let mut left = Vec::new();
    for Stale { path, text, range, remedy } in stale {
        let path = path.moved(from, to);
        // An edit right beside the place is one of it.
        let wider = range.start.saturating_sub(1)..text.len().min(range.end + 1);
        let follow = |draft: &Draft, range| match draft.files.get(&path) {
            Some(file) => file.follow_from(&text, range),
            None => Some(range),
        };
        if follow(draft, wider).is_none() {
            continue;
        }
        let moved = |splice: Splice| Some(Splice { range: follow(draft, splice.range)?, text: splice.text });
        match remedy.and_then(|splices| splices.into_iter().map(moved).collect::<Option<Vec<_>>>()) {
            Some(_) if draft.file(&path)?.edits_since(&text).is_none() => {
                return Err(Error::stale(format!("{path} changed during the move. Call again.")));
            }
            Some(splices) => draft.splice(&path, splices)?,
            None => {
                let line = text.line_of(range.start);
                left.push(format!("\n {path}:{line} {}", clip(text.line(line).trim(), 120)));
            }
        }
    }
    left.dedup();
    if !left.is_empty() {
        let places = count(left.len(), "place");
        let more =
            left.len().checked_sub(PLACES_SHOWN).filter(|more| *more > 0).map(|more| format!("\n … {more} more"));
        left.truncate(PLACES_SHOWN);
        draft.cautions.push(format!("{places} did not follow the move"));
        draft.notes.push(format!("not changed, and may be wrong now:{}{}", left.concat(), more.unwrap_or_default()));
    }
    Ok(())
}
