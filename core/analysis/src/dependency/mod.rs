//! Finds the source of a dependency, at the version that the workspace locks, for reading only.
//!
//! It reads manifests and caches. It downloads nothing, and runs no program that the repository supplies.

mod cargo;
mod go;
mod maven;
mod node;
mod python;
mod search;

use std::fmt;

use pillion_workspace::disk::{Unreadable, read_text};
use pillion_workspace::words::first_of;
use pillion_workspace::{Error, Result, Root, Text, WorkPath};
use search::Search;

use crate::Analysis;

/// A dependency's source on disk. Paths in it are relative to [`Dependency::root`].
#[derive(Clone, Debug)]
pub struct Dependency {
    pub name: String,
    pub version: String,
    pub root: Root,
    /// Why this may not be the locked version. A reply says so in its first line.
    pub caveat: Option<String>,
    /// Where the root is shared with other packages, the files and folders in it that are this one's.
    only: Vec<WorkPath>,
}

/// Reads `NAME`, `NAME/PATH` or `NAME@VERSION/PATH`, and gives the dependency and the path in it, which may be its root.
pub fn locate(analysis: &Analysis, wanted: &str) -> Result<(Dependency, WorkPath)> {
    let wanted = wanted.trim().strip_prefix("dep:").unwrap_or(wanted.trim());
    if wanted.is_empty() {
        return Err(Error::usage("name a dependency, as in `dep:NAME/PATH`."));
    }
    let mut search = Search::new(analysis, wanted)?;
    for find in [go::find, cargo::find, node::find, python::find, maven::find] {
        analysis.check_cancelled()?;
        find(&mut search);
    }
    let (dependency, path) = search.finish()?;
    let path = dependency.confine(path)?;
    Ok((dependency, path))
}

impl Dependency {
    /// Its regular files at or under `folder`, in order, without hidden ones and nested packages.
    pub fn files(&self, folder: &WorkPath) -> Vec<WorkPath> {
        let starts = if folder.is_root() && !self.only.is_empty() { &self.only } else { std::slice::from_ref(folder) };
        let walk = |start: &WorkPath| {
            // A package's own ignore files often name what it ships, such as `dist`.
            let mut builder = ignore::WalkBuilder::new(self.root.join(start));
            builder.standard_filters(false).hidden(true);
            builder.filter_entry(|entry| !matches!(entry.file_name().to_str(), Some("node_modules" | "__pycache__")));
            builder.build()
        };
        let entries = starts.iter().flat_map(walk).flatten();
        let regular =
            entries.filter(|entry| !entry.path_is_symlink() && entry.file_type().is_some_and(|it| it.is_file()));
        let mut files: Vec<WorkPath> = regular.filter_map(|entry| self.root.relative(entry.path())).collect();
        files.sort();
        files
    }

    /// A miss names the nearest files, and a folder its first few.
    pub fn read(&self, path: &WorkPath) -> Result<Text> {
        let shown = self.address(path);
        match read_text(&self.root.join(path)) {
            Ok((text, _)) => Ok(text),
            Err(Unreadable::Missing) => {
                let files = self.files(&WorkPath::default());
                let same_name = files.iter().filter(|file| file.file_name() == path.file_name());
                let mut nearest: Vec<&str> = same_name.map(WorkPath::as_str).take(3).collect();
                if nearest.is_empty() {
                    nearest = pillion_protocol::suggest::nearest(path.as_str(), files.iter().map(WorkPath::as_str), 3);
                }
                Err(Error::not_found(match nearest.is_empty() {
                    true => format!("{shown} does not exist. `grep` with `dependency` searches {self}."),
                    false => format!("{shown} does not exist. Nearest: {}", nearest.join(", ")),
                }))
            }
            Err(Unreadable::Folder) => {
                let mut files = self.files(path);
                files.sort_by_key(|file| file.as_str().matches('/').count());
                let (total, first) = (files.len(), first_of(20, &files));
                Err(Error::refused(format!("{shown} is a folder. Name one of its {total} files, such as: {first}")))
            }
            Err(reason) => Err(reason.into_error(shown)),
        }
    }

    /// How a reply names one of its files, so that `read_range` can take it back: `dep:NAME@VERSION/PATH`.
    pub fn address(&self, path: &WorkPath) -> String {
        format!("dep:{self}/{}", path.as_str())
    }

    fn confine(&self, path: &str) -> Result<WorkPath> {
        let outside = || Error::refused(format!("{path} is outside {self}. Name one of its own files."));
        let resolved = self.root.resolve(path).map_err(|_| outside())?;
        let is_own = self.only.is_empty() || resolved.is_root() || self.only.iter().any(|own| resolved.is_within(own));
        if is_own { Ok(resolved) } else { Err(outside()) }
    }
}

impl fmt::Display for Dependency {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}@{}", self.name, self.version)
    }
}
