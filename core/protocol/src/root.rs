//! Chooses the workspace root, and finds a repository's other worktrees.

use std::fs;
use std::path::{Path, PathBuf};

use pillion_os::Environment;

#[derive(Debug, thiserror::Error)]
pub enum RootError {
    #[error("the root {path} (from {origin}) cannot be opened: {cause}. Name an existing folder with --root.")]
    Unreadable { path: PathBuf, origin: &'static str, cause: std::io::Error },
    #[error("the root {path} (from {origin}) is not a folder. Name the project's folder with --root.")]
    NotAFolder { path: PathBuf, origin: &'static str },
    #[error(
        "{0} is too wide to be a workspace. Run Pillion inside a project, or name one with --root or PILLION_ROOT."
    )]
    TooWide(PathBuf),
}

/// The root: `flag`, else `PILLION_ROOT`, else the worktree around `start`, else `start`.
pub fn choose(flag: Option<&Path>, environment: &Environment, start: &Path) -> Result<PathBuf, RootError> {
    if let Some(path) = flag {
        return folder(path, "--root");
    }
    for variable in ["PILLION_ROOT", "ARNO_WORKSPACE_ROOT", "ORVEN_ROOT"] {
        if let Some(path) = environment.get(variable) {
            return folder(Path::new(path), variable);
        }
    }
    let start = folder(start, "the current directory")?;
    let home = environment.home().and_then(|home| dunce::canonicalize(home).ok());
    let too_wide = |path: &Path| path.parent().is_none() || Some(path) == home.as_deref();
    // A repository of dotfiles in the home directory does not make every folder under it one workspace.
    let root = worktree_around(&start).filter(|worktree| !too_wide(worktree)).unwrap_or(&start);
    if too_wide(root) { Err(RootError::TooWide(root.to_owned())) } else { Ok(root.to_owned()) }
}

/// The innermost git worktree that holds `path`.
pub fn worktree_around(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| git_folder(folder).is_some())
}

/// Whether `folder` was made by `git worktree add`, and so is a workspace of its own wherever it lies.
pub fn is_linked_worktree(folder: &Path) -> bool {
    linked_path(&folder.join(".git"), "gitdir:").is_some_and(|git| git.join("commondir").exists())
}

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Worktree {
    pub path: PathBuf,
    /// None when HEAD is detached.
    pub branch: Option<String>,
}

/// Every worktree of the repository that holds `root`, the main one first. Empty without git.
pub fn worktrees(root: &Path) -> Vec<Worktree> {
    let Some(own) = worktree_around(root) else { return Vec::new() };
    let Some(git) = git_folder(own) else { return Vec::new() };
    let common = linked_path(&git.join("commondir"), "").unwrap_or(git);
    let main = common.parent().filter(|_| common.ends_with(".git")).map(Path::to_owned);
    let mut linked: Vec<PathBuf> = (fs::read_dir(common.join("worktrees")).into_iter().flatten().flatten())
        .filter_map(|entry| Some(linked_path(&entry.path().join("gitdir"), "")?.parent()?.to_owned()))
        .collect();
    linked.sort();
    let mut paths: Vec<PathBuf> = main.into_iter().chain(linked).collect();
    if !paths.iter().any(|path| path == own) {
        paths.insert(0, own.to_owned());
    }
    paths.into_iter().map(|path| Worktree { branch: branch(&path), path }).collect()
}

fn folder(path: &Path, origin: &'static str) -> Result<PathBuf, RootError> {
    match dunce::canonicalize(path) {
        Ok(path) if path.is_dir() => Ok(path),
        Ok(path) => Err(RootError::NotAFolder { path, origin }),
        Err(cause) => Err(RootError::Unreadable { path: path.to_owned(), origin, cause }),
    }
}

fn git_folder(worktree: &Path) -> Option<PathBuf> {
    let entry = worktree.join(".git");
    if entry.is_dir() { Some(entry) } else { linked_path(&entry, "gitdir:") }
}

/// Follows one of git's one-line files that hold a path, which may be relative to the file.
fn linked_path(file: &Path, prefix: &str) -> Option<PathBuf> {
    let line = first_line(file)?;
    dunce::canonicalize(file.parent()?.join(line.strip_prefix(prefix)?.trim())).ok()
}

fn branch(worktree: &Path) -> Option<String> {
    let head = first_line(&git_folder(worktree)?.join("HEAD"))?;
    // A reftable repository keeps a placeholder here.
    head.strip_prefix("ref: refs/heads/").filter(|name| *name != ".invalid").map(str::to_owned)
}

fn first_line(file: &Path) -> Option<String> {
    let metadata = fs::metadata(file).ok()?;
    let text = (metadata.is_file() && metadata.len() < 8192).then(|| fs::read_to_string(file).ok())??;
    text.lines().next().map(str::to_owned)
}
