//! The files that differ between a commit and what the agent sees, found from stamps where they suffice.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use pillion_protocol::os::FileStamp;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Git, Mode, ObjectId, TreeEntry};
use crate::document::MAX_FILE_BYTES;
use crate::files::is_settled;
use crate::text::with_line_ending;
use crate::{Error, Result, Text, WorkPath};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub path: WorkPath,
    pub kind: DifferenceKind,
    /// What the commit has there.
    pub old: Option<TreeEntry>,
    /// The new text is in an editor's buffer.
    pub is_unsaved: bool,
    /// The file has CRLF, which git turns into LF when it stores it.
    is_converted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum DifferenceKind {
    Added,
    Modified,
    Deleted,
}

/// The blob ids that a file would get.
#[derive(Clone, Copy)]
pub(super) struct Hashes {
    as_it_is: ObjectId,
    /// Present for a file that has CRLF.
    with_line_feeds: Option<ObjectId>,
}

pub(super) type HashCache = FxHashMap<WorkPath, (FileStamp, Hashes)>;

impl Git {
    /// In order of path, with untracked files and unsaved buffers, as of the last sync. With no commit, every file is
    /// added. A move is a deletion and an addition, a change of mode alone is none, and a submodule is one path.
    pub fn differences(&self, commit: Option<ObjectId>) -> Result<Vec<Difference>> {
        let tree = commit.map(|commit| self.files(commit)).transpose()?.unwrap_or_default();
        let index = self.index()?;
        let mut uncommitted: FxHashMap<WorkPath, FileStamp> =
            self.workspace.files.under(&self.base).into_iter().collect();
        let mut found = BTreeMap::new();
        let (mut doubtful, mut also_staged) = (Vec::new(), 0);
        for (path, old) in tree.iter() {
            let staged = index.entries.get(path);
            also_staged += usize::from(staged.is_some());
            let kind = match uncommitted.remove(path).or_else(|| self.unlisted_stamp(path)) {
                Some(stamp) if old.mode != Mode::Submodule => {
                    if staged.and_then(|entry| index.if_unchanged(entry, &stamp)).is_none_or(|file| file.id != old.id) {
                        doubtful.push((path, stamp, *old));
                    }
                    continue;
                }
                Some(_) => Some(DifferenceKind::Modified),
                None => match staged.filter(|staged| staged.is_skipped) {
                    Some(staged) => (staged.file.id != old.id).then_some(DifferenceKind::Modified),
                    None => self.compare_other_than_file(path, old)?,
                },
            };
            found.extend(kind.map(|kind| (path.clone(), Difference::new(path, kind, Some(*old)))));
        }
        found.extend(self.modified(&doubtful)?.into_iter().map(|difference| (difference.path.clone(), difference)));

        let staged = index.entries.iter().map(|(path, entry)| (path, &entry.file));
        let submodules: BTreeSet<&WorkPath> = tree
            .iter()
            .chain(staged)
            .filter(|(_, entry)| entry.mode == Mode::Submodule)
            .map(|(path, _)| path)
            .collect();
        let is_own = |path: &WorkPath| !submodules.iter().any(|folder| path != *folder && path.is_within(folder));
        let is_new = |path: &&WorkPath| !tree.contains_key(*path) && is_own(path);
        let is_there = |path: &&WorkPath| fs::symlink_metadata(self.workspace.root.join(path)).is_ok();
        // The index usually has no path that the commit lacks.
        let staged = index.entries.keys().filter(|_| also_staged < index.entries.len());
        for path in uncommitted.keys().filter(is_new).chain(staged.filter(is_new).filter(is_there)) {
            found.insert(path.clone(), Difference::new(path, DifferenceKind::Added, None));
        }

        for document in self.workspace.unsaved() {
            let (path, old) = (&document.path, tree.get(&document.path).copied());
            let is_ignored = old.is_none() && !found.contains_key(path) && is_there(&path);
            if is_ignored || !is_own(path) || !path.is_within(&self.base) {
                continue;
            }
            let kind = if old.is_some() { DifferenceKind::Modified } else { DifferenceKind::Added };
            let is_converted = document.text.line_ending() == "\r\n" && !self.converted(&[path]).is_empty();
            let difference = Difference { is_unsaved: true, is_converted, ..Difference::new(path, kind, old) };
            match self.old_text(&difference)? {
                Some(old) if old == document.text => found.remove(path),
                _ => found.insert(path.clone(), difference),
            };
        }
        Ok(found.into_values().collect())
    }

