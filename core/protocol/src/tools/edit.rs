//! The tools that change code.

use super::common::SymbolArguments;

arguments! {
    /// What every edit takes.
    EditOptions {
        /// Refuse if a file that the edit touches has changed since this revision, such as `r7`.
        expected_revision: Option<String> = [rare()],
        /// Refuse unless the first file named still has this digest, which reads show.
        expected_digest: Option<String> = [rare()],
        /// Give the reply from memory, with a refactoring's diff, and write nothing.
        dry_run: bool,
        /// Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`.
        format: Option<bool> = [rare()],
    }
}

choices! {
    /// Which side of an anchor.
    Side { Before = "before", After = "after" }
}

choices! {
    /// What one edit of `apply` does.
    Op {
        ReplaceText = "replace_text",
        ReplaceRange = "replace_range",
        Insert = "insert",
        ReplaceSymbol = "replace_symbol",
        DeleteSymbol = "delete_symbol",
        CreateFile = "create_file",
        ReplaceFile = "replace_file",
        DeleteFile = "delete_file",
        MoveFile = "move_file",
        Rename = "rename",
        MoveSymbol = "move_symbol",
        ChangeSignature = "change_signature",
        AddParameter = "add_parameter",
        Rewrite = "rewrite",
        CodeAction = "code_action",
    }
}

choices! {
    /// What `apply` runs after it has written.
    AfterCheck { Build = "build", Typecheck = "typecheck", Tests = "tests", Impact = "impact", Lint = "lint" }
}

arguments! {
    /// One edit of `apply`, with the arguments of the tool that `op` names.
    Edit {
        /// `replace_text` when left out.
        op: Option<Op> = [hint("insert: beside symbol or anchor, else appends. *_symbol, rename: symbol. replace_range: lines")],
        /// The file, or for `rewrite` the files, as `grep` takes them.
        path: Option<String> = [alias("glob")],
        /// For `replace_text`, and for `code_action` the code to select.
        old_text: Option<String>,
        /// The new text of any op. `text`, `newCode` and `content` mean the same.
        new_text: Option<String> = [alias("text"), alias("newCode"), alias("content"), takes_blank()],
        /// For `replace_text`.
        all: bool,
        /// For `replace_range`, counted in the file as it was before the call.
        start_line: Option<usize>,
        /// For `replace_range` and `code_action`: the last line, the first by default.
        end_line: Option<usize>,
        /// For `insert`.
        anchor: Option<String>,
        /// For `insert`.
        position: Option<Side>,
        /// For the ops that take a declaration.
        symbol: Option<String> = [alias("symbolName"), alias("symbolId")],
        /// For `move_symbol`: several declarations of one file.
        symbols: Vec<String> = [hint("move_symbol: to newPath, with all imports")],
        /// For `delete_symbol`.
        safe: bool = [rare()],
        /// For `rename` and `code_action`.
        new_name: Option<String>,
        /// For `change_signature`.
        parameters: Option<Vec<String>> = [takes_blank(), hint("change_signature, with all calls: the new list, of old names, `old -> new` or new declarations")],
        /// What each call passes for the new parameters of `change_signature`, or for the `newText` of `add_parameter`.
        argument: Option<String> = [hint("what calls pass for new parameters")],
        /// For `move_file` and `move_symbol`.
        new_path: Option<String>,
        /// For `rewrite`.
        syntax: Option<String> = [alias("pattern"), hint("rewrite: ast-grep pattern, f($A, $$$B); path may be a glob")],
        /// For `code_action`.
        line: Option<usize> = [rare()],
        /// For `code_action`.
        title: Option<String> = [rare()],
        /// Refuse unless this edit's file had this digest before the call.
        expected_digest: Option<String> = [rare()],
    }
}

