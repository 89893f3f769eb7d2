//! Takes a call's operations from a draft to a checked transaction.

use pillion_analysis::diagnostics::{self, Baseline, FileChange};
use pillion_journal::WriteGuard;
use pillion_protocol::tools::edit::AfterCheck;
use pillion_workspace::content::FileContent;
use pillion_workspace::{Cause, Error, ErrorKind, Result, Revision};

use super::draft::Draft;
use super::imports::orphans;
use super::operation::Request;
use super::report::Edited;
use super::{expectation, format, leftovers};
use crate::Call;
use crate::commands::check_after_edit;

/// How often a draft is made afresh because a file changed under it.
const ATTEMPTS: usize = 5;

pub fn run(call: &Call, request: &Request) -> Result<Edited> {
    let journal = &call.services.journal;
    let (mut held, mut attempts, mut planned_at) = (None, 0, call.revision);
    loop {
        let earlier = journal.earlier_attempt(call)?;
        if !earlier.is_empty() {
            return Edited::repeated(call, &earlier);
        }
        // A server may take long over a rename, so the first draft is made while others still write.
        let mut draft = Draft::new(call);
        let total = request.operations.len();
        let planned = request.operations.iter().enumerate().try_for_each(|(index, operation)| {
            call.check_cancelled()?;
            operation.perform(&mut draft).map_err(in_edit(index, total))
        });
        if !request.dry_run && held.is_none() {
            held = Some(journal.write(call)?);
            if call.workspace.sync() != planned_at {
                planned_at = call.workspace.revision();
                continue;
            }
        }
        // A file that has changed explains a missing anchor better than the anchor does.
        match request.expected_revision {
            Some(expected) => expectation::check_revision(&mut draft, expected)?,
            None if planned.is_ok() => expectation::check_unseen(&draft)?,
            None => {}
        }
        attempts += 1;
        match planned.and_then(|()| write(&mut draft, request, held.as_ref())) {
            Err(error) if error.kind == ErrorKind::Stale && attempts < ATTEMPTS && !draft.is_current() => {
                call.workspace.sync();
            }
            Err(error) => return Err(error),
            Ok(mut edited) => {
                drop(held);
                if let Some(check) = request.check {
                    run_check(&draft, check, &mut edited);
                }
                return Ok(edited);
            }
        }
    }
}

/// Says which of several edits failed.
pub fn in_edit(index: usize, total: usize) -> impl Fn(Error) -> Error {
    move |error| match total {
        1 => error,
        _ => Error { message: format!("edit {} of {total} failed, so none was made: {error}", index + 1), ..error },
    }
}

/// `writer` is None for a dry run.
fn write(draft: &mut Draft, request: &Request, writer: Option<&WriteGuard>) -> Result<Edited> {
    let call = draft.call;
    orphans::prune(draft)?;
    if request.format {
        format::touched_lines(draft)?;
    }
    leftovers::list(draft)?;
    let (steps, changes) = (draft.steps(), text_changes(draft));
    steps.iter().try_for_each(|step| step.seen.check_writable(&step.path, step.after.as_ref()))?;
    let mut edited = Edited::of(draft, request);
    if steps.is_empty() {
        return Ok(edited);
    }
    let Some(writer) = writer else {
        edited.diagnostics = Some(diagnostics::dry_run(call, changes, &draft.renamed));
        return Ok(edited);
    };
    let baseline = Baseline::take(call, changes.clone(), &draft.renamed);
    let cause = Cause::Edit { tool: call.tool.to_owned(), summary: edited.summary(&draft.deeds) };
    let revision = writer.commit(call, cause, &steps)?;
    expectation::note_written(draft, revision);
    (edited.previous_revision, edited.revision) = (Revision(revision.0 - 1), revision);
    edited.diagnostics = Some(baseline.after_write(call, changes));
    Ok(edited)
}

/// The edit stands whatever becomes of the check, so a failure to run it is no error of the call.
fn run_check(draft: &Draft, check: AfterCheck, edited: &mut Edited) {
    let before = draft.steps().into_iter().map(|step| (step.path, step.seen.text())).collect();
    let report = match edited.dry_run {
        true => Err("it needs the edits on disk".to_owned()),
        false => check_after_edit(draft.call, check, before).map_err(|error| error.message),
    };
    match report {
        Ok(report) => edited.check = Some(report),
        Err(reason) => {
            edited.cautions.push("check not run".to_owned());
            edited.notes.push(format!("{} check not run: {reason}", check.as_str()));
        }
    }
}

fn text_changes(draft: &Draft) -> Vec<FileChange> {
    let changed = draft.changed_files().map(|(path, file)| {
        let before = draft.before(path).as_ref().and_then(FileContent::text).cloned();
        FileChange { path: path.clone(), moved_from: file.moved_from.clone(), before, after: file.text().cloned() }
    });
    changed.filter(|change| change.before.is_some() || change.after.is_some()).collect()
}
