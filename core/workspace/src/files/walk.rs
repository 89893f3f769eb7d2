//! Lists the files and links that are not ignored.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use parking_lot::Mutex;
use pillion_protocol::root::{is_linked_worktree, worktree_around};
use rayon::prelude::*;

use super::Entry;
use super::repository::{Repository, rules_in};
use super::rules::{GIT_RULES, OWN_RULES, Rules};
use crate::{Root, WorkPath};

/// Starts the name of a file that a transaction is about to rename. Such a file is in no listing.
pub const STAGING_PREFIX: &str = ".pillion-";

const VERSION_CONTROL: &[&str] = &[".git", ".hg", ".jj", ".svn"];

/// Ignored without being named in any file.
const IGNORED_FOLDERS: &[&str] = &["node_modules", "__pycache__"];

/// A virtualenv, and a cache such as Cargo's `target`, say what they are with these.
pub(super) const VIRTUALENV_MARKER: &str = "pyvenv.cfg";
pub(super) const CACHE_MARKER: &str = "CACHEDIR.TAG";

const RULE_FILES: [&str; 5] = [GIT_RULES, OWN_RULES, ".git", VIRTUALENV_MARKER, CACHE_MARKER];

/// With less to do, waiting for a busy thread pool costs more than it saves.
const FEWEST_FOLDERS_IN_PARALLEL: usize = 32;
const FEWEST_FILES_IN_PARALLEL: usize = 256;

/// By the top of their worktrees.
pub(super) type Repositories = BTreeMap<PathBuf, Arc<Repository>>;

pub(super) struct Walk<'a> {
    pub root: &'a Root,
    /// A repository that it meets is added.
    pub repositories: &'a Mutex<Repositories>,
    pub excluded: Option<&'a Path>,
    /// Runs before a folder is read.
    pub on_folder: &'a (dyn Fn(&Path) + Sync),
}

#[derive(Default)]
pub(super) struct Listing {
    pub entries: Vec<(WorkPath, Entry)>,
    pub folders: HashSet<PathBuf>,
    /// The outermost files and folders that were left out as ignored.
    pub ignored: Vec<PathBuf>,
    /// Folders that could not be read.
    pub unreadable: Vec<WorkPath>,
    pub misnamed: Vec<WorkPath>,
}

/// What one folder holds.
#[derive(Default)]
struct Contents {
    files: Vec<PathBuf>,
    /// Each with whether all of it is wanted.
    folders: Vec<(Rules, bool)>,
    ignored: Vec<PathBuf>,
}

/// The targets, and for each folder on the way to one, the names that lead there.
struct Route {
    targets: HashSet<PathBuf>,
    steps: HashMap<PathBuf, BTreeSet<OsString>>,
}

/// Whether a file of this name decides what else is listed beside and under it.
pub(super) fn is_rule(name: &str) -> bool {
    RULE_FILES.contains(&name)
}

/// Whether a folder belongs to neither the workspace nor its build.
pub(super) fn is_foreign(folder: &Path) -> bool {
    is_among(folder, VERSION_CONTROL) || is_linked_worktree(folder)
}

