//! `change_signature`, against real servers.

use serde_json::{Value, json};

use super::{assert_files, assert_refused, clean};
use crate::edits::{assert_has, patient};

fn change(symbol: &str, parameters: &[&str], argument: &str) -> Value {
    json!({ "symbol": symbol, "parameters": parameters, "argument": argument, "format": false })
}

#[test]
fn go_follows_the_interface_its_other_implementations_and_nested_calls() {
    require!("go", "gopls");
    let project = patient(
        "
        //- go.mod
        module shop

        go 1.21
        //- a.go
        package shop

        import \"os\"

        type Adder interface{ Add(int, int, string) int }
        type Cart struct{}
        type Bill struct{}

        func (Cart) Add(a, b int, note string) int { return a - b }
        func (Bill) Add(x, y int, _ string) int    { return x - y }

        func Use(it Adder) int {
        \treturn it.Add(
        \t\tCart{}.Add(1, 2, os.DevNull), // first
        \t\t// second
        \t\t3,
        \t\t\"\",
        \t)
        }
        ",
    );
    assert_refused(
        &project,
        "change_signature",
        change("Cart.Add", &["a", "note"], ""),
        &["`b` is still used", "a.go:9"],
    );
    assert_refused(&project, "change_signature", change("Cart.Add", &["a", "c"], ""), &["one of (a, b, note)"]);
    assert_refused(&project, "change_signature", change("Cart.Add", &["a", "b", "n int"], ""), &["needs `argument`"]);
    clean(&project, "change_signature", change("Cart.Add", &["on bool", "b", "a -> first"], "true"));
    assert_files(
        &project,
        "
        //- a.go
        package shop

        type Adder interface{ Add(bool, int, int) int }
        type Cart struct{}
        type Bill struct{}

        func (Cart) Add(on bool, b, first int) int { return first - b }
        func (Bill) Add(on bool, y, x int) int    { return x - y }

        func Use(it Adder) int {
        \treturn it.Add(
        \t\ttrue,
        \t\t// second
        \t\t3,
        \t\tCart{}.Add(true, 2, 1), // first
        \t)
        }
        ",
    );
}

#[test]
fn python_binds_by_name_and_lists_what_it_will_not_guess() {
    require!("pyright-langserver");
    let project = patient(
        "
        //- a.py
        class Cart:
            def __init__(self, size, note=None, rate=1):
                self.room = size * rate

            @classmethod
            def small(cls):
                return cls(1, 'a', 2)

        class Trolley(Cart): pass
        class Basket(Cart):
            def __init__(self):
                Cart.__init__(self, 3, rate=4)

        def log(): return 1
        Trolley(5, note='b')
        Cart(6, log())
        Cart(*[7])
        ",
    );
    assert_refused(&project, "change_signature", change("Cart", &["rate", "size"], ""), &["`size` has no default"]);
    let reply = project.ok("change_signature", change("Cart", &["size", "*", "rate -> factor", "gift=False"], ""));
    assert_has(&reply, &["2 uses left", "spread their arguments:\n a.py:17 ", "side effects:\n a.py:16 "]);
    let changed = [
        "(self, size, *, factor=1, gift=False)",
        "size * factor",
        "cls(1, factor=2)",
        "(self, 3, factor=4)",
        "Trolley(5)\n",
    ];
    assert_has(&project.read("a.py"), &changed);
}

