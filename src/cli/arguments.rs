//! The command line's commands and flags.

use std::path::PathBuf;

use clap::{Parser, Subcommand};
use pillion_protocol::tools::Profile;

use super::affected::Affected;
use super::resident::Resident;
use super::shortcuts::Shortcut;
use crate::hook::Hook;
use crate::setup::init::Init;
use crate::setup::remove::Remove;
use crate::setup::servers::Install;

/// Gives coding agents the editor's language servers, a symbol index and checkpoints.
#[derive(Parser)]
#[command(name = "pillion", version)]
pub struct Arguments {
    /// The workspace [default: PILLION_ROOT, else the worktree around the current directory]
    #[arg(short = 'C', long, global = true, value_name = "DIR")]
    pub root: Option<PathBuf>,
    /// Print JSON (also PILLION_JSON=1)
    #[arg(long, global = true)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Set a project up: register with agents' hosts, draft its settings, and index it
    Init(Init),
    /// Install language servers or grammars
    Install(Install),
    /// Check the root, daemon, servers, hosts' entries and toolchains
    Doctor,
    /// Undo `init`, stop the daemon and delete the project's state
    Remove(Remove),
    /// Serve MCP on stdio, for an agent's host
    Mcp {
        /// Which tools to list: core, beside, all, or names separated by commas
        #[arg(long, default_value = "core", value_name = "PROFILE")]
        tools: Profile,
        /// Serve streamable HTTP on this loopback port instead, behind a bearer token; 0 picks a free port
        #[arg(long, value_name = "PORT")]
        http: Option<u16>,
    },
    /// Serve an editor: as SERVER, as a language's installed server, or with neither as Pillion's own
    Lsp {
        /// Use the installed server for this language
        #[arg(long, value_name = "NAME", conflicts_with = "server")]
        language: Option<String>,
        /// Accepted because some editors add it
        #[arg(long, hide = true)]
        stdio: bool,
        /// The server's command line
        #[arg(last = true)]
        server: Vec<String>,
    },
    /// Call any tool; `pillion call more` lists them
    Call {
        tool: String,
        /// A JSON object, or - to read it from stdin
        #[arg(value_name = "JSON")]
        arguments: Option<String>,
    },
    #[command(flatten)]
    Shortcut(Shortcut),
    #[command(flatten)]
    Refactoring(super::refactorings::Refactoring),
    /// Keep or undo the agents' changes, hunk by hunk
    Review(super::review::Review),
    /// List or run the tests that the changes can reach
    Affected(Affected),
    /// Run the tests once, and store which functions each executes, so that changes run fewer of them
    Record(super::record::Record),
    /// Index the workspace, and return when that is complete
    Index,
    /// Show the daemon, its servers and its clients, without starting it
    Status {
        #[arg(short, long)]
        verbose: bool,
    },
    /// Free frames of paged memory; notes are kept
    Reset {
        /// Every frame, not just the least recently used
        #[arg(long)]
        all: bool,
    },
    /// End the daemon and its servers
    Stop,
    /// Restart one language server, or the daemon with all of them
    Restart { server: Option<String> },
    /// Print the script that completes Pillion's commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Answer one of an agent's hooks
    #[command(hide = true)]
    Hook(Hook),
    /// Print the memory of processes, each with its descendants
    #[command(hide = true)]
    Resident(Resident),
    #[command(hide = true)]
    Daemon,
}
