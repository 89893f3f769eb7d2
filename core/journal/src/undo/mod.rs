//! The one way to undo: it inverts any selection of revisions, files and lines, and keeps everything else.

mod merge;
mod newcomers;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

pub use merge::Overlap;
use merge::carry;
use newcomers::Newcomers;
pub use newcomers::not_known_new;
use pillion_workspace::content::FileContent;
use pillion_workspace::disk::Unreadable;
use pillion_workspace::file_state::FileState;
use pillion_workspace::text::diff::{hunks, with_hunks};
use pillion_workspace::text::holds_change;
use pillion_workspace::{Author, Cause, Result, Revision, Task, WorkPath};
use serde::Serialize;

use crate::FileWrite;
use crate::history::comparison::{ChangedFile, authors_of, by_path};
use crate::history::{Content, FileChange, Layer, Lost, Past, Point};

pub struct Selection {
    /// What comes after this is looked at.
    pub base: Point,
    /// None for all of them.
    pub revisions: Option<BTreeSet<Revision>>,
    pub whose: Whose,
    /// Files and folders; none for all. Of a file with lines, only the hunks that touch those now.
    pub places: Vec<(WorkPath, Option<RangeInclusive<usize>>)>,
}

pub enum Whose {
    Own(Author),
    /// Every agent's, and what people wrote through Pillion.
    Callers,
    Everyones,
}

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<FileWrite>,
    /// What the steps undo, wholly or in part.
    pub undone: Vec<FileChange>,
    pub overlaps: Vec<Overlap>,
    /// Changes that stay because they are not selected, or not known to be new.
    pub kept: Vec<Remark>,
    /// Selected changes that cannot be undone.
    pub left: Vec<Remark>,
}

#[derive(Serialize)]
pub struct Remark {
    pub path: WorkPath,
    pub reason: String,
}

/// Changes of one layer with nobody else's between them. They count as one, so a line that was changed and changed
/// back is no conflict, and what lay between need not be kept.
struct Run<'a> {
    first: &'a FileChange,
    last: &'a FileChange,
}

pub enum Failure {
    Overlap(Overlap),
    Lost(Lost),
}

impl Selection {
    /// Unsaved typing is never selected.
    pub fn takes(&self, change: &FileChange) -> bool {
        let is_theirs = match (&self.whose, change.author()) {
            (Whose::Own(own), author) => own == author,
            (Whose::Callers, Author::Person { .. }) => {
                change.row.is_written || matches!(change.entry.cause, pillion_workspace::Cause::Command { .. })
            }
            (Whose::Callers, author) => author.is_agent(),
            (Whose::Everyones, _) => true,
        };
        let is_listed = self.revisions.as_ref().is_none_or(|revisions| revisions.contains(&change.entry.revision));
        is_theirs && is_listed && change.is_authored() && (change.layer == Layer::Disk || change.row.is_written)
    }

    /// Whether it goes back to a moment, and does not pick changes out.
    pub fn is_whole(&self) -> bool {
        self.revisions.is_none() && matches!(self.whose, Whose::Everyones)
    }
}

impl Plan {
    pub fn make(task: &Task, past: &Past, selection: &Selection) -> Result<Plan> {
        let mut files = by_path(past.changes(selection.base.revision, past.now)?, &WorkPath::default());
        let (mut plan, mut newcomers) = (Plan::default(), Newcomers::new(past, &selection.base, &files));
        let creations = files.values().flatten().filter(|it| it.row.before == Content::Absent && selection.takes(it));
        let made_folders = BTreeSet::from_iter(creations.filter_map(|change| change.row.folder.clone()));
        let places = &selection.places;
        files.retain(|path, _| places.is_empty() || places.iter().any(|(place, _)| path.is_within(place)));
        for (path, changes) in &files {
            task.check_cancelled()?;
            plan.add(past, selection, &mut newcomers, path, changes)?;
        }
        // The file that a folder was made for may have moved or gone since.
        for step in plan.steps.iter_mut().filter(|step| step.emptied_folder.is_none()) {
            step.emptied_folder = step.path.and_above().filter(|folder| made_folders.contains(folder)).last();
        }
        plan.check_room(past);
        Ok(plan)
    }

