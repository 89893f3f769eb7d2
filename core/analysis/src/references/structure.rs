//! What the symbol graph says of a name, when no server answers.

use pillion_syntax::{Span, Tier};
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::{Result, Text, WorkPath};

use super::site::{Site, Sources, Target, is_call};
use super::{Found, ReferenceKind, Survey, twins};
use crate::Analysis;
use crate::graph::{Link, Symbol};
use crate::search::{self, skipped_line};

pub fn find(
    analysis: &Analysis,
    sources: &Sources<'_>,
    target: &Target,
    kind: ReferenceKind,
) -> Result<(Found, Provenance)> {
    let (path, offset) = (&target.spot.path, target.spot.offset as u32);
    let wants_uses = matches!(kind, ReferenceKind::All | ReferenceKind::Callers);
    let survey =
        if wants_uses { Survey::of(analysis, &[&target.name])? } else { Survey::of_graph(analysis, &target.name)? };
    let graph = &survey.graph;
    let is_parsed = sources.facts(path, &target.spot.text).outline.tier == Tier::Grammar;
    let meant = match graph.symbol_at(path, offset) {
        Some(symbol) => vec![(symbol, Link::Resolved)],
        None => graph.definitions_at(path, offset),
    };
    if meant.is_empty() || !is_parsed {
        return by_text(analysis, target, kind, is_parsed);
    }

    let mut found = Found::default();
    for (symbol, link) in meant {
        let related: Vec<(Symbol, Link)> = match kind {
            ReferenceKind::All | ReferenceKind::Callers => {
                let twins = twins::of(&survey, symbol);
                found.twins.extend(twins.iter().filter_map(|twin| survey.declared(*twin)));
                let uses = [symbol].into_iter().chain(twins).flat_map(|symbol| survey.uses(symbol));
                let uses = uses.chain(survey.mentions(symbol)?);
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
        let declared = |(symbol, link)| Some(Site { by_name: link == Link::ByName, ..survey.declared(symbol)? });
        found.sites.extend(related.into_iter().filter_map(declared));
    }
    if graph.is_partial() && kind != ReferenceKind::Definition {
        found
            .notes
            .push("the index is still being built, so only the files with this name in them were read".to_owned());
    }
    found.notes.extend(skipped_line(&survey.skipped()).lines().map(str::to_owned));
    let certainty =
        if found.sites.iter().any(|site| site.by_name) { Certainty::Approximate } else { Certainty::Structural };
    let provenance = Provenance::new(certainty, "tree-sitter");
    Ok((found, provenance.limited(kind != ReferenceKind::Definition, Completeness::MayBeIncomplete)))
}

/// For a local, a library's name, or a language with no grammar: where the word stands.
fn by_text(analysis: &Analysis, target: &Target, kind: ReferenceKind, is_parsed: bool) -> Result<(Found, Provenance)> {
    let Target { spot, name, declaration } = target;
    let texts: Vec<(WorkPath, Text)> = match declaration {
        Some(_) => {
            search::files_containing(analysis, name)?.into_iter().map(|found| (found.path, found.text)).collect()
        }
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
