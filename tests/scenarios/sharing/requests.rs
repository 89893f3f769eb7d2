//! Requests in both directions: each reaches the right party, and gets exactly one reply.

use serde_json::{Value, json};

use super::*;
use crate::harness::editor::Manner;

#[test]
fn two_editors_use_one_id_and_token_and_only_the_one_that_cancels_is_cancelled() {
    require!("node");
    let (project, server) = toy("server.handlers.slow = async ({ name, workDoneToken: token }, { cancelled }) => {
        server.notify('$/progress', { token, value: { kind: 'begin', title: name } });
        await Promise.race([server.gate('go'), cancelled.then(() => { throw { code: -32800, message: 'cancelled' }; })]);
        return name;
    };");
    let [a, b] = ["a", "b"].map(|name| {
        let editor = editor_on(&project, &server);
        editor.send(json!({ "id": 7, "method": "slow", "params": { "name": name, "workDoneToken": 1 } }));
        editor.until_heard("$/progress", |progress| progress["token"] == 1 && progress["value"]["title"] == name);
        editor
    });
    a.notify("$/cancelRequest", json!({ "id": 7 }));
    assert_eq!(a.response(7)["error"]["code"], -32800);
    server.run("server.open('go')");
    assert_eq!(b.result(7), "b");
    for editor in [a, b] {
        editor.sync();
        assert_eq!(editor.messages().iter().filter(|message| message["id"] == 7).count(), 1);
        assert_eq!(editor.heard("$/progress").len(), 1);
    }
}

#[test]
fn the_empty_report_that_ends_a_cancelled_pull_does_not_reach_the_editor() {
    require!("node");
    let (project, server) = toy("server.handlers['textDocument/diagnostic'] = async (_, { cancelled }) => {
        await cancelled;
        return { kind: 'full', resultId: '1', items: [] };
    };");
    let editor = editor_on(&project, &server);
    editor.send(json!({ "id": 7, "method": "textDocument/diagnostic", "params": editor.document("a.txt") }));
    editor.notify("$/cancelRequest", json!({ "id": 7 }));
    assert_eq!(editor.response(7)["error"]["code"], -32800);
}

#[test]
fn every_request_of_the_server_gets_one_reply_whatever_the_editor_does() {
    require!("node");
    let (project, server) = toy("");
    let requests = json!({
        "workspace/configuration": { "items": [{ "section": "a" }, { "section": "b" }] },
        "workspace/applyEdit": { "edit": { "documentChanges": [] } },
        "workspace/workspaceFolders": null,
        "workspace/codeLens/refresh": null,
        "window/showMessageRequest": { "type": 1, "message": "?" },
        "window/showDocument": { "uri": "untitled:a" },
        "window/workDoneProgress/create": { "token": "t" },
        "client/registerCapability": { "registrations": [{ "id": "r", "method": "textDocument/formatting" }] },
        "client/unregisterCapability": { "unregisterations": [{ "id": "r", "method": "textDocument/formatting" }] },
        "custom/question": {},
    });
    let methods = || requests.as_object().unwrap().keys();
    let ask = |round: &str| {
        server.run(&format!(
            "Object.entries({requests}).forEach(([m, p]) => server.request(m, p ?? undefined, `{round} ${{m}}`))"
        ))
    };
    let reply = |round: &str, method: &str| server.until(method, |entry| entry["id"] == format!("{round} {method}"));
    let check = |round: &str| {
        methods().for_each(|method| drop(reply(round, method)));
        assert_eq!(reply(round, "workspace/configuration")["result"], json!([null, null]));
        assert_eq!(reply(round, "workspace/applyEdit")["result"]["applied"], false);
        assert_eq!(reply(round, "window/showDocument")["result"]["success"], false);
        assert!(reply(round, "custom/question")["error"].is_object());
    };

    let editor = editor_on(&project, &server);
    methods().for_each(|method| editor.treat(method, Manner::Fail));
    editor.sync();
    ask("failing");
    check("failing");

    methods().for_each(|method| editor.treat(method, Manner::Silent));
    ask("silent");
    reply("silent", "workspace/configuration");
    drop(editor);
    check("silent");

    ask("alone");
    check("alone");
    assert_eq!(server.log().iter().filter(|entry| entry["id"].is_string()).count(), 3 * methods().count());
}

