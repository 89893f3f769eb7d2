//! Notes, logs and the compaction of swap.

use serde_json::{Value, json};

use super::{assert_has, configure};
use crate::harness::{Project, kill};

fn note(project: &Project, name: &str, content: &str) {
    project.ok("write_scratch", json!({ "name": name, "content": content }));
}

fn ids(project: &Project) -> Vec<String> {
    let entries = project.call("inspect_swap", json!({})).data["entries"]["items"].take();
    entries.as_array().unwrap().iter().map(|entry| entry["id"].as_str().unwrap().to_owned()).collect()
}

/// A project whose command `noisy` prints `bytes` bytes between a first and a last line, and fails.
fn noisy(bytes: usize, memory: Value) -> Project {
    let project = Project::new("");
    configure(&project, memory);
    project.write("noise.txt", format!("the start\n{}the end\n", "123456789\n".repeat(bytes / 10)));
    project.write(".pillion/commands.json", json!({ "noisy": { "run": "cat noise.txt; exit 1" } }).to_string());
    project
}

#[test]
fn a_note_is_readable_after_the_daemon_is_killed() {
    let project = Project::new("");
    assert_eq!(project.ok("inspect_swap", json!({})), "swap is empty");
    note(&project, "../plan 'é'", "first draft");
    note(&project, "../plan 'é'", "one\nTwo 🛵\nthree");
    kill(project.daemon_pid());
    insta::assert_snapshot!(project.ok("inspect_swap", json!({ "id": "../plan 'é'" })), @r"
    lines 1-3 of ../plan 'é' (note, 3 lines) [exact · swap · complete]
    one
    Two 🛵
    three
    ");
    assert_eq!(ids(&project).len(), 1);
}

#[test]
fn swap_is_read_by_lines_and_searched() {
    let project = Project::new("");
    note(&project, "a", "one\nTwo\nthree\nfour");
    note(&project, "b", "two again");
    let body = |arguments| project.ok("inspect_swap", arguments).split_once('\n').unwrap().1.to_owned();
    assert_eq!(body(json!({ "id": "a", "lines": "2-3" })), "Two\nthree");
    assert_eq!(body(json!({ "id": "a", "lines": "-1" })), "four");
    assert_eq!(body(json!({ "id": "a", "query": "two" })), "2: Two");
    assert_eq!(body(json!({ "query": "two" })), "b\n1: two again\na\n2: Two");
    assert_has(&project.err("inspect_swap", json!({ "id": "a", "lines": "9" })), "only 4 lines");
    assert_has(&project.err("inspect_swap", json!({ "id": "a", "lines": "3-2" })), "not a range");
    assert_has(&project.err("inspect_swap", json!({ "id": "s9" })), "swap has no `s9`");
}

#[test]
fn a_note_past_a_limit_is_refused_and_the_old_one_kept() {
    let project = Project::new("");
    configure(&project, json!({ "maxScratchBytes": 10, "maxSwapBytes": 15 }));
    note(&project, "kept", "0123456789");
    let refusal = |name, content| project.err("write_scratch", json!({ "name": name, "content": content }));
    assert_has(&refusal("kept", "01234567890"), "maxScratchBytes");
    assert_has(&refusal("other", "0123456789"), "maxSwapBytes");
    assert_has(&refusal("s1", "x"), "a log's id");
    assert_has(&refusal(" ", "x"), "name");
    assert_has(&project.ok("inspect_swap", json!({ "id": "kept" })), "0123456789");

    note(&project, "kept", "");
    note(&project, "other", "0123456789");
    assert_eq!(ids(&project), ["other"]);
}

#[test]
fn compaction_keeps_every_note_and_the_newest_logs() {
    let project = noisy(2000, json!({ "maxSwapBytes": 9000, "swapJournalKeep": 2 }));
    note(&project, "plan", "Keep me.");
    for _ in 0..4 {
        project.err("run_command", json!({ "name": "noisy" }));
    }
    assert_eq!(ids(&project), ["plan", "s5", "s4", "s3", "s2"]);
    project.err("run_command", json!({ "name": "noisy" }));
    assert_eq!(ids(&project), ["plan", "s6", "s5"]);
    assert_has(&project.err("inspect_swap", json!({ "id": "s2" })), "was dropped");
}

#[test]
fn a_log_too_large_for_swap_keeps_its_start_and_end() {
    let project = noisy(50_000, json!({ "maxSwapBytes": 4000 }));
    project.err("run_command", json!({ "name": "noisy" }));
    let log = project.ok("inspect_swap", json!({ "id": "s1" }));
    for part in ["the start", "bytes left out", "the end"] {
        assert_has(&log, part);
    }
    assert!(project.status()["memory"]["swap"]["bytes"].as_u64().unwrap() <= 4000);
}
