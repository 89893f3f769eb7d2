//! `pillion remove`: undoes what `init` did, stops the daemon and deletes the project's state.

use std::fs;
use std::path::Path;

use clap::Args;
use pillion_protocol::places::Places;
use pillion_protocol::wire::{Action, Reply};
use pillion_workspace::disk::{Unreadable, read_text};
use pillion_workspace::words::count;
use serde_json::{Value, json};

use super::dialect::Layout;
use super::hooks::Hooks;
use super::hosts::{Host, Place, Scope};
use super::prompt::Prompt;
use super::record::{Change, Content, Record};
use super::report::{Report, Status, reason};
use super::settings::{self, Object, Settings};
use super::{draft, hooks};
use crate::context::{Context, control};

#[derive(Args)]
pub struct Remove {
    /// Also take out the project's entries and hooks that `init` did not write on this machine
    #[arg(long)]
    all: bool,
    /// Delete checkpoints and a changed project.json without asking
    #[arg(short, long)]
    yes: bool,
}

struct Run<'a> {
    context: &'a Context,
    places: Places,
    prompt: Prompt,
    report: Report,
}

pub async fn run(context: &Context, options: Remove) -> Result<Reply, Reply> {
    let (places, prompt) = (context.places()?, Prompt::new(options.yes, context.prints_json));
    let has_state = places.state.is_dir();
    let lock = has_state.then(|| Record::lock(&places)).transpose().map_err(Reply::failure)?;
    let mut record = Record::load(&places).map_err(Reply::failure)?;
    let mut run = Run { context, places, prompt, report: Report::new(&context.root, &context.environment) };

    let others = Record::of_others(&run.places);
    let mut remaining: Vec<Change> = Vec::new();
    for change in std::mem::take(&mut record.changes).into_iter().rev() {
        let sharer = others.iter().find(
            |(_, other)| matches!(&change.content, Content::Entry { key, .. } if other.is_entry(&change.file, key)),
        );
        if let Some((project, _)) = sharer {
            run.note(&change, Status::Kept, &format!("{} uses it too", project.display()));
        } else if remaining.iter().any(|later| later.file == change.file) || !run.undo(&change) {
            remaining.insert(0, change);
        }
    }
    run.look_for_the_rest(options.all, &remaining);

    if has_state {
        let precious = run.precious_state().await;
        run.stop().await;
        record.changes = remaining;
        if run.report.count(Status::Failed) == 0 {
            drop(lock);
            run.delete_state(precious);
        }
        if prompt == Prompt::Unattended && !record.changes.is_empty() || run.places.state.is_dir() {
            record.save_as_left_over(&run.places).map_err(Reply::failure)?;
        }
    }
    let root = context.root.display();
    let verdict = match (run.report.count(Status::Failed), run.report.count(Status::Kept)) {
        _ if run.report.steps.is_empty() => format!("nothing to remove from {root}"),
        (0, 0) => format!("removed Pillion from {root}"),
        (0, kept) => format!("removed Pillion from {root}, but for {}", count(kept, "thing")),
        (failed, _) => format!("partly removed Pillion from {root}: {} failed", count(failed, "step")),
    };
    Ok(run.report.into_reply(&verdict, "", json!({})))
}

