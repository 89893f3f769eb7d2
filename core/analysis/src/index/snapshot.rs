//! The index at one revision. The next one shares all but the files that changed.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use pillion_syntax::{Declaration, Kind};
use pillion_workspace::WorkPath;

use super::file::{IndexedFile, hash_name};

/// Changed files are searched one by one until there are this many.
const MAX_RECENT: usize = 64;

#[derive(Clone, Default)]
pub struct Snapshot {
    base: Arc<Base>,
    /// What changed since the base was made, in order of path. None for a file that is gone.
    recent: Vec<(WorkPath, Option<Arc<IndexedFile>>)>,
    /// The base's files that `recent` replaces, in order.
    replaced: Vec<u32>,
}

/// Names a file within one snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

#[derive(Default)]
struct Base {
    /// In order of path.
    files: Vec<Arc<IndexedFile>>,
    declared: OnceLock<Postings>,
    mentioned: OnceLock<Postings>,
    /// The positions of the files that were not wholly parsed.
    skipped: OnceLock<Vec<u32>>,
}

struct Postings {
    /// Of a name's hash and a file's position, sorted.
    pairs: Vec<u64>,
    /// Where the pairs start that share their first bits. Each far step of a search would miss the processor's cache.
    buckets: Vec<u32>,
    /// What is left of a pair, shifted this far, is its bucket.
    shift: u32,
}

impl Snapshot {
    /// This one with some files replaced, added or, for None, removed.
    pub fn with(&self, changes: impl IntoIterator<Item = (WorkPath, Option<Arc<IndexedFile>>)>) -> Snapshot {
        let recent: BTreeMap<_, _> = self.recent.iter().cloned().chain(changes).collect();
        if recent.len() <= MAX_RECENT && !self.base.files.is_empty() {
            let replaced = recent.keys().filter_map(|path| self.base.position(path.as_str())).collect();
            return Snapshot { base: self.base.clone(), recent: recent.into_iter().collect(), replaced };
        }
        let mut files: Vec<_> =
            self.base.files.iter().filter(|file| !recent.contains_key(&file.path)).cloned().collect();
        files.extend(recent.into_values().flatten());
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Snapshot { base: Arc::new(Base { files, ..Base::default() }), ..Snapshot::default() }
    }

    /// The files that were read, in order of path.
    pub fn files(&self) -> impl Iterator<Item = &IndexedFile> {
        self.ids().into_iter().map(|id| &self[id])
    }

    pub fn file(&self, path: &WorkPath) -> Option<&IndexedFile> {
        self.id_of(path.as_str()).map(|id| &self[id])
    }

    /// In order of path.
    pub fn files_declaring(&self, name: &str) -> Vec<&IndexedFile> {
        let candidates = self.declaring(name).into_iter().map(|id| &self[id]);
        candidates.filter(|file| file.declared_names().any(|declared| declared == name)).collect()
    }

    /// Once for each file that declares it.
    pub fn declared_names(&self) -> impl Iterator<Item = &str> {
        self.files().flat_map(IndexedFile::declared_names)
    }

    /// The files that were not parsed or only in part, and why.
    pub fn skipped(&self) -> impl Iterator<Item = (&IndexedFile, &str)> {
        self.entries_among(self.base.skipped().iter().copied()).filter_map(|file| Some((file, file.skip_reason()?)))
    }

    /// How much the rest of the workspace leans on a declaration, from about 0.1 to 10. It needs no facts:
    /// the files that mention a name are shared out among those that declare it.
    pub fn rank(&self, file: &IndexedFile, declaration: &Declaration) -> f32 {
        let hash = hash_name(&declaration.name);
        let users = self.base.mentioned().files(hash).len().saturating_sub(usize::from(mentions(file, hash)));
        let rivals = self.base.declared().files(hash).len().max(1);
        let reach = if declaration.exported { users as f32 / rivals as f32 } else { users.min(2) as f32 / 2.0 };
        let weight = match declaration.kind {
            _ if declaration.is_test || file.is_test => 0.2,
            kind if kind.is_type() => 1.2,
            kind if kind.is_callable() => 1.0,
            Kind::Field | Kind::Variant | Kind::Heading => 0.3,
            _ => 0.6,
        };
        weight * (0.5 + reach.ln_1p())
    }

    /// In order of path.
    pub fn ids(&self) -> Vec<FileId> {
        self.starting_with("")
    }

    /// Every id is below this.
    pub fn id_limit(&self) -> usize {
        self.base.files.len() + self.recent.len()
    }

    pub fn id_of(&self, path: &str) -> Option<FileId> {
        let id = match self.recent.binary_search_by(|(recent, _)| recent.as_str().cmp(path)) {
            Ok(position) => self.recent[position].1.as_ref().map(|_| self.recent_id(position)),
            Err(_) => self.base.position(path).map(FileId),
        };
        id.filter(|id| is_read(&self[*id]))
    }

    /// The files whose path starts with `prefix`.
    pub fn starting_with(&self, prefix: &str) -> Vec<FileId> {
        let files = &self.base.files;
        let first = files.partition_point(|file| file.path.as_str() < prefix);
        let count = files[first..].partition_point(|file| file.path.as_str().starts_with(prefix));
        let in_base = (first as u32..(first + count) as u32).filter(|id| is_read(&self[FileId(*id)]));
        self.select(in_base, |file| is_read(file) && file.path.as_str().starts_with(prefix))
    }

    /// The files that declare a name, and rarely another.
    pub fn declaring(&self, name: &str) -> Vec<FileId> {
        let hash = hash_name(name);
        self.select(self.base.declared().files(hash), |file| file.declares(hash))
    }

