//! Real file systems that are full or read-only. Each test runs again in a mount namespace of its own to make them.

#![cfg(target_os = "linux")]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::edits::{assert_has, replace, tree};
use crate::harness::editor::Editor;
use crate::harness::project::Run;
use crate::harness::{Project, skip};

const INSIDE: &str = "PILLION_TEST_MAY_MOUNT";

/// False in the outer run, which has by then seen the inner one pass.
fn may_mount() -> bool {
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let unshared = || {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount"]);
        command
    };
    if !unshared().arg("true").output().is_ok_and(|run| run.status.success()) {
        return skip("`unshare --map-root-user --mount` is not allowed");
    }
    let (program, test) = (std::env::current_exe().unwrap(), std::thread::current());
    let run = Run::of(unshared().arg(program).args(["--exact", test.name().unwrap()]).env(INSIDE, "1"), "");
    assert!(run.code == 0 && run.stdout.contains("1 passed"), "{}{}", run.stdout, run.stderr);
    false
}

fn mount(options: &str, folder: &Path) {
    assert!(
        Command::new("mount").args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(folder).status().unwrap().success()
    );
}

fn fill(folder: &Path) -> PathBuf {
    let filler = folder.join("filler.bin");
    assert_eq!(fs::write(&filler, vec![0; 16 << 20]).unwrap_err().kind(), std::io::ErrorKind::StorageFull);
    filler
}

const FILES: &str = "//- a.txt\nold\n//- b.txt\nold\n//- .gitignore\nfiller.bin";

fn edit_both() -> serde_json::Value {
    json!({ "edits": [replace("a.txt", "old", "new"), replace("b.txt", "old", &"new ".repeat(20_000))] })
}

#[test]
fn a_full_disk_under_the_workspace_or_the_state_changes_nothing_and_space_mends_it() {
    if !may_mount() {
        return;
    }
    for is_state in [false, true] {
        let project = Project::new("");
        let folder = if is_state { &project.home } else { &project.root };
        mount("size=8m", folder);
        project.add(FILES);
        let checkpoint = project.call("checkpoint", json!({})).data["id"].take();
        let (before, filler) = (tree(&project), fill(folder));
        assert_has(&project.err("apply", edit_both()), &["Free some space"]);
        assert_has(&project.ok("grep", json!({ "query": "old" })), &["2 hits"]);
        fs::remove_file(filler).unwrap();
        assert_eq!(tree(&project), before);
        project.ok("apply", edit_both());
        project.ok("revert", json!({ "checkpointId": checkpoint }));
        assert_eq!(tree(&project), before);
    }
}

#[test]
fn a_read_only_workspace_is_read_and_not_edited() {
    if !may_mount() {
        return;
    }
    let project = Project::new("");
    mount("size=8m", &project.root);
    project.add(FILES);
    mount("remount,ro", &project.root);
    assert_has(&project.ok("grep", json!({ "query": "old" })), &["2 hits"]);
    assert_has(&project.err("apply", edit_both()), &["a.txt", "Read-only", "Nothing was changed"]);
}

#[test]
fn a_read_only_state_folder_is_named_and_an_editor_keeps_its_server() {
    require!("gopls");
    if !may_mount() {
        return;
    }
    let mut project = Project::new("//- go.mod\nmodule a\n//- a.go\npackage a\n\nfunc Total() {}");
    let state = project.home.join("state");
    fs::create_dir(&state).unwrap();
    mount("size=1m,ro", &state);
    project.set_env("PILLION_STATE_DIR", &state);
    assert_has(&project.err("find", json!({ "query": "Total" })), &["state folder", "Read-only", "PILLION_STATE_DIR"]);
    let editor = Editor::start(&project, &["gopls"]);
    editor.open("a.go");
    assert_eq!(editor.request("textDocument/documentSymbol", editor.document("a.go"))[0]["name"], "Total");
}
