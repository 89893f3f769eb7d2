//! `.pillion/project.json` and its counterparts.

use serde_json::json;

use crate::harness::Project;

const FILES: &str = "
    //- api/server.go
    package api // needle
    //- api/server.pb.go
    package api // needle
    //- ui/dist/bundle.js
    // needle
";

fn searched(project: &Project) -> Vec<String> {
    let hits = project.call("grep", json!({ "query": "needle" })).data["hits"]["items"].take();
    hits.as_array().unwrap().iter().map(|hit| hit["path"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn generated_files_stay_out_of_searches_and_trees_however_the_file_was_saved() {
    let project = Project::new(FILES);
    assert_eq!(searched(&project).len(), 3);
    let settings = "{\r\n  // by hand\r\n  \"generated\": [\"ui/dist\", \"*.pb.go\",],\r\n}";
    let utf16: Vec<u8> = format!("\u{FEFF}{settings}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [settings.into(), format!("\u{FEFF}{settings}").into_bytes(), utf16] {
        project.write(".pillion/project.json", bytes);
        assert_eq!(searched(&project), ["api/server.go"]);
    }
    assert!(!project.ok("workspace_tree", json!({})).contains("bundle"));
    assert!(project.ok("read_range", json!({ "path": "ui/dist/bundle.js" })).contains("needle"));
}

#[test]
fn other_products_files_count_until_pillion_has_its_own() {
    let project = Project::new(FILES);
    project.write(".arno/project.json", r#"{ "generated": ["*.pb.go"] }"#);
    project.write(
        ".orven/config.json",
        r#"{ "ignoredDirectories": ["dist"], "daemonEnabled": true, "sweepIntervalMs": 5 }"#,
    );
    assert_eq!(searched(&project), ["api/server.go"]);
    project.write(".pillion/project.json", r#"{ "memory": {} }"#);
    assert_eq!(searched(&project).len(), 3);
}

#[test]
fn a_fault_fails_the_call_with_file_and_line_and_the_file_can_still_be_read() {
    let project = Project::new(FILES);
    let faults = [
        "{\n\"notes\": \"x\",\n\"genrated\": []\n}",
        "{\n\"areas\": [\n{ \"path\": \"api\" },\n{ \"path\": \"ui\",\n\"tset\": \"x\" }]\n}",
        "{\n\"notes\": \"x\"\n\"generated\": []\n}",
        "{\n\"notes\": \"x\",\n\"generated\": 3\n}",
        "{\n\"areas\": [\n{ \"path\": \"../elsewhere\" }]\n}",
        "{\n\"env\": { \"python\": \"/usr/bin/python3\" }\n}",
        "{\n\"memory\": {\n\"highWaterRatio\": 85 }\n}",
    ];
    let errors = faults.map(|settings| {
        project.write(".pillion/project.json", settings);
        project.err("grep", json!({ "query": "needle" }))
    });
    insta::assert_snapshot!(errors.join("\n"), @r"
    error: .pillion/project.json:3: unknown field `genrated`, expected one of `$schema`, `areas`, `env`, `generated`, `notes`, `memory`. Fix that line and call again.
    error: .pillion/project.json:5: unknown field `tset`, expected one of `path`, `language`, `build`, `typecheck`, `test`, `testName`, `testFile`, `lint`, `codegen`. Fix that line and call again.
    error: .pillion/project.json:2: Expected comma. Fix that line and call again.
    error: .pillion/project.json:3: invalid type: integer `3`, expected a sequence. Fix that line and call again.
    error: .pillion/project.json:3: the path ../elsewhere is outside the workspace. Fix that line and call again.
    error: .pillion/project.json:2: the path /usr/bin/python3 is outside the workspace. Fix that line and call again.
    error: .pillion/project.json:3: highWaterRatio is 85, but must lie between 0 and 1. Fix that line and call again.
    ");
    assert!(project.ok("read_range", json!({ "path": ".pillion/project.json" })).contains("85"));
}