#[test]
fn an_edit_goes_to_whoever_ran_the_command_a_prompt_to_the_last_active_and_a_refresh_to_all() {
    require!("node");
    let (project, server) = toy("server.handlers['workspace/executeCommand'] = async ({ arguments: [uri] }) => {
        await server.gate('go');
        const [start, textDocument] = [{ line: 0, character: 0 }, { uri, version: server.documents.get(uri).version }];
        const edits = [{ range: { start, end: start }, newText: 'fixed ' }];
        const applied = await server.request('workspace/applyEdit', { edit: { documentChanges: [{ textDocument, edits }] } });
        await server.request('workspace/inlayHint/refresh');
        return applied.result;
    };");
    let refreshable =
        |params: &mut Value| params["capabilities"]["workspace"]["inlayHint"] = json!({ "refreshSupport": true });
    let [a, b] = [(); 2].map(|()| adjusted_editor_on(&project, &server, refreshable));
    b.open("b.toy");
    a.open("a.toy");
    let command = a.begin("workspace/executeCommand", json!({ "command": "fix", "arguments": [a.uri("a.toy")] }));
    a.sync();
    b.treat("window/showMessageRequest", Manner::Answer(json!({ "title": "yes" })));
    b.append("b.toy", "typing");
    server.run(
        "await server.request('window/showMessageRequest', { type: 3, message: '?' }, 'prompt'); server.open('go')",
    );
    assert_eq!(a.result(command)["applied"], true);
    assert_eq!(a.text("a.toy"), "fixed fn one\nfn two\n");
    assert_eq!(server.until("the answer", |entry| entry["id"] == "prompt")["result"]["title"], "yes");
    for editor in [&a, &b] {
        editor.until_heard("workspace/inlayHint/refresh", |_| true);
    }
    assert!(a.heard("window/showMessageRequest").is_empty() && b.heard("workspace/applyEdit").is_empty());
}

#[test]
fn an_editor_that_joins_during_indexing_is_told_all_that_still_holds() {
    require!("node");
    let (project, server) = toy("server.handlers.initialized = async () => {
        await server.request('client/registerCapability', { registrations: [{ id: 'f', method: 'textDocument/formatting' }] });
        server.notify('experimental/serverStatus', { quiescent: false });
        for (const token of ['done', 'indexing']) {
            await server.request('window/workDoneProgress/create', { token });
            server.notify('$/progress', { token, value: { kind: 'begin', title: token } });
        }
        server.notify('$/progress', { token: 'done', value: { kind: 'end' } });
        server.log('begun');
        await server.gate('indexed');
        server.notify('$/progress', { token: 'indexing', value: { kind: 'end' } });
    };");
    let a = editor_on(&project, &server);
    a.open("b.toy");
    a.until_diagnostics("b.toy", |shown| !shown.is_empty());
    server.until("indexing to begin", |entry| entry == "begun");
    served_text(&a, "b.toy");

    let b = editor_on(&project, &server);
    b.until_diagnostics("b.toy", |shown| shown == ["undefined one"]);
    server.run("server.open('indexed')");
    b.until_heard("$/progress", |progress| progress["value"]["kind"] == "end");
    let about_progress = b.messages().into_iter().filter(|message| message["params"]["token"].is_string());
    let steps: Vec<_> =
        about_progress.map(|step| json!([step["params"]["token"], step["params"]["value"]["kind"]])).collect();
    assert_eq!(json!(steps), json!([["indexing", null], ["indexing", "begin"], ["indexing", "end"]]));
    assert_eq!(b.heard("client/registerCapability")[0]["registrations"][0]["id"], "f");
    assert_eq!(b.heard("experimental/serverStatus"), [json!({ "quiescent": false })]);
}

#[test]
fn replies_are_made_plainer_for_an_editor_that_declares_nothing() {
    require!("node");
    let (project, server) = toy("server.handlers['textDocument/completion'] = ({ position: start }) => ({ items: [{
        label: 'one', insertTextFormat: 2,
        textEdit: { newText: 'one(${1:x})$0', insert: { start, end: start }, replace: { start, end: start } },
    }] });");
    let plain = adjusted_editor_on(&project, &server, |params| params["capabilities"] = json!({}));
    let rich = adjusted_editor_on(&project, &server, |params| {
        params["capabilities"]["textDocument"]["definition"] = json!({ "linkSupport": true });
        params["capabilities"]["textDocument"]["completion"] = json!({ "completionItem": { "snippetSupport": true } });
    });
    assert_eq!(server.received("initialize")[0]["capabilities"]["textDocument"]["definition"]["linkSupport"], true);
    let replies = |editor: &Editor| {
        editor.open("a.toy");
        let mut params = editor.at("a.toy", "one");
        params["newName"] = "uno".into();
        ["definition", "documentSymbol", "rename", "completion"]
            .map(|name| editor.request(&format!("textDocument/{name}"), params.clone()))
    };
    let (uri, [definition, symbols, rename, completion]) = (plain.uri("a.toy"), replies(&plain));
    assert_eq!((&definition[0]["uri"], &symbols[0]["location"]["uri"]), (&json!(uri), &json!(uri)));
    assert_eq!(rename["changes"][&uri][0]["newText"], "uno");
    assert_eq!(completion["items"][0]["textEdit"]["newText"], "one(x)");
    assert!(completion["items"][0]["textEdit"]["range"].is_object());
    let [definition, symbols, rename, completion] = replies(&rich);
    assert!(definition[0]["targetUri"].is_string() && symbols[0]["selectionRange"].is_object());
    assert_eq!(rename["documentChanges"][0]["textDocument"]["version"], 1);
    assert_eq!(completion["items"][0]["textEdit"]["newText"], "one(${1:x})$0");
}
