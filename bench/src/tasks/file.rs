//! A file of tasks, and the copy of a checkout that they run on.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use pillion_workspace::{Root, files};
use serde::Deserialize;

use super::side::bash;
use crate::Result;
use crate::scratch::Scratch;

const VERSION: u32 = 1;

/// With these, `git grep -p` and `git diff` name the enclosing function, as they do for a user who has set git up.
const GIT_ATTRIBUTES: &str = "*.go diff=golang\n*.py diff=python\n*.rs diff=rust\n*.java diff=java\n*.kt diff=kotlin\n\
    *.rb diff=ruby\n*.php diff=php\n*.cs diff=csharp\n*.c diff=cpp\n*.cc diff=cpp\n*.cpp diff=cpp\n";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TaskFile {
    version: u32,
    /// The checkout's HEAD when left out.
    commit: Option<String>,
    /// Ignored folders of the checkout that the copy needs, such as `node_modules`.
    #[serde(default)]
    installed: Vec<String>,
    #[serde(default)]
    environment: BTreeMap<String, String>,
    #[serde(rename = "task")]
    pub tasks: Vec<Task>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    pub name: String,
    /// All that either side knows at the start.
    pub ask: String,
    /// A command that makes the situation, and is not counted.
    pub setup: Option<String>,
    /// Texts that each side's replies must hold.
    #[serde(default)]
    pub facts: Vec<String>,
    /// A command that must succeed after each side.
    pub verify: Option<String>,
    pub shell: Vec<String>,
    /// Each `TOOL JSON`. `<<PATTERN>>` stands for the first group of that pattern's last match in the earlier replies.
    pub pillion: Vec<String>,
}

impl TaskFile {
    pub fn read(path: &Path) -> Result<TaskFile> {
        let fault = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
        let text = fs::read_to_string(path).map_err(|cause| fault(&cause))?;
        let file: TaskFile = toml::from_str(text.trim_start_matches('\u{FEFF}')).map_err(|cause| fault(&cause))?;
        if file.version != VERSION {
            return Err(fault(&format!("this Pillion reads version {VERSION}, not {}.", file.version)).into());
        }
        let is_unchecked = |task: &&Task| task.facts.is_empty() && task.verify.is_none();
        let is_one_sided = |task: &&Task| task.shell.is_empty() || task.pillion.is_empty();
        match file.tasks.iter().find(|task| is_unchecked(task) || is_one_sided(task)) {
            Some(Task { name, .. }) => {
                Err(fault(&format!("`{name}` needs steps in `shell` and `pillion`, and `facts` or `verify`.")).into())
            }
            None => Ok(file),
        }
    }

    /// A clone with the checkout's history, at the file's commit.
    pub fn copy_of(&self, checkout: &Path) -> Result<Scratch> {
        let mut scratch = Scratch::empty()?;
        scratch.variables = self.environment.clone().into_iter().collect();
        let (source, commit) = (checkout.to_string_lossy(), self.commit.as_deref().unwrap_or("HEAD"));
        let wanted = format!("{commit}^{{commit}}");
        let commit = scratch
            .run("git", &["-C", &source, "rev-parse", "--verify", "--end-of-options", &wanted])
            .map_err(|_| format!("{source} has no commit {commit}. Give `-C` a clone that has it."))?;
        scratch.run("git", &["clone", "--quiet", "--no-checkout", "--", &source, "."])?;
        scratch.initialize_git()?;
        scratch.run("git", &["checkout", "--quiet", "--detach", commit.trim()])?;
        scratch.run("git", &["remote", "remove", "origin"])?;
        name_functions_in_git(&scratch)?;
        let root = Root::new(&scratch.root)?;
        scratch.files = files::list(&root);
        for folder in &self.installed {
            let (from, to) = (checkout.join(folder), root.join(&root.resolve(folder)?));
            if !from.is_dir() {
                return Err(format!("{source} has no {folder}. Install the project's dependencies there.").into());
            }
            scratch.run("cp", &["-RPp", &dunce::canonicalize(from)?.to_string_lossy(), &to.to_string_lossy()])?;
        }
        Ok(scratch)
    }

    /// Takes back what the last side did, and makes the task's situation.
    pub fn reset(&self, scratch: &Scratch, commit: &str, task: &Task) -> Result<()> {
        scratch.run("git", &["reset", "--quiet", "--hard", commit])?;
        let kept = self.installed.iter().flat_map(|folder| ["--exclude", folder]);
        scratch.run("git", &["clean", "--quiet", "--force", "-d"].into_iter().chain(kept).collect::<Vec<_>>())?;
        match task.setup.as_deref().map(|setup| bash(scratch, setup)).transpose()? {
            Some((output, false)) => Err(format!("the `setup` of `{}` failed: {output}", task.name).into()),
            _ => Ok(()),
        }
    }
}

pub fn name_functions_in_git(scratch: &Scratch) -> Result<()> {
    let folder = scratch.root.join(".git/info");
    fs::create_dir_all(&folder)?;
    Ok(fs::write(folder.join("attributes"), GIT_ATTRIBUTES)?)
}
