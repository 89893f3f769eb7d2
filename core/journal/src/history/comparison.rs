//! The files that differ between now and a revision, checkpoint or commit, and who changed them.

use std::collections::BTreeMap;

use pillion_protocol::tools::history;
use pillion_workspace::git::{DifferenceKind, Git, ObjectId};
use pillion_workspace::node::Node;
use pillion_workspace::seen::Seen;
use pillion_workspace::{Author, Call, Error, Result, Revision, Text, WorkPath};

use super::past::authors_by_path;
use super::store::Content;
use super::{Past, Status};

/// Past these, a file is listed without being compared line by line.
const MOST_FILES_READ: usize = 2_000;
const MOST_BYTES_READ: usize = 64 << 20;

/// How far back the authors of changes since a commit are looked for.
const MOST_REVISIONS_SEARCHED: u64 = 10_000;

pub struct Comparison {
    /// What it is with.
    pub since: String,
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
    pub authors: Vec<Author>,
    /// The old text and the new, empty for a missing file; or why they are not known.
    pub texts: Result<(Text, Text), &'static str>,
}

#[derive(Default)]
struct Reading {
    files: usize,
    bytes: usize,
}

impl Comparison {
    pub fn make(call: &Call, request: &history::Comparison) -> Result<Comparison> {
        let target = call.path(request.target.as_deref().unwrap_or_default())?;
        let (since, git) = (request.since.as_deref().map(str::trim).filter(|since| !since.is_empty()), Git::of(call));
        let named = since.map(|since| Past::named(call, &mut call.workspace.writing(), since)).transpose();
        let comparison = match (named.map(Option::flatten), since, &git) {
            (Ok(Some(past)), ..) => Comparison::with_past(call, &past, &target)?,
            // A short commit id can look like a checkpoint or a revision.
            (Err(error), Some(since), Some(git)) => {
                Comparison::with_commit(call, git, since, git.try_resolve(since)?.ok_or(error)?, &target)?
            }
            (Err(error), ..) => return Err(error),
            (_, Some(since), Some(git)) => Comparison::with_commit(call, git, since, git.resolve(since)?, &target)?,
            (_, Some(since), None) => {
                return Err(Error::unavailable(format!(
                    "`{}` is no revision (r7) or checkpoint (c2), and this folder has no git. `revert` lists those.",
                    pillion_workspace::words::clip(since, 60)
                )));
            }
            (_, None, git) => {
                match git.as_ref().map(|git| git.head().map(|head| head.map(|head| (git, head)))).transpose()? {
                    Some(Some((git, head))) => Comparison::with_commit(call, git, "HEAD", head, &target)?,
                    repository => {
                        let past = Past::oldest(call, &mut call.workspace.writing())?;
                        let limit = Some(if repository.is_some() { "no commit yet" } else { "no git" });
                        Comparison { limit, ..Comparison::with_past(call, &past, &target)? }
                    }
                }
            }
        };
        match comparison.files.is_empty() && !call.workspace.root.join(&target).exists() {
            true => Err(call.missing(&target)),
            false => Ok(comparison),
        }
    }

