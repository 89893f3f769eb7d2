//! The agent's use of language servers: core's [`LanguageServers`], on whichever servers run for a file.

mod actions;
mod checks;
mod discovery;
mod edits;
mod flycheck;
mod guard;
mod handle;
pub(crate) mod inventory;
mod lookup;
mod monitor;
mod plugins;
mod proof;
mod published;
mod query;
mod registry;
mod table;
mod tsserver;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use pillion_os::Environment;
use pillion_protocol::places::Places;
use pillion_syntax::Language;
use pillion_workspace::servers::{
    Availability, Check, CodeAction, Definition, FileOperation, FilePosition, LanguageServers, Location, Lookup, Scope,
    ServerError, ServerResult, Thoroughness,
};
use pillion_workspace::{Error, Result, Task, Text, WorkPath, Workspace};

use self::discovery::Discovery;
use self::monitor::Monitor;
pub use self::proof::requests as proof_requests;
use self::query::Query;
use self::registry::ServerRegistry;
use self::table::{Server, Table};
use crate::launch::Launch;
use crate::observer::Observer;
use crate::pool::Pool;

pub(crate) fn servers(workspace: &Arc<Workspace>, pool: Arc<Pool>) -> Arc<dyn LanguageServers> {
    let registry = Arc::new(ServerRegistry::new(pool, workspace.root.clone()));
    let subscriber = registry.clone();
    workspace.subscribe(move |change| subscriber.note(change));
    registry
}

/// Every instance gets a monitor, an editor's too, since an agent may come to use it.
pub(crate) fn observer_for(launch: &Launch) -> Arc<dyn Observer> {
    if launch.host.is_some() {
        // An editor reloads a changed file in its own time, so it is told which text to wait for.
        let (name, command, loading) = (launch.name(), launch.command.clone(), Some(Vec::new()));
        let server = Server { name, command, loading, misses_disk_changes: true, ..Server::default() };
        return Arc::new(Monitor::new(Arc::new(server), false));
    }
    // A mistake in the configuration is for the agent to report; it must not stop an editor's server.
    let table = Table::load(&launch.environment).unwrap_or_else(|_| Table::built_in());
    let unknown = || Arc::new(Server { name: launch.name(), ..Server::default() });
    let server = table.recognize(&launch.command).cloned().unwrap_or_else(unknown);
    let consented = server.consent.as_ref().is_some_and(|consent| launch.environment.is_on(&consent.variable));
    Arc::new(Monitor::new(server, consented))
}

/// The command of the installed server for a language. It is the one that an agent would start, so they share it.
pub fn command_for_language(name: &str, root: &Path, environment: &Environment) -> Result<Vec<String>> {
    let table = Table::load(environment)?;
    let discovery = Discovery { table: &table, root, environment };
    let language = Language::named(name);
    let candidates = discovery.candidates(language, name);
    if language.is_none() && candidates.is_empty() {
        let served = Language::all().iter().filter(|language| !language.servers.is_empty());
        let names: Vec<&str> = served.map(|language| language.name).collect();
        return Err(Error::unavailable(format!(
            "`{name}` is not a language that Pillion knows. Use one of {}.",
            names.join(", ")
        )));
    }
    let installed = candidates.iter().find_map(|server| Some((server, discovery.command(server, root)?)));
    let (server, command) =
        installed.ok_or_else(|| Error::unavailable(format!("{}.", discovery.absence(name, &candidates, root))))?;
    let places = Places::of(root, environment).map_err(|error| Error::unavailable(error.to_string()))?;
    let state = discovery::state_folder(&places.state, server, root);
    Ok(discovery.launch(server, command, root.to_owned(), &state).command)
}

/// Where a server of the table is installed for the user, whatever the project.
pub(crate) fn installed_program(name: &str, environment: &Environment) -> Result<PathBuf> {
    let (table, root) = (Table::built_in(), std::env::current_dir().unwrap_or_default());
    let server =
        table.get(name).ok_or_else(|| Error::unavailable(format!("`{name}` is not a server that Pillion knows.")))?;
    let discovery = Discovery { table: &table, root: &root, environment };
    let absent = || format!("{}.", discovery.absence(name, std::slice::from_ref(server), &root));
    discovery
        .command(server, &root)
        .map(|command| PathBuf::from(&command[0]))
        .ok_or_else(|| Error::unavailable(absent()))
}

impl LanguageServers for ServerRegistry {
    fn locations(&self, task: &Task, spot: &FilePosition, lookup: Lookup) -> ServerResult<Vec<Location>> {
        lookup::locations(&self.query(task)?, spot, lookup)
    }

    fn definitions(
        &self,
        task: &Task,
        beside: &WorkPath,
        spots: &[FilePosition],
        how: Thoroughness,
    ) -> ServerResult<Vec<Definition>> {
        lookup::definitions(&self.query(task)?, beside, spots, how)
    }

    fn hover(&self, task: &Task, spot: &FilePosition) -> ServerResult<String> {
        lookup::hover(&self.query(task)?, spot)
    }

    fn diagnostics(&self, task: &Task, scope: &Scope<'_>) -> Vec<Check> {
        match Query::new(self, task, scope.began) {
            Ok(query) => checks::run(&query, scope),
            Err(why) => vec![Check::not_checked("", why)],
        }
    }

    fn rename(&self, task: &Task, spot: &FilePosition, new_name: &str) -> ServerResult<Vec<FileOperation>> {
        actions::rename(&self.query(task)?.insisting(), spot, new_name)
    }

    fn will_move(&self, task: &Task, from: &WorkPath, to: &WorkPath) -> ServerResult<Vec<FileOperation>> {
        actions::will_move(&self.query(task)?.insisting(), from, to)
    }

    fn code_actions(
        &self,
        task: &Task,
        path: &WorkPath,
        text: &Text,
        range: Range<usize>,
    ) -> ServerResult<Vec<CodeAction>> {
        actions::list(&self.query(task)?.insisting(), path, text, range)
    }

    fn action_edits(&self, task: &Task, action: &CodeAction) -> ServerResult<Vec<FileOperation>> {
        actions::edits_of(&self.query(task)?.insisting(), action)
    }

    fn available(&self, task: &Task, path: &WorkPath) -> Result<Vec<Availability>, ServerError> {
        self.availability(&self.query(task)?, path)
    }
}

impl ServerRegistry {
    fn query<'a>(&'a self, task: &'a Task) -> Result<Query<'a>, ServerError> {
        Query::new(self, task, Instant::now())
    }
}
