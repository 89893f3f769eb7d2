//! Reads counts and failures out of what a command printed.
//!
//! A declared command can run anything, so every reader sees every output and takes only what is in its own format.

mod cargo;
mod compilers;
mod go;
mod javascript;
pub mod junit;
mod jvm;
pub mod locate;
mod make;
mod python;
mod ruby;
#[cfg(test)]
mod tests;

use std::path::Path;

pub(super) use javascript::NODE_TITLE_OPTION;
use pillion_workspace::words::clip;
use pillion_workspace::{WorkPath, pattern};
use serde::{Deserialize, Serialize};

use crate::log::plain;
use crate::reporter::Record;
use crate::results::{Outcome, TestId, TestResult};

const MESSAGE_LINES: usize = 6;
const MESSAGE_LINE_BYTES: usize = 220;

const READERS: &[fn(&[&str], &mut Findings)] = &[
    go::read,
    cargo::read,
    cargo::read_nextest,
    python::read_pytest,
    python::read_unittest,
    javascript::read_vitest,
    javascript::read_jest,
    javascript::read_node,
    javascript::read_ava,
    javascript::read_mocha,
    javascript::read_bun,
    jvm::read,
    ruby::read,
    make::read,
    compilers::read,
];

#[derive(Debug, Default)]
pub struct Findings {
    /// None unless a test runner was recognised.
    pub counts: Option<Counts>,
    pub failures: Vec<Finding>,
    /// Empty unless the runner names every test.
    pub results: Vec<TestResult>,
    /// The Go packages that a panic or an exit cut short.
    pub crashed: Vec<String>,
    /// A runner said that it found no test to run, which some take for an error.
    found_none: bool,
    /// Passes of node:test that may stand for a whole file, which is how it counts one where no test ran.
    passed_files: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Counts {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    /// Packages that passed without saying how many tests they ran.
    pub packages: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// None for a compiler's or linter's error.
    pub test: Option<TestId>,
    /// Where it may be, best first, as the program spelled the paths.
    pub places: Vec<Place>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub path: String,
    pub line: u32,
}

/// `output` has no colours or carriage returns; see [`crate::log::plain`].
pub fn read(output: &str) -> Findings {
    let lines: Vec<&str> = output.lines().map(str::trim_end).collect();
    let mut findings = Findings::default();
    READERS.iter().for_each(|reader| reader(&lines, &mut findings));
    findings
}

impl Findings {
    /// Corrects the counts by what the output alone does not tell.
    pub fn correct_counts(&mut self, command: &str, folder: &Path, has_failed: bool) {
        let Some(counts) = &mut self.counts else { return };
        if command.contains(NODE_TITLE_OPTION) {
            let files = self.passed_files.iter().filter(|title| folder.join(title).is_file());
            counts.passed = counts.passed.saturating_sub(files.count());
        }
        // A runner that crashed has not counted the tests that it ran.
        if has_failed && counts.is_zero() && !self.found_none {
            self.counts = None;
        }
    }

    /// Puts a reporter's word in place of what was read from the text, which may still explain a failure better.
    pub fn take_records(&mut self, records: Vec<Record>, file: impl Fn(&str) -> Option<WorkPath>) {
        if records.is_empty() {
            return;
        }
        let printed = std::mem::take(&mut self.failures);
        self.results.clear();
        for Record { file: path, name, outcome, text } in records {
            let id = TestId { path: file(&path), name, ..TestId::default() };
            if outcome == Outcome::Failed {
                let (text, is_python) = (plain(text.as_bytes()), path.ends_with(".py"));
                let lines: Vec<&str> = text.lines().map(str::trim_end).collect();
                let (places, text) = if is_python { python::explain(&lines) } else { javascript::explain(&lines) };
                let mut alike =
                    printed.iter().filter(|it| !is_python && it.test.as_ref().is_some_and(|test| test.is_like(&id)));
                let only = alike.next().filter(|it| alike.next().is_none() && !it.message.is_empty());
                let places =
                    [places, only.map(|it| it.places.clone()).unwrap_or_default(), vec![Place { path, line: 1 }]]
                        .concat();
                let message = only.map_or_else(|| message(text), |it| it.message.clone());
                self.failures.push(Finding { test: Some(id.clone()), places, message });
            }
            self.results.push(TestResult { id, outcome, message: String::new() });
        }
        // Such as an error that nothing caught, after its test has passed.
        if self.failures.is_empty() {
            self.failures = printed;
        }
        self.counts = Some(Counts::of(&self.results));
    }

    fn note(&mut self, name: &str, outcome: Outcome) {
        self.results.push(TestResult { id: TestId::named(name.trim()), outcome, message: String::new() });
    }

    fn none_found(&mut self) {
        self.count(Counts::default());
        self.found_none = true;
    }

    /// For the line with which a runner says so.
    fn none_found_at(&mut self, lines: &[&str], pattern: &regex::Regex) {
        if lines.iter().any(|line| pattern.is_match(line)) {
            self.none_found();
        }
    }

    fn count(&mut self, counts: Counts) {
        self.counts = Some(self.counts.unwrap_or_default() + counts);
    }

    fn fail<'a>(&mut self, test: &str, places: Vec<Place>, lines: impl IntoIterator<Item = &'a str>) {
        self.failures.push(Finding { test: Some(TestId::named(test.trim())), places, message: message(lines) });
    }
}

