//! What `references` says: its kinds, its form, and what it admits to not knowing.

use insta::assert_snapshot;
use serde_json::json;

use super::{assert_has, assert_lacks, first_line, places, project};
use crate::harness::Project;
use crate::harness::editor::Editor;

const SHAPES: &str = r#"
    //- go.mod
    module example.com/shapes
    go 1.21
    //- shape.go
    package shapes

    import "strconv"

    type Shape interface {
        Area() int
    }

    type Square struct{ side int }

    func (s Square) Area() int { return squared(s.side) }

    func squared(n int) int { return n * n }

    func Describe(shape Shape) string {
        total := shape.Area()
        return strconv.Itoa(total + squared(2))
    }
    //- table.go
    package shapes

    var formulas = []func(int) int{squared}

    // squared is only named in this comment.
    func table() int {
        first := squared(1)
        return first + squared(3)
    }
"#;

fn ask(project: &Project, symbol: &str, kind: &str) -> String {
    project.ok("references", json!({ "symbol": symbol, "kind": kind }))
}

#[test]
fn every_kind_from_a_server() {
    require!("go", "gopls");
    let project = project(SHAPES, "");
    assert_snapshot!(ask(&project, "squared", "all"), @r"
    5 uses of squared in 2 files [exact · gopls · complete]
    shape.go
    11: func (s Square) Area() int { return squared(s.side) }
    17 in Describe: return strconv.Itoa(total + squared(2))
    table.go
    3: var formulas = []func(int) int{squared}
    7 in table: first := squared(1)
     8: return first + squared(3)
    ");
    assert_snapshot!(ask(&project, "squared", "callers"), @r"
    4 calls of squared in 2 files [exact · gopls · complete]
    shape.go
    11: func (s Square) Area() int { return squared(s.side) }
    17 in Describe: return strconv.Itoa(total + squared(2))
    table.go
    7 in table: first := squared(1)
     8: return first + squared(3)
    not calls: 1 other use (kind=all lists them)
    ");
    assert_snapshot!(ask(&project, "Describe", "callees"), @r"
    2 callees of Describe [exact · gopls · complete]
    shape.go
    6 in Shape.Area: Area() int
    13: func squared(n int) int { return n * n }
    outside the workspace: Itoa
    ");
    assert_snapshot!(ask(&project, "Shape", "implementations"), @r"
    1 implementation of Shape [exact · gopls · complete]
    shape.go
    9: type Square struct{ side int }
    ");
    assert_snapshot!(ask(&project, "table.go::squared", "definition"), @r"
    1 definition of squared [exact · gopls · complete]
    shape.go
    13: func squared(n int) int { return n * n }
    ");
    assert_snapshot!(ask(&project, "table.go::first", "all"), @r"
    2 uses of first [exact · gopls · complete]
    table.go
    7 in table: first := squared(1)
     8: return first + squared(3)
    ");
    assert_has(&ask(&project, "shape.go::strconv.Itoa", "definition"), "outside the workspace: ");
}

#[test]
fn every_kind_with_no_server() {
    let project = Project::new(SHAPES);
    assert_snapshot!(ask(&project, "squared", "all"), @r"
    5 uses of squared in 2 files [structural · tree-sitter · may be incomplete]
    shape.go
    11: func (s Square) Area() int { return squared(s.side) }
    17 in Describe: return strconv.Itoa(total + squared(2))
    table.go
    3: var formulas = []func(int) int{squared}
    7 in table: first := squared(1)
     8: return first + squared(3)
    no server answered: no language server runs (PILLION_SERVERS=0)
    ");
    assert_snapshot!(ask(&project, "squared", "callers"), @r"
    4 calls of squared in 2 files [structural · tree-sitter · may be incomplete]
    shape.go
    11: func (s Square) Area() int { return squared(s.side) }
    17 in Describe: return strconv.Itoa(total + squared(2))
    table.go
    7 in table: first := squared(1)
     8: return first + squared(3)
    no server answered: no language server runs (PILLION_SERVERS=0)
    not calls: 1 other use (kind=all lists them)
    ");
    assert_snapshot!(ask(&project, "Describe", "callees"), @r"
    2 callees of Describe [structural · tree-sitter · may be incomplete]
    shape.go
    6 in Shape.Area: Area() int
    13: func squared(n int) int { return n * n }
    no server answered: no language server runs (PILLION_SERVERS=0)
    ");
    assert_snapshot!(ask(&project, "Shape", "implementations"), @r"
    1 implementation of Shape [structural · tree-sitter · may be incomplete]
    shape.go
    9: type Square struct{ side int }
    no server answered: no language server runs (PILLION_SERVERS=0)
    ");
    assert_snapshot!(ask(&project, "table.go::squared", "definition"), @r"
    1 definition of squared [structural · tree-sitter · complete]
    shape.go
    13: func squared(n int) int { return n * n }
    no server answered: no language server runs (PILLION_SERVERS=0)
    ");
    assert_has(&project.err("references", json!({ "symbol": "sqared" })), "Nearest: shape.go::squared");
}

#[test]
fn a_long_list_is_paged_with_its_true_total() {
    let project = Project::new("//- a.py\ndef often(): pass");
    project.write("b.py", format!("from a import often\n{}", "often()\n".repeat(600)));
    let mut page = project.call("references", json!({ "symbol": "often", "kind": "callers" }));
    assert_has(first_line(&page.text), "600 calls of often");
    let mut listed = places(&page.data["uses"]["items"]);
    while let Some(handle) = page.data["uses"]["continue"].as_str() {
        page = project.call("references", json!({ "continue": handle }));
        listed.extend(places(&page.data["uses"]["items"]));
    }
    assert_eq!(listed, (2..=601).map(|line| format!("b.py:{line}")).collect::<Vec<_>>());
}

#[test]
fn uses_outside_the_servers_project_are_named() {
    require!("pyright-langserver");
    let project = project(
        r#"
        //- pyrightconfig.json
        { "include": ["app"] }
        //- app/shape.py
        def area(side): return side * side
        //- app/use.py
        from app.shape import area
        area(1)
        //- tests/test_shape.py
        from app import shape
        def test_area(): assert shape.area(2) == 4
        //- tests/test_other.py
        def area(): return 0
        area()
        "#,
        "",
    );
    assert_snapshot!(ask(&project, "app/shape.py::area", "all"), @r"
    2 uses of area, and likely 1 more [exact · pyright · may be incomplete]
    app/use.py
    1: from app.shape import area
    2: area(1)
    1 likely use that the server could not see:
     tests/test_shape.py:2 def test_area(): assert shape.area(2) == 4
    ");
    let renamed = project.ok("rename", json!({ "symbol": "app/shape.py::area", "newName": "surface" }));
    assert_has(&renamed, "tests/test_shape.py");
    assert_has(&project.read("tests/test_shape.py"), "shape.surface(2)");
    assert_lacks(&renamed, "test_other.py");
}

#[test]
fn uses_under_other_build_tags_are_named() {
    require!("go", "gopls");
    let project = project(SHAPES, "");
    project.write("extra.go", "//go:build extra\n\npackage shapes\n\nvar extra = squared(5)\n");
    let reply = ask(&project, "squared", "callers");
    assert_has(first_line(&reply), "and likely 1 more [exact · gopls · may be incomplete]");
    assert_has(&reply, " extra.go:5 var extra = squared(5)");
}

#[test]
fn text_that_is_unsaved_in_an_editor_on_another_server_counts() {
    require!("go", "gopls");
    let project = project(SHAPES, "");
    let editor = Editor::own(&project);
    editor.open("table.go");
    editor.append("table.go", "\nvar typed = squared(4)\n");
    let reply = ask(&project, "squared", "callers");
    assert_has(&reply, "table.go (unsaved");
    assert_has(&reply, "var typed = squared(4)");
    editor.close("table.go");
    assert_lacks(&ask(&project, "squared", "callers"), "typed");
}

#[test]
fn files_as_people_save_them_give_the_same_answer() {
    require!("pyright-langserver");
    let project = project("//- shape.py\ndef area(side): return side", "");
    let source = "import shape; print('é', shape.area(1))\r\n";
    project.write("marked.py", format!("\u{feff}{source}"));
    project.write("latin.py", source.chars().map(|character| character as u8).collect::<Vec<_>>());
    let reply = project.call("references", json!({ "symbol": "area" }));
    assert_has(first_line(&reply.text), "2 uses of area in 2 files [exact · pyright · complete]");
    project.ok("rename", json!({ "symbol": "area", "newName": "size" }));
    assert_eq!(project.read("marked.py"), format!("\u{feff}{}", source.replace("area", "size")));
    assert_eq!(std::fs::read(project.path("latin.py")).unwrap(), b"import shape; print('\xe9', shape.size(1))\r\n");
}

#[test]
fn a_use_in_any_text_is_named_and_a_word_in_a_sentence_is_not() {
    require!("pyright-langserver");
    let project = project(
        r#"
        //- shape.py
        def area(side):
            """The area.

            >>> area(2)
            """
        //- page.jinja
        <b>{{ area(side) }}</b>
        //- pyproject.toml
        [project.scripts]
        measure = "shape:area"
        //- test_shape.py
        from unittest import mock
        mock.patch("shape.area")
        print("an area of doubt", "other.area")
        //- README.md
        Any area will do.
        Call `area` for it.
        //- uv.lock
        name = "area"
        "#,
        "",
    );
    let reply = project.call("references", json!({ "symbol": "area" }));
    assert_has(first_line(&reply.text), "0 uses of area, and up to 5 more [exact · pyright · may be incomplete]");
    let expected = ["README.md:2", "page.jinja:1", "pyproject.toml:2", "shape.py:4", "test_shape.py:2"];
    assert_eq!(places(&reply.data["unseen"]["uses"]), expected);

    let renamed = project.ok("rename", json!({ "symbol": "area", "newName": "size", "dryRun": true }));
    assert_has(first_line(&renamed), "1 file; no new errors; may be incomplete");
    assert_has(&renamed, " page.jinja:1? ");
    assert_has(&project.ok("delete_symbol", json!({ "symbol": "area" })), "area may still have 4 uses");
}

#[test]
fn uses_in_embedded_code_are_found_and_edited() {
    require!("typescript-language-server", "pyright-langserver");
    let project = project(
        r#"
        //- tsconfig.json
        {}
        //- words.ts
        export function label() { return "x"; }
        //- C.astro
        ---
        import { label } from "./words";
        const all = { label };
        ---
        <p title={label()}>label</p>
        //- D.mdx
        import { label } from "./words"

        A label: {label()}
        //- shape.py
        def area(n): return n
        //- bin/tool
        #!/usr/bin/env python3
        from shape import area
        area(1)
        //- look.ipynb
        { "cells": [{ "cell_type": "code", "source": "from shape import area\narea(2)" }], "metadata": {} }
        "#,
        "",
    );
    assert_has(first_line(&ask(&project, "label", "all")), "and likely 5 more");
    let parameter = |symbol| json!({ "op": "add_parameter", "symbol": symbol, "newText": "unit", "argument": "\"m\"" });
    let rename = |symbol, name| json!({ "op": "rename", "symbol": symbol, "newName": name });
    let edits = json!([parameter("label"), parameter("area"), rename("label", "caption"), rename("area", "size")]);
    project.ok("apply", json!({ "edits": edits }));
    assert_has(&project.read("C.astro"), "{ label: caption };\n---\n<p title={caption(\"m\")}>label</p>");
    assert_has(&project.read("D.mdx"), "{ caption } from \"./words\"\n\nA label: {caption(\"m\")}");
    assert_has(&project.read("bin/tool"), "import size\nsize(1, \"m\")");
    assert_has(&project.read("look.ipynb"), r#""from shape import size\nsize(2, \"m\")""#);
}

#[test]
fn a_file_that_is_being_typed_in_keeps_its_uses() {
    let project = Project::new("//- shape.py\ndef area(): ...\n//- use.py\nfrom shape import area\narea()");
    let editor = Editor::own(&project);
    editor.open("use.py");
    std::thread::scope(|threads| {
        let typist = threads.spawn(|| (0..300).for_each(|_| editor.append("use.py", "#")));
        while !typist.is_finished() {
            assert_has(&project.ok("references", json!({ "symbol": "shape.py::area" })), "2: area()");
        }
    });
}
