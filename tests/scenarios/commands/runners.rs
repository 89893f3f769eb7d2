//! The affected selection, and the other scopes, under real test runners.
//!
//! In each project a change breaks one test. Another always fails, so a run that includes it is seen.

use std::path::Path;

use insta::assert_snapshot;
use serde_json::json;

use super::{commands, run};
use crate::harness::Project;

/// Commits the project, then changes the 2 that `file` returns.
fn break_total(project: &Project, file: &str) {
    project.commit("first");
    project.write(file, project.read(file).replace("1 + 1", "1 + 2"));
}

#[track_caller]
fn assert_misspelt_name_runs_nothing(project: &Project, name: &str) {
    let reply = run(project, "run_tests", json!({ "test": name })).err();
    assert!(reply.starts_with("failed: no tests ran"), "{reply}");
}

fn go_project() -> Project {
    Project::new(
        r#"
        //- go.mod
        module example.com/shop
        go 1.22
        //- total/total.go
        package total
        func Total() int { return 1 + 1 }
        func Unused() {}
        //- total/total_test.go
        package total
        import "testing"
        func TestTotal(t *testing.T) {
            t.Run("two items", func(t *testing.T) {
                if Total() != 2 { t.Errorf("got %d", Total()) }
            })
        }
        func TestTotalOfNothing(t *testing.T) { t.Fatal("always") }
        //- cart/cart.go
        package cart
        import "example.com/shop/total"
        func IsEmpty() bool { return total.Total() == 0 }
        //- cart/cart_test.go
        package cart
        import "testing"
        func TestIsEmpty(t *testing.T) { if IsEmpty() { t.Fail() } }
        "#,
    )
}