impl Counts {
    pub fn is_zero(&self) -> bool {
        self.passed + self.failed + self.packages == 0
    }

    /// A Go subtest is part of its parent.
    pub fn of(results: &[TestResult]) -> Counts {
        let tests = results.iter().filter(|result| result.id.unit.is_empty() || !result.id.name.contains('/'));
        let count = |outcome| tests.clone().filter(|result| result.outcome == outcome).count();
        Counts {
            passed: count(Outcome::Passed),
            failed: count(Outcome::Failed),
            skipped: count(Outcome::Skipped),
            packages: 0,
        }
    }

    /// Reads a summary such as `2 failed, 7 passed`.
    fn of_summary(summary: &str) -> Counts {
        let mut counts = Counts::default();
        for found in pattern!(r"([0-9]+) (?:tests? )?([a-z]+)").captures_iter(summary) {
            let number: usize = number(&found[1]);
            match &found[2] {
                "pass" | "passed" | "passing" | "xpassed" => counts.passed += number,
                // The last two are ava's and nextest's time-outs.
                "fail" | "failed" | "failing" | "error" | "errors" | "remained" | "timed" => counts.failed += number,
                "skip" | "skipped" | "ignored" | "pending" | "todo" | "xfailed" | "known" | "expected" => {
                    counts.skipped += number
                }
                _ => {}
            }
        }
        counts
    }

    fn of_total(total: usize, failed: usize, skipped: usize) -> Counts {
        Counts { passed: total.saturating_sub(failed + skipped), failed, skipped, packages: 0 }
    }
}

impl std::ops::Add for Counts {
    type Output = Counts;

    fn add(self, other: Counts) -> Counts {
        Counts {
            passed: self.passed + other.passed,
            failed: self.failed + other.failed,
            skipped: self.skipped + other.skipped,
            packages: self.packages + other.packages,
        }
    }
}

/// Too many digits count as none.
fn number(digits: &str) -> usize {
    digits.parse::<u32>().unwrap_or_default() as usize
}

/// `path` may be a file URL.
fn place(path: &str, line: &str) -> Place {
    let decoded = |url: &str| {
        let byte = |digits: &str| u8::from_str_radix(digits, 16).ok();
        let run = |found: &regex::Captures| {
            String::from_utf8_lossy(&Vec::from_iter(found[0].split('%').filter_map(byte))).into_owned()
        };
        pattern!(r"(?:%[0-9A-Fa-f]{2})+").replace_all(url, run).into_owned()
    };
    let url = pattern!(r"^file://(?:/([A-Za-z]:.*)|(.*))").captures(path).map(|found| found.extract::<1>().1[0]);
    Place { path: url.map_or_else(|| path.to_owned(), decoded), line: number(line) as u32 }
}

/// The `path.ext:line` of each frame of a stack trace.
fn places_in<'a>(lines: impl IntoIterator<Item = &'a str>) -> Vec<Place> {
    let frame = pattern!(r"^\s*(?:at |[❯›#] )?(?:async )?(?:[^/]*? \()?(.+?\.[A-Za-z]+):([0-9]+)");
    let mut places = Vec::new();
    for found in lines.into_iter().take(200).filter_map(|line| frame.captures(line)) {
        places.push(place(&found[1], &found[2]));
        // vitest puts a function's name before the path, with only a space between.
        let after_name = found[1].split_once(' ').filter(|(name, _)| !name.contains(['/', '\\']));
        places.extend(after_name.map(|(_, path)| place(path, &found[2])));
    }
    places
}

/// The first lines that say something, trimmed.
fn message<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let mut lines = lines.into_iter().map(str::trim).filter(|line| !line.is_empty());
    let mut kept: Vec<_> = lines.by_ref().take(MESSAGE_LINES).map(|line| clip(line, MESSAGE_LINE_BYTES)).collect();
    if let (Some(last), Some(_)) = (kept.last_mut(), lines.next()) {
        last.to_mut().push_str(" …");
    }
    kept.join("\n")
}

/// For each line that `heading` gives a value for: that value, and the lines up to the next such line or `ends`.
fn sections<'a, 'b, T>(
    lines: &'b [&'a str],
    heading: impl Fn(&'a str) -> Option<T>,
    ends: impl Fn(&str) -> bool,
) -> Vec<(T, &'b [&'a str])> {
    let starts: Vec<(usize, T)> =
        lines.iter().enumerate().filter_map(|(index, line)| Some((index, heading(line)?))).collect();
    let limits: Vec<usize> = starts.iter().skip(1).map(|(index, _)| *index).chain([lines.len()]).collect();
    let section = |((start, value), limit): ((usize, T), usize)| {
        let body = &lines[start + 1..limit];
        (value, &body[..body.iter().position(|line| ends(line)).unwrap_or(body.len())])
    };
    starts.into_iter().zip(limits).map(section).collect()
}

/// The first group of a pattern.
fn captured<'a>(pattern: &regex::Regex, line: &'a str) -> Option<&'a str> {
    Some(pattern.captures(line)?.get(1)?.as_str())
}

/// Adds up the summaries that are the first group of `pattern`. False when there is none.
fn count_summaries(lines: &[&str], pattern: &regex::Regex, findings: &mut Findings) -> bool {
    let summaries: Vec<&str> = lines.iter().filter_map(|line| captured(pattern, line)).collect();
    summaries.iter().for_each(|summary| findings.count(Counts::of_summary(summary)));
    !summaries.is_empty()
}
