//! Each real runner under its instrument. In every fixture the graph leads from each function to both tests.

use std::path::Path;

use serde_json::json;

use super::{SHOP, affected_by, change, record};
use crate::edits::assert_has;
use crate::harness::{PATIENCE, Project};

/// The functions return 1, 2 and 3, and no test executes the last.
#[track_caller]
fn check(project: &Project, file: &str, [small, large]: [&str; 2]) {
    record(project);
    assert_eq!(affected_by(project, file, "return 1", "return 4"), [small]);
    assert_eq!(affected_by(project, file, "return 2", "return 20"), [large]);
    assert!(affected_by(project, file, "return 3", "return 4").is_empty());
    assert!(project.run(&["record"]).stdout.starts_with("nothing to record"));

    // A run refreshes what it ran: after this commit, only the new record can tell.
    change(project, file, "return 1", "return spare()");
    let verdict = project.ok("run_tests", json!({ "wait": PATIENCE.as_secs() }));
    assert_has(&verdict, &["passed: 1 test", "chosen by coverage ·"]);
    project.commit("second");
    assert_eq!(affected_by(project, file, "return 3", "return 4"), [small]);
}

#[test]
fn pytest() {
    require!("pytest");
    check(&Project::new(SHOP), "shop.py", ["test_small", "test_large"]);
}

#[test]
fn unittest() {
    require!("python3");
    let project = Project::new(SHOP);
    std::fs::remove_file(project.path("pytest.ini")).unwrap();
    project.add(
        "
        //- pyproject.toml
        //- test_shop.py
        import unittest
        from shop import price
        class Shop(unittest.TestCase):
            def test_small(self):
                assert price(0) < 9
            def test_large(self):
                assert price(1) > 9
        ",
    );
    assert!(project.program("python3").args(["-m", "venv", "--without-pip", ".venv"]).status().unwrap().success());
    project.write(".venv/.gitignore", "*");
    check(&project, "shop.py", ["Shop::test_small", "Shop::test_large"]);
}

