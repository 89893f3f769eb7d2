//! The tools that have commands of their own, with ordinary arguments.

use std::path::Path;

use clap::{Args, Subcommand};
use serde_json::{Value, json};

use super::affected::WAIT_SECONDS;

#[derive(Subcommand)]
pub enum Shortcut {
    /// Print declarations by name, with their bodies
    Find {
        #[arg(required = true, value_name = "SYMBOL")]
        queries: Vec<String>,
        /// Only this kind, such as function or class
        #[arg(long)]
        kind: Option<String>,
        /// Only in this file or folder
        #[arg(long)]
        path: Option<String>,
        /// The most declarations for each name
        #[arg(long)]
        limit: Option<usize>,
        /// The most lines of each body; 0 prints signatures
        #[arg(long)]
        max_lines: Option<usize>,
        /// Look in this dependency instead
        #[arg(long)]
        dependency: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// Search text, with each hit under its enclosing symbol
    Grep {
        query: String,
        /// Only these files or folders
        paths: Vec<String>,
        /// Read the query as a regular expression
        #[arg(short = 'E', long)]
        regex: bool,
        /// Read the query as an ast-grep pattern
        #[arg(long, conflicts_with = "regex")]
        syntax: bool,
        #[arg(short, long)]
        ignore_case: bool,
        /// Only files that match this pattern
        #[arg(short, long, conflicts_with = "paths")]
        glob: Vec<String>,
        /// Leave out files that match this pattern
        #[arg(long)]
        exclude: Vec<String>,
        /// Lines to show around each hit
        #[arg(long)]
        context: Option<usize>,
        /// The most hits to show
        #[arg(long)]
        limit: Option<usize>,
        /// Search this dependency instead
        #[arg(long)]
        dependency: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// List a file's declarations
    Outline {
        path: String,
        /// Whole signatures, also in a long outline
        #[arg(long)]
        types: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// List the uses of a symbol
    References {
        symbol: String,
        /// all, callers, callees, implementations or definition
        #[arg(long)]
        kind: Option<String>,
        /// The file or folder that declares it
        #[arg(long)]
        path: Option<String>,
        #[command(flatten)]
        paging: Paging,
    },
    /// List the declarations that nothing uses, or only tests do
    Unused {
        path: Option<String>,
        /// Also public API
        #[arg(long)]
        public: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// List errors and warnings
    Diagnostics {
        path: Option<String>,
        /// Only what appeared since this was last asked
        #[arg(long)]
        new: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// List the files and symbols that changed, and who changed them
    Changes {
        #[command(flatten)]
        comparison: Comparison,
        #[command(flatten)]
        paging: Paging,
    },
    /// Print what changed as a diff, untracked files included
    Diff {
        #[command(flatten)]
        comparison: Comparison,
        #[command(flatten)]
        paging: Paging,
    },
    /// List the revisions: who changed which files, and how
    Log {
        /// Only those that changed this file or folder
        path: Option<String>,
        /// Only those of me, agents, editor, outside, or a name
        #[arg(long, value_name = "WHO")]
        by: Option<String>,
        /// The most revisions
        #[arg(short = 'n', long, default_value_t = 200)]
        limit: usize,
    },
    /// Print a file as it was, or what a revision changed
    Show {
        #[arg(value_name = "REVISION[:PATH]")]
        revision: String,
    },
    /// Run tests, by default those that uncommitted changes can reach, and say which failures are new
    Test {
        /// Files, folders, or ids such as path::name
        files: Vec<String>,
        /// Only the tests of this name
        #[arg(short = 't', long = "name", value_name = "NAME")]
        tests: Vec<String>,
        /// A name or a file to leave out
        #[arg(long)]
        skip: Vec<String>,
        /// The whole suite
        #[arg(long, conflicts_with_all = ["files", "tests"])]
        all: bool,
        /// Count every change since the merge base with this ref
        #[arg(long, value_name = "REF")]
        base: Option<String>,
        /// Ask whether the changed tests fail without the rest of the change
        #[arg(long)]
        without_change: bool,
        /// Show the commands, and run nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Run the project's build, typecheck, tests, lint or codegen
    Check {
        /// By default build, or typecheck where nothing is built
        #[arg(value_parser = ["build", "typecheck", "tests", "lint", "codegen"])]
        kind: Option<String>,
        /// Only this area, folder or file
        target: Option<String>,
        /// Show the commands, and run nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Record a point to come back to
    Checkpoint { note: Vec<String> },
    /// Go back to a checkpoint or a revision; with none, list them
    Revert {
        /// The checkpoint (c2) or revision (r7) to go back to. Several revisions, or a range such as r5..r8, are undone alone
        checkpoint: Vec<String>,
        /// mine (what agents and the command line changed) or all
        #[arg(long)]
        scope: Option<String>,
        /// Undo just that revision
        #[arg(long)]
        only: bool,
        /// Only this file or folder, or FILE:FIRST-LAST
        #[arg(long = "path")]
        paths: Vec<String>,
        /// Go ahead although HEAD has moved, or the changes are an editor's or another connected agent's
        #[arg(long)]
        force: bool,
        /// Print the diff that it would make
        #[arg(long)]
        dry_run: bool,
    },
    /// Take back the agent's latest turn, and keep what others did meanwhile
    Undo(Reversal),
    /// Bring back the turn that was undone last
    Redo(Reversal),
}

#[derive(Args)]
pub struct Reversal {
    /// Go ahead although HEAD has moved
    #[arg(long)]
    force: bool,
    /// Print the diff that it would make
    #[arg(long)]
    dry_run: bool,
}

#[derive(Args)]
pub struct Comparison {
    /// A revision, a checkpoint, two of those around .., or a git ref
    since: Option<String>,
    /// Only this file or folder
    #[arg(long)]
    target: Option<String>,
    /// Only the changes of me, agents, editor, outside, or a name
    #[arg(long, value_name = "WHO")]
    by: Option<String>,
}

#[derive(Args)]
pub struct Paging {
    /// The most tokens to print
    #[arg(long, value_name = "TOKENS")]
    budget: Option<usize>,
    /// Go on from a reply that was cut
    #[arg(long = "continue", value_name = "HANDLE")]
    resume: Option<String>,
}

impl Shortcut {
    /// Whether it is shown as git shows history.
    pub fn is_history(&self) -> bool {
        use Shortcut::{Diff, Log, Redo, Revert, Show, Undo};
        matches!(self, Diff { .. } | Log { .. } | Show { .. } | Revert { dry_run: true, .. })
            || matches!(self, Undo(reversal) | Redo(reversal) if reversal.dry_run)
    }

    /// The tool and its arguments. `folder` is where the user stands, relative to the root.
    pub fn into_call(self, folder: &Path) -> (&'static str, Value) {
        let here = |path: String| match path.starts_with("dep:") {
            true => path,
            false => folder.join(path).to_string_lossy().into_owned(),
        };
        match self {
            Shortcut::Find { queries, kind, path, limit, max_lines, dependency, paging } => {
                let path = if dependency.is_some() { path } else { path.map(here) };
                let queries = Vec::from_iter(queries.into_iter().map(|query| symbol_in(folder, query)));
                let arguments = json!({
                    "queries": queries, "kind": kind, "path": path, "limit": limit, "maxLines": max_lines,
                    "dependency": dependency,
                });
                ("find", paging.added_to(arguments))
            }
            Shortcut::Grep {
                query,
                paths,
                regex,
                syntax,
                ignore_case,
                mut glob,
                exclude,
                context,
                limit,
                dependency,
                paging,
            } => {
                glob.extend(paths.into_iter().map(|path| if dependency.is_some() { path } else { here(path) }));
                let arguments = json!({
                    (if syntax { "syntax" } else { "query" }): query, "regex": regex, "ignoreCase": ignore_case, "glob": glob.join(","),
                    "exclude": exclude.join(","), "context": context, "limit": limit, "dependency": dependency,
                });
                ("grep", paging.added_to(arguments))
            }
            Shortcut::Outline { path, types, paging } => {
                ("outline", paging.added_to(json!({ "path": here(path), "types": types.then_some(true) })))
            }
            Shortcut::References { symbol, kind, path, paging } => (
                "references",
                paging.added_to(json!({ "symbol": symbol_in(folder, symbol), "kind": kind, "path": path.map(here) })),
            ),
            Shortcut::Unused { path, public, paging } => {
                ("unused", paging.added_to(json!({ "path": path.map(here), "public": public })))
            }
            Shortcut::Diagnostics { path, new, paging } => {
                ("diagnostics", paging.added_to(json!({ "path": path.map(here), "new": new })))
            }
            Shortcut::Changes { comparison: Comparison { since, target, by }, paging } => {
                ("changes", paging.added_to(json!({ "since": since, "target": target.map(here), "by": by })))
            }
            Shortcut::Diff { comparison: Comparison { since, target, by }, paging } => {
                let format = (paging.budget.is_none() && paging.resume.is_none()).then_some("git");
                (
                    "diff",
                    paging.added_to(json!({ "since": since, "target": target.map(here), "by": by, "format": format })),
                )
            }
            Shortcut::Log { path, by, limit } => {
                ("log", json!({ "path": path.map(here), "by": by, "limit": limit, "budget": u32::MAX }))
            }
            // As in git, the path is the root's unless it starts with a dot.
            Shortcut::Show { revision } => {
                let revision = match revision.split_once(':') {
                    Some((name, path)) if path.starts_with("./") || path.starts_with("../") => {
                        format!("{name}:{}", here(path.to_owned()))
                    }
                    _ => revision,
                };
                ("show", json!({ "revision": revision, "format": "git" }))
            }
            Shortcut::Test { files, tests, skip, all, base, without_change, dry_run } => {
                let arguments = json!({
                    "files": Vec::from_iter(files.into_iter().map(here)), "tests": tests, "skip": skip, "base": base,
                    "scope": all.then_some("all"), "withoutChange": without_change, "dryRun": dry_run, "wait": WAIT_SECONDS,
                });
                ("run_tests", arguments)
            }
            Shortcut::Check { kind, target, dry_run } => {
                ("check", json!({ "kind": kind, "target": target.map(here), "dryRun": dry_run, "wait": WAIT_SECONDS }))
            }
            Shortcut::Checkpoint { note } => {
                ("checkpoint", json!({ "note": (!note.is_empty()).then(|| note.join(" ")) }))
            }
            Shortcut::Revert { checkpoint, scope, only, paths, force, dry_run } => {
                let paths: Vec<String> = paths.into_iter().map(here).collect();
                let arguments = json!({
                    "checkpointId": checkpoint.join(" "), "scope": scope, "only": only, "paths": paths, "force": force,
                    "dryRun": dry_run, "format": "git",
                });
                ("revert", arguments)
            }
            Shortcut::Undo(Reversal { force, dry_run }) => ("undo", json!({ "force": force, "dryRun": dry_run })),
            Shortcut::Redo(Reversal { force, dry_run }) => ("redo", json!({ "force": force, "dryRun": dry_run })),
        }
    }
}

impl Paging {
    fn added_to(self, mut arguments: Value) -> Value {
        arguments["budget"] = self.budget.into();
        arguments["continue"] = self.resume.into();
        arguments
    }
}

/// A symbol that starts with a file of the current folder, with that file's path from the root.
pub fn symbol_in(folder: &Path, symbol: String) -> String {
    match symbol.split_once([':', '#']) {
        Some((file, _)) if Path::new(file).is_file() => {
            format!("{}{}", folder.join(file).display(), &symbol[file.len()..])
        }
        _ => symbol,
    }
}
