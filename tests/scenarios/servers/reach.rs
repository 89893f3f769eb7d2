//! An edit's verdict covers every file that it can break, or says which it does not.

use serde_json::json;

use super::{assert_has, assert_lacks, first_line, project, replace};
use crate::harness::{Project, eventually};

#[test]
fn a_break_is_followed_through_inferred_types() {
    require!("typescript-language-server");
    let project = project(
        r#"
        //- tsconfig.json
        { "compilerOptions": { "strict": true } }
        //- money.ts
        export function unit() { return 1; }
        export function typed(): number {
          return 2;
        }
        //- cart.ts
        import { unit as one, typed } from "./money";
        export default function line() { return { price: one() }; }
        export function sealed(): number { return Number(one()) + typed(); }
        //- label.ts
        import make from "./cart";
        export class Label { sample = make(); }
        //- index.ts
        export * from "./label";
        //- report.ts
        import * as all from "./index";
        export const shown = new all.Label().sample.price.toFixed(0);
        //- apart.ts
        import { sealed } from "./cart";
        sealed();
        "#,
        "",
    );
    assert_has(&project.ok("replace_text", replace("money.ts", "return 2", "return 3")), "(1 file)");
    let reply = project.ok("replace_text", replace("money.ts", "return 1", "return '1'"));
    assert_has(first_line(&reply), "; 1 new error");
    assert_has(&reply, " report.ts:2 ");
    assert_has(&reply, "checked: typescript-language-server (4 files)");
}

#[test]
fn a_python_attribute_carries_a_break() {
    require!("pyright-langserver");
    let project = project(
        "
        //- money.py
        def unit():
            return 1
        //- cart.py
        from money import unit

        class Cart:
            def __init__(self) -> None:
                self.price = unit()
        //- shop.py
        from cart import Cart

        current = Cart()
        //- report.py
        from shop import current

        current.price.bit_length()
        ",
        "",
    );
    assert_has(&project.ok("replace_text", replace("money.py", "return 1", "return 'one'")), " report.py:3 ");
}

