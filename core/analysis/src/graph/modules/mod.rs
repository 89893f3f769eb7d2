//! What an import means, and which files import which.

mod crates;
mod dotted;
mod files;
mod folders;

pub(crate) use files::is_runner_settings;

use std::cell::OnceCell;
use std::rc::Rc;

use crates::Manifest;
pub use files::Route;
use pillion_syntax::{Import, Kind, ModuleStyle};
use pillion_workspace::{Text, WorkPath};
use rustc_hash::{FxHashMap, FxHashSet};

use super::types::Type;
use super::{Graph, Meaning, Memo, Sort, Symbol, folder_of, is_directly_in};
use crate::index::FileId;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Module {
    /// A file, or a module declared inside one.
    Scope(FileId, Option<u32>),
    Folder(Rc<str>),
    /// The path of a file without its extension, or of a folder.
    Dotted(Rc<str>),
    Package(Rc<str>),
}

/// What is learned of the workspace's layout, each part when first needed.
#[derive(Default)]
pub(super) struct Modules {
    go: OnceCell<Vec<folders::GoModule>>,
    node: OnceCell<files::Layout>,
    python: OnceCell<dotted::Roots>,
    cargo: OnceCell<Vec<Manifest>>,
    packages: OnceCell<FxHashSet<String>>,
    /// For a Go import path, a file that names its package.
    package_names: Memo<Rc<str>, Option<FileId>>,
    folder_targets: Memo<Rc<str>, Target>,
    package_files: Memo<Rc<str>, Vec<FileId>>,
    cargo_packages: Memo<FileId, Option<usize>>,
    crate_dependencies: Memo<(usize, usize), bool>,
    rust_parents: Memo<FileId, Option<Symbol>>,
    importers: [OnceCell<FxHashMap<FileId, Vec<FileId>>>; 2],
}

/// Where an import leads.
#[derive(Clone)]
enum Target {
    Found(Module),
    Library,
    /// Perhaps in the workspace.
    Unknown,
}

impl Graph {
    /// The files that load this one when they are loaded, in languages whose imports name files.
    pub fn importers(&self, file: FileId) -> &[FileId] {
        // Only JavaScript imports files of other kinds.
        let style = if self.family(file).is_some() { self.rules(file).modules } else { ModuleStyle::Files };
        let styles = [ModuleStyle::Files, ModuleStyle::Dotted];
        let Some(slot) = styles.iter().position(|other| *other == style) else { return &[] };
        let importers = self.modules.importers[slot].get_or_init(|| {
            let mut importers: FxHashMap<FileId, Vec<FileId>> = FxHashMap::default();
            for importer in self.snapshot.ids().into_iter().filter(|other| self.rules(*other).modules == style) {
                let imports = self.snapshot[importer].imports();
                for loaded in imports.flat_map(|(module, name)| self.files_loaded(importer, module, name)) {
                    let list = importers.entry(loaded).or_default();
                    if loaded != importer && list.last() != Some(&importer) {
                        list.push(importer);
                    }
                }
            }
            importers
        });
        importers.get(&file).map_or(&[], Vec::as_slice)
    }

    /// The files that one import loads.
    pub fn files_loaded(&self, file: FileId, module: &str, name: Option<&str>) -> Vec<FileId> {
        match self.target(file, module) {
            Target::Found(Module::Scope(loaded, _)) => vec![loaded],
            Target::Found(Module::Dotted(path)) => self.dotted_files(&path, name),
            _ => Vec::new(),
        }
    }

    /// The file that is the module of an import, if one is.
    pub fn module_scope(&self, file: FileId, import: &Import) -> Option<FileId> {
        match self.module_of(file, import) {
            Meaning::Module(Module::Scope(file, _)) => Some(file),
            meaning => meaning.symbols().iter().find_map(|module| self.module_file(*module)),
        }
    }

    /// The name under which an import is known in its file, or for a re-export outside it.
    pub fn binding<'a>(&'a self, file: FileId, import: &'a Import) -> Option<&'a str> {
        if import.wildcard {
            return None;
        }
        import.alias.as_deref().or(import.name.as_deref()).or_else(|| match self.rules(file).modules {
            ModuleStyle::Folders => Some(self.package_name(&import.module)),
            ModuleStyle::Dotted => import.module.split('.').next(),
            _ => None,
        })
    }

