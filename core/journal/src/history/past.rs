//! The workspace as it was at an earlier revision or checkpoint.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use pillion_workspace::git::Git;
use pillion_workspace::node::Node;
use pillion_workspace::workspace::Writing;
use pillion_workspace::{Author, Call, Change, ChangeKind, Error, Result, Revision, WorkPath};

use super::retention::KEPT_DAYS;
use super::snapshot::Version;
use super::store::{Content, path_at};
use super::{Effort, History};

pub struct Past {
    /// `r7` or `c2`.
    pub name: String,
    pub revision: Revision,
    pub is_checkpoint: bool,
    /// No later than the moment itself, in milliseconds since 1970.
    pub time: u64,
    pub head: Option<String>,
    /// Everything since. None when part of that record is gone.
    pub changes: Option<Vec<Change>>,
    pub history: Arc<History>,
    pub git: Option<Git>,
    /// The snapshots at or around the revision.
    floor: Option<Revision>,
    ceiling: Revision,
    /// What changed between the floor and the revision.
    changed_earlier: BTreeSet<WorkPath>,
    /// What changed between the revision and the ceiling, with the first change to it on disk.
    changed_later: BTreeMap<WorkPath, Option<ChangeKind>>,
}

impl Past {
    /// A checkpoint or a revision. None when `name` is written like neither.
    pub fn named(call: &Call, writing: &mut Writing, name: &str) -> Result<Option<Past>> {
        let name = name.trim();
        let Some(number) = name.strip_prefix('c').and_then(|digits| digits.parse::<i64>().ok()) else {
            return name.parse().ok().map(|revision| Past::at(call, writing, revision)).transpose();
        };
        let found = call.workspace.part::<History>()?.store().checkpoint(number)?;
        let checkpoint = found.ok_or_else(|| {
            Error::not_found(format!(
                "there is no checkpoint {name}, or it has expired. `revert` with no id lists them."
            ))
        })?;
        let past = Past::at(call, writing, checkpoint.revision)?;
        Ok(Some(Past {
            name: checkpoint.id,
            is_checkpoint: true,
            time: checkpoint.time,
            head: checkpoint.head,
            ..past
        }))
    }

    /// The oldest revision that has a snapshot.
    pub fn oldest(call: &Call, writing: &mut Writing) -> Result<Past> {
        let history = call.workspace.part::<History>()?;
        let oldest: Option<Revision> =
            history.store().connection.query_row("SELECT min(revision) FROM snapshots", [], |row| row.get(0))?;
        Past::at(call, writing, oldest.unwrap_or(call.workspace.revision()))
    }

    pub fn at(call: &Call, writing: &mut Writing, revision: Revision) -> Result<Past> {
        let (workspace, history, git) = (&call.workspace, call.workspace.part::<History>()?, Git::of(call));
        history.snapshot(workspace, writing, git.as_ref(), Effort::Quick)?;
        let (now, horizon) = (workspace.revision(), history.store().horizon()?);
        if revision > now || revision == Revision(0) {
            return Err(Error::not_found(format!("there is no {revision}: the revisions run from r1 to {now}.")));
        }
        let too_old = || {
            Error::not_found(format!(
                "{revision} is no longer kept, as history lasts {KEPT_DAYS} days within its quota. \
                 `revert` with no id lists what is."
            ))
        };
        let nearest = |side: &str| {
            let query = format!("SELECT revision, time, head FROM snapshots WHERE {side} LIMIT 1");
            let read = |row: &rusqlite::Row| Ok((row.get::<_, Revision>(0)?, row.get::<_, i64>(1)?, row.get(2)?));
            history.store().rows(&query, [revision], read).map(|mut rows| rows.pop())
        };
        let below = nearest("revision <= ? ORDER BY revision DESC")?;
        let above = nearest("revision >= ? ORDER BY revision")?.filter(|_| revision >= horizon).ok_or_else(too_old)?;
        let (floor, ceiling) = (below.as_ref().map(|below| below.0), above.0);
        let time = below.as_ref().map_or(0, |below| below.1 as u64);

        let mut changes = workspace.changes_since(floor.unwrap_or(revision));
        if changes.is_none() && ceiling != revision {
            return Err(too_old());
        }
        let earlier =
            changes.iter_mut().flat_map(|changes| changes.extract_if(.., |change| change.revision <= revision));
        let changed_earlier = earlier.flat_map(|change| change.files).map(|(path, _)| path).collect();
        let mut changed_later = BTreeMap::<_, Option<ChangeKind>>::new();
        let later = changes.iter().flatten().take_while(|change| change.revision <= ceiling);
        for (path, kind) in later.flat_map(|change| &change.files) {
            let first = changed_later.entry(path.clone()).or_default();
            *first = first.or((*kind != ChangeKind::Buffer).then_some(*kind));
        }
        Ok(Past {
            name: revision.to_string(),
            revision,
            is_checkpoint: false,
            time,
            head: below.unwrap_or(above).2,
            changes,
            history,
            git,
            floor,
            ceiling,
            changed_earlier,
            changed_later,
        })
    }

    /// What the agent saw at a path. The outer None means that it is not known.
    pub fn node(&self, path: &WorkPath) -> Option<Option<Node>> {
        self.load(path, self.version(path).ok()?.visible()).ok()
    }

    /// Who has changed a path since, in order.
    pub fn authors_of(&self, path: &WorkPath) -> Vec<Author> {
        authors_by_path(self.changes.iter().flatten(), |changed| changed == path).remove(path).unwrap_or_default()
    }

    pub fn version(&self, path: &WorkPath) -> Result<Version> {
        let at = |snapshot| self.history.store().version(path, snapshot).map(|(_, version)| version);
        match (self.changed_later.get(path), self.floor.filter(|_| !self.changed_earlier.contains(path))) {
            (None, _) => at(self.ceiling),
            (_, Some(floor)) => at(floor),
            (Some(None), _) => Ok(Version { unsaved: None, ..at(self.ceiling)? }),
            (Some(Some(ChangeKind::Created)), _) => Ok(Version::of(Content::Absent)),
            (Some(Some(ChangeKind::Unignored)), _) => Ok(Version::of(Content::Ignored)),
            (Some(Some(_)), _) => Ok(Version::of(Content::NotKept)),
        }
    }

    pub fn load(&self, path: &WorkPath, content: &Content) -> Result<Option<Node>> {
        self.history.store().load(self.git.as_ref(), path, content)
    }

    /// Every path that may differ now.
    pub fn changed_paths(&self) -> Result<BTreeSet<WorkPath>> {
        let query = "SELECT path FROM versions INDEXED BY versions_by_revision WHERE revision > ?";
        let since_ceiling = self.history.store().rows(query, [self.ceiling], |row| path_at(row, 0))?;
        Ok(since_ceiling.into_iter().chain(self.changed_later.keys().cloned()).collect())
    }
}

/// Who made `changes` to each wanted path. A change of ignore rules alone has no author here.
pub fn authors_by_path<'a>(
    changes: impl IntoIterator<Item = &'a Change>,
    is_wanted: impl Fn(&WorkPath) -> bool,
) -> BTreeMap<WorkPath, Vec<Author>> {
    let mut authors = BTreeMap::<WorkPath, Vec<Author>>::new();
    for change in changes {
        let written =
            change.files.iter().filter(|(_, kind)| !matches!(kind, ChangeKind::Ignored | ChangeKind::Unignored));
        for (path, _) in written.filter(|(path, _)| is_wanted(path)) {
            let known = authors.entry(path.clone()).or_default();
            if !known.contains(&change.author) {
                known.push(change.author.clone());
            }
        }
    }
    authors
}
