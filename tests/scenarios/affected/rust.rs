//! Rust and Cargo.

use serde_json::json;

use super::{check, committed, replace, shallow};

const SHOP: &str = r#"
    //- Cargo.toml
    [workspace]
    members = ["money", "till"]
    //- money/Cargo.toml
    [package]
    name = "shop-money"
    //- money/src/lib.rs
    mod amount;
    pub use amount::*;

    pub trait Rate { fn percent(&self) -> u32; }
    pub struct Standard;
    pub struct Reduced;
    impl Rate for Standard { fn percent(&self) -> u32 { 20 } }
    impl Rate for Reduced { fn percent(&self) -> u32 { 5 } }
    pub fn tax(rate: &dyn Rate) -> u32 { rate.percent() }
    //- money/src/amount.rs
    pub struct Amount { cents: u32 }

    impl Amount {
        pub fn parse() -> Option<Self> { Some(Amount { cents: 1 }) }
        pub fn cents(&self) -> u32 { self.cents * 1 }
    }

    impl std::fmt::Display for Amount {
        fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result { write!(out, "{}c", self.cents) }
    }

    /// Rounds.
    pub fn round(cents: u32) -> u32 { cents / 10 }

    #[cfg(test)]
    mod tests {
        use super::*;

        macro_rules! rounds {
            (not, $name:ident, $cents:expr) => { rounds!($name, 0 * $cents); };
            ($name:ident, $cents:expr) => { #[test] fn $name() { round($cents); } };
        }
        macro_rules! reads { ($name:ident, $method:ident) => { #[test] fn $name() { Amount::parse().unwrap().$method(); } }; }
        reads!(by_macro, cents);
        rounds!(small, 1);
        rounds!(not, zero, 1);

        #[test]
        fn shows() { format!("{}", Amount::parse().unwrap()); }
        #[test]
        fn has_cents() { Amount::parse().unwrap().cents(); }
    }
    //- till/Cargo.toml
    [package]
    name = "till"
    [dependencies]
    shop-money = { path = "../money" }
    //- till/src/main.rs
    const NAME: &str = "till";
    fn main() { println!("{NAME}"); }
    //- till/tests/rates.rs
    use shop_money::{Reduced, Standard, tax};

    #[test]
    fn standard() { tax(&Standard); }
    #[test]
    fn reduced() { tax(&Reduced); }
    #[test]
    fn runs() { std::process::Command::new(env!("CARGO_BIN_EXE_till")); }
    //- till/tests/table.rs
    macro_rules! table { ($($name:ident: $cents:expr,)*) => { $(#[test] fn $name() { shop_money::round($cents); })* }; }
    table! { one: 1, two: 2, }
"#;

#[test]
fn rust_follows_traits_macros_and_binaries() {
    check(
        &committed(SHOP),
        &[
            ("money/src/lib.rs", "{ 20 }", "{ 21 }", "standard"),
            ("money/src/lib.rs", "rate.percent()", "rate.percent() + 1", "reduced, standard"),
            ("money/src/amount.rs", "/ 10", "/ 5", "small, zero, till/tests/table.rs"),
            ("money/src/amount.rs", "/// Rounds.", "/// Rounds down.", ""),
            ("money/src/amount.rs", "* 1 }", "* 2 }", "by_macro, has_cents"),
            ("money/src/amount.rs", "{}c", "{} c", "by_macro, has_cents, shows"),
            ("money/src/amount.rs", "use super::*;", "use super::*;\n    use std::fmt::Write;", ""),
            ("money/src/amount.rs", "small, 1", "small, 2", "small"),
            ("till/src/main.rs", "\"till\"", "\"shop\"", "runs"),
        ],
    );
}

#[test]
fn a_test_comes_with_its_target_and_modules() {
    let project = committed(SHOP);
    replace(&project, "money/src/amount.rs", "* 1 }", "* 2 }");
    replace(&project, "money/src/lib.rs", "{ 20 }", "{ 21 }");
    let tests = &shallow(&project)["tests"];
    assert_eq!(tests[0]["scopes"], json!(["amount", "tests"]));
    assert_eq!(tests[0]["unit"], json!({ "tool": "cargo", "manifest": "money/Cargo.toml", "target": ["--lib"] }));
    assert_eq!(tests[2]["unit"]["target"], json!(["--test", "rates"]));
}

#[test]
fn a_format_strings_width_is_a_use() {
    let code =
        "const WIDTH: usize = 4;\nfn pad() -> String { format!(\"{:WIDTH$}\", 1) }\n#[test]\nfn pads() { pad(); }";
    let project = committed(&format!("//- Cargo.toml\n[package]\nname = \"a\"\n//- src/lib.rs\n{code}"));
    check(&project, &[("src/lib.rs", "= 4", "= 5", "pads")]);
    assert!(!project.ok("unused", serde_json::json!({})).contains("WIDTH"));
    project.ok("move_symbol", serde_json::json!({ "symbols": ["pad"], "newPath": "src/b.rs" }));
    assert!(project.read("src/b.rs").contains("use crate::WIDTH;"), "{}", project.read("src/b.rs"));
}
