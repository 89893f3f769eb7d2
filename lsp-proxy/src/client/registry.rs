//! Which servers serve a file: all that already run for it, and one is started only when none does.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_syntax::Language;
use pillion_workspace::servers::{Availability, ServerError};
use pillion_workspace::{Change, ChangeKind, Root, WorkPath};
use rustc_hash::FxHashMap;

use super::handle::{ServerHandle, extension, language_of};
use super::monitor::Prompt;
use super::query::Query;
use super::table::Server;
use super::{discovery, plugins};
use crate::instance::State;
use crate::pool::Pool;

pub struct ServerRegistry {
    pub pool: Arc<Pool>,
    root: Root,
    handles: Mutex<Vec<Arc<ServerHandle>>>,
    /// When each file last changed.
    changed: Mutex<FxHashMap<WorkPath, Instant>>,
}

#[derive(Clone)]
pub struct Chosen {
    /// Main servers first, and of those the one that sees the most.
    pub handles: Vec<Arc<ServerHandle>>,
    /// Why there is no main server among them.
    pub lack: Option<ServerError>,
}

/// What a server is wanted for, which decides whether an editor's own providers will do.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Answers,
    Diagnostics,
    /// What only a server process can do, such as checking a dry run's text.
    Process,
}

impl ServerRegistry {
    pub fn new(pool: Arc<Pool>, root: Root) -> ServerRegistry {
        ServerRegistry { pool, root, handles: Mutex::default(), changed: Mutex::default() }
    }

    pub fn note(&self, change: &Change) {
        let now = Instant::now();
        self.changed.lock().extend(change.files.iter().map(|(path, _)| (path.clone(), now)));
        // While the agent has a file open, it goes on existing for the server, and so for every editor.
        let handles = self.handles.lock().clone();
        for (path, _) in change.files.iter().filter(|(_, kind)| *kind == ChangeKind::Deleted) {
            handles.iter().for_each(|handle| handle.session.close(&self.root.join(path)));
        }
    }

    /// The latest first.
    pub fn changed_since(&self, since: Instant) -> Vec<WorkPath> {
        let changed = self.changed.lock();
        let mut later: Vec<_> = changed.iter().filter(|(_, when)| **when >= since).collect();
        later.sort_by_key(|(path, when)| (std::cmp::Reverse(**when), *path));
        later.into_iter().map(|(path, _)| path.clone()).collect()
    }

    pub fn choose(&self, query: &Query<'_>, path: &WorkPath, need: Need) -> Chosen {
        let mut handles = self.running_for(query, path, need);
        handles.retain(|handle| !retire_if_useless(query, handle));
        if need == Need::Answers && handles.first().is_some_and(|handle| handle.is_hosted()) {
            return Chosen { handles, lack: None };
        }
        let candidates = candidates(query, path);
        let mut lack = None;
        if !handles.iter().any(|handle| handle.is_main()) {
            match self.start_first(query, path, candidates.iter().filter(|server| !server.linter)) {
                Some(Ok(handle)) => handles.insert(0, handle),
                Some(Err(why)) => lack = Some(why),
                None if candidates.is_empty() && !handles.is_empty() => {}
                None => lack = Some(absence(query, path, &candidates)),
            }
        }
        for linter in candidates.iter().filter(|server| server.linter) {
            if !handles.iter().any(|handle| handle.name() == linter.name) {
                handles.extend(self.start_first(query, path, [linter]).and_then(Result::ok));
            }
        }
        Chosen { handles, lack }
    }

    /// Starts the next of the language's servers, for something that the running ones decline.
    pub fn start_another(&self, query: &Query<'_>, path: &WorkPath, tried: &[String]) -> Option<Arc<ServerHandle>> {
        let candidates = candidates(query, path);
        let untried = candidates.iter().filter(|server| !server.linter && !tried.contains(&server.name));
        self.start_first(query, path, untried)?.ok()
    }

    pub fn availability(&self, query: &Query<'_>, path: &WorkPath) -> Result<Vec<Availability>, ServerError> {
        let (handles, candidates) = (self.running_for(query, path, Need::Answers), candidates(query, path));
        let mut available: Vec<_> = handles
            .iter()
            .map(|handle| Availability {
                server: handle.name().to_owned(),
                is_running: true,
                is_hosted: handle.is_hosted(),
            })
            .collect();
        if !handles.iter().any(|handle| handle.is_main()) {
            let mut installed = candidates.iter().filter(|server| command(query, server, path).is_some());
            available.extend(installed.next().map(|server| Availability {
                server: server.name.clone(),
                is_running: false,
                is_hosted: false,
            }));
        }
        if available.is_empty() { Err(absence(query, path, &candidates)) } else { Ok(available) }
    }

    /// An editor's providers take the place of the main servers where they have proof, and otherwise only fill a gap.
    fn running_for(&self, query: &Query<'_>, path: &WorkPath, need: Need) -> Vec<Arc<ServerHandle>> {
        let mut handles = self.handles();
        handles.retain(|handle| handle.file_scope().holds(path, &query.file(path)));
        let depth = |handle: &ServerHandle| handle.instance.launch().root.components().count();
        handles.sort_by_key(|handle| (!handle.is_main(), depth(handle), std::cmp::Reverse(handle.plugins().len())));
        let hosted: Vec<_> = handles.extract_if(.., |handle| handle.is_hosted()).collect();
        let has_main = handles.iter().any(|handle| handle.is_main());
        let will_do = |handle: &Arc<ServerHandle>| match need {
            Need::Answers => handle.is_proven_host(path) || !has_main,
            Need::Diagnostics => handle.is_proven_host(path),
            Need::Process => false,
        };
        // The newest, since a window that was reloaded may linger.
        if let Some(host) = hosted.into_iter().filter(will_do).rfind(|handle| holds_unsaved_texts(query, handle)) {
            handles.retain(|handle| !handle.is_main());
            handles.insert(0, host);
        }
        handles
    }

