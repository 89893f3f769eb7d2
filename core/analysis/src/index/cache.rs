//! Facts by content digest, in a store that all worktrees share. Whatever it lacks is parsed again.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Weak};

use parking_lot::Mutex;
use pillion_syntax::{FACTS_VERSION, FileFacts, Language, Outline, is_test_path, pack};
use pillion_workspace::store::{self, Durability};
use pillion_workspace::{Digest, ErrorKind, Result, WorkPath, Workspace};
use rusqlite::{Connection, OptionalExtension, params};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::file::{Summary, hash_name};

const MIGRATIONS: &[&str] =
    &["CREATE TABLE facts (key BLOB NOT NULL UNIQUE, summary BLOB NOT NULL, facts BLOB NOT NULL);"];

/// Raise it when a [`Summary`] changes.
const SUMMARY_VERSION: u32 = 4;
const MAX_STORE_BYTES: i64 = 512 << 20;

/// In encoded bytes, which take about four times as much memory when decoded.
const MAX_DECODED_BYTES: usize = 12 << 20;
const CHECKSUM_BYTES: usize = 8;

pub(super) struct FactCache {
    workspace: Weak<Workspace>,
    file: PathBuf,
    /// None when the store cannot be used.
    store: Mutex<Option<Connection>>,
    decoded: Mutex<Decoded>,
}

pub(super) struct Row {
    key: Digest,
    summary: Vec<u8>,
    facts: Vec<u8>,
}

#[derive(Default)]
struct Decoded {
    /// Of each file only the version that was asked for last, with its size.
    facts: FxHashMap<WorkPath, (Arc<FileFacts>, usize)>,
    order: VecDeque<WorkPath>,
    bytes: usize,
}

impl FactCache {
    /// Also says why nothing can be stored, if so.
    pub fn open(workspace: &Arc<Workspace>) -> (FactCache, Option<String>) {
        let file = workspace.shared_state_folder().join("facts.db");
        let store = connect(&file).or_else(|error| match error.kind {
            ErrorKind::Storage => rebuild(&file),
            _ => Err(error),
        });
        let problem = store.as_ref().err().map(ToString::to_string);
        let (workspace, store) = (Arc::downgrade(workspace), Mutex::new(store.ok()));
        (FactCache { workspace, file, store, decoded: Mutex::default() }, problem)
    }

    pub fn summary(&self, path: &WorkPath, digest: Digest) -> Option<Summary> {
        unseal(&self.get("SELECT summary FROM facts WHERE key = ?", key(path, digest))?)
    }

    /// The outline comes first in the encoding of the facts.
    pub fn outline(&self, path: &WorkPath, digest: Digest) -> Option<Outline> {
        unseal(&self.encoded_facts(path, digest)?)
    }

    pub fn facts(&self, path: &WorkPath, digest: Digest) -> Arc<FileFacts> {
        let stored = self.encoded_facts(path, digest).and_then(|bytes| Some((unseal(&bytes)?, bytes.len())));
        let (facts, size) = stored.or_else(|| self.parse_again(path)).unwrap_or_default();
        let facts = Arc::new(facts);
        self.decoded.lock().keep(path, facts.clone(), size);
        facts
    }

    pub fn put(&self, rows: &[Row]) {
        if rows.is_empty() {
            return;
        }
        self.with_store(|store| {
            let transaction = store.transaction()?;
            let mut put = transaction.prepare_cached("REPLACE INTO facts VALUES (?, ?, ?)")?;
            for row in rows {
                put.execute(params![row.key.0, row.summary, row.facts])?;
            }
            drop(put);
            transaction.commit()
        });
    }

    /// Drops the oldest rows of a store that is over its limit. New rows reuse their pages.
    pub fn trim(&self) {
        self.with_store(|store| trim(store, MAX_STORE_BYTES));
    }

    fn encoded_facts(&self, path: &WorkPath, digest: Digest) -> Option<Vec<u8>> {
        self.get("SELECT facts FROM facts WHERE key = ?", key(path, digest))
    }

    fn parse_again(&self, path: &WorkPath) -> Option<(FileFacts, usize)> {
        let document = self.workspace.upgrade()?.try_read(path).ok()?;
        let facts = pillion_syntax::analyze(path.as_str(), &document.text);
        let row = Row::new(path, document.text.digest(), &Summary::of(path, &document.text, &facts), &facts);
        let size = row.size();
        if !document.is_unsaved() {
            self.put(&[row]);
        }
        Some((facts, size))
    }

    fn get(&self, query: &str, key: Digest) -> Option<Vec<u8>> {
        self.with_store(|store| store.prepare_cached(query)?.query_row([key.0], |row| row.get(0)).optional())?
    }

    fn with_store<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        let mut store = self.store.lock();
        let error = match work(store.as_mut()?) {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        tracing::warn!("the index's store failed: {error}");
        if store::is_damage(&error) {
            *store = None;
            *store = rebuild(&self.file).ok();
        }
        None
    }
}

