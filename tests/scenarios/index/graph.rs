//! The symbol graph, as `references` shows it when no server runs.

use serde_json::json;

use crate::harness::Project;

/// The lines that use the symbol are marked `resolved` or `guessed` in the fixture, and no other line may be given.
#[track_caller]
fn check(symbol: &str, fixture: &str) {
    let reply = Project::new(fixture).call("references", json!({ "symbol": symbol, "kind": "callers" })).ok();
    let given = |mark: char| {
        let row = regex::Regex::new(r"(?m)^ ?\d+(?: in [\w.]+)?([:?]) (.*)").unwrap();
        let rows = row.captures_iter(&reply).map(|row| row.extract::<2>().1);
        let sources = rows.filter(|[given, _]| given.starts_with(mark)).map(|[_, source]| source);
        sources.collect::<std::collections::BTreeSet<_>>()
    };
    let marked = |word: &str| fixture.lines().map(str::trim).filter(|line| line.ends_with(word)).collect();
    assert_eq!((given(':'), given('?')), (marked("resolved"), marked("guessed")), "\n{reply}");
}

#[test]
fn go_receivers_are_told_apart() {
    check(
        "Cart.Total",
        "
        //- go.mod
        module shop
        //- cart/cart.go
        package cart

        type Cart struct{}
        type Bill struct{}
        type Gift struct{ *Cart }

        func New() *Cart { return nil }
        func (c *Cart) Total() int { return 0 }
        func (b Bill) Total() int { return 0 }
        //- main.go
        package main

        import c \"shop/cart\"

        func run(bill c.Bill, gift c.Gift, carts []c.Cart, pair func() (int, any)) {
        	c.New().Total() // resolved
        	bill.Total()
        	gift.Total() // resolved
        	for _, cart := range carts {
        		cart.Total() // resolved
        	}
        	_, other := pair()
        	other.Total() // guessed
        }
        ",
    );
}

#[test]
fn typescript_names_are_followed_through_re_exports() {
    check(
        "tax.ts::tax",
        "
        //- tax.ts
        export default function tax() {}
        //- other.ts
        export function tax() {}
        //- index.ts
        export { default as levy } from './tax';
        //- main.ts
        import * as all from '.';
        import duty from './tax.js';
        import { tax } from './other';
        function run() {
          all.levy(); // resolved
          duty(); // resolved
          tax();
        }
        ",
    );
}

#[test]
fn rust_paths_and_wrappers_are_seen_through() {
    check(
        "src/cart.rs::Cart.total@5",
        "
        //- Cargo.toml
        [package]
        name = \"shop\"
        //- src/lib.rs
        mod cart;
        pub use cart::*;
        //- src/cart.rs
        pub struct Cart { total: u32 }
        pub struct Bill;
        impl Cart {
            pub fn open() -> Option<Self> { None }
            pub fn total(&self) -> u32 { self.total }
        }
        impl Bill { pub fn total(&self) {} }
        //- tests/shop.rs
        use std::sync::Arc;
        fn run(shared: Arc<shop::Cart>, bill: shop::Bill) {
            shop::Cart::open().unwrap().total(); // resolved
            shared.total(); // resolved
            bill.total();
            each(|cart| cart.total()); // guessed
        }
        ",
    );
}

#[test]
fn python_attributes_take_the_type_that_is_assigned() {
    check(
        "Store.load",
        "
        //- shop/__init__.py
        //- shop/store.py
        class Store:
            def load(self): pass
        //- shop/cart.py
        import json
        from . import store

        class Cart:
            def __init__(self):
                self.store = store.Store()

            def run(self, other):
                self.store.load()  # resolved
                json.load(other)
                other.load()  # guessed
        ",
    );
}

#[test]
fn languages_without_import_resolution_use_receiver_types() {
    check(
        "Cart.Total",
        "
        //- Cart.cs
        class Cart { public int Total() { return 0; } }
        class Bill { public int Total() { return 0; } }
        //- Till.cs
        class Till {
            void Run(Cart cart, Bill bill) {
                cart.Total(); // resolved
                bill.Total();
            }
        }
        ",
    );
}

#[test]
fn rings_of_imports_aliases_and_supertypes_end() {
    check(
        "a.py::target",
        "
        //- a.py
        from b import *
        class A(B): pass
        first = second
        second = first
        def target(): pass
        //- b.py
        from a import *
        class B(A): pass
        def run():
            first.target.target()
            B().missing.target()
            target()  # resolved
        ",
    );
}
