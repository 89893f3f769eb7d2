//! Pillion's hooks in a host's settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use pillion_os as os;
use pillion_os::Environment;
use pillion_workspace::Digest;
use serde_json::{Value, json};

use super::dialect::{Dialect, Layout};
use super::hosts::{Host, Scope, WORKSPACE_FOLDER};
use super::launcher::{self, Launcher, shell_word};
use super::settings::{self, Object, Settings};

const PLUGIN: &str = include_str!("opencode-plugin.js");
const PLUGIN_WORDS: &str = r#"["pillion", "hook", "opencode"]"#;

/// One host's hooks for one project.
pub struct Hooks {
    host: Host,
    pub dialect: Dialect,
    pub file: PathBuf,
    /// Of a plugin. Each project has its own among the user's.
    pub name: String,
    scope: Scope,
    root: PathBuf,
}

impl Hooks {
    pub fn of(host: Host, scope: Scope, root: &Path, environment: &Environment) -> Option<Hooks> {
        let dialect = Dialect::of(host)?;
        let [first, second, third, ..] = Digest::of(root.to_string_lossy().as_bytes()).0;
        let own = format!("pillion-{first:02x}{second:02x}{third:02x}");
        let (name, folder, file) = match (scope, dialect.files[1].strip_prefix("~/")) {
            (Scope::Project, _) => ("pillion".to_owned(), root.to_owned(), dialect.files[0]),
            (Scope::User, Some(file)) => (own, environment.home()?, file),
            (Scope::User, None) => (own, host.user_folder(environment)?, dialect.files[1]),
        };
        Some(Hooks {
            host,
            file: folder.join(file.replace("NAME", &name)),
            dialect,
            name,
            scope,
            root: root.to_owned(),
        })
    }

    pub fn command(&self, launcher: &Launcher, is_implicit_root: bool) -> String {
        let flags = match self.scope {
            // The user's hooks run in every project.
            Scope::User => self.only(),
            Scope::Project if is_implicit_root => String::new(),
            Scope::Project => format!(" --root {}", self.dialect.folder),
        };
        format!("{} hook {}{flags}", launcher.hook_word(self.scope, self.dialect.folder), self.host.facts().name)
    }

    /// Whether the program of a command is there.
    pub fn can_start(&self, command: &str, environment: &Environment) -> bool {
        let mut words = shlex::split(command).unwrap_or_default();
        let variable = self.dialect.folder.trim_matches('"');
        if let Some(rest) = words.first().and_then(|word| word.strip_prefix(variable)) {
            words[0] = format!("{WORKSPACE_FOLDER}{rest}");
        }
        launcher::resolve(&words, &self.root, environment).is_some()
    }

    /// The distinct commands of Pillion's that act in this project.
    pub fn commands_in(&self, settings: &Settings) -> Vec<String> {
        if self.dialect.layout == Layout::Plugin {
            let line = settings.text.as_ref().and_then(|text| text.split_once("...words] = ")?.1.split_once(";\n"));
            let words = line.and_then(|(words, _)| serde_json::from_str::<Vec<String>>(words).ok());
            return Vec::from_iter(words.map(|words| Vec::from_iter(words.iter().map(|it| shell_word(it))).join(" ")));
        }
        let events = settings.value.get("hooks").and_then(Value::as_object).into_iter().flat_map(|it| it.values());
        let entries = events.filter_map(Value::as_array).flatten();
        let handlers = entries.flat_map(|it| it["hooks"].as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
        let is_own = |command: &&str| {
            let is_here = !command.contains(" --only ") || command.ends_with(&self.only());
            command.contains("pillion") && command.contains(&format!(" hook {}", self.host.facts().name)) && is_here
        };
        let commands = handlers.filter_map(|handler| handler["command"].as_str()).map(bare).filter(is_own);
        Vec::from_iter(BTreeSet::from_iter(commands.map(str::to_owned)))
    }

    /// The file that makes a folder a plugin of goose's.
    pub fn manifest(&self) -> Option<PathBuf> {
        self.file.ancestors().nth(2).filter(|_| self.host == Host::Goose).map(|folder| folder.join("plugin.json"))
    }

    pub fn plugin(&self, command: &str) -> String {
        PLUGIN.replace(PLUGIN_WORDS, &json!(shlex::split(command).unwrap_or_default()).to_string())
    }

    pub fn are_registered(&self, settings: &Object, command: &str) -> bool {
        let listed = |event: &str| settings.get("hooks")?.get(event)?.as_array();
        self.entries(command).all(|(event, entry)| listed(event).is_some_and(|entries| entries.contains(&entry)))
    }

    pub fn register(&self, settings: &mut Object, command: &str) -> Result<(), String> {
        if self.host == Host::Cursor {
            settings.entry("version").or_insert(1.into());
        }
        let hooks = settings::object_at(settings, &["hooks".to_owned()])?;
        for (event, entry) in self.entries(command) {
            let entries = hooks.entry(event).or_insert(json!([])).as_array_mut();
            entries.ok_or_else(|| format!("`{event}` in it is not a list"))?.push(entry);
        }
        Ok(())
    }

    fn entries(&self, command: &str) -> impl Iterator<Item = (&'static str, Value)> {
        let command = format!("{command}{}", os::IGNORING_FAILURE);
        self.dialect.events.iter().map(move |(event, when, _)| {
            let handler = json!({ "type": "command", "command": command, "timeout": self.dialect.timeout });
            let entry = match (self.dialect.layout, self.dialect.matcher(*when)) {
                (Layout::Grouped, Some(matcher)) => json!({ "matcher": matcher, "hooks": [handler] }),
                (Layout::Grouped, None) => json!({ "hooks": [handler] }),
                _ => handler,
            };
            (*event, entry)
        })
    }

    fn only(&self) -> String {
        format!(" --only {}", shell_word(&self.root.to_string_lossy()))
    }
}

pub fn unregister(settings: &mut Object, command: &str) {
    let is_own = |handler: &Value| handler["command"].as_str().map(bare) == Some(command);
    let mut emptied = Vec::new();
    for (event, entries) in settings.get_mut("hooks").and_then(Value::as_object_mut).into_iter().flatten() {
        let Some(entries) = entries.as_array_mut().filter(|entries| !entries.is_empty()) else { continue };
        entries.retain_mut(|entry| match entry.get_mut("hooks").and_then(Value::as_array_mut) {
            Some(handlers) => handlers.extract_if(.., |handler| is_own(handler)).count() == 0 || !handlers.is_empty(),
            None => !is_own(entry),
        });
        emptied.extend(entries.is_empty().then(|| event.clone()));
    }
    for event in emptied {
        settings::prune(settings, &["hooks".to_owned(), event], 0);
        if settings.keys().eq(["version"]) {
            settings.clear();
        }
    }
}

fn bare(command: &str) -> &str {
    command.trim_end_matches(os::IGNORING_FAILURE)
}