impl Run<'_> {
    /// Whether the change is gone.
    fn undo(&mut self, change: &Change) -> bool {
        let undone = match &change.content {
            Content::Draft => self.delete_draft(change),
            _ => restore(change).map(|()| true),
        };
        match undone {
            Ok(true) => {
                delete_empty_folders(&settings::destination(&change.file), change.created.as_deref());
                let is_restored = matches!(change.content, Content::Entry { previous: Some(_), .. });
                self.note(change, Status::Removed, if is_restored { "the earlier entry is back" } else { "" });
                true
            }
            Ok(false) => false,
            Err(problem) => {
                let remedy = "it was left untouched: mend it, and run this again";
                self.report.add(&change.subject, Status::Failed, problem).at(&change.file).remedy(remedy);
                false
            }
        }
    }

    fn delete_draft(&mut self, change: &Change) -> Result<bool, String> {
        let (file, read) = (&change.file, read_text(&change.file));
        if matches!(read, Err(Unreadable::Missing)) {
            return Ok(true);
        }
        // A checkout may have given it other line endings.
        let is_as_drafted =
            read.is_ok_and(|(text, _)| change.text_before(&text.replace("\r\n", "\n").into()).is_some());
        if !is_as_drafted && !self.prompt.confirm(&format!("{} has been changed. Delete it?", self.report.show(file))) {
            self.report
                .add(&change.subject, Status::Kept, "it was changed after `init`")
                .at(file)
                .remedy("delete it, or run this with --yes");
            return Ok(false);
        }
        fs::remove_file(file).map(|()| true).map_err(|error| error.to_string())
    }

    /// One line for a file, however often `init` changed it.
    fn note(&mut self, change: &Change, status: Status, message: &str) {
        self.report.steps.retain(|step| step.subject != change.subject || step.path.as_ref() != Some(&change.file));
        self.report.add(&change.subject, status, message).at(&change.file);
    }

    /// What a teammate committed, or the user wrote by hand.
    fn look_for_the_rest(&mut self, takes_all: bool, remaining: &[Change]) {
        let Context { root, environment, .. } = self.context;
        let entries = Host::all().filter_map(|host| {
            let Place { file, key } = host.place(Scope::Project, root, environment)?;
            Settings::read(&file).ok()?.get(&key)?;
            Some((host.facts().name, file, Content::Entry { key, depth: 0, previous: None }))
        });
        let mut found: Vec<_> = entries.collect();
        for hooks in Host::all().filter_map(|host| Hooks::of(host, Scope::Project, root, environment)) {
            for command in Settings::read(&hooks.file).iter().flat_map(|settings| hooks.commands_in(settings)) {
                let is_plugin = hooks.dialect.layout == Layout::Plugin;
                found.push((
                    "hooks",
                    hooks.file.clone(),
                    if is_plugin { Content::Draft } else { Content::Hooks { command } },
                ));
                found.extend(hooks.manifest().filter(|file| file.exists()).map(|file| ("hooks", file, Content::Draft)));
            }
        }
        found.retain(|(_, file, _)| remaining.iter().all(|change| change.file != *file));
        for (subject, file, content) in found {
            if !takes_all || !settings::destination(&file).starts_with(root) {
                let message = "`init` did not write this on this machine";
                self.report.add(subject, Status::Kept, message).at(&file).remedy("pillion remove --all");
                continue;
            }
            match Settings::read(&file).and_then(|settings| take_out(&settings, &content, true)) {
                Ok(()) => self.report.add(subject, Status::Removed, "").at(&file),
                Err(problem) => self.report.add(subject, Status::Failed, problem).at(&file),
            };
            delete_empty_folders(
                &file,
                Some(&root.join(file.strip_prefix(root).ok().and_then(|path| path.iter().next()).unwrap_or_default())),
            );
        }
        for file in [draft::FILE, ".pillion/commands.json"].map(|name| root.join(name)) {
            if file.exists() && remaining.iter().all(|change| change.file != file) {
                let message = "`init` did not write this on this machine";
                self.report
                    .add("project", Status::Kept, message)
                    .at(&file)
                    .remedy("delete it if you no longer need it");
            }
        }
    }

    /// What the state holds that cannot be made again.
    async fn precious_state(&self) -> Vec<String> {
        let call = |tool: &str, arguments| self.context.request(Action::Call { tool: tool.to_owned(), arguments });
        let history = call("revert", Value::Null).await.data;
        let swap = call("inspect_swap", json!({ "budget": 100_000 })).await.data;
        let lists = [&history["checkpoints"], &history["transactions"], &swap["entries"]["items"]].map(Value::as_array);
        let [Some(checkpoints), Some(edits), Some(swapped)] = lists else {
            return vec!["any checkpoints and notes".to_owned()];
        };
        let notes = swapped.iter().filter(|entry| entry["kind"] == "note").count();
        let counted =
            [(checkpoints.len(), "checkpoint"), (notes, "note")].into_iter().filter(|(number, _)| *number > 0);
        let edits = (!edits.is_empty()).then(|| "the history of edits".to_owned());
        counted.map(|(number, noun)| count(number, noun)).chain(edits).collect()
    }

    async fn stop(&mut self) {
        match control::stop(self.context).await {
            Ok(reply) if reply.data["clients"].as_array().is_some_and(|clients| !clients.is_empty()) => {
                let step = self.report.add("daemon", Status::Warning, reply.text.replace('\n', "; "));
                step.remedy("close them, take `pillion lsp` out of your editor's settings, and run this again");
            }
            Ok(_) => _ = self.report.add("daemon", Status::Ok, "stopped"),
            Err(reply) => _ = self.report.add("daemon", Status::Failed, reason(&reply)),
        }
    }

    fn delete_state(&mut self, precious: Vec<String>) {
        let (state, precious) = (self.places.state.clone(), precious.join(", "));
        if !precious.is_empty() && !self.prompt.confirm(&format!("Delete {precious}?")) {
            self.report
                .add("state", Status::Kept, format!("it holds {precious}"))
                .at(&state)
                .remedy("pillion remove --yes");
            return;
        }
        match fs::remove_dir_all(&state) {
            Ok(()) => self.report.add("state", Status::Removed, precious).at(&state),
            Err(error) => self.report.add("state", Status::Failed, error).at(&state),
        };
        // The index's cache serves every project, and goes with the last.
        if state.parent().is_some_and(|projects| fs::remove_dir(projects).is_ok()) {
            let _ = fs::remove_dir_all(self.places.shared_folder());
            let _ = fs::remove_dir(&self.places.shared_state);
        }
    }
}

