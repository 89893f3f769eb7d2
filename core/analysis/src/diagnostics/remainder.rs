//! Goes on with the files that an edit's check had no time for, and tells its author in a later reply.

use std::collections::{BTreeSet, VecDeque};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use pillion_workspace::words::count;
use pillion_workspace::{Author, Error, Result, Revision, WorkPath};

use super::{Delta, FileChange, Renaming, baseline, dependents};
use crate::{Analysis, AnalysisHost, index};

/// Other calls get the server between batches.
const BATCH: usize = 12;
const ATTEMPTS: usize = 3;
/// The reply after the edit's waits this long, and no later one waits.
const GRACE: Duration = Duration::from_secs(3);
/// An author may never call again.
const MAX_UNTOLD: usize = 16;

/// What is left of a check.
pub struct Remainder {
    pub changes: Vec<FileChange>,
    pub renamed: Vec<Renaming>,
    pub files: VecDeque<WorkPath>,
    /// The files that were checked, while it is not known yet which others depend on the changes.
    pub besides: Option<BTreeSet<WorkPath>>,
}

#[derive(Default)]
pub(crate) struct LaterChecks {
    jobs: Mutex<Vec<Job>>,
    ended: Condvar,
}

struct Job {
    author: Author,
    /// The call that began it, or last added to it.
    call: String,
    since: Revision,
    remainder: Remainder,
    checked: usize,
    /// What the author has not been told yet.
    found: Delta,
    is_running: bool,
    was_awaited: bool,
}

/// An author has one job, which a further edit adds to.
pub fn check_later(analysis: &Analysis, remainder: Remainder) -> Result<()> {
    let (mut jobs, author) = (analysis.host.later_checks.jobs.lock(), analysis.caller.author());
    if let Some(job) = jobs.iter_mut().find(|job| job.author == author && job.is_running) {
        (job.call, job.was_awaited) = (analysis.id.clone(), false);
        job.remainder.absorb(remainder);
        return Ok(());
    }
    let (detached, owner) = (analysis.detached(), author.clone());
    let thread = std::thread::Builder::new().name("check".to_owned());
    thread
        .spawn(move || detached.host.later_checks.work(&detached, &owner))
        .map_err(|cause| Error::io("go on checking", cause))?;
    if let Some(oldest) = jobs.iter().position(|job| !job.is_running).filter(|_| jobs.len() >= MAX_UNTOLD) {
        jobs.remove(oldest);
    }
    let (since, call, found) = (analysis.workspace.revision(), analysis.id.clone(), Delta::default());
    jobs.push(Job { author, call, since, remainder, checked: 0, found, is_running: true, was_awaited: false });
    Ok(())
}

/// What the reply to this call should say of the checks that earlier ones left.
pub fn news(host: &AnalysisHost, author: &Author, call: &str) -> Vec<String> {
    let (mut jobs, deadline) = (host.later_checks.jobs.lock(), Instant::now() + GRACE);
    let is_due = |job: &Job| job.author == *author && job.call != call;
    let is_awaited = |jobs: &mut Vec<Job>| jobs.iter().any(|job| is_due(job) && job.is_running && !job.was_awaited);
    host.later_checks.ended.wait_while_until(&mut jobs, is_awaited, deadline);
    let news = jobs.iter_mut().filter(|job| is_due(job)).filter_map(Job::tell).collect();
    jobs.retain(|job| job.is_running || !is_due(job));
    news
}

impl LaterChecks {
    fn work(&self, analysis: &Analysis, author: &Author) {
        loop {
            let mut jobs = self.jobs.lock();
            let Some(job) = jobs.iter_mut().find(|job| job.author == *author && job.is_running) else { return };
            let (changes, renamed) = (job.remainder.changes.clone(), job.remainder.renamed.clone());
            let (besides, files) = (job.remainder.besides.take(), &mut job.remainder.files);
            let batch: Vec<WorkPath> = files.drain(..files.len().min(BATCH)).collect();
            if batch.is_empty() && besides.is_none() {
                job.is_running = false;
                self.ended.notify_all();
                return;
            }
            drop(jobs);

            let further = besides
                .map(|besides| (dependents::of(analysis, &changes, || index::wait(analysis).ok(), None), besides));
            let delta = check(analysis, changes, &renamed, &batch);

            let mut jobs = self.jobs.lock();
            let Some(job) = jobs.iter_mut().find(|job| job.author == *author && job.is_running) else { return };
            job.checked += batch.len();
            job.found.absorb(delta);
            if let Some((dependents, besides)) = further {
                let is_due = |path: &&WorkPath| !besides.contains(*path) && !batch.contains(path);
                job.remainder.enqueue(dependents.files().filter(is_due).cloned());
                job.found.coverage.not_checked.extend(dependents.gaps);
                let lacks_index = dependents.is_unfinished.then(|| "the index could not be built".to_owned());
                job.found.coverage.not_checked.extend(lacks_index);
            }
        }
    }
}

/// Again when a write came between the two sides of the comparison.
fn check(analysis: &Analysis, changes: Vec<FileChange>, renamed: &[Renaming], files: &[WorkPath]) -> Delta {
    let mut attempts = 0;
    loop {
        let revision = analysis.workspace.sync();
        let delta = baseline::in_retrospect(analysis, &changes, renamed, files);
        attempts += 1;
        if attempts == ATTEMPTS || analysis.workspace.sync() == revision {
            return delta;
        }
    }
}

impl Job {
    fn tell(&mut self) -> Option<String> {
        let was_awaited = std::mem::replace(&mut self.was_awaited, true);
        let has_errors = !self.found.introduced.is_empty() || !self.found.present.is_empty();
        if self.is_running && was_awaited && !has_errors {
            return None;
        }
        let mut found = std::mem::take(&mut self.found);
        found.coverage.not_checked.dedup();
        let verdict = found.tally().unwrap_or_else(|| "no new errors".to_owned());
        let left = if self.is_running { "; the check goes on" } else { "" };
        let files = count(std::mem::take(&mut self.checked), "more file");
        let details = found.text();
        let heading = format!("the edit {} has {verdict} in {files}{left}", self.since);
        Some(if details.is_empty() { heading } else { format!("{heading}\n{details}") })
    }
}

impl Remainder {
    /// A file's earliest text stays the one to compare with.
    fn absorb(&mut self, later: Remainder) {
        let known: BTreeSet<WorkPath> = self.changes.iter().map(|change| change.path.clone()).collect();
        self.changes.extend(later.changes.into_iter().filter(|change| !known.contains(&change.path)));
        self.renamed.extend(later.renamed);
        self.besides = later.besides.map(|_| BTreeSet::new()).or(self.besides.take());
        self.enqueue(later.files);
    }

    fn enqueue(&mut self, files: impl IntoIterator<Item = WorkPath>) {
        let known: BTreeSet<WorkPath> = self.files.iter().cloned().collect();
        self.files.extend(files.into_iter().filter(|path| !known.contains(path)));
    }
}
