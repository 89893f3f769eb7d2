//! The commits that touched a file, and what each changed.

use super::{Git, ObjectId, TreeEntry};
use crate::{Result, WorkPath};

/// Blob ids in place of patches, so no diff driver has anything to do.
const RAW: &[&str] = &["--raw", "-z", "--no-abbrev", "--no-renames", "--no-ext-diff", "--no-textconv"];

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: ObjectId,
    /// None for the first commit, and where a shallow clone ends.
    pub parent: Option<ObjectId>,
    pub author: String,
    /// `2026-01-31`.
    pub date: String,
    pub subject: String,
    pub change: FileChange,
}

#[derive(Clone, Debug)]
pub struct FileChange {
    pub path: WorkPath,
    /// The blobs; None where there is no regular file.
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

impl Git {
    /// From `start` back, each before its parents, without merges.
    pub fn log(&self, start: ObjectId, path: &WorkPath, limit: usize) -> Result<Vec<Commit>> {
        let (start, path, limit) = (start.to_string(), self.repository_path(path), format!("--max-count={limit}"));
        let format = "--format=%x01%H%x00%P%x00%aN%x00%as%x00%s";
        let options =
            ["--root", "--no-merges", "--date-order", "--encoding=UTF-8", format, &limit, &start, "--", &path];
        let listing = self.run(&[&["log"], RAW, &options].concat(), &[])?;
        let commit = |record: &str| {
            let fields: Vec<&str> = record.split('\0').collect();
            let [id, parent, author, date, subject, raw, path, ..] = fields[..] else { return None };
            let [author, date, subject] = [author, date, subject].map(str::to_owned);
            let (id, parent) = (ObjectId::parse(id)?, ObjectId::parse(parent));
            Some(Commit { id, parent, author, date, subject, change: self.file_change(raw, path)? })
        };
        Ok(format!("\0{}", String::from_utf8_lossy(&listing)).split("\0\x01").filter_map(commit).collect())
    }

    pub fn changes_between(&self, old: ObjectId, new: ObjectId) -> Result<Vec<FileChange>> {
        let listing = self.run(&[&["diff-tree", "-r"], RAW, &[&old.to_string(), &new.to_string()]].concat(), &[])?;
        let listing = String::from_utf8_lossy(&listing);
        let fields: Vec<&str> = listing.split('\0').collect();
        Ok(fields.chunks_exact(2).filter_map(|record| self.file_change(record[0], record[1])).collect())
    }

    pub fn is_shallow(&self) -> Result<bool> {
        Ok(self.ask(&["rev-parse", "--is-shallow-repository"])?.is_some_and(|answer| answer == "true"))
    }

    /// `raw` is `:OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS`.
    fn file_change(&self, raw: &str, path: &str) -> Option<FileChange> {
        let fields: Vec<&str> = raw.trim_start_matches(['\n', ':']).split(' ').collect();
        let blob = |mode: usize| {
            TreeEntry::parse(fields.get(mode)?, fields.get(mode + 2)?)
                .filter(TreeEntry::is_regular_file)
                .map(|file| file.id)
        };
        Some(FileChange { path: self.work_path(path.as_bytes())?, old: blob(0), new: blob(1) })
    }
}
