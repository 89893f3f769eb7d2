//! A selection is what the project's own command would run of it: no less, and no more.

use serde_json::{Value, json};

use super::{commands, run};
use crate::edits::{assert_has, replace};
use crate::harness::Project;

/// Commits the fixture, and has `price` return 2 in place of 1.
fn changed(fixture: &str, file: &str) -> Project {
    let project = Project::new(fixture);
    project.write(".gitignore", "__pycache__\n.pytest_cache\ncoverage\nnode_modules\n.venv\n");
    project.commit("first");
    project.ok("replace_text", replace(file, "return 1", "return 2"));
    project
}

fn first_line(project: &Project, arguments: Value) -> String {
    run(project, "run_tests", arguments).text.lines().next().unwrap().to_owned()
}

#[test]
fn pytest_decides_what_is_a_test() {
    require!("pytest");
    let project = changed(
        r#"
        //- pytest.ini
        [pytest]
        testpaths = unit shop.py
        pythonpath = .
        python_files = test_*.py check_*.py
        python_functions = test_* should_*
        addopts = --doctest-modules
        //- shop.py
        def price():
            """
            >>> price() > 0
            True
            """
            return 1
        //- outside.py
        from shop import price
        def twice():
            """
            >>> twice()
            0
            """
            return 2 * price()
        //- contract.py
        from shop import price
        class Contract:
            def test_inherited(self): assert price()
        def test_shared(): assert price()
        //- unit/test_mixin.py
        from contract import Contract, test_shared
        class TestShop(Contract): pass
        //- unit/check_names.py
        from shop import price
        def should_cost(): assert price()
        //- unit/test_helper.py
        from shop import price
        class FakeClient:
            def test_connection(self): return price()
        //- live/test_live.py
        from shop import price
        def test_live(): assert not price()
        "#,
        "shop.py",
    );
    assert_has(&first_line(&project, json!({})), &["passed: 4 tests", "2 chosen tests never ran", "test_live"]);
    assert_has(&first_line(&project, json!({ "file": "live/test_live.py" })), &["failed: 1 test failed"]);
}

#[cfg(unix)]
#[test]
fn a_project_without_pytest_runs_unittest() {
    require!("python3");
    let project = Project::new(
        "//- requirements.txt\n//- shop.py\ndef price():\n    return 1\n//- test_shop.py\nimport unittest\nfrom shop import price\n\
         class T(unittest.TestCase):\n    def test_a(self):\n        self.assertEqual(price(), 1)\n    def test_b(self):\n        pass",
    );
    assert!(project.program("python3").args(["-m", "venv", "--without-pip", ".venv"]).status().unwrap().success());
    project.write(".gitignore", ".venv\n__pycache__\n");
    project.commit("first");
    assert_has(&first_line(&project, json!({ "scope": "all" })), &["passed: 2 tests"]);
    project.ok("replace_text", replace("shop.py", "return 1", "return 22"));
    assert_has(&first_line(&project, json!({})), &["failed: 1 test failed · 1 new"]);
}

#[test]
fn jest_keeps_the_scripts_options_and_settings_but_not_its_threshold() {
    require!("jest");
    let project = changed(
        r#"
        //- package.json
        {
          "scripts": { "test": "jest --setupFiles ./prepare.js" },
          "jest": {
            "collectCoverage": true, "coverageThreshold": { "global": { "statements": 100 } },
            "moduleNameMapper": { "^kit$": "<rootDir>/shop.js" }, "testPathIgnorePatterns": ["/live/"]
          }
        }
        //- prepare.js
        globalThis.rate = 3
        //- shop.js
        exports.price = function price() { return 1 }
        exports.other = function other() { return 0 }
        //- shop.test.js
        const { price } = require('kit')
        const unit = 'euro'
        it('costs some ' + unit + ' today', () => { expect(price() * rate).toBeLessThan(7) })
        //- live/shop.test.js
        it('is live', () => { expect(require('../shop').price()).toBe(0) })
        "#,
        "shop.js",
    );
    assert_has(&first_line(&project, json!({})), &["passed: 1 test"]);
    project.ok("replace_text", replace("shop.js", "return 2", "return 3"));
    assert_has(&run(&project, "run_tests", json!({})).err(), &["1 new", "costs some euro today", "Received:"]);
}

