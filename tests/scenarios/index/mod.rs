//! The index: what it stores, reuses, skips and repairs.

mod graph;

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::editor::Editor;
use crate::harness::{Project, eventually};

const SHOP: &str = "
    //- cart.go
    package shop

    func Total() int { return tax() }
    //- tax.go
    package shop

    func tax() int { return 20 }
";

/// The status of the index once it is complete.
#[track_caller]
fn indexed(project: &Project) -> Value {
    let run = project.run(&["index"]);
    assert_eq!(run.code, 0, "{run:?}");
    project.status()["index"].take()
}

fn finds(project: &Project, name: &str) -> bool {
    project.call("find", json!({ "query": name })).text.contains(&format!("func {name}("))
}

/// The files of Pillion's state whose names start so.
fn state_files(project: &Project, start: &str) -> Vec<PathBuf> {
    let (mut folders, mut found) = (vec![project.home.clone()], Vec::new());
    while let Some(folder) = folders.pop() {
        for entry in std::fs::read_dir(folder).unwrap().flatten() {
            match entry.file_type().unwrap().is_dir() {
                true => folders.push(entry.path()),
                false => found.extend(entry.file_name().to_string_lossy().starts_with(start).then(|| entry.path())),
            }
        }
    }
    assert!(!found.is_empty(), "no {start} in the state");
    found
}

#[test]
fn a_restart_parses_only_what_changed_meanwhile() {
    let project = Project::new(SHOP);
    let first = indexed(&project);
    assert_eq!((&first["files"], &first["declarations"], &first["parsed"]), (&json!(2), &json!(2), &json!(2)));
    project.run(&["stop"]);
    assert_eq!(indexed(&project)["parsed"], 0);

    project.run(&["stop"]);
    let modified = std::fs::metadata(project.path("tax.go")).unwrap().modified().unwrap();
    project.write("tax.go", project.read("tax.go").replace("tax", "fee"));
    std::fs::File::options().write(true).open(project.path("tax.go")).unwrap().set_modified(modified).unwrap();
    assert_eq!(indexed(&project)["parsed"], 1);
    assert!(finds(&project, "fee") && !finds(&project, "tax"));
}

#[test]
fn a_new_worktree_reuses_what_was_parsed() {
    let project = Project::new(SHOP);
    project.commit("start");
    indexed(&project);
    let other = project.home.join("other");
    let other = other.to_str().unwrap();
    project.git(&["worktree", "add", "--quiet", other]);
    project.run(&["index", "-C", other]);
    let status: Value = serde_json::from_str(&project.run(&["status", "--json", "-C", other]).stdout).unwrap();
    assert_eq!((&status["index"]["declarations"], &status["index"]["parsed"]), (&json!(2), &json!(0)));
}

