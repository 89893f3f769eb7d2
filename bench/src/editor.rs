//! A small editor with one file open, on a language server or on whatever stands in for it.

use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use pillion_lsp_proxy::framing::Decoder;
use pillion_lsp_proxy::{command_for_language, uri};
use pillion_os::Environment;
use serde_json::{Value, json};

use crate::Result;
use crate::client::Client;
use crate::sample::Sample;
use crate::scratch::{Scratch, settle};

pub struct Editor {
    pub client: Client,
    pub file: PathBuf,
    language_id: &'static str,
    version: u64,
}

/// The command line of the installed server for a sample's language.
pub fn server(scratch: &Scratch, sample: &Sample) -> Result<Vec<String>> {
    let mut environment = Environment::current();
    environment.set("PILLION_STATE_DIR", scratch.state().to_string_lossy());
    Ok(command_for_language(sample.language.name, &scratch.root, &environment)?)
}

/// Returns once the daemon and these editors' servers have nothing left to do.
pub fn await_rest(scratch: &Scratch, editors: &mut [&mut Editor]) -> Result<()> {
    let pids: Vec<u32> = editors.iter().map(|editor| editor.client.pid()).chain(scratch.daemon().ok()).collect();
    settle(&pids, || editors.iter_mut().try_for_each(|editor| editor.ping()))
}

impl Editor {
    pub fn proxied(scratch: &Scratch, sample: &Sample) -> Result<Editor> {
        let mut command = scratch.pillion_command(&["lsp", "--"])?;
        command.args(server(scratch, sample)?);
        Editor::start(scratch, sample, command)
    }

    pub fn direct(scratch: &Scratch, sample: &Sample) -> Result<Editor> {
        let words = server(scratch, sample)?;
        let mut command = scratch.command(&words[0]);
        command.args(&words[1..]);
        Editor::start(scratch, sample, command)
    }

    pub fn start(scratch: &Scratch, sample: &Sample, command: Command) -> Result<Editor> {
        let mut client = Client::start(command, Some(Decoder::default()))?;
        let root = uri::from_path(&scratch.root);
        let symbols = json!({ "hierarchicalDocumentSymbolSupport": true });
        let params = json!({
            "processId": std::process::id(), "rootUri": root, "workspaceFolders": [{ "uri": root, "name": "copy" }],
            "capabilities": { "textDocument": { "documentSymbol": symbols, "diagnostic": {} } },
        });
        client.request("initialize", params)?.result()?;
        client.notify("initialized", json!({}))?;
        let language_id = sample.language.lsp_id(sample.path.as_str());
        let mut editor = Editor { client, file: PathBuf::new(), language_id, version: 0 };
        editor.open(scratch.root.join(sample.path.as_str()), &sample.text)?;
        Ok(editor)
    }

    pub fn open(&mut self, file: PathBuf, text: &str) -> Result<()> {
        (self.file, self.version) = (file, 1);
        let document = json!({ "uri": self.uri(), "languageId": self.language_id, "version": 1, "text": text });
        self.client.notify("textDocument/didOpen", json!({ "textDocument": document }))
    }

    pub fn change(&mut self, change: Value) -> Result<()> {
        self.version += 1;
        let document = json!({ "uri": self.uri(), "version": self.version });
        self.client.notify("textDocument/didChange", json!({ "textDocument": document, "contentChanges": [change] }))
    }

    /// Times a request for the file's symbols, which a server answers from memory.
    pub fn round_trip(&mut self) -> Result<Duration> {
        let params = json!({ "textDocument": { "uri": self.uri() } });
        let response = self.client.request("textDocument/documentSymbol", params)?;
        let has_symbols = response.result()?.as_array().is_some_and(|symbols| !symbols.is_empty());
        if has_symbols { Ok(response.time) } else { Err("the server lists no symbols in the file".into()) }
    }

    /// A server refuses an unknown method, after it has read all that came before.
    pub fn ping(&mut self) -> Result<()> {
        self.client.request("bench/ping", json!({})).map(drop)
    }

    fn uri(&self) -> String {
        uri::from_path(&self.file)
    }
}
