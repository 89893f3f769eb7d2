//! Paged memory, and the sources of dependencies.

mod dependencies;
mod paging;
mod swap;

use serde_json::{Value, json};

use crate::harness::Project;

fn configure(project: &Project, memory: Value) {
    project.write(".pillion/project.json", json!({ "memory": memory }).to_string());
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in:\n{text}");
}