#[test]
fn typescript_fills_gaps_and_gives_an_interface_no_default() {
    require!("typescript-language-server");
    let project = patient(
        "
        //- tsconfig.json
        { \"compilerOptions\": { \"strict\": true } }
        //- a.ts
        export interface Adder { add(price: number, count?: number): number }
        export class Cart implements Adder {
          constructor(public size: number) {}
          add(price: number, count?: number) { return price * (count ?? 1); }
        }
        export const use = (it: Adder) => it.add(1) + new Cart(2).add(3, 4);
        ",
    );
    assert_refused(&project, "change_signature", change("Cart", &[], ""), &["`size` is a field too"]);
    clean(&project, "change_signature", change("Cart.add", &["price", "count", "tax: number = 0"], "9"));
    clean(&project, "change_signature", change("Cart", &["name: string", "size"], "'a, b'"));
    let changed = [
        "count?: number, tax?: number): number }",
        "tax: number = 0) {",
        "it.add(1, undefined, 9)",
        "new Cart('a, b', 2).add(3, 4, 9)",
    ];
    assert_has(&project.read("a.ts"), &changed);
}

#[test]
fn rust_follows_a_trait_and_refuses_a_librarys() {
    require!("cargo", "rust-analyzer");
    let project = patient(
        "
        //- Cargo.toml
        [package]
        name = \"shop\"
        edition = \"2021\"
        //- src/lib.rs
        pub trait Adder { fn add(&self, a: u8, b: bool) -> u8; }
        pub struct Cart;
        impl Adder for Cart { fn add(&self, a: u8, b: bool) -> u8 { a + u8::from(b) } }
        impl PartialEq for Cart { fn eq(&self, _other: &Self) -> bool { true } }
        pub fn check() { assert_eq!(Cart.add(1, true), Adder::add(&Cart, 2, false)); }
        ",
    );
    assert_refused(&project, "change_signature", change("Cart.eq", &[], ""), &["a library or the language calls it"]);
    clean(&project, "change_signature", change("Cart.add", &["b", "a"], ""));
    assert_has(
        &project.read("src/lib.rs"),
        &["(&self, b: bool, a: u8) -> u8;", "(Cart.add(true, 1), Adder::add(&Cart, false, 2))"],
    );
}

#[test]
fn java_leaves_an_overload_alone_and_follows_constructors() {
    require!("jdtls");
    let project = patient(
        "
        //- src/Cart.java
        interface Adder { int add(int a, String b); int add(String a, String b); }
        public class Cart implements Adder {
            Cart(int size) {}
            public int add(int a, String b) { return a; }
            public int add(String a, String b) { return new Cart(1).add(2, a) + add(a, b); }
            static class Small extends Cart { Small() { super(3); } }
        }
        ",
    );
    clean(&project, "change_signature", change("src/Cart.java::Cart.add@4", &["a"], ""));
    clean(
        &project,
        "change_signature",
        change("src/Cart.java::Cart.Cart", &["size", "boolean open", "char mark"], "true, ','"),
    );
    let changed = [
        "int add(int a); int add(String a, String b);",
        "new Cart(1, true, ',').add(2) + add(a, b)",
        "super(3, true, ',')",
    ];
    assert_has(&project.read("src/Cart.java"), &changed);
}

#[test]
fn many_errors_of_one_cause_name_the_op_that_mends_them() {
    require!("pyright-langserver");
    let project = patient("//- a.py\ndef total(a): return a\n//- b.py\nimport a\na.total(1)\na.total(2)\na.total(3)");
    for (new, op) in [("total(a, b)", "op change_signature"), ("sum_up(a)", "op rename with newName sum_up")] {
        let reply = project.ok("replace_text", json!({ "path": "a.py", "oldText": "total(a)", "newText": new }));
        assert_has(&reply, &["3 of them are uses of total", op]);
        project.ok("replace_text", json!({ "path": "a.py", "oldText": new, "newText": "total(a)" }));
    }
}

#[test]
fn typescript_refuses_a_method_that_overrides_a_librarys() {
    require!("typescript-language-server");
    let project = patient(
        "//- tsconfig.json\n{ \"compilerOptions\": { \"target\": \"es2020\" } }\n\
         //- a.ts\nexport class Cart extends Map {\n  clear() {}\n  own() {}\n}\nnew Cart().own();",
    );
    let add = |symbol| json!({ "symbol": symbol, "parameters": ["n: number"], "argument": "1" });
    assert_refused(&project, "change_signature", add("Cart.clear"), &["a library or the language calls it with"]);
    clean(&project, "change_signature", add("Cart.own"));
}

#[test]
fn a_new_parameter_captures_neither_a_function_nor_a_builtin() {
    require!("pyright-langserver");
    let project = patient("//- a.py\ndef tax(x):\n    return x\n\n\ndef total(x):\n    return tax(len(x))");
    for name in ["tax", "len"] {
        let change = json!({ "symbol": "total", "parameters": ["x", name], "argument": "0" });
        assert_refused(&project, "change_signature", change, &["would capture", "a.py:6"]);
    }
}

#[test]
fn a_property_keeps_its_signature_and_a_decorated_function_may_have_unseen_callers() {
    require!("pyright-langserver");
    let project = patient(
        "
        //- a.py
        import atexit

        class Cart:
            @property
            def total(self):
                return 1

        @atexit.register
        def close():
            pass
        ",
    );
    let add = |symbol: &str| json!({ "symbol": symbol, "parameters": ["tax: int"], "argument": "0" });
    assert_refused(&project, "change_signature", add("total"), &["the language calls it with"]);
    assert_has(&project.ok("change_signature", add("close")), &["a library may call it too"]);
}

#[test]
fn go_leaves_the_calls_of_a_librarys_method_that_fits_the_same_interface() {
    require!("gopls");
    let project = patient(
        r#"
        //- go.mod
        module m

        go 1.22
        //- a.go
        package m

        import "io"

        type File struct{}

        func (File) Close() error { return nil }

        func both(own File, other io.Closer) {
            own.Close()
            other.Close()
        }
        "#,
    );
    project.ok("change_signature", json!({ "symbol": "File.Close", "parameters": ["n int"], "argument": "7" }));
    assert_has(&project.read("a.go"), &["own.Close(7)", "other.Close()"]);
}
