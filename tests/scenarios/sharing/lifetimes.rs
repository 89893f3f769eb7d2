//! When a server is started, shared, kept and ended.

use serde_json::json;

use super::*;
use crate::harness::editor::Manner;
use crate::harness::project::Run;
use crate::harness::{eventually, is_alive};

#[test]
fn a_server_watches_the_daemon_and_not_the_editor_that_it_was_started_for() {
    require!("node");
    let (project, server) = toy("");
    let _editor = editor_on(&project, &server);
    let initialize = server.until("initialize", |entry| entry["method"] == "initialize");
    assert_eq!(initialize["params"]["processId"], project.daemon_pid());
}

#[test]
fn shutdown_and_exit_end_one_editor_and_the_server_stays_warm() {
    require!("node");
    let (project, server) = toy("");
    let editor = editor_on(&project, &server);
    editor.open("a.toy");
    assert_eq!(editor.quit(), 0);
    server.until("its document to close", |entry| entry["method"] == "textDocument/didClose");
    let next = editor_on(&project, &server);
    assert_eq!(project.status()["servers"][0]["editors"], 1);
    next.notify("exit", Value::Null);
    assert_eq!(next.exit_code(), 1);
    assert_eq!(
        (server.pids().len(), server.received("shutdown").len(), server.received("initialize").len()),
        (1, 0, 1)
    );
}

#[test]
fn a_slow_initialize_delays_no_other_server_and_starts_one_process() {
    require!("node");
    let (project, slow) = toy("const { initialize } = server.handlers;
        server.handlers.initialize = () => server.gate('go').then(initialize);");
    let mut waiting = [(); 3].map(|()| Editor::spawn(&project, &standing_in_for(&slow), |_| {}));
    slow.until("initialize", |entry| entry["method"] == "initialize");
    eventually("all three to join", || (project.status()["servers"][0]["editors"] == 3).then_some(()));
    let quick = editor_on(&project, &Scripted::new(&project, ""));
    quick.open("a.toy");
    assert_eq!(served_text(&quick, "a.toy"), "fn one\nfn two\n");
    slow.run("server.open('go')");
    waiting.iter_mut().for_each(Editor::finish_initialize);
    assert_eq!(slow.pids().len(), 1);
}

#[test]
fn another_toolchain_gets_another_server_with_its_own_environment() {
    require!("node");
    let (mut project, server) = toy("server.handlers.environment = () => process.env.VIRTUAL_ENV;");
    let first = editor_on(&project, &server);
    project.set_env("UNRELATED", "1");
    let _same = editor_on(&project, &server);
    project.set_env("VIRTUAL_ENV", "other");
    let other = editor_on(&project, &server);
    assert_eq!([first, other].map(|editor| editor.request("environment", json!({}))), [Value::Null, json!("other")]);
    assert_eq!(server.pids().len(), 2);
}

#[test]
fn an_editor_that_finds_a_server_unused_has_its_own_options_and_settings_applied() {
    require!("node");
    let (project, server) =
        toy("server.handlers.initialized = server.handlers['workspace/didChangeConfiguration'] = async () =>
        server.log({ configured: (await server.request('workspace/configuration', { items: [{}] })).result[0] });");
    let visit = |options: Value, settings: &str| {
        let mut editor =
            Editor::spawn(&project, &standing_in_for(&server), |params| params["initializationOptions"] = options);
        editor.treat("workspace/configuration", Manner::Answer(json!([settings])));
        editor.finish_initialize();
        server.until(settings, |entry| entry["configured"] == settings);
        drop(editor);
        eventually("the editor to leave", || (project.status()["servers"][0]["editors"] == 0).then_some(()));
    };
    visit(json!({ "a": 1 }), "first");
    visit(json!({ "a": 1 }), "second");
    assert_eq!(server.pids().len(), 1);
    visit(json!({ "a": 2 }), "third");
    assert_eq!(server.received("initialize")[1]["initializationOptions"], json!({ "a": 2 }));
}

#[test]
fn a_server_that_cannot_start_fails_initialize_with_the_cause() {
    require!("node");
    let (project, dying) = toy("console.error('no licence for you'); process.exit(3);");
    let refusing = Scripted::new(&project, "server.handlers.initialize = () => { throw { message: 'no compiler' }; };");
    let miscounting = Scripted::new(&project, "server.capabilities.positionEncoding = 'utf-8';");
    let cases = [
        (standing_in_for(&miscounting), "counts positions in utf-8"),
        (vec!["--", "no-such-server"], "`no-such-server` was not found"),
        (standing_in_for(&dying), "3).\nIts last lines on stderr:\nno licence for you"),
        (standing_in_for(&refusing), "refused to initialize: no compiler"),
        (vec!["--root", "nowhere", "--", "node"], "nowhere"),
        (vec!["--language", "klingon"], "klingon"),
    ];
    for (arguments, cause) in cases {
        let editor = Editor::spawn(&project, &arguments, |_| {});
        let reply = editor.response(0);
        assert!(reply["error"]["message"].as_str().unwrap().contains(cause), "{reply}");
        assert_eq!(editor.exit_code(), 1);
    }
    assert_eq!(dying.pids().len(), 1);
}

#[test]
fn restart_gives_a_new_process_the_unsaved_text_and_ends_one_that_outlives_exit() {
    require!("node");
    let (project, server) = toy("server.handlers.exit = () => {}; process.exit = () => {};");
    let editor = editor_on(&project, &server);
    editor.open("a.toy");
    editor.append("a.toy", "unsaved");
    let wrong = project.run(&["restart", "gopls"]);
    assert!(wrong.code != 0 && format!("{wrong:?}").contains("Running: node"), "{wrong:?}");
    assert_eq!(project.run(&["restart", "node"]).code, 0);
    let [old, new] = server.pids()[..] else { panic!("not two starts") };
    assert_eq!((is_alive(old), server_pids(&project), server.received("shutdown").len()), (false, vec![new], 1));
    assert_eq!(served_text(&editor, "a.toy"), "fn one\nfn two\nunsaved");
}

#[test]
fn a_question_about_the_version_goes_to_the_program() {
    require!("node");
    let project = Project::new("");
    let direct = Run::of(project.program("node").arg("--version"), "");
    assert_eq!(project.run(&["lsp", "--", "node", "--version"]).stdout, direct.stdout);
    assert_eq!(project.status()["running"], false);
}