#[test]
fn it_follows_the_disk_the_buffers_and_the_settings() {
    let project = Project::new(SHOP);
    indexed(&project);
    project.write("more/fee.go", "package more\n\nfunc fee() {}\n");
    std::fs::remove_file(project.path("tax.go")).unwrap();
    assert!(finds(&project, "fee") && !finds(&project, "tax"));

    let editor = Editor::own(&project);
    editor.open("cart.go");
    editor.replace("cart.go", "Total", "Sum");
    editor.sync();
    assert!(finds(&project, "Sum") && !finds(&project, "Total"));
    editor.close("cart.go");
    editor.sync();
    assert!(finds(&project, "Total") && !finds(&project, "Sum"));

    project.write(".pillion/project.json", r#"{ "generated": ["more"] }"#);
    assert!(!finds(&project, "fee"));
    assert_eq!(indexed(&project)["declarations"], 1);
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let project = Project::new(SHOP);
    project.write("cart_test.go", "package shop\n\nfunc TestTotal(t *testing.T) { Total() }\n");
    project.commit("start");
    project.write("tax.go", project.read("tax.go").replace("20", "21"));
    for damaged in [&["facts.db"][..], &["facts.db", "index-"]] {
        indexed(&project);
        project.run(&["stop"]);
        for file in damaged.iter().flat_map(|start| state_files(&project, start)) {
            std::fs::write(file, "not what was stored ".repeat(500)).unwrap();
        }
        assert_eq!(
            project.call("get_affected_tests", json!({ "scope": "shallow" })).data["tests"][0]["name"],
            "TestTotal"
        );
        assert_eq!(indexed(&project)["problem"], Value::Null);
    }
}

#[test]
fn a_store_of_a_later_release_is_left_alone() {
    let project = Project::new(SHOP);
    indexed(&project);
    project.run(&["stop"]);
    let files = state_files(&project, "facts.db");
    let store = files.iter().find(|file| file.ends_with("facts.db")).unwrap();
    files.iter().filter(|file| *file != store).for_each(|log| std::fs::remove_file(log).unwrap());
    let mut bytes = std::fs::read(store).unwrap();
    // SQLite keeps the user's version in bytes 60 to 63.
    bytes[63] = 99;
    std::fs::write(store, &bytes).unwrap();

    assert!(indexed(&project)["problem"].as_str().unwrap().contains("later release"));
    assert!(finds(&project, "tax"));
    assert_eq!(std::fs::read(store).unwrap(), bytes);
}

#[test]
fn odd_files_are_skipped_with_a_reason() {
    let project = Project::new(SHOP);
    project.write(".pillion/project.json", r#"{ "memory": { "maxFileBytes": 100000 } }"#);
    project.write("blob.go", [0, 159, 146, 150, 0, 0, 1]);
    project.write("bundle.js", "var a=1;".repeat(5000));
    project.write("huge.py", "a = 1\n".repeat(20_000));
    let skipped = json!([
        { "path": "blob.go", "reason": "binary" },
        { "path": "bundle.js", "reason": "minified" },
        { "path": "huge.py", "reason": "larger than maxFileBytes (100000)" },
    ]);
    assert_eq!(indexed(&project)["skipped"], skipped);
}

#[test]
fn a_miss_names_the_unparsed_files_that_hold_the_name_now() {
    let project = Project::new(SHOP);
    let bundle = |name: &str| format!("{}var é={{{name}(){{}}}};", "var a=1;".repeat(5000));
    let unsearched = |name: &str| {
        let reply = project.err("find", json!({ "query": name }));
        ["one.js", "two.js"]
            .into_iter()
            .filter(|file| reply.contains(&format!("{file} (minified)")))
            .collect::<Vec<_>>()
    };
    project.write("one.js", bundle("$first_1"));
    project.write("two.js", bundle("größe"));
    indexed(&project);
    assert_eq!(unsearched("$first_1"), ["one.js"]);
    assert_eq!(unsearched("firs*"), ["one.js"]);
    assert_eq!(unsearched("größe"), ["two.js"]);
    assert!(unsearched("first").is_empty());

    project.write("one.js", bundle("second"));
    project.write("two.js", bundle("$first_1"));
    assert_eq!(unsearched("$first_1"), ["two.js"]);
    project.run(&["stop"]);
    assert_eq!(unsearched("second"), ["one.js"]);
}

#[test]
fn a_large_workspace_answers_at_once_and_is_indexed_in_the_background() {
    let project = Project::new(SHOP);
    for number in 0..40 {
        project.write(
            &format!("bulk/{number}.go"),
            format!("package bulk\n\nfunc f{number}() {{}}\n\n{}", "// filler text\n".repeat(2500)),
        );
    }
    assert!(finds(&project, "f7"));
    assert!(project.ok("references", json!({ "symbol": "tax" })).contains("return tax()"));
    let status =
        eventually("the index", || Some(project.status()["index"].take()).filter(|index| index["ready"] == true));
    assert_eq!(status["declarations"], 42);
}
