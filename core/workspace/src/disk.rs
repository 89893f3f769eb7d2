//! Reads a file from the disk, within the limit on its size.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use crate::text::Encoding;
use crate::{Error, Text};

pub const MAX_FILE_BYTES: u64 = 32 << 20;

/// Why a file has no text.
#[derive(Debug)]
pub enum Unreadable {
    Missing,
    Folder,
    /// A pipe, socket or device, which reading could block on.
    Special,
    Binary,
    TooLarge(u64),
    Io(io::Error),
}

/// Reads and decodes a regular file.
pub fn read_text(file: &Path) -> Result<(Text, Encoding), Unreadable> {
    let metadata = fs::metadata(file)?;
    if !metadata.is_file() {
        return Err(if metadata.is_dir() { Unreadable::Folder } else { Unreadable::Special });
    }
    let mut bytes = Vec::new();
    read_bytes(file, metadata.len(), &mut bytes)?;
    Encoding::decode(bytes).ok_or(Unreadable::Binary)
}

/// Reads a regular file of about `size` bytes into `bytes`, and gives up early on a binary one.
pub fn read_bytes(file: &Path, size: u64, bytes: &mut Vec<u8>) -> Result<(), Unreadable> {
    const FIRST_READ: u64 = 256 << 10;
    let mut file = File::open(file)?;
    bytes.clear();
    bytes.reserve(size.min(FIRST_READ) as usize + 1);
    let is_whole = (file.by_ref().take(FIRST_READ).read_to_end(bytes)? as u64) < FIRST_READ;
    if Encoding::is_binary(bytes) {
        return Err(Unreadable::Binary);
    }
    if !is_whole && size <= MAX_FILE_BYTES {
        file.take(MAX_FILE_BYTES).read_to_end(bytes)?;
    }
    let size = size.max(bytes.len() as u64);
    if size > MAX_FILE_BYTES { Err(Unreadable::TooLarge(size)) } else { Ok(()) }
}

impl Unreadable {
    pub fn into_error(self, path: impl std::fmt::Display) -> Error {
        match self {
            Unreadable::Missing => Error::not_found(format!("{path} does not exist.")),
            Unreadable::Folder => Error::refused(format!("{path} is a folder. `workspace_tree` lists its files.")),
            Unreadable::Special => Error::refused(format!("{path} is a pipe, socket or device. Name a regular file.")),
            Unreadable::Binary => Error::refused(format!("{path} is a binary file. Name a text file.")),
            Unreadable::TooLarge(size) => Error::limit(format!(
                "{path} has {} MiB, over the limit of {} MiB. Use a streaming tool for it.",
                size.div_ceil(1 << 20),
                MAX_FILE_BYTES >> 20
            )),
            Unreadable::Io(cause) => Error::io(format_args!("read {path}"), cause),
        }
    }
}

impl From<io::Error> for Unreadable {
    fn from(cause: io::Error) -> Unreadable {
        match cause.kind() {
            io::ErrorKind::NotFound | io::ErrorKind::NotADirectory => Unreadable::Missing,
            _ => Unreadable::Io(cause),
        }
    }
}
