//! A rename is right, by the judgement of the language's own tools, or it is refused.

use serde_json::json;

use super::{assert_has, patient, replace, tree};
use crate::harness::Project;
use crate::harness::project::Run;

const TSCONFIG: &str = r#"{ "compilerOptions": { "strict": true, "module": "esnext", "moduleResolution": "bundler",
    "target": "es2022", "noEmit": true, "types": [] }, "include": ["src"] }"#;

fn typescript(fixture: &str) -> Project {
    let project = patient(fixture);
    project.write("tsconfig.json", TSCONFIG);
    project.write("package.json", "{}");
    project
}

#[track_caller]
fn rename(project: &Project, symbol: &str, name: &str) -> String {
    project.ok("rename", json!({ "symbol": symbol, "newName": name }))
}

#[track_caller]
fn assert_refused(project: &Project, symbol: &str, name: &str, reasons: &[&str]) {
    let before = tree(project);
    assert_has(&project.err("rename", json!({ "symbol": symbol, "newName": name })), reasons);
    assert_eq!(tree(project), before);
}

#[track_caller]
fn output(project: &Project, command: &[&str]) -> String {
    let run = Run::of(project.program(command[0]).args(&command[1..]), "");
    assert_eq!(run.code, 0, "{run:?}");
    run.stdout
}

#[test]
fn a_name_is_followed_through_every_form_of_export() {
    require!("typescript-language-server", "tsc");
    let project = typescript(
        r#"
        //- src/a.ts
        export function barrel() { return 1; }
        function listed() { return 1; }
        function aliased() { return 1; }
        export { listed, aliased as outward };
        export default function main() { return 1; }
        export interface Shape { n: number }
        //- src/index.ts
        export { barrel, default as main } from "./a";
        export type { Shape } from "./a";
        //- src/use.ts
        import { barrel, main, type Shape } from "./index";
        import * as all from "./index";
        import { listed, outward } from "./a";
        export const table = { barrel, sum: listed() + outward() + main() + all.barrel() };
        export const shape: Shape = { n: table.barrel() };
        "#,
    );
    for name in ["barrel", "listed", "aliased", "main", "Shape"] {
        assert_has(&rename(&project, &format!("src/a.ts::{name}"), &format!("{name}2")), &["; no new errors\n"]);
    }
    output(&project, &["tsc", "-p", "."]);
    assert_has(&project.read("src/a.ts"), &["export { listed2, aliased2 as outward };", "function main2()"]);
    assert_has(&project.read("src/index.ts"), &["{ barrel2, default as main }", "type { Shape2 }"]);
    let uses =
        ["{ barrel2, main, type Shape2 }", "{ barrel: barrel2, sum: listed2() + outward() + main() + all.barrel2() }"];
    assert_has(&project.read("src/use.ts"), &uses);
}

#[test]
fn a_commonjs_program_still_runs() {
    require!("typescript-language-server", "node");
    let project = typescript(
        r#"
        //- cjs/a.js
        function one() { return 1; }
        module.exports = { one };
        //- cjs/b.js
        function ten() { return 10; }
        exports.ten = ten;
        exports.hundred = function () { return 100; };
        //- cjs/use.js
        const { one } = require("./a");
        const a = require("./a");
        const { ten, hundred } = require("./b");
        const b = require("./b");
        console.log(one() + a.one() + ten() + b.ten() + hundred() + b.hundred());
        "#,
    );
    assert_has(&rename(&project, "cjs/a.js::one", "uno"), &["still exported as one: cjs/a.js:2"]);
    rename(&project, "cjs/b.js::ten", "diez");
    rename(&project, "cjs/b.js::hundred", "cien");
    assert_eq!(output(&project, &["node", "cjs/use.js"]), "222\n");
    assert_has(&project.read("cjs/b.js"), &["function diez()", "exports.cien ="]);
}

#[test]
fn a_python_package_keeps_its_exports_and_overrides() {
    require!("pyright-langserver", "python3");
    let project = patient(
        r#"
        //- pyrightconfig.json
        { "include": ["shop"] }
        //- shop/__init__.py
        from .cart import Cart, total

        __all__ = ["Cart", "total"]
        //- shop/cart.py
        __all__ = ("Cart", "total")

        def total(): return 1

        class Cart:
            def size(self): return 0
            def show(self): return self.size()
        //- outer.py
        from shop import Cart, total

        __all__ = ["Big", "total"]

        class Big(Cart):
            def size(self): return 10
        //- main.py
        from outer import *

        later = total
        print(later() + Big().show())
        "#,
    );
    rename(&project, "shop/cart.py::total", "amount");
    rename(&project, "Cart.size", "length");
    assert_eq!(output(&project, &["python3", "-B", "main.py"]), "11\n");
    assert_has(&project.read("outer.py"), &["\"Big\", \"amount\"", "def length"]);
}

