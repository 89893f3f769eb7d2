//! Guesses which symbols will be asked for next, and measures those guesses.

use std::collections::VecDeque;

use pillion_analysis::graph::{Graph, Link, Symbol};
use pillion_syntax::UseKind;
use pillion_workspace::project::MemorySettings;
use serde::Serialize;

/// A guess counts as a hit if it is asked for within this many calls.
const REMEMBERED_CALLS: usize = 4;
/// The depth moves after this many requests.
const WINDOW: usize = 4;
const CALLER_WEIGHT: f64 = 0.6;
const MENTION_WEIGHT: f64 = 0.7;
const TEST_WEIGHT: f64 = 0.2;
const UNSURE_WEIGHT: f64 = 0.3;

/// The symbols near `start`, likeliest first. Each hop after the first multiplies a score by `prefetchDecay`, and a
/// symbol that is reached in several ways has the sum of their scores.
pub fn likely_next(
    graph: &Graph,
    start: Symbol,
    callers: &[Symbol],
    settings: &MemorySettings,
    depth: usize,
) -> Vec<(Symbol, f64)> {
    let mut scored: Vec<(Symbol, f64)> = Vec::new();
    let mut frontier = vec![(start, 1.0)];
    let mut expanded = vec![start];
    for hop in 0..settings.prefetch_max_hops {
        for (symbol, score) in std::mem::take(&mut frontier) {
            let mut neighbours = neighbours(graph, symbol);
            // Finding callers reads every file that mentions a name, so only the first hop follows them.
            let callers = callers.iter().filter(|_| hop == 0);
            neighbours.extend(callers.map(|&caller| (caller, CALLER_WEIGHT)));
            for (neighbour, weight) in neighbours.into_iter().filter(|&(neighbour, _)| neighbour != start) {
                let is_test = pillion_syntax::is_test_path(graph.path(neighbour).as_str())
                    || graph.declaration(neighbour).is_test;
                let gain = score * weight * if is_test { TEST_WEIGHT } else { 1.0 };
                match scored.iter_mut().find(|(known, _)| *known == neighbour) {
                    Some((_, sum)) => *sum += gain,
                    None if gain > 0.0 => scored.push((neighbour, gain)),
                    None => {}
                }
            }
        }
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        let fresh = scored.iter().filter(|(symbol, _)| !expanded.contains(symbol)).take(depth);
        frontier = fresh.map(|&(symbol, score)| (symbol, score.min(1.0) * settings.prefetch_decay)).collect();
        expanded.extend(frontier.iter().map(|&(symbol, _)| symbol));
        if frontier.is_empty() {
            break;
        }
    }
    scored
}

/// The functions and types that a symbol names, each once, and what implements it.
fn neighbours(graph: &Graph, symbol: Symbol) -> Vec<(Symbol, f64)> {
    let (path, span) = (graph.path(symbol), graph.declaration(symbol).span);
    let mut found: Vec<(Symbol, f64)> = Vec::new();
    for callee in graph.callees(symbol) {
        let declaration = graph.declaration(callee.symbol);
        let is_inside = graph.path(callee.symbol) == path && span.contains(declaration.span);
        let has_body = declaration.kind.is_callable()
            || declaration.kind.is_type()
            || declaration.kind == pillion_syntax::Kind::Macro;
        if has_body && !is_inside && found.iter().all(|&(known, _)| known != callee.symbol) {
            let weight = if matches!(callee.kind, UseKind::Call | UseKind::Construct | UseKind::Macro) {
                1.0
            } else {
                MENTION_WEIGHT
            };
            found.push((callee.symbol, weight * if callee.link == Link::ByName { UNSURE_WEIGHT } else { 1.0 }));
        }
    }
    if graph.declaration(symbol).kind.is_callable() && graph.declaration(symbol).body.is_none() {
        found.extend(graph.implementations(symbol).into_iter().map(|implementation| (implementation, 1.0)));
    }
    found
}

/// How well the guesses have done.
#[derive(Default)]
pub struct Scorecard {
    /// The guesses of each recent call that have not been asked for yet.
    open: VecDeque<Vec<String>>,
    /// Whether each request since the depth last moved had been guessed.
    window: Vec<bool>,
    adjustment: isize,
    guesses: usize,
    hits: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Accuracy {
    pub guesses: usize,
    pub hits: usize,
    /// Hits over guesses. None before the first guess.
    pub precision: Option<f64>,
    pub depth: usize,
}

impl Scorecard {
    /// How many symbols to suggest: from 1 to twice `prefetchDepth`.
    pub fn depth(&self, settings: &MemorySettings) -> usize {
        let set = settings.prefetch_depth;
        match settings.prefetch_adaptive && set > 0 {
            true => set.saturating_add_signed(self.adjustment).clamp(1, set.saturating_mul(2)),
            false => set,
        }
    }

    pub fn requested(&mut self, id: &str, settings: &MemorySettings) {
        if self.open.iter().all(Vec::is_empty) {
            return;
        }
        let is_hit = self.open.iter_mut().any(|guesses| guesses.extract_if(.., |guess| guess == id).count() > 0);
        self.hits += usize::from(is_hit);
        // Nobody asks for a body that eager prefetch has already given, so there a miss says nothing.
        if settings.prefetch_adaptive && (is_hit || !settings.prefetch_eager) {
            self.window.push(is_hit);
        }
        if self.window.len() == WINDOW {
            let step = match self.window.drain(..).filter(|&is_hit| is_hit).count() {
                0 => -1,
                hits if hits * 2 > WINDOW => 1,
                _ => 0,
            };
            self.adjustment = self.depth(settings) as isize - settings.prefetch_depth as isize + step;
        }
    }

    pub fn guessed(&mut self, mut ids: Vec<String>) {
        ids.retain(|id| !self.open.iter().flatten().any(|open| open == id));
        self.guesses += ids.len();
        self.open.push_front(ids);
        self.open.truncate(REMEMBERED_CALLS);
    }

    pub fn accuracy(&self, settings: &MemorySettings) -> Accuracy {
        let precision = (self.guesses > 0).then(|| self.hits as f64 / self.guesses as f64);
        Accuracy { guesses: self.guesses, hits: self.hits, precision, depth: self.depth(settings) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The accuracy after some calls that each guess two symbols, and then ask for one of them or for another.
    fn after(calls: usize, is_hit: bool, change: impl Fn(&mut MemorySettings)) -> Accuracy {
        let (mut scorecard, mut settings) = (Scorecard::default(), MemorySettings::default());
        change(&mut settings);
        for call in 0..calls {
            scorecard.guessed(vec![format!("a{call}"), format!("b{call}")]);
            scorecard.requested(&format!("{}{call}", if is_hit { "a" } else { "c" }), &settings);
        }
        scorecard.accuracy(&settings)
    }

    #[test]
    fn the_depth_follows_the_hits_within_its_bounds() {
        assert_eq!([4, 100].map(|calls| after(calls, true, |_| ()).depth), [7, 12]);
        assert_eq!([4, 100].map(|calls| after(calls, false, |_| ()).depth), [5, 1]);
        assert_eq!(after(8, true, |_| ()).precision, Some(0.5));
    }

    #[test]
    fn the_depth_stands_still_when_not_adaptive_or_when_misses_say_nothing() {
        assert_eq!(after(8, true, |settings| settings.prefetch_adaptive = false).depth, 6);
        assert_eq!(after(8, false, |settings| settings.prefetch_eager = true).depth, 6);
    }
}
