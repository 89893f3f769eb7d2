//! Tells a file that is new from one that only came into view, which going back must never delete.

use std::collections::{BTreeMap, BTreeSet};

use pillion_os::FileStamp;
use pillion_workspace::files::Rules;
use pillion_workspace::{Result, WorkPath, Workspace};

use super::Past;

/// A file's times come from a clock that lags by a tick.
const CLOCK_LAG_MILLIS: u64 = 20;

pub struct Unseen<'a> {
    past: &'a Past,
    /// Of the files that have left their paths, so that a moved folder's files count as new.
    vanished: BTreeSet<(u64, u64, i64)>,
    outer_rules: Rules,
    /// By the ignore files as they were.
    rules: BTreeMap<WorkPath, Rules>,
}

impl<'a> Unseen<'a> {
    pub fn new(workspace: &Workspace, past: &'a Past, changed: &BTreeSet<WorkPath>) -> Result<Unseen<'a>> {
        let mut vanished = BTreeSet::new();
        for path in changed.iter().filter(|path| workspace.files.stamp_of_file_or_link(path).is_none()) {
            vanished.extend(past.version(path)?.stamp.as_ref().map(identity));
        }
        Ok(Unseen { past, vanished, outer_rules: workspace.files.outer_rules(), rules: BTreeMap::new() })
    }

    /// Whether a file that the past did not list may have been there all the same.
    pub fn may_hold(&mut self, path: &WorkPath, stamp: &FileStamp) -> bool {
        let changed_millis = u64::try_from(stamp.changed_nanos / 1_000_000).unwrap_or(0);
        let is_older = changed_millis + CLOCK_LAG_MILLIS < self.past.time && !self.vanished.contains(&identity(stamp));
        is_older || self.rules_in(path.parent().unwrap_or_default()).ignores(path.file_name().as_ref(), false)
    }

    fn rules_in(&mut self, folder: WorkPath) -> &Rules {
        if !self.rules.contains_key(&folder) {
            let inherited = match folder.parent() {
                Some(parent) => self.rules_in(parent).descend(folder.file_name().as_ref()),
                None => self.outer_rules.clone(),
            };
            let read = |name: &str| Some(self.past.node(&folder.join(name)?)??.text()?.as_bytes().to_vec());
            self.rules.insert(folder.clone(), inherited.with_files(read));
        }
        &self.rules[&folder]
    }
}

fn identity(stamp: &FileStamp) -> (u64, u64, i64) {
    (stamp.inode, stamp.size, stamp.modified_nanos)
}
