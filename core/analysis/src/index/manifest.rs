//! A worktree's summaries by path and stamp, so that a restart reads no unchanged file.

use std::io::Write;
use std::path::PathBuf;

use pillion_syntax::pack;
use pillion_workspace::project::Project;
use pillion_workspace::{WorkPath, Workspace};
use rustc_hash::FxHashMap;

use super::Snapshot;
use super::cache::{seal, unseal, version};
use super::file::Record;

/// Empty when there is none, or it is damaged or was made under other settings.
pub(super) fn load(workspace: &Workspace, project: &Project) -> FxHashMap<WorkPath, Record> {
    let stored =
        std::fs::read(file(workspace)).ok().and_then(|bytes| unseal::<(String, Vec<(WorkPath, Record)>)>(&bytes));
    let records =
        stored.filter(|(stored, _)| *stored == settings(project)).into_iter().flat_map(|(_, records)| records);
    records.filter(|(path, record)| record.has_loaded_grammar == pack::reads(path.as_str())).collect()
}

pub(super) fn save(workspace: &Workspace, project: &Project, snapshot: &Snapshot) {
    let records = snapshot.entries().map(|file| (&file.path, file.record()));
    let records: Vec<_> = records.filter(|(_, record)| record.stamp.is_some()).collect();
    let write = || -> std::io::Result<()> {
        let mut temporary = tempfile::NamedTempFile::new_in(workspace.state_folder())?;
        temporary.write_all(&seal(&(settings(project), &records)))?;
        Ok(temporary.persist(file(workspace)).map(drop)?)
    };
    if let Err(error) = write() {
        tracing::warn!("the index's manifest was not saved: {error}");
    }
}

/// The format is in the name, so that no release overwrites a later one's.
fn file(workspace: &Workspace) -> PathBuf {
    workspace.state_folder().join("index-3.bin")
}

fn settings(project: &Project) -> String {
    format!("{} {}", version(), project.memory.max_file_bytes)
}
