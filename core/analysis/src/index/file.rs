//! One file of the index: a small summary that stays in memory, and its facts on demand.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;
use pillion_os::FileStamp;
use pillion_syntax::{FileFacts, Kind, Language, Outline};
use pillion_workspace::{Digest, Text, WorkPath};
use serde::{Deserialize, Serialize};

use super::cache::FactCache;

pub struct IndexedFile {
    pub path: WorkPath,
    /// Of the text that the facts describe.
    pub digest: Digest,
    /// Of its code: for a notebook its kernel's, and for a script its shebang's.
    pub language: Option<&'static Language>,
    /// Whether it holds tests or their support code.
    pub is_test: bool,
    record: Record,
    facts: Facts,
    /// Sorted hashes, for a file that changed after the snapshot's tables were made.
    declared: OnceLock<Vec<u32>>,
}

/// What the manifest keeps of a file.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    /// None where the same stamp would not prove the same text.
    pub stamp: Option<FileStamp>,
    pub digest: Digest,
    pub summary: Summary,
    /// Whether a grammar that is loaded at run time was there for it.
    pub has_loaded_grammar: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Summary {
    /// Its language's name, where its path does not tell.
    language: Option<String>,
    /// The distinct declared names, one a line.
    declared: String,
    declaration_count: u32,
    /// Hashes of the names that it uses, binds or imports.
    pub mentioned: Vec<u32>,
    package: Option<String>,
    constraint: Option<String>,
    /// One a line: the module, a tab, and the imported name if there is one.
    imports: String,
    /// Why some or all of it was not parsed.
    pub skipped: Option<String>,
    /// Hashes of all ASCII words in a text that was read but not wholly parsed.
    words: Vec<u32>,
    pub is_unread: bool,
}

enum Facts {
    Held(Arc<FileFacts>),
    Stored(Arc<FactCache>, Mutex<Weak<FileFacts>>),
}

impl IndexedFile {
    /// Parses a text that is not to be stored, such as an unsaved or an old one.
    pub fn of_text(path: WorkPath, text: &Text) -> IndexedFile {
        let facts = pillion_syntax::analyze(path.as_str(), text);
        let record = Record::new(&path, None, text.digest(), Summary::of(&path, text, &facts));
        IndexedFile::new(path, record, Facts::Held(Arc::new(facts)))
    }

    /// Recently used facts stay decoded.
    pub fn facts(&self) -> Arc<FileFacts> {
        match &self.facts {
            Facts::Held(facts) => facts.clone(),
            Facts::Stored(..) if self.record.summary.is_unread => Arc::default(),
            Facts::Stored(cache, decoded) => {
                let mut decoded = decoded.lock();
                decoded.upgrade().unwrap_or_else(|| {
                    let facts = cache.facts(&self.path, self.digest);
                    *decoded = Arc::downgrade(&facts);
                    facts
                })
            }
        }
    }

    /// For a pass over many files: it decodes nothing else, and keeps nothing.
    pub fn outline(&self) -> Outline {
        match &self.facts {
            _ if self.declaration_count() == 0 && self.language.is_none() => Some(Outline::default()),
            Facts::Stored(cache, _) => cache.outline(&self.path, self.digest),
            Facts::Held(_) => None,
        }
        .unwrap_or_else(|| self.facts().outline.clone())
    }

    pub fn declared_names(&self) -> impl Iterator<Item = &str> {
        self.record.summary.declared.lines()
    }

    pub fn declaration_count(&self) -> usize {
        self.record.summary.declaration_count as usize
    }

    pub fn package(&self) -> Option<&str> {
        self.record.summary.package.as_deref()
    }

    /// The expression of a Go file's `//go:build` line, without white space.
    pub fn build_constraint(&self) -> Option<&str> {
        self.record.summary.constraint.as_deref()
    }

    /// Each import's module and name, as written.
    pub fn imports(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        let imports = self.record.summary.imports.lines().filter_map(|line| line.split_once('\t'));
        imports.map(|(module, name)| (module, Some(name).filter(|name| !name.is_empty())))
    }