    fn add(
        &mut self,
        past: &Past,
        selection: &Selection,
        newcomers: &mut Newcomers,
        path: &WorkPath,
        changes: &[FileChange],
    ) -> Result<()> {
        let remark = |reason: &str| Remark { path: path.clone(), reason: reason.to_owned() };
        let (mut chosen, mut others): (Vec<&FileChange>, Vec<_>) =
            changes.iter().partition(|change| selection.takes(change));
        if chosen.is_empty() && selection.is_whole() && changes[0].row.before == Content::Ignored {
            self.kept.push(remark("ignored at the time"));
        }
        let seen = match FileState::read_displaced(&past.workspace, path) {
            Ok(seen) => seen,
            Err(_) if chosen.is_empty() => return Ok(()),
            Err(Unreadable::TooLarge(_)) => {
                self.left.push(remark("now too large to keep a copy of"));
                return Ok(());
            }
            Err(_) => {
                self.left.push(remark("now unreadable"));
                return Ok(());
            }
        };
        if let Some(reason) = newcomers.spare(path, &seen, changes, &mut chosen)? {
            self.kept.push(remark(reason));
        }
        // A save has in it the edits that were made to its buffer.
        let last_save = chosen.iter().rfind(|change| change.entry.cause == Cause::Save).map(|save| save.entry.revision);
        let inverted: Vec<&FileChange> = chosen
            .iter()
            .copied()
            .filter(|change| change.layer == Layer::Disk || Some(change.entry.revision) > last_save)
            .collect();
        let typed = if selection.is_whole() { typed_and_saved(past, selection, path, &seen, &inverted)? } else { None };
        let mut undone = invert(past, changes, &inverted, seen.node(), Some(&seen), typed);
        if matches!(undone, Err(Failure::Lost(Lost::NotKept))) {
            self.left.push(remark("its earlier content was not kept"));
            chosen.retain(|change| change.row.is_written);
            undone = invert(past, changes, &chosen, seen.node(), Some(&seen), None);
        }
        let after = match undone {
            Ok(after) => within_lines(selection, path, &seen, after),
            Err(Failure::Overlap(_)) if past.workspace.root.is_diverted(path) => {
                self.overlaps.push(Overlap(format!("{path} is now behind a link, or spelled otherwise")));
                return Ok(());
            }
            Err(Failure::Overlap(overlap)) => {
                self.overlaps.push(overlap);
                return Ok(());
            }
            Err(Failure::Lost(Lost::NotKept)) => return Ok(()),
            Err(Failure::Lost(lost)) => return Err(lost.into_error(path)),
        };
        let (now, mode) = (seen.node(), after.as_ref().and_then(FileContent::mode));
        let is_changed = after != now || mode.is_some() && mode != now.as_ref().and_then(FileContent::mode);
        others.retain(|change| change.layer == Layer::Disk || seen.unsaved.is_some());
        drop_cancelled(&mut others);
        let authors: Vec<String> = authors_of(others).iter().map(Author::to_string).collect();
        if !authors.is_empty() && (is_changed || selection.revisions.is_none()) {
            self.kept.push(remark(&authors.join(", ")));
        }
        if is_changed {
            // Which folders a shell made is not known, so like git this leaves none empty.
            let emptied_folder = chosen.first().filter(|first| !first.row.is_written).map(|_| WorkPath::default());
            self.undone.extend(chosen.into_iter().cloned());
            self.steps.push(FileWrite { path: path.clone(), seen, after, emptied_folder });
        }
        Ok(())
    }