    fn with_past(call: &Call, past: &Past, target: &WorkPath) -> Result<Comparison> {
        let mut authors = authors_by_path(past.changes.iter().flatten(), |path| path.is_within(target));
        // Only the journal knows what an ignored file held.
        let mut journalled = BTreeMap::new();
        let transactions = past.history.store().transactions_since(past.revision)?;
        for record in transactions.into_iter().flat_map(|transaction| transaction.records) {
            journalled.entry(record.path).or_insert(record.before);
        }
        let (mut files, mut reading) = (Vec::new(), Reading::default());
        for path in past.changed_paths()?.into_iter().filter(|path| path.is_within(target)) {
            call.check_cancelled()?;
            let (then, stamp) = (past.version(&path)?, call.workspace.files.stamp_of_file_or_link(&path));
            let content = match then.visible() {
                Content::Ignored => journalled.get(&path).unwrap_or(&Content::Ignored),
                content => content,
            };
            let is_unknown = matches!(content, Content::Ignored | Content::NotKept);
            let is_untouched = !authors.contains_key(&path) && (past.changes.is_some() || then.stamp == stamp);
            if is_unknown && is_untouched {
                continue;
            }
            let (mut is_unsaved, mut exists) =
                (false, std::fs::symlink_metadata(call.workspace.root.join(&path)).is_ok());
            let texts = if reading.is_spent() {
                Err("not compared")
            } else {
                let (old, seen) = (past.load(&path, content), Seen::read(&call.workspace, &path));
                is_unsaved = seen.as_ref().is_ok_and(|seen| seen.unsaved.is_some());
                exists |= is_unsaved;
                match (old, seen.map(|seen| seen.node())) {
                    (Ok(old), Ok(new)) if old == new && !modes_differ(&old, &new) => continue,
                    (Ok(old), Ok(new)) => reading.count(text_of(old).zip(text_of(new)).ok_or("binary")),
                    (Err(_), _) => Err("earlier content not kept"),
                    (_, Err(_)) => Err("too large or unreadable"),
                }
            };
            let existed = *content != Content::Absent;
            if (existed || exists) && !texts.as_ref().is_ok_and(|(old, new)| is_unsaved && old == new) {
                let authors = authors.remove(&path).unwrap_or_else(|| vec![Author::Outside]);
                files.push(ChangedFile { path, status: Status::of(existed, exists), is_unsaved, authors, texts });
            }
        }
        Ok(Comparison { since: past.name.clone(), files, limit: None, undecided: Vec::new() })
    }

    fn with_commit(call: &Call, git: &Git, name: &str, commit: ObjectId, target: &WorkPath) -> Result<Comparison> {
        let committed = git.commit_time(commit)?.max(0) as u64 * 1000;
        let oldest = Revision(call.workspace.revision().0.saturating_sub(MOST_REVISIONS_SEARCHED).max(1));
        let changes = call.workspace.changes_since(oldest).unwrap_or_default();
        let later = changes.iter().filter(|change| change.time >= committed);
        let mut authors = authors_by_path(later, |path| path.is_within(target));
        let (mut files, mut undecided, mut reading) = (Vec::new(), Vec::new(), Reading::default());
        for difference in git.differences(Some(commit))?.into_iter().filter(|found| found.path.is_within(target)) {
            call.check_cancelled()?;
            if difference.is_undecided {
                undecided.push(difference.path);
                continue;
            }
            let status =
                Status::of(difference.kind != DifferenceKind::Added, difference.kind != DifferenceKind::Deleted);
            let texts = if reading.is_spent() {
                Err("not compared")
            } else {
                let old = if status == Status::Added { Some(Text::default()) } else { git.old_text(&difference)? };
                let new = Seen::read(&call.workspace, &difference.path).map(|seen| text_of(seen.node()));
                reading.count(new.map_err(|_| "not a text file").and_then(|new| old.zip(new).ok_or("binary")))
            };
            let authors = authors.remove(&difference.path).unwrap_or_else(|| vec![Author::Outside]);
            files.push(ChangedFile {
                path: difference.path,
                status,
                is_unsaved: difference.is_unsaved,
                authors,
                texts,
            });
        }
        Ok(Comparison { since: name.to_owned(), files, limit: None, undecided })
    }
}

impl Reading {
    fn is_spent(&self) -> bool {
        self.files >= MOST_FILES_READ || self.bytes >= MOST_BYTES_READ
    }

    fn count(&mut self, texts: Result<(Text, Text), &'static str>) -> Result<(Text, Text), &'static str> {
        self.files += 1;
        self.bytes += texts.as_ref().map_or(0, |(old, new)| old.len() + new.len());
        texts
    }
}

/// An unsaved text has no mode.
fn modes_differ(old: &Option<Node>, new: &Option<Node>) -> bool {
    let [old, new] = [old, new].map(|node| node.as_ref().and_then(Node::mode));
    old.zip(new).is_some_and(|(old, new)| old != new)
}

/// None for a file that is not text.
fn text_of(node: Option<Node>) -> Option<Text> {
    match node {
        None => Some(Text::default()),
        Some(Node::Link(target)) => Some(format!("{}\n", target.display()).into()),
        Some(file) => file.text().cloned(),
    }
}
