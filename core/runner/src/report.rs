//! What a job found, and how a reply says it.

use pillion_workspace::WorkPath;
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::{clip, count};
use serde::{Deserialize, Serialize};

use crate::output::Counts;
use crate::plan::Plan;
use crate::step::Step;

/// How many failures a reply spells out.
pub const SHOWN_FAILURES: usize = 10;
const SHOWN_COMMANDS: usize = 3;
const COMMAND_BYTES: usize = 110;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Report {
    pub verdict: Verdict,
    pub title: String,
    /// Why, where the runs do not say it.
    pub reason: Option<String>,
    pub job: Option<String>,
    pub seconds: f64,
    /// None unless a test runner was recognised.
    pub counts: Option<Counts>,
    pub runs: Vec<Run>,
    /// The swap entry that holds the output.
    pub log: Option<String>,
    /// Files whose text in an editor is not what the commands read.
    pub unsaved: Vec<WorkPath>,
    /// For a check, the sources changed since it began; for another command, the files changed while it ran.
    pub changed: Vec<WorkPath>,
    /// What the verdict does not cover.
    pub gaps: Vec<String>,
    pub is_selection: bool,
    pub has_effects: bool,
    /// The call started nothing: it got the result of the same call made earlier.
    pub is_earlier_result: bool,
    /// Nothing ran because nothing needed to, which is neither a pass nor a failure.
    pub is_needless: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    #[serde(rename = "passed")]
    Passed,
    #[serde(rename = "failed")]
    Failed,
    #[serde(rename = "unavailable")]
    Unavailable,
    #[default]
    #[serde(rename = "running")]
    Running,
    #[serde(rename = "timed out")]
    TimedOut,
    #[serde(rename = "dry run")]
    DryRun,
}

/// One command of a job.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Run {
    pub command: String,
    pub folder: WorkPath,
    pub source: String,
    pub state: RunState,
    pub exit_code: Option<i32>,
    pub counts: Option<Counts>,
    /// The first few of `failure_count`.
    pub failures: Vec<Failure>,
    pub failure_count: usize,
    /// The end of the output, where nothing else explains it; or why it could not start.
    pub excerpt: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum RunState {
    #[default]
    NotStarted,
    Running,
    Passed,
    Failed,
    Unavailable,
    TimedOut,
    Cancelled,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    /// None for a compiler's or linter's error.
    pub test: Option<String>,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub message: String,
}

impl Report {
    /// Before anything has run.
    pub fn of(plan: &Plan, verdict: Verdict) -> Report {
        let run = |step: &Step| Run {
            command: step.to_string(),
            folder: step.folder.clone(),
            source: step.source.clone(),
            ..Run::default()
        };
        Report {
            verdict,
            title: plan.title.clone(),
            runs: plan.steps.iter().map(run).collect(),
            gaps: plan.gaps.clone(),
            is_selection: plan.is_selection,
            has_effects: plan.has_effects,
            ..Report::default()
        }
    }

    pub fn unavailable(plan: &Plan, reason: impl Into<String>) -> Report {
        Report { reason: Some(reason.into()), ..Report::of(plan, Verdict::Unavailable) }
    }

    pub fn total_counts(&self) -> Option<Counts> {
        self.runs.iter().filter_map(|run| run.counts).reduce(|a, b| a + b)
    }

    /// The verdict and what it rests on, in a few words.
    pub fn headline(&self) -> String {
        let verdict = serde_json::to_value(self.verdict).unwrap_or_default();
        let mut facts = Vec::from_iter(self.reason.clone());
        let errors: usize = self
            .runs
            .iter()
            .filter(|run| run.failures.iter().all(|failure| failure.test.is_none()))
            .map(|run| run.failure_count)
            .sum();
        facts.extend(
            self.counts
                .filter(|counts| !counts.is_zero() || counts.skipped > 0)
                .map(|counts| describe(counts, self.verdict)),
        );
        facts.extend((errors > 0).then(|| count(errors, "error")));
        if facts.is_empty() || self.verdict == Verdict::DryRun {
            facts.insert(0, self.title.clone());
        }
        format!("{}: {}", verdict.as_str().unwrap_or_default(), facts.join(", "))
    }

    fn caveats(&self) -> Vec<String> {
        let mut caveats = self.gaps.clone();
        if !self.unsaved.is_empty() {
            caveats.push(format!("unsaved, so not seen: {}", list(&self.unsaved)));
        }
        if !self.changed.is_empty() && !self.has_effects {
            caveats.push(format!("changed since it began: {}", list(&self.changed)));
        }
        caveats
    }