#[test]
fn mocha_runs_only_the_chosen_files_of_its_configuration() {
    require!("mocha");
    let project = changed(
        r#"
        //- package.json
        { "scripts": { "test": "mocha" } }
        //- .mocharc.json
        { "spec": "*.test.js" }
        //- shop.js
        exports.price = function price() { return 1 }
        //- a.test.js
        const { price } = require('./shop')
        describe('shop', () => { it('costs one', () => { require('assert').equal(price(), 1) }) })
        //- b.test.js
        it('costs one', () => { throw new Error('always') })
        //- live/c.test.js
        const { price } = require('../shop')
        it('is live', () => { throw new Error(price()) })
        "#,
        "shop.js",
    );
    assert_has(&first_line(&project, json!({})), &["failed: 1 test failed · 1 new", "never ran: is live"]);
    assert_has(&first_line(&project, json!({ "file": "a.test.js" })), &["failed: 1 test failed ·"]);
}

#[test]
fn vitest_brings_in_source_tests_set_up_files_and_glob_imports() {
    let project = changed(
        r#"
        //- package.json
        {}
        //- vitest.config.js
        export default { test: { includeSource: ["src/*.js"], setupFiles: ["./tools/env.js"] } }
        //- src/shop.js
        export function price() { return 1 }
        if (import.meta.vitest) import.meta.vitest.it("costs", () => { price() })
        //- src/all.js
        const modules = import.meta.glob("./*.js", { eager: true })
        export function count() { return Object.keys(modules).length }
        //- all.test.js
        import { count } from "./src/all.js"
        test("counts", () => { count() })
        //- tools/env.js
        globalThis.size = 1
        //- env.test.js
        test("has a size", () => { size })
        "#,
        "src/shop.js",
    );
    let selected = || project.ok("get_affected_tests", json!({ "scope": "shallow" }));
    assert!(
        selected().contains("\nsrc/shop.js")
            && selected().contains("\nall.test.js")
            && !selected().contains("env.test.js"),
        "{}",
        selected()
    );
    project.ok("replace_text", replace("tools/env.js", "1", "2"));
    assert_has(&selected(), &["env.test.js"]);
}

#[test]
fn maven_and_cargo_are_not_given_what_they_leave_out() {
    let project = changed(
        r#"
        //- pom.xml
        <project/>
        //- src/main/java/a/Shop.java
        package a; public class Shop { static int price() { return 1; } }
        //- src/test/java/a/ShopTest.java
        package a; class ShopTest { @Test void unit() { Shop.price(); } }
        //- src/test/java/a/ShopIT.java
        package a; class ShopIT { @Test void live() { Shop.price(); } }
        "#,
        "src/main/java/a/Shop.java",
    );
    let line = commands(&project, "run_tests", json!({}));
    assert!(line.contains("ShopTest") && !line.contains("ShopIT"), "{line}");

    let project = changed(
        r#"
        //- Cargo.toml
        [package]
        name = "shop"
        [features]
        default = ["std"]
        std = []
        db = []
        [[test]]
        name = "live"
        required-features = ["db"]
        [[test]]
        name = "unit"
        required-features = ["std"]
        //- src/lib.rs
        pub fn price() -> i32 { return 1; }
        //- tests/live.rs
        #[test] fn live() { shop::price(); }
        //- tests/unit.rs
        #[test] fn unit() { shop::price(); }
        "#,
        "src/lib.rs",
    );
    assert_eq!(commands(&project, "run_tests", json!({})), "cargo test --test unit -- --exact unit (from Cargo.toml)");
}

