//! What passes through unchanged, and what a rude editor or server cannot do to the others.

use serde_json::json;

use super::*;

#[test]
fn unknown_methods_fields_and_capabilities_pass_through() {
    require!("node");
    let (project, server) = toy("server.capabilities.experimental = { novel: true };
        server.handlers['novel/echo'] = (params) => (server.notify('novel/news', params), params);");
    let options = vec!["--clientProcessId=1", "--kept", "--clientProcessId", "2", "--offset-encoding=utf-8"];
    let command = [standing_in_for(&server), options].concat();
    let editor = Editor::with(&project, &command, |params| {
        params["capabilities"]["experimental"] = json!({ "mine": 1 });
        params["initializationOptions"] = json!({ "option": 2 });
    });
    assert_eq!(editor.greeting["capabilities"]["experimental"]["novel"], true);
    let initialize = &server.received("initialize")[0];
    assert_eq!(initialize["capabilities"]["experimental"]["mine"], 1);
    assert_eq!(initialize["initializationOptions"]["option"], 2);
    assert_eq!(initialize["processId"], project.daemon_pid());
    assert_eq!(server.log()[0]["arguments"], json!(["--kept"]));

    let params = json!({ "z": [1.5, null], "a": "é😀" });
    editor.send(json!({ "id": "text", "method": "novel/echo", "params": params, "traceparent": "kept" }));
    let reply = editor.until("the echo", |seen| seen.messages.iter().find(|message| message["id"] == "text").cloned());
    assert_eq!((&reply["result"], &editor.heard("novel/news")[0]), (&params, &params));
    assert_eq!(server.until("the request", |entry| entry["method"] == "novel/echo")["traceparent"], "kept");
}

#[test]
fn a_server_may_print_junk_and_log_and_prompt_before_it_is_initialized() {
    require!("node");
    let (project, server) = toy("console.log('Welcome to the server');
        const { initialize } = server.handlers;
        server.handlers.initialize = async () => {
            server.notify('window/logMessage', { type: 3, message: 'early' });
            await server.request('window/showMessageRequest', { type: 3, message: 'trust this folder?' }, 0);
            process.stdout.write('Content-Length: 3\\r\\n\\r\\n{{{ and no newline');
            return initialize();
        };");
    let editor = editor_on(&project, &server);
    assert_eq!(editor.greeting["capabilities"]["hoverProvider"], json!({}));
    assert_eq!((editor.heard("window/logMessage").len(), editor.heard("window/showMessageRequest").len()), (1, 1));
    editor.open("a.toy");
    assert_eq!(served_text(&editor, "a.toy"), "fn one\nfn two\n");
}

#[test]
fn a_malformed_frame_gets_an_error_and_everybody_carries_on() {
    require!("node");
    let (project, server) = toy("");
    let [rude, other] = [(); 2].map(|()| editor_on(&project, &server));
    rude.open("a.toy");
    other.open("b.toy");
    rude.send_bytes(b"Content-Length: 5\r\n\r\n{oopsContent-Length: many\r\n\r\nContent-Length: 99999999999\r\n\r\n");
    rude.send_bytes(b"Content-Length: 2\r\n\r\n[]");
    rude.notify(
        "textDocument/didChange",
        json!({ "textDocument": { "uri": rude.uri("b.toy") }, "contentChanges": [] }),
    );
    let change = r#"{"method":"textDocument/didChange","params":{"contentChanges":[{"text":"\ud83d"}],"textDocument":"#;
    let change = format!(r#"{change}{{"uri":"{}","version":2}}}}}}"#, rude.uri("a.toy"));
    rude.send_bytes(format!("Content-Length: {}\r\n\r\n{change}", change.len()).as_bytes());
    rude.sync();
    let errors: Vec<_> = rude.messages().into_iter().filter(|message| message["error"]["code"] == -32700).collect();
    for (error, cause) in errors.iter().zip(["not valid JSON", "`many`", "over the limit"]) {
        assert!(error["error"]["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert_eq!(errors.len(), 3);
    assert!(rude.messages().iter().any(|message| message["id"].is_null() && message["error"]["code"] == -32600));
    assert!(rude.heard("window/showMessage")[0]["message"].as_str().unwrap().contains("b.toy, which is not open"));
    assert!(project.ok("read_range", json!({ "path": "a.toy" })).contains('\u{fffd}'));
    assert_eq!(served_text(&other, "b.toy"), "use one\n");
}

#[test]
fn an_editor_that_stops_reading_delays_nobody_and_misses_nothing() {
    require!("node");
    let (project, server) = toy("server.handlers.flood = () => {
        for (let number = 0; number < 10000; number++) server.notify('flood', { number, padding: 'x'.repeat(200) });
    };");
    let [frozen, other] = [(); 2].map(|()| editor_on(&project, &server));
    frozen.sync();
    frozen.set_frozen(true);
    other.request("flood", json!({}));
    assert_eq!(other.heard("flood").len(), 10_000);
    frozen.set_frozen(false);
    frozen.sync();
    assert!(frozen.heard("flood").iter().map(|params| params["number"].as_u64().unwrap()).eq(0..10_000));
}
