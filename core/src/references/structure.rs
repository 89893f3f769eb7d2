//! What the symbol graph says of a name: the whole answer with no server, and a second opinion with one.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use pillion_syntax::{Span, Tier};

use super::site::{Site, Sources, Target, is_call};
use super::{Found, ReferenceKind};
use crate::graph::{Graph, Link, Symbol};
use crate::reply::{Certainty, Completeness, Provenance};
use crate::{Call, Result, Text, WorkPath, search};

/// A place where the target's name stands, and which may mean the target.
pub struct Candidate {
    pub site: Site,
    pub odds: Odds,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Odds {
    /// Scopes, imports and types tie it to the target.
    Likely,
    /// Nothing shows that it means something else.
    Possible,
    /// It seems to come from a library, as it would if its import could not be followed.
    Remote,
}

pub fn candidates(call: &Call, target: &Target) -> Vec<Candidate> {
    let graph = target.declaration.as_ref().and_then(|_| Graph::for_name(call, &target.name).ok());
    let symbol = graph.as_ref().and_then(|graph| graph.symbol_at(&target.spot.path, target.spot.offset as u32));
    let Some((graph, symbol)) = graph.zip(symbol) else { return Vec::new() };
    let mut reader = Reader::new(call, &graph);
    let candidate = |site: Site| Candidate { odds: if site.by_name { Odds::Possible } else { Odds::Likely }, site };
    let mut candidates: Vec<Candidate> = reader.uses(symbol).into_iter().map(candidate).collect();
    if graph.declaration(symbol).owner().is_none() {
        let covered: BTreeSet<WorkPath> = candidates.iter().map(|candidate| candidate.site.path.clone()).collect();
        let files = graph.snapshot().mentioning(&target.name).into_iter();
        let first_uses = files.filter(|file| graph.family(*file) == graph.family(symbol.file)).filter_map(|file| {
            let mut uses = graph.uses_named(file, &target.name).take_while(|used| !covered.contains(&used.path));
            uses.find(|used| graph.definitions_at(&used.path, used.span.start).is_empty())
        });
        let sites = first_uses.filter_map(|used| reader.site(&used.path, used.span.range(), Link::ByName));
        candidates.extend(sites.map(|site| Candidate { site, odds: Odds::Remote }));
    }
    candidates
}

pub fn find(call: &Call, sources: &Sources<'_>, target: &Target, kind: ReferenceKind) -> Result<(Found, Provenance)> {
    let (path, offset) = (&target.spot.path, target.spot.offset as u32);
    let graph = Graph::for_name(call, &target.name)?;
    let is_parsed = sources.facts(path, &target.spot.text).outline.tier == Tier::Grammar;
    let meant = match graph.symbol_at(path, offset) {
        Some(symbol) => vec![(symbol, Link::Resolved)],
        None => graph.definitions_at(path, offset),
    };
    if meant.is_empty() || !is_parsed {
        return by_text(call, target, kind, is_parsed);
    }

    let (mut reader, mut found) = (Reader::new(call, &graph), Found::default());
    for (symbol, link) in meant {
        let related: Vec<(Symbol, Link)> = match kind {
            ReferenceKind::All | ReferenceKind::Callers => {
                let uses = reader.uses(symbol).into_iter();
                found.sites.extend(uses.map(|site| Site { by_name: site.by_name || link == Link::ByName, ..site }));
                continue;
            }
            ReferenceKind::Callees => {
                let calls = graph.callees(symbol).into_iter().filter(|callee| is_call(callee.kind));
                calls.map(|callee| (callee.symbol, callee.link)).collect()
            }
            ReferenceKind::Implementations => {
                graph.implementations(symbol).into_iter().map(|one| (one, link)).collect()
            }
            ReferenceKind::Definition => vec![(symbol, link)],
        };
        let declared =
            |(symbol, link)| reader.site(graph.path(symbol), graph.declaration(symbol).name_span.range(), link);
        found.sites.extend(related.into_iter().filter_map(declared));
    }
    if graph.is_partial() && kind != ReferenceKind::Definition {
        found
            .notes
            .push("the index is still being built, so only the files with this name in them were read".to_owned());
    }
    let certainty =
        if found.sites.iter().any(|site| site.by_name) { Certainty::Approximate } else { Certainty::Structural };
    let provenance = Provenance::new(certainty, "tree-sitter");
    Ok((found, provenance.limited(kind != ReferenceKind::Definition, Completeness::MayBeIncomplete)))
}

/// For a local, a library's name, or a language with no grammar: where the word stands.
fn by_text(call: &Call, target: &Target, kind: ReferenceKind, is_parsed: bool) -> Result<(Found, Provenance)> {
    let Target { spot, name, declaration } = target;
    let texts: Vec<(WorkPath, Text)> = match declaration {
        Some(_) => search::files_containing(call, name)?.into_iter().map(|found| (found.path, found.text)).collect(),
        None => vec![(spot.path.clone(), spot.text.clone())],
    };
    let sites = texts.iter().flat_map(|(path, text)| {
        let site = |span: Span| Site { by_name: true, ..Site::new(path.clone(), text.clone(), span.range()) };
        pillion_syntax::identifiers(path.as_str(), text, name).into_iter().map(site)
    });
    let is_wanted = |site: &Site| match kind {
        ReferenceKind::All | ReferenceKind::Callers => !target.is_declared_at(site),
        ReferenceKind::Definition => target.is_declared_at(site),
        ReferenceKind::Callees | ReferenceKind::Implementations => false,
    };
    let provenance = match is_parsed {
        true => Provenance::new(Certainty::Approximate, "tree-sitter"),
        false => Provenance::new(Certainty::TextFallback, "text search"),
    };
    let found = Found { sites: sites.filter(is_wanted).collect(), ..Found::default() };
    Ok((found, provenance.limited(true, Completeness::MayBeIncomplete)))
}

/// Gives the graph's spans their texts.
struct Reader<'a> {
    call: &'a Call,
    graph: &'a Graph,
    /// None for a file that has changed since the graph read it.
    texts: HashMap<WorkPath, Option<Text>>,
}

impl<'a> Reader<'a> {
    fn new(call: &'a Call, graph: &'a Graph) -> Reader<'a> {
        Reader { call, graph, texts: HashMap::new() }
    }

    fn uses(&mut self, symbol: Symbol) -> Vec<Site> {
        let (graph, name) = (self.graph, &self.graph.declaration(symbol).name);
        let uses = graph.uses(symbol).into_iter();
        let mut sites: Vec<Site> =
            uses.filter_map(|used| self.site(&used.path, used.span.range(), used.link)).collect();
        let imports = graph.imports_of(symbol).into_iter();
        sites.extend(imports.filter_map(|(path, span)| self.site(&path, span.range(), Link::Resolved)).map(|item| {
            // The item may have a path before the name, and an alias after it.
            let imported = item.word().split(" as ").next().unwrap_or_default();
            let start = imported.rfind(name.as_str()).map(|start| item.range.start + start);
            Site { range: start.map_or(item.range.clone(), |start| start..start + name.len()), ..item }
        }));
        sites
    }

    fn site(&mut self, path: &WorkPath, range: Range<usize>, link: Link) -> Option<Site> {
        let read = || {
            let text = self.call.view.try_read(path).ok()?.text;
            (self.graph.snapshot().file(path)?.digest == text.digest()).then_some(text)
        };
        let text = self.texts.entry(path.clone()).or_insert_with(read).clone()?;
        Some(Site { path: path.clone(), text, range, by_name: link == Link::ByName })
    }
}
