//! What one reply says of failures: which are new, which never ran, and what to look at.

use insta::assert_snapshot;
use serde_json::json;

use super::{commands, run};
use crate::edits::{assert_has, replace, tree};
use crate::harness::Project;

fn shop() -> Project {
    let project = Project::new(
        r#"
        //- .gitignore
        __pycache__
        .pytest_cache
        //- pyproject.toml
        [tool.pytest.ini_options]
        pythonpath = ["."]
        //- shop.py
        def price():
            return 1
        //- test_shop.py
        import pytest
        from shop import price
        def check(value):
            assert value == 1
        @pytest.mark.parametrize("round", [1, 2, 3])
        def test_price(round):
            check(price())
        def test_broken():
            assert price() is None and False, "never worked"
        def test_old():
            price()
            raise KeyError("always")
        @pytest.mark.xfail
        def test_known():
            assert not price()
        //- test_other.py
        def test_price():
            assert False
        "#,
    );
    project.commit("first");
    project
}

#[test]
fn a_failure_is_new_or_old_and_no_file_of_the_project_is_touched() {
    require!("pytest");
    let project = shop();
    project.ok("replace_text", replace("shop.py", "1", "2"));
    let sources = || tree(&project).into_iter().filter(|(path, _)| !path.contains("cache")).collect::<Vec<_>>();
    let before = sources();
    assert_snapshot!(run(&project, "run_tests", json!({})).err(), @r#"
    failed: 5 tests failed, 1 skipped · 3 new, 2 failed before too · log: inspect_swap s1 [structural · pyproject.toml · complete]
    test_shop.py:4 test_price[1] (new): assert 2 == 1
      > assert value == 1
      from test_shop.py:7
      likewise test_price[2], test_price[3]
    test_shop.py:9 test_broken (failed before, in another way): AssertionError: never worked
      assert (2 is None)
      +  where 2 = price()
      > assert price() is None and False, "never worked"
    failed before too: test_old
    "#);
    assert_eq!(sources(), before);
    let again = run(&project, "run_tests", json!({})).err();
    assert_has(&again, &["5 tests failed ·", "only what failed last", "KeyError"]);
}

#[test]
fn an_editable_install_does_not_make_a_new_failure_look_old() {
    require!("pytest");
    let mut project = Project::new(
        "//- .gitignore\n__pycache__\n//- pytest.ini\n//- src/shop.py\ndef price():\n    return 1\n\
         //- tests/test_shop.py\nfrom shop import price\ndef test_price():\n    assert price() == 1",
    );
    project.set_env("PYTHONPATH", project.path("src"));
    project.commit("first");
    project.ok("replace_text", replace("src/shop.py", "1", "2"));
    assert_has(&run(&project, "run_tests", json!({})).err(), &["· 1 new ·"]);
}

#[test]
fn added_tests_can_be_run_without_the_change() {
    require!("pytest");
    let project = shop();
    project.write("shop.py", "def price():\n    return 1.0\n");
    for (assertion, verdict) in
        [("type(price()) is float", "passed: they fail without"), ("price() > 0", "failed: they pass without")]
    {
        project.write("test_new.py", format!("from shop import price\ndef test_new():\n    assert {assertion}\n"));
        let reply = project.run(&["test", "--without-change"]).stdout;
        assert!(reply.starts_with(verdict), "{reply}");
    }
}

#[test]
fn files_names_and_skips_combine() {
    require!("pytest");
    let project = shop();
    let headline = |arguments| run(&project, "run_tests", arguments).text.split(" · ").next().unwrap().to_owned();
    assert_eq!(headline(json!({ "file": "test_shop.py", "test": "test_price" })), "passed: 3 tests");
    assert_eq!(headline(json!({ "file": "test_shop.py", "test": "test_price[2]" })), "passed: 1 test");
    assert_eq!(headline(json!({ "files": ["test_shop.py::test_old", "test_other.py"] })), "failed: 2 tests failed");
    assert_eq!(
        headline(json!({ "scope": "all", "skip": ["test_other.py", "test_old", "test_broken"] })),
        "passed: 3 tests, 1 skipped"
    );
    project.ok("insert", json!({ "path": "test_other.py", "text": "def test_added():\n    pass\n" }));
    assert_eq!(headline(json!({ "scope": "changed" })), "passed: 1 test");
}

#[test]
fn the_tests_after_a_go_panic_run_too_and_a_skipped_subtest_is_no_pass() {
    require!("go");
    let project = Project::new(
        r#"
        //- go.mod
        module m
        go 1.22
        //- m.go
        package m
        func P() int { return 1 }
        //- m_test.go
        package m
        import "testing"
        func TestA(t *testing.T) { P() }
        func TestB(t *testing.T) { if P() == 2 { panic("b") } }
        func TestC(t *testing.T) { P(); t.Fatal("c") }
        func TestD(t *testing.T) { P() }
        func TestSub(t *testing.T) { t.Run("db", func(t *testing.T) { t.Skip("no database") }) }
        "#,
    );
    project.commit("first");
    project.ok("replace_text", replace("m.go", "1", "2"));
    assert_has(
        &run(&project, "run_tests", json!({})).err(),
        &["2 tests failed, 2 passed · 1 new, 1 failed before too", "too: TestC"],
    );
    assert_has(&run(&project, "run_tests", json!({ "scope": "all" })).err(), &["2 tests failed, 2 passed, 1 skipped"]);
    assert_has(&run(&project, "run_tests", json!({ "test": "TestSub/db" })).err(), &["no tests ran, 1 skipped"]);
}

#[cfg(unix)]
#[test]
fn a_job_that_began_before_a_new_test_is_not_joined_and_a_running_one_says_how_to_join() {
    require!("node");
    let project = Project::new(
        "//- .pillion/project.json\n{\"areas\": [{\"test\": \"test ! -e test_new.py && echo waiting && tail -f /dev/null\"}]}",
    );
    let reply = crate::harness::agent::Agent::connect(&project).ok("run_tests", json!({ "wait": 0 }));
    assert_has(&reply, &[r#"join it with more → job_status {"id":"j1","wait":true}"#]);
    crate::harness::eventually("it to look", || {
        project.ok("job_output", json!({ "id": "j1" })).contains("\nwaiting").then_some(())
    });
    project.write("test_new.py", "");
    assert!(run(&project, "run_tests", json!({})).err().starts_with("failed: tests, exit 1"));
}

#[test]
fn an_edit_can_bring_the_lint_findings_on_its_own_lines() {
    require!("ruff");
    let project = Project::new("//- requirements.txt\n//- ruff.toml\n//- a.py\nimport os\nx = 1");
    let edit = |old, new| {
        project.call("apply", json!({ "edits": [replace("a.py", old, new)], "check": "lint", "format": false }))
    };
    assert_has(&edit("x = 1", "x = 2").ok(), &["passed: lint of the edited lines"]);
    let reply = edit("x = 2", "x = unknown").err();
    assert!(reply.contains("a.py:2") && !reply.contains("`os`") && !reply.contains("no new errors"), "{reply}");

    let project = Project::new("//- package.json\n{ \"scripts\": { \"test\": \"xo --space && ava\" } }");
    assert_eq!(commands(&project, "check", json!({ "kind": "lint" })), "xo --space (from package.json)");
}

#[test]
fn dating_a_failure_writes_nothing_through_a_link_to_installed_packages() {
    require!("pytest", "git");
    let project = Project::new("//- pytest.ini\n//- node_modules/x/i.js\nold\n//- test_a.py\ndef test_a(): assert 1");
    project.commit("start");
    project.git(&["rm", "-rq", "--cached", "node_modules"]);
    project
        .add("//- .gitignore\nnode_modules\n//- node_modules/x/i.js\npatched\n//- test_a.py\ndef test_a(): assert 0");
    assert_has(&run(&project, "run_tests", json!({ "scope": "all" })).err(), &["1 test failed", "1 new"]);
    assert_eq!(project.read("node_modules/x/i.js"), "patched\n");
}

#[test]
fn a_run_that_pytest_aborts_fails_and_a_test_that_did_not_load_proves_nothing() {
    require!("pytest", "git");
    let project = Project::new(
        "
        //- pytest.ini
        //- .gitignore
        generated.py
        //- generated.py
        //- m.py
        def is_up(): return True
        //- test_m.py
        import m, pytest
        def test_m(): m.is_up() or pytest.exit('down', returncode=3)
        ",
    );
    project.commit("start");
    project.write("m.py", "def is_up(): return False\n");
    assert!(run(&project, "run_tests", json!({})).err().starts_with("failed"));
    project.write("test_new.py", "import generated\ndef test_new(): assert True\n");
    let reply = run(&project, "run_tests", json!({ "file": "test_new.py", "withoutChange": true })).text;
    assert_has(&reply, &["do not build", "lacks the files that git ignores"]);
}

#[test]
fn all_of_a_recipe_runs_and_unittest_takes_a_folder_that_is_no_package() {
    require!("pytest", "make", "python3");
    let project = Project::new("//- pytest.ini\n//- test_a.py\ndef test_a(): pass");
    for (rest, is_alone) in [("\n\tfalse\n", false), ("ifdef X\n\tfalse\nendif\n", false), ("\n# Next.\nx: y\n", true)]
    {
        project.write("Makefile", format!("test:\n\tpytest\n{rest}"));
        assert_eq!(commands(&project, "check", json!({ "kind": "tests" })).contains("pytest"), is_alone, "{rest}");
    }
    let mut project = Project::new(
        "//- requirements.txt\n//- tests/test_a.py\nimport unittest\nclass A(unittest.TestCase):\n  def test_a(self): pass",
    );
    let programs = project.home.join("programs");
    std::fs::create_dir(&programs).unwrap();
    let python = project.program("python3").args(["-c", "import sys; print(sys.executable, end='')"]).output().unwrap();
    pillion_os::create_symlink(str::from_utf8(&python.stdout).unwrap().as_ref(), &programs.join("python3")).unwrap();
    project.set_env("PATH", programs);
    for target in ["tests", "tests/test_a.py"] {
        assert_has(&run(&project, "check", json!({ "kind": "tests", "target": target })).ok(), &["1 test"]);
    }
}

#[test]
fn what_a_go_test_logs_is_no_result() {
    require!("go");
    let test =
        r#"func TestA(t *testing.T) { t.Log("it said:\n--- FAIL: TestB (0.00s)\n    --- FAIL: TestB/c (0.00s)") }"#;
    let project = Project::new(&format!("//- go.mod\nmodule m\n//- m_test.go\npackage m\nimport \"testing\"\n{test}"));
    assert!(run(&project, "run_tests", json!({ "scope": "all" })).ok().starts_with("passed: 1 test"));
}

#[test]
fn a_failure_is_not_old_because_the_copy_lacks_an_ignored_file() {
    require!("pytest");
    for (name, verdict) in [(".env", "· 1 new ·"), ("local.json", "lacks the ignored local.json")] {
        let project = Project::new(&format!(
            "//- .gitignore\n__pycache__\n{name}\n//- {name}\n//- pytest.ini\n\
             //- shop.py\nimport os\ndef is_set_up():\n    return os.path.exists('{name}')\n\
             //- test_shop.py\nfrom shop import is_set_up\ndef test_it():\n    assert is_set_up()"
        ));
        project.commit("first");
        project.ok("replace_text", replace("shop.py", "exists", "isdir"));
        assert_has(&run(&project, "run_tests", json!({})).err(), &[verdict, "assert is_set_up()"]);
    }
}

#[test]
fn a_failure_of_named_tests_does_not_keep_the_affected_ones_from_running() {
    require!("pytest");
    let project = shop();
    project.ok("replace_text", replace("shop.py", "1", "2"));
    run(&project, "run_tests", json!({ "file": "test_other.py" })).err();
    assert_has(&run(&project, "run_tests", json!({})).err(), &["test_price[1] (new)"]);
}
