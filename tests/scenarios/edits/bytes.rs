//! An edit moves no byte but its own, and reaches nothing outside the workspace.

use std::fs;

use serde_json::json;

use super::{assert_has, replace, tree};
use crate::harness::Project;

#[test]
fn an_lf_anchor_matches_any_ending_and_encoding_and_no_other_byte_moves() {
    fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(unit).collect()
    }
    type Encode = fn(&str) -> Vec<u8>;
    let layouts: [(&str, Encode); 7] = [
        ("crlf", |text| text.replace('\n', "\r\n").into()),
        ("mixed", |text| text.replace("first\n", "first\r\n").replace("last\n", "last\r\n").into()),
        ("open", |text| text.trim_end().into()),
        ("bom", |text| format!("\u{FEFF}{text}").into()),
        ("latin1", |text| text.chars().map(|character| character as u8).collect()),
        ("utf16le", |text| utf16(&format!("\u{FEFF}{}", text.replace('\n', "\r\n")), u16::to_le_bytes)),
        ("utf16be", |text| utf16(&format!("\u{FEFF}{text}"), u16::to_be_bytes)),
    ];
    let project = Project::new("");
    for (name, encode) in layouts {
        project.write(name, encode("first\nle café est prêt\nthird\nlast\n"));
    }
    let before = tree(&project);
    for (name, encode) in layouts {
        project.ok("replace_text", replace(name, "first\nle café est prêt\nthird", "first\nle thé\nest prêt\nthird"));
        assert_eq!(fs::read(project.path(name)).unwrap(), encode("first\nle thé\nest prêt\nthird\nlast\n"), "{name}");
    }
    project.ok("revert", json!({ "checkpointId": "r1" }));
    assert_eq!(tree(&project), before);
}

#[test]
fn replacing_a_whole_file_keeps_its_mark_and_endings() {
    let project = Project::new("");
    project.write("a.txt", "\u{FEFF}a\r\nb\r\n");
    project.ok("replace_file", json!({ "path": "a.txt", "content": "a\nc\nd\n" }));
    assert_eq!(project.read("a.txt"), "\u{FEFF}a\r\nc\r\nd\r\n");
}

#[test]
fn what_a_file_cannot_hold_is_refused() {
    let project = Project::new("//- a.txt\ntext");
    project.write("latin1.txt", b"le caf\xE9 est pr\xEAt\n");
    project.write("image.bin", b"\0\x01text");
    project.write("mixed.txt", b"\xEF\xBB\xBFtext \xA9\n");
    let before = tree(&project);
    assert_has(&project.err("replace_text", replace("mixed.txt", "text", "b")), &["bytes that are not UTF-8"]);
    assert_has(&project.err("replace_text", replace("latin1.txt", "est", "→")), &["cannot hold `→`"]);
    assert_has(&project.err("replace_text", replace("a.txt", "text", "a\0b")), &["NUL"]);
    assert_has(&project.err("replace_text", replace("image.bin", "text", "b")), &["binary"]);
    assert_eq!(tree(&project), before);
}

#[test]
fn a_start_inside_a_nested_worktree_leaves_the_parent_alone() {
    require!("git");
    let project = Project::new("//- a.txt\nold");
    project.commit("first");
    project.git(&["worktree", "add", "--quiet", "trees/inner"]);
    let mut command = project.pillion();
    command.current_dir(project.path("trees/inner")).args(["call", "replace_text"]);
    assert!(command.arg(replace("a.txt", "old", "new").to_string()).output().unwrap().status.success());
    assert_eq!((project.read("a.txt"), project.read("trees/inner/a.txt")), ("old\n".into(), "new\n".into()));
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::symlink;

    use pillion_os::set_file_mode;

    use super::*;

    #[test]
    fn editing_and_reverting_keep_links_and_modes() {
        let project = Project::new("//- real.txt\nold\n//- one.txt\nold\n//- run.sh\nold\n//- key\nold");
        symlink("real.txt", project.path("link.txt")).unwrap();
        fs::hard_link(project.path("one.txt"), project.path("two.txt")).unwrap();
        set_file_mode(&project.path("run.sh"), 0o755).unwrap();
        set_file_mode(&project.path("key"), 0o600).unwrap();
        let before = tree(&project);
        for path in ["link.txt", "one.txt", "run.sh", "key"] {
            project.ok("replace_text", replace(path, "old", "new"));
        }
        let expected = before.iter().map(|(path, content)| (path.clone(), content.replace("old", "new")));
        assert_eq!(tree(&project), expected.collect());

        project.ok("delete_file", json!({ "path": "link.txt" }));
        assert_eq!(project.read("real.txt"), "new\n");
        project.ok("delete_file", json!({ "path": "key" }));
        project.ok("move_file", json!({ "path": "run.sh", "newPath": "bin/run.sh" }));
        assert_eq!(tree(&project)["bin/run.sh"], "755 new\\n");
        project.ok("revert", json!({ "checkpointId": "r1" }));
        assert_eq!(tree(&project), before);
    }

    #[test]
    fn a_read_only_file_is_refused() {
        let project = Project::new("//- a.txt\nold");
        set_file_mode(&project.path("a.txt"), 0o444).unwrap();
        assert_has(&project.err("replace_text", replace("a.txt", "old", "new")), &["read-only"]);
    }

    #[test]
    fn no_path_leads_out_of_the_workspace_or_into_git() {
        let project = Project::new("//- a.txt\nold\n//- .git/config\nold");
        let outside = project.home.join("outside.txt");
        fs::write(&outside, "old\n").unwrap();
        symlink(&outside, project.path("escape.txt")).unwrap();
        symlink(&project.home, project.path("away")).unwrap();
        symlink(project.home.join("new.txt"), project.path("dangling.txt")).unwrap();
        symlink(".git", project.path("inner")).unwrap();
        let before = tree(&project);
        for path in ["../home/outside.txt", outside.to_str().unwrap(), "escape.txt", ".git/config", "inner/config"] {
            project.err("replace_text", replace(path, "old", "new"));
        }
        for path in ["../home/new.txt", "away/new.txt", ".git/new.txt", "inner/new.txt", "sub/.GIT/new.txt"] {
            project.err("create_file", json!({ "path": path, "content": "new" }));
            project.err("move_file", json!({ "path": "a.txt", "newPath": path }));
        }
        project.err("create_file", json!({ "path": "dangling.txt", "content": "new" }));
        project.err("delete_file", json!({ "path": "away/outside.txt" }));
        assert_eq!((tree(&project), fs::read_to_string(outside).unwrap()), (before, "old\n".into()));
        assert!(!project.home.join("new.txt").exists());
    }

    #[test]
    fn a_revert_does_not_follow_a_folder_that_became_a_link() {
        let project = Project::new("//- lib/a.txt\nold");
        project.ok("replace_text", replace("lib/a.txt", "old", "new"));
        fs::rename(project.path("lib"), project.home.join("lib")).unwrap();
        symlink(project.home.join("lib"), project.path("lib")).unwrap();
        assert_has(&project.err("revert", json!({ "checkpointId": "r1" })), &["behind a link"]);
        assert_eq!(project.read("lib/a.txt"), "new\n");
    }
}