impl Walk<'_> {
    /// Lists the regular files and links at or under `targets`, following no link.
    /// It always starts at the root, so that every ignore file on the way down applies.
    pub fn list(&self, targets: &BTreeSet<WorkPath>) -> Listing {
        let (root, route) = (self.root, Route::new(self.root, targets));
        let (mut listing, mut files) = (Listing::default(), Vec::new());
        let mut level = vec![(self.rules_at_root(), route.targets.contains(root.as_path()))];
        while !level.is_empty() {
            let read = |(rules, is_whole): (Rules, bool)| (rules.folder.clone(), self.read(rules, is_whole, &route));
            let read: Vec<_> = match std::mem::take(&mut level) {
                few if few.len() < FEWEST_FOLDERS_IN_PARALLEL => few.into_iter().map(read).collect(),
                many => many.into_par_iter().map(read).collect(),
            };
            for (folder, contents) in read {
                match contents {
                    Ok(contents) => {
                        files.extend(contents.files);
                        level.extend(contents.folders);
                        listing.ignored.extend(contents.ignored);
                    }
                    Err(_) if folder.is_dir() => listing.unreadable.extend(root.relative(&folder)),
                    Err(_) => continue,
                }
                listing.folders.insert(folder);
            }
        }
        let misnamed = files.iter().filter_map(|file| file.strip_prefix(root.as_path()).ok());
        let misnamed = misnamed.filter(|path| path.to_str().is_none());
        listing.misnamed =
            misnamed.filter_map(|path| root.relative(&root.as_path().join(&*path.to_string_lossy()))).collect();
        let stamped = |file: &PathBuf| Some((root.relative(file)?, Entry::of(file)?));
        listing.entries = if files.len() < FEWEST_FILES_IN_PARALLEL {
            files.iter().filter_map(stamped).collect()
        } else {
            files.par_iter().filter_map(stamped).collect()
        };
        listing
    }

    /// Without the root's own files. The root is never ignored as a whole, since it was asked for.
    pub fn rules_at_root(&self) -> Rules {
        let root = self.root.as_path();
        let top = worktree_around(root).unwrap_or(root);
        let mut rules = Rules::at_top(self.repository(top));
        for name in root.strip_prefix(top).into_iter().flatten() {
            let folder = rules.folder.clone();
            rules = rules.with_files(|name| rules_on_disk(&folder, name)).descend(name.as_ref());
            rules.is_ignored = false;
        }
        rules
    }

    pub fn would_ignore(&self, file: &WorkPath) -> bool {
        let with_own_files = |rules: Rules| {
            let folder = rules.folder.clone();
            rules.with_files(|name| rules_on_disk(&folder, name))
        };
        let (mut rules, name) = (with_own_files(self.rules_at_root()), Path::new(file.file_name()));
        for folder in Path::new(file.as_str()).parent().into_iter().flatten() {
            rules = with_own_files(rules.descend(folder.as_ref()));
            rules.is_ignored |= is_ignored_unasked(&rules.folder);
        }
        !rules.keeps_as_tracked(name, false) && rules.ignores(name, false)
    }

    fn repository(&self, worktree: &Path) -> Arc<Repository> {
        let known = self.repositories.lock().get(worktree).cloned();
        known.unwrap_or_else(|| {
            let opened = Arc::new(Repository::open(worktree, None));
            self.repositories.lock().insert(worktree.to_owned(), opened.clone());
            opened
        })
    }

    fn read(&self, mut rules: Rules, is_whole: bool, route: &Route) -> io::Result<Contents> {
        let folder = rules.folder.clone();
        (self.on_folder)(&folder);
        let entries = if is_whole { entries_of(&folder)? } else { route.entries_of(&folder) };
        let has = |name: &str| match is_whole {
            true => entries.iter().any(|(entry, _)| entry == name),
            false => folder.join(name).exists(),
        };
        if folder != self.root.as_path() && has(".git") && worktree_around(&folder) == Some(&folder) {
            rules = rules.nested(self.repository(&folder));
        }
        let rules = rules.with_files(|name| has(name).then(|| rules_on_disk(&folder, name)).flatten());

        let mut contents = Contents::default();
        for (name, is_folder) in &entries {
            let (path, name) = (folder.join(name), Path::new(name));
            if !is_folder
                && name.as_os_str().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes())
                && name.extension() == Some("tmp".as_ref())
            {
                continue;
            } else if !is_folder {
                let is_listed = rules.keeps_as_tracked(name, false) || !rules.ignores(name, false);
                if is_listed { &mut contents.files } else { &mut contents.ignored }.push(path);
            } else if self.excluded != Some(&path) && !is_foreign(&path) {
                let mut inner = rules.descend(name);
                inner.is_ignored = inner.is_ignored || is_ignored_unasked(&path);
                if inner.is_ignored && !rules.keeps_as_tracked(name, true) {
                    contents.ignored.push(path);
                } else {
                    contents.folders.push((inner, is_whole || route.targets.contains(&path)));
                }
            }
        }
        Ok(contents)
    }
}

impl Route {
    fn new(root: &Root, targets: &BTreeSet<WorkPath>) -> Route {
        let targets: HashSet<PathBuf> = targets.iter().map(|path| root.join(path)).collect();
        let mut steps = HashMap::<PathBuf, BTreeSet<OsString>>::new();
        for path in targets.iter().flat_map(|path| path.ancestors().take_while(|path| *path != root.as_path())) {
            if let Some((folder, name)) = path.parent().zip(path.file_name()) {
                steps.entry(folder.to_owned()).or_default().insert(name.to_owned());
            }
        }
        Route { targets, steps }
    }

    fn entries_of(&self, folder: &Path) -> Vec<(OsString, bool)> {
        let names = self.steps.get(folder).into_iter().flatten();
        names.filter_map(|name| Some((name.clone(), folder.join(name).symlink_metadata().ok()?.is_dir()))).collect()
    }
}

/// Each name, with whether it is a folder.
fn entries_of(folder: &Path) -> io::Result<Vec<(OsString, bool)>> {
    let described = |entry: fs::DirEntry| (entry.file_name(), entry.file_type().is_ok_and(|kind| kind.is_dir()));
    fs::read_dir(folder)?.map(|entry| entry.map(described)).collect()
}

/// Git follows no link to a `.gitignore`.
fn rules_on_disk(folder: &Path, name: &str) -> Option<Vec<u8>> {
    rules_in(&Some(folder.join(name)).filter(|file| name != GIT_RULES || !file.is_symlink())?)
}

fn is_ignored_unasked(folder: &Path) -> bool {
    is_among(folder, IGNORED_FOLDERS) || [VIRTUALENV_MARKER, CACHE_MARKER].iter().any(|it| folder.join(it).exists())
}

fn is_among(folder: &Path, names: &[&str]) -> bool {
    folder.file_name().and_then(OsStr::to_str).is_some_and(|name| names.contains(&name))
}