    /// Why some or all of it was not parsed.
    pub fn skip_reason(&self) -> Option<&str> {
        self.record.summary.skipped.as_deref()
    }

    /// False only for a skipped file whose text is known to lack this whole ASCII word.
    pub fn may_hold(&self, word: &str) -> bool {
        let Summary { skipped, is_unread, words, .. } = &self.record.summary;
        skipped.is_none() || *is_unread || words.binary_search(&hash_name(word)).is_ok()
    }

    pub(super) fn stored(path: WorkPath, record: Record, cache: &Arc<FactCache>) -> IndexedFile {
        IndexedFile::new(path, record, Facts::Stored(cache.clone(), Mutex::default()))
    }

    pub(super) fn declares(&self, hash: u32) -> bool {
        self.declared.get_or_init(|| sorted_hashes(self.declared_names())).binary_search(&hash).is_ok()
    }

    pub(super) fn record(&self) -> &Record {
        &self.record
    }

    fn new(path: WorkPath, record: Record, facts: Facts) -> IndexedFile {
        let language =
            record.summary.language.as_deref().map_or_else(|| Language::of_path(path.as_str()), Language::named);
        let is_test = pillion_syntax::is_test_path(path.as_str());
        IndexedFile { language, is_test, path, digest: record.digest, record, facts, declared: OnceLock::new() }
    }
}

impl Record {
    pub fn new(path: &WorkPath, stamp: Option<FileStamp>, digest: Digest, summary: Summary) -> Record {
        Record { stamp, digest, summary, has_loaded_grammar: pillion_syntax::pack::reads(path.as_str()) }
    }
}

impl Summary {
    pub fn of(path: &WorkPath, text: &str, facts: &FileFacts) -> Summary {
        let declarations = &facts.outline.declarations;
        let named = declarations.iter().filter(|declaration| declaration.kind != Kind::Impl);
        let declared: BTreeSet<&str> = named.map(|declaration| declaration.name.as_str()).collect();
        let imported = facts.imports.iter().flat_map(|import| [&import.name, &import.alias]).flatten();
        let owners = declarations.iter().filter_map(|declaration| declaration.owner()?.rsplit('.').next());
        let names = facts.names.iter().chain(imported.map(String::as_str)).chain(owners);
        let unparsed = if facts.outline.cut.is_some() { text } else { "" };
        let words = unparsed.split(|character: char| !character.is_ascii_alphanumeric() && character != '_');
        let imports = facts.imports.iter().map(|import| [&import.module, "\t", import.name.as_deref().unwrap_or("")]);
        let language = Language::of(path.as_str(), text).filter(|own| Some(*own) != Language::of_path(path.as_str()));
        Summary {
            language: language.map(|language| language.name.to_owned()),
            declared: Vec::from_iter(declared).join("\n"),
            declaration_count: declarations.len() as u32,
            mentioned: sorted_hashes(names),
            package: facts.package.clone(),
            constraint: build_constraint(path, text),
            imports: imports.map(|parts| parts.concat()).collect::<Vec<_>>().join("\n"),
            skipped: facts.outline.cut.clone(),
            words: sorted_hashes(words.filter(|word| !word.is_empty())),
            is_unread: false,
        }
    }

    pub fn unread(reason: String) -> Summary {
        Summary { skipped: Some(reason), is_unread: true, ..Summary::default() }
    }
}

fn build_constraint(path: &WorkPath, text: &str) -> Option<String> {
    let mut head = text.lines().take_while(|line| path.as_str().ends_with(".go") && !line.starts_with("package "));
    Some(head.find_map(|line| line.trim().strip_prefix("//go:build "))?.replace(char::is_whitespace, ""))
}

fn sorted_hashes<'a>(names: impl Iterator<Item = &'a str>) -> Vec<u32> {
    let mut hashes: Vec<u32> = names.map(hash_name).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes.shrink_to_fit();
    hashes
}

/// These hashes are stored, so [`super::cache::version`] covers this function.
pub(crate) fn hash_name(name: &str) -> u32 {
    let hash = rustc_hash::FxBuildHasher.hash_one(name);
    (hash ^ (hash >> 32)) as u32
}
