//! A fake editor on `pillion lsp`. It answers the server from a thread, as a real one does, and awaits conditions.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::PathBuf;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicI64, Ordering};
use std::sync::{Arc, mpsc};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};
use pillion_lsp_proxy::uri;
use pillion_workspace::Text;
use pillion_workspace::text::{Splice, TextEdit};
use serde_json::{Value, json};

use super::{PATIENCE, Project};

/// The language ids that are not the file's extension.
const LANGUAGE_IDS: [(&str, &str); 5] =
    [("js", "javascript"), ("kt", "kotlin"), ("py", "python"), ("rs", "rust"), ("ts", "typescript")];

/// Paths are relative to the project. It is killed when dropped.
pub struct Editor {
    /// The result of `initialize`.
    pub greeting: Value,
    root: PathBuf,
    shim: Child,
    shared: Arc<Shared>,
    last_id: AtomicI64,
}

/// Everything that the editor holds and has heard.
#[derive(Default)]
pub struct Seen {
    /// Every message from the server, in order.
    pub messages: Vec<Value>,
    /// By URI.
    pub diagnostics: BTreeMap<String, Vec<Value>>,
    responses: BTreeMap<i64, Value>,
    documents: BTreeMap<String, (i64, Text)>,
    manners: BTreeMap<String, Manner>,
    is_frozen: bool,
    is_closed: bool,
}

/// How the editor treats a kind of request from the server.
#[derive(Clone)]
pub enum Manner {
    /// Replies with this result and does nothing.
    Answer(Value),
    Fail,
    Silent,
}

struct Shared {
    seen: Mutex<Seen>,
    news: Condvar,
    input: mpsc::Sender<Vec<u8>>,
}

impl Editor {
    /// On Pillion's own language server, which only shares buffers.
    pub fn own(project: &Project) -> Editor {
        Editor::with(project, &[], |_| {})
    }

    /// On `pillion lsp -- SERVER`.
    pub fn start(project: &Project, server: &[&str]) -> Editor {
        Editor::with(project, &[&["--"], server].concat(), |_| {})
    }

    /// With any arguments to `pillion lsp`, and changes to the params of `initialize`.
    #[track_caller]
    pub fn with(project: &Project, arguments: &[&str], adjust: impl FnOnce(&mut Value)) -> Editor {
        let mut editor = Editor::spawn(project, arguments, adjust);
        editor.finish_initialize();
        editor
    }

    /// Sends `initialize` as request 0, and does not wait.
    pub fn spawn(project: &Project, arguments: &[&str], adjust: impl FnOnce(&mut Value)) -> Editor {
        let mut command = project.pillion();
        command.arg("lsp").args(arguments);
        Editor::spawn_command(project, command, adjust)
    }

    /// Like [`Editor::spawn`], on any program.
    pub fn spawn_command(project: &Project, mut command: Command, adjust: impl FnOnce(&mut Value)) -> Editor {
        let mut shim = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdin, stdout) = (shim.stdin.take().unwrap(), shim.stdout.take().unwrap());
        let (input, queued) = mpsc::channel::<Vec<u8>>();
        std::thread::spawn(move || queued.iter().try_for_each(|bytes| stdin.write_all(&bytes)));
        let shared = Arc::new(Shared { seen: Mutex::default(), news: Condvar::new(), input });
        let listener = shared.clone();
        std::thread::spawn(move || listener.listen(stdout));

