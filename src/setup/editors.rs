//! The settings that make an editor share the project's language servers.

use std::path::Path;

use clap::ValueEnum;
use pillion_os::Environment;
use serde::Serialize;
use serde_json::json;

use super::hosts::Scope;
use super::languages::Need;
use super::launcher::{self, Launcher};

#[derive(Clone, Copy, ValueEnum)]
pub enum Editor {
    #[value(alias = "neovim")]
    Nvim,
    #[value(alias = "hx")]
    Helix,
    Emacs,
    Zed,
}

#[derive(Serialize)]
pub struct Entry {
    pub name: &'static str,
    pub file: &'static str,
    pub text: String,
}

/// A server, with what an editor calls the languages that it is for.
struct Shared<'a> {
    name: &'a str,
    words: Vec<String>,
    languages: Vec<&'static str>,
}

/// Each language's names in Neovim, Helix, Emacs and Zed, in the order of [`Editor`].
const NAMES: &[(&str, [&[&str]; 4])] = &[
    ("go", [&["go", "gomod"], &["go", "gomod"], &["go-mode", "go-ts-mode"], &["Go"]]),
    (
        "javascript",
        [&["javascript", "javascriptreact"], &["javascript", "jsx"], &["js-mode", "js-ts-mode"], &["JavaScript"]],
    ),
    ("typescript", [&["typescript"], &["typescript"], &["typescript-mode", "typescript-ts-mode"], &["TypeScript"]]),
    ("tsx", [&["typescriptreact"], &["tsx"], &["tsx-ts-mode"], &["TSX"]]),
    ("python", [&["python"], &["python"], &["python-mode", "python-ts-mode"], &["Python"]]),
    ("rust", [&["rust"], &["rust"], &["rust-mode", "rust-ts-mode"], &["Rust"]]),
    ("ruby", [&["ruby"], &["ruby"], &["ruby-mode", "ruby-ts-mode"], &["Ruby"]]),
    ("java", [&["java"], &["java"], &["java-mode", "java-ts-mode"], &["Java"]]),
    ("scala", [&["scala"], &["scala"], &["scala-mode", "scala-ts-mode"], &["Scala"]]),
    ("kotlin", [&["kotlin"], &["kotlin"], &["kotlin-mode", "kotlin-ts-mode"], &["Kotlin"]]),
    ("c", [&["c"], &["c"], &["c-mode", "c-ts-mode"], &["C"]]),
    ("cpp", [&["cpp"], &["cpp"], &["c++-mode", "c++-ts-mode"], &["C++"]]),
];

/// With no language that has a server, the entry shows the pattern with this one.
const EXAMPLE: (&str, &str) = ("go", "gopls");

impl Editor {
    pub fn entry(self, launcher: &Launcher, needs: &[Need], root: &Path, environment: &Environment) -> Entry {
        let mut program = launcher.program(Scope::User);
        if let (Editor::Zed, Some(path)) = (self, launcher::installed(&program, root, environment)) {
            // Zed asks for an absolute path.
            program = path.to_string_lossy().into_owned();
        }
        let lsp = |rest: &[&str]| [&program, "lsp"].iter().chain(rest).map(|word| word.to_string()).collect::<Vec<_>>();
        let names = |language| {
            NAMES.iter().find(|(known, _)| *known == language).map_or(&[][..], |(_, names)| names[self as usize])
        };
        let mut servers: Vec<Shared> = Vec::new();
        for Need { language, server, .. } in needs.iter().filter(|need| !names(need.language).is_empty()) {
            if let Some(shared) = servers.iter_mut().find(|shared| shared.name == server.name) {
                shared.languages.extend(names(language));
                continue;
            }
            let command: Vec<&str> = server.command.iter().map(String::as_str).collect();
            // Pillion has to find a server that is off PATH, and to give one the state folder that it asks for.
            let is_plain = !command.iter().any(|word| word.contains("{state}"))
                && server
                    .program
                    .as_ref()
                    .is_none_or(|found| launcher::installed(command[0], root, environment).as_ref() == Some(found));
            let words = if is_plain { lsp(&[&["--"], &command[..]].concat()) } else { lsp(&["--language", language]) };
            servers.push(Shared { name: &server.name, words, languages: names(language).to_vec() });
        }
        if servers.is_empty() {
            servers.push(Shared {
                name: EXAMPLE.1,
                words: lsp(&["--", EXAMPLE.1]),
                languages: names(EXAMPLE.0).to_vec(),
            });
        }
        match self {
            Editor::Nvim => Entry { name: "nvim", file: "init.lua", text: neovim(&servers, &lsp(&[])) },
            Editor::Helix => Entry { name: "helix", file: "languages.toml", text: helix(&servers, &lsp(&[])) },
            Editor::Emacs => Entry { name: "emacs", file: "init.el", text: emacs(&servers) },
            Editor::Zed => Entry { name: "zed", file: "settings.json", text: zed(&servers) },
        }
    }
}