    fn first_line(&self) -> String {
        let mut parts = vec![self.headline()];
        if let Some(job) = self.job.as_ref().filter(|_| self.verdict == Verdict::Running) {
            parts.push(format!("job {job}; call again to join it"));
        }
        if let Some(job) = self.job.as_ref().filter(|_| self.is_earlier_result) {
            parts.push(format!("the result of {job}, started earlier"));
        }
        let caveats = self.caveats();
        parts.extend(caveats.iter().cloned());
        if self.job.is_none() {
            return parts.join(" · ");
        }
        if self.has_effects && !self.changed.is_empty() {
            parts.push(format!("changed {}", list(&self.changed)));
        }
        // The names of the tests that failed say what ran, and the log has the command.
        let names_tests = self.verdict == Verdict::Failed
            && self.runs.iter().flat_map(|run| &run.failures).any(|failure| failure.test.is_some());
        if (self.runs.len() == 1 && !names_tests) || self.verdict == Verdict::Passed {
            let mut commands: Vec<String> = self.runs.iter().take(SHOWN_COMMANDS).map(Run::brief).collect();
            commands.extend(
                (self.runs.len() > SHOWN_COMMANDS).then(|| format!("{} more", self.runs.len() - SHOWN_COMMANDS)),
            );
            parts.push(commands.join("; "));
        }
        parts.push(format!("{:.1} s", self.seconds));
        parts.extend(self.log.as_ref().map(|log| format!("log: inspect_swap {log}")));
        let mut sources: Vec<&str> = self.runs.iter().map(|run| run.source.as_str()).collect();
        sources.sort_unstable();
        sources.dedup();
        let certainty = if self.is_selection { Certainty::Structural } else { Certainty::Exact };
        let is_partial = !caveats.is_empty()
            || self.runs.iter().any(|run| !matches!(run.state, RunState::Passed | RunState::Failed));
        let provenance = Provenance::new(certainty, list(&sources))
            .limited(self.runs.iter().map(|run| run.failure_count).sum::<usize>() > SHOWN_FAILURES, Completeness::Cut)
            .limited(is_partial, Completeness::MayBeIncomplete);
        format!("{} {provenance}", parts.join(" · "))
    }
}

impl Report {
    pub fn text(&self) -> String {
        let mut lines = vec![self.first_line()];
        if self.verdict == Verdict::DryRun {
            let shown = |run: &Run| format!("{}{} (from {})", clip(&run.command, 600), run.place(), run.source);
            lines.extend(self.runs.iter().take(12).map(shown));
            lines.extend((self.runs.len() > 12).then(|| format!("… {}", count(self.runs.len() - 12, "more command"))));
            return lines.join("\n");
        }
        let is_listed = self.runs.len() > 1 && self.verdict != Verdict::Passed;
        let is_quiet = |run: &&Run| matches!(run.state, RunState::Passed | RunState::NotStarted);
        let mut room = SHOWN_FAILURES;
        let mut unshown = 0;
        for (index, run) in
            self.runs.iter().filter(|run| !is_listed || self.runs.len() <= 5 || !is_quiet(run)).enumerate()
        {
            if is_listed && index < SHOWN_FAILURES {
                lines.push(format!("{}: {}", run.outcome(), run.brief()));
            }
            let shown = &run.failures[..run.failures.len().min(room)];
            room -= shown.len();
            unshown += run.failure_count - shown.len();
            let previous = [None].into_iter().chain(shown.iter().map(Some));
            lines.extend(shown.iter().zip(previous).map(|(failure, previous)| failure.text(previous)));
            if !run.excerpt.is_empty() && index < SHOWN_COMMANDS && Some(&run.excerpt) != self.reason.as_ref() {
                lines.push(run.excerpt.clone());
            }
        }
        lines.extend((unshown > 0).then(|| format!("… {unshown} more in the log")));
        lines.join("\n")
    }

    pub fn is_failure(&self) -> bool {
        matches!(self.verdict, Verdict::Failed | Verdict::TimedOut | Verdict::Unavailable) && !self.is_needless
    }
}

impl Run {
    fn brief(&self) -> String {
        format!("{}{}", clip(&self.command.replace('\n', " "), COMMAND_BYTES), self.place())
    }

    fn place(&self) -> String {
        if self.folder.is_root() { String::new() } else { format!(" in {}", self.folder) }
    }

    pub fn outcome(&self) -> String {
        match (self.state, self.exit_code) {
            (RunState::Failed, Some(code)) => format!("exit {code}"),
            (RunState::Failed, None) => "killed by a signal".to_owned(),
            (RunState::NotStarted, _) => "not started".to_owned(),
            (RunState::TimedOut, _) => "timed out".to_owned(),
            (state, _) => format!("{state:?}").to_lowercase(),
        }
    }
}

impl Failure {
    /// A message of several lines is printed once for a row of failures that share it.
    fn text(&self, previous: Option<&Failure>) -> String {
        let place = self.path.as_ref().map(|path| format!("{path}:{}", self.line.unwrap_or(1)));
        let label: Vec<String> =
            place.into_iter().chain(self.test.as_ref().map(|test| clip(test, 160).into_owned())).collect();
        let is_repeat = self.message.len() > 40 && previous.is_some_and(|previous| previous.message == self.message);
        let message = if is_repeat { "the same".to_owned() } else { self.message.replace('\n', "\n  ") };
        if message.is_empty() { label.join(" ") } else { format!("{}: {message}", label.join(" ")) }
    }
}

/// The first few, and how many more there are.
pub fn list(items: &[impl ToString]) -> String {
    let named: Vec<String> = items.iter().take(5).map(ToString::to_string).collect();
    match items.len() - named.len() {
        0 => named.join(", "),
        others => format!("{} and {others} more", named.join(", ")),
    }
}

/// `3 tests failed, 9 passed`; after the verdict `passed`, just `12 tests`.
fn describe(counts: Counts, verdict: Verdict) -> String {
    let Counts { passed, failed, skipped, packages } = counts;
    let outcome = if verdict == Verdict::Passed && failed == 0 { "" } else { " passed" };
    let tests = if failed > 0 { passed.to_string() } else { count(passed, "test") };
    let facts = [
        (failed > 0).then(|| format!("{} failed", count(failed, "test"))),
        (passed > 0).then(|| format!("{tests}{outcome}")),
        (packages > 0).then(|| format!("{}{outcome}", count(packages, "package"))),
        (skipped > 0).then(|| format!("{skipped} skipped")),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}
