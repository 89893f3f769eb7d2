//! A real, headless Neovim, driven one step of Lua at a time.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Stdio};
use std::sync::mpsc::{Receiver, channel};

use serde_json::{Value, json};

use super::project::PILLION;
use super::{PATIENCE, Project, eventually};

const DRIVER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/support/neovim.lua");

/// Paths are relative to the project. It is killed when dropped.
pub struct Neovim {
    process: Child,
    input: ChildStdin,
    output: Receiver<String>,
}

impl Neovim {
    /// Serves every file by `pillion lsp` with these arguments.
    pub fn start(project: &Project, arguments: &[&str]) -> Neovim {
        let mut command = project.program("nvim");
        command.args(["--headless", "--clean", "-l", DRIVER]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.stderr(Stdio::null()).spawn().unwrap();
        let (sender, output) = channel();
        let mut lines = BufReader::new(process.stdout.take().unwrap()).lines().map_while(Result::ok);
        std::thread::spawn(move || lines.try_for_each(|line| sender.send(line)));
        let mut neovim = Neovim { input: process.stdin.take().unwrap(), process, output };
        neovim.add_server("first", arguments);
        neovim
    }

    /// Gives files that are opened from now on another connection.
    pub fn add_server(&mut self, name: &str, arguments: &[&str]) {
        self.call(
            "local name, cmd = ...
             vim.lsp.config(name, { cmd = cmd, root_dir = vim.fn.getcwd() })
             vim.lsp.enable(name)
             _G.server_count = (_G.server_count or 0) + 1",
            json!([name, ([&[PILLION, "lsp"], arguments].concat())]),
        );
    }

    /// Runs a chunk of Lua, and gives what it returns.
    #[track_caller]
    pub fn lua(&mut self, code: &str) -> Value {
        writeln!(self.input, "{}", Value::from(code)).unwrap();
        let mut reply: Value =
            serde_json::from_str(&self.output.recv_timeout(PATIENCE).expect("Neovim is silent")).unwrap();
        assert_eq!(reply["ok"], true, "{code}\nfailed in Neovim: {}", reply["value"]);
        reply["value"].take()
    }

    /// Runs a chunk of Lua with a list of arguments as its `...`.
    #[track_caller]
    pub fn call(&mut self, code: &str, arguments: Value) -> Value {
        self.lua(&format!("return (function(...) {code} end)(unpack(vim.json.decode([=====[{arguments}]=====])))"))
    }

    /// Awaits a chunk of Lua returning anything but nil or false.
    #[track_caller]
    pub fn until(&mut self, code: &str) -> Value {
        eventually(code, || Some(self.lua(code)).filter(|value| !value.is_null() && *value != false))
    }

    /// Makes a file the current buffer. Like every change, it returns once Pillion has taken it in.
    pub fn open(&mut self, path: &str) {
        self.call("vim.cmd('hide edit ' .. vim.fn.fnameescape(...))", json!([path]));
        self.until("return #vim.lsp.get_clients({ bufnr = 0 }) == server_count");
        self.sync();
    }

    /// Types `new` over the first `old` in the current buffer, without saving.
    #[track_caller]
    pub fn replace(&mut self, old: &str, new: &str) {
        let (line, column) = self.find(old);
        let end_line = line + old.matches('\n').count();
        let end_column = old.rsplit_once('\n').map_or(column + old.len(), |(_, last)| last.len());
        let lines: Vec<_> = new.split('\n').collect();
        self.call("vim.api.nvim_buf_set_text(0, ...)", json!([line, column, end_line, end_column, lines]));
        self.sync();
    }

    pub fn save(&mut self) {
        self.lua("vim.cmd('silent write!')");
        self.sync();
    }

    /// Of the current buffer, with a final newline.
    pub fn text(&mut self) -> String {
        self.lua(r"return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\n') .. '\n'")
            .as_str()
            .unwrap()
            .to_owned()
    }

    /// Asks the first server about the first `needle` in the current buffer. `extra` is added to the params.
    #[track_caller]
    pub fn request_at(&mut self, method: &str, needle: &str, extra: Value) -> Value {
        let (line, column) = self.find(needle);
        self.call(
            "local method, cursor, extra = ...
             vim.api.nvim_win_set_cursor(0, cursor)
             local params = vim.tbl_extend('force', vim.lsp.util.make_position_params(0, client().offset_encoding), extra)
             local response = assert(client():request_sync(method, params, 1e6, vim.fn.bufnr()))
             assert(not response.err, vim.inspect(response.err))
             return response.result",
            json!([method, [line + 1, column], extra]),
        )
    }

    /// Awaits a file's diagnostics having messages as wanted, and gives those.
    #[track_caller]
    pub fn until_diagnostics(&mut self, path: &str, wanted: impl Fn(&[String]) -> bool) -> Vec<String> {
        eventually(&format!("Neovim to show the expected diagnostics of {path}"), || {
            let messages: Vec<String> =
                serde_json::from_value(self.call("return messages_of(...)", json!([path]))).unwrap();
            wanted(&messages).then_some(messages)
        })
    }

    /// A request that names the buffer by its number, not as 0, makes Neovim send the changes that it holds back.
    /// Pillion refuses this one without the server.
    fn sync(&mut self) {
        self.lua(
            "for _, client in ipairs(vim.lsp.get_clients({ bufnr = 0 })) do
               assert(client:request_sync('initialize', { capabilities = vim.empty_dict() }, 1e6, vim.fn.bufnr()))
             end",
        );
    }

    /// The line and the byte in it, from 0.
    #[track_caller]
    fn find(&mut self, needle: &str) -> (usize, usize) {
        let text = self.text();
        let before = &text[..text.find(needle).unwrap_or_else(|| panic!("the buffer has no `{needle}`:\n{text}"))];
        (before.matches('\n').count(), before.len() - before.rfind('\n').map_or(0, |newline| newline + 1))
    }
}

impl Drop for Neovim {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
