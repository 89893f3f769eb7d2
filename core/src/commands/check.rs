//! `check`, and the checks that `apply` runs after an edit.

use pillion_analysis::affected::Scope;
use pillion_protocol::tools::edit::AfterCheck;
use pillion_protocol::tools::validate::{Check, CheckKind, Running};
use pillion_runner::discovery::stand_in_for;
use pillion_runner::plan::{Plan, steps_for};
use pillion_runner::report::{Report, Verdict, list};
use pillion_workspace::text::diff::hunks;
use pillion_workspace::{Result, Text, WorkPath};

use super::run_tests;
use crate::Call;

const ALL_KINDS: [CheckKind; 5] =
    [CheckKind::Build, CheckKind::Typecheck, CheckKind::Tests, CheckKind::Lint, CheckKind::Codegen];

/// `before` holds the old text of each file that the edit touched. The caller must not hold the right to write.
pub fn check_after_edit(call: &Call, check: AfterCheck, before: Vec<(WorkPath, Option<Text>)>) -> Result<Report> {
    let running = Running { wait: None, timeout_seconds: None };
    let kind = match check {
        AfterCheck::Build => CheckKind::Build,
        AfterCheck::Typecheck => CheckKind::Typecheck,
        AfterCheck::Tests => CheckKind::Tests,
        AfterCheck::Impact => return run_tests::run_affected(call, &Scope::Texts(before), &running),
        AfterCheck::Lint => {
            let lines = before.iter().flat_map(|(path, old)| {
                let new = call.workspace.try_read(path).map(|document| document.text).unwrap_or_default();
                hunks(&old.clone().unwrap_or_default(), &new)
                    .into_iter()
                    .map(|hunk| (path.clone(), hunk.new.start + 1..hunk.new.end + 1))
            });
            let plan = Plan::check(CheckKind::Lint, steps_for(call, CheckKind::Lint, &WorkPath::default())?);
            if !plan.steps.is_empty() {
                let title = "lint of the edited lines".to_owned();
                return carry_out(call, Plan { title, lines: Some(lines.collect()), ..plan }, &running, false);
            }
            CheckKind::Lint
        }
    };
    run_check(call, Some(kind), &WorkPath::default(), &running, false)
}

pub fn check(call: &Call, request: Check) -> Result<Report> {
    // Go's way to say a folder.
    let target = request.target.as_deref().unwrap_or_default().trim().trim_end_matches("...");
    run_check(call, request.kind, &existing(call, target)?, &request.running, request.dry_run)
}

pub fn run_check(
    call: &Call,
    kind: Option<CheckKind>,
    target: &WorkPath,
    running: &Running,
    is_dry: bool,
) -> Result<Report> {
    let wanted = kind.unwrap_or(CheckKind::Build);
    let mut plan = Plan::check(wanted, steps_for(call, wanted, target)?);
    if kind.is_none() && plan.steps.is_empty() {
        plan = Plan::check(CheckKind::Typecheck, steps_for(call, CheckKind::Typecheck, target)?);
    }
    for step in plan.steps.iter_mut().filter(|_| wanted == CheckKind::Tests) {
        if let Some(runner) = stand_in_for(call, step) {
            plan.gaps.push(format!("{} is not installed, so of `{step}` only the runner ran", step.words()[0]));
            *step = runner;
        }
    }
    if !plan.steps.is_empty() {
        return carry_out(call, Plan { covers_changes: target.is_root(), ..plan }, running, is_dry);
    }
    let others: Vec<&str> = available(call, target)?.iter().map(|(kind, _)| kind.as_str()).collect();
    let (kind, place) = (wanted.as_str(), if target.is_root() { String::new() } else { format!(" for {target}") });
    let others = if others.is_empty() { String::new() } else { format!(" It has {}.", list(&others)) };
    let reason = format!(
        "no {kind} command is declared or in a manifest{place}.{others} Add one with `declare_command` and kind {kind}."
    );
    Ok(Report::unavailable(&Plan::check(wanted, Vec::new()), reason))
}

/// The plans of the kinds that have a command.
pub fn available(call: &Call, target: &WorkPath) -> Result<Vec<(CheckKind, Plan)>> {
    let plans = ALL_KINDS.into_iter().map(|kind| Ok((kind, Plan::check(kind, steps_for(call, kind, target)?))));
    plans.filter(|plan| !matches!(plan, Ok((_, plan)) if plan.steps.is_empty())).collect()
}

pub fn carry_out(call: &Call, plan: Plan, running: &Running, is_dry: bool) -> Result<Report> {
    if is_dry {
        return Ok(Report::of(&plan, Verdict::DryRun));
    }
    if call.caller.author().is_agent() {
        call.services.journal.save_before_run();
    }
    call.services.jobs.run(call, plan, running)
}

/// A file or folder that is on disk, where commands can see it.
pub fn existing(call: &Call, path: &str) -> Result<WorkPath> {
    let path = call.path(path)?;
    if call.workspace.root.join(&path).exists() { Ok(path) } else { Err(call.missing(&path)) }
}
