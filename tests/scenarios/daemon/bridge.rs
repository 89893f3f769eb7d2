//! `pillion mcp`, as the official SDK and a host's raw messages see it.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use super::ONE_FILE;
use crate::harness::Project;
use crate::harness::agent::Agent;
use crate::harness::project::Run;

fn names(tools: &[Value]) -> String {
    let mut names: Vec<&str> = tools.iter().map(|tool| tool["name"].as_str().unwrap()).collect();
    names.sort();
    names.join(" ")
}

#[test]
fn each_profile_lists_its_tools_within_its_tokens() {
    require!("node");
    let project = Project::new(ONE_FILE);
    let core =
        "apply changes check find grep more read_range references replace_text revert run_command run_tests shell";
    let beside = "apply diagnostics find more references revert run_tests";
    for (profile, expected, limit) in
        [("core", Some(core), 1_800), ("beside", Some(beside), 1_100), ("all", None, 6_000)]
    {
        let mut agent = Agent::with(&project, &["--tools", profile], |_| true);
        let tools = agent.tools();
        assert!(expected.is_none_or(|expected| names(&tools) == expected), "{profile}: {}", names(&tools));
        let listing = format!("{}\n{}", agent.greeting["instructions"].as_str().unwrap(), json!(tools));
        let counter = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/count-tokens.mjs");
        let tokens: usize = Run::of(project.program("node").arg(counter), &listing).stdout.trim().parse().unwrap();
        println!("{profile}: {tokens} tokens");
        assert!(tokens <= limit, "{profile} takes {tokens} tokens, over {limit}");
    }
    assert_eq!(names(&Agent::with(&project, &["--tools", "outline,arno_grep"], |_| true).tools()), "grep outline");
}

#[test]
fn schemas_keep_to_what_every_host_accepts() {
    fn check(schema: &Value) {
        for keyword in schema.as_object().unwrap().keys() {
            assert!(["type", "properties", "required", "items", "enum", "description"].contains(&keyword.as_str()));
        }
        assert!(schema["type"].is_string() && (schema["type"] == "array") == schema["items"].is_object(), "{schema}");
        schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|map| map.values())
            .chain(schema.get("items"))
            .for_each(check);
    }
    require!("node");
    let project = Project::new(ONE_FILE);
    let mut agent = Agent::with(&project, &["--tools", "all"], |_| true);
    assert_eq!(agent.greeting["name"], "pillion");
    for tool in agent.tools() {
        assert!(tool["name"].as_str().unwrap().chars().all(|letter| letter.is_ascii_lowercase() || letter == '_'));
        check(&tool["inputSchema"]);
    }
}

