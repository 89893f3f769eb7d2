//! The working set: which symbols and notes the agent is taken to be holding, within a budget of tokens.
//!
//! It is bookkeeping. A frame holds no text, and freeing one cannot take text out of a model's context.

use std::time::{Duration, Instant};

use pillion_workspace::project::MemorySettings;
use pillion_workspace::words::some_of;
use pillion_workspace::{Digest, WorkPath};
use serde::Serialize;

/// From the least recently used to the most.
#[derive(Default)]
pub struct Frames {
    frames: Vec<Frame>,
    pub evictions: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Frame {
    /// A symbol's id or a note's name.
    pub id: String,
    pub kind: FrameKind,
    pub tokens: usize,
    /// For a symbol, its file and the digest of the text that was given.
    #[serde(skip)]
    pub(super) source: Option<(WorkPath, Digest)>,
    #[serde(skip)]
    pub(super) used: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum FrameKind {
    Symbol,
    /// A symbol that eager prefetch gave and nobody has asked for.
    Prefetched,
    Note,
}

/// The working set after a call, and what that call evicted.
#[derive(Clone, Debug, Serialize)]
pub struct Occupancy {
    pub frames: usize,
    pub tokens: usize,
    pub budget: usize,
    pub evicted: Vec<String>,
}

impl Frames {
    pub fn all(&self) -> &[Frame] {
        &self.frames
    }

    pub fn tokens(&self) -> usize {
        self.frames.iter().map(|frame| frame.tokens).sum()
    }

    /// Makes this the most recently used frame, and returns the one that it replaces.
    pub fn load(&mut self, frame: Frame) -> Option<Frame> {
        let is_note = |frame: &Frame| frame.kind == FrameKind::Note;
        let earlier = self.free(|other| other.id == frame.id && is_note(other) == is_note(&frame)).pop();
        self.frames.push(frame);
        earlier
    }

    pub fn free(&mut self, is_chosen: impl Fn(&Frame) -> bool) -> Vec<Frame> {
        self.frames.extract_if(.., |frame| is_chosen(frame)).collect()
    }

    /// Above the high water mark, evicts down to the low one: guesses first, then the least recently used.
    /// A frame that was asked for within the grace period stays, as does any that was loaded at `now`.
    pub fn settle(&mut self, settings: &MemorySettings, now: Instant) -> Occupancy {
        let budget = settings.l1_token_budget;
        let mut evicted = Vec::new();
        if self.tokens() > share(budget, settings.high_water_ratio) {
            let (low, grace) =
                (share(budget, settings.low_water_ratio), Duration::from_millis(settings.eviction_grace_ms));
            evicted = self.free_down_to(low, |frame| frame.kind == FrameKind::Prefetched && frame.used < now);
            evicted.extend(self.free_down_to(low, |frame| frame.used < now && now - frame.used >= grace));
        }
        self.evictions += evicted.len();
        let evicted = evicted.into_iter().map(|frame| frame.id).collect();
        Occupancy { frames: self.frames.len(), tokens: self.tokens(), budget, evicted }
    }

    /// Frees frames that `may_go`, from the least recently used, until at most `target` tokens are left.
    pub fn free_down_to(&mut self, target: usize, may_go: impl Fn(&Frame) -> bool) -> Vec<Frame> {
        let mut left = self.tokens();
        let goes = |frame: &mut Frame| {
            let goes = left > target && may_go(frame);
            left -= if goes { frame.tokens } else { 0 };
            goes
        };
        self.frames.extract_if(.., goes).collect()
    }
}

impl std::fmt::Display for Occupancy {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Occupancy { frames, tokens, budget, evicted } = self;
        write!(
            formatter,
            "working set: {}, {tokens} of {budget} tokens",
            pillion_workspace::words::count(*frames, "frame")
        )?;
        if tokens > budget {
            write!(formatter, " (over budget; `free_frame` frees what is still in its grace period)")?;
        }
        if evicted.is_empty() { Ok(()) } else { write!(formatter, "; evicted {}", some_of(evicted)) }
    }
}

pub fn share(tokens: usize, ratio: f64) -> usize {
    (tokens as f64 * ratio).round() as usize
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Loads frames of 30 tokens, one a second, into a budget of 100, and gives what each load evicted.
    fn evictions(grace_ms: u64, loads: &[(&str, FrameKind)]) -> Vec<String> {
        let mut settings = MemorySettings::default();
        (settings.l1_token_budget, settings.eviction_grace_ms) = (100, grace_ms);
        let (mut frames, mut now) = (Frames::default(), Instant::now());
        let load = |&(id, kind): &(&str, FrameKind)| {
            now += Duration::from_secs(1);
            frames.load(Frame { id: id.to_owned(), kind, tokens: 30, source: None, used: now });
            frames.settle(&settings, now).evicted.join(" ")
        };
        loads.iter().map(load).collect()
    }

    #[test]
    fn the_least_recently_used_goes_once_past_the_high_mark() {
        let loads = ["a", "b", "a", "c", "d"].map(|id| (id, FrameKind::Symbol));
        assert_eq!(evictions(0, &loads), ["", "", "", "b", "a"]);
    }

    #[test]
    fn a_frame_stays_for_its_grace_period() {
        let loads = ["a", "b", "c", "d", "e"].map(|id| (id, FrameKind::Symbol));
        assert_eq!(evictions(3000, &loads), ["", "", "", "a", "b"]);
    }

    #[test]
    fn a_guess_goes_first_and_has_no_grace() {
        let loads = [("a", FrameKind::Note), ("guess", FrameKind::Prefetched), ("b", FrameKind::Symbol)];
        assert_eq!(evictions(60_000, &loads), ["", "", "guess"]);
    }
}
