//! `free_frame` and `pillion reset`. Neither loses anything: a symbol is in its file, and a note is in swap.

use std::time::Instant;

use pillion_protocol::tools::memory::FreeFrame;
use pillion_workspace::words::{count, some_of};
use pillion_workspace::{Error, Result};
use serde::Serialize;

use super::frames::{Frame, FrameKind, Frames, Occupancy, share};
use crate::Call;
use crate::reply::Answer;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Freed {
    freed: Vec<Frame>,
    working_set: Occupancy,
}

/// Frees every frame, or the least recently used ones that make up `purgeTargetRatio` of the working set.
pub fn reset(call: &Call, all: bool) -> Result<Freed> {
    let ratio = call.workspace.project()?.memory.purge_target_ratio;
    free(call, |frames| {
        Ok(if all { frames.free(|_| true) } else { frames.free_down_to(share(frames.tokens(), 1.0 - ratio), |_| true) })
    })
}

pub fn free_frame(call: &Call, request: FreeFrame) -> Result<Freed> {
    match (request.id.as_deref().map(str::trim).filter(|id| !id.is_empty()), request.all) {
        (None, true) => reset(call, true),
        (Some(id), false) => free(call, |frames| {
            let id = full_id(frames, id)?;
            Ok(frames.free(|frame| frame.id == id))
        }),
        _ => Err(Error::usage("give either the `id` of a frame, or `all`.")),
    }
}

impl Answer for Freed {
    fn text(&self) -> String {
        let tokens: usize = self.freed.iter().map(|frame| frame.tokens).sum();
        let notes = self.freed.iter().filter(|frame| frame.kind == FrameKind::Note);
        let notes: Vec<String> = notes.map(|note| note.id.clone()).collect();
        let kept = if notes.is_empty() { String::new() } else { format!("; still in swap: {}", some_of(&notes)) };
        format!("freed {}, {}{kept}\n{}", count(self.freed.len(), "frame"), count(tokens, "token"), self.working_set)
    }
}

fn free(call: &Call, choose: impl FnOnce(&mut Frames) -> Result<Vec<Frame>>) -> Result<Freed> {
    let (project, memory) = (call.workspace.project()?, &call.services.memory);
    let frames = &mut memory.0.lock().frames;
    Ok(Freed { freed: choose(frames)?, working_set: frames.settle(&project.memory, Instant::now()) })
}

/// The end of a symbol's id will do where only one frame has it.
fn full_id(frames: &Frames, given: &str) -> Result<String> {
    let ids: Vec<String> = frames.all().iter().map(|frame| frame.id.clone()).collect();
    let ends_so = |id: &&String| id.strip_suffix(given).is_some_and(|start| start.ends_with([':', '.', '/']));
    let fitting: Vec<String> = ids.iter().filter(ends_so).cloned().collect();
    match &fitting[..] {
        _ if ids.iter().any(|id| id == given) => Ok(given.to_owned()),
        [only] => Ok(only.clone()),
        [] if ids.is_empty() => Err(Error::not_found(format!("no frame `{given}`: the working set is empty."))),
        [] => Err(Error::not_found(format!("no frame `{given}`. The working set holds {}.", some_of(&ids)))),
        _ => Err(Error::ambiguous(format!("`{given}` could mean {}. Name one of them.", some_of(&fitting)))),
    }
}