#[test]
fn unlisted_tools_aliases_and_loose_types_all_work() {
    require!("node");
    let project = Project::new(ONE_FILE);
    let mut agent = Agent::connect(&project);
    let outline = agent.ok("outline", json!({ "path": "main.go" }));
    assert_eq!(agent.ok("more", json!({ "tool": "outline", "arguments": r#"{"path":"main.go"}"# })), outline);
    for alias in ["arno.outline", "arno_outline", "orven_outline"] {
        assert_eq!(agent.ok(alias, json!({ "path": "main.go" })), outline);
    }
    let unlisted = agent.ok("more", json!({}));
    assert!(unlisted.contains("\noutline(path*") && !unlisted.contains("\ngrep("), "{unlisted}");

    let strict = agent.ok("grep", json!({ "queries": ["MAIN"], "ignoreCase": true, "context": 1 }));
    let loose = json!({ "queries": r#"["MAIN"]"#, "ignore_case": "true", "context": "1", "limit": "", "glob": null });
    assert_eq!(agent.ok("grep", loose), strict);
    assert_eq!(agent.ok("grep", json!({ "queries": "MAIN", "ignoreCase": 1, "context": 1.0 })), strict);
}

#[test]
fn wrong_usage_names_the_nearest_right_one() {
    require!("node");
    let project = Project::new(ONE_FILE);
    let mut agent = Agent::connect(&project);
    let calls = [
        ("gerp", json!({})),
        ("grep", json!({ "qurey": "x" })),
        ("grep", json!({ "query": "x", "context": "some" })),
        ("outline", json!({})),
        ("references", json!({ "symbol": "main", "kind": "users" })),
    ];
    insta::assert_snapshot!(calls.map(|(tool, arguments)| agent.err(tool, arguments)).join("\n"), @r#"
    error: there is no tool `gerp`. Did you mean `grep`? `more` lists the tools.
    error: `grep` has no argument `qurey`. Did you mean `query`?
    error: `context` takes a whole number of 0 or more, not "some".
    error: `outline` needs `path`.
    error: `kind` takes one of all, callers, callees, implementations, definition, not "users".
    "#);
    agent.ok("grep", json!({ "query": "x" }));
}

#[test]
fn the_handshake_needs_no_daemon_and_survives_a_malformed_line() {
    let mut project = Project::new(ONE_FILE);
    project.write(".pillion/project.json", r#"{ "notes": "Run make first." }"#);
    project.set_env("PILLION_STATE_DIR", project.path("main.go"));
    let mut bridge = project
        .pillion()
        .arg("mcp")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (bridge.stdin.take().unwrap(), BufReader::new(bridge.stdout.take().unwrap()).lines());
    let mut ask = |before: &str, id: u32, method: &str, params: Value| -> Value {
        writeln!(input, "{before}{}", json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }))
            .unwrap();
        let mut messages = output.by_ref().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
        messages.find(|message| message["id"] == id).unwrap()["result"].take()
    };
    let client =
        json!({ "protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": { "name": "raw", "version": "1" } });
    let greeting = ask("", 1, "initialize", client);
    assert_eq!(greeting["protocolVersion"], "2024-11-05");
    assert!(greeting["instructions"].as_str().unwrap().ends_with("Project notes: Run make first."));
    let initialized = format!("{}\n", json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
    assert!(ask(&initialized, 2, "tools/list", json!({}))["tools"].is_array());

    let reply = ask("{not json\n", 3, "tools/call", json!({ "name": "find", "arguments": { "query": "main" } }));
    assert_eq!(reply["isError"], true);
    assert!(reply["content"][0]["text"].as_str().unwrap().contains("Set PILLION_STATE_DIR"), "{reply}");
    drop(input);
    let ended = bridge.wait_with_output().unwrap();
    assert!(ended.status.success());
    assert_eq!(String::from_utf8(ended.stderr).unwrap(), format!("pillion: workspace {}\n", project.root.display()));
}

#[test]
fn every_request_on_stdio_gets_an_answer() {
    let project = Project::new(ONE_FILE);
    let mut command = project.pillion();
    let mut bridge =
        command.arg("mcp").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let (mut input, mut output) = (bridge.stdin.take().unwrap(), BufReader::new(bridge.stdout.take().unwrap()).lines());
    // The id comes last, as the TypeScript SDK writes it.
    let request = |id: u32, method: &str, params: &str| {
        format!(r#"{{"method":"{method}","params":{params},"jsonrpc":"2.0","id":{id}}}"#)
    };
    let mut ask = |line: String, ids: &[u32]| -> String {
        writeln!(input, "{line}").unwrap();
        let answers = output.by_ref().take(ids.len()).map(|line| serde_json::from_str(&line.unwrap()).unwrap());
        let mut answers: Vec<Value> = answers.collect();
        answers.sort_by_key(|answer| answer["id"].as_u64());
        assert!(answers.iter().map(|answer| &answer["id"]).eq(&Vec::from_iter(ids.iter().map(|id| json!(id)))));
        answers[0].to_string()
    };
    let host = r#"{"protocolVersion":"2025-03-26","capabilities":{},"clientInfo":{"name":"raw","version":"1"}}"#;
    ask(request(1, "initialize", host), &[1]);
    ask(format!("[{},{}]", request(2, "ping", "{}"), request(3, "ping", "{}")), &[2, 3]);
    assert!(ask(request(4, "tools/list", r#"{"cursor":"next"}"#), &[4]).contains("-32602"));
    let more = |arguments: &str| request(5, "tools/call", &format!(r#"{{"name":"more","arguments":{arguments}}}"#));
    for (arguments, answer) in [
        (r#"{"tool":"\ud83d"}"#.to_owned(), "cannot be read"),
        (format!(r#"{{"tool":{}{}}}"#, "[".repeat(200), "]".repeat(200)), "recursion limit"),
        (format!(r#"{{"tool":"{}"}}"#, "x".repeat(64 << 20)), "over 64 MiB"),
        ("null".to_owned(), "unlisted tools"),
    ] {
        assert!(ask(more(&arguments), &[5]).contains(answer), "{answer}");
    }
    drop(input);
    assert!(bridge.wait().unwrap().success());
}
