//! Renames a declaration, a local or an alias everywhere, or refuses with the reason.
//!
//! The server's edit is only the start. It is completed where the server does not look, then tried out in memory.

pub mod capture;
mod local;
mod plan;
mod server;
pub mod target;
mod trial;

use std::cell::LazyCell;

pub use local::at;
use pillion_analysis::Analysis;
use pillion_analysis::graph::{self, Link};
use pillion_analysis::references::{Candidate, CrossCheck, Missed, Odds, Site, Sources, Survey, twins};
use pillion_analysis::search::{is_distinctive, words_in};
use pillion_analysis::symbol::Symbol;
use pillion_syntax::{Family, Tokens};
use pillion_workspace::servers::{Definition, FilePosition, Lookup, ServerError, ServerReply, Thoroughness};
use pillion_workspace::words::{clip, some_of};
use pillion_workspace::{Document, Error, Result};
use plan::Plan;

use super::draft::Draft;
use super::inherited::sought_at_run_time;
use super::refactor::{ask_about, perform};

const BY_HAND: &str = "A rename is exact or not made: `references` lists the uses, for `apply`.";

pub fn rename(draft: &mut Draft, symbol: &Symbol, new: &str) -> Result<()> {
    let (old, new) = (symbol.declaration().name.as_str(), as_name(new)?);
    if new == old {
        return Ok(());
    }
    let (before, mut declined) = (draft.view(), None);
    let ServerReply { server, value: operations, doubt } =
        match ask_about(draft, symbol, |call, spot| server::rename(call, spot, new)) {
            Err(ServerError::Absent(why)) => return Err(Error::unavailable(format!("{why}. {BY_HAND}"))),
            Err(why @ ServerError::Declined(_)) if is_outside_the_build(&before, symbol) => {
                declined = Some(Error::from(why));
                ServerReply { server: "the symbol graph".to_owned(), value: Vec::new(), doubt: None }
            }
            answer => answer?,
        };
    if let Some(doubt) = doubt {
        return Err(Error::unavailable(format!("{doubt}. {BY_HAND}")));
    }
    let mut plan = Plan::new(&before, symbol.path(), [old, new], symbol.declaration().owner().is_some());
    plan.add(draft, &server, operations)?;

    let (survey, sources) = (Survey::of(&before, &[old, new])?, Sources::new(&before));
    let mut missed = Missed::default();
    if let Some(own) = survey.graph.symbol_at(symbol.path(), symbol.declaration().name_span.start) {
        capture::check_declaration(&survey, own, new)?;
        capture::check_library(&survey, &sources, own, new)?;
        let symbols = rename_related(draft, &mut plan, &survey, own)?;
        let (seen, candidates) = (plan.sites(), candidates(&plan, &survey, &symbols, &symbol.spot()));
        let thoroughness = Thoroughness::ForAnEdit;
        missed = CrossCheck { survey: &survey, sources: &sources, symbols: &symbols, seen: &seen, thoroughness }
            .run(candidates)?;
        draft.notes.extend(rename_missed(&mut plan, &sources, &mut missed)?);
        capture::check_uses(&plan, &survey, &symbols, survey.beside(own))?;
        draft.cautions.extend(left_interface(&plan, &survey, own).or_else(|| sought_at_run_time(symbol)));
    }
    if symbol.declaration().kind == pillion_syntax::Kind::Field {
        missed.possible.extend(copied_with(&survey, old));
        draft.cautions.extend(is_encoded_by_name(symbol).then(|| "its name in encoded data changes too".to_owned()));
    }
    draft.notes.extend(trial::run(&mut plan, &missed.possible)?);
    missed.possible.retain(|site| !plan.covers(site));
    if let Some(refusal) = declined {
        // With no server's word, only a rename that leaves no doubtful use is made.
        if !missed.possible.is_empty() || plan.sites().is_empty() {
            return Err(refusal);
        }
        draft.cautions.push("matched by scope".to_owned());
        draft.notes.push(format!("the server does not analyse {old}, as in code that this build leaves out"));
    }

    draft.notes.extend(plan.kept_exports());
    draft.notes.extend(left_in_comments(&plan, &survey, &missed));
    draft.note_unseen(&missed.describe(&sources));
    draft.renamed.push((old.to_owned(), new.to_owned()));
    perform(draft, &server, plan.into_operations()?)
}

/// Go's compiler misses an interface that a value is only asserted to.
fn left_interface(plan: &Plan<'_>, survey: &Survey<'_>, own: graph::Symbol) -> Option<String> {
    let (graph, family) = (&survey.graph, survey.graph.family(own.file));
    let is_left = |member: &graph::Symbol| survey.declared(*member).is_some_and(|site| !plan.covers(&site));
    let left = graph.overridden(own).into_iter().find(is_left).filter(|_| family == Some(Family::Go));
    left.map(|member| format!("it no longer implements {}", graph.declaration(member).qualified))
}