#[test]
fn the_runner_stands_in_for_a_missing_package_manager_and_for_a_plain_make_target() {
    require!("node", "pytest");
    let project = changed(
        r#"
        //- package.json
        { "packageManager": "bun@1.0.0", "scripts": { "test": "node --test a.test.js && node --test b.test.js" } }
        //- a.test.js
        require("node:test").test("one", () => { return 1 });
        //- b.test.js
        require("node:test").test("two", () => {});
        "#,
        "a.test.js",
    );
    let verdict = first_line(&project, json!({ "scope": "all" }));
    assert_has(&verdict, &["passed: 2 tests", "bun is not installed, so of `bun run test` only the runner ran"]);

    let project = Project::new("//- pytest.ini\n//- tests/test_a.py\ndef test_a(): pass");
    project.write("Makefile", "test:\n\tpython -m pytest tests\n\nlint:\n\ttrue\n");
    assert_has(&commands(&project, "check", json!({ "kind": "tests" })), &["pytest tests (from Makefile)"]);
    project.write("Makefile", "test:\n\tpython -m pytest tests\n\techo done\n");
    assert_has(&commands(&project, "check", json!({ "kind": "tests" })), &["make test"]);
}

#[test]
fn the_tests_after_a_panic_run_also_under_make() {
    require!("go", "make");
    let project = Project::new(
        r#"
        //- go.mod
        module shop
        //- a_test.go
        package shop
        import "testing"
        func TestFirst(t *testing.T) { panic("always") }
        func TestSecond(t *testing.T) {}
        "#,
    );
    project.write("Makefile", "test:\n\tgo test -v ./...\n");
    assert_has(&first_line(&project, json!({ "scope": "all" })), &["1 test failed, 1 passed", "complete]"]);
}

#[test]
fn the_doctests_of_a_changed_crate_and_its_dependents_run() {
    require!("cargo");
    let project = changed(
        r#"
        //- Cargo.toml
        [workspace]
        members = ["base", "shop"]
        //- base/Cargo.toml
        [package]
        name = "base"
        //- base/src/lib.rs
        pub fn price() -> u8 { return 1 }
        //- shop/Cargo.toml
        [package]
        name = "shop"
        edition = "2021"
        [dependencies]
        base = { path = "../base" }
        //- shop/src/lib.rs
        /// ```
        /// assert_eq!(shop::total(), 1);
        /// ```
        pub fn total() -> u8 { base::price() }
        "#,
        "base/src/lib.rs",
    );
    assert_has(&run(&project, "run_tests", json!({})).text, &["failed: 1 test failed", "1 new", "shop/src/lib.rs"]);
}

#[test]
fn a_package_is_tested_with_the_features_that_its_workspace_turns_on() {
    require!("cargo");
    let project = changed(
        r#"
        //- Cargo.toml
        [workspace]
        members = ["crates/*"]
        //- crates/a/Cargo.toml
        [package]
        name = "a"
        [features]
        fast = []
        //- crates/a/src/lib.rs
        #[cfg(feature = "fast")]
        pub fn price() -> u8 { return 1 }
        #[cfg(not(feature = "fast"))]
        pub fn price() -> u8 { 1 }
        #[test]
        fn costs() { assert_eq!(price(), 1) }
        //- crates/b/Cargo.toml
        [package]
        name = "b"
        [dependencies]
        a = { path = "../a", features = ["fast"] }
        //- crates/b/src/lib.rs
        "#,
        "crates/a/src/lib.rs",
    );
    assert_has(&first_line(&project, json!({})), &["failed: 1 test failed", "1 new"]);
}

#[test]
fn an_old_failure_of_one_subtest_hides_no_new_one() {
    require!("pytest");
    let project = changed(
        "
        //- pytest.ini
        //- shop.py
        def price():
            return 1
        //- test_shop.py
        import unittest, shop
        class T(unittest.TestCase):
            def test_all(self):
                for name, value in [('old', 0), ('new', shop.price())]:
                    with self.subTest(name=name):
                        self.assertEqual(value, 1)
        ",
        "shop.py",
    );
    assert_has(&run(&project, "run_tests", json!({})).err(), &["1 new, 1 failed before too", "test_all[name="]);
}