fn neovim(servers: &[Shared], own: &[String]) -> String {
    let mut text = String::new();
    for Shared { name, words, languages } in servers {
        // Under nvim-lspconfig's name, this takes the place of its entry.
        let name = match *name {
            "typescript-language-server" => "ts_ls".to_owned(),
            "typescript-7" => "tsgo".to_owned(),
            name => name.replace('-', "_"),
        };
        let (name, words, languages) = (json!(name), quoted(words, ", "), quoted(languages, ", "));
        text += &format!("vim.lsp.config({name}, {{\n  cmd = {{ {words} }},\n  filetypes = {{ {languages} }},\n");
        text += &format!("  root_markers = {{ \".git\", \".pillion\" }},\n}})\nvim.lsp.enable({name})\n");
    }
    let own = quoted(own, ", ");
    text += "-- Shows an agent's hunks for review, and shares the buffers of every other kind of file.\n";
    text += &format!(
        "vim.lsp.config(\"pillion\", {{ cmd = {{ {own} }}, root_markers = {{ \".pillion\" }}, workspace_required = true }})\n"
    );
    text + "vim.lsp.enable(\"pillion\")\n" + NEOVIM_REFRESH
}

const NEOVIM_REFRESH: &str = r#"-- Reloads what an agent wrote, and draws the Keep and Undo lenses.
vim.api.nvim_create_autocmd({ "BufEnter", "CursorHold", "FocusGained", "InsertLeave" }, {
  callback = function(event)
    if #vim.lsp.get_clients({ bufnr = event.buf, name = "pillion" }) > 0 then
      vim.cmd.checktime(event.buf)
      vim.lsp.codelens.refresh({ bufnr = event.buf })
    end
  end,
})
"#;

fn helix(servers: &[Shared], own: &[String]) -> String {
    let table = |name: &str, words: &[String]| {
        format!("[language-server.{name}]\ncommand = {}\nargs = [{}]\n", json!(words[0]), quoted(&words[1..], ", "))
    };
    let mut tables = vec![table("pillion", own)];
    for Shared { name, words, languages } in servers {
        tables.push(table(name, words));
        tables.extend(languages.iter().map(|language| {
            format!("[[language]]\nname = \"{language}\"\nlanguage-servers = [\"{name}\", \"pillion\"]\n")
        }));
    }
    tables.join("\n")
}

fn emacs(servers: &[Shared]) -> String {
    let mut text = "(require 'eglot)\n".to_owned();
    for Shared { words, languages, .. } in servers {
        text += &format!("(add-to-list 'eglot-server-programs '(({}) {}))\n", languages.join(" "), quoted(words, " "));
        text.extend(languages.iter().map(|mode| format!("(add-hook '{mode}-hook #'eglot-ensure)\n")));
    }
    text + ";; Take an agent's edits to unsaved buffers without asking, and reload the other files.\n\
        (setq eglot-confirm-server-initiated-edits nil)\n(global-auto-revert-mode)\n"
}

fn zed(servers: &[Shared]) -> String {
    let (mut binaries, mut languages) = (Vec::new(), Vec::new());
    for Shared { name, words, languages: own } in servers {
        let (path, arguments) = (json!(words[0]), quoted(&words[1..], ", "));
        // Zed runs only the servers that it knows by name.
        let name = match *name {
            "typescript-7" => "vtsls",
            "jedi-language-server" => "pylsp",
            name => name,
        };
        binaries
            .push(format!("    \"{name}\": {{ \"binary\": {{ \"path\": {path}, \"arguments\": [{arguments}] }} }}"));
        languages
            .extend(own.iter().map(|language| format!("    \"{language}\": {{ \"language_servers\": [\"{name}\"] }}")));
    }
    format!(
        "{{\n  \"lsp\": {{\n{}\n  }},\n  \"languages\": {{\n{}\n  }}\n}}\n",
        binaries.join(",\n"),
        languages.join(",\n")
    )
}

/// Lua, TOML and Emacs Lisp all read a JSON string of printable characters.
fn quoted(words: &[impl AsRef<str>], separator: &str) -> String {
    words.iter().map(|word| json!(word.as_ref()).to_string()).collect::<Vec<_>>().join(separator)
}
