//! Finds which servers are installed for a file, and how to launch them.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_os::Environment;
use pillion_protocol::places::Places;
use pillion_syntax::Language;
use pillion_workspace::Root;
use pillion_workspace::project::Project;
use pillion_workspace::python::PythonEnvironment;
use serde_json::{Value, json};

use super::table::{Server, Table};
use crate::launch::Launch;

/// Looks for servers on behalf of one client.
pub struct Discovery<'a> {
    pub table: &'a Table,
    pub root: &'a Path,
    pub environment: &'a Environment,
}

impl Discovery<'_> {
    /// The servers that may be started for a language or extension, in order of preference.
    pub fn candidates(&self, language: Option<&Language>, extension: &str) -> Vec<Arc<Server>> {
        let named = |name: &str| self.table.get(name).cloned();
        let chosen = self.table.languages.iter().find(|(name, _)| match language {
            Some(language) => Language::named(name) == Some(language),
            None => *name == extension,
        });
        if let Some((_, names)) = chosen {
            return names.iter().filter_map(|name| named(name)).collect();
        }
        let claims = |server: &&Arc<Server>| !server.linter && server.extensions.iter().any(|known| known == extension);
        let usual = language.into_iter().flat_map(|language| &language.servers).filter_map(|name| named(name));
        self.table.servers().filter(claims).cloned().chain(usual).collect()
    }

    /// The extensions of every language that has this server among its candidates.
    pub fn extensions_of(&self, server: &Server) -> BTreeSet<String> {
        let has_it =
            |language: &&Language| self.candidates(Some(language), "").iter().any(|one| one.name == server.name);
        let known = Language::all().iter().filter(has_it).flat_map(|language| language.extensions.iter().copied());
        let chosen = self.table.languages.iter().filter(|(_, names)| names.contains(&server.name));
        let others = chosen.map(|(extension, _)| extension).filter(|name| Language::named(name).is_none());
        known.map(String::from).chain(others.chain(&server.extensions).cloned()).collect()
    }

    /// The server's command with its program's full path, if it is installed for files in `folder`.
    pub fn command(&self, server: &Server, folder: &Path) -> Option<Vec<String>> {
        let mut folders = if self.is_trusted() { self.project_folders(folder) } else { Vec::new() };
        folders.extend(self.user_folders());
        let program = self.find(server, folders)?;
        let lacks_companion = self.would_load_untrusted(server) && companion(server, &program).is_none();
        if lacks_companion || self.needs_untrusted(server, folder) {
            return None;
        }
        Some([program.to_str()?.to_owned()].into_iter().chain(server.command[1..].iter().cloned()).collect())
    }

    /// Where the plug-in that comes with a server is installed.
    pub fn plugin_location(&self, owner: &Server, folder: &Path) -> Option<PathBuf> {
        owner.plugin.as_ref()?.location(Path::new(&self.command(owner, folder)?[0]))
    }

    /// Why none of the candidates can run, with the next step.
    pub fn absence(&self, subject: &str, candidates: &[Arc<Server>], folder: &Path) -> String {
        let Some(first) = candidates.first() else { return format!("no language server is set up for {subject}") };
        if let Some(server) = candidates.iter().find(|server| self.is_withheld(server, folder)) {
            return format!("{} would run from the project's own packages; `pillion init` allows that", server.name);
        }
        let name = &first.name;
        match (&first.install, &first.manual_install) {
            (Some(install), _) => format!("{name} is not installed (pillion install --servers {name}, or {install})"),
            (None, Some(_)) => format!("{name} is not installed (pillion install --servers {name} gives the steps)"),
            (None, None) => format!("{name} is not installed: {} was not found", first.command[0]),
        }
    }

    /// Whether only the user's leave is lacking for it to run.
    pub fn is_withheld(&self, server: &Server, folder: &Path) -> bool {
        // Found by name alone: asking for its version would run it.
        let is_in_project =
            programs_named(&server.command[0], self.project_folders(folder), self.root).next().is_some();
        !self.is_trusted() && is_in_project
            || (self.would_load_untrusted(server) || self.needs_untrusted(server, folder))
                && self.find(server, self.user_folders()).is_some()
    }

    /// The folder that a server for files in `folder` is rooted at.
    pub fn server_root(&self, server: &Server, folder: &Path) -> PathBuf {
        let is_marked = |folder: &&Path| server.root_markers.iter().any(|marker| folder.join(marker).is_file());
        self.up_to_root(folder).filter(is_marked).last().unwrap_or(self.root).to_owned()
    }

    /// How to start `command`, with `state` as the server's own folder.
    pub fn launch(&self, server: &Server, command: Vec<String>, root: PathBuf, state: &Path) -> Launch {
        let state_text = state.to_string_lossy();
        let mut command: Vec<String> = command.iter().map(|word| word.replace("{state}", &state_text)).collect();
        if let Some(copied) = server.copied.as_ref().filter(|_| refresh_copy(server, &root, state)) {
            command.push(copied.argument.replace("{state}", &state_text));
        }
        let with_state = |text: &str| text.replace("{state}", &state_text).into();
        let mut initialization_options = fill(&server.initialization_options, &with_state);
        if let Some(option) = server.companion.as_ref().map(|companion| &companion.option)
            && self.would_load_untrusted(server)
            && let Some(file) = companion(server, Path::new(&command[0]))
        {
            set_default(&mut initialization_options, option, json!(file.to_string_lossy()));
        }
        if let Some(code) = &server.project_code {
            set_default(&mut initialization_options, &code.option, self.is_trusted().into());
        }
        let mut settings = fill(&server.settings, &with_state);
        let python = (!server.interpreter_setting.is_empty()).then(|| self.python(&root)).flatten();
        python.iter().for_each(|python| self.set_python(&mut settings, &server.interpreter_setting, python));
        let package_folders = python.map(|python| python.import_folders()).unwrap_or_default();
        let environment = self.server_environment(server);
        Launch { command, root, environment, initialization_options, settings, package_folders, ..Launch::default() }
    }

    /// A fault in project.json is reported by every tool that reads it, and must not stop an editor's server.
    fn python(&self, folder: &Path) -> Option<PythonEnvironment> {
        let configured = Root::new(self.root)
            .and_then(|root| Ok(Project::load(&root)?.python.as_ref().map(|python| root.join(python))));
        let configured =
            configured.inspect_err(|error| tracing::warn!("`env.python` is not used: {error}")).ok().flatten();
        PythonEnvironment::candidates(self.root, folder, configured.as_deref(), self.environment).into_iter().next()
    }

    fn set_python(&self, settings: &mut Value, interpreter_setting: &[String], python: &PythonEnvironment) {
        let may_run = self.is_trusted() || !python.is_within(self.root);
        match python.interpreter().filter(|_| may_run) {
            Some(interpreter) => _ = set_default(settings, interpreter_setting, json!(interpreter.to_string_lossy())),
            // Its packages can be read without running it. Pyright stops looking in `src` once this section exists.
            None => {
                let folders = python.import_folders().iter().map(|it| json!(it.to_string_lossy())).collect();
                set_default(settings, &["python", "analysis", "extraPaths"], folders);
                set_default(settings, &["python", "analysis", "autoSearchPaths"], json!(true));
            }
        }
    }

    fn is_trusted(&self) -> bool {
        let is_set_up = || Places::of(self.root, self.environment).is_ok_and(|places| places.setup_record().exists());
        self.table.trusts(self.root) || is_set_up()
    }

    fn would_load_untrusted(&self, server: &Server) -> bool {
        let is_present = |file: &PathBuf| self.root.join(file).exists();
        !self.is_trusted()
            && server.companion.as_ref().is_some_and(|companion| companion.in_project.iter().any(is_present))
    }

    fn needs_untrusted(&self, server: &Server, folder: &Path) -> bool {
        let mut files = server.project_code.iter().flat_map(|code| &code.files);
        files.any(|file| self.up_to_root(folder).any(|folder| folder.join(file).exists())) && !self.is_trusted()
    }

    fn find(&self, server: &Server, folders: Vec<PathBuf>) -> Option<PathBuf> {
        server.programs().find_map(|name| {
            programs_named(name, folders.clone(), self.root).find(|program| {
                server.least_version.is_none_or(|least| self.major_version(server, program) >= Some(least))
            })
        })
    }

    fn up_to_root<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a Path> {
        folder.ancestors().take_while(|folder| folder.starts_with(self.root))
    }

    fn project_folders(&self, folder: &Path) -> Vec<PathBuf> {
        let folders = self.up_to_root(folder).flat_map(|folder| PROJECT_FOLDERS.map(|inner| folder.join(inner)));
        folders.filter(|folder| folder.is_dir()).collect()
    }

    /// PATH, then where toolchains install programs: a host that is not started from a shell has a short PATH.
    fn user_folders(&self) -> Vec<PathBuf> {
        let variable = |name| self.environment.get(name).into_iter().flat_map(std::env::split_paths);
        let mut folders: Vec<PathBuf> = variable("PATH").chain(variable("GOBIN")).collect();
        folders
            .extend(["GOPATH", "CARGO_HOME", "GEM_HOME"].into_iter().flat_map(variable).map(|home| home.join("bin")));
        let home = self.environment.home().unwrap_or_default();
        folders.extend(TOOLCHAIN_FOLDERS.iter().map(|folder| home.join(folder)).filter(|folder| folder.is_dir()));
        // A relative entry would name a folder of the repository.
        folders.retain(|folder| folder.is_absolute());
        folders
    }

    fn server_environment(&self, server: &Server) -> Environment {
        let mut environment = self.environment.clone();
        // A server needs its toolchain too: gopls runs `go`, and rust-analyzer `cargo`.
        if let Some(path) = std::env::join_paths(self.user_folders()).ok().and_then(|path| path.into_string().ok()) {
            environment.set("PATH", path);
        }
        server.environment.iter().for_each(|(name, value)| environment.set(name, value));
        environment
    }

    fn major_version(&self, server: &Server, program: &Path) -> Option<u32> {
        static ASKED: Mutex<Vec<(PathBuf, Instant, Option<u32>)>> = Mutex::new(Vec::new());
        let mut asked = ASKED.lock();
        asked.retain(|(_, when, _)| when.elapsed() < VERSION_LIFETIME);
        if let Some((.., version)) = asked.iter().find(|(known, ..)| known == program) {
            return *version;
        }
        let mut command = Command::new(program);
        command.arg("--version").env_clear().envs(self.server_environment(server).iter()).current_dir(self.root);
        let version = printed_by(command).and_then(|printed| {
            printed.split(|character: char| !character.is_ascii_digit()).find_map(|digits| digits.parse().ok())
        });
        asked.push((program.to_owned(), Instant::now(), version));
        version
    }
}

