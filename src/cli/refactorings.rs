//! The refactorings as commands, with ordinary arguments.

use std::path::Path;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::shortcuts::symbol_in;

#[derive(Subcommand)]
pub enum Refactoring {
    /// Rename a declaration, or as FILE::NAME@LINE a parameter, a local, a field or an alias
    Rename {
        symbol: String,
        new_name: String,
        #[command(flatten)]
        trial: Trial,
    },
    /// Move declarations to a new or an existing file, with their imports and importers
    Move {
        #[arg(required = true, value_name = "SYMBOL")]
        symbols: Vec<String>,
        /// The file that they go to
        file: String,
        #[command(flatten)]
        trial: Trial,
    },
    /// Add, remove, reorder and rename a function's parameters, with its overrides and calls
    Signature {
        symbol: String,
        /// The whole new list: an old name or number, 'old -> new', or a declaration
        #[arg(value_name = "PARAMETER")]
        parameters: Vec<String>,
        /// What calls pass for a new parameter; once for each
        #[arg(short, long, value_name = "CODE", allow_hyphen_values = true)]
        argument: Vec<String>,
        #[command(flatten)]
        trial: Trial,
    },
    /// Delete declarations that nothing uses, and the imports that only they did
    Delete {
        #[arg(required = true, value_name = "SYMBOL")]
        symbols: Vec<String>,
        /// Also while uses remain
        #[arg(long)]
        force: bool,
        #[command(flatten)]
        trial: Trial,
    },
    /// Replace the code that an ast-grep pattern matches
    Rewrite {
        /// With $A for one node, and $$$A for any number
        pattern: String,
        replacement: String,
        /// Only these files, folders or patterns
        paths: Vec<String>,
        #[command(flatten)]
        trial: Trial,
    },
    /// List the actions for some code, or apply one: extract, inline, organize imports
    Action {
        #[arg(value_name = "FILE[:LINE[-LINE]]")]
        place: String,
        /// The action's title, or words of it
        title: Option<String>,
        /// The code to select in those lines
        #[arg(long, value_name = "CODE", allow_hyphen_values = true)]
        select: Option<String>,
        /// The name of what it extracts
        #[arg(long)]
        name: Option<String>,
        #[command(flatten)]
        trial: Trial,
    },
}

#[derive(Args)]
pub struct Trial {
    /// Print the diff that it would make
    #[arg(long)]
    dry_run: bool,
}

impl Refactoring {
    /// The tool and its arguments. `folder` is where the user stands, relative to the root.
    pub fn into_call(self, folder: &Path) -> (&'static str, Value) {
        let here = |path: &str| folder.join(path).to_string_lossy().into_owned();
        let (tool, mut arguments, trial) = match self {
            Refactoring::Rename { symbol, new_name, trial } => {
                ("rename", json!({ "symbol": symbol_in(folder, symbol), "newName": new_name }), trial)
            }
            Refactoring::Move { symbols, file, trial } => {
                let symbols = Vec::from_iter(symbols.into_iter().map(|symbol| symbol_in(folder, symbol)));
                ("move_symbol", json!({ "symbols": symbols, "newPath": here(&file) }), trial)
            }
            Refactoring::Signature { symbol, parameters, argument, trial } => (
                "change_signature",
                json!({ "symbol": symbol_in(folder, symbol), "parameters": parameters, "argument": argument.join(", ") }),
                trial,
            ),
            Refactoring::Delete { symbols, force, trial } => {
                let edit =
                    |symbol| json!({ "op": "delete_symbol", "symbol": symbol_in(folder, symbol), "safe": !force });
                ("apply", json!({ "edits": Vec::from_iter(symbols.into_iter().map(edit)) }), trial)
            }
            Refactoring::Rewrite { pattern, replacement, paths, trial } => {
                let glob = Vec::from_iter(paths.iter().map(|path| here(path))).join(",");
                ("rewrite", json!({ "syntax": pattern, "newText": replacement, "glob": glob }), trial)
            }
            Refactoring::Action { place, title, select, name, trial } => {
                let found = pillion_workspace::pattern!(r"^(.*?)(?::(\d+)(?:-(\d+))?)?$").captures(&place);
                let part = |index| found.as_ref().and_then(|found| Some(found.get(index)?.as_str()));
                let arguments = json!({
                    "path": part(1).map(here), "line": part(2), "endLine": part(3), "oldText": select, "title": title, "newName": name,
                });
                ("code_action", arguments, trial)
            }
        };
        arguments["dryRun"] = trial.dry_run.into();
        (tool, arguments)
    }
}
