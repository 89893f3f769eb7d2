//! What `diagnostics` and an edit's reply say, from real servers and from grammars.

use insta::assert_snapshot;
use serde_json::json;

use super::{assert_has, assert_lacks, first_line, project, replace};
use crate::harness::Project;
use crate::harness::agent::Agent;
use crate::harness::editor::Editor;

const GO_MODULE: &str = "//- go.mod\nmodule example.com/shapes\ngo 1.21";

#[test]
fn a_changed_signature_names_all_its_broken_callers_opened_or_not() {
    require!("pyright-langserver");
    let project = project("//- shape.py\ndef area(side): return side", "");
    let callers: Vec<String> = (0..11).map(|number| format!("caller{number}.py")).collect();
    callers.iter().for_each(|file| project.write(file, "from shape import area\narea(1)\n"));
    let editor = Editor::start(&project, &["pyright-langserver", "--stdio"]);
    editor.open(&callers[3]);

    let reply = project.ok("replace_text", replace("shape.py", "(side)", "(side, more)"));
    assert_has(first_line(&reply), "11 new errors");
    callers.iter().for_each(|file| assert_has(&reply, &format!(" {file}:2 area(1)")));
    assert_eq!(reply.matches("Argument missing").count(), 1, "a repeated message is given once:\n{reply}");
    editor.until_diagnostics(&callers[3], |messages| messages.len() == 1);
    assert_eq!(project.status()["servers"].as_array().unwrap().len(), 1);
}

#[test]
fn a_changed_type_breaks_a_file_that_never_names_it() {
    require!("tsgo");
    let project = project(
        r#"
        //- tsconfig.json
        {}
        //- options.ts
        export interface Options {
          size: number;
        }
        //- run.ts
        import type { Options } from "./options";
        export function run(options: Options) { return options; }
        //- main.ts
        import { run } from "./run";
        run({ size: 1 });
        "#,
        "[languages]\ntypescript = ['typescript-7']",
    );
    let reply = project.ok("replace_text", replace("options.ts", "size: number;", "size: number;\n  colour: string;"));
    assert_has(&reply, " main.ts:2 run({ size: 1 });");
    let deleted = project.ok("delete_file", json!({ "path": "run.ts" }));
    assert_has(&deleted, " main.ts:1 import");
}

#[test]
fn diagnostics_come_from_every_server_of_a_file() {
    require!("pyright-langserver", "ruff");
    let project = project("//- a.py\nimport os\nsize: int = 'large'", "");
    let linting = Editor::start(&project, &["ruff", "server"]);
    linting.open("a.py");
    let reply = project.ok("diagnostics", json!({ "path": "a.py" }));
    assert_has(first_line(&reply), "[exact · pyright, ruff · complete]");
    assert_has(&reply, "[F401]");
    assert_has(&reply, "[reportAssignmentType]");
    assert_has(&project.ok("references", json!({ "symbol": "size" })), "[exact · pyright · complete]");
}

