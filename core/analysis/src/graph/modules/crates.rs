//! Rust's paths: the tree that `mod` declarations make, and the crates that manifests name.

use pillion_syntax::Kind;
use pillion_workspace::manifest::CargoManifest;

use super::{Module, folders_around, join};
use crate::graph::{Graph, MAX_DEPTH, Meaning, Sort, Symbol, folder_of, push_new};
use crate::index::FileId;

/// A `Cargo.toml`.
pub struct Manifest {
    pub folder: String,
    pub parsed: CargoManifest,
    /// Its library's name in code, and root file.
    library: Option<(String, String)>,
    /// Each name in code, with the package's own name.
    dependencies: Vec<(String, String)>,
}

impl Graph {
    /// The manifest of the package that a file lies in.
    pub fn cargo_package(&self, file: FileId) -> Option<&Manifest> {
        self.package_position(file).map(|position| &self.cargo_manifests()[position])
    }

    /// False when the manifests show that one file's package does not depend on the other's, at any depth.
    pub(in crate::graph) fn crate_depends_on(&self, user: FileId, used: FileId) -> bool {
        let Some((user, used)) = self.package_position(user).zip(self.package_position(used)) else { return true };
        user == used
            || self.remember(&self.modules.crate_dependencies, (user, used), || {
                let (mut reached, mut next) = (vec![user], 0);
                while let Some(&current) = reached.get(next) {
                    let names = self.cargo_manifests()[current].dependencies.iter();
                    for position in names.filter_map(|(name, _)| self.crate_named(current, name)) {
                        push_new(&mut reached, position);
                    }
                    next += 1;
                }
                reached.contains(&used)
            })
    }

    /// The `mod` declarations that lead from the root of a crate to a file, and that root.
    pub fn module_path(&self, file: FileId) -> (FileId, Vec<Symbol>) {
        let declarations =
            std::iter::successors(self.declaring_module(file), |inner| self.declaring_module(inner.file));
        let mut path: Vec<Symbol> =
            declarations.take(MAX_DEPTH as usize).flat_map(|module| self.lineage(module)).collect();
        path.reverse();
        (path.first().map_or(file, |outermost| outermost.file), path)
    }

    /// The first name of a `use` path. When it is the last too, the import itself does not count.
    pub(super) fn path_head(&self, file: FileId, within: Option<u32>, name: &str, is_whole: bool) -> Meaning {
        let in_scope = || {
            let found = self.visible(file, within, name, pillion_syntax::UseKind::Value)?;
            let holds_names = |symbol: &Symbol| {
                self.declaration(*symbol).kind.is_type() || self.declaration(*symbol).kind == Kind::Module
            };
            let is_path =
                found.symbols().iter().any(holds_names) || matches!(found, Meaning::Module(_) | Meaning::Library);
            (is_path || is_whole).then_some(found)
        };
        // Looking among the imports for the name of a crate would lead through every wildcard, back to this one.
        let is_declared_here = self.named_in(file, name).any(|symbol| self.declaration(symbol).kind == Kind::Module);
        let start = || self.path_start(file, within, name);
        let found = if is_declared_here { in_scope().or_else(start) } else { start().or_else(in_scope) };
        found.unwrap_or_else(|| Meaning::Guess(Sort::Any, name.into()))
    }

    /// What a name means that needs no import: `crate`, `self`, `super`, or a crate.
    pub(in crate::graph) fn path_start(&self, file: FileId, within: Option<u32>, name: &str) -> Option<Meaning> {
        let scope = self.module_around(within.map(|index| Symbol { file, index }));
        let unknown = || Meaning::Guess(Sort::Any, name.into());
        match name {
            "crate" => return Some(Meaning::Module(Module::Scope(self.module_path(file).0, None))),
            "self" => return Some(Meaning::Module(Module::Scope(file, scope))),
            "super" => return Some(self.parent_module(file, scope).map_or_else(unknown, Meaning::Module)),
            "std" | "core" | "alloc" => return Some(Meaning::Library),
            _ => {}
        }
        let (manifests, package) = (self.cargo_manifests(), self.package_position(file)?);
        match self.crate_named(package, name).and_then(|position| manifests[position].library_root()) {
            Some(root) => {
                Some(self.snapshot.id_of(root).map_or_else(unknown, |root| Meaning::Module(Module::Scope(root, None))))
            }
            None => {
                manifests[package].dependencies.iter().any(|(known_as, _)| known_as == name).then_some(Meaning::Library)
            }
        }
    }

