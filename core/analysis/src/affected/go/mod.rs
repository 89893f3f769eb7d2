//! What Go's way of building adds: a package is linked and loaded as a whole, and a file can be left out of the build.

mod constraint;
mod linking;
pub(super) mod listing;

pub(super) use constraint::Platform;
pub(super) use linking::{Cover, Linking, Package, Role, Standing};
pub(super) use listing::is_test_function;
use pillion_syntax::Family;

use super::Side;
use super::dependents::{Node, is_product};
use crate::graph::folder_of;
use crate::index::FileId;

impl Side<'_> {
    pub(super) fn is_go(&self, file: FileId) -> bool {
        self.graph.family(file) == Some(Family::Go)
    }

    pub(super) fn platform(&self) -> Platform<'_> {
        Platform::of(&self.analysis.caller.environment)
    }

    pub(super) fn is_built(&self, file: FileId) -> bool {
        !self.is_go(file) || self.platform().builds(&self.graph.snapshot()[file])
    }

    pub(super) fn linking(&self) -> &Linking {
        self.linking.get_or_init(|| Linking::of(&self.graph, &self.platform()))
    }

    /// A file is loaded with its package, and a test file only by that package's own tests.
    pub(super) fn loader_of_go_file(&self, file: FileId) -> Node {
        let package = self.linking().package_of(file);
        if self.linking().role(file) == Role::Test { Node::PackageTests(package) } else { Node::Package(package) }
    }

    pub(super) fn dependents_of_package(&self, package: Package) -> Vec<Node> {
        let linking = self.linking();
        let importers = linking.importers(package).iter().map(|importer| Node::Package(*importer));
        let testers = linking.testers(package).iter().map(|tester| Node::PackageTests(*tester));
        let is_command = linking.files(package).iter().any(|file| {
            linking.role(*file) == Role::Code
                && self.graph.snapshot()[*file].package() == Some("main")
                && self.is_program(*file)
        });
        importers.chain(testers).chain(is_command.then_some(Node::Program)).collect()
    }

    /// Whether a file with a `main` makes a program that tests could be starting.
    pub(super) fn is_program(&self, file: FileId) -> bool {
        let path = self.path(file).as_str();
        // `go build ./...` passes such folders over.
        let is_set_aside = || folder_of(path).split('/').any(|name| name.starts_with('_'));
        is_product(path) && !(self.is_go(file) && is_set_aside())
    }
}