    pub(super) fn imported(&self, file: FileId, import: &Import) -> Meaning {
        let style = self.rules(file).modules;
        let Some(name) = import.name.as_deref() else {
            // `import a.b` binds `a`.
            let is_head = style == ModuleStyle::Dotted && import.alias.is_none();
            let depth = if is_head { import.module.matches('.').count() } else { 0 };
            return match self.module_of(file, import) {
                Meaning::Module(Module::Dotted(path)) => {
                    Meaning::Module(Module::Dotted((0..depth).fold(&*path, |path, _| folder_of(path)).into()))
                }
                meaning => meaning,
            };
        };
        let guess = |sort| Meaning::Guess(sort, name.into());
        if import.module.is_empty() {
            return match style {
                ModuleStyle::Crates => self.path_head(file, import.within, name, true),
                _ => self
                    .in_scope(file, None, name, false)
                    .filter(|_| style == ModuleStyle::Files)
                    .unwrap_or(guess(Sort::TopLevel)),
            };
        }
        match self.module_of(file, import) {
            Meaning::Library => Meaning::Library,
            Meaning::Guess(..) if name == "default" => {
                Meaning::Guess(Sort::TopLevel, import.alias.as_deref().unwrap_or(name).into())
            }
            module => match self.step(file, &module, name) {
                Some(meaning) => meaning,
                // A CommonJS module is its own default export.
                None if name == "default" => module,
                None if style == ModuleStyle::Packages && !self.is_partial && matches!(module, Meaning::Module(_)) => {
                    Meaning::Nothing
                }
                None => guess(if style == ModuleStyle::Dotted { Sort::TopLevel } else { Sort::Any }),
            },
        }
    }

    /// The module, or the type, that an import takes its names from.
    pub(super) fn module_of(&self, file: FileId, import: &Import) -> Meaning {
        let unknown = || Meaning::Guess(Sort::Any, import.module.as_str().into());
        let walk = |start: Meaning, rest: &mut dyn Iterator<Item = &str>| {
            rest.fold(start, |at, name| match at {
                Meaning::Library => Meaning::Library,
                at => self.step(file, &at, name).unwrap_or_else(unknown),
            })
        };
        match self.rules(file).modules {
            ModuleStyle::Crates => {
                let mut names = import.module.split("::").map(str::trim).filter(|name| !name.is_empty());
                let start = names.next().map_or_else(unknown, |head| self.path_head(file, import.within, head, false));
                walk(start, &mut names)
            }
            ModuleStyle::Packages => {
                let ends = import.module.match_indices('.').map(|(end, _)| end).chain([import.module.len()]);
                match ends.rev().find(|end| self.is_package(&import.module[..*end])) {
                    // What follows a package of the workspace is a type in it, or else another package.
                    Some(end) if !import.module[end..].trim_start_matches('.').starts_with(char::is_lowercase) => {
                        let start = Meaning::Module(Module::Package(import.module[..end].into()));
                        walk(start, &mut import.module[end..].split('.').skip(1))
                    }
                    _ if self.is_partial => unknown(),
                    _ => Meaning::Library,
                }
            }
            _ => match self.target(file, &import.module) {
                Target::Found(module) => Meaning::Module(module),
                Target::Library => Meaning::Library,
                Target::Unknown => unknown(),
            },
        }
    }

    /// Whether a name can come through an import of everything, as any can from a library.
    pub fn may_bring(&self, file: FileId, import: &Import, name: &str) -> bool {
        matches!(self.module_of(file, import), Meaning::Library) || self.through_wildcard(file, import, name).is_some()
    }

    pub(super) fn through_wildcard(&self, file: FileId, import: &Import, name: &str) -> Option<Meaning> {
        match self.module_of(file, import) {
            Meaning::Guess(..) if self.rules(file).modules != ModuleStyle::Global => {
                let is_declared = !self.snapshot.declaring(name).is_empty();
                is_declared.then(|| Meaning::Guess(Sort::Any, name.into()))
            }
            module => self.step(file, &module, name).filter(|_| name != "default"),
        }
    }

