//! Refuses an edit that was made for an older text, and shows what happened since.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use pillion_journal::history::comparison::{authors_of, by_path};
use pillion_workspace::content::FileContent;
use pillion_workspace::text::diff::{Hunk, hunks, unified, with_hunks};
use pillion_workspace::words::{clip, first_of};
use pillion_workspace::{Author, Change, ChangeKind, Error, Result, Revision, Text, WorkPath};

use super::draft::Draft;
use crate::Call;

const FILES_SHOWN: usize = 3;
const LINES_SHOWN: usize = 30;

/// Only the files that the draft has read count.
pub fn check_revision(draft: &mut Draft, expected: Revision) -> Result<()> {
    let workspace = &draft.call.workspace;
    let is_ignored = |path: &WorkPath| workspace.files.entry(path).is_none();
    let unwatched = draft.files.iter().filter(|(path, file)| file.seen.disk.is_some() && is_ignored(path));
    let note =
        |(path, _)| format!("revisions do not follow outside changes to the ignored {path}; `expectedDigest` does");
    draft.notes.extend(unwatched.map(note));
    let touches = |(path, kind): &(WorkPath, ChangeKind)| {
        draft.files.contains_key(path) && !matches!(kind, ChangeKind::Ignored | ChangeKind::Unignored)
    };
    let since = workspace.changes_since(expected);
    if since.is_some_and(|changes| !changes.iter().any(|change| change.files.iter().any(touches))) {
        return Ok(());
    }
    let past = draft.call.past()?;
    let mut changes = by_path(past.changes(past.at(expected)?.revision, past.now)?, &WorkPath::default());
    let mut changed = Vec::new();
    for (path, file) in &draft.files {
        let Some(changes) = changes.remove(path) else { continue };
        let (then, now, authors) = (past.node_at(path, expected)?.ok(), file.seen.node(), authors_of(&changes));
        let text = |node: &Option<FileContent>| node.as_ref().and_then(FileContent::text).cloned();
        let is_same = |then: &Option<FileContent>| *then == now || (text(then).is_some() && text(then) == text(&now));
        if then.as_ref().map_or(authors.is_empty(), is_same) {
            continue;
        }
        let authors = authors.iter().map(Author::to_string).collect::<Vec<_>>().join(", ");
        let how = match then {
            Some(then) => difference(&text(&then).unwrap_or_default(), &text(&now).unwrap_or_default()),
            None => "(its earlier text was not kept)".to_owned(),
        };
        changed
            .push((path.as_str(), format!("{path}{}{authors}:\n{how}", if authors.is_empty() { "" } else { ", by " })));
    }
    if changed.is_empty() {
        return Ok(());
    }
    let (paths, details): (Vec<&str>, Vec<String>) = changed.into_iter().unzip();
    let now = workspace.revision();
    Err(Error::stale(format!(
        "nothing written: {} changed since {expected}. If the edit still fits, call again with {now}.\n{}",
        clip(&paths.join(", "), 400),
        details[..details.len().min(FILES_SHOWN)].join("\n")
    )))
}

/// Refuses to overwrite a change that was made after the caller's read. The refusal shows it, so a repeat goes through.
pub fn check_unseen(draft: &Draft) -> Result<()> {
    let refusals = draft.files.iter().filter(|(_, file)| file.is_overwritten).filter_map(|(path, file)| {
        let path = draft.earlier_path(path);
        let (now, after) = (draft.files[path].seen.text()?, file.text().cloned().unwrap_or_default());
        let own = LazyCell::new(|| hunks(&now, &after));
        show_unseen(draft.call, path, &now, |unseen| {
            own.iter().any(|own| match unseen.new.is_empty() {
                true => !own.new.is_empty() && (own.old.start..=own.old.end).contains(&unseen.new.start),
                false => own.old.start.max(unseen.new.start) < own.old.end.min(unseen.new.end),
            })
        })
    });
    match refusals.take(FILES_SHOWN).collect::<Vec<_>>().join("\n") {
        none if none.is_empty() => Ok(()),
        changes => Err(Error::conflict(format!(
            "nothing written: it would overwrite a change made since you read that text. Keep the change in your edit, \
             or repeat the call to drop it.\n{changes}"
        ))),
    }
}

