//! `grep` and `workspace_tree`.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::SHOP;
use crate::edits::assert_has;
use crate::harness::Project;

/// `path:line` of each hit.
fn places(project: &Project, arguments: Value) -> Vec<String> {
    let reply = project.call("grep", arguments);
    let hits = reply.data["hits"]["items"].as_array().unwrap_or_else(|| panic!("{}", reply.text));
    hits.iter().map(|hit| format!("{}:{}", hit["path"].as_str().unwrap(), hit["line"])).collect()
}

#[test]
fn hits_come_under_their_symbols_with_declarations_first_and_tests_marked() {
    assert_snapshot!(Project::new(SHOP).ok("grep", json!({ "query": "Total" })), @r"
    7 hits in 4 files [exact · text · complete]
    cart.go
    9-15: func (c *Cart) Total() int {
    8: // Total adds the prices up.
    bill.go
    in Bill 3-8
     4: if c.Total() > 100 {
     5: return c.Total() - 10
    README.md
    3-5: ## Total
    cart_test.go (test)
    5-9: func TestTotal(t *testing.T) {
     6: if (&Cart{}).Total() != 0 {
    ");
}

#[test]
fn context_lines_are_printed_once() {
    assert_snapshot!(Project::new(SHOP).ok("grep", json!({ "query": "c.Total", "context": 1 })), @"
    2 hits in 1 file [exact · text · complete]
    bill.go
    in Bill 3-8
    func Bill(c *Cart) int {
     4: 	if c.Total() > 100 {
     5: 		return c.Total() - 10
    	}
    ");
}

#[test]
fn queries_are_plain_text_unless_regex_is_set() {
    let project = Project::new(SHOP);
    assert!(project.ok("grep", json!({ "query": "Bill|Shelf" })).contains("set `regex` if it is a pattern"));
    assert_eq!(
        places(&project, json!({ "query": "^func B|^impl", "regex": true })),
        ["bill.go:3", "engine/src/shelf.rs:3"]
    );
    assert_eq!(
        places(&project, json!({ "queries": ["(&Cart{})", "@property"] })),
        ["tools/stock.py:2", "cart_test.go:6"]
    );
    assert_eq!(
        places(&project, json!({ "query": r"shop\s+func", "regex": true })),
        [""; 0],
        "a match stays on its line"
    );
    assert_eq!(places(&project, json!({ "query": "shop\n\nfunc" })), ["bill.go:1"], "unless the query has a newline");
    assert!(project.err("grep", json!({ "query": "Total(", "regex": true })).contains("unclosed group. Escape it"));
}

#[test]
fn glob_takes_paths_and_patterns_and_a_named_path_overrules_ignoring() {
    let project =
        Project::new("//- .gitignore\nbuild\n//- a.go\nx\n//- src/b.ts\nx\n//- app/[id]/c.ts\nx\n//- build/d.ts\nx");
    let searched = |glob: &str, exclude: &str| {
        places(&project, json!({ "query": "x", "glob": glob, "exclude": exclude })).join(" ")
    };
    assert_eq!(searched("", ""), "a.go:1 app/[id]/c.ts:1 src/b.ts:1");
    assert_eq!(searched("*.{go,ts}", "app"), "a.go:1 src/b.ts:1");
    assert_eq!(searched("src/**/*.ts, a.go", ""), "a.go:1 src/b.ts:1");
    assert_eq!(searched("*.ts,!src", ""), "app/[id]/c.ts:1");
    assert_eq!(searched("*.ts", &format!("{}/src/*.ts", project.root.display())), "app/[id]/c.ts:1");
    assert_eq!(searched("app/[id]", ""), "app/[id]/c.ts:1");
    assert_eq!(searched("build", ""), "build/d.ts:1");
    assert!(project.err("grep", json!({ "query": "x", "glob": "*.py" })).contains("no file matches *.py"));
    project.write("one, two/e.ts", "x");
    assert_eq!(searched("one, two", ""), "one, two/e.ts:1");
}

#[test]
fn a_file_as_people_save_it_gives_the_same_hits_and_bodies() {
    let text = "def café():\n    return 'déjà prêt'\n";
    let windows = text.replace('\n', "\r\n");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let variants = [
        text.into(),
        text.trim_end().into(),
        format!("\u{FEFF}{windows}").into_bytes(),
        utf16(&format!("\u{FEFF}{windows}")),
        text.chars().map(|letter| letter as u8).collect(),
    ];
    let project = Project::new("");
    for bytes in variants {
        project.write("a.py", bytes);
        assert_eq!(places(&project, json!({ "query": "^def café|prêt'$", "regex": true })), ["a.py:1", "a.py:2"]);
        assert_eq!(places(&project, json!({ "query": r":\n +return", "regex": true })), ["a.py:1"]);
        assert_eq!(
            project.call("find", json!({ "query": "café" })).data["declarations"][0]["body"]["text"],
            text.trim_end()
        );
    }
}

#[test]
fn a_file_that_cannot_be_read_for_sure_says_so() {
    let project = Project::new("//- other.py\nx = 1");
    project.write("nul.py", "separator = '\0'\n");
    project.write("image.png", "\0separator");
    project.write("classic.py", "# A comment\rdef total():\r    return 1\r\n# Added since\n");
    project.write("latin1.txt", b"le caf\xE9 est pr\xEAt\n");
    let grep = |arguments| project.ok("grep", arguments);
    assert_has(&grep(json!({ "query": "separator" })), &["may be incomplete]\nnot searched: nul.py (binary)"]);
    assert_has(&grep(json!({ "query": "x = 1" })), &["· complete]"]);
    assert_has(&grep(json!({ "query": "separator", "glob": "image.png" })), &["not searched: image.png (binary)"]);
    assert_has(&project.ok("outline", json!({ "path": "classic.py" })), &["may be incomplete", "lone CR"]);
    assert_has(
        &project.ok("read_range", json!({ "path": "latin1.txt" })),
        &["approximate", "guessed to be windows-1252"],
    );
}

#[test]
fn the_tree_opens_the_shallowest_folders_that_fit() {
    let project = Project::new(SHOP);
    (0..30).for_each(|number| project.write(&format!("data/{number}.json"), "{}"));
    assert_snapshot!(project.ok("workspace_tree", json!({ "maxEntries": 12 })), @r"
    38 files in .; name/(n) is a folder of n files [exact · disk · cut]
    ./: data/(30) README.md bill.go cart.go cart_test.go go.mod
    engine/src/: shelf.rs
    tools/: stock.py
    ui/: basket.ts
    ");
    assert_snapshot!(project.ok("workspace_tree", json!({ "path": "engine" })), @r"
    1 file in engine [exact · disk · complete]
    engine/src/: shelf.rs
    ");
}

#[test]
#[cfg(target_os = "linux")]
fn a_file_whose_name_is_not_unicode_is_named_as_not_searched() {
    let project = Project::new("//- src/a.py\nx = 1");
    let grep = || project.ok("grep", json!({ "query": "x" }));
    assert_has(&grep(), &["· complete]"]);
    let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"src/caf\xE9.py");
    std::fs::write(project.root.join(name), "x = 2").unwrap();
    assert_has(&grep(), &["may be incomplete", "src/caf\u{FFFD}.py (its path is not Unicode)"]);
    std::fs::remove_file(project.root.join(name)).unwrap();
    assert_has(&grep(), &["· complete]"]);
}
