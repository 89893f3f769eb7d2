//! Python's imports: dotted names under any folder that is not itself a package.

use std::rc::Rc;

use pillion_syntax::{Family, Language};
use rustc_hash::FxHashMap;

use super::{Module, Target, folders_around, join};
use crate::graph::{Graph, Meaning, folder_of};
use crate::index::FileId;

/// For each name, the folders that hold a module or package of that name.
pub(super) type Roots = FxHashMap<String, Vec<String>>;

impl Graph {
    pub(super) fn dotted_target(&self, file: FileId, module: &str) -> Target {
        let path = self.snapshot[file].path.as_str();
        let names = module.trim_start_matches('.');
        let relative = names.replace('.', "/");
        if names.len() < module.len() {
            let folder = folders_around(path).nth(module.len() - names.len() - 1);
            return folder
                .map_or(Target::Unknown, |folder| Target::Found(Module::Dotted(join(folder, &relative).into())));
        }
        let head = names.split('.').next().unwrap_or(names);
        let roots = self.modules.python.get_or_init(|| self.python_roots()).get(head).map_or(&[][..], Vec::as_slice);
        let is_package = |folder: &str| self.snapshot.id_of(&join(folder, "__init__.py")).is_some();
        let nearness = |root: &&String| {
            let shared = root.split('/').zip(path.split('/')).take_while(|(a, b)| a == b).count();
            (self.dotted_file(&join(root, &relative)).is_some(), shared, std::cmp::Reverse(root.len()))
        };
        let roots = roots.iter().filter(|root| root.is_empty() || !is_package(root));
        match roots.filter(|root| self.is_dotted_module(&join(root, &relative))).max_by_key(nearness) {
            Some(root) => Target::Found(Module::Dotted(join(root, &relative).into())),
            None if self.is_partial => Target::Unknown,
            // A script, or a changed search path, can import a module that lies in a package by its bare name.
            None => match self.dotted_file(&join(folder_of(path), &relative)).filter(|beside| *beside != file) {
                Some(_) => Target::Unknown,
                None => Target::Library,
            },
        }
    }

    /// The path, without an extension, of the workspace's module that an import names.
    pub fn dotted_path(&self, file: FileId, module: &str) -> Option<Rc<str>> {
        match self.dotted_target(file, module) {
            Target::Found(Module::Dotted(path)) => Some(path),
            _ => None,
        }
    }

    pub(super) fn dotted_member(&self, path: &str, name: &str) -> Option<Meaning> {
        let bound = self.dotted_file(path).and_then(|file| self.in_scope(file, None, name, true));
        let inner = join(path, name);
        match bound {
            None | Some(Meaning::Guess(..)) if self.is_dotted_module(&inner) => {
                Some(Meaning::Module(Module::Dotted(inner.into())))
            }
            bound => bound,
        }
    }

    /// A module's file, those of the packages around it, and that of a module imported from it by name.
    pub(super) fn dotted_files(&self, path: &str, name: Option<&str>) -> Vec<FileId> {
        let packages = folders_around(path).map(|folder| self.snapshot.id_of(&join(folder, "__init__.py")));
        let inner = name.and_then(|name| self.dotted_file(&join(path, name)));
        packages.chain([self.dotted_file(path), inner]).flatten().collect()
    }

    fn dotted_file(&self, path: &str) -> Option<FileId> {
        let candidates =
            [join(path, "__init__.py"), format!("{path}.py"), join(path, "__init__.pyi"), format!("{path}.pyi")];
        candidates.iter().find_map(|candidate| self.snapshot.id_of(candidate))
    }

    fn is_dotted_module(&self, path: &str) -> bool {
        let roots = self.modules.python.get_or_init(|| self.python_roots());
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        roots.get(name).is_some_and(|roots| roots.iter().any(|root| root == folder))
    }

    fn python_roots(&self) -> Roots {
        let mut roots = Roots::default();
        // Neither a notebook nor a script with no extension can be imported.
        let is_module = |language: &Language| language.family == Family::Python && !language.embeds_code();
        let files = self.snapshot.files().filter(|file| Language::of_path(file.path.as_str()).is_some_and(is_module));
        for file in files {
            let path = file.path.as_str();
            let module = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
            for module in std::iter::once(module).chain(folders_around(path)).filter(|module| !module.is_empty()) {
                let (folder, name) = module.rsplit_once('/').unwrap_or(("", module));
                let folders = roots.entry(name.to_owned()).or_default();
                // Files come in order of path, so a repeat is next to its first.
                if folders.last().is_none_or(|last| last != folder) {
                    folders.push(folder.to_owned());
                }
            }
        }
        roots
    }
}
