//! What editors notice when the server or the daemon dies: as little as possible.

use serde_json::json;

use super::*;
use crate::harness::{eventually, is_alive, kill};

const REGISTERS: &str = "server.handlers.initialized = () =>
    server.request('client/registerCapability', { registrations: [{ id: 'f', method: 'textDocument/formatting' }] });";

fn await_second_registration(editor: &Editor) {
    let steps = editor.until("a second registration", |seen| {
        let methods = seen.messages.iter().filter_map(|message| message["method"].as_str()?.strip_prefix("client/"));
        Some(methods.map(str::to_owned).collect::<Vec<_>>()).filter(|methods| methods.len() == 3)
    });
    assert_eq!(steps, ["registerCapability", "unregisterCapability", "registerCapability"]);
}

#[test]
fn a_crash_fails_the_request_with_its_cause_and_the_next_server_has_the_unsaved_text() {
    require!("node");
    let (project, server) =
        toy(&format!("{REGISTERS} server.handlers.crash = () => (console.error('out of luck'), process.exit(7));"));
    let editor = editor_on(&project, &server);
    editor.until_heard("client/registerCapability", |_| true);
    editor.open("a.toy");
    editor.append("a.toy", "ERROR");
    let reply = editor.response(editor.begin("crash", json!({})));
    assert!(
        reply["error"]["message"].as_str().unwrap().ends_with("7).\nIts last lines on stderr:\nout of luck"),
        "{reply}"
    );
    editor.append("a.toy", "S");
    assert_eq!(served_text(&editor, "a.toy"), "fn one\nfn two\nERRORS");
    editor.until_diagnostics("a.toy", |shown| shown == ["ERRORS"]);
    await_second_registration(&editor);
}

#[test]
fn a_server_that_keeps_crashing_is_left_down_until_it_is_restarted() {
    require!("node");
    let (project, server) =
        toy("server.publish = (uri) => server.documents.get(uri)?.text.includes('poison') && process.exit(9);");
    let editor = editor_on(&project, &server);
    editor.open_with("a.toy", "poison");
    editor.until_heard("window/showMessage", |params| params.to_string().contains("pillion restart"));
    assert_eq!(server.pids().len(), 5);
    assert!(project.status()["servers"][0]["state"].as_str().unwrap().starts_with("failed"));
    assert!(editor.response(editor.begin("textDocument/hover", editor.at("a.toy", "")))["error"].is_object());
    editor.set_text("a.toy", "cured");
    assert_eq!(project.run(&["restart", "node"]).code, 0);
    assert_eq!(served_text(&editor, "a.toy"), "cured");
}

#[test]
fn ten_editors_start_one_daemon_and_one_server_and_carry_on_when_it_is_killed() {
    require!("node");
    let (project, server) = toy("process.exit = () => {};");
    let mut editors = [(); 10].map(|()| Editor::spawn(&project, &standing_in_for(&server), |_| {}));
    for (number, editor) in editors.iter_mut().enumerate() {
        editor.finish_initialize();
        editor.open_with("a.toy", &number.to_string());
    }
    let [first_server] = server.pids()[..] else { panic!("not one server") };
    assert_eq!(project.status()["servers"][0]["editors"], 10);

    kill(project.daemon_pid());
    eventually("the server to die with its daemon", || (!is_alive(first_server)).then_some(()));
    for (number, editor) in editors.iter().enumerate() {
        editor.append("a.toy", "!");
        assert_eq!(served_text(editor, "a.toy"), format!("{number}!"));
    }
    assert_eq!((server.pids().len(), &project.status()["servers"][0]["editors"]), (2, &json!(10)));
}

