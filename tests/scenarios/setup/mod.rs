//! `init`, `remove`, `install`, `doctor` and the hooks, on a machine that has only what each test puts there.

mod checking;
mod hooks;
mod installing;
mod launching;
mod removing;
mod settings;
mod terminal;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use pillion_os as os;
use serde_json::Value;

use crate::harness::Project;
use crate::harness::project::{PILLION, Run};

const SHOP: &str = "
    //- go.mod
    module shop

    go 1.22
    //- price.go
    package shop

    func Price(n int) int { return n }
    //- cart.go
    package shop

    func Total() int { return Price(2) }
";

const HOSTS: &str = "claude,codex,cursor,vscode,gemini,opencode,goose,zed";

/// Its PATH is one folder, which holds git and these programs.
fn machine_with(fixture: &str, programs: &[&str]) -> Project {
    let mut project = Project::with_servers(fixture);
    for name in ["git"].iter().chain(programs) {
        let program = if *name == "pillion" { PILLION.into() } else { which::which(name).unwrap() };
        link(&program, &project.home.join("bin").join(name));
    }
    project.set_env("PATH", project.home.join("bin"));
    project.environment.remove("CARGO_HOME");
    project.commit("start");
    project
}

fn machine(fixture: &str) -> Project {
    machine_with(fixture, &["pillion"])
}

fn link(target: &Path, link: &Path) {
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    os::create_symlink(target, link).unwrap();
}

fn script(path: &Path, body: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("#!/bin/sh\n{body}\n")).unwrap();
    os::set_file_mode(path, 0o755).unwrap();
}

fn in_home(project: &Project, path: &str) -> String {
    project.home.join(path).to_str().unwrap().to_owned()
}

/// Runs a command line whose words hold no spaces, checks its exit code, and gives all that it printed.
#[track_caller]
fn run(project: &Project, line: &str, code: i32) -> String {
    let Run { code: actual, stdout, stderr } = project.run(&Vec::from_iter(line.split(' ')));
    assert_eq!(actual, code, "pillion {line}\n{stdout}{stderr}");
    (stdout + &stderr).replace(project.root.to_str().unwrap(), "$ROOT")
}

#[track_caller]
fn parsed(project: &Project, file: &str) -> Value {
    serde_json::from_str(&project.read(file)).unwrap()
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

/// Every file and folder of the project and the home folder, but for git's own.
fn everything(project: &Project) -> BTreeMap<PathBuf, String> {
    let (mut found, mut waiting) = (BTreeMap::new(), vec![project.root.clone(), project.home.clone()]);
    while let Some(path) = waiting.pop() {
        if path.is_symlink() {
            found.insert(path.clone(), format!("link to {:?}", fs::read_link(&path).unwrap()));
        } else if path.is_file() {
            let mode = os::file_mode(&path.metadata().unwrap());
            found.insert(path.clone(), format!("{mode:o} {}", fs::read(&path).unwrap().escape_ascii()));
        } else if !path.ends_with(".git") && !os::state_home(&project.home).starts_with(&path) || path == project.home {
            waiting.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
            found.insert(path, String::new());
        }
    }
    let state = os::state_home(&project.home).join("pillion");
    found.extend(state.exists().then(|| (state, String::new())));
    found
}
