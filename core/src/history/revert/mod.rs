//! `revert`: undoes a selection of changes as one more transaction, and loses nobody's work on the way.

mod selection;
pub mod turns;

use std::collections::{BTreeMap, BTreeSet};

use super::patch;
use pillion_analysis::diagnostics::{self, Baseline, Delta};
use pillion_journal::history::comparison::{ChangedFile, authors_of};
use pillion_journal::history::{FileChange, Layer, Past, Status};
use pillion_journal::undo::{Overlap, Plan, Remark, Selection};
use pillion_journal::{FileWrite, WriteGuard};
use pillion_protocol::tools::history::{Format, Revert, RevertScope};
use pillion_workspace::content::FileContent;
use pillion_workspace::outputs::SwapKind;
use pillion_workspace::revision::TurnStep;
use pillion_workspace::words::{clip, count, first_of, some_of};
use pillion_workspace::{Author, Cause, Error, ErrorKind, Result, Revision, WorkPath};
use serde::Serialize;

use super::checkpoint::{self, RevertPoints};
use crate::Call;
use crate::reply::Answer;

pub(crate) const ATTEMPTS: usize = 3;
const LISTED_FILES: usize = 40;
const LISTED_CONFLICTS: usize = 5;
const DIFF_LINES: usize = 150;
const DIFF_BYTES: usize = 6_000;

#[derive(Serialize)]
#[serde(untagged)]
pub enum Outcome {
    Listed(RevertPoints),
    Reverted(Box<Reverted>),
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Reverted {
    target: String,
    only: bool,
    /// Set for `undo` and `redo`.
    #[serde(skip)]
    turn: Option<TurnStep>,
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
    /// Later revisions that `undo` leaves, since several agents' commands ran then.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    of_unknown_author: Vec<Revision>,
    /// Later turns of which `undo` found nothing left.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    passed_over: Vec<String>,
    /// Whose changes it takes.
    authors: Vec<Author>,
    /// Whether those are anyone but the caller.
    #[serde(skip)]
    names_authors: bool,
    diagnostics: Option<Delta>,
    /// Of a dry run.
    #[serde(skip_serializing_if = "String::is_empty")]
    diff: String,
}

#[derive(Serialize)]
struct RevertedFile {
    path: WorkPath,
    status: Status,
    unsaved: bool,
}

pub fn revert(call: &Call, request: Revert) -> Result<Outcome> {
    let names = request.checkpoint_id.iter().chain(&request.revisions).flat_map(|names| names.split([',', ' ']));
    let names: Vec<&str> = names.filter(|name| !name.is_empty()).collect();
    if names.is_empty() {
        return checkpoint::revert_points(call).map(Outcome::Listed);
    }
    let only = request.only || !request.revisions.is_empty() || names.len() > 1 || names[0].contains("..");
    let reverted = Reverted { target: clip(&names.join(", "), 200).into_owned(), only, ..Reverted::default() };
    let reverted = reverted.run(call, &request, &|past| selection::select(call, past, &request, &names, only))?;
    Ok(Outcome::Reverted(reverted.into()))
}

type Select<'a> = &'a dyn Fn(&Past) -> Result<Selection>;

impl Reverted {
    fn run(mut self, call: &Call, request: &Revert, select: Select) -> Result<Reverted> {
        let journal = &call.services.journal;
        let (writer, earlier) =
            ((!request.dry_run).then(|| journal.write(call)).transpose()?, journal.earlier_attempt(call)?);
        self.dry_run = request.dry_run;
        if !earlier.is_empty() {
            self.repeat(&earlier);
            return Ok(self);
        }
        let mut attempts = 1;
        loop {
            match self.attempt(call, writer.as_ref(), select, request) {
                Err(error) if error.kind == ErrorKind::Stale && attempts < ATTEMPTS => attempts += 1,
                outcome => return outcome.map(|()| self),
            }
        }
    }

