//! `pillion init`: registers Pillion with agents' hosts, drafts the project's settings, and indexes.

use std::path::{Path, PathBuf};

use clap::Args;
use console::style;
use pillion_core::reply::count;
use pillion_lsp_proxy::Inventory;
use pillion_protocol::places::Places;
use pillion_protocol::root;
use pillion_protocol::tools::Profile;
use pillion_protocol::wire::{Action, Reply};
use serde_json::{Value, json};

use super::editors::Editor;
use super::hosts::{self, Host, Place, Scope, WORKSPACE_FOLDER};
use super::launcher::{self, Launcher};
use super::prompt::{Choice, Prompt};
use super::record::{Change, Content, Record};
use super::report::{Report, Status, reason};
use super::settings::{self, Object, Settings};
use super::{draft, hook, languages};
use crate::cli::Context;

/// Every host has tools of its own for reading, searching and editing.
const DEFAULT_PROFILE: &str = "beside";

#[derive(Args)]
pub struct Init {
    /// Register with this host [default: those that are found]
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    clients: Vec<Host>,
    /// Print the settings that share this editor's language servers
    #[arg(long = "editor", value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    editors: Vec<Editor>,
    /// In Claude Code, take a checkpoint at each prompt and report new errors after its own edits
    #[arg(long)]
    hooks: bool,
    /// Which tools the host is shown: beside, core, all, or names separated by commas [default: beside]
    #[arg(long, value_name = "PROFILE", value_parser = |text: &str| text.parse::<Profile>().map(|_| text.to_owned()))]
    tools: Option<String>,
    /// The program that entries run. A path goes into your own settings, never the project's
    #[arg(long, value_name = "PROGRAM")]
    command: Option<PathBuf>,
    /// Write to the hosts' settings for you alone, not to the project's
    #[arg(long)]
    user: bool,
    /// Do not wait for the index
    #[arg(long)]
    no_index: bool,
    /// Show what would be written
    #[arg(long)]
    dry_run: bool,
    /// Change files outside the project without asking
    #[arg(short, long)]
    yes: bool,
}

struct Run<'a> {
    context: &'a Context,
    options: Init,
    places: Places,
    launcher: Launcher,
    prompt: Prompt,
    record: Record,
    report: Report,
}

pub async fn run(context: &Context, options: Init) -> Result<Reply, Reply> {
    let Context { root, environment, .. } = context;
    let launcher = Launcher::choose(options.command.as_deref(), root, environment).map_err(Reply::wrong_usage)?;
    let (places, prompt) = (context.places()?, Prompt::new(options.yes, context.prints_json));
    let _lock = (!options.dry_run).then(|| Record::lock(&places)).transpose().map_err(Reply::failure)?;
    let record = Record::load(&places).map_err(Reply::failure)?;
    if !options.dry_run {
        record.save(&places).map_err(Reply::failure)?;
    }
    let mut run = Run { context, options, places, launcher, prompt, record, report: Report::new(root, environment) };

    let hosts = run.choose_hosts();
    if !hosts.is_empty() {
        run.offer_this_copy();
    }
    let registered: Vec<Host> = hosts.into_iter().filter(|host| run.register(*host)).collect();
    if run.options.hooks {
        run.add_hooks();
    }
    run.draft().await;
    if !run.options.no_index && !run.options.dry_run {
        run.index().await;
    }
    Ok(run.finish(&registered))
}

