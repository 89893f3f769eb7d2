//! File contents in the store: compressed, shared between equal ones, and checked when they are read.

use std::fs;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use pillion_os::FileStamp;
use pillion_workspace::content::FileContent;
use pillion_workspace::disk::MAX_FILE_BYTES;
use pillion_workspace::files::Entry;
use pillion_workspace::git::{Git, ObjectId};
use pillion_workspace::text::Encoding;
use pillion_workspace::{Digest, Error, Result, Revision, WorkPath};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::store::Store;

/// A file of this size is bulk, whatever it holds.
pub const LARGE_BYTES: usize = 1 << 20;

/// How to get back what was at a path. The order of the variants is part of the store's format.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Content {
    Absent,
    Blob {
        digest: Digest,
        mode: Option<u32>,
    },
    Link(PathBuf),
    /// Known by git's id, and read from git until it has been copied.
    Git {
        id: ObjectId,
        mode: u32,
    },
    /// Something may have been there, under an ignore rule.
    Ignored,
    /// A file too large to keep, or one that changed while it was read.
    NotKept,
}

/// Which copies go first when the store is full. The numbers are part of its format.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    /// Large, binary, or written with very much else.
    Bulk = 0,
    Text = 1,
    /// Saved in an editor, or written through Pillion.
    Work = 2,
}

/// Why a content cannot be had.
#[derive(Debug)]
pub enum Lost {
    NotKept,
    Damaged,
}

/// A content, and the bytes that it stands for as they are stored. Making one takes no lock.
pub struct Copy {
    pub content: Content,
    stored: Option<(Vec<u8>, bool)>,
    is_bulk: bool,
}

impl Content {
    pub fn is_known(&self) -> bool {
        !matches!(self, Content::Ignored | Content::NotKept)
    }

    pub(super) fn key(&self) -> Option<&[u8]> {
        match self {
            Content::Blob { digest, .. } => Some(&digest.0),
            Content::Git { id, .. } => Some(id.as_bytes()),
            _ => None,
        }
    }

    pub(super) fn mode(&self) -> Option<u32> {
        match self {
            Content::Blob { mode, .. } => *mode,
            Content::Git { mode, .. } => Some(*mode),
            _ => None,
        }
    }

    pub(super) fn names(&self, bytes: &[u8]) -> bool {
        match self {
            Content::Blob { digest, .. } => Digest::of(bytes) == *digest,
            Content::Git { id, .. } => id.names_blob(bytes),
            _ => false,
        }
    }
}

impl Copy {
    pub fn without_bytes(content: Content) -> Copy {
        Copy { content, stored: None, is_bulk: false }
    }

    pub fn of_node(node: Option<&FileContent>) -> Copy {
        match node {
            None => Copy::without_bytes(Content::Absent),
            Some(FileContent::Link(target)) => Copy::without_bytes(Content::Link(target.clone())),
            Some(file) => Copy::of_bytes(&file.bytes(), file.mode()),
        }
    }

    pub fn of_bytes(bytes: &[u8], mode: Option<u32>) -> Copy {
        Copy::named(Content::Blob { digest: Digest::of(bytes), mode }, bytes)
    }

    pub fn named(content: Content, bytes: &[u8]) -> Copy {
        let is_bulk = bytes.len() >= LARGE_BYTES || Encoding::is_binary(bytes);
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::new(if is_bulk { 1 } else { 3 }));
        let compressed =
            encoder.write_all(bytes).and_then(|()| encoder.finish()).ok().filter(|it| it.len() < bytes.len());
        Copy { content, stored: Some(compressed.map_or_else(|| (bytes.to_vec(), false), |it| (it, true))), is_bulk }
    }

    /// Of what [`read_file`] gave.
    pub fn of_file(entry: &Entry, read: Result<Vec<u8>, Content>) -> Copy {
        read.map_or_else(Copy::without_bytes, |bytes| Copy::of_bytes(&bytes, entry.mode))
    }

    pub fn is_bulk(&self) -> bool {
        self.is_bulk
    }
}

