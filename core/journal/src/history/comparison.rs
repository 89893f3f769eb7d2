//! The files that differ between two revisions, or between now and a commit, and who changed them.

use std::collections::BTreeMap;
use std::fmt;

use pillion_workspace::content::FileContent;
use pillion_workspace::file_state::FileState;
use pillion_workspace::git::{DifferenceKind, Git, Mode, ObjectId};
use pillion_workspace::words::clip;
use pillion_workspace::{Author, Error, Result, Revision, Task, Text, WorkPath};
use serde::Serialize;

use super::{Content, FileChange, Layer, Past, Point, Status};

/// Past these, a file is listed without being compared line by line.
const MAX_FILES_READ: usize = 2_000;
const MAX_BYTES_READ: usize = 64 << 20;
/// How far back the authors of changes since a commit are looked for.
const MAX_REVISIONS_SEARCHED: u64 = 10_000;

/// What to compare.
pub struct Subject<'a> {
    /// A revision, a checkpoint, a git ref, or two of the first kinds around `..`.
    pub since: Option<&'a str>,
    pub target: WorkPath,
    /// Whether there is no limit on how much is read.
    pub is_whole: bool,
}

pub struct Comparison {
    /// What it is with.
    pub since: String,
    pub until: Revision,
    pub files: Vec<ChangedFile>,
    /// What the reply's first line must admit.
    pub limit: Option<&'static str>,
    /// Files that may differ, which only a git filter could tell.
    pub undecided: Vec<WorkPath>,
}

pub struct ChangedFile {
    pub path: WorkPath,
    pub status: Status,
    pub is_unsaved: bool,
    /// What the log has of it in that time, the oldest first.
    pub changes: Vec<FileChange>,
    /// The old and the new.
    pub nodes: Result<[Option<FileContent>; 2], NotCompared>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NotCompared {
    Binary,
    NotKept,
    Unreadable,
    OverTheLimit,
}

struct Reading {
    files: usize,
    bytes: usize,
}

impl Comparison {
    pub fn make(task: &Task, past: &Past, subject: &Subject) -> Result<Comparison> {
        let since = subject.since.map(str::trim).filter(|since| !since.is_empty());
        let (since, until) = match since.and_then(|since| since.split_once("..")) {
            Some((since, "")) => (Some(since), None),
            Some((since, until)) => (Some(since), Some(point(past, since).and(point(past, until))?.revision)),
            None => (since, None),
        };
        let with_commit = |git, name, commit| Comparison::with_commit(task, past, git, name, commit, subject);
        let comparison = match (since.map(|since| past.named(since)).transpose().map(Option::flatten), since, &past.git)
        {
            (Ok(Some(point)), ..) => Comparison::between(task, past, &point, until, subject)?,
            // A short commit id can look like a checkpoint or a revision.
            (Err(error), Some(since), Some(git)) => with_commit(git, since, git.try_resolve(since)?.ok_or(error)?)?,
            (Err(error), ..) => return Err(error),
            (_, Some(since), Some(git)) => with_commit(git, since, git.resolve(since)?)?,
            (_, Some(since), None) => {
                return Err(Error::unavailable(format!(
                    "`{}` is no revision (r7) or checkpoint (c2), and this folder has no git. `log` lists those.",
                    clip(since, 60)
                )));
            }
            (_, None, git) => {
                match git.as_ref().map(|git| git.head().map(|head| head.map(|head| (git, head)))).transpose()? {
                    Some(Some((git, head))) => with_commit(git, "HEAD", head)?,
                    repository => {
                        let limit = Some(if repository.is_some() { "no commit yet" } else { "no git" });
                        Comparison { limit, ..Comparison::between(task, past, &past.oldest()?, None, subject)? }
                    }
                }
            }
        };
        match comparison.files.is_empty() && !task.workspace.root.join(&subject.target).exists() {
            true => Err(task.missing(&subject.target)),
            false => Ok(comparison),
        }
    }

