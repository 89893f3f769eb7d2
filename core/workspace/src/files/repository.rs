//! What a git repository says of its files apart from `.gitignore`: which are tracked, and its other ignore rules.

use std::cmp::Ordering;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use gix::bstr::{BStr, ByteSlice};
use gix::config::{File as Settings, Source};
use gix::glob::pattern::Case;
use gix::ignore::Search;
use pillion_os::FileStamp;

use super::entry::was_settled_at;
use crate::disk::MAX_FILE_BYTES;

/// Paths are as git spells them. A folder with no repository has the user's rules, and tracks nothing.
pub(super) struct Repository {
    pub worktree: PathBuf,
    pub case: Case,
    /// `core.excludesFile`, then `info/exclude`.
    pub excludes: Search,
    /// Why it is not known which files are tracked.
    pub fault: Option<String>,
    /// In the order of [`compare`].
    tracked: Arc<[Box<[u8]>]>,
    index: Option<Reading>,
    /// Every other file that this depends on, also those that do not exist yet. No watcher covers them.
    sources: Vec<Reading>,
}

/// A file as it was when it was read.
#[derive(Clone)]
struct Reading {
    file: PathBuf,
    stamp: Option<FileStamp>,
    is_settled: bool,
}

impl Repository {
    /// `earlier` saves reading an index that has not changed.
    pub fn open(worktree: &Path, earlier: Option<&Repository>) -> Repository {
        let began = SystemTime::now();
        // The index is only listed, so its checksum is not worth the time.
        let options = || library_options().config_overrides(["index.skipHash=true"]);
        let mut files = vec![worktree.join(".git")];
        let shared = [Source::System, Source::Git, Source::User];
        files.extend(shared.into_iter().filter_map(|source| gix::config_path(source, &options()).ok()));
        let (library, mut fault) = match gix::open_opts(worktree, options()) {
            Ok(library) => (Some(library), None),
            Err(error) => {
                files.push(worktree.join(".git/config"));
                let is_one = worktree.join(".git").is_file() || worktree.join(".git/index").is_file();
                (None, is_one.then(|| error.to_string()))
            }
        };
        let settings = match &library {
            Some(library) => library.config_snapshot().plumbing().clone(),
            None => {
                gix::config(None, &options()).inspect_err(|error| fault = Some(error.to_string())).unwrap_or_default()
            }
        };
        files.extend(included_files(&settings));
        let mut lists = Vec::from_iter(match settings.path("core.excludesFile") {
            Some(written) => expanded(written, worktree),
            None => gix::path::env::xdg_config("ignore", &mut gix::path::env::var),
        });
        if let Some(library) = &library {
            let (own, common) = (library.git_dir(), library.common_dir());
            // An include can depend on the branch.
            files.extend([common.join("config"), own.join("config.worktree"), own.join("HEAD")]);
            lists.push(common.join("info/exclude"));
        }
        let is_folded = matches!(settings.boolean("core.ignoreCase"), Ok(Some(true)));
        let case = if is_folded { Case::Fold } else { Case::Sensitive };
        let mut excludes = Search::default();
        lists.iter().filter_map(|file| rules_in(file)).for_each(|text| add_rules(&mut excludes, &text));

        let index_file = library.as_ref().map(gix::Repository::index_path).filter(|file| file.is_file());
        let is_current = |earlier: &&Repository| {
            let is_same = |index: &Reading| Some(&index.file) == index_file.as_ref() && index.holds();
            earlier.case == case && earlier.fault.is_none() && earlier.index.as_ref().is_some_and(is_same)
        };
        let tracked = match (earlier.filter(is_current), library.as_ref().filter(|_| index_file.is_some())) {
            (Some(earlier), _) => earlier.tracked.clone(),
            (None, Some(library)) => {
                tracked_by(library, case).inspect_err(|error| fault = Some(error.to_string())).unwrap_or_default()
            }
            (None, None) => Arc::default(),
        };
        let reading = |file| Reading::of(file, began);
        let index = library.map(|library| reading(library.index_path()));
        let sources = files.into_iter().chain(lists).map(reading).collect();
        Repository { worktree: worktree.to_owned(), case, excludes, fault, tracked, index, sources }
    }

