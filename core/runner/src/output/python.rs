//! pytest, in any traceback style, and unittest.

use pillion_workspace::pattern;

use super::{Counts, Findings, Place, captured, count_summaries, number, place, sections};
use crate::results::Outcome;

pub(super) fn read_pytest(lines: &[&str], findings: &mut Findings) {
    let summary = pattern!(
        r"^(?:=+ )?([0-9]+ (?:tests? )?(?:x?passed|x?failed|skipped|deselected|warnings?|errors?)(?:, [0-9]+ [a-z ]+)*|no tests ran) in [0-9.]+s(?: \([0-9:]+\))?(?: =+)?$"
    );
    if !count_summaries(lines, summary, findings) {
        return;
    }
    // `pytest.exit` and a fault in a plugin end with the same summary.
    if !lines.iter().any(|line| line.starts_with("!!!!") || line.starts_with("INTERNALERROR>")) {
        findings.none_found_at(lines, pattern!(r"^(?:=+ )?(?:no tests ran|.*[0-9]+ deselected.*) in [0-9.]+s"));
    }
    let before = findings.failures.len();
    let is_banner = |line: &&str| pattern!(r"^=+ .* =+$").is_match(line);
    let failing =
        sections(lines, |line| captured(pattern!(r"^=+ (FAILURES|ERRORS) =+$"), line), |line| is_banner(&line));
    let heading = |line| captured(pattern!(r"^_+ (\S*[^_\s].*) _+$"), line);
    let is_capture = |line: &str| pattern!(r"^-+ Captured ").is_match(line);
    for (name, body) in failing.into_iter().flat_map(|(_, part)| sections(part, heading, is_capture)) {
        let (places, text) = explain(body);
        findings.fail(name, places, text);
    }
    if findings.failures.len() == before {
        for found in
            lines.iter().filter_map(|line| pattern!(r"^(?:FAILED|ERROR) (\S+\.py.*?)(?: - (.*))?$").captures(line))
        {
            findings.fail(&found[1], Vec::new(), found.get(2).map(|text| text.as_str()));
        }
    }
}

/// The places and the message in one of pytest's tracebacks.
pub(super) fn explain<'a>(body: &[&'a str]) -> (Vec<Place>, Vec<&'a str>) {
    let frames = body.iter().filter_map(|line| pattern!(r"^([^\s>].*?\.py):([0-9]+):").captures(line));
    let mut places: Vec<Place> = frames.map(|found| place(&found[1], &found[2])).collect();
    places.extend(traceback(body));
    // The deepest frame in the workspace is where it broke.
    places.reverse();
    // In a chain of exceptions, the last is the one that failed the test.
    let last = body.chunk_by(|a, b| a.starts_with('E') == b.starts_with('E')).rfind(|run| run[0].starts_with("E "));
    match last {
        Some(run) => (places, without_needless_diff(run).iter().map(|line| &line[1..]).collect()),
        None => (places, Vec::from_iter(body.iter().copied().rfind(|line| !line.is_empty()))),
    }
}

/// The diff of two short strings only repeats them.
fn without_needless_diff<'a, 'b>(error: &'b [&'a str]) -> &'b [&'a str] {
    let shows_both =
        pattern!(r"assert '[^\\]{0,30}' == '[^\\]{0,30}'$").is_match(error[0]) && !error[0].contains("...");
    let is_diff = |line: &&str| pattern!(r"^E *(?:[-+?] .*)?$").is_match(line);
    if shows_both && error[1..].iter().all(is_diff) { &error[..1] } else { error }
}

pub(super) fn read_unittest(lines: &[&str], findings: &mut Findings) {
    findings.none_found_at(lines, pattern!(r"^NO TESTS RAN\b"));
    let runs = sections(lines, |line| captured(pattern!(r"^Ran ([0-9]+) tests? in [0-9.]+s$"), line), |_| false);
    for (total, after) in &runs {
        let verdict = after.iter().find(|line| !line.is_empty()).unwrap_or(&"");
        let sum = |pattern: &regex::Regex| pattern.captures_iter(verdict).map(|found| number(&found[1])).sum();
        let failed = sum(pattern!(r"(?:\(|, )(?:failures|errors)=([0-9]+)"));
        findings.count(Counts::of_total(
            number(total),
            failed,
            sum(pattern!(r"(?:skipped|expected failures)=([0-9]+)")),
        ));
    }
    let verbose = pattern!(
        r"(?m)^(\w+ \([\w.]+\))(?:\n.*?)? \.\.\. (?s:.*?)(ok|FAIL|ERROR|skipped|expected failure|unexpected success)\b"
    );
    for (_, [name, word]) in
        verbose.captures_iter(&if runs.is_empty() { String::new() } else { lines.join("\n") }).map(|it| it.extract())
    {
        findings.note(
            &dotted(name),
            match word {
                "ok" => Outcome::Passed,
                "skipped" | "expected failure" => Outcome::Skipped,
                _ => Outcome::Failed,
            },
        );
    }
    let heading = |line| captured(pattern!(r"^(?:FAIL|ERROR): (\S+ \(.*)"), line).filter(|_| !runs.is_empty());
    for (name, body) in sections(lines, heading, |line| line.starts_with("=====") || line.starts_with("Ran ")) {
        let last_frame = body.iter().rposition(|line| line.starts_with("  File ")).unwrap_or(0);
        let text = body[last_frame..].iter().copied().skip_while(|line| line.starts_with(' '));
        findings.fail(&dotted(name), traceback(body).rev().collect(), text.filter(|line| !line.starts_with("-----")));
    }
}

fn traceback(lines: &[&str]) -> impl DoubleEndedIterator<Item = Place> {
    let frames = lines.iter().filter_map(|line| pattern!(r#"^E? +File "(.+)", line ([0-9]+)"#).captures(line));
    frames.map(|found| place(&found[1], &found[2]))
}

/// `module.Class.test`, from `test (module.Class.test)` or, before Python 3.11, `test (module.Class)`.
fn dotted(heading: &str) -> String {
    match pattern!(r"^(\w+) \(([\w.]+)\)").captures(heading).map(|found| found.extract()) {
        Some((_, [test, owner])) => format!("{}.{test}", owner.strip_suffix(&format!(".{test}")).unwrap_or(owner)),
        None => heading.to_owned(),
    }
}
