//! `grep`: a search by text or by syntax, whose hits come with their enclosing symbols.

mod matcher;
pub mod scope;
pub mod syntax;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use matcher::Matcher;
use pillion_analysis::search::{Corpus, skipped_line};
use pillion_analysis::{index, symbol};
use pillion_protocol::tools::read::Grep;
use pillion_syntax::{Kind, Outline, Tier, is_test_path};
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::{clip, count, line_span, marks};
use pillion_workspace::{Document, Error, Result};
use rayon::prelude::*;
use serde::Serialize;
use syntax::BySyntax;

use crate::Call;
use crate::reply::{Answer, Page};

const MAX_CONTEXT: usize = 50;
const LINE_BYTES: usize = 200;

/// Past these the total stays true, but further hits are not listed, and further files not parsed for their symbols.
const LISTED_HITS: usize = 5_000;
const PARSED_BYTES: usize = 4 << 20;

#[derive(Serialize)]
pub struct Hits {
    total: usize,
    files: usize,
    searched: usize,
    provenance: Provenance,
    skipped: Vec<String>,
    hits: Page<Hit>,
    #[serde(skip)]
    advice: Option<String>,
}

#[derive(Serialize)]
struct Hit {
    #[serde(flatten)]
    file: Arc<File>,
    line: usize,
    text: String,
    symbol: Option<Enclosing>,
    /// Whether the match is the name of `symbol`.
    declaration: bool,
    before: Vec<String>,
    after: Vec<String>,
}

#[derive(PartialEq, Serialize)]
struct File {
    path: String,
    test: bool,
    unsaved: Option<String>,
}

#[derive(PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Enclosing {
    name: String,
    start_line: u32,
    end_line: u32,
}

struct Matched {
    document: Document,
    total: usize,
    matches: Vec<Range<usize>>,
    outline: Option<Arc<Outline>>,
}

pub fn grep(call: &Call, mut request: Grep) -> Result<Hits> {
    let syntax = super::given(&request.syntax).map(str::to_owned);
    let by_syntax = syntax.as_deref().map(|pattern| BySyntax::new(pattern, Ok));
    let (queries, matcher) = match &by_syntax {
        Some(_) if request.query.is_some() || !request.queries.is_empty() => {
            return Err(Error::usage("`grep` takes `query` or `syntax`. Leave one out."));
        }
        Some(by_syntax) => (Vec::new(), Matcher::new(&[by_syntax.word().to_owned()], false, false)?),
        None => {
            let queries = super::queries(request.query.clone(), request.queries.clone())?;
            (queries.clone(), Matcher::new(&queries, request.regex, request.ignore_case)?)
        }
    };
    let dependency = super::source::dependency(call, super::given(&request.dependency), &mut request.glob)?;
    let corpus = dependency.map_or_else(|| Corpus::workspace(call), Ok)?;
    let corpus = scope::narrowed(call, corpus, &request.glob, &request.exclude)?;
    let mut found = corpus.search(call, &matcher.pattern, |document| {
        let mut all: Box<dyn Iterator<Item = Range<usize>>> = match &by_syntax {
            Some(by_syntax) => Box::new(by_syntax.matches(&document).into_iter()),
            None => Box::new(matcher.matches(&document.text)),
        };
        let matches: Vec<Range<usize>> = all.by_ref().take(LISTED_HITS).collect();
        let total = matches.len() + all.count();
        (total > 0).then_some(Matched { document, total, matches, outline: None })
    })?;
    found.skipped.extend(by_syntax.map(BySyntax::finish).transpose()?.into_iter().flatten());
    let (mut files, context) = (found.matches, request.context.unwrap_or(0).min(MAX_CONTEXT));
    let (total, file_count) = (files.iter().map(|file| file.total).sum(), files.len());
    order(call, &queries, &mut files);

    let hits = files.iter().flat_map(|file| file.hits(&corpus, context)).take(LISTED_HITS).collect();
    let limit = request.limit.unwrap_or(usize::MAX);
    let hits = call.page_of_at_most(limit, &request.paging, hits, render)?;
    let advice = match total {
        0 if !request.regex && queries.iter().any(|query| looks_like_regex(query)) => {
            Some("The query was taken as plain text; set `regex` if it is a pattern.".to_owned())
        }
        total if total > hits.total => {
            Some(format!("Only the first {LISTED_HITS} are listed; narrow them with `glob`."))
        }
        _ => None,
    };
    let (certainty, source) =
        if syntax.is_some() { (Certainty::Structural, "tree-sitter") } else { (Certainty::Exact, "text") };
    let provenance = Provenance::new(certainty, source)
        .doubted(corpus.caveat())
        .limited(hits.items.len() < total, Completeness::Cut)
        .limited(!found.skipped.is_empty(), Completeness::MayBeIncomplete);
    Ok(Hits { total, files: file_count, searched: found.searched, provenance, skipped: found.skipped, hits, advice })
}

