//! `pillion init`: registers Pillion with agents' hosts, drafts the project's settings, and indexes.

mod closing;
mod entries;
mod hooks;
mod writing;

use std::path::PathBuf;

use clap::Args;
use pillion_protocol::places::Places;
use pillion_protocol::tools::Profile;
use pillion_protocol::wire::{Action, Reply};
use pillion_workspace::words::count;
use serde_json::Value;

use super::draft;
use super::editors::Editor;
use super::hosts::{Host, Scope};
use super::launcher::Launcher;
use super::prompt::{Choice, Prompt};
use super::record::Record;
use super::report::{Report, Status, reason};
use crate::context::Context;

#[derive(Args)]
pub struct Init {
    /// Register with this host [default: those that are found]
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    clients: Vec<Host>,
    /// Print the settings that share this editor's language servers
    #[arg(long = "editor", value_name = "NAME", value_delimiter = ',', ignore_case = true)]
    editors: Vec<Editor>,
    /// Also register with Claude Code
    #[arg(long)]
    hooks: bool,
    /// Add no hooks, which record and check what a host's own tools change
    #[arg(long, conflicts_with = "hooks")]
    no_hooks: bool,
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
    if !run.options.no_hooks {
        registered.iter().for_each(|host| run.add_hooks(*host));
    }
    run.draft().await;
    if !run.options.no_index && !run.options.dry_run {
        run.index().await;
    }
    Ok(run.finish(&registered).await)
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
        let (mut text, mut written) = draft::text(&found);
        if !self.write_draft(&file, &text) {
            return;
        }
        // Areas can change which of two nested projects runs a check, and a draft must change nothing.
        if draft::commands(&self.checks().await.unwrap_or_default()) != draft::commands(&found) {
            (text, written) = draft::text(&Value::Null);
            if !self.write_draft(&file, &text) {
                return;
            }
        }
        let message = match written {
            0 => "an empty draft; `check` goes by the manifests".to_owned(),
            number => format!("a draft, with {} from the manifests", count(number, "command")),
        };
        self.report.add("project", Status::Added, message).at(&file);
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
}
