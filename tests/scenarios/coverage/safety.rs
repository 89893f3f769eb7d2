//! What coverage cannot see is still chosen.

use serde_json::json;

use super::{SHOP, affected, affected_by, change, record};
use crate::edits::assert_has;
use crate::harness::{PATIENCE, Project};

fn shop(more: &str) -> Project {
    let project = Project::new(SHOP);
    project.add(more);
    record(&project);
    project
}

#[test]
fn a_constant_chooses_the_tests_that_execute_its_users() {
    require!("pytest");
    let project = shop("");
    change(&project, "shop.py", "LIMIT = 10", "LIMIT = 11");
    let reply = project.ok("get_affected_tests", json!({ "scope": "shallow", "chain": true }));
    assert_has(&reply, &["1 test in 1 file", "· coverage ·", "test_large executes shop.py::large → shop.py::LIMIT"]);
}

#[test]
fn the_graph_chooses_tests_that_are_new_failed_skipped_or_start_a_process() {
    require!("pytest");
    let project = shop(
        r#"
        //- test_more.py
        import subprocess, sys, pytest
        from shop import price
        def test_fails():
            assert False
            price(0)
        @pytest.mark.skip
        def test_skipped():
            price(0)
        def test_process():
            subprocess.run([sys.executable, "-c", "import shop; shop.price(0)"]) or price(0)
        "#,
    );
    project.write("test_shop.py", project.read("test_shop.py") + "def test_new():\n    price(1)\n");
    project.commit("a test");
    let expected = [
        "test_fails (didNotPass)",
        "test_process (runsUnseenCode)",
        "test_skipped (didNotPass)",
        "test_new (notRecorded)",
        "test_small",
    ];
    assert_eq!(affected_by(&project, "shop.py", "return 1", "return 4"), expected);
}

#[test]
fn a_record_that_is_older_than_a_change_on_its_path_gives_way() {
    require!("pytest");
    let project = shop("");
    let small = || affected_by(&project, "shop.py", "return 1", "return 4");
    let changes = [
        ("shop.py", "size == 0", "size <= 1"),
        ("shop.py", "LIMIT = 10", "LIMIT = 0"),
        ("test_shop.py", "price(1)", "price(0)"),
        ("pytest.ini", "[pytest]", "[pytest]\nxfail_strict = true"),
    ];
    for (file, old, new) in changes {
        project.git(&["checkout", "--quiet", "-B", "other", "main"]);
        change(&project, file, old, new);
        project.commit("a change");
        assert_eq!(small(), ["test_large (outdated)", "test_small"], "{new}");
    }
    // Lines that move, a document and the way back leave the record whole.
    project.git(&["checkout", "--quiet", "main"]);
    project.add("//- README.md\n# Shop");
    change(&project, "shop.py", "def small", "# Sizes.\n\n\ndef small");
    project.commit("a comment");
    assert_eq!(small(), ["test_small"]);
}

#[test]
fn code_that_runs_once_counts_for_every_test_that_shares_it() {
    require!("pytest");
    let project = shop(
        r#"
        //- once.py
        import functools
        def at_import(): return 1
        RATE = at_import()
        def for_fixture(): return 2
        def for_decorator(): return 3
        @functools.lru_cache
        def decorated(): return for_decorator()
        def ask(): return decorated()
        def for_dictionary(): return 4
        KNOWN = {}
        def by_hand():
            if not KNOWN:
                KNOWN["key"] = for_dictionary()
        //- late.py
        def lately(): return 5
        VALUE = lately()
        //- test_once.py
        import pytest, once
        @pytest.fixture(scope="session")
        def shared(): return once.for_fixture()
        def test_first(shared):
            import late
            once.ask(), once.by_hand()
        def test_second(shared):
            import late
            once.ask(), once.by_hand()
        def test_third(): pass
        "#,
    );
    for old in ["return 2", "return 3", "return 4"] {
        assert_eq!(affected_by(&project, "once.py", old, "return 9"), ["test_first", "test_second"], "{old}");
    }
    for (file, old) in [("once.py", "return 1"), ("late.py", "return 5")] {
        assert!(affected_by(&project, file, old, "return 9").contains(&"test_second".to_owned()), "{old}");
    }
}

#[test]
fn a_new_override_chooses_the_tests_that_execute_its_callers() {
    require!("pytest");
    let project = shop(
        r#"
        //- shapes.py
        class Shape:
            def sides(self): return 0
        class Square(Shape):
            name = "square"
        def count(shape: Shape): return shape.sides()
        //- test_shapes.py
        from shapes import Square, count
        def test_square(): count(Square())
        "#,
    );
    change(&project, "shapes.py", "    name = \"square\"\n", "    name = \"square\"\n    def sides(self): return 4\n");
    assert_eq!(affected(&project), ["test_square"]);
}

