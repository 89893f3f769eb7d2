//! Whose a hunk is, and what undoing it may take.

use serde_json::json;

use super::{hunks, places, shop};
use crate::edits::assert_has;
use crate::harness::Project;
use crate::hooks::{Chat, bash};

#[test]
fn what_is_written_while_a_command_waits_is_the_persons_until_its_hook_claims_it() {
    let project = shop();
    let chat = Chat(&project, "chat");
    chat.prompt("Write a note");
    chat.shell("echo", || project.write("note.txt", "agent\n"));
    chat.fire("PreToolUse", bash("rm -r declined"));
    project.write("note.txt", "mine\n");
    assert_eq!(places(&project), [""; 0]);
    chat.prompt("Raise one");
    chat.shell("sed", || {
        project.write("shop.py", project.read("shop.py").replacen("return 1", "return 2", 1));
        assert_eq!(places(&project), [""; 0]);
    });
    assert_eq!(places(&project), ["shop.py:2"]);
    project.ok("review", json!({ "undo": ["all"] }));
    assert_eq!(project.read("note.txt"), "mine\n");
}

#[test]
fn a_file_that_was_moved_into_view_is_never_deleted_and_no_older_turn_is_undone_in_its_place() {
    let project = Project::new("//- .gitignore\n.env\n//- .env\nKEY=1\n//- a.txt\none");
    let chat = Chat(&project, "chat");
    chat.prompt("First");
    chat.replace("a.txt", "one", "two");
    chat.prompt("Second");
    chat.shell("mv", || std::fs::rename(project.path(".env"), project.path("env.txt")).unwrap());
    assert_has(&project.err("review", json!({ "undo": ["all"] })), &["only copy of env.txt"]);
    assert_has(&project.call("undo", json!({})).text, &["nothing of", "Second", "kept: env.txt"]);
    assert_eq!([project.read("a.txt"), project.read("env.txt")], ["two\n", "KEY=1\n"]);
}

#[test]
fn a_redone_hunk_is_of_the_turn_that_wrote_it() {
    let project = shop();
    let chat = Chat(&project, "chat");
    for name in ["small", "large"] {
        chat.prompt(name);
        chat.replace("shop.py", name, &name.to_uppercase());
    }
    project.ok("review", json!({ "undo": ["all"] }));
    assert_has(&project.ok("redo", json!({})), &["to undo, revert c"]);
    assert_eq!(Vec::from_iter(hunks(&project).iter().map(|hunk| hunk["turn"]["prompt"].clone())), ["small", "large"]);
}

#[test]
fn a_reset_that_takes_uncommitted_lines_is_reviewed() {
    let project = shop();
    project.write("shop.py", project.read("shop.py").replace("large", "huge"));
    project.commit("second");
    project.write("shop.py", project.read("shop.py").replace("small", "mine"));
    let chat = Chat(&project, "chat");
    chat.prompt("Go back");
    chat.shell("git reset", || drop(project.git(&["reset", "--quiet", "--hard", "HEAD~1"])));
    assert_has(&json!(hunks(&project)).to_string(), &["def mine"]);
}

#[test]
fn what_is_kept_during_a_command_stays_kept_and_what_the_command_wrote_outlasts_a_restart() {
    let project = shop();
    let chat = Chat(&project, "chat");
    chat.prompt("Rename two");
    chat.replace("shop.py", "small", "SMALL");
    chat.shell("sed", || {
        project.write("shop.py", project.read("shop.py").replace("large", "LARGE"));
        project.ok("review", json!({ "keep": ["all"] }));
    });
    project.run(&["stop"]);
    assert_eq!(places(&project), ["shop.py:7"]);
}

#[test]
#[cfg(unix)]
fn a_file_that_left_a_link_in_its_place_is_never_deleted() {
    let project = shop();
    project.write("notes.txt", "mine\n");
    Chat(&project, "chat").shell("mv and ln", || {
        std::fs::rename(project.path("notes.txt"), project.path("kept.txt")).unwrap();
        std::os::unix::fs::symlink("kept.txt", project.path("notes.txt")).unwrap();
    });
    assert_has(&project.err("review", json!({ "undo": ["all"] })), &["only copy of kept.txt"]);
}
