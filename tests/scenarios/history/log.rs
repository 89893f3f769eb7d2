//! Reading the history, and picking changes out of it.

use std::fs;

use serde_json::json;

use super::checkpointed;
use crate::edits::{assert_has, replace, tree};
use crate::harness::Project;
use crate::harness::project::Run;

const LINES: &str = "//- a.txt\none\ntwo\nthree\nfour\nfive";

#[test]
fn the_log_says_who_did_what() {
    let project = checkpointed("//- cart.py\ndef total():\n    return 1\n//- notes.md\nnotes");
    project.ok("replace_text", replace("cart.py", "1", "2"));
    project.ok("checkpoint", json!({}));
    project.write("notes.md", "by a shell\n");
    project.ok("apply", json!({ "edits": [{ "op": "delete_symbol", "symbol": "total" }, { "op": "move_file", "path": "notes.md", "newPath": "n.md" }] }));
    let log = |arguments: &[&str]| {
        let text = project.run(&[&["log"], arguments].concat()).stdout;
        regex::Regex::new(r" [-0-9 ]*\d\d:\d\d:\d\d").unwrap().replace_all(&text, "").into_owned()
    };
    insta::assert_snapshot!(log(&[]), @r"
    3 revisions, at r4
    r4 command line: delete total, move notes.md to n.md
      M cart.py, A n.md, D notes.md
    r3 outside: write
      M notes.md
    r2 (c2) command line: edit total
      M cart.py
    ");
    assert_has(&log(&["cart.py"]), &["2 revisions"]);
    assert_has(&log(&["--by", "outside"]), &["1 revision,", "r3"]);
    assert_has(&project.run(&["log", "cart.go"]).stderr, &["does not exist", "cart.py"]);
    assert_has(&project.run(&["show", "r2"]).stdout, &["edit total", "-    return 1\n+    return 2"]);
    assert_has(&project.ok("show", json!({ "revision": "r3:notes.md" })), &["1 line\nby a shell"]);
    assert_has(&project.run(&["show", "r4:notes.md"]).stderr, &["there was no file"]);
}

#[test]
fn git_applies_a_diff_in_both_directions() {
    require!("git");
    let project = Project::new("//- a b.txt\nold\n//- gone.txt\nbye\n//- mode.sh\nrun\n//- kind.txt\nfile");
    project.write("latin1.txt", b"caf\xE9\r\n");
    project.write("marked.txt", "\u{FEFF}a\r\nb");
    project.write("z.bin", b"\0\x01\x02");
    project.ok("checkpoint", json!({}));
    let before = tree(&project);
    project.write("a b.txt", "long line\n".repeat(3_000) + &"x".repeat(9_000));
    project.write("latin1.txt", b"th\xE9\r\n");
    project.write("marked.txt", "\u{FEFF}A\r\nb");
    project.write("z.bin", (0..=255).collect::<Vec<u8>>());
    project.write("empty.txt", "");
    fs::remove_file(project.path("gone.txt")).unwrap();
    #[cfg(unix)]
    {
        project.write("quo\"te\t.txt", "new\n");
        pillion_os::set_file_mode(&project.path("mode.sh"), 0o755).unwrap();
        fs::remove_file(project.path("kind.txt")).unwrap();
        std::os::unix::fs::symlink("mode.sh", project.path("kind.txt")).unwrap();
    }
    project.ok("checkpoint", json!({}));
    let after = tree(&project);
    let apply = |arguments: &[&str]| {
        let applied =
            Run::of(project.program("git").args(["apply", "--whitespace=nowarn"]), &project.run(arguments).stdout);
        assert_eq!(applied.code, 0, "{applied:?}");
    };
    for (arguments, expected) in [
        (&["revert", "c1", "--scope", "all", "--dry-run"][..], &before),
        (&["diff", "c1..c2"], &after),
        (&["diff", "c2..c1"], &before),
    ] {
        apply(arguments);
        assert!(tree(&project) == *expected, "{arguments:?}");
    }
    assert_eq!(project.pillion().args(["show", "c2:latin1.txt"]).output().unwrap().stdout, b"th\xE9\r\n");
}

#[test]
fn a_diff_can_be_one_authors_part() {
    let project = checkpointed(LINES);
    project.ok("replace_text", replace("a.txt", "one", "1"));
    project.write("a.txt", project.read("a.txt").replace("five", "5"));
    let (own, shell) =
        (project.run(&["diff", "c1", "--by", "me"]).stdout, project.run(&["diff", "c1", "--by", "outside"]).stdout);
    assert!(own.contains("-one\n+1\n") && !own.contains("+5"), "{own}");
    assert!(shell.contains("-five\n+5\n") && !shell.contains("+1\n"), "{shell}");
    project.write("a.txt", project.read("a.txt").replace('1', "uno"));
    assert_has(&project.run(&["diff", "c1", "--by", "me"]).stdout, &["-one\n+1\n"]);
}

#[test]
fn several_revisions_a_range_or_some_lines_can_be_undone() {
    for (arguments, expected) in [
        (&["r2", "r4"][..], "one\n2\nthree\nfour\n5\n"),
        (&["r2..r4"], "1\ntwo\nthree\nfour\n5\n"),
        (&["c1", "--path", "a.txt:5"], "1\n2\n3\nfour\nfive\n"),
    ] {
        let project = checkpointed(LINES);
        for (old, new) in [("one", "1"), ("two", "2"), ("three", "3"), ("five", "5")] {
            project.ok("replace_text", replace("a.txt", old, new));
        }
        assert_eq!(project.run(&[&["revert"], arguments].concat()).code, 0);
        assert_eq!(project.read("a.txt"), expected, "{arguments:?}");
    }
}

#[cfg(unix)]
#[test]
fn a_terminal_gets_colour_through_the_pager() {
    require!("tmux");
    let mut project = checkpointed(LINES);
    project.ok("replace_text", replace("a.txt", "one", "1"));
    project.set_env("PAGER", "cat -v; read -r _ < /dev/tty");
    let terminal =
        crate::harness::terminal::Terminal::start(&project, &[crate::harness::project::PILLION, "show", "r2"]);
    terminal.until_shown("^[[32m+1");
}