    fn handles(&self) -> Vec<Arc<ServerHandle>> {
        let mut handles = self.handles.lock();
        let with_handle =
            |instance| handles.iter().find(|handle| Arc::ptr_eq(&handle.instance, &instance)).cloned().ok_or(instance);
        let current = self.pool.instances().into_iter().map(with_handle);
        *handles = current
            .filter_map(|handle| {
                handle.map_or_else(|new| ServerHandle::new(new, self.root.as_path()).map(Arc::new), Some)
            })
            .collect();
        handles.clone()
    }

    /// None when none of them is installed.
    fn start_first<'a>(
        &self,
        query: &Query<'_>,
        path: &WorkPath,
        servers: impl IntoIterator<Item = &'a Arc<Server>>,
    ) -> Option<Result<Arc<ServerHandle>, ServerError>> {
        let (server, command) = servers.into_iter().find_map(|server| Some((server, command(query, server, path)?)))?;
        let discovery = query.discovery();
        let root = discovery.server_root(server, query.file(path).parent()?);
        let state = discovery::state_folder(query.task.workspace.state_folder(), server, &root);
        let mut launch = discovery.launch(server, command, root, &state);
        launch.languages = language_ids(query, server, path);
        plugins::add(query, server, path, &mut launch);
        let failed =
            |why: &str| ServerError::Failed(format!("{} did not start: {}", server.name, why.trim_end_matches('.')));
        Some(self.pool.start(launch).map_err(|why| failed(&why.message)).and_then(|instance| {
            let handle = self.handles().into_iter().find(|handle| Arc::ptr_eq(&handle.instance, &instance));
            let handle = handle.ok_or_else(|| failed("it was stopped"))?;
            handle.adopt(query, server);
            Ok(handle)
        }))
    }
}

/// A server that failed is tried afresh after this long.
const FAILURE_STANDS: Duration = Duration::from_secs(30);

/// An editor cannot be given a text, so it answers only while it holds each unsaved one that the agent sees.
fn holds_unsaved_texts(query: &Query<'_>, handle: &ServerHandle) -> bool {
    let (file_scope, mut unsaved) = (handle.file_scope(), query.task.workspace.unsaved());
    unsaved.retain(|document| file_scope.holds(&document.path, &query.file(&document.path)));
    handle.instance.host().is_some_and(|host| unsaved.iter().all(|document| host.holds(document)))
}

fn may_start(query: &Query<'_>) -> bool {
    query.task.caller.environment.get("PILLION_SERVERS") != Some("0")
}

/// A server whose plug-in does its work gives way to the servers that load plug-ins.
fn candidates(query: &Query<'_>, path: &WorkPath) -> Vec<Arc<Server>> {
    let (discovery, folder) = (query.discovery(), query.file(&path.parent().unwrap_or_default()));
    let or_loaders = |server: Arc<Server>| {
        if !server.is_stood_in_for() || discovery.plugin_location(&server, &folder).is_none() {
            return vec![server];
        }
        let mut loaders = discovery.candidates(Language::named("typescript"), "ts");
        loaders.retain(|loader| loader.plugin_list.is_some());
        loaders
    };
    discovery.candidates(language_of(&query.file(path)), extension(path)).into_iter().flat_map(or_loaders).collect()
}

fn command(query: &Query<'_>, server: &Server, path: &WorkPath) -> Option<Vec<String>> {
    let file = Some(query.file(path)).filter(|_| may_start(query) && !server.is_stood_in_for())?;
    query.discovery().command(server, file.parent()?)
}

fn absence(query: &Query<'_>, path: &WorkPath, candidates: &[Arc<Server>]) -> ServerError {
    let subject = match (language_of(&query.file(path)), extension(path)) {
        (Some(language), _) => language.name.to_owned(),
        (None, name) if name == path.file_name() => name.to_owned(),
        (None, extension) => format!(".{extension} files"),
    };
    ServerError::Absent(match may_start(query) || candidates.is_empty() {
        true => query.discovery().absence(&subject, candidates, &query.file(&path.parent().unwrap_or_default())),
        false => "no language server runs (PILLION_SERVERS=0)".to_owned(),
    })
}

/// The ids of the languages that an editor could bring its own server for, in place of this one.
fn language_ids(query: &Query<'_>, server: &Server, path: &WorkPath) -> Vec<String> {
    let paths = query
        .discovery()
        .extensions_of(server)
        .into_iter()
        .filter_map(|extension| WorkPath::new(&format!("_.{extension}")));
    let mut ids: Vec<String> =
        paths.chain([path.clone()]).map(|path| super::handle::usual_language_id(&path)).collect();
    ids.sort();
    ids.dedup();
    if server.linter { Vec::new() } else { ids }
}

/// Makes way for a new process where the agent's own has failed, or was refused something that this caller allows.
fn retire_if_useless(query: &Query<'_>, handle: &ServerHandle) -> bool {
    let allows =
        handle.server().consent.as_ref().is_some_and(|consent| query.task.caller.environment.is_on(&consent.variable));
    let is_useless = handle.is_broken()
        || allows && handle.monitor.status(|status| status.prompt == Prompt::Declined)
        || matches!(handle.instance.state(), State::Failed(_)) && handle.monitor.created.elapsed() > FAILURE_STANDS;
    if is_useless {
        handle.instance.retire();
    }
    is_useless && handle.instance.state() == State::Retired
}
