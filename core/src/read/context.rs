//! `context`: what one needs to know of a symbol before changing it.

use std::collections::{HashMap, HashSet};

use pillion_analysis::coverage;
use pillion_analysis::references::{self, ReferenceKind, Unseen, Use};
use pillion_analysis::symbol::{self, Symbol};
use pillion_protocol::tools::read::Context as Request;
use pillion_syntax::is_test_path;
use pillion_workspace::provenance::{Completeness, Provenance};
use pillion_workspace::words::{clip, count, first_of};
use pillion_workspace::{Result, Revision, WorkPath};
use serde::Serialize;

use super::excerpt::{self, Section};
use super::find::{self, Found, Showing};
use crate::Call;
use crate::reply::Answer;

/// Each part is bounded, so that the first page has something of all. `find` and `references` give the rest.
const BODY_LINES: usize = 120;
const LISTED_USES: usize = 15;
const HOVER_BYTES: usize = 800;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Context {
    symbol: String,
    revision: Revision,
    provenance: Provenance,
    /// None on a later page.
    declaration: Option<Found>,
    /// What the server says of it, where the source does not say the same.
    resolved: Option<String>,
    /// Its uses outside tests.
    callers: Vec<Use>,
    callees: Vec<Use>,
    /// The first use in each test or test helper.
    tests: Vec<Use>,
    /// As `path::name`, the tests that were recorded to execute it.
    #[serde(skip_serializing_if = "Option::is_none")]
    executed_by: Option<Vec<String>>,
    unseen: Unseen,
    notes: Vec<String>,
    #[serde(rename = "continue")]
    handle: Option<String>,
    #[serde(skip)]
    verdict: String,
    #[serde(skip)]
    body: String,
}

pub fn context(call: &Call, request: Request) -> Result<Context> {
    let symbol = symbol::resolve(call, &request.symbol)?;
    let (spot, is_callable) = (symbol.spot(), symbol.declaration().kind.is_callable());
    let uses = references::find(call, &spot, ReferenceKind::All)?;
    let called = references::find(call, &spot, ReferenceKind::Callees)?;
    let resolved = resolved(call, &symbol);
    let mut lines = HashMap::new();
    let is_in_test = |used: &Use| {
        let lines = lines.entry(used.path.clone()).or_insert_with(|| test_lines(call, &used.path));
        is_test_path(used.path.as_str()) || used.within.as_ref().is_some_and(|it| lines.contains(&it.start_line))
    };
    let (mut tests, callers): (Vec<Use>, Vec<Use>) = uses.uses.into_iter().partition(is_in_test);
    tests.dedup_by(|a, b| a.path == b.path && a.within == b.within);
    let mut notes = [uses.notes, called.notes].concat();
    notes.dedup();
    if [&callers, &called.uses, &tests].into_iter().flatten().any(|used| used.by_name) {
        notes.insert(0, pillion_analysis::references::BY_NAME_LEGEND.to_owned());
    }

    let caller = if is_callable { "caller" } else { "use" };
    let mut parts = Vec::from_iter(resolved.as_ref().map(|resolved| format!("== resolved\n{resolved}")));
    parts.extend(listing(caller, &callers, "`references`", Use::render));
    parts.extend(Some(uses.unseen.text()).filter(|text| !text.is_empty()));
    parts.extend(listing("callee", &called.uses, "`references` with kind=callees", Use::render));
    parts.extend(listing("test", &tests, "`references`", render_test));
    let record = coverage::record(call)?;
    let executed_by =
        record.as_ref().and_then(|record| record.tests_executing(symbol.path(), &[symbol.declaration()]).remove(0));
    let executed_by = executed_by.map(|tests| Vec::from_iter(tests.into_iter().map(coverage::name_of)));
    parts.extend(executed_by.as_ref().map(|tests| match tests.len() {
        0 => "== no recorded test executes it".to_owned(),
        number => format!("== executed by {}\n{}", count(number, "test"), first_of(LISTED_USES, tests)),
    }));
    parts.extend(notes.clone());
    let body =
        find::section(&symbol, symbol.path().to_string(), Showing { max_lines: BODY_LINES, docs: true, name: true });
    let is_abridged =
        body.trailer.is_some() || [&callers, &called.uses, &tests].iter().any(|list| list.len() > LISTED_USES);
    let mut sections = vec![body.map(Some)];
    sections.extend(parts.into_iter().map(|part| Section::line(None, part)));
    let shown = excerpt::show(call, &request.paging, sections, "item")?;

    let provenance =
        if called.provenance.certainty > uses.provenance.certainty { &called.provenance } else { &uses.provenance };
    let provenance = (provenance.clone())
        .limited(true, uses.provenance.completeness.max(called.provenance.completeness))
        .limited(shown.is_cut || is_abridged, Completeness::Cut);
    let counts = [count(callers.len(), caller), count(called.uses.len(), "callee"), count(tests.len(), "test")];
    Ok(Context {
        verdict: format!("{}: {}", symbol.declaration().qualified, counts.join(", ")),
        symbol: symbol.id(),
        revision: call.revision,
        provenance,
        declaration: shown.sections.into_iter().find_map(|(found, body)| Some(found?.with_body(body))),
        resolved,
        callers,
        callees: called.uses,
        tests,
        executed_by,
        unseen: uses.unseen,
        notes,
        handle: shown.handle,
        body: shown.text,
    })
}

