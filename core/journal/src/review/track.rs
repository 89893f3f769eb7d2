//! Follows one file's unreviewed hunks through its versions.

use std::ops::Range;

use pillion_workspace::text::diff::{self, hunks, lines};
use pillion_workspace::text::with_line_ending;
use pillion_workspace::{Digest, Revision, Text, WorkPath};
use serde::{Deserialize, Serialize};

use crate::history::LogEntry;

const MAX_SHELVES: usize = 4;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Track {
    /// None while there is no file.
    text: Option<String>,
    /// Whether undoing every hunk leaves a file.
    existed: bool,
    /// In order, and apart from each other.
    pub hunks: Vec<Hunk>,
    /// A write whose result is not seen yet, since a colliding buffer hides it or it was not copied in time.
    pub(super) hidden_write: Option<LogEntry>,
    serials: u64,
    /// Hunks that later changes took away, each group with the text that last had it. `git stash pop` or an
    /// editor's undo may bring them back.
    #[serde(default)]
    shelves: Vec<Track>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hunk {
    /// Counted from 0. Empty where lines were only removed.
    pub lines: Range<usize>,
    pub old: String,
    pub origin: LogEntry,
    /// Tells equal hunks apart.
    serial: u64,
}

#[derive(Clone, Copy)]
pub enum Writer<'a> {
    Agent(&'a LogEntry),
    /// A person's undo, which shrinks hunks and makes none.
    Revert,
    /// Lines that they rewrite become theirs. A change of layout alone leaves a line the agent's.
    Person,
}

impl Track {
    pub fn new(text: Option<&str>) -> Track {
        Track { text: text.map(str::to_owned), existed: text.is_some(), ..Track::default() }
    }

    pub fn text(&self) -> Option<&str> {
        self.text.as_deref()
    }

    pub fn existed(&self) -> bool {
        self.existed
    }

    /// For each hunk, its id and its present lines. The id changes when the hunk does.
    pub fn identify(&self, path: &WorkPath) -> Vec<(String, String)> {
        let lines = lines(self.text().unwrap_or_default());
        let identify = |Hunk { lines: range, old, origin, serial, .. }: &Hunk| {
            let new = lines[range.clone()].concat();
            let whole = format!("{path}\0{}\0{serial}\0{old}\0{new}", origin.revision).replace('\r', "");
            (Digest::of(whole.as_bytes()).to_string()[..10].to_owned(), new)
        };
        self.hunks.iter().map(identify).collect()
    }

    /// Whether it can still yield a hunk, where shelved ones count only if they were written after `since`.
    pub(super) fn is_needed(&self, since: u64) -> bool {
        let mut shelved = self.shelves.iter().flat_map(|shelf| &shelf.hunks);
        !self.hunks.is_empty() || self.hidden_write.is_some() || shelved.any(|hunk| hunk.origin.time > since)
    }

    pub fn advance(&mut self, text: Option<&str>, writer: Writer) {
        if self.text() == text {
            return;
        }
        let taken = self.follow(text, writer);
        self.unshelve();
        self.shelves.extend(Some(taken).filter(|taken| !taken.hunks.is_empty() && !matches!(writer, Writer::Revert)));
        self.shelves.drain(..self.shelves.len().saturating_sub(MAX_SHELVES));
    }

    /// Makes pending again each shelved hunk that the text has whole, unless a newer hunk is there.
    fn unshelve(&mut self) {
        for shelf in &mut self.shelves {
            let mut returned = shelf.clone();
            returned.follow(self.text.as_deref(), Writer::Person);
            for hunk in returned.hunks {
                let Some(shelved) = shelf.hunks.iter().position(|it| it.serial == hunk.serial) else { continue };
                shelf.hunks.remove(shelved);
                let place = self.hunks.partition_point(|it| it.lines.start < hunk.lines.start);
                let mut beside = self.hunks[place.saturating_sub(1)..].iter().take(2);
                if !beside.any(|it| meets(&it.lines, &hunk.lines) || meets(&hunk.lines, &it.lines)) {
                    self.existed = if self.hunks.is_empty() { shelf.existed } else { self.existed };
                    self.hunks.insert(place, hunk);
                }
            }
        }
        self.shelves.retain(|shelf| !shelf.hunks.is_empty());
    }

    /// Gives the text before, with the hunks of which nothing is left.
    fn follow(&mut self, text: Option<&str>, writer: Writer) -> Track {
        let earlier = std::mem::replace(&mut self.text, text.map(str::to_owned));
        let mut taken = Track { text: earlier, existed: self.existed, serials: self.serials, ..Track::default() };
        let is_agents = matches!(writer, Writer::Agent(_));
        if !is_agents && (self.hunks.is_empty() || taken.text.is_some() != text.is_some()) {
            (self.existed, taken.hunks) = (text.is_some(), std::mem::take(&mut self.hunks));
            return taken;
        }
        let (before, after) = (taken.text.as_deref().unwrap_or_default(), text.unwrap_or_default());
        let changes = match writer {
            Writer::Person => hunks(&without_layout(before), &without_layout(after)),
            _ => hunks(before, after),
        };
        let step = Step { before: lines(before), after: lines(after), writer };
        let (mut pending, mut changes) =
            (std::mem::take(&mut self.hunks).into_iter().peekable(), changes.into_iter().peekable());
        // Where the last change ended, in each text.
        let mut ends = (0, 0);
        loop {
            let is_before = |hunk: &Hunk| {
                changes.peek().is_none_or(|it| hunk.lines.end <= it.old.start && !meets(&hunk.lines, &it.old))
            };
            if let Some(hunk) = pending.next_if(is_before) {
                let start = hunk.lines.start - ends.0 + ends.1;
                self.hunks.push(step.moved(hunk, start));
                continue;
            }
            let Some(first) = changes.next() else { break };
            let mut cluster = Cluster { hunks: Vec::new(), changes: vec![first] };
            loop {
                let last = &cluster.changes[cluster.changes.len() - 1];
                ends = (last.old.end, last.new.end);
                let reaches = |it: &diff::Hunk| cluster.hunks.last().is_some_and(|hunk| meets(&hunk.lines, &it.old));
                match pending.next_if(|hunk| meets(&hunk.lines, &last.old)) {
                    Some(hunk) => cluster.hunks.push(hunk),
                    None if let Some(change) = changes.next_if(reaches) => cluster.changes.push(change),
                    None => break,
                }
            }
            let resolved = step.resolve(&cluster);
            if resolved.is_empty() {
                taken.hunks.extend(cluster.hunks);
            }
            for hunk in resolved {
                self.serials += 1;
                self.hunks.push(Hunk { serial: self.serials, ..hunk });
            }
        }
        let [from, to] = [before, after].map(|text| Text::from(text).line_ending());
        if !is_agents && from != to {
            self.hunks.iter_mut().for_each(|hunk| hunk.old = with_line_ending(&hunk.old, to).into_owned());
        }
        taken
    }

    /// `chosen` are positions among the hunks, in order.
    pub fn keep(&mut self, chosen: &[usize]) {
        let mut position = 0..;
        self.hunks.retain(|_| position.next().is_some_and(|it| chosen.binary_search(&it).is_err()));
        self.existed |= !chosen.is_empty();
    }

    pub fn undo(&mut self, chosen: &[usize]) {
        let before = self.text.take().unwrap_or_default();
        let (before, ending) = (lines(&before), Text::from(before.as_str()).line_ending());
        let (mut after, mut done) = (Vec::<&str>::new(), 0);
        let all = std::mem::take(&mut self.hunks);
        for (position, hunk) in all.iter().enumerate() {
            after.extend(&before[done..hunk.lines.start]);
            done = hunk.lines.end;
            if chosen.binary_search(&position).is_ok() {
                after.extend(lines(&hunk.old));
            } else {
                self.hunks.push(Hunk { lines: after.len()..after.len() + hunk.lines.len(), ..hunk.clone() });
                after.extend(&before[hunk.lines.clone()]);
            }
        }
        after.extend(&before[done..]);
        self.text = Some(join(&after, ending)).filter(|text| self.existed || !text.is_empty());
    }

    /// Gives each hunk of one revision the origin that `find` has for its old and its present lines.
    pub(super) fn reassign(&mut self, revision: Revision, find: impl Fn(&str, &str) -> LogEntry) {
        let lines = lines(self.text.as_deref().unwrap_or_default());
        for hunk in self.hunks.iter_mut().filter(|hunk| hunk.origin.revision == revision) {
            hunk.origin = find(&hunk.old, &lines[hunk.lines.clone()].concat());
        }
    }

    /// Drops the hunks that came with a commit, but for those that `stays` takes. One that the `earlier` commit has
    /// too only took uncommitted lines away, as `git stash` does.
    pub(super) fn keep_those_in(&mut self, [earlier, committed]: [&str; 2], stays: impl Fn(&Hunk) -> bool) {
        let text = with_line_ending(self.text().unwrap_or_default(), "\n");
        let [earlier, committed] = [earlier, committed].map(|it| hunks(&with_line_ending(it, "\n"), &text));
        let differs = |hunk: &Hunk, differences: &[diff::Hunk]| {
            let near = &differences[differences.partition_point(|it| it.new.end < hunk.lines.start)..];
            near.iter().take(2).any(|it| meets(&hunk.lines, &it.new) || meets(&it.new, &hunk.lines))
        };
        self.hunks.retain(|hunk| differs(hunk, &committed) || !differs(hunk, &earlier) || stays(hunk));
        self.existed = true;
    }
}

/// From one version of a file to the next.
struct Step<'a> {
    before: Vec<&'a str>,
    after: Vec<&'a str>,
    writer: Writer<'a>,
}

