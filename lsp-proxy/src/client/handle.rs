//! The agents' lasting place at one running server: what it offers, which files it serves, and what they hold open.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use parking_lot::Mutex;
use pillion_syntax::Language;
use pillion_workspace::{Revision, Text, WorkPath};
use serde_json::Value;

use super::monitor::Monitor;
use super::plugins;
use super::query::Query;
use super::table::{Plugin, Server};
use crate::instance::Instance;
use crate::instance::session::Session;
use crate::message::method::PULL_DIAGNOSTICS;
use crate::multiplexer::is_declared;

pub struct ServerHandle {
    pub instance: Arc<Instance>,
    pub monitor: Arc<Monitor>,
    pub session: Session,
    /// Locked for a whole query, so that no other call changes the texts under it.
    pub held: Mutex<Held>,
    /// Its last wait for readiness ran out, so the next is short.
    pub was_slow: AtomicBool,
    pub compiler_was_slow: AtomicBool,
    /// Its plug-ins have been told of every change before this.
    pub plugins_caught_up: Mutex<Instant>,
    workspace: PathBuf,
    broken: AtomicBool,
    /// The extensions that an agent started it for.
    adopted: OnceLock<BTreeSet<String>>,
}

/// The documents that the agents have open. They stay open between calls, since servers drop what they know of the rest.
pub struct Held {
    pub documents: BTreeMap<WorkPath, HeldDocument>,
    /// Every change before this has reached the server.
    pub caught_up: Instant,
    /// It has read every ignored file that changed before this.
    pub reloaded: Instant,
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
pub struct FileScope {
    workspace: PathBuf,
    roots: Vec<PathBuf>,
    extensions: BTreeSet<String>,
    opened_by_editors: BTreeMap<PathBuf, String>,
}

impl ServerHandle {
    pub fn new(instance: Arc<Instance>, workspace: &Path) -> Option<ServerHandle> {
        let monitor: Arc<Monitor> = (instance.observer() as Arc<dyn Any + Send + Sync>).downcast().ok()?;
        Some(ServerHandle {
            session: instance.attach(),
            held: Mutex::new(Held {
                documents: BTreeMap::new(),
                caught_up: monitor.created,
                reloaded: monitor.created,
                last_check: None,
            }),
            was_slow: AtomicBool::new(false),
            compiler_was_slow: AtomicBool::new(false),
            plugins_caught_up: Mutex::new(monitor.created),
            workspace: workspace.to_owned(),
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
    pub fn adopt(&self, query: &Query<'_>, server: &Server) {
        self.adopted.get_or_init(|| query.discovery().extensions_of(server));
    }

    /// Whether it understands a language, and does not only lint or complete it.
    pub fn is_main(&self) -> bool {
        let is_in_table = !self.server().command.is_empty();
        !self.server().linter && !self.server().is_stood_in_for() && (is_in_table || self.offers("/referencesProvider"))
    }

    /// The known plug-ins of its tsserver.
    pub fn plugins(&self) -> Vec<&'static Plugin> {
        let listed = self.monitor.status(|status| status.plugins.clone());
        let has = |plugin: &&Plugin| {
            self.instance.launch().plugins.contains(&plugin.name) || listed.iter().any(|entry| entry.is(plugin))
        };
        plugins::known().filter(has).collect()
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

    pub fn file_scope(&self) -> FileScope {
        let (mut opened_by_editors, server) = (self.instance.opened_by_editors(), self.server());
        if let Some(host) = self.instance.host() {
            return FileScope {
                workspace: self.workspace.clone(),
                roots: host.folders(),
                extensions: host.extensions(),
                opened_by_editors,
            };
        }
        let stood_in = self.plugins().into_iter().filter(|plugin| plugin.stands_in.is_some());
        let named_by = Language::all().iter().filter(|language| language.servers.contains(&self.name()));
        let own = named_by.chain(stood_in.filter_map(|plugin| Language::named(&plugin.language)));
        let mut extensions: BTreeSet<String> = own.flat_map(|it| &it.extensions).map(|it| it.to_string()).collect();
        extensions.extend(server.extensions.iter().chain(self.adopted.get().into_iter().flatten()).cloned());
        // A language's own server would take a component or a notebook for plain code, whatever an editor sends it.
        opened_by_editors.retain(|file, _| {
            let embeds = language_of(file).filter(|language| language.embeds_code());
            server.command.is_empty() || embeds.is_none_or(|language| extensions.contains(language.extensions[0]))
        });
        let known = opened_by_editors.keys().filter_map(|file| language_of(file)).flat_map(|it| &it.extensions);
        let others = opened_by_editors.keys().filter_map(|file| file.extension()?.to_str());
        extensions.extend(known.copied().chain(others).map(String::from));
        FileScope {
            workspace: self.workspace.clone(),
            roots: vec![self.instance.launch().root.clone()],
            extensions,
            opened_by_editors,
        }
    }

    fn capability(&self, pointer: &str, test: impl Fn(&Value) -> bool) -> bool {
        self.instance
            .initialize_result()
            .is_some_and(|result| result["capabilities"].pointer(pointer).is_some_and(test))
    }
}

impl FileScope {
    pub fn holds(&self, path: &WorkPath, file: &Path) -> bool {
        let has_language =
            || language_of(file).is_some_and(|language| self.extensions.contains(language.extensions[0]));
        self.opened_by_editors.contains_key(file)
            || self.roots.iter().any(|root| file.starts_with(root))
                && (self.extensions.contains(extension(path)) || extension(path) == path.file_name() && has_language())
    }

    /// For a language that Pillion has no server for, what an editor called it.
    pub fn language_id(&self, path: &WorkPath) -> String {
        let language = language_of(&self.workspace.join(path.as_str()));
        let is_alike = |file: &PathBuf| file.extension().or(file.file_name()).is_some_and(|it| it == extension(path));
        let editors = self.opened_by_editors.iter().find(|(file, _)| is_alike(file));
        match (editors, language) {
            (Some((_, id)), language) if language.is_none_or(Language::embeds_code) => id.clone(),
            _ => language.map_or(extension(path), |language| language.lsp_id(path.as_str())).to_owned(),
        }
    }
}

/// Without the dot. For a file that has none its name, since such files differ in language.
pub fn extension(path: &WorkPath) -> &str {
    let name = path.file_name();
    if Language::may_be_script(name) { name } else { name.rsplit('.').next().unwrap_or(name) }
}

/// By a file's name, or by the shebang that it has on disk.
pub fn language_of(file: &Path) -> Option<&'static Language> {
    const LONGEST_SHEBANG: u64 = 256;
    let (name, mut head) = (file.file_name()?.to_str()?, Vec::new());
    if Language::may_be_script(name) && file.is_file() {
        std::fs::File::open(file).ok()?.take(LONGEST_SHEBANG).read_to_end(&mut head).ok()?;
    }
    Language::of_file(name, &String::from_utf8_lossy(&head))
}

pub fn usual_language_id(path: &WorkPath) -> String {
    Language::of_path(path.as_str()).map_or(extension(path), |language| language.lsp_id(path.as_str())).to_owned()
}
