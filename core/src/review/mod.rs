//! `review`: lists the agents' unreviewed hunks, and lets a person keep or undo them.

mod undo;

use std::collections::BTreeMap;
use std::sync::Arc;

use pillion_journal::history::Checkpoint;
use pillion_journal::review::{Track, Tracks, Writer};
use pillion_protocol::tools::history::Review;
use pillion_workspace::text::diff;
use pillion_workspace::words::{clip, count, line_span};
use pillion_workspace::{Author, Error, Result, Revision, Text, WorkPath};
use serde::{Deserialize, Serialize};

use crate::Call;
use crate::history::revert::turns;
use crate::reply::Answer;

const LISTED_HUNKS: usize = 200;
const CONTEXT_LINES: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hunk {
    pub id: String,
    pub path: WorkPath,
    /// From 1. Where lines were only removed, the one that follows them.
    pub line: usize,
    pub added: usize,
    pub removed: usize,
    pub author: Author,
    pub revision: Revision,
    pub cause: String,
    pub turn: Option<Turn>,
    pub symbol: Option<String>,
    pub old: String,
    pub new: String,
    /// A few lines on each side.
    pub above: String,
    pub below: String,
    /// Among its track's hunks.
    #[serde(skip)]
    position: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Turn {
    pub id: String,
    pub prompt: String,
}

#[derive(Default, Serialize)]
pub struct Reviewed {
    kept: usize,
    undone: Option<undo::Undone>,
    /// Those that are still pending.
    hunks: Vec<Hunk>,
}

pub fn review(call: &Call, Review { path, keep, undo, reason }: Review) -> Result<Reviewed> {
    let (journal, mut reply) = (&call.services.journal, Reviewed::default());
    let folder = call.path(path.as_deref().unwrap_or("."))?;
    follow_ignored(call)?;
    if !keep.is_empty() || !undo.is_empty() {
        if call.caller.author().is_agent() {
            return Err(Error::refused("only the person keeps or undoes hunks. `revert` undoes your own changes."));
        }
        if !keep.is_empty() && !undo.is_empty() {
            return Err(Error::usage("pass `keep` or `undo`, not both."));
        }
        let writer = journal.write(call)?;
        match keep.is_empty() {
            true => reply.undone = Some(undo::undo(call, &writer, &undo, reason.as_deref())?),
            false => reply.kept = keep_hunks(call, &keep)?,
        }
    }
    let past = call.past()?;
    let mut tracks = journal.review.pending(&past)?;
    tracks.retain(|path, _| path.is_within(&folder));
    Ok(Reviewed { hunks: describe_all(&tracks, &past.checkpoints()?), ..reply })
}

/// The log has only Pillion's own writes to an ignored file.
fn follow_ignored(call: &Call) -> Result<()> {
    let (review, past) = (&call.services.journal.review, call.past()?);
    let ignored = review.pending(&past)?.into_iter().filter(|(path, _)| call.workspace.files.entry(path).is_none());
    for (path, track) in ignored {
        let text = call.workspace.try_read(&path).ok().map(|document| document.text);
        if text.as_deref() != track.text() {
            let advance = |track: &mut Arc<Track>| Arc::make_mut(track).advance(text.as_deref(), Writer::Person);
            review.decide(&past, |tracks| Ok(tracks.get_mut(&path).map(advance)))?;
        }
    }
    Ok(())
}

fn keep_hunks(call: &Call, names: &[String]) -> Result<usize> {
    call.workspace.sync();
    let past = call.past()?;
    call.services.journal.review.decide(&past, |tracks| {
        let chosen = choose(call, describe_all(tracks, &past.checkpoints()?), names)?;
        for (path, track) in tracks {
            chosen.get(path).inspect(|hunks| Arc::make_mut(track).keep(&positions(hunks)));
        }
        Ok(chosen.values().map(Vec::len).sum())
    })
}

fn positions(hunks: &[Hunk]) -> Vec<usize> {
    hunks.iter().map(|hunk| hunk.position).collect()
}

/// Fails unless each name stands for some hunk.
fn choose(call: &Call, hunks: Vec<Hunk>, names: &[String]) -> Result<BTreeMap<WorkPath, Vec<Hunk>>> {
    let by_id = BTreeMap::from_iter(hunks.iter().enumerate().map(|(index, hunk)| (&hunk.id, index)));
    let mut is_chosen = vec![false; hunks.len()];
    for name in names {
        let find = || {
            let place = call.path(name).ok().filter(|_| !name.trim().is_empty());
            let is_named = |Hunk { path, turn, revision, .. }: &Hunk| {
                name == "all"
                    || turn.as_ref().is_some_and(|turn| turn.id == *name)
                    || revision.to_string() == *name
                    || place.as_ref().is_some_and(|place| path.is_within(place))
            };
            Vec::from_iter((0..hunks.len()).filter(|index| is_named(&hunks[*index])))
        };
        let found = by_id.get(name).map_or_else(find, |index| vec![*index]);
        if found.is_empty() && name != "all" {
            return Err(Error::conflict(format!(
                "nothing was kept or undone: `{}` has changed, is already reviewed, or names no hunk. `pillion review` lists those pending.",
                clip(name, 80)
            )));
        }
        found.into_iter().for_each(|index| is_chosen[index] = true);
    }
    let mut chosen = BTreeMap::<_, Vec<_>>::new();
    for (hunk, _) in hunks.into_iter().zip(is_chosen).filter(|(_, is_chosen)| *is_chosen) {
        chosen.entry(hunk.path.clone()).or_default().push(hunk);
    }
    Ok(chosen)
}

fn describe_all(tracks: &Tracks, checkpoints: &[Checkpoint]) -> Vec<Hunk> {
    tracks.iter().flat_map(|(path, track)| describe(path, track, checkpoints)).collect()
}

pub fn describe(path: &WorkPath, track: &Track, checkpoints: &[Checkpoint]) -> Vec<Hunk> {
    let text = Text::from(track.text().unwrap_or_default());
    let lines = diff::lines(&text);
    let (outline, mut found) = (pillion_syntax::outline(path.as_str(), &text), Vec::new());
    for (position, (hunk, (id, new))) in track.hunks.iter().zip(track.identify(path)).enumerate() {
        let origin = &hunk.origin;
        let line = hunk.lines.start + 1;
        let offset = text.line_range(line, line).start + new.len() - new.trim_start().len();
        found.push(Hunk {
            id,
            path: path.clone(),
            line,
            added: hunk.lines.len(),
            removed: hunk.old.lines().count(),
            author: origin.author.clone(),
            revision: origin.revision,
            cause: origin.cause.to_string(),
            turn: Checkpoint::turn_of(checkpoints, origin)
                .map(|turn| Turn { id: turn.id.clone(), prompt: turns::prompt(turn).to_owned() }),
            symbol: outline
                .enclosing(offset as u32)
                .map(|index| outline.declarations[index as usize].qualified.clone()),
            old: hunk.old.clone(),
            new,
            above: lines[hunk.lines.start.saturating_sub(CONTEXT_LINES)..hunk.lines.start].concat(),
            below: lines[hunk.lines.end..lines.len().min(hunk.lines.end + CONTEXT_LINES)].concat(),
            position,
        });
    }
    found
}

impl Hunk {
    /// `cart.go:12-14`.
    pub fn place(&self) -> String {
        format!("{}:{}", self.path, line_span(self.line as u64, (self.line + self.added.max(1) - 1) as u64))
    }

    /// Who changed it, how, and on which prompt.
    pub fn source(&self) -> String {
        let turn = self.turn.as_ref().map(|Turn { id, prompt }| format!(", in turn {id} \"{prompt}\""));
        format!("{}: {}{}", self.author, self.cause, turn.unwrap_or_default())
    }
}

impl Answer for Reviewed {
    fn text(&self) -> String {
        let files = self.hunks.chunk_by(|one, next| one.path == next.path).count();
        let pending = match self.hunks.len() {
            0 => "nothing to review".to_owned(),
            hunks => format!("{} to review in {}", count(hunks, "hunk"), count(files, "file")),
        };
        if let Some(undone) = &self.undone {
            return undone.text(&pending);
        }
        if self.kept > 0 {
            return format!("kept {}; {pending}", count(self.kept, "hunk"));
        }
        let line = |hunk @ Hunk { id, added, removed, symbol, .. }: &Hunk| {
            let symbol = symbol.as_ref().map(|name| format!(" {name}")).unwrap_or_default();
            format!("{id} {}{symbol} +{added} -{removed} · {}", hunk.place(), hunk.source())
        };
        let rest = self.hunks.len().checked_sub(LISTED_HUNKS).filter(|rest| *rest > 0);
        let lines = [pending].into_iter().chain(self.hunks.iter().take(LISTED_HUNKS).map(line));
        Vec::from_iter(lines.chain(rest.map(|rest| format!("… {rest} more; narrow it with `path`")))).join("\n")
    }
}