    /// `writer` is None for a dry run.
    fn attempt(&mut self, call: &Call, writer: Option<&WriteGuard>, select: Select, request: &Revert) -> Result<()> {
        let (now, past) = (call.workspace.sync(), call.past()?);
        let selection = select(&past)?;
        let plan = Plan::make(call, &past, &selection)?;
        if !plan.overlaps.is_empty() {
            return Err(Error::conflict(format!(
                "nothing reverted: others' changes overlap in {}. Settle those by hand, or name the rest in `paths`.\n{}",
                count(plan.overlaps.len(), "file"),
                Vec::from_iter(plan.overlaps.iter().take(LISTED_CONFLICTS).map(Overlap::to_string)).join("\n")
            )));
        }
        if !request.force && !plan.steps.is_empty() {
            selection::check_consent(call, &selection, &plan)?;
        }
        let Plan { steps, undone, kept, left, .. } = plan;
        steps.iter().try_for_each(|step| step.seen.check_writable(&step.path, step.after.as_ref()))?;
        let file = |step: &FileWrite| RevertedFile {
            path: step.path.clone(),
            status: Status::of(step.seen.node().is_some(), step.after.is_some()),
            unsaved: step.seen.unsaved.is_some(),
        };
        (self.previous_revision, self.revision) = (now, now);
        (self.files, self.kept, self.left, self.authors) =
            (steps.iter().map(file).collect(), kept, left, authors_of(&undone));
        self.names_authors =
            request.scope == Some(RevertScope::All) && self.authors.iter().any(|it| *it != call.caller.author());
        if let Ok(Some(point)) = past.named(&self.target) {
            self.target = point.name;
        }
        let changes = text_changes(&steps);
        let delta = match writer {
            _ if steps.is_empty() => return Ok(()),
            Some(writer) => {
                let baseline = Baseline::take(call, changes.clone(), &[]);
                let cause = Cause::Revert { summary: format!("revert {}", self.subject()), turn: self.turn.clone() };
                self.revision = writer.commit(call, cause, &steps)?;
                self.previous_revision = Revision(self.revision.0 - 1);
                let note = format!("before reverting {}", self.target);
                let checkpoint = call.services.journal.history.checkpoint(call, self.previous_revision, &note);
                self.undo = Some(checkpoint.map_or_else(|_| self.previous_revision.to_string(), |it| it.id));
                tell_agents(call, self.revision, &undone);
                baseline.after_write(call, changes)
            }
            None => {
                self.diff = diff(call, &steps, request.format);
                diagnostics::dry_run(call, changes, &[])
            }
        };
        self.diagnostics = Some(delta).filter(is_worth_telling);
        Ok(())
    }

    /// For a call that comes again because its first reply was lost.
    fn repeat(&mut self, changes: &[FileChange]) {
        let file = |it: &FileChange| RevertedFile {
            path: it.path.clone(),
            status: it.status(),
            unsaved: it.layer == Layer::Buffer,
        };
        (self.revision, self.files) = (changes[0].entry.revision, changes.iter().map(file).collect());
        self.previous_revision = Revision(self.revision.0 - 1);
        self.undo = Some(self.previous_revision.to_string());
    }

    fn subject(&self) -> String {
        format!("{}{}", if self.only { "" } else { "to " }, self.target)
    }
}

/// An undo says nothing of files that no server checked, unless it broke their syntax.
pub(crate) fn is_worth_telling(delta: &Delta) -> bool {
    delta.coverage.has_server() || !delta.introduced.is_empty()
}

pub(crate) fn text_changes(steps: &[FileWrite]) -> Vec<diagnostics::FileChange> {
    let change = |step: &FileWrite| {
        diagnostics::FileChange::of(
            &step.path,
            step.seen.text(),
            step.after.as_ref().and_then(FileContent::text).cloned(),
        )
    };
    steps.iter().map(change).filter(|change| change.before != change.after).collect()
}

fn tell_agents(call: &Call, revision: Revision, undone: &[FileChange]) {
    let (own, mut work) = (call.caller.author(), BTreeMap::<&Author, (BTreeSet<_>, BTreeSet<_>)>::new());
    for change in undone.iter().filter(|change| change.author().is_agent() && *change.author() != own) {
        let (revisions, paths) = work.entry(change.author()).or_default();
        revisions.insert(change.entry.revision);
        paths.insert(&change.path);
    }
    for (agent, (revisions, paths)) in work {
        let (revisions, paths) = (first_of(5, revisions), some_of(paths));
        call.workspace.notify(
            agent,
            format!("{own} reverted your {revisions} in {paths}, at {revision}. Read before you edit again."),
        );
    }
}

fn diff(call: &Call, steps: &[FileWrite], format: Option<Format>) -> String {
    let file = |step: &FileWrite| {
        ChangedFile::new(&step.path, [step.seen.node(), step.after.clone()], step.seen.unsaved.is_some())
    };
    if format == Some(Format::Git) {
        let git = call.git();
        return steps.iter().map(|step| patch::exact(git.as_ref(), &file(step))).collect();
    }
    let whole: String = steps.iter().flat_map(|step| patch::readable(&file(step))).collect();
    let ends = whole.match_indices('\n').map(|(offset, _)| offset + 1).take(DIFF_LINES);
    let end = ends.take_while(|end| *end <= DIFF_BYTES).last().unwrap_or(0);
    if end == whole.len() {
        return whole;
    }
    let kept = call.workspace.keep_output(SwapKind::Diff, "a revert's dry run", &whole);
    format!("{}… {}\n", &whole[..end], kept.map_or("cut".to_owned(), |entry| format!("all of it: {}", entry.pointer())))
}

impl Answer for Outcome {
    fn text(&self) -> String {
        match self {
            Outcome::Listed(points) => points.text(),
            Outcome::Reverted(reverted) => reverted.text(),
        }
    }