#[test]
fn go() {
    require!("go");
    let project = Project::new(
        r#"
        //- go.mod
        module example.com/shop
        //- size/size.go
        package size
        func small() int {
            return 1
        }
        func large() int {
            return 2 + 10
        }
        func spare() int {
            return 3
        }
        func Price(size int) int {
            switch size {
            case 0: return small()
            case 1: return large()
            }
            return spare()
        }
        //- shop_test.go
        package shop
        import ("testing"; "example.com/shop/size")
        func TestSmall(t *testing.T) { t.Run("part", func(t *testing.T) { size.Price(0) }) }
        func TestLarge(t *testing.T) { size.Price(1) }
        "#,
    );
    record(&project);
    assert_eq!(affected_by(&project, "size/size.go", "return 1", "return 4"), ["TestSmall"]);
    change(&project, "shop_test.go", r#"t.Run("part", func(t *testing.T) { size.Price(0) })"#, "size.Price(0)");
    check(&project, "size/size.go", ["TestSmall", "TestLarge"]);
}

#[test]
fn cargo() {
    require!("cargo");
    let project = Project::new(
        r#"
        //- Cargo.toml
        [package]
        name = "shop"
        version = "0.1.0"
        edition = "2021"
        //- src/lib.rs
        fn small() -> u8 { return 1 }
        fn large() -> u8 { return 2 + 10 }
        fn spare() -> u8 { return 3 }
        pub fn price(size: u8) -> u8 { match size { 0 => small(), 1 => large(), _ => spare() } }
        #[cfg(test)]
        mod tests {
            #[test]
            fn is_small() { std::thread::spawn(|| super::price(0)).join().unwrap(); }
        }
        //- tests/shop.rs
        #[test]
        fn is_large() { shop::price(1); }
        "#,
    );
    check(&project, "src/lib.rs", ["is_small", "is_large"]);
    assert!(!project.path("target").exists(), "the project's build folder is left alone");
}

const FUNCTIONS: &str =
    "function small() {\n  return 1\n}\nfunction large() {\n  return 2 + 10\n}\nfunction spare() {\n  return 3\n}\n";
const PRICE: &str = "(size) => size === 0 ? small() : size === 1 ? large() : spare()";

fn javascript(script: &str, imports: &str, tests: &str) -> Project {
    let project = Project::new(&format!("//- package.json\n{{ \"scripts\": {{ \"test\": \"{script}\" }} }}"));
    project.write("shop.js", format!("{FUNCTIONS}exports.price = {PRICE}\n"));
    project.write("shop.test.js", format!("{imports}\nconst {{ price }} = require('./shop')\n{tests}\n"));
    project
}

const SUITE: &str = "describe('shop', () => {\n  it('small', () => { price(0) })\n  it('large', async () => { await null; price(1) })\n})";

#[test]
fn jest() {
    require!("jest");
    check(&javascript("jest", "", SUITE), "shop.js", ["small", "large"]);
}

#[test]
fn mocha() {
    require!("mocha");
    check(&javascript("mocha *.test.js", "", SUITE), "shop.js", ["small", "large"]);
}

#[test]
fn node_test() {
    require!("node");
    let project = javascript("node --test", "const { describe, it } = require('node:test')", SUITE);
    check(&project, "shop.js", ["small", "large"]);
}

#[cfg(unix)]
#[test]
fn ava_with_concurrent_tests_and_a_computed_title() {
    require!("ava");
    let tests = "test('small', async t => { await null; t.truthy(price(0)) })\n\
        for (const size of ['large']) test(`${size} one`, async t => { await null; t.truthy(price(1)) })";
    let project = javascript("ava", "const test = require('ava')", tests);
    let program = dunce::canonicalize(which::which("ava").unwrap()).unwrap();
    let packages = program.ancestors().find(|folder| folder.ends_with("node_modules")).unwrap();
    std::os::unix::fs::symlink(packages, project.path("node_modules")).unwrap();
    check(&project, "shop.js", ["small", "large one"]);
}

#[test]
fn vitest_through_a_source_map() {
    require!("vitest");
    let project =
        Project::new("//- package.json\n{ \"type\": \"module\", \"scripts\": { \"test\": \"vitest --globals\" } }");
    let types = "type Size = {\n  a: number\n  b: number\n  c: number\n}\n";
    project.write("shop.ts", format!("{types}{FUNCTIONS}export const price = {PRICE}\n"));
    project.write("shop.test.ts", format!("import {{ price }} from './shop'\n{SUITE}\n"));
    check(&project, "shop.ts", ["small", "large"]);
}

#[test]
fn maven_asks_before_it_fetches_jacoco_and_counts_a_method_that_throws_at_once() {
    require!("mvn");
    let mut project = Project::new(
        r#"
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
        public class Cart {
          static int small() { return 1; }
          static int large() { return 2; }
          static int first() {
            String.valueOf(0);
            return small();
          }
          static int second() {
            String.valueOf(0);
            return large();
          }
          static int price(int size) { return size == 0 ? first() : second(); }
          static void check(Object item) { java.util.Objects.requireNonNull(item, "item"); }
        }
        //- src/test/java/shop/SmallTest.java
        package shop;
        public class SmallTest { @org.junit.Test public void small() { Cart.price(0); } }
        //- src/test/java/shop/LargeTest.java
        package shop;
        public class LargeTest {
          @org.junit.Test(expected = NullPointerException.class) public void large() {
            Cart.price(1);
            Cart.check(null);
          }
        }
        "#,
    );
    let repository = Path::new(env!("CARGO_TARGET_TMPDIR")).join("maven");
    project.set_env("MAVEN_OPTS", format!("-XX:TieredStopAtLevel=1 -Dmaven.repo.local={}", repository.display()));
    let refused = project.run(&["record"]);
    assert!(refused.code == 1 && refused.stdout.contains("JaCoCo") && refused.stdout.contains("--yes"), "{refused:?}");
    assert_has(&record(&project), &["recorded 2 tests", "a class at a time"]);
    let file = "src/main/java/shop/Cart.java";
    assert_eq!(affected_by(&project, file, "return 1", "return 4"), ["shop.SmallTest.small"]);
    assert_eq!(affected_by(&project, file, "\"item\"", "\"thing\""), ["shop.LargeTest.large"]);
}
