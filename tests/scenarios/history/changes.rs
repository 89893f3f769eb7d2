//! `changes` and `diff`.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use super::checkpointed;
use crate::edits::{assert_has, replace};
use crate::harness::Project;
use crate::harness::agent::Agent;
use crate::harness::editor::Editor;

const FILES: &str = "
    //- shop.py
    def add():
        return 1

    def drop():
        return 2
    //- notes.txt
    notes
    //- old.txt
    old
";

#[test]
fn changes_name_the_files_the_symbols_and_who_changed_them() {
    require!("node");
    let project = checkpointed(FILES);
    Agent::connect(&project).ok("replace_text", replace("shop.py", "1\n\ndef drop", "10\n\ndef keep"));
    let editor = Editor::own(&project);
    editor.open("notes.txt");
    editor.append("notes.txt", "typed\n");
    fs::remove_file(project.path("old.txt")).unwrap();
    project.write("image.bin", b"\0\x01");
    let reply = project.ok("changes", json!({ "since": "c1" }));
    let agent = regex::Regex::new(r"agent \S+#\w+").unwrap();
    assert_snapshot!(agent.replace(reply.split_once('\n').unwrap().1, "agent"), @r"
    A image.bin (binary) by outside
    M notes.txt (unsaved) +1 -0 by editor Fake
    D old.txt +0 -1 by outside
    M shop.py +2 -2 by agent: add, +keep, -drop
    ");
    assert_has(&project.ok("changes", json!({ "target": "shop.py" })), &["1 file changed since r1 (no git)"]);
    assert_has(&project.err("changes", json!({ "since": "main" })), &["no git"]);
    assert_has(&project.err("changes", json!({ "target": "shop.go" })), &["does not exist"]);
}

#[test]
fn a_diff_includes_untracked_files_and_takes_any_git_ref() {
    require!("git");
    let project = Project::new(FILES);
    project.git(&["init", "--quiet"]);
    assert_has(&project.ok("diff", json!({})), &["no changes since r1 (no commit yet)"]);
    project.commit("first");
    project.ok("replace_text", replace("notes.txt", "notes", "second"));
    project.commit("second");
    project.write("untracked.txt", "new");
    assert_snapshot!(project.ok("diff", json!({})), @r"
    1 file changed since HEAD, +1 -0, at r3 [exact · text · complete]
    --- /dev/null
    +++ b/untracked.txt
    @@ -0,0 +1 @@
    +new
    \ No newline at end of file
    ");
    for since in ["HEAD~1", "r1", &project.git(&["rev-parse", "HEAD~1"])] {
        assert_has(&project.ok("diff", json!({ "since": since })), &["2 files", "-notes\n+second\n"]);
    }
    assert_has(&project.ok("changes", json!({ "since": "HEAD~1" })), &["M notes.txt +1 -1 by command line"]);
    assert_has(&project.err("diff", json!({ "since": "nowhere" })), &["not a commit"]);
}

#[test]
fn a_long_diff_is_cut_and_goes_to_swap_whole() {
    let project = checkpointed(FILES);
    project.write("long.txt", (0..1000).map(|line| format!("line {line}\n")).collect::<String>());
    let first = project.call("diff", json!({}));
    assert_has(&first.text, &["· cut]", "continue=", "inspect_swap"]);
    assert!(first.text.lines().count() <= 768);
    assert_has(&project.ok("diff", json!({ "continue": first.data["continue"] })), &["+line 900\n"]);
    assert_has(
        &project.ok("inspect_swap", json!({ "id": first.data["swap"]["id"], "query": "line 999" })),
        &["+line 999"],
    );
}

#[test]
fn a_change_of_ignore_rules_changes_no_other_file() {
    let project = checkpointed("//- .gitignore\na.txt\n//- a.txt\na\n//- b.txt\nb");
    project.write(".gitignore", "b.txt\n");
    assert_has(&project.ok("changes", json!({})), &["1 file changed", "M .gitignore"]);
}
