// The arguments of every tool. Generated from core/protocol/src/tools by `UPDATE_DOCS=1 scripts/test -- reference`.

export interface CommonArguments {
  /** Another worktree of the repository, for this call only. */
  root?: string | undefined;
}

export type DeclarationKind = "function" | "method" | "constructor" | "class" | "struct" | "interface" | "trait" | "enum" | "object" | "type" | "impl" | "module" | "field" | "variant" | "constant" | "variable" | "macro" | "invocation" | "test" | "suite" | "hook" | "heading";

export interface ToolArguments {
  /** Search text. Hits are grouped under their enclosing symbol with its line range, declarations first. Ignored, generated and binary files are left out. Unsaved buffers are searched in place of their files. */
  grep: CommonArguments & {
    /** The text to find. */
    query?: string | undefined;
    /** The same as `query`. */
    pattern?: string | undefined;
    /** Several texts; a line with any of them is a hit. */
    queries?: ReadonlyArray<string> | undefined;
    /** An ast-grep pattern in place of a query, such as `f($A, $$$REST)`. */
    syntax?: string | undefined;
    /** Read the queries as regular expressions, in Rust's syntax. */
    regex?: boolean | undefined;
    /** Match upper and lower case alike. */
    ignoreCase?: boolean | undefined;
    /** Only these files: a path, a folder or a gitignore-style pattern. Commas separate several. */
    glob?: string | undefined;
    /** The same as `glob`. */
    path?: string | undefined;
    /** Leave these files out, written like `glob`. */
    exclude?: string | undefined;
    /** Lines to show around each hit, up to 50. */
    context?: number | undefined;
    /** The most hits to show. */
    limit?: number | undefined;
    /** Search this dependency's source, at its locked version, instead of the workspace. */
    dependency?: string | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** Read a file or ranges of lines. `dep:NAME/PATH` reads a dependency. The reply gives the revision and each file's digest, for an edit's `expectedRevision` and `expectedDigest`. */
  read_range: CommonArguments & {
    /** The file. */
    path?: string | undefined;
    /** `280-400`, `280-` or `280`. The whole file when left out. */
    lines?: string | undefined;
    /** The first line, in place of `lines`. */
    startLine?: number | undefined;
    /** The last line, in place of `lines`. */
    endLine?: number | undefined;
    /** Several reads: each `path:10-40`, or an object with the arguments above. */
    ranges?: ReadonlyArray<string | Record<string, unknown>> | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** Read declarations by name, with their bodies. */
  find: CommonArguments & {
    /** A symbol. `*` stands for any run of characters in its name. */
    query?: string | undefined;
    /** The same as `query`. */
    symbol?: string | undefined;
    /** The same as `query`. */
    name?: string | undefined;
    /** Several symbols. */
    queries?: ReadonlyArray<string> | undefined;
    /** Only this kind of declaration, such as function, method, class or type. */
    kind?: string | undefined;
    /** Only in this file or folder. */
    path?: string | undefined;
    /** The most declarations to show for each query. */
    limit?: number | undefined;
    /** The most lines to show of each body; 0 shows signatures alone. */
    maxLines?: number | undefined;
    /** False leaves out doc comments and docstrings. */
    docs?: boolean | undefined;
    /** Also name the callers, and show the nearest test. */
    related?: boolean | undefined;
    /** Look in this dependency's source instead of the workspace. */
    dependency?: string | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** List a file's declarations with their signatures and line ranges. */
  outline: CommonArguments & {
    /** The file. */
    path: string;
    /** Everything, with whole signatures. By default a file with more than 12 declarations gets names and parameter names only, and a count for a module of tests. */
    types?: boolean | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** One symbol's body, resolved type, callers, callees and tests. */
  context: CommonArguments & {
    /** `path::Name`, `path::Type.method`, `path::Name@line`, a bare name, or the language's own spelling. */
    symbol?: string | undefined;
    /** The same as `symbol`. */
    symbolName?: string | undefined;
    /** The same as `symbol`. */
    symbolId?: string | undefined;
    /** The file or folder that declares it. */
    path?: string | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** Rank the files and symbols that matter for a task described in words. */
  retrieve: CommonArguments & {
    /** The task, a bug report or a commit message. */
    query: string;
    /** The most tokens that the reply may take; 1,500 by default. */
    maxTokens?: number | undefined;
    /** The same as `maxTokens`. */
    budget?: number | undefined;
  };
  /** List folders and files, without ignored and generated ones. */
  workspace_tree: CommonArguments & {
    /** The folder; the root by default. */
    path?: string | undefined;
    /** The most entries to show, 200 by default. Deeper folders are given as a count of their files. */
    maxEntries?: number | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** Say which languages, servers and commands this workspace has. */
  capabilities: CommonArguments;
  /** Find a symbol's uses, each with its source line, from the language server. The reply also names the likely uses that the server could not see. With no server, it answers from structure and says so. `path::name@line` asks about a local, or about something that the file imports. */
  references: CommonArguments & {
    /** `path::Name`, `path::Type.method`, `path::Name@line`, a bare name, or the language's own spelling. */
    symbol?: string | undefined;
    /** The same as `symbol`. */
    symbolName?: string | undefined;
    /** The same as `symbol`. */
    symbolId?: string | undefined;
    /** The file or folder that declares it. */
    path?: string | undefined;
    /** What to list; all uses by default. */
    kind?: "all" | "callers" | "callees" | "implementations" | "definition" | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** List the declarations that nothing uses, or only tests do. Entry points, overrides, fields and what a decorator may register are left out. */
  unused: CommonArguments & {
    /** A file or folder; the whole workspace by default. */
    path?: string | undefined;
    /** Also list public API, which others may use. */
    public?: boolean | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** List errors and warnings, fresh from the language servers. The last lines say which server checked, and what was not checked and why. */
  diagnostics: CommonArguments & {
    /** A file or folder; the whole workspace by default. */
    path?: string | undefined;
    /** Only what appeared since this connection last asked. */
    new?: boolean | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** What the person is looking at in their editor: the file, selection, open tabs and problems. For "fix this". */
  looking_at: CommonArguments;
  /** Show the person a place in their editor. */
  reveal: CommonArguments & {
    /** The file. */
    path: string;
    /** The first line; 1 by default. */
    startLine?: number | undefined;
    /** The same as `startLine`. */
    line?: number | undefined;
    /** The last line to select. */
    endLine?: number | undefined;
  };
  /** Replace exact text. Replies with the errors that it caused in any file. Line endings need not match, and the file keeps its own. A miss shows the closest text. */
  replace_text: CommonArguments & {
    /** The file. */
    path: string;
    /** Text that occurs once, unless `all` is set. */
    oldText: string;
    /** What takes its place. */
    newText: string;
    /** Replace every occurrence. */
    all?: boolean | undefined;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Insert text before or after a declaration or an anchor, or append it. It becomes whole lines, unless the anchor stops inside a line and the text has no final newline. */
  insert: CommonArguments & {
    /** The file. */
    path: string;
    /** What to insert. */
    text: string;
    /** Text that occurs once in the file. */
    anchor?: string | undefined;
    /** A declaration, in place of an anchor. The text is indented like it, and set off by a blank line. */
    symbol?: string | undefined;
    /** `after` by default. With neither, `before` means the start of the file. */
    position?: "before" | "after" | undefined;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Create a file and its folders. Never overwrites. */
  create_file: CommonArguments & {
    /** The new file. */
    path: string;
    /** Its text. */
    content: string;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Replace a file's whole text. Never creates. The file keeps its encoding, line endings and mode. */
  replace_file: CommonArguments & {
    /** The file. */
    path: string;
    /** Its new text. */
    content: string;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Delete a file. A folder, and a file with unsaved typing, are refused. Deleting a link leaves its target. */
  delete_file: CommonArguments & {
    /** The file. */
    path: string;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Replace a whole declaration. Its doc comment and its decorators stay, unless the new code brings its own. The code is indented to fit. */
  replace_symbol: CommonArguments & {
    /** `path::Name`, `path::Type.method`, `path::Name@line`, a bare name, or the language's own spelling. */
    symbol?: string | undefined;
    /** The same as `symbol`. */
    symbolName?: string | undefined;
    /** The same as `symbol`. */
    symbolId?: string | undefined;
    /** The file or folder that declares it. */
    path?: string | undefined;
    /** The whole declaration. */
    newCode: string;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Delete a declaration with its doc comment and the imports that only it used, and list the uses that remain. */
  delete_symbol: CommonArguments & {
    /** `path::Name`, `path::Type.method`, `path::Name@line`, a bare name, or the language's own spelling. */
    symbol?: string | undefined;
    /** The same as `symbol`. */
    symbolName?: string | undefined;
    /** The same as `symbol`. */
    symbolId?: string | undefined;
    /** The file or folder that declares it. */
    path?: string | undefined;
    /** Refuse while a use remains. */
    safe?: boolean | undefined;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Move declarations to a new or existing file. Imports follow, there and in every importer. It refuses a move that would make an import cycle which the language cannot bear, or cut off a private name. */
  move_symbol: CommonArguments & {
    /** `path::Name`, `path::Type.method`, `path::Name@line`, a bare name, or the language's own spelling. */
    symbol?: string | undefined;
    /** The same as `symbol`. */
    symbolName?: string | undefined;
    /** The same as `symbol`. */
    symbolId?: string | undefined;
    /** The file or folder that declares it. */
    path?: string | undefined;
    /** Several declarations of one file. */
    symbols?: ReadonlyArray<string> | undefined;
    /** The file that they go to. */
    newPath: string;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Add, remove, reorder and rename parameters, in a function, its overrides and interfaces, and every call. What is no plain call is left as it is, and listed. */
  change_signature: CommonArguments & {
    /** `path::Name`, `path::Type.method`, `path::Name@line`, a bare name, or the language's own spelling. */
    symbol?: string | undefined;
    /** The same as `symbol`. */
    symbolName?: string | undefined;
    /** The same as `symbol`. */
    symbolId?: string | undefined;
    /** The file or folder that declares it. */
    path?: string | undefined;
    /** The whole new list. Each is an old parameter's name or number, `old -> new`, or a declaration. */
    parameters: ReadonlyArray<string>;
    /** What each call passes for the new parameters, with commas between. */
    argument?: string | undefined;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Replace code that matches an ast-grep pattern, such as f($A, $$$REST), in many files. */
  rewrite: CommonArguments & {
    /** The pattern. `$A` stands for one node, and `$$$A` for any number. */
    syntax: string;
    /** What takes each match's place, with the same metavariables. */
    newText: string;
    /** Only these files, as `grep` takes them. */
    glob?: string | undefined;
    /** The same as `glob`. */
    path?: string | undefined;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Move a file or folder. Imports follow, or the reply says so. */
  move_file: CommonArguments & {
    /** The file or folder. */
    path: string;
    /** Its new path, which must be free. */
    newPath: string;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Rename a symbol everywhere, through the language server. It is exact or refuses, and lists the likely uses that it could not reach. `path::name@line` names a parameter, a local, a field or an import's alias. */
  rename: CommonArguments & {
    /** `path::Name`, `path::Type.method`, `path::Name@line`, a bare name, or the language's own spelling. */
    symbol?: string | undefined;
    /** The same as `symbol`. */
    symbolName?: string | undefined;
    /** The same as `symbol`. */
    symbolId?: string | undefined;
    /** The file or folder that declares it. */
    path?: string | undefined;
    /** The new name, without its owner. */
    newName: string;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** List the fixes and refactorings for some code, or apply one by title: extract, inline, organize imports. */
  code_action: CommonArguments & {
    /** The file. */
    path: string;
    /** The line; the whole file when left out. */
    line?: number | undefined;
    /** The same as `line`. */
    startLine?: number | undefined;
    /** The last line of a range. */
    endLine?: number | undefined;
    /** The code to select, which occurs once in those lines. */
    oldText?: string | undefined;
    /** The action to apply, or words of its title. */
    title?: string | undefined;
    /** The name of what it extracts. */
    newName?: string | undefined;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Make many edits in order, all or none. newText is any op's new text; lines count as before the call. Replies with the errors caused or fixed. The revision moves once, and the diagnostics are checked once. Two ops are no tools of their own: `replace_range` replaces lines, and `add_parameter` gives a function a last parameter and each call an argument. */
  apply: CommonArguments & {
    /** Flat objects, each with `op` and that tool's arguments. */
    edits: ReadonlyArray<{
      /** `replace_text` when left out. */
      op?: "replace_text" | "replace_range" | "insert" | "replace_symbol" | "delete_symbol" | "create_file" | "replace_file" | "delete_file" | "move_file" | "rename" | "move_symbol" | "change_signature" | "add_parameter" | "rewrite" | "code_action" | undefined;
      /** The file, or for `rewrite` the files, as `grep` takes them. */
      path?: string | undefined;
      /** The same as `path`. */
      glob?: string | undefined;
      /** For `replace_text`, and for `code_action` the code to select. */
      oldText?: string | undefined;
      /** The new text of any op. `text`, `newCode` and `content` mean the same. */
      newText?: string | undefined;
      /** The same as `newText`. */
      text?: string | undefined;
      /** The same as `newText`. */
      newCode?: string | undefined;
      /** The same as `newText`. */
      content?: string | undefined;
      /** For `replace_text`. */
      all?: boolean | undefined;
      /** For `replace_range`, counted in the file as it was before the call. */
      startLine?: number | undefined;
      /** For `replace_range` and `code_action`: the last line, the first by default. */
      endLine?: number | undefined;
      /** For `insert`. */
      anchor?: string | undefined;
      /** For `insert`. */
      position?: "before" | "after" | undefined;
      /** For the ops that take a declaration. */
      symbol?: string | undefined;
      /** The same as `symbol`. */
      symbolName?: string | undefined;
      /** The same as `symbol`. */
      symbolId?: string | undefined;
      /** For `move_symbol`: several declarations of one file. */
      symbols?: ReadonlyArray<string> | undefined;
      /** For `delete_symbol`. */
      safe?: boolean | undefined;
      /** For `rename` and `code_action`. */
      newName?: string | undefined;
      /** For `change_signature`. */
      parameters?: ReadonlyArray<string> | undefined;
      /** What each call passes for the new parameters of `change_signature`, or for the `newText` of `add_parameter`. */
      argument?: string | undefined;
      /** For `move_file` and `move_symbol`. */
      newPath?: string | undefined;
      /** For `rewrite`. */
      syntax?: string | undefined;
      /** The same as `syntax`. */
      pattern?: string | undefined;
      /** For `code_action`. */
      line?: number | undefined;
      /** For `code_action`. */
      title?: string | undefined;
      /** Refuse unless this edit's file had this digest before the call. */
      expectedDigest?: string | undefined;
    }>;
    /** Then run the build, the type check, the linter or all tests; `impact` runs the tests that the edits can reach. */
    check?: "build" | "typecheck" | "tests" | "impact" | "lint" | undefined;
    /** Refuse if a file that the edit touches has changed since this revision, such as `r7`. */
    expectedRevision?: string | undefined;
    /** Refuse unless the first file named still has this digest, which reads show. */
    expectedDigest?: string | undefined;
    /** Give the reply from memory, with a refactoring's diff, and write nothing. */
    dryRun?: boolean | undefined;
    /** Format the touched lines with the project's formatter. On by default for `apply`, `move_symbol`, `change_signature` and `code_action`. */
    format?: boolean | undefined;
  };
  /** Run the project's own build, typecheck, tests, lint or codegen. It runs in every area that has the kind. The exit status decides the verdict, which is the reply's first word: passed, failed, unavailable, running or timed out. */
  check: CommonArguments & {
    /** By default build, or typecheck in a project with nothing to build. */
    kind?: "build" | "typecheck" | "tests" | "lint" | "codegen" | undefined;
    /** Only this area, folder or file. */
    target?: string | undefined;
    /** The same as `target`. */
    path?: string | undefined;
    /** Show the commands and where they come from, and run nothing. */
    dryRun?: boolean | undefined;
    /** Seconds to wait before returning a job; by default as long as the host allows. `false` is 0. */
    wait?: number | undefined;
    /** Seconds after which the job's processes are ended; 1,800 by default. */
    timeoutSeconds?: number | undefined;
  };
  /** Run tests: by default those that uncommitted changes can reach. Says which failures are new. `affected` follows the call graph, nearest tests first. `changed` runs changed tests, and the files named after changed ones. With nothing changed since a failure, the default runs what failed. A run of zero tests is not a pass. */
  run_tests: CommonArguments & {
    /** By default `test` or `file` when one is given, else `affected`; without a commit to compare with, `all`. */
    scope?: "affected" | "changed" | "file" | "test" | "all" | undefined;
    /** A test file, or a folder of them. */
    file?: string | undefined;
    /** The same as `file`. */
    path?: string | undefined;
    /** A test's name or title. */
    test?: string | undefined;
    /** The same as `test`. */
    name?: string | undefined;
    /** Several files or folders, or ids such as `path::name`. */
    files?: ReadonlyArray<string> | undefined;
    /** Several names. */
    tests?: ReadonlyArray<string> | undefined;
    /** Names or files to leave out. */
    skip?: ReadonlyArray<string> | undefined;
    /** Run the added and changed tests on a copy without the rest of the change. It passes when they fail there. */
    withoutChange?: boolean | undefined;
    /** For `affected` and `changed`: count every change since the merge base with this ref. */
    base?: string | undefined;
    /** The same as `base`. */
    baseBranch?: string | undefined;
    /** Show the commands and where they come from, and run nothing. */
    dryRun?: boolean | undefined;
    /** Seconds to wait before returning a job; by default as long as the host allows. `false` is 0. */
    wait?: number | undefined;
    /** Seconds after which the job's processes are ended; 1,800 by default. */
    timeoutSeconds?: number | undefined;
  };
  /** Run the tests once, and store which functions each executes. Selection then uses that. It runs only the tests that have no current record, so a second call goes on where the first was interrupted. */
  record: CommonArguments & {
    /** Only the tests in this file or folder. */
    path?: string | undefined;
    /** Only this part of the test files, such as `2/4`. */
    shard?: string | undefined;
    /** Agree to download what the reply said is needed. */
    install?: boolean | undefined;
    /** Seconds to wait before returning a job; by default as long as the host allows. `false` is 0. */
    wait?: number | undefined;
    /** Seconds after which the job's processes are ended; 1,800 by default. */
    timeoutSeconds?: number | undefined;
  };
  /** Run a command declared in .pillion/commands.json. With no name, lists them. */
  run_command: CommonArguments & {
    /** The command's name. */
    name?: string | undefined;
    /** Show the command, and run nothing. */
    dryRun?: boolean | undefined;
    /** Seconds to wait before returning a job; by default as long as the host allows. `false` is 0. */
    wait?: number | undefined;
    /** Seconds after which the job's processes are ended; 1,800 by default. */
    timeoutSeconds?: number | undefined;
  };
  /** Run a shell line at the root. Its output is condensed, and its writes are yours to revert. The reply also has the errors that those writes caused. */
  shell: CommonArguments & {
    /** The line. */
    command: string;
    /** Seconds to wait before returning a job; by default as long as the host allows. `false` is 0. */
    wait?: number | undefined;
    /** Seconds after which the job's processes are ended; 1,800 by default. */
    timeoutSeconds?: number | undefined;
  };
  /** Add, change or remove a command in .pillion/commands.json. The file keeps its comments, and `revert` undoes the change. A name alone adopts the script or target of that name. */
  declare_command: CommonArguments & {
    /** Letters, digits and `_-.:`. */
    name: string;
    /** A shell line, run at the root. */
    run?: string | undefined;
    /** What it is for. */
    description?: string | undefined;
    /** Makes it the command of that check. */
    kind?: "build" | "typecheck" | "tests" | "lint" | "codegen" | undefined;
    /** Take the command out. */
    remove?: boolean | undefined;
  };
  /** A job's verdict so far. It can wait for the job, or cancel it. */
  job_status: CommonArguments & {
    /** The job, such as `j3`. */
    id: string;
    /** Seconds to wait for it to end; 0 by default. `true` is as long as the host allows. */
    wait?: number | undefined;
    /** End its processes. */
    cancel?: boolean | undefined;
  };
  /** What a job printed; while it runs, the last 40 lines. */
  job_output: CommonArguments & {
    /** The job, such as `j3`. */
    id: string;
    /** Only this many lines from the end. */
    tail?: number | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** List the tests that could notice the changes, by recorded coverage or the call graph. `run_tests` runs them. It needs no build and no language server. Changes that it cannot analyse are listed too. */
  get_affected_tests: CommonArguments & {
    /** `shallow`: uncommitted and untracked changes. `deep`, the default: all since the merge base with `base_branch`. */
    scope?: "deep" | "shallow" | undefined;
    /** The branch that `deep` compares with; origin/HEAD by default. */
    base_branch?: string | undefined;
    /** The same as `base_branch`. */
    base?: string | undefined;
    /** Only tests under this folder. */
    project_path?: string | undefined;
    /** Show how each test reaches a change. */
    chain?: boolean | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** List changed files and symbols, and who changed them, since a revision, checkpoint or git ref. Untracked files and unsaved buffers count. */
  changes: CommonArguments & {
    /** A revision (`r7`), a checkpoint (`c2`), two of those (`c2..r9`) or a git ref. By default HEAD, or without one the oldest revision kept. */
    since?: string | undefined;
    /** Only this file or folder. */
    target?: string | undefined;
    /** The same as `target`. */
    path?: string | undefined;
    /** Only the changes of `me`, `agents`, `editor`, `outside`, or a name as `log` shows it. */
    by?: string | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** Show a unified diff since a revision, checkpoint or git ref. Untracked files and unsaved buffers count. */
  diff: CommonArguments & {
    /** A revision (`r7`), a checkpoint (`c2`), two of those (`c2..r9`) or a git ref. By default HEAD, or without one the oldest revision kept. */
    since?: string | undefined;
    /** Only this file or folder. */
    target?: string | undefined;
    /** The same as `target`. */
    path?: string | undefined;
    /** Only the changes of `me`, `agents`, `editor`, `outside`, or a name as `log` shows it. */
    by?: string | undefined;
    /** `git` gives a whole patch, with modes and binary files, for `git apply`. */
    format?: "text" | "git" | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** List revisions, newest first: who changed which files, and how. Shell writes and editors' saves count. */
  log: CommonArguments & {
    /** Only those that changed this file or folder. */
    path?: string | undefined;
    /** The same as `path`. */
    target?: string | undefined;
    /** Only those of `me`, `agents`, `editor`, `outside`, or a name as the log shows it. */
    by?: string | undefined;
    /** The most revisions; 20 by default. */
    limit?: number | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** Show a file as it was at a revision or checkpoint. With no path, show what that revision changed. */
  show: CommonArguments & {
    /** `r7`, `c2`, or `r7:path`. */
    revision: string;
    path?: string | undefined;
    /** `git` gives a file's exact bytes as `base64`, or a whole patch. */
    format?: "text" | "git" | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** Record the workspace's state for `revert`. */
  checkpoint: CommonArguments & {
    /** What the state is, for the list. */
    note?: string | undefined;
  };
  /** Undo edits back to a revision (r7) or checkpoint (c2), keeping others' changes. No id lists them. On overlap it changes nothing and shows the conflict. It leaves a checkpoint, so it can be reverted too. */
  revert: CommonArguments & {
    /** The checkpoint or revision to go back to. */
    checkpointId?: string | undefined;
    /** The same as `checkpointId`. */
    checkpoint?: string | undefined;
    /** The same as `checkpointId`. */
    revision?: string | undefined;
    /** The same as `checkpointId`. */
    id?: string | undefined;
    /** `mine`, the default, undoes an agent's own changes, and for a person those of every agent. `all` undoes everyone's, shell commands' and editors' too, in files that are not ignored. */
    scope?: "mine" | "all" | undefined;
    /** Undo just that revision, and keep the later ones. */
    only?: boolean | undefined;
    /** Undo just these revisions (`r8`, or `r5..r8` for those after r5), in place of an id. */
    revisions?: ReadonlyArray<string> | undefined;
    /** Only these files or folders. `cart.go:10-20` takes only the changes at those lines. */
    paths?: ReadonlyArray<string> | undefined;
    /** Go ahead although HEAD has moved, or the edits are those of another connected agent or an editor. */
    force?: boolean | undefined;
    /** Show the diff that it would make, and write nothing. */
    dryRun?: boolean | undefined;
    /** `git` makes a dry run's diff a whole patch. */
    format?: "text" | "git" | undefined;
  };
  /** Take back the agent's latest turn, shell edits included, keeping others' changes. Each further call takes back the turn before. Where no hook reports prompts, each revision is a turn. */
  undo: CommonArguments & {
    /** Go ahead although HEAD has moved. */
    force?: boolean | undefined;
    /** Show the diff that it would make, and write nothing. */
    dryRun?: boolean | undefined;
  };
  /** Bring back the turn that `undo` took last. */
  redo: CommonArguments & {
    /** Go ahead although HEAD has moved. */
    force?: boolean | undefined;
    /** Show the diff that it would make, and write nothing. */
    dryRun?: boolean | undefined;
  };
  /** List the agents' hunks that the person has not yet kept or undone. Only a person can keep and undo. Each takes hunks' ids, files, folders, turns (`c7`), revisions (`r8`) or `all`. */
  review: CommonArguments & {
    /** List only this file or folder. */
    path?: string | undefined;
    /** Accept these. */
    keep?: ReadonlyArray<string> | undefined;
    /** Take these out, as one transaction that `redo` brings back. */
    undo?: ReadonlyArray<string> | undefined;
    /** Why they are undone, for the agent. */
    reason?: string | undefined;
  };
  /** The commits that changed a symbol, newest first, through renames and moves. Uncommitted changes come first. Merge commits are left out. */
  history: CommonArguments & {
    /** `path::Name`, `path::Type.method`, `path::Name@line`, a bare name, or the language's own spelling. */
    symbol?: string | undefined;
    /** The same as `symbol`. */
    symbolName?: string | undefined;
    /** The same as `symbol`. */
    symbolId?: string | undefined;
    /** The file or folder that declares it. */
    path?: string | undefined;
    /** The most commits to show; 10 by default. */
    limit?: number | undefined;
    /** Show each commit's change to the symbol. */
    includePatch?: boolean | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** The stream of revisions with their authors, checkpoints, jobs, servers and clients. Each reply gives a cursor for `after`, which stays valid across restarts. The last 10,000 events are kept. */
  events: CommonArguments & {
    /** Only the events after this cursor. Left out, the latest are shown. */
    after?: number | undefined;
    /** The most events to show; 20 by default. */
    limit?: number | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** Counts, sizes, times and failure kinds of the calls in this workspace. They stay on this machine, and hold no arguments or text. `PILLION_TELEMETRY=0` keeps a client's calls out. */
  telemetry: CommonArguments & {
    /** Start counting afresh. */
    reset?: boolean | undefined;
  };
  /** Signatures without bodies, ranked to fit the budget. It lists functions, types, constants and macros. Fields, variants and nested functions come with a body. */
  get_page_table: CommonArguments & {
    /** Only this file or folder. */
    path?: string | undefined;
    /** Only symbols with one of these words in their name, path or signature; the best matches first. */
    query?: string | undefined;
    /** Show types too, not only the names of parameters. */
    types?: boolean | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** Read symbols' exact bodies, with their callers and the likely next symbols. Each takes a frame in the working set. */
  page_in: CommonArguments & {
    /** `path::Name`, `path::Type.method`, `path::Name@line`, a bare name, or the language's own spelling. */
    symbol?: string | undefined;
    /** The same as `symbol`. */
    symbolName?: string | undefined;
    /** The same as `symbol`. */
    symbolId?: string | undefined;
    /** The file or folder that declares it. */
    path?: string | undefined;
    /** Several symbols, up to 32. */
    symbols?: ReadonlyArray<string> | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** Drop a symbol or note from the working set. It cannot remove text from your context. */
  free_frame: CommonArguments & {
    /** A symbol's id, the end of one, or a note's name. */
    id?: string | undefined;
    /** Free every frame. */
    all?: boolean | undefined;
  };
  /** Save a note that outlives this conversation. Empty content deletes it. A note is on disk before the reply. Writing a name again replaces its note. */
  write_scratch: CommonArguments & {
    /** Its name, which is also its id in swap. */
    name: string;
    /** Its text, up to `maxScratchBytes`. */
    content: string;
  };
  /** Read or search a saved log, diff or note; with no id, list them. */
  inspect_swap: CommonArguments & {
    /** `s` and a number, or a note's name. */
    id?: string | undefined;
    /** `280-400`, `280-`, `280`, or `-40` for the last 40. */
    lines?: string | undefined;
    /** Only the lines that hold this text, in any case. With no id, every entry is searched. */
    query?: string | undefined;
    /** The most tokens that the reply may take. By default it stays within what the host shows whole. */
    budget?: number | undefined;
    /** The handle from a reply that was cut. No other argument needs repeating. */
    continue?: string | undefined;
  };
  /** List this repository's worktrees, or make one this connection's default. */
  workspace: CommonArguments & {
    /** A worktree's path, folder name or branch. */
    path?: string | undefined;
  };
  /** Call an unlisted tool, such as outline (path) or diff (since, path). With no arguments, lists them. */
  more: CommonArguments & {
    /** The tool's name. */
    tool?: string | undefined;
    /** Its arguments. */
    arguments?: Record<string, unknown> | undefined;
  };
}