#[test]
fn generated_callers_are_checked_and_a_mistake_in_the_settings_hides_none() {
    require!("pyright-langserver");
    let project =
        project("//- cart.py\ndef total():\n    return 1\n//- gen/main.py\nfrom cart import total\ntotal()", "");
    let mut edit = replace("cart.py", "total()", "total(tax)");
    edit["dryRun"] = true.into();
    project.write(".pillion/project.json", r#"{ "generated": ["gen"] }"#);
    assert_has(&project.ok("replace_text", edit.clone()), " gen/main.py:2 total()");
    assert_has(&project.ok("references", json!({ "symbol": "total" })), "gen/main.py");

    project.write(".pillion/project.json", r#"{ "note": "x" }"#);
    let reply = project.ok("replace_text", edit);
    assert_has(first_line(&reply), "1 new error, partly checked");
    assert_has(&reply, " gen/main.py:2 total()");
    assert_has(&reply, ".pillion/project.json:1: unknown field `note`");
}

#[test]
fn a_dependent_that_no_server_reads_is_named() {
    require!("typescript-language-server");
    let project = project(
        r#"
        //- tsconfig.json
        {}
        //- words.ts
        export function label() { return "x"; }
        //- Page.astro
        ---
        import { label } from "./words";
        ---
        {label()}
        "#,
        "",
    );
    let reply = project.ok("replace_text", replace("words.ts", "label()", "label(n: number)"));
    assert_has(first_line(&reply), "no new errors seen, partly checked");
    assert_has(&reply, "not checked: 1 file that it reaches (Page.astro)");
}

#[test]
fn a_caller_in_another_go_module_is_checked() {
    require!("go", "gopls");
    let project = project(
        "
        //- lib/go.mod
        module lib

        go 1.21
        //- lib/lib.go
        package lib

        func Rate() int { return 1 }
        //- app/go.mod
        module app

        go 1.21

        require lib v0.0.0

        replace lib => ../lib
        //- app/main.go
        package main

        import \"lib\"

        func main() { lib.Rate() }
        ",
        "",
    );
    assert_has(&project.ok("replace_text", replace("lib/lib.go", "Rate()", "Rate(n int)")), " app/main.go:5 ");
}

#[test]
fn what_one_call_does_not_get_to_arrives_with_a_later_reply() {
    require!("pyright-langserver");
    let project = project("//- shape.py\ndef area(side: int = 0) -> int: return side", "");
    // More than one call opens. The old error in each of the last two must not be taken for the edit's.
    (0..210).for_each(|number| project.write(&format!("a{number:03}.py"), "from shape import area\narea(1)\n"));
    project.write("y.py", "from shape import area\narea(1, 2)\n");
    project.write("z.py", "from shape import area\narea()\nmissing\n");

    let reply = project.ok("replace_text", replace("shape.py", "side: int = 0", "side: int"));
    assert_has(first_line(&reply), "no new errors seen, partly checked: 13 files not checked yet");
    let mut told = String::new();
    eventually("the rest of the check", || {
        let reply = project.ok("find", json!({ "query": "area" }));
        told += &reply;
        (reply.contains("notice: the edit r2") && !reply.contains("goes on")).then_some(())
    });
    assert_has(&told, "has 1 new error in ");
    assert_has(&told, " z.py:2 area()");
    assert_lacks(&told, "y.py");
    assert_lacks(&project.ok("find", json!({ "query": "area" })), "notice");
}

#[test]
fn a_warning_that_was_removed_under_an_error_is_new_when_it_is_written_again() {
    require!("go", "gopls");
    let project = project("//- go.mod\nmodule shapes\ngo 1.21", "");
    project.write("a.go", "package shapes\n\nfunc Same(n int) int {\n\tn = n\n\treturn n + 1\n}\n");
    project.ok("replace_text", replace("a.go", "\tn = n\n\treturn n + 1", "\treturn n + missing"));
    project.ok("replace_text", replace("a.go", "missing", "1"));
    assert_has(&project.ok("replace_text", replace("a.go", "\treturn", "\tn = n\n\treturn")), "1 new warning");
}

#[test]
fn data_that_an_edit_makes_invalid_is_an_error() {
    let project = Project::new(
        r#"
        //- package.json
        { "name": "a" }
        //- tsconfig.json
        { "files": [] }
        //- look.ipynb
        { "cells": [{ "cell_type": "code", "source": ["x = 1"] }], "metadata": {} }
        //- Cargo.toml
        name = "a"
        //- ci.yml
        name: !Ref a
        ---
        other: b
        //- chart.yaml
        {{- if .on }}
        name: a
        {{- end }}
        "#,
    );
    let verdict = |path: &str, old: &str, new: &str| {
        project.ok("replace_text", json!({ "path": path, "oldText": old, "newText": new, "dryRun": true }))
    };
    let broken = [
        ("package.json", "\"a\"", "\"a\",", "invalid JSON: key must be a string\n package.json:1 "),
        ("tsconfig.json", "[]", "[", "invalid JSON: "),
        ("look.ipynb", "x = 1", "x = \"a\"", "invalid JSON: "),
        ("Cargo.toml", "\"a\"", "\"a\"\nname = 2", "invalid TOML: duplicate key\n Cargo.toml:2 "),
        (
            "ci.yml",
            "other: b",
            "other: b: c",
            "invalid YAML: mapping values are not allowed in this context\n ci.yml:3 ",
        ),
    ];
    for (path, old, new, error) in broken {
        let reply = verdict(path, old, new);
        assert_has(first_line(&reply), "new error");
        assert_has(&reply, error);
    }
    for (path, old, new) in
        [("tsconfig.json", "[]", "[], // none\n"), ("ci.yml", "b", "c"), ("chart.yaml", "a\n", "b\n")]
    {
        assert_lacks(&verdict(path, old, new), "new error");
    }
    assert_has(&verdict("package.json", "\"a\"", "\"b\""), "syntax only, by a JSON parser");
}

#[test]
fn a_test_that_go_would_not_build_is_an_error() {
    require!("gopls");
    let project = project(
        "//- go.mod\nmodule m\n//- m_test.go\npackage m\n\nimport \"testing\"\n\nfunc TestA(t *testing.T) {}",
        "",
    );
    let reply = project.ok("replace_text", replace("m_test.go", "(t ", "(n int, t "));
    assert_has(&reply, "wrong signature for TestA\n m_test.go:5 ");
    assert_has(first_line(&project.ok("replace_text", replace("m_test.go", "TestA", "Testify"))), "fixed 1 error");
}

#[test]
fn a_new_go_package_is_checked_at_once() {
    require!("gopls");
    let project = project("//- go.mod\nmodule m\n\ngo 1.21\n//- m.go\npackage m", "");
    let create = |path: String| json!({ "op": "create_file", "path": path, "newText": "package p\n\nvar A = b\n" });
    for (paths, verdict) in [
        (vec!["one/a.go".to_owned()], "1 new error"),
        (vec!["two/a_test.go".to_owned()], "1 new error"),
        ((0..10).map(|number| format!("many/p{number}/a.go")).collect(), "10 new errors"),
    ] {
        let reply = project.ok("apply", json!({ "edits": Vec::from_iter(paths.into_iter().map(create)) }));
        assert!(reply.lines().next().unwrap().contains(verdict), "{reply}");
    }
}
