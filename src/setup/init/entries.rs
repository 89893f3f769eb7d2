//! Gives one host its entry.

use std::path::Path;

use pillion_protocol::root;
use serde_json::Value;

use super::Run;
use crate::context::Context;
use crate::setup::hosts::{self, Host, Place, Scope, WORKSPACE_FOLDER};
use crate::setup::launcher::{self, Launcher};
use crate::setup::record::{Content, Record};
use crate::setup::report::Status;
use crate::setup::settings::{self, Settings};

/// Every host has tools of its own for reading, searching and editing.
const DEFAULT_PROFILE: &str = "beside";

impl Run<'_> {
    /// Whether the host now has an entry.
    pub(super) fn register(&mut self, host: Host) -> bool {
        let (Context { root, environment, .. }, name) = (self.context, host.facts().name);
        let at = |scope| Some((scope, host.place(scope, root, environment)?));
        let Some((scope, Place { file, key })) = at(self.scope()).or_else(|| at(Scope::User)) else {
            self.report.add(name, Status::Failed, "there is no home folder for its settings").remedy("set HOME");
            return false;
        };
        let Some(settings) = self.read(name, &file) else { return false };
        let previous = settings.get(&key).filter(|entry| !entry.is_null()).cloned();
        let entry = self.entry(host, scope, previous.as_ref());
        let words = hosts::words_of(&entry);
        let description = words.iter().map(|word| launcher::shell_word(word)).collect::<Vec<_>>().join(" ");
        if previous.is_some() {
            self.share(&file, &key);
        }
        let is_there = if previous.as_ref() == Some(&entry) {
            self.report.add(name, Status::Unchanged, "").at(&file);
            true
        } else {
            let (status, mut wanted) =
                (if previous.is_some() { Status::Updated } else { Status::Added }, settings.value.clone());
            let (last, outer) = key.split_last().expect("an entry has a name");
            let inserted = settings::object_at(&mut wanted, outer).map(|servers| servers.insert(last.clone(), entry));
            let depth = (1..=key.len()).take_while(|length| settings.get(&key[..*length]).is_some()).count();
            let content = Content::Entry { key: key.clone(), depth, previous };
            self.change(name, status, &description.replace('\'', ""), content, &settings, inserted.map(|_| wanted))
        };
        if is_there {
            self.warn_if_it_cannot_start(host, scope, &words);
            let written = Settings::read(&file).ok();
            if let Some((problem, remedy)) = written.and_then(|file| host.obstacle(scope, &file, root, environment)) {
                self.report.add(name, Status::Warning, problem).at(&file).remedy(remedy);
            }
        }
        is_there
    }

    /// An entry that is there and can start is the user's, and changes only as far as a flag says.
    fn entry(&self, host: Host, scope: Scope, previous: Option<&Value>) -> Value {
        let Context { root, environment, .. } = self.context;
        let old = previous.map(hosts::words_of).unwrap_or_default();
        let is_named = self.options.command.is_some() || matches!(self.launcher, Launcher::At(_));
        let is_sound =
            launcher::resolve(&old, root, environment).is_some_and(|program| !launcher::is_temporary(&program));
        let (mut words, mut arguments) = (self.launcher.words(host, scope), vec!["mcp".to_owned()]);
        // A teammate's entry is not swapped for one that is just as unable to start.
        let is_best = is_sound
            || launcher::resolve(&words, root, environment).is_none()
                && !old.iter().any(|word| Path::new(word).is_absolute());
        match (old.iter().position(|word| word == "mcp"), previous) {
            (Some(at), _) if is_best && !is_named => (words, arguments) = (old[..at].to_vec(), old[at..].to_vec()),
            (Some(at), _) => arguments = old[at..].to_vec(),
            // A wrapper script, or a URL.
            (None, Some(entry)) if (is_sound || hosts::has_url(entry)) && !is_named && self.options.tools.is_none() => {
                return entry.clone();
            }
            (None, _) => {
                // Cursor may start a server in any folder.
                if host == Host::Cursor || host.has_variables() && scope == Scope::Project && !self.is_implicit_root() {
                    arguments.extend(["--root", WORKSPACE_FOLDER].map(String::from));
                } else if scope == Scope::Project && !self.is_implicit_root() {
                    arguments.extend(["--root", "."].map(String::from));
                }
                arguments.extend(["--tools", DEFAULT_PROFILE].map(String::from));
            }
        }
        if let Some(tools) = &self.options.tools {
            let flag = arguments.iter().position(|word| word == "--tools").unwrap_or(arguments.len());
            arguments.splice(flag..(flag + 2).min(arguments.len()), ["--tools".to_owned(), tools.clone()]);
            arguments.retain(|word| !word.starts_with("--tools="));
        }
        let fresh = host.entry(scope, &[words, arguments].concat());
        let Some(mut entry) = previous.filter(|_| !old.is_empty()).cloned() else { return fresh };
        for field in hosts::COMMAND_FIELDS.into_iter().filter(|field| fresh.get(field).is_some()) {
            entry[field] = fresh[field].clone();
        }
        if let Some(fields) = entry.as_object_mut().filter(|_| host == Host::Vscode && scope == Scope::User) {
            fields.retain(|name, value| name != "cwd" || value != WORKSPACE_FOLDER);
        }
        entry
    }

    /// Whether `pillion mcp`, started in the root, takes that for its root.
    pub(super) fn is_implicit_root(&self) -> bool {
        let home = self.context.environment.home().map(|home| (pillion_os::HOME_VARIABLE, home.display().to_string()));
        root::choose(None, &home.into_iter().collect(), &self.context.root).is_ok_and(|root| root == self.context.root)
    }

    /// An entry in the user's settings serves every project, so the last one to leave takes it out.
    fn share(&mut self, file: &Path, key: &[String]) {
        if self.options.dry_run || self.record.changes.iter().any(|change| change.is_entry(file, key)) {
            return;
        }
        let mut others = Record::of_others(&self.places);
        others.retain(|(_, change)| change.is_entry(file, key));
        let owner = others.first().map(|(project, _)| project.clone());
        let theirs = others.into_iter().filter(|(project, _)| Some(project) == owner.as_ref());
        self.record.changes.extend(theirs.map(|(_, change)| change));
        if let Err(problem) = self.record.save(&self.places) {
            self.report.add("state", Status::Failed, problem);
        }
    }

    fn warn_if_it_cannot_start(&mut self, host: Host, scope: Scope, words: &[String]) {
        let Context { root, environment, .. } = self.context;
        let committed =
            host.place(Scope::Project, root, environment).filter(|_| scope == Scope::User && host != Host::Claude);
        let outranking = committed.and_then(|Place { file, key }| {
            let words = hosts::words_of(Settings::read(&file).ok()?.get(&key)?);
            launcher::resolve(&words, root, environment).is_none().then_some(file)
        });
        if let Some(file) = outranking {
            let message = "this entry outranks yours, and its program is missing";
            self.report
                .add(host.facts().name, Status::Warning, message)
                .at(&file)
                .remedy("delete it, or put `pillion` on PATH");
        }
        let is_missing = !words.is_empty() && launcher::resolve(words, root, environment).is_none();
        if is_missing && self.report.steps.iter().all(|step| step.subject != "command") {
            let step = self.report.add(
                "command",
                Status::Warning,
                format!("`{}` is not on PATH, so no host can start it", words[0]),
            );
            step.remedy = self.launcher.remedy();
        }
    }
}