/// Gives files their outlines, and puts first those that declare what matched, and tests last.
fn order(call: &Call, queries: &[String], files: &mut [Matched]) {
    let snapshot = index::snapshot(&call.host);
    let declaring =
        snapshot.iter().flat_map(|snapshot| queries.iter().flat_map(|query| snapshot.files_declaring(query)));
    let declaring: HashSet<_> = declaring.map(|file| &file.path).collect();
    files.sort_by_cached_key(|Matched { document, .. }| {
        (!declaring.contains(&document.path), is_test_path(document.path.as_str()))
    });
    // Hits that no page will list need no symbols, and a stored outline costs a tenth of parsing.
    let (mut bytes, mut hits) = (0, 0);
    let within_bound = files.iter().take_while(|file| {
        let is_within = bytes < PARSED_BYTES && hits < LISTED_HITS;
        bytes += file.document.text.len() / if snapshot.is_some() { 10 } else { 1 };
        hits += file.total;
        is_within
    });
    let parsed = within_bound.count();
    files[..parsed].par_iter_mut().for_each(|file| {
        file.outline = Some(symbol::indexed_outline(call, snapshot.as_deref(), &file.document))
            .filter(|outline| outline.tier != Tier::TextScan);
    });
    files.sort_by_cached_key(|file| {
        let best = file.matches.iter().filter_map(|found| file.declared_by(found)).map(|(_, is_whole)| is_whole).max();
        let is_prose = file.outline.as_ref().is_none_or(|outline| outline.tier != Tier::Grammar);
        let is_test = is_test_path(file.document.path.as_str());
        // A test that only has the query in its name is not what was looked for.
        (std::cmp::Reverse(best.filter(|is_whole| *is_whole || !is_test)), is_test, is_prose)
    });
}

impl Matched {
    /// The declaration whose name a match touches, and whether it covers all of that name.
    fn declared_by(&self, found: &Range<usize>) -> Option<(u32, bool)> {
        let outline = self.outline.as_ref()?;
        let covered = [found.start, found.end.saturating_sub(1), found.start.midpoint(found.end)];
        let mut candidates = covered.into_iter().filter_map(|offset| outline.enclosing(offset as u32));
        candidates.find_map(|index| {
            let declaration = &outline.declarations[index as usize];
            let name = declaration.name_span.range();
            let is_touched = declaration.kind.is_referable() && name.start < found.end && found.start < name.end;
            is_touched.then_some((index, found.start <= name.start && name.end <= found.end))
        })
    }

    fn hits(&self, corpus: &Corpus, context: usize) -> Vec<Hit> {
        let Document { path, text, .. } = &self.document;
        let file = Arc::new(File {
            path: corpus.label(path),
            test: is_test_path(path.as_str()),
            unsaved: self.document.mark(),
        });
        let lines: Vec<usize> = self.matches.iter().map(|found| text.line_of(found.start)).collect();
        let surrounding = |numbers: Range<usize>| numbers.map(|number| around(text.line(number), 0)).collect();
        let mut shown_to = 0;
        let hit = |(position, found): (usize, &Range<usize>)| {
            let line = lines[position];
            let declared = self.declared_by(found).map(|(index, _)| index);
            let first = line.saturating_sub(context).max(shown_to + 1);
            let next_hit = lines.get(position + 1).copied().unwrap_or(text.line_count() + 1);
            shown_to = (line + context).max(text.line_of(found.end.max(1) - 1)).min(next_hit - 1);
            let whole = around(text.line(line), found.start - text.line_range(line, line).start);
            Hit {
                file: file.clone(),
                line,
                text: if context == 0 { whole.trim().to_owned() } else { whole },
                symbol: self.enclosing(found, declared),
                declaration: declared.is_some(),
                before: surrounding(first..line),
                after: surrounding(line + 1..shown_to + 1),
            }
        };
        let mut hits: Vec<Hit> = self.matches.iter().enumerate().map(hit).collect();
        if context == 0 {
            // A declaration takes the hits inside it along.
            let declared: Vec<u32> = hits.iter().filter(|hit| hit.declaration).filter_map(Hit::group).collect();
            hits.sort_by_key(|hit| hit.group().is_none_or(|group| declared.binary_search(&group).is_err()));
        }
        hits
    }