    /// The commit's side of a difference, with the line endings of a checkout. None unless it was a text file.
    pub fn old_text(&self, difference: &Difference) -> Result<Option<Text>> {
        let Some(old) = difference.old.filter(TreeEntry::is_regular_file) else { return Ok(None) };
        let checked_out = |text: Text| match difference.is_converted && !text.contains('\r') {
            true => Text::from(with_line_ending(&text, "\r\n").into_owned()),
            false => text,
        };
        Ok(self.text(old.id)?.map(checked_out))
    }

    /// A tracked file can be one that the inventory leaves out.
    fn unlisted_stamp(&self, path: &WorkPath) -> Option<FileStamp> {
        let metadata = fs::symlink_metadata(self.workspace.root.join(path)).ok();
        metadata.filter(fs::Metadata::is_file).as_ref().map(FileStamp::of)
    }

    fn compare_other_than_file(&self, path: &WorkPath, old: &TreeEntry) -> Result<Option<DifferenceKind>> {
        let file = self.workspace.root.join(path);
        let is_same = match (old.mode, fs::read_link(&file)) {
            (Mode::Link, Ok(target)) => target.to_string_lossy().replace('\\', "/").as_bytes() == self.blob(old.id)?,
            (_, Ok(_)) => false,
            (Mode::Submodule, _) if file.is_dir() => match self.submodule(path) {
                Some(inner) => inner.head()? == Some(old.id) && inner.differences(Some(old.id))?.is_empty(),
                None => true,
            },
            _ => return Ok(Some(DifferenceKind::Deleted)),
        };
        Ok((!is_same).then_some(DifferenceKind::Modified))
    }

    fn modified(&self, files: &[(&WorkPath, FileStamp, TreeEntry)]) -> Result<Vec<Difference>> {
        let caches = self.caches()?;
        let known = |path: &WorkPath, stamp: &FileStamp| {
            caches.hashes.lock().get(path).filter(|(known, _)| known == stamp).map(|(_, hashes)| *hashes)
        };
        let mut hashes: Vec<Option<Hashes>> = files.iter().map(|(path, stamp, _)| known(path, stamp)).collect();
        let (root, cancellation) = (&self.workspace.root, &self.cancellation);
        let is_for_library =
            |stamp: &FileStamp, old: &TreeEntry| old.id.for_library().is_some() && stamp.size <= MAX_FILE_BYTES;
        let settled: Vec<bool> = files.iter().map(|(_, stamp, _)| is_settled(stamp)).collect();
        hashes.par_iter_mut().zip(files).for_each(|(hashes, (path, stamp, old))| {
            if hashes.is_none() && is_for_library(stamp, old) && !cancellation.is_cancelled() {
                *hashes = fs::read(root.join(path)).ok().and_then(|bytes| Hashes::of(&bytes));
            }
        });
        if cancellation.is_cancelled() {
            return Err(Error::cancelled("the call was cancelled."));
        }
        let for_program = hashes.iter_mut().zip(files).filter(|(hashes, (_, stamp, old))| {
            let may_be_same = || self.blob_size(old.id).is_none_or(|size| size == stamp.size);
            hashes.is_none() && !is_for_library(stamp, old) && may_be_same()
        });
        self.hash_by_program(for_program.map(|(hashes, (path, ..))| (*path, hashes)).collect())?;

        let remembered = files.iter().zip(&hashes).zip(settled).filter(|(_, is_settled)| *is_settled);
        (caches.hashes.lock()).extend(
            remembered.filter_map(|(((path, stamp, _), hashes), _)| Some(((*path).clone(), (*stamp, (*hashes)?)))),
        );

        let differing = files.iter().zip(hashes).map(|((path, _, old), hashes)| (*path, *old, hashes));
        let differing: Vec<_> =
            differing.filter(|(_, old, hashes)| hashes.is_none_or(|hashes| hashes.as_it_is != old.id)).collect();
        let with_line_feeds = |hashes: &Option<Hashes>| hashes.and_then(|hashes| hashes.with_line_feeds);
        let with_crlf: Vec<&WorkPath> =
            differing.iter().filter(|(.., hashes)| with_line_feeds(hashes).is_some()).map(|(path, ..)| *path).collect();
        let converted = self.converted(&with_crlf);
        let modified = differing.into_iter().filter_map(|(path, old, hashes)| {
            let is_converted = converted.contains(path);
            let difference = Difference { is_converted, ..Difference::new(path, DifferenceKind::Modified, Some(old)) };
            (!is_converted || with_line_feeds(&hashes) != Some(old.id)).then_some(difference)
        });
        Ok(modified.collect())
    }

