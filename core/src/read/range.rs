//! `read_range`: files and ranges of lines.

use pillion_protocol::tools::read::{LineRange, ReadRange};
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result, Revision};
use serde::Serialize;
use serde_json::Value;

use super::excerpt::{self, Excerpt, Section};
use super::source::{self, Source};
use super::{MAX_TARGETS, given};
use crate::Call;
use crate::reply::Answer;

#[derive(Serialize)]
pub struct Ranges {
    revision: Revision,
    provenance: Provenance,
    ranges: Vec<Excerpt>,
    /// Why some of several ranges could not be read.
    errors: Vec<String>,
    #[serde(rename = "continue")]
    handle: Option<String>,
    #[serde(skip)]
    asked: usize,
    #[serde(skip)]
    body: String,
}

pub fn read_range(call: &Call, request: ReadRange) -> Result<Ranges> {
    let targets = targets(request.range, request.ranges)?;
    let (asked, mut caveat) = (targets.len(), None);
    let mut reads: Vec<Result<Excerpt>> = targets.iter().map(|target| read(call, target, &mut caveat)).collect();
    let errors: Vec<String> = reads.iter().filter_map(|read| Some(read.as_ref().err()?.to_string())).collect();
    if errors.len() == asked {
        reads.swap_remove(0).map_err(|error| Error { message: errors.join("\n"), ..error })?;
    }
    let section = |read: Result<Excerpt>| {
        let heading = match &read {
            Ok(excerpt) => format!("== {}{}", excerpt.place(), excerpt.version()),
            Err(error) => format!("== error: {error}"),
        };
        Section {
            item: (),
            heading: (asked > 1).then_some(heading),
            excerpt: read.ok(),
            trailer: None,
            keep_whole: false,
        }
    };
    let shown = excerpt::show(call, &request.paging, reads.into_iter().map(section).collect(), "line")?;
    let ranges: Vec<Excerpt> = shown.sections.into_iter().filter_map(|((), excerpt)| excerpt).collect();
    let source = if ranges.iter().any(|range| range.unsaved) { "editor" } else { "disk" };
    let provenance = Provenance::new(Certainty::Exact, source).doubted(caveat).limited(shown.is_cut, Completeness::Cut);
    Ok(Ranges { revision: call.revision, provenance, ranges, errors, handle: shown.handle, asked, body: shown.text })
}

impl Answer for Ranges {
    fn text(&self) -> String {
        let verdict = match (self.ranges.as_slice(), self.errors.len()) {
            ([range], _) if self.asked == 1 => {
                format!("{} of {}{}", range.place(), range.total_lines, range.version())
            }
            (_, 0) => count(self.asked, "range"),
            (_, failed) => format!("{} of {} ranges", self.asked - failed, self.asked),
        };
        format!("{verdict} {} {}\n{}", self.revision, self.provenance, self.body)
    }
}

fn targets(own: LineRange, ranges: Vec<Value>) -> Result<Vec<LineRange>> {
    if ranges.len() > MAX_TARGETS {
        return Err(Error::limit(format!("one call reads at most {MAX_TARGETS} ranges. Split them.")));
    }
    let has_lines = given(&own.lines).is_some() || own.start_line.is_some() || own.end_line.is_some();
    let mut targets = Vec::from_iter((ranges.is_empty() || has_lines).then(|| own.clone()));
    for range in ranges {
        let mut target = match range {
            // Beside `path`, a range may be lines alone.
            Value::String(lines) if given(&own.path).is_some() && parse_lines(&lines).is_some() => {
                LineRange { path: None, lines: Some(lines), start_line: None, end_line: None }
            }
            Value::String(path) => LineRange { path: Some(path), lines: None, start_line: None, end_line: None },
            object => pillion_protocol::tools::parse("ranges", object)?,
        };
        target.path = target.path.or_else(|| own.path.clone());
        targets.push(target);
    }
    if given(&own.path).is_some() && !targets.iter().any(|target| target.path == own.path) {
        targets.insert(0, own);
    }
    Ok(targets)
}

fn read(call: &Call, target: &LineRange, caveat: &mut Option<String>) -> Result<Excerpt> {
    let path = given(&target.path).ok_or_else(|| Error::usage("give `path`, or `ranges` for several."))?;
    let exists = |path: &str| call.path(path).is_ok_and(|path| call.workspace.root.join(&path).exists());
    let suffixed = path.rsplit_once([':', '#']).and_then(|(path, lines)| Some((path, parse_lines(lines)?)));
    let (path, suffix) = suffixed.filter(|_| !exists(path)).map_or((path, None), |(path, lines)| (path, Some(lines)));
    let written = given(&target.lines).map(|lines| {
        parse_lines(lines)
            .ok_or_else(|| Error::usage(format!("`{lines}` is not a range of lines. Write 280-400, 280- or 280.")))
    });
    let bounds = (target.start_line.unwrap_or(1), target.end_line.unwrap_or(usize::MAX));
    let (first, last) = written.transpose()?.or(suffix).unwrap_or(bounds);
    if first > last {
        return Err(Error::usage(format!("lines {first}-{last} run backwards. Put the lower number first.")));
    }
    let Source { label, document, caveat: doubt } = source::open(call, path)?;
    *caveat = caveat.take().or(doubt);
    let total = document.text.line_count();
    if first > total.max(1) {
        return Err(Error::not_found(format!("{label} has {}, so there is no line {first}.", count(total, "line"))));
    }
    Ok(Excerpt::new(label, &document, first.max(1), last.max(1)))
}

/// `280-400`, `280-`, `280`, and the spellings of sed, slices and web links.
fn parse_lines(text: &str) -> Option<(usize, usize)> {
    let number = |text: &str| text.trim().trim_start_matches('L').parse().ok();
    let Some((first, last)) = text.split_once("..").or_else(|| text.split_once(['-', '–', ',', ':'])) else {
        return number(text).map(|line| (line, line));
    };
    Some((number(first)?, if matches!(last.trim(), "" | "$") { usize::MAX } else { number(last)? }))
}
