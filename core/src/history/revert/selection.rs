//! What a revert's arguments select, and what its caller may undo unasked.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use pillion_journal::history::Past;
use pillion_journal::history::comparison::{authors_of, point};
use pillion_journal::undo::{Plan, Selection, Whose};
use pillion_protocol::tools::history::{Revert, RevertScope};
use pillion_workspace::words::some_of;
use pillion_workspace::{Author, Cause, Error, Result, Revision, WorkPath, pattern};

use crate::Call;

/// `names` are the revisions to pick out, or else the one point to go back to.
pub fn select(call: &Call, past: &Past, request: &Revert, names: &[&str], picks: bool) -> Result<Selection> {
    let revisions = picks.then(|| picked(past, names)).transpose()?;
    let base = match revisions.as_ref().and_then(BTreeSet::first) {
        Some(first) => past.at(Revision(first.0 - 1))?,
        None => point(past, names[0])?,
    };
    let whose = match (request.scope, call.caller.author()) {
        (Some(RevertScope::All), _) => Whose::Everyones,
        (_, own @ Author::Agent { .. }) => Whose::Own(own),
        _ => Whose::Callers,
    };
    let places = request.paths.iter().map(|path| place(call, path)).collect::<Result<_>>()?;
    let selection = Selection { base, revisions, whose, places };
    for (path, _) in
        selection.places.iter().filter(|(path, _)| call.workspace.root.join(path).symlink_metadata().is_err())
    {
        if past.log(path, 1, |_| true)?.is_empty() {
            return Err(call.missing(path));
        }
    }
    // Whoever names a revision expects it to go.
    for name in names.iter().filter(|name| picks && !name.contains("..")) {
        let revision = point(past, name)?.revision;
        let changes = past.changes(Revision(revision.0 - 1), revision)?;
        if changes.iter().any(|change| change.is_shown()) && !changes.iter().any(|change| selection.takes(change)) {
            let authors = some_of(authors_of(&changes));
            return Err(Error::refused(format!(
                "nothing reverted: {revision} is by {authors}. To undo it, pass scope `all`."
            )));
        }
    }
    Ok(selection)
}

fn picked(past: &Past, names: &[&str]) -> Result<BTreeSet<Revision>> {
    let mut revisions = BTreeSet::new();
    for name in names {
        let (after, last) = match name.split_once("..") {
            Some((after, "")) => (point(past, after)?.revision, past.now),
            Some((after, last)) => (point(past, after)?.revision, point(past, last)?.revision),
            None => match point(past, name)? {
                point if point.is_checkpoint || point.revision == Revision(1) => {
                    return Err(Error::usage("`only` takes the revision that an edit made: r8 for `r7 → r8`."));
                }
                point => (Revision(point.revision.0 - 1), point.revision),
            },
        };
        if after >= last {
            return Err(Error::usage(format!("`{name}` holds no revision. Put the earlier one first.")));
        }
        revisions.extend((after.0 + 1..=last.0).map(Revision));
    }
    Ok(revisions)
}

fn place(call: &Call, text: &str) -> Result<(WorkPath, Option<RangeInclusive<usize>>)> {
    let root = &call.workspace.root;
    let is_file = root.resolve_entry(text).is_ok_and(|path| root.join(&path).exists());
    match pattern!(r"^(.+):([0-9]{1,9})(?:-([0-9]{1,9}))?$").captures(text).filter(|_| !is_file) {
        Some(parts) => {
            let [first, last] = [2, 3].map(|index| parts.get(index).and_then(|number| number.as_str().parse().ok()));
            Ok((root.resolve_entry(&parts[1])?, first.map(|first| first..=last.unwrap_or(first))))
        }
        None => Ok((root.resolve_entry(text).or_else(|_| call.path(text))?, None)),
    }
}

/// Refuses what only `force` allows.
pub fn check_consent(call: &Call, selection: &Selection, plan: &Plan) -> Result<()> {
    let (now, own) = (call.services.journal.history.head(), call.caller.author());
    let is_by_moment = selection.base.is_checkpoint || selection.is_whole();
    let written = plan.undone.iter().filter(|change| change.row.is_written).map(|change| &change.entry.head);
    let mut reasons = Vec::new();
    if let Some(then) = written.chain(is_by_moment.then_some(&selection.base.head)).find(|then| **then != now) {
        let [then, now] = [then, &now].map(|head| head.as_deref().map_or("no commit", |commit| &commit[..8]));
        reasons.push(format!("HEAD has moved from {then} to {now}, and git itself would stay where it is"));
    }
    if own.is_agent() {
        let connected: Vec<Author> = call.workspace.callers().iter().map(|caller| caller.author()).collect();
        let is_rival = |author: &Author| author.is_agent() && *author != own && connected.contains(author);
        let rivals = plan.undone.iter().filter(|change| is_rival(change.author()));
        let rivals = BTreeSet::from_iter(rivals.map(|change| (change.entry.revision, change.author())));
        if !rivals.is_empty() {
            let rivals = some_of(rivals.iter().map(|(revision, author)| format!("{revision} by {author}")));
            reasons.push(format!("it would undo {rivals}, still connected; `only` or `paths` can spare that"));
        }
        let saved = plan.undone.iter().filter(|change| change.entry.cause == Cause::Save);
        let saved = some_of(BTreeSet::from_iter(saved.map(|change| &change.path)));
        if !saved.is_empty() {
            reasons.push(format!("it would undo what the person saved in {saved}; `paths` can spare that"));
        }
    }
    match reasons.is_empty() {
        true => Ok(()),
        false => {
            Err(Error::refused(format!("nothing reverted: {}. To go ahead, pass `force`.", reasons.join(", and "))))
        }
    }
}
