//! vitest, jest, node:test (TAP and spec), ava and mocha, and the totals of bun.

use pillion_workspace::pattern;

use super::{Counts, Findings, Place, captured, count_summaries, number, places_in, sections};
use crate::results::Outcome;

pub const NODE_TITLE_OPTION: &str = "--test-name-pattern";

pub(super) fn read_vitest(lines: &[&str], findings: &mut Findings) {
    findings.none_found_at(lines, pattern!(r"^No test files found"));
    if !count_summaries(lines, pattern!(r"^ +Tests  ([0-9]+ .*|no tests)$"), findings) {
        return;
    }
    let failures = sections(lines, |line| line.strip_prefix(" FAIL  "), |line| line.starts_with('⎯'));
    for (index, (heading, _)) in failures.iter().enumerate() {
        // Tests that fail with one error are listed together, above it.
        let body = failures[index..].iter().map(|(_, body)| *body).find(|body| !body.is_empty()).unwrap_or_default();
        let name = heading.split_once(" > ").map_or(heading.split(" [ ").next().unwrap_or(heading), |(_, name)| name);
        let is_frame = |line: &&str| line.starts_with(" ❯ ");
        let text = body.iter().copied().take_while(|line| !is_frame(line));
        let text = text.filter(|line| !matches!(*line, "- Expected" | "+ Received"));
        findings.fail(name, places_in(body.iter().copied().filter(is_frame)), text);
    }
}

pub(super) fn read_jest(lines: &[&str], findings: &mut Findings) {
    findings.none_found_at(lines, pattern!(r"^No tests found, exiting"));
    if !count_summaries(lines, pattern!(r"^Tests: +(.*[0-9]+ total)$"), findings) {
        return;
    }
    let once = &lines[..lines.iter().position(|line| *line == "Summary of all failing tests").unwrap_or(lines.len())];
    let heading = |line| captured(pattern!(r"^  ● (.+)"), line);
    let ends = |line: &str| !line.is_empty() && !line.starts_with(' ');
    for (name, body) in sections(once, heading, ends).into_iter().filter(|(name, _)| *name != "Console") {
        let text = body.iter().copied().take_while(|line| !is_frame(line) && !is_source(line));
        findings.fail(name, places_in(body.iter().copied().filter(|line| is_frame(line))), text);
    }
}

pub(super) fn read_node(lines: &[&str], findings: &mut Findings) {
    let totals =
        lines.iter().filter_map(|line| pattern!(r"^[#ℹ] (pass|fail|cancelled|skipped) +([0-9]+)$").captures(line));
    let mut is_node = false;
    for found in totals {
        let (mut counts, total) = (Counts::default(), number(&found[2]));
        match &found[1] {
            "pass" => counts.passed = total,
            "skipped" => counts.skipped = total,
            _ => counts.failed = total,
        }
        findings.count(counts);
        is_node = true;
    }
    if !is_node {
        return;
    }
    let passed = pattern!(r"^ok [0-9]+ - (.*)|^✔ (.*) \([0-9.]+ms\)$");
    let mut is_suite = false;
    for line in lines {
        if let Some(found) = passed.captures(line) {
            findings.passed_files.extend((!is_suite).then(|| found.extract::<1>().1[0].to_owned()));
        }
        // What a suite holds comes before its own result.
        is_suite = pattern!(r"^ +(?:1\.\.[0-9]+$|[✔﹣] )").is_match(line);
    }
    let heading = |line| captured(pattern!(r"^ *not ok [0-9]+ - (.*)"), line);
    for (name, body) in sections(lines, heading, |line| line.trim_start() == "...") {
        let field = |name: &str| -> Vec<&str> {
            let Some(start) = body.iter().position(|line| line.trim_start().starts_with(name)) else {
                return Vec::new();
            };
            let depth = body[start].len() - body[start].trim_start().len();
            match body[start][depth + name.len()..].trim() {
                "|-" => {
                    let is_inside = |line: &&str| line.as_bytes().get(depth).is_none_or(|byte| *byte == b' ');
                    body[start + 1..].iter().copied().take_while(is_inside).collect()
                }
                value => vec![value.trim_matches('\'')],
            }
        };
        if field("failureType:") != ["subtestsFailed"] && !name.contains(" # TODO") {
            findings.fail(name, places_in([field("stack:"), field("location:")].concat()), field("error:"));
        }
    }
    for (location, body) in sections(lines, |line| line.strip_prefix("test at "), |_| false) {
        let Some(name) = body.first().and_then(|line| captured(pattern!(r"^✖ (.*?)(?: \([0-9.]+ms\))?$"), line))
        else {
            continue;
        };
        let places = places_in(body.iter().copied().filter(|line| is_frame(line)).chain([location]));
        findings.fail(name, places, body[1..].iter().copied().take_while(|line| !is_frame(line)));
    }
}

