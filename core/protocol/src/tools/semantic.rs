//! The tools that ask language servers.

use super::common::{Paging, SymbolArguments};

choices! {
    ReferenceKind {
        All = "all",
        Callers = "callers",
        Callees = "callees",
        Implementations = "implementations",
        Definition = "definition",
    }
}

tools! {
    /// Find a symbol's uses, each with its source line, from the language server.
    ///
    /// The reply also names the likely uses that the server could not see. With no server, it answers from structure
    /// and says so. `path::name@line` asks about a local, or about something that the file imports.
    References = "references", Reads {
        symbol: SymbolArguments,
        /// What to list; all uses by default.
        kind: Option<ReferenceKind>,
        paging: Paging,
    }

    /// List the declarations that nothing uses, or only tests do.
    ///
    /// Entry points, overrides, fields and what a decorator may register are left out.
    Unused = "unused", Reads {
        /// A file or folder; the whole workspace by default.
        path: Option<String>,
        /// Also list public API, which others may use.
        public: bool,
        paging: Paging,
    }

    /// List errors and warnings, fresh from the language servers.
    ///
    /// The last lines say which server checked, and what was not checked and why.
    Diagnostics = "diagnostics", Reads {
        /// A file or folder; the whole workspace by default.
        path: Option<String>,
        /// Only what appeared since this connection last asked.
        new: bool,
        paging: Paging,
    }

    /// What the person is looking at in their editor: the file, selection, open tabs and problems. For "fix this".
    LookingAt = "looking_at", Reads {}

    /// Show the person a place in their editor.
    Reveal = "reveal", Reads {
        /// The file.
        path: String,
        /// The first line; 1 by default.
        start_line: Option<u32> = [alias("line")],
        /// The last line to select.
        end_line: Option<u32>,
    }
}
