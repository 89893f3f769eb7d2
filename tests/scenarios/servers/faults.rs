//! Servers that are slow, silent, half dead or touchy never make an answer wrong.

use serde_json::json;

use super::{assert_has, assert_lacks, configure, first_line, project, replace, serving, standing_in};
use crate::harness::agent::Agent;
use crate::harness::editor::Editor;
use crate::harness::scripted::Scripted;
use crate::harness::{PATIENCE, Project, eventually, kill};

/// The scripted server's toy language reads well enough as Rust.
const TOY: &str = "//- a.rs\nfn area() {}\n//- b.rs\nuse area;\nfn other() { area() }";

/// An editor starts the server, so that a short wait is not spent on starting it.
fn toy_project(script: &str, wait_seconds: u64) -> (Project, Scripted, Editor) {
    let project = Project::new(TOY);
    configure(&project, wait_seconds, "");
    let server = Scripted::new(&project, script);
    let editor = Editor::start(&project, &server.command());
    editor.open("b.rs");
    editor.request("textDocument/hover", editor.at("b.rs", "area"));
    (project, server, editor)
}

fn break_and_fix(publish: &str, rounds: usize, label: &str) {
    let script = format!(
        "let seed = 7, queue = Promise.resolve();
         const pause = () => new Promise((done) => setTimeout(done, (seed = (seed * 75 + 74) % 65537) % 60));
         server.publish = (uri) => {{
           if (!server.documents.has(uri)) return;
           const [version, diagnostics] = [server.documents.get(uri).version, server.diagnose(uri)];
           const send = (params) => pause().then(() => server.notify('textDocument/publishDiagnostics', params));
           {publish}
         }};"
    );
    let project = project("//- a.rs\n// fine", "");
    let server = Scripted::new(&project, &script);
    configure(&project, PATIENCE.as_secs(), &serving("rust", &server));
    let mut agent = Agent::connect(&project);
    for round in 0..rounds {
        let error = format!("ERROR{round}x");
        let broken = agent.ok("replace_text", replace("a.rs", "fine", &error));
        assert_has(first_line(&broken), "1 new error");
        assert_has(&broken, &format!("{error}\n a.rs:1 "));
        let fixed = agent.ok("replace_text", replace("a.rs", &error, "fine"));
        assert_has(first_line(&fixed), "fixed 1 error");
        assert_has(&fixed, label);
    }
}

#[test]
fn with_a_random_delay_each_reply_describes_its_own_edit() {
    break_and_fix("send({ uri, version, diagnostics });", 20, "checked: toy (1 file)");
}

#[test]
fn a_server_that_names_no_version_is_only_called_quiet() {
    let in_order = "queue = queue.then(() => send({ uri, diagnostics }));";
    break_and_fix(in_order, 3, "checked: toy (1 file; unconfirmed: it only went quiet)");
}

#[test]
fn a_silent_server_gives_not_checked() {
    let (project, _server, _editor) = toy_project("server.publish = () => {};", 4);
    let edit = project.ok("replace_text", replace("a.rs", "{}", "{ ERROR }"));
    assert_has(first_line(&edit), "not checked");
    assert_has(&edit, "not checked: node published nothing about this text");
    let listed = project.ok("diagnostics", json!({ "path": "a.rs" }));
    assert!(listed.starts_with("not checked"), "{listed}");
}

#[test]
fn a_server_that_is_indexing_gives_progress_and_a_labelled_structural_answer() {
    let (project, server, editor) = toy_project(
        "const [references, token] = [server.handlers['textDocument/references'], 'index'];
         server.handlers['textDocument/references'] = () => [];
         server.handlers.initialized = async () => {
           await server.request('window/workDoneProgress/create', { token });
           server.notify('$/progress', { token, value: { kind: 'begin', title: 'Indexing', percentage: 40 } });
           await server.gate('indexed');
           server.handlers['textDocument/references'] = references;
           server.notify('$/progress', { token, value: { kind: 'end' } });
         };",
        2,
    );
    editor.until_heard("$/progress", |_| true);
    let mut agent = Agent::connect(&project);
    agent.begin("references", json!({ "symbol": "area" }));
    assert_eq!(agent.progress(), "node: Indexing, 40%");
    let early = agent.finish().ok();
    assert_has(first_line(&early), "· tree-sitter · may be incomplete]");
    assert_has(&early, "fn other() { area() }");
    assert_has(&early, "no server answered: node is not ready (Indexing, 40%); ask again");
    assert_has(&agent.err("rename", json!({ "symbol": "area", "newName": "size" })), "not ready");
    assert_has(&agent.ok("diagnostics", json!({ "path": "b.rs" })), "not checked: node is not ready");

    configure(&project, PATIENCE.as_secs(), "");
    agent.begin("references", json!({ "symbol": "area" }));
    agent.progress();
    server.run("server.open('indexed')");
    assert_has(&agent.finish().ok(), "2 uses of area [exact · node · complete]");
}