/// Changes, with the hunks that they meet.
struct Cluster {
    hunks: Vec<Hunk>,
    changes: Vec<diff::Hunk>,
}

impl Step<'_> {
    /// What the hunk replaced is indented as the hunk now is.
    fn moved(&self, hunk: Hunk, start: usize) -> Hunk {
        let indent = |lines: &[&'_ str], at: usize| -> String {
            let line = lines.get(at).filter(|_| !hunk.lines.is_empty()).copied().unwrap_or_default();
            line.chars().take_while(|it| matches!(it, ' ' | '\t')).collect()
        };
        let (from, to) = (indent(&self.before, hunk.lines.start), indent(&self.after, start));
        let shifted = |line: &str| match line.strip_prefix(&from) {
            Some(rest) if !line.trim().is_empty() => format!("{to}{rest}"),
            _ => line.to_owned(),
        };
        let old = if from == to { hunk.old } else { lines(&hunk.old).into_iter().map(shifted).collect() };
        Hunk { lines: start..start + hunk.lines.len(), old, ..hunk }
    }

    fn resolve(&self, Cluster { hunks: met, changes }: &Cluster) -> Vec<Hunk> {
        let (first, last) = (&changes[0], &changes[changes.len() - 1]);
        let start = met.first().map_or(first.old.start, |hunk| hunk.lines.start.min(first.old.start));
        let end = met.last().map_or(last.old.end, |hunk| hunk.lines.end.max(last.old.end));
        let now = first.new.start - (first.old.start - start)..last.new.end + (end - last.old.end);
        let (mut base, mut done) = (Vec::new(), start);
        for hunk in met {
            base.extend(self.before[done..hunk.lines.start].iter().copied().chain(lines(&hunk.old)));
            done = hunk.lines.end;
        }
        base.extend(&self.before[done..end]);
        let (base, present) = (join(&base, "\n"), self.after[now.clone()].concat());
        let model = match (self.writer, met.last()) {
            (Writer::Agent(entry), _) => Hunk { lines: 0..0, old: String::new(), origin: entry.clone(), serial: 0 },
            (_, None) => return Vec::new(),
            (Writer::Revert, Some(met)) => met.clone(),
            (Writer::Person, Some(last)) => {
                let is_layout = !now.is_empty() && substance(&self.before[start..end].concat()) == substance(&present);
                return match is_layout {
                    true => vec![Hunk { lines: now, old: base, ..last.clone() }],
                    false if substance(&base) == substance(&present) => Vec::new(),
                    false => met.iter().flat_map(|hunk| untouched(hunk, changes)).collect(),
                };
            }
        };
        let old_lines = lines(&base);
        let piece = |diff::Hunk { old, new }| Hunk {
            lines: now.start + new.start..now.start + new.end,
            old: old_lines[old].concat(),
            ..model.clone()
        };
        hunks(&base, &present).into_iter().map(piece).collect()
    }
}

