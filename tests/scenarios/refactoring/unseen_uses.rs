//! What no compiler notices: code that runs at import, names that are found at run time, and comments.

use serde_json::{Value, json};

use super::assert_refused;
use crate::edits::{assert_has, patient};
use crate::harness::Project;

#[track_caller]
fn assert_cautions(project: &Project, tool: &str, arguments: Value, caution: &str) {
    let reply = project.ok(tool, arguments);
    assert!(reply.lines().next().unwrap().contains(caution), "{reply}");
}

#[test]
fn a_move_keeps_or_names_what_runs_as_a_file_loads() {
    let project = Project::new(
        "
        //- a.js
        import './polyfill.js';
        export const R = new Map();
        R.set('a', 1);
        export function f() { return globalThis.P; }
        //- b.py
        import json  # pinned
        from web import app
        L = [1]
        T = len(L)
        L.append(3)

        @app.route('/')
        def hello(): pass

        def dump(): return json.dumps(1)
        ",
    );
    let to = |symbol: &str, path: &str| json!({ "symbol": symbol, "newPath": path });
    assert_refused(&project, "move_symbol", to("a.js::R", "n.js"), &["`R` is changed", "a.js:3"]);
    assert_refused(&project, "move_symbol", to("b.py::T", "n.py"), &["`L` is changed", "b.py:5"]);
    assert_cautions(&project, "move_symbol", to("a.js::f", "n.js"), "n.js does not load ./polyfill.js");
    assert_cautions(&project, "move_symbol", to("b.py::hello", "n.py"), "decorator runs only where n.py is imported");
    assert_cautions(&project, "move_symbol", to("b.py::dump", "o.py"), "dropped 1 comment line");
}

#[test]
fn a_rewrite_or_a_deletion_says_what_goes_with_it() {
    let project = Project::new("//- a.py\nhandle = start()\nold(1,  # one\n    2)");
    assert_cautions(&project, "rewrite", json!({ "syntax": "old($A, $B)", "newText": "$A * $B" }), "dropped 1 comment");
    assert_cautions(&project, "delete_symbol", json!({ "symbol": "handle", "safe": true }), "no longer runs");
}

#[test]
fn go_finds_some_methods_and_fields_by_name() {
    require!("gopls");
    let project = patient(
        "//- go.mod\nmodule m\n\ngo 1.22\n//- a.go\npackage m\n\nimport \"encoding/json\"\n\ntype P struct{ Name string }\n
func (p P) String() string { b, _ := json.Marshal(p); return string(b) }",
    );
    assert_refused(&project, "rename", json!({ "symbol": "P.String", "newName": "Text" }), &["by that name"]);
    assert_refused(&project, "delete_symbol", json!({ "symbol": "P.String", "safe": true }), &["by its name"]);
    let change = json!({ "symbol": "P.String", "parameters": ["n int"], "argument": "0" });
    assert_refused(&project, "change_signature", change, &["the language calls it"]);
    assert_cautions(&project, "rename", json!({ "symbol": "P.Name", "newName": "Title" }), "encoded data");
}

#[test]
fn python_binds_some_names_at_run_time() {
    require!("pyright-langserver");
    let project = patient(
        "
        //- a.py
        from dataclasses import dataclass, replace
        @dataclass
        class P:
            width: int
        wide = replace(P(1), width=5)
        def greet(name): return '{name}'.format(**locals())
        def f(a, **kw): return a, kw
        f(1, b=2)
        ",
    );
    assert_refused(&project, "rename", json!({ "symbol": "a.py::name@6", "newName": "who" }), &["`locals()`"]);
    assert_has(&project.ok("rename", json!({ "symbol": "P.width", "newName": "size" })), &["incomplete", "width=5"]);
    let change = json!({ "symbol": "f", "parameters": ["a", "b=0", "kw"] });
    assert_has(&project.call("change_signature", change).text, &["a.py:8"]);
}

