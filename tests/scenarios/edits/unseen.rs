//! An edit overwrites no change that its caller has not been shown.

use serde_json::json;

use super::assert_has;
use crate::harness::Project;
use crate::harness::agent::Agent;

fn read_then_changed(project: &Project) -> Agent<'_> {
    project.write("a.py", "def one():\n    return 1\n\n\n\n\ndef two():\n    return 2\n");
    let mut agent = Agent::connect(project);
    agent.ok("read_range", json!({ "path": "a.py" }));
    project.write("a.py", project.read("a.py").replace("return 1", "return 10").replace("return 2", "return 20"));
    agent
}

#[test]
fn a_refusal_opens_only_the_change_that_it_showed() {
    let project = Project::new("");
    let mut agent = read_then_changed(&project);
    for (name, shown) in [("one", "+    return 10"), ("two", "+    return 20")] {
        let edit = json!({ "symbol": name, "newCode": format!("def {name}():\n    return 0") });
        assert_has(&agent.err("replace_symbol", edit.clone()), &["would overwrite", shown]);
        agent.ok("replace_symbol", edit);
    }
}

#[test]
fn a_move_in_the_same_call_hides_no_change() {
    for is_moved_first in [true, false] {
        let project = Project::new("");
        let symbol = if is_moved_first { "b.py::two" } else { "a.py::two" };
        let replace = json!({ "op": "replace_symbol", "symbol": symbol, "newCode": "def two():\n    return 0" });
        let shift = json!({ "op": "move_file", "path": "a.py", "newPath": "b.py" });
        let edits = if is_moved_first { [shift, replace] } else { [replace, shift] };
        let refusal = read_then_changed(&project).err("apply", json!({ "edits": edits }));
        assert_has(&refusal, &["would overwrite", "+    return 20"]);
    }
}

#[test]
fn neither_does_an_earlier_move_and_a_refusal_renumbers_no_line_that_it_left_out() {
    let project = Project::new("");
    let mut agent = read_then_changed(&project);
    project.write("a.py", format!("import os\n{}", project.read("a.py")));
    agent.ok("move_file", json!({ "path": "a.py", "newPath": "b.py" }));
    assert_has(&agent.err("replace_symbol", json!({ "symbol": "two", "newCode": "def two(): pass" })), &["return 20"]);
    let by_number = json!({ "op": "replace_range", "path": "b.py", "startLine": 4, "endLine": 4, "newText": "" });
    assert_has(&agent.err("apply", json!({ "edits": [by_number] })), &["have moved", "+import os"]);
}

#[test]
fn a_move_that_is_reverted_hides_no_change_and_invents_none() {
    let project = Project::new("");
    project.write("a.py", "def two():\n    return 2\n");
    let mut agent = Agent::connect(&project);
    let replace = |value: u8| json!({ "symbol": "two", "newCode": format!("def two():\n    return {value}") });
    let shift = json!({ "path": "a.py", "newPath": "b.py" });
    agent.ok("read_range", json!({ "path": "a.py" }));
    agent.ok("checkpoint", json!({}));
    agent.ok("replace_symbol", replace(3));
    agent.ok("move_file", shift.clone());
    agent.ok("revert", json!({ "checkpoint": "c1" }));
    agent.ok("replace_symbol", replace(4));

    project.write("a.py", "def two():\n    return 20\n");
    agent.ok("checkpoint", json!({}));
    agent.ok("move_file", shift);
    agent.ok("revert", json!({ "checkpoint": "c3" }));
    assert_has(&agent.err("replace_symbol", replace(5)), &["would overwrite", "+    return 20"]);
}
