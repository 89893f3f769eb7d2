//! The table of servers: `servers.toml`, overridden by the user's own configuration.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use parking_lot::Mutex;
use pillion_os::Environment;
use pillion_protocol::places::user_configuration;
use pillion_workspace::{Error, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

pub struct Table {
    servers: BTreeMap<String, Arc<Server>>,
    /// The user's choice of servers for a language, in place of the language table's.
    pub languages: BTreeMap<String, Vec<String>>,
    /// Folders whose own programs may be started.
    trusted: Vec<PathBuf>,
    /// How long a call waits for servers.
    pub patience: Duration,
}

/// How to start a server and what to expect of it. The default describes one that Pillion knows nothing about.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    #[serde(skip)]
    pub name: String,
    pub command: Vec<String>,
    /// Other names for the program.
    pub other_programs: Vec<String>,
    /// Parts of an argument that give the server away in an editor's command, such as `java -jar …`.
    pub recognized_by: Vec<String>,
    /// The program counts as installed only if `--version` succeeds with at least this major version.
    pub least_version: Option<u32>,
    /// The shell line that installs it.
    pub install: Option<String>,
    /// The steps, where there is no such line.
    pub manual_install: Option<String>,
    /// Files that it serves besides those of the languages that name it.
    pub extensions: Vec<String>,
    /// It adds diagnostics beside a language's main server.
    pub linter: bool,
    /// Its root is the outermost folder that has one of these files; with none, the workspace.
    pub root_markers: Vec<String>,
    /// The file that marks a part of the project which it loads only once a file there is open.
    pub module_marker: Option<String>,
    pub environment: BTreeMap<String, String>,
    pub initialization_options: Value,
    pub settings: Value,
    /// The setting that takes the project's own Python.
    pub interpreter_setting: Vec<String>,
    pub companion: Option<Companion>,
    pub project_code: Option<ProjectCode>,
    pub plugin: Option<Plugin>,
    pub plugin_list: Option<PluginList>,
    pub copied: Option<Copied>,
    pub consent: Option<Consent>,

    pub ready_after: Option<Signal>,
    /// Parts of the titles or tokens of the progress during which its answers are partial. None means any progress.
    pub loading: Option<Vec<String>>,
    pub answers_for_closed_files: bool,
    /// It learns of a closed file's change late or never, so changed files are opened for it.
    pub misses_disk_changes: bool,
    pub reload: Option<Reload>,
    /// The extensions of files that it needs but cannot be sent, so that it never sees an unsaved text of one.
    pub reads_from_disk: Vec<String>,
    /// An open file's uses are known only once its diagnostics are.
    pub indexes_when_checked: bool,
    /// Its references and renames include places where the name once stood.
    pub keeps_old_uses: bool,

    pub proof: Proof,
    /// A file's diagnostics do not depend on other files.
    pub checks_one_file: bool,
    pub checks_only_syntax: bool,
    /// It reads other files from disk even when they are open.
    pub dependents_need_save: bool,
    /// A change to a whole text must be spelt as a range.
    pub needs_change_ranges: bool,
    pub change_fields: Map<String, Value>,
    pub recheck: Recheck,
    pub compiler: Option<Compiler>,
    pub broken_by: Option<Symptom>,
}

/// What shows that a server's diagnostics describe the text that it was given.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Proof {
    /// A pull where the server offers one, and otherwise what it publishes.
    #[default]
    Offered,
    /// What it publishes after being sent the text.
    Published,
    /// It publishes for every file before it answers this.
    WorkspaceCommand(Command),
    /// It publishes for the named file before it answers this.
    FileCommand(Command),
    /// Requests passed through to tsserver.
    Tsserver,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    pub command: String,
    pub arguments: Value,
    /// It works on saved files only.
    #[serde(default)]
    pub after_save: bool,
}

/// For a server that notices changed packages and generated code only in its own time.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reload {
    /// Of the ignored files that it reads.
    pub extensions: Vec<String>,
    /// The parameters of the `workspace/executeCommand` that makes it read them again.
    pub execute: Value,
}

/// How to make a server report again on a file whose own text is unchanged.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recheck {
    #[default]
    Resend,
    Fields(Map<String, Value>),
    AppendNewline,
}

/// A notification before which a server's answers are partial.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signal {
    pub notification: String,
    pub containing: String,
    /// For a signal that may never come: how long after the start to stop expecting it.
    pub or_seconds: Option<u64>,
}

/// The compiler that rust-analyzer runs, and whose diagnostics it publishes.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Compiler {
    pub name: String,
    /// How its progress tokens start.
    pub progress: String,
    /// What the server's status says when the compiler could not run.
    pub failure: String,
}

