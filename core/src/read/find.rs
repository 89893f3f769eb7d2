//! `find`: declarations by name, with their bodies.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use pillion_analysis::search::{Corpus, skipped_line};
use pillion_analysis::symbol::{self, Query, Symbol};
use pillion_protocol::tools::read::Find;
use pillion_syntax::{Kind, is_test_path};
use pillion_workspace::provenance::{Completeness, Provenance};
use pillion_workspace::words::{clip, count, line_span, marks};
use pillion_workspace::{Error, Result, Revision};
use serde::Serialize;

use super::excerpt::{self, Excerpt, Section};
use super::related::Related;
use super::{given, source};
use crate::Call;
use crate::reply::Answer;

/// A name with more declarations than this is probably not the name of the one wanted, so they come as signatures.
const BODIES_FOR_A_NAME: usize = 3;
/// Unless all of them are this short together.
const FEW_LINES: usize = 60;
const EXAMPLE_LINES: usize = 20;

#[derive(Serialize)]
pub struct Declarations {
    revision: Revision,
    provenance: Provenance,
    total: usize,
    declarations: Vec<Found>,
    #[serde(skip_serializing_if = "Option::is_none")]
    related: Option<Related>,
    /// What to make of each query that found nothing.
    misses: Vec<String>,
    skipped: Vec<String>,
    #[serde(rename = "continue")]
    handle: Option<String>,
    #[serde(skip)]
    over_limit: usize,
    #[serde(skip)]
    has_listing: bool,
    #[serde(skip)]
    body: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Found {
    id: String,
    path: String,
    name: String,
    kind: &'static str,
    signature: String,
    start_line: usize,
    end_line: usize,
    body: Option<Excerpt>,
}

/// What to show of a declaration.
#[derive(Clone, Copy)]
pub struct Showing {
    /// With 0, its signature on one line.
    pub max_lines: usize,
    pub docs: bool,
    /// Whether the heading names it.
    pub name: bool,
}

pub fn find(call: &Call, mut request: Find) -> Result<Declarations> {
    let kind =
        given(&request.kind).map(str::parse::<Kind>).transpose().map_err(|error| Error::usage(format!("{error}.")))?;
    let outside = source::dependency(call, given(&request.dependency), &mut request.path)?;
    let (mut symbols, mut misses, mut skipped, mut over_limit) = (Vec::new(), Vec::new(), Vec::new(), 0);
    let queries = super::queries(request.query, request.queries)?;
    for text in &queries {
        let query = Query { kind, ..Query::parse(call, text, given(&request.path))? };
        let mut lookup = match symbol::lookup(call, outside.as_ref(), &query) {
            Ok(lookup) if !lookup.symbols.is_empty() => lookup,
            Ok(lookup) => {
                misses.push(symbol::miss(call, outside.as_ref(), &query, &lookup.skipped));
                continue;
            }
            Err(error) => {
                misses.push(error);
                continue;
            }
        };
        let limit = request.limit.unwrap_or(usize::MAX);
        over_limit += lookup.symbols.len().saturating_sub(limit);
        lookup.symbols.truncate(limit);
        let lines: usize = lookup.symbols.iter().map(Symbol::lines).map(|(first, last)| last + 1 - first).sum();
        let is_many = lookup.symbols.len() > BODIES_FOR_A_NAME && (lines > FEW_LINES || text.contains('*'));
        let is_listing = request.limit.is_none() && is_many;
        let max_lines = request.max_lines.unwrap_or(if is_listing { 0 } else { usize::MAX });
        symbols.extend(lookup.symbols.into_iter().map(|symbol| (symbol, max_lines)));
        skipped.extend(lookup.skipped);
    }
    let messages: Vec<String> = misses.iter().map(Error::to_string).collect();
    if symbols.is_empty() {
        return Err(Error { message: messages.join("\n"), ..misses.swap_remove(0) });
    }
    skipped.sort();
    skipped.dedup();
    let mut seen = HashSet::new();
    symbols.retain(|(symbol, _)| seen.insert((symbol.path().clone(), symbol.index)));

    let label =
        |symbol: &Symbol| outside.as_ref().map_or(symbol.path().to_string(), |corpus| corpus.label(symbol.path()));
    let is_as_asked =
        matches!((&queries[..], &symbols[..]), ([query], [(symbol, _)]) if *query == symbol.declaration().qualified);
    let showing = |max_lines| Showing { max_lines, docs: request.docs != Some(false), name: !is_as_asked };
    let sections = symbols.iter().map(|(symbol, max_lines)| section(symbol, label(symbol), showing(*max_lines)));
    let mut sections: Vec<Section<Option<Found>>> = sections.map(|section| section.map(Some)).collect();
    let is_abridged = sections.iter().any(|section| section.trailer.is_some());
    let related = match request.related && outside.is_none() {
        true => Some(Related::of(call, &Vec::from_iter(symbols.iter().map(|(symbol, _)| symbol)))?),
        false => None,
    };
    if let Some(related) = &related {
        sections.push(Section::line(None, related.text()));
        let example = related
            .example
            .iter()
            .map(|test| section(test, test.path().to_string(), Showing { name: true, ..showing(EXAMPLE_LINES) }));
        sections.extend(example.map(|section| section.map(|_| None)));
    }
    let shown = excerpt::show(call, &request.paging, sections, "declaration")?;
    let provenance = symbol::provenance(symbols.iter().map(|(symbol, _)| symbol.outline.as_ref()))
        .doubted(outside.as_ref().and_then(Corpus::caveat))
        .limited(shown.is_cut || is_abridged || over_limit > 0, Completeness::Cut)
        .limited(!skipped.is_empty(), Completeness::MayBeIncomplete);
    Ok(Declarations {
        revision: call.revision,
        provenance,
        total: symbols.len() + over_limit,
        declarations: shown.sections.into_iter().filter_map(|(found, body)| Some(found?.with_body(body))).collect(),
        related,
        misses: messages,
        skipped,
        handle: shown.handle,
        over_limit,
        has_listing: request.max_lines.is_none() && symbols.iter().any(|(_, max_lines)| *max_lines == 0),
        body: shown.text,
    })
}

pub fn section(symbol: &Symbol, label: String, Showing { max_lines, docs, name }: Showing) -> Section<Found> {
    let (declaration, (first_with_docs, end_line)) = (symbol.declaration(), symbol.lines());
    let start_line = if docs { first_with_docs } else { declaration.start_line as usize };
    let place = format!("{label}:{}", line_span(start_line as u64, end_line as u64));
    let is_test = is_test_path(symbol.path().as_str());
    let item = Found {
        id: symbol.id().replacen(symbol.path().as_str(), &label, 1),
        path: label.clone(),
        name: declaration.qualified.clone(),
        kind: declaration.kind.as_str(),
        signature: declaration.signature.clone(),
        start_line,
        end_line,
        body: None,
    };
    if max_lines == 0 {
        let mark = marks(is_test, symbol.document.mark().as_deref());
        let owner =
            declaration.owner().filter(|owner| !item.signature.contains(owner)).map(|owner| format!(" in {owner}"));
        let heading = format!("{place}{mark}{} {}", owner.unwrap_or_default(), clip(&item.signature, 200));
        return Section::line(item, heading);
    }
    let mut excerpt = Excerpt::new(label, &symbol.document, start_line, end_line);
    if !docs {
        excerpt.docs_left_out = inner_docs(symbol);
    }
    let last_shown = excerpt.numbers(start_line, end_line).nth(max_lines).map_or(end_line, |next| next - 1);
    excerpt.end_line = excerpt.end_line.min(last_shown);
    let name = if name { format!(" {}", item.name) } else { String::new() };
    let heading = format!("== {place}{name}{}{}", marks(is_test, None), excerpt.version());
    let trailer = (last_shown < end_line).then(|| format!("… cut; the rest is lines {}-{end_line}", last_shown + 1));
    Section { item, heading: Some(heading), excerpt: Some(excerpt), trailer, keep_whole: true }
}

/// Its docstring and its members' documentation, where that fills several whole lines before its last.
fn inner_docs(symbol: &Symbol) -> Vec<RangeInclusive<usize>> {
    let (span, text) = (symbol.declaration().span, &symbol.document.text);
    let docs = symbol.outline.declarations.iter().filter_map(|it| it.doc).filter(|doc| span.contains(*doc));
    let lines = docs.filter_map(|doc| {
        let doc = &doc.range();
        let (first, last) = (text.line_of(doc.start), text.line_of(doc.end.saturating_sub(1)));
        let is_alone = text[text.line_range(first, last)].trim() == text[doc.clone()].trim();
        (is_alone && first < last && last < symbol.lines().1).then_some(first..=last)
    });
    lines.collect()
}

impl Found {
    pub fn with_body(self, body: Option<Excerpt>) -> Found {
        Found { body, ..self }
    }
}

impl Answer for Declarations {
    fn text(&self) -> String {
        let is_alone = self.total == 1 && self.misses.is_empty() && self.skipped.is_empty();
        if let Some((heading, rest)) = self.body.split_once('\n').filter(|_| is_alone)
            && let Some(heading) = heading.strip_prefix("== ")
        {
            return format!("{heading} {} {}\n{rest}", self.revision, self.provenance);
        }
        let mut verdict = count(self.total, "declaration");
        if self.over_limit > 0 {
            verdict += &format!(", {} past the limit", self.over_limit);
        }
        if self.has_listing {
            verdict += "; name one, or set `maxLines`, for bodies";
        }
        if !self.misses.is_empty() {
            verdict += &format!(", {} not found", count(self.misses.len(), "name"));
        }
        let misses: String = self.misses.iter().map(|miss| format!("{miss}\n")).collect();
        format!("{verdict} {} {}\n{misses}{}{}", self.revision, self.provenance, skipped_line(&self.skipped), self.body)
    }
}
