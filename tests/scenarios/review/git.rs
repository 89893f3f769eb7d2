//! Hunks through stashes, switches and renames.

use serde_json::json;

use super::{places, shop};
use crate::hooks::Chat;

#[test]
fn what_is_stashed_comes_back_with_the_pop() {
    let project = shop();
    let chat = Chat(&project, "chat");
    chat.prompt("Rename one, and write a note");
    chat.replace("shop.py", "large", "LARGE");
    chat.shell("echo", || project.write("note.txt", "agent\n"));
    assert_eq!(places(&project), ["note.txt:1", "shop.py:7"]);
    project.git(&["stash", "--include-untracked"]);
    assert_eq!(places(&project), [""; 0]);
    project.write("shop.py", format!("import os\n{}", project.read("shop.py")));
    project.commit("meanwhile");
    assert_eq!(places(&project), [""; 0]);
    project.git(&["stash", "pop"]);
    assert_eq!(places(&project), ["note.txt:1", "shop.py:8"]);
    project.ok("review", json!({ "undo": ["all"] }));
    assert_eq!(project.git(&["status", "--short"]), "");
}

#[test]
fn what_an_agent_stashes_of_its_own_comes_back_with_the_persons_pop() {
    let project = shop();
    let chat = Chat(&project, "chat");
    chat.replace("shop.py", "large", "LARGE");
    chat.shell("git stash", || drop(project.git(&["stash"])));
    project.write("shop.py", project.read("shop.py").replace("small", "mine"));
    project.commit("meanwhile");
    assert_eq!(places(&project), [""; 0]);
    project.git(&["stash", "pop"]);
    assert_eq!(places(&project), ["shop.py:7"]);
}

#[test]
fn the_persons_work_stays_theirs_when_an_agent_stashes_it_around_a_switch_or_a_merge() {
    for between in [&["switch other", "switch main"][..], &["merge other"]] {
        let project = shop();
        project.git(&["switch", "--create", "other"]);
        project.write("shop.py", project.read("shop.py").replace("large", "huge"));
        project.commit("other");
        project.git(&["switch", "main"]);
        project.write("shop.py", project.read("shop.py").replace("small", "mine"));
        for command in ["stash"].iter().chain(between).chain(&["stash pop"]) {
            Chat(&project, "chat").shell(command, || drop(project.git(&Vec::from_iter(command.split(' ')))));
        }
        assert_eq!(places(&project), [""; 0], "{between:?}");
    }
}

#[test]
fn hunks_follow_a_file_that_the_person_renames() {
    let project = shop();
    Chat(&project, "chat").replace("shop.py", "large", "LARGE");
    project.git(&["mv", "shop.py", "store.py"]);
    assert_eq!(places(&project), ["store.py:7"]);
    project.ok("review", json!({ "undo": ["all"] }));
    assert!(project.read("store.py").contains("def large"));
}