/// To the byte if nobody has changed the file since; otherwise only Pillion's part goes.
fn restore(change: &Change) -> Result<(), String> {
    let settings = Settings::read(&change.file)?;
    let Some(text) = &settings.text else { return Ok(()) };
    match change.text_before(text) {
        Some(_) if change.created.is_some() => delete(&change.file),
        Some(before) => settings.write(&before),
        None => take_out(&settings, &change.content, change.created.is_some()),
    }
}

fn take_out(settings: &Settings, content: &Content, may_delete: bool) -> Result<(), String> {
    let mut wanted: Object = settings.value.clone();
    match content {
        Content::Entry { key, depth, previous } if settings.get(key).is_some() => {
            let Some((name, outer)) = key.split_last() else { return Ok(()) };
            let servers = settings::object_at(&mut wanted, outer)?;
            match previous {
                Some(previous) => servers.insert(name.clone(), previous.clone()),
                None => servers.shift_remove(name),
            };
            settings::prune(&mut wanted, outer, *depth);
        }
        Content::Hooks { command } => hooks::unregister(&mut wanted, command),
        Content::Draft => return delete(&settings.path),
        _ => {}
    }
    if wanted == settings.value {
        return Ok(());
    }
    let text = settings.text_for(&wanted)?;
    let is_blank = text.chars().all(|character| character.is_whitespace() || "{}".contains(character));
    if is_blank && may_delete { delete(&settings.path) } else { settings.write(&text) }
}

fn delete(file: &Path) -> Result<(), String> {
    fs::remove_file(settings::destination(file)).map_err(|error| format!("it cannot be deleted: {error}"))
}

/// Those around `path`, up to `outermost`.
fn delete_empty_folders(path: &Path, outermost: Option<&Path>) {
    for folder in
        path.ancestors().skip(1).take_while(|folder| outermost.is_some_and(|outermost| folder.starts_with(outermost)))
    {
        let _ = fs::remove_dir(folder);
    }
}
