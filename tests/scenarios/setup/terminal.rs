//! Questions, menus and colour on a real terminal, and the editors' entries in real editors.

use serde_json::json;

use super::*;
use crate::harness::eventually;
use crate::harness::terminal::Terminal;

fn shell(project: &Project) -> Terminal<'_> {
    link(&which::which("tmux").unwrap(), &project.home.join("bin/tmux"));
    Terminal::start(project, &["/bin/sh"])
}

fn answer(terminal: &Terminal, question: &str, answer: &str) {
    terminal.until_shown(question);
    terminal.press(&[answer, "Enter"]);
}

#[test]
fn init_and_remove_ask() {
    require!("tmux");
    let project = machine("//- CLAUDE.md");
    let terminal = shell(&project);
    terminal.press(&["pillion init", "Enter"]);
    terminal.until_shown("*  1  claude");
    answer(&terminal, "Numbers or names", "1 gose");
    answer(&terminal, "`gose` is not on the list", "1, goose");
    answer(&terminal, "Change ~/.config/goose/config.yaml, which is outside the project? [y/N]", "n");
    terminal.until_shown("`pillion remove` undoes it");
    assert!(project.path(".mcp.json").exists() && !project.home.join(".config").exists());

    run(&project, "checkpoint", 0);
    project.write(".pillion/project.json", "{}");
    terminal.press(&["pillion remove", "Enter"]);
    answer(&terminal, "project.json has been changed. Delete it?", "");
    answer(&terminal, "Delete 1 checkpoint?", "y");
    terminal.until_shown("but for 1 thing");
    assert!(project.path(".pillion/project.json").exists() && !os::state_home(&project.home).join("pillion").exists());
}

#[test]
fn the_menu_shows_the_command_before_it_runs() {
    require!("tmux");
    let project = installing::with_gem();
    let terminal = shell(&project);
    terminal.press(&["pillion install", "Enter"]);
    terminal.until_shown("*  1  ruby-lsp");
    answer(&terminal, "Numbers or names", "");
    terminal.until_shown("Run `gem install ruby-lsp`? [y/N]");
    assert!(!project.home.join("bin/ruby-lsp").exists());
    terminal.press(&["y", "Enter"]);
    terminal.until_shown("installed 1 server");
}

#[test]
fn there_is_colour_only_on_a_terminal_without_no_color() {
    require!("tmux");
    let project = machine("");
    assert!(!run(&project, "doctor", 0).contains('\x1b'));
    let terminal = shell(&project);
    let has_colour = |variable: &str, mark: &str| {
        let line = format!("{variable} /bin/sh -c 'pillion help stop; pillion call x; pillion doctor'; echo {mark}$?");
        terminal.press(&[&line, "Enter"]);
        terminal.until_shown(&format!("{mark}0"));
        terminal.tmux(&["capture-pane", "-p", "-e", "-S", "-"]).stdout.contains('\x1b')
    };
    assert_eq!([has_colour("NO_COLOR=1", "first"), has_colour("", "second")], [false, true]);
}

#[test]
fn the_printed_entries_attach_each_editor() {
    require!("tmux", "gopls", "nvim", "hx", "emacs");
    let editors: [(&str, &str, &[&str]); 3] = [
        ("nvim", ".config/nvim/init.lua", &["nvim", "cart.go"]),
        ("helix", ".config/helix/languages.toml", &["hx", "cart.go"]),
        ("emacs", ".emacs.d/init.el", &["emacs", "-nw", "cart.go"]),
    ];
    for (name, file, command) in editors {
        let mut project = machine(SHOP);
        project.set_env("PATH", format!("{}:{}", in_home(&project, "bin"), std::env::var("PATH").unwrap()));
        let report: Value =
            serde_json::from_str(&run(&project, &format!("init --editor {name} --dry-run --json"), 0)).unwrap();
        // Emacs has no mode of its own for Go before it is given a grammar.
        let mode =
            "(define-derived-mode go-mode prog-mode \"Go\")\n(push '(\"\\\\.go\\\\'\" . go-mode) auto-mode-alist)\n";
        let text =
            format!("{}{}", if name == "emacs" { mode } else { "" }, report["editors"][0]["text"].as_str().unwrap());
        project.write(&in_home(&project, file), text);
        let _terminal = Terminal::start(&project, command);
        eventually(name, || {
            let server = project.status()["servers"][0].clone();
            ((&server["name"], &server["editors"]) == (&json!("gopls"), &json!(1))).then_some(())
        });
    }
}
