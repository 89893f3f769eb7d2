//! Affected tests: from a change to the tests that could notice it.

mod go;
mod javascript;
mod jvm;
mod python;
mod rust;
mod scopes;

use serde_json::{Value, json};

use crate::harness::Project;

/// A file, a text in it and what replaces that, and the tests that the change must select, with `, ` between them.
/// An empty text stands for the whole file, which is deleted if the replacement is empty too.
type Case<'a> = (&'a str, &'a str, &'a str, &'a str);

fn committed(fixture: &str) -> Project {
    let project = Project::new(fixture);
    project.commit("start");
    project
}

/// Makes each change by itself, and reports all that select other tests.
#[track_caller]
fn check(project: &Project, cases: &[Case]) {
    let mut wrong = Vec::new();
    for &(path, old, new, expected) in cases {
        let before = std::fs::read_to_string(project.path(path)).ok();
        match (old, new) {
            ("", "") => std::fs::remove_file(project.path(path)).unwrap(),
            ("", _) => project.write(path, new),
            _ => replace(project, path, old, new),
        }
        let reply = project.call("get_affected_tests", json!({ "scope": "shallow", "chain": true }));
        if names(&reply.data) != expected {
            wrong.push(format!("{path}: {old:?} → {new:?}\nexpected: {expected}\n{}", reply.text));
        }
        match before {
            Some(text) => project.write(path, text),
            None => std::fs::remove_file(project.path(path)).unwrap(),
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n\n"));
}

#[track_caller]
fn replace(project: &Project, path: &str, old: &str, new: &str) {
    let text = project.read(path);
    assert!(text.contains(old), "{path} lacks {old:?}");
    project.write(path, text.replacen(old, new, 1));
}

fn shallow(project: &Project) -> Value {
    project.call("get_affected_tests", json!({ "scope": "shallow" })).data
}

/// A whole file is given by its path.
fn names(selection: &Value) -> String {
    let tests = selection["tests"].as_array().unwrap_or_else(|| panic!("no selection: {selection}"));
    tests.iter().map(|test| test["name"].as_str().or(test["path"].as_str()).unwrap()).collect::<Vec<_>>().join(", ")
}
