//! The errors of compilers, type checkers and linters. Warnings are left out.

use std::collections::HashSet;

use pillion_workspace::pattern;

use super::{Finding, Findings, Place, captured, message, place};

/// go, gcc, javac, mypy and pyright write `a.c:1:2`, tsc `a.ts(1,2)`, and Maven `A.java:[1,2]`.
const LOCATED: &str = r"(?x)^
    (?<lead>\s+|vet:\ |\[(?:ERROR|error)\]\ |e:\ )?
    (?<path>(?:file:///?)?(?:[A-Za-z]:)?[^\s:\x22\[][^:\x22]*?\.[A-Za-z+]+)
    (?: :(?<line>[0-9]+)(?<column>:[0-9]+)?:? | (?:\(|:\[|:\ \()(?<bracketed>[0-9]+),\ ?[0-9]+[)\]]:? )
    \ +(?:-\ )?(?<text>\S.*)";

pub(super) fn read(lines: &[&str], findings: &mut Findings) {
    let mut seen = HashSet::new();
    let mut listed_file = None;
    for (index, line) in lines.iter().enumerate() {
        let following = &lines[index + 1..];
        let found = located(line, following).or_else(|| pointed_at(line, following)).or_else(|| {
            // ESLint and xo name a file, then list its problems.
            listed_file = captured(pattern!(r"^ {0,2}(\S+\.[a-z]+)(?::[0-9]+:[0-9]+)?$"), line).or(listed_file);
            let found = pattern!(r"^ +(?:([0-9]+):[0-9]+ +error|✖ +([0-9]+):[0-9]+) +(.*)").captures(line)?;
            let (_, [line, text]) = found.extract();
            Some((place(listed_file?, line), vec![text]))
        });
        // Maven and Gradle print each error twice.
        if let Some((place, text)) =
            found.filter(|(place, text)| seen.insert((place.path.clone(), place.line, text[0])))
        {
            findings.failures.push(Finding { test: None, places: vec![place], message: message(text) });
        }
    }
}

fn located<'a>(line: &'a str, following: &[&'a str]) -> Option<(Place, Vec<&'a str>)> {
    let found = pattern!(LOCATED).captures(line)?;
    let (lead, text) = (found.name("lead").map_or("", |lead| lead.as_str()), found.name("text")?.as_str());
    let error = captured(pattern!(r"^(?:fatal )?error:? +(.*)"), text);
    let is_remark = pattern!(r"^(?:warning|note|info|information|hint)\b").is_match(text);
    // Test logs and tracebacks have a line too, but no column.
    let is_bare_error = lead.is_empty() && found.name("column").is_some() && !is_remark;
    if error.is_none() && lead.trim().is_empty() && !is_bare_error {
        return None;
    }
    let is_detail =
        |line: &&str| pattern!(r"^(?:\t(?:have|want) |(?:\[ERROR\])? +(?:symbol|required|found):)").is_match(line);
    let details =
        following.iter().copied().take(4).take_while(|line| !pattern!(LOCATED).is_match(line)).filter(is_detail);
    let details = details.map(|line| line.trim_start_matches("[ERROR]"));
    let line = found.name("line").or(found.name("bracketed"))?.as_str();
    Some((place(&found["path"], line), [error.unwrap_or(text)].into_iter().chain(details).collect()))
}

/// rustc and ruff put the place on the line after the message; Scala 3 puts the message under the place.
fn pointed_at<'a>(line: &'a str, following: &[&'a str]) -> Option<(Place, Vec<&'a str>)> {
    if let Some(found) = pattern!(r"^(?:\[error\] )?-- .*Error: (.+):([0-9]+):[0-9]+").captures(line) {
        let explanation =
            following.iter().take(6).filter_map(|line| captured(pattern!(r"^(?:\[error\])? +\| *([^ ^].*)"), line));
        let text: Vec<&str> = explanation.collect();
        return (!text.is_empty()).then(|| (place(&found[1], &found[2]), text));
    }
    let found = pattern!(r"^ *--> (.+):([0-9]+):[0-9]+$").captures(following.first()?)?;
    let is_rule = pattern!(r"^(?:[A-Z]+[0-9]+ |[a-z]+-[a-z-]+: )").is_match(line);
    let text = captured(pattern!(r"^error(?:\[.*?\])?: (.*)"), line).or(is_rule.then_some(line))?;
    let excerpt = following.iter().take_while(|line| !line.is_empty()).take(12);
    let label = excerpt.filter_map(|line| captured(pattern!(r"^ *\|[ |_-]*\^+[ -]*([^ ^-].*)"), line)).next();
    Some((place(&found[1], &found[2]), [text].into_iter().chain(label).collect()))
}
