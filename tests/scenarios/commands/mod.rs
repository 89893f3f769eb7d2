//! Discovery, declared commands, jobs, and real test runners.

mod collection;
mod declared;
mod discovery;
mod jobs;
mod runners;
mod verdicts;

use serde_json::{Value, json};

use crate::harness::{PATIENCE, Project, Reply};

/// Waits for the job to end, and hides how long it took.
#[track_caller]
fn run(project: &Project, tool: &str, mut arguments: Value) -> Reply {
    arguments["wait"] = PATIENCE.as_secs().into();
    let reply = project.call(tool, arguments);
    Reply { text: without_time(&reply.text), ..reply }
}

fn without_time(text: &str) -> String {
    regex::Regex::new(r" · [0-9]+\.[0-9] s").unwrap().replace(text, "").into_owned()
}

/// The commands that a call would run.
#[track_caller]
fn commands(project: &Project, tool: &str, mut arguments: Value) -> String {
    arguments["dryRun"] = json!(true);
    let text = project.call(tool, arguments).text;
    text.split_once('\n').map_or(text.as_str(), |(_, commands)| commands).to_owned()
}