tools! {
    /// Replace exact text. Replies with the errors that it caused in any file.
    ///
    /// Line endings need not match, and the file keeps its own. A miss shows the closest text.
    ReplaceText = "replace_text", Writes {
        /// The file.
        path: String,
        /// Text that occurs once, unless `all` is set.
        old_text: String,
        /// What takes its place.
        new_text: String,
        /// Replace every occurrence.
        all: bool,
        options: EditOptions,
    }

    /// Insert text before or after a declaration or an anchor, or append it.
    ///
    /// It becomes whole lines, unless the anchor stops inside a line and the text has no final newline.
    Insert = "insert", Writes {
        /// The file.
        path: String,
        /// What to insert.
        text: String,
        /// Text that occurs once in the file.
        anchor: Option<String>,
        /// A declaration, in place of an anchor. The text is indented like it, and set off by a blank line.
        symbol: Option<String>,
        /// `after` by default. With neither, `before` means the start of the file.
        position: Option<Side>,
        options: EditOptions,
    }

    /// Create a file and its folders. Never overwrites.
    CreateFile = "create_file", Writes {
        /// The new file.
        path: String,
        /// Its text.
        content: String,
        options: EditOptions,
    }

    /// Replace a file's whole text. Never creates.
    ///
    /// The file keeps its encoding, line endings and mode.
    ReplaceFile = "replace_file", Writes {
        /// The file.
        path: String,
        /// Its new text.
        content: String,
        options: EditOptions,
    }

    /// Delete a file.
    ///
    /// A folder, and a file with unsaved typing, are refused. Deleting a link leaves its target.
    DeleteFile = "delete_file", Writes {
        /// The file.
        path: String,
        options: EditOptions,
    }

    /// Replace a whole declaration.
    ///
    /// Its doc comment and its decorators stay, unless the new code brings its own. The code is indented to fit.
    ReplaceSymbol = "replace_symbol", Writes {
        symbol: SymbolArguments,
        /// The whole declaration.
        new_code: String,
        options: EditOptions,
    }

    /// Delete a declaration with its doc comment and the imports that only it used, and list the uses that remain.
    DeleteSymbol = "delete_symbol", Writes {
        symbol: SymbolArguments,
        /// Refuse while a use remains.
        safe: bool,
        options: EditOptions,
    }

    /// Move declarations to a new or existing file. Imports follow, there and in every importer.
    ///
    /// It refuses a move that would make an import cycle which the language cannot bear, or cut off a private name.
    MoveSymbol = "move_symbol", Writes {
        symbol: SymbolArguments,
        /// Several declarations of one file.
        symbols: Vec<String>,
        /// The file that they go to.
        new_path: String,
        options: EditOptions,
    }

    /// Add, remove, reorder and rename parameters, in a function, its overrides and interfaces, and every call.
    ///
    /// What is no plain call is left as it is, and listed.
    ChangeSignature = "change_signature", Writes {
        symbol: SymbolArguments,
        /// The whole new list. Each is an old parameter's name or number, `old -> new`, or a declaration.
        parameters: Vec<String> = [required(), hint("the new list, of old names, `old -> new` or new declarations")],
        /// What each call passes for the new parameters, with commas between.
        argument: Option<String> = [hint("what calls pass for new parameters")],
        options: EditOptions,
    }

    /// Replace code that matches an ast-grep pattern, such as f($A, $$$REST), in many files.
    Rewrite = "rewrite", Writes {
        /// The pattern. `$A` stands for one node, and `$$$A` for any number.
        syntax: String = [alias("pattern")],
        /// What takes each match's place, with the same metavariables.
        new_text: String,
        /// Only these files, as `grep` takes them.
        glob: Option<String> = [alias("path")],
        options: EditOptions,
    }

    /// Move a file or folder. Imports follow, or the reply says so.
    MoveFile = "move_file", Writes {
        /// The file or folder.
        path: String,
        /// Its new path, which must be free.
        new_path: String,
        options: EditOptions,
    }

    /// Rename a symbol everywhere, through the language server.
    ///
    /// It is exact or refuses, and lists the likely uses that it could not reach. `path::name@line` names a parameter,
    /// a local, a field or an import's alias.
    Rename = "rename", Writes {
        symbol: SymbolArguments,
        /// The new name, without its owner.
        new_name: String,
        options: EditOptions,
    }

    /// List the fixes and refactorings for some code, or apply one by title: extract, inline, organize imports.
    CodeAction = "code_action", Writes {
        /// The file.
        path: String,
        /// The line; the whole file when left out.
        line: Option<usize> = [alias("startLine")],
        /// The last line of a range.
        end_line: Option<usize>,
        /// The code to select, which occurs once in those lines.
        old_text: Option<String>,
        /// The action to apply, or words of its title.
        title: Option<String>,
        /// The name of what it extracts.
        new_name: Option<String>,
        options: EditOptions,
    }

    /// Make many edits in order, all or none. newText is any op's new text; lines count as before the call. Replies with the errors caused or fixed.
    ///
    /// The revision moves once, and the diagnostics are checked once. Two ops are no tools of their own: `replace_range`
    /// replaces lines, and `add_parameter` gives a function a last parameter and each call an argument.
    Apply = "apply", Writes {
        /// Flat objects, each with `op` and that tool's arguments.
        edits: Vec<Edit> = [required()],
        /// Then run the build, the type check, the linter or all tests; `impact` runs the tests that the edits can reach.
        check: Option<AfterCheck> = [hint("impact: run the affected tests; tests: all")],
        options: EditOptions,
    }
}
