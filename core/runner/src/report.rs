//! What a job found, and how a reply says it.

use pillion_protocol::wire::Identity;
use pillion_workspace::WorkPath;
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::{clip, count, first_of};
use serde::{Deserialize, Serialize};

use crate::discovery::group_by;
use crate::output::Counts;
use crate::plan::Plan;
use crate::results::{TestId, TestResult};
use crate::step::Step;

/// How many failures a reply spells out.
const SHOWN_FAILURES: usize = 10;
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
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chosen_by: Option<String>,
    /// How many tests' coverage it stored.
    pub recorded: usize,
    pub has_effects: bool,
    /// The caller wrote the command, so the reply does not repeat it.
    pub is_callers_line: bool,
    /// The call started nothing: it got the result of the same call made earlier.
    pub is_earlier_result: bool,
    /// Nothing ran because nothing needed to, which is neither a pass nor a failure.
    pub is_needless: bool,
    /// Every test that a runner named.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tests: Vec<TestResult>,
    /// Why it is unknown whether some failures are new.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub undated: Option<String>,
    /// Whether a failure that is older than the change is told in full.
    pub shows_old: bool,
    /// Whom the text is for.
    #[serde(skip)]
    pub reader: Option<Identity>,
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
    pub seconds: f64,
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Failure {
    /// None for a compiler's or linter's error.
    pub test: Option<String>,
    pub path: Option<String>,
    pub line: Option<u32>,
    pub message: String,
    pub id: Option<TestId>,
    /// The line that failed.
    pub source: Option<String>,
    /// The project's own frames around it, as `path:line`.
    pub frames: Vec<String>,
    pub age: Option<Age>,
}

/// How a failure compares with the commit that the change is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Age {
    New,
    /// The test failed there too, in another way.
    Different,
    Unknown,
    Old,
}

