//! `record`: runs the tests that have no current record of their coverage, under their runners' instruments.

use std::collections::BTreeSet;

use pillion_analysis::affected::{self, SelectedTest};
use pillion_analysis::coverage;
use pillion_protocol::tools::validate::{CheckKind, Record, Running};
use pillion_runner::filter::{ChosenBy, steps_for_tests};
use pillion_runner::instrument::jacoco;
use pillion_runner::plan::Plan;
use pillion_runner::report::{Report, RunState, Verdict, list};
use pillion_runner::step::{Instrument, Step};
use pillion_workspace::words::count;
use pillion_workspace::{Digest, Error, Result};
use serde::Serialize;

use super::check::{carry_out, existing};
use super::choosing;
use crate::Call;
use crate::reply::Answer;

const TIMEOUT_SECONDS: u64 = 24 * 60 * 60;

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Recorded {
    /// By this call.
    recorded: usize,
    total: usize,
    /// What would have to be installed first.
    needs: Option<String>,
    notes: Vec<String>,
    run: Option<Report>,
}

pub fn record(call: &Call, Record { path, shard, install, running }: Record) -> Result<Recorded> {
    let mut all = choosing::under(call, &existing(call, path.as_deref().unwrap_or_default())?)?;
    if all.is_empty() {
        return Err(Error::not_found(
            "there is no test to record. `run_tests` with scope all runs those that Pillion does not recognise.",
        ));
    }
    if let Some((index, shards)) = shard.as_deref().map(parse_shard).transpose()? {
        // A shard holds whole files, whichever machine works it out.
        all.retain(|test| {
            u64::from_le_bytes(std::array::from_fn(|byte| Digest::of(test.path.as_str().as_bytes()).0[byte])) % shards
                == index - 1
        });
    }
    let whole = choosing::as_whole_files(all.clone());
    let is_jvm =
        |test: &SelectedTest| pillion_runner::discovery::family_of(&test.path) == Some(pillion_syntax::Family::Jvm);
    let units = whole.iter().filter(|test| !is_jvm(test)).chain(all.iter().filter(|test| is_jvm(test)));
    let due = choosing::as_whole_files(affected::unrecorded(call, units.cloned().collect())?);
    let files = BTreeSet::from_iter(due.iter().map(|test| &test.path));
    let expected = due.iter().filter(|test| test.name.is_some()).count()
        + all.iter().filter(|test| !choosing::needs_names(&test.path) && files.contains(&test.path)).count();
    // With nothing to leave out, a command needs no list of names.
    let unnamed = |test: &SelectedTest| match choosing::needs_names(&test.path)
        && due.len() == whole.len()
        && path.is_none()
        && shard.is_none()
    {
        true => SelectedTest { unit: test.unit.clone(), ..SelectedTest::new(test.path.clone(), None) },
        false => test.clone(),
    };
    let filtered =
        steps_for_tests(call, Vec::from_iter(BTreeSet::from_iter(due.iter().map(unnamed))), ChosenBy::Changes)?;
    let (steps, untraced): (Vec<Step>, Vec<Step>) =
        filtered.steps.into_iter().partition(|step| step.instrument.is_some());

    let mut reply = Recorded::default();
    let without = |what: String| format!("no instrument fits {what}, so the graph goes on choosing there");
    reply.notes.extend(
        (!untraced.is_empty()).then(|| without(list(&Vec::from_iter(untraced.iter().map(|it| format!("`{it}`")))))),
    );
    reply.notes.extend((!filtered.without_runner.is_empty()).then(|| without(list(&filtered.without_runner))));
    if let Some(step) = steps.iter().find(|step| step.instrument.is_some_and(Instrument::is_jacoco)) {
        match jacoco::missing(call) {
            Some(_) if install => jacoco::install(call, step)?,
            Some(what) => return Ok(Recorded { needs: Some(what), ..reply }),
            None => {}
        }
        reply.notes.push("JVM tests are recorded a class at a time".to_owned());
    }
    if !steps.is_empty() {
        let tests =
            due.into_iter().filter(|test| !filtered.left_out.iter().any(|other| other.path == test.path)).collect();
        let plan = Plan {
            title: "recording".to_owned(),
            tests,
            recording: Some(expected),
            is_selection: true,
            ..Plan::check(CheckKind::Tests, steps)
        };
        let running = Running { timeout_seconds: running.timeout_seconds.or(Some(TIMEOUT_SECONDS)), ..running };
        let report = carry_out(call, plan, &running, false)?;
        (reply.recorded, reply.run) = (report.recorded, Some(Report { tests: Vec::new(), ..report }));
    }
    Ok(Recorded { total: coverage::record(call)?.map_or(0, |record| record.test_count()), ..reply })
}

fn parse_shard(text: &str) -> Result<(u64, u64)> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
    let wrong = || Error::usage("`shard` is written as 2/4, for the second of four.");
    numbers.filter(|(index, count)| (1..=*count).contains(index)).ok_or_else(wrong)
}

impl Recorded {
    fn is_interrupted(&self) -> bool {
        let mut runs = self.run.iter().flat_map(|report| &report.runs);
        runs.any(|run| matches!(run.state, RunState::Cancelled | RunState::TimedOut))
    }
}

impl Answer for Recorded {
    fn text(&self) -> String {
        let (recorded, total) = (count(self.recorded, "test"), count(self.total, "test"));
        let verdict = match &self.run {
            _ if let Some(what) = &self.needs => {
                return format!(
                    "nothing recorded: {what} is needed. With `install`, it goes into Pillion's state folder."
                );
            }
            Some(report) if report.verdict == Verdict::Running => return report.text(),
            _ if self.is_interrupted() => {
                format!("recorded {recorded} before it was interrupted; `record` goes on from there")
            }
            None if self.total > 0 => format!("nothing to record: the record of {total} is current"),
            _ if self.recorded == 0 => "nothing recorded".to_owned(),
            _ if self.recorded == self.total => format!("recorded {recorded}"),
            _ => format!("recorded {recorded}; the record has {total}"),
        };
        let run = self.run.as_ref().map(Report::text);
        Vec::from_iter([verdict].into_iter().chain(self.notes.iter().cloned()).chain(run)).join("\n")
    }

    fn is_failure(&self) -> bool {
        let is_running = self.run.as_ref().is_some_and(|report| report.verdict == Verdict::Running);
        let has_failed = self.run.as_ref().is_some_and(Report::is_failure);
        self.needs.is_some()
            || self.is_interrupted()
            || !is_running
                && self.recorded == 0
                && (self.total == 0 && (self.run.is_some() || !self.notes.is_empty()) || has_failed)
    }
}
