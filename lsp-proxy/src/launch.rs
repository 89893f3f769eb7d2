//! How a server is started, and when two requests for one mean the same process.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pillion_os::Environment;
use pillion_workspace::{Error, Result};
use serde_json::Value;

use crate::editor_provider::Host;

#[derive(Clone, Debug, Default)]
pub struct Launch {
    /// The program, absolute or found in the `PATH` of `environment`, and its arguments.
    pub command: Vec<String>,
    /// The server's `rootUri` and working directory.
    pub root: PathBuf,
    pub environment: Environment,
    pub initialization_options: Value,
    /// Nested by section. Answers `workspace/configuration` where no editor does.
    pub settings: Value,
    /// LSP language ids. An agent's server retires when an editor brings another for one of these.
    pub languages: Vec<String>,
    /// The names of the plug-ins that Pillion has put in its options or settings.
    pub plugins: Vec<String>,
    /// Where the project's installed packages are, which may be outside the workspace.
    pub package_folders: Vec<PathBuf>,
    /// The editor that answers in place of a process. `command` then only names it.
    pub host: Option<Arc<Host>>,
}

/// Equal for launches that one process can serve. The default equals no process's.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct Identity {
    program: PathBuf,
    /// Programs such as rustup act on the name that they are called by.
    called_as: Option<OsString>,
    arguments: Vec<String>,
    root: PathBuf,
    other_folders: Vec<PathBuf>,
    toolchain: Vec<Option<String>>,
    plugins: Vec<String>,
}

/// The variables that make the same program see other code.
const TOOLCHAIN_VARIABLES: &[&str] = &[
    "BUNDLE_GEMFILE",
    "CARGO_BUILD_TARGET",
    "CONDA_PREFIX",
    "GOARCH",
    "GOFLAGS",
    "GOOS",
    "GOROOT",
    "GOTOOLCHAIN",
    "GOWORK",
    "JAVA_HOME",
    "PYENV_VERSION",
    "PYTHONPATH",
    "RBENV_VERSION",
    "RUSTUP_TOOLCHAIN",
    "VIRTUAL_ENV",
];

/// These and their values are left out. One makes a server exit with its first editor, and one sets how clangd counts.
const UNSHAREABLE_OPTIONS: [&str; 2] = ["--clientProcessId", "--offset-encoding"];

impl Launch {
    pub fn name(&self) -> String {
        let program = Path::new(self.command.first().map_or("", String::as_str));
        program.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }

    pub(crate) fn program(&self) -> Result<PathBuf> {
        let name = self.command.first().ok_or_else(|| Error::unavailable("no server command was given"))?;
        which::which_in(name, self.environment.get("PATH"), &self.root).map_err(|_| {
            Error::unavailable(format!(
                "the language server `{name}` was not found, or is not a program. Install it, or give its full path."
            ))
        })
    }

    pub(crate) fn arguments(&self) -> Vec<String> {
        let is_kept = |pair: &&[String]| {
            UNSHAREABLE_OPTIONS.iter().all(|option| pair[0] != *option && !pair[1].starts_with(option))
        };
        self.command.windows(2).filter(is_kept).map(|pair| pair[1].clone()).collect()
    }

    pub(crate) fn identity(&self, folders: &[PathBuf]) -> Result<Identity> {
        let program = self.program()?;
        let mut other_folders: Vec<_> = folders.iter().filter(|folder| **folder != self.root).cloned().collect();
        other_folders.sort();
        other_folders.dedup();
        Ok(Identity {
            called_as: program.file_name().map(OsString::from),
            program: dunce::canonicalize(&program).unwrap_or(program),
            arguments: self.arguments(),
            root: self.root.clone(),
            other_folders,
            plugins: self.plugins.clone(),
            toolchain: TOOLCHAIN_VARIABLES.iter().map(|name| self.environment.get(name).map(str::to_owned)).collect(),
        })
    }
}