/// A program that the server would load from the repository, and the initialization option that points it elsewhere.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Companion {
    /// Where the server looks in the repository.
    pub in_project: Vec<PathBuf>,
    /// Where to look in the folders around the server's own program.
    pub file: PathBuf,
    pub option: Vec<String>,
}

/// Packages of the repository that a server runs and cannot do without.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProjectCode {
    /// Where it looks, in each folder around a file.
    pub files: Vec<PathBuf>,
    /// The initialization option that says whether it may run anything of the repository.
    pub option: Vec<String>,
}

/// A plug-in for tsserver that is installed with a server.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plugin {
    pub name: String,
    /// The server's own package, from which the plug-in can be reached.
    pub package: String,
    pub language: String,
    /// A command that tsserver knows only with the plug-in. With one, the TypeScript server is sent the language's
    /// files, and this server is not started.
    pub stands_in: Option<String>,
}

/// Where a server takes a list of plug-ins for its tsserver.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum PluginList {
    InitializationOption(Vec<String>),
    Setting(Vec<String>),
}

/// The first of these files is copied into the server's state folder, and the argument points it there.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Copied {
    pub files: Vec<PathBuf>,
    pub argument: String,
}

/// A prompt that is accepted only when the variable is on.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Consent {
    pub variable: String,
    pub accept: Vec<String>,
    pub decline: String,
}

/// What shows that the server's diagnostics of a file mean nothing.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Symptom {
    /// Part of a diagnostic's message or code.
    pub diagnostic: String,
    /// Part of the error with which it answers a request for a definition there.
    pub definition_error: Option<String>,
    /// Files and folders within a module that it passes over without a word. A last `*` stands for any ending.
    #[serde(default)]
    pub skipped_names: Vec<String>,
    pub because: String,
}

impl Table {
    pub fn built_in() -> Arc<Table> {
        static TABLE: LazyLock<Arc<Table>> =
            LazyLock::new(|| Arc::new(Table::with("").expect("servers.toml is checked by a test")));
        TABLE.clone()
    }

    /// The table as this client has configured it. The error names the file and what is wrong in it.
    pub fn load(environment: &Environment) -> Result<Arc<Table>> {
        static LAST: Mutex<Option<(String, Arc<Table>)>> = Mutex::new(None);
        let Some(path) = user_configuration(environment) else { return Ok(Table::built_in()) };
        let text = match std::fs::read_to_string(&path) {
            Ok(text) => text,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Table::built_in()),
            Err(error) => return Err(Error::configuration(format!("cannot read {}: {error}", path.display()))),
        };
        let mut last = LAST.lock();
        if let Some((_, table)) = last.as_ref().filter(|(known, _)| *known == text) {
            return Ok(table.clone());
        }
        let table = Arc::new(
            Table::with(&text)
                .map_err(|problem| Error::configuration(format!("mend {}: {problem}", path.display())))?,
        );
        *last = Some((text, table.clone()));
        Ok(table)
    }

    pub fn get(&self, name: &str) -> Option<&Arc<Server>> {
        self.servers.get(name)
    }

    pub fn servers(&self) -> impl Iterator<Item = &Arc<Server>> {
        self.servers.values()
    }

    /// The entry for a command that an editor or Pillion started.
    pub fn recognize(&self, command: &[String]) -> Option<&Arc<Server>> {
        // The user's command may be an interpreter or a wrapper, which alone says nothing, so it must match whole.
        let is_same = |server: &&Arc<Server>| {
            server.command.first().map(stem) == command.first().map(stem) && server.command.get(1..) == command.get(1..)
        };
        let built_in = Table::built_in();
        let usual = || self.get(&built_in.servers().find(|server| server.is_started_by(command))?.name);
        self.servers().find(is_same).or_else(usual)
    }

    pub fn trusts(&self, root: &Path) -> bool {
        self.trusted.iter().any(|folder| dunce::canonicalize(folder).is_ok_and(|folder| root.starts_with(folder)))
    }

    fn with(configuration: &str) -> Result<Table> {
        let configuration = configuration.trim_start_matches('\u{feff}');
        let user: Configuration =
            toml::from_str(configuration).map_err(|error| Error::configuration(describe(configuration, &error)))?;
        let mut entries: BTreeMap<String, toml::Table> = toml::from_str(include_str!("../../servers.toml"))
            .map_err(|error| Error::configuration(error.to_string()))?;
        for (name, overrides) in user.servers {
            let entry = entries.entry(name).or_default();
            if overrides.contains_key("command") {
                // The user's own program is neither second-guessed nor swapped for another.
                entry.remove("least_version");
                entry.remove("other_programs");
            }
            for (field, value) in overrides {
                match (entry.get_mut(&field), field.as_str()) {
                    (Some(old), "settings" | "initialization_options" | "environment") => merge(old, value),
                    _ => drop(entry.insert(field, value)),
                }
            }
        }
        let mut servers = BTreeMap::new();
        for (name, entry) in entries {
            let server: Server = entry
                .try_into()
                .map_err(|error| Error::configuration(format!("[servers.{name}]: {}", error.message())))?;
            if server.command.is_empty() {
                return Err(Error::configuration(format!("[servers.{name}] needs a command")));
            }
            servers.insert(name.clone(), Arc::new(Server { name, ..server }));
        }
        if let Some(unknown) = user.languages.values().flatten().find(|name| !servers.contains_key(*name)) {
            let known: Vec<&str> = servers.keys().map(String::as_str).collect();
            return Err(Error::configuration(format!(
                "[languages] names {unknown}; define [servers.{unknown}] or use {}",
                known.join(", ")
            )));
        }
        let patience = Duration::from_secs(user.wait_seconds.unwrap_or(DEFAULT_WAIT_SECONDS).into());
        Ok(Table { servers, languages: user.languages, trusted: user.trusted, patience })
    }
}