/// The lines of the server's hover that the declaration does not hold already: inferred types, inherited documentation.
fn resolved(call: &Call, symbol: &Symbol) -> Option<String> {
    let hover = call.servers().ok()?.hover(call, &symbol.spot()).ok()?.value;
    let source = &symbol.document.text[symbol.declaration().full_span.range()];
    let is_new = |line: &&str| {
        let is_link = line.starts_with('[') && line.ends_with(')');
        let unlabelled = line.strip_prefix('(').and_then(|line| line.split_once(") ")).map_or(*line, |(_, rest)| rest);
        let mut words = unlabelled.split(|character: char| !character.is_alphanumeric());
        !is_link && words.any(|word| !source.contains(word))
    };
    let lines: Vec<&str> = hover.lines().map(str::trim_end).collect();
    // A signature can run over several lines, so a paragraph is kept whole if any line of it is new.
    let paragraphs = lines.split(|line| line.is_empty() || line.starts_with("```") || line.starts_with("---"));
    let kept: Vec<&str> = paragraphs.filter(|lines| lines.iter().any(is_new)).flatten().copied().collect();
    (!kept.is_empty()).then(|| clip(&kept.join("\n"), HOVER_BYTES).into_owned())
}

/// Rust keeps tests in the file that they test.
fn test_lines(call: &Call, path: &WorkPath) -> HashSet<u32> {
    let outline = call.workspace.try_read(path).ok().map(|document| symbol::outline_of(call, &document));
    outline.iter().flat_map(|it| &it.declarations).filter(|it| it.is_test).map(|it| it.start_line).collect()
}

fn listing(noun: &str, uses: &[Use], rest: &str, render: fn(Option<&Use>, &Use) -> String) -> Option<String> {
    let previous = std::iter::once(None).chain(uses.iter().map(Some));
    let mut lines = vec![format!("== {noun}s")];
    lines.extend(previous.zip(uses).take(LISTED_USES).map(|(previous, used)| render(previous, used)));
    if uses.len() > LISTED_USES {
        lines.push(format!("… {} more: {rest} lists them", uses.len() - LISTED_USES));
    }
    (!uses.is_empty()).then(|| lines.join("\n"))
}

/// A test's name says more than the line that calls.
fn render_test(previous: Option<&Use>, used: &Use) -> String {
    let named = used.within.as_ref().map(|within| Use { source: within.name.clone(), within: None, ..used.clone() });
    Use::render(previous, named.as_ref().unwrap_or(used))
}

impl Answer for Context {
    fn text(&self) -> String {
        format!("{} {} {}\n{}", self.verdict, self.revision, self.provenance, self.body)
    }
}
