//! `add_parameter`, against real servers.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::edits::{assert_has, patient, tree};
use crate::harness::Project;

fn edits(symbol: &str, parameter: &str, argument: &str) -> Value {
    let edit = json!({ "op": "add_parameter", "symbol": symbol, "newText": parameter, "argument": argument });
    json!({ "edits": [edit], "format": false })
}

fn add(project: &Project, symbol: &str, parameter: &str, argument: &str) -> String {
    project.ok("apply", edits(symbol, parameter, argument))
}

#[test]
fn each_call_gets_the_argument_and_a_namesake_does_not() {
    require!("go", "gopls");
    let project = patient(
        "
        //- go.mod
        module shop

        go 1.21
        //- cart.go
        package shop

        type Cart struct{}
        type Bill struct{}

        func (c Cart) Add(a, b int) int { return a + b }
        func (b Bill) Add(a, c int) int { return a }
        func All(prices ...int)         {}
        //- use.go
        package shop

        func Use(c Cart, b Bill) int {
        \tb.Add(1, len(\"),\"))
        \tc.Add(1, len(\"),\"))
        \tc.Add(1, 2)
        \treturn c.Add(
        \t\tc.Add(1, 2),
        \t\t3, // the last
        \t)
        }
        ",
    );
    let before = tree(&project);
    assert_has(&project.err("apply", edits("All", "tax int", "0")), &["takes any number", "replace_text"]);
    assert_has(&project.err("apply", edits("Cart", "tax int", "0")), &["no parameter list"]);
    assert_has(&project.err("apply", edits("Cart.Add", "tax int", "")), &["needs `argument`"]);
    assert_eq!(tree(&project), before);

    assert_has(&add(&project, "Cart.Add", "tax int", "0"), &["2 files; no new errors", "\nlikewise 6,8\n"]);
    assert_has(&project.read("cart.go"), &["(c Cart) Add(a, b int, tax int)", "(b Bill) Add(a, c int)"]);
    assert_snapshot!(project.read("use.go").replace('\t', "  "), @r#"
    package shop

    func Use(c Cart, b Bill) int {
      b.Add(1, len("),"))
      c.Add(1, len("),"), 0)
      c.Add(1, 2, 0)
      return c.Add(
        c.Add(1, 2, 0),
        3, // the last
        0,
      )
    }
    "#);
}

#[test]
fn an_argument_is_named_where_its_place_would_be_another_parameters() {
    require!("pyright-langserver");
    let project = patient(
        "
        //- cart.py
        class Cart:
            def add(self, price, count=1):
                return price * count

        cart = Cart()
        cart.add(1, 2)
        cart.add(1)
        cart.add(1, count=2)
        cart.add(*[1, 2])
        later = cart.add
        ",
    );
    let reply = add(&project, "Cart.add", "tax=0", "5");
    assert_has(reply.lines().next().unwrap(), &["1 use left"]);
    assert_has(&reply, &["no calls:\n cart.py:10 later = cart.add"]);
    assert_has(
        &project.read("cart.py"),
        &["count=1, tax=0):", "add(1, 2, 5)\ncart.add(1, tax=5)\ncart.add(1, count=2, tax=5)\n"],
    );

    assert_has(&add(&project, "Cart.add", "gift=False", "gift=True"), &["1 use left"]);
    assert_has(&project.read("cart.py"), &["cart.add(1, tax=5, gift=True)\n", "cart.add(*[1, 2], tax=5, gift=True)\n"]);
}

#[test]
fn arrow_functions_type_arguments_and_crlf() {
    require!("typescript-language-server");
    let project = patient("//- tsconfig.json\n{}");
    project.write("pick.ts", "export const pick = async <T extends () => void>(\r\n  item: T\r\n) => item;\r\n");
    project.write("use.ts", "import { pick } from './pick';\npick<() => void>(() => {});\npick?.(() => {});\n");
    add(&project, "pick", "at: number", "0");
    assert_has(&project.read("pick.ts"), &["(\r\n  item: T,\r\n  at: number\r\n) => item"]);
    assert_has(&project.read("use.ts"), &["{ pick } from", "pick<() => void>(() => {}, 0);\npick?.(() => {}, 0);"]);
}

#[test]
fn receivers_and_calls_inside_macros() {
    require!("cargo", "rust-analyzer");
    let project = patient(
        "
        //- Cargo.toml
        [package]
        name = \"shop\"
        edition = \"2021\"
        //- src/lib.rs
        pub struct Cart;
        impl Cart {
            pub fn add<F: Fn(u8)>(&self, _each: F) -> u8 { 0 }
        }
        pub fn check() {
            Cart.add::<fn(u8)>(drop);
            assert_eq!(Cart.add(drop), 0);
        }
        ",
    );
    add(&project, "Cart.add", "_tax: u8", "7");
    assert_has(&project.read("src/lib.rs"), &["_each: F, _tax: u8)", "::<fn(u8)>(drop, 7);", "(Cart.add(drop, 7), 0)"]);
}

#[test]
fn without_a_server_nothing_is_guessed() {
    let project = Project::new("//- a.py\ndef total(): pass\ntotal()");
    assert_has(&project.err("apply", edits("total", "tax", "0")), &["no language server", "replace_text"]);
}

#[test]
fn overrides_get_the_parameter_and_what_cannot_is_named() {
    require!("pyright-langserver");
    let project = patient(
        "
        //- base.py
        class Base:
            def name(self, a): return a

        def show(base: Base): return base.name(1)
        //- choice.py
        from base import Base

        class Choice(Base):
            def name(self, a): return super().name(a)

        class Loose(Base):
            def name(self, *all): return 0

        Choice().name(2)
        ",
    );
    let reply = add(&project, "Base.name", "short", "False");
    assert_has(&reply, &["1 declaration left", "have to match it:\n choice.py:7 def name(self, *all)"]);
    assert_has(&project.read("base.py"), &["name(self, a, short)", "name(1, False)"]);
    assert_has(&project.read("choice.py"), &["name(self, a, short): return super().name(a, False)", "name(2, False)"]);
    add(&project, "Choice.name", "long", "0");
    assert_has(&project.read("base.py"), &["name(self, a, short, long)", "name(1, False, 0)"]);
}
