//! Finds the files whose text, as the agent sees it, matches a pattern.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use pillion_syntax::Language;
use pillion_workspace::disk::{MAX_FILE_BYTES, Unreadable, read_bytes, read_text};
use pillion_workspace::text::Encoding;
use pillion_workspace::words::count;
use pillion_workspace::{Document, Error, Result, Root, View, WorkPath, Workspace};
use rayon::prelude::*;
use regex::{Regex, RegexBuilder};

use crate::Analysis;
use crate::dependency::{self, Dependency};

/// A file that was not searched, with the reason after its name.
struct Skipped(String);

/// A larger binary file with the extension of source is something else, as a `.ts` video is.
const MAX_BINARY_SOURCE_BYTES: u64 = 1 << 20;

/// Files to search: the workspace's, or a dependency's.
#[derive(Clone)]
pub struct Corpus {
    workspace: Arc<Workspace>,
    view: View,
    dependency: Option<Dependency>,
    /// In order, each with its size, or 0 where that is not known.
    files: Vec<(WorkPath, u64)>,
}

pub struct Found<T> {
    /// In the order of their paths.
    pub matches: Vec<T>,
    pub searched: usize,
    /// The files and folders that could hold a match but were not read, each with the reason.
    pub skipped: Vec<String>,
}

/// The workspace's files that hold `literal`.
pub fn files_containing(analysis: &Analysis, literal: &str) -> Result<Vec<Document>> {
    Ok(Corpus::workspace(analysis)?.search(analysis, &literal_pattern(literal)?, Some)?.matches)
}

pub fn literal_pattern(literal: &str) -> Result<Regex> {
    Regex::new(&regex::escape(literal)).map_err(|_| Error::limit("the text to find is too long. Use a part of it."))
}

/// Matches a text that holds any of `names` as a whole word.
pub fn word_pattern(names: &[&str]) -> Result<Regex> {
    // Word boundaries would not do for every name, such as `$state` or `valid?`, nor be quick outside ASCII.
    let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
    let choice = |name: &&str| {
        // In a notebook, a line can start after the escape `\n`.
        let start = if name.starts_with(is_word) { r"(?:(?-u:\b)|\\[nt])" } else { "" };
        [start, &regex::escape(name), if name.ends_with(is_word) { r"(?-u:\b)" } else { "" }].concat()
    };
    let pattern =
        RegexBuilder::new(&names.iter().map(choice).collect::<Vec<_>>().join("|")).size_limit(1 << 28).build();
    pattern.map_err(|_| Error::limit("there are too many names to search for. Change less at once."))
}

/// No word of a sentence has an underscore or a hump.
pub fn is_distinctive(name: &str) -> bool {
    let mut pairs = name.chars().zip(name.chars().skip(1));
    name.contains('_') || pairs.any(|(one, next)| one.is_lowercase() && next.is_uppercase())
}

/// Where `name` stands as a whole word.
pub fn words_in<'a>(text: &'a str, name: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let is_word = |character: char| character.is_alphanumeric() || character == '_';
    let places = text.match_indices(name).map(|(start, _)| start..start + name.len());
    places.filter(move |it| {
        !it.is_empty() && !text[..it.start].ends_with(is_word) && !text[it.end..].starts_with(is_word)
    })
}

/// Whether a Rust format string would capture the word there, as `{LIMIT}` and `{:WIDTH$}` do.
pub fn is_format_capture(text: &str, word: &Range<usize>) -> bool {
    let (before, after) = (&text[..word.start], &text[word.end..]);
    after.starts_with('$') || before.ends_with('{') && after.starts_with(['}', ':'])
}

impl Corpus {
    /// Every file that is neither ignored nor generated, including those that exist only in a buffer.
    pub fn workspace(analysis: &Analysis) -> Result<Corpus> {
        let (mut corpus, project) = (Corpus::with_generated(analysis), analysis.workspace.project()?);
        corpus.retain(|path| !project.hides(path));
        Ok(corpus)
    }

