//! `unused`, and `delete_symbol` with `safe`.

use serde_json::json;

use super::{assert_files, assert_refused, clean, run};
use crate::edits::{assert_has, patient};
use crate::harness::Project;

#[test]
fn a_safe_deletion_waits_for_the_last_use_and_takes_the_imports_that_it_orphans() {
    require!("go", "gopls");
    let project = patient(
        "
        //- go.mod
        module shop

        go 1.21
        //- a.go
        package shop

        import (
        \t\"fmt\"
        \t\"os\"
        )

        func name() string { return os.DevNull }

        func Show() { fmt.Println(name()) }

        func Quit() { os.Exit(1) }
        ",
    );
    let safely = json!({ "symbol": "name", "safe": true });
    assert_refused(&project, "delete_symbol", safely, &["not deleted", "still has 1 use", "fmt.Println(name())"]);
    assert_has(&run(&project, &["delete", "name", "Show"]), &["; no new errors\n"]);
    assert_files(&project, "//- a.go\npackage shop\n\nimport (\n\t\"os\"\n)\n\nfunc Quit() { os.Exit(1) }");
    clean(&project, "delete_symbol", json!({ "symbol": "Quit" }));
    assert_files(&project, "//- a.go\npackage shop");
}

#[test]
fn an_import_stays_that_was_unused_before_or_that_something_else_needs() {
    let project = Project::new(
        "
        //- a.py
        import json, os, re
        from decimal import Decimal
        from enum import Enum

        def gone(): return json, re, Decimal, Enum
        def kept(price: 'Decimal'): pass
        //- b.py
        from a import Enum
        ",
    );
    let edits = [
        json!({ "op": "delete_symbol", "symbol": "gone" }),
        json!({ "op": "insert", "path": "a.py", "text": "re.purge()" }),
    ];
    project.ok("apply", json!({ "edits": edits }));
    assert_has(&project.read("a.py"), &["import os, re\nfrom decimal import Decimal\nfrom enum import Enum\n"]);
}

#[test]
fn unused_leaves_out_entry_points_public_api_and_whatever_may_be_used() {
    let project = Project::new(
        r#"
        //- py/shop/__init__.py
        from .cart import Cart
        //- py/shop/cart.py
        import app, threading
        class Cart:
            def api(self): return getattr(self, "_by_name")
            def _by_name(self): pass
            def _dead(self): return self._dead()
        class Worker(threading.Thread):
            def run(self): pass
        @app.route("/")
        def page(): return Worker()
        def tested(): pass
        //- py/test_cart.py
        from shop.cart import tested
        def test_it(): tested()
        //- ts/package.json
        { "name": "shop", "main": "dist/index.js" }
        //- ts/src/index.ts
        export * from "./api";
        //- ts/src/api.ts
        export function api() {}
        //- ts/src/old.ts
        export class Old { method() {} }
        //- go/go.mod
        module shop
        //- go/main.go
        package main
        type price int
        func (price) String() string { return "" }
        func main() { println(price(1)) }
        func Forgotten() {}
        //- rs/Cargo.toml
        [package]
        name = "shop"
        //- rs/src/lib.rs
        mod inner;
        pub use inner::Api;
        const WIDTH: u8 = 1;
        pub fn show() -> String { format!("{WIDTH}") }
        //- rs/src/inner.rs
        pub struct Api;
        impl Api { pub fn method(&self) {} }
        pub fn hidden() {}
        //- Main.java
        public class Main { public void api() {} private void idle() {} }
        //- a.rb
        def idle; end
        "#,
    );
    insta::assert_snapshot!(run(&project, &["unused"]), @r"
    5 unused declarations, and 1 that only tests use [structural · tree-sitter · may be incomplete]
    Main.java
    1 method Main.idle
    go/main.go
    5 function Forgotten
    py/shop/cart.py
    5 method Cart._dead
    10 function tested (only tests use it)
    rs/src/inner.rs
    3 function hidden
    ts/src/old.ts
    1 class Old
    not looked at: ruby, whose entry points Pillion does not know
    ");
    assert_has(&project.ok("unused", json!({ "path": "ts", "public": true })), &["1 function api (public)"]);
    assert_has(&project.err("unused", json!({ "path": "missing" })), &["missing"]);
}
