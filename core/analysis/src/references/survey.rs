//! Every text that holds a name, and what the symbol graph makes of each place where it stands.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use pillion_syntax::{Language, Span, Value};
use pillion_workspace::{Document, Result, Text, WorkPath};

use super::mentions;
use super::site::Site;
use crate::graph::{Graph, Link, Symbol};
use crate::search::{Corpus, word_pattern, words_in};
use crate::{Analysis, index};

pub struct Survey<'a> {
    pub analysis: &'a Analysis,
    /// It has read the very texts of `documents`.
    pub graph: Graph,
    /// In order of path.
    pub documents: Vec<Document>,
    skipped: RefCell<Vec<String>>,
    /// None for a file that has changed since the graph read it.
    texts: RefCell<HashMap<WorkPath, Option<Text>>>,
}

/// A place where a declaration's name stands, and which may mean it.
pub struct Candidate {
    pub site: Site,
    pub odds: Odds,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Odds {
    /// Scopes, imports and types tie it to the declaration.
    Likely,
    /// Nothing shows that it means something else.
    Possible,
    /// A member of what seems to come from a library, as it would if its import could not be followed.
    Remote,
}

impl<'a> Survey<'a> {
    pub fn of(analysis: &'a Analysis, names: &[&str]) -> Result<Survey<'a>> {
        let found = Corpus::with_generated(analysis).search(analysis, &word_pattern(names)?, Some)?;
        let graph = Graph::over(analysis, index::snapshot(&analysis.host), &found.matches)?;
        let texts = found.matches.iter().map(|document| (document.path.clone(), Some(document.text.clone())));
        let texts = RefCell::new(texts.collect());
        Ok(Survey { analysis, graph, documents: found.matches, skipped: found.skipped.into(), texts })
    }

    /// The graph alone, for questions that need no search of every text.
    pub fn of_graph(analysis: &'a Analysis, name: &str) -> Result<Survey<'a>> {
        let (graph, documents) = (Graph::for_name(analysis, name)?, Vec::new());
        Ok(Survey { analysis, graph, documents, skipped: RefCell::default(), texts: RefCell::default() })
    }

    /// The files that could hold the name and were not read, each with the reason.
    pub fn skipped(&self) -> Vec<String> {
        self.skipped.borrow().clone()
    }

    pub fn language(&self, document: &Document) -> Option<&'static Language> {
        let indexed = self.graph.snapshot().file(&document.path);
        indexed.map_or_else(|| Language::of_path(document.path.as_str()), |file| file.language)
    }

    /// The documents whose code could name this declaration.
    pub fn beside(&self, symbol: Symbol) -> impl Iterator<Item = &Document> {
        let family = self.graph.family(symbol.file);
        let is_related = move |language: &Language| Some(language.family) == family;
        self.documents.iter().filter(move |document| self.language(document).is_some_and(is_related))
    }

    /// Where a declaration's name stands.
    pub fn declared(&self, symbol: Symbol) -> Option<Site> {
        self.site(self.graph.path(symbol), self.graph.declaration(symbol).name_span.range(), false)
    }

    /// With the imports that name it.
    pub fn uses(&self, symbol: Symbol) -> Vec<Site> {
        let used = self.linked_uses(symbol).into_iter();
        used.map(|(site, link)| Site { by_name: link == Link::ByName, ..site }).collect()
    }

    /// The places in code that may mean one of these declarations, which share a name.
    pub fn candidates(&self, symbols: &[Symbol]) -> Vec<Candidate> {
        let linked = symbols.iter().flat_map(|symbol| self.linked_uses(*symbol));
        let odds = |link| if link == Link::Resolved { Odds::Likely } else { Odds::Possible };
        let mut found: Vec<Candidate> = linked.map(|(site, link)| Candidate { site, odds: odds(link) }).collect();
        for (symbol, document) in symbols.iter().take(1).flat_map(|it| self.beside(*it).map(|document| (*it, document)))
        {
            let site = |range| Site::new(document.path.clone(), document.text.clone(), range);
            let unresolved = self.unresolved(symbol, document).into_iter();
            found.extend(unresolved.map(|(span, odds)| Candidate { site: site(span.range()), odds }));
        }
        found.sort_by_key(|candidate| candidate.odds);
        let mut places = BTreeSet::new();
        found.retain(|Candidate { site, .. }| places.insert((site.path.clone(), site.range.start)));
        found
    }

    /// Where the name stands outside code, in a way that may be a use.
    pub fn mentions(&self, symbol: Symbol) -> Result<Vec<Site>> {
        let project = self.analysis.workspace.project()?;
        let documents = self.documents.iter().filter(|document| !project.hides(&document.path));
        Ok(documents.flat_map(|document| mentions::in_document(self, symbol, document)).collect())
    }

    fn linked_uses(&self, symbol: Symbol) -> Vec<(Site, Link)> {
        let (graph, name) = (&self.graph, &self.graph.declaration(symbol).name);
        let uses = graph.uses(symbol).into_iter();
        let mut sites: Vec<(Site, Link)> =
            uses.filter_map(|used| Some((self.site(&used.path, used.span.range(), false)?, used.link))).collect();
        sites.extend(graph.imports_of(symbol).into_iter().filter_map(|(path, span)| {
            let item = self.site(&path, span.range(), false)?;
            let is_guess = graph.definitions_at(&path, span.start).is_empty() && item.word().contains(name.as_str());
            let range = imported_name(&item.text, span, name).map_or(span.range(), Span::range);
            Some((Site { range, ..item }, if is_guess { Link::ByName } else { Link::Resolved }))
        }));
        sites
    }

    /// The places of a declaration's name that the graph ties to nothing.
    fn unresolved(&self, symbol: Symbol, document: &Document) -> Vec<(Span, Odds)> {
        let (graph, Document { path, text, .. }) = (&self.graph, document);
        let (name, snapshot) = (graph.declaration(symbol).name.as_str(), graph.snapshot());
        let in_code = || pillion_syntax::identifiers(path.as_str(), text, name).into_iter();
        let Some(file) = snapshot.id_of(path.as_str()).filter(|file| snapshot[*file].skip_reason().is_none()) else {
            return words_in(text, name).map(|range| (range.into(), Odds::Possible)).collect();
        };
        let (facts, mut found) = (graph.facts(file), Vec::new());
        if graph.declaration(symbol).owner().is_none() {
            let uses = facts.uses.iter().filter(|used| facts.names[used.name] == *name);
            let odds = |receiver| if receiver == Value::None { Odds::Possible } else { Odds::Remote };
            found.extend(uses.map(|used| (facts.span_of(used), odds(used.receiver))));
            let imports = facts.imports.iter().filter(|import| import.name.as_deref() == Some(name));
            let imported = imports.filter_map(|import| imported_name(text, import.span, name));
            found.extend(imported.map(|span| (span, Odds::Possible)));
            found.retain(|(span, _)| graph.definitions_at(path, span.start).is_empty());
        }
        // The graph has no edge for a key of a literal or a named argument, and leaves those to the file's server.
        let is_plain = Language::of_path(path.as_str()).is_some_and(|language| !language.embeds_code());
        let is_local = facts.bindings.iter().any(|binding| facts.names[binding.name] == *name);
        if !is_plain && !is_local {
            let is_known = |span: &Span| {
                !facts.uses_in(*span).is_empty()
                    || facts.imports.iter().any(|import| import.span.overlaps(*span))
                    || facts.outline.declarations.iter().any(|declared| declared.name_span.overlaps(*span))
            };
            found.extend(in_code().filter(|span| !is_known(span)).map(|span| (span, Odds::Possible)));
        }
        found
    }

    pub fn site(&self, path: &WorkPath, range: Range<usize>, by_name: bool) -> Option<Site> {
        let read = || {
            let indexed = self.graph.snapshot().file(path).map(|file| file.digest);
            let text = self.analysis.view.try_read(path).ok().map(|document| document.text);
            let text = text.filter(|text| Some(text.digest()) == indexed);
            self.skipped.borrow_mut().extend(text.is_none().then(|| format!("{path} (it changed meanwhile)")));
            text
        };
        let text = self.texts.borrow_mut().entry(path.clone()).or_insert_with(read).clone()?;
        Some(Site { path: path.clone(), text, range, by_name })
    }
}

/// An import's item may have a path before the name, and an alias after it.
fn imported_name(text: &str, item: Span, name: &str) -> Option<Span> {
    let imported = text[item.range()].split(" as ").next()?;
    let range = words_in(imported, name).last()?;
    Some((item.start as usize + range.start..item.start as usize + range.end).into())
}
