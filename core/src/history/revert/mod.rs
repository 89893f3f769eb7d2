//! `revert`: goes back to a checkpoint or revision as one more transaction, and loses nobody's work on the way.

mod plan;

use pillion_journal::history::checkpoint::take;
use pillion_journal::history::{Effort, Past, Status, head};
use pillion_journal::transaction::{self, Step};
use pillion_protocol::tools::history::{Revert, RevertScope};
use pillion_workspace::words::{count, some_of};
use pillion_workspace::workspace::Writing;
use pillion_workspace::{Author, Call, Error, ErrorKind, Result, Revision, WorkPath};
use plan::Plan;
use serde::Serialize;

use super::checkpoint::{self, RevertPoints};
use crate::reply::Answer;

const ATTEMPTS: usize = 3;
const LISTED_FILES: usize = 40;
const LISTED_CONFLICTS: usize = 5;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Listed(RevertPoints),
    Reverted(Reverted),
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reverted {
    target: String,
    only: bool,
    dry_run: bool,
    previous_revision: Revision,
    revision: Revision,
    /// What to revert to in order to undo this.
    undo: Option<String>,
    files: Vec<RevertedFile>,
    /// Others' changes, which stay.
    kept: Vec<Remark>,
    /// Changes in scope that cannot be undone.
    left: Vec<Remark>,
}

#[derive(Serialize)]
struct RevertedFile {
    path: WorkPath,
    status: Status,
    unsaved: bool,
}

#[derive(Serialize)]
struct Remark {
    path: WorkPath,
    reason: String,
}

pub fn revert(call: &Call, request: Revert) -> Result<Outcome> {
    let Some(name) = request.checkpoint_id.as_deref().filter(|name| !name.trim().is_empty()) else {
        return checkpoint::revert_points(call).map(Outcome::Listed);
    };
    let mut writing = call.workspace.writing();
    if let Some(earlier) = transaction::earlier_attempt(call)? {
        let files = earlier.records.iter().map(|record| RevertedFile {
            path: record.path.clone(),
            status: record.status(),
            unsaved: record.editor.is_some(),
        });
        let (revision, previous_revision) = (earlier.revision, Revision(earlier.revision.0 - 1));
        let (target, undo, files) = (name.to_owned(), Some(previous_revision.to_string()), files.collect());
        let reverted =
            Reverted { target, only: request.only, previous_revision, revision, undo, files, ..Default::default() };
        return Ok(Outcome::Reverted(reverted));
    }
    let mut attempts = 0;
    loop {
        attempts += 1;
        match attempt(call, &mut writing, name, &request) {
            Err(error) if error.kind == ErrorKind::Stale && attempts < ATTEMPTS => drop(writing.sync()),
            outcome => return outcome.map(Outcome::Reverted),
        }
    }
}

fn attempt(call: &Call, writing: &mut Writing, name: &str, request: &Revert) -> Result<Reverted> {
    let mut past = Past::named(call, writing, name)?.ok_or_else(|| {
        let name = pillion_workspace::words::clip(name, 60);
        Error::usage(format!(
            "`{name}` is neither a checkpoint (c2) nor a revision (r7). With no id, `revert` lists them."
        ))
    })?;
    let (target, mut until) = (past.name.clone(), None);
    if request.only {
        if past.is_checkpoint || past.revision == Revision(1) {
            return Err(Error::usage("`only` takes the revision that an edit made: r8 for `r7 → r8`."));
        }
        until = Some(past.revision);
        past = Past::at(call, writing, Revision(past.revision.0 - 1))?;
    }
    let plan = Plan::make(call, writing, &past, until, request)?;
    if !plan.conflicts.is_empty() {
        return Err(Error::conflict(format!(
            "nothing reverted: others' changes overlap in {}. Settle those by hand, or name the rest in `paths`.\n{}",
            count(plan.conflicts.len(), "file"),
            plan.conflicts[..plan.conflicts.len().min(LISTED_CONFLICTS)].join("\n")
        )));
    }
    if !request.force && !plan.steps.is_empty() {
        check_consent(call, &past, &plan, request)?;
    }
    plan.steps.iter().try_for_each(|step| step.seen.check_writable(&step.path, step.after.as_ref()))?;

    let previous_revision = call.workspace.revision();
    let (mut revision, mut undo) = (previous_revision, None);
    if !request.dry_run && !plan.steps.is_empty() {
        undo = Some(take(call, writing, &format!("before reverting {target}"), Effort::Quick)?.id);
        revision = transaction::commit(call, writing, &plan.steps)?;
    }
    let file = |step: &Step| RevertedFile {
        path: step.path.clone(),
        status: Status::of(step.seen.node().is_some(), step.after.is_some()),
        unsaved: step.seen.unsaved.is_some(),
    };
    let (files, only, dry_run) = (plan.steps.iter().map(file).collect(), request.only, request.dry_run);
    Ok(Reverted { target, only, dry_run, previous_revision, revision, undo, files, kept: plan.kept, left: plan.left })
}