impl Server {
    pub fn programs(&self) -> impl Iterator<Item = &String> {
        self.command.first().into_iter().chain(&self.other_programs)
    }

    /// Whether its plug-in does its work, in another server.
    pub fn is_stood_in_for(&self) -> bool {
        self.plugin.as_ref().is_some_and(|plugin| plugin.stands_in.is_some())
    }

    fn is_started_by(&self, command: &[String]) -> bool {
        // The program is not always first: `node …/pyright-langserver.js`, `bundle exec ruby-lsp`.
        let names_it = command.iter().take(3).any(|word| self.programs().any(|program| stem(program) == stem(word)));
        names_it || command.iter().any(|word| self.recognized_by.iter().any(|part| word.contains(part)))
    }
}

/// Hosts have cut calls at 30 seconds.
const DEFAULT_WAIT_SECONDS: u32 = 20;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Configuration {
    servers: BTreeMap<String, toml::Table>,
    languages: BTreeMap<String, Vec<String>>,
    trusted: Vec<PathBuf>,
    wait_seconds: Option<u32>,
}

fn stem(program: impl AsRef<Path>) -> Option<OsString> {
    program.as_ref().file_stem().map(OsStr::to_ascii_lowercase)
}

fn merge(base: &mut toml::Value, overrides: toml::Value) {
    match (base, overrides) {
        (toml::Value::Table(base), toml::Value::Table(overrides)) => {
            for (key, value) in overrides {
                match base.get_mut(&key) {
                    Some(old) => merge(old, value),
                    None => drop(base.insert(key, value)),
                }
            }
        }
        (base, overrides) => *base = overrides,
    }
}

fn describe(text: &str, error: &toml::de::Error) -> String {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    format!("line {}: {}", before.matches('\n').count() + 1, error.message().trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn recognized(command: &str) -> Option<String> {
        let command: Vec<String> = command.split(' ').map(String::from).collect();
        Table::built_in().recognize(&command).map(|server| server.name.clone())
    }

    #[test]
    fn an_editors_command_is_recognized_however_it_is_spelt() {
        assert_eq!(recognized("/opt/go/bin/gopls serve").as_deref(), Some("gopls"));
        assert_eq!(recognized("node /lib/pyright-langserver.js --stdio").as_deref(), Some("pyright"));
        assert_eq!(recognized("bundle exec ruby-lsp").as_deref(), Some("ruby-lsp"));
        assert_eq!(recognized("java -Declipse.application=org.eclipse.jdt.ls.core.id1").as_deref(), Some("jdtls"));
        assert_eq!(recognized("zls"), None);
    }

    #[test]
    fn the_users_settings_are_merged_into_the_built_in_ones() {
        let table = Table::with("[servers.rust-analyzer]\nsettings.rust-analyzer.cargo.features = 'all'").unwrap();
        let cargo = &table.get("rust-analyzer").unwrap().settings["rust-analyzer"]["cargo"];
        assert_eq!(*cargo, serde_json::json!({ "targetDir": "{state}/target", "features": "all" }));
    }

    #[test]
    fn a_mistake_in_the_configuration_is_named() {
        let problem = |text| Table::with(text).err().unwrap().message;
        assert!(problem("\nwait = 3").starts_with("line 2: unknown field `wait`"));
        assert!(problem("[servers.gopls]\ncomand = []").starts_with("[servers.gopls]: unknown field `comand`"));
        assert_eq!(problem("[servers.zls]\nextensions = ['zig']"), "[servers.zls] needs a command");
        assert!(problem("[languages]\ngo = ['gopl']").starts_with("[languages] names gopl;"));
    }
}
