//! The tools that a client answers itself, because they are about its connection.

use serde_json::{Map, Value};

tools! {
    /// List this repository's worktrees, or make one this connection's default.
    Workspace = "workspace", Records {
        /// A worktree's path, folder name or branch.
        path: Option<String>,
    }

    /// Call an unlisted tool, such as outline (path) or diff (since, path). With no arguments, lists them.
    More = "more", Writes {
        /// The tool's name.
        tool: Option<String>,
        /// Its arguments.
        arguments: Option<Map<String, Value>>,
    }
}
