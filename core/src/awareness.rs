//! What each caller has been shown: the text of files, and diagnostics. It outlasts a reconnect, but not the daemon.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Instant;

use parking_lot::Mutex;
use pillion_workspace::text::diff::{hunks, with_hunks};
use pillion_workspace::text::merge;
use pillion_workspace::{Author, Digest, Revision, Task, Text, WorkPath};

use crate::diagnostics::Told;

const MAX_AUTHORS: usize = 32;
/// For one author. Past it, the files that were read longest ago are forgotten.
const MAX_BYTES: usize = 16 << 20;

#[derive(Default)]
pub struct Awareness(Mutex<VecDeque<(Author, Arc<Knowledge>)>>);

#[derive(Default)]
pub struct Knowledge {
    pub diagnostics: Told,
    files: Mutex<Files>,
    /// The formatters that it knows to be missing.
    pub missing_formatters: Mutex<HashSet<&'static str>>,
}

#[derive(Default)]
struct Files {
    beliefs: HashMap<WorkPath, (Belief, Instant)>,
    bytes: usize,
}

/// A file as it was at the caller's first read, with the changes that the caller has made or been shown since.
#[derive(Clone)]
pub struct Belief {
    pub text: Text,
    /// When it was last the file's text.
    pub revision: Revision,
    /// Of the text from which the caller last had line numbers.
    numbered: Digest,
    /// Where else the caller has moved the file from or to. A change there is a change to this file.
    pub other_paths: Vec<WorkPath>,
}

impl Belief {
    fn current(text: &Text, revision: Revision) -> Belief {
        Belief { text: text.clone(), revision, numbered: text.digest(), other_paths: Vec::new() }
    }
}

impl Awareness {
    pub fn of(&self, task: &Task) -> Arc<Knowledge> {
        let (mut authors, author) = (self.0.lock(), task.caller.author());
        let known = authors.iter().position(|(other, _)| *other == author).and_then(|index| authors.remove(index));
        authors.truncate(MAX_AUTHORS - 1);
        authors.push_front(known.unwrap_or((author, Arc::default())));
        authors[0].1.clone()
    }
}

impl Knowledge {
    pub fn belief(&self, path: &WorkPath) -> Option<Belief> {
        self.files.lock().beliefs.get(path).map(|(belief, _)| belief.clone())
    }

    pub fn has_numbers(&self, path: &WorkPath, text: &Text) -> bool {
        self.belief(path).is_some_and(|belief| belief.numbered == text.digest())
    }

    /// `lines` count from 1.
    pub fn shown(&self, path: &WorkPath, text: &Text, lines: RangeInclusive<usize>, revision: Revision) {
        let Some(old) = self.belief(path).filter(|old| old.text != *text) else {
            return self.believe(path, Belief::current(text, revision));
        };
        let mut changes = hunks(&old.text, text);
        let total = changes.len();
        // Diffs are free to count a blank line beside a declaration as part of a change to it.
        changes.retain(|hunk| *lines.start() <= hunk.new.start + 2 && hunk.new.end <= lines.end().saturating_add(1));
        let belief = match changes.len() == total {
            true => Belief::current(text, revision),
            false => Belief { text: with_hunks(&old.text, text, &changes), numbered: text.digest(), ..old },
        };
        self.believe(path, belief);
    }

    /// A refusal has shown those of the changes up to `now` that `text` has.
    pub fn told(&self, path: &WorkPath, text: Text, now: &Text, revision: Revision) {
        let belief = match self.belief(path).filter(|_| text != *now) {
            Some(old) => Belief { numbered: text.digest(), text, ..old },
            None => Belief::current(&text, revision),
        };
        self.believe(path, belief);
    }

    pub fn wrote(&self, path: &WorkPath, before: &Text, after: &Text, revision: Revision) {
        let behind = self.belief(path).filter(|old| old.text != *before);
        let merged = behind.and_then(|old| Some(Belief { text: merge(before, &old.text, after).ok()?, ..old }));
        self.believe(path, merged.unwrap_or_else(|| Belief::current(after, revision)));
    }

    /// Takes each file's old and new path. The old one keeps the belief too, since a revert may move the file back.
    pub fn moved<'a>(&self, moves: impl Iterator<Item = (&'a WorkPath, &'a WorkPath)>) {
        let moves = Vec::from_iter(moves.filter_map(|(from, to)| Some((from, to, self.belief(from)?))));
        let also_at = |belief: &Belief, path: &WorkPath| {
            let others = belief.other_paths.iter().filter(|other| *other != path).chain([path]);
            Belief { other_paths: others.cloned().collect(), ..belief.clone() }
        };
        moves.iter().for_each(|(from, to, belief)| self.believe(from, also_at(belief, to)));
        moves.iter().for_each(|(from, to, belief)| self.believe(to, also_at(belief, from)));
    }

    fn believe(&self, path: &WorkPath, belief: Belief) {
        let Files { beliefs, bytes } = &mut *self.files.lock();
        *bytes += belief.text.len();
        *bytes -= beliefs.insert(path.clone(), (belief, Instant::now())).map_or(0, |(old, _)| old.text.len());
        while *bytes > MAX_BYTES && beliefs.len() > 1 {
            let oldest = beliefs.iter().min_by_key(|(_, (_, used))| *used).map(|(path, _)| path.clone());
            *bytes -= oldest.and_then(|path| beliefs.remove(&path)).map_or(0, |(old, _)| old.text.len());
        }
    }
}
