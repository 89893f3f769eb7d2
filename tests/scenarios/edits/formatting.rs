//! Formatting, by the project's own tools and of touched lines only.

use serde_json::json;

use super::{assert_has, replace, with};
use crate::harness::Project;

#[track_caller]
fn apply(project: &Project, path: &str, old: &str, new: &str) -> String {
    project.ok("apply", json!({ "edits": [replace(path, old, new)] }))
}

#[test]
fn gofmt_changes_no_untouched_line_and_no_line_ending() {
    require!("gofmt");
    let project = Project::new("");
    project.write("a.go", "package a\r\n\r\nvar   a=1\r\nvar b = 2\r\nvar   c=3");
    assert_has(&apply(&project, "a.go", "b = 2", "b=4+5"), &["4 var b = 4 + 5\n", "formatted with gofmt"]);
    assert_eq!(project.read("a.go"), "package a\r\n\r\nvar   a=1\r\nvar b = 4 + 5\r\nvar   c=3");
    assert_has(&apply(&project, "a.go", "4 + 5", "4 +* ("), &["not formatted: gofmt failed"]);
}

#[test]
fn apply_formats_by_default_and_a_single_edit_on_request() {
    require!("gofmt");
    let project = Project::new("//- a.go\npackage a\n\ntype T struct {\n\ta int\n}\n\nvar x = 1");
    apply(&project, "a.go", "a int", "a int\nlonger string");
    assert_has(&project.read("a.go"), &["\ta      int\n\tlonger string\n"]);
    project.ok("apply", json!({ "edits": [replace("a.go", "x = 1", "x=2")], "format": false }));
    project.ok("replace_text", replace("a.go", "x=2", "x=3"));
    project.ok("replace_text", with(replace("a.go", "x=3", "x=4"), json!({ "format": true })));
    assert_has(&project.read("a.go"), &["var x = 4"]);
}

#[test]
fn rustfmt_gets_the_edition_and_settings_and_follows_no_mod() {
    require!("rustfmt");
    let project = Project::new(
        "
        //- Cargo.toml
        [workspace.package]
        edition = \"2021\"
        //- rustfmt.toml
        tab_spaces = 2
        //- one/Cargo.toml
        [package]
        edition.workspace = true
        //- one/src/lib.rs
        mod other;

        fn a() {}
        //- one/src/other.rs
        fn   b(){}
        ",
    );
    apply(&project, "one/src/lib.rs", "fn a() {}", "async fn a(){b().await;}");
    assert_eq!(project.read("one/src/lib.rs"), "mod other;\n\nasync fn a() {\n  b().await;\n}\n");
    assert_eq!(project.read("one/src/other.rs"), "fn   b(){}\n");
}

#[test]
fn other_formatters_run_only_where_the_project_declares_them() {
    require!("prettier", "black", "ruff");
    let project = Project::new(
        "
        //- plain/a.ts
        //- plain/a.py
        //- prettier/.prettierrc
        { \"semi\": false }
        //- prettier/a.ts
        //- black/pyproject.toml
        [tool.black]
        //- black/a.py
        //- ruff/ruff.toml
        format.quote-style = \"single\"
        //- ruff/a.py
        ",
    );
    let expected = [
        ("plain/a.ts", "x=\"a\";\n"),
        ("plain/a.py", "x=\"a\";\n"),
        ("prettier/a.ts", "x = \"a\"\n"),
        ("black/a.py", "x = \"a\"\n"),
        ("ruff/a.py", "x = 'a'\n"),
    ];
    for (path, text) in expected {
        let reply = project.ok("apply", json!({ "edits": [{ "op": "insert", "path": path, "text": "x=\"a\";" }] }));
        assert_eq!(project.read(path), text, "{reply}");
    }
    assert!(!project.path("ruff/.ruff_cache").exists());
}
