//! Takes hunks out of their files as one transaction, and tells their authors.

use std::collections::BTreeMap;
use std::sync::Arc;

use pillion_analysis::diagnostics::{Baseline, Delta};
use pillion_journal::history::Past;
use pillion_journal::review::Track;
use pillion_journal::{FileWrite, WriteGuard};
use pillion_workspace::content::FileContent;
use pillion_workspace::file_state::FileState;
use pillion_workspace::revision::TurnStep;
use pillion_workspace::words::{clip, count, first_of, some_of};
use pillion_workspace::{Author, Cause, Error, ErrorKind, Result, Revision, WorkPath};
use serde::Serialize;

use super::{Hunk, choose, describe_all, positions};
use crate::Call;
use crate::history::revert::{ATTEMPTS, is_worth_telling, text_changes};

#[derive(Default, Serialize)]
pub struct Undone {
    hunks: usize,
    revision: Revision,
    diagnostics: Option<Delta>,
}

pub fn undo(call: &Call, writer: &WriteGuard, names: &[String], reason: Option<&str>) -> Result<Undone> {
    let is_stale = |outcome: &Result<Undone>| outcome.as_ref().is_err_and(|error| error.kind == ErrorKind::Stale);
    let attempt = || attempt(call, writer, names, reason);
    std::iter::repeat_with(attempt).take(ATTEMPTS - 1).find(|outcome| !is_stale(outcome)).unwrap_or_else(attempt)
}

fn attempt(call: &Call, writer: &WriteGuard, names: &[String], reason: Option<&str>) -> Result<Undone> {
    call.workspace.sync();
    let (review, past) = (&call.services.journal.review, call.past()?);
    let pending = review.pending(&past)?;
    let chosen = choose(call, describe_all(&pending, &past.checkpoints()?), names)?;
    if chosen.is_empty() {
        return Ok(Undone { revision: past.now, ..Undone::default() });
    }
    let (mut steps, mut undone) = (Vec::new(), Vec::new());
    for (path, hunks) in &chosen {
        let mut track = Track::clone(&pending[path]);
        track.undo(&positions(hunks));
        steps.push(step(&past, path, [&pending[path], &track], hunks[0].revision)?);
        undone.push((path, track));
    }
    let deleted = Vec::from_iter(steps.iter().filter(|step| step.after.is_none()).map(|step| &step.path));
    let spared = pillion_journal::undo::not_known_new(&past, &deleted)?;
    if !spared.is_empty() {
        let files = some_of(spared.iter().map(|it| format!("{} ({})", it.path, it.reason)));
        return Err(Error::refused(format!(
            "nothing was undone: it would delete what may be the only copy of {files}. Keep that, or move it back yourself."
        )));
    }
    let (changes, total) = (text_changes(&steps), chosen.values().map(Vec::len).sum());
    let baseline = Baseline::take(call, changes.clone(), &[]);
    let summary = format!("revert {} in {}", count(total, "hunk"), first_of(3, chosen.keys()));
    let revision = writer.commit(call, Cause::Revert { summary, turn: Some(TurnStep::Undo(Vec::new())) }, &steps)?;
    // A diff of the undo could match equal lines otherwise than the hunks did.
    review.decide(&call.past()?, |tracks| {
        for (path, track) in undone {
            if tracks.get(path).is_none_or(|found| found.text() == track.text()) {
                tracks.insert(path.clone(), Arc::new(track));
            }
        }
        Ok(())
    })?;
    tell_authors(call, chosen.values().flatten(), revision, reason)?;
    let delta = baseline.after_write(call, changes);
    let diagnostics = Some(delta).filter(is_worth_telling);
    Ok(Undone { hunks: total, revision, diagnostics })
}

/// A deleted file comes back with the encoding and mode that it had before `revision`.
fn step(past: &Past, path: &WorkPath, [before, after]: [&Track; 2], revision: Revision) -> Result<FileWrite> {
    let changing = || Error::stale(format!("{path} keeps changing. Call again when it has settled."));
    let seen = FileState::read_displaced(&past.workspace, path).map_err(|_| changing())?;
    if seen.text().as_deref() != before.text() {
        return Err(changing());
    }
    let model = match seen.node() {
        None => past.node_at(path, Revision(revision.0 - 1))?.ok().flatten(),
        node => node,
    };
    let encode = |text: &str| match &model {
        None => Ok(FileContent::of_text(text.into())),
        Some(model) => model
            .with_text(text.into())
            .map_err(|character| Error::conflict(format!("{path} is now in an encoding that lacks `{character}`."))),
    };
    let after = after.text().map(encode).transpose()?;
    seen.check_writable(path, after.as_ref())?;
    Ok(FileWrite { path: path.clone(), seen, after, emptied_folder: Some(WorkPath::default()) })
}

fn tell_authors<'a>(
    call: &Call,
    hunks: impl Iterator<Item = &'a Hunk>,
    revision: Revision,
    reason: Option<&str>,
) -> Result<()> {
    let mut places = BTreeMap::<&Author, Vec<String>>::new();
    for hunk in hunks.filter(|hunk| hunk.author.is_agent()) {
        let symbol = hunk.symbol.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        places.entry(&hunk.author).or_default().push(hunk.place() + &symbol);
    }
    let reason =
        reason.map(str::trim).filter(|it| !it.is_empty()).map(|it| format!(", because: \"{}\"", clip(it, 500)));
    places.into_iter().try_for_each(|(agent, places)| {
        let (places, reason) = (some_of(places), reason.as_deref().unwrap_or_default());
        let notice =
            format!("the person undid your change at {places} in {revision}{reason}. Read before you edit again.");
        call.services.journal.review.tell(agent, &notice)
    })
}

impl Undone {
    pub fn text(&self, pending: &str) -> String {
        let verdict = self.diagnostics.as_ref().map(|delta| format!("; {}", delta.verdict())).unwrap_or_default();
        let errors = self.diagnostics.as_ref().map(Delta::text).unwrap_or_default();
        match self.hunks {
            0 => pending.to_owned(),
            hunks => format!("undid {}{verdict}; `redo` brings that back; {pending}\n{errors}", count(hunks, "hunk")),
        }
    }
}
