//! Checks changes that are already written, and tells their author later: what an edit's check had no time for, and what
//! a host's own tools changed.

use std::collections::{BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use pillion_workspace::servers::Check;
use pillion_workspace::words::count;
use pillion_workspace::{Author, Error, Result, Revision, WorkPath};

use super::heard::Heard;
use super::{Delta, FileChange, Renaming, baseline, dependents};
use crate::{Analysis, AnalysisHost, index};

/// Other calls get the server between batches.
const BATCH: usize = 12;
const ATTEMPTS: usize = 3;
/// The reply after the edit's waits this long, and no later one waits.
const GRACE: Duration = Duration::from_secs(3);
/// An author may never call again.
const MAX_UNTOLD: usize = 16;
/// A check that gave up after this long was waiting for a server, which may be ready by the next attempt.
const WAITED: Duration = Duration::from_secs(1);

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
    heard: Heard,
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
    /// No reply has promised its result, so only errors and their end are news.
    is_unasked: bool,
}

pub fn check_later(analysis: &Analysis, remainder: Remainder) -> Result<()> {
    start(analysis, remainder, false)
}

/// For changes that were not made through Pillion.
pub fn check_unasked(analysis: &Analysis, changes: Vec<FileChange>) -> Result<()> {
    let (own, besides) = (Vec::from_iter(changes.iter().map(|change| change.path.clone())), Some(BTreeSet::new()));
    let mut remainder = Remainder { changes, renamed: Vec::new(), files: VecDeque::new(), besides };
    remainder.enqueue(own.into_iter().chain(analysis.host.later_checks.heard.paths(&analysis.caller.author())));
    start(analysis, remainder, true)
}

/// An author has one job, which a further change adds to.
fn start(analysis: &Analysis, remainder: Remainder, is_unasked: bool) -> Result<()> {
    let (mut jobs, author) = (analysis.host.later_checks.jobs.lock(), analysis.caller.author());
    // Its old texts would put what others have changed since on this author.
    jobs.retain(|job| job.author != author || job.is_running || !job.is_unasked || job.has_errors());
    let earlier = jobs.iter().position(|job| job.author == author && (job.is_running || job.is_unasked));
    if earlier.is_none_or(|index| !jobs[index].is_running) {
        spawn(analysis)?;
    }
    if let Some(job) = earlier.map(|index| &mut jobs[index]) {
        (job.call, job.was_awaited, job.is_running) = (analysis.id.clone(), is_unasked, true);
        job.is_unasked &= is_unasked;
        job.remainder.absorb(remainder);
        // This change may have mended what is still untold.
        job.remainder
            .enqueue(job.found.introduced.drain(..).chain(job.found.present.drain(..)).map(|error| error.path));
        return Ok(());
    }
    if let Some(oldest) = jobs.iter().position(|job| !job.is_running).filter(|_| jobs.len() >= MAX_UNTOLD) {
        jobs.remove(oldest);
    }
    let (since, call, found) = (analysis.workspace.revision(), analysis.id.clone(), Delta::default());
    jobs.push(Job {
        author,
        call,
        since,
        remainder,
        checked: 0,
        found,
        is_running: true,
        was_awaited: is_unasked,
        is_unasked,
    });
    Ok(())
}

fn spawn(analysis: &Analysis) -> Result<()> {
    let (detached, thread) = (analysis.detached(), std::thread::Builder::new().name("check".to_owned()));
    let spawned = thread.spawn(move || {
        let (checks, author) = (&detached.host.later_checks, detached.caller.author());
        if catch_unwind(AssertUnwindSafe(|| checks.work(&detached, &author))).is_err() {
            for job in checks.jobs.lock().iter_mut().filter(|job| job.author == author && job.is_running) {
                job.is_running = false;
                job.found.coverage.not_checked.push("Pillion hit a bug in the check".to_owned());
            }
            checks.ended.notify_all();
        }
    });
    spawned.map(drop).map_err(|cause| Error::io("go on checking", cause))
}

