//! Tells a file that is new from one that only came into view, which an undo must never delete.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use pillion_workspace::file_state::FileState;
use pillion_workspace::git::{ObjectId, Tree};
use pillion_workspace::{Cause, Result, Revision, WorkPath};

use super::Remark;
use crate::history::comparison::by_path;
use crate::history::{Checkpoint, Content, FileChange, Layer, Past, Point, Status};

/// A file's times come from a clock that lags by a tick.
const CLOCK_LAG_MILLIS: u64 = 5;

pub struct Newcomers<'a> {
    past: &'a Past,
    base: &'a Point,
    /// The paths that had no file at the base, as far as the log knows.
    appeared: BTreeSet<WorkPath>,
    committed: Option<Option<Arc<Tree>>>,
    /// Whether each folder is a repository that came after the base.
    repositories: HashMap<WorkPath, bool>,
}

impl<'a> Newcomers<'a> {
    pub fn new(past: &'a Past, base: &'a Point, files: &BTreeMap<WorkPath, Vec<FileChange>>) -> Newcomers<'a> {
        let appeared = files
            .iter()
            .filter(|(_, changes)| first_on_disk(changes).is_some_and(|it| it.row.before == Content::Absent));
        let appeared = appeared.map(|(path, _)| path.clone()).collect();
        Newcomers { past, base, appeared, committed: None, repositories: HashMap::new() }
    }

    /// Takes out of `chosen` what was done from outside to a file whose earlier state is not known, and says why.
    pub fn spare(
        &mut self,
        path: &WorkPath,
        seen: &FileState,
        all: &[FileChange],
        chosen: &mut Vec<&FileChange>,
    ) -> Result<Option<&'static str>> {
        let Some(first) = first_on_disk(all).filter(|_| chosen.iter().any(|change| !change.row.is_written)) else {
            return Ok(None);
        };
        let reason = match &first.row.before {
            _ if seen.disk.is_some() && self.past.workspace.files.entry(path).is_none() => "ignored",
            Content::Ignored => "ignored at the time",
            Content::Absent if first.row.is_written => return Ok(None),
            Content::Absent if self.past.was_hidden(path, self.base.revision)? => "ignored at the time",
            Content::Absent if first.row.born.is_some_and(|born| born + CLOCK_LAG_MILLIS < self.base.time) => {
                "moved here from where nothing is recorded"
            }
            Content::Absent if self.was_left_out(path)? => "git had it, outside the checkout",
            Content::Absent if path.and_above().skip(1).any(|folder| self.is_new_repository(folder)) => {
                "in a repository of its own"
            }
            _ => return Ok(None),
        };
        // One that has gone again comes back, since this may be the only place of its text.
        let is_here = seen.disk.is_some();
        chosen.retain(|change| change.row.is_written || !is_here && !std::ptr::eq(*change, first));
        Ok(is_here.then_some(reason))
    }

    /// As by a sparse checkout. A file that was seen to go was really gone.
    fn was_left_out(&mut self, path: &WorkPath) -> Result<bool> {
        let (git, head) = (self.past.git.as_ref(), self.base.head.as_deref());
        let Some(tree) = self.committed.get_or_insert_with(|| git?.files(ObjectId::parse(head?)?).ok()) else {
            return Ok(false);
        };
        Ok(tree.contains_key(path) && !self.past.was_changed_by(path, self.base.revision)?)
    }

    fn is_new_repository(&mut self, folder: WorkPath) -> bool {
        let (workspace, appeared) = (&self.past.workspace, &self.appeared);
        *self.repositories.entry(folder).or_insert_with_key(|folder| {
            let is_nested = !folder.is_root() && workspace.root.join(folder).join(".git").exists();
            is_nested && workspace.files.under(folder).iter().all(|(path, _)| appeared.contains(path))
        })
    }
}

/// Of some files that are to be deleted since an agent made them, those that it only brought into view.
pub fn not_known_new(past: &Past, paths: &[&WorkPath]) -> Result<Vec<Remark>> {
    let (checkpoints, mut by_base) = (past.checkpoints()?, BTreeMap::<String, Vec<&WorkPath>>::new());
    for path in paths {
        let log = past.log(path, usize::MAX, |entry| entry.cause != Cause::Typing)?;
        let Some(arrival) = log.iter().flatten().find(|it| it.layer == Layer::Disk && it.status() == Status::Added)
        else {
            continue;
        };
        let turn = Checkpoint::turn_of(&checkpoints, &arrival.entry).map(|turn| turn.id.clone());
        by_base.entry(turn.unwrap_or(Revision(arrival.entry.revision.0 - 1).to_string())).or_default().push(path);
    }
    let mut remarks = Vec::new();
    for (base, paths) in by_base {
        let Some(base) = past.named(&base)? else { continue };
        let files = by_path(past.changes(base.revision, past.now)?, &WorkPath::default());
        let mut newcomers = Newcomers::new(past, &base, &files);
        for (path, changes) in paths.into_iter().filter_map(|path| files.get_key_value(path)) {
            let Ok(seen) = FileState::read_displaced(&past.workspace, path) else { continue };
            let reason = newcomers.spare(path, &seen, changes, &mut changes.iter().collect())?;
            // A link has no hunk, so nothing would bring the text back to its first place.
            let is_its_origin = |(other, theirs): (&WorkPath, &Vec<FileChange>)| {
                let had_it = |it: &FileChange| it.row.before.is_known() && it.row.before == changes[0].row.after;
                theirs.iter().any(had_it) && past.workspace.files.entry(other).is_some_and(|entry| entry.is_link)
            };
            let reason = reason.or_else(|| files.iter().any(is_its_origin).then_some("a link has taken its place"));
            remarks.extend(reason.map(|reason| Remark { path: path.clone(), reason: reason.to_owned() }));
        }
    }
    Ok(remarks)
}

fn first_on_disk(changes: &[FileChange]) -> Option<&FileChange> {
    changes.iter().find(|change| change.layer == Layer::Disk)
}
