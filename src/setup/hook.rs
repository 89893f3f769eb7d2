//! Claude Code's hooks: their entries in its settings, and `pillion hook claude`, which they run.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Args;
use pillion_os::Environment;
use pillion_protocol::root;
use pillion_protocol::wire::{Action, EditNews, Reply};
use pillion_workspace::disk::read_text;
use pillion_workspace::words::clip;
use serde::Deserialize;
use serde_json::{Value, json};

use super::hosts::{Host, Scope, WORKSPACE_FOLDER};
use super::launcher::{self, Launcher, shell_word};
use super::report::reason;
use super::settings::{self, Object};
use crate::context::Context;

const SUBCOMMAND: &str = " hook claude";
const EDITING_TOOLS: &str = "Edit|MultiEdit|Write";
const EVENTS: [(&str, Option<&str>); 3] =
    [("UserPromptSubmit", None), ("PreToolUse", Some(EDITING_TOOLS)), ("PostToolUse", Some(EDITING_TOOLS))];
const TIMEOUT_SECONDS: u32 = 60;
const NOTE_BYTES: usize = 200;

#[derive(Args)]
pub struct Hook {
    /// The host whose event is on stdin
    #[arg(value_parser = ["claude"])]
    host: String,
    /// Do nothing outside this project
    #[arg(long, value_name = "DIR")]
    only: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    hook_event_name: String,
    session_id: String,
    cwd: PathBuf,
    prompt: String,
    tool_input: Input,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Input {
    file_path: PathBuf,
    content: Option<String>,
    old_string: String,
    new_string: String,
    replace_all: bool,
    edits: Vec<Input>,
}

/// Never exits with 2, which would block the prompt or the edit.
pub async fn run(options: &Hook, flag: Option<&Path>, environment: Environment) -> ExitCode {
    match answer(options, flag, environment).await {
        Ok(output) => {
            output.into_iter().for_each(|output| println!("{output}"));
            ExitCode::SUCCESS
        }
        Err(problem) => {
            eprintln!("pillion: {problem}");
            ExitCode::FAILURE
        }
    }
}

async fn answer(options: &Hook, flag: Option<&Path>, environment: Environment) -> Result<Option<Value>, String> {
    let event: Event = serde_json::from_reader(std::io::stdin().lock())
        .map_err(|error| format!("stdin holds no hook event ({error}). This command is for Claude Code to run."))?;
    let start = environment.get("CLAUDE_PROJECT_DIR").map_or(event.cwd.clone(), PathBuf::from);
    let start = settings::destination(&Path::new(".").join(start));
    if options.only.as_ref().is_some_and(|project| !start.starts_with(project)) {
        return Ok(None);
    }
    let mut root =
        root::choose(flag.or(options.only.as_deref()), &environment, &start).map_err(|error| error.to_string())?;
    let file = settings::destination(&event.cwd.join(&event.tool_input.file_path));
    // The session may have moved into another worktree of the repository.
    let is_sibling = |folder: &&Path| root::worktrees(&root).iter().any(|worktree| worktree.path == *folder);
    if let Some(worktree) =
        root::worktree_around(&file).filter(|folder| Some(*folder) != root::worktree_around(&root)).filter(is_sibling)
    {
        root = worktree.to_owned();
    }
    let context = Context { root, environment, prints_json: true };
    let (session, path) = (event.session_id, file.to_string_lossy().into_owned());
    let checked = |reply: Reply| if reply.is_error() { Err(reason(&reply).to_owned()) } else { Ok(reply) };
    let text = match event.hook_event_name.as_str() {
        "UserPromptSubmit" => {
            let note = format!("before: {}", clip(event.prompt.trim(), NOTE_BYTES));
            let taken = checked(context.call("checkpoint", json!({ "note": note })).await)?;
            format!("Pillion took {}. `revert` to it with scope all undoes this turn.", taken.text)
        }
        _ if !file.starts_with(&context.root) || file.is_dir() => return Ok(None),
        "PreToolUse" => {
            let expected = event.tool_input.applied_to(&read_text(&file).map(|(text, _)| text).unwrap_or_default());
            return checked(context.request(Action::BeforeHostEdit { session, path, expected }).await).map(|_| None);
        }
        "PostToolUse" => match checked(context.request(Action::AfterHostEdit { session, path }).await)? {
            reply if EditNews::deserialize(&reply.data).is_ok_and(|news| news.has_news) => {
                format!("Pillion, after this edit: {}", reply.text)
            }
            _ => return Ok(None),
        },
        _ => return Ok(None),
    };
    Ok(Some(json!({ "hookSpecificOutput": { "hookEventName": event.hook_event_name, "additionalContext": text } })))
}

impl Input {
    /// The text that the edit should leave, which tells what else it can break.
    fn applied_to(&self, text: &str) -> String {
        let edits = if self.edits.is_empty() { std::slice::from_ref(self) } else { &self.edits };
        let apply = |text: String, edit: &Input| {
            let [old, new] = [&edit.old_string, &edit.new_string].map(|part| {
                if text.contains("\r\n") {
                    pillion_workspace::text::with_line_ending(part, "\r\n")
                } else {
                    part.into()
                }
            });
            text.replacen(&*old, &new, if edit.replace_all { usize::MAX } else { 1 })
        };
        self.content.clone().unwrap_or_else(|| edits.iter().fold(text.to_owned(), apply))
    }
}

pub fn settings_file(scope: Scope, root: &Path, environment: &Environment) -> Option<PathBuf> {
    let folder = if scope == Scope::Project { root.join(".claude") } else { Host::Claude.user_folder(environment)? };
    Some(folder.join("settings.json"))
}

pub fn command(launcher: &Launcher, scope: Scope, root: &Path, is_implicit_root: bool) -> String {
    let flags = match scope {
        // The user's hooks run in every project.
        Scope::User => only(root),
        Scope::Project if is_implicit_root => String::new(),
        Scope::Project => " --root \"$CLAUDE_PROJECT_DIR\"".to_owned(),
    };
    format!("{}{SUBCOMMAND}{flags}", launcher.hook_word(scope))
}

/// Whether the program of a hook's command is there.
pub fn can_start(command: &str, root: &Path, environment: &Environment) -> bool {
    let mut words = shlex::split(command).unwrap_or_default();
    words.iter_mut().for_each(|word| *word = word.replace("$CLAUDE_PROJECT_DIR", WORKSPACE_FOLDER));
    launcher::resolve(&words, root, environment).is_some()
}

/// The distinct commands of Pillion's hooks that act in this project.
pub fn commands_in(settings: &Object, root: &Path) -> Vec<String> {
    let groups = EVENTS.iter().filter_map(|(event, _)| settings.get("hooks")?.get(event)?.as_array()).flatten();
    let handlers = groups.filter_map(|group| group["hooks"].as_array()).flatten();
    let is_own = |command: &&str| {
        let is_here = !command.contains(" --only ") || command.ends_with(&only(root));
        command.contains("pillion") && command.contains(SUBCOMMAND) && is_here
    };
    let commands = handlers.filter_map(|handler| handler["command"].as_str()).filter(is_own).map(str::to_owned);
    Vec::from_iter(std::collections::BTreeSet::from_iter(commands))
}

pub fn register(settings: &mut Object, command: &str) -> Result<(), String> {
    let hooks = settings::object_at(settings, &["hooks".to_owned()])?;
    for (event, matcher) in EVENTS {
        let mut group = matcher.map_or(json!({}), |matcher| json!({ "matcher": matcher }));
        group["hooks"] = json!([{ "type": "command", "command": command, "timeout": TIMEOUT_SECONDS }]);
        let groups = hooks.entry(event).or_insert(json!([])).as_array_mut();
        groups.ok_or_else(|| format!("`{event}` in it is not a list"))?.push(group);
    }
    Ok(())
}

pub fn unregister(settings: &mut Object, command: &str) {
    for (event, _) in EVENTS {
        let Some(groups) = settings.get_mut("hooks").and_then(|hooks| hooks.get_mut(event)?.as_array_mut()) else {
            continue;
        };
        let before = groups.len();
        groups.retain_mut(|group| {
            let Some(handlers) = group.get_mut("hooks").and_then(Value::as_array_mut) else { return true };
            handlers.extract_if(.., |handler| handler["command"] == command).count() == 0 || !handlers.is_empty()
        });
        if groups.len() < before {
            settings::prune(settings, &["hooks".to_owned(), event.to_owned()], 0);
        }
    }
}

fn only(root: &Path) -> String {
    format!(" --only {}", shell_word(&root.to_string_lossy()))
}
