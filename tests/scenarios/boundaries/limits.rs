//! Input past a limit is refused with that limit, by a daemon that has little memory and processor time to spend.

#![cfg(target_os = "linux")]

use pillion_protocol::client::{self, ConnectError};
use pillion_protocol::places::Places;
use pillion_protocol::wire::{Hello, Identity, Purpose, Role};
use serde_json::{Value, json};

use crate::edits::{assert_has, replace};
use crate::harness::Project;
use crate::harness::project::{PILLION, Run};

/// A daemon that passes either cap is killed, and its successor has another process id.
fn capped_daemon(project: &Project) -> u32 {
    let capped = "ulimit -d 1048576 && ulimit -t 120 && exec \"$0\" index";
    assert_eq!(Run::of(project.program("sh").args(["-c", capped, PILLION]), "").code, 0);
    project.daemon_pid()
}

#[test]
fn arguments_past_a_limit_are_refused_with_that_limit() {
    let project = Project::new("//- a.py\ndef total(): pass");
    let daemon = capped_daemon(&project);
    let long = |bytes: usize| "x".repeat(bytes);
    for (tool, arguments, limit) in [
        ("create_file", json!({ "path": "new.txt", "content": long(33 << 20) }), "32 MiB"),
        ("apply", json!({ "edits": vec![replace("a.py", "a", "a"); 5001] }), "5000"),
        ("read_range", json!({ "ranges": vec!["a.py"; 101] }), "100"),
        ("grep", json!({ "queries": vec!["a"; 101] }), "100"),
        ("grep", json!({ "query": "((a{1000}){1000}){1000}", "regex": true }), "limit"),
        ("grep", json!({ "query": "(".repeat(5000) + &")".repeat(5000), "regex": true }), "nested"),
        ("find", json!({ "query": long(4097) }), "4096"),
        ("read_range", json!({ "path": long(4097) }), "4096"),
        ("checkpoint", json!({ "note": long(1001) }), "1000"),
        ("write_scratch", json!({ "name": "n", "content": long(1 << 20) }), "32768"),
    ] {
        let error = project.err(tool, arguments);
        assert!(error.contains(limit) && error.len() < 2000, "{tool}: {error:.2000}");
    }
    let piped = |json: &str| Run::of(project.pillion().args(["call", "grep", "-"]), json).stderr;
    assert_has(&piped(&long(65 << 20)), &["over 64 MiB"]);
    assert_has(&piped(&"[".repeat(100_000)), &["recursion limit"]);
    assert_eq!(project.daemon_pid(), daemon);
}

#[test]
fn files_past_a_limit_are_read_as_far_as_is_safe_and_say_so() {
    let project = Project::new("//- a.txt\nneedle");
    let nested = |open: &str, close: &str| open.repeat(20_000) + "needle" + &close.repeat(20_000);
    let files = [
        ("deep.js", format!("function needle() {{ return {} }}", nested("[", "]"))),
        ("deep.go", format!("package a\nfunc needle() {}", nested("{", "}"))),
        ("deep.py", format!("def needle():\n    return {}", nested("f(", ")"))),
        ("chain.rs", format!("fn needle() {{ a{} }}", ".needle()".repeat(20_000))),
        ("open.java", format!("class needle {}", "{ class a ".repeat(5_000))),
    ];
    files.iter().for_each(|(path, text)| project.write(path, text));
    project.write("sparse.txt", "needle\n".repeat(100_000));
    std::fs::File::options().write(true).open(project.path("sparse.txt")).unwrap().set_len(64 << 30).unwrap();
    let daemon = capped_daemon(&project);
    for (path, _) in files {
        let outline = project.call("outline", json!({ "path": path })).data;
        assert_ne!(outline["provenance"]["completeness"], Value::from("complete"), "{path}");
        assert!(!project.call("references", json!({ "symbol": format!("{path}::needle") })).text.contains("a bug"));
    }
    assert_has(&project.ok("grep", json!({ "query": "needle" })), &["in 6 files", "sparse.txt (over 32 MiB)"]);
    assert_has(&project.ok("checkpoint", json!({})), &["sparse.txt"]);
    project.write(".pillion/project.json", "[".repeat(100_000));
    assert_has(&project.err("grep", json!({ "query": "needle" })), &["project.json:1"]);
    assert_eq!(project.daemon_pid(), daemon);
}

#[tokio::test]
async fn a_client_too_many_is_refused_and_the_others_carry_on() {
    let project = Project::new("//- a.txt\nneedle");
    let daemon = capped_daemon(&project);
    let mut environment = pillion_os::Environment::default();
    environment.set("HOME", project.home.to_str().unwrap());
    let (places, mut clients) = (Places::of(&project.root, &environment).unwrap(), Vec::new());
    let refusal = loop {
        let hello = Hello::new(Purpose::Requests, Identity::new("test", Role::Person), environment.clone());
        match client::connect(&places, &hello).await {
            Ok(client) if clients.len() < 256 => clients.push(client.unwrap()),
            other => break other.map(drop),
        }
    };
    assert!(matches!(&refusal, Err(ConnectError::Refused(reason)) if reason.contains("256")), "{refusal:?}");
    drop(clients);
    crate::harness::eventually("room for a client", || (project.status()["pid"] == daemon).then_some(()));
}