    /// The files whose code uses, binds or imports a name, and rarely another.
    pub fn mentioning(&self, name: &str) -> Vec<FileId> {
        let hash = hash_name(name);
        self.select(self.base.mentioned().files(hash), |file| mentions(file, hash))
    }

    /// Rarely true of a name that the file does not mention.
    pub fn mentions(&self, file: FileId, name: &str) -> bool {
        mentions(&self[file], hash_name(name))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.id_limit() == 0
    }

    /// Skipped files too.
    pub(super) fn entries(&self) -> impl Iterator<Item = &IndexedFile> {
        self.entries_among(0..self.base.files.len() as u32)
    }

    /// These of the base's files, and every recent one.
    fn entries_among(&self, in_base: impl Iterator<Item = u32>) -> impl Iterator<Item = &IndexedFile> {
        let kept = in_base.filter(|id| self.replaced.binary_search(id).is_err()).map(|id| &self[FileId(id)]);
        kept.chain(self.recent.iter().filter_map(|(_, file)| file.as_deref()))
    }

    fn select(&self, in_base: impl Iterator<Item = u32>, wants: impl Fn(&IndexedFile) -> bool) -> Vec<FileId> {
        let mut ids: Vec<FileId> = in_base.filter(|id| self.replaced.binary_search(id).is_err()).map(FileId).collect();
        for (position, (path, file)) in self.recent.iter().enumerate() {
            if file.as_deref().is_some_and(&wants) {
                ids.insert(ids.partition_point(|id| self[*id].path < *path), self.recent_id(position));
            }
        }
        ids
    }

    fn recent_id(&self, position: usize) -> FileId {
        FileId((self.base.files.len() + position) as u32)
    }
}

impl Index<FileId> for Snapshot {
    type Output = IndexedFile;

    fn index(&self, FileId(id): FileId) -> &IndexedFile {
        let recent = || self.recent[id as usize - self.base.files.len()].1.as_ref();
        self.base.files.get(id as usize).or_else(recent).expect("an id from this snapshot")
    }
}

impl Base {
    fn position(&self, path: &str) -> Option<u32> {
        self.files.binary_search_by(|file| file.path.as_str().cmp(path)).ok().map(|position| position as u32)
    }

    fn declared(&self) -> &Postings {
        self.declared.get_or_init(|| Postings::new(self.files.iter().map(|file| file.declared_names().map(hash_name))))
    }

    fn mentioned(&self) -> &Postings {
        let hashes = self.files.iter().map(|file| file.record().summary.mentioned.iter().copied());
        self.mentioned.get_or_init(|| Postings::new(hashes))
    }

    fn skipped(&self) -> &[u32] {
        let positions = (0..).zip(&self.files).filter_map(|(position, file)| file.skip_reason().map(|_| position));
        self.skipped.get_or_init(|| positions.collect())
    }
}

impl Postings {
    fn new(files: impl Iterator<Item = impl Iterator<Item = u32>>) -> Postings {
        let pairs = (0..).zip(files).flat_map(|(file, hashes)| hashes.map(move |hash| u64::from(hash) << 32 | file));
        let mut pairs: Vec<u64> = pairs.collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs.shrink_to_fit();
        let bits = (pairs.len() / 16).max(2).ilog2();
        let (shift, mut start) = (u64::BITS - bits, 0);
        let buckets = (0..=1 << bits).map(|bucket| {
            start += pairs[start..].iter().take_while(|pair| *pair >> shift < bucket).count();
            start as u32
        });
        Postings { buckets: buckets.collect(), pairs, shift }
    }

    fn files(&self, hash: u32) -> impl ExactSizeIterator<Item = u32> {
        let bucket = (u64::from(hash) << 32 >> self.shift) as usize;
        let near = &self.pairs[self.buckets[bucket] as usize..self.buckets[bucket + 1] as usize];
        let rest = &near[near.partition_point(|pair| ((pair >> 32) as u32) < hash)..];
        rest[..rest.partition_point(|pair| (pair >> 32) as u32 == hash)].iter().map(|pair| *pair as u32)
    }
}

fn mentions(file: &IndexedFile, hash: u32) -> bool {
    file.record().summary.mentioned.binary_search(&hash).is_ok()
}

fn is_read(file: &IndexedFile) -> bool {
    !file.record().summary.is_unread
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn file(number: u8, name: u8) -> (WorkPath, Arc<IndexedFile>) {
        let path = WorkPath::new(&format!("f{number}.py")).unwrap();
        let text = format!("def name{name}(): name{}()\n", name + 1);
        (path.clone(), Arc::new(IndexedFile::of_text(path, &text.into())))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(4), ..Default::default() })]

        #[test]
        fn any_series_of_changes_equals_a_fresh_snapshot(
            changes in prop::collection::vec((0..150u8, prop::option::weighted(0.8, 0..4u8)), 1..200),
        ) {
            let (mut snapshot, mut last) = (Snapshot::default(), BTreeMap::new());
            for (number, name) in changes {
                let (path, file) = file(number, name.unwrap_or(0));
                last.insert(path.clone(), name.map(|_| file.clone()));
                snapshot = snapshot.with([(path, name.map(|_| file))]);
            }
            let fresh = Snapshot::default().with(last);
            let answers = |snapshot: &Snapshot| {
                let lists = [snapshot.ids(), snapshot.declaring("name1"), snapshot.mentioning("name1"), snapshot.starting_with("f1")];
                lists.map(|ids| ids.into_iter().map(|id| (snapshot[id].path.clone(), snapshot[id].digest)).collect::<Vec<_>>())
            };
            prop_assert_eq!(answers(&snapshot), answers(&fresh));
        }
    }
}