    fn enclosing(&self, found: &Range<usize>, declared: Option<u32>) -> Option<Enclosing> {
        let outline = self.outline.as_ref()?;
        let innermost = declared.or_else(|| outline.enclosing(found.start as u32))?;
        let mut lineage = outline.lineage(innermost).map(|index| &outline.declarations[index as usize]);
        // A field or a one-line declaration is all on show already, so the symbol around it says more.
        let declaration = lineage.find(|declaration| {
            let is_minor = matches!(declaration.kind, Kind::Field | Kind::Variant);
            declaration.end_line > declaration.start_line && !is_minor
        })?;
        let name = if declaration.kind.is_referable() { &declaration.qualified } else { &declaration.name };
        Some(Enclosing { name: name.clone(), start_line: declaration.start_line, end_line: declaration.end_line })
    }
}

impl Hit {
    fn group(&self) -> Option<u32> {
        Some(self.symbol.as_ref().map_or(self.line as u32, |symbol| symbol.start_line))
    }
}

fn render(previous: Option<&Hit>, hit: &Hit) -> String {
    let mut lines = Vec::new();
    let previous = previous.filter(|previous| Arc::ptr_eq(&previous.file, &hit.file));
    if previous.is_none() {
        let File { path, test, unsaved } = hit.file.as_ref();
        lines.push(format!("{path}{}", marks(*test, unsaved.as_deref())));
    }
    let mut number = format!("{}{}", if hit.symbol.is_some() { " " } else { "" }, hit.line);
    if let Some(symbol) = hit.symbol.as_ref().filter(|_| previous.is_none_or(|previous| previous.symbol != hit.symbol))
    {
        let span = line_span(symbol.start_line, symbol.end_line);
        let shows_name = symbol.name.split('.').all(|part| hit.text.contains(part));
        if symbol.start_line as usize == hit.line && shows_name && hit.before.is_empty() {
            number = span;
        } else {
            lines.push(format!("in {} {span}", symbol.name));
        }
    }
    // Context has no numbers: they follow from the hit's, and would cost a quarter more.
    let is_apart = |previous: &Hit| previous.line + previous.after.len() + hit.before.len() + 1 < hit.line;
    let has_gap = lines.is_empty() && !hit.before.is_empty() && previous.is_some_and(is_apart);
    lines.extend(has_gap.then(|| "--".to_owned()));
    lines.extend(hit.before.iter().cloned());
    lines.push(format!("{number}: {}", hit.text));
    lines.extend(hit.after.iter().cloned());
    lines.join("\n")
}

/// A line, or of a long one the part around `column`.
fn around(line: &str, column: usize) -> String {
    if line.len() <= LINE_BYTES {
        return line.to_owned();
    }
    let start = line.floor_char_boundary(if column < LINE_BYTES * 2 / 3 { 0 } else { column - LINE_BYTES / 3 });
    format!("{}{}", if start > 0 { "…" } else { "" }, clip(&line[start..], LINE_BYTES))
}

fn looks_like_regex(query: &str) -> bool {
    query.starts_with('^')
        || query.ends_with('$')
        || ["|", ".*", ".+", "\\", "[^"].iter().any(|sign| query.contains(sign))
}

impl Answer for Hits {
    fn text(&self) -> String {
        let verdict = match self.total {
            0 => format!("0 hits in the {} searched", count(self.searched, "file")),
            total => format!("{} in {}", count(total, "hit"), count(self.files, "file")),
        };
        let advice = self.advice.as_ref().map(|advice| format!("{advice}\n")).unwrap_or_default();
        format!("{verdict} {}\n{advice}{}{}", self.provenance, skipped_line(&self.skipped), self.hits.text("hit"))
    }
}
