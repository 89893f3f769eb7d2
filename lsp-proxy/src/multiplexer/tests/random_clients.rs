//! Editors open, type, ask, cancel, close and die at random, beside an agent and a server that lags and crashes.
//! Each must get what a private server would have given for its own text.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::open_documents::{self, OpenDocuments};

const FILES: [&str; 2] = [FILE, OTHER];

#[derive(Clone, Copy, Debug)]
enum Action {
    Type,
    Ask,
    Cancel,
    Save,
    Reload,
    Close,
    Die,
    AgentAsks,
    AgentWrites,
    DryRun,
    ServerReads,
    ServerAnswers,
    TimePasses,
    Crash,
}

#[derive(Default)]
struct Client {
    documents: OpenDocuments,
    /// Each text that it has had, by file and version.
    history: BTreeMap<(String, i64), String>,
    /// For each unanswered request: its file, and the texts that it has had there since.
    asked: BTreeMap<i64, (String, Vec<String>)>,
    cancelled: BTreeSet<i64>,
    shown: BTreeMap<String, String>,
}

/// Its hover is the document's text, and so is its one diagnostic.
#[derive(Default)]
struct Server {
    documents: OpenDocuments,
    /// Each request with the text at the time that it was read.
    working: Vec<(Value, Option<String>)>,
}

struct World {
    bench: Bench,
    server: Server,
    /// Whether the server answers about its newest text rather than the one that it had when asked.
    answers_late: bool,
    clients: [(ClientId, Client); 3],
    disk: BTreeMap<&'static str, String>,
    agent: ClientId,
    counter: i64,
    is_crashing: bool,
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn each_client_gets_what_a_private_server_would_give(answers_late: bool, steps in steps()) {
        let mut world = World::new(answers_late);
        for (action, client, file) in steps {
            world.act(action, client, FILES[file]);
            world.check_deliveries();
        }
        world.come_to_rest();
    }
}

fn steps() -> impl Strategy<Value = Vec<(Action, usize, usize)>> {
    use Action::*;
    let often = prop::sample::select(&[Type, Type, Ask, Ask, ServerReads, ServerAnswers]);
    let seldom =
        prop::sample::select(&[Cancel, Save, Reload, Close, Die, AgentAsks, AgentWrites, DryRun, TimePasses, Crash]);
    prop::collection::vec((prop_oneof![3 => often, 1 => seldom], 0..3usize, 0..2usize), 1..80)
}

impl World {
    fn new(answers_late: bool) -> World {
        let clients = [10, 11, 12].map(|id| (ClientId(id), Client::default()));
        let (bench, disk) =
            (Bench::with_editors(&clients.each_ref().map(|(id, _)| *id)), FILES.map(|file| (file, "disk".to_owned())));
        let server = Server::default();
        World {
            bench,
            server,
            answers_late,
            clients,
            disk: disk.into(),
            agent: AGENT,
            counter: 100,
            is_crashing: false,
        }
    }

