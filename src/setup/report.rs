//! What a set-up command did or found: a line for each step, and the same as JSON.

use std::path::{Path, PathBuf};

use console::{Color, style};
use pillion_os::Environment;
use pillion_protocol::wire::{Outcome, Reply};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Ok,
    Added,
    Updated,
    Removed,
    Unchanged,
    Kept,
    Planned,
    Skipped,
    Warning,
    Failed,
}

#[derive(Serialize)]
pub struct Step {
    pub subject: String,
    pub status: Status,
    #[serde(serialize_with = "as_text")]
    pub path: Option<PathBuf>,
    pub message: String,
    pub remedy: Option<String>,
}

pub struct Report {
    root: PathBuf,
    home: Option<PathBuf>,
    pub steps: Vec<Step>,
}

impl Report {
    pub fn new(root: &Path, environment: &Environment) -> Report {
        Report { root: root.to_owned(), home: environment.home(), steps: Vec::new() }
    }

    pub fn add(&mut self, subject: &str, status: Status, message: impl ToString) -> &mut Step {
        let step = Step { subject: subject.to_owned(), status, path: None, message: message.to_string(), remedy: None };
        self.steps.push_mut(step)
    }

    /// Relative to the root, or else to the home folder.
    pub fn show(&self, path: &Path) -> String {
        let in_root = path.strip_prefix(&self.root).ok().map(Path::to_owned);
        let in_home = || Some(Path::new("~").join(path.strip_prefix(self.home.as_ref()?).ok()?));
        in_root.or_else(in_home).unwrap_or_else(|| path.to_owned()).display().to_string()
    }

    pub fn count(&self, status: Status) -> usize {
        self.steps.iter().filter(|step| step.status == status).count()
    }

    /// The verdict, the steps, then `closing`. `data` holds the command's own fields.
    pub fn into_reply(self, verdict: &str, closing: &str, mut data: Value) -> Reply {
        let width = self.steps.iter().map(|step| step.subject.len()).max().unwrap_or_default();
        let mut text = style(verdict).bold().to_string();
        for Step { subject, status, path, message, remedy } in &self.steps {
            let parts = path.iter().map(|path| self.show(path)).chain([message.clone()]);
            let detail = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ");
            text += &format!("\n{} {subject:width$}  {detail}", status.label());
            text.extend(remedy.iter().map(|remedy| format!("\n{:LABEL_WIDTH$} {:width$}  → {remedy}", "", "")));
        }
        if !closing.is_empty() {
            text += &format!("\n\n{}", closing.trim_end());
        }
        let is_ok = self.count(Status::Failed) == 0;
        (data["ok"], data["root"], data["steps"]) =
            (is_ok.into(), json!(self.root.to_string_lossy()), json!(self.steps));
        Reply { text, data, outcome: if is_ok { Outcome::Success } else { Outcome::Failure } }
    }
}

impl Step {
    pub fn at(&mut self, path: &Path) -> &mut Step {
        self.path = Some(path.to_owned());
        self
    }

    pub fn remedy(&mut self, remedy: impl ToString) {
        self.remedy = Some(remedy.to_string());
    }
}

const LABEL_WIDTH: usize = "unchanged".len();

impl Status {
    fn label(self) -> String {
        let word = style(format!("{:LABEL_WIDTH$}", format!("{self:?}").to_lowercase()));
        match self {
            Status::Ok | Status::Added | Status::Updated | Status::Removed => word.fg(Color::Green),
            Status::Unchanged | Status::Planned => word.dim(),
            Status::Kept | Status::Skipped | Status::Warning => word.fg(Color::Yellow),
            Status::Failed => word.fg(Color::Red).bold(),
        }
        .to_string()
    }
}

/// Serde refuses a path that is not UTF-8.
fn as_text<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}

/// The message of a reply that failed.
pub fn reason(reply: &Reply) -> &str {
    reply.data["error"]["message"].as_str().unwrap_or(&reply.text)
}
