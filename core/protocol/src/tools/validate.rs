//! The tools that run the project's commands.

use super::common::Paging;
use super::{Argument, Shape};

choices! {
    /// What a check finds out.
    CheckKind { Build = "build", Typecheck = "typecheck", Tests = "tests", Lint = "lint", Codegen = "codegen" }
}

choices! {
    /// Which tests run.
    TestScope { Affected = "affected", Changed = "changed", File = "file", Test = "test", All = "all" }
}

/// How long a call waits for its job.
#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(untagged)]
pub enum Wait {
    Seconds(u64),
    /// The usual time, or not at all.
    Switch(bool),
}

arguments! {
    /// How a command is run.
    Running {
        /// Seconds to wait before returning a job; by default as long as the host allows. `false` is 0.
        wait: Option<Wait> = [rare(), takes_blank()],
        /// Seconds after which the job's processes are ended; 1,800 by default.
        timeout_seconds: Option<u64> = [rare()],
    }
}

tools! {
    /// Run the project's own build, typecheck, tests, lint or codegen.
    ///
    /// It runs in every area that has the kind. The exit status decides the verdict, which is the reply's first word:
    /// passed, failed, unavailable, running or timed out.
    Check = "check", Runs {
        /// By default build, or typecheck in a project with nothing to build.
        kind: Option<CheckKind>,
        /// Only this area, folder or file.
        target: Option<String> = [alias("path")],
        /// Show the commands and where they come from, and run nothing.
        dry_run: bool = [rare()],
        running: Running,
    }

    /// Run tests: by default those that uncommitted changes can reach. Says which failures are new.
    ///
    /// `affected` follows the call graph, nearest tests first. `changed` runs changed tests, and the files named after changed ones.
    /// With nothing changed since a failure, the default runs what failed.
    /// A run of zero tests is not a pass.
    RunTests = "run_tests", Runs {
        /// By default `test` or `file` when one is given, else `affected`; without a commit to compare with, `all`.
        scope: Option<TestScope>,
        /// A test file, or a folder of them.
        file: Option<String> = [alias("path")],
        /// A test's name or title.
        test: Option<String> = [alias("name")],
        /// Several files or folders, or ids such as `path::name`.
        files: Vec<String>,
        /// Several names.
        tests: Vec<String> = [rare()],
        /// Names or files to leave out.
        skip: Vec<String> = [rare()],
        /// Run the added and changed tests on a copy without the rest of the change. It passes when they fail there.
        without_change: bool = [rare()],
        /// For `affected` and `changed`: count every change since the merge base with this ref.
        base: Option<String> = [rare(), alias("baseBranch")],
        /// Show the commands and where they come from, and run nothing.
        dry_run: bool = [rare()],
        running: Running,
    }

    /// Run the tests once, and store which functions each executes. Selection then uses that.
    ///
    /// It runs only the tests that have no current record, so a second call goes on where the first was interrupted.
    Record = "record", Runs {
        /// Only the tests in this file or folder.
        path: Option<String>,
        /// Only this part of the test files, such as `2/4`.
        shard: Option<String> = [rare()],
        /// Agree to download what the reply said is needed.
        install: bool = [rare()],
        running: Running,
    }

    /// Run a command declared in .pillion/commands.json. With no name, lists them.
    RunCommand = "run_command", Runs {
        /// The command's name.
        name: Option<String>,
        /// Show the command, and run nothing.
        dry_run: bool = [rare()],
        running: Running,
    }

    /// Run a shell line at the root. Its output is condensed, and its writes are yours to revert.
    ///
    /// The reply also has the errors that those writes caused.
    Shell = "shell", Runs {
        /// The line.
        command: String,
        running: Running,
    }

    /// Add, change or remove a command in .pillion/commands.json.
    ///
    /// The file keeps its comments, and `revert` undoes the change. A name alone adopts the script or target of that name.
    DeclareCommand = "declare_command", Writes {
        /// Letters, digits and `_-.:`.
        name: String,
        /// A shell line, run at the root.
        run: Option<String>,
        /// What it is for.
        description: Option<String>,
        /// Makes it the command of that check.
        kind: Option<CheckKind>,
        /// Take the command out.
        remove: bool,
    }

    /// A job's verdict so far. It can wait for the job, or cancel it.
    JobStatus = "job_status", Runs {
        /// The job, such as `j3`.
        id: String,
        /// Seconds to wait for it to end; 0 by default. `true` is as long as the host allows.
        wait: Option<Wait>,
        /// End its processes.
        cancel: bool,
    }

    /// What a job printed; while it runs, the last 40 lines.
    JobOutput = "job_output", Reads {
        /// The job, such as `j3`.
        id: String,
        /// Only this many lines from the end.
        tail: Option<usize>,
        paging: Paging,
    }
}

impl Argument for Wait {
    fn shape() -> Shape {
        Shape::Integer
    }
}