#[test]
fn annotations_in_a_class_inside_a_function_are_renamed() {
    require!("pyright-langserver", "python3");
    let project = patient(
        r#"
        //- kinds.py
        class Money: pass
        //- make.py
        import typing
        from dataclasses import dataclass

        import kinds
        from kinds import Money

        def make():
            @dataclass
            class Bill:
                due: Money
                paid: "Money"
                tip: typing.Optional[kinds.Money] = None

                def add(self, more: Money) -> list[Money]:
                    return [more]

            class Row(typing.NamedTuple):
                cell: Money

            return typing.get_type_hints(Bill)

        print(len(make()))
        "#,
    );
    assert_has(&rename(&project, "Money", "Cash"), &["; no new errors\n"]);
    assert!(!project.read("make.py").contains("Money"));
    assert_eq!(output(&project, &["python3", "-B", "make.py"]), "3\n");
}

#[test]
fn a_name_that_would_capture_or_be_captured_is_refused() {
    require!("pyright-langserver");
    let project = patient(
        "
        //- m.py
        import threading

        def uno():
            return 1

        def total(step):
            return uno() + step()

        def count(items):
            return len(items)

        class Base:
            def run(self): return 1
            def __len__(self): return 0

        class Worker(threading.Thread):
            def run(self): pass
        //- n.py
        from m import Base

        class Child(Base):
            def walk(self): return 2
        ",
    );
    assert_refused(&project, "uno", "step", &["another `step` would capture", " m.py:7 return uno() + step()"]);
    assert_refused(&project, "uno", "len", &["would capture this use of another `len`", " m.py:10 "]);
    assert_refused(&project, "uno", "total", &["`total` is already declared, at m.py:6"]);
    assert_refused(&project, "Base.run", "walk", &["Child.walk, at n.py:4"]);
    assert_refused(&project, "Child.walk", "run", &["Base.run, at m.py:13"]);
    assert_refused(&project, "Base.__len__", "size", &["__len__"]);
    assert_refused(&project, "Worker.run", "work", &["overrides a library's `run`"]);
    assert_refused(&project, "uno", "class", &["not renamed"]);
    // The name is in the file, but in another scope.
    assert_has(&rename(&project, "uno", "items"), &["; no new errors\n"]);
}

#[test]
fn typescript_is_refused_a_captured_name_and_a_broken_shape() {
    require!("typescript-language-server");
    let project = typescript(
        "
        //- src/a.ts
        export function one() { return 1; }
        export function sum(next: () => number) { return one() + next(); }
        export class Square { area() { return 4; } }
        //- src/b.ts
        import { Square } from './a';
        export const shape: { area(): number } = new Square();
        ",
    );
    assert_refused(&project, "one", "next", &["would capture", " src/a.ts:2 "]);
    assert_refused(&project, "Square.area", "surface", &["it would cause 1 error", " src/b.ts:2 "]);
}

#[test]
fn a_stub_and_its_module_are_renamed_together() {
    require!("typescript-language-server", "pyright-langserver", "tsc");
    let project = typescript(
        r#"
        //- src/old.js
        export function fee(n) { return n; }
        //- src/old.d.ts
        export declare function fee(n: number): number;
        //- src/user.ts
        import { fee } from "./old";
        export const due = fee(2);
        //- rate.py
        def toll(n): return n
        //- rate.pyi
        def toll(n: int) -> int: ...
        //- trip.py
        from rate import toll
        toll(1)
        "#,
    );
    let uses = project.ok("references", json!({ "symbol": "src/old.js::fee" }));
    assert_has(&uses, &["2 uses of fee [exact", "src/user.ts\n1:", "also declared at src/old.d.ts:1"]);
    let steps = [
        ("src/old.js::fee", "cost"),
        ("src/old.d.ts::cost", "price"),
        ("rate.py::toll", "fare"),
        ("rate.pyi::fare", "due"),
    ];
    for (symbol, name) in steps {
        assert_has(&rename(&project, symbol, name), &["3 files; no new errors"]);
    }
    output(&project, &["tsc", "-p", "."]);
    assert_eq!(project.read("src/old.js"), "export function price(n) { return n; }\n");
    assert_eq!(project.read("rate.py"), "def due(n): return n\n");
}

