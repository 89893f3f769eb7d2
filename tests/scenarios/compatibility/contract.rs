//! Every name that a program can depend on is a line of `contract.txt`, and no line may ever go.
//!
//! `UPDATE_DOCS=1 scripts/test -- contract` adds the new ones.

use std::collections::BTreeSet;
use std::fs;

use pillion_protocol::tools::{self, Param, Profile, Shape};
use regex::Regex;
use serde_json::{Value, json};

use crate::edits::replace;
use crate::harness::Project;

const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/scenarios/compatibility/contract.txt");

type Lines = BTreeSet<String>;

#[test]
fn no_tool_argument_flag_or_json_field_has_gone() {
    require!("git");
    let mut offered = Lines::new();
    add_tools(&mut offered);
    add_commands(&mut offered);
    add_json_fields(&mut offered);
    let frozen: Lines = fs::read_to_string(FROZEN).unwrap().lines().map(String::from).collect();
    let gone: Vec<&String> = frozen.difference(&offered).collect();
    assert!(gone.is_empty(), "programs that use these would break: {gone:#?}");
    let pages = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap().map(|page| page.unwrap().path());
    let docs: String = pages.filter_map(|page| fs::read_to_string(page).ok()).collect();
    let is_shown = |name: &str| [format!("`{name}`"), format!("\"{name}\"")].iter().any(|shown| docs.contains(shown));
    // A field of a reply is promised only once the docs name it.
    offered.retain(|line| {
        let path = line.strip_prefix("field ").filter(|_| !frozen.contains(line));
        path.is_none_or(|path| path.split('.').skip(1).all(|name| is_shown(name.trim_end_matches("[]"))))
    });
    if std::env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(FROZEN, offered.into_iter().map(|line| line + "\n").collect::<String>()).unwrap();
    }
    let new: Vec<&String> = offered.difference(&frozen).collect();
    assert!(new.is_empty(), "these will have to stay. To freeze them, run with UPDATE_DOCS=1: {new:#?}");
}

fn add_tools(lines: &mut Lines) {
    for tool in tools::all() {
        lines.insert(format!("tool {}", tool.name));
        let profiles = [("core", Profile::Core), ("beside", Profile::Beside)].into_iter();
        lines
            .extend(profiles.filter(|(_, it)| it.lists(tool)).map(|(name, _)| format!("profile {name} {}", tool.name)));
        add_arguments(lines, tool.name, &tool.params);
        // A new argument that is required changes this line.
        let required: Vec<&str> = tool.arguments().iter().filter(|it| it.required).map(|it| it.name.as_str()).collect();
        lines.insert(format!("tool {} requires [{}]", tool.name, required.join(" ")));
    }
}

fn add_arguments(lines: &mut Lines, owner: &str, params: &[Param]) {
    for param in params {
        if let Shape::Fields(fields) = &param.shape {
            add_arguments(lines, owner, fields);
            continue;
        }
        add_shape(lines, &format!("{owner}.{}", param.name), &param.shape);
        lines.extend(param.aliases.iter().map(|alias| format!("argument {owner}.{alias} means {}", param.name)));
    }
}

fn add_shape(lines: &mut Lines, name: &str, shape: &Shape) {
    match shape {
        Shape::List(item) => add_shape(lines, &format!("{name}[]"), item),
        Shape::Fields(fields) => add_arguments(lines, name, fields),
        Shape::Choice(choices) => lines.extend(choices.iter().map(|choice| format!("argument {name} = {choice}"))),
        plain => drop(lines.insert(format!("argument {name} {plain:?}"))),
    }
}

fn add_commands(lines: &mut Lines) {
    let project = Project::new("");
    let help = project.run(&["--help"]).stdout;
    let (command, flag) =
        (Regex::new(r"(?m)^  ([a-z]+)  ").unwrap(), Regex::new(r"(?m)^ +(-\w)?(?:, )?(--[\w-]+)").unwrap());
    for name in command.captures_iter(&help).map(|found| found[1].to_owned()).filter(|name| name != "help") {
        let help = project.run(&[&name, "--help"]).stdout;
        let flags = flag.captures_iter(&help).flat_map(|found| [found.get(1), found.get(2)]).flatten();
        lines.extend(flags.map(|flag| format!("command {name} {}", flag.as_str())));
    }
}

fn add_json_fields(lines: &mut Lines) {
    let project = Project::new(
        r#"
        //- cart.py
        def price():
            return 1
        def total():
            return price()
        //- test_cart.py
        from cart import total
        def test_total():
            assert total()
        //- .pillion/project.json
        {"areas": [{"path": ".", "build": "echo 'cart.py:1:1: error: no'; exit 1", "test": "echo"}]}
        "#,
    );
    project.commit("start");
    project.run(&["index"]);
    let mut call = |tool: &str, arguments: Value| add_fields(lines, tool, &project.call(tool, arguments).data);
    call("checkpoint", json!({ "note": "start" }));
    call("replace_text", replace("cart.py", "return 1", "return (2"));
    call("apply", json!({ "edits": [replace("cart.py", "(2", "2")], "check": "build" }));
    call("insert", json!({ "path": "absent.py", "text": "" }));
    call("create_file", json!({ "path": "notes.txt", "content": "" }));
    call("declare_command", json!({ "name": "hi", "run": "echo hi", "description": "greets", "kind": "lint" }));
    call("run_command", json!({ "name": "hi" }));
    call("check", json!({ "kind": "build" }));
    call("run_tests", json!({ "scope": "all" }));
    call("get_affected_tests", json!({ "scope": "shallow" }));
    call("write_scratch", json!({ "name": "plan", "content": "one" }));
    call("inspect_swap", json!({ "id": "plan" }));
    ["job_status", "job_output"].into_iter().for_each(|tool| call(tool, json!({ "id": "j1" })));
    ["grep", "find", "retrieve"].into_iter().for_each(|tool| call(tool, json!({ "query": "total" })));
    ["read_range", "outline", "diagnostics"].into_iter().for_each(|tool| call(tool, json!({ "path": "cart.py" })));
    ["references", "context", "history", "page_in"]
        .into_iter()
        .for_each(|tool| call(tool, json!({ "symbol": "total" })));
    let bare = [
        "workspace_tree",
        "changes",
        "diff",
        "revert",
        "events",
        "workspace",
        "get_page_table",
        "inspect_swap",
        "more",
    ];
    bare.into_iter().for_each(|tool| call(tool, json!({})));
    call("free_frame", json!({ "all": true }));
    let commands: [&[&str]; 4] =
        [&["affected", "--scope", "shallow"], &["index"], &["init", "--client", "claude"], &["stop"]];
    for command in [&["status"][..], &["find", "total"]].into_iter().chain(commands) {
        let printed = project.run(&[command, &["--json"]].concat()).stdout;
        let mut value: Value = serde_json::from_str(&printed).unwrap();
        value.as_object_mut().unwrap().entry("data").and_modify(|data| *data = Value::Null);
        add_fields(lines, &format!("pillion {}", command[0]), &value);
    }
    add_fields(lines, "revert", &project.call("revert", json!({ "checkpointId": "c1" })).data);
}

fn add_fields(lines: &mut Lines, path: &str, value: &Value) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(name, field)| {
            lines.insert(format!("field {path}.{name}"));
            add_fields(lines, &format!("{path}.{name}"), field);
        }),
        Value::Array(items) => items.iter().for_each(|item| add_fields(lines, &format!("{path}[]"), item)),
        _ => {}
    }
}
