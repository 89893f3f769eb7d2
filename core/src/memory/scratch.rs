//! `write_scratch`: notes.

use pillion_protocol::tools::memory::WriteScratch;
use serde::Serialize;

use super::swap::{self, Swap};
use crate::reply::{Answer, count};
use crate::{Call, Error, Result};

const MAX_NAME_BYTES: usize = 100;

#[derive(Serialize)]
pub struct Written {
    name: String,
    /// None when the note was deleted.
    bytes: Option<usize>,
}

pub(super) fn write_scratch(call: &Call, WriteScratch { name, content }: WriteScratch) -> Result<Written> {
    let name = name.trim().to_owned();
    if name.is_empty() || name.len() > MAX_NAME_BYTES || name.contains(char::is_control) {
        return Err(Error::usage(format!("a note's name is one line of 1 to {MAX_NAME_BYTES} bytes. Choose another.")));
    }
    if swap::number_of(&name).is_some() {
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
    let swap = call.workspace.part::<Swap>()?;
    if content.is_empty() {
        return match swap.delete_note(&name)? {
            true => Ok(Written { name, bytes: None }),
            false => Err(Error::not_found(format!("there is no note `{name}` to delete. Give it some content."))),
        };
    }
    swap.put_note(settings, &name, &content)?;
    Ok(Written { name, bytes: Some(content.len()) })
}

impl Answer for Written {
    fn text(&self) -> String {
        match self.bytes {
            Some(bytes) => format!("saved note {} ({})", self.name, count(bytes, "byte")),
            None => format!("deleted note {}", self.name),
        }
    }
}