        let root = uri::from_path(&project.root);
        let mut params = json!({
            "processId": shim.id(),
            "clientInfo": { "name": "Fake" },
            "rootUri": root,
            "workspaceFolders": [{ "uri": root, "name": "project" }],
            "capabilities": {
                "window": { "workDoneProgress": true, "showDocument": { "support": true } },
                "workspace": { "applyEdit": true, "configuration": true, "workspaceEdit": { "documentChanges": true } },
                "textDocument": {
                    "publishDiagnostics": { "versionSupport": true },
                    "documentSymbol": { "hierarchicalDocumentSymbolSupport": true },
                },
            },
        });
        adjust(&mut params);
        let editor = Editor { greeting: Value::Null, root: project.root.clone(), shim, shared, last_id: 0.into() };
        editor.send(json!({ "id": 0, "method": "initialize", "params": params }));
        editor
    }

    #[track_caller]
    pub fn finish_initialize(&mut self) {
        self.greeting = self.result(0);
        self.notify("initialized", json!({}));
    }

    /// Anything with a scheme is a URI already, and is kept as it is spelled.
    pub fn uri(&self, path: &str) -> String {
        if path.contains("://") { path.to_owned() } else { uri::from_path(&self.root.join(path)) }
    }

    /// Opens the file's text. Like every change to a buffer, it returns once Pillion has taken it in.
    pub fn open(&self, path: &str) {
        self.open_with(path, &self.on_disk(path));
    }

    pub fn open_with(&self, path: &str, text: &str) {
        let extension = path.rsplit('.').next().unwrap();
        let language = LANGUAGE_IDS.iter().find(|(known, _)| *known == extension).map_or(extension, |(_, id)| id);
        self.shared.seen.lock().documents.insert(self.uri(path), (1, text.into()));
        let item = json!({ "uri": self.uri(path), "languageId": language, "version": 1, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": item }));
        self.sync();
    }

    /// Types `new` over the first `old`, without saving.
    #[track_caller]
    pub fn replace(&self, path: &str, old: &str, new: &str) {
        self.retype(path, |text| {
            assert!(text.contains(old), "{path} has no `{old}`:\n{text}");
            text.replacen(old, new, 1)
        });
    }

    pub fn append(&self, path: &str, more: &str) {
        self.retype(path, |text| format!("{text}{more}"));
    }

    /// Types until the buffer holds `text`, as incremental changes.
    pub fn set_text(&self, path: &str, text: &str) {
        self.retype(path, |_| text.to_owned());
    }

    pub fn reload(&self, path: &str) {
        self.set_text(path, &self.on_disk(path));
    }

    pub fn save(&self, path: &str) {
        std::fs::write(uri::to_path(&self.uri(path)).unwrap(), self.text(path)).unwrap();
        self.notify("textDocument/didSave", self.document(path));
        self.sync();
    }

    pub fn close(&self, path: &str) {
        self.shared.seen.lock().documents.remove(&self.uri(path));
        self.notify("textDocument/didClose", self.document(path));
        self.sync();
    }

    #[track_caller]
    pub fn text(&self, path: &str) -> String {
        self.shared.seen.lock().documents[&self.uri(path)].1.to_string()
    }

    /// `{textDocument}`.
    pub fn document(&self, path: &str) -> Value {
        json!({ "textDocument": { "uri": self.uri(path) } })
    }

    /// `{textDocument, position}` of the first `needle` in the buffer.
    #[track_caller]
    pub fn at(&self, path: &str, needle: &str) -> Value {
        let text = Text::from(self.text(path));
        json!({ "textDocument": { "uri": self.uri(path) }, "position": text.position_of(text.find(needle).unwrap()) })
    }

    /// The result of a request that must succeed.
    #[track_caller]
    pub fn request(&self, method: &str, params: Value) -> Value {
        self.result(self.begin(method, params))
    }

    /// Sends a request and gives its id.
    pub fn begin(&self, method: &str, params: Value) -> i64 {
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        self.send(json!({ "id": id, "method": method, "params": params }));
        id
    }

    #[track_caller]
    pub fn response(&self, id: i64) -> Value {
        self.until(&format!("the reply to request {id}"), |seen| seen.responses.get(&id).cloned())
    }

    #[track_caller]
    pub fn result(&self, id: i64) -> Value {
        let mut response = self.response(id);
        assert!(response["error"].is_null(), "the request failed: {response}");
        response["result"].take()
    }

    pub fn notify(&self, method: &str, params: Value) {
        self.send(json!({ "method": method, "params": params }));
    }

    pub fn send(&self, message: Value) {
        self.shared.send(message);
    }

    pub fn send_bytes(&self, bytes: &[u8]) {
        self.shared.input.send(bytes.to_vec()).unwrap();
    }

    /// Returns once Pillion has taken in all that was sent. It refuses a second `initialize` without the server.
    #[track_caller]
    pub fn sync(&self) {
        self.response(self.begin("initialize", json!({ "capabilities": {} })));
    }

    #[track_caller]
    pub fn until<T>(&self, what: &str, probe: impl Fn(&Seen) -> Option<T>) -> T {
        let (deadline, mut seen) = (Instant::now() + PATIENCE, self.shared.seen.lock());
        loop {
            if let Some(found) = probe(&seen) {
                return found;
            }
            if seen.is_closed || self.shared.news.wait_until(&mut seen, deadline).timed_out() {
                let last: Vec<_> = seen
                    .messages
                    .iter()
                    .rev()
                    .take(12)
                    .rev()
                    .map(|last| format!("{:.400}", last.to_string()))
                    .collect();
                panic!("the editor never saw {what} (closed: {}). It last heard:\n{}", seen.is_closed, last.join("\n"));
            }
        }
    }

    /// Awaits a request or notification of this method whose params are as wanted, and gives those.
    #[track_caller]
    pub fn until_heard(&self, method: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        self.until(method, |seen| seen.params_of(method).find(|params| wanted(params)).cloned())
    }

    /// Awaits published diagnostics whose messages are as wanted, and gives those.
    #[track_caller]
    pub fn until_diagnostics(&self, path: &str, wanted: impl Fn(&[String]) -> bool) -> Vec<String> {
        self.until(&format!("the expected diagnostics of {path}"), |seen| {
            let shown = seen.diagnostics.get(&self.uri(path))?.iter();
            let messages: Vec<_> = shown.map(|item| item["message"].as_str().unwrap().to_owned()).collect();
            wanted(&messages).then_some(messages)
        })
    }

    /// The params of each request or notification of this method so far.
    pub fn heard(&self, method: &str) -> Vec<Value> {
        self.shared.seen.lock().params_of(method).cloned().collect()
    }

    pub fn messages(&self) -> Vec<Value> {
        self.shared.seen.lock().messages.clone()
    }

    /// By default it applies edits, and answers everything else with null.
    pub fn treat(&self, method: &str, manner: Manner) {
        self.shared.seen.lock().manners.insert(method.to_owned(), manner);
    }

    /// Stops or resumes reading.
    pub fn set_frozen(&self, is_frozen: bool) {
        self.shared.seen.lock().is_frozen = is_frozen;
        self.shared.news.notify_all();
    }

    /// Leaves by the protocol, and gives the exit code of `pillion lsp`.
    pub fn quit(self) -> i32 {
        self.request("shutdown", Value::Null);
        self.notify("exit", Value::Null);
        self.exit_code()
    }

    pub fn exit_code(mut self) -> i32 {
        self.shim.wait().unwrap().code().unwrap()
    }

    /// No edit from the server comes between reading the buffer and changing it.
    fn retype(&self, path: &str, change: impl FnOnce(&str) -> String) {
        let mut seen = self.shared.seen.lock();
        let text = seen.documents[&self.uri(path)].1.clone();
        self.shared.change(&mut seen, &self.uri(path), &TextEdit::between(&text, &change(&text)));
        drop(seen);
        self.sync();
    }

    fn on_disk(&self, path: &str) -> String {
        pillion_workspace::disk::read_text(&uri::to_path(&self.uri(path)).unwrap()).unwrap().0.to_string()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.shim.kill();
        let _ = self.shim.wait();
        self.set_frozen(false);
    }
}

impl Seen {
    pub fn params_of(&self, method: &str) -> impl Iterator<Item = &Value> {
        self.messages.iter().filter(move |message| message["method"] == method).map(|message| &message["params"])
    }
}

impl Shared {
    fn send(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        message.as_object_mut().unwrap().retain(|name, value| name != "params" || !value.is_null());
        let body = message.to_string();
        let _ = self.input.send(format!("Content-Length: {}\r\n\r\n{body}", body.len()).into_bytes());
    }

    fn listen(&self, stdout: ChildStdout) {
        let mut stdout = BufReader::new(stdout);
        while let Some(message) = read_message(&mut stdout) {
            let mut seen = self.seen.lock();
            self.news.wait_while(&mut seen, |seen| seen.is_frozen);
            match message["method"].as_str() {
                Some(method) if !message["id"].is_null() => self.answer(&mut seen, method, &message),
                Some("textDocument/publishDiagnostics") => {
                    let Value::Array(items) = &message["params"]["diagnostics"] else { panic!("no list in {message}") };
                    seen.diagnostics.insert(message["params"]["uri"].as_str().unwrap().to_owned(), items.clone());
                }
                Some(_) => {}
                None => seen.responses.extend(message["id"].as_i64().map(|id| (id, message.clone()))),
            }
            seen.messages.push(message);
            self.news.notify_all();
        }
        self.seen.lock().is_closed = true;
        self.news.notify_all();
    }

    fn answer(&self, seen: &mut Seen, method: &str, request: &Value) {
        let (id, params) = (&request["id"], &request["params"]);
        let result = match (seen.manners.get(method), method) {
            (Some(Manner::Silent), _) => return,
            (Some(Manner::Fail), _) => {
                return self.send(json!({ "id": id, "error": { "code": -32603, "message": "no" } }));
            }
            (Some(Manner::Answer(result)), _) => result.clone(),
            (None, "workspace/configuration") => vec![Value::Null; params["items"].as_array().unwrap().len()].into(),
            (None, "workspace/applyEdit") => json!({ "applied": self.apply(seen, &params["edit"]).is_some() }),
            (None, _) => Value::Null,
        };
        self.send(json!({ "id": id, "result": result }));
    }

    fn apply(&self, seen: &mut Seen, edit: &Value) -> Option<()> {
        for change in edit["documentChanges"].as_array()? {
            let (uri, expected) = (change["textDocument"]["uri"].as_str()?, &change["textDocument"]["version"]);
            let (_, text) = seen.documents.get(uri).filter(|(version, _)| expected.is_null() || expected == version)?;
            let offset = |position: &Value| text.offset_of(serde_json::from_value(position.clone()).unwrap());
            let splices = change["edits"].as_array()?.iter().map(|edit| Splice {
                range: offset(&edit["range"]["start"])..offset(&edit["range"]["end"]),
                text: edit["newText"].as_str().unwrap().to_owned(),
            });
            let edit = TextEdit::new(text, splices.collect()).ok()?;
            self.change(seen, uri, &edit);
        }
        Some(())
    }

    fn change(&self, seen: &mut Seen, uri: &str, edit: &TextEdit) {
        let (version, text) = seen.documents.get_mut(uri).unwrap();
        let changes = edit.splices().iter().rev().map(|splice| {
            let range =
                json!({ "start": text.position_of(splice.range.start), "end": text.position_of(splice.range.end) });
            json!({ "range": range, "text": splice.text })
        });
        let changes: Vec<_> = changes.collect();
        (*version, *text) = (*version + 1, edit.apply(text));
        let params = json!({ "textDocument": { "uri": uri, "version": version }, "contentChanges": changes });
        self.send(json!({ "method": "textDocument/didChange", "params": params }));
    }
}

fn read_message(stdout: &mut impl BufRead) -> Option<Value> {
    let headers: Vec<_> = stdout.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = headers.iter().find_map(|header| header.strip_prefix("Content-Length: ")?.parse().ok())?;
    serde_json::from_reader(stdout.take(length)).ok()
}
