//! Renames, moves and code actions, through language servers.

use serde_json::json;

use super::{assert_has, patient, replace, tree};
use crate::harness::Project;
use crate::harness::editor::Editor;
use crate::harness::scripted::Scripted;

const GO: &str = "
    //- go.mod
    module shop

    go 1.21
    //- cart/cart.go
    package cart

    // Total adds up.
    func Total(prices []int) int {
    \treturn len(prices)
    }

    func Taken() {}
    //- main.go
    package main

    import \"shop/cart\"

    func main() {
    \tprintln(\"😀\", cart.Total(nil), cart.Total(nil))
    }
";

#[test]
fn a_rename_as_the_very_first_call_changes_every_file() {
    require!("gopls");
    let project = patient(GO);
    let before = tree(&project);
    let reply = project.ok("rename", json!({ "symbol": "Total", "newName": "Sum" }));
    assert_has(&reply, &["r1 → r2: 2 files; no new errors", "checked: gopls"]);
    assert_has(&project.read("main.go"), &["cart.Sum(nil), cart.Sum(nil)"]);
    assert_has(&project.err("rename", json!({ "symbol": "Sum", "newName": "Taken" })), &["gopls", "Taken"]);

    let edits = json!([replace("main.go", "\"😀\", ", ""), { "op": "rename", "symbol": "Sum", "newName": "Count" }]);
    assert_has(
        &project.ok("apply", json!({ "edits": edits })),
        &["no new errors", "println(cart.Count(nil), cart.Count(nil))"],
    );
    project.ok("revert", json!({ "checkpointId": "r1" }));
    assert_eq!(tree(&project), before);
}

#[test]
fn a_rename_reaches_a_macros_body_and_keeps_old_errors_old() {
    require!("cargo", "rust-analyzer");
    let project = patient(
        "
        //- Cargo.toml
        [package]
        name = \"shop\"
        edition = \"2021\"
        //- src/lib.rs
        fn total() -> u8 { 0 }
        macro_rules! twice {
            () => { total() * 2 };
        }
        pub fn double() -> u8 { twice!() }
        fn spare() {}
        ",
    );
    let reply = project.ok("rename", json!({ "symbol": "total", "newName": "sum" }));
    assert_has(&reply, &["1 file; no new errors\n", "matched by scope, in a macro: src/lib.rs:3"]);
    assert_has(&project.read("src/lib.rs"), &["{ sum() * 2 }"]);
    // The compiler's warning that it is never used holds the name.
    let reply = project.ok("rename", json!({ "symbol": "spare", "newName": "unused" }));
    assert_has(&reply, &["1 file; no new errors\n"]);
}

#[test]
fn an_edit_does_not_ignore_the_package_that_it_names() {
    let project = Project::new("//- a.go\npackage shop\n\nfunc Total() {}\n");
    assert_has(&project.err("delete_symbol", json!({ "symbol": "legacy.Total" })), &["Nearest: a.go::Total"]);
    project.ok("delete_symbol", json!({ "symbol": "shop.Total" }));
    assert_eq!(project.read("a.go").trim(), "package shop");
}

#[test]
fn a_changed_signature_names_its_callers_and_one_apply_mends_them() {
    require!("gopls");
    let project = patient(GO);
    let broken = project.ok("replace_text", replace("cart/cart.go", "[]int)", "[]int, tax int)"));
    assert_has(&broken, &["new errors", "main.go:6"]);
    let mend = json!({ "path": "main.go", "oldText": "Total(nil)", "newText": "Total(nil, 0)", "all": true });
    assert_has(&project.ok("apply", json!({ "edits": [mend] })), &["no new errors; fixed 2 errors"]);
    assert_has(
        &project.ok("delete_symbol", json!({ "symbol": "Total", "dryRun": true })),
        &["Total still has", "main.go"],
    );
}

#[test]
fn a_code_action_is_listed_and_applied_by_title() {
    require!("gopls");
    let project = patient(GO);
    project.write("cart/name.go", "package cart\n\nfunc Name() string {\n\treturn strings.ToUpper(\"a\")\n}\n");
    let at = json!({ "path": "cart/name.go", "line": 4 });
    assert_has(&project.ok("code_action", at.clone()), &["Add import"]);
    assert_has(&project.err("code_action", super::with(at.clone(), json!({ "title": "paint it" }))), &["Add import"]);
    assert_has(&project.ok("code_action", super::with(at, json!({ "title": "add import" }))), &["fixed 1 error"]);
    assert_has(&project.read("cart/name.go"), &["import \"strings\""]);
}

#[test]
fn a_rename_reaches_the_uses_outside_the_servers_project() {
    require!("pyright-langserver");
    let project = patient(
        "
        //- pyrightconfig.json
        { \"include\": [\"src\"] }
        //- src/shop.py
        def total():
            return 1
        //- src/use.py
        from shop import total

        print(total())
        //- tests/test_shop.py
        from shop import total

        def test_it():
            assert total() == 1

        later = total
        ",
    );
    let reply = project.ok("rename", json!({ "symbol": "total", "newName": "amount" }));
    assert_eq!(project.read("src/use.py"), "from shop import amount\n\nprint(amount())\n");
    assert_has(&reply, &["3 files; no new errors\n"]);
    assert_has(&project.read("tests/test_shop.py"), &["import amount\n", "assert amount() == 1", "later = amount"]);
}

#[test]
fn imports_follow_a_moved_file() {
    require!("typescript-language-server");
    let project = patient(
        "
        //- tsconfig.json
        { \"compilerOptions\": { \"strict\": true } }
        //- rate.ts
        export const rate = 2;
        //- tax.ts
        import { rate } from './rate';
        export const tax = rate;
        //- main.ts
        import { tax } from './tax';
        export const due = tax;
        ",
    );
    let reply = project.ok("move_file", json!({ "path": "tax.ts", "newPath": "lib/tax.ts" }));
    assert_has(&reply, &["no new errors", "moved tax.ts → lib/tax.ts"]);
    assert_has(&project.read("main.ts"), &["'./lib/tax'"]);
    assert_has(&project.read("lib/tax.ts"), &["'../rate'"]);
}

#[test]
fn unsorted_edits_and_a_file_rename_among_them_apply_and_revert() {
    require!("node");
    let edits = "[[1, 13], [0, 4], [1, 11]].map(([line, character]) =>
        ({ range: { start: { line, character }, end: { line, character: character + 1 } }, newText: newName }))";
    let as_changes = format!("({{ changes: {{ [uri]: {edits} }} }})");
    let with_move = format!(
        "({{ documentChanges: [{{ kind: 'rename', oldUri: uri, newUri: uri.replace('f.py', 'g.py') }},
            {{ textDocument: {{ uri: uri.replace('f.py', 'g.py'), version: null }}, edits: {edits} }}] }})"
    );
    for (answer, path) in [(as_changes, "f.py"), (with_move, "g.py")] {
        let project = Project::new("//- f.py\ndef f(x):\n    return f(f(x))");
        let script =
            format!("server.handlers['textDocument/rename'] = ({{ textDocument: {{ uri }}, newName }}) => {answer};");
        let server = Scripted::new(&project, &script);
        let editor = Editor::start(&project, &server.command());
        editor.open("f.py");
        let before = tree(&project);
        project.ok("rename", json!({ "symbol": "f", "newName": "grow" }));
        assert_eq!(project.read(path), "def grow(x):\n    return grow(grow(x))\n");
        project.ok("revert", json!({ "checkpointId": "r1" }));
        assert_eq!(tree(&project), before);
    }
}

#[test]
fn without_a_server_a_rename_is_refused() {
    let project = Project::new(GO);
    let before = tree(&project);
    assert_has(&project.err("rename", json!({ "symbol": "Total", "newName": "Sum" })), &["exact or not made"]);
    assert_has(&project.err("rename", json!({ "symbol": "Total", "newName": "cart.Sum" })), &["not a name"]);
    assert_eq!(tree(&project), before);
}