    fn hash_by_program(&self, mut files: Vec<(&WorkPath, &mut Option<Hashes>)>) -> Result<()> {
        files.retain(|(path, _)| !path.as_str().contains('\n'));
        if files.is_empty() {
            return Ok(());
        }
        let paths: String = files.iter().map(|(path, _)| format!("./{}\n", self.repository_path(path))).collect();
        let ids = self.run(&["hash-object", "--no-filters", "--stdin-paths"], paths.as_bytes())?;
        for ((_, hashes), id) in files.into_iter().zip(String::from_utf8_lossy(&ids).lines()) {
            *hashes = ObjectId::parse(id).map(|as_it_is| Hashes { as_it_is, with_line_feeds: None });
        }
        Ok(())
    }

    /// Those of `paths` whose CRLF git would store as LF. That depends on the caller's own git configuration.
    fn converted(&self, paths: &[&WorkPath]) -> BTreeSet<WorkPath> {
        if paths.is_empty() {
            return BTreeSet::new();
        }
        let setting = self.ask(&["config", "--get", "--type=bool-or-str", "core.autocrlf"]).ok().flatten();
        let is_automatic = setting.is_some_and(|setting| setting != "false");
        let input: String = paths.iter().map(|path| self.repository_path(path) + "\0").collect();
        let listing = self.run(&["check-attr", "-z", "--stdin", "text", "eol"], input.as_bytes()).unwrap_or_default();
        let fields: Vec<&[u8]> = listing.split(|byte| *byte == 0).collect();
        let converted = fields.chunks_exact(6).filter(|record| match (record[2], record[5]) {
            (b"unset", _) => false,
            (b"unspecified", b"unspecified") => is_automatic,
            _ => true,
        });
        converted.filter_map(|record| self.work_path(record[0])).collect()
    }
}

impl Difference {
    fn new(path: &WorkPath, kind: DifferenceKind, old: Option<TreeEntry>) -> Difference {
        Difference { path: path.clone(), kind, old, is_unsaved: false, is_converted: false }
    }
}

impl Hashes {
    fn of(bytes: &[u8]) -> Option<Hashes> {
        let id = |bytes: &[u8]| gix::objs::compute_hash(gix::hash::Kind::Sha1, gix::objs::Kind::Blob, bytes).ok();
        let has_crlf = memchr::memmem::find(bytes, b"\r\n").is_some() && memchr::memchr(0, bytes).is_none();
        let with_line_feeds = has_crlf.then(|| id(&gix::bstr::ByteSlice::replace(bytes, "\r\n", "\n"))).flatten();
        Some(Hashes { as_it_is: id(bytes)?.into(), with_line_feeds: with_line_feeds.map(ObjectId::from) })
    }
}
