//! Each editor has its own text, diagnostics, encoding and spelling of a file.

use pillion_lsp_proxy::uri;
use pillion_os as os;
use serde_json::{Value, json};

use super::*;
use crate::harness::eventually;

fn symbols(editor: &Editor, path: &str) -> Vec<String> {
    let symbols = editor.request("textDocument/documentSymbol", editor.document(path));
    let describe =
        |symbol: &Value| format!("{}:{}", symbol["name"].as_str().unwrap(), symbol["range"]["start"]["line"]);
    symbols.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn symbols_match_each_editors_own_buffer() {
    require!("gopls");
    let project = Project::new(GO);
    let [a, b] = [(); 2].map(|()| Editor::start(&project, &["gopls"]));
    a.open("a.go");
    a.replace("a.go", "func One", "func Extra() {\n}\n\nfunc One");
    b.open("a.go");
    b.replace("a.go", "func Two", "func Other");
    for _ in 0..2 {
        assert_eq!(symbols(&a, "a.go"), ["Extra:2", "One:5", "Two:7"]);
        assert_eq!(symbols(&b, "a.go"), ["One:2", "Other:4"]);
    }
    assert_eq!(server_pids(&project).len(), 1);
}

#[test]
fn an_error_stays_with_the_editor_that_typed_it_and_dies_with_it() {
    require!("gopls");
    let project = Project::new(GO);
    project.write("b.go", "package m\n\nvar _ = Two()\n");
    let [a, b] = [(); 2].map(|()| Editor::start(&project, &["gopls"]));
    b.open("a.go");
    b.open("b.go");
    b.until_diagnostics("a.go", |shown| shown.is_empty());
    a.open("a.go");
    a.replace("a.go", "func Two() int { return One() }", "func Three() int { return Missing() }");
    assert_eq!(a.until_diagnostics("a.go", |shown| !shown.is_empty()), ["undefined: Missing"]);
    assert_eq!(a.heard(PUBLISH).iter().rfind(|params| params["uri"] == a.uri("a.go")).unwrap()["version"], 2);
    // The one limit: the server has one view of the other files.
    b.until_diagnostics("b.go", |shown| shown == ["undefined: Two"]);
    drop(a);
    b.until_diagnostics("b.go", |shown| shown.is_empty());
    assert!(!json!(b.heard(PUBLISH)).to_string().contains("Missing"));
}

#[test]
fn a_change_is_forwarded_as_it_is_only_to_a_server_that_holds_the_text_before_it() {
    require!("node");
    let (project, server) = toy("");
    let [a, b] = [(); 2].map(|()| editor_on(&project, &server));
    a.open("a.toy");
    b.open("a.toy");
    a.replace("a.toy", "one", "uno");
    b.replace("a.toy", "two", "dos");
    b.replace("a.toy", "one", "eins");
    assert_eq!(served_text(&b, "a.toy"), "fn eins\nfn dos\n");
    let changes = server.received("textDocument/didChange");
    let is_incremental: Vec<_> =
        changes.iter().map(|change| change["contentChanges"][0]["range"].is_object()).collect();
    assert!(is_incremental[0] && is_incremental.contains(&false), "{changes:?}");
    assert!(changes.is_sorted_by(|a, b| a["textDocument"]["version"].as_i64() < b["textDocument"]["version"].as_i64()));
    assert_eq!(server.received("textDocument/didOpen").len(), 1);
}

#[test]
fn a_server_that_takes_whole_texts_and_no_saves_gets_just_that() {
    require!("node");
    let (project, server) = toy("server.capabilities.textDocumentSync = { openClose: true, change: 1 };");
    let editor = editor_on(&project, &server);
    assert_eq!(editor.greeting["capabilities"]["textDocumentSync"]["change"], 2);
    editor.open("a.toy");
    editor.replace("a.toy", "two", "2");
    editor.save("a.toy");
    served_text(&editor, "a.toy");
    assert_eq!(server.received("textDocument/didChange")[0]["contentChanges"], json!([{ "text": "fn one\nfn 2\n" }]));
    assert!(server.received("textDocument/didSave").is_empty());
}

#[test]
fn editors_that_prefer_different_encodings_both_rename_after_an_emoji() {
    require!("rust-analyzer", "cargo");
    let project = Project::new(
        r#"
        //- Cargo.toml
        [package]
        name = "m"
        edition = "2021"
        //- src/lib.rs
        /* 😀 */ pub fn name() {}
        "#,
    );
    let options = json!({ "cargo": { "sysroot": null, "buildScripts": { "enable": false } }, "checkOnSave": false });
    for encodings in [json!(["utf-8", "utf-16"]), json!(["utf-16"])] {
        let editor = Editor::with(&project, &["--", "rust-analyzer"], |params| {
            params["capabilities"]["general"] = json!({ "positionEncodings": encodings });
            params["initializationOptions"] = options.clone();
        });
        editor.treat("workspace/configuration", crate::harness::editor::Manner::Answer(json!([options])));
        assert_eq!(editor.greeting["capabilities"]["positionEncoding"], "utf-16");
        editor.open("src/lib.rs");
        let mut params = editor.at("src/lib.rs", "name");
        params["newName"] = "other".into();
        let change = eventually("the workspace to load", || {
            let reply = editor.response(editor.begin("textDocument/rename", params.clone()));
            reply.pointer("/result/documentChanges/0").cloned()
        });
        assert_eq!(change["textDocument"]["version"], 1);
        assert_eq!(change["edits"][0]["range"]["start"], json!({ "line": 0, "character": 16 }));
    }
    assert_eq!(server_pids(&project).len(), 1);
}

#[test]
fn a_pull_editor_and_a_push_editor_each_see_an_error_once() {
    require!("pyright-langserver");
    for puller_first in [true, false] {
        let project = Project::new("//- a.py\nprint(missing)");
        let start = |pulls: bool| {
            let editor = Editor::with(&project, &["--", "pyright-langserver", "--stdio"], |params| {
                if pulls {
                    params["capabilities"]["textDocument"]["diagnostic"] = json!({ "dynamicRegistration": true });
                }
            });
            editor.open("a.py");
            editor
        };
        let (first, second) = (start(puller_first), start(!puller_first));
        let (puller, pusher) = if puller_first { (first, second) } else { (second, first) };
        let is_pull = |params: &Value| params.to_string().contains("textDocument/diagnostic");
        puller.until_heard("client/registerCapability", is_pull);
        assert_eq!(pusher.until_diagnostics("a.py", |shown| !shown.is_empty()), ["\"missing\" is not defined"]);
        assert_eq!(
            puller.request("textDocument/diagnostic", puller.document("a.py"))["items"].as_array().unwrap().len(),
            1
        );
        assert!(puller.heard(PUBLISH).iter().all(|params| params["diagnostics"] == json!([])));
        assert!(!pusher.heard("client/registerCapability").iter().any(is_pull));
        pusher.replace("a.py", "missing", "1");
        pusher.until_diagnostics("a.py", |shown| shown.is_empty());
    }
}

#[test]
fn pushed_and_pulled_diagnostics_are_joined_for_an_editor_that_cannot_pull() {
    require!("node");
    let (project, server) = toy("server.capabilities.diagnosticProvider = { interFileDependencies: true };
        server.publish = (uri) => server.notify('textDocument/publishDiagnostics', { uri, diagnostics: [{ message: 'built' }] });");
    let editor = editor_on(&project, &server);
    assert!(editor.greeting["capabilities"]["diagnosticProvider"].is_null());
    editor.open("b.toy");
    editor.until_diagnostics("b.toy", |shown| shown == ["undefined one", "built"]);
    editor.open("a.toy");
    editor.until_diagnostics("b.toy", |shown| shown == ["built"]);
}

#[test]
fn every_way_of_naming_the_root_finds_one_daemon_and_one_document() {
    require!("node", "git");
    let (project, server) = toy("");
    project.write("app/(auth)/a b.toy", "ERROR\n");
    project.commit("start");
    os::create_symlink(&project.root, &project.home.join("link")).unwrap();
    let [root, link] = [&project.root, &project.home.join("link")].map(|folder| uri::from_path(folder));
    let start = |root: Value, folders: &[String]| {
        adjusted_editor_on(&project, &server, |params| {
            params["rootUri"] = root;
            params["workspaceFolders"] = folders.iter().map(|uri| json!({ "uri": uri, "name": "folder" })).collect();
        })
    };
    let editors = [
        (start(Value::Null, &[]), format!("{root}/app/(auth)/a%20b.toy")),
        (start(json!(format!("{root}/")), &[format!("{root}/")]), format!("{root}/app/%28auth%29/a%20b.toy")),
        (start(json!(link), std::slice::from_ref(&link)), format!("{link}/app/(auth)/a b.toy")),
    ];
    for (editor, file) in &editors {
        editor.open(file);
        editor.until_diagnostics(file, |shown| shown == ["ERROR"]);
        assert_eq!(editor.request("textDocument/references", editor.at(file, "ERROR"))[0]["uri"], *file);
    }
    assert_eq!((server.pids().len(), server.received("textDocument/didOpen").len()), (1, 1));

    // As on a private server, a subfolder or more folders make another project.
    let three = [root.clone(), format!("{root}/app"), uri::from_path(&project.home)];
    let _others = [start(json!(three[1]), &three[1..2]), start(Value::Null, &three)];
    let shape = |params: &Value| (params["rootUri"].clone(), params["workspaceFolders"].as_array().unwrap().len());
    let shapes: Vec<_> = server.received("initialize").iter().map(shape).collect();
    assert_eq!(shapes, [(json!(root), 1), (json!(three[1]), 1), (json!(root), 3)]);
    assert_eq!(server_pids(&project), server.pids());
}

#[test]
fn an_editor_sees_what_a_change_on_disk_breaks_before_it_reloads() {
    require!("node");
    let (project, server) = toy("");
    let editor = editor_on(&project, &server);
    editor.open("a.toy");
    editor.open("b.toy");
    project.write("a.toy", "fn renamed\n");
    editor.until_diagnostics("b.toy", |shown| shown == ["undefined one"]);
    assert_eq!(served_text(&editor, "a.toy"), "fn one\nfn two\n");
    editor.until_diagnostics("b.toy", |shown| shown == ["undefined one"]);

    let mut rename = editor.at("b.toy", "one");
    editor.replace("b.toy", "one", "renamed");
    rename["newName"] = "again".into();
    let refusal = editor.response(editor.begin("textDocument/rename", rename));
    assert!(
        refusal["error"]["message"].as_str().unwrap().contains("a.toy that this editor does not have"),
        "{refusal}"
    );
}

#[test]
fn the_server_hears_of_the_files_that_it_watches() {
    require!("node");
    let (project, server) = toy("server.handlers.initialized = () => server.request('client/registerCapability', {
        registrations: [{ id: 'w', method: 'workspace/didChangeWatchedFiles', registerOptions: { watchers: [
            { globPattern: '**/*.{toy,mod}' },
            { globPattern: { baseUri: `file://${process.cwd()}/conf`, pattern: '*.ini' }, kind: 4 },
        ] } }] });");
    project.write("conf/a.ini", "");
    let editor = editor_on(&project, &server);
    server.until("the registration's reply", |entry| entry["id"] == 0 && entry["method"].is_null());
    let settle = || project.ok("read_range", json!({ "path": "b.toy" }));
    settle();
    for path in ["a.toy", "deep/new.mod", "notes.txt", "conf/a.ini"] {
        project.write(path, "changed\n");
    }
    settle();
    std::fs::remove_file(project.path("conf/a.ini")).unwrap();
    server.until("the deletion", |entry| entry["params"]["changes"][0]["type"] == 3);
    let events = server.received("workspace/didChangeWatchedFiles");
    let mut events: Vec<_> = events.iter().flat_map(|params| params["changes"].as_array().unwrap()).collect();
    events.sort_by_key(|event| event["uri"].to_string());
    events.dedup_by_key(|event| event["uri"].clone());
    let expected = [("a.toy", 2), ("conf/a.ini", 3), ("deep/new.mod", 1)];
    assert_eq!(json!(events), json!(expected.map(|(path, kind)| json!({ "uri": editor.uri(path), "type": kind }))));
    assert!(editor.heard("client/registerCapability").is_empty());
}

#[test]
fn null_clears_a_servers_errors_in_an_editor_that_has_pillions_marks_among_them() {
    require!("node");
    let (project, server) = toy("");
    let editor = adjusted_editor_on(&project, &server, |params| params["clientInfo"]["name"] = "Eglot".into());
    editor.open("b.toy");
    editor.until_diagnostics("b.toy", |shown| shown == ["undefined one"]);
    let cleared = json!({ "uri": editor.uri("b.toy"), "diagnostics": null });
    server.run(&format!("server.notify('textDocument/publishDiagnostics', {cleared})"));
    editor.until_diagnostics("b.toy", <[String]>::is_empty);
}