    pub fn is_current(&self) -> bool {
        self.sources.iter().chain(&self.index).all(Reading::holds)
    }

    /// A file or a submodule.
    pub fn tracks(&self, path: &BStr) -> bool {
        self.tracked.binary_search_by(|known| compare(known, path, self.case)).is_ok()
    }

    pub fn tracks_under(&self, folder: &BStr) -> bool {
        let start = [folder.as_bytes(), b"/"].concat();
        let next = self.tracked.get(self.tracked.partition_point(|known| compare(known, &start, self.case).is_lt()));
        next.and_then(|path| path.get(..start.len())).is_some_and(|head| compare(head, &start, self.case).is_eq())
    }

    /// The files that this tracks and `other` does not.
    pub fn tracked_beyond<'a>(&'a self, other: &'a Repository) -> impl Iterator<Item = PathBuf> + 'a {
        let own = if self.tracked == other.tracked { &[][..] } else { &self.tracked };
        let beyond = own.iter().filter(|path| !other.tracks(path.as_bstr()));
        beyond.filter_map(|path| Some(self.worktree.join(path.to_str().ok()?)))
    }
}

impl Reading {
    fn of(file: PathBuf, began: SystemTime) -> Reading {
        let stamp = stamp_of(&file);
        Reading { is_settled: stamp.is_none_or(|stamp| was_settled_at(&stamp, began)), stamp, file }
    }

    fn holds(&self) -> bool {
        self.is_settled && stamp_of(&self.file) == self.stamp
    }
}

/// None for anything but a regular file of a sane size, so that a pipe cannot hold up a scan.
pub(super) fn rules_in(file: &Path) -> Option<Vec<u8>> {
    file.metadata().ok().filter(|metadata| metadata.is_file() && metadata.len() <= MAX_FILE_BYTES)?;
    std::fs::read(file).ok()
}

/// They match paths from the folder that they belong to, and outrank those added before.
pub(super) fn add_rules(rules: &mut Search, text: &[u8]) {
    rules.add_patterns_buffer(text, "", None, Default::default()).expect("with no root, no path is converted");
}

fn tracked_by(library: &gix::Repository, case: Case) -> gix::Result<Arc<[Box<[u8]>]>> {
    let index = library.open_index()?;
    let mut paths: Vec<Box<[u8]>> = index.entries().iter().map(|entry| entry.path(&index).as_bytes().into()).collect();
    paths.sort_by(|one, other| compare(one, other, case));
    Ok(paths.into())
}

fn compare(one: &[u8], other: &[u8], case: Case) -> Ordering {
    match case {
        Case::Sensitive => one.cmp(other),
        Case::Fold => one.iter().map(u8::to_ascii_lowercase).cmp(other.iter().map(u8::to_ascii_lowercase)),
    }
}

fn included_files(settings: &Settings) -> Vec<PathBuf> {
    let sections = ["include", "includeIf"].into_iter().filter_map(|name| settings.sections_by_name(name)).flatten();
    let files = sections.flat_map(|section| {
        let folder = section.meta().path.as_deref().and_then(Path::parent);
        section.values("path").into_iter().filter_map(move |written| expanded(written.into(), folder?))
    });
    files.collect()
}

fn expanded(written: gix::config::Path, folder: &Path) -> Option<PathBuf> {
    let home = gix::path::env::home_dir();
    let context = gix::config::path::interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
    Some(folder.join(written.interpolate(context).ok()?))
}

fn stamp_of(file: &Path) -> Option<FileStamp> {
    file.metadata().ok().as_ref().map(FileStamp::of)
}

/// The system's and the user's configuration count. Variables that name a repository's parts, as in a git hook, do not.
/// Trust decides only which settings are read, since gix is never asked to run anything.
pub fn library_options() -> gix::open::Options {
    gix::open::Options::default().clone_without_trust().with_trust(gix::sec::Trust::Full)
}
