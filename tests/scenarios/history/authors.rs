//! Whose change it is, and that nobody's is lost to another's.

use serde_json::{Value, json};

use super::{all_to, checkpointed, to};
use crate::edits::{assert_has, patient, replace};
use crate::harness::Project;
use crate::harness::agent::Agent;
use crate::harness::bridge::Bridge;
use crate::harness::editor::Editor;

const FILES: &str = "//- a.py\ndef one():\n    return 1\n\n\ndef two():\n    return 2";

fn one(body: &str) -> Value {
    json!({ "symbol": "one", "newCode": format!("def one():\n    {body}") })
}

#[test]
fn an_edit_that_would_overwrite_an_unseen_change_is_refused_once() {
    require!("node");
    for (tool, arguments) in [
        ("replace_symbol", one("return 5")),
        ("delete_symbol", json!({ "symbol": "one" })),
        ("replace_file", json!({ "path": "a.py", "content": "pass\n" })),
        ("delete_file", json!({ "path": "a.py" })),
        ("apply", json!({ "edits": [{ "path": "a.py", "startLine": 2, "newText": "    return 5" }] })),
    ] {
        let project = Project::new(FILES);
        let mut agent = Agent::connect(&project);
        agent.ok("find", json!({ "query": "one" }));
        project.ok("replace_symbol", one("return 1  # fixed"));
        agent.ok("find", json!({ "query": "two" }));
        assert_has(&agent.err(tool, arguments.clone()), &["a.py, by command line", "+    return 1  # fixed"]);
        assert_has(&project.read("a.py"), &["# fixed"]);
        agent.ok(tool, arguments);
    }
}

#[test]
fn a_change_that_is_elsewhere_or_read_or_kept_is_no_obstacle() {
    require!("node");
    let project = Project::new(FILES);
    let mut agent = Agent::connect(&project);
    agent.ok("read_range", json!({ "path": "a.py" }));
    project.ok("replace_text", replace("a.py", "return 2", "return 22"));
    agent.ok("replace_symbol", one("return 3"));
    project.ok("replace_text", replace("a.py", "return 3", "return 4"));
    agent.ok("replace_symbol", one("pass\n    return 4"));
    project.ok("replace_text", replace("a.py", "return 4", "return 5"));
    agent.ok("find", json!({ "query": "one" }));
    agent.ok("replace_symbol", one("return 6"));
    assert_has(&agent.err("delete_symbol", json!({ "symbol": "two" })), &["+    return 22"]);
}

#[test]
fn line_numbers_that_have_moved_since_the_read_are_refused() {
    let project = Project::new(FILES);
    project.ok("read_range", json!({ "path": "a.py" }));
    project.write("a.py", format!("import os\n{}", project.read("a.py")));
    let edit = json!({ "edits": [{ "path": "a.py", "startLine": 6, "newText": "    return 5" }] });
    assert_has(&project.err("apply", edit), &["have moved", "+import os"]);
}

#[test]
fn an_agent_is_the_same_after_its_host_starts_the_bridge_again() {
    let project = checkpointed("//- a.txt\na\n//- b.txt\nb");
    let (mut first, mut second) = (Bridge::connect(&project), Bridge::connect(&project));
    first.call("replace_text", replace("a.txt", "a", "A")).unwrap().ok();
    second.call("replace_text", replace("b.txt", "b", "B")).unwrap().ok();
    drop(first);
    Bridge::connect(&project).call("revert", to("c1")).unwrap().ok();
    assert_eq!([project.read("a.txt"), project.read("b.txt")], ["a\n", "B\n"]);
}

#[test]
fn a_save_can_be_had_back_whatever_follows_it_and_only_a_save_is_the_editors() {
    let project = checkpointed("//- a.txt\nold");
    let editor = Editor::own(&project);
    editor.open("a.txt");
    editor.append("a.txt", "an hour's work\n");
    editor.save("a.txt");
    project.write("a.txt", "old\n");
    project.ok("changes", json!({}));
    project.write("a.txt", editor.text("a.txt"));
    let saves = project.call("log", json!({ "by": "editor" })).data;
    assert_eq!(saves["total"], 1, "{saves}");
    project.write("a.txt", "old\n");
    project.ok("revert", all_to(&saves["items"][0]["revision"].to_string()));
    assert_eq!(project.read("a.txt"), "old\nan hour's work\n");
}

#[cfg(unix)]
#[test]
fn what_a_command_writes_is_its_callers() {
    let project =
        checkpointed("//- a.txt\nold\n//- .pillion/commands.json\n{\"gen\": {\"run\": \"echo new > a.txt\"}}");
    let mut agent = Bridge::connect(&project);
    agent.call("run_command", json!({ "name": "gen" })).unwrap().ok();
    assert_has(&project.ok("log", json!({ "by": "agents" })), &[": run gen", "M a.txt"]);
    agent.call("revert", to("c1")).unwrap().ok();
    assert_eq!(project.read("a.txt"), "old\n");
}

#[test]
fn a_revert_reports_the_errors_that_it_causes() {
    require!("go", "gopls");
    let project = patient("//- go.mod\nmodule m\n//- a.go\npackage m\n//- b.go\npackage m\n\nvar B = 2");
    project.ok("insert", json!({ "path": "a.go", "text": "\nfunc helper() int { return 3 }\n" }));
    project.ok("replace_text", replace("b.go", "2", "helper()"));
    for is_dry in [true, false] {
        let reply = project.ok("revert", json!({ "revisions": ["r2"], "dryRun": is_dry }));
        assert_has(&reply, &["1 new error", "undefined: helper", "b.go:3"]);
    }
}
