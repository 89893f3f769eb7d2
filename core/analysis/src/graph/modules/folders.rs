//! Go's imports: a path under a module of the workspace names a folder.

use std::rc::Rc;

use pillion_syntax::Family;
use pillion_workspace::manifest::GoMod;

use super::{Module, Target, join};
use crate::graph::{Graph, folder_of, is_directly_in};
use crate::index::FileId;

pub(super) struct GoModule {
    path: String,
    folder: String,
}

impl Graph {
    /// Whether `file` is in the package of `other` or may import it, which the index tells without the file's facts.
    pub fn has_package_in_sight(&self, file: FileId, other: FileId) -> bool {
        let folder = folder_of(self.snapshot[other].path.as_str());
        let may_lead_there = |(import, _)| match self.folder_target(import) {
            Target::Found(Module::Folder(found)) => *found == *folder,
            Target::Library => false,
            Target::Found(_) | Target::Unknown => true,
        };
        folder_of(self.snapshot[file].path.as_str()) == folder || self.snapshot[file].imports().any(may_lead_there)
    }

    /// The folder that an import may name. Without a `go.mod`, any unknown one could be the workspace's root.
    pub fn folder_imported(&self, import: &str, is_package: impl Fn(&str) -> bool) -> Option<Rc<str>> {
        match self.find_folder(import, is_package) {
            Target::Found(Module::Folder(folder)) => Some(folder),
            Target::Unknown => Some("".into()),
            _ => None,
        }
    }

    pub(super) fn folder_target(&self, import: &str) -> Target {
        if let Some(known) = self.modules.folder_targets.borrow().get(import) {
            return known.clone();
        }
        let target = self.find_folder(import, |folder| !self.package_files(folder).is_empty());
        self.modules.folder_targets.borrow_mut().insert(import.into(), target.clone());
        target
    }

    fn find_folder(&self, import: &str, is_package: impl Fn(&str) -> bool) -> Target {
        let modules = self.modules.go.get_or_init(|| {
            let modules = self
                .manifests(|path| path.file_name() == "go.mod")
                .into_iter()
                .filter_map(|(folder, text)| Some(GoModule { path: GoMod(&text).module()?.to_owned(), folder }));
            modules.collect()
        });
        let inside = |module: &GoModule| {
            let rest = import.strip_prefix(&module.path).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((module.path.len(), join(&module.folder, rest)))
        };
        if let Some((_, folder)) = modules.iter().filter_map(inside).max() {
            return Target::Found(Module::Folder(folder.into()));
        }
        // The standard library's paths have no prefix, and neither does a workspace that lies inside its module.
        let standard = modules.iter().filter(|module| module.path == "std").map(|module| join(&module.folder, import));
        let vendored = modules.iter().map(|module| join(&module.folder, &format!("vendor/{import}")));
        let starts = import.match_indices('/').map(|(at, _)| at + 1).filter(|_| import.contains('.')).chain([0]);
        let tails = starts.filter(|_| modules.is_empty()).map(|start| import[start..].to_owned());
        match standard.chain(vendored).chain(tails).find(|folder| is_package(folder)) {
            Some(folder) => Target::Found(Module::Folder(folder.into())),
            None if modules.is_empty() && import.contains('.') => Target::Unknown,
            None => Target::Library,
        }
    }

    /// The Go files directly in a folder.
    pub(super) fn package_files(&self, folder: &str) -> Vec<FileId> {
        if let Some(known) = self.modules.package_files.borrow().get(folder) {
            return known.clone();
        }
        let mut files =
            self.snapshot.starting_with(&if folder.is_empty() { String::new() } else { format!("{folder}/") });
        files.retain(|file| {
            is_directly_in(self.snapshot[*file].path.as_str(), folder) && self.family(*file) == Some(Family::Go)
        });
        self.modules.package_files.borrow_mut().insert(folder.into(), files.clone());
        files
    }

    pub(super) fn package_name<'a>(&'a self, import: &'a str) -> &'a str {
        self.remember(&self.modules.package_names, import.into(), || match self.folder_target(import) {
            Target::Found(Module::Folder(folder)) => self.package_files(&folder).into_iter().find(|file| {
                self.snapshot[*file].package().is_some_and(|name| name != "main" && !name.ends_with("_test"))
            }),
            _ => None,
        })
        .and_then(|file| self.snapshot[file].package())
        .unwrap_or_else(|| customary_name(import))
    }
}

/// `yaml` for `gopkg.in/yaml.v3`, `isatty` for `github.com/mattn/go-isatty/v2`.
fn customary_name(import: &str) -> &str {
    let is_version = |name: &&str| name.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok());
    let last = import.rsplit('/').find(|name| !is_version(name)).unwrap_or(import);
    last.split(['.', '-']).find(|word| *word != "go").unwrap_or(last)
}
