//! Turns what was read from a run into failures with their places and source lines.

use pillion_workspace::Workspace;
use pillion_workspace::words::{clip, count};

use crate::log::Log;
use crate::output::locate::Locator;
use crate::output::{self, Finding, Findings};
use crate::report::{Failure, Run};

const EXCERPT_LINES: usize = 15;
const EXCERPT_LINE_BYTES: usize = 200;
const VERBATIM_END_BYTES: usize = 10_000;
const MAX_FAILURES: usize = 500;
const MAX_FRAMES: usize = 3;

/// Fills in a run that has not ended.
pub fn explain_so_far(workspace: &Workspace, run: &mut Run, log: &Log) {
    explain(workspace, run, output::read(&log.text()));
    run.excerpt = excerpt(&log.last_line());
}

pub fn explain(workspace: &Workspace, run: &mut Run, findings: Findings) {
    let locator = Locator::new(workspace, &run.folder);
    let has_failed_tests = findings.failures.iter().any(|finding| finding.test.is_some());
    let locate = |Finding { test, places, message }: Finding| {
        let mut own = Vec::new();
        for place in locator.own(&places).take(20) {
            // The first line of a file stands in where no frame is known.
            own.extend((!own.contains(&place) && (own.is_empty() || place.1 > 1)).then_some(place));
        }
        let source = own.first().filter(|(_, line)| test.is_some() && *line > 1).and_then(|(path, line)| {
            let text = workspace.try_read(path).ok()?.text;
            (*line as usize <= text.line_count()).then(|| clip(text.line(*line as usize).trim(), 160).into_owned())
        });
        let frames = own.iter().skip(1).take(MAX_FRAMES).map(|(path, line)| format!("{path}:{line}")).collect();
        // What only looks like a compiler's error, such as a line that a test logged, names no file of the project.
        let as_printed = places
            .first()
            .filter(|_| test.is_none() && !has_failed_tests)
            .map(|place| (place.path.clone(), place.line));
        let (path, line) = own.first().map(|(path, line)| (path.to_string(), *line)).or(as_printed).unzip();
        let name = test
            .as_ref()
            .map(|id| id.path.as_ref().filter(|_| id.name.is_empty()).map_or(id.name.clone(), ToString::to_string));
        (test.is_some() || path.is_some()).then_some(Failure {
            test: name,
            id: test,
            path,
            line,
            message,
            source,
            frames,
            age: None,
        })
    };
    let mut rest = findings.failures.into_iter();
    let failures: Vec<Failure> = rest.by_ref().filter_map(locate).take(MAX_FAILURES).collect();
    (run.failure_count, run.counts) = (failures.len() + rest.len(), findings.counts);
    run.failures = failures;
}

/// As it was printed, but for the middle of a long one.
pub fn verbatim(output: &str) -> String {
    let output = output.trim_end();
    if output.len() <= 2 * VERBATIM_END_BYTES {
        return output.to_owned();
    }
    let (head, tail) =
        (output.floor_char_boundary(VERBATIM_END_BYTES), output.ceil_char_boundary(output.len() - VERBATIM_END_BYTES));
    format!("{}\n… {} bytes left out\n{}", &output[..head], tail - head, &output[tail..])
}

pub fn excerpt(output: &str) -> String {
    let lines: Vec<&str> = output.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
    let skipped = lines.len().saturating_sub(EXCERPT_LINES);
    let shown = lines[skipped..].iter().map(|line| clip(line, EXCERPT_LINE_BYTES).into_owned());
    (skipped > 0)
        .then(|| format!("… {}", count(skipped, "earlier line")))
        .into_iter()
        .chain(shown)
        .collect::<Vec<_>>()
        .join("\n")
}