    /// A file can take the place of a folder, or lie under that of a file or link, only if the plan removes that.
    fn check_room(&mut self, past: &Past) {
        let root = &past.workspace.root;
        let removed: BTreeSet<WorkPath> =
            self.steps.iter().filter(|step| step.after.is_none()).map(|step| step.path.clone()).collect();
        let kind_of = |path: &WorkPath| root.join(path).symlink_metadata().ok().map(|metadata| metadata.is_dir());
        let is_emptied = |folder: &WorkPath| files_under(root, folder).iter().all(|file| removed.contains(file));
        let obstacle = |path: &WorkPath| {
            let mut around: Vec<WorkPath> = path.and_above().skip(1).collect();
            around.reverse();
            match around.iter().find(|folder| kind_of(folder) == Some(false)) {
                Some(file) => (!removed.contains(file)).then_some("a file or link has its folder's name"),
                None => (kind_of(path) == Some(true) && !is_emptied(path)).then_some("now a folder"),
            }
        };
        let mut blocked = BTreeMap::new();
        self.steps.retain(|step| {
            let reason = step.after.as_ref().and_then(|_| obstacle(&step.path));
            reason.map(|reason| blocked.insert(step.path.clone(), reason)).is_none()
        });
        self.undone.retain(|change| !blocked.contains_key(&change.path));
        self.left.extend(blocked.into_iter().map(|(path, reason)| Remark { path, reason: reason.to_owned() }));
    }
}

/// Takes out each undo or redo together with what it inverted, since they have left nothing.
fn drop_cancelled(changes: &mut Vec<&FileChange>) {
    let (present, mut cancelled) = (BTreeSet::from_iter(changes.iter().map(|it| it.entry.revision)), BTreeSet::new());
    for entry in changes.iter().rev().map(|change| &change.entry) {
        if let Cause::Revert { turn: Some(step), .. } = &entry.cause
            && !cancelled.contains(&entry.revision)
            && !step.inverted().is_disjoint(&present)
        {
            cancelled.extend(step.inverted().into_iter().chain([entry.revision]));
        }
    }
    changes.retain(|change| !cancelled.contains(&change.entry.revision));
}

/// What some authors did to a file. That is one change, which ends in the new text, unless others have built on theirs.
pub fn part_of(file: ChangedFile, past: &Past, takes: impl Fn(&Author) -> bool) -> Vec<ChangedFile> {
    let authors = file.authors();
    let chosen = file.changes.iter().filter(|change| change.is_authored() && takes(change.author()));
    let (chosen, new): (Vec<&FileChange>, _) = match &file.nodes {
        _ if !authors.iter().any(&takes) => return Vec::new(),
        Ok([_, new]) if !authors.iter().all(&takes) => (chosen.collect(), new),
        _ => return vec![file],
    };
    match invert(past, &file.changes, &chosen, new.clone(), None, None) {
        Ok(old) if old == *new => Vec::new(),
        Ok(old) => {
            let changes = chosen.into_iter().cloned().collect();
            vec![ChangedFile { changes, ..ChangedFile::new(&file.path, [old, new.clone()], file.is_unsaved) }]
        }
        Err(_) => chosen.into_iter().filter(|it| it.is_shown()).map(|change| ChangedFile::of(past, change)).collect(),
    }
}

/// Takes `chosen` out of `current`. `all` are that file's changes over the same time, the oldest first.
/// `seen` is the file now, if that is what they led to, and `start` stands for the disk before them.
fn invert(
    past: &Past,
    all: &[FileChange],
    chosen: &[&FileChange],
    mut current: Option<FileContent>,
    seen: Option<&FileState>,
    mut start: Option<FileContent>,
) -> Result<Option<FileContent>, Failure> {
    for layer in [Layer::Buffer, Layer::Disk] {
        let (runs, last) = (runs(past, all, chosen, layer), all.iter().rfind(|change| change.layer == layer));
        for (index, run) in runs.iter().enumerate().rev() {
            let is_present = layer == Layer::Disk && last.is_some_and(|last| std::ptr::eq(last, run.last));
            let from = match (past.load(&run.last.row.after), seen.filter(|_| is_present)) {
                (Err(Lost::NotKept), Some(seen)) => seen.disk.clone(),
                (loaded, _) => loaded.map_err(Failure::Lost)?,
            };
            let given = start.take_if(|_| index == 0 && layer == Layer::Disk);
            let to =
                given.map_or_else(|| past.load(&run.first.row.before), |node| Ok(Some(node))).map_err(Failure::Lost)?;
            current = carry(&run.first.path, current, from, to).map_err(Failure::Overlap)?;
        }
    }
    Ok(current)
}