/// Where a comment still has the old name, if that is no ordinary word and nothing else bears it.
fn left_in_comments(plan: &Plan<'_>, survey: &Survey<'_>, missed: &Missed) -> Option<String> {
    let graph = &survey.graph;
    let mut declared = survey.documents.iter().flat_map(|document| graph.symbols_in(&document.path));
    let has_namesake = declared.any(|it| {
        graph.declaration(it).name == plan.old && survey.declared(it).is_some_and(|site| !plan.covers(&site))
    });
    let mut places = Vec::new();
    for Document { path, text, .. } in survey.documents.iter().filter(|_| is_distinctive(plan.old) && !has_namesake) {
        let sites = words_in(text, plan.old).map(|range| Site::new(path.clone(), text.clone(), range));
        let is_listed = |site: &Site| missed.possible.iter().any(|it| it.holds(path, site.range.start));
        let tokens = LazyCell::new(|| Tokens::of(path.as_str(), text));
        let left = sites.filter(|it| !plan.covers(it) && !is_listed(it) && !tokens.is_code(it.range.start as u32));
        let mut lines = Vec::from_iter(left.map(|site| text.line_of(site.range.start).to_string()));
        lines.dedup();
        places.extend((!lines.is_empty()).then(|| format!("{path}:{}", lines.join(","))));
    }
    (!places.is_empty()).then(|| format!("{} remains in comments or strings: {}", plan.old, some_of(places)))
}

fn as_name(new: &str) -> Result<&str> {
    let new = new.trim();
    if new.is_empty() || (new.contains([' ', '\t', '\n', '.', '/', '(']) && !new.starts_with('`')) {
        let new = clip(new, 60);
        return Err(Error::usage(format!("`{new}` is not a name. Give the new name alone, without its owner.")));
    }
    Ok(new)
}

/// A server finds a declaration from its own name, unless it does not analyse that code.
fn is_outside_the_build(analysis: &Analysis, symbol: &Symbol) -> bool {
    let found = analysis.definitions(symbol.path(), &[symbol.spot()], Thoroughness::ForAnEdit);
    matches!(&found[..], [Definition::Found(none)] if none.is_empty())
}

/// Renames the twins and overrides that the server left. Gives every declaration that is renamed, `own` first.
fn rename_related(
    draft: &mut Draft,
    plan: &mut Plan<'_>,
    survey: &Survey<'_>,
    own: graph::Symbol,
) -> Result<Vec<graph::Symbol>> {
    let (call, graph) = (survey.analysis, &survey.graph);
    let namesakes = survey.beside(own).flat_map(|document| graph.symbols_in(&document.path));
    let namesakes: Vec<graph::Symbol> = namesakes.filter(|it| graph.declaration(*it).name == plan.old).collect();
    let (mut symbols, mut next) = (vec![own], 0);
    while let Some(&symbol) = symbols.get(next) {
        next += 1;
        if let Some(site) = survey.declared(symbol).filter(|site| !plan.covers(site)) {
            // No server answers for a file that is in none of its builds, and then the graph has to find the uses.
            if let Ok(answer) = server::rename(call, &site.spot(), plan.new) {
                plan.add(draft, &answer.server, answer.value)?;
            }
            plan.rename(vec![site]);
        }
        let mut related = twins::of(survey, symbol);
        // Where a compiler matches overrides, so does the server's rename.
        if graph.rules(symbol.file).dynamic && !graph.declaration(symbol).kind.is_type() {
            related.extend([graph.overridden(symbol), graph.implementations(symbol)].concat());
        }
        related.extend(namesakes.iter().filter(|it| survey.declared(**it).is_some_and(|site| plan.covers(&site))));
        for other in related {
            symbols.extend((!symbols.contains(&other)).then_some(other));
        }
    }
    Ok(symbols)
}

fn candidates(plan: &Plan<'_>, survey: &Survey<'_>, symbols: &[graph::Symbol], spot: &FilePosition) -> Vec<Candidate> {
    let (call, mut candidates) = (survey.analysis, survey.candidates(symbols));
    // The server stopped at an export to keep its name, so only its references lead on to the importers.
    if plan.passes_exports && survey.graph.family(symbols[0].file) == Some(Family::JavaScript) {
        let asked = call.servers().and_then(|servers| servers.locations(call, spot, Lookup::References));
        let mut found: Vec<Site> = asked.iter().flat_map(|answer| &answer.value).filter_map(Site::of).collect();
        // Those also lead through `{ old }` to the uses of that property, which keeps its name.
        let is_member = |site: &Site| {
            site.text[..site.range.start].trim_end().strip_suffix('.').is_some_and(|it| !it.ends_with('.'))
        };
        found.retain(|site| !is_member(site));
        candidates.retain(|candidate| candidate.odds == Odds::Likely || !is_member(&candidate.site));
        let is_found = |site: &Site| found.iter().any(|other| other.holds(&site.path, site.range.start));
        candidates.retain(|candidate| !is_found(&candidate.site));
        candidates.extend(found.into_iter().map(|site| Candidate { site, odds: Odds::Likely }));
    }
    // What goes by an alias needs no renaming. A template may spell `MyButton` as `my-button`.
    let is_spelled = |word: &str| word.contains('-') && word.replace('-', "").eq_ignore_ascii_case(plan.old);
    candidates.retain(|candidate| candidate.site.word() == plan.old || is_spelled(candidate.site.word()));
    candidates
}

