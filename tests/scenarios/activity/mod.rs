//! A symbol's history, the event stream and telemetry.

use insta::assert_snapshot;
use regex::Regex;
use serde_json::{Value, json};

use crate::harness::Project;

const TOTAL: &str = "// Total adds up the prices.\nfunc Total(prices []int) int {\n\tsum := 0\n\tfor _, price := range prices {\n\t\tsum += price\n\t}\n\treturn sum\n}\n";
const OTHER: &str = "func Other() {}\n";

fn history(project: &Project, arguments: Value) -> String {
    let text = project.ok("history", arguments);
    Regex::new(r"(?m)^[0-9a-f]{7} [0-9-]{10} ").unwrap().replace_all(&text, "").into_owned()
}

#[test]
fn history_follows_a_symbol_through_edits_renames_and_moves() {
    let project = Project::new("");
    let commit = |file: &str, parts: &[&str], message| {
        project.write(file, format!("package shop\n\n{}", parts.join("\n")));
        project.commit(message);
    };
    commit("a.go", &[OTHER], "start");
    commit("a.go", &[OTHER, TOTAL], "add it");
    commit("a.go", &[TOTAL, OTHER, "func Third() {}\n"], "only reorder");
    let fixed = TOTAL.replace("sum := 0", "sum := 1");
    commit("a.go", &[&fixed, OTHER], "fix it");
    let renamed = fixed.replace("Total", "Sum");
    commit("a.go", &[&renamed, OTHER], "rename it");
    project.write("a.go", format!("package shop\n\n{OTHER}"));
    commit("b.go", &[&renamed], "move it");
    project.git(&["mv", "b.go", "sum é.go"]);
    project.commit("rename the file");
    project.git(&["config", "log.follow", "true"]);
    project.write("sum é.go", project.read("sum é.go").replace("return sum", "return -sum").replace('\n', "\r\n"));
    assert_snapshot!(history(&project, json!({ "symbol": "Sum" })), @"
    6 changes to sum é.go::Sum [structural · git · complete]
    uncommitted (+1 -1)
    Test: rename the file (moved from b.go::Sum, +0 -0)
    Test: move it (moved from a.go::Sum, +0 -0)
    Test: rename it (renamed from Total, +2 -2)
    Test: fix it (+1 -1)
    Test: add it (added, +8 -0)
    ");
    assert_snapshot!(history(&project, json!({ "symbol": "Sum", "limit": 1, "includePatch": true })), @"
    2 changes to sum é.go::Sum; older ones exist: raise `limit` [structural · git · may be incomplete]
    uncommitted (+1 -1)
     		sum += price
     	}
    -	return sum
    +	return -sum
     }
    Test: rename the file (moved from b.go::Sum, +0 -0)
    ");

    project.git(&["clone", "--quiet", "--depth=2", "--no-local", ".", "../shallow"]);
    let shallow = project.run(&["-C", "../shallow", "call", "history", r#"{"symbol":"Sum"}"#]).stdout;
    assert!(shallow.lines().next().unwrap().contains("the clone is shallow"), "{shallow}");
}

#[test]
fn history_in_a_submodule_is_that_repositorys() {
    let project = Project::new("//- inner/a.py\ndef f(): pass");
    for arguments in [&["init", "--quiet"][..], &["add", "."], &["commit", "--quiet", "--message", "inside"]] {
        project.git(&[&["-C", "inner"], arguments].concat());
    }
    project.commit("outside");
    assert_snapshot!(history(&project, json!({ "symbol": "f" })), @"
    1 change to inner/a.py::f [structural · git · complete]
    Test: inside (added, +1 -0)
    ");
}

#[test]
fn history_says_what_it_lacks() {
    let project = Project::new("//- a.py\ndef f(): pass");
    assert_snapshot!(project.err("history", json!({ "symbol": "f" })), @"error: `history` needs a git repository, and $ROOT is in none. Run `git init`.");
    project.git(&["init", "--quiet"]);
    assert_snapshot!(project.err("history", json!({ "symbol": "f" })), @"error: this repository has no commits yet. `changes` lists the edits.");
    project.commit("first");
    project.write("a.py", "def f(): pass\ndef g(): pass\n");
    assert_snapshot!(history(&project, json!({ "symbol": "g" })), @"
    1 change to a.py::g [structural · git · complete]
    uncommitted (added, +1 -0)
    ");
    assert_snapshot!(history(&project, json!({ "symbol": "f" })), @"
    1 change to a.py::f [structural · git · complete]
    Test: first (added, +1 -0)
    ");
}

#[test]
fn the_cursor_of_events_survives_a_restart() {
    let project = Project::new("//- a.txt\none\n//- .pillion/commands.json\n{ \"x\": { \"run\": \"true\" } }");
    let events = |arguments| {
        let text = project.ok("events", arguments);
        Regex::new(r"[0-9:]{8} ").unwrap().replace_all(&text, "").into_owned()
    };
    let start = project.call("events", json!({})).data["cursor"].clone();
    project.ok("replace_text", json!({ "path": "a.txt", "oldText": "one", "newText": "two" }));
    project.ok("run_command", json!({ "name": "x", "wait": 600 }));
    project.run(&["stop"]);
    project.write("b.txt", "");
    project.ok("checkpoint", json!({ "note": "later" }));
    assert_snapshot!(events(json!({ "after": start, "limit": 2 })), @"
    2 events, 3 more to come; next: after=2 (times in UTC)
    1 revision r2 by command line: a.txt
    2 job j1 started by command line: x
    ");
    assert_snapshot!(events(json!({ "after": 2 })), @"
    3 events; next: after=5 (times in UTC)
    3 job j1 passed: x
    4 revision r3 by outside: b.txt (created)
    5 checkpoint c1 by command line: later
    ");
    assert_snapshot!(events(json!({ "limit": 1 })), @"
    1 event; next: after=5 (times in UTC)
    5 checkpoint c1 by command line: later
    ");
    assert_snapshot!(project.err("events", json!({ "after": 99 })), @"error: the stream ends at cursor 5, before 99. Call again without `after`.");
}

#[test]
fn telemetry_counts_calls_and_keeps_no_text() {
    let mut project = Project::new("//- a.txt\nconfidential");
    project.ok("grep", json!({ "query": "confidential" }));
    project.err("read_range", json!({ "path": "confidential.txt" }));
    project.run(&["stop"]);
    project.ok("read_range", json!({ "path": "a.txt" }));
    project.set_env("PILLION_TELEMETRY", "0");
    project.ok("grep", json!({ "query": "x" }));
    let reply = project.call("telemetry", json!({}));
    assert!(
        reply.text.starts_with("3 calls, 1 failed; kept on this machine only; off for this client"),
        "{}",
        reply.text
    );
    assert_eq!(reply.data["tools"]["grep"]["calls"], 1);
    assert_eq!(reply.data["tools"]["read_range"]["failures"], json!({ "not_found": 1 }));

    let workspaces = pillion_os::state_home(&project.home).join("pillion/workspaces");
    let state = std::fs::read_dir(workspaces).unwrap().next().unwrap().unwrap().path();
    let stored = ["telemetry.db", "telemetry.db-wal"].map(|file| std::fs::read(state.join(file)).unwrap_or_default());
    let stored = String::from_utf8_lossy(&stored.concat()).into_owned();
    assert!(stored.contains("read_range") && !stored.contains("confidential"));
    assert!(project.ok("telemetry", json!({ "reset": true })).starts_with("reset: 0 calls"));
}
