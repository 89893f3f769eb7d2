//! Records what every file and link that is not ignored holds at a revision.
//!
//! A snapshot adds a version only for the files that changed since the one before it, and copies no file whose bytes
//! git already has.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::Arc;

use pillion_os as os;
use pillion_os::{Environment, FileStamp};
use pillion_workspace::document::MAX_FILE_BYTES;
use pillion_workspace::git::{Git, Index};
use pillion_workspace::revision::now_millis;
use pillion_workspace::store::Durability;
use pillion_workspace::workspace::Writing;
use pillion_workspace::{Author, ChangeKind, Result, Revision, Text, WorkPath, Workspace};
use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::store::{Content, Packed, Store, path_at};
use super::{History, head};

/// What a snapshot on the way to something else may read.
const QUICK_BYTES: u64 = 32 << 20;
const QUICK_FILES: usize = 5_000;

/// In a larger workspace the first snapshot waits until a tool needs it.
const MOST_FILES_UNASKED: usize = 20_000;

/// For fewer files, reading git's index can cost more than copying them.
const FEWEST_FILES_FOR_GIT: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effort {
    /// What it has no time for is left to the next checkpoint.
    Quick,
    Thorough {
        bytes: u64,
    },
}

/// What a path held, from one snapshot until its next version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Version {
    pub disk: Content,
    /// The text of an unsaved buffer.
    pub unsaved: Option<Content>,
    pub stamp: Option<FileStamp>,
}

/// What to record, taken while the revision stands still.
struct Survey {
    revision: Revision,
    is_first: bool,
    files: Vec<(WorkPath, Option<FileStamp>)>,
    unsaved: BTreeMap<WorkPath, Text>,
    /// Paths whose first change was not their creation.
    existed: BTreeSet<WorkPath>,
}

struct Allowance {
    bytes: u64,
    files: usize,
}

impl History {
    /// Makes the current revision one that can be compared with and gone back to.
    pub fn snapshot(
        &self,
        workspace: &Workspace,
        writing: &mut Writing,
        git: Option<&Git>,
        effort: Effort,
    ) -> Result<()> {
        let store = self.store();
        match store.survey(workspace, writing, effort)? {
            Some(survey) => store.record(workspace, git, survey, effort),
            None => Ok(()),
        }
    }

    /// Takes the first snapshot, so that even a change made before any edit can be shown and undone.
    pub fn snapshot_in_background(self: Arc<Self>, workspace: &Arc<Workspace>) {
        let workspace = workspace.clone();
        let first_snapshot = move || {
            let mut writing = workspace.writing();
            let store = self.store();
            if store.last_snapshot()?.is_some() || workspace.files.count() > MOST_FILES_UNASKED {
                return Ok(());
            }
            let survey = store.survey(&workspace, &mut writing, Effort::Quick)?;
            drop(writing);
            let git = Git::open(&workspace, &Environment::current(), &Default::default());
            survey.map_or(Ok(()), |survey| store.record(&workspace, git.as_ref(), survey, Effort::Quick))
        };
        let work = move || first_snapshot().unwrap_or_else(|error| tracing::warn!("no first snapshot: {error}"));
        let _ = std::thread::Builder::new().name("snapshot".into()).spawn(work);
    }
}

impl Version {
    pub fn of(disk: Content) -> Version {
        Version { disk, unsaved: None, stamp: None }
    }

    /// What the agent saw.
    pub fn visible(&self) -> &Content {
        self.unsaved.as_ref().unwrap_or(&self.disk)
    }
}

impl Store {
    /// With the revision from which it held.
    pub fn version(&self, path: &WorkPath, at: Revision) -> Result<(Revision, Version)> {
        let query = "SELECT revision, version FROM versions WHERE path = ? AND revision <= ? ORDER BY 1 DESC LIMIT 1";
        let read = |row: &rusqlite::Row| Ok((row.get(0)?, row.get::<_, Packed<Version>>(1)?.0));
        let found = self.rows(query, params![path.as_str(), at], read)?.pop();
        Ok(found.unwrap_or((Revision(0), Version::of(Content::Absent))))
    }

