//! `job_status` and `job_output`.

use pillion_protocol::tools::validate::{JobOutput, JobStatus};
use pillion_runner::job;
use pillion_runner::report::{Report, Verdict};
use pillion_workspace::words::{clip, count};
use pillion_workspace::{Error, Result};
use serde::Serialize;

use crate::Call;
use crate::reply::{Answer, Page};

const LINES_WHILE_RUNNING: usize = 40;
const LINE_BYTES: usize = 2000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Output {
    job: String,
    verdict: Verdict,
    #[serde(skip)]
    headline: String,
    /// How many lines come before those asked for.
    skipped: usize,
    #[serde(flatten)]
    page: Page<String>,
}

pub fn job_status(call: &Call, request: JobStatus) -> Result<Report> {
    call.services.jobs.status(call, &request.id, job::duration_of(call, request.wait), request.cancel)
}

pub fn job_output(call: &Call, request: JobOutput) -> Result<Output> {
    let (report, output) = call.services.jobs.output(call, &request.id)?;
    let (job, headline) = (report.job.clone().unwrap_or_default(), report.headline());
    let output = output
        .ok_or_else(|| Error::not_found(format!("{job} has no log, or no longer ({headline}). Run it again.")))?;
    let total = output.lines().count();
    let tail = request.tail.or((report.verdict == Verdict::Running).then_some(LINES_WHILE_RUNNING));
    let skipped = tail.map_or(0, |tail| total.saturating_sub(tail));
    let lines = output.lines().skip(skipped).map(|line| clip(line, LINE_BYTES).into_owned()).collect();
    let page = call.page(&request.paging, lines, |_, line| line.clone())?;
    Ok(Output { job, verdict: report.verdict, headline, skipped, page })
}

impl Answer for Output {
    fn text(&self) -> String {
        let (first, total) = (self.skipped + self.page.offset + 1, self.skipped + self.page.total);
        let lines = match self.page.items.len() {
            shown if shown == total || shown == 0 => count(shown, "line"),
            shown => format!("lines {first}-{} of {total}", first + shown - 1),
        };
        format!("{} · {} · {lines}\n{}", self.headline, self.job, self.page.text("line"))
    }
}

impl Answer for Report {
    fn text(&self) -> String {
        Report::text(self)
    }

    fn is_failure(&self) -> bool {
        Report::is_failure(self)
    }
}
