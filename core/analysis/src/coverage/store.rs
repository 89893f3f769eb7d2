//! The file that holds a repository's record, for all its worktrees. An exported record has the same form.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use parking_lot::Mutex;
use pillion_os::FileStamp;
use pillion_protocol::places::open_lock;
use pillion_workspace::git::Git;
use pillion_workspace::{Digest, Error, Result, Root};

use super::Record;

/// Then come the format's number, a newline, the BLAKE3 hash of the rest, and the record in postcard under zlib.
const MAGIC: &[u8] = b"pillion coverage ";
const FORMAT: &[u8] = b"1\n";
const MAX_BYTES: u64 = 1 << 30;

pub struct Store {
    file: PathBuf,
    loaded: Mutex<Option<(FileStamp, Arc<Record>)>>,
}

impl Store {
    pub fn of(shared_state: &Path, root: &Root, git: Option<Git>) -> Store {
        let project = git.and_then(|git| git.project_identity()).unwrap_or_else(|| root.as_path().to_owned());
        let name = &Digest::of(project.as_os_str().as_encoded_bytes()).to_string()[..16];
        Store { file: shared_state.join("coverage").join(name), loaded: Mutex::default() }
    }

    /// An empty one where there is none.
    pub fn load(&self) -> Result<Arc<Record>> {
        let Ok(stamp) = self.file.metadata().map(|it| FileStamp::of(&it)) else { return Ok(Arc::default()) };
        let mut loaded = self.loaded.lock();
        if let Some((_, record)) = loaded.as_ref().filter(|(known, _)| *known == stamp) {
            return Ok(record.clone());
        }
        let advised =
            |error: Error| Error { message: format!("{error} `pillion record --clear` deletes it."), ..error };
        Ok(loaded.insert((stamp, Arc::new(Record::read(&self.file).map_err(advised)?))).1.clone())
    }

    /// Other worktrees' daemons wait meanwhile.
    pub fn update(&self, change: impl FnOnce(&mut Record) -> Result<()>) -> Result<()> {
        let failed = |cause| Error::io("store the record of coverage", cause);
        self.file.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
        let lock = open_lock(&self.file.with_extension("lock")).map_err(failed)?;
        lock.lock().map_err(failed)?;
        let mut record = Record::clone(&*self.load()?);
        change(&mut record)?;
        record.write(&self.file).map_err(failed)?;
        *self.loaded.lock() = Some((FileStamp::of(&self.file.metadata().map_err(failed)?), Arc::new(record)));
        Ok(())
    }

    pub fn clear(&self) -> Result<()> {
        let removed = if self.file.exists() { fs::remove_file(&self.file) } else { Ok(()) };
        removed.map_err(|cause| Error::io("delete the record of coverage", cause))
    }
}

impl Record {
    pub fn read(file: &Path) -> Result<Record> {
        let refused = |why: &str| Error::refused(format!("{} {why}.", file.display()));
        let failed = |cause| Error::io(format!("read {}", file.display()), cause);
        let (mut reader, mut magic, mut bytes) = (fs::File::open(file).map_err(failed)?, Vec::new(), Vec::new());
        (&mut reader).take(MAGIC.len() as u64).read_to_end(&mut magic).map_err(failed)?;
        if magic != MAGIC {
            return Err(refused("is no record of Pillion's. `pillion record --export FILE` writes one"));
        }
        reader.take(MAX_BYTES).read_to_end(&mut bytes).map_err(failed)?;
        let later = || refused("has the format of a later release. Upgrade Pillion");
        let rest =
            bytes.strip_prefix(FORMAT).or(Some(&[][..]).filter(|_| bytes.len() < FORMAT.len())).ok_or_else(later)?;
        let damaged = || refused("is damaged or cut short. Record or export it again");
        let (_, packed) =
            rest.split_at_checked(32).filter(|(sum, rest)| *sum == Digest::of(rest).0).ok_or_else(damaged)?;
        let mut plain = Vec::new();
        ZlibDecoder::new(packed).take(MAX_BYTES).read_to_end(&mut plain).map_err(|_| damaged())?;
        postcard::from_bytes(&plain).map_err(|_| damaged())
    }

    /// Whole or not at all.
    pub fn write(&self, file: &Path) -> io::Result<()> {
        let mut encoder = ZlibEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&postcard::to_stdvec(self).map_err(io::Error::other)?)?;
        let (packed, file) = (encoder.finish()?, std::path::absolute(file)?);
        let mut staged = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(&file))?;
        staged.write_all(&[MAGIC, FORMAT, &Digest::of(&packed).0, &packed].concat())?;
        staged.persist(file).map(drop).map_err(|failure| failure.error)
    }
}