    fn between(
        task: &Task,
        past: &Past,
        point: &Point,
        until: Option<Revision>,
        subject: &Subject,
    ) -> Result<Comparison> {
        let (start, end) = (point.revision, until.unwrap_or(past.now));
        let (mut files, mut reading) = (Vec::new(), Reading::of(subject));
        for (path, changes) in by_path(past.changes(start.min(end), start.max(end))?, &subject.target) {
            task.check_cancelled()?;
            let on_disk = || changes.iter().filter(|change| change.layer == Layer::Disk);
            let existed = on_disk().next().is_none_or(|first| first.row.before != Content::Absent);
            let mut status =
                Status::of(existed, on_disk().next_back().is_none_or(|last| last.row.after != Content::Absent));
            let is_unsaved = past.unsaved_at(&path, end)? != Content::Absent;
            let nodes = if !changes.iter().any(FileChange::is_authored) {
                continue;
            } else if reading.is_spent() {
                Err(NotCompared::OverTheLimit)
            } else {
                let new = match until {
                    Some(until) => past.node_at(&path, until)?.map_err(|_| NotCompared::NotKept),
                    None => now(task, &path),
                };
                past.node_at(&path, start)?.map_err(|_| NotCompared::NotKept).and_then(|old| Ok([old, new?]))
            };
            if let Ok([old, new]) = &nodes {
                let modes = [old, new].map(|node| node.as_ref().and_then(FileContent::mode));
                let is_same_text = modes.contains(&None) && texts([old, new]).is_some_and(|[old, new]| old == new);
                if old == new && modes[0] == modes[1] || is_same_text && old.is_some() == new.is_some() {
                    continue;
                }
                status = Status::of(old.is_some(), new.is_some());
            } else if !existed && !task.workspace.root.join(&path).exists() && until.is_none() {
                continue;
            }
            files.push(ChangedFile { path, status, is_unsaved, changes, nodes: reading.count(nodes) });
        }
        Ok(Comparison { since: point.name.clone(), until: end, files, limit: None, undecided: Vec::new() })
    }

    fn with_commit(
        task: &Task,
        past: &Past,
        git: &Git,
        name: &str,
        commit: ObjectId,
        subject: &Subject,
    ) -> Result<Comparison> {
        let committed = git.commit_time(commit)?.max(0) as u64 * 1000;
        let mut changes = past.changes(Revision(past.now.0.saturating_sub(MAX_REVISIONS_SEARCHED)), past.now)?;
        changes.retain(|change| change.entry.time >= committed);
        let mut changes = by_path(changes, &subject.target);
        let (mut files, mut undecided, mut reading) = (Vec::new(), Vec::new(), Reading::of(subject));
        for difference in git.differences(&task.workspace, Some(commit))? {
            task.check_cancelled()?;
            let path = difference.path.clone();
            if !path.is_within(&subject.target) {
                continue;
            } else if difference.is_undecided {
                undecided.push(path);
                continue;
            }
            let status =
                Status::of(difference.kind != DifferenceKind::Added, difference.kind != DifferenceKind::Deleted);
            let old = match difference.old.filter(|_| status != Status::Added) {
                _ if reading.is_spent() => Err(NotCompared::OverTheLimit),
                None => Ok(None),
                Some(old) if old.mode == Mode::Link => {
                    Ok(Some(FileContent::Link(String::from_utf8_lossy(&git.blob(old.id)?).as_ref().into())))
                }
                Some(old) => {
                    let mode = Some(if old.mode == Mode::Executable { 0o755 } else { 0o644 });
                    git.old_bytes(&difference)?
                        .map(|bytes| Some(FileContent::of_bytes(bytes, mode)))
                        .ok_or(NotCompared::Binary)
                }
            };
            let nodes = reading.count(old.and_then(|old| Ok([old, now(task, &path)?])));
            let changes = changes.remove(&path).unwrap_or_default();
            files.push(ChangedFile { path, status, is_unsaved: difference.is_unsaved, changes, nodes });
        }
        Ok(Comparison { since: name.to_owned(), until: past.now, files, limit: None, undecided })
    }
}

impl ChangedFile {
    /// In order, each once.
    pub fn authors(&self) -> Vec<Author> {
        let authors = authors_of(&self.changes);
        if authors.is_empty() { vec![Author::Outside] } else { authors }
    }