#[test]
fn go_asserts_interfaces_and_reads_tags_at_run_time() {
    require!("gopls");
    let project = patient(
        r#"
        //- go.mod
        module m

        go 1.22
        //- a.go
        package m

        type Closer interface{ Shut() }
        type Conn struct {
            Age  int    `json:",omitempty"`
            City string `db:"city"`
            Zip  string `json:"zip"`
        }

        func (Conn) Shut()         {}
        func (Conn) Is(error) bool { return true }
        func (Conn) Timeout() bool { return true }
        "#,
    );
    let rename = |symbol: &str| json!({ "symbol": symbol, "newName": "Other", "dryRun": true });
    assert_cautions(&project, "rename", rename("Conn.Shut"), "no longer implements Closer.Shut");
    assert_cautions(&project, "rename", rename("Conn.Is"), "may look for Is");
    assert_cautions(&project, "rename", rename("Conn.Age"), "encoded data");
    assert_cautions(&project, "rename", rename("Conn.City"), "encoded data");
    assert!(!project.ok("rename", rename("Conn.Zip")).contains("encoded data"));
    assert_cautions(
        &project,
        "delete_symbol",
        json!({ "symbol": "Conn.Timeout", "safe": true }),
        "may look for Timeout",
    );
}

#[test]
fn javascript_constructs_and_loads_where_no_server_looks() {
    require!("typescript-language-server");
    let cart = "class Cart {\n  constructor(price, discount) {}\n}\nmodule.exports = { Cart }";
    let project =
        patient(&format!("//- cart.js\n{cart}\n//- main.js\nconst {{ Cart }} = require('./cart')\nnew Cart(10, 1)"));
    project.ok("change_signature", json!({ "symbol": "Cart", "parameters": ["discount", "price"] }));
    assert_has(&project.read("main.js"), &["new Cart(1, 10)"]);

    for user in ["export * as Calc from './math.js'", "import('./math.js').then(({ add }) => add())"] {
        let project =
            patient(&format!("//- math.js\nexport function add() {{}}\nexport const k = 1\n//- user.js\n{user}"));
        project.ok("move_symbol", json!({ "symbols": ["add"], "newPath": "other.js" }));
        assert_has(&project.read("math.js"), &["export { add } from"]);
    }
}

#[test]
fn python_finds_classes_members_and_values_without_their_names() {
    require!("pyright-langserver");
    let project = patient(
        "
        //- a.py
        import enum
        class Status(enum.Enum):
            DONE = 'done'
        class Plugin:
            def __init_subclass__(cls): print(cls)
            def __call__(self, one, other): return getattr(self, f'visit_{one}')
            def visit_number(self): pass
        class Csv(Plugin): pass
        debug = False
        //- b.py
        import a
        print(a.Status['DONE'])
        setattr(a, 'debug', True)
        ",
    );
    let delete = |symbol: &str| json!({ "symbol": symbol, "dryRun": true });
    let rename = |symbol: &str| json!({ "symbol": symbol, "newName": "other", "dryRun": true });
    assert_cautions(&project, "delete_symbol", delete("DONE"), "by its value");
    assert_cautions(&project, "delete_symbol", delete("visit_number"), "made from \"visit_\"");
    assert_cautions(&project, "delete_symbol", delete("Csv"), "may have kept it");
    assert_cautions(&project, "rename", rename("DONE"), "may be incomplete");
    assert_cautions(&project, "rename", rename("debug"), "may be incomplete");
    assert!(!project.ok("unused", json!({})).contains("Csv"));
    let swap = json!({ "symbol": "__call__", "parameters": ["other", "one"], "dryRun": true });
    assert_cautions(&project, "change_signature", swap, "calls of its objects are left");
    assert_cautions(
        &project,
        "move_symbol",
        json!({ "symbols": ["Csv"], "newPath": "c.py" }),
        "only where c.py is imported",
    );
}

#[test]
fn a_nested_java_class_still_constructs_its_host_and_a_licence_moves_whole() {
    let project = Project::new(
        "//- src/p/Cart.java\n/* Licence */\npackage p;\n\npublic class Cart {\n    public Cart() {}\n
    public static class Builder {\n        Cart get() { return new Cart(); }\n    }\n}",
    );
    project.ok("move_symbol", json!({ "symbols": ["Builder"], "newPath": "src/p/Carts.java" }));
    assert_has(&project.read("src/p/Carts.java"), &["return new Cart();"]);
    let reply = project.ok("move_symbol", json!({ "symbols": ["Carts"], "newPath": "src/q/Carts.java" }));
    assert!(!reply.contains("dropped"), "{reply}");
}
