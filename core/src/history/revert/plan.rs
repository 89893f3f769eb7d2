//! Works out what a revert would write, what it would keep, and where it would collide with someone.

use std::collections::{BTreeMap, BTreeSet};

use pillion_journal::history::past::authors_by_path;
use pillion_journal::history::snapshot::Version;
use pillion_journal::history::store::Content;
use pillion_journal::history::undo::{Undone, carry, undo};
use pillion_journal::history::unseen::Unseen;
use pillion_journal::history::{Past, Record, Transaction};
use pillion_journal::transaction::Step;
use pillion_protocol::tools::history::{Revert, RevertScope};
use pillion_workspace::document::Unreadable;
use pillion_workspace::node::Node;
use pillion_workspace::seen::Seen;
use pillion_workspace::workspace::Writing;
use pillion_workspace::{Author, Call, ChangeKind, Error, Result, Revision, WorkPath};

use super::Remark;

#[derive(Default)]
pub struct Plan {
    pub steps: Vec<Step>,
    pub conflicts: Vec<String>,
    /// The transactions that the steps undo, wholly or in part.
    pub undone: Vec<Transaction>,
    /// The files in which the steps undo an editor's save.
    pub saved: Vec<WorkPath>,
    pub kept: Vec<Remark>,
    pub left: Vec<Remark>,
}

/// One path that the revert looks at.
struct Subject<'a> {
    path: &'a WorkPath,
    seen: Seen,
    /// What Pillion wrote there, the oldest first.
    records: &'a [&'a Record<Content>],
    is_saved_since: bool,
}

