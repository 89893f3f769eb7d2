//! Tells a file that is new from one that only came into view, which going back must never delete.

use std::collections::{BTreeMap, BTreeSet};

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use pillion_protocol::os::FileStamp;

use super::Past;
use crate::{Result, WorkPath, Workspace};

const RULE_FILES: [&str; 2] = [".ignore", ".gitignore"];

/// A file's times come from a clock that lags by a tick.
const CLOCK_LAG_MILLIS: u64 = 20;

pub struct Unseen<'a> {
    past: &'a Past,
    /// Of the files that have left their paths, so that a moved folder's files count as new.
    vanished: BTreeSet<(u64, u64, i64)>,
    rules: BTreeMap<WorkPath, Vec<Gitignore>>,
}

impl<'a> Unseen<'a> {
    pub fn new(workspace: &Workspace, past: &'a Past, changed: &BTreeSet<WorkPath>) -> Result<Unseen<'a>> {
        let mut vanished = BTreeSet::new();
        for path in changed.iter().filter(|path| workspace.files.stamp_of_file_or_link(path).is_none()) {
            vanished.extend(past.version(path)?.stamp.as_ref().map(identity));
        }
        Ok(Unseen { past, vanished, rules: BTreeMap::new() })
    }

    /// Whether a file that the past did not list may have been there all the same.
    pub fn may_hold(&mut self, path: &WorkPath, stamp: &FileStamp) -> bool {
        let changed_millis = u64::try_from(stamp.changed_nanos / 1_000_000).unwrap_or(0);
        let is_older = changed_millis + CLOCK_LAG_MILLIS < self.past.time && !self.vanished.contains(&identity(stamp));
        is_older || self.was_ignored(path)
    }

    /// By the ignore files as they were. The innermost one that has a say decides.
    fn was_ignored(&mut self, path: &WorkPath) -> bool {
        for folder in std::iter::successors(path.parent(), WorkPath::parent) {
            let relative = path.strip_folder(&folder).unwrap_or_default();
            let rules = self.rules.entry(folder).or_insert_with_key(|folder| rules_in(self.past, folder));
            let mut verdicts = rules.iter().map(|rules| rules.matched_path_or_any_parents(relative, false));
            if let Some(verdict) = verdicts.find(|verdict| !verdict.is_none()) {
                return verdict.is_ignore();
            }
        }
        false
    }
}

fn rules_in(past: &Past, folder: &WorkPath) -> Vec<Gitignore> {
    let read = |name: &str| {
        let (file, mut rules) = (past.node(&folder.join(name)?)??, GitignoreBuilder::new("."));
        for line in file.text()?.lines() {
            let _ = rules.add_line(None, line);
        }
        rules.build().ok()
    };
    RULE_FILES.into_iter().filter_map(read).collect()
}

fn identity(stamp: &FileStamp) -> (u64, u64, i64) {
    (stamp.inode, stamp.size, stamp.modified_nanos)
}
