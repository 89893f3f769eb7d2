//! Paths that cannot point outside the workspace or into `.git`.

use std::borrow::Borrow;
use std::fmt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 40;

/// A folder that paths are confined to, as a canonical path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Root(PathBuf);

/// A path under a [`Root`], with `/` between names and no `.`, `..` or `.git` among them. The root itself is empty.
#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct WorkPath(Arc<str>);

impl Root {
    pub fn new(folder: &Path) -> Result<Root> {
        dunce::canonicalize(folder)
            .map(Root)
            .map_err(|cause| Error::io(format_args!("open {}", folder.display()), cause))
    }

    pub fn as_path(&self) -> &Path {
        &self.0
    }

    pub fn join(&self, path: &WorkPath) -> PathBuf {
        let mut joined = self.0.clone();
        joined.extend(path.0.split('/').filter(|name| !name.is_empty()));
        joined
    }

    /// What a caller's path means once its links are followed. It need not exist.
    pub fn resolve(&self, path: impl AsRef<Path>) -> Result<WorkPath> {
        let path = path.as_ref();
        self.confine(path, follow_links(&self.absolute(path)?, &mut 0))
    }

    /// Like [`Root::resolve`], but a last name that is a link means the link itself, for moving or deleting it.
    pub fn resolve_entry(&self, path: impl AsRef<Path>) -> Result<WorkPath> {
        let path = path.as_ref();
        let absolute = self.absolute(path)?;
        match (absolute.parent(), absolute.file_name()) {
            (Some(folder), Some(name)) => self.confine(path, follow_links(folder, &mut 0).map(|real| real.join(name))),
            _ => self.resolve(path),
        }
    }

    /// The outermost part of a path that the file system finds under another spelling, as it lists that.
    pub fn other_spelling(&self, path: &WorkPath) -> Option<WorkPath> {
        let listed = self.relative(&self.as_listed(&self.join(path)))?;
        listed.and_above().zip(path.and_above()).filter(|(listed, given)| listed != given).last().map(|(it, _)| it)
    }

    /// Whether a path that was stored earlier now means another: through a folder that is a link, or by its spelling.
    pub fn is_diverted(&self, path: &WorkPath) -> bool {
        !self.resolve_entry(path.as_str()).is_ok_and(|real| real == *path)
    }

    /// The workspace path of a path that is canonical already. It does not touch the disk.
    pub fn relative(&self, canonical: &Path) -> Option<WorkPath> {
        let names: Option<Vec<&str>> = canonical.strip_prefix(&self.0).ok()?.iter().map(|name| name.to_str()).collect();
        WorkPath::new(&names?.join("/"))
    }

    /// A path under the root, with each name as its folder lists it.
    fn as_listed(&self, real: &Path) -> PathBuf {
        let mut listed = self.0.clone();
        for name in real.iter().skip(self.0.iter().count()) {
            listed.push(pillion_os::other_spelling(&listed.join(name)).as_deref().unwrap_or(name));
        }
        listed
    }

    fn absolute(&self, path: &Path) -> Result<PathBuf> {
        let bytes = path.as_os_str().as_encoded_bytes();
        if bytes.len() > MAX_PATH_BYTES || bytes.contains(&0) {
            return Err(Error::usage(format!("a path is at most {MAX_PATH_BYTES} bytes long and holds no NUL.")));
        }
        let mut names = path.components().filter(|it| matches!(it, Component::Normal(_)));
        match names.find(|name| !pillion_os::is_file_name(&name.as_os_str().to_string_lossy())) {
            Some(name) => Err(Error::usage(format!(
                "{} is no name for a file on this system. Choose another.",
                name.as_os_str().display()
            ))),
            None => Ok(self.0.join(path)),
        }
    }