    pub fn new(path: &WorkPath, nodes: [Option<FileContent>; 2], is_unsaved: bool) -> ChangedFile {
        let status = Status::of(nodes[0].is_some(), nodes[1].is_some());
        ChangedFile { path: path.clone(), status, is_unsaved, changes: Vec::new(), nodes: Ok(nodes) }
    }

    pub fn of(past: &Past, change: &FileChange) -> ChangedFile {
        let nodes = past.record(change).map(|record| [record.before, record.after]).map_err(|_| NotCompared::NotKept);
        let (path, is_unsaved) = (change.path.clone(), change.layer == Layer::Buffer);
        ChangedFile { path, status: change.status(), is_unsaved, changes: vec![change.clone()], nodes }
    }

    /// Empty for a missing file.
    pub fn texts(&self) -> Result<[Text; 2], NotCompared> {
        texts(self.nodes.as_ref().map_err(|why| *why)?.each_ref()).ok_or(NotCompared::Binary)
    }
}

pub fn authors_of<'a>(changes: impl IntoIterator<Item = &'a FileChange>) -> Vec<Author> {
    let mut authors: Vec<Author> = Vec::new();
    for author in changes.into_iter().filter(|change| change.is_authored()).map(FileChange::author) {
        authors.extend((!authors.contains(author)).then(|| author.clone()));
    }
    authors
}

pub fn by_path(changes: Vec<FileChange>, folder: &WorkPath) -> BTreeMap<WorkPath, Vec<FileChange>> {
    let mut grouped = BTreeMap::<WorkPath, Vec<FileChange>>::new();
    for change in changes.into_iter().filter(|change| change.path.is_within(folder)) {
        grouped.entry(change.path.clone()).or_default().push(change);
    }
    grouped
}

/// A revision or a checkpoint, where nothing else will do.
pub fn point(past: &Past, name: &str) -> Result<Point> {
    let neither =
        || format!("`{}` is neither a checkpoint (c2) nor a revision (r7). `log` lists them.", clip(name, 60));
    past.named(name)?.ok_or_else(|| Error::usage(neither()))
}

fn now(task: &Task, path: &WorkPath) -> Result<Option<FileContent>, NotCompared> {
    FileState::read_displaced(&task.workspace, path).map(|seen| seen.node()).map_err(|_| NotCompared::Unreadable)
}

fn texts(nodes: [&Option<FileContent>; 2]) -> Option<[Text; 2]> {
    let [old, new] = nodes.map(|node| match node {
        None => Some(Text::default()),
        Some(FileContent::Link(target)) => Some(format!("{}\n", target.display()).into()),
        Some(file) => file.decoded().map(|(text, _)| text),
    });
    Some([old?, new?])
}

impl Reading {
    fn of(subject: &Subject) -> Reading {
        let (files, bytes) = if subject.is_whole { (usize::MAX, usize::MAX) } else { (MAX_FILES_READ, MAX_BYTES_READ) };
        Reading { files, bytes }
    }

    fn is_spent(&self) -> bool {
        self.files == 0 || self.bytes == 0
    }

    fn count(
        &mut self,
        nodes: Result<[Option<FileContent>; 2], NotCompared>,
    ) -> Result<[Option<FileContent>; 2], NotCompared> {
        let bytes = nodes.iter().flatten().flatten().map(|node| node.bytes().len()).sum();
        (self.files, self.bytes) = (self.files.saturating_sub(1), self.bytes.saturating_sub(bytes));
        nodes
    }
}

impl fmt::Display for NotCompared {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            NotCompared::Binary => "binary",
            NotCompared::NotKept => "earlier content not kept",
            NotCompared::Unreadable => "too large or unreadable",
            NotCompared::OverTheLimit => "not compared",
        })
    }
}

impl Serialize for NotCompared {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
