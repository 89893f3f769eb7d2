//! A copy of the workspace as it was at a commit, outside the worktree, in which tests can run.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use pillion_analysis::Analysis;
use pillion_analysis::search::{Corpus, word_pattern};
use pillion_os::{self as os, FileStamp};
use pillion_workspace::content::FileContent;
use pillion_workspace::git::{Difference, DifferenceKind, Git, Mode, ObjectId};
use pillion_workspace::manifest::{PackageJson, text_of};
use pillion_workspace::{Document, Error, Result, Task, WorkPath, Workspace};

use crate::discovery::family_of;

const MAX_FILES: usize = 30_000;
const MAX_BYTES: u64 = 1 << 30;
/// Ignored folders that hold what a project has installed. The copy links to them.
const INSTALLED: [&str; 3] = ["node_modules", ".venv", "venv"];

/// It keeps its path and its unchanged files, so that build caches keep their worth.
pub struct Export {
    folder: PathBuf,
    /// What each file was made from, and its stamp then.
    files: BTreeMap<WorkPath, (Source, FileStamp)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Disk(FileStamp),
    Blob(ObjectId),
    Installed,
}

impl Export {
    pub fn new(state: &Path) -> Export {
        Export { folder: state.join("export"), files: BTreeMap::new() }
    }

    /// Gives its root, where the files differ from the worktree's by `undone`.
    pub fn update(&mut self, task: &Task, git: &Git, undone: &[Difference]) -> Result<PathBuf> {
        let (workspace, files) = (&task.workspace, task.workspace.files.all());
        if files.len() > MAX_FILES || files.iter().map(|(_, stamp)| stamp.size).sum::<u64>() > MAX_BYTES {
            return Err(Error::limit("the workspace is too large to copy"));
        }
        check_links(workspace, undone)?;
        let root = self.folder.join("tree").join(workspace.root.as_path().file_name().unwrap_or("root".as_ref()));
        let folders: BTreeSet<WorkPath> = files.iter().flat_map(|(file, _)| file.and_above().skip(1)).collect();
        let installed = folders.iter().flat_map(|folder| INSTALLED.iter().filter_map(|name| folder.join(name)));
        let installed = installed.filter(|path| !folders.contains(path) && workspace.root.join(path).is_dir());
        let installed = installed.filter(|path| !undone.iter().any(|difference| difference.path.is_within(path)));
        let mut wanted: BTreeMap<WorkPath, Source> =
            files.into_iter().map(|(path, stamp)| (path, Source::Disk(stamp))).collect();
        let installed = installed.chain(ignored_files(workspace).filter(is_dotenv));
        wanted.extend(installed.map(|path| (path, Source::Installed)));
        for difference in undone {
            match difference.old.filter(|_| difference.kind != DifferenceKind::Added) {
                Some(old) => wanted.insert(difference.path.clone(), Source::Blob(old.id)),
                None => wanted.remove(&difference.path),
            };
        }
        let failed = |cause| Error::io("copy the workspace", cause);
        let stamp = |path: &WorkPath| root.join(path.as_str()).symlink_metadata().map(|it| FileStamp::of(&it));
        // What an earlier build made of a file that is gone could stand in for it.
        if self.files.is_empty() || self.files.keys().any(|path| !wanted.contains_key(path)) {
            self.files.clear();
            fs::remove_dir_all(&root)
                .or_else(|cause| if root.exists() { Err(cause) } else { Ok(()) })
                .map_err(failed)?;
        }
        for (path, source) in wanted {
            task.check_cancelled()?;
            if self.files.get(&path).copied() == stamp(&path).ok().map(|stamp| (source, stamp))
                && self.files.contains_key(&path)
            {
                continue;
            }
            if let Some(link) = path.and_above().skip(1).find(|folder| root.join(folder.as_str()).is_symlink()) {
                return Err(Error::unavailable(format!("{link} is a link in one version and a folder in the other")));
            }
            let content = match undone.iter().find(|it| matches!(source, Source::Blob(_)) && it.path == path) {
                Some(difference) => Some(old_content(git, difference)?),
                None if source == Source::Installed => Some(FileContent::Link(workspace.root.join(&path))),
                None => fs::read_link(workspace.root.join(&path)).ok().map(FileContent::Link),
            };
            write(&root.join(path.as_str()), content, &workspace.root.join(&path)).map_err(failed)?;
            self.files.insert(path.clone(), (source, stamp(&path).map_err(failed)?));
        }
        dunce::canonicalize(root).map_err(failed)
    }

