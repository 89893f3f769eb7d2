//! Ranks files and their declarations for a task: BM25 over text, paths and names, then one step along the graph.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use pillion_analysis::graph::{Graph, Link};
use pillion_analysis::index::Snapshot;
use pillion_analysis::search::Corpus;
use pillion_analysis::symbol;
use pillion_syntax::{Declaration, Family, Language, Outline, is_test_path};
use pillion_workspace::{Document, Result, WorkPath};
use rayon::prelude::*;

use super::terms::{Terms, parts};
use crate::Call;

/// How many files, by their text alone, have their declarations looked at.
const CANDIDATES: usize = 60;

const SATURATION: f32 = 1.2;
/// Below BM25's usual 0.75, since a long source file is a likelier place for a change, not a diluted one.
const FILE_LENGTH_PENALTY: f32 = 0.4;
const DECLARATION_LENGTH_PENALTY: f32 = 0.6;
const TYPICAL_DECLARATION_BYTES: f32 = 800.0;

const PATH_WEIGHT: f32 = 1.5;
const NAME_WEIGHT: f32 = 1.5;
/// For a declaration whose very name the task spells.
const NAMED_WEIGHT: f32 = 2.0;
const BEST_DECLARATION_WEIGHT: f32 = 0.6;

const LENDERS: usize = 8;
const GRAPH_WEIGHT: f32 = 0.1;
/// A name that more files mention is too common for its users to say anything.
const MAX_MENTIONS: usize = 20;

/// Tests, documents and data talk about the code that a task changes, more often than they are it.
const TEST_SHARE: f32 = 0.35;
const PROSE_SHARE: f32 = 0.3;

pub struct Ranked {
    pub document: Document,
    pub outline: Arc<Outline>,
    pub score: f32,
    /// Each with its index in the outline, best first.
    pub declarations: Vec<(u32, f32)>,
}

struct Scorer<'a> {
    terms: &'a Terms,
    /// For each term, its weight in the task times its rarity in the workspace.
    worth: Vec<f32>,
}

/// Best first.
pub fn rank(call: &Call, terms: &Terms, snapshot: Option<&Arc<Snapshot>>) -> Result<Vec<Ranked>> {
    let corpus = Corpus::workspace(call)?;
    let found = corpus.search(call, &terms.pattern, |document| {
        let occurrences = terms.occurrences(&document.text);
        (!occurrences.is_empty()).then(|| (document.path, terms.counts(&occurrences), document.text.len()))
    })?;
    let worth = terms.all().iter().enumerate().map(|(index, term)| {
        let holders = found.matches.iter().filter(|(_, counts, _)| counts[index] > 0).count() as f32;
        term.weight * (1.0 + (found.searched as f32 - holders + 0.5) / (holders + 0.5)).ln()
    });
    let scorer = Scorer { terms, worth: worth.collect() };

    let mut sizes: Vec<usize> = found.matches.iter().map(|(_, _, size)| *size).collect();
    sizes.sort_unstable();
    let typical_size = sizes.get(sizes.len() / 2).map_or(1.0, |size| *size as f32);
    let by_text = found.matches.into_iter().map(|(path, counts, size)| {
        let text = scorer.bm25(&counts, size as f32 / typical_size, FILE_LENGTH_PENALTY);
        let without_extension = path.as_str().rsplit_once('.').map_or(path.as_str(), |(stem, _)| stem);
        ((text + PATH_WEIGHT * scorer.worth_in(without_extension).0) * share(&path), path)
    });
    let mut by_text: Vec<(f32, WorkPath)> = by_text.collect();
    by_text.sort_by(|a, b| b.0.total_cmp(&a.0));
    by_text.truncate(CANDIDATES);

    let with_declarations = by_text.into_par_iter().filter_map(|(score, path)| {
        let document = call.workspace.try_read(&path).ok()?;
        let outline = symbol::indexed_outline(call, snapshot.map(Arc::as_ref), &document);
        let declarations = scorer.declarations(&document, &outline);
        let best = declarations.first().map_or(0.0, |(_, score)| *score);
        Some(Ranked { document, outline, score: score + BEST_DECLARATION_WEIGHT * best * share(&path), declarations })
    });
    let mut ranked: Vec<Ranked> = with_declarations.collect();
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    if let Some(snapshot) = snapshot {
        spread(&Graph::new(&call.workspace, snapshot.clone()), &mut ranked);
        ranked.sort_by(|a, b| b.score.total_cmp(&a.score));
    }
    Ok(ranked)
}

