//! Recording which functions each test executes, and choosing tests by that.

mod editors;
mod instruments;
mod safety;
mod sharing;

use serde_json::json;

use crate::edits::assert_has;
use crate::harness::Project;

/// Commits the fixture, and records its tests.
#[track_caller]
fn record(project: &Project) -> String {
    project.write(".gitignore", "__pycache__\n.pytest_cache\nnode_modules\ntarget\nCargo.lock\n");
    project.commit("first");
    let run = project.run(&["record", "--yes"]);
    assert!(run.code == 0 && run.stdout.starts_with("recorded "), "{run:?}");
    assert_eq!(project.git(&["status", "--porcelain"]), "", "nothing is added to the project");
    run.stdout
}

#[track_caller]
fn change(project: &Project, file: &str, old: &str, new: &str) {
    assert_has(&project.read(file), &[old]);
    project.write(file, project.read(file).replacen(old, new, 1));
}

/// Each affected test's name, with the reason unless it executes the change.
#[track_caller]
fn affected(project: &Project) -> Vec<String> {
    let reply = project.call("get_affected_tests", json!({ "scope": "shallow" }));
    let tests = reply.data["tests"].as_array().unwrap_or_else(|| panic!("{}", reply.text));
    let name = |test: &serde_json::Value| {
        let name = test["name"].as_str().or(test["path"].as_str()).unwrap();
        match test["why"].as_str() {
            Some("executes") => name.to_owned(),
            why => format!("{name} ({})", why.unwrap_or("graph")),
        }
    };
    tests.iter().map(name).collect()
}

/// The same for one change, which is then taken back.
#[track_caller]
fn affected_by(project: &Project, file: &str, old: &str, new: &str) -> Vec<String> {
    let before = project.read(file);
    change(project, file, old, new);
    let tests = affected(project);
    project.write(file, before);
    tests
}

/// The graph leads from both sizes to both tests.
const SHOP: &str = r#"
    //- pytest.ini
    [pytest]
    pythonpath = .
    //- shop.py
    LIMIT = 10
    def small():
        return 1
    def large():
        return 2 + LIMIT
    def spare():
        return 3
    def price(size):
        return small() if size == 0 else large() if size == 1 else spare()
    //- test_shop.py
    from shop import price
    def test_small():
        assert price(0) < 9
    def test_large():
        assert price(1) > 9
"#;