    /// What keeps a run there from the worktree's build folder, and from a repository above it.
    pub fn variables(&self) -> [(&'static str, PathBuf); 2] {
        [("CARGO_TARGET_DIR", self.folder.join("target")), ("GIT_CEILING_DIRECTORIES", self.folder.clone())]
    }
}

/// An ignored file that the copy lacks and that some source names, so that a test may fail there for want of it.
pub fn wanted_ignored_file(analysis: &Analysis) -> Result<Option<WorkPath>> {
    let lacked = Vec::from_iter(ignored_files(&analysis.workspace).filter(|path| !is_dotenv(path)));
    if lacked.is_empty() {
        return Ok(None);
    }
    let (names, mut corpus) = (Vec::from_iter(lacked.iter().map(WorkPath::file_name)), Corpus::workspace(analysis)?);
    corpus.retain(|file| family_of(file).is_some());
    let named = |document: Document| lacked.iter().find(|path| document.text.contains(path.file_name())).cloned();
    Ok(corpus.search(analysis, &word_pattern(&names)?, named)?.matches.into_iter().next())
}

fn ignored_files(workspace: &Workspace) -> impl Iterator<Item = WorkPath> {
    workspace.files.hidden().into_iter().filter(|path| workspace.root.join(path).is_file())
}

/// Libraries read these unasked, and no test writes them.
fn is_dotenv(path: &WorkPath) -> bool {
    path.file_name().starts_with(".env") || path.file_name().ends_with(".env")
}

fn old_content(git: &Git, difference: &Difference) -> Result<FileContent> {
    let unavailable = || Error::unavailable(format!("the earlier {} cannot be had", difference.path));
    let old = difference.old.filter(|old| old.mode != Mode::Submodule).ok_or_else(unavailable)?;
    Ok(match old.mode {
        Mode::Link => FileContent::Link(String::from_utf8_lossy(&git.blob(old.id)?).as_ref().into()),
        mode => FileContent::of_bytes(
            git.old_bytes(difference)?.ok_or_else(unavailable)?,
            (mode == Mode::Executable).then_some(0o755),
        ),
    })
}

/// With no content it is a copy of `original`. A link that was there is not written through.
fn write(file: &Path, content: Option<FileContent>, original: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)?;
    if file.symlink_metadata().is_ok() {
        fs::remove_file(file)?;
    }
    match content {
        Some(FileContent::Link(target)) => os::create_symlink(&target, file),
        Some(content) => fs::write(file, content.bytes())
            .and_then(|()| content.mode().map_or(Ok(()), |mode| os::set_file_mode(file, mode))),
        None => fs::copy(original, file).map(drop),
    }
}

/// A changed package that node_modules links to would be loaded from the worktree.
fn check_links(workspace: &Workspace, undone: &[Difference]) -> Result<()> {
    let root = &workspace.root;
    let users = workspace.files.paths_where(|path| path.file_name() == "package.json");
    for package in BTreeSet::from_iter(undone.iter().flat_map(|difference| difference.path.and_above().skip(1))) {
        let manifest = PackageJson::parse(&text_of(&root.join(&package).join("package.json")));
        let Some(name) = manifest.0["name"].as_str() else { continue };
        let leads_there = |user: &WorkPath| {
            let link = root.join(user).with_file_name("node_modules").join(name);
            dunce::canonicalize(link).is_ok_and(|target| target == root.join(&package))
        };
        if users.iter().any(leads_there) {
            return Err(Error::unavailable(format!("node_modules links to the changed package {name}")));
        }
    }
    Ok(())
}
