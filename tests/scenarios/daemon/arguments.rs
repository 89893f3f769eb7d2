//! Arguments and settings as hosts and people really write them.

use pillion_protocol::tools::{self, Param, Shape};
use serde_json::{Value, json};

use crate::harness::Project;

#[test]
fn a_number_for_a_text_is_written_as_it_was_sent_or_refused() {
    let project = Project::new("//- a.py\nVERSION = old");
    let send = |tool: &str, value: &str| {
        project.write("a.py", "VERSION = old\n");
        let edit = format!(r#"{{"path": "a.py", "oldText": "old", "newText": {value}}}"#);
        let arguments = match tool {
            "apply" => format!(r#"{{"edits": [{edit}]}}"#),
            "more" => json!({ "tool": "apply", "arguments": { "edits": format!("[{edit}]") } }).to_string(),
            _ => edit,
        };
        let run = project.run(&["call", tool, &arguments]);
        (project.read("a.py"), run.stdout + &run.stderr)
    };
    for tool in ["replace_text", "apply", "more"] {
        for value in ["1.10", "2.0", "1e3", "-0", "9007199254740993", "123456789012345678901234"] {
            let (text, reply) = send(tool, value);
            assert!(text == "VERSION = old\n" && reply.contains("Put it in quotes"), "{value}: {text}{reply}");
        }
        for value in ["0", "-42", "true", "false"] {
            assert_eq!(send(tool, value).0, format!("VERSION = {value}\n"));
        }
    }
}

/// With each argument that is left out filled by the blank of its type, unless that has a meaning.
fn filled(params: &[Param], mut arguments: Value) -> Value {
    for param in params {
        let blank = match &param.shape {
            Shape::Fields(group) => {
                arguments = filled(group, arguments);
                continue;
            }
            Shape::Boolean if param.absent.is_null() => Value::Null,
            Shape::Integer if param.takes_blank => Value::Null,
            Shape::Boolean => json!(false),
            Shape::Integer => json!(0),
            Shape::List(_) => json!([]),
            Shape::Object => json!({}),
            Shape::Text | Shape::TextOrObject | Shape::Choice(_) => json!(""),
        };
        match (&param.shape, &mut arguments[&param.name]) {
            (_, absent @ Value::Null) => *absent = blank,
            (Shape::List(item), Value::Array(items)) if let Shape::Fields(fields) = &**item => {
                items.iter_mut().for_each(|item| *item = filled(fields, item.take()));
            }
            _ => {}
        }
    }
    arguments
}

#[test]
fn blanks_in_every_optional_argument_change_no_reply() {
    require!("git");
    let project = Project::new("//- a.py\ndef total():\n    return 1\n//- b.py\nfrom a import total\ntotal()");
    project.commit("start");
    project.write("a.py", "def total():\n    return 2\n");
    project.commit("second");
    project.write("a.py", "def total():\n    return 3\n");
    project.run(&["index"]);
    let edits = json!([
        { "path": "a.py", "oldText": "3", "newText": "4" },
        { "op": "replace_range", "path": "b.py", "startLine": 2, "newText": "pass\n" },
        { "op": "insert", "path": "b.py", "newText": "more\n" },
        { "op": "move_file", "path": "b.py", "newPath": "c.py" },
    ]);
    let calls = json!({
        "grep": { "query": "total" },
        "read_range": { "ranges": ["a.py:1", "b.py"] },
        "find": { "query": "total" },
        "outline": { "path": "a.py" },
        "context": { "symbol": "total" },
        "references": { "symbol": "total" },
        "history": { "symbol": "total" },
        "retrieve": { "query": "total" },
        "code_action": { "path": "a.py" },
        "insert": { "path": "a.py", "text": "pass", "dryRun": true },
        "replace_symbol": { "symbol": "total", "newCode": "def total(): pass", "dryRun": true },
        "apply": { "edits": edits, "dryRun": true },
        "run_tests": { "dryRun": true },
        "check": { "dryRun": true },
    });
    // These change their own reply.
    for tool in tools::all().iter().filter(|tool| !["checkpoint", "telemetry", "events"].contains(&tool.name)) {
        let plain = calls.get(tool.name).cloned().unwrap_or(json!({}));
        let full = filled(&tool.params, plain.clone());
        if tool.arguments().iter().all(|param| !param.required || plain.get(&param.name).is_some()) {
            assert_eq!(project.call(tool.name, full.clone()).text, project.call(tool.name, plain).text, "{full}");
        }
    }
    let apply = filled(&tools::named("apply").unwrap().params, json!({ "edits": edits }));
    project.ok("apply", apply);
    assert_eq!(project.read("c.py"), "from a import total\npass\nmore\n");
}

#[test]
fn null_in_a_settings_file_is_the_same_as_nothing() {
    fn nulls(schema: &Value) -> Value {
        let fields = schema["properties"].as_object().unwrap().iter();
        let is_allowed = |field: &Value| field.get("type").is_none_or(|kinds| kinds[1] == "null");
        fields
            .inspect(|(name, field)| assert!(is_allowed(field), "{name}"))
            .map(|(name, _)| (name.clone(), Value::Null))
            .collect()
    }
    let schema: Value = serde_json::from_str(include_str!("../../../schemas/project.schema.json")).unwrap();
    let [area, env, memory] =
        ["areas/items", "env", "memory"].map(|part| nulls(schema.pointer(&format!("/properties/{part}")).unwrap()));
    let project = Project::new(
        r#"//- .pillion/commands.json
{ "$schema": null, "gone": null, "go": { "description": null /* none */, "run": "echo null", "kind": null } }"#,
    );
    let unset = json!({ "env": { "vars": { "A": null } } });
    for settings in [nulls(&schema), json!({ "areas": [area], "env": env, "memory": memory }), unset] {
        project.write(".pillion/project.json", settings.to_string());
        assert!(project.ok("run_command", json!({ "name": "go", "dryRun": true })).contains("echo null"));
    }
    project.write(".pillion/project.json", "{\n\"notes\":\nnull,\n\"generated\": 3\n}");
    assert!(project.err("grep", json!({ "query": "a" })).contains("project.json:4"));
}
