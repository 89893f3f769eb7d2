//! `page_in`: exact bodies, with their callers and what is likely to be wanted next.

use std::collections::BTreeSet;
use std::time::Instant;

use pillion_analysis::graph::{self, Graph, Link};
use pillion_analysis::symbol::{self, Query, Symbol};
use pillion_protocol::tools::memory::PageIn;
use pillion_workspace::project::MemorySettings;
use pillion_workspace::provenance::{Completeness, Provenance};
use pillion_workspace::words::{clip, count, line_span, some_of};
use pillion_workspace::{Digest, Error, Result};
use serde::Serialize;

use super::frames::{Frame, FrameKind, Occupancy};
use super::{Piece, pieces, prefetch};
use crate::Call;
use crate::reply::{Answer, Page, estimate_tokens};

const MAX_SYMBOLS: usize = 32;
const SHOWN_CALLERS: usize = 8;
const MAX_SIGNATURE_BYTES: usize = 120;
/// What a reply keeps of its budget for the lines that follow the bodies.
const TRAILER_TOKENS: usize = 60;
/// The size of a reply that was given no budget, as far as guesses may fill it.
const DEFAULT_TOKENS: usize = 2200;
const DEFAULT_LINES: usize = 240;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PagedIn {
    provenance: Provenance,
    symbols: Vec<Paged>,
    /// Why each of the other names gave no symbol.
    misses: Vec<String>,
    lines: Page<Line>,
    next: Vec<Guess>,
    working_set: Occupancy,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Paged {
    id: String,
    callers: Vec<String>,
    /// Its frame held another text.
    is_changed: bool,
}

#[derive(Serialize)]
struct Line {
    /// The position in `symbols` of the one that it belongs to.
    symbol: usize,
    #[serde(flatten)]
    piece: Piece,
}

#[derive(Serialize)]
struct Guess {
    id: String,
    signature: String,
    /// With eager prefetch, as far as the budgets allow.
    body: Option<String>,
}

pub fn page_in(call: &Call, request: PageIn) -> Result<PagedIn> {
    let settings = &call.workspace.project()?.memory;
    let (symbols, misses) = resolve_all(call, &request)?;
    let memory = &call.services.memory;
    let is_first_page = request.paging.resume.as_deref().is_none_or(str::is_empty);
    let depth = {
        let scorecard = &mut memory.0.lock().scorecard;
        symbols.iter().filter(|_| is_first_page).for_each(|symbol| scorecard.requested(&symbol.id(), settings));
        if settings.prefetch_enabled { scorecard.depth(settings) } else { 0 }
    };

    let (mut paged, mut lines, mut near) = (Vec::new(), Vec::new(), Vec::new());
    let mut is_partial = false;
    for (position, symbol) in symbols.iter().enumerate() {
        let graph = Graph::for_name(call, &symbol.declaration().name)?;
        is_partial |= graph.is_partial();
        let node = graph.symbol_at(symbol.path(), symbol.declaration().name_span.start);
        let (callers, labels) = node.map(|node| callers_of(&graph, node)).unwrap_or_default();
        if let Some(node) = node.filter(|_| depth > 0) {
            let likely = prefetch::likely_next(&graph, node, &callers, settings, depth).into_iter().take(depth * 3);
            near.extend(likely.filter_map(|(next, score)| Some((current(call, &graph, next)?, score))));
        }
        let text = text_of(symbol);
        let parts = text.lines().flat_map(pieces).chain([Piece::whole(callers_line(&labels))]);
        lines.extend(parts.map(|piece| Line { symbol: position, piece }));
        paged.push(Paged { id: symbol.id(), callers: labels, is_changed: false });
    }
    let mut paging = request.paging;
    paging.budget = paging.budget.map(|budget| budget.saturating_sub(TRAILER_TOKENS).max(1));
    let lines = call.page(&paging, lines, |previous, line| line.piece.render(previous.is_none()))?;

    let (mut state, now) = (memory.0.lock(), Instant::now());
    for position in lines.items.iter().map(|line| line.symbol).collect::<BTreeSet<_>>() {
        let frame = frame_of(&symbols[position], FrameKind::Symbol, now);
        let earlier = state.frames.load(frame.clone());
        paged[position].is_changed = earlier.is_some_and(|earlier| earlier.source != frame.source);
        let (document, span) = (&symbols[position].document, symbols[position].declaration().full_span.range());
        let shown = document.text.line_of(span.start)..=document.text.line_of(span.end);
        call.services.awareness.of(call).shown(&document.path, &document.text, shown, call.revision);
        state.savings.draw_on(document);
    }
    near.sort_by(|a, b| b.1.total_cmp(&a.1));
    // One of a name's overloads stands for them all.
    let without_line = |id: &str| {
        id.rsplit_once('@').filter(|(_, line)| line.parse::<u32>().is_ok()).map_or(id, |(name, _)| name).to_owned()
    };
    let mut known: BTreeSet<String> = state.frames.all().iter().map(|frame| without_line(&frame.id)).collect();
    let unheld = near.into_iter().map(|(symbol, _)| symbol).filter(|symbol| known.insert(without_line(&symbol.id())));
    let body = lines.text("line");
    let room = Room {
        tokens: paging.budget.unwrap_or(DEFAULT_TOKENS).saturating_sub(estimate_tokens(&body)),
        lines: if paging.budget.is_some() { usize::MAX } else { DEFAULT_LINES.saturating_sub(lines.items.len()) },
    };
    let mut next = Vec::new();
    for (symbol, guess) in guesses(unheld.take(if lines.handle.is_none() { depth } else { 0 }), settings, room) {
        if let Some(body) = &guess.body {
            state.frames.load(frame_of(&symbol, FrameKind::Prefetched, now));
            state.savings.given += estimate_tokens(body);
        }
        next.push(guess);
    }
    state.savings.given += estimate_tokens(&body);
    state.scorecard.guessed(next.iter().map(|guess| guess.id.clone()).collect());
    let provenance = symbol::provenance(symbols.iter().map(|symbol| &*symbol.outline))
        .limited(lines.is_cut(), Completeness::Cut)
        .limited(is_partial, Completeness::MayBeIncomplete);
    Ok(PagedIn { provenance, symbols: paged, misses, lines, next, working_set: state.frames.settle(settings, now) })
}

/// The text of a symbol with its doc comment, from the start of its line if only white space is before it.
pub fn body_of(symbol: &Symbol) -> &str {
    let (text, span) = (symbol.document.text.as_str(), symbol.declaration().full_span.range());
    let before = text[..span.start].trim_end_matches([' ', '\t']);
    let start = if before.is_empty() || before.ends_with('\n') { before.len() } else { span.start };
    &text[start..span.end]
}

impl Answer for PagedIn {
    fn text(&self) -> String {
        let missed = if self.misses.is_empty() { String::new() } else { format!(", {} not", self.misses.len()) };
        let mut text = format!("{} paged in{missed} {}\n", count(self.symbols.len(), "symbol"), self.provenance);
        text.extend(self.misses.iter().map(|miss| format!("{miss}\n")));
        text += &self.lines.text("line");
        text.extend(
            self.symbols
                .iter()
                .filter(|it| it.is_changed)
                .map(|it| format!("{} has changed since it was last paged in\n", it.id)),
        );
        if !self.next.is_empty() {
            text += "likely next:\n";
            text.extend(self.next.iter().map(Guess::text));
        }
        text + &self.working_set.to_string()
    }
}

impl Guess {
    fn text(&self) -> String {
        match &self.body {
            Some(body) => format!("{body}\n"),
            None => format!("  {}  {}\n", self.id, self.signature),
        }
    }
}

/// What is left of a reply's size.
struct Room {
    tokens: usize,
    lines: usize,
}

/// As many as fit `prefetchBudgetTokens` and the reply. A body that does not fit falls back to its signature.
fn guesses(symbols: impl Iterator<Item = Symbol>, settings: &MemorySettings, mut room: Room) -> Vec<(Symbol, Guess)> {
    room.tokens = room.tokens.min(settings.prefetch_budget_tokens);
    let fitting = symbols.filter_map(|symbol| {
        let signature = clip(&symbol.declaration().signature, MAX_SIGNATURE_BYTES).into_owned();
        let bodies = settings.prefetch_eager.then(|| Some(text_of(&symbol))).into_iter().chain([None]);
        let mut forms = bodies.map(|body| Guess { id: symbol.id(), signature: signature.clone(), body });
        let guess = forms.find(|guess| {
            let text = guess.text();
            let left =
                room.tokens.checked_sub(estimate_tokens(&text)).zip(room.lines.checked_sub(text.lines().count()));
            left.inspect(|&(tokens, lines)| room = Room { tokens, lines }).is_some()
        });
        guess.map(|guess| (symbol.clone(), guess))
    });
    fitting.collect()
}

/// One name that gives no symbol does not cost the caller the others.
fn resolve_all(call: &Call, request: &PageIn) -> Result<(Vec<Symbol>, Vec<String>)> {
    let single = [&request.single.symbol_id, &request.single.symbol].into_iter().flatten();
    let names: Vec<&String> = single.chain(&request.symbols).filter(|name| !name.trim().is_empty()).collect();
    if names.len() > MAX_SYMBOLS {
        return Err(Error::limit(format!("at most {MAX_SYMBOLS} symbols can be paged in at once. Split the list.")));
    }
    if names.is_empty() {
        Query::from_arguments(call, &request.single)?;
    }
    let (mut symbols, mut misses): (Vec<Symbol>, Vec<Error>) = Default::default();
    for name in names {
        call.check_cancelled()?;
        let mut arguments = request.single.clone();
        arguments.symbol_id = Some(name.clone());
        match symbol::resolve(call, &arguments) {
            Ok(symbol) if symbols.iter().any(|known| known.id() == symbol.id()) => {}
            Ok(symbol) => symbols.push(symbol),
            Err(error) => misses.push(error),
        }
    }
    let kind = misses.first().map(|miss| miss.kind).filter(|_| symbols.is_empty());
    let misses: Vec<String> = misses.into_iter().map(|miss| miss.message).collect();
    kind.map_or(Ok(()), |kind| Err(Error { kind, message: misses.join("\n") }))?;
    Ok((symbols, misses))
}

/// A heading, then the body's lines.
fn text_of(symbol: &Symbol) -> String {
    let (first, last) = symbol.lines();
    let mark = symbol.document.mark().map(|mark| format!(" {mark}")).unwrap_or_default();
    let heading = format!("{} {}{mark}", symbol.id(), line_span(first as u64, last as u64));
    [heading.as_str()].into_iter().chain(body_of(symbol).lines()).collect::<Vec<_>>().join("\n")
}

fn frame_of(symbol: &Symbol, kind: FrameKind, used: Instant) -> Frame {
    let body = body_of(symbol);
    let source = Some((symbol.path().clone(), Digest::of(body.as_bytes())));
    Frame { id: symbol.id(), kind, tokens: estimate_tokens(body), source, used }
}

/// The declarations that use a symbol, with a label for each: the surest first, and tests last.
fn callers_of(graph: &Graph, symbol: graph::Symbol) -> (Vec<graph::Symbol>, Vec<String>) {
    let mut uses = graph.uses(symbol);
    uses.retain(|used| used.within != Some(symbol));
    uses.sort_by_key(|used| (used.link == Link::ByName, pillion_syntax::is_test_path(used.path.as_str())));
    let (mut callers, mut labels, mut seen) = (Vec::new(), Vec::new(), BTreeSet::new());
    for used in uses {
        let within = used.within.map(|within| format!("::{}", graph.declaration(within).qualified));
        let label = format!("{}{}", used.path, within.unwrap_or_default());
        if seen.insert(label.clone()) {
            let is_sure = used.link != Link::ByName;
            callers.extend(used.within.filter(|_| is_sure && callers.len() < SHOWN_CALLERS));
            labels.push(if is_sure { label } else { label + " (by name)" });
        }
    }
    (callers, labels)
}

fn callers_line(labels: &[String]) -> String {
    match labels {
        [] => "callers: none found".to_owned(),
        labels => {
            // A path is printed once for the callers that follow each other in it.
            let mut last_path = "";
            let short = labels.iter().map(|label| match label.split_once("::") {
                Some((path, name)) if path == std::mem::replace(&mut last_path, path) => name.to_owned(),
                _ => label.clone(),
            });
            format!("callers: {}", some_of(short))
        }
    }
}

/// The graph's symbol in the text as it is now. None if that has moved on since.
fn current(call: &Call, graph: &Graph, symbol: graph::Symbol) -> Option<Symbol> {
    let document = call.workspace.try_read(graph.path(symbol)).ok()?;
    let outline = symbol::outline_of(call, &document);
    let name_span = graph.declaration(symbol).name_span;
    let index = outline.declarations.iter().position(|declaration| declaration.name_span == name_span)? as u32;
    Some(Symbol { document, outline, index })
}
