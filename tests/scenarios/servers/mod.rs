//! The agent's answers from language servers: real ones, and scripted ones for the faults that those cannot show.

mod choosing;
mod compiler;
mod components;
mod conformance;
mod diagnostics;
mod faults;
mod ignored;
mod operations;
mod reach;
mod references;
mod scripted_languages;

use std::fs;

use serde_json::{Value, json};

use crate::harness::scripted::Scripted;
use crate::harness::{PATIENCE, Project};

/// A project whose calls wait for a server however loaded the machine is. `configuration` is the rest of the user's.
pub fn project(fixture: &str, configuration: &str) -> Project {
    let project = Project::with_servers(fixture);
    configure(&project, PATIENCE.as_secs() * 2, configuration);
    project
}

fn configure(project: &Project, wait_seconds: u64, configuration: &str) {
    let environment = project.environment.iter().map(|(name, value)| (name, value.to_str().unwrap())).collect();
    let file = pillion_protocol::places::user_configuration(&environment).unwrap();
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, format!("wait_seconds = {wait_seconds}\n{configuration}")).unwrap();
}

/// The configuration that makes a scripted server the program of an entry in the table.
fn standing_in(name: &str, server: &Scripted) -> String {
    format!("[servers.{name}]\ncommand = {}\n", json!(server.command()))
}

/// The configuration that makes a scripted server, with no known quirks, the one for a language.
fn serving(language: &str, server: &Scripted) -> String {
    format!("[languages]\n{language} = ['toy']\n{}", standing_in("toy", server))
}

/// `path:line` of each use or diagnostic in a JSON list.
#[track_caller]
fn places(list: &Value) -> Vec<String> {
    let list = list.as_array().unwrap_or_else(|| panic!("not a list: {list}"));
    let mut places: Vec<String> =
        list.iter().map(|item| format!("{}:{}", item["path"].as_str().unwrap(), item["line"])).collect();
    places.dedup();
    places
}

fn replace(path: &str, old: &str, new: &str) -> Value {
    json!({ "path": path, "oldText": old, "newText": new })
}

#[track_caller]
fn assert_has(text: &str, wanted: &str) {
    assert!(text.contains(wanted), "`{wanted}` is not in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: &str, unwanted: &str) {
    assert!(!text.contains(unwanted), "`{unwanted}` is in:\n{text}");
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}
