//! What to check, and what one checker found.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Instant;

use serde::Serialize;

use crate::WorkPath;

pub struct Scope<'a> {
    /// They choose the servers. One that does not exist counts as clean.
    pub files: &'a [WorkPath],
    /// Further files, for the servers that check only what they are asked about. Called only for those.
    pub dependents: &'a (dyn Fn() -> &'a Dependents + Sync),
    /// Whether the texts that matter are saved, so that checks which read the disk mean something.
    pub is_saved: bool,
    /// Set for a dry run's baseline too, so that the same servers check before and after.
    pub is_dry_run: bool,
    /// The same files are to be checked again, so this check leaves time for that one.
    pub is_baseline: bool,
    /// When the caller began to wait.
    pub began: Instant,
}

/// The files that a change may have broken.
#[derive(Default)]
pub struct Dependents {
    /// They name something that changed.
    pub near: Vec<WorkPath>,
    /// A changed type can travel on to them. The nearest first.
    pub far: Vec<WorkPath>,
    /// Those of either kind that more than a name ties to the change.
    pub linked: BTreeSet<WorkPath>,
    /// There may be more, which takes longer to find out.
    pub is_unfinished: bool,
    /// What cannot be found out, and why.
    pub gaps: Vec<String>,
}

/// One server's findings, or those of a compiler that it runs.
#[derive(Clone, Debug)]
pub struct Check {
    /// Empty for files that have no server.
    pub checker: String,
    pub freshness: Freshness,
    /// Each file that it vouches for, with its errors and warnings.
    pub files: BTreeMap<WorkPath, Vec<Diagnostic>>,
    /// It checked its whole project, so a file that is not listed is clean or outside that project.
    pub is_project_wide: bool,
    /// It only adds to a language's main server, so it alone does not make a file checked.
    pub is_supplement: bool,
    /// The checker that finds some of the same errors, in other words. On a line that both mark, this one's stand.
    pub supersedes: Option<String>,
    /// It is a parser, and no server.
    pub is_syntax_only: bool,
    /// What it was asked about and did not get to.
    pub unreached: Vec<WorkPath>,
    /// What it cannot check, and why.
    pub gaps: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Freshness {
    /// The server showed that it had seen these texts.
    Confirmed,
    /// It published after it was sent them, then stayed quiet for a while.
    Quiet,
    /// Why not, as a clause.
    NotChecked(String),
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Diagnostic {
    /// From 1.
    pub line: usize,
    /// From 1, in UTF-16 units.
    pub column: usize,
    pub severity: Severity,
    pub code: Option<String>,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
}

impl Dependents {
    pub fn files(&self) -> impl Iterator<Item = &WorkPath> {
        self.near.iter().chain(&self.far)
    }

    pub fn only(&self, keep: impl Fn(&WorkPath) -> bool) -> Dependents {
        let kept = |paths: &[WorkPath]| paths.iter().filter(|path| keep(path)).cloned().collect();
        let linked = self.linked.iter().filter(|path| keep(path)).cloned().collect();
        Dependents { near: kept(&self.near), far: kept(&self.far), linked, ..Dependents::default() }
    }
}

impl Check {
    pub fn new(checker: impl Into<String>, freshness: Freshness) -> Check {
        Check {
            checker: checker.into(),
            freshness,
            files: BTreeMap::new(),
            is_project_wide: false,
            is_supplement: false,
            supersedes: None,
            is_syntax_only: false,
            unreached: Vec::new(),
            gaps: Vec::new(),
        }
    }

    pub fn not_checked(checker: impl Into<String>, why: impl fmt::Display) -> Check {
        Check::new(checker, Freshness::NotChecked(why.to_string()))
    }

    pub fn ran(&self) -> bool {
        !matches!(self.freshness, Freshness::NotChecked(_))
    }

    /// What it found in a file, if it looked there.
    pub fn found_in(&self, path: &WorkPath) -> Option<&[Diagnostic]> {
        self.files.get(path).map(Vec::as_slice).or(self.is_project_wide.then_some(&[]))
    }
}