#[cfg(unix)]
#[test]
fn another_package_is_reached_through_built_declarations() {
    require!("typescript-language-server");
    let project = patient(
        r#"
        //- .gitignore
        node_modules
        dist
        //- package.json
        { "workspaces": ["packages/*"] }
        //- packages/money/package.json
        { "name": "@x/money", "main": "dist/index.js", "types": "dist/index.d.ts" }
        //- packages/money/src/index.ts
        export function tax(n: number) { return n; }
        //- packages/money/dist/index.d.ts
        export declare function tax(n: number): number;
        //- packages/web/package.json
        { "name": "@x/web" }
        //- packages/web/src/page.ts
        import { tax } from "@x/money";
        export const due = tax(2);
        "#,
    );
    ["money", "web"].iter().for_each(|name| project.write(&format!("packages/{name}/tsconfig.json"), TSCONFIG));
    std::fs::create_dir_all(project.path("node_modules/@x")).unwrap();
    std::os::unix::fs::symlink("../../packages/money", project.path("node_modules/@x/money")).unwrap();
    project.commit("start");
    let source = "packages/money/src/index.ts";
    let symbol = json!({ "symbol": format!("{source}::tax"), "dryRun": true });
    assert_has(&project.ok("delete_symbol", symbol), &["tax still has 2 uses", "packages/web/src/page.ts\n1:"]);

    let reply = project.ok("replace_text", replace(source, "n: number", "n: number, rate: number"));
    assert_has(&reply, &["partly checked\n", "page.ts, which sees this through packages/money/dist/index.d.ts"]);

    assert_has(&rename(&project, &format!("{source}::tax"), "levy"), &["index.d.ts still declares tax"]);
    assert_has(&project.read("packages/web/src/page.ts"), &["{ levy }", "levy(2)"]);
    assert_has(&project.read("packages/money/dist/index.d.ts"), &["tax("]);
}

#[test]
fn the_variant_for_another_build_is_renamed_too() {
    require!("go", "gopls");
    let project = patient(
        "
        //- go.mod
        module shop

        go 1.21
        //- plain.go
        //go:build !extra

        package shop

        func rate() int { return 1 }
        //- extra.go
        //go:build extra

        package shop

        func rate() int { return 2 }

        var Twice = rate() * 2
        //- use.go
        package shop

        var Due = rate()
        ",
    );
    rename(&project, "plain.go::rate", "factor");
    output(&project, &["go", "vet", "-tags", "extra", "."]);
    output(&project, &["go", "vet", "."]);
}

#[test]
fn each_edit_of_a_call_is_planned_on_what_the_earlier_ones_left() {
    require!("pyright-langserver");
    let project = patient("//- a.py\ndef old(n):\n    return n\n\ndef new(n):\n    return n\n\nprint(new(1))");
    let apply = |edits| project.ok("apply", json!({ "edits": edits }));
    let (add_use, delete) =
        (replace("a.py", "new(1)", "old(new(2))"), json!({ "op": "delete_symbol", "symbol": "old" }));
    for edits in [json!([add_use, delete]), json!([delete, add_use])] {
        let reply = project.ok("apply", json!({ "edits": edits, "dryRun": true }));
        assert_has(&reply, &["old still has 1 use [exact · pyright · complete]\na.py\n4: print(old(new(2)))"]);
    }

    let rename = |from: &str, to: &str| json!({ "op": "rename", "symbol": from, "newName": to });
    let parameter = json!({ "op": "add_parameter", "symbol": "first", "newText": "m", "argument": "0" });
    assert_has(&apply(json!([add_use, rename("old", "first"), rename("new", "old"), parameter])), &["no new errors"]);
    assert_eq!(
        project.read("a.py"),
        "def first(n, m):\n    return n\n\ndef old(n):\n    return n\n\nprint(first(old(2), 0))\n"
    );

    let edits = json!([{ "op": "delete_symbol", "symbol": "first" }, replace("a.py", "first(old(2), 0)", "old(2)")]);
    assert_has(&apply(edits), &["no use of first remains"]);
}
