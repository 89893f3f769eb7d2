//! Finds who first wrote the lines that a redo brings back.

use pillion_workspace::{Result, Revision, Text, WorkPath};

use super::state::{Version, is_agents, version_at};
use crate::history::{LogEntry, Past};

const MAX_REVISIONS: usize = 20;

/// A file's latest revisions by agents, the newest first, each with the text before it and after it. Never empty.
pub(super) struct Blame(Vec<(LogEntry, [Text; 2])>);

impl Blame {
    pub fn before(past: &Past, path: &WorkPath, undoing: Revision) -> Result<Option<Blame>> {
        let text = |revision| -> Result<Text> {
            match version_at(past, path, revision)? {
                Version::Text(Some(text)) => Ok(text),
                _ => Ok(Text::default()),
            }
        };
        let mut writes = Vec::new();
        for changes in past.log(path, MAX_REVISIONS, |entry| entry.revision < undoing && is_agents(entry))? {
            let entry = LogEntry::clone(&changes[0].entry);
            let texts = [text(Revision(entry.revision.0 - 1))?, text(entry.revision)?];
            writes.push((entry, texts));
        }
        Ok((!writes.is_empty()).then_some(Blame(writes)))
    }

    /// The latest that added the hunk's longest line, or removed it from a hunk that has none now.
    pub fn writer_of(&self, old: &str, new: &str) -> LogEntry {
        let line = if new.is_empty() { old } else { new }.lines().max_by_key(|line| line.len());
        let count = |text: &Text| text.lines().filter(|other| Some(*other) == line).count();
        let made = |[before, after]: &[Text; 2]| match new.is_empty() {
            true => count(after) < count(before),
            false => count(after) > count(before),
        };
        self.0.iter().find(|(_, texts)| made(texts)).unwrap_or(&self.0[0]).0.clone()
    }
}
