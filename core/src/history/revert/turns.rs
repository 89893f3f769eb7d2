//! `undo` and `redo`: reverts that go by an agent's turns. The log alone says which turns are undone.

use std::collections::BTreeSet;
use std::sync::Arc;

use pillion_journal::history::{Checkpoint, LogEntry, Past, Point};
use pillion_journal::undo::{Selection, Whose};
use pillion_protocol::tools::history::{Format, Redo, Reversal, Revert, Undo};
use pillion_workspace::revision::TurnStep;
use pillion_workspace::{Cause, Error, Result, Revision, WorkPath};

use super::{Outcome, Reverted};
use crate::Call;

const MAX_REVISIONS_SEARCHED: usize = 2_000;
pub(super) const UNDOING: &str = "the undoing of ";

pub fn undo(call: &Call, request: Undo) -> Result<Outcome> {
    let (past, own) = (call.past()?, call.caller.author());
    let (mut entries, checkpoints) = (standing(&past)?, past.checkpoints()?);
    entries.retain(|it| it.author.is_agent() && step_of(it).is_none() && (!own.is_agent() || it.author == own));
    let mut passed_over = Vec::new();
    while let Some(latest) = entries.first().cloned() {
        let turn = Checkpoint::turn_of(&checkpoints, &latest);
        let is_in_turn = |entry: &mut Arc<LogEntry>| match turn {
            Some(turn) => entry.author == turn.author && entry.revision > turn.revision,
            None => entry.revision == latest.revision,
        };
        let revisions = Vec::from_iter(entries.extract_if(.., is_in_turn).map(|entry| entry.revision));
        let (target, base) = match turn {
            Some(turn) => (format!("{}'s turn {}", turn.author, title(turn)), past.named(&turn.id)?),
            None => (format!("{}'s {}", latest.author, latest.revision), None),
        };
        let since = base.as_ref().map_or(latest.revision, |base| base.revision);
        let mut reverted = invert(call, &request.reversal, target, TurnStep::Undo(revisions), base)?;
        if !reverted.files.is_empty() || !reverted.left.is_empty() || !reverted.kept.is_empty() {
            let is_unknown = |entry: &LogEntry| entry.revision > since && matches!(entry.cause, Cause::Overlap { .. });
            let unknown = past.log(&WorkPath::default(), MAX_REVISIONS_SEARCHED, is_unknown)?;
            reverted.of_unknown_author = unknown.iter().map(|changes| changes[0].entry.revision).collect();
            return Ok(Outcome::Reverted(Reverted { passed_over, ..reverted }.into()));
        }
        passed_over.push(reverted.target);
    }
    Err(Error::not_found(
        "there is no turn of an agent to undo. `log` lists who changed what, and `revert` undoes any of it.",
    ))
}

pub fn redo(call: &Call, request: Redo) -> Result<Outcome> {
    let own = call.caller.author();
    let is_undo = |entry: &Arc<LogEntry>| {
        matches!(step_of(entry), Some(TurnStep::Undo(_))) && (!own.is_agent() || entry.author == own)
    };
    let undone = standing(&call.past()?)?.into_iter().find(is_undo);
    let undone =
        undone.ok_or_else(|| Error::not_found("there is no undone turn to redo. `log` lists what changed."))?;
    let target = format!("{UNDOING}{}", undone.cause.to_string().trim_start_matches("revert "));
    Ok(Outcome::Reverted(invert(call, &request.reversal, target, TurnStep::Redo(undone.revision), None)?.into()))
}

/// `c7 "Rename the cart"`.
pub fn title(turn: &Checkpoint) -> String {
    format!("{} \"{}\"", turn.id, prompt(turn))
}

pub fn prompt(turn: &Checkpoint) -> &str {
    turn.note.trim_start_matches("before: ")
}

/// The revisions that no `undo` or `redo` in force has inverted, the newest first.
fn standing(past: &Past) -> Result<Vec<Arc<LogEntry>>> {
    let is_relevant = |entry: &LogEntry| entry.author.is_agent() || step_of(entry).is_some();
    let (log, mut inverted) = (past.log(&WorkPath::default(), MAX_REVISIONS_SEARCHED, is_relevant)?, BTreeSet::new());
    let stands = |entry: &Arc<LogEntry>| {
        let stands = !inverted.contains(&entry.revision);
        inverted.extend(step_of(entry).filter(|_| stands).map(TurnStep::inverted).unwrap_or_default());
        stands
    };
    Ok(log.into_iter().map(|changes| changes[0].entry.clone()).filter(stands).collect())
}

fn invert(call: &Call, reversal: &Reversal, target: String, step: TurnStep, base: Option<Point>) -> Result<Reverted> {
    let (revisions, &Reversal { force, dry_run }) = (step.inverted(), reversal);
    let format = (!call.caller.author().is_agent()).then_some(Format::Git);
    let select = |past: &Past| {
        let before = Revision(revisions.first().map_or(1, |first| first.0 - 1));
        let base = base.clone().map_or_else(|| past.at(before), Ok)?;
        Ok(Selection { base, revisions: Some(revisions.clone()), whose: Whose::Everyones, places: Vec::new() })
    };
    let reverted = Reverted { target, only: true, turn: Some(step), ..Reverted::default() };
    let (checkpoint_id, scope, revisions, paths) = Default::default();
    reverted.run(call, &Revert { force, dry_run, format, only: true, checkpoint_id, scope, revisions, paths }, &select)
}

fn step_of(entry: &LogEntry) -> Option<&TurnStep> {
    if let Cause::Revert { turn, .. } = &entry.cause { turn.as_ref() } else { None }
}
