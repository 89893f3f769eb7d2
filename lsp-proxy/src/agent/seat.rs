//! The agents' lasting place at one running server: what it offers, which files it serves, and what they hold open.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use pillion_core::{Revision, Text, WorkPath};
use pillion_syntax::Language;
use serde_json::Value;

use super::errand::Errand;
use super::monitor::Monitor;
use super::table::Server;
use crate::instance::Instance;
use crate::message::method::PULL_DIAGNOSTICS;
use crate::multiplexer::is_declared;
use crate::session::Session;

pub struct Seat {
    pub instance: Arc<Instance>,
    pub monitor: Arc<Monitor>,
    pub session: Session,
    /// Locked for the whole of a visit, so that no other call changes the texts under it.
    pub held: Mutex<Held>,
    /// Its last wait for readiness ran out, so the next is short.
    pub was_slow: AtomicBool,
    pub compiler_was_slow: AtomicBool,
    broken: AtomicBool,
    /// The extensions that an agent started it for.
    adopted: OnceLock<BTreeSet<String>>,
}

/// The documents that the agents have open. They stay open between calls, since servers drop what they know of the rest.
pub struct Held {
    pub documents: BTreeMap<WorkPath, HeldDocument>,
    /// Every change before this has reached the server.
    pub caught_up: Instant,
    pub last_check: Option<ProjectCheck>,
}

/// A check of the whole project, which stands until the server is told something.
pub struct ProjectCheck {
    /// The monitor's clock just before it.
    pub clock: u64,
    pub revision: Revision,
    /// The files that it named.
    pub files: Vec<WorkPath>,
}

pub struct HeldDocument {
    pub text: Text,
    pub used: Instant,
    /// The revision at which what the server has published for it was last shown to be fresh.
    pub published_at: Option<Revision>,
}

/// The files that a server is for.
pub struct Territory {
    roots: Vec<PathBuf>,
    extensions: BTreeSet<String>,
    opened_by_editors: BTreeMap<PathBuf, String>,
}

impl Seat {
    pub fn new(instance: Arc<Instance>) -> Option<Seat> {
        let monitor: Arc<Monitor> = (instance.hooks() as Arc<dyn Any + Send + Sync>).downcast().ok()?;
        Some(Seat {
            session: instance.attach(),
            held: Mutex::new(Held { documents: BTreeMap::new(), caught_up: monitor.created, last_check: None }),
            was_slow: AtomicBool::new(false),
            compiler_was_slow: AtomicBool::new(false),
            broken: AtomicBool::new(false),
            adopted: OnceLock::new(),
            instance,
            monitor,
        })
    }

    pub fn server(&self) -> &Server {
        &self.monitor.server
    }

    pub fn name(&self) -> &str {
        &self.server().name
    }

    /// Makes it the server of every language that the user's configuration gives it.
    pub fn adopt(&self, errand: &Errand<'_>, server: &Server) {
        self.adopted.get_or_init(|| errand.discovery().extensions_of(server));
    }

    /// Whether it understands a language, and does not only lint or complete it.
    pub fn is_main(&self) -> bool {
        let is_in_table = !self.server().command.is_empty();
        !self.server().linter && (is_in_table || self.offers("/referencesProvider"))
    }

    /// Whether an editor answers from its own providers.
    pub fn is_hosted(&self) -> bool {
        self.instance.host().is_some()
    }

    /// Whether it is an editor that can show that it is ready for this file, and has checked its text.
    pub fn is_proven_host(&self, path: &WorkPath) -> bool {
        self.instance.host().is_some_and(|host| host.proves(extension(path)))
    }

    /// `pointer` leads into the server's capabilities.
    pub fn offers(&self, pointer: &str) -> bool {
        self.capability(pointer, is_declared)
    }

    pub fn offers_command(&self, command: &str) -> bool {
        let lists_it = |commands: &Value| commands.as_array().is_some_and(|all| all.iter().any(|one| one == command));
        self.capability("/executeCommandProvider/commands", lists_it)
    }

    pub fn offers_pull(&self) -> bool {
        let is_pull = |registration: &Value| registration["method"] == PULL_DIAGNOSTICS;
        self.offers("/diagnosticProvider") || self.instance.registrations().iter().any(is_pull)
    }

    /// Marks a process that runs but can never answer again.
    pub fn set_broken(&self, is_broken: bool) {
        self.broken.store(is_broken, Ordering::Relaxed);
    }

    pub fn is_broken(&self) -> bool {
        self.broken.load(Ordering::Relaxed)
    }

    pub fn territory(&self) -> Territory {
        let opened_by_editors = self.instance.opened_by_editors();
        if let Some(host) = self.instance.host() {
            return Territory { roots: host.folders(), extensions: host.extensions(), opened_by_editors };
        }
        let named_by = Language::all().iter().filter(|language| language.servers.contains(&self.name()));
        let opened = opened_by_editors.keys().filter_map(|file| file.to_str());
        let languages = named_by.chain(opened.clone().filter_map(Language::of_path));
        let known = languages.flat_map(|language| language.extensions.iter().copied());
        let others = opened.filter_map(|file| Path::new(file).extension()?.to_str());
        let mut extensions: BTreeSet<String> = known.chain(others).map(String::from).collect();
        extensions.extend(self.server().extensions.iter().chain(self.adopted.get().into_iter().flatten()).cloned());
        Territory { roots: vec![self.instance.launch().root.clone()], extensions, opened_by_editors }
    }

    fn capability(&self, pointer: &str, test: impl Fn(&Value) -> bool) -> bool {
        self.instance
            .initialize_result()
            .is_some_and(|result| result["capabilities"].pointer(pointer).is_some_and(test))
    }
}

impl Territory {
    pub fn holds(&self, path: &WorkPath, file: &Path) -> bool {
        self.opened_by_editors.contains_key(file)
            || self.roots.iter().any(|root| file.starts_with(root)) && self.extensions.contains(extension(path))
    }

    /// For a language that Pillion has no table entry for, what an editor called it.
    pub fn language_id(&self, path: &WorkPath) -> String {
        let is_alike = |file: &PathBuf| file.extension().unwrap_or_default() == extension(path);
        let editors = self.opened_by_editors.iter().find(|(file, _)| is_alike(file));
        match editors.filter(|_| Language::of_path(path.as_str()).is_none()) {
            Some((_, id)) => id.clone(),
            None => usual_language_id(path),
        }
    }
}

/// Without the dot; empty for none.
pub fn extension(path: &WorkPath) -> &str {
    path.file_name().rsplit_once('.').map_or("", |(_, extension)| extension)
}

pub fn usual_language_id(path: &WorkPath) -> String {
    Language::of_path(path.as_str()).map_or(extension(path), |language| language.lsp_id(path.as_str())).to_owned()
}
