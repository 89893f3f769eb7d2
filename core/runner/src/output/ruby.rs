//! RSpec and Minitest, and the totals of test-unit.

use pillion_workspace::pattern;

use super::{Counts, Findings, captured, number, place, places_in, sections};

pub(super) fn read(lines: &[&str], findings: &mut Findings) {
    let rspec = pattern!(r"^([0-9]+) examples?, ([0-9]+) failures?(?:, ([0-9]+) pending)?");
    let minitest = pattern!(
        r"^([0-9]+) (?:runs|tests), [0-9]+ assertions, ([0-9]+) failures, ([0-9]+) errors, ([0-9]+) (?:skips|pendings)"
    );
    let mut is_ruby = false;
    for line in lines {
        if let Some(found) = rspec.captures(line) {
            let pending = found.get(3).map_or(0, |pending| number(pending.as_str()));
            findings.count(Counts::of_total(number(&found[1]), number(&found[2]), pending));
            is_ruby = true;
        } else if let Some(found) = minitest.captures(line) {
            let [total, failures, errors, skipped] = found.extract().1.map(number);
            findings.count(Counts::of_total(total, failures + errors, skipped));
            is_ruby = true;
        }
    }
    if !is_ruby {
        return;
    }
    findings.none_found_at(lines, pattern!(r"^Nothing ran for filter"));
    let is_frame = |line: &&str| pattern!(r"^ +(?:# )?\S+\.rb:[0-9]+").is_match(line);
    for (_, part) in sections(lines, |line| (line == "Failures:").then_some(()), |line| line.starts_with("Finished in"))
    {
        for (name, body) in sections(part, |line| captured(pattern!(r"^  [0-9]+\) (.*)"), line), |_| false) {
            let text = body.iter().copied().take_while(|line| !is_frame(line));
            let text = text.filter(|line| !line.trim_start().starts_with("Failure/Error: "));
            findings.fail(name, places_in(body.iter().copied().filter(is_frame)), text);
        }
    }
    let heading = |line| pattern!(r"^(?: +[0-9]+\) )?(?:Failure|Error):$").is_match(line).then_some(());
    for (_, body) in sections(lines, heading, str::is_empty) {
        let title = pattern!(r"^(.+?)(?: \[(.+):([0-9]+)\])?:$");
        let Some(found) = body.first().and_then(|line| title.captures(line)) else { continue };
        let assertion = found.get(2).map(|path| place(path.as_str(), &found[3]));
        let places = assertion.into_iter().chain(places_in(body.iter().copied().filter(is_frame)));
        findings.fail(&found[1], places.collect(), body[1..].iter().copied().take_while(|line| !is_frame(line)));
    }
}
