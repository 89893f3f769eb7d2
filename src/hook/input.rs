//! Reads a host's event, in whichever spelling. A field of the wrong type counts as missing.

use std::path::{Path, PathBuf};

use pillion_protocol::hook::{Moment, ToolKind, ToolUse};
use pillion_workspace::pattern;
use serde_json::Value;

use crate::setup::dialect::{Channel, Dialect, When};
use crate::setup::hosts::Host;
use crate::setup::settings::destination;

const PATH_FIELDS: [&str; 5] = ["file_path", "filePath", "notebook_path", "absolute_path", "path"];

pub struct Input(Value);

impl Input {
    pub fn parse(bytes: &[u8]) -> serde_json::Result<Input> {
        // JavaScript escapes half a surrogate pair, which is no text to a JSON parser.
        let escapes = pattern!(r"(?i)\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)");
        let text = String::from_utf8_lossy(bytes);
        let whole = |found: &regex::Captures| found.get(1).map_or(&found[0], |_| "\u{FFFD}").to_owned();
        serde_json::from_str(&escapes.replace_all(text.trim_start_matches('\u{FEFF}'), whole)).map(Input)
    }

    pub fn event(&self) -> &str {
        self.text(&["hook_event_name", "hookEventName", "event"])
    }

    pub fn session(&self) -> &str {
        self.text(&["conversation_id", "session_id", "sessionId"])
    }

    pub fn folder(&self) -> PathBuf {
        let given = Some(self.text(&["cwd", "working_dir"])).filter(|folder| !folder.is_empty());
        destination(&Path::new(".").join(given.or(self.0["workspace_roots"][0].as_str()).unwrap_or_default()))
    }

    /// Cursor and VS Code also run the hooks in Claude Code's settings.
    pub fn sender(&self, named: Host) -> Host {
        match named {
            Host::Claude if self.0.get("conversation_id").is_some() => Host::Cursor,
            Host::Claude if self.0.get("timestamp").is_some() => Host::Vscode,
            _ => named,
        }
    }

    /// None for an event or a tool that is of no interest.
    pub fn moment(&self, dialect: &Dialect) -> Option<(Moment, Option<Channel>)> {
        let (when, channel) = dialect.event(self.event())?;
        let moment = match when {
            // The host itself wakes the model.
            When::Prompt
                if ["system", "loop_wakeup", "schedule_wakeup", "poll_event"].contains(&self.text(&["source"])) =>
            {
                return None;
            }
            When::Prompt if self.0.get("agent_id").is_some() => return None,
            When::Prompt => Moment::Prompt(self.text(&["prompt", "message"]).to_owned()),
            When::Before => Moment::Before(self.tool(dialect)?),
            When::After => Moment::After(self.tool(dialect)?),
            When::Stop => Moment::Stop,
        };
        // A turn that a hook has prolonged, or the person has stopped, is left to end.
        let is_over = when == When::Stop && (self.0["stop_hook_active"] == true || self.0["status"] == "aborted");
        Some((moment, channel.filter(|_| !is_over)))
    }

    fn tool(&self, dialect: &Dialect) -> Option<ToolUse> {
        let (name, arguments) = (self.text(&["tool_name"]), &self.0["tool_input"]);
        let kind = dialect.kind_of(name)?;
        let command = arguments["command"].as_str().filter(|_| kind == ToolKind::Shell).unwrap_or_default().to_owned();
        let parts = std::iter::once(arguments).chain(arguments["replacements"].as_array().into_iter().flatten());
        let named = parts.flat_map(|part| PATH_FIELDS.map(|field| part[field].as_str())).flatten();
        let patches = arguments.as_object().filter(|_| name == "apply_patch").into_iter().flatten();
        let header = pattern!(r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\r?$");
        let patched = patches.filter_map(|(_, text)| text.as_str()).flat_map(|patch| header.captures_iter(patch));
        let paths =
            named.chain(patched.filter_map(|found| Some(found.get(1)?.as_str()))).filter(|_| kind != ToolKind::Shell);
        let folder = self.folder();
        let paths = Vec::from_iter(paths.map(|path| destination(&folder.join(path)).to_string_lossy().into_owned()));
        let id = match self.text(&["tool_use_id", "tool_call_id"]) {
            "" => format!("{name} {command} {paths:?}"),
            id => id.to_owned(),
        };
        Some(ToolUse { id, name: name.to_owned(), kind, command, paths, millis: self.0["duration_ms"].as_u64() })
    }

    fn text(&self, fields: &[&str]) -> &str {
        fields.iter().find_map(|field| self.0[field].as_str()).unwrap_or_default()
    }
}