/// What a hook should say, after waiting for the author's checks until the deadline at most.
pub fn unheard(host: &AnalysisHost, author: &Author, deadline: Instant, only_errors: bool) -> Vec<String> {
    let LaterChecks { jobs, ended, heard } = &host.later_checks;
    let mut jobs = jobs.lock();
    ended.wait_while_until(&mut jobs, |jobs| jobs.iter().any(|job| job.author == *author && job.is_running), deadline);
    let is_due = |job: &Job| job.author == *author && (job.has_errors() || !only_errors && !job.is_running);
    let due = Vec::from_iter(jobs.iter().map(is_due));
    let news = jobs.iter_mut().filter(|job| is_due(job)).filter_map(|job| job.tell(heard)).collect();
    let mut due = due.into_iter();
    jobs.retain(|job| due.next() == Some(false) || job.is_running);
    news
}

/// What the reply to this call should say of the checks that earlier ones left.
pub fn news(host: &AnalysisHost, author: &Author, call: &str) -> Vec<String> {
    let (mut jobs, deadline) = (host.later_checks.jobs.lock(), Instant::now() + GRACE);
    let is_due = |job: &Job| job.author == *author && job.call != call;
    let is_awaited = |jobs: &mut Vec<Job>| jobs.iter().any(|job| is_due(job) && job.is_running && !job.was_awaited);
    host.later_checks.ended.wait_while_until(&mut jobs, is_awaited, deadline);
    let news = jobs.iter_mut().filter(|job| is_due(job)).filter_map(|job| job.tell(&host.later_checks.heard)).collect();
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
            let is_unasked = job.is_unasked;
            if batch.is_empty() && besides.is_none() {
                job.is_running = false;
                self.ended.notify_all();
                return;
            }
            drop(jobs);

            let further = besides
                .map(|besides| (dependents::of(analysis, &changes, || index::wait(analysis).ok(), None), besides));
            let (mut delta, checks) = check(analysis, &changes, &renamed, &batch, is_unasked);
            let fixed = self.heard.review(analysis, &batch, &checks);
            self.heard.subtract(author, &mut delta);
            delta.advice = super::advice::of(&changes, &delta.introduced);

            let mut jobs = self.jobs.lock();
            let Some(job) = jobs.iter_mut().find(|job| job.author == *author && job.is_running) else { return };
            job.checked += batch.len();
            // A change that came meanwhile has these files checked again.
            for errors in [&mut delta.introduced, &mut delta.present] {
                errors.retain(|error| !job.remainder.files.contains(&error.path));
            }
            job.found.absorb(delta);
            job.found.fixed.extend(fixed);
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

/// Again when a write came between the two sides of the comparison, or with `outwaits` when a server was not ready.
fn check(
    analysis: &Analysis,
    changes: &[FileChange],
    renamed: &[Renaming],
    files: &[WorkPath],
    outwaits: bool,
) -> (Delta, Vec<Check>) {
    let mut attempts = 0;
    loop {
        let (revision, began) = (analysis.workspace.sync(), Instant::now());
        let (delta, checks) = baseline::in_retrospect(analysis, changes, renamed, files);
        attempts += 1;
        let gave_up =
            began.elapsed() > WAITED && checks.iter().any(|check| !check.ran() || !check.unreached.is_empty());
        if attempts == ATTEMPTS || analysis.workspace.sync() == revision && !(outwaits && gave_up) {
            return (delta, checks);
        }
    }
}

impl Job {
    fn has_errors(&self) -> bool {
        !self.found.introduced.is_empty() || !self.found.present.is_empty()
    }

    fn tell(&mut self, heard: &Heard) -> Option<String> {
        if self.is_unasked {
            return heard.tell(&self.author, std::mem::take(&mut self.found));
        }
        let was_awaited = std::mem::replace(&mut self.was_awaited, true);
        if self.is_running && was_awaited && !self.has_errors() {
            return None;
        }
        let mut found = std::mem::take(&mut self.found);
        found.coverage.not_checked.dedup();
        let clean = if found.coverage.is_confirmed() { "no new errors" } else { "no new errors seen, partly checked," };
        let verdict = found.tally().unwrap_or_else(|| clean.to_owned());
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
        for change in later.changes {
            match self.changes.iter_mut().find(|known| known.path == change.path) {
                Some(known) => known.after = change.after,
                None => self.changes.push(change),
            }
        }
        self.renamed.extend(later.renamed);
        self.besides = later.besides.map(|_| BTreeSet::new()).or(self.besides.take());
        self.enqueue(later.files);
    }

    fn enqueue(&mut self, files: impl IntoIterator<Item = WorkPath>) {
        let mut known: BTreeSet<WorkPath> = self.files.iter().cloned().collect();
        self.files.extend(files.into_iter().filter(|path| known.insert(path.clone())));
    }
}