/// The bytes of a file, or the content of what has none to keep. None when it is no longer as the entry says.
pub fn read_file(file: &Path, entry: &Entry) -> Option<Result<Vec<u8>, Content>> {
    let read = match entry.is_link {
        // The store's format holds only Unicode targets.
        true => {
            Err(fs::read_link(file).ok().filter(|it| it.to_str().is_some()).map_or(Content::NotKept, Content::Link))
        }
        false if entry.stamp.size > MAX_FILE_BYTES || !file.is_file() => Err(Content::NotKept),
        false => fs::read(file).map_err(|_| Content::NotKept),
    };
    let is_same = match (&read, entry.digest()) {
        (Ok(bytes), Some(digest)) => Digest::of(bytes) == digest,
        _ => fs::symlink_metadata(file).is_ok_and(|metadata| FileStamp::of(&metadata) == entry.stamp),
    };
    is_same.then_some(read)
}

impl Store {
    pub fn keep(&self, copy: &Copy, worth: Worth, used: Revision) -> Result<Content> {
        if let Some((key, (bytes, is_compressed))) = copy.content.key().zip(copy.stored.as_ref()) {
            // Comparing the bytes mends a damaged copy that a new record would otherwise share.
            let keep = "INSERT INTO blobs VALUES (?1, ?2) ON CONFLICT DO UPDATE SET bytes = ?2 WHERE bytes != ?2";
            self.run(keep, params![key, bytes])?;
            let describe = "INSERT INTO copies VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE
                SET is_compressed = ?2, size = ?3, worth = max(worth, ?4), used = max(used, ?5)";
            let worth = if copy.is_bulk { Worth::Bulk } else { worth };
            self.run(describe, params![key, is_compressed, bytes.len() as i64, worth as u8, used])?;
        }
        Ok(copy.content.clone())
    }

    /// Notes that a revision has replaced this content.
    pub fn touch(&self, content: &Content, used: Revision) -> Result<()> {
        content
            .key()
            .map_or(Ok(0), |key| self.run("UPDATE copies SET used = ? WHERE key = ?", params![used, key]))
            .map(drop)
    }

    /// Gives exactly the bytes that were kept, or nothing.
    pub fn load(&self, git: Option<&Git>, content: &Content) -> Result<Option<FileContent>, Lost> {
        let key = match content {
            Content::Absent => return Ok(None),
            Content::Link(target) => return Ok(Some(FileContent::Link(target.clone()))),
            _ => content.key().ok_or(Lost::NotKept)?,
        };
        let query = "SELECT bytes, is_compressed FROM copies JOIN blobs ON digest = key WHERE key = ?";
        let stored = self.rows(query, [key], |row| <(Vec<u8>, bool)>::try_from(row)).map_err(|_| Lost::Damaged)?.pop();
        let bytes = match (stored, content) {
            (Some((bytes, false)), _) => bytes,
            (Some((compressed, true)), _) => {
                let mut bytes = Vec::new();
                DeflateDecoder::new(&compressed[..]).read_to_end(&mut bytes).map_err(|_| Lost::Damaged)?;
                bytes
            }
            (None, Content::Git { id, .. }) => git.and_then(|git| git.blob(*id).ok()).ok_or(Lost::NotKept)?,
            (None, _) => return Err(Lost::NotKept),
        };
        if content.names(&bytes) { Ok(Some(FileContent::of_bytes(bytes, content.mode()))) } else { Err(Lost::Damaged) }
    }
}

impl Lost {
    pub fn into_error(self, path: &WorkPath) -> Error {
        let how = match self {
            Lost::NotKept => "was not kept",
            Lost::Damaged => "is damaged in Pillion's store",
        };
        Error::storage(format!("the earlier content of {path} {how}. Leave it out with `paths`, or go less far back."))
    }
}
