//! A commit's files, and their contents.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::{Git, ObjectId};
use crate::disk::MAX_FILE_BYTES;
use crate::text::Encoding;
use crate::{Result, Text, WorkPath};

const KEPT_TREES: usize = 3;

pub type Tree = BTreeMap<WorkPath, TreeEntry>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TreeEntry {
    /// A blob; for a submodule, a commit of that repository.
    pub id: ObjectId,
    pub mode: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    File,
    Executable,
    Link,
    Submodule,
}

pub(super) type TreeCache = VecDeque<(ObjectId, Arc<Tree>)>;

/// The id that git gives these bytes, in this repository or else in one of SHA-1.
pub fn blob_id(git: Option<&Git>, bytes: &[u8]) -> Option<ObjectId> {
    let hash = git.and_then(|git| git.library.as_ref()).map_or(gix::hash::Kind::Sha1, gix::Repository::object_hash);
    gix::objs::compute_hash(hash, gix::objs::Kind::Blob, bytes).ok().map(ObjectId::from)
}

impl Git {
    pub fn files(&self, commit: ObjectId) -> Result<Arc<Tree>> {
        let caches = &self.caches;
        if let Some((_, tree)) = caches.trees.lock().iter().find(|(id, _)| *id == commit && self.base.is_root()) {
            return Ok(tree.clone());
        }
        let tree = Arc::new(self.files_by_library(commit).map_or_else(|| self.files_by_program(commit), Ok)?);
        if self.base.is_root() {
            let mut trees = caches.trees.lock();
            trees.truncate(KEPT_TREES - 1);
            trees.push_front((commit, tree.clone()));
        }
        Ok(tree)
    }

    /// The bytes as git stores them, which is before any conversion of line endings and any filter.
    pub fn blob(&self, id: ObjectId) -> Result<Vec<u8>> {
        let by_library =
            || self.library_for(id).and_then(|(library, id)| Some(library.find_blob(id).ok()?.take_data()));
        by_library().map_or_else(|| self.run(&["cat-file", "blob", &id.to_string()], &[]), Ok)
    }

    /// None for a blob that is binary or too large to read.
    pub fn text(&self, id: ObjectId) -> Result<Option<Text>> {
        if self.blob_size(id).is_some_and(|size| size > MAX_FILE_BYTES) {
            return Ok(None);
        }
        Ok(Encoding::decode(self.blob(id)?).map(|(text, _)| text))
    }

    /// None when gix cannot find the blob.
    pub fn blob_size(&self, id: ObjectId) -> Option<u64> {
        let (library, id) = self.library_for(id)?;
        Some(library.find_header(id).ok()?.size())
    }

    fn files_by_library(&self, commit: ObjectId) -> Option<Tree> {
        let (library, commit) = self.library_for(commit)?;
        let mut tree = library.find_commit(commit).ok()?.tree().ok()?;
        if !self.prefix.is_empty() {
            match tree.lookup_entry_by_path(&self.prefix).ok()?.filter(|entry| entry.mode().is_tree()) {
                Some(folder) => tree = library.find_tree(folder.object_id()).ok()?,
                None => return Some(Tree::new()),
            }
        }
        let entries = tree.traverse().breadthfirst.files().ok()?.into_iter().filter_map(|entry| {
            let file = TreeEntry::new(entry.oid.into(), entry.mode.value().into())?;
            Some((self.base.join(str::from_utf8(&entry.filepath).ok()?)?, file))
        });
        Some(entries.collect())
    }

    fn files_by_program(&self, commit: ObjectId) -> Result<Tree> {
        let under = if self.prefix.is_empty() { "." } else { &self.prefix };
        let listing = self.run(&["ls-tree", "-r", "-z", &commit.to_string(), "--", under], &[])?;
        Ok(self
            .records(&listing)
            .filter_map(|(path, fields)| Some((path, TreeEntry::parse(fields.first()?, fields.get(2)?)?)))
            .collect())
    }

    /// Splits a listing of `FIELDS TAB PATH NUL`.
    pub(super) fn records<'a>(&'a self, listing: &'a [u8]) -> impl Iterator<Item = (WorkPath, Vec<&'a str>)> {
        listing.split(|byte| *byte == 0).filter_map(|record| {
            let (fields, path) = str::from_utf8(record).ok()?.split_once('\t')?;
            Some((self.work_path(path.as_bytes())?, fields.split(' ').collect()))
        })
    }
}

impl TreeEntry {
    pub fn is_regular_file(&self) -> bool {
        matches!(self.mode, Mode::File | Mode::Executable)
    }

    /// None for a folder.
    pub(super) fn new(id: ObjectId, mode: u32) -> Option<TreeEntry> {
        let mode = match mode & 0o170000 {
            0o100000 if mode & 0o100 != 0 => Mode::Executable,
            0o100000 => Mode::File,
            0o120000 => Mode::Link,
            0o160000 => Mode::Submodule,
            _ => return None,
        };
        Some(TreeEntry { id, mode })
    }

    pub(super) fn parse(mode: &str, id: &str) -> Option<TreeEntry> {
        TreeEntry::new(ObjectId::parse(id)?, u32::from_str_radix(mode, 8).ok()?)
    }
}