impl Run<'_> {
    fn choose_hosts(&mut self) -> Vec<Host> {
        let Init { clients, hooks, .. } = &self.options;
        let is_implied = |host: Host| *hooks && host == Host::Claude;
        if !clients.is_empty() {
            return Host::all().filter(|host| clients.contains(host) || is_implied(*host)).collect();
        }
        let choice = |host: Host| {
            let is_suggested = host.is_detected(&self.context.root, &self.context.environment) || is_implied(host);
            Choice { name: host.facts().name.to_owned(), detail: host.facts().title.to_owned(), is_suggested }
        };
        let chosen = self.prompt.choose("Which agents should get Pillion?", &Vec::from_iter(Host::all().map(choice)));
        if chosen.is_empty() {
            let names = Vec::from_iter(Host::all().map(|host| host.facts().name)).join("|");
            self.report
                .add("hosts", Status::Skipped, "none found or chosen")
                .remedy(format!("pillion init --client {names}"));
        }
        chosen.into_iter().filter_map(|index| Host::all().nth(index)).collect()
    }

    fn offer_this_copy(&mut self) {
        let (Launcher::Uninstalled(Some(own)), Prompt::Terminal) = (&self.launcher, self.prompt) else { return };
        let question = format!("`pillion` is not on PATH. Name {} in your own settings instead?", own.display());
        if !self.options.user && self.prompt.confirm(&question) {
            self.launcher = Launcher::At(own.clone());
        }
    }

    fn scope(&self) -> Scope {
        if self.options.user || matches!(self.launcher, Launcher::At(_)) { Scope::User } else { Scope::Project }
    }

    /// Whether the host now has an entry.
    fn register(&mut self, host: Host) -> bool {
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
            (None, Some(entry)) if (is_sound || old.is_empty()) && !is_named && self.options.tools.is_none() => {
                return entry.clone();
            }
            (None, _) => {
                // Cursor may start a server in any folder.
                if host == Host::Cursor || host.has_variables() && !self.is_implicit_root() {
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
        let fresh = host.entry(&[words, arguments].concat());
        let Some(mut entry) = previous.filter(|_| !old.is_empty()).cloned() else { return fresh };
        for field in hosts::COMMAND_FIELDS.into_iter().filter(|field| fresh.get(field).is_some()) {
            entry[field] = fresh[field].clone();
        }
        entry
    }

    /// Whether `pillion mcp`, started in the root, takes that for its root.
    fn is_implicit_root(&self) -> bool {
        let home = self
            .context
            .environment
            .home()
            .map(|home| (pillion_protocol::os::HOME_VARIABLE, home.display().to_string()));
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

    fn add_hooks(&mut self) {
        let (Context { root, environment, .. }, scope) = (self.context, self.scope());
        let Some(file) = hook::settings_file(scope, root, environment) else { return };
        let Some(settings) = self.read("hooks", &file) else { return };
        let command = hook::command(&self.launcher, scope, root, self.is_implicit_root());
        let old = hook::commands_in(&settings.value, root);
        if old.contains(&command) || !old.is_empty() && self.options.command.is_none() {
            self.report.add("hooks", Status::Unchanged, "").at(&file);
            return;
        }
        let mut wanted = settings.value.clone();
        old.iter().for_each(|command| hook::unregister(&mut wanted, command));
        let wanted = hook::register(&mut wanted, &command).map(|()| wanted);
        let description = "a checkpoint at each prompt, and new errors after each edit";
        let status = if old.is_empty() { Status::Added } else { Status::Updated };
        self.change("hooks", status, description, Content::Hooks { command }, &settings, wanted);
    }

    async fn draft(&mut self) {
        let (root, file) = (&self.context.root, self.context.root.join(draft::FILE));
        // A draft would hide ARNO's file.
        if let Some(existing) =
            [file.clone(), root.join(".arno/project.json")].iter().find(|file| file.symlink_metadata().is_ok())
        {
            self.report.add("project", Status::Unchanged, "").at(existing);
            return;
        }
        if self.options.dry_run {
            self.report.add("project", Status::Planned, "a draft with the commands that are found").at(&file);
            return;
        }
        let Some(found) = self.checks().await else { return };
        if !self.write_draft(&file, &draft::text(&found)) {
            return;
        }
        // Areas can change which of two nested projects runs a check, and a draft must change nothing.
        let (mut commands, again) = (draft::commands(&found), self.checks().await.unwrap_or_default());
        if draft::commands(&again) != commands && self.write_draft(&file, &draft::text(&Value::Null)) {
            commands.clear();
        }
        let message = match commands.len() {
            0 => "an empty draft; `check` goes by the manifests".to_owned(),
            number => format!("a draft, from {} in the manifests", count(number, "command")),
        };
        self.report.add("project", Status::Added, message).at(&file);
    }

    fn write_draft(&mut self, file: &Path, text: &str) -> bool {
        let Some(settings) = self.read("project", file) else { return false };
        self.is_allowed("project", file)
            && self.write(Change::new("project", Content::Draft, &settings, text), &settings, text)
    }

    async fn checks(&mut self) -> Option<Value> {
        let mut reply = self.context.call("capabilities", Value::Null).await;
        if reply.is_error() {
            self.report.add("project", Status::Failed, reason(&reply));
            return None;
        }
        Some(reply.data["commands"]["checks"].take())
    }

    async fn index(&mut self) {
        let reply = self.context.request(Action::Index).await;
        match reply.is_error() {
            true => self.report.add("index", Status::Failed, reason(&reply)),
            false => self.report.add("index", Status::Ok, reply.text.trim_start_matches("index: ")),
        };
    }

    fn read(&mut self, subject: &str, file: &Path) -> Option<Settings> {
        let failed = |problem| {
            self.report
                .add(subject, Status::Failed, problem)
                .at(file)
                .remedy("it was left untouched: mend it, and run this again");
        };
        Settings::read(file).map_err(failed).ok()
    }

    /// Whether the file now means `wanted`.
    fn change(
        &mut self,
        subject: &str,
        status: Status,
        description: &str,
        content: Content,
        settings: &Settings,
        wanted: Result<Object, String>,
    ) -> bool {
        let file = &settings.path;
        let text = match wanted.and_then(|wanted| settings.text_for(&wanted)) {
            Ok(text) => text,
            Err(problem) => {
                let remedy = format!("it was left untouched: mend it, or add this by hand: {description}");
                self.report.add(subject, Status::Failed, problem).at(file).remedy(remedy);
                return false;
            }
        };
        let is_done = self.options.dry_run
            || self.is_allowed(subject, file)
                && self.write(Change::new(subject, content, settings, &text), settings, &text);
        if is_done {
            self.report.add(subject, if self.options.dry_run { Status::Planned } else { status }, description).at(file);
        }
        is_done
    }

    fn write(&mut self, change: Change, settings: &Settings, text: &str) -> bool {
        let subject = change.subject.clone();
        let written = self.record.write(&self.places, change, settings, text);
        let failed = |problem| {
            self.report
                .add(&subject, Status::Failed, problem)
                .at(&settings.path)
                .remedy("mend that, and run this again")
        };
        written.map_err(failed).is_ok()
    }

    /// A link in the project can lead out of it.
    fn is_allowed(&mut self, subject: &str, file: &Path) -> bool {
        let destination = settings::destination(file);
        let question = format!("Change {}, which is outside the project?", self.report.show(&destination));
        if destination.starts_with(&self.context.root) || self.prompt.confirm(&question) {
            return true;
        }
        let is_asked_for = subject == "hooks" || self.options.clients.iter().any(|host| host.facts().name == subject);
        let status = if is_asked_for && self.prompt == Prompt::Unattended { Status::Failed } else { Status::Skipped };
        self.report.add(subject, status, "it is outside the project").at(&destination).remedy("add --yes to change it");
        false
    }

    fn next_steps(&self, registered: &[Host]) -> String {
        let is_new = |host: &&Host| {
            self.report.steps.iter().any(|step| step.subject == host.facts().name && step.status == Status::Added)
        };
        let added: Vec<&Host> = registered.iter().filter(is_new).collect();
        let mut lines =
            Vec::from_iter(added.iter().map(|host| format!("{}: {}.", host.facts().title, host.facts().next)));
        if self.options.tools.is_none() && !added.is_empty() {
            lines.push(
                "\nThe tools stand beside the host's own. To replace those, run `pillion init --tools core`".to_owned(),
            );
            lines.push(match added.contains(&&Host::Claude) {
                true => {
                    "and turn the host's off, as in `claude --disallowedTools Read Grep Glob Edit Write`.".to_owned()
                }
                false => "and turn off the host's tools for reading, searching and editing.".to_owned(),
            });
        }
        if !self.options.dry_run {
            lines.push("Language servers among this project's own packages may now run.".to_owned());
            lines.push("`pillion doctor` checks the set-up, and `pillion remove` undoes it.".to_owned());
        }
        lines.join("\n")
    }

    fn finish(mut self, registered: &[Host]) -> Reply {
        let Context { root, environment, .. } = self.context;
        let inventory = Inventory::load(root, environment);
        let needs = inventory.as_ref().map(|inventory| languages::needs(root, inventory)).unwrap_or_default();
        if let Err(problem) = &inventory {
            self.report.add("server", Status::Failed, problem);
        }
        languages::report(&needs, &mut self.report);

        let mut closing = String::new();
        let editors = self.options.editors.iter().map(|editor| editor.entry(&self.launcher, &needs, root, environment));
        let editors: Vec<_> = editors.collect();
        for entry in &editors {
            closing +=
                &format!("{}\n\n{}\n", style(format!("For {}, add to {}:", entry.name, entry.file)).bold(), entry.text);
        }
        closing += &self.next_steps(registered);
        let verdict = match self.report.count(Status::Failed) {
            _ if self.options.dry_run => format!("would set up {}; nothing was written", root.display()),
            0 => format!("set up {}", root.display()),
            failed => format!("partly set up {}: {} failed", root.display(), count(failed, "step")),
        };
        let clients: Vec<&str> = registered.iter().map(|host| host.facts().name).collect();
        self.report.into_reply(
            &verdict,
            &closing,
            json!({ "clients": clients, "editors": editors, "dryRun": self.options.dry_run }),
        )
    }
}