/// Brings the server's copy of a project file up to date, and says whether there is one.
pub fn refresh_copy(server: &Server, root: &Path, state: &Path) -> bool {
    let mut sources = server.copied.iter().flat_map(|copied| &copied.files).map(|file| root.join(file));
    let Some(source) = sources.find(|file| file.is_file()) else { return false };
    let copy = state.join(source.file_name().unwrap_or_default());
    let modified = |file: &Path| file.metadata().and_then(|metadata| metadata.modified()).ok();
    modified(&copy) > modified(&source)
        || std::fs::create_dir_all(state).and_then(|()| std::fs::write(&copy, std::fs::read(&source)?)).is_ok()
}

/// A server's own folder, one for each root that it serves.
pub fn state_folder(workspace_state: &Path, server: &Server, root: &Path) -> PathBuf {
    let digest = pillion_workspace::Digest::of(root.as_os_str().as_encoded_bytes());
    workspace_state.join("servers").join(format!("{}-{}", server.name, digest.short()))
}

/// `value` with each of its strings replaced.
pub fn fill(value: &Value, replace: &dyn Fn(&str) -> Value) -> Value {
    match value {
        Value::String(string) => replace(string),
        Value::Array(items) => items.iter().map(|item| fill(item, replace)).collect(),
        Value::Object(fields) => fields.iter().map(|(key, item)| (key.clone(), fill(item, replace))).collect(),
        other => other.clone(),
    }
}

