//! The errors that an author was told of unasked, so that none is told twice and their end is told once.

use std::collections::VecDeque;

use parking_lot::Mutex;
use pillion_workspace::servers::Check;
use pillion_workspace::{Author, WorkPath};

use super::findings::tally;
use super::{Delta, Finding, list};
use crate::Analysis;

const MAX_KEPT: usize = 1_000;
const MAX_LISTED: usize = 8;

#[derive(Default)]
pub struct Heard(Mutex<VecDeque<(Author, Finding)>>);

impl Heard {
    pub fn paths(&self, author: &Author) -> Vec<WorkPath> {
        self.0.lock().iter().filter(|(hearer, _)| hearer == author).map(|(_, error)| error.path.clone()).collect()
    }

    /// Forgets those in `files` that `checks` no longer show, and gives the ones that are known to be fixed.
    pub fn review(&self, analysis: &Analysis, files: &[WorkPath], checks: &[Check]) -> Vec<Finding> {
        let (author, mut fixed) = (analysis.caller.author(), Vec::new());
        self.0.lock().retain(|(hearer, error)| {
            if *hearer != author || !files.contains(&error.path) {
                return true;
            }
            let own = checks.iter().filter(|check| check.ran() && check.checker == error.checker);
            let Some(found) = { own }.find_map(|check| check.found_in(&error.path)) else { return false };
            let alike = Vec::from_iter(found.iter().filter(|found| found.message == error.diagnostic.message));
            // Another error can hide it.
            fixed.extend(found.iter().all(|found| found.severity != error.diagnostic.severity).then(|| error.clone()));
            let text = analysis.view.try_read(&error.path).map(|document| document.text).unwrap_or_default();
            alike.iter().any(|found| Finding::new("", &error.path, &text, found).source == error.source)
        });
        fixed
    }

    /// Takes out of `delta` what the author has heard.
    pub fn subtract(&self, author: &Author, delta: &mut Delta) {
        let heard = self.0.lock();
        let is_same = |one: &Finding, other: &Finding| {
            one.path == other.path && one.diagnostic.message == other.diagnostic.message && one.source == other.source
        };
        let is_news = |found: &Finding| !heard.iter().any(|(hearer, error)| hearer == author && is_same(error, found));
        delta.introduced.retain(is_news);
        delta.present.retain(is_news);
    }

    /// In a few lines. None when there is nothing to tell.
    pub fn tell(&self, author: &Author, Delta { introduced, present, fixed, advice, .. }: Delta) -> Option<String> {
        let listed = |errors: &[Finding], adjective: &str, remark: &str| {
            let shown = list(&errors[..errors.len().min(MAX_LISTED)]);
            let rest = if errors.len() > MAX_LISTED { "\n… `diagnostics` lists the rest" } else { "" };
            (!errors.is_empty()).then(|| format!("{} {remark}\n{shown}{rest}", tally(errors, adjective)))
        };
        let parts = [
            listed(&introduced, "new ", "from your changes"),
            advice.filter(|_| !introduced.is_empty()),
            listed(&present, "", "after your changes, new or old"),
            // New errors can stop a compiler before it gets to the old.
            (!fixed.is_empty() && introduced.is_empty() && present.is_empty())
                .then(|| format!("fixed: {}", super::delta::places(&fixed))),
        ];
        let mut heard = self.0.lock();
        heard.extend(introduced.into_iter().chain(present).map(|error| (author.clone(), error)));
        let excess = heard.len().saturating_sub(MAX_KEPT);
        heard.drain(..excess);
        parts.into_iter().flatten().reduce(|all, part| format!("{all}\n{part}"))
    }
}
