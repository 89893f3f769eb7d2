//! The tools that read code.

use serde_json::Value;

use super::common::{Paging, SymbolArguments};

arguments! {
    /// Lines of one file.
    LineRange {
        /// The file.
        path: Option<String>,
        /// `280-400`, `280-` or `280`. The whole file when left out.
        lines: Option<String> = [hint("280-400")],
        /// The first line, in place of `lines`.
        start_line: Option<usize> = [rare()],
        /// The last line, in place of `lines`.
        end_line: Option<usize> = [rare()],
    }
}

tools! {
    /// Search text. Hits are grouped under their enclosing symbol with its line range, declarations first.
    ///
    /// Ignored, generated and binary files are left out. Unsaved buffers are searched in place of their files.
    Grep = "grep", Reads {
        /// The text to find.
        query: Option<String> = [alias("pattern")],
        /// Several texts; a line with any of them is a hit.
        queries: Vec<String>,
        /// An ast-grep pattern in place of a query, such as `f($A, $$$REST)`.
        syntax: Option<String> = [hint("ast-grep pattern")],
        /// Read the queries as regular expressions, in Rust's syntax.
        regex: bool,
        /// Match upper and lower case alike.
        ignore_case: bool,
        /// Only these files: a path, a folder or a gitignore-style pattern. Commas separate several.
        glob: Option<String> = [alias("path")],
        /// Leave these files out, written like `glob`.
        exclude: Option<String>,
        /// Lines to show around each hit, up to 50.
        context: Option<usize>,
        /// The most hits to show.
        limit: Option<usize> = [rare()],
        /// Search this dependency's source, at its locked version, instead of the workspace.
        dependency: Option<String> = [rare()],
        paging: Paging,
    }

    /// Read a file or ranges of lines. `dep:NAME/PATH` reads a dependency.
    ///
    /// The reply gives the revision and each file's digest, for an edit's `expectedRevision` and `expectedDigest`.
    ReadRange = "read_range", Reads {
        range: LineRange,
        /// Several reads: each `path:10-40`, or an object with the arguments above.
        ranges: Vec<Value> = [hint("a.go:10-40")],
        paging: Paging,
    }

    /// Read declarations by name, with their bodies.
    Find = "find", Reads {
        /// A symbol. `*` stands for any run of characters in its name.
        query: Option<String> = [alias("symbol"), alias("name")],
        /// Several symbols.
        queries: Vec<String>,
        /// Only this kind of declaration, such as function, method, class or type.
        kind: Option<String> = [rare()],
        /// Only in this file or folder.
        path: Option<String>,
        /// The most declarations to show for each query.
        limit: Option<usize> = [rare()],
        /// The most lines to show of each body; 0 shows signatures alone.
        max_lines: Option<usize> = [takes_blank()],
        /// False leaves out doc comments and docstrings.
        docs: Option<bool> = [hint("false: code only")],
        /// Also name the callers, and show the nearest test.
        related: bool = [hint("also callers, and the nearest test")],
        /// Look in this dependency's source instead of the workspace.
        dependency: Option<String>,
        paging: Paging,
    }

    /// List a file's declarations with their signatures and line ranges.
    Outline = "outline", Reads {
        /// The file.
        path: String,
        /// Everything, with whole signatures. By default a file with more than 12 declarations gets names and
        /// parameter names only, and a count for a module of tests.
        types: Option<bool>,
        paging: Paging,
    }

    /// One symbol's body, resolved type, callers, callees and tests.
    Context = "context", Reads {
        symbol: SymbolArguments,
        paging: Paging,
    }

    /// Rank the files and symbols that matter for a task described in words.
    Retrieve = "retrieve", Reads {
        /// The task, a bug report or a commit message.
        query: String,
        /// The most tokens that the reply may take; 1,500 by default.
        max_tokens: Option<usize> = [alias("budget")],
    }

    /// List folders and files, without ignored and generated ones.
    WorkspaceTree = "workspace_tree", Reads {
        /// The folder; the root by default.
        path: Option<String>,
        /// The most entries to show, 200 by default. Deeper folders are given as a count of their files.
        max_entries: Option<usize>,
        paging: Paging,
    }

    /// Say which languages, servers and commands this workspace has.
    Capabilities = "capabilities", Reads {}
}