const PROJECT_FOLDERS: [&str; 5] = ["node_modules/.bin", ".venv/bin", "venv/bin", ".venv/Scripts", "venv/Scripts"];

/// Under the home folder, unless absolute.
const TOOLCHAIN_FOLDERS: &[&str] = &[
    "go/bin",
    ".cargo/bin",
    ".local/bin",
    ".npm-global/bin",
    ".volta/bin",
    ".bun/bin",
    ".rbenv/shims",
    ".local/share/coursier/bin",
    ".local/share/nvim/mason/bin",
    "Library/Application Support/Coursier/bin",
    "AppData/Roaming/npm",
    "AppData/Local/Coursier/data/bin",
    "AppData/Local/nvim-data/mason/bin",
    "/opt/homebrew/bin",
    "/usr/local/go/bin",
];

/// Short, so that a server is noticed soon after it is installed.
const VERSION_LIFETIME: Duration = Duration::from_secs(10);
const VERSION_PATIENCE: Duration = Duration::from_secs(10);

fn programs_named(name: &str, folders: Vec<PathBuf>, root: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let folders: Option<OsString> = std::env::join_paths(folders).ok().filter(|folders| !folders.is_empty());
    let found = which::which_in_all(name, folders, root.to_owned());
    found.map(Vec::from_iter).unwrap_or_default().into_iter()
}

/// The companion that was installed along with the program.
fn companion(server: &Server, program: &Path) -> Option<PathBuf> {
    let file = &server.companion.as_ref()?.file;
    let installed = dunce::canonicalize(program).ok()?;
    installed.ancestors().map(|folder| folder.join(file)).find(|file| file.is_file())
}

/// Gives the setting as it then is, unless something other than a table stands in its way.
pub fn set_default<'a>(settings: &'a mut Value, keys: &[impl AsRef<str>], default: Value) -> Option<&'a mut Value> {
    let slot = keys
        .iter()
        .try_fold(settings, |value, key| (value.is_null() || value.is_object()).then(|| &mut value[key.as_ref()]))?;
    if slot.is_null() {
        *slot = default;
    }
    Some(slot)
}

/// What a program prints, if it succeeds in time.
fn printed_by(mut command: Command) -> Option<String> {
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let stdout = child.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(std::io::read_to_string(stdout)));
    let printed = receiver.recv_timeout(VERSION_PATIENCE);
    if printed.is_err() {
        child.kill().ok()?;
    }
    child.wait().ok().filter(|status| status.success()).and(printed.ok()?.ok())
}
