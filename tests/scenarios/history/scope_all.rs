//! Undoing what shell commands did too.

use std::fs;

use serde_json::json;

use super::{all_to, checkpointed};
use crate::edits::{assert_has, replace, tree};
use crate::harness::Project;

const FILES: &str = "//- a.txt\na\n//- b.txt\nb\n//- lib/c.txt\nc";

#[test]
fn a_shells_changes_are_undone_without_git_and_after_a_restart() {
    let project = Project::new(FILES);
    project.write("image.bin", b"\0\x01\x02");
    pillion_os::set_file_mode(&project.path("b.txt"), 0o755).unwrap();
    project.ok("checkpoint", json!({}));
    let before = tree(&project);
    project.ok("replace_text", replace("a.txt", "a", "agent"));
    crate::harness::kill(project.daemon_pid());
    project.add("//- a.txt\nshell\n//- image.bin\ntext\n//- made/by/shell.txt\nnew");
    fs::remove_file(project.path("b.txt")).unwrap();
    fs::rename(project.path("lib"), project.path("moved")).unwrap();
    let after = tree(&project);

    assert_has(&project.ok("revert", all_to("c1")), &["6 files"]);
    assert_eq!(tree(&project), before);
    project.ok("revert", all_to("c2"));
    assert_eq!(tree(&project), after);
}

#[test]
fn a_file_that_came_under_an_ignore_rule_stays() {
    let project = checkpointed(FILES);
    project.add("//- .gitignore\n*.csv\nb.txt\n//- data.csv\n1,2");
    project.ok("changes", json!({}));
    project.write("b.txt", "changed while ignored\n");
    project.ok("revert", all_to("c1"));
    assert!(!project.path(".gitignore").exists());
    assert_eq!([project.read("data.csv"), project.read("b.txt")], ["1,2\n", "changed while ignored\n"]);
    project.ok("revert", all_to("c1"));
    assert_eq!(project.read("data.csv"), "1,2\n");
}

#[test]
fn a_file_that_merely_stopped_being_ignored_is_never_deleted() {
    let project = checkpointed("//- .gitignore\n.env\nbuild/\n//- .env\nKEY=1\n//- build/out.txt\nout");
    project.write(".gitignore", "");
    // Written after the rule went, it looks new to everything but the old rules.
    fs::remove_file(project.path(".env")).unwrap();
    project.add("//- .env\nKEY=2\n//- really new.txt\nnew");
    assert_has(&project.ok("revert", all_to("c1")), &["D really new.txt", ".env (ignored at the time)"]);
    assert_eq!([project.read(".env"), project.read("build/out.txt")], ["KEY=2\n", "out\n"]);
    assert_eq!(project.read(".gitignore"), ".env\nbuild/\n");
}

#[test]
fn a_file_that_gits_own_exclude_list_released_is_never_deleted() {
    require!("git");
    let project = Project::new("//- notes.txt\nprivate");
    project.git(&["init", "--quiet"]);
    project.write(".git/info/exclude", "notes.txt\n");
    project.commit("first");
    project.ok("checkpoint", json!({}));
    project.run(&["stop"]);
    project.write(".git/info/exclude", "");
    project.ok("revert", all_to("c1"));
    assert_eq!(project.read("notes.txt"), "private\n");
}

#[test]
fn every_revision_from_outside_can_be_gone_back_to() {
    let project = checkpointed(FILES);
    project.add("//- a.txt\nsecond");
    let revision = project.call("read_range", json!({ "path": "a.txt" })).data["revision"].take();
    project.add("//- a.txt\nthird\n//- b.txt\nthird");
    project.ok("revert", all_to(&revision.to_string()));
    assert_eq!([project.read("a.txt"), project.read("b.txt")], ["second\n", "b\n"]);
}

#[test]
fn a_folder_that_became_a_file_comes_back() {
    let project = checkpointed(FILES);
    let before = tree(&project);
    fs::remove_dir_all(project.path("lib")).unwrap();
    project.write("lib", "a file\n");
    project.ok("revert", all_to("c1"));
    assert_eq!(tree(&project), before);
}