#[test]
fn the_progress_of_an_editors_request_is_not_taken_for_indexing() {
    let (project, _server, editor) = toy_project(
        "server.handlers.search = ({ workDoneToken: token }) =>
           server.notify('$/progress', { token, value: { kind: 'begin', title: 'Searching' } });",
        PATIENCE.as_secs(),
    );
    editor.request("search", json!({ "workDoneToken": 1 }));
    assert_has(&project.ok("references", json!({ "symbol": "area" })), "2 uses of area [exact · node · complete]");
}

#[test]
fn a_server_that_never_starts_or_cannot_start_is_no_hang() {
    let project = project(TOY, "");
    let stuck = Scripted::new(&project, "server.handlers.initialize = () => server.gate('never');");
    configure(&project, 1, &serving("rust", &stuck));
    assert_has(&project.ok("references", json!({ "symbol": "area" })), "toy is still starting");
    assert_has(&project.ok("replace_text", replace("a.rs", "{}", "{ }")), "not checked: toy is still starting");

    let project = super::project(TOY, "");
    let failing = Scripted::new(&project, "console.error('no licence'); process.exit(3);");
    configure(&project, PATIENCE.as_secs(), &serving("rust", &failing));
    let reply = project.ok("references", json!({ "symbol": "area" }));
    assert_has(&reply, "no server answered: toy stopped");
    assert_has(&reply, "no licence");
}

#[test]
fn a_server_whose_tsserver_died_never_gives_an_empty_answer_as_complete() {
    require!("typescript-language-server", "pgrep");
    let fixture = "//- tsconfig.json\n{}\n//- a.ts\nexport function area() {}\n//- b.ts\nimport { area } from './a';";
    let project = project(fixture, "");
    let exact = "1 use of area [exact · typescript-language-server · complete]";
    assert_has(&project.ok("references", json!({ "symbol": "area" })), exact);
    let server = project.status()["servers"][0]["pid"].to_string();
    let children = project.program("pgrep").args(["-P", &server]).output().unwrap().stdout;
    String::from_utf8(children).unwrap().lines().for_each(|pid| kill(pid.parse().unwrap()));

    eventually("a new server to answer", || {
        let reply = project.ok("references", json!({ "symbol": "area" }));
        assert!(reply.contains(exact) || first_line(&reply).ends_with("may be incomplete]"), "{reply}");
        reply.contains(exact).then_some(())
    });
    assert_ne!(project.status()["servers"][0]["pid"].to_string(), server);
}

#[test]
fn among_5000_old_warnings_only_the_new_error_is_listed() {
    let (project, _server, _editor) = toy_project(
        "const errors = server.diagnose;
         const warning = ({ range }) => ({ range, severity: 2, message: 'stale' });
         server.diagnose = (uri) => [...errors(uri), ...server.matches(uri, /old/g).map(warning)];",
        PATIENCE.as_secs(),
    );
    project.write("a.rs", format!("// top\n{}", "// old\n".repeat(5000)));
    let reply = project.ok("replace_text", replace("a.rs", "// top", "// top\n// ERROR\n// pushed down"));
    assert_has(first_line(&reply), "1 new error");
    assert_lacks(&reply, "stale");
    assert_lacks(&reply, "fixed");
    assert_has(&project.ok("diagnostics", json!({ "path": "a.rs" })), "1 error, 5000 warnings");
}

