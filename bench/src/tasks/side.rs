//! Runs one side of a task, counts what a model would write and read, and checks that the task got done.

use std::process::Stdio;

use regex::Regex;
use serde::Serialize;
use serde_json::{Value, json};

use super::file::Task;
use super::foresight;
use crate::client::Agent;
use crate::scratch::{Scratch, settle};
use crate::{Result, count_tokens};

/// A server that is still starting gives a shorter reply that proves less, so such an attempt is made again.
const ATTEMPTS: usize = 5;
const SIGNS_OF_HASTE: [&str; 6] =
    ["is not ready", "did not answer in time", "did not get to", "is still running", "again to join", "ask again"];

/// Stands for the copy's path, which is long and differs from run to run.
const SHORT_ROOT: &str = "/repo";

#[derive(Default, Serialize)]
pub struct Attempt {
    pub tokens: usize,
    pub calls: Vec<Exchange>,
    /// Each the end of a sentence that starts with the side's name.
    pub faults: Vec<String>,
}

#[derive(Serialize)]
pub struct Exchange {
    /// The tool's name, then its arguments as JSON.
    pub request: String,
    pub reply: String,
}

pub fn in_shell(scratch: &Scratch, task: &Task, reset: impl Fn() -> Result<()>) -> Result<Attempt> {
    reset()?;
    let mut attempt = Attempt::default();
    for command in task.shell.iter().map(|command| command.trim()) {
        let (output, _) = bash(scratch, command)?;
        attempt.add(scratch, task, "bash", &json!({ "command": command }), &output);
    }
    attempt.checked(scratch, task)
}

pub fn with_pillion(
    scratch: &Scratch,
    agent: &mut Agent,
    task: &Task,
    reset: impl Fn() -> Result<()>,
) -> Result<Attempt> {
    for _ in 1..ATTEMPTS {
        let attempt = attempt_with_pillion(scratch, agent, task, &reset)?;
        if attempt.faults.is_empty() || attempt.sign_of_haste().is_none() {
            return attempt.checked(scratch, task);
        }
        // A daemon that stays busy shows in the next attempt.
        let _ = settle(&[scratch.daemon()?], || Ok(()));
    }
    attempt_with_pillion(scratch, agent, task, &reset)?.checked(scratch, task)
}

fn attempt_with_pillion(
    scratch: &Scratch,
    agent: &mut Agent,
    task: &Task,
    reset: impl Fn() -> Result<()>,
) -> Result<Attempt> {
    reset()?;
    let mut attempt = Attempt::default();
    for step in &task.pillion {
        let malformed = |cause: &dyn std::fmt::Display| format!("`{}` has the step `{step}`: {cause}", task.name);
        let Some(step) = filled(step.trim(), &attempt.replies()).map_err(|cause| malformed(&cause))? else {
            attempt.faults.push(format!("gave nothing to fill `{step}` with"));
            break;
        };
        let (tool, arguments) = step.split_once(' ').unwrap_or((&step, "{}"));
        let arguments: Value = serde_json::from_str(arguments).map_err(|cause| malformed(&cause))?;
        let answer = agent.try_call(tool, arguments.clone())?;
        attempt.add(scratch, task, tool, &arguments, &answer.text);
    }
    attempt.faults.extend(attempt.sign_of_haste().map(|line| format!("had no final answer: {line}")));
    Ok(attempt)
}

/// All that a command prints, and whether it succeeded.
pub fn bash(scratch: &Scratch, command: &str) -> Result<(String, bool)> {
    let run = scratch.command("bash").args(["-c", &format!("exec 2>&1\n{command}")]).stdin(Stdio::null()).output();
    let run = run.map_err(|cause| format!("bash could not be run: {cause}"))?;
    Ok((String::from_utf8_lossy(&run.stdout).into_owned(), run.status.success()))
}

/// None when a pattern matches nothing.
fn filled(step: &str, replies: &str) -> Result<Option<String>> {
    let Some((before, (pattern, after))) =
        step.split_once("<<").and_then(|(before, rest)| Some((before, rest.split_once(">>")?)))
    else {
        return Ok(Some(step.to_owned()));
    };
    let value = Regex::new(pattern)?.captures_iter(replies).last().and_then(|found| found.get(1));
    Ok(value.zip(filled(after, replies)?).map(|(value, after)| format!("{before}{}{after}", value.as_str())))
}

impl Attempt {
    fn add(&mut self, scratch: &Scratch, task: &Task, tool: &str, arguments: &Value, reply: &str) {
        let known = format!("{}\n{}", task.ask, self.replies());
        let foreseen = foresight::unknown_names(arguments, &known, &scratch.files);
        self.faults.extend(foreseen.iter().map(|name| format!("uses `{name}` before anything gave it")));
        let request = format!("{tool}{arguments}");
        let reply = reply.trim_end().replace(&*scratch.root.to_string_lossy(), SHORT_ROOT);
        self.tokens += count_tokens(&request) + count_tokens(&reply);
        self.calls.push(Exchange { request, reply });
    }

    fn replies(&self) -> String {
        self.calls.iter().map(|call| format!("{}\n", call.reply)).collect()
    }

    /// Only Pillion's own words count, which stand in a reply's first line or begin a line in these ways.
    fn sign_of_haste(&self) -> Option<String> {
        let is_own = |(index, line): &(usize, &str)| {
            *index == 0 || line.starts_with("not checked: ") || line.starts_with("no server answered: ")
        };
        let mut lines = self.calls.iter().flat_map(|call| call.reply.lines().enumerate().filter(is_own));
        lines.find(|(_, line)| SIGNS_OF_HASTE.iter().any(|sign| line.contains(sign))).map(|(_, line)| line.to_owned())
    }

    fn checked(mut self, scratch: &Scratch, task: &Task) -> Result<Attempt> {
        let replies = self.replies();
        let missing = task.facts.iter().filter(|fact| !replies.contains(*fact));
        self.faults.extend(missing.map(|fact| format!("did not show `{fact}`")));
        if let Some((output, false)) = task.verify.as_deref().map(|verify| bash(scratch, verify)).transpose()? {
            let last_line = output.lines().next_back().map(|line| format!(": {line}")).unwrap_or_default();
            self.faults.push(format!("did not pass `verify`{last_line}"));
        }
        Ok(self)
    }
}