#[test]
fn every_reply_names_a_changed_function_that_no_test_executes() {
    require!("pytest");
    let project = shop("");
    change(&project, "shop.py", "return 3", "return 4");
    let run = || project.ok("run_tests", json!({ "wait": PATIENCE.as_secs() }));
    assert_has(&run(), &["no tests ran", "no test executes shop.py::spare"]);
    assert_has(&project.ok("changes", json!({})), &["no test executes: shop.py::spare"]);
    assert_has(&project.ok("context", json!({ "symbol": "spare" })), &["no recorded test executes it"]);
    assert_has(&project.ok("context", json!({ "symbol": "small" })), &["executed by 1 test\ntest_shop.py::test_small"]);

    project.commit("second");
    change(
        &project,
        "shop.py",
        "def small():\n    return 1",
        "def rare():\n    return 0\ndef small():\n    return 1 or rare()",
    );
    assert_has(&run(), &["passed: 1 test", "no test executes shop.py::rare"]);
}

#[test]
fn an_interrupted_recording_keeps_what_it_has_and_goes_on() {
    require!("go");
    let project = Project::new(
        r#"
        //- go.mod
        module shop
        //- a.go
        package shop
        func one() {}
        //- a_test.go
        package shop
        import ("os"; "testing"; "time")
        func TestFirst(t *testing.T) { one() }
        func TestSecond(t *testing.T) {
            if os.Mkdir(os.Getenv("HOME") + "/began", 0700) == nil { time.Sleep(time.Hour) }
        }
        "#,
    );
    let job = project.call("record", json!({ "wait": 0 })).data["run"]["job"].clone();
    crate::harness::eventually("the second test", || project.home.join("began").exists().then_some(()));
    project.call("job_status", json!({ "id": job, "cancel": true }));
    assert_has(&project.run(&["record"]).stdout, &["recorded 1 test; the record has 2 tests", "TestSecond"]);
}

#[test]
fn a_write_to_a_property_that_is_named_like_a_global_is_no_cache() {
    require!("pytest");
    let project = Project::new(SHOP);
    change(
        &project,
        "shop.py",
        "def price(size):\n",
        "class Box: pass\ndef price(size):\n    box = Box()\n    box.LIMIT = LIMIT\n",
    );
    record(&project);
    assert_eq!(affected_by(&project, "shop.py", "return 1", "return 4"), ["test_small"]);
}

#[test]
fn what_fills_a_field_or_a_closure_counts_for_every_test_that_asks() {
    require!("node");
    let project = Project::new(
        r#"
        //- package.json
        { "scripts": { "test": "node --test" } }
        //- db.js
        class Db {
          open() { return 1 }
          read() { return 2 }
          get() { return (this.link ??= this.open()) }
          rows() {
            if (!this.known) this.known = this.read()
            return this.known
          }
        }
        function single(make) {
          let made
          return () => (made ||= make())
        }
        function build() { return 3 }
        const built = single(build)
        function load() { return 4 }
        const loaded = (() => {
          let value
          return () => (value ??= load())
        })()
        module.exports = { db: new Db(), built, loaded }
        //- db.test.js
        const test = require("node:test")
        const { db, built, loaded } = require("./db")
        test("first", () => { db.get(), db.rows(), built(), loaded() })
        test("second", () => { db.get(), db.rows(), built(), loaded() })
        "#,
    );
    record(&project);
    for old in ["return 1", "return 2", "return 3", "return 4"] {
        let tests = affected_by(&project, "db.js", old, "return 9");
        assert!(
            tests.iter().any(|test| test.starts_with("second") || test.starts_with("db.test.js")),
            "{old}: {tests:?}"
        );
    }
}

#[test]
fn pythons_caches_in_objects_and_defaults_count_for_every_test_that_asks() {
    require!("pytest");
    let project = Project::new(
        "
        //- pytest.ini
        //- store.py
        def first(): return 1
        def second(): return 2
        def third(): return 3
        class Store:
            def __init__(self):
                self.known, self.is_loaded = {}, False
            def get(self):
                try:
                    return self.known[0]
                except KeyError:
                    self.known[0] = first()
            def load(self):
                self.is_loaded = second()
            def read(self):
                if not self.is_loaded:
                    self.load()
        STORE = Store()
        def memo(known={}):
            if not known:
                known[0] = third()
        //- test_store.py
        from store import STORE, memo
        def test_first(): STORE.get(), STORE.read(), memo()
        def test_second(): STORE.get(), STORE.read(), memo()
        ",
    );
    record(&project);
    for old in ["return 1", "return 2", "return 3"] {
        assert_eq!(affected_by(&project, "store.py", old, "return 9"), ["test_first", "test_second"], "{old}");
    }
}
