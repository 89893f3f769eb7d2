//! What checkpoints cost, how long they last, and what happens when their store is damaged.

use std::fs;
use std::path::PathBuf;

use pillion_workspace::Digest;
use serde_json::json;

use super::{all_to, checkpointed, to};
use crate::edits::{assert_has, replace, tree};
use crate::harness::Project;

fn state_files(project: &Project, prefix: &str) -> Vec<PathBuf> {
    let workspaces = pillion_os::state_home(&project.home).join("pillion/workspaces");
    let state = fs::read_dir(workspaces).unwrap().next().unwrap().unwrap().path();
    let files = fs::read_dir(state).unwrap().map(Result::unwrap);
    files.filter(|file| file.file_name().to_string_lossy().starts_with(prefix)).map(|file| file.path()).collect()
}

/// Stops the daemon and runs `statement` on its store. Closing the store moves its log into the file that is returned.
fn tamper(project: &Project, statement: &str) -> PathBuf {
    project.run(&["stop"]);
    let file = state_files(project, "history.db").into_iter().min().unwrap();
    rusqlite::Connection::open(&file).unwrap().execute_batch(statement).unwrap();
    file
}

fn stored_bytes(project: &Project) -> u64 {
    project.call("revert", json!({})).data["storedBytes"].as_u64().unwrap()
}

fn filler(name: usize, bytes: usize) -> String {
    format!("{name:07}\n").repeat(bytes / 8)
}

/// It does not compress.
fn noise(name: usize, bytes: usize) -> String {
    (0..bytes / 64).map(|line| format!("{}\n", Digest::of(format!("{name} {line}").as_bytes()))).collect()
}

#[test]
fn the_store_is_compressed_and_no_git_folder_is_touched() {
    require!("git");
    let project = Project::new("//- nested/a.txt\nnested");
    (0..100).for_each(|index| project.write(&format!("src/{index}.txt"), filler(index, 20_000)));
    project.git(&["-C", "nested", "init", "--quiet"]);
    project.git(&["-C", "nested", "commit", "--quiet", "--allow-empty", "--message", "nested"]);
    project.commit("first");
    let before = tree(&project);
    project.ok("checkpoint", json!({}));
    assert!(stored_bytes(&project) < 200_000, "the files hold 2 MB");
    project.add("//- src/7.txt\nshell\n//- nested/a.txt\nshell");
    project.ok("revert", all_to("c1"));
    assert!(tree(&project) == before);
}

#[test]
fn a_checkpoint_outlasts_the_repository() {
    require!("git");
    let project = Project::new("");
    (0..200).for_each(|index| project.write(&format!("src/{index}.txt"), filler(index, 800)));
    project.commit("first");
    project.ok("checkpoint", json!({}));
    for folder in [".git", "src"] {
        fs::remove_dir_all(project.path(folder)).unwrap();
    }
    project.ok("revert", json!({ "checkpointId": "c1", "scope": "all", "force": true }));
    assert!((0..200).all(|index| project.read(&format!("src/{index}.txt")) == filler(index, 800)));
}

#[test]
fn a_build_that_fills_the_store_evicts_itself_and_no_work() {
    let mut project = Project::new("//- a.txt\n0");
    project.set_env("PILLION_HISTORY_MIB", "8");
    project.ok("checkpoint", json!({}));
    for round in 0..20 {
        project.write("out/program", noise(round, 2 << 20));
        project.ok("replace_text", replace("a.txt", &round.to_string(), &(round + 1).to_string()));
        project.ok("checkpoint", json!({}));
    }
    assert!(stored_bytes(&project) <= 8 << 20);
    assert_eq!(project.run(&["show", "c7:a.txt"]).stdout, "6\n");
    assert_has(&project.run(&["show", "c2:out/program"]).stderr, &["was not kept"]);
    project.ok("revert", to("c1"));
    assert_eq!(project.read("a.txt"), "0\n");
}

