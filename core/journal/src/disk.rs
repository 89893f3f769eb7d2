//! Puts a transaction's files on the disk, and finds out how far an interrupted one got.
//!
//! Every new content is first written beside its file, so a full disk shows before anything has changed.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use pillion_os as os;
use pillion_workspace::content::FileContent;
use pillion_workspace::file_state::FileState;
use pillion_workspace::files::STAGING_PREFIX;
use pillion_workspace::{Error, Result, WorkPath, Workspace};

use crate::fault::Faults;
use crate::history::Record;

pub struct Disk<'a> {
    pub workspace: &'a Workspace,
    pub transaction: i64,
    pub faults: &'a Faults,
}

/// What a record's file holds now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Found {
    Before,
    After,
    /// Part of each, from an overwrite that was cut short.
    Torn,
    /// Someone else's change.
    Foreign,
}

#[derive(Clone, Copy)]
enum Method {
    Remove,
    Rename,
    /// For a file that a rename would part from its other names, its owner or its attributes.
    Overwrite,
}

impl Disk<'_> {
    /// After an error, call [`Disk::take_back`].
    pub fn write(&self, records: &[Record]) -> Result<()> {
        let failed = |record: &Record, cause| Error::io(format_args!("write {}", record.path), cause);
        let stage = |(index, record)| self.stage(index, record).map_err(|cause| failed(record, cause));
        let methods = records.iter().enumerate().map(stage).collect::<Result<Vec<_>>>()?;
        let mut staged: Vec<_> = records.iter().zip(methods).enumerate().collect();
        // A file may take the place of a folder, or a folder that of a file.
        staged.sort_by_key(|(_, (record, _))| record.after.is_some());
        for (index, (record, method)) in staged {
            self.faults.step().map_err(|cause| failed(record, cause))?;
            if !self.holds(&record.path, &record.before) {
                return Err(Error::stale(format!("{} changed while it was being written. Call again.", record.path)));
            }
            self.swap(index, record, method).map_err(|cause| failed(record, cause))?;
        }
        self.sync_folders(records);
        Ok(())
    }

    pub fn find(&self, record: &Record) -> Found {
        let Some(node) = self.read(&record.path) else { return Found::Foreign };
        let was_overwriting = || fs::read(self.marker()).is_ok_and(|path| path == record.path.as_str().as_bytes());
        match (&node, &record.before, &record.after) {
            _ if node == record.before && (node != record.after || mode_of(&node) == mode_of(&record.before)) => {
                Found::Before
            }
            _ if node == record.after => Found::After,
            (Some(node), Some(before), Some(after)) if was_overwriting() && is_mix_of(node, before, after) => {
                Found::Torn
            }
            _ => Found::Foreign,
        }
    }

    /// Puts back every file that the transaction changed and nobody else has since.
    pub fn take_back(&self, records: &[Record]) -> Result<()> {
        self.force(&records.iter().map(Record::inverse).collect::<Vec<_>>())
    }

    /// Writes every file that is not yet written, unless someone else has changed it.
    pub fn force(&self, records: &[Record]) -> Result<()> {
        for (index, record) in records.iter().enumerate() {
            self.staging_files(index, &record.path).for_each(|file| _ = fs::remove_file(file));
        }
        // A torn file goes first, while the marker still names it; then removals, which free space.
        let mut pending: Vec<_> = records.iter().map(|record| (record, self.find(record))).enumerate().collect();
        pending.retain(|(_, (_, found))| matches!(found, Found::Before | Found::Torn));
        pending.sort_by_key(|(_, (record, found))| (*found != Found::Torn, record.after.is_some()));
        let mut outcome = Ok(());
        for (index, (record, _)) in pending.into_iter().filter(|(_, (record, _))| self.make_way(record)) {
            if let Err(cause) = self.stage(index, record).and_then(|method| self.swap(index, record, method)) {
                self.staging_files(index, &record.path).for_each(|file| _ = fs::remove_file(file));
                outcome = outcome.and(Err(Error::io(format_args!("restore {}", record.path), cause)));
            }
        }
        self.sync_folders(records);
        outcome
    }

    fn stage(&self, index: usize, record: &Record) -> io::Result<Method> {
        self.faults.step()?;
        let Some(node) = &record.after else { return Ok(Method::Remove) };
        let file = self.workspace.root.join(&record.path);
        let staging = self.staging_files(index, &record.path).next().ok_or(io::ErrorKind::NotFound)?;
        if let FileContent::Link(target) = node {
            return os::create_symlink(target, &staging).map(|()| Method::Rename);
        }
        let old = fs::symlink_metadata(&file).ok().filter(|old| old.is_file() && self.is_confined(&record.path));
        let mut staged = match File::create_new(&staging) {
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied && old.is_some() => {
                return Ok(Method::Overwrite);
            }
            staged => staged?,
        };
        let mode = node.mode().or(old.as_ref().map(os::file_mode));
        // Some file systems have no modes. It is set first so that a private file is never readable by others.
        let set_mode = || mode.map(|mode| os::set_file_mode(&staging, mode));
        set_mode();
        staged.write_all(&node.bytes())?;
        // Writing clears the set-user-ID bit.
        set_mode();
        staged.sync_all()?;
        let replacement = staged.metadata()?;
        let can_rename = old.is_none_or(|old| os::keeps_identity(&file, &old, &replacement));
        Ok(if can_rename { Method::Rename } else { Method::Overwrite })
    }

    fn swap(&self, index: usize, record: &Record, method: Method) -> io::Result<()> {
        if !self.make_way(record) {
            return Err(io::Error::other(match self.workspace.root.other_spelling(&record.path) {
                Some(other) => format!("this file system cannot hold it beside {other}"),
                None => "a folder on its path is now a link".to_owned(),
            }));
        }
        let file = self.workspace.root.join(&record.path);
        let staged = self.staging_files(index, &record.path).find(|staged| staged.symlink_metadata().is_ok());
        match (method, &record.after) {
            (Method::Remove, _) | (_, None) => fs::remove_file(file),
            (Method::Rename, _) => {
                remove_empty_folders(&file)?;
                fs::create_dir_all(file.parent().unwrap_or(&file))?;
                fs::rename(staged.ok_or(io::ErrorKind::NotFound)?, file)
            }
            (Method::Overwrite, Some(node)) => {
                let _ = staged.map(fs::remove_file);
                self.overwrite(&record.path, &file, node)
            }
        }
    }

    fn overwrite(&self, path: &WorkPath, file: &Path, node: &FileContent) -> io::Result<()> {
        let mut opened = File::options().write(true).open(file)?;
        if fs::read(self.marker()).ok().is_none_or(|marked| marked != path.as_str().as_bytes()) {
            let mut marker = File::create(self.marker())?;
            marker.write_all(path.as_str().as_bytes())?;
            marker.sync_all()?;
        }
        let bytes = node.bytes();
        let (first_half, second_half) = bytes.split_at(bytes.len() / 2);
        opened.write_all(first_half)?;
        self.faults.step()?;
        opened.write_all(second_half)?;
        opened.set_len(bytes.len() as u64)?;
        if let Some(mode) = node.mode().filter(|mode| opened.metadata().is_ok_and(|now| os::file_mode(&now) != *mode)) {
            os::set_file_mode(file, mode)?;
        }
        opened.sync_all()?;
        fs::remove_file(self.marker())
    }

    /// Removes the folders that go with removed files, and makes the changes to the others durable.
    fn sync_folders(&self, records: &[Record]) {
        let (mut emptied, mut changed) = (BTreeSet::new(), BTreeSet::new());
        for record in records.iter().filter(|record| self.is_confined(&record.path)) {
            for folder in record.path.and_above().skip(1) {
                let is_own = record.folder.as_ref().is_some_and(|outermost| folder.is_within(outermost));
                if is_own && record.after.is_none() && !folder.is_root() {
                    emptied.insert(folder.clone());
                }
                changed.insert(folder);
                if !is_own {
                    break;
                }
            }
        }
        for folder in emptied.iter().rev() {
            let _ = fs::remove_dir(self.workspace.root.join(folder));
        }
        for folder in changed {
            let _ = os::sync_folder(&self.workspace.root.join(&folder));
        }
    }

    fn holds(&self, path: &WorkPath, node: &Option<FileContent>) -> bool {
        self.read(path).is_some_and(|found| found == *node)
    }

    fn read(&self, path: &WorkPath) -> Option<Option<FileContent>> {
        FileState::read_displaced(self.workspace, path).ok().map(|seen| seen.disk)
    }

    /// Whether its path means itself. An emptied folder goes if the path spells it otherwise.
    fn make_way(&self, record: &Record) -> bool {
        let root = &self.workspace.root;
        if let Some(other) = record.after.as_ref().and_then(|_| root.other_spelling(&record.path)) {
            let _ = remove_empty_folders(&root.join(&other));
        }
        self.is_confined(&record.path)
    }

    fn is_confined(&self, path: &WorkPath) -> bool {
        !self.workspace.root.is_diverted(path)
    }

    /// Where a new content can wait: in each folder around its file that exists, the nearest first.
    fn staging_files(&self, index: usize, path: &WorkPath) -> impl Iterator<Item = PathBuf> {
        let (root, name) = (&self.workspace.root, format!("{STAGING_PREFIX}{}-{index}.tmp", self.transaction));
        let files = path.and_above().skip(1).filter_map(move |folder| folder.join(&name));
        let has_folder = |file: &WorkPath| root.join(file).parent().is_some_and(Path::is_dir) && self.is_confined(file);
        files.filter(has_folder).map(|file| root.join(&file))
    }

    /// Names the file that is being overwritten.
    fn marker(&self) -> PathBuf {
        self.workspace.state_folder().join("overwriting")
    }
}

/// Fails if a folder is at `path` and holds anything else.
fn remove_empty_folders(path: &Path) -> io::Result<()> {
    if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
        fs::read_dir(path)?.try_for_each(|entry| remove_empty_folders(&entry?.path()))?;
        fs::remove_dir(path)?;
    }
    Ok(())
}

fn mode_of(node: &Option<FileContent>) -> Option<u32> {
    node.as_ref().and_then(FileContent::mode)
}

/// After a power cut, a part that was never written reads as zeros.
fn is_mix_of(node: &FileContent, one: &FileContent, other: &FileContent) -> bool {
    let [bytes, one, other] = [node, one, other].map(FileContent::bytes);
    let is_from_either = |(at, byte): (usize, &u8)| *byte == 0 || [one.get(at), other.get(at)].contains(&Some(byte));
    bytes.len() >= one.len().min(other.len()) && bytes.iter().enumerate().all(is_from_either)
}