/// Refuses line numbers, up to `last`, that have moved since the caller's read.
pub fn check_numbering(draft: &mut Draft, path: &WorkPath, last: usize) -> Result<()> {
    let path = &draft.earlier_path(path).clone();
    let Some(now) = draft.file(path)?.seen.text() else { return Ok(()) };
    let knowledge = draft.call.services.awareness.of(draft.call);
    // Whoever has read those lines since knows their numbers.
    if knowledge.has_numbers(path, &now) {
        return Ok(());
    }
    match show_unseen(draft.call, path, &now, |hunk| hunk.old.len() != hunk.new.len() && hunk.old.start < last) {
        None => Ok(()),
        Some(changes) => Err(Error::conflict(format!(
            "nothing written: those lines have moved since you read them. Call again with their numbers now.\n{changes}"
        ))),
    }
}

pub fn note_written(draft: &Draft, revision: Revision) {
    let knowledge = draft.call.services.awareness.of(draft.call);
    knowledge.moved(draft.files.iter().filter_map(|(path, file)| Some((file.moved_from.as_ref()?, path))));
    for (path, file) in draft.files.iter().filter(|(_, file)| file.is_changed() && file.node.is_some()) {
        // The command line is shared by people and scripts, so what it wrote says nothing of its next user.
        let is_authored = draft.call.caller.author().is_agent() && (file.is_overwritten || file.seen.disk.is_none());
        if is_authored || knowledge.belief(path).is_some() {
            let before = draft.files[draft.earlier_path(path)].seen.text();
            let [before, after] = [before, file.text().cloned()].map(Option::unwrap_or_default);
            knowledge.wrote(path, &before, &after, revision);
        }
    }
}

/// Who changed a file behind the caller's back and how, if any of those hunks `matters`.
fn show_unseen(call: &Call, path: &WorkPath, now: &Text, matters: impl Fn(&Hunk) -> bool) -> Option<String> {
    let knowledge = call.services.awareness.of(call);
    let belief = knowledge.belief(path).filter(|belief| belief.text != *now)?;
    let then = now.ending_alike(&belief.text);
    let mut unseen = hunks(&then, now);
    unseen.retain(matters);
    let changes = (!unseen.is_empty()).then(|| call.workspace.changes_since(belief.revision))?.unwrap_or_default();
    let is_its_path = |changed: &WorkPath| changed == path || belief.other_paths.contains(changed);
    let is_changed = |change: &Change| change.files.iter().any(|(changed, _)| is_its_path(changed));
    let mut authors = BTreeSet::from_iter(changes.into_iter().filter(is_changed).map(|change| change.author));
    if authors.remove(&call.caller.author()) && authors.is_empty() {
        return None;
    }
    knowledge.told(path, with_hunks(&then, now, &unseen), now, call.workspace.revision());
    let by = if authors.is_empty() { String::new() } else { format!(", by {}", first_of(3, authors)) };
    let others: Vec<Hunk> = hunks(&then, now).into_iter().filter(|hunk| !unseen.contains(hunk)).collect();
    Some(format!("{path}{by}:\n{}", difference(&with_hunks(&then, now, &others), now)))
}

/// The digest is of the text before the call, as reads show it.
pub fn check_digest(draft: &mut Draft, path: &WorkPath, expected: &str) -> Result<()> {
    let expected = expected.trim().trim_start_matches('#').to_ascii_lowercase();
    if expected.len() < 8 || !expected.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Error::usage("`expectedDigest` takes the eight hex digits that a read shows after `#`."));
    }
    let file = draft.file(path)?;
    match file.origin().cloned().or_else(|| file.seen.text()).map(|text| text.digest()) {
        Some(digest) if digest.to_string().starts_with(&expected) => Ok(()),
        Some(digest) => Err(Error::stale(format!(
            "nothing written: {path} has changed, from digest #{} to #{}. Read it again.",
            &expected[..8],
            digest.short()
        ))),
        None => Err(Error::stale(format!("nothing written: {path} is no text file now, so it has no digest."))),
    }
}

fn difference(then: &Text, now: &Text) -> String {
    let diff = unified(then, now, 1).concat();
    let cut = (diff.lines().count() > LINES_SHOWN).then(|| "… `diff` shows the rest".into());
    diff.lines().take(LINES_SHOWN).map(|line| clip(line, 200)).chain(cut).collect::<Vec<_>>().join("\n")
}
