//! The refactorings that Pillion works out itself, or finishes for a server.

mod actions;
mod added_parameters;
mod dead_code;
mod locals;
mod moves;
mod patterns;
mod signatures;
mod unseen_uses;

use serde_json::Value;

use crate::edits::{assert_has, tree};
use crate::harness::Project;

/// Each file of `expected`, a fixture, is exactly so.
#[track_caller]
fn assert_files(project: &Project, expected: &str) {
    let expected = Project::new(expected);
    for path in tree(&expected).into_iter().filter(|(_, content)| content != "folder").map(|(path, _)| path) {
        let (found, wanted) = (project.read(&path), expected.read(&path));
        assert!(found.trim_end() == wanted.trim_end() && !found.ends_with("\n\n"), "{path} is:\n{found}");
    }
}

#[track_caller]
fn assert_refused(project: &Project, tool: &str, arguments: Value, parts: &[&str]) {
    // rust-analyzer has cargo write that.
    let sources = || Vec::from_iter(tree(project).into_iter().filter(|(path, _)| path != "Cargo.lock"));
    let before = sources();
    assert_has(&project.err(tool, arguments), parts);
    assert_eq!(sources(), before);
}

/// A reply whose first line ends in `no new errors`.
#[track_caller]
fn clean(project: &Project, tool: &str, arguments: Value) -> String {
    let reply = project.ok(tool, arguments);
    assert!(reply.lines().next().unwrap().ends_with("; no new errors"), "{reply}");
    reply
}

/// What a command prints, which must succeed.
#[track_caller]
fn run(project: &Project, arguments: &[&str]) -> String {
    let run = project.run(arguments);
    assert_eq!(run.code, 0, "{}{}", run.stdout, run.stderr);
    run.stdout
}