    /// The files whose content the latest snapshot lacks.
    pub fn postponed(&self) -> Result<Vec<WorkPath>> {
        self.rows("SELECT path FROM postponed", [], |row| path_at(row, 0))
    }

    fn last_snapshot(&self) -> Result<Option<Revision>> {
        Ok(self.connection.query_row("SELECT max(revision) FROM snapshots", [], |row| row.get(0))?)
    }

    /// None when there is nothing to record.
    fn survey(&self, workspace: &Workspace, writing: &mut Writing, effort: Effort) -> Result<Option<Survey>> {
        let last = self.last_snapshot()?;
        let changes = last.and_then(|last| workspace.changes_since(last));
        // A power cut can lose the latest revisions, whose numbers must not come to mean something else.
        while changes.is_none() && last.is_some_and(|last| workspace.revision() <= last) {
            writing.commit(Author::Outside, Vec::new());
        }
        let unsaved: BTreeMap<_, _> = workspace.unsaved().into_iter().map(|file| (file.path, file.text)).collect();
        let mut first_kinds = BTreeMap::new();
        let mut paths: BTreeSet<WorkPath> = match changes {
            Some(changes) => {
                let files = changes.into_iter().flat_map(|change| change.files);
                let note = |(path, kind): &(WorkPath, ChangeKind)| {
                    if *kind != ChangeKind::Buffer {
                        first_kinds.entry(path.clone()).or_insert(*kind);
                    }
                };
                files.inspect(note).map(|(path, _)| path).collect()
            }
            None => self.differing_by_stamp(workspace)?.into_iter().chain(unsaved.keys().cloned()).collect(),
        };
        if effort != Effort::Quick {
            paths.extend(self.postponed()?);
        }
        let (revision, is_first) = (workspace.revision(), last.is_none());
        let existed = first_kinds.into_iter().filter(|(_, kind)| *kind != ChangeKind::Created).map(|(path, _)| path);
        let files: Vec<_> =
            paths.into_iter().map(|path| (path.clone(), workspace.files.stamp_of_file_or_link(&path))).collect();
        let is_needed = last != Some(revision) || !files.is_empty();
        Ok(is_needed.then(|| Survey { revision, is_first, files, unsaved, existed: existed.collect() }))
    }

    /// For when the record of revisions cannot say what changed.
    fn differing_by_stamp(&self, workspace: &Workspace) -> Result<Vec<WorkPath>> {
        let read = |row: &rusqlite::Row| Ok((path_at(row, 0)?, row.get::<_, Packed<Version>>(1)?.0));
        let mut latest: BTreeMap<WorkPath, Version> = self
            .rows("SELECT path, version, max(revision) FROM versions GROUP BY path", [], read)?
            .into_iter()
            .collect();
        let mut differing = Vec::new();
        for (path, stamp) in workspace.files.all_files_and_links() {
            if latest.remove(&path).is_none_or(|version| version.stamp != Some(stamp) || version.unsaved.is_some()) {
                differing.push(path);
            }
        }
        let gone = latest.into_iter().filter(|(_, version)| *version.visible() != Content::Absent);
        Ok(differing.into_iter().chain(gone.map(|(path, _)| path)).collect())
    }