#[test]
fn a_server_that_exits_on_a_method_it_never_advertised_survives_every_tool() {
    let (project, server, _editor) = toy_project(
        "server.capabilities = { textDocumentSync: { openClose: true, change: 1 }, hoverProvider: true };
         const known = /^(initialize|initialized|shutdown|exit|\\$.*|textDocument.(did(Open|Change|Close)|hover))$/;
         server.handlers = new Proxy(server.handlers, {
           get: (handlers, method) => (method === undefined || known.test(method) ? handlers[method] : process.exit(1)),
         });",
        PATIENCE.as_secs(),
    );
    for kind in ["all", "callers", "callees", "implementations", "definition"] {
        assert_has(&project.ok("references", json!({ "symbol": "area", "kind": kind })), "tree-sitter");
    }
    let calls = [
        ("context", json!({ "symbol": "area" })),
        ("capabilities", json!({})),
        ("diagnostics", json!({})),
        ("rename", json!({ "symbol": "area", "newName": "size" })),
        ("code_action", json!({ "path": "a.rs", "line": 1 })),
        ("move_file", json!({ "path": "a.rs", "newPath": "c.rs" })),
        ("delete_symbol", json!({ "symbol": "area" })),
    ];
    calls.into_iter().for_each(|(tool, arguments)| drop(project.call(tool, arguments)));
    assert_has(&project.ok("diagnostics", json!({ "path": "b.rs" })), "undefined area");
    assert_eq!(server.pids().len(), 1);
}

#[test]
fn content_modified_is_retried_and_is_never_a_refusal() {
    let (project, server, _editor) = toy_project(
        "const references = server.handlers['textDocument/references'];
         let refusals = 3;
         server.handlers['textDocument/references'] = (params) => {
           if (refusals-- > 0) throw { code: -32801, message: 'content modified' };
           return references(params);
         };
         server.handlers['textDocument/rename'] = () => { throw { code: -32801, message: 'content modified' }; };",
        PATIENCE.as_secs(),
    );
    assert_has(&project.ok("references", json!({ "symbol": "area" })), "2 uses of area [exact · node · complete]");
    assert_eq!(server.received("textDocument/references").len(), 4);
    assert_has(&project.err("rename", json!({ "symbol": "area", "newName": "size" })), "Call again shortly");
}

#[test]
fn a_project_is_checked_once_for_each_edit_and_a_lone_surrogate_hides_no_error() {
    let project = project("//- a.go\npackage a // fine", "");
    let server = Scripted::new(
        &project,
        "server.capabilities.executeCommandProvider = { commands: ['gopls.diagnose_files'] };
         const diagnose = server.diagnose;
         server.diagnose = (uri) => diagnose(uri).map((found) => ({ ...found, message: 'half of \\ud83d' }));
         [server.handlers['workspace/executeCommand'], server.publish] = [server.publish, () => {}];",
    );
    configure(&project, PATIENCE.as_secs(), &standing_in("gopls", &server));
    assert_has(&project.ok("replace_text", replace("a.go", "fine", "ERROR")), "1 new error");
    assert_has(&project.ok("replace_text", replace("a.go", "ERROR", "fine")), "fixed 1 error");
    assert_eq!(server.received("workspace/executeCommand").len(), 3);
}

#[test]
fn typing_during_a_search_never_misplaces_a_use() {
    require!("node");
    let project = project("//- a.py\ndef area():\n    pass\n//- b.py\nimport a\na.area()", "");
    let server = Scripted::new(
        &project,
        "const search = server.handlers['textDocument/references'];
         server.handlers['textDocument/references'] = async (params) => {
           const found = search(params);
           await server.gate('typed');
           return found;
         };",
    );
    configure(&project, PATIENCE.as_secs(), &serving("python", &server));
    let editor = Editor::start(&project, &server.command());
    editor.open("b.py");
    editor.sync();
    std::thread::scope(|threads| {
        let search = threads.spawn(|| project.ok("references", json!({ "symbol": "area" })));
        server.until("the search", |entry| entry["method"] == "textDocument/references");
        editor.replace("b.py", "import a\n", "import a\n# typing\n");
        editor.sync();
        server.run("server.open('typed')");
        assert_has(&search.join().unwrap(), "3: a.area()");
    });
}
