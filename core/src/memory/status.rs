//! What `pillion status` says of paged memory.

use std::collections::HashSet;
use std::time::Instant;

use pillion_analysis::symbol::{Symbol, outline_of};
use pillion_workspace::words::count;
use pillion_workspace::{Digest, Document, Result};
use serde::Serialize;

use super::frames::{Frame, Occupancy, share};
use super::page_in::body_of;
use super::prefetch::Accuracy;
use crate::Call;
use crate::reply::estimate_tokens;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    working_set: Occupancy,
    /// The frames whose symbol has changed or gone since it was paged in.
    stale: Vec<String>,
    frames: Vec<Frame>,
    /// Estimated: the files that were paged in from, less what was given of them.
    saved_tokens: usize,
    high_water_tokens: usize,
    low_water_tokens: usize,
    evictions: usize,
    prefetch: Accuracy,
    swap: SwapStatus,
}

#[derive(Serialize)]
struct SwapStatus {
    entries: usize,
    notes: usize,
    bytes: u64,
    budget: u64,
}

/// What reading whole files would have cost, and what paging did.
#[derive(Default)]
pub struct Savings {
    /// Each text counts once, however many of its symbols are paged in.
    texts: HashSet<Digest>,
    whole_files: usize,
    pub given: usize,
}

pub fn status(call: &Call) -> Result<Status> {
    let (project, memory) = (call.workspace.project()?, &call.services.memory);
    let (settings, entries) = (&project.memory, call.workspace.outputs.entries()?);
    let mut state = memory.0.lock();
    let mut status = Status {
        working_set: state.frames.settle(settings, Instant::now()),
        stale: Vec::new(),
        frames: state.frames.all().to_vec(),
        saved_tokens: state.savings.whole_files.saturating_sub(state.savings.given),
        high_water_tokens: share(settings.l1_token_budget, settings.high_water_ratio),
        low_water_tokens: share(settings.l1_token_budget, settings.low_water_ratio),
        evictions: state.frames.evictions,
        prefetch: state.scorecard.accuracy(settings),
        swap: SwapStatus {
            entries: entries.len(),
            notes: entries.iter().filter(|entry| entry.is_note()).count(),
            bytes: entries.iter().map(|entry| entry.bytes).sum(),
            budget: settings.max_swap_bytes,
        },
    };
    drop(state);
    status.stale = status.frames.iter().filter(|frame| is_stale(call, frame)).map(|frame| frame.id.clone()).collect();
    Ok(status)
}

impl Status {
    /// Each is `topic: facts`.
    pub fn lines(&self, verbose: bool) -> Vec<String> {
        let Status { working_set, stale, saved_tokens, high_water_tokens, low_water_tokens, prefetch, swap, .. } = self;
        let stale = if stale.is_empty() { String::new() } else { format!("; {} stale", stale.len()) };
        let mut lines = vec![format!("{working_set}{stale}")];
        lines.extend(
            (*saved_tokens > 0).then(|| format!("savings: about {saved_tokens} tokens, against reading whole files")),
        );
        if verbose {
            let precision = prefetch.precision.map_or("none yet".to_owned(), |share| format!("{:.0}%", share * 100.0));
            lines.extend([
                format!(
                    "water marks: high {high_water_tokens}, low {low_water_tokens} tokens; {}",
                    count(self.evictions, "eviction")
                ),
                format!(
                    "prefetch: precision {precision} ({} of {} asked for), depth {}",
                    prefetch.hits, prefetch.guesses, prefetch.depth
                ),
                format!(
                    "swap: {} ({}), {} of {} bytes",
                    count(swap.entries, "item"),
                    count(swap.notes, "note"),
                    swap.bytes,
                    swap.budget
                ),
            ]);
        }
        lines
    }
}

impl Savings {
    pub fn draw_on(&mut self, document: &Document) {
        if self.texts.insert(document.text.digest()) {
            self.whole_files += estimate_tokens(&document.text);
        }
    }
}

fn is_stale(call: &Call, frame: &Frame) -> bool {
    let Some((path, digest)) = &frame.source else { return false };
    let Ok(document) = call.workspace.try_read(path) else { return true };
    let outline = outline_of(call, &document);
    let named = (0..).zip(&outline.declarations).filter(|(_, declaration)| frame.id.contains(&declaration.qualified));
    let mut symbols = named.map(|(index, _)| Symbol { document: document.clone(), outline: outline.clone(), index });
    !symbols.any(|symbol| Digest::of(body_of(&symbol).as_bytes()) == *digest)
}
