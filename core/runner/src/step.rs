//! One command to run: what, where, and who says so.

use std::fmt;
use std::path::Path;
use std::process::Command;

use pillion_os as os;
use pillion_os::Environment;
use pillion_workspace::{Error, Result, WorkPath, process};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    pub folder: WorkPath,
    pub line: Line,
    /// The file that it came from.
    pub source: String,
    /// Set on top of the project's.
    pub variables: Vec<(String, String)>,
    pub reporter: Option<Reporter>,
    pub instrument: Option<Instrument>,
    /// Ids or files that are shown as arguments. The reporter picks them from what the runner collects.
    pub selection: Vec<String>,
    /// The caller named those files, so they run although the project may leave them out.
    pub is_forced: bool,
    /// It is not the whole suite, so no coverage threshold applies.
    pub is_partial: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reporter {
    Pytest,
    Jest,
    Vitest,
    Mocha,
    Node,
}

/// What can record the functions that each test executes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Instrument {
    Go,
    Cargo,
    Python,
    /// Under the runner of this name.
    V8(&'static str),
    Maven,
    Gradle,
}

impl Instrument {
    pub fn is_jacoco(self) -> bool {
        matches!(self, Instrument::Maven | Instrument::Gradle)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    /// Declared by the project.
    Shell(String),
    /// A program and its arguments, which no shell sees.
    Words(Vec<String>),
}

impl Step {
    pub fn shell(folder: &WorkPath, line: impl Into<String>, source: &str) -> Step {
        Step::new(folder, Line::Shell(line.into()), source)
    }

    pub fn new(folder: &WorkPath, line: Line, source: &str) -> Step {
        let (variables, reporter, selection, is_forced, is_partial) = Default::default();
        Step {
            folder: folder.clone(),
            line,
            source: source.to_owned(),
            variables,
            reporter,
            instrument: None,
            selection,
            is_forced,
            is_partial,
        }
    }

    /// Empty for a shell line.
    pub fn words(&self) -> &[String] {
        if let Line::Words(words) = &self.line { words } else { &[] }
    }

    /// Adds arguments to a discovered command.
    pub fn with<Word: Into<String>>(mut self, arguments: impl IntoIterator<Item = Word>) -> Step {
        if let Line::Words(words) = &mut self.line {
            words.extend(arguments.into_iter().map(Into::into));
        }
        self
    }

    /// Takes an argument out of a discovered command.
    pub fn without(mut self, argument: &str) -> Step {
        if let Line::Words(words) = &mut self.line {
            words.retain(|word| word != argument);
        }
        self
    }

    pub fn is_too_long(&self) -> bool {
        self.selection.is_empty() && self.to_string().len() > os::MAX_COMMAND_LINE
    }

    /// An error is why it cannot run here.
    pub fn command(&self, folder: &Path, environment: &Environment) -> Result<Command> {
        if !folder.is_dir() {
            return Err(Error::unavailable(format!("the folder {} does not exist", self.folder)));
        }
        let mut command = match &self.line {
            Line::Shell(line) => os::shell(line),
            Line::Words(words) => {
                let found = process::find(&words[0], environment, folder);
                let mut command = Command::new(
                    found
                        .ok_or_else(|| Error::unavailable(format!("{} is not installed, or not on PATH", words[0])))?,
                );
                command.args(&words[1..]);
                command
            }
        };
        command.current_dir(folder).env_clear().envs(environment.iter()).env("PWD", folder);
        command.envs(self.variables.iter().cloned());
        Ok(command)
    }
}

/// As a person would type it.
impl fmt::Display for Step {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |word: &str| {
            let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:,+@=".contains(&byte);
            let needs_quotes = word.is_empty() || !word.bytes().all(is_plain);
            needs_quotes.then(|| os::shell_quote(word)).flatten().unwrap_or_else(|| word.to_owned())
        };
        self.variables.iter().try_for_each(|(name, value)| write!(formatter, "{name}={} ", quoted(value)))?;
        match &self.line {
            Line::Shell(line) => formatter.write_str(line),
            Line::Words(words) => formatter
                .write_str(&words.iter().chain(&self.selection).map(|word| quoted(word)).collect::<Vec<_>>().join(" ")),
        }
    }
}

/// `path` as an argument to a program that runs in `folder`, which no program can take for an option.
pub fn path_argument(path: &WorkPath, folder: &WorkPath) -> String {
    match path.strip_folder(folder) {
        Some("") => ".".to_owned(),
        Some(inside) if inside.starts_with(['-', '@', '+']) => format!("./{inside}"),
        Some(inside) => inside.to_owned(),
        None => format!("../{}", path_argument(path, &folder.parent().unwrap_or_default())),
    }
}
