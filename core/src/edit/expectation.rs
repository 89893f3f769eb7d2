//! Refuses an edit that was made for an older text, and shows what happened since.

use pillion_journal::history::Past;
use pillion_workspace::node::Node;
use pillion_workspace::text::diff::unified;
use pillion_workspace::words::clip;
use pillion_workspace::{Author, ChangeKind, Error, Result, Revision, Text, WorkPath};

use super::draft::Draft;

const FILES_SHOWN: usize = 3;
const LINES_SHOWN: usize = 30;

/// Only the files that the draft has read count.
pub fn check_revision(draft: &mut Draft, expected: Revision) -> Result<()> {
    let workspace = &draft.call.workspace;
    let mut writing = workspace.writing();
    let is_ignored = |path: &WorkPath| workspace.files.stamp_of_file_or_link(path).is_none();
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
    let past = Past::at(draft.call, &mut writing, expected)?;
    let mut changed = Vec::new();
    for (path, file) in &draft.files {
        let (then, now, authors) = (past.node(path), file.seen.node(), past.authors_of(path));
        let text = |node: &Option<Node>| node.as_ref().and_then(Node::text).cloned();
        let is_same = |then: &Option<Node>| *then == now || (text(then).is_some() && text(then) == text(&now));
        if then.as_ref().map_or(authors.is_empty() && past.changes.is_some(), is_same) {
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
