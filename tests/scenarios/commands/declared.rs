//! Areas in project.json, and commands.json.

use insta::assert_snapshot;
use serde_json::{Value, json};

use super::{commands, run};
use crate::harness::Project;
use crate::harness::editor::Editor;

#[test]
fn a_check_runs_in_every_area_that_has_the_kind() {
    let mut project = Project::new(
        r#"
        //- .pillion/project.json
        {
          "areas": [
            { "path": "api", "build": "echo $FROM_CALLER $FROM_PROJECT $(python) > built", "lint": "echo 'a.go:3:1: unused'; exit 1" },
            { "path": "api/inner", "language": "rust", "build": "true", "lint": "true", "test": "" },
            { "path": "ui", "lint": "true" },
          ],
          "env": { "python": "tools/python", "vars": { "FROM_PROJECT": "project" } },
        }
        //- api/a.go
        //- api/inner/Cargo.toml
        //- api/inner/pytest.ini
        //- ui/a.ts
        //- tools/python
        #!/bin/sh
        echo interpreter
        "#,
    );
    pillion_os::set_file_mode(&project.path("tools/python"), 0o755).unwrap();
    project.ok("run_command", json!({}));
    project.set_env("FROM_CALLER", "caller");
    assert_snapshot!(run(&project, "check", json!({})).ok(), @"passed: build · echo $FROM_CALLER $FROM_PROJECT $(python) > built in api; true in api/inner [exact · .pillion/project.json · complete]");
    assert_eq!(project.read("api/built"), "caller project interpreter\n");
    assert_snapshot!(run(&project, "check", json!({ "kind": "lint" })).err(), @"
    failed: lint, exit 1, 1 error · log: inspect_swap s2 [exact · .pillion/project.json · complete]
    exit 1: echo 'a.go:3:1: unused'; exit 1 in api
    api/a.go:3: unused
    passed: true in api/inner
    passed: true in ui
    ");
    assert_snapshot!(commands(&project, "check", json!({ "kind": "tests" })), @"cargo test --no-fail-fast in api/inner (from api/inner/Cargo.toml)");
    assert_snapshot!(commands(&project, "check", json!({ "target": "api/inner/Cargo.toml" })), @"true in api/inner (from .pillion/project.json)");
}

#[test]
fn names_and_files_stay_text() {
    let project = Project::new(
        r#"
        //- .pillion/project.json
        { "areas": [{ "path": "a", "testName": "printf '%s\\n' {name} \"<{name}>\" '<{name}>' > got", "testFile": "printf %s {file} > got" }] }
        "#,
    );
    let text = r#"it's "$(touch ran)" `touch ran`; touch ran"#;
    project.write(&format!("a/{text}.py"), "");
    run(&project, "run_tests", json!({ "test": text })).ok();
    assert_eq!(project.read("a/got"), format!("{text}\n<{text}>\n<{text}>\n"));
    run(&project, "run_tests", json!({ "file": format!("a/{text}.py") })).ok();
    assert_eq!(project.read("a/got"), format!("{text}.py"));
    assert!(!project.path("a/ran").exists());
    assert_snapshot!(project.err("run_tests", json!({ "test": "--help" })), @"error: `--help` cannot stand for {name}: the runner would take it for an option. Run its file or all tests instead.");
}

#[test]
fn an_areas_own_filters_run_the_affected_tests() {
    let project = Project::new(
        "
        //- cart.py
        def total(): return 1
        def count(): return 1
        //- test_cart.py
        from cart import count, total
        def test_total(): total()
        class TestCart:
            def test_count(self): count()
        ",
    );
    let declare = |area: Value| project.write(".pillion/project.json", json!({ "areas": [area] }).to_string());
    declare(json!({ "test": "all", "testName": "one {name}", "testFile": "file {file}" }));
    project.commit("first");
    let chosen = |arguments| commands(&project, "run_tests", arguments).replace(" (from .pillion/project.json)", "");
    project.write("cart.py", "def total(): return 2\ndef count(): return 1\n");
    assert_eq!(chosen(json!({})), "one test_total");
    project.write("cart.py", "def total(): return 1\ndef count(): return 2\n");
    assert_eq!(chosen(json!({})), "file test_cart.py");
    assert_eq!(chosen(json!({ "test": "test_count" })), "one test_count");
    declare(json!({ "test": "all", "testName": "one {file}::{name}" }));
    assert_eq!(chosen(json!({})), "all");
    assert_eq!(chosen(json!({ "test": "test_count" })), "one test_cart.py::TestCart::test_count");
}

#[test]
fn the_exit_status_decides() {
    let project = Project::new(
        r#"
        //- .pillion/commands.json
        {
          "liar": { "run": "printf 'ok  \\tshop\\t0.1s\\nall ok\\n'; exit 1", "kind": "tests" },
          "noisy": { "run": "echo 'a.c:1:1: error: FAILED'", "kind": "build" },
          "version": { "run": "echo 1.2.3; echo made > made.txt" }
        }
        "#,
    );
    assert_snapshot!(run(&project, "run_tests", json!({ "scope": "all" })).err(), @r"
    failed: tests, exit 1, 1 package passed · printf 'ok  \tshop\t0.1s\nall ok\n'; exit 1 · log: inspect_swap s1 [exact · .pillion/commands.json · complete]
    ok  	shop	0.1s
    all ok
    ");
    assert_snapshot!(run(&project, "check", json!({})).ok(), @"passed: build · echo 'a.c:1:1: error: FAILED' [exact · .pillion/commands.json · complete]");
    assert_snapshot!(run(&project, "run_command", json!({ "name": "version" })).ok(), @"
    passed: version · changed made.txt · echo 1.2.3; echo made > made.txt · log: inspect_swap s3 [exact · .pillion/commands.json · complete]
    1.2.3
    ");
    assert!(project.ok("inspect_swap", json!({ "id": "s2" })).contains("error: FAILED"));
    assert_eq!(project.run(&["call", "run_command", r#"{"name":"liar"}"#]).code, 1);
}

#[test]
fn declaring_keeps_the_file_as_it_was_saved_and_can_be_reverted() {
    let project = Project::new("//- Makefile\ndocs:\nrelease:");
    let saved = "\u{feff}{\r\n  // Ours.\r\n  \"fmt\": { \"run\": \"gofmt -l .\", }, // Why.\r\n}\r\n";
    project.write(".pillion/commands.json", saved);
    assert_snapshot!(project.err("run_command", json!({ "name": "docs" })), @"
    error: no command `docs` is declared. `declare_command` with just that name adopts it.
    1 declared command for run_command
    fmt: gofmt -l .
    undeclared, in Makefile: docs, release
    ");
    assert_snapshot!(project.ok("declare_command", json!({ "name": "docs" })), @"declared docs in .pillion/commands.json at r2: make docs");
    project.ok("declare_command", json!({ "name": "fmt", "run": "echo \"é\\\"\n", "kind": "lint" }));
    let written = project.read(".pillion/commands.json");
    assert!(written.starts_with("\u{feff}{\r\n  // Ours.\r\n") && written.contains("// Why.\r\n"), "{written}");
    assert!(!written.replace("\r\n", "").contains('\n'), "{written:?}");
    assert_eq!(project.call("run_command", json!({})).data["declared"]["fmt"]["run"], "echo \"é\\\"\n");
    project.ok("declare_command", json!({ "name": "fmt", "remove": true }));
    assert_snapshot!(project.ok("run_command", json!({})), @"
    1 declared command for run_command
    docs: make docs
    undeclared, in Makefile: release
    ");
    assert_snapshot!(project.err("declare_command", json!({ "name": "fmt", "remove": true })), @"error: no command `fmt` is declared. Declared: docs.");
    assert_snapshot!(project.err("declare_command", json!({ "name": "a b", "run": "true" })), @"error: `a b` cannot name a command. Use up to 64 letters, digits and _-.:");
    project.ok("revert", json!({ "checkpointId": "r1" }));
    assert_eq!(project.read(".pillion/commands.json"), saved);
}

#[test]
fn the_first_declaration_takes_over_arnos_commands() {
    let project = Project::new("//- .arno/commands.json\n{ \"old\": { \"run\": \"true\" } }");
    assert!(run(&project, "arno.run_command", json!({ "name": "old" })).ok().contains(".arno/commands.json"));
    project.ok("declare_command", json!({ "name": "new", "run": "false", "description": "Fails." }));
    assert_snapshot!(project.ok("run_command", json!({})), @"
    2 declared commands for run_command
    new: false  # Fails.
    old: true
    ");
}

#[test]
fn a_faulty_file_is_named_with_its_line_and_not_overwritten() {
    let project = Project::new("");
    let faults = [r#""rum": "true""#, r#""run": "true", "kind": "tset""#, r#""run": """#, r#""run" "true""#];
    let errors = faults.map(|fault| {
        let text = format!("{{\n  \"fine\": {{ \"run\": \"true\" }},\n  \"a\": {{ {fault} }}\n}}");
        project.write(".pillion/commands.json", &text);
        project.err("declare_command", json!({ "name": "b", "run": "true" }));
        assert_eq!(project.read(".pillion/commands.json"), text);
        project.err("check", json!({}))
    });
    assert_snapshot!(errors.join("\n"), @"
    error: .pillion/commands.json:3: unknown field `rum`, expected one of `run`, `description`, `kind`. Fix that line and call again.
    error: .pillion/commands.json:3: unknown variant `tset`, expected one of `build`, `typecheck`, `tests`, `lint`, `codegen`. Fix that line and call again.
    error: .pillion/commands.json:3: the command a has an empty `run`. Fix that line and call again.
    error: .pillion/commands.json:3: Expected colon after the string or word in object property. Fix that line and call again.
    ");
}

#[test]
fn a_run_names_the_unsaved_files_that_it_could_not_see() {
    let project = Project::new(
        "//- .pillion/project.json\n{ \"areas\": [{ \"build\": \"grep saved a.txt\" }] }\n//- a.txt\nsaved",
    );
    let editor = Editor::own(&project);
    editor.open("a.txt");
    editor.set_text("a.txt", "typed\n");
    editor.sync();
    assert_snapshot!(run(&project, "check", json!({})).ok(), @"passed: build · unsaved, so not seen: a.txt · grep saved a.txt [exact · .pillion/project.json · may be incomplete]");
    assert_eq!(project.read("a.txt"), "saved\n");
}

/// An unknown field's error lists the fields that are read, which must be those of the schema.
#[test]
fn the_schemas_have_the_fields_that_are_read() {
    let schema = |text| serde_json::from_str::<Value>(text).unwrap();
    let project_schema = schema(include_str!("../../../schemas/project.schema.json"));
    let commands_schema = schema(include_str!("../../../schemas/commands.schema.json"));
    let unknown = json!({ "unknown": 1 });
    let cases = [
        ("project", unknown.clone(), &project_schema),
        ("project", json!({ "areas": [unknown] }), &project_schema["properties"]["areas"]["items"]),
        ("project", json!({ "env": unknown }), &project_schema["properties"]["env"]),
        ("project", json!({ "memory": unknown }), &project_schema["properties"]["memory"]),
        ("commands", json!({ "a": unknown }), &commands_schema["additionalProperties"]),
    ];
    let project = Project::new("");
    for (file, content, schema) in cases {
        project.write(".pillion/project.json", "{}");
        project.write(&format!(".pillion/{file}.json"), content.to_string());
        let error = project.err("check", json!({}));
        let read: Vec<&str> = error.split('`').skip(3).step_by(2).collect();
        assert_eq!(read, Vec::from_iter(schema["properties"].as_object().unwrap().keys()), "{error}");
    }
}

#[test]
fn of_two_entries_with_one_name_the_one_that_runs_is_changed() {
    let project = Project::new(
        r#"//- .pillion/commands.json
{ "go": { "run": "first" }, "go": { "run": "second" } }"#,
    );
    project.ok("declare_command", json!({ "name": "go", "run": "third" }));
    assert!(project.ok("run_command", json!({})).contains("\ngo: third"));
}

#[cfg(unix)]
#[test]
fn a_shell_line_keeps_blank_lines_and_what_stands_beside_a_test_run() {
    let project = Project::new("");
    let shell = |line: &str| run(&project, "shell", json!({ "command": line })).text;
    assert_eq!(shell(r"printf 'a\n\nb'; exit 3").split_once('\n').unwrap().1, "a\n\nb");
    assert!(shell("true; exit 3").starts_with("failed: exit 3"));
    let mixed = shell(r"printf 'ok  \tshop\t0.1s\n'; echo beside");
    assert!(mixed.starts_with("passed: 1 package") && mixed.ends_with("\nbeside"), "{mixed}");
    let piped = shell(r"printf 'test a ... FAILED\ntest result: FAILED. 2 passed; 1 failed; 0 ignored;\n' | cat");
    assert!(piped.starts_with("failed: 1 test failed, 2 passed · the command hid failures"), "{piped}");
    let long = shell("seq 100000");
    assert!(long.len() < 21_000 && long.contains("]\n1\n") && long.ends_with("\n100000"));
}

#[test]
fn a_shell_line_gives_its_output_and_its_errors_and_is_undone() {
    let project = Project::new("//- a.py\nx = 1");
    let mut agent = crate::harness::agent::Agent::connect(&project);
    let mut reply = agent.ok("shell", json!({ "command": "KEY=hunter2 seq 100 && echo 'x = (' > a.py" }));
    assert!(reply.starts_with("passed: exit 0") && reply.contains("]\n1\n2\n"), "{reply}");
    crate::harness::eventually("the error", || {
        reply += &agent.ok("log", json!({ "by": "me" }));
        reply.contains("a.py:1").then_some(())
    });
    assert!(reply.contains("run seq, echo\n  M a.py"), "{reply}");
    agent.ok("undo", json!({}));
    assert_eq!(project.read("a.py"), "x = 1\n");
    assert!(agent.err("shell", json!({ "command": "exit 3" })).starts_with("failed"));
}

#[test]
fn removing_the_last_command_leaves_no_file() {
    let project = Project::new("");
    project.ok("declare_command", json!({ "name": "hello", "run": "echo hello" }));
    project.ok("declare_command", json!({ "name": "hello", "remove": true }));
    assert!(!project.path(".pillion").exists());
}