#[test]
fn a_file_that_pillion_turned_into_a_folder_comes_back() {
    for back in [all_to("c1"), json!({ "checkpointId": "c1" })] {
        let project = checkpointed(FILES);
        let before = tree(&project);
        project.ok("delete_file", json!({ "path": "a.txt" }));
        project.ok("move_file", json!({ "path": "lib", "newPath": "a.txt" }));
        project.ok("revert", back);
        assert_eq!(tree(&project), before);
    }
}

#[test]
fn two_folders_that_swapped_names_swap_back() {
    let project = checkpointed("//- a/one.txt\n1\n//- a/both.txt\na\n//- b/two.txt\n2\n//- b/both.txt\nb");
    let before = tree(&project);
    for (from, to) in [("a", "c"), ("b", "a"), ("c", "b")] {
        fs::rename(project.path(from), project.path(to)).unwrap();
    }
    project.ok("revert", all_to("c1"));
    assert_eq!(tree(&project), before);
}

#[test]
fn files_that_a_sparse_checkout_or_a_nested_repository_brought_in_stay() {
    require!("git");
    let project = Project::new("//- a/a.txt\na\n//- b/b.txt\nb");
    project.commit("first");
    project.git(&["sparse-checkout", "set", "a"]);
    project.ok("checkpoint", json!({}));
    project.git(&["sparse-checkout", "disable"]);
    project.git(&["clone", "--quiet", ".", "nested"]);
    project.write("new.txt", "new\n");
    assert_has(&project.ok("revert", all_to("c1")), &["1 file;", "D new.txt", "b/b.txt (git had it", "of its own"]);
}

#[test]
fn a_folder_with_the_name_of_a_file_that_came_and_went_is_no_obstacle() {
    for back in [all_to("c1"), json!({ "checkpointId": "c1" })] {
        let project = checkpointed(FILES);
        let before = tree(&project);
        project.ok("create_file", json!({ "path": "new", "content": "" }));
        project.ok("delete_file", json!({ "path": "new" }));
        project.ok("move_file", json!({ "path": "lib", "newPath": "new" }));
        assert!(!project.ok("revert", back).contains("incomplete"));
        assert_eq!(tree(&project), before);
    }
}

#[cfg(unix)]
mod links_and_modes {
    use std::os::unix::fs::symlink;

    use pillion_os::set_file_mode;

    use super::*;

    #[test]
    fn a_shells_changes_to_links_are_listed_and_undone() {
        let project = Project::new(FILES);
        let link = |target: &str, path: &str| symlink(target, project.path(path)).unwrap();
        for path in ["removed", "repointed", "overwritten", "untouched"] {
            link("a.txt", path);
        }
        link("lib", "folder");
        project.ok("checkpoint", json!({}));
        let before = tree(&project);
        for path in ["removed", "repointed", "overwritten", "folder", "b.txt"] {
            fs::remove_file(project.path(path)).unwrap();
        }
        link("nowhere", "repointed");
        project.write("overwritten", "as `sed -i` leaves it\n");
        link("a.txt", "b.txt");
        link("../a.txt", "lib/made");
        let after = tree(&project);

        assert_has(&project.ok("diff", json!({ "since": "c1" })), &["6 files", "-a.txt\n+nowhere"]);
        assert_has(&project.ok("grep", json!({ "query": "a", "glob": "*.txt" })), &["1 hit in 1 file"]);
        project.ok("revert", all_to("c1"));
        assert_eq!(tree(&project), before);
        project.ok("revert", all_to("c2"));
        assert_eq!(tree(&project), after);
    }

    #[test]
    fn a_mode_goes_back_to_what_it_was_at_the_checkpoint() {
        let project = checkpointed(FILES);
        // From here on the file is known by its digest, which a mode does not move.
        project.ok("replace_text", replace("a.txt", "a", "agent"));
        for (checkpoint, mode) in [("c2", 0o755), ("c4", 0o600)] {
            set_file_mode(&project.path("a.txt"), mode).unwrap();
            assert_has(&project.ok("checkpoint", json!({})), &[checkpoint]);
            let before = tree(&project);
            set_file_mode(&project.path("a.txt"), 0o640).unwrap();
            assert_has(&project.ok("changes", json!({ "since": checkpoint })), &["M a.txt +0 -0"]);
            project.ok("revert", all_to(checkpoint));
            assert_eq!(tree(&project), before);
        }
    }
}