impl Decoded {
    fn keep(&mut self, path: &WorkPath, facts: Arc<FileFacts>, size: usize) {
        self.bytes += size;
        match self.facts.insert(path.clone(), (facts, size)) {
            Some((_, replaced)) => self.bytes -= replaced,
            None => self.order.push_back(path.clone()),
        }
        while self.bytes > MAX_DECODED_BYTES
            && let Some(oldest) = self.order.pop_front()
        {
            self.bytes -= self.facts.remove(&oldest).map_or(0, |(_, size)| size);
        }
    }
}

impl Row {
    pub fn new(path: &WorkPath, digest: Digest, summary: &Summary, facts: &FileFacts) -> Row {
        Row { key: key(path, digest), summary: seal(summary), facts: seal(facts) }
    }

    pub fn size(&self) -> usize {
        self.summary.len() + self.facts.len()
    }
}

/// Differs between builds whose stored facts, summaries or hashes of names could differ.
pub(super) fn version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        format!("{} {FACTS_VERSION} {SUMMARY_VERSION} {}", pillion_protocol::VERSION, hash_name("a sample name"))
    });
    &VERSION
}

/// Encodes a value behind a checksum, since damaged facts could decode and then point anywhere.
pub(super) fn seal(value: &impl Serialize) -> Vec<u8> {
    let mut bytes = postcard::to_extend(value, vec![0; CHECKSUM_BYTES]).unwrap_or_else(|_| vec![0; CHECKSUM_BYTES]);
    let checksum = Digest::of(&bytes[CHECKSUM_BYTES..]);
    bytes[..CHECKSUM_BYTES].copy_from_slice(&checksum.0[..CHECKSUM_BYTES]);
    bytes
}

pub(super) fn unseal<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (checksum, encoded) = bytes.split_at_checked(CHECKSUM_BYTES)?;
    Digest::of(encoded).0.starts_with(checksum).then(|| postcard::from_bytes(encoded).ok())?
}

/// Covers all that facts depend on.
fn key(path: &WorkPath, digest: Digest) -> Digest {
    let guessed = pack::reads(path.as_str()).then(|| pack::language_for(path.as_str())).flatten();
    let script = Language::may_be_script(path.as_str()).then_some("script");
    let language =
        Language::of_path(path.as_str()).map(|language| language.name).or(guessed).or(script).unwrap_or_default();
    Digest::of(format!("{} {language} {} {digest}", version(), is_test_path(path.as_str())).as_bytes())
}

fn connect(file: &Path) -> Result<Connection> {
    if let Some(folder) = file.parent() {
        pillion_os::create_private_folder(folder)
            .map_err(|cause| pillion_workspace::Error::io(format_args!("create {}", folder.display()), cause))?;
    }
    store::open(file, MIGRATIONS, Durability::Process)
}

fn rebuild(file: &Path) -> Result<Connection> {
    for extension in ["db", "db-wal", "db-shm"] {
        let _ = std::fs::remove_file(file.with_extension(extension));
    }
    connect(file)
}

fn trim(store: &Connection, limit: i64) -> rusqlite::Result<()> {
    const USED: &str = "SELECT (page_count - freelist_count) * page_size
        FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    const DROP: &str = "DELETE FROM facts WHERE rowid IN (SELECT rowid FROM facts ORDER BY rowid LIMIT 256)";
    while store.query_row(USED, [], |row| row.get::<_, i64>(0))? > limit && store.execute(DROP, [])? > 0 {}
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_store_drops_its_oldest_rows() {
        let folder = tempfile::tempdir().unwrap();
        let store = connect(&folder.path().join("facts.db")).unwrap();
        for key in 0..1000 {
            store.execute("INSERT INTO facts VALUES (?, x'', zeroblob(1000))", [key]).unwrap();
        }
        trim(&store, 700_000).unwrap();
        let kept = store.query_row("SELECT min(key), max(key) FROM facts", [], |row| Ok((row.get(0)?, row.get(1)?)));
        assert_eq!(kept.unwrap(), (512, 999));
    }

    #[test]
    fn the_earlier_versions_of_a_file_are_not_kept_decoded() {
        let (mut decoded, path, first) =
            (Decoded::default(), WorkPath::new("a.py").unwrap(), Arc::<FileFacts>::default());
        decoded.keep(&path, first.clone(), 10);
        decoded.keep(&path, Arc::default(), 20);
        assert_eq!((Arc::strong_count(&first), decoded.bytes), (1, 20));
    }

    #[test]
    fn a_flipped_bit_is_noticed() {
        let mut bytes = seal(&"facts");
        assert_eq!(unseal::<String>(&bytes).as_deref(), Some("facts"));
        *bytes.last_mut().unwrap() ^= 1;
        assert_eq!(unseal::<String>(&bytes), None);
    }
}
