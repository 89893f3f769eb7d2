//! Which packages are linked together, from the imports that the index holds in memory.

use std::cell::OnceCell;

use pillion_syntax::Family;
use rustc_hash::FxHashMap;

use super::Platform;
use crate::graph::{Graph, folder_of};
use crate::index::FileId;

/// When more packages than this are built on one, its calls lead nearly everywhere.
const MAX_PACKAGES_ABOVE_A_CALLER: usize = 40;

/// A folder of Go files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::affected) struct Package(u32);

pub(in crate::affected) struct Linking {
    /// By file. It means nothing for a file of another language.
    places: Vec<(Package, Role)>,
    folders: Vec<Folder>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::affected) enum Role {
    Code,
    Test,
    NotBuilt,
}

#[derive(Default)]
struct Folder {
    files: Vec<FileId>,
    /// The packages whose own code imports it.
    importers: Vec<Package>,
    /// The packages whose tests import it, or lie in it.
    testers: Vec<Package>,
    above: OnceCell<Cover>,
}

/// Some packages with all that links them.
#[derive(Default)]
pub(in crate::affected) struct Cover {
    /// For each package, whether its own code is among them, and whether its tests are.
    parts: Vec<(bool, bool)>,
    size: usize,
}

/// Where a call lies from the code that it may be running.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::affected) enum Standing {
    /// No program and no test holds both.
    Apart,
    /// In a package that many are built on, and that can only be handed an object.
    FarBelow,
    Near,
}

impl Linking {
    pub fn of(graph: &Graph, platform: &Platform) -> Linking {
        let snapshot = graph.snapshot();
        let mut files = snapshot.ids();
        files.retain(|file| graph.family(*file) == Some(Family::Go));
        let mut linking =
            Linking { places: vec![(Package(0), Role::NotBuilt); snapshot.id_limit()], folders: Vec::new() };
        let mut by_folder: FxHashMap<&str, Package> = FxHashMap::default();
        for &file in &files {
            let package = *by_folder.entry(folder_of(snapshot[file].path.as_str())).or_insert_with(|| {
                linking.folders.push(Folder::default());
                Package(linking.folders.len() as u32 - 1)
            });
            let role = match &snapshot[file] {
                file if !platform.builds(file) => Role::NotBuilt,
                file if file.path.as_str().ends_with("_test.go") => Role::Test,
                _ => Role::Code,
            };
            linking.places[file.0 as usize] = (package, role);
            linking.folders[package.index()].files.push(file);
        }
        let mut by_import: FxHashMap<&str, Option<Package>> = FxHashMap::default();
        files.retain(|file| linking.role(*file) != Role::NotBuilt);
        for file in files {
            let (package, is_test) = linking.place(file);
            let imported = snapshot[file].imports().filter_map(|(import, _)| {
                *by_import.entry(import).or_insert_with(|| {
                    let folder = graph.folder_imported(import, |folder| by_folder.contains_key(folder))?;
                    by_folder.get(&*folder).copied()
                })
            });
            for Package(target) in imported.chain(is_test.then_some(package)) {
                let folder = &mut linking.folders[target as usize];
                let users = if is_test { &mut folder.testers } else { &mut folder.importers };
                if users.last() != Some(&package) {
                    users.push(package);
                }
            }
        }
        linking
    }

    pub fn package_of(&self, file: FileId) -> Package {
        self.places[file.0 as usize].0
    }

    pub fn role(&self, file: FileId) -> Role {
        self.places[file.0 as usize].1
    }

    /// In every role. There is at least one.
    pub fn files(&self, package: Package) -> &[FileId] {
        &self.folders[package.index()].files
    }

    pub fn importers(&self, package: Package) -> &[Package] {
        &self.folders[package.index()].importers
    }

    pub fn testers(&self, package: Package) -> &[Package] {
        &self.folders[package.index()].testers
    }

    /// How many packages are built on a file.
    pub fn weight(&self, file: FileId) -> usize {
        match self.place(file) {
            (_, true) => 0,
            (package, false) => self.above(package).size,
        }
    }

    pub fn standing(&self, caller: FileId, called: FileId) -> Standing {
        let ((package, is_test), (own, is_own_test)) = (self.place(caller), self.place(called));
        let is_above = if is_own_test { is_test && package == own } else { self.above(own).holds(self, caller) };
        let is_together = || match is_own_test {
            true => self.above(package).holds(self, called),
            false => self.above(package).meets(self.above(own)),
        };
        if self.role(caller) == Role::NotBuilt {
            Standing::Apart
        } else if is_above {
            Standing::Near
        } else if is_test || !is_together() {
            Standing::Apart
        } else if self.weight(caller) > MAX_PACKAGES_ABOVE_A_CALLER {
            Standing::FarBelow
        } else {
            Standing::Near
        }
    }

    /// With whether it is a test file.
    fn place(&self, file: FileId) -> (Package, bool) {
        (self.package_of(file), self.role(file) == Role::Test)
    }

    fn above(&self, package: Package) -> &Cover {
        self.folders[package.index()].above.get_or_init(|| {
            let mut cover = Cover::default();
            cover.add(self, package);
            cover
        })
    }
}

impl Cover {
    pub fn add(&mut self, linking: &Linking, package: Package) {
        self.parts.resize(linking.folders.len(), (false, false));
        let mut pending = vec![package];
        while let Some(package) = pending.pop() {
            if !std::mem::replace(&mut self.parts[package.index()].0, true) {
                self.size += 1;
                pending.extend(linking.importers(package));
                linking.testers(package).iter().for_each(|tester| self.parts[tester.index()].1 = true);
            }
        }
    }

    pub fn add_tests(&mut self, linking: &Linking, package: Package) {
        self.parts.resize(linking.folders.len(), (false, false));
        self.parts[package.index()].1 = true;
    }

    pub fn holds(&self, linking: &Linking, file: FileId) -> bool {
        let (package, is_test) = linking.place(file);
        self.parts.get(package.index()).is_some_and(|(code, tests)| if is_test { *tests } else { *code })
    }

    fn meets(&self, other: &Cover) -> bool {
        self.parts.iter().zip(&other.parts).any(|(one, other)| one.0 && other.0 || one.1 && other.1)
    }
}

impl Package {
    fn index(self) -> usize {
        self.0 as usize
    }
}