/// What scope `all` can do about a path.
enum Reach {
    Whole(Undone),
    /// No more than scope `mine`, for this reason.
    Out(&'static str),
    NotKept,
}

impl Plan {
    /// With `until`, the one revision after `past` is undone and later ones stay.
    pub fn make(
        call: &Call,
        writing: &mut Writing,
        past: &Past,
        until: Option<Revision>,
        request: &Revert,
    ) -> Result<Plan> {
        let workspace = &*call.workspace;
        let is_all = request.scope == Some(RevertScope::All);
        let mut transactions = past.history.store().transactions_since(past.revision)?;
        transactions.retain(|transaction| until.is_none_or(|until| transaction.revision == until));
        if let Some(until) = until.filter(|_| transactions.is_empty() && !is_all) {
            return Err(Error::refused(format!("{until} was not written through Pillion. Scope `all` can undo it.")));
        }
        // A revision that Pillion wrote is undone from its record, whatever the scope.
        let is_all = is_all && (until.is_none() || transactions.is_empty());
        let end = until.filter(|_| is_all).map(|until| Past::at(call, writing, until)).transpose()?;

        let mut records = BTreeMap::<&WorkPath, Vec<&Record<Content>>>::new();
        for record in transactions.iter().flat_map(|transaction| &transaction.records) {
            records.entry(&record.path).or_default().push(record);
        }
        let changes = || past.changes.iter().flatten();
        let changed = match until {
            _ if !is_all => BTreeSet::new(),
            Some(_) => changes().take(1).flat_map(|change| &change.files).map(|(path, _)| path.clone()).collect(),
            None => past.changed_paths()?,
        };
        let candidates: BTreeSet<&WorkPath> = changed.iter().chain(records.keys().copied()).collect();
        let wanted = wanted_paths(call, &request.paths, &candidates)?;
        let is_wanted = |path: &WorkPath| wanted.is_empty() || wanted.iter().any(|wanted| path.is_within(wanted));
        let saves =
            changes().filter(|change| matches!(change.author, Author::Editor { .. })).flat_map(|save| &save.files);
        let saved: BTreeSet<&WorkPath> =
            saves.filter(|(_, kind)| *kind != ChangeKind::Buffer).map(|(path, _)| path).collect();
        let is_other = |author: &Author| until.is_some() || matches!(author, Author::Editor { .. } | Author::Outside);
        let others = changes().filter(|change| Some(change.revision) != until && is_other(&change.author));
        let mut others = authors_by_path(others, is_wanted);

        let (mut plan, mut unseen) = (Plan::default(), Unseen::new(workspace, past, &changed)?);
        for path in candidates.into_iter().filter(|path| is_wanted(path)) {
            call.check_cancelled()?;
            let has_writes_inside = || records.keys().any(|other| *other != path && other.is_within(path));
            let was_absent = || Ok::<_, Error>(!is_all || past.version(path)?.disk == Content::Absent);
            let records = records.get(path).map_or(&[][..], Vec::as_slice);
            let seen = match Seen::read(workspace, path) {
                Ok(seen) if !workspace.root.is_behind_link(path) => seen,
                Err(Unreadable::Folder) if came_and_went(records) && was_absent()? => continue,
                // As below, the folder must first be emptied.
                Err(Unreadable::Folder) if !records.is_empty() && has_writes_inside() => {
                    plan.left.push(Remark { path: path.clone(), reason: "a folder had its name".to_owned() });
                    continue;
                }
                unusable => {
                    plan.pass_over(path, unusable.err(), !records.is_empty());
                    others.remove(path);
                    continue;
                }
            };
            let subject = Subject { path, seen, records, is_saved_since: saved.contains(path) };
            let reach = is_all.then(|| subject.reach(call, past, end.as_ref(), &mut unseen)).transpose()?;
            let is_whole = matches!(reach, Some(Reach::Whole(_)));
            let undone = match reach {
                Some(Reach::Whole(undone)) => undone,
                reach => {
                    let remark = |reason: &str| Remark { path: path.clone(), reason: reason.to_owned() };
                    match reach.filter(|_| records.is_empty() || others.contains_key(path)) {
                        Some(Reach::Out(reason)) => plan.kept.push(remark(reason)),
                        Some(_) => plan.left.push(remark("its earlier content was not kept")),
                        None => {}
                    }
                    undo(past, path, records, subject.seen.node())?
                }
            };
            if is_all && until.is_none() && !(is_whole && subject.seen.unsaved.is_some()) {
                others.remove(path);
            }
            // A transaction stages its files before it removes any, so this takes a second revert.
            let mut folders = std::iter::successors(path.parent(), WorkPath::parent);
            if matches!(undone, Ok(Some(_))) && folders.any(|folder| workspace.root.join(&folder).is_file()) {
                plan.left.push(Remark { path: path.clone(), reason: "a file had its folder's name".to_owned() });
                continue;
            }
            plan.add(subject, undone, is_whole);
        }

        let written: BTreeSet<&WorkPath> = plan.steps.iter().map(|step| &step.path).collect();
        let is_undone =
            |transaction: &&Transaction| transaction.records.iter().any(|record| written.contains(&record.path));
        plan.undone = transactions.iter().filter(is_undone).cloned().collect();
        for (path, authors) in others.into_iter().filter(|(path, _)| until.is_none() || written.contains(path)) {
            let reason = authors.iter().map(Author::to_string).collect::<Vec<_>>().join(", ");
            plan.kept.push(Remark { path, reason });
        }
        Ok(plan)
    }

    fn add(&mut self, subject: Subject, undone: Undone, is_whole: bool) {
        let Subject { path, seen, records, is_saved_since } = subject;
        let after = match undone {
            Err(overlap) => return self.conflicts.push(overlap),
            Ok(Some(Node::Text { text, .. })) if seen.unsaved.is_some() => Some(Node::of_text(text)),
            Ok(after) => after,
        };
        let (now, mode) = (seen.node(), after.as_ref().and_then(Node::mode));
        if after == now && (mode.is_none() || mode == now.as_ref().and_then(Node::mode)) {
            return;
        }
        if is_whole && is_saved_since {
            self.saved.push(path.clone());
        }
        // Which folders a shell made is not known, so like git this leaves none empty.
        let made_by_shell = (is_whole && records.is_empty()).then(WorkPath::default);
        let emptied_folder = records.iter().find_map(|record| record.folder.clone()).or(made_by_shell);
        self.steps.push(Step { path: path.clone(), seen, after, emptied_folder });
    }