    fn is_failure(&self) -> bool {
        matches!(self, Outcome::Reverted(reverted) if !reverted.left.is_empty())
    }
}

impl Reverted {
    fn text(&self) -> String {
        let Reverted { target, previous_revision, revision, .. } = self;
        let (what, files) = (self.subject(), count(self.files.len(), "file"));
        let mut verdict = match &self.undo {
            _ if self.files.is_empty() && !self.only && *target == revision.to_string() => {
                format!("nothing to revert: {target} is the current revision. To undo it, pass `only`")
            }
            _ if self.files.is_empty() && matches!(self.turn, Some(TurnStep::Undo(_))) => {
                format!("nothing of {what} can be undone. For an earlier turn, `revert` its revisions with `only`")
            }
            _ if self.files.is_empty() => format!("nothing to revert {what}, at {revision}"),
            Some(undo) if let Some(step) = &self.turn => {
                let (done, back) = match step {
                    TurnStep::Undo(_) => ("undid", "`redo` brings it back".to_owned()),
                    TurnStep::Redo(_) => ("redid", format!("to undo, revert {undo}")),
                };
                format!(
                    "{done} {}: {previous_revision} → {revision}, {files}; {back}",
                    target.trim_start_matches(turns::UNDOING)
                )
            }
            Some(undo) => format!("reverted {what}: {previous_revision} → {revision}, {files}; to undo, revert {undo}"),
            None => format!("dry run at {revision}, nothing written: reverting {what} would change {files}"),
        };
        if !self.left.is_empty() {
            verdict += &format!("; incomplete, {} left", count(self.left.len(), "file"));
        }
        if !self.of_unknown_author.is_empty() {
            verdict += &format!("; not undone, as the author is unknown: {}", first_of(5, &self.of_unknown_author));
        }
        verdict.extend(self.diagnostics.as_ref().map(|delta| format!("; {}", delta.verdict())));
        let mut lines = vec![verdict];
        for RevertedFile { path, status, unsaved } in self.files.iter().take(LISTED_FILES) {
            lines.push(format!("{} {path}{}", status.letter(), if *unsaved { " (in the unsaved buffer)" } else { "" }));
        }
        if self.files.len() > LISTED_FILES {
            lines.push(format!("… {} more", self.files.len() - LISTED_FILES));
        }
        if !self.passed_over.is_empty() {
            lines.push(format!("passed over, as nothing is left of it: {}", first_of(3, &self.passed_over)));
        }
        lines.extend(self.names_authors.then(|| format!("changes by: {}", some_of(&self.authors))));
        for (heading, remarks) in [("left", &self.left), ("kept", &self.kept)] {
            if !remarks.is_empty() {
                let remarks = remarks.iter().map(|Remark { path, reason }| format!("{path} ({reason})"));
                lines.push(format!("{heading}: {}", some_of(remarks)));
            }
        }
        lines.extend(
            self.diagnostics
                .as_ref()
                .map(Delta::text)
                .into_iter()
                .chain([self.diff.clone()])
                .filter(|text| !text.is_empty()),
        );
        lines.join("\n")
    }
}
