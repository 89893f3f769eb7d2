//! Lists the files and links that are not ignored.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::WalkBuilder;
use rayon::prelude::*;

use super::Entry;
use crate::{Root, WorkPath};

/// Never source, whatever the ignore files say.
const SKIPPED_FOLDERS: &[&str] = &[".git", ".hg", ".jj", ".svn", "node_modules", "__pycache__"];

/// A virtualenv, and a cache such as Cargo's `target`, say what they are with one of these.
const SKIP_MARKERS: &[&str] = &["pyvenv.cfg", "CACHEDIR.TAG"];

#[derive(Default)]
pub struct Listing {
    pub entries: Vec<(WorkPath, Entry)>,
    pub folders: HashSet<PathBuf>,
    /// Folders that could not be read.
    pub unreadable: Vec<WorkPath>,
    pub misnamed: Vec<WorkPath>,
}

/// Whether a file of this name decides what else is listed beside and under it.
pub fn is_rule(name: &str) -> bool {
    matches!(name, ".gitignore" | ".ignore" | ".git") || SKIP_MARKERS.contains(&name)
}

/// Lists the regular files and links at or under `targets`, following no link. `on_folder` runs before a folder is read.
/// The walk always starts at the root, so that every ignore file on the way down applies.
pub fn list(
    root: &Root,
    targets: &BTreeSet<WorkPath>,
    excluded: Option<PathBuf>,
    on_folder: impl Fn(&Path) + Send + Sync + 'static,
) -> Listing {
    let targets: Arc<HashSet<PathBuf>> = Arc::new(targets.iter().map(|path| root.join(path)).collect());
    let on_the_way: HashSet<PathBuf> = targets.iter().flat_map(|path| path.ancestors().map(Path::to_owned)).collect();
    let everything = targets.contains(root.as_path());
    let in_repository = pillion_protocol::root::worktree_around(root.as_path()).is_some();
    on_folder(root.as_path());
    let mut walk = WalkBuilder::new(root.as_path());
    walk.hidden(false).require_git(in_repository).parents(in_repository).filter_entry(move |entry| {
        let path = entry.path();
        if !everything && !on_the_way.contains(path) && !path.ancestors().any(|folder| targets.contains(folder)) {
            return false;
        }
        if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
            return true;
        }
        let is_source = excluded.as_deref() != Some(path) && !is_skipped(path);
        if is_source {
            on_folder(path);
        }
        is_source
    });

    let (mut listing, mut files) = (Listing::default(), Vec::new());
    for entry in walk.build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_dir()) => {
                listing.folders.insert(entry.into_path());
            }
            Ok(entry) => files.push(entry.into_path()),
            Err(ignore::Error::WithPath { path, .. }) if path.is_dir() => {
                listing.unreadable.extend(root.relative(&path))
            }
            _ => {}
        }
    }
    let misnamed = files.iter().filter_map(|file| file.strip_prefix(root.as_path()).ok());
    let misnamed = misnamed.filter(|path| path.to_str().is_none());
    listing.misnamed =
        misnamed.filter_map(|path| root.relative(&root.as_path().join(&*path.to_string_lossy()))).collect();
    let stamped = |file: &PathBuf| Some((root.relative(file)?, Entry::of(file)?));
    listing.entries = if files.len() < 256 {
        files.iter().filter_map(stamped).collect()
    } else {
        files.par_iter().filter_map(stamped).collect()
    };
    listing
}

fn is_skipped(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| SKIPPED_FOLDERS.iter().any(|skipped| name == *skipped))
        || SKIP_MARKERS.iter().any(|marker| folder.join(marker).exists())
        || pillion_protocol::root::is_linked_worktree(folder)
}
