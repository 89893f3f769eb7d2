//! Ranks files and their declarations for a task: BM25 over their text.

use std::sync::Arc;

use pillion_analysis::index::Snapshot;
use pillion_analysis::search::Corpus;
use pillion_analysis::symbol;
use pillion_syntax::{Declaration, Family, Language, Outline, is_test_path};
use pillion_workspace::{Document, Result, WorkPath};
use rayon::prelude::*;

use super::terms::Terms;
use crate::Call;

const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.75;
const TYPICAL_DECLARATION_BYTES: f32 = 800.0;

/// For a declaration whose very name the task spells.
const NAMED_FACTOR: f32 = 3.0;

/// Tests, documents and data talk about the code that a task changes, more often than they are it.
const TEST_SHARE: f32 = 0.25;
const PROSE_SHARE: f32 = 0.2;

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

/// The best first, and at most `limit`.
pub fn rank(call: &Call, terms: &Terms, snapshot: Option<&Arc<Snapshot>>, limit: usize) -> Result<Vec<Ranked>> {
    let corpus = Corpus::workspace(call)?;
    let found = corpus.search(call, &terms.pattern, |document| {
        let occurrences = terms.occurrences(&document.text);
        (!occurrences.is_empty()).then(|| (document.path, terms.counts(&occurrences), document.text.len()))
    })?;
    // A word that is all over the changelog and the tests can still be rare in the code.
    let mut code = Vec::from_iter(found.matches.iter().filter(|(path, ..)| share(path) == 1.0));
    if code.is_empty() {
        code.extend(&found.matches);
    }
    let worth = terms.all().iter().enumerate().map(|(index, term)| {
        let holders = code.iter().filter(|(_, counts, _)| counts[index] > 0).count() as f32;
        term.weight * (1.0 + (code.len() as f32 - holders + 0.5) / (holders + 0.5)).ln()
    });
    let scorer = Scorer { terms, worth: worth.collect() };

    let mean_size = code.iter().map(|(_, _, size)| *size as f32).sum::<f32>() / code.len() as f32;
    let by_text = found.matches.into_iter();
    let by_text =
        by_text.map(|(path, counts, size)| (scorer.bm25(&counts, size as f32 / mean_size) * share(&path), path));
    let mut by_text: Vec<(f32, WorkPath)> = by_text.collect();
    by_text.sort_by(|a, b| b.0.total_cmp(&a.0));
    by_text.truncate(limit);

    let with_declarations = by_text.into_par_iter().filter_map(|(score, path)| {
        let document = call.workspace.try_read(&path).ok()?;
        let outline = symbol::indexed_outline(call, snapshot.map(Arc::as_ref), &document);
        let declarations = scorer.declarations(&document, &outline);
        Some(Ranked { document, outline, score, declarations })
    });
    Ok(with_declarations.collect())
}

impl Scorer<'_> {
    fn bm25(&self, counts: &[u32], relative_length: f32) -> f32 {
        let half_way = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length);
        let saturated = |count: f32| count * (SATURATION + 1.0) / (count + half_way);
        counts.iter().zip(&self.worth).map(|(count, worth)| worth * saturated(*count as f32)).sum()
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
            let factor = if self.terms.identifiers.contains(&declaration.name) { NAMED_FACTOR } else { 1.0 };
            (index, factor * self.bm25(&self.terms.counts(&owned), length))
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
