//! Drives the multiplexer with no IO: a bench that records its outputs, and the rules that are easiest to see there.

mod random_clients;

use serde_json::json;

use super::*;
use crate::uri;

const A: ClientId = ClientId(1);
const B: ClientId = ClientId(2);
const AGENT: ClientId = ClientId(3);
const FILE: &str = "file:///project/file";
const OTHER: &str = "file:///project/other";

struct Quirks {
    needs_change_ranges: bool,
}

impl Observer for Quirks {
    fn needs_change_ranges(&self) -> bool {
        self.needs_change_ranges
    }
}

struct Bench {
    multiplexer: Multiplexer,
    to_server: VecDeque<Value>,
    to_editors: BTreeMap<ClientId, Vec<Value>>,
    to_agents: Vec<(i64, Result<RawAnswer, RequestError>)>,
    timers: Vec<Timer>,
}

fn parsed(message: Value) -> Message {
    Message::built(message.to_string())
}

impl Bench {
    fn new() -> Bench {
        let setup = Setup {
            name: "server".to_owned(),
            root: uri::to_path("file:///project").unwrap(),
            process_id: 1,
            initialization_options: Value::Null,
            settings: json!({ "tool": { "level": "default" } }),
        };
        let mut bench = Bench {
            multiplexer: Multiplexer::new(setup, Arc::new(Quirks { needs_change_ranges: false })),
            to_server: VecDeque::new(),
            to_editors: BTreeMap::new(),
            to_agents: Vec::new(),
            timers: Vec::new(),
        };
        bench.start_server();
        bench
    }

    fn with_editors(editors: &[ClientId]) -> Bench {
        let mut bench = Bench::new();
        let workspace = json!({
            "configuration": true,
            "semanticTokens": { "refreshSupport": true },
            "workspaceEdit": { "documentChanges": true },
        });
        editors.iter().for_each(|editor| bench.join(*editor, json!({ "workspace": workspace })));
        bench.handle(Event::AgentJoined { client: AGENT });
        bench.to_server.clear();
        bench.to_editors.clear();
        bench
    }

    fn handle(&mut self, event: Event) {
        for output in self.multiplexer.handle(event) {
            match output {
                Output::ToServer(text) => self.to_server.push_back(text.parse().unwrap()),
                Output::ToEditor(editor, text) => {
                    self.to_editors.entry(editor).or_default().push(text.parse().unwrap())
                }
                Output::ToAgent { id, outcome } => self.to_agents.push((id, outcome)),
                Output::Wake(_, timer) => self.timers.push(timer),
                Output::Abandon(reason) => panic!("{reason}"),
            }
        }
    }

    fn start_server(&mut self) {
        self.handle(Event::ServerSpawned);
        let initialize = self.to_server.pop_back().unwrap();
        self.server_says(json!({ "id": initialize["id"], "result": { "capabilities": { "textDocumentSync": 2 } } }));
    }

    fn join(&mut self, client: ClientId, capabilities: Value) {
        let initialize = parsed(json!({ "id": 0, "method": "initialize", "params": { "capabilities": capabilities } }));
        self.handle(Event::EditorJoined { client, initialize });
        self.says(client, json!({ "method": "initialized" }));
    }

    fn says(&mut self, client: ClientId, message: Value) {
        self.handle(Event::Message { client, message: parsed(message) });
    }

    fn asks(&mut self, client: ClientId, method: &str, uri: &str) {
        self.says(client, json!({ "id": 7, "method": method, "params": { "textDocument": { "uri": uri } } }));
    }

    fn server_says(&mut self, message: Value) {
        self.handle(Event::ServerMessage(parsed(message)));
    }

    /// Answers the last message, and forgets all that the server got.
    fn server_answers(&mut self, result: Value) {
        let request = self.to_server.drain(..).next_back().unwrap();
        self.server_says(json!({ "id": request["id"], "result": result }));
    }

    fn publish(&mut self, uri: &str, messages: &[&str]) {
        let diagnostics: Vec<_> = messages.iter().map(|message| json!({ "message": message })).collect();
        let params = json!({ "uri": uri, "diagnostics": diagnostics });
        self.server_says(json!({ "method": "textDocument/publishDiagnostics", "params": params }));
    }

    fn text(&mut self, client: ClientId, uri: &str, event: TextEvent) {
        self.handle(Event::Text { client, uri: uri.to_owned(), event });
    }

