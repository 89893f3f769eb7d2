//! Opens what earlier builds stored. Each folder of `samples/` is one set of formats, and never changes.
//!
//! When a format changes, `PILLION_NEW_SAMPLE=NAME scripts/test -- stored` adds a folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use pillion_os as os;
use pillion_os::Environment;
use pillion_protocol::places::{self, Places};
use serde_json::json;

use crate::edits::{assert_has, replace};
use crate::harness::Project;
use crate::harness::editor::Editor;

const SAMPLES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios/compatibility/samples");
const STORES: [&str; 6] = ["history.db", "review.db", "swap.db", "events.db", "jobs.db", "telemetry.db"];

/// What `init` recorded names the project's files by their full paths.
const SETUP_RECORD: &str = "setup.json";

const FILES: &str = r#"
    //- cart.py
    def total():
        return 1
    //- gone.txt
    caf
    //- .mcp.json
    { "mcpServers": {} }
    //- .pillion/commands.json
    { "hi": { "run": "echo hi", "description": "Greets", "kind": "lint" } }
    //- .pillion/project.json
    {
      "areas": [{ "path": ".", "language": "python", "build": "b", "typecheck": "y", "test": "t", "testFile": "t {file}", "testName": "t {name}" }],
      "env": { "vars": { "TZ": "UTC" } }, "generated": ["dist"], "notes": "Stored notes.", "memory": { "l1TokenBudget": 9000 }
    }
"#;

const USER_CONFIGURATION: &str = r#"
wait_seconds = 20
trusted = []
[languages]
java = []
[servers.zls]
command = ["zls"]
extensions = ["zig"]
environment = { A = "b" }
settings.zls.x = true
"#;

#[test]
fn every_stored_sample_opens_whole() {
    if let Ok(name) = std::env::var("PILLION_NEW_SAMPLE") {
        store_sample(&Path::new(SAMPLES).join(name));
    }
    let samples: Vec<PathBuf> = fs::read_dir(SAMPLES).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!samples.is_empty());
    for sample in samples {
        let mut project = project_of(&sample);
        assert_has(&project.ok("capabilities", json!({})), &["Stored notes.", "hi"]);
        assert_has(&project.run(&["install", "--list"]).stdout, &["zls"]);
        project.set_env("PILLION_SERVERS", "0");
        assert_has(&project.ok("revert", json!({})), &["c1 at r", "the start", "c2 at r"]);
        assert_has(&project.ok("diff", json!({ "since": "c2" })), &["-    return 'typed'"]);
        assert_has(&project.ok("inspect_swap", json!({ "id": "plan" })), &["é and more"]);
        assert_has(&project.ok("events", json!({ "after": 0 })), &["checkpoint c1", "cart.py"]);
        assert_has(&project.ok("job_status", json!({ "id": "j1" })), &["passed"]);
        assert_has(&project.ok("telemetry", json!({})), &["write_scratch: 1 call"]);
        let pending = if sample.join("state/review.db").exists() { "1 hunk to" } else { "2 hunks to" };
        assert_has(&project.ok("review", json!({})), &[pending, "gone.txt:1"]);
        project.ok("revert", json!({ "checkpointId": "c1" }));
        assert_eq!(project.read("cart.py"), "def total():\n    return 1\n");
        assert_eq!(fs::read(project.path("gone.txt")).unwrap(), b"caf\xE9\r\n");
        assert_eq!(project.run(&["remove", "--yes"]).code, 0);
        assert_eq!(project.read(".mcp.json"), "{ \"mcpServers\": {} }\n");
    }
}

#[test]
fn a_migration_that_is_killed_is_made_again() {
    let (sample, mut kills) = (Path::new(SAMPLES).join("format-1"), 0);
    // Each round lets the daemon live for more of the store's changes, until it is ready before the kill.
    for changes in 1.. {
        let mut project = project_of(&sample);
        project.set_env("PILLION_SERVERS", "0");
        let state = places_of(&project).0;
        let size = || fs::metadata(state.join("history.db-wal")).ok().map(|log| log.len());
        let mut daemon = project.pillion().arg("daemon").stdout(Stdio::null()).spawn().unwrap();
        let (mut seen, mut last) = (0, size());
        while seen < changes && state.join("revisions.db").exists() && daemon.try_wait().unwrap().is_none() {
            seen += usize::from(std::mem::replace(&mut last, size()) != last);
        }
        daemon.kill().unwrap();
        daemon.wait().unwrap();
        let was_unfinished = state.join("revisions.db").exists();
        project.ok("revert", json!({ "checkpointId": "c1" }));
        assert_eq!(fs::read(project.path("gone.txt")).unwrap(), b"caf\xE9\r\n");
        kills += usize::from(was_unfinished);
        if !was_unfinished && kills > 0 || changes == 12 {
            break;
        }
    }
    assert!(kills > 0, "no kill came in time");
}

fn project_of(sample: &Path) -> Project {
    let mut project = Project::new("");
    project.environment.remove("PILLION_SERVERS");
    let (state, configuration) = places_of(&project);
    os::create_private_folder(&state).unwrap();
    copy(&sample.join("state"), &state);
    copy(&sample.join("project"), &project.root);
    copy(&sample.join("configuration"), configuration.parent().unwrap());
    let record = fs::read_to_string(state.join(SETUP_RECORD)).unwrap();
    fs::write(state.join(SETUP_RECORD), record.replace("$ROOT", &in_json(&project.root))).unwrap();

    project
}

fn store_sample(sample: &Path) {
    assert!(!sample.exists(), "a sample never changes");
    let project = Project::new(FILES);
    project.write("gone.txt", b"caf\xE9\r\n");
    assert_eq!(project.run(&["init", "--client", "claude"]).code, 0);
    project.ok("checkpoint", json!({ "note": "the start" }));
    project
        .ok("apply", json!({ "edits": [replace("cart.py", "1", "2"), { "op": "delete_file", "path": "gone.txt" }] }));
    project.ok("review", json!({ "keep": ["cart.py"] }));
    let editor = Editor::own(&project);
    editor.open_with("cart.py", "def total():\n    return 'typed'\n");
    project.ok("checkpoint", json!({}));
    editor.close("cart.py");
    editor.quit();
    project.ok("write_scratch", json!({ "name": "plan", "content": "é and more" }));
    project.ok("run_command", json!({ "name": "hi" }));
    project.run(&["stop"]);

    let (state, _) = places_of(&project);
    copy(&project.root, &sample.join("project"));
    ["state", "configuration"].iter().for_each(|folder| fs::create_dir(sample.join(folder)).unwrap());
    fs::write(sample.join("configuration/config.toml"), USER_CONFIGURATION.trim_start()).unwrap();
    for store in STORES {
        let into = sample.join("state").join(store);
        rusqlite::Connection::open(state.join(store)).unwrap().execute("VACUUM INTO ?", [into.to_str()]).unwrap();
    }
    let record = fs::read_to_string(state.join(SETUP_RECORD)).unwrap().replace(&in_json(&project.root), "$ROOT");
    fs::write(sample.join("state").join(SETUP_RECORD), record).unwrap();
}

/// The state folder and the user's configuration file.
fn places_of(project: &Project) -> (PathBuf, PathBuf) {
    let mut environment = Environment::default();
    environment.set(os::HOME_VARIABLE, project.home.to_str().unwrap());
    (Places::of(&project.root, &environment).unwrap().state, places::user_configuration(&environment).unwrap())
}

fn in_json(path: &Path) -> String {
    json!(path).to_string().trim_matches('"').to_owned()
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}