    fn act(&mut self, action: Action, index: usize, file: &'static str) {
        self.counter += 1;
        let (number, id) = (self.counter, self.clients[index].0);
        if matches!(action, Action::Type | Action::Ask | Action::Save | Action::Reload) {
            self.open_if_closed(index, file);
        }
        let client = &mut self.clients[index].1;
        match action {
            Action::Type => {
                let place = json!({ "line": 0, "character": number % 5 });
                self.change(
                    index,
                    file,
                    json!({ "range": { "start": place, "end": place }, "text": format!("{}", number % 3) }),
                );
            }
            Action::Reload => self.change(index, file, json!({ "text": self.disk[file] })),
            Action::Ask => {
                // Editors count from the same numbers.
                let request = (0..).find(|id| !client.asked.contains_key(id)).unwrap();
                client.asked.insert(request, (file.to_owned(), vec![client.documents[file].text.to_string()]));
                let params = json!({ "textDocument": { "uri": file } });
                self.bench.says(id, json!({ "id": request, "method": "textDocument/hover", "params": params }));
            }
            Action::Cancel if let Some(request) = client.asked.keys().next() => {
                client.cancelled.insert(*request);
                self.bench.says(id, json!({ "method": "$/cancelRequest", "params": { "id": request } }));
            }
            Action::Save => {
                self.disk.insert(file, client.documents[file].text.to_string());
                self.bench.text(id, file, TextEvent::Saved);
            }
            Action::Close if client.documents.remove(file).is_some() => {
                let orphans = client.asked.iter().filter(|(_, (about, _))| about == file);
                client.cancelled.extend(orphans.map(|(request, _)| *request));
                client.asked.values_mut().filter(|(about, _)| about == file).for_each(|(_, texts)| texts.clear());
                self.bench.text(id, file, TextEvent::Closed);
            }
            Action::Die => {
                self.bench.handle(Event::Left { client: id });
                self.clients[index] = (ClientId(number as u64), Client::default());
                self.bench.join(self.clients[index].0, json!({}));
                self.bench.heard(self.clients[index].0);
            }
            Action::AgentAsks | Action::DryRun => {
                self.bench.handle(Event::Left { client: self.agent });
                self.agent = ClientId(number as u64);
                self.bench.handle(Event::AgentJoined { client: self.agent });
                if let Action::DryRun = action {
                    self.bench.handle(Event::DryRunBegan { client: self.agent });
                    self.bench.open(self.agent, file, "imagined", None);
                }
                self.bench.asks(self.agent, "textDocument/hover", file);
            }
            Action::AgentWrites => {
                self.disk.insert(file, format!("written {number}"));
                self.bench.handle(Event::DiskChanged { uri: file.to_owned(), text: self.disk[file].as_str().into() });
            }
            Action::ServerReads => (0..=index).for_each(|_| self.server_reads()),
            Action::ServerAnswers => self.server_answers(number as usize),
            Action::TimePasses => self.bench.pass_time(),
            Action::Crash => {
                self.is_crashing = true;
                self.bench.handle(Event::ServerStopped { reason: "crashed".to_owned(), will_restart: true });
                self.bench.to_server.clear();
                self.server = Server::default();
                self.bench.start_server();
            }
            Action::Cancel | Action::Close => {}
        }
    }

    fn open_if_closed(&mut self, index: usize, file: &str) {
        let ((id, client), text) = (&mut self.clients[index], &self.disk[file]);
        if !client.documents.contains_key(file) {
            let params = json!({ "textDocument": { "uri": file, "version": 1, "text": text } });
            let notification = parsed(json!({ "method": "textDocument/didOpen", "params": params }));
            open_documents::follow(&mut client.documents, &notification).unwrap();
            client.history.insert((file.to_owned(), 1), text.clone());
            self.bench.open(*id, file, text, Some(text));
        }
    }

    fn change(&mut self, index: usize, file: &str, change: Value) {
        let (id, client) = &mut self.clients[index];
        let version = client.documents[file].version + 1;
        let params = json!({ "textDocument": { "uri": file, "version": version }, "contentChanges": [change] });
        let message = parsed(json!({ "method": "textDocument/didChange", "params": params }));
        open_documents::follow(&mut client.documents, &message).unwrap();
        let text = client.documents[file].text.clone();
        client.history.insert((file.to_owned(), version.into()), text.to_string());
        for (_, texts) in client.asked.values_mut().filter(|(about, texts)| about == file && !texts.is_empty()) {
            texts.extend(self.answers_late.then(|| text.to_string()));
        }
        self.bench.text(*id, file, TextEvent::Changed { version, text, message: Some(message) });
    }