    /// For a path that can be neither read nor written as a file.
    fn pass_over(&mut self, path: &WorkPath, cause: Option<Unreadable>, is_written_by_pillion: bool) {
        let reason = match cause {
            None => "now behind a link",
            Some(Unreadable::Folder) => "now a folder",
            Some(Unreadable::TooLarge(_)) => "now too large to keep a copy of",
            Some(_) => "now unreadable",
        };
        match is_written_by_pillion {
            true => self.conflicts.push(format!("{path} is {reason}")),
            false => self.left.push(Remark { path: path.clone(), reason: reason.to_owned() }),
        }
    }
}

impl Subject<'_> {
    /// Undoes what happened on disk from `past` until `end`, or until now. Unsaved typing stays.
    fn reach(&self, call: &Call, past: &Past, end: Option<&Past>, unseen: &mut Unseen) -> Result<Reach> {
        let Subject { path, seen, records, .. } = self;
        let (then, stamp) = (past.version(path)?, call.workspace.files.stamp_of_file_or_link(path));
        let later = end.map(|end| end.version(path)).transpose()?;
        let is_made_by_pillion = records.first().is_some_and(|record| record.before == Content::Absent);
        match (&then.disk, stamp) {
            (_, None) if seen.disk.is_some() => return Ok(Reach::Out("ignored")),
            (Content::Ignored, _) => return Ok(Reach::Out("ignored at the time")),
            (Content::Absent, Some(stamp)) if !is_made_by_pillion && unseen.may_hold(path, &stamp) => {
                return Ok(Reach::Out("ignored at the time"));
            }
            (Content::NotKept, _) if then.stamp.is_some() && then.stamp == stamp => {
                return self.without_buffer_edits(past).map(Reach::Whole);
            }
            (Content::NotKept, _) => return Ok(Reach::NotKept),
            _ if later.as_ref().is_some_and(|later| later.disk == Content::NotKept) => return Ok(Reach::NotKept),
            _ => {}
        }
        let from = later.map_or_else(|| Ok(seen.disk.clone()), |later| past.load(path, &later.disk))?;
        let to = self.disk_then(past, &then)?;
        Ok(Reach::Whole(self.without_buffer_edits(past)?.and_then(|current| carry(path, current, from, to))))
    }

    fn without_buffer_edits(&self, past: &Past) -> Result<Undone> {
        let is_unsaved = self.seen.unsaved.is_some();
        let in_buffer: Vec<_> =
            self.records.iter().copied().filter(|record| is_unsaved && record.editor.is_some()).collect();
        undo(past, self.path, &in_buffer, self.seen.node())
    }

    /// Typing that was unsaved then and has been saved since is part of the state to go back to.
    fn disk_then(&self, past: &Past, then: &Version) -> Result<Option<Node>> {
        let disk = past.load(self.path, &then.disk)?;
        let Some(typed) = then.unsaved.as_ref().filter(|_| disk != self.seen.disk && self.seen.disk.is_some()) else {
            return Ok(disk);
        };
        let typed = past.load(self.path, typed)?.as_ref().and_then(Node::text).cloned().unwrap_or_default();
        let is_saved = |now: &Node| {
            let before = disk.as_ref().and_then(Node::text).cloned().unwrap_or_default();
            self.is_saved_since
                || now.text().is_some_and(|now| pillion_journal::buffer::holds_change(now, &before, &typed))
        };
        Ok(self
            .seen
            .disk
            .as_ref()
            .filter(|now| is_saved(now))
            .and_then(|now| now.with_text(typed.clone()).ok())
            .or(disk))
    }
}

fn came_and_went(records: &[&Record<Content>]) -> bool {
    let ends = records.first().zip(records.last());
    ends.is_some_and(|(first, last)| first.before == Content::Absent && last.after == Content::Absent)
}

/// A path that neither exists nor changed is more likely a slip than a wish to revert nothing.
fn wanted_paths(call: &Call, given: &[String], changed: &BTreeSet<&WorkPath>) -> Result<Vec<WorkPath>> {
    let mut wanted = Vec::new();
    for given in given {
        let (path, entry) = (call.path(given)?, call.workspace.root.resolve_entry(given)?);
        let is_changed = changed.iter().any(|changed| changed.is_within(&path) || **changed == entry);
        if !is_changed && !call.workspace.root.join(&path).exists() {
            return Err(call.missing(&path));
        }
        wanted.extend([path, entry]);
    }
    Ok(wanted)
}
