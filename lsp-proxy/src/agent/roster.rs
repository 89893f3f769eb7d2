//! Which servers serve a file: all that already run for it, and one is started only when none does.

use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_syntax::Language;
use pillion_workspace::servers::{Availability, Unanswered};
use pillion_workspace::{Change, ChangeKind, Root, WorkPath};
use rustc_hash::FxHashMap;

use super::errand::Errand;
use super::monitor::Prompt;
use super::seat::{Seat, extension, language_of};
use super::table::Server;
use super::{discovery, plugins};
use crate::instance::State;
use crate::pool::Pool;

pub struct Roster {
    pub pool: Arc<Pool>,
    root: Root,
    seats: Mutex<Vec<Arc<Seat>>>,
    /// When each file last changed.
    changed: Mutex<FxHashMap<WorkPath, Instant>>,
}

#[derive(Clone)]
pub struct Chosen {
    /// Main servers first, and of those the one that sees the most.
    pub seats: Vec<Arc<Seat>>,
    /// Why there is no main server among them.
    pub lack: Option<Unanswered>,
}

/// What a server is wanted for, which decides whether an editor's own providers will do.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Answers,
    Diagnostics,
    /// What only a server process can do, such as checking a dry run's text.
    Process,
}

impl Roster {
    pub fn new(pool: Arc<Pool>, root: Root) -> Roster {
        Roster { pool, root, seats: Mutex::default(), changed: Mutex::default() }
    }

    pub fn note(&self, change: &Change) {
        let now = Instant::now();
        self.changed.lock().extend(change.files.iter().map(|(path, _)| (path.clone(), now)));
        // While the agent has a file open, it goes on existing for the server, and so for every editor.
        let seats = self.seats.lock().clone();
        for (path, _) in change.files.iter().filter(|(_, kind)| *kind == ChangeKind::Deleted) {
            seats.iter().for_each(|seat| seat.session.close(&self.root.join(path)));
        }
    }

    /// The latest first.
    pub fn changed_since(&self, since: Instant) -> Vec<WorkPath> {
        let changed = self.changed.lock();
        let mut later: Vec<_> = changed.iter().filter(|(_, when)| **when >= since).collect();
        later.sort_by_key(|(path, when)| (std::cmp::Reverse(**when), *path));
        later.into_iter().map(|(path, _)| path.clone()).collect()
    }

    pub fn choose(&self, errand: &Errand<'_>, path: &WorkPath, need: Need) -> Chosen {
        let mut seats = self.running_for(errand, path, need);
        seats.retain(|seat| !retire_if_useless(errand, seat));
        if need == Need::Answers && seats.first().is_some_and(|seat| seat.is_hosted()) {
            return Chosen { seats, lack: None };
        }
        let candidates = candidates(errand, path);
        let mut lack = None;
        if !seats.iter().any(|seat| seat.is_main()) {
            match self.start_first(errand, path, candidates.iter().filter(|server| !server.linter)) {
                Some(Ok(seat)) => seats.insert(0, seat),
                Some(Err(why)) => lack = Some(why),
                None if candidates.is_empty() && !seats.is_empty() => {}
                None => lack = Some(absence(errand, path, &candidates)),
            }
        }
        for linter in candidates.iter().filter(|server| server.linter) {
            if !seats.iter().any(|seat| seat.name() == linter.name) {
                seats.extend(self.start_first(errand, path, [linter]).and_then(Result::ok));
            }
        }
        Chosen { seats, lack }
    }

    /// Starts the next of the language's servers, for something that the running ones decline.
    pub fn start_another(&self, errand: &Errand<'_>, path: &WorkPath, tried: &[String]) -> Option<Arc<Seat>> {
        let candidates = candidates(errand, path);
        let untried = candidates.iter().filter(|server| !server.linter && !tried.contains(&server.name));
        self.start_first(errand, path, untried)?.ok()
    }

    pub fn availability(&self, errand: &Errand<'_>, path: &WorkPath) -> Result<Vec<Availability>, Unanswered> {
        let (seats, candidates) = (self.running_for(errand, path, Need::Answers), candidates(errand, path));
        let mut available: Vec<_> = seats
            .iter()
            .map(|seat| Availability { server: seat.name().to_owned(), is_running: true, is_hosted: seat.is_hosted() })
            .collect();
        if !seats.iter().any(|seat| seat.is_main()) {
            let mut installed = candidates.iter().filter(|server| command(errand, server, path).is_some());
            available.extend(installed.next().map(|server| Availability {
                server: server.name.clone(),
                is_running: false,
                is_hosted: false,
            }));
        }
        if available.is_empty() { Err(absence(errand, path, &candidates)) } else { Ok(available) }
    }

    /// An editor's providers take the place of the main servers where they have proof, and otherwise only fill a gap.
    fn running_for(&self, errand: &Errand<'_>, path: &WorkPath, need: Need) -> Vec<Arc<Seat>> {
        let mut seats = self.seats();
        seats.retain(|seat| seat.territory().holds(path, &errand.file(path)));
        let depth = |seat: &Seat| seat.instance.launch().root.components().count();
        seats.sort_by_key(|seat| (!seat.is_main(), depth(seat), std::cmp::Reverse(seat.plugins().len())));
        let hosted: Vec<_> = seats.extract_if(.., |seat| seat.is_hosted()).collect();
        let has_main = seats.iter().any(|seat| seat.is_main());
        let will_do = |seat: &Arc<Seat>| match need {
            Need::Answers => seat.is_proven_host(path) || !has_main,
            Need::Diagnostics => seat.is_proven_host(path),
            Need::Process => false,
        };
        // The newest, since a window that was reloaded may linger.
        if let Some(host) = hosted.into_iter().filter(will_do).rfind(|seat| holds_unsaved_texts(errand, seat)) {
            seats.retain(|seat| !seat.is_main());
            seats.insert(0, host);
        }
        seats
    }