    /// Every file that is not ignored. Generated code is not for reading, but it uses what is.
    pub fn with_generated(analysis: &Analysis) -> Corpus {
        let (workspace, overlay) = (&analysis.workspace, analysis.view.overlay());
        let mut files: Vec<(WorkPath, u64)> =
            workspace.files.all().into_iter().map(|(path, stamp)| (path, stamp.size)).collect();
        let never_saved = |document: &Document| !workspace.root.join(&document.path).exists();
        files.extend(workspace.unsaved().into_iter().filter(never_saved).map(|document| (document.path, 0)));
        files.retain(|(path, _)| !overlay.contains_key(path));
        files.extend(overlay.iter().filter(|(_, text)| text.is_some()).map(|(path, _)| (path.clone(), 0)));
        files.sort();
        Corpus { files, ..Corpus::of_files(analysis, []) }
    }

    /// Just these files of the workspace, ignored or not.
    pub fn of_files(analysis: &Analysis, paths: impl IntoIterator<Item = WorkPath>) -> Corpus {
        let files = BTreeSet::from_iter(paths).into_iter().map(|path| (path, 0)).collect();
        Corpus { workspace: analysis.workspace.clone(), view: analysis.view.clone(), dependency: None, files }
    }

    /// The files of the dependency that `NAME` or `NAME/PATH` means, and that path.
    pub fn dependency(analysis: &Analysis, wanted: &str) -> Result<(Corpus, WorkPath)> {
        let (dependency, folder) = dependency::locate(analysis, wanted)?;
        let files = Corpus::of_files(analysis, dependency.files(&folder));
        Ok((Corpus { dependency: Some(dependency), ..files }, folder))
    }

    /// Adds the workspace's files at or under `folder` when it has none there: asking for a path overrules ignoring it.
    pub fn include(&mut self, folder: &WorkPath) {
        if self.dependency.is_some() || folder.is_root() || self.paths().any(|path| path.is_within(folder)) {
            return;
        }
        let root = &self.workspace.root;
        let entries = ignore::WalkBuilder::new(root.join(folder)).standard_filters(false).build().flatten();
        let files = entries.filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
        self.files.extend(files.filter_map(|file| Some((root.relative(file.path())?, 0))));
        self.files.sort();
    }

    pub fn root(&self) -> &Root {
        self.dependency.as_ref().map_or(&self.workspace.root, |dependency| &dependency.root)
    }

    /// Why a dependency's source may not be that of the locked version.
    pub fn caveat(&self) -> Option<String> {
        self.dependency.as_ref()?.caveat.clone()
    }

    pub fn paths(&self) -> impl ExactSizeIterator<Item = &WorkPath> {
        self.files.iter().map(|(path, _)| path)
    }

    pub fn retain(&mut self, keep: impl Fn(&WorkPath) -> bool) {
        self.files.retain(|(path, _)| keep(path));
    }

    /// A path as replies spell it.
    pub fn label(&self, path: &WorkPath) -> String {
        self.dependency.as_ref().map_or_else(|| path.to_string(), |dependency| dependency.address(path))
    }

    fn read(&self, path: &WorkPath) -> Result<Document, Unreadable> {
        if self.dependency.is_none() {
            return self.view.try_read(path);
        }
        let (text, encoding) = read_text(&self.root().join(path))?;
        Ok(Document { path: path.clone(), text, encoding, buffer: None })
    }

