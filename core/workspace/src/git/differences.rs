//! The files that differ between a commit and what the agent sees, found from stamps where they suffice.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use pillion_os::FileStamp;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::conversion::{Converter, has_crlf, lfs_digest};
use super::{Git, Index, Mode, ObjectId, TreeEntry};
use crate::disk::MAX_FILE_BYTES;
use crate::files::is_settled;
use crate::text::with_line_ending;
use crate::{Result, Text, WorkPath, Workspace};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    pub path: WorkPath,
    pub kind: DifferenceKind,
    /// What the commit has there.
    pub old: Option<TreeEntry>,
    /// The new text is in an editor's buffer.
    pub is_unsaved: bool,
    /// It may be none: the file was written, and only its filter could tell whether git would store anything new.
    pub is_undecided: bool,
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

/// What has been worked out from a file's bytes.
#[derive(Clone, Default)]
pub(super) struct Hashes {
    as_it_is: Option<gix::ObjectId>,
    for_lfs: Option<String>,
}

pub(super) type HashCache = FxHashMap<WorkPath, (FileStamp, Hashes)>;

/// A file that the index does not vouch for.
struct Suspect<'a> {
    path: &'a WorkPath,
    stamp: FileStamp,
    old: TreeEntry,
    hashes: Hashes,
}