/// Refuses what only `force` allows.
fn check_consent(call: &Call, past: &Past, plan: &Plan, request: &Revert) -> Result<()> {
    let (now, own) = (head(past.git.as_ref()), call.caller.author());
    let is_by_moment = past.is_checkpoint || (request.scope == Some(RevertScope::All) && !request.only);
    let mut heads = plan.undone.iter().map(|transaction| &transaction.head).chain(is_by_moment.then_some(&past.head));
    let mut reasons = Vec::new();
    if let Some(then) = heads.find(|then| **then != now) {
        let [then, now] = [then, &now].map(|head| head.as_deref().map_or("no commit", |commit| &commit[..8]));
        reasons.push(format!("HEAD has moved from {then} to {now}, and git itself would stay where it is"));
    }
    if matches!(own, Author::Agent { .. }) {
        let connected: Vec<Author> = call.workspace.callers().iter().map(|caller| caller.author()).collect();
        let is_rival =
            |author: &Author| matches!(author, Author::Agent { .. }) && *author != own && connected.contains(author);
        let rivals = plan.undone.iter().filter(|transaction| is_rival(&transaction.author));
        let rivals = some_of(rivals.map(|transaction| format!("{} by {}", transaction.revision, transaction.author)));
        if !rivals.is_empty() {
            reasons.push(format!("it would undo {rivals}, still connected; `only` or `paths` can spare that"));
        }
        if !plan.saved.is_empty() {
            let saved = some_of(&plan.saved);
            reasons.push(format!("it would undo what the person saved in {saved}; `paths` can spare that"));
        }
    }
    match reasons.is_empty() {
        true => Ok(()),
        false => {
            Err(Error::refused(format!("nothing reverted: {}. To go ahead, pass `force`.", reasons.join(", and "))))
        }
    }
}

impl Answer for Outcome {
    fn text(&self) -> String {
        match self {
            Outcome::Listed(points) => points.text(),
            Outcome::Reverted(reverted) => reverted.text(),
        }
    }
}

impl Answer for Reverted {
    fn text(&self) -> String {
        let Reverted { target, previous_revision, revision, .. } = self;
        let (what, files) =
            (format!("{}{target}", if self.only { "" } else { "to " }), count(self.files.len(), "file"));
        let mut verdict = match &self.undo {
            _ if self.files.is_empty() && !self.only && *target == revision.to_string() => {
                format!("nothing to revert: {target} is the current revision. To undo it, pass `only`")
            }
            _ if self.files.is_empty() => format!("nothing to revert {what}, at {revision}"),
            Some(undo) => format!("reverted {what}: {previous_revision} → {revision}, {files}; to undo, revert {undo}"),
            None => format!("dry run at {revision}, nothing written: reverting {what} would change {files}"),
        };
        if !self.left.is_empty() {
            verdict += &format!("; incomplete, {} left", count(self.left.len(), "file"));
        }
        let mut lines = vec![verdict];
        for RevertedFile { path, status, unsaved } in self.files.iter().take(LISTED_FILES) {
            lines.push(format!("{} {path}{}", status.letter(), if *unsaved { " (in the unsaved buffer)" } else { "" }));
        }
        if self.files.len() > LISTED_FILES {
            lines.push(format!("… {} more", self.files.len() - LISTED_FILES));
        }
        for (heading, remarks) in [("left", &self.left), ("kept", &self.kept)] {
            if !remarks.is_empty() {
                let remarks = remarks.iter().map(|Remark { path, reason }| format!("{path} ({reason})"));
                lines.push(format!("{heading}: {}", some_of(remarks)));
            }
        }
        lines.join("\n")
    }
}