    /// Runs `inspect` on each file that `pattern` matches, in parallel, and keeps what it returns.
    pub fn search<T: Send>(
        &self,
        analysis: &Analysis,
        pattern: &Regex,
        inspect: impl Fn(Document) -> Option<T> + Sync,
    ) -> Result<Found<T>> {
        let open = BTreeSet::from_iter(self.workspace.buffers.paths());
        let look = |(bytes, pattern): &mut (Vec<u8>, Regex), (path, size): &(WorkPath, u64)| {
            if analysis.cancellation.is_cancelled() {
                return None;
            }
            let document = match open.contains(path) || *size == 0 {
                true => {
                    self.read(path).map(|document| Some(document).filter(|document| pattern.is_match(&document.text)))
                }
                false => self.read_if_matching(path, *size, pattern, bytes),
            };
            match document {
                Ok(document) => document.and_then(&inspect).map(Ok),
                Err(Unreadable::TooLarge(_)) => {
                    Some(Err(Skipped(format!("{} (over {} MiB)", self.label(path), MAX_FILE_BYTES >> 20))))
                }
                Err(Unreadable::Io(cause)) => Some(Err(Skipped(format!("{} ({})", self.label(path), cause.kind())))),
                Err(Unreadable::Binary) if self.is_wanted_though_binary(path, pattern) => {
                    Some(Err(Skipped(format!("{} (binary)", self.label(path)))))
                }
                Err(Unreadable::Binary | Unreadable::Missing | Unreadable::Folder | Unreadable::Special) => None,
            }
        };
        let results: Vec<Result<T, Skipped>> =
            self.files.par_iter().with_min_len(16).map_init(|| (Vec::new(), pattern.clone()), look).flatten().collect();
        analysis.check_cancelled()?;

        let mut found = Found { matches: Vec::new(), searched: self.files.len(), skipped: Vec::new() };
        for result in results {
            match result {
                Ok(item) => found.matches.push(item),
                Err(Skipped(reason)) => found.skipped.push(reason),
            }
        }
        if self.dependency.is_none() {
            let files = &self.workspace.files;
            found.skipped.extend(files.unreadable_folders().iter().map(|folder| format!("{folder}/ (unreadable)")));
            found.skipped.extend(files.misnamed().iter().map(|path| format!("{path} (its path is not Unicode)")));
            let unlisted = |(top, fault)| format!("tracked files that an ignore rule covers in {top}/ ({fault})");
            found.skipped.extend(files.unreadable_repositories().into_iter().map(unlisted));
        }
        Ok(found)
    }

    /// Whether it is the only file, or source with a match that a NUL in a string or comment makes binary.
    fn is_wanted_though_binary(&self, path: &WorkPath, pattern: &Regex) -> bool {
        let file = self.root().join(path);
        let is_small = || file.metadata().is_ok_and(|metadata| metadata.len() <= MAX_BINARY_SOURCE_BYTES);
        let matches = || std::fs::read(&file).is_ok_and(|bytes| pattern.is_match(&String::from_utf8_lossy(&bytes)));
        self.files.len() == 1 || (Language::of_path(path.as_str()).is_some() && is_small() && matches())
    }

    /// Most files are UTF-8 and do not match, so those are searched in a reused buffer without being decoded.
    fn read_if_matching(
        &self,
        path: &WorkPath,
        size: u64,
        pattern: &Regex,
        bytes: &mut Vec<u8>,
    ) -> Result<Option<Document>, Unreadable> {
        read_bytes(&self.root().join(path), size, bytes)?;
        if Encoding::as_plain_utf8(bytes).is_some_and(|text| !pattern.is_match(text)) {
            return Ok(None);
        }
        let (text, encoding) = Encoding::decode(bytes.clone()).ok_or(Unreadable::Binary)?;
        Ok(pattern.is_match(&text).then(|| Document { path: path.clone(), text, encoding, buffer: None }))
    }
}

/// The line that tells of [`Found::skipped`], with its newline; empty when nothing was.
pub fn skipped_line(skipped: &[String]) -> String {
    match skipped.len() {
        0 => String::new(),
        1..=3 => format!("not searched: {}\n", skipped.join(", ")),
        total => format!("not searched: {} and {}\n", skipped[..3].join(", "), count(total - 3, "other")),
    }
}