    fn server_reads(&mut self) {
        let Some(message) = self.bench.to_server.pop_front() else { return };
        let uri = message["params"]["textDocument"]["uri"].as_str().unwrap_or_default().to_owned();
        let before = self.server.documents.get(&uri).cloned();
        open_documents::follow(&mut self.server.documents, &parsed(message.clone())).unwrap();
        match message["method"].as_str().unwrap() {
            method @ ("textDocument/didOpen" | "textDocument/didChange") => {
                let now = &self.server.documents[&uri];
                assert_eq!(before.is_none(), method.ends_with("Open"));
                assert!(before.is_none_or(|before| before.version < now.version));
                let params =
                    json!({ "uri": uri, "version": now.version, "diagnostics": [{ "message": now.text.to_string() }] });
                self.bench.server_says(json!({ "method": "textDocument/publishDiagnostics", "params": params }));
            }
            "textDocument/hover" => self.server.working.push((message, before.map(|before| before.text.to_string()))),
            "$/cancelRequest" => {
                let id = &message["params"]["id"];
                if self.server.working.extract_if(.., |(request, _)| request["id"] == *id).count() > 0 {
                    self.bench
                        .server_says(json!({ "id": id, "error": { "code": code::REQUEST_CANCELLED, "message": "" } }));
                }
            }
            _ => {}
        }
    }

    fn server_answers(&mut self, choice: usize) {
        if let Some(index) = choice.checked_rem(self.server.working.len()) {
            let (request, then) = self.server.working.remove(index);
            let now = self.server.documents.get(request["params"]["textDocument"]["uri"].as_str().unwrap());
            let text = if self.answers_late { now.map(|now| now.text.to_string()) } else { then };
            self.bench.server_says(json!({ "id": request["id"], "result": text }));
        }
    }

    fn check_deliveries(&mut self) {
        for (id, client) in &mut self.clients {
            for message in self.bench.heard(*id) {
                match message["id"].as_i64() {
                    Some(request) => client.check_reply(request, &message, self.is_crashing),
                    None => client.check_diagnostics(&message["params"]),
                }
            }
        }
        self.is_crashing = false;
    }

    /// In the end every request is answered, and every editor that is not behind shows the diagnostics of its own text.
    fn come_to_rest(&mut self) {
        self.bench.handle(Event::Left { client: self.agent });
        for _ in 0..20 {
            while !(self.bench.to_server.is_empty() && self.server.working.is_empty()) {
                self.server_reads();
                self.server_answers(0);
            }
            self.bench.pass_time();
            self.check_deliveries();
        }
        assert!(self.bench.timers.is_empty() && self.bench.to_server.is_empty(), "the texts never settle");
        for (id, client) in &self.clients {
            assert_eq!(client.asked, BTreeMap::new());
            for (file, document) in &client.documents {
                if self.bench.multiplexer.copy(*id, file).unwrap().standing != document::Standing::Behind {
                    assert_eq!(client.shown.get(file), Some(&document.text.to_string()), "{id:?} in {file}");
                }
            }
        }
    }
}

impl Client {
    fn check_reply(&mut self, request: i64, reply: &Value, is_crashing: bool) {
        let (_, texts) = self.asked.remove(&request).expect("one reply for each request");
        let was_cancelled = self.cancelled.remove(&request);
        match reply["error"].is_null() {
            true => {
                assert!(texts.is_empty() || texts.iter().any(|text| reply["result"] == *text), "{reply} for {texts:?}")
            }
            false => assert!(was_cancelled || is_crashing, "{reply}"),
        }
    }

    fn check_diagnostics(&mut self, params: &Value) {
        let file = params["uri"].as_str().unwrap().to_owned();
        let Some(text) = params["diagnostics"][0]["message"].as_str() else { return drop(self.shown.remove(&file)) };
        assert_ne!(text, "imagined");
        if let Some(version) = params["version"].as_i64() {
            assert_eq!(self.history[&(file.clone(), version)], text);
        }
        self.shown.insert(file, text.to_owned());
    }
}
