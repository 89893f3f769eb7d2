//! Helix and Emacs, each in a terminal of its own and set up as docs/editors.md says.

use std::path::Path;

use serde_json::json;

use super::GO;
use crate::harness::project::PILLION;
use crate::harness::terminal::Terminal;
use crate::harness::{Project, eventually, skip};

const GUIDE: &str = include_str!("../../../docs/editors.md");

/// A project whose editor finds `pillion` on its PATH, with the guide's first block of `language` as `file`.
fn configured(file: &str, language: &str) -> Project {
    let mut project = Project::new(GO);
    project.commit("start");
    let path = std::env::var_os("PATH").unwrap();
    let folders = Path::new(PILLION).parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&path));
    project.set_env("PATH", std::env::join_paths(folders).unwrap());
    let (_, block) = GUIDE.split_once(&format!("```{language}\n")).unwrap();
    project.write(project.home.join(file).to_str().unwrap(), block.split("```").next().unwrap());
    project
}

/// After the person has typed `Price(missing)` in cart.go, the agent sees that and mends it in the buffer.
fn agent_mends(project: &Project, terminal: &Terminal) {
    assert!(project.ok("diagnostics", json!({ "path": "cart.go" })).contains("undefined: missing"));
    project.ok("replace_text", json!({ "path": "cart.go", "oldText": "missing", "newText": "77" }));
    terminal.until_shown("Price(77)");
    assert!(project.read("cart.go").contains("Price(2)"));
    let servers = project.status()["servers"].take();
    assert_eq!((&servers[0]["name"], &servers[0]["editors"], &servers[1]), (&json!("gopls"), &json!(1), &json!(null)));
}

fn until_gone(terminal: &Terminal, text: &str) {
    eventually(text, || (!terminal.tmux(&["capture-pane", "-p"]).stdout.contains(text)).then_some(()));
}

fn until_attached(project: &Project) {
    eventually("the editor's server", || (project.status()["servers"][0]["state"] == "running").then_some(()));
}

#[test]
fn neovim_is_set_up_as_the_guide_says() {
    require!("nvim", "gopls", "tmux", "git");
    let project = configured(".config/nvim/init.lua", "lua");
    let terminal =
        Terminal::start(&project, &["nvim", "-c", "lua vim.diagnostic.config({ virtual_text = true })", "cart.go"]);
    until_attached(&project);
    terminal.press(&["4Gf2smissing", "Escape"]);
    terminal.until_shown("undefined: missing");
    agent_mends(&project, &terminal);
}

#[test]
fn helix_passes_through() {
    require!("hx", "gopls", "tmux", "git");
    let project = configured(".config/helix/languages.toml", "toml");
    let terminal = Terminal::start(&project, &["hx", "cart.go:4:15"]);
    until_attached(&project);
    terminal.press(&["cmissing", "Left", "Escape"]);
    terminal.until_shown("undefined: missing");
    agent_mends(&project, &terminal);
    terminal.until_shown("To review: +1 -1");
    terminal.press(&["4Ggs", "Space", "a"]);
    terminal.until_shown("Keep this hunk");
    terminal.press(&["Escape"]);
    until_gone(&terminal, "Keep this hunk");
    project.run(&["review", "keep", "all"]);
    until_gone(&terminal, "To review");
    terminal.press(&["4GgsfP;gd"]);
    terminal.until_shown("return count * 3");
}

#[test]
fn emacs_passes_through() {
    require!("emacs", "gopls", "tmux", "git");
    let has_eglot =
        || std::process::Command::new("emacs").args(["--batch", "-l", "eglot"]).output().unwrap().status.success();
    if !(has_eglot() || skip("eglot is not installed")) {
        return;
    }
    let project = configured("init.el", "elisp");
    let init = project.home.join("init.el");
    let go_mode = r#"(progn (setq native-comp-deferred-compilation nil native-comp-jit-compilation nil)
        (define-derived-mode go-mode prog-mode "Go") (push '("\\.go\\'" . go-mode) auto-mode-alist))"#;
    let command =
        ["emacs", "-nw", "-q", "--no-splash", "--eval", go_mode, "-l", init.to_str().unwrap(), "+4:22", "cart.go"];
    let terminal = Terminal::start(&project, &command);
    terminal.until_shown("[eglot");
    terminal.press(&["C-d", "missing"]);
    terminal.until_shown("Flymake[1 0]");
    agent_mends(&project, &terminal);
    terminal.until_shown("Flymake[0 0 1]");
    terminal.press(&["M-x", "eglot-code-actions", "Enter"]);
    terminal.until_shown("Keep this hunk");
    terminal.press(&["Undo this hunk", "Enter"]);
    terminal.until_shown("Price(missing)");
    terminal.until_shown("Flymake[1 0]");
    terminal.press(&["M-<", "C-s", "Pri", "Enter", "M-."]);
    terminal.until_shown("return count * 3");
}
