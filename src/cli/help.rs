//! The examples under each command's help, and the scripts that complete commands in a shell.

use clap::{Command, CommandFactory};
use clap_complete::Shell;

use super::arguments::Arguments;

const OVERVIEW: &[(&str, &str)] = &[
    ("init", "set this project up for the agents that are found"),
    ("doctor", "check the set-up"),
    ("find Command.Find", "a declaration with its body"),
    ("references Command.Find", "every use of it"),
    ("help init", "a command's flags and examples"),
];

/// Each belongs to the command that is its first word.
const EXAMPLES: &[(&str, &str)] = &[
    ("init", "for the agents that are found"),
    ("init --client claude --no-hooks", "Claude Code, with the tools alone"),
    ("init --client codex,cursor --yes", "without questions"),
    ("init --editor nvim", "also print Neovim's settings"),
    ("init --tools core", "in place of the host's own tools"),
    ("remove", "asks before it deletes checkpoints"),
    ("remove --yes --all", "also entries that someone else added"),
    ("install", "choose from a menu"),
    ("install --list", "what is installed, and how to get the rest"),
    ("install --servers gopls,python --dry-run", "show the commands"),
    ("install --yes", "all that this project lacks"),
    ("install --grammars zig", "a grammar that is not compiled in"),
    ("doctor", "exits with 1 on a fault"),
    ("doctor --json", ""),
    ("completions bash > ~/.local/share/bash-completion/completions/pillion", ""),
    ("completions zsh > ~/.zfunc/_pillion", ""),
    ("completions fish > ~/.config/fish/completions/pillion.fish", ""),
    ("hook claude < event.json", "`pillion init` sets this up"),
    ("mcp", "as a host's command"),
    ("mcp --tools beside", "next to the host's own tools"),
    ("mcp --http 7345", "for a host that cannot start a program"),
    ("lsp -- gopls", "in an editor's settings, in place of gopls"),
    ("lsp --language python", "whichever Python server is installed"),
    ("call more", "list the tools"),
    ("call outline '{\"path\":\"main.go\"}'", ""),
    ("call apply - < edits.json", "arguments from stdin"),
    ("find Command.Find", "a declaration with its body"),
    ("find 'Gen*' --kind function --max-lines 0", "signatures that match a pattern"),
    ("grep 'not found' src", "in one folder"),
    ("grep -E 'TODO|FIXME' --glob '*.go'", ""),
    ("grep --syntax 'fetch($URL, $$$)'", "calls, however they are laid out"),
    ("outline src/main.rs", ""),
    ("references Command.Find", "every use"),
    ("references command.go::Find --kind callers", ""),
    ("unused", "apart from entry points and public API"),
    ("unused src/cart --public", "in a folder, with its API"),
    ("rename Cart.total sum", ""),
    ("rename cart.py::tax@12 rate --dry-run", "a parameter; show the diff"),
    ("move parse Options src/parsing.ts", "two declarations, to a new file"),
    ("signature total 'items -> lines' 'tax int' --argument 0", "rename one, add one and drop the rest"),
    ("delete legacyTotal", "refuses while it is used"),
    ("rewrite 'log($A, $$$REST)' 'log.info($A, $$$REST)' src", ""),
    ("action cart.go:12-18", "list them"),
    ("action cart.go:12-18 'extract function' --name subtotal", ""),
    ("diagnostics", "the whole workspace"),
    ("diagnostics src/cart.ts", "one file"),
    ("changes", "since HEAD"),
    ("changes c2 --target src", "in a folder, since a checkpoint"),
    ("diff", "since HEAD, with untracked files"),
    ("diff r7", "since a revision"),
    ("diff c2..r9 --by claude", "one agent's part of that"),
    ("log", "every revision, with its author"),
    ("log src/cart.ts --by editor", "the saves of one file"),
    ("show r7", "what r7 changed"),
    ("show r7:src/cart.ts > cart.old.ts", "the file as r7 left it"),
    ("test", "what the uncommitted changes can reach"),
    ("test tests/test_cart.py --skip test_slow", "a file, less one test"),
    ("test --without-change", "do the new tests fail without the fix?"),
    ("check", "build"),
    ("check lint src", "lint one folder"),
    ("checkpoint before the refactor", "with a note"),
    ("revert", "list the checkpoints and the latest edits"),
    ("revert c2", "undo what agents have changed since"),
    ("revert r5 r8", "undo just these"),
    ("revert c2 --scope all --dry-run", "show what undoing everything would change"),
    ("undo", "again for the turn before"),
    ("undo --dry-run", "show what it would change"),
    ("redo", ""),
    ("review", "asks about each hunk"),
    ("review --json", "list them for a script"),
    ("review keep src/cart.ts c7", "a file, and a turn"),
    ("review undo 3f9a01c2de --reason 'keep the old name'", "one hunk; the agent hears why"),
    ("record", "again to go on after an interruption"),
    ("record --shard 2/4 --export shard-2.pillion", "in CI"),
    ("record --import shard-*.pillion", "on a laptop, with no run"),
    ("affected --scope shallow", "the tests that uncommitted changes reach"),
    ("affected --base main --run", "run those that the branch reaches"),
    ("index", ""),
    ("index -C ../other", "another project"),
    ("status", ""),
    ("status --json", ""),
    ("reset", "the least recently used frames"),
    ("reset --all", ""),
    ("stop", ""),
    ("restart", "the daemon and every server"),
    ("restart gopls", "one server"),
];

/// The command line's definition, with its examples.
pub fn command() -> Command {
    Arguments::command().after_help(section(OVERVIEW)).mut_subcommands(|command| {
        let is_own = |(line, _): &&(&str, &str)| line.split(' ').next() == Some(command.get_name());
        let own: Vec<_> = EXAMPLES.iter().filter(is_own).copied().collect();
        if own.is_empty() || command.get_after_help().is_some() { command } else { command.after_help(section(&own)) }
    })
}

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    // The generators list hidden commands too.
    let all = command();
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut visible =
        Command::new("pillion").version(pillion_protocol::VERSION).args(all.get_arguments()).subcommands(shown);
    clap_complete::generate(shell, &mut visible, "pillion", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

fn section(examples: &[(&str, &str)]) -> String {
    let width =
        examples.iter().filter(|(_, gloss)| !gloss.is_empty()).map(|(line, _)| line.len()).max().unwrap_or_default();
    let lines =
        examples.iter().map(|(line, gloss)| format!("\n  pillion {line:width$}  {gloss}").trim_end().to_owned());
    let heading = *clap::builder::Styles::default().get_header();
    format!("{heading}Examples:{heading:#}{}", String::from_iter(lines))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_examples_and_every_example_parses() {
        let all = command();
        let bare = all.get_subcommands().filter(|command| !command.is_hide_set() && command.get_after_help().is_none());
        assert_eq!(Vec::from_iter(bare.map(Command::get_name)), [""; 0], "add a line to EXAMPLES");
        for (line, _) in EXAMPLES {
            let words = shlex::split(line).unwrap().into_iter().take_while(|word| word != "<" && word != ">");
            let parsed = command().try_get_matches_from(["pillion".to_owned()].into_iter().chain(words));
            assert!(parsed.is_ok(), "{line}: {parsed:?}");
        }
    }
}
