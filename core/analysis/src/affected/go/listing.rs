//! The names of a package's tests. They are kept between calls, since a change to a low package asks for thousands.

use std::sync::Arc;

use parking_lot::Mutex;
use pillion_syntax::{Declaration, Kind};
use pillion_workspace::{Digest, WorkPath};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::{Package, Role};
use crate::affected::changes::why_not_source;
use crate::affected::{SelectedTest, Side};
use crate::index::IndexedFile;

#[derive(Default)]
pub(crate) struct Listings(Mutex<FxHashMap<WorkPath, (Digest, Names)>>);

type Names = Arc<[String]>;

impl Side<'_> {
    /// For each package, all its tests.
    pub(in crate::affected) fn tests_of_packages(&self, packages: &[Package]) -> Vec<Vec<SelectedTest>> {
        let (listings, snapshot) = (&self.analysis.host.listings, self.graph.snapshot());
        let test_files = |package: &Package| -> Vec<&IndexedFile> {
            let files = self.linking().files(*package).iter().filter(|file| self.linking().role(**file) == Role::Test);
            files.map(|file| &snapshot[*file]).collect()
        };
        let list = |files: Vec<&IndexedFile>| {
            let mut tests = Vec::new();
            for file in files {
                let named = |name: &String| SelectedTest::new(file.path.clone(), Some(name.clone()));
                tests.extend(listings.names_in(file).iter().map(named));
            }
            tests
        };
        packages.iter().map(test_files).collect::<Vec<_>>().into_par_iter().map(list).collect()
    }
}

pub(in crate::affected) fn is_test_function(declaration: &Declaration) -> bool {
    let rest = ["Test", "Example", "Fuzz"].iter().find_map(|prefix| declaration.name.strip_prefix(prefix));
    declaration.is_test
        && declaration.kind == Kind::Function
        && rest.is_some_and(|rest| rest != "Main" && !rest.starts_with(char::is_lowercase))
}

impl Listings {
    fn names_in(&self, file: &IndexedFile) -> Names {
        if let Some((_, names)) = self.0.lock().get(&file.path).filter(|(digest, _)| *digest == file.digest) {
            return names.clone();
        }
        let declarations = if why_not_source(&file.path).is_none() { file.outline().declarations } else { Vec::new() };
        let names: Names = declarations.into_iter().filter(is_test_function).map(|test| test.name).collect();
        self.0.lock().insert(file.path.clone(), (file.digest, names.clone()));
        names
    }
}
