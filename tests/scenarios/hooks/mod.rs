//! What hooks record and tell, given the events that hosts send.

mod authors;
mod news;
mod turns;

use serde_json::{Value, json};

use crate::harness::Project;
use crate::harness::project::Run;

/// One conversation in Claude Code.
pub struct Chat<'a>(pub &'a Project, pub &'a str);

impl Chat<'_> {
    /// What the model is told.
    #[track_caller]
    pub fn fire(&self, name: &str, mut event: Value) -> String {
        (event["hook_event_name"], event["session_id"], event["cwd"]) =
            (name.into(), self.1.into(), json!(self.0.root));
        let ran = Run::of(self.0.pillion().args(["hook", "claude"]), &event.to_string());
        assert_eq!((ran.code, ran.stderr.as_str()), (0, ""));
        let output: Value = serde_json::from_str(&ran.stdout).unwrap_or_default();
        let text = output["hookSpecificOutput"]["additionalContext"].as_str().or(output["reason"].as_str());
        text.unwrap_or(&ran.stdout).to_owned()
    }

    pub fn prompt(&self, prompt: &str) {
        // On a busy machine a hook gives up before the daemon has started.
        self.0.ok("checkpoint", json!({}));
        self.fire("UserPromptSubmit", json!({ "prompt": prompt }));
    }

    pub fn shell(&self, command: &str, work: impl FnOnce()) -> String {
        let before = self.fire("PreToolUse", bash(command));
        work();
        before + &self.fire("PostToolUse", bash(command))
    }

    pub fn replace(&self, path: &str, old: &str, new: &str) -> String {
        self.shell("sed -i …", || self.0.write(path, self.0.read(path).replace(old, new)))
    }
}

pub fn bash(command: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_use_id": command, "tool_input": { "command": command } })
}

/// Each revision as `author: cause: files`, the oldest first.
fn log(project: &Project) -> Vec<String> {
    let text = project.ok("log", json!({}));
    let entry = regex::Regex::new(r"r\d+(?: \(.*?\))? [\d:]+ (.*)\n +(.*)").unwrap();
    let ids = regex::Regex::new(r"#[0-9a-f]{4}").unwrap();
    let entries =
        entry.captures_iter(&text).map(|it| ids.replace_all(&format!("{}: {}", &it[1], &it[2]), "").into_owned());
    entries.collect::<Vec<_>>().into_iter().rev().collect()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