#[test]
fn go() {
    require!("go");
    let project = go_project();
    break_total(&project, "total/total.go");
    assert_snapshot!(run(&project, "run_tests", json!({})).err(), @r#"
    failed: 1 test failed, 1 passed · 1 new · log: inspect_swap s1 [structural · go.mod · complete]
    exit 1: go test ./total -v -run '^(TestTotal)$'
    total/total_test.go:5 TestTotal/two_items: got 3
      > if Total() != 2 { t.Errorf("got %d", Total()) }
    passed: go test ./cart -v -run '^(TestIsEmpty)$'
    "#);
    assert_snapshot!(commands(&project, "run_tests", json!({ "scope": "changed" })), @"go test ./total -v -run '^(TestTotal|TestTotalOfNothing)$' (from go.mod)");
    assert_snapshot!(run(&project, "run_tests", json!({ "file": "cart/cart_test.go" })).ok(), @"passed: 1 test · go test ./cart -v -run '^(TestIsEmpty)$' [exact · go.mod · complete]");
    assert_snapshot!(run(&project, "run_tests", json!({ "test": "TestTotal/two items" })).err(), @r#"
    failed: 1 test failed · 1 new · log: inspect_swap s3 [exact · go.mod · complete]
    total/total_test.go:5 TestTotal/two_items: got 3
      > if Total() != 2 { t.Errorf("got %d", Total()) }
    "#);
    assert_misspelt_name_runs_nothing(&project, "TestTota");
    project.write("total/total.go", "package total\nfunc Total() int { return \"2\" }\n");
    assert_snapshot!(run(&project, "check", json!({})).err(), @r#"
    failed: build, exit 1, 1 error · go build ./... · log: inspect_swap s5 [exact · go.mod · complete]
    total/total.go:2: cannot use "2" (untyped string constant) as int value in return statement
    "#);
    assert_snapshot!(run(&project, "run_tests", json!({ "test": "TestIsEmpty" })).err(), @r#"
    failed: test TestIsEmpty, exit 1, 1 error · go test ./cart -v -run '^(TestIsEmpty)$' · log: inspect_swap s6 [exact · go.mod · complete]
    total/total.go:2: cannot use "2" (untyped string constant) as int value in return statement
    "#);
}

#[test]
fn tests_that_go_does_not_find_are_not_passed() {
    require!("go");
    let project = go_project();
    assert_misspelt_name_runs_nothing(&project, "TestTotal/three items");
    let tagged = "//go:build db\n\npackage cart\nimport \"testing\"\nfunc TestStored(t *testing.T) { IsEmpty() }\n";
    project.write("cart/db_test.go", tagged);
    project.commit("first");
    project.write("cart/cart.go", project.read("cart/cart.go").replace("== 0", "< 1"));
    let reply = run(&project, "run_tests", json!({})).ok();
    assert!(reply.starts_with("passed: 1 test · 1 chosen test never ran: TestStored"), "{reply}");
}

/// Replays what the real runners printed.
#[test]
fn a_runner_that_crashed_is_not_one_that_found_no_tests() {
    let project = Project::new("//- .pillion/project.json\n{ \"areas\": [{ \"test\": \"cat printed; exit 1\" }] }");
    let headline = |sample: &str| {
        let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("core/runner/src/output/samples");
        project.write("printed", std::fs::read(samples.join(format!("{sample}.txt"))).unwrap());
        let reply = run(&project, "run_tests", json!({ "scope": "all" })).err();
        format!("{sample} {}", reply.split(" · ").next().unwrap())
    };
    let crashed = ["ava-timeout", "ava-slow-start", "ava-crash", "cargo-crash", "go-exit", "pytest-exit"];
    assert_snapshot!(crashed.map(headline).join("\n"), @"
    ava-timeout failed: 1 test failed, 1 passed
    ava-slow-start failed: tests, exit 1
    ava-crash failed: tests, exit 1
    cargo-crash failed: tests, exit 1
    go-exit failed: 1 test failed
    pytest-exit failed: tests, exit 1
    ");
    for sample in ["ava-none", "minitest-none", "pytest-none"] {
        assert_eq!(headline(sample), format!("{sample} failed: no tests ran"));
    }
}

#[test]
fn a_target_that_make_takes_for_a_folder_is_no_pass() {
    require!("make");
    let project = Project::new("//- Makefile\ntest:\n\tfalse\n//- test/a.c");
    assert!(run(&project, "run_tests", json!({})).err().starts_with("failed: no tests ran"));
}

#[test]
fn an_empty_or_partial_selection_is_never_a_plain_pass() {
    require!("go");
    let project = go_project();
    project.commit("first");
    assert_snapshot!(run(&project, "run_tests", json!({})).ok(), @"unavailable: no tests ran: nothing has changed; scope all runs everything");
    project.write("total/total.go", project.read("total/total.go").replace("Unused() {}", "Unused() { println() }"));
    assert_snapshot!(run(&project, "run_tests", json!({})).ok(), @"unavailable: no tests ran: none reaches the changes to total/total.go; scope all runs everything");
    project.write("go.mod", "module example.com/shop\ngo 1.21\n");
    assert_snapshot!(run(&project, "run_tests", json!({})).err(), @"unavailable: no tests ran, and it is unknown which the changes affect · not analysed: go.mod (scope all runs everything)");
    project.write("cart/cart.go", project.read("cart/cart.go").replace("== 0", "< 1"));
    project.git(&["checkout", "--quiet", "-b", "topic"]);
    project.commit("second");
    assert_snapshot!(run(&project, "run_tests", json!({ "base": "main" })).ok(), @"passed: 1 test · not analysed: go.mod (scope all runs everything) · no test is seen to reach total/total.go::Unused · go test ./cart -v -run '^(TestIsEmpty)$' [structural · go.mod · may be incomplete]");
}

#[test]
fn an_edit_and_the_command_line_run_the_selection_too() {
    require!("go");
    let project = go_project();
    project.commit("first");
    let edit = json!({ "op": "replace_text", "path": "total/total.go", "oldText": "1 + 1", "newText": "1 + 2" });
    let mut applied = project.call("apply", json!({ "edits": [edit], "check": "impact" })).text;
    // On a slow machine the call returns a job.
    if applied.contains("join it with") {
        applied = project.call("job_status", json!({ "id": "j1", "wait": 180 })).text;
    }
    assert!(applied.contains("1 test failed, 1 passed"), "{applied}");
    let ran = project.run(&["affected", "--scope", "shallow", "--run"]);
    assert_eq!(ran.code, 1);
    assert!(ran.stdout.starts_with("failed: 1 test failed, 1 passed"), "{ran:?}");
}

#[test]
fn cargo() {
    require!("cargo");
    let project = Project::new(
        r#"
        //- .gitignore
        Cargo.lock
        //- Cargo.toml
        [workspace]
        members = ["shop"]
        resolver = "2"
        //- shop/Cargo.toml
        [package]
        name = "shop"
        edition = "2021"
        //- shop/src/lib.rs
        pub mod cart;
        //- shop/src/cart.rs
        pub fn total() -> i32 { 1 + 1 }
        #[cfg(test)]
        mod tests {
            #[test]
            fn total() { assert_eq!(super::total(), 2); }
            #[test]
            fn total_of_nothing() { panic!("always"); }
        }
        //- shop/tests/outside.rs
        #[test]
        fn is_positive() { assert!(shop::cart::total() > 0); }
        "#,
    );
    break_total(&project, "shop/src/cart.rs");
    assert_snapshot!(run(&project, "run_tests", json!({})).err(), @"
    failed: 1 test failed, 1 passed · 1 new · log: inspect_swap s1 [structural · shop/Cargo.toml · complete]
    exit 101: cargo test --lib -- --exact cart::tests::total in shop
    shop/src/cart.rs:5 cart::tests::total: assertion `left == right` failed
      left: 3
      right: 2
      > fn total() { assert_eq!(super::total(), 2); }
    passed: cargo test --test outside -- --exact is_positive in shop
    ");
    assert_snapshot!(commands(&project, "run_tests", json!({ "file": "shop/src/cart.rs" })), @"cargo test --lib -- --exact cart::tests::total cart::tests::total_of_nothing in shop (from shop/Cargo.toml)");
    assert_misspelt_name_runs_nothing(&project, "--totl");
    project.write("shop/src/cart.rs", "pub fn total() -> i32 { \"2\" }\n");
    assert_snapshot!(run(&project, "check", json!({})).err(), @"
    failed: build, exit 101, 1 error · cargo build --workspace · log: inspect_swap s3 [exact · Cargo.toml · complete]
    shop/src/cart.rs:1: mismatched types
      expected `i32`, found `&str`
    ");
}

#[test]
fn pytest() {
    require!("pytest");
    let project = Project::new(
        r#"
        //- pyproject.toml
        [tool.pytest.ini_options]
        pythonpath = ["."]
        //- cart.py
        def total():
            return 1 + 1
        //- tests/test_cart.py
        import pytest
        from cart import total
        class TestCart:
            @pytest.mark.parametrize("least", [0, 1])
            def test_is_above(self, least):
                assert total() > least
        def test_total():
            assert total() == 2
        def test_total_of_nothing():
            assert False
        "#,
    );
    break_total(&project, "cart.py");
    // How pytest is started depends on how it was installed.
    let run = |arguments| run(&project, "run_tests", arguments).text.replace("python3 -m pytest", "pytest");
    assert_snapshot!(run(json!({})), @"
    failed: 1 test failed, 2 passed · 1 new · log: inspect_swap s1 [structural · pyproject.toml · complete]
    tests/test_cart.py:8 test_total: assert 3 == 2
      +  where 3 = total()
      > assert total() == 2
    ");
    assert_snapshot!(run(json!({ "test": "tests/test_cart.py::TestCart" })), @"passed: 2 tests · pytest tests/test_cart.py::TestCart::test_is_above [exact · pyproject.toml · complete]");
    assert_snapshot!(run(json!({ "test": "test_is_above[1]" })), @"passed: 1 test · pytest -k 'test_is_above[1]' [exact · pyproject.toml · complete]");
    assert!(run(json!({ "scope": "changed" })).starts_with("failed: 2 tests failed, 2 passed"));
    assert_misspelt_name_runs_nothing(&project, "test_totl");
}

#[test]
fn vitest() {
    require!("vitest");
    let project = Project::new(
        r#"
        //- package.json
        { "type": "module", "scripts": { "test": "vitest --globals" } }
        //- src/cart.ts
        export function total() { return 1 + 1; }
        //- src/cart.test.ts
        import { total } from './cart';
        describe('cart', () => {
          test("total (of 'two') $(x)", () => { expect(total()).toBe(2); });
          test('is positive', () => { expect(total()).toBeGreaterThan(0); });
          test('is positive for nothing', () => { throw new Error('always'); });
        });
        "#,
    );
    break_total(&project, "src/cart.ts");
    assert_snapshot!(run(&project, "run_tests", json!({})).err(), @r#"
    failed: 1 test failed, 1 passed · 1 new · log: inspect_swap s1 [structural · package.json · complete]
    src/cart.test.ts:3 cart > total (of 'two') $(x): AssertionError: expected 3 to be 2 // Object.is equality
      - 2
      + 3
      > test("total (of 'two') $(x)", () => { expect(total()).toBe(2); });
    "#);
    assert_snapshot!(run(&project, "run_tests", json!({ "test": "cart > is positive" })).ok(), @"passed: 1 test · vitest run --globals '--testNamePattern=(^| )(is positive)$' src/cart.test.ts [exact · package.json · complete]");
    assert_misspelt_name_runs_nothing(&project, "is positiv");
}

#[test]
fn node_test() {
    require!("node");
    let project = Project::new(
        r#"
        //- package.json
        { "type": "module", "scripts": { "test": "node --test" } }
        //- cart.js
        export function total() { return 1 + 1; }
        //- test/(my) cart.js
        import assert from 'node:assert';
        import test from 'node:test';
        import { total } from '../cart.js';
        test('total', () => { assert.ok(total() === 2, 'not two'); });
        test('total of nothing', () => { throw new Error('always'); });
        "#,
    );
    break_total(&project, "cart.js");
    let reply = run(&project, "run_tests", json!({})).err();
    assert!(reply.starts_with("failed: 1 test failed") && reply.contains("\ntest/(my) cart.js:4 total: "), "{reply}");
    project.write("test/[id].js", "import test from 'node:test';\ntest('by id', () => {});\n");
    let reply = run(&project, "run_tests", json!({ "file": "test/[id].js" })).ok();
    assert!(reply.starts_with("passed: 1 test · node 'test/[id].js'"), "{reply}");
    project.write("test/helper.js", "");
    assert_misspelt_name_runs_nothing(&project, "totl");
}

#[test]
fn maven() {
    require!("mvn");
    let mut project = Project::new(
        r#"
        //- .gitignore
        target
        //- pom.xml
        <project>
          <modelVersion>4.0.0</modelVersion>
          <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
          <properties><maven.compiler.source>8</maven.compiler.source><maven.compiler.target>8</maven.compiler.target></properties>
          <dependencies><dependency><groupId>junit</groupId><artifactId>junit</artifactId><version>4.13.2</version></dependency></dependencies>
          <build><plugins><plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin></plugins></build>
        </project>
        //- src/main/java/shop/Cart.java
        package shop;
        public class Cart { static int total() { return 1 + 1; } }
        //- src/test/java/shop/CartTest.java
        package shop;
        import org.junit.*;
        public class CartTest {
          @Test public void total() { Assert.assertEquals(2, Cart.total()); }
          @Test public void totalOfNothing() { Assert.fail("always"); }
        }
        //- src/test/java/shop/LeastTest.java
        package shop;
        import org.junit.*;
        import org.junit.runners.Parameterized;
        @org.junit.runner.RunWith(Parameterized.class)
        public class LeastTest {
          @Parameterized.Parameter public int least;
          @Parameterized.Parameters public static Object[] leasts() { return new Object[] { 0, 1 }; }
          @Test public void isAbove() { Assert.assertTrue(Cart.total() > least); }
        }
        "#,
    );
    // Maven fetches its plugins on first use, into a repository that outlives this test's home.
    let repository = Path::new(env!("CARGO_TARGET_TMPDIR")).join("maven");
    project.set_env("MAVEN_OPTS", format!("-XX:TieredStopAtLevel=1 -Dmaven.repo.local={}", repository.display()));
    break_total(&project, "src/main/java/shop/Cart.java");
    assert_snapshot!(run(&project, "run_tests", json!({})).err(), @"
    failed: 1 test failed, 2 passed · 1 new · log: inspect_swap s1 [structural · pom.xml · complete]
    src/test/java/shop/CartTest.java:4 CartTest.total: expected:<2> but was:<3>
      > @Test public void total() { Assert.assertEquals(2, Cart.total()); }
    ");
    // The reports of the first run are still there, and must not count.
    assert_misspelt_name_runs_nothing(&project, "CartTest.totl");
}
