//! `go test`: plain, with `-v`, or with `-json`.

use std::collections::HashMap;

use pillion_workspace::pattern;

use super::{Counts, Findings, MESSAGE_LINES, Place, place, places_in};
use crate::results::Outcome;

const UNFINISHED: &str = "(unfinished)";

/// What one package has printed so far.
#[derive(Default)]
struct Package<'a> {
    results: Vec<(&'a str, Outcome)>,
    /// It passed without naming a test.
    is_silent: bool,
    current: &'a str,
    /// Whether `current` has begun and has no result yet.
    is_running: bool,
    logs: HashMap<&'a str, Vec<&'a str>>,
    failed: Vec<&'a str>,
    /// The test that was running, and all that followed.
    panic: Option<(&'a str, Vec<&'a str>)>,
}

pub(super) fn read(lines: &[&str], findings: &mut Findings) {
    let from_events = text_of_events(lines);
    if !from_events.is_empty() {
        let lines: Vec<&str> = from_events.lines().collect();
        super::compilers::read(&lines, findings);
        return read(&lines, findings);
    }
    let mut package = Package::default();
    for line in lines {
        if let Some(found) = pattern!(r"^(ok  |FAIL|\?   )\t(\S+)").captures(line) {
            let mut ended = std::mem::take(&mut package);
            match &found[1] {
                // A filter that matches no subtest still runs their parents, which pass.
                "ok  " if line.ends_with("[no tests to run]") => ended.results.clear(),
                "ok  " => ended.is_silent = ended.results.is_empty(),
                // Else it is `[build failed]` or `[setup failed]`.
                "FAIL" if !line.ends_with(']') => ended.report_exit(&found[2], findings),
                _ => {}
            }
            ended.report(&found[2], findings);
        } else {
            package.take(line);
        }
    }
    // A run that was stopped, or is still going, has no closing line.
    if !package.results.is_empty() {
        package.report(UNFINISHED, findings);
    }
}

impl<'a> Package<'a> {
    fn take(&mut self, line: &'a str) {
        // What a test logs is indented further than a result at that depth.
        let margin = line.len() - line.trim_start_matches(' ').len();
        if let Some(found) = pattern!(r"--- (PASS|FAIL|SKIP): (\S+) \(").captures(line)
            && (margin <= 4 * found[2].matches('/').count() || self.is_running && self.current == &found[2])
        {
            let (_, [result, name]) = found.extract();
            self.results.push((
                name,
                match result {
                    "PASS" => Outcome::Passed,
                    "FAIL" => Outcome::Failed,
                    _ => Outcome::Skipped,
                },
            ));
            self.failed.extend((result == "FAIL").then_some(name));
            (self.current, self.is_running) = (name, false);
        } else if let Some(name) = super::captured(pattern!(r"^=== (?:RUN|CONT|NAME|PAUSE) +(\S+)"), line) {
            (self.current, self.is_running) = (name, true);
        } else if let Some((_, trace)) = &mut self.panic {
            trace.push(line);
        } else if line.starts_with("panic: ") || line.starts_with("fatal error: ") {
            self.panic = Some((self.current, vec![line]));
        } else if line != "FAIL" && !line.starts_with("exit status") {
            self.logs.entry(self.current).or_default().push(line);
        }
    }

    /// A package fails with no test's result after `log.Fatal` or `os.Exit`, in a test or in `TestMain`.
    fn report_exit(&mut self, import_path: &str, findings: &mut Findings) {
        if self.failed.is_empty() && self.panic.is_none() {
            let log = self.logs.get(self.current).map_or(&[][..], Vec::as_slice);
            let last_words = log[log.len().saturating_sub(MESSAGE_LINES)..].iter().copied();
            findings.fail(if self.is_running { self.current } else { import_path }, Vec::new(), last_words);
            if self.is_running {
                self.results.push((self.current, Outcome::Failed));
                findings.crashed.push(import_path.to_owned());
            }
        }
    }

