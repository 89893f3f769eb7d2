//! Edits by text, and whole files.

use insta::assert_snapshot;
use serde_json::json;

use super::{assert_has, replace, tree, with};
use crate::harness::Project;

const SHOP: &str = "
    //- shop.py
    class Cart:
        def add(self, item):
            self.items.append(item)
            return self

        def clear(self):
            self.items = []
            return self
";

#[test]
fn a_reply_gives_the_revisions_the_symbol_and_the_edited_lines() {
    let project = Project::new(SHOP);
    assert_snapshot!(project.ok("replace_text", replace("shop.py", "append(item)", "insert(0, item)")), @"
    edited r1 → r2: 1 file; not checked
    shop.py: Cart.add (+1 -1)
    3         self.items.insert(0, item)
    not checked: no language server runs (PILLION_SERVERS=0); syntax only, by tree-sitter
    ");
    assert_has(&project.ok("replace_text", replace("shop.py", "(0, item)", "(0, item)")), &["no change at r2"]);
}

#[test]
fn a_syntax_error_is_reported_without_a_server_and_a_dry_run_writes_nothing() {
    let project = Project::new(SHOP);
    let (before, breaking) = (tree(&project), replace("shop.py", "items = []", "items = = []"));
    let rehearsal = project.ok("replace_text", with(breaking.clone(), json!({ "dryRun": true })));
    assert_has(&rehearsal, &["dry run at r1, nothing written", "1 new error", "shop.py:7"]);
    assert_eq!(tree(&project), before);
    let real = project.ok("replace_text", breaking);
    assert_eq!(real.split_once('\n').unwrap().1, rehearsal.split_once('\n').unwrap().1);
    assert_has(&project.ok("replace_text", replace("shop.py", "= = []", "= []")), &["fixed 1 error"]);
}

#[test]
fn a_missing_anchor_shows_the_closest_text_and_where_it_differs() {
    let project = Project::new(SHOP);
    assert_snapshot!(project.err("replace_text", replace("shop.py", "def clear(self):\n\tself.items = []", "")), @r"
    error: `oldText` is not in shop.py. The closest text is:
    6     def clear(self):
    7         self.items = []
    It differs in white space at line 7: the file has `        self.items = []` where you wrote `\tself.items = []`.
    ");
    let misspelt = project.err("replace_text", replace("shop.py", "items.apend(item)", ""));
    assert_has(&misspelt, &["at line 3", "items.append(item)", "items.apend(item)"]);
    assert_has(&project.err("replace_text", replace("shop.py", "zzzz qqqq", "")), &["nor is anything like it"]);
    project.write("pasted.md", "the cafe\u{301} is\u{A0}open\n");
    let unseen = project.err("replace_text", replace("pasted.md", "the café is open", ""));
    assert_has(&unseen, &[r"has `the cafe\u{301} is\u{a0}open` where you wrote `the café is open`"]);
}

#[test]
fn an_anchor_with_several_places_needs_all() {
    let project = Project::new(SHOP);
    let edit = replace("shop.py", "return self", "return None");
    assert_has(&project.err("replace_text", edit.clone()), &["occurs 2 times", "\n4 ", "\n8 ", "`all`"]);
    assert_has(&project.ok("replace_text", with(edit, json!({ "all": true }))), &["Cart.add, Cart.clear (+2 -2)\n"]);
    assert_eq!(project.read("shop.py").matches("return None").count(), 2);
    project.write("overlap.txt", "aaa\n");
    assert_has(&project.err("replace_text", replace("overlap.txt", "aa", "b")), &["occurs 2 times"]);
    assert_has(&project.err("replace_text", replace("overlap.txt", "", "b")), &["is empty", "`insert`"]);
}

#[test]
fn an_insertion_is_whole_lines_unless_it_stops_inside_one() {
    let project = Project::new("");
    for (old, arguments, new) in [
        ("a\nb\n", json!({ "text": "x" }), "a\nb\nx\n"),
        ("a\nb", json!({ "text": "x\n" }), "a\nb\nx\n"),
        ("", json!({ "text": "x" }), "x\n"),
        ("a\nb\n", json!({ "text": "x", "position": "before" }), "x\na\nb\n"),
        ("a\nb\n", json!({ "text": "x", "anchor": "a" }), "a\nx\nb\n"),
        ("a\nb\n", json!({ "text": "x", "anchor": "a\n" }), "a\nx\nb\n"),
        ("a\nb\n", json!({ "text": "\n\nx", "anchor": "a" }), "a\n\nx\nb\n"),
        ("a\n  b\n", json!({ "text": "  x", "anchor": "b", "position": "before" }), "a\n  x\n  b\n"),
        ("f(a)\n", json!({ "text": ", b", "anchor": "f(a" }), "f(a, b)\n"),
        ("f(a)\nb\n", json!({ "text": "x\n", "anchor": "f(" }), "f(a)\nx\nb\n"),
        ("é\r\nb\r\n", json!({ "text": "x\ny", "anchor": "é" }), "é\r\nx\r\ny\r\nb\r\n"),
    ] {
        project.write("file.txt", old);
        project.ok("insert", with(arguments.clone(), json!({ "path": "file.txt" })));
        assert_eq!(project.read("file.txt"), new, "{arguments} on {old:?}");
    }
}

#[test]
fn create_never_overwrites_replace_never_creates_and_delete_takes_no_folder() {
    let project = Project::new(SHOP);
    let file = |path: &str| json!({ "path": path, "content": "def total():\n    return 0\n" });
    assert_has(&project.err("create_file", file("shop.py")), &["exists", "replace_file"]);
    assert_has(&project.err("replace_file", file("lib/sum.py")), &["does not exist", "create_file"]);
    assert_has(&project.ok("create_file", file("lib/sum.py")), &["created lib/sum.py (2 lines): +total"]);
    assert_has(&project.ok("replace_file", file("shop.py")), &["shop.py: +total, -Cart"]);
    assert_has(&project.err("delete_file", json!({ "path": "lib" })), &["is a folder"]);
    assert_has(&project.ok("delete_file", json!({ "path": "lib/sum.py" })), &["deleted lib/sum.py"]);
    assert_eq!(tree(&project).into_keys().collect::<Vec<_>>(), ["lib", "shop.py"]);
}

#[test]
fn a_file_or_folder_moves_and_says_when_imports_could_not_follow() {
    let project = Project::new("//- lib/a.go\npackage a\n//- lib/deep/b.txt\nb\n//- notes.txt\nn");
    let before = tree(&project);
    assert_has(&project.err("move_file", json!({ "path": "notes.txt", "newPath": "lib/a.go" })), &["exists"]);
    assert_has(&project.err("move_file", json!({ "path": "notes.txt", "newPath": "lib" })), &["lib/notes.txt"]);
    assert_has(&project.err("move_file", json!({ "path": "lib", "newPath": "lib/inner" })), &["inside it"]);
    let moved = project.ok("move_file", json!({ "path": "lib", "newPath": "src/lib" }));
    assert_has(moved.lines().next().unwrap(), &["2 files", "imports may not have followed"]);
    assert_eq!(project.read("src/lib/deep/b.txt"), "b\n");
    assert!(!project.path("lib").exists());
    project.ok("revert", json!({ "checkpointId": "r1" }));
    assert_eq!(tree(&project), before);
}

#[test]
fn an_expected_revision_refuses_only_for_a_touched_file_and_shows_how_it_changed() {
    let project = Project::new("//- a.txt\none\ntwo\n//- b.txt\nb");
    project.ok("checkpoint", json!({}));
    project.write("b.txt", "other\n");
    let at_r1 = |old, new| with(replace("a.txt", old, new), json!({ "expectedRevision": "r1" }));
    assert_has(&project.ok("replace_text", at_r1("one", "1")), &["r2 → r3"]);
    project.write("a.txt", "1\nzwei\n");
    assert_snapshot!(project.err("replace_text", with(at_r1("two", "2"), json!({ "expectedRevision": 3 }))), @r"
    error: nothing written: a.txt changed since r3. If the edit still fits, call again with r4.
    a.txt, by outside:
    @@ -1,2 +1,2 @@
     1
    -two
    +zwei
    ");
    assert_has(&project.err("replace_text", with(at_r1("1", "2"), json!({ "expectedRevision": "r99" }))), &["no r99"]);
}

#[test]
fn an_expected_digest_is_the_one_that_a_read_shows() {
    let project = Project::new("//- a.txt\none");
    let digest_in = |reply: &str| reply.split_once('#').unwrap().1[..8].to_owned();
    let read = digest_in(&project.ok("read_range", json!({ "path": "a.txt" })));
    let guarded = |old, new, digest: &str| with(replace("a.txt", old, new), json!({ "expectedDigest": digest }));
    let written = digest_in(&project.ok("replace_text", guarded("one", "two", &read)));
    assert_has(&project.err("replace_text", guarded("two", "three", &read)), &["has changed", &written]);
    project.ok("replace_text", guarded("two", "three", &format!("#{written}")));
}