pub(super) fn read_ava(lines: &[&str], findings: &mut Findings) {
    let before = findings.failures.len();
    read_ava_crashes(lines, findings);
    // It also says so when a file broke before it could declare its tests.
    if findings.failures.len() == before {
        findings.none_found_at(lines, pattern!(r"^  [✘×] (?:Couldn’t find any|No tests found in)"));
    }
    let summary =
        pattern!(r"^  ([0-9]+ (?:tests? (?:passed|failed|skipped|todo|remained)|known failures?|hooks? failed))");
    if !count_summaries(lines, summary, findings) {
        return;
    }
    let listed: Vec<&str> =
        lines.iter().filter_map(|line| captured(pattern!(r"^  [✘×] \[fail\]: (.*)"), line)).collect();
    // After a failure, the summary leaves out the tests that passed.
    if !lines.iter().any(|line| pattern!(r"^  [0-9]+ tests? passed").is_match(line)) {
        let passed = lines.iter().filter(|line| line.starts_with("  ✔ ")).count();
        findings.count(Counts { passed, ..Counts::default() });
    }
    // The list puts the error's message after the title, and the details below have the title alone.
    let is_title = |title: &&str| {
        listed
            .iter()
            .any(|entry| entry.strip_prefix(*title).is_some_and(|rest| rest.is_empty() || rest.starts_with(' ')))
    };
    let details = &lines[lines.iter().position(|line| *line == "  ─").map_or(lines.len(), |rule| rule + 1)..];
    let heading = |line| captured(pattern!(r"^  (\S.*)"), line).filter(is_title);
    for (name, body) in sections(details, heading, |line| line == "  ─") {
        findings.note(name, Outcome::Failed);
        fail_as_ava(name, body, findings);
    }
    let others = pattern!(r"^  (✔ \[expected fail\]|✔|- \[(?:skip|todo)\]) (.*?)(?: \((?:[0-9.]+m?s? ?)+\))?$");
    for (_, [mark, name]) in lines.iter().filter_map(|line| Some(others.captures(line)?.extract())) {
        findings.note(name, if mark == "✔" { Outcome::Passed } else { Outcome::Skipped });
    }
}

/// What goes wrong outside any one test: an uncaught error, a time-out, or a worker that ends.
fn read_ava_crashes(lines: &[&str], findings: &mut Findings) {
    let before = findings.failures.len();
    let heading = |line| captured(pattern!(r"^  ((?:Uncaught exception|Unhandled rejection) in .+)"), line);
    for (name, body) in sections(lines, heading, |line| pattern!(r"^  [─✔✘×]").is_match(line)) {
        fail_as_ava(name, body, findings);
    }
    if lines.iter().any(|line| pattern!(r"^  [0-9]+ tests? remained pending after a timeout").is_match(line)) {
        for name in lines.iter().filter_map(|line| line.strip_prefix("  ◌ ")) {
            findings.fail(name, Vec::new(), ["still pending when ava timed out"]);
        }
    }
    if findings.failures.len() == before {
        let ending = pattern!(
            r"^  [✘×] (Timed out while running tests|(?:Exiting due to|Internal error|.+ exited (?:with a|due to)).*)"
        );
        for ending in lines.iter().filter_map(|line| captured(ending, line)) {
            findings.fail("ava", Vec::new(), [ending]);
        }
    }
}

fn fail_as_ava(name: &str, body: &[&str], findings: &mut Findings) {
    let is_place = |line: &&str| pattern!(r"^  (?:› .*|\S+:[0-9]+)$").is_match(line) || is_frame(line);
    let is_excerpt = |line: &&str| pattern!(r"^ +[0-9]+:(?: |$)").is_match(line);
    let mut text: Vec<&str> =
        body.iter().copied().filter(|line| !line.is_empty() && !is_place(line) && !is_excerpt(line)).collect();
    // An uncaught error's stack starts with its message again.
    text.dedup_by(|next, line| next == line && line.contains("Error"));
    findings.fail(name, places_in(body.iter().copied().filter(is_place)), text);
}

pub(super) fn read_bun(lines: &[&str], findings: &mut Findings) {
    if lines.iter().any(|line| line.starts_with("bun test v")) {
        findings.none_found_at(lines, pattern!(r"^error: regex .* matched 0 tests|did not match any test files"));
        count_summaries(lines, pattern!(r"^ +([0-9]+ (?:pass|fail|skip|todo))$"), findings);
    }
}

pub(super) fn read_mocha(lines: &[&str], findings: &mut Findings) {
    findings.none_found_at(lines, pattern!(r"^Error: No test files found"));
    let Some(summary) = lines.iter().position(|line| pattern!(r"^  [0-9]+ passing \(").is_match(line)) else { return };
    let lines = &lines[summary..];
    count_summaries(lines, pattern!(r"^  ([0-9]+ (?:passing|pending|failing))"), findings);
    for (first, body) in sections(lines, |line| captured(pattern!(r"^  [0-9]+\) (.*)"), line), |_| false) {
        let rest = if first.ends_with(':') {
            0
        } else {
            body.iter().position(|line| line.ends_with(':')).map_or(0, |end| end + 1)
        };
        let name = [first].iter().chain(&body[..rest]).map(|part| part.trim()).collect::<Vec<_>>().join(" ");
        let places = places_in(body.iter().copied().filter(|line| is_frame(line)));
        findings.fail(
            name.trim_end_matches(':'),
            places,
            body[rest..].iter().copied().take_while(|line| !is_frame(line)),
        );
    }
}

/// The places and the message in an error's stack.
pub(super) fn explain<'a>(stack: &[&'a str]) -> (Vec<Place>, Vec<&'a str>) {
    let text = stack.iter().copied().take_while(|line| !is_frame(line) && !is_source(line));
    (places_in(stack.iter().copied().filter(|line| is_frame(line))), text.collect())
}

fn is_frame(line: &str) -> bool {
    line.starts_with(' ') && line.trim_start().starts_with("at ")
}

/// A line of jest's excerpt of the source.
fn is_source(line: &str) -> bool {
    pattern!(r"^ +(?:> +)?[0-9]+ \|").is_match(line)
}