impl Git {
    /// In order of path, with untracked files and unsaved buffers, as of the last sync. With no commit, every file is
    /// added. A move is a deletion and an addition, a change of mode alone is none, and a submodule is one path.
    pub fn differences(&self, workspace: &Workspace, commit: Option<ObjectId>) -> Result<Vec<Difference>> {
        let tree = commit.map(|commit| self.files(commit)).transpose()?.unwrap_or_default();
        let index = self.index()?;
        let mut uncommitted: FxHashMap<WorkPath, FileStamp> = workspace.files.under(&self.base).into_iter().collect();
        let mut found = BTreeMap::new();
        let (mut doubtful, mut also_staged) = (Vec::new(), 0);
        for (path, old) in tree.iter() {
            let staged = index.entries.get(path);
            also_staged += usize::from(staged.is_some());
            let modified = || Difference::new(path, DifferenceKind::Modified, Some(*old));
            let difference = match uncommitted.remove(path).or_else(|| self.unlisted_stamp(path)) {
                Some(stamp) if old.mode != Mode::Submodule => {
                    if staged.and_then(|entry| index.if_unchanged(entry, &stamp)).is_none_or(|file| file.id != old.id) {
                        doubtful.push(Suspect { path, stamp, old: *old, hashes: Hashes::default() });
                    }
                    continue;
                }
                Some(_) => Some(modified()),
                None => match staged.filter(|staged| staged.is_skipped) {
                    Some(staged) => (staged.file.id != old.id).then(modified),
                    None => self.compare_other_than_file(workspace, path, old)?,
                },
            };
            found.extend(difference.map(|difference| (path.clone(), difference)));
        }
        found.extend(
            self.modified(doubtful, &index)?.into_iter().map(|difference| (difference.path.clone(), difference)),
        );

        let staged = index.entries.iter().map(|(path, entry)| (path, &entry.file));
        let submodules: BTreeSet<&WorkPath> = tree
            .iter()
            .chain(staged)
            .filter(|(_, entry)| entry.mode == Mode::Submodule)
            .map(|(path, _)| path)
            .collect();
        let is_own = |path: &WorkPath| !submodules.iter().any(|folder| path != *folder && path.is_within(folder));
        let is_new = |path: &&WorkPath| !tree.contains_key(*path) && is_own(path);
        let is_there = |path: &&WorkPath| fs::symlink_metadata(self.root.join(path)).is_ok();
        // The index usually has no path that the commit lacks.
        let staged = index.entries.keys().filter(|_| also_staged < index.entries.len());
        for path in uncommitted.keys().filter(is_new).chain(staged.filter(is_new).filter(is_there)) {
            found.insert(path.clone(), Difference::new(path, DifferenceKind::Added, None));
        }

        for document in workspace.unsaved() {
            let (path, old) = (&document.path, tree.get(&document.path).copied());
            let is_ignored = old.is_none() && !found.contains_key(path) && is_there(&path);
            if is_ignored || !is_own(path) || !path.is_within(&self.base) {
                continue;
            }
            let kind = if old.is_some() { DifferenceKind::Modified } else { DifferenceKind::Added };
            let is_converted = document.text.line_ending() == "\r\n"
                && self.converter().is_some_and(|mut it| it.drops_carriage_returns(path));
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
        let is_text = |old: &TreeEntry| old.is_regular_file() && self.lfs_pointer(old.id).is_none();
        let Some(old) = difference.old.filter(is_text) else { return Ok(None) };
        let checked_out = |text: Text| match difference.is_converted && !text.contains('\r') {
            true => Text::from(with_line_ending(&text, "\r\n").into_owned()),
            false => text,
        };
        Ok(self.text(old.id)?.map(checked_out))
    }

    /// Like [`Git::old_text`], for any regular file.
    pub fn old_bytes(&self, difference: &Difference) -> Result<Option<Vec<u8>>> {
        if difference.is_converted {
            return Ok(self.old_text(difference)?.map(|text| text.as_bytes().to_vec()));
        }
        let is_plain = |old: &TreeEntry| old.is_regular_file() && self.lfs_pointer(old.id).is_none();
        let is_small = |old: &TreeEntry| self.blob_size(old.id).is_none_or(|size| size <= MAX_FILE_BYTES);
        difference.old.filter(is_plain).filter(is_small).map(|old| self.blob(old.id)).transpose()
    }

    /// A tracked file can be one that the inventory leaves out.
    fn unlisted_stamp(&self, path: &WorkPath) -> Option<FileStamp> {
        let metadata = fs::symlink_metadata(self.root.join(path)).ok();
        metadata.filter(fs::Metadata::is_file).as_ref().map(FileStamp::of)
    }

    fn compare_other_than_file(
        &self,
        workspace: &Workspace,
        path: &WorkPath,
        old: &TreeEntry,
    ) -> Result<Option<Difference>> {
        let mut modified = Difference::new(path, DifferenceKind::Modified, Some(*old));
        let file = self.root.join(path);
        let is_same = match (old.mode, fs::read_link(&file)) {
            (Mode::Link, Ok(target)) => target.to_string_lossy().replace('\\', "/").as_bytes() == self.blob(old.id)?,
            (_, Ok(_)) => false,
            (Mode::Submodule, _) if file.is_dir() => match self.submodule(path) {
                Some(inner) if inner.head()? == Some(old.id) => {
                    let inside = inner.differences(workspace, Some(old.id))?;
                    modified.is_undecided = inside.iter().all(|difference| difference.is_undecided);
                    inside.is_empty()
                }
                inner => inner.is_none(),
            },
            _ => return Ok(Some(Difference { kind: DifferenceKind::Deleted, ..modified })),
        };
        Ok((!is_same).then_some(modified))
    }

    fn modified(&self, mut suspects: Vec<Suspect>, index: &Index) -> Result<Vec<Difference>> {
        let caches = &self.caches;
        let settled: Vec<bool> = suspects.iter().map(|suspect| is_settled(&suspect.stamp)).collect();
        for Suspect { path, stamp, hashes, .. } in &mut suspects {
            if let Some((_, known)) = caches.hashes.lock().get(*path).filter(|(known, _)| known == stamp) {
                hashes.clone_from(known);
            }
        }
        let may_be_same = |it: &&mut Suspect| {
            it.stamp.size <= MAX_FILE_BYTES || self.blob_size(it.old.id).is_none_or(|size| size == it.stamp.size)
        };
        let is_unhashed =
            |it: &&mut Suspect| it.hashes.as_it_is.is_none_or(|id| id.kind() != gix::ObjectId::from(it.old.id).kind());
        let unhashed: Vec<&mut Suspect> = suspects.iter_mut().filter(is_unhashed).filter(may_be_same).collect();
        let (root, cancellation) = (&self.root, &self.cancellation);
        unhashed.into_par_iter().filter(|_| !cancellation.is_cancelled()).for_each(|suspect| {
            suspect.hashes.as_it_is = blob_id(&root.join(suspect.path), gix::ObjectId::from(suspect.old.id).kind());
        });

        let (mut converter, mut found) = (None, Vec::new());
        for suspect in suspects.iter_mut().filter(|it| it.hashes.as_it_is != Some(it.old.id.into())) {
            cancellation.check()?;
            let (path, mut converter) = (suspect.path, converter.get_or_insert_with(|| self.converter()).as_mut());
            let is_same = converter.as_mut().and_then(|converter| self.is_same_once_converted(converter, suspect));
            if is_same != Some(true) {
                found.push(Difference {
                    is_undecided: is_same.is_none() && !index.rules_out(path, &suspect.stamp, suspect.old.id),
                    is_converted: converter.is_some_and(|it| it.drops_carriage_returns(path))
                        && has_crlf(&root.join(path)),
                    ..Difference::new(path, DifferenceKind::Modified, Some(suspect.old))
                });
            }
        }
        let remembered = suspects.into_iter().zip(settled).filter(|(_, is_settled)| *is_settled);
        caches.hashes.lock().extend(remembered.map(|(it, _)| (it.path.clone(), (it.stamp, it.hashes))));
        Ok(found)
    }

    /// None when that cannot be told.
    fn is_same_once_converted(&self, converter: &mut Converter, suspect: &mut Suspect) -> Option<bool> {
        let Suspect { path, stamp, old, hashes } = suspect;
        let file = self.root.join(path);
        if converter.is_filtered(path).ok()? {
            let pointer = self.lfs_pointer(old.id)?;
            if pointer.size == stamp.size && hashes.for_lfs.is_none() {
                hashes.for_lfs = Some(lfs_digest(&file).ok()?);
            }
            return Some(hashes.for_lfs == Some(pointer.digest));
        }
        let Ok(source) = fs::File::open(&file) else { return Some(false) };
        Some(converter.convert(path, source).ok()?.is_some_and(|stored| old.id.names_blob(&stored)))
    }

    fn converter(&self) -> Option<Converter<'_>> {
        let made = Converter::new(self, self.library.as_ref()?);
        made.inspect_err(|error| tracing::warn!("git's attributes cannot be read: {error}")).ok()
    }
}

impl Difference {
    fn new(path: &WorkPath, kind: DifferenceKind, old: Option<TreeEntry>) -> Difference {
        Difference { path: path.clone(), kind, old, is_unsaved: false, is_undecided: false, is_converted: false }
    }
}

fn blob_id(file: &Path, kind: gix::hash::Kind) -> Option<gix::ObjectId> {
    let mut source = fs::File::open(file).ok()?;
    let (length, never) = (source.metadata().ok()?.len(), &false.into());
    gix::objs::compute_stream_hash(kind, gix::objs::Kind::Blob, &mut source, length, &mut gix::progress::Discard, never)
        .ok()
}