    fn confine(&self, given: &Path, real: Option<PathBuf>) -> Result<WorkPath> {
        let given = given.display();
        let real = real.ok_or_else(|| Error::refused(format!("{given} is a loop of links. Name the real file.")))?;
        if !real.starts_with(&self.0) {
            let root = self.0.display();
            return Err(Error::refused(format!("{given} is outside the workspace. Use a path under {root}.")));
        }
        self.relative(&self.as_listed(&real)).ok_or_else(|| match real.to_str() {
            Some(_) => Error::refused(format!("{given} is inside .git, which no tool touches. Use git for that.")),
            None => Error::refused(format!("{given} leads to a name that is not Unicode. Rename it.")),
        })
    }
}

impl ToSql for WorkPath {
    fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
        self.as_str().to_sql(column)
    }
}

impl FromSql for WorkPath {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        WorkPath::try_from(value.as_str()?.to_owned()).map_err(FromSqlError::other)
    }
}

impl WorkPath {
    /// Where it is once the file or folder `from` has become `to`.
    pub fn moved(&self, from: &WorkPath, to: &WorkPath) -> WorkPath {
        match self.strip_folder(from) {
            Some("") => to.clone(),
            rest => rest.and_then(|rest| to.join(rest)).unwrap_or_else(|| self.clone()),
        }
    }

    /// None unless `path` is in normal form. For paths that git or a store gives; a caller's go through [`Root::resolve`].
    pub fn new(path: &str) -> Option<WorkPath> {
        let is_plain = |name: &str| {
            let mut components = Path::new(name).components();
            // Some file systems ignore case, and dots and spaces at the end.
            let is_git = name.trim_end_matches(['.', ' ']).eq_ignore_ascii_case(".git");
            matches!((components.next(), components.next()), (Some(Component::Normal(_)), None)) && !is_git
        };
        (path.is_empty() || path.split('/').all(is_plain)).then(|| WorkPath(path.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// This path, then each folder that holds it, up to the root.
    pub fn and_above(&self) -> impl Iterator<Item = WorkPath> + use<> {
        std::iter::successors(Some(self.clone()), WorkPath::parent)
    }

    /// None for the root.
    pub fn parent(&self) -> Option<WorkPath> {
        (!self.is_root()).then(|| WorkPath(self.0.rsplit_once('/').map_or("", |(folder, _)| folder).into()))
    }

    /// `relative` under this folder, if it is in normal form.
    pub fn join(&self, relative: &str) -> Option<WorkPath> {
        if self.is_root() { WorkPath::new(relative) } else { WorkPath::new(&format!("{}/{relative}", self.0)) }
    }

    /// This path as seen from `folder`, if it is that folder or lies under it.
    pub fn strip_folder(&self, folder: &WorkPath) -> Option<&str> {
        let rest = self.0.strip_prefix(folder.as_str())?;
        if folder.is_root() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    pub fn is_within(&self, folder: &WorkPath) -> bool {
        self.strip_folder(folder).is_some()
    }
}

impl TryFrom<String> for WorkPath {
    type Error = Error;

    fn try_from(path: String) -> Result<WorkPath> {
        WorkPath::new(&path).ok_or_else(|| Error::usage(format!("{path} is not a path inside the workspace")))
    }
}

impl Borrow<str> for WorkPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for WorkPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.is_root() { "." } else { &self.0 })
    }
}

impl fmt::Debug for WorkPath {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, formatter)
    }
}

/// Canonicalizes a path whose end may not exist. A dangling link is followed too, since a write would follow it.
fn follow_links(path: &Path, links_followed: &mut usize) -> Option<PathBuf> {
    let canonicalize = |path: &Path| dunce::canonicalize(path).map(pillion_os::unmarked);
    if let Ok(real) = canonicalize(path) {
        return Some(real);
    }
    let mut real = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            Component::Prefix(_) | Component::RootDir => real.push(component),
            Component::Normal(name) => {
                let next = real.join(name);
                real = match std::fs::read_link(&next) {
                    Ok(_) if *links_followed >= MAX_LINKS => return None,
                    Ok(target) => {
                        *links_followed += 1;
                        follow_links(&real.join(target), links_followed)?
                    }
                    Err(_) => canonicalize(&next).unwrap_or(next),
                };
            }
        }
    }
    Some(real)
}