#[test]
fn new_gives_each_agent_what_appeared_since_it_last_asked() {
    require!("go", "gopls");
    let project = project(GO_MODULE, "");
    project.write("a.go", "package shapes\n\nvar Old = missing\n");
    let (mut agent, mut other) = (Agent::connect(&project), Agent::connect(&project));
    assert_snapshot!(agent.ok("diagnostics", json!({})), @r"
    1 error [exact · gopls · complete]
    a.go
     3: undefined: missing [UndeclaredName]
    checked: gopls
    ");
    project.write("a.go", "package shapes\n\nvar Fresh = absent\n\nvar Old = missing\n");
    assert_snapshot!(agent.ok("diagnostics", json!({ "new": true })), @r"
    1 new error [exact · gopls · complete]
    a.go
     3: undefined: absent [UndeclaredName]
    checked: gopls
    ");
    assert_snapshot!(agent.ok("diagnostics", json!({ "new": true })), @r"
    no new errors or warnings [exact · gopls · complete]
    checked: gopls
    ");
    assert_has(&other.ok("diagnostics", json!({ "new": true })), "2 errors, old ones too");
}

#[test]
fn a_warning_that_an_error_hides_is_neither_fixed_nor_new() {
    require!("go", "gopls");
    let project = project(GO_MODULE, "");
    project.write("a.go", "package shapes\n\nfunc Same(n int) int {\n\tn = n\n\treturn n + 1\n}\n");
    assert_has(&project.ok("diagnostics", json!({})), "1 warning");
    assert_lacks(&project.ok("replace_text", replace("a.go", "n + 1", "n + missing")), "fixed");
    assert_has(&project.ok("replace_text", replace("a.go", "n + missing", "n + 1")), "no new errors; fixed 1 error");
}

#[test]
fn a_file_outside_the_build_is_not_called_clean() {
    require!("go", "gopls");
    let project = project(GO_MODULE, "");
    project.write("a.go", "package shapes\n");
    project.write("extra.go", "//go:build extra\n\npackage shapes\n\nvar extra = 1\n");
    let skipped = ["testdata/a.go", "_old/a.go"];
    skipped.iter().for_each(|file| project.write(file, "package shapes\n\nvar extra = 1\n"));
    for file in skipped.into_iter().chain(["extra.go"]) {
        let reply = project.ok("replace_text", replace(file, "= 1", "= missing"));
        assert_has(&reply, &format!("not checked: gopls cannot check {file}: it is in none of its builds"));
        assert_has(first_line(&reply), "not checked");
    }
}

#[test]
fn what_only_the_compiler_finds_is_reported_and_a_dry_run_says_that_it_needs_a_save() {
    require!("rust-analyzer");
    let project = project(
        r#"
        //- Cargo.toml
        [package]
        name = "moves"
        version = "0.1.0"
        edition = "2021"
        //- src/lib.rs
        pub struct Token;
        pub fn spend(_: Token) {}
        pub fn twice(token: Token) {
            spend(token);
        }
        "#,
        "",
    );
    let mut edit = replace("src/lib.rs", "    spend(token);", "    spend(token);\n    spend(token);");
    edit["dryRun"] = true.into();
    assert_has(&project.ok("replace_text", edit.clone()), "not checked: cargo check needs a save");
    edit["dryRun"] = false.into();
    let reply = project.ok("replace_text", edit);
    assert_has(&reply, "use of moved value");
    assert_has(&reply, " src/lib.rs:5 spend(token);");
    assert_has(&reply, "cargo check");
}

#[test]
fn a_dry_run_never_shows_in_the_editor() {
    require!("go", "gopls");
    let project = project(GO_MODULE, "");
    project.add("//- a.go\npackage shapes\nfunc Area(side int) {}\n//- b.go\npackage shapes\nfunc B() { Area(1) }");
    let editor = Editor::start(&project, &["gopls"]);
    editor.open("b.go");
    let mut edit = replace("a.go", "side int", "side, more int");
    edit["dryRun"] = true.into();
    assert_has(&project.ok("replace_text", edit), " b.go:2 ");
    editor.append("b.go", "var _ = typed\n");
    editor.until_diagnostics("b.go", |messages| messages == ["undefined: typed"]);
    assert_lacks(&json!(editor.heard("textDocument/publishDiagnostics")).to_string(), "not enough arguments");
}

#[test]
fn with_no_server_the_grammar_finds_syntax_errors_and_says_no_more() {
    let project =
        Project::new("//- a.py\ndef one():\n    return 1\n//- b.py\ndef two(:\n    return 2\n//- notes.txt\nHello");
    assert_snapshot!(project.ok("diagnostics", json!({})), @r"
    1 error [structural · tree-sitter · may be incomplete]
    b.py
     1: missing `)`
    not checked: no language server runs (PILLION_SERVERS=0)
    ");
    assert_snapshot!(project.ok("diagnostics", json!({ "path": "a.py" })), @r"
    not checked; no syntax errors [structural · tree-sitter · may be incomplete]
    not checked: no language server runs (PILLION_SERVERS=0)
    ");
    assert_snapshot!(project.ok("diagnostics", json!({ "path": "notes.txt" })), @r"
    not checked [text fallback · no checker · may be incomplete]
    not checked: no language server is set up for .txt files
    ");
    assert_has(&project.err("diagnostics", json!({ "path": "c.py" })), "c.py does not exist");

    let broken = project.ok("replace_text", replace("a.py", "return 1", "return (1"));
    assert_has(first_line(&broken), "1 new error");
    assert_has(&broken, "syntax only, by tree-sitter");
    let moved = project.ok("replace_text", replace("b.py", "def two", "import os\n\n\ndef two"));
    assert_has(first_line(&moved), "not checked");
    assert_lacks(&moved, "new error");
}

#[test]
fn an_edit_is_not_blamed_for_a_changelog_a_moved_error_or_a_test_as_untyped_as_the_others() {
    require!("pyright-langserver");
    let fixture = "
        //- pyrightconfig.json
        { \"typeCheckingMode\": \"strict\" }
        //- CHANGES.md
        # Changes
        //- a.py
        size: int = 'large'
        //- b.py
        //- test_a.py
        def test_one(runner): pass
    ";
    let project = Project::with_servers(fixture);
    let append = |path: &str, text: &str| json!({ "op": "insert", "path": path, "newText": text });
    let edits = json!([
        append("CHANGES.md", "- More."),
        append("test_a.py", "def test_two(runner): pass"),
        append("b.py", "size: int = 'large'"),
        replace("a.py", "size: int = 'large'", "pass"),
    ]);
    let reply = project.ok("apply", json!({ "edits": edits }));
    assert!(first_line(&reply).ends_with("4 files; no new errors"), "{reply}");
}

#[test]
fn an_agents_first_call_starts_the_server_only_where_pillion_was_set_up() {
    require!("go", "gopls");
    for is_set_up in [false, true] {
        let project = project(GO_MODULE, "");
        project.write("a.go", "package shapes\n");
        if is_set_up {
            project.run(&["init", "--client", "claude", "--yes"]);
        }
        Agent::connect(&project).ok("grep", json!({ "query": "package" }));
        let has_server = || project.status()["servers"].as_array().is_some_and(|servers| !servers.is_empty());
        crate::harness::eventually("the server", || (has_server() == is_set_up).then_some(()));
    }
}