    fn open(&mut self, client: ClientId, uri: &str, text: &str, disk: Option<&str>) {
        let (language_id, text, disk) = ("toy".to_owned(), text.into(), disk.map(Rope::from));
        self.text(client, uri, TextEvent::Opened { language_id, version: 1, text, disk, behind: false });
    }

    fn held(&self, uri: &str) -> String {
        self.multiplexer.server_text(uri).unwrap().1.to_string()
    }

    fn heard(&mut self, editor: ClientId) -> Vec<Value> {
        self.to_editors.remove(&editor).unwrap_or_default()
    }

    fn pass_time(&mut self) {
        std::mem::take(&mut self.timers).into_iter().for_each(|timer| self.handle(Event::Timer(timer)));
    }
}

#[test]
fn a_silent_editor_is_answered_for_once_and_its_late_reply_is_dropped() {
    let methods = ["workspace/applyEdit", "window/showMessageRequest", "custom/ask"];
    for method in methods {
        let mut bench = Bench::with_editors(&[A]);
        bench.server_says(json!({ "id": "x", "method": method, "params": { "edit": {} } }));
        let question = bench.heard(A).remove(0);
        assert!(bench.to_server.is_empty());
        bench.pass_time();
        bench.says(A, json!({ "id": question["id"], "result": null }));
        assert_eq!(bench.to_server.iter().map(|reply| &reply["id"]).collect::<Vec<_>>(), ["x"], "{method}");
    }
}

#[test]
fn configuration_outlives_its_owner_and_never_comes_from_another_editor() {
    let mut bench = Bench::with_editors(&[A, B]);
    let ask = json!({ "id": 1, "method": "workspace/configuration", "params": { "items": [{ "section": "tool" }] } });
    bench.says(B, json!({ "method": "workspace/didChangeConfiguration", "params": { "settings": { "tool": "b" } } }));
    bench.server_says(ask.clone());
    let question = bench.heard(A).remove(0);
    bench.says(A, json!({ "id": question["id"], "result": ["a"] }));
    assert!(bench.heard(B).is_empty());
    [A, B].into_iter().for_each(|client| bench.handle(Event::Left { client }));
    bench.server_says(ask);
    assert_eq!(bench.to_server.iter().map(|reply| &reply["result"][0]).collect::<Vec<_>>(), ["a", "a"]);
}

#[test]
fn an_editor_that_joins_an_agents_server_has_it_ask_for_configuration_again() {
    let mut bench = Bench::new();
    let items = json!([{ "section": "tool.level" }, { "section": "none" }]);
    bench.server_says(json!({ "id": 1, "method": "workspace/configuration", "params": { "items": items } }));
    assert_eq!(bench.to_server.pop_back().unwrap()["result"], json!(["default", null]));
    bench.to_server.clear();
    bench.join(A, json!({ "workspace": { "configuration": true } }));
    assert_eq!(bench.to_server[0]["method"], "workspace/didChangeConfiguration");
}

#[test]
fn a_buffer_that_is_behind_gets_its_own_text_only_for_its_own_requests() {
    let mut bench = Bench::with_editors(&[A]);
    bench.open(A, FILE, "old", Some("old"));
    bench.open(A, OTHER, "caller", Some("caller"));
    bench.handle(Event::DiskChanged { uri: FILE.to_owned(), text: "new".into() });
    bench.asks(A, "textDocument/hover", OTHER);
    assert_eq!(bench.held(FILE), "new");
    bench.server_answers(Value::Null);
    bench.asks(A, "textDocument/hover", FILE);
    bench.pass_time();
    assert_eq!(bench.held(FILE), "old");
    bench.server_answers(Value::Null);
    bench.pass_time();
    assert_eq!(bench.held(FILE), "new");
}

#[test]
fn an_agent_is_served_on_the_unsaved_text_whoever_asked_last() {
    let mut bench = Bench::with_editors(&[A, B]);
    bench.open(A, FILE, "unsaved", Some("saved"));
    bench.open(B, FILE, "saved", Some("saved"));
    bench.asks(AGENT, "textDocument/references", OTHER);
    assert_eq!(bench.held(FILE), "unsaved");
}

#[test]
fn a_whole_text_names_the_range_that_it_replaces_for_a_server_that_needs_one() {
    let mut bench = Bench::with_editors(&[A, B]);
    bench.multiplexer.observer = Arc::new(Quirks { needs_change_ranges: true });
    bench.open(A, FILE, "a\r\n😀", None);
    bench.open(B, FILE, "b", None);
    let range = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": 1, "character": 2 } });
    assert_eq!(bench.to_server[1]["params"]["contentChanges"], json!([{ "text": "b", "range": range }]));
}

