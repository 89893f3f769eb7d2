//! The agent's use of language servers: core's [`LanguageServers`], on whichever servers run for a file.

mod actions;
mod checks;
mod discovery;
mod edits;
mod errand;
mod flycheck;
pub(crate) mod inventory;
mod lookup;
mod monitor;
mod plugins;
mod proof;
mod published;
mod roster;
mod seat;
mod table;
mod tsserver;
mod visit;

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use pillion_os::Environment;
use pillion_protocol::places::Places;
use pillion_syntax::Language;
use pillion_workspace::servers::{
    Asked, Availability, Check, CodeAction, Definition, FileOperation, LanguageServers, Location, Lookup, Scope, Spot,
    Thoroughness, Unanswered,
};
use pillion_workspace::{Call, Text, WorkPath, Workspace};

use self::discovery::Discovery;
use self::errand::Errand;
use self::monitor::Monitor;
pub use self::proof::requests as proof_requests;
use self::roster::Roster;
use self::table::{Server, Table};
use crate::hooks::Hooks;
use crate::launch::Launch;
use crate::pool::Pool;

pub(crate) fn install(workspace: &Arc<Workspace>, pool: Arc<Pool>) {
    let roster = Arc::new(Roster::new(pool, workspace.root.clone()));
    let subscriber = roster.clone();
    workspace.subscribe(move |change| subscriber.note(change));
    workspace.install_servers(roster);
}

/// Every instance gets a monitor, an editor's too, since an agent may come to use it.
pub(crate) fn hooks_for(launch: &Launch) -> Arc<dyn Hooks> {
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
pub fn command_for_language(name: &str, root: &Path, environment: &Environment) -> Result<Vec<String>, String> {
    let table = Table::load(environment)?;
    let discovery = Discovery { table: &table, root, environment };
    let language = Language::named(name);
    let candidates = discovery.candidates(language, name);
    if language.is_none() && candidates.is_empty() {
        let served = Language::all().iter().filter(|language| !language.servers.is_empty());
        let names: Vec<&str> = served.map(|language| language.name).collect();
        return Err(format!("`{name}` is not a language that Pillion knows. Use one of {}.", names.join(", ")));
    }
    let installed = candidates.iter().find_map(|server| Some((server, discovery.command(server, root)?)));
    let (server, command) = installed.ok_or_else(|| format!("{}.", discovery.absence(name, &candidates, root)))?;
    let places = Places::of(root, environment).map_err(|error| error.to_string())?;
    let state = discovery::state_folder(&places.state, server, root);
    Ok(discovery.launch(server, command, root.to_owned(), &state).command)
}

/// Where a server of the table is installed for the user, whatever the project.
pub(crate) fn installed_program(name: &str, environment: &Environment) -> Result<PathBuf, String> {
    let (table, root) = (Table::built_in(), std::env::current_dir().unwrap_or_default());
    let server = table.get(name).ok_or_else(|| format!("`{name}` is not a server that Pillion knows."))?;
    let discovery = Discovery { table: &table, root: &root, environment };
    let absent = || format!("{}.", discovery.absence(name, std::slice::from_ref(server), &root));
    discovery.command(server, &root).map(|command| PathBuf::from(&command[0])).ok_or_else(absent)
}

impl LanguageServers for Roster {
    fn locations(&self, call: &Call, spot: &Spot, lookup: Lookup) -> Asked<Vec<Location>> {
        lookup::locations(&self.errand(call)?, spot, lookup)
    }

    fn definitions(&self, call: &Call, beside: &WorkPath, spots: &[Spot], how: Thoroughness) -> Asked<Vec<Definition>> {
        lookup::definitions(&self.errand(call)?, beside, spots, how)
    }

    fn hover(&self, call: &Call, spot: &Spot) -> Asked<String> {
        lookup::hover(&self.errand(call)?, spot)
    }

    fn diagnostics(&self, call: &Call, scope: &Scope<'_>) -> Vec<Check> {
        match Errand::new(self, call, scope.began) {
            Ok(errand) => checks::run(&errand, scope),
            Err(why) => vec![Check::not_checked("", why)],
        }
    }

    fn rename(&self, call: &Call, spot: &Spot, new_name: &str) -> Asked<Vec<FileOperation>> {
        actions::rename(&self.errand(call)?.insisting(), spot, new_name)
    }

    fn will_move(&self, call: &Call, from: &WorkPath, to: &WorkPath) -> Asked<Vec<FileOperation>> {
        actions::will_move(&self.errand(call)?.insisting(), from, to)
    }

    fn code_actions(&self, call: &Call, path: &WorkPath, text: &Text, range: Range<usize>) -> Asked<Vec<CodeAction>> {
        actions::list(&self.errand(call)?.insisting(), path, text, range)
    }

    fn action_edits(&self, call: &Call, action: &CodeAction) -> Asked<Vec<FileOperation>> {
        actions::edits_of(&self.errand(call)?.insisting(), action)
    }

    fn available(&self, call: &Call, path: &WorkPath) -> Result<Vec<Availability>, Unanswered> {
        self.availability(&self.errand(call)?, path)
    }
}

impl Roster {
    fn errand<'a>(&'a self, call: &'a Call) -> Result<Errand<'a>, Unanswered> {
        Errand::new(self, call, Instant::now())
    }
}
