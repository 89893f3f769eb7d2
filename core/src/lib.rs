//! The tools: arguments in, an answer out. It knows no sockets, and no LSP or MCP messages.
//! Everything here is synchronous; the daemon gives each call a thread.

pub mod activity;
pub mod affected;
pub mod commands;
pub mod diagnostics;
pub mod edit;
pub mod history;
pub mod memory;
pub mod read;
pub mod references;
mod registry;
pub mod reply;
pub mod tools;