fn runs<'a>(past: &Past, all: &'a [FileChange], chosen: &[&FileChange], layer: Layer) -> Vec<Run<'a>> {
    let chosen: BTreeSet<(Revision, Layer)> =
        chosen.iter().map(|change| (change.entry.revision, change.layer)).collect();
    // An ignored file can change between two rows.
    let is_followed = all
        .first()
        .is_some_and(|first| past.was_hidden(&first.path, Revision(first.entry.revision.0 - 1)).is_ok_and(|it| !it));
    let (mut runs, mut is_adjacent) = (Vec::<Run>::new(), false);
    for change in all.iter().filter(|change| change.layer == layer) {
        let is_chosen = chosen.contains(&(change.entry.revision, layer));
        let continues = |run: &&mut Run| {
            is_adjacent && is_followed && layer == Layer::Disk
                || run.last.row.after == change.row.before && change.row.before.is_known()
        };
        match runs.last_mut().filter(continues) {
            _ if !is_chosen => {}
            Some(run) => run.last = change,
            None => runs.push(Run { first: change, last: change }),
        }
        is_adjacent = is_chosen;
    }
    runs
}

/// Typing that was unsaved at the base and has been saved since is part of the state to go back to.
fn typed_and_saved(
    past: &Past,
    selection: &Selection,
    path: &WorkPath,
    seen: &FileState,
    chosen: &[&FileChange],
) -> Result<Option<FileContent>> {
    let (typed, first) =
        (past.unsaved_at(path, selection.base.revision)?, chosen.iter().find(|it| it.layer == Layer::Disk));
    let text = |content: &Content| past.load(content).ok()??.text().cloned();
    let (Some(typed), Some(first), Some(now)) = (text(&typed), first, &seen.disk) else { return Ok(None) };
    let is_saved = chosen.iter().any(|change| change.entry.cause == Cause::Save)
        || now.text().is_some_and(|now| holds_change(now, &text(&first.row.before).unwrap_or_default(), &typed));
    Ok(now.with_text(typed).ok().filter(|_| is_saved))
}

/// `after` as it can be written, less its hunks outside the selected lines.
fn within_lines(
    selection: &Selection,
    path: &WorkPath,
    seen: &FileState,
    after: Option<FileContent>,
) -> Option<FileContent> {
    let after = match after {
        Some(FileContent::Text { text, .. }) if seen.unsaved.is_some() => Some(FileContent::of_text(text)),
        after => after,
    };
    let ranges = selection.places.iter().filter(|(place, _)| path.is_within(place)).map(|(_, lines)| lines.as_ref());
    let (Some(ranges), Some(node)) = (ranges.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty()), seen.node())
    else {
        return after;
    };
    let (Some(now), Some(undone)) =
        (node.text(), after.as_ref().map_or(Some(&Default::default()), FileContent::text).cloned())
    else {
        return Some(node);
    };
    let mut picked = hunks(now, &undone);
    // Lines that were removed lay between two that are there now.
    let lines_of =
        |hunk: &std::ops::Range<usize>| (hunk.start + usize::from(!hunk.is_empty()), hunk.end.max(hunk.start + 1));
    picked.retain(|hunk| {
        ranges.iter().any(|range| lines_of(&hunk.old).0 <= *range.end() && *range.start() <= lines_of(&hunk.old).1)
    });
    node.with_text(with_hunks(now, &undone, &picked)).ok().or(Some(node))
}

/// Whatever is no folder, ignored or not.
fn files_under(root: &pillion_workspace::Root, folder: &WorkPath) -> Vec<WorkPath> {
    let entries = std::fs::read_dir(root.join(folder)).into_iter().flatten().flatten();
    let found = entries.flat_map(|entry| {
        let path = folder.join(&entry.file_name().to_string_lossy()).unwrap_or_else(|| folder.clone());
        if path != *folder && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files_under(root, &path)
        } else {
            vec![path]
        }
    });
    found.collect()
}
