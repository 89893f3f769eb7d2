//! `write_scratch`: notes.

use std::time::Instant;

use pillion_protocol::tools::memory::WriteScratch;
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result, outputs};
use serde::Serialize;

use super::frames::{Frame, FrameKind, Occupancy};
use crate::Call;
use crate::reply::{Answer, estimate_tokens};

const MAX_NAME_BYTES: usize = 100;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Written {
    name: String,
    /// None when the note was deleted.
    bytes: Option<usize>,
    working_set: Occupancy,
}

pub fn write_scratch(call: &Call, WriteScratch { name, content }: WriteScratch) -> Result<Written> {
    let name = name.trim().to_owned();
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        return Err(Error::usage(format!("a note's name is one line of 1 to {MAX_NAME_BYTES} bytes. Choose another.")));
    }
    if outputs::number_of(&name).is_some() {
        return Err(Error::usage(format!("`{name}` has the form of a log's id. Choose another name.")));
    }
    let settings = &call.workspace.project()?.memory;
    if content.len() > settings.max_scratch_bytes {
        return Err(Error::limit(format!(
            "the note has {} bytes, over maxScratchBytes ({}). Split it; nothing was written.",
            content.len(),
            settings.max_scratch_bytes
        )));
    }
    let swap = &call.workspace.outputs;
    let memory = &call.services.memory;
    let (frames, now) = (&mut memory.0.lock().frames, Instant::now());
    if !content.is_empty() {
        // Swap has the note before it has a frame, so no eviction or crash can lose it.
        swap.put_note(settings, &name, &content)?;
        frames.load(Frame {
            id: name.clone(),
            kind: FrameKind::Note,
            tokens: estimate_tokens(&content),
            source: None,
            used: now,
        });
    } else if swap.delete_note(&name)? {
        frames.free(|frame| frame.kind == FrameKind::Note && frame.id == name);
    } else {
        return Err(Error::not_found(format!("there is no note `{name}` to delete. Give it some content.")));
    }
    Ok(Written {
        name,
        bytes: Some(content.len()).filter(|bytes| *bytes > 0),
        working_set: frames.settle(settings, now),
    })
}

impl Answer for Written {
    fn text(&self) -> String {
        match self.bytes {
            Some(bytes) => format!("saved note {} ({})\n{}", self.name, count(bytes, "byte"), self.working_set),
            None => format!("deleted note {}\n{}", self.name, self.working_set),
        }
    }
}
