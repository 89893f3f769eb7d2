//! `grep` with `syntax`, and `rewrite`.

use serde_json::json;

use super::{assert_files, assert_refused, run};
use crate::edits::assert_has;
use crate::harness::Project;

const CALLS: &str = r#"
    //- a.go
    package a
    func f() { log.Print(1, 2) } // log.Print(0)
    //- a.py
    log.Print(
        1)
    "log.Print(0)"
    //- a.ts
    log.Print(1, 2);
    //- A.java
    class A { void f() { log.Print(1); } }
    //- a.rs
    fn f() { log.Print(1); assert!(log.Print(2)); }
    //- A.vue
    <script>log.Print(1)</script>
    <template>{{ log.Print(2) }}</template>
"#;

#[test]
fn a_pattern_finds_code_in_each_language_and_names_where_it_is_blind() {
    let project = Project::new(CALLS);
    let reply = run(&project, &["grep", "--syntax", "log.Print($$$ALL)"]);
    assert_has(
        &reply,
        &[
            "6 hits in 6 files [structural",
            "may be incomplete",
            "A.vue:2 (in a macro, a template",
            "a.rs:1 (in a macro",
        ],
    );
    assert_has(&project.ok("grep", json!({ "syntax": "log.Print($A, $B)" })), &["2 hits in 2 files"]);
    assert_has(&project.err("grep", json!({ "syntax": "log.Print(($A" })), &["cannot be used in", "not one whole"]);
    assert_has(&project.err("grep", json!({ "syntax": "log", "query": "log" })), &["Leave one out"]);
}

#[test]
fn a_rewrite_goes_into_nested_matches_and_keeps_precedence() {
    let project =
        Project::new("//- a.py\nx = twice(twice(a + b)) ** 2\ny = twice(c)\ncall()\ncall(1, 2,)\n//- b.js\ntwice(1)");
    let reply = run(&project, &["rewrite", "twice($A)", "$A * 2", "*.py"]);
    assert_has(&reply, &["1 file", "rewrote 3 places"]);
    project.ok(
        "apply",
        json!({ "edits": [{ "op": "rewrite", "syntax": "call($$$ALL)", "newText": "run($$$ALL, now=True)" }] }),
    );
    assert_files(
        &project,
        "//- a.py\nx = ((a + b) * 2 * 2) ** 2\ny = c * 2\nrun(now=True)\nrun(1, 2, now=True)\n//- b.js\ntwice(1)",
    );
}

#[test]
fn a_rewrite_that_cannot_be_right_is_refused() {
    let project = Project::new(CALLS);
    let rewrite = |syntax: &str, new: &str| json!({ "syntax": syntax, "newText": new });
    assert_refused(&project, "rewrite", rewrite("log.Print($A)", "say($B)"), &["`$B` is not in the pattern"]);
    assert_refused(&project, "rewrite", rewrite("log.Print($A)", "say($A"), &["would leave a syntax error"]);
    assert_refused(&project, "rewrite", rewrite("log.Shout($A)", "say($A)"), &["matches nothing in 6 files"]);
}

#[test]
fn a_rewrite_brackets_the_operators_that_javascript_will_not_mix() {
    let project = Project::new("//- a.js\nor(x || 0);\nor(x) && y;\nor(x ?? y);\nsquare(-x);\nsquare(x);");
    run(&project, &["rewrite", "or($A)", "$A ?? 2"]);
    run(&project, &["rewrite", "square($A)", "$A ** 2"]);
    assert_eq!(project.read("a.js"), "(x || 0) ?? 2;\n(x ?? 2) && y;\nx ?? y ?? 2;\n(-x) ** 2;\nx ** 2;\n");
}