    pub(super) fn module_member(&self, from: FileId, module: &Module, name: &str) -> Option<Meaning> {
        let top_level = |wants: &dyn Fn(FileId) -> bool| {
            let mut found = self.named(from, name, wants);
            found.retain(|symbol| {
                self.parent(*symbol).is_none() && !self.is_out_of_line(*symbol) && self.can_see(from, *symbol)
            });
            Meaning::known(found)
        };
        match module {
            Module::Scope(file, scope) if name == "super" => self.parent_module(*file, *scope).map(Meaning::Module),
            Module::Scope(file, scope) => self.in_scope(*file, *scope, name, true),
            Module::Folder(folder) => top_level(&|file| is_directly_in(self.snapshot[file].path.as_str(), folder)),
            Module::Package(package) => {
                top_level(&|file| self.snapshot[file].package().unwrap_or_default() == &**package)
            }
            Module::Dotted(path) => self.dotted_member(path, name),
        }
    }

    pub(super) fn default_export(&self, module: &Module) -> Option<Meaning> {
        let Module::Scope(file, None) = *module else { return None };
        (self.rules(file).modules == ModuleStyle::Files).then(|| self.in_scope(file, None, "default", true))?
    }

    /// The module that a `mod` or `namespace` declaration opens.
    pub(super) fn module_declared_by(&self, symbol: Symbol) -> Option<Module> {
        match self.declaration(symbol).body {
            Some(_) => Some(Module::Scope(symbol.file, Some(symbol.index))),
            None => self.module_file(symbol).map(|file| Module::Scope(file, None)),
        }
    }

    /// One more name along a path.
    fn step(&self, from: FileId, at: &Meaning, name: &str) -> Option<Meaning> {
        if let Meaning::Module(module) = at {
            return self.module_member(from, module, name);
        }
        let holds_names = |symbol: &&Symbol| {
            self.declaration(**symbol).kind.is_type() || self.declaration(**symbol).kind == Kind::Module
        };
        let inside = |symbol: &Symbol| match self.type_of_symbol(*symbol, false) {
            Type::Module(module) => self.module_member(from, &module, name),
            Type::Of(types) => Meaning::known(self.members_of(&types, name)),
            _ => None,
        };
        at.symbols().iter().filter(holds_names).map(inside).fold(None, Meaning::or)
    }

    fn target(&self, file: FileId, module: &str) -> Target {
        match self.rules(file).modules {
            ModuleStyle::Folders => self.folder_target(module),
            ModuleStyle::Files if module.is_empty() => Target::Found(Module::Scope(file, None)),
            ModuleStyle::Files => self.file_target(file, module),
            ModuleStyle::Dotted => self.dotted_target(file, module),
            _ => Target::Unknown,
        }
    }

    fn is_package(&self, name: &str) -> bool {
        let packages = || self.snapshot.files().filter_map(|file| file.package()).map(str::to_owned).collect();
        self.modules.packages.get_or_init(packages).contains(name)
    }

    /// The folder and text of every file that `wants` takes. A partial graph sees these too.
    pub fn manifests(&self, wants: impl Fn(&WorkPath) -> bool) -> Vec<(String, Text)> {
        let paths = self.workspace.files.paths_where(wants).into_iter();
        let documents = paths.filter_map(|path| self.workspace.try_read(&path).ok());
        documents.map(|document| (folder_of(document.path.as_str()).to_owned(), document.text)).collect()
    }
}

/// `relative` under `folder`, with `.` and `..` worked out.
pub fn join(folder: &str, relative: &str) -> String {
    let mut names: Vec<&str> = Vec::new();
    for name in folder.split('/').chain(relative.split('/')).filter(|name| !matches!(*name, "" | ".")) {
        if name != ".." || names.pop_if(|last| *last != "..").is_none() {
            names.push(name);
        }
    }
    names.join("/")
}

/// A path's folder, that folder's, and so on up to the root, which is empty.
pub fn folders_around(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder_of(path)), |folder| (!folder.is_empty()).then(|| folder_of(folder)))
}