#[test]
fn refreshes_between_two_texts_come_to_an_end() {
    let mut bench = Bench::with_editors(&[A, B]);
    bench.open(A, FILE, "a", None);
    bench.open(B, FILE, "b", None);
    let is_quiet = (0..5).any(|_| {
        let before = bench.multiplexer.server_text(FILE);
        bench.server_says(json!({ "id": 1, "method": "workspace/semanticTokens/refresh" }));
        for editor in [A, B] {
            if bench.heard(editor).iter().any(|message| message["method"].is_string()) {
                bench.asks(editor, "textDocument/semanticTokens/full", FILE);
                bench.server_answers(Value::Null);
            }
        }
        before == bench.multiplexer.server_text(FILE)
    });
    assert!(is_quiet);
}

#[test]
fn a_delta_is_asked_for_only_against_the_clients_own_result() {
    let mut bench = Bench::with_editors(&[A, B]);
    [A, B].into_iter().for_each(|editor| bench.open(editor, FILE, "text", None));
    let params = json!({ "textDocument": { "uri": FILE }, "previousResultId": "1" });
    let delta = json!({ "id": 1, "method": "textDocument/semanticTokens/full/delta", "params": params });
    let sent_as_delta = [A, A, B, A].map(|editor| {
        bench.says(editor, delta.clone());
        let sent = bench.to_server.pop_back().unwrap();
        assert_eq!(sent["method"] == delta["method"], sent["params"] == params);
        sent["params"] == params
    });
    assert_eq!(sent_as_delta, [false, true, false, false]);
}

#[test]
fn an_edit_is_refused_if_it_was_computed_on_a_text_that_its_receiver_lacks() {
    for (receiver, is_refused) in [(A, false), (B, true)] {
        let mut bench = Bench::with_editors(&[A, B]);
        bench.open(A, OTHER, "unsaved", Some("saved"));
        bench.open(receiver, FILE, "text", Some("text"));
        bench.asks(receiver, "textDocument/rename", FILE);
        let (version, _) = bench.multiplexer.server_text(OTHER).unwrap();
        bench.server_answers(
            json!({ "documentChanges": [{ "textDocument": { "uri": OTHER, "version": version }, "edits": [] }] }),
        );
        let reply = bench.heard(receiver).remove(0);
        assert_eq!(reply["error"].is_object(), is_refused, "{reply}");
        assert_eq!(reply["result"]["documentChanges"][0]["textDocument"]["version"] == 1, !is_refused);
    }
}

#[test]
fn diagnostics_of_the_workspace_leave_out_another_editors_text() {
    let mut bench = Bench::with_editors(&[A, B]);
    bench.open(A, FILE, "own", Some("saved"));
    bench.open(B, OTHER, "foreign", Some("saved"));
    bench.says(A, json!({ "id": 1, "method": "workspace/diagnostic", "params": { "partialResultToken": 5 } }));
    let items =
        [FILE, OTHER].map(|uri| json!({ "uri": uri, "version": bench.multiplexer.server_text(uri).unwrap().0 }));
    let token = bench.to_server.back().unwrap()["params"]["partialResultToken"].clone();
    bench.server_says(json!({ "method": "$/progress", "params": { "token": token, "value": { "items": items } } }));
    bench.server_answers(json!({ "items": items }));
    let (heard, own) = (bench.heard(A), json!({ "items": [{ "uri": FILE, "version": 1 }] }));
    assert_eq!((&heard[0]["params"], &heard[1]["result"]), (&json!({ "token": 5, "value": own }), &own));
}

