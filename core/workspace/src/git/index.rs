//! Git's index, whose stat data tell without reading a file that it still equals a blob.

use std::sync::Arc;

use gix::index::entry::stat::Time;
use gix::index::entry::{Flags, Stage, Stat};
use pillion_os::FileStamp;
use rustc_hash::FxHashMap;

use super::{Git, ObjectId, TreeEntry};
use crate::{Result, WorkPath};

#[derive(Default)]
pub struct Index {
    pub(super) entries: FxHashMap<WorkPath, IndexEntry>,
    /// Of the index file. A file that was written in the same tick may have changed again unnoticed.
    written_nanos: i64,
}

#[derive(Clone, Copy)]
pub(super) struct IndexEntry {
    pub file: TreeEntry,
    /// A sparse checkout leaves it off the disk.
    pub is_skipped: bool,
    stat: Option<Stat>,
}

pub(super) type IndexCache = Option<(FileStamp, Arc<Index>)>;

impl Git {
    pub fn index(&self) -> Result<Arc<Index>> {
        let metadata = self.library.as_ref().and_then(|library| std::fs::metadata(library.index_path()).ok());
        let stamp = metadata.as_ref().map(FileStamp::of);
        let caches = &self.caches;
        if let Some((_, index)) = caches.index.lock().as_ref().filter(|(known, _)| Some(*known) == stamp) {
            return Ok(index.clone());
        }
        let entries = match self.library.as_ref().map(|library| library.index_or_empty()) {
            Some(Ok(file)) => {
                let mut entries = if file.is_sparse() { self.index_by_program()? } else { FxHashMap::default() };
                entries.extend(file.entries().iter().filter_map(|entry| {
                    let is_staged = entry.stage() == Stage::Unconflicted && !entry.flags.contains(Flags::INTENT_TO_ADD);
                    let found = IndexEntry {
                        file: TreeEntry::new(entry.id.into(), entry.mode.bits())?,
                        is_skipped: entry.flags.contains(Flags::SKIP_WORKTREE),
                        stat: is_staged.then_some(entry.stat),
                    };
                    Some((self.work_path(entry.path(&file))?, found))
                }));
                entries
            }
            _ => self.index_by_program()?,
        };
        let index = Arc::new(Index { entries, written_nanos: stamp.map_or(0, |stamp| stamp.modified_nanos) });
        if let Some(stamp) = stamp.filter(|_| self.base.is_root()) {
            *caches.index.lock() = Some((stamp, index.clone()));
        }
        Ok(index)
    }

    /// The blob that holds exactly the bytes of the file with this stamp, where that is known without reading it.
    /// Unlike [`Index::unchanged`], it is None for a file that git converts on the way in (CRLF, LFS, filters).
    pub fn identical_blob(&self, index: &Index, path: &WorkPath, stamp: &FileStamp) -> Option<ObjectId> {
        let id = index.unchanged(path, stamp)?.id;
        // Every conversion of git's own, and LFS, changes the size. Another filter need not.
        let settings = self.library.as_ref()?.config_snapshot();
        let mut filters = settings.sections_by_name("filter").into_iter().flatten();
        let is_filtered = filters.any(|filter| filter.header().subsection_name().is_some_and(|name| name != "lfs"));
        (!is_filtered && self.blob_size(id)? == stamp.size).then_some(id)
    }

    /// It has no stat data, and spells out the folders that a sparse index holds as one entry.
    fn index_by_program(&self) -> Result<FxHashMap<WorkPath, IndexEntry>> {
        let listing = self.run(&["ls-files", "--stage", "-t", "-z"], &[])?;
        let entries = self.records(&listing).filter_map(|(path, fields)| {
            let file = TreeEntry::parse(fields.get(1)?, fields.get(2)?)?;
            Some((path, IndexEntry { file, is_skipped: fields[0] == "S", stat: None }))
        });
        Ok(entries.collect())
    }
}

impl Index {
    pub fn get(&self, path: &WorkPath) -> Option<TreeEntry> {
        self.entries.get(path).map(|entry| entry.file)
    }

    /// The file's entry, if git last looked at the file when it had this stamp.
    pub fn unchanged(&self, path: &WorkPath, stamp: &FileStamp) -> Option<TreeEntry> {
        self.if_unchanged(self.entries.get(path)?, stamp)
    }

    /// Whether the index shows, without any conversion, that the file with this stamp is not that blob.
    pub(super) fn rules_out(&self, path: &WorkPath, stamp: &FileStamp, blob: ObjectId) -> bool {
        self.entries.get(path).is_some_and(|entry| match entry.file.id == blob {
            // Git records a size of 0 for a file that it must look at again.
            true => entry.stat.is_some_and(|stat| stat.size != 0 && stat.size != stamp.size as u32),
            false => self.if_unchanged(entry, stamp).is_some(),
        })
    }

    pub(super) fn if_unchanged(&self, entry: &IndexEntry, stamp: &FileStamp) -> Option<TreeEntry> {
        let stat = entry.stat.filter(|_| entry.file.is_regular_file() && !entry.is_skipped)?;
        let nanos = |time: Time| i64::from(time.secs) * 1_000_000_000 + i64::from(time.nsecs);
        // Git for Windows records no inode, and the time of creation in place of the time of change.
        let is_same_file =
            stat.ino == 0 || (stat.ino == stamp.inode as u32 && nanos(stat.ctime) == stamp.changed_nanos);
        let is_same = is_same_file && nanos(stat.mtime) == stamp.modified_nanos && stat.size == stamp.size as u32;
        (is_same && stamp.modified_nanos < self.written_nanos).then_some(entry.file)
    }
}