    fn seats(&self) -> Vec<Arc<Seat>> {
        let mut seats = self.seats.lock();
        let seated =
            |instance| seats.iter().find(|seat| Arc::ptr_eq(&seat.instance, &instance)).cloned().ok_or(instance);
        let current = self.pool.instances().into_iter().map(seated);
        *seats = current
            .filter_map(|seat| seat.map_or_else(|new| Seat::new(new, self.root.as_path()).map(Arc::new), Some))
            .collect();
        seats.clone()
    }

    /// None when none of them is installed.
    fn start_first<'a>(
        &self,
        errand: &Errand<'_>,
        path: &WorkPath,
        servers: impl IntoIterator<Item = &'a Arc<Server>>,
    ) -> Option<Result<Arc<Seat>, Unanswered>> {
        let (server, command) =
            servers.into_iter().find_map(|server| Some((server, command(errand, server, path)?)))?;
        let discovery = errand.discovery();
        let root = discovery.server_root(server, errand.file(path).parent()?);
        let state = discovery::state_folder(errand.call.workspace.state_folder(), server, &root);
        let mut launch = discovery.launch(server, command, root, &state);
        launch.languages = language_ids(errand, server, path);
        plugins::add(errand, server, path, &mut launch);
        let failed =
            |why: &str| Unanswered::Failed(format!("{} did not start: {}", server.name, why.trim_end_matches('.')));
        Some(self.pool.start(launch).map_err(|why| failed(&why)).and_then(|instance| {
            let seat = self.seats().into_iter().find(|seat| Arc::ptr_eq(&seat.instance, &instance));
            let seat = seat.ok_or_else(|| failed("it was stopped"))?;
            seat.adopt(errand, server);
            Ok(seat)
        }))
    }
}

/// A server that failed is tried afresh after this long.
const FAILURE_STANDS: Duration = Duration::from_secs(30);

/// An editor cannot be given a text, so it answers only while it holds each unsaved one that the agent sees.
fn holds_unsaved_texts(errand: &Errand<'_>, seat: &Seat) -> bool {
    let (territory, mut unsaved) = (seat.territory(), errand.call.workspace.unsaved());
    unsaved.retain(|document| territory.holds(&document.path, &errand.file(&document.path)));
    seat.instance.host().is_some_and(|host| unsaved.iter().all(|document| host.holds(document)))
}

fn may_start(errand: &Errand<'_>) -> bool {
    errand.call.caller.environment.get("PILLION_SERVERS") != Some("0")
}

/// A server whose plug-in does its work gives way to the servers that load plug-ins.
fn candidates(errand: &Errand<'_>, path: &WorkPath) -> Vec<Arc<Server>> {
    let (discovery, folder) = (errand.discovery(), errand.file(&path.parent().unwrap_or_default()));
    let or_loaders = |server: Arc<Server>| {
        if !server.is_stood_in_for() || discovery.plugin_location(&server, &folder).is_none() {
            return vec![server];
        }
        let mut loaders = discovery.candidates(Language::named("typescript"), "ts");
        loaders.retain(|loader| loader.plugin_list.is_some());
        loaders
    };
    discovery.candidates(language_of(&errand.file(path)), extension(path)).into_iter().flat_map(or_loaders).collect()
}

fn command(errand: &Errand<'_>, server: &Server, path: &WorkPath) -> Option<Vec<String>> {
    let file = Some(errand.file(path)).filter(|_| may_start(errand) && !server.is_stood_in_for())?;
    errand.discovery().command(server, file.parent()?)
}

fn absence(errand: &Errand<'_>, path: &WorkPath, candidates: &[Arc<Server>]) -> Unanswered {
    let subject = match (language_of(&errand.file(path)), extension(path)) {
        (Some(language), _) => language.name.to_owned(),
        (None, name) if name == path.file_name() => name.to_owned(),
        (None, extension) => format!(".{extension} files"),
    };
    Unanswered::Absent(match may_start(errand) || candidates.is_empty() {
        true => errand.discovery().absence(&subject, candidates, &errand.file(&path.parent().unwrap_or_default())),
        false => "no language server runs (PILLION_SERVERS=0)".to_owned(),
    })
}

/// The ids of the languages that an editor could bring its own server for, in place of this one.
fn language_ids(errand: &Errand<'_>, server: &Server, path: &WorkPath) -> Vec<String> {
    let paths = errand
        .discovery()
        .extensions_of(server)
        .into_iter()
        .filter_map(|extension| WorkPath::new(&format!("_.{extension}")));
    let mut ids: Vec<String> = paths.chain([path.clone()]).map(|path| super::seat::usual_language_id(&path)).collect();
    ids.sort();
    ids.dedup();
    if server.linter { Vec::new() } else { ids }
}

/// Makes way for a new process where the agent's own has failed, or was refused something that this caller allows.
fn retire_if_useless(errand: &Errand<'_>, seat: &Seat) -> bool {
    let allows =
        seat.server().consent.as_ref().is_some_and(|consent| errand.call.caller.environment.is_on(&consent.variable));
    let is_useless = seat.is_broken()
        || allows && seat.monitor.status(|status| status.prompt == Prompt::Declined)
        || matches!(seat.instance.state(), State::Failed(_)) && seat.monitor.created.elapsed() > FAILURE_STANDS;
    if is_useless {
        seat.instance.retire();
    }
    is_useless && seat.instance.state() == State::Retired
}
