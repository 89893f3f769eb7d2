//! `cargo test`, whose test binaries and doctests print libtest's format.

use super::{Findings, captured, count_summaries, pattern, place, sections};

pub(super) fn read(lines: &[&str], findings: &mut Findings) {
    if !count_summaries(lines, pattern!(r"^test result: (?:ok|FAILED)\. (.*)"), findings) {
        return;
    }
    let heading = |line| captured(pattern!(r"^---- (.+) stdout ----$"), line);
    for (name, body) in sections(lines, heading, |line| matches!(line, "failures:" | "successes:")) {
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
