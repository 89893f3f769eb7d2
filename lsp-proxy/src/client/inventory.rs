//! Which of the known servers are installed, for the commands that set a project up. It starts none.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pillion_os::Environment;
use pillion_syntax::Language;
use pillion_workspace::Result;

use super::discovery::Discovery;
use super::table::{Server, Table};

pub struct Inventory<'a> {
    table: Arc<Table>,
    root: &'a Path,
    environment: &'a Environment,
}

#[derive(Clone, Debug)]
pub struct KnownServer {
    pub name: String,
    pub languages: Vec<String>,
    pub command: Vec<String>,
    /// Where it is installed.
    pub program: Option<PathBuf>,
    /// It would run from the project's own packages, which the user has not allowed.
    pub is_withheld: bool,
    pub install: Option<String>,
    pub manual_install: Option<String>,
}

impl<'a> Inventory<'a> {
    /// An error is a fault in the user's configuration.
    pub fn load(root: &'a Path, environment: &'a Environment) -> Result<Inventory<'a>> {
        Ok(Inventory { table: Table::load(environment)?, root, environment })
    }

    pub fn all(&self) -> Vec<KnownServer> {
        self.table.servers().map(|server| self.describe(server, self.root)).collect()
    }

    pub fn named(&self, name: &str) -> Option<KnownServer> {
        self.table.get(name).map(|server| self.describe(server, self.root))
    }

    /// The server that would start for the language's files in `folder`, or else the preferred one.
    pub fn for_language(&self, name: &str, folder: &Path) -> Option<KnownServer> {
        let candidates = self.discovery().candidates(Language::named(name), name);
        let described = candidates.iter().filter(|server| !server.linter).map(|server| self.describe(server, folder));
        described.min_by_key(|server| (server.program.is_none(), !server.is_withheld))
    }

    fn describe(&self, server: &Server, folder: &Path) -> KnownServer {
        let discovery = self.discovery();
        let language = |extension: &String| {
            Language::of_path(&format!("_.{extension}")).map_or(extension.clone(), |language| language.name.to_owned())
        };
        let languages: std::collections::BTreeSet<String> =
            discovery.extensions_of(server).iter().map(language).collect();
        let program = discovery.command(server, folder).map(|command| PathBuf::from(&command[0]));
        KnownServer {
            name: server.name.clone(),
            languages: languages.into_iter().collect(),
            command: server.command.clone(),
            is_withheld: program.is_none() && discovery.is_withheld(server, folder),
            program,
            install: server.install.clone(),
            manual_install: server.manual_install.clone(),
        }
    }

    fn discovery(&self) -> Discovery<'_> {
        Discovery { table: &self.table, root: self.root, environment: self.environment }
    }
}