/// The parts of a hunk that none of `changes` rewrote. Where it replaced line for line, each part has its own old lines.
/// Otherwise the first has them all.
fn untouched(hunk: &Hunk, changes: &[diff::Hunk]) -> Vec<Hunk> {
    let moved = |line: usize| match changes.iter().rfind(|it| it.old.start < line || it.old.end <= line) {
        Some(change) => change.new.end + line.saturating_sub(change.old.end),
        None => changes[0].new.start - (changes[0].old.start - line),
    };
    if hunk.lines.is_empty() {
        return vec![Hunk { lines: moved(hunk.lines.start)..moved(hunk.lines.start), ..hunk.clone() }];
    }
    let (mut parts, mut start, old) = (Vec::new(), hunk.lines.start, lines(&hunk.old));
    let gaps = changes.iter().map(|it| it.old.clone()).filter(|it| meets(&hunk.lines, it));
    for gap in gaps.chain(std::iter::once(hunk.lines.end..hunk.lines.end)) {
        if start < gap.start {
            let old = match old.len() == hunk.lines.len() {
                true => old[start - hunk.lines.start..gap.start - hunk.lines.start].concat(),
                false if parts.is_empty() => hunk.old.clone(),
                false => String::new(),
            };
            parts.push(Hunk { lines: moved(start)..moved(start) + (gap.start - start), old, ..hunk.clone() });
        }
        start = gap.end;
    }
    parts
}

/// Removed lines lay between two that are there, so a change on either side meets them.
fn meets(hunk: &Range<usize>, change: &Range<usize>) -> bool {
    hunk.start < change.end && change.start < hunk.end
        || hunk.is_empty() && (change.start == hunk.start || change.end == hunk.start)
}

/// Less what formatters add and remove.
fn substance(text: &str) -> String {
    text.chars().filter(|it| !it.is_whitespace() && !matches!(it, '"' | '\'' | ',' | ';')).collect()
}

fn without_layout(text: &str) -> String {
    lines(text).into_iter().map(|line| substance(line) + "\n").collect()
}

/// A line that was the file's last may no longer be.
fn join(lines: &[&str], ending: &str) -> String {
    let Some((last, others)) = lines.split_last() else { return String::new() };
    others.iter().flat_map(|line| [*line, if line.ends_with('\n') { "" } else { ending }]).chain([*last]).collect()
}
