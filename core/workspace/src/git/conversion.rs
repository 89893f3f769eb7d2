//! Tells whether git would store a file as a given blob, once its line endings, encoding and filter have had their say.
//!
//! No filter is run, since the repository names it. What LFS would store is worked out here.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use gix::attrs::StateRef;
use gix::error::ResultExt;
use gix::filter::plumbing::pipeline::CrlfRoundTripCheck;
use gix::filter::plumbing::pipeline::convert::ToGitOutcome;
use gix::worktree::stack::state::attributes::Source;
use sha2::{Digest, Sha256};

use super::{Git, ObjectId};
use crate::WorkPath;
use crate::disk::MAX_FILE_BYTES;

const LFS_HEADER: &str = "version https://git-lfs.github.com/spec/v1\n";
const MAX_LFS_POINTER_BYTES: u64 = 1024;

pub(super) struct Converter<'a> {
    git: &'a Git,
    library: &'a gix::Repository,
    index: gix::worktree::Index,
    attributes: gix::worktree::Stack,
    pipeline: gix::filter::plumbing::Pipeline,
    /// The names of the filters that have a program.
    filters: Vec<gix::bstr::BString>,
}

/// What LFS stores in place of a file.
pub(super) struct Pointer {
    pub size: u64,
    pub digest: String,
}

impl<'a> Converter<'a> {
    pub fn new(git: &'a Git, library: &'a gix::Repository) -> gix::Result<Converter<'a>> {
        let index = library.index_or_empty()?;
        let attributes = library.attributes_only(&index, Source::WorktreeThenIdMapping)?.detach();
        let mut options = gix::filter::Pipeline::options(library)?;
        options.crlf_roundtrip_check = CrlfRoundTripCheck::Skip;
        let drivers = std::mem::take(&mut options.drivers).into_iter();
        let filters = drivers.filter(|it| it.clean.is_some() || it.process.is_some()).map(|it| it.name).collect();
        let pipeline = gix::filter::plumbing::Pipeline::new(Default::default(), library.object_hash(), options);
        Ok(Converter { git, library, index, attributes, pipeline, filters })
    }

    pub fn is_filtered(&mut self, path: &WorkPath) -> gix::Result<bool> {
        let mut found = self.attributes.selected_attribute_matches(["filter"]);
        let spelled = self.git.repository_path(path);
        self.attributes
            .at_path(Path::new(&spelled), None, &self.library.objects)
            .or_error()?
            .matching_attributes(&mut found);
        let is_known =
            |state| matches!(state, StateRef::Value(name) if self.filters.iter().any(|it| it == name.as_bstr()));
        Ok(found.iter_selected().any(|found| is_known(found.assignment.state)))
    }

    /// Whether git would store the file's CRLF as LF.
    pub fn drops_carriage_returns(&mut self, path: &WorkPath) -> bool {
        self.convert(path, &b"a\r\n"[..]).is_ok_and(|stored| stored.as_deref() == Some(b"a\n"))
    }

    /// What git would store, filters aside. None, with nothing read, when it converts nothing at this path.
    pub fn convert(&mut self, path: &WorkPath, source: impl Read) -> gix::Result<Option<Vec<u8>>> {
        let (spelled, library, index) = (self.git.repository_path(path), self.library, &self.index);
        let mut staged = |bytes: &mut Vec<u8>| {
            let Some(entry) = index.entry_by_path(spelled.as_str().into()) else { return Ok(None) };
            Ok(library.try_find_object(entry.id)?.map(|mut blob| std::mem::swap(bytes, &mut blob.data)))
        };
        let place = self.attributes.at_path(Path::new(&spelled), None, &library.objects).or_error()?;
        let mut attributes = |_: &_, found: &mut _| _ = place.matching_attributes(found);
        Ok(match self.pipeline.convert_to_git(source, Path::new(&spelled), &mut attributes, &mut staged)? {
            ToGitOutcome::Buffer(stored) => Some(stored.to_vec()),
            ToGitOutcome::Unchanged(_) | ToGitOutcome::Process(_) => None,
        })
    }
}

impl Git {
    pub(super) fn lfs_pointer(&self, blob: ObjectId) -> Option<Pointer> {
        self.blob_size(blob).filter(|size| *size <= MAX_LFS_POINTER_BYTES)?;
        let text = String::from_utf8(self.blob(blob).ok()?).ok()?;
        let field = |start| text.strip_prefix(LFS_HEADER)?.lines().find_map(|line| line.strip_prefix(start));
        Some(Pointer { size: field("size ")?.parse().ok()?, digest: field("oid sha256:")?.to_owned() })
    }
}

/// As a [`Pointer`] spells it.
pub(super) fn lfs_digest(file: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut buffer) = (File::open(file)?, Sha256::new(), vec![0; 64 << 10]);
    while let length @ 1.. = file.read(&mut buffer)? {
        hasher.update(&buffer[..length]);
    }
    Ok(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
}

pub(super) fn has_crlf(file: &Path) -> bool {
    let mut bytes = Vec::new();
    let read = File::open(file).and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes));
    read.is_ok() && memchr::memmem::find(&bytes, b"\r\n").is_some()
}
