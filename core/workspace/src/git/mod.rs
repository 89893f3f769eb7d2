//! Reads the repository around the workspace, and never writes to it.
//!
//! gix answers what it can, and the git program the rest (reftable, partial clones). Paths are relative to the workspace
//! root, which may be a subfolder of the worktree; files outside it are left out.

mod cli;
mod conversion;
mod differences;
mod id;
mod index;
mod log;
mod objects;
#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::sync::Arc;

pub use differences::{Difference, DifferenceKind};
pub use id::ObjectId;
pub use index::Index;
pub use log::{Commit, FileChange};
pub use objects::{Mode, Tree, TreeEntry, blob_id};
use parking_lot::Mutex;
use pillion_os::Environment;

use crate::files::library_options;
use crate::{Cancellation, Error, Result, Root, WorkPath};

/// Cheap to open. It belongs to one thread; open one for each.
pub struct Git {
    root: Root,
    caches: Arc<Caches>,
    environment: Environment,
    cancellation: Cancellation,
    worktree: PathBuf,
    /// The way from the worktree down to the workspace root: empty, or ending in a slash.
    prefix: String,
    /// The way from the workspace root down to the worktree, for a submodule.
    base: WorkPath,
    library: Option<gix::Repository>,
}

/// What is worth keeping between calls.
#[derive(Default)]
pub struct Caches {
    trees: Mutex<objects::TreeCache>,
    index: Mutex<index::IndexCache>,
    hashes: Mutex<differences::HashCache>,
}

impl Git {
    /// None for a folder without git.
    pub fn open(
        workspace: &Root,
        caches: &Arc<Caches>,
        environment: &Environment,
        cancellation: &Cancellation,
    ) -> Option<Git> {
        let root = workspace.as_path();
        let worktree = pillion_protocol::root::worktree_around(root)?.to_owned();
        let prefix = root.strip_prefix(&worktree).ok()?.iter().map(|name| format!("{}/", name.display())).collect();
        Some(Git {
            root: workspace.clone(),
            caches: caches.clone(),
            environment: environment.clone(),
            cancellation: cancellation.clone(),
            library: gix::open_opts(&worktree, library_options()).ok(),
            worktree,
            prefix,
            base: WorkPath::default(),
        })
    }

    /// The same for this workspace in every worktree of its repository.
    pub fn project_identity(&self) -> Option<PathBuf> {
        Some(dunce::canonicalize(self.library.as_ref()?.common_dir()).ok()?.join(&self.prefix))
    }

    /// The innermost repository that holds `file`: a submodule, a nested clone, or else this one.
    pub fn holding(self, file: &WorkPath) -> Git {
        let folders = file.and_above().skip(1);
        folders.filter(|folder| !folder.is_root()).find_map(|folder| self.submodule(&folder)).unwrap_or(self)
    }

    /// None before the first commit.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        match self.references().and_then(|library| library.head().ok()) {
            Some(head) if head.is_unborn() => Ok(None),
            _ => self.try_resolve("HEAD"),
        }
    }

    /// The commit that a branch, tag, id or expression such as `HEAD~2` names.
    pub fn resolve(&self, reference: &str) -> Result<ObjectId> {
        self.try_resolve(reference)?.ok_or_else(|| {
            let reference = crate::words::clip(reference, 100);
            Error::not_found(format!("`{reference}` is not a commit of this repository. Name a branch, tag or commit."))
        })
    }

    pub fn try_resolve(&self, reference: &str) -> Result<Option<ObjectId>> {
        if reference.is_empty() || reference.len() > 1024 || reference.starts_with(['-', '^']) {
            return Ok(None);
        }
        let commit = format!("{reference}^{{commit}}");
        if let Some(id) = self.references().and_then(|library| library.rev_parse_single(commit.as_str()).ok()) {
            return Ok(Some(id.detach().into()));
        }
        if reference.contains('\0') || (self.references().is_some() && !self.has_program()) {
            return Ok(None);
        }
        let printed = self.ask(&["rev-parse", "--quiet", "--verify", &commit])?;
        Ok(printed.as_deref().and_then(ObjectId::parse))
    }

    /// What `origin/HEAD` points at, such as `origin/main`.
    pub fn default_branch(&self) -> Result<Option<String>> {
        const NAME: &str = "refs/remotes/origin/HEAD";
        let target = match self.references() {
            Some(library) => (library.find_reference(NAME).ok())
                .map(|found| found.target().try_name().map_or(NAME.to_owned(), |name| name.as_bstr().to_string())),
            None => self.ask(&["symbolic-ref", "--quiet", NAME])?,
        };
        Ok(target.map(|name| name.trim_start_matches("refs/remotes/").to_owned()))
    }

    /// None when the two share no history, as in a shallow clone.
    pub fn merge_base(&self, one: ObjectId, other: ObjectId) -> Result<Option<ObjectId>> {
        let by_library = || {
            let (library, one) = self.library_for(one)?;
            let base = library.merge_base(one, self.library_for(other)?.1);
            Some(base.ok()??.detach().into())
        };
        match by_library() {
            Some(base) => Ok(Some(base)),
            None => Ok(self
                .ask(&["merge-base", &one.to_string(), &other.to_string()])?
                .as_deref()
                .and_then(ObjectId::parse)),
        }
    }

    /// When the commit was made, in seconds since 1970.
    pub fn commit_time(&self, commit: ObjectId) -> Result<i64> {
        let by_library = || {
            let (library, id) = self.library_for(commit)?;
            Some(library.find_commit(id).ok()?.time().ok()?.seconds)
        };
        match by_library() {
            Some(seconds) => Ok(seconds),
            None => {
                let printed = self.ask(&["log", "--max-count=1", "--format=%ct", &commit.to_string()])?;
                Ok(printed.and_then(|seconds| seconds.parse().ok()).unwrap_or_default())
            }
        }
    }

    /// None for an id of the other hash function, as a checkpoint of an earlier repository may hold.
    fn library_for(&self, id: ObjectId) -> Option<(&gix::Repository, gix::ObjectId)> {
        let id = gix::ObjectId::from(id);
        Some((self.library.as_ref().filter(|library| library.object_hash() == id.kind())?, id))
    }

    /// gix, unless the references are in a format that it cannot read.
    fn references(&self) -> Option<&gix::Repository> {
        self.library.as_ref().filter(|library| !library.common_dir().join("reftable").is_dir())
    }

    fn submodule(&self, folder: &WorkPath) -> Option<Git> {
        let worktree = self.root.join(folder);
        worktree.join(".git").exists().then(|| Git {
            root: self.root.clone(),
            caches: self.caches.clone(),
            environment: self.environment.clone(),
            cancellation: self.cancellation.clone(),
            library: gix::open_opts(&worktree, library_options()).ok(),
            worktree,
            prefix: String::new(),
            base: folder.clone(),
        })
    }

    /// None for a path outside the workspace, or one that is not Unicode.
    fn work_path(&self, in_repository: &[u8]) -> Option<WorkPath> {
        self.base.join(str::from_utf8(in_repository).ok()?.strip_prefix(&self.prefix)?)
    }

    /// The path as git spells it, from the top of the worktree.
    pub fn repository_path(&self, path: &WorkPath) -> String {
        format!("{}{}", self.prefix, path.strip_folder(&self.base).unwrap_or_default())
    }
}
