//! The totals that Maven, Gradle and sbt print. Their failures come from the reports that they write.

use pillion_workspace::pattern;

use super::{Counts, Findings, captured, number};

pub(super) fn read(lines: &[&str], findings: &mut Findings) {
    let maven = pattern!(
        r"^(?:\[[A-Z]+\] )?Tests run: ([0-9]+), Failures: ([0-9]+), Errors: ([0-9]+), Skipped: ([0-9]+)(?:, Flakes: [0-9]+)?$"
    );
    let sbt = pattern!(
        r"^\[[a-z]+\] (?:Passed|Failed|Error): Total ([0-9]+), Failed ([0-9]+), Errors ([0-9]+), Passed ([0-9]+)"
    );
    // Surefire and sbt pass with no total when they have nothing to run.
    let begun = pattern!(r"^\[INFO\] --- (?:maven-)?surefire|^\[info\] No tests (?:to run|were executed)");
    findings.none_found_at(
        lines,
        pattern!(r"No tests found for given includes|^\[ERROR\] .*No tests (?:matching pattern|were executed!)"),
    );
    for line in lines {
        if let Some(found) = maven.captures(line) {
            let [total, failures, errors, skipped] = found.extract().1.map(number);
            findings.count(Counts::of_total(total, failures + errors, skipped));
        } else if let Some(found) = sbt.captures(line) {
            let [total, failures, errors, passed] = found.extract().1.map(number);
            findings.count(Counts::of_total(
                total,
                failures + errors,
                total.saturating_sub(passed + failures + errors),
            ));
        } else if begun.is_match(line) {
            findings.count(Counts::default());
        }
    }
    // Gradle prints no total for a pass, and a task that is up to date writes no report.
    let task = pattern!(r"^> Task \S*:(?:test|\w+Test)(?: |$)(.*)");
    let is_test_task =
        |line: &&&str| !pattern!(r":(?:compile|pre|process|generate|bundle|merge|package)\w+(?: |$)").is_match(line);
    let mut outcomes = lines.iter().filter(is_test_task).filter_map(|line| captured(task, line)).peekable();
    if outcomes.peek().is_some() && outcomes.all(|outcome| matches!(outcome, "NO-SOURCE" | "SKIPPED")) {
        findings.count(Counts::default());
    }
}
