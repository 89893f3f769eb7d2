//! Runs the git program so that it writes nothing, fetches nothing and starts nothing that the repository names.

use std::time::Duration;

use super::Git;
use crate::process::{self, Output};
use crate::words::clip;
use crate::{Error, Result};

const TIMEOUT: Duration = Duration::from_secs(120);

const SETTINGS: &[&str] = &[
    "core.fsmonitor=false",
    "core.quotePath=false",
    "log.follow=false",
    "log.showSignature=false",
    "color.ui=false",
    "gc.auto=0",
];

const VARIABLES: &[(&str, &str)] = &[
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_LITERAL_PATHSPECS", "1"),
    ("GIT_TERMINAL_PROMPT", "0"),
    // A partial clone fetches a missing blob on demand. Before git 2.45, only the second of these stops it.
    ("GIT_NO_LAZY_FETCH", "1"),
    ("GIT_ALLOW_PROTOCOL", "none"),
    ("LC_ALL", "C"),
];

impl Git {
    /// Runs a command that must succeed, at the top of the worktree. Only commands that read belong here,
    /// and one that makes diffs needs `--no-ext-diff` and `--no-textconv`.
    pub(super) fn run(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let output = self.output(arguments, input)?;
        if output.status.success() { Ok(output.stdout) } else { Err(failure(arguments, &output)) }
    }

    /// One line of output; None when git answers "no" with exit status 1.
    pub(super) fn ask(&self, arguments: &[&str]) -> Result<Option<String>> {
        let output = self.output(arguments, &[])?;
        match output.status.code() {
            Some(0) => Ok(Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())),
            Some(1) => Ok(None),
            _ => Err(failure(arguments, &output)),
        }
    }

    pub(super) fn has_program(&self) -> bool {
        process::find_outside("git", &self.environment, &self.worktree).is_some()
    }

    fn output(&self, arguments: &[&str], input: &[u8]) -> Result<Output> {
        let mut command = process::find_outside("git", &self.environment, &self.worktree)
            .and_then(|git| process::command(git, &self.environment, &self.worktree))
            .ok_or_else(|| Error::unavailable("this needs the git program, which is not on PATH. Install git."))?;
        // Inside a git hook, variables such as GIT_DIR and GIT_INDEX_FILE name another repository's parts.
        let redirects =
            |name: &&str| name.starts_with("GIT_") && !name.starts_with("GIT_CONFIG") && *name != "GIT_EXEC_PATH";
        for name in self.environment.iter().map(|(name, _)| name).filter(redirects) {
            command.env_remove(name);
        }
        command.envs(VARIABLES.iter().copied()).arg("--no-pager");
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(arguments);
        process::run(command, input, TIMEOUT, &self.cancellation)
    }
}

fn failure(arguments: &[&str], output: &Output) -> Error {
    let complaint = String::from_utf8_lossy(&output.stderr);
    let cause = complaint.lines().rfind(|line| line.starts_with("fatal: ")).unwrap_or(complaint.trim());
    let cause = clip(cause.trim_start_matches("fatal: ").trim_end_matches('.'), 300);
    Error::unavailable(format!("`git {}` failed: {cause}. Check the repository with `git status`.", arguments[0]))
}