    pub(super) fn parent_module(&self, file: FileId, scope: Option<u32>) -> Option<Module> {
        let own = scope.map(|index| Symbol { file, index }).or_else(|| self.declaring_module(file))?;
        Some(Module::Scope(own.file, self.module_around(self.parent(own))))
    }

    /// The file that `mod name;` brings in.
    pub fn module_file(&self, module: Symbol) -> Option<FileId> {
        let (path, declaration) = (self.path(module).as_str(), self.declaration(module));
        let attributes = declaration.decorators.iter().filter(|text| text.starts_with("path"));
        if let Some(written) = attributes.filter_map(|text| text.split('"').nth(1)).next() {
            return self.snapshot.id_of(&join(folder_of(path), written));
        }
        let inner = declaration.qualified.replace('.', "/");
        let folders = [path.trim_end_matches(".rs"), folder_of(path)];
        let candidates =
            folders.into_iter().flat_map(|folder| [".rs", "/mod.rs"].map(|end| join(folder, &inner) + end));
        candidates.filter_map(|candidate| self.snapshot.id_of(&candidate)).find(|file| *file != module.file)
    }

    fn module_around(&self, inner: Option<Symbol>) -> Option<u32> {
        self.lineage(inner?).find(|outer| self.declaration(*outer).kind == Kind::Module).map(|module| module.index)
    }

    /// The `mod name;` that brings a file in. None for the root of a crate.
    fn declaring_module(&self, file: FileId) -> Option<Symbol> {
        self.remember(&self.modules.rust_parents, file, || {
            let path = self.snapshot[file].path.as_str();
            let stem = path.strip_suffix("/mod.rs").unwrap_or(path).trim_end_matches(".rs");
            let name = stem.rsplit('/').next().unwrap_or(stem);
            let package = self.cargo_package(file).map_or("", |manifest| &manifest.folder);
            let mut modules = self.named(file, name, |other| self.snapshot[other].path.as_str().starts_with(package));
            modules.retain(|module| {
                let declaration = self.declaration(*module);
                declaration.kind == Kind::Module
                    && declaration.body.is_none()
                    && self.module_file(*module) == Some(file)
            });
            modules.into_iter().min_by_key(|module| self.path(*module).file_name() != "lib.rs")
        })
    }

    fn package_position(&self, file: FileId) -> Option<usize> {
        self.remember(&self.modules.cargo_packages, file, || {
            let is_at = |manifest: &Manifest, folder| manifest.folder == folder && manifest.library.is_some();
            let mut folders = folders_around(self.snapshot[file].path.as_str());
            folders.find_map(|folder| self.cargo_manifests().iter().position(|manifest| is_at(manifest, folder)))
        })
    }

    /// The package of the workspace that another knows by this name.
    fn crate_named(&self, user: usize, name: &str) -> Option<usize> {
        let manifests = self.cargo_manifests();
        let workspaces = manifests.iter().filter(|manifest| manifest.parsed.is_workspace());
        let entries = workspaces.chain([&manifests[user]]).flat_map(|manifest| &manifest.dependencies);
        let packages: Vec<&str> =
            entries.filter(|(known_as, _)| known_as == name).map(|(_, real)| real.as_str()).collect();
        manifests.iter().position(|manifest| {
            let package = manifest.parsed.field("package", "name");
            manifest.library.as_ref().is_some_and(|(library, _)| library == name)
                || package.is_some_and(|package| packages.contains(&package))
        })
    }

    fn cargo_manifests(&self) -> &[Manifest] {
        self.modules.cargo.get_or_init(|| {
            let manifests = self.manifests(|path| path.file_name() == "Cargo.toml").into_iter();
            manifests.map(|(folder, text)| Manifest::new(folder, CargoManifest::parse(&text))).collect()
        })
    }
}

impl Manifest {
    fn new(folder: String, parsed: CargoManifest) -> Manifest {
        let text = |section: &str, key: &str| parsed.field(section, key);
        let library = text("package", "name").map(|package| {
            let name = text("lib", "name").unwrap_or(package).replace('-', "_");
            (name, join(&folder, text("lib", "path").unwrap_or("src/lib.rs")))
        });
        Manifest { dependencies: parsed.dependencies().collect(), folder, parsed, library }
    }

    pub fn library_name(&self) -> Option<&str> {
        self.library.as_ref().map(|(name, _)| name.as_str())
    }

    pub fn library_root(&self) -> Option<&str> {
        self.library.as_ref().map(|(_, root)| root.as_str())
    }
}