#[test]
fn an_editor_outlasts_a_server_that_is_killed_while_it_starts_under_the_next_daemon() {
    require!("node");
    let (project, server) = toy("const { existsSync } = await import('node:fs');
         if (existsSync('stall')) server.handlers.initialize = () => server.gate('never');");
    let editor = editor_on(&project, &server);
    editor.open_with("a.toy", "typed");
    assert_eq!(served_text(&editor, "a.toy"), "typed");
    project.write("stall", "");
    kill(project.daemon_pid());
    eventually("the second start", || (server.received("initialize").len() == 2).then_some(()));
    std::fs::remove_file(project.path("stall")).unwrap();
    kill(server.pids()[1]);
    eventually("the third start", || (server.pids().len() == 3).then_some(()));
    assert_eq!(served_text(&editor, "a.toy"), "typed");
}

#[test]
fn a_killed_daemon_loses_no_request_baseline_or_setting_and_repeats_no_command() {
    require!("node");
    let (project, server) = toy(&format!(
        "{REGISTERS} server.handlers.slow = server.handlers['workspace/executeCommand'] = () => server.gate('go').then(() => 'done');"
    ));
    let editor = editor_on(&project, &server);
    editor.until_heard("client/registerCapability", |_| true);
    editor.notify("workspace/didChangeConfiguration", json!({ "settings": { "kept": true } }));
    editor.open("a.toy");
    editor.open("b.toy");
    editor.append("b.toy", "typed\n");
    project.write("a.toy", "moved on\n");
    let [slow, command] = ["slow", "workspace/executeCommand"].map(|method| editor.begin(method, json!({})));
    server.until("the command", |entry| entry["method"] == "workspace/executeCommand");

    kill(project.daemon_pid());
    eventually("the request to be asked again", || (server.received("slow").len() == 2).then_some(()));
    server.run("server.open('go')");
    assert_eq!(editor.result(slow), "done");
    assert!(editor.response(command)["error"]["message"].as_str().unwrap().contains("may have run"));
    assert_eq!(server.received("workspace/executeCommand").len(), 1);
    assert_eq!(server.received("workspace/didChangeConfiguration").len(), 2);
    await_second_registration(&editor);
    let [behind, unsaved] = ["a.toy", "b.toy"].map(|path| project.ok("read_range", json!({ "path": path })));
    assert!(behind.contains("moved on") && !behind.contains("unsaved"), "{behind}");
    assert!(unsaved.contains("typed") && unsaved.contains("unsaved"), "{unsaved}");
}

#[test]
fn after_stop_an_editor_starts_a_daemon_only_when_it_next_needs_one() {
    require!("node");
    let (project, server) = toy("");
    let [editor, leaver] = [(); 2].map(|()| editor_on(&project, &server));
    editor.open("a.toy");
    editor.append("a.toy", "unsaved");
    assert_eq!(project.run(&["stop"]).code, 0);
    assert!(!is_alive(server.pids()[0]));
    assert_eq!(leaver.quit(), 0);
    assert_eq!(project.status()["running"], false);
    assert_eq!(served_text(&editor, "a.toy"), "fn one\nfn two\nunsaved");
    assert_eq!(project.status()["running"], true);
}

#[test]
fn after_stop_an_idle_editor_joins_a_daemon_that_somebody_else_starts() {
    let project = Project::new(TOY);
    let editor = Editor::own(&project);
    editor.open("a.toy");
    editor.append("a.toy", "typed");
    assert_eq!(project.run(&["stop"]).code, 0);
    eventually("the buffer", || project.ok("read_range", json!({ "path": "a.toy" })).contains("typed").then_some(()));
}

#[test]
fn the_server_is_run_directly_when_no_daemon_can_start() {
    require!("node");
    let (mut project, server) = toy("");
    project.set_env("PILLION_STATE_DIR", project.path("a.toy/state"));
    let editor = editor_on(&project, &server);
    editor.until_heard("window/showMessage", |params| params.to_string().contains("runs unshared"));
    editor.open("a.toy");
    assert_eq!(served_text(&editor, "a.toy"), "fn one\nfn two\n");
    assert_eq!(editor.quit(), 0);
    assert_eq!(server.received("shutdown").len(), 1);
}

#[test]
fn the_server_is_run_directly_when_a_killed_daemon_cannot_come_back() {
    require!("node");
    let (mut project, server) = toy("server.capabilities.textDocumentSync = 1;");
    let state = project.home.join("state");
    project.set_env("PILLION_STATE_DIR", &state);
    let editor = editor_on(&project, &server);
    editor.open("a.toy");
    editor.append("a.toy", "before\n");
    let daemon = project.daemon_pid();
    std::fs::rename(&state, project.home.join("moved")).unwrap();
    std::fs::write(&state, "").unwrap();
    kill(daemon);
    assert_eq!(served_text(&editor, "a.toy"), "fn one\nfn two\nbefore\n");
    editor.append("a.toy", "after\n");
    let change = server.until("the change", |entry| entry.to_string().contains("after"));
    assert_eq!(change["params"]["contentChanges"], json!([{ "text": "fn one\nfn two\nbefore\nafter\n" }]));
}