    fn record(&self, workspace: &Workspace, git: Option<&Git>, mut survey: Survey, effort: Effort) -> Result<()> {
        let mut allowance = match effort {
            Effort::Quick => Allowance { bytes: QUICK_BYTES, files: QUICK_FILES },
            Effort::Thorough { bytes } => Allowance { bytes: bytes.max(QUICK_BYTES), files: usize::MAX },
        };
        let is_large = |stamp: &Option<FileStamp>| stamp.is_some_and(|stamp| stamp.size > QUICK_BYTES / 32);
        let is_worth_git =
            survey.files.len() >= FEWEST_FILES_FOR_GIT || survey.files.iter().any(|(_, stamp)| is_large(stamp));
        let index = git.filter(|_| is_worth_git).and_then(|git| git.index().ok());
        let repository = git.zip(index.as_deref());
        // Source files are small, so they get the allowance first. Within a size, the table's order is kept.
        survey.files.sort_by_key(|(_, stamp)| stamp.map(|stamp| (stamp.size >> 16).checked_ilog2()));
        self.write(Durability::Process, || {
            let mut put = self.connection.prepare_cached("REPLACE INTO versions VALUES (?, ?, ?)")?;
            let mut postpone = self.connection.prepare_cached("INSERT OR IGNORE INTO postponed VALUES (?)")?;
            let mut settle = self.connection.prepare_cached("DELETE FROM postponed WHERE path = ?")?;
            for (path, stamp) in &survey.files {
                let disk = match stamp {
                    Some(stamp) => self.content(workspace, repository, path, stamp, &mut allowance)?,
                    None if fs::symlink_metadata(workspace.root.join(path)).is_ok_and(|it| !it.is_dir()) => {
                        Content::Ignored
                    }
                    None => Content::Absent,
                };
                if disk == Content::NotKept {
                    postpone.execute([path.as_str()])?;
                } else if !survey.is_first {
                    settle.execute([path.as_str()])?;
                }
                let unsaved = survey.unsaved.get(path).map(|text| self.keep_bytes(text.as_bytes(), None));
                let version = Version { disk, unsaved: unsaved.transpose()?, stamp: *stamp };
                let (from, earlier) = match survey.is_first {
                    true => (Revision(0), Version::of(Content::Absent)),
                    false => self.version(path, survey.revision)?,
                };
                if earlier.disk == Content::Absent
                    && (survey.existed.contains(path) || version.disk == Content::Ignored)
                {
                    // It was there all along, unseen, so going back must not delete it.
                    put.execute(params![path.as_str(), from, Packed(Version::of(Content::Ignored))])?;
                }
                // A postponed file that has not changed is no new version, and its copy serves earlier snapshots too.
                let is_late = earlier == Version { disk: Content::NotKept, ..version.clone() };
                put.execute(params![path.as_str(), if is_late { from } else { survey.revision }, Packed(version)])?;
            }
            let snapshot = params![survey.revision, now_millis() as i64, head(git)];
            self.connection.execute("INSERT OR IGNORE INTO snapshots VALUES (?, ?, ?)", snapshot)?;
            Ok(())
        })
    }

    fn content(
        &self,
        workspace: &Workspace,
        repository: Option<(&Git, &Index)>,
        path: &WorkPath,
        stamp: &FileStamp,
        allowance: &mut Allowance,
    ) -> Result<Content> {
        let file = workspace.root.join(path);
        let mode_if_unchanged = || {
            let metadata = fs::symlink_metadata(&file).ok();
            metadata.filter(|metadata| FileStamp::of(metadata) == *stamp).as_ref().map(os::file_mode)
        };
        if workspace.files.is_link(path) {
            // The store's format holds only Unicode targets.
            let target = fs::read_link(&file).ok().filter(|it| it.to_str().is_some() && mode_if_unchanged().is_some());
            return Ok(target.map_or(Content::NotKept, Content::Link));
        }
        if stamp.size > MAX_FILE_BYTES {
            return Ok(Content::NotKept);
        }
        if let Some(id) = repository.and_then(|(git, index)| git.identical_blob(index, path, stamp)) {
            return Ok(mode_if_unchanged().map_or(Content::NotKept, |mode| Content::Git { id, mode }));
        }
        let (Some(bytes), Some(files)) = (allowance.bytes.checked_sub(stamp.size), allowance.files.checked_sub(1))
        else {
            return Ok(Content::NotKept);
        };
        *allowance = Allowance { bytes, files };
        let Some((bytes, mode)) = fs::read(&file).ok().zip(mode_if_unchanged()) else { return Ok(Content::NotKept) };
        // In a copied repository no stamp matches the index, though the bytes do.
        let staged = repository.and_then(|(git, index)| {
            index.get(path).map(|entry| entry.id).filter(|id| git.blob_size(*id) == Some(stamp.size))
        });
        match staged.filter(|id| id.names_blob(&bytes)) {
            Some(id) => Ok(Content::Git { id, mode }),
            None => self.keep_bytes(&bytes, Some(mode)),
        }
    }
}
