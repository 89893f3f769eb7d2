//! Finds, before a move, every place that will name the wrong path after it.

use std::collections::BTreeSet;
use std::ops::Range;

use pillion_analysis::Analysis;
use pillion_analysis::graph::{Graph, folder_of};
use pillion_analysis::index::{self, FileId};
use pillion_analysis::search::{Corpus, literal_pattern};
use pillion_syntax::{Family, Language};
use pillion_workspace::text::Splice;
use pillion_workspace::{Document, Result, Text, WorkPath};

use super::{javascript, mentions, python};

pub struct Survey<'a> {
    pub before: &'a Analysis,
    pub after: &'a Analysis,
    pub from: &'a WorkPath,
    pub to: &'a WorkPath,
}

/// A place in a file as it was before the move.
pub struct Stale {
    pub path: WorkPath,
    pub text: Text,
    pub range: Range<usize>,
    /// None where it cannot be mended safely.
    pub remedy: Option<Vec<Splice>>,
}

/// A file whose imports are looked at.
pub struct Importer<'a> {
    pub graph: &'a Graph,
    pub file: FileId,
    pub path: &'a str,
    pub text: &'a str,
}

pub type Finding = (Range<usize>, Option<Vec<Splice>>);

/// Whether its imports follow a move with no server.
pub fn is_followed(language: &Language) -> bool {
    matches!(language.family, Family::JavaScript | Family::Python)
}

impl Survey<'_> {
    /// With the files that could not be searched.
    pub fn run(&self, moved: &[Document]) -> Result<(Vec<Stale>, Vec<String>)> {
        let name = self.from.file_name();
        let stem = name.rsplit_once('.').map(|(stem, _)| stem).filter(|stem| !stem.is_empty()).unwrap_or(name);
        let found = Corpus::with_generated(self.before).search(self.before, &literal_pattern(stem)?, Some)?;
        let mut documents = found.matches;
        documents.retain(|document| !document.path.is_within(self.from));
        documents.extend(moved.iter().cloned());

        let mut stale = self.imports(&documents)?;
        for Document { path, text, .. } in &documents {
            let known: Vec<&Stale> = stale.iter().filter(|known| known.path == *path).collect();
            let spliced = known.iter().flat_map(|known| known.remedy.iter().flatten()).map(|splice| &splice.range);
            let taken: Vec<_> = known.iter().map(|known| &known.range).chain(spliced).cloned().collect();
            let mut ranges = mentions::find(self, path.as_str(), text, stem);
            ranges.retain(|range| !taken.iter().any(|known| known.start < range.end && range.start < known.end));
            let mention = |range| Stale { path: path.clone(), text: text.clone(), range, remedy: None };
            stale.extend(ranges.into_iter().map(mention));
        }
        stale.retain(|stale| stale.remedy.as_ref().is_none_or(|splices| !splices.is_empty()));
        stale.sort_by(|one, other| (&one.path, one.range.start).cmp(&(&other.path, other.range.start)));
        Ok((stale, found.skipped))
    }

    pub fn is_moved(&self, path: &str) -> bool {
        strip_folder(path, self.from.as_str()).is_some()
    }

    /// Where a file or folder is after the move.
    pub fn place(&self, path: &str) -> String {
        replace_folder(path, self.from.as_str(), self.to.as_str()).unwrap_or_else(|| path.to_owned())
    }

    fn imports(&self, documents: &[Document]) -> Result<Vec<Stale>> {
        let is_code = |it: &&Document| Language::of(it.path.as_str(), &it.text).is_some_and(is_followed);
        let code: Vec<Document> = documents.iter().filter(is_code).cloned().collect();
        if code.is_empty() {
            return Ok(Vec::new());
        }
        let graph = Graph::over(self.before, Some(index::wait(self.before)?), &code)?;
        let snapshot = graph.snapshot();
        let mut moved = snapshot.starting_with(self.from.as_str());
        moved.retain(|file| self.is_moved(snapshot[*file].path.as_str()));
        let named = code.iter().filter_map(|document| snapshot.id_of(document.path.as_str()));
        let files: BTreeSet<FileId> =
            moved.iter().flat_map(|file| graph.importers(*file)).copied().chain(named).collect();
        let mut stale = Vec::new();
        for file in files {
            self.before.check_cancelled()?;
            let path = &snapshot[file].path;
            let text = self.before.view.read(path)?.text;
            if text.digest() != snapshot[file].digest {
                return Err(pillion_workspace::Error::stale(format!("{path} changed during the move. Call again.")));
            }
            let importer = Importer { graph: &graph, file, path: path.as_str(), text: &text };
            let findings = match graph.family(file) {
                Some(Family::Python) => python::follow(self, &importer),
                _ => javascript::follow(self, &importer),
            };
            let found = |(range, remedy)| Stale { path: path.clone(), text: text.clone(), range, remedy };
            stale.extend(findings.into_iter().map(found));
        }
        Ok(stale)
    }
}

/// What follows `folder` in a path that is it or lies in it.
pub fn strip_folder<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(folder)?;
    if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

pub fn replace_folder(path: &str, old: &str, new: &str) -> Option<String> {
    strip_folder(path, old).map(|rest| pillion_analysis::graph::join(new, rest))
}

/// How many folders lead up from `folder` to one that holds `path`, and the rest of the way.
pub fn way_to<'a>(folder: &str, path: &'a str) -> (usize, &'a str) {
    let folders = std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| folder_of(folder)));
    folders.enumerate().find_map(|(up, folder)| Some((up, strip_folder(path, folder)?))).unwrap_or((0, path))
}
