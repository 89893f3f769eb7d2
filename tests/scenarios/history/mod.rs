//! Checkpoints, reverts, and what changed.

mod authors;
mod changes;
mod log;
mod random;
mod revert;
mod scope_all;
mod spelling;
mod storage;

use serde_json::{Value, json};

use crate::harness::Project;

/// A project with the checkpoint c1 at r1.
fn checkpointed(fixture: &str) -> Project {
    let project = Project::new(fixture);
    project.ok("checkpoint", json!({}));
    project
}

/// The arguments of `revert`.
fn to(id: &str) -> Value {
    json!({ "checkpointId": id })
}

fn all_to(id: &str) -> Value {
    json!({ "checkpointId": id, "scope": "all" })
}
