//! `cargo test`, whose test binaries and doctests print libtest's format, and the totals of `cargo nextest`.

use pillion_workspace::pattern;

use super::{Findings, captured, count_summaries, place, sections};
use crate::results::Outcome;

pub(super) fn read(lines: &[&str], findings: &mut Findings) {
    read_crashes(lines, findings);
    if !count_summaries(lines, pattern!(r"^test result: (?:ok|FAILED)\. (.*)"), findings) {
        return;
    }
    let result = pattern!(r"^test (.+?)(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b");
    for (_, [name, word]) in lines.iter().filter_map(|line| Some(result.captures(line)?.extract())) {
        findings.note(
            name,
            match word {
                "ok" => Outcome::Passed,
                "FAILED" => Outcome::Failed,
                _ => Outcome::Skipped,
            },
        );
    }
    let heading = |line| captured(pattern!(r"^---- (.+) stdout ----$"), line);
    // With `--show-output`, tests that passed have such sections too.
    let failing = sections(lines, |line| (line == "failures:").then_some(()), |line| line.starts_with("test result: "));
    for (name, body) in failing.into_iter().flat_map(|(_, part)| sections(part, heading, |_| false)) {
        let panics = pattern!(r"^thread '.*panicked at (.+):([0-9]+):[0-9]+:$");
        let panic = body.iter().enumerate().find_map(|(index, line)| Some((index, panics.captures(line)?)));
        // A doctest's panic has the line of the program that rustdoc made of it.
        let doctest = pattern!(r"^(.+\.rs) - .*\(line ([0-9]+)\)").captures(name);
        let places =
            doctest.iter().chain(panic.iter().map(|(_, found)| found)).map(|found| place(&found[1], &found[2]));
        let text = body[panic.as_ref().map_or(0, |(index, _)| index + 1)..].iter().copied();
        let text = text.take_while(|line| *line != "stack backtrace:" && !line.starts_with("note: run with"));
        findings.fail(name, places.collect(), text);
    }
}

pub(super) fn read_nextest(lines: &[&str], findings: &mut Findings) {
    if count_summaries(lines, pattern!(r"^ +Summary \[.*?\] [0-9/]+ tests? run: (.*)"), findings) {
        findings.none_found_at(lines, pattern!(r"^error: no tests to run"));
    }
}

/// A test binary that overflows its stack, aborts or exits prints no result.
fn read_crashes(lines: &[&str], findings: &mut Findings) {
    for (index, line) in lines.iter().enumerate() {
        let Some(target) = captured(pattern!(r"^error: test failed, to rerun pass `(.+)`$"), line) else { continue };
        let last_words = &lines[index.saturating_sub(2)..index];
        let ending = pattern!(r"^  process didn't exit successfully: `.*` \((.*)\)$");
        let cause = lines[index..].iter().take(4).find_map(|line| captured(ending, line));
        if cause.is_some() && !last_words.iter().any(|line| line.starts_with("test result: ")) {
            findings.fail(target, Vec::new(), last_words.iter().copied().chain(cause));
        }
    }
}
