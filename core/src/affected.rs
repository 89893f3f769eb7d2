//! `get_affected_tests`: the selection as a reply.

use std::collections::BTreeSet;

use pillion_analysis::affected::{Reason, Scope, SelectedTest, Unanalyzed, unexecuted};
use pillion_analysis::coverage;
use pillion_protocol::tools::affected::{ChangeScope, GetAffectedTests};
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::{count, some_of};
use pillion_workspace::{Error, Result, WorkPath};
use serde::Serialize;

use crate::Call;
use crate::reply::{Answer, Page};

const LISTED_PATHS: usize = 20;

/// The JSON holds every test, since a script would run just what it is given. Only the text is cut.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct AffectedTests {
    tests: Vec<SelectedTest>,
    unanalyzed: Vec<WorkPath>,
    reasons: Vec<Unanalyzed>,
    changed: Vec<WorkPath>,
    unreached: Vec<String>,
    /// The changed functions that no recorded test executes.
    unexecuted: Vec<String>,
    provenance: Provenance,
    #[serde(skip)]
    page: Page<usize>,
}

pub fn get_affected_tests(call: &Call, request: GetAffectedTests) -> Result<AffectedTests> {
    let branch = request.base_branch.filter(|branch| !branch.trim().is_empty());
    let scope = match request.scope {
        Some(ChangeScope::Shallow) => Scope::Uncommitted,
        Some(ChangeScope::Deep) | None => Scope::SinceMergeBase(branch),
    };
    let folder = request.project_path.as_deref().map(|path| call.path(path)).transpose()?.unwrap_or_default();
    if !call.workspace.root.join(&folder).is_dir() {
        return Err(Error::not_found(format!(
            "{folder} is not a folder. Leave `project_path` out for the whole workspace."
        )));
    }
    let mut selection = pillion_analysis::affected::select_with(call, &scope, request.chain)?;
    selection.tests.retain(|test| test.path.is_within(&folder));
    let tests = &selection.tests;
    let render_at =
        |previous: Option<&usize>, at: &usize| render(previous.map(|at| &tests[*at]), &tests[*at], request.chain);
    let page = call.page(&request.paging, (0..tests.len()).collect(), render_at)?;
    let provenance = Provenance::new(Certainty::Approximate, selection.source())
        .limited(page.is_cut(), Completeness::Cut)
        .limited(!selection.unanalyzed.is_empty(), Completeness::MayBeIncomplete);
    Ok(AffectedTests {
        unexecuted: coverage::record(call)?
            .map(|record| unexecuted(&record, &selection.changed_functions))
            .unwrap_or_default(),
        tests: selection.tests,
        unanalyzed: selection.unanalyzed.iter().map(|change| change.path.clone()).collect(),
        reasons: selection.unanalyzed,
        changed: selection.changed,
        unreached: selection.unreached,
        provenance,
        page,
    })
}

impl Answer for AffectedTests {
    fn text(&self) -> String {
        let mut text = format!("{} {}\n", self.verdict(), self.provenance);
        if self.page.offset == 0 {
            for change in self.reasons.iter().take(LISTED_PATHS) {
                text += &format!("not analysed: {} ({})\n", change.path, change.reason);
            }
            if let Some(more) = self.reasons.len().checked_sub(LISTED_PATHS).filter(|more| *more > 0) {
                text += &format!("not analysed: {}\n", count(more, "more file"));
            }
            if !self.reasons.is_empty() {
                text += "Other tests could notice these. Run more: `run_tests` with scope `all`.\n";
            }
            if !self.unexecuted.is_empty() {
                text += &format!("no test executes: {}\n", some_of(&self.unexecuted));
            }
            if !self.unreached.is_empty() {
                text += &format!("no test is seen to reach: {}\n", some_of(&self.unreached));
            }
        }
        text + &self.page.text("test")
    }
}

impl AffectedTests {
    fn verdict(&self) -> String {
        let changed = count(self.changed.len(), "changed file");
        let whole = self.tests.iter().filter(|test| test.name.is_none()).count();
        let files =
            self.tests.iter().filter(|test| test.name.is_some()).map(|test| &test.path).collect::<BTreeSet<_>>();
        let named = format!("{} in {}", count(self.tests.len() - whole, "test"), count(files.len(), "file"));
        let selected = match (files.len(), whole) {
            _ if self.changed.is_empty() => return "no changes".to_owned(),
            (0, 0) if self.unanalyzed.is_empty() => return format!("no tests affected by {changed}"),
            (0, 0) => {
                return format!("unknown: {} of {changed} not analysed, and no test selected", self.unanalyzed.len());
            }
            (_, 0) => named,
            (0, _) => count(whole, "whole test file"),
            _ => format!("{named} and {}", count(whole, "whole file")),
        };
        match self.unanalyzed.len() {
            0 => format!("{selected} affected by {changed}"),
            unknown => format!("{selected} affected by {changed}; {unknown} not analysed"),
        }
    }
}

fn render(previous: Option<&SelectedTest>, test: &SelectedTest, tells_why: bool) -> String {
    let mut text = match &test.name {
        None => format!("{} (whole file)", test.path),
        Some(name) if previous.is_some_and(|previous| previous.path == test.path) => format!("  {name}"),
        Some(name) => format!("{}\n  {name}", test.path),
    };
    match test.why.filter(|_| tells_why) {
        Some(Reason::Executes) => return format!("{text} executes {}", test.chain.join(" → ")),
        Some(why) => text += &format!(" ({})", why.as_str()),
        None => {}
    }
    // The first step is usually the test's own declaration.
    let own = |step: &&String| {
        test.name.as_ref().is_some_and(|name| {
            step.starts_with(test.path.as_str()) && step.ends_with(name.rsplit(['.', ':']).next().unwrap_or(name))
        })
    };
    let steps: Vec<&String> =
        test.chain.iter().skip(usize::from(test.chain.first().is_some_and(|step| own(&step)))).collect();
    match steps[..] {
        [] if !test.chain.is_empty() => text += " (directly)",
        _ => steps.iter().for_each(|step| text += &format!(" → {step}")),
    }
    text
}