#[test]
fn an_editor_preempts_a_dry_run_and_never_sees_its_diagnostics() {
    let mut bench = Bench::with_editors(&[A]);
    bench.open(A, FILE, "real", Some("real"));
    bench.handle(Event::DryRunBegan { client: AGENT });
    bench.open(AGENT, FILE, "imagined", None);
    bench.asks(AGENT, "textDocument/diagnostic", FILE);
    [FILE, OTHER].into_iter().for_each(|uri| bench.publish(uri, &["imagined"]));
    bench.asks(A, "textDocument/hover", FILE);
    assert_eq!((bench.held(FILE), &bench.to_agents[..]), ("real".to_owned(), &[(7, Err(RequestError::Preempted))][..]));
    bench.publish(OTHER, &["imagined, and late"]);
    bench.publish(OTHER, &["real"]);
    bench.pass_time();
    let shown: Vec<_> = bench.heard(A).iter().map(|message| message["params"]["diagnostics"].to_string()).collect();
    assert_eq!(shown, [r#"[{"message":"real"}]"#]);
}

#[test]
fn a_real_text_that_a_dry_run_sent_gets_a_new_version_afterwards() {
    let mut bench = Bench::with_editors(&[A]);
    bench.open(A, FILE, "real", Some("real"));
    bench.handle(Event::DryRunBegan { client: AGENT });
    bench.open(AGENT, FILE, "real", None);
    bench.text(AGENT, FILE, TextEvent::Touched);
    bench.handle(Event::Left { client: AGENT });
    let (version, _) = bench.multiplexer.server_text(FILE).unwrap();
    let params = json!({ "uri": FILE, "version": version, "diagnostics": [{}] });
    bench.server_says(json!({ "method": "textDocument/publishDiagnostics", "params": params }));
    assert_eq!(bench.heard(A).len(), 1);
}

#[test]
fn errors_clear_although_the_server_stays_silent_about_a_file_that_stays_clean() {
    let mut bench = Bench::with_editors(&[A, B]);
    bench.open(A, FILE, "broken", Some("clean"));
    bench.publish(FILE, &["error"]);
    bench.open(B, FILE, "clean", Some("clean"));
    bench.publish(FILE, &[]);
    assert_eq!(bench.heard(A).len(), 1);
    bench.text(A, FILE, TextEvent::Changed { version: 2, text: "mended".into(), message: None });
    assert_eq!(bench.heard(A)[0]["params"]["diagnostics"], json!([]));
}

#[test]
fn an_edit_that_an_agents_command_causes_goes_to_the_agent() {
    let mut bench = Bench::with_editors(&[A]);
    bench.says(AGENT, json!({ "id": 7, "method": "workspace/executeCommand", "params": { "command": "fix" } }));
    let command = bench.to_server.pop_back().unwrap();
    bench.server_says(json!({ "id": 1, "method": "workspace/applyEdit", "params": { "edit": { "changes": {} } } }));
    bench.server_says(json!({ "id": command["id"], "result": null }));
    assert_eq!(bench.to_agents[0].1.as_ref().unwrap().edits, [r#"{"changes":{}}"#]);
    assert!(bench.heard(A).is_empty());
}

#[test]
fn an_agents_request_is_asked_again_when_typing_replaces_its_text_and_is_marked_if_that_goes_on() {
    for keystrokes in [1, 3] {
        let mut bench = Bench::with_editors(&[A]);
        [A, AGENT].into_iter().for_each(|client| bench.open(client, FILE, "text", None));
        bench.asks(AGENT, "textDocument/references", FILE);
        for version in 2.. {
            let request = bench.to_server.pop_back().unwrap();
            if version < 2 + keystrokes {
                bench.text(A, FILE, TextEvent::Changed { version, text: version.to_string().into(), message: None });
            }
            bench.server_says(json!({ "id": request["id"], "result": bench.held(FILE) }));
            if let Some((_, Ok(answer))) = bench.to_agents.pop() {
                assert_eq!((answer.result == r#""text""#, answer.displaced), (keystrokes == 1, keystrokes == 3));
                break;
            }
        }
    }
}

#[test]
fn null_in_place_of_diagnostics_clears_them() {
    let mut bench = Bench::with_editors(&[A]);
    bench.publish(FILE, &["error"]);
    let params = json!({ "uri": FILE, "diagnostics": null });
    bench.server_says(json!({ "method": "textDocument/publishDiagnostics", "params": params }));
    assert_eq!(bench.heard(A)[1]["params"], params);
    bench.join(B, json!({}));
    assert_eq!(bench.heard(B).len(), 1, "only the reply to `initialize`");
}

#[test]
fn a_cancelled_pull_is_repeated_unless_the_server_says_not_to() {
    for retrigger in [true, false] {
        let mut bench = Bench::with_editors(&[A]);
        let registrations = json!([{ "id": "pull", "method": "textDocument/diagnostic" }]);
        let params = json!({ "registrations": registrations });
        bench.server_says(json!({ "id": 1, "method": "client/registerCapability", "params": params }));
        bench.open(A, FILE, "text", None);
        bench.pass_time();
        let pull = bench.to_server.drain(..).next_back().unwrap();
        let error = json!({ "code": code::SERVER_CANCELLED, "data": { "retriggerRequest": retrigger } });
        bench.server_says(json!({ "id": pull["id"], "error": error }));
        bench.pass_time();
        assert_eq!(bench.to_server.len(), usize::from(retrigger));
    }
}