impl Report {
    /// Before anything has run.
    pub fn of(plan: &Plan, verdict: Verdict) -> Report {
        Report {
            verdict,
            title: plan.title.clone(),
            runs: plan.steps.iter().map(Run::of).collect(),
            gaps: plan.gaps.clone(),
            is_selection: plan.is_selection,
            chosen_by: plan.chosen_by.clone(),
            has_effects: plan.has_effects,
            is_callers_line: plan.shows_output,
            shows_old: plan.is_named,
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
            facts.insert(
                0,
                if self.is_callers_line && self.verdict == Verdict::Passed {
                    "exit 0".to_owned()
                } else {
                    self.title.clone()
                },
            );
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

    fn way_to(&self, tool: &str) -> Option<String> {
        self.reader.as_ref().map_or(Some(tool.to_owned()), |reader| reader.way_to(tool))
    }

    fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.runs.iter().flat_map(|run| &run.failures)
    }

    /// `2 new, 1 old`.
    fn ages(&self) -> Option<String> {
        let number =
            |ages: &[Age]| self.failures().filter(|failure| failure.age.is_some_and(|age| ages.contains(&age))).count();
        let [new, old, unknown] = [&[Age::New][..], &[Age::Old, Age::Different], &[Age::Unknown]].map(number);
        let why = self.undated.as_ref().map(|why| format!(" ({why})")).unwrap_or_default();
        let parts = [
            (new > 0 || old > 0 && unknown == 0).then(|| format!("{new} new")),
            (old > 0).then(|| format!("{old} failed before too")),
            (unknown > 0).then(|| format!("{unknown} new or old, unknown{why}")),
        ];
        Some(Vec::from_iter(parts.into_iter().flatten()).join(", ")).filter(|text| !text.is_empty())
    }

    /// The failures that are told in full, with equal ones together and new ones first.
    fn groups(&self) -> Vec<Vec<&Failure>> {
        let told = self.failures().enumerate().filter(|(_, failure)| self.shows_old || failure.age != Some(Age::Old));
        let key = |(index, failure): &(usize, &Failure)| {
            let is_telling = failure.test.is_some() && (failure.message.len() > 40 || failure.source.is_some());
            let place = (failure.message.len() <= 40).then(|| (failure.path.clone(), failure.line));
            (failure.age, failure.message.clone(), place, (!is_telling).then_some(*index))
        };
        let groups = group_by(told, key)
            .into_iter()
            .map(|(_, group)| Vec::from_iter(group.into_iter().map(|(_, failure)| failure)));
        let mut groups: Vec<Vec<&Failure>> = groups.collect();
        groups.sort_by_key(|group| group[0].age);
        groups
    }

    fn first_line(&self) -> String {
        let mut parts = vec![self.headline()];
        if let Some(job) = self.job.as_ref().filter(|_| self.verdict == Verdict::Running) {
            parts.push(match self.way_to("job_status") {
                Some(tool) => format!(r#"job {job}; join it with {tool} {{"id":"{job}","wait":true}}"#),
                None => format!("job {job}; run the same tests or check to join it"),
            });
        }
        parts.extend(self.ages());
        parts.extend(self.chosen_by.as_ref().map(|source| format!("chosen by {source}")));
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
        if !self.is_callers_line && ((self.runs.len() == 1 && !names_tests) || self.verdict == Verdict::Passed) {
            let mut commands: Vec<String> = self.runs.iter().take(SHOWN_COMMANDS).map(Run::brief).collect();
            commands.extend(
                (self.runs.len() > SHOWN_COMMANDS).then(|| format!("{} more", self.runs.len() - SHOWN_COMMANDS)),
            );
            parts.push(commands.join("; "));
        }
        parts.push(format!("{:.1} s", self.seconds));
        let log =
            self.log.as_ref().filter(|_| self.verdict != Verdict::Passed || self.has_effects && !self.is_callers_line);
        parts.extend(log.zip(self.way_to("inspect_swap")).map(|(log, tool)| format!("log: {tool} {log}")));
        let mut sources: Vec<&str> = self.runs.iter().map(|run| run.source.as_str()).collect();
        sources.sort_unstable();
        sources.dedup();
        let certainty = if self.is_selection { Certainty::Structural } else { Certainty::Exact };
        let is_partial = !caveats.is_empty()
            || self.runs.iter().any(|run| !matches!(run.state, RunState::Passed | RunState::Failed));
        let provenance = Provenance::new(certainty, list(&sources))
            .limited(self.groups().len() > SHOWN_FAILURES, Completeness::Cut)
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
        let mut groups = self.groups();
        let unread: usize = self.runs.iter().map(|run| run.failure_count - run.failures.len()).sum();
        let unshown = unread + groups.split_off(groups.len().min(SHOWN_FAILURES)).iter().map(Vec::len).sum::<usize>();
        let is_mixed = self.failures().any(|failure| failure.age != self.failures().next().and_then(|first| first.age));
        for (index, run) in
            self.runs.iter().filter(|run| !is_listed || self.runs.len() <= 5 || !is_quiet(run)).enumerate()
        {
            if is_listed && index < SHOWN_FAILURES {
                lines.push(format!("{}: {}", run.outcome(), run.brief()));
            }
            let own = groups.iter().filter(|group| run.failures.iter().any(|failure| std::ptr::eq(failure, group[0])));
            lines.extend(own.map(|group| group[0].text(&group[1..], is_mixed)));
            if !run.excerpt.is_empty() && index < SHOWN_COMMANDS && Some(&run.excerpt) != self.reason.as_ref() {
                lines.push(run.excerpt.clone());
            }
        }
        lines.extend((unshown > 0).then(|| format!("… {unshown} more in the log")));
        let old = Vec::from_iter(
            self.failures().filter(|failure| !self.shows_old && failure.age == Some(Age::Old)).map(Failure::name),
        );
        lines.extend((!old.is_empty()).then(|| format!("failed before too: {}", list(&old))));
        lines.join("\n")
    }

    pub fn is_failure(&self) -> bool {
        matches!(self.verdict, Verdict::Failed | Verdict::TimedOut | Verdict::Unavailable) && !self.is_needless
    }
}

impl Run {
    pub fn of(step: &Step) -> Run {
        Run { command: step.to_string(), folder: step.folder.clone(), source: step.source.clone(), ..Run::default() }
    }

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
    fn name(&self) -> String {
        clip(self.test.as_deref().unwrap_or_default(), 160).into_owned()
    }

    fn text(&self, equals: &[&Failure], shows_age: bool) -> String {
        let place = self.path.as_ref().map(|path| format!("{path}:{}", self.line.unwrap_or(1)));
        let age = match self.age {
            Some(Age::Different) => Some("(failed before, in another way)"),
            Some(Age::New) if shows_age => Some("(new)"),
            Some(Age::Old) if shows_age => Some("(failed before too)"),
            _ => None,
        };
        let label = Vec::from_iter(
            place.into_iter().chain(self.test.as_ref().map(|_| self.name())).chain(age.map(String::from)),
        )
        .join(" ");
        let mut lines = vec![if self.message.is_empty() { label } else { format!("{label}: {}", self.message) }];
        lines.extend(
            self.source
                .iter()
                .filter(|source| !self.message.contains(source.as_str()))
                .map(|source| format!("> {source}")),
        );
        lines.extend((!self.frames.is_empty()).then(|| format!("from {}", self.frames.join(", "))));
        lines.extend(
            (!equals.is_empty())
                .then(|| format!("likewise {}", list(&Vec::from_iter(equals.iter().map(|it| it.name()))))),
        );
        lines.join("\n").replace('\n', "\n  ")
    }
}

/// The first few, and how many more there are.
pub fn list(items: &[impl std::fmt::Display]) -> String {
    first_of(5, items)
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