#[test]
fn a_later_checkpoint_costs_only_the_changed_files_and_a_huge_file_is_named_not_read() {
    let project = Project::new("");
    (0..50).for_each(|index| project.write(&format!("{index}.txt"), filler(index, 20_000)));
    fs::File::create(project.path("huge.bin")).unwrap().set_len(2 << 30).unwrap();
    assert_has(&project.ok("checkpoint", json!({})), &["without 1 path", "huge.bin"]);
    let first = stored_bytes(&project);
    project.write("7.txt", filler(77, 20_000));
    project.ok("checkpoint", json!({}));
    assert!(first < 1_500_000 && stored_bytes(&project) - first < 40_000);
    assert!(
        !project.ok("revert", json!({ "checkpointId": "c1", "scope": "all", "dryRun": true })).contains("huge.bin")
    );

    fs::File::options().write(true).open(project.path("huge.bin")).unwrap().set_len(1 << 30).unwrap();
    assert_has(&project.err("revert", all_to("c1")), &["incomplete", "M 7.txt", "left: huge.bin"]);
    assert_has(&project.err("delete_file", json!({ "path": "huge.bin" })), &["over the limit"]);
}

#[test]
fn a_damaged_copy_stops_a_revert_before_it_writes_anything() {
    let project = checkpointed("//- a.txt\nold\n//- z.txt\nold PRECIOUS");
    project.ok("apply", json!({ "edits": [replace("a.txt", "old", "new"), replace("z.txt", "old PRECIOUS", "new")] }));
    let store = tamper(&project, "PRAGMA wal_checkpoint(TRUNCATE)");
    let mut bytes = fs::read(&store).unwrap();
    let at = bytes.windows(8).position(|window| window == b"PRECIOUS").unwrap();
    bytes[at] = b'X';
    fs::write(&store, bytes).unwrap();

    let before = tree(&project);
    for request in [to("c1"), all_to("c1")] {
        assert_has(&project.err("revert", request), &["z.txt is damaged", "`paths`"]);
    }
    assert_eq!(tree(&project), before);
    project.ok("revert", json!({ "checkpointId": "c1", "paths": ["a.txt"] }));
}

#[test]
fn past_the_quota_old_versions_go_but_not_a_checkpoint_or_the_latest_edit() {
    let mut project = Project::new("//- small.txt\nsmall\n//- big.txt\nbig");
    project.set_env("PILLION_HISTORY_MIB", "1");
    project.ok("checkpoint", json!({}));
    for index in 0..10 {
        project.ok("replace_file", json!({ "path": "big.txt", "content": noise(index, 400_000) }));
    }
    project.ok("checkpoint", json!({}));
    assert!(stored_bytes(&project) <= 1 << 20);
    assert_has(&project.err("revert", to("r3")), &["incomplete", "not kept"]);
    project.write("small.txt", "shell\n");
    project.ok("revert", all_to("r10"));
    assert!(project.read("big.txt") == noise(8, 400_000) && project.read("small.txt") == "small\n");
    project.ok("revert", to("c1"));
    assert_eq!(project.read("big.txt"), "big\n");
}

#[test]
fn history_expires_after_14_days() {
    let project = checkpointed("//- a.txt\n1");
    let edit_after_days = |days: u64, old, new| {
        tamper(&project, &format!("UPDATE revisions SET time = time - {}", days * 24 * 60 * 60 * 1000));
        project.ok("replace_text", replace("a.txt", old, new));
        project.ok("checkpoint", json!({}));
    };
    edit_after_days(0, "1", "2");
    edit_after_days(13, "2", "3");
    project.ok("revert", json!({ "checkpointId": "c1", "dryRun": true }));
    edit_after_days(3, "3", "4");
    assert_has(&project.err("revert", to("c1")), &["expired"]);
    project.ok("revert", all_to("r2"));
    assert_eq!(project.read("a.txt"), "2\n");
}

#[test]
fn a_store_from_a_later_release_stops_writes_but_not_reads() {
    let project = checkpointed("//- a.txt\nold");
    let store = tamper(&project, "PRAGMA user_version = 99");
    let before = fs::read(&store).unwrap();
    assert_has(&project.err("replace_text", replace("a.txt", "old", "new")), &["later release"]);
    assert_has(&project.ok("read_range", json!({ "path": "a.txt" })), &["old"]);
    assert!(fs::read(&store).unwrap() == before);
}