/// Each leading file lends some of its score to the files whose code its best declarations use or are used by.
/// That is how a test that describes the task leads to the code that it tests.
fn spread(graph: &Graph, ranked: &mut [Ranked]) {
    let mut lent: HashMap<WorkPath, f32> = HashMap::new();
    for Ranked { document, outline, score, declarations } in ranked.iter().take(LENDERS) {
        let starts =
            declarations.iter().take(2).map(|(index, _)| outline.declarations[*index as usize].name_span.start);
        let mut neighbours = BTreeSet::new();
        for symbol in starts.filter_map(|start| graph.symbol_at(&document.path, start)) {
            let callees = graph.callees(symbol).into_iter().filter(|callee| callee.link != Link::ByName);
            neighbours.extend(callees.map(|callee| graph.path(callee.symbol).clone()));
            if graph.snapshot().mentioning(&graph.declaration(symbol).name).len() <= MAX_MENTIONS {
                neighbours.extend(
                    graph.uses(symbol).into_iter().filter(|used| used.link != Link::ByName).map(|used| used.path),
                );
            }
        }
        neighbours.remove(&document.path);
        let portion = score / share(&document.path) / (neighbours.len() as f32).sqrt();
        neighbours.into_iter().for_each(|path| *lent.entry(path).or_default() += portion);
    }
    for file in ranked {
        let received =
            lent.get(&file.document.path).map_or(0.0, |lent| GRAPH_WEIGHT * lent * share(&file.document.path));
        // Neighbours can lift a file that the words point to, but not replace them.
        file.score += received.min(file.score / 2.0);
    }
}

impl Scorer<'_> {
    fn bm25(&self, counts: &[u32], relative_length: f32, length_penalty: f32) -> f32 {
        let half_way = SATURATION * (1.0 - length_penalty + length_penalty * relative_length);
        let saturated = |count: f32| count * (SATURATION + 1.0) / (count + half_way);
        counts.iter().zip(&self.worth).map(|(count, worth)| worth * saturated(*count as f32)).sum()
    }

    /// The worth of the terms in a name or path, and at how many places they are.
    fn worth_in(&self, name: &str) -> (f32, usize) {
        let occurrences = self.terms.occurrences(name);
        let present = self.terms.counts(&occurrences).into_iter().zip(&self.worth).filter(|(count, _)| *count > 0);
        (present.map(|(_, worth)| worth).sum(), occurrences.chunk_by(|a, b| a.0 == b.0).count())
    }

    /// An occurrence counts for the innermost declaration around it, whose doc comment is part of it.
    fn declarations(&self, document: &Document, outline: &Outline) -> Vec<(u32, f32)> {
        let occurrences = self.terms.occurrences(&document.text);
        let mut owners = vec![None; occurrences.len()];
        for (index, Declaration { full_span, .. }) in outline.declarations.iter().enumerate() {
            let [first, last] = [full_span.start, full_span.end]
                .map(|edge| occurrences.partition_point(|(offset, _)| *offset < edge as usize));
            owners[first..last].fill(Some(index));
        }
        let mut owned = vec![Vec::new(); outline.declarations.len()];
        for (occurrence, owner) in occurrences.into_iter().zip(owners) {
            owner.into_iter().for_each(|owner| owned[owner].push(occurrence));
        }
        let scored = (0..).zip(outline.declarations.iter().zip(owned)).filter(|(_, (_, owned))| !owned.is_empty());
        let scored = scored.map(|(index, (declaration, owned))| {
            let length = (declaration.full_span.range().len() as f32 / TYPICAL_DECLARATION_BYTES).max(0.5);
            let body = self.bm25(&self.terms.counts(&owned), length, DECLARATION_LENGTH_PENALTY);
            let (name_worth, matched_parts) = self.worth_in(&declaration.name);
            let coverage = (matched_parts as f32 / parts(&declaration.name).len().max(1) as f32).min(1.0);
            let named = if self.terms.identifiers.contains(&declaration.name) { NAMED_WEIGHT } else { 0.0 };
            (index, body + name_worth * (NAME_WEIGHT * coverage + named))
        });
        let mut scored: Vec<(u32, f32)> = scored.collect();
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        scored
    }
}

fn share(path: &WorkPath) -> f32 {
    match Language::of_path(path.as_str()) {
        _ if is_test_path(path.as_str()) => TEST_SHARE,
        Some(language) if language.family != Family::Prose => 1.0,
        _ => PROSE_SHARE,
    }
}