    fn report(mut self, import_path: &str, findings: &mut Findings) {
        let (first_failure, first_result) = (findings.failures.len(), findings.results.len());
        if let Some((test, _)) = self.panic.as_ref().filter(|(test, _)| !test.is_empty()) {
            findings.crashed.push(import_path.to_owned());
            for name in [*test, test.split('/').next().unwrap_or(test)] {
                if self.results.iter().all(|(other, _)| *other != name) {
                    self.results.push((name, Outcome::Failed));
                }
            }
        }
        // A test passes although all its subtests were skipped.
        let mut only_skips = HashMap::new();
        for (parent, outcome) in
            self.results.iter().filter_map(|(name, outcome)| Some((name.rsplit_once('/')?.0, *outcome)))
        {
            *only_skips.entry(parent).or_insert(true) &= outcome == Outcome::Skipped;
        }
        for (name, outcome) in &self.results {
            let is_skipped = *outcome == Outcome::Passed && only_skips.get(name) == Some(&true);
            findings.note(name, if is_skipped { Outcome::Skipped } else { *outcome });
        }
        let parents: Vec<&str> = self.failed.iter().filter_map(|name| Some(name.rsplit_once('/')?.0)).collect();
        for name in self.failed.iter().filter(|name| self.panic.as_ref().is_none_or(|(test, _)| test != *name)) {
            let (places, lines) = explain(self.logs.get(name).map_or(&[], Vec::as_slice), import_path);
            if !(lines.is_empty() && parents.contains(name)) {
                findings.fail(name, places, lines);
            }
        }
        if let Some((test, trace)) = self.panic.filter(|(test, _)| !test.is_empty() || import_path != UNFINISHED) {
            let name = if test.is_empty() { import_path } else { test };
            let frames = trace.iter().copied().filter(|line| line.starts_with('\t'));
            findings.fail(name, places_in(frames), trace.iter().copied().take_while(|line| !line.is_empty()));
        }
        let failed = findings.failures[first_failure..].iter_mut().flat_map(|failure| &mut failure.test);
        for id in failed.chain(findings.results[first_result..].iter_mut().map(|result| &mut result.id)) {
            import_path.clone_into(&mut id.unit);
        }
        findings.count(Counts { packages: self.is_silent.into(), ..Counts::of(&findings.results[first_result..]) });
    }
}

/// `t.Log` and `t.Error` print alike. The first entry is the first error of a table, and the last is a `t.Fatal`.
fn explain<'a>(log: &[&'a str], import_path: &str) -> (Vec<Place>, Vec<&'a str>) {
    let heading = |line: &'a str| pattern!(r"^\s+(.+?\.go):([0-9]+): ?(.*)").captures(line);
    let entries = super::sections(log, heading, |line| !line.starts_with(' ') && !line.is_empty());
    let Some((first, rest)) = entries.first() else { return (Vec::new(), log.to_vec()) };
    let (_, [file, line, text]) = first.extract();
    let is_noise = |line: &&str| ["Error Trace:", "Test:"].iter().any(|label| line.trim_start().starts_with(label));
    let mut lines: Vec<&str> = [text].into_iter().chain(rest.iter().copied().filter(|line| !is_noise(line))).collect();
    if let [_, .., (last, _)] = &entries[..] {
        lines.truncate(4);
        lines.push(last.get_match().as_str());
    }
    (vec![place(&format!("{import_path}/{file}"), line), place(file, line)], lines)
}

/// Events of packages that run side by side are interleaved; each package's text is put back together.
fn text_of_events(lines: &[&str]) -> String {
    #[derive(serde::Deserialize)]
    #[serde(rename_all = "PascalCase")]
    struct Event {
        #[serde(default)]
        package: String,
        output: String,
    }
    let candidates = lines.iter().filter(|line| line.starts_with("{\"") && line.contains("\"Action\":"));
    let mut events: Vec<Event> = candidates.filter_map(|line| serde_json::from_str(line).ok()).collect();
    events.sort_by(|a, b| a.package.cmp(&b.package));
    events.into_iter().map(|event| event.output).collect()
}