/// Takes the sure uses out of `missed`, and renames those that the old name no longer leads to the declaration.
/// Gives notes on those that it took on the graph's word.
fn rename_missed(plan: &mut Plan<'_>, sources: &Sources<'_>, missed: &mut Missed) -> Result<Vec<String>> {
    let confirmed = missed.confirmed.len();
    let sure: Vec<Site> = missed.confirmed.drain(..).chain(missed.likely.drain(..)).collect();
    if sure.is_empty() {
        return Ok(Vec::new());
    }
    let after = plan.outcome()?;
    let is_intact = still_lead_there(plan, &after.call, &sure.iter().map(|site| after.spot(site)).collect::<Vec<_>>())?;
    let broken = |sites: &[Site], is_intact: &[bool]| -> Vec<Site> {
        sites.iter().zip(is_intact).filter(|(_, is_intact)| !**is_intact).map(|(site, _)| site.clone()).collect()
    };
    missed.likely = plan.rename(broken(&sure, &is_intact));
    let mut unconfirmed = broken(&sure[confirmed..], &is_intact[confirmed..]);
    unconfirmed.retain(|site| plan.covers(site));
    let (in_macros, others): (Vec<Site>, Vec<Site>) = unconfirmed.into_iter().partition(|it| sources.is_in_macro(it));
    let note = |(place, sites): (&str, Vec<Site>)| {
        let lines = sources.describe(sites).into_iter().map(|used| format!("{}:{}", used.path, used.line));
        Some(some_of(lines))
            .filter(|lines| !lines.is_empty())
            .map(|lines| format!("matched by scope, {place}: {lines}"))
    };
    Ok([("in a macro", in_macros), ("where the server does not look", others)].into_iter().filter_map(note).collect())
}

/// An export under the old name, such as `export { new as old }`, keeps its importers right as they are.
fn still_lead_there(plan: &Plan<'_>, after: &Analysis, spots: &[FilePosition]) -> Result<Vec<bool>> {
    let graph = Survey::of(after, &[plan.old, plan.new])?.graph;
    let definitions = after.definitions(plan.path, spots, Thoroughness::ForAnEdit);
    let is_intact = |(spot, definition): (&FilePosition, Definition)| {
        let is_renamed = |(symbol, link): (graph::Symbol, Link)| {
            link == Link::Resolved && graph.declaration(symbol).name == plan.new
        };
        let found = if let Definition::Found(found) = definition { found } else { Vec::new() };
        found.iter().filter_map(Site::of).any(|site| site.word() == plan.new)
            || graph.definitions_at(&spot.path, spot.offset as u32).into_iter().any(is_renamed)
    };
    Ok(spots.iter().zip(definitions).map(is_intact).collect())
}

/// The arguments that name a field in Python's `replace(point, x=1)` and its like, which no server ties to it.
fn copied_with(survey: &Survey<'_>, field: &str) -> Vec<Site> {
    let mut sites = Vec::new();
    for document in survey.documents.iter().filter(|it| it.path.as_str().ends_with(".py")) {
        let tokens = std::cell::LazyCell::new(|| pillion_syntax::Tokens::of(document.path.as_str(), &document.text));
        for range in words_in(&document.text, field).filter(|it| document.text[it.end..].trim_start().starts_with('='))
        {
            if let [_, argument, list, ..] = tokens.around(range.clone().into())[..]
                && argument.kind == "keyword_argument"
                && ["replace", "evolve"].iter().any(|name| document.text[..list.span.start as usize].ends_with(name))
            {
                sites.push(Site::by_name(document, range));
            }
        }
    }
    sites
}

/// Go's encoders go by the name of an exported field, unless its tag gives them another.
fn is_encoded_by_name(field: &Symbol) -> bool {
    let (declaration, text) = (field.declaration(), &field.document.text);
    let is_tagged_for = |format: &str| {
        let value = text[declaration.span.range()].split_once(&format!("{format}:\""));
        value.is_some_and(|(_, value)| !value.starts_with([',', '"']))
    };
    let mut formats =
        pillion_workspace::pattern!(r#""encoding/(json|xml|gob)|\b(json|xml|yaml|toml):""#).captures_iter(text);
    field.path().as_str().ends_with(".go")
        && declaration.exported
        && formats.any(|it| !is_tagged_for(it.extract::<1>().1[0]))
}
