//! Refuses a new name that would change what some name means, which no compiler need notice.

use std::collections::BTreeSet;

use pillion_analysis::graph::{Graph, Link, Symbol};
use pillion_analysis::references::{Site, Sources, Survey};
use pillion_syntax::{Kind, Span};
use pillion_workspace::servers::{Definition, FilePosition, Location, Thoroughness};
use pillion_workspace::words::clip;
use pillion_workspace::{Document, Error, Result, WorkPath};

use super::plan::{Outcome, Plan};
use crate::edit::inherited::library_member;

const ADVICE: &str = "Choose another name, or rename that one first.";

/// A declaration that a name stands for.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    At(WorkPath, usize),
    Outside(String, usize),
    /// The graph tells no locals apart, nor the names of libraries.
    Local,
    Unresolved,
}

/// The declaration itself must be free to take the name.
pub fn check_declaration(survey: &Survey<'_>, own: Symbol, new: &str) -> Result<()> {
    let (graph, rules) = (&survey.graph, survey.graph.rules(own.file));
    let declared = graph.declaration(own);
    if rules.dynamic && (graph.is_constructor(own) || declared.name.starts_with("__") && declared.name.ends_with("__"))
    {
        let name = &declared.name;
        return Err(Error::refused(format!("the language finds `{name}` by its name. Use `replace_text` on it.")));
    }
    let is_only_type = |kind: Kind| matches!(kind, Kind::Interface | Kind::Type);
    let is_rival = |other: &Symbol| {
        let other = graph.declaration(*other);
        let compete = match (declared.kind.is_callable(), other.kind.is_callable()) {
            (true, true) => !rules.overloads && !rules.implicit_this,
            _ if rules.dynamic => is_only_type(declared.kind) == is_only_type(other.kind),
            _ => declared.kind == other.kind,
        };
        other.name == new && other.parent == declared.parent && other.owner() == declared.owner() && compete
    };
    match graph.symbols_of(own.file).find(is_rival) {
        Some(rival) => {
            Err(Error::refused(format!("`{new}` is already declared, at {}. {ADVICE}", place(graph, rival))))
        }
        None => Ok(()),
    }
}

/// Python's servers rename a member that overrides a library's, and no checker minds.
pub fn check_library(survey: &Survey<'_>, sources: &Sources<'_>, own: Symbol, new: &str) -> Result<()> {
    match library_member(survey, sources, own, &[&survey.graph.declaration(own).name, new]) {
        Some(name) if name == new => {
            Err(Error::refused(format!("not renamed: it would override a library's `{new}`. Choose another name.")))
        }
        Some(old) => Err(Error::refused(format!(
            "not renamed: it overrides a library's `{old}`, which the library finds by that name."
        ))),
        None => Ok(()),
    }
}

/// Each place of either name must mean afterwards what it means now.
pub fn check_uses<'a>(
    plan: &Plan<'_>,
    survey: &Survey<'_>,
    symbols: &[Symbol],
    documents: impl Iterator<Item = &'a Document>,
) -> Result<()> {
    let mut sites: Vec<(Site, usize)> = Vec::new();
    for document in documents {
        let named = pillion_syntax::identifiers(document.path.as_str(), &document.text, plan.new).into_iter();
        sites.extend(named.map(|span| (Site::new(document.path.clone(), document.text.clone(), span.range()), 0)));
    }
    if sites.is_empty() {
        return Ok(());
    }
    // Time may run out, and a clash is likeliest in a file that has both names.
    let (renamed, with_new) = (plan.renamed(), paths(&sites));
    let with_old = paths(&renamed);
    sites.extend(renamed);
    sites.sort_by_key(|(site, _)| !(with_old.contains(&site.path) && with_new.contains(&site.path)));

    let outcome = plan.outcome()?;
    let later = Survey::of(&outcome.call, &[plan.old, plan.new])?;
    check_overrides(&outcome, &survey.graph, &later.graph, symbols)?;
    let moved = |(site, inset): &(Site, usize)| {
        let spot = outcome.spot(site);
        FilePosition { offset: spot.offset + inset, ..spot }
    };
    let before: Vec<FilePosition> = sites.iter().map(|(site, _)| site.spot()).collect();
    let after: Vec<FilePosition> = sites.iter().map(moved).collect();
    let ask = |survey: &Survey<'_>, spots: &[FilePosition]| {
        let (sources, beside) = (Sources::new(survey.analysis), plan.path);
        let definitions = survey.analysis.definitions(beside, spots, Thoroughness::ForAnEdit);
        definitions.into_iter().map(|definition| by_server(&sources, definition)).collect::<Vec<_>>()
    };
    for (index, (then, now)) in ask(survey, &before).into_iter().zip(ask(&later, &after)).enumerate() {
        let (then, now) = match then.is_empty() || now.is_empty() {
            true => (by_graph(&survey.graph, &before[index]), by_graph(&later.graph, &after[index])),
            false => (then, now),
        };
        let follow = |binding| match binding {
            Binding::At(path, offset) => Binding::At(path.clone(), outcome.offset(&path, offset)),
            binding => binding,
        };
        let then: Vec<Binding> = then.into_iter().map(follow).collect();
        // An earlier edit of the call may have written the new name, in expectation of this one.
        let is_awaited = then == [Binding::Unresolved] && plan.before.view.overlay().contains_key(&before[index].path);
        let is_gained = |binding: &Binding| *binding != Binding::Unresolved && !then.contains(binding);
        if !then.is_empty() && !is_awaited && now.iter().any(is_gained) {
            return Err(clash(plan, &sites[index].0));
        }
    }
    Ok(())
}

fn check_overrides(outcome: &Outcome, before: &Graph, after: &Graph, symbols: &[Symbol]) -> Result<()> {
    let relatives = |graph: &Graph, symbol| [graph.overridden(symbol), graph.implementations(symbol)].concat();
    for &symbol in symbols.iter().filter(|symbol| !before.declaration(**symbol).kind.is_type()) {
        let (path, start) = (before.path(symbol), before.declaration(symbol).name_span.start as usize);
        let Some(renamed) = after.symbol_at(path, outcome.offset(path, start) as u32) else { continue };
        let known: Vec<String> = relatives(before, symbol).into_iter().map(|other| place(before, other)).collect();
        let gained = relatives(after, renamed).into_iter().find(|other| !known.contains(&place(after, *other)));
        // A Go type that comes to satisfy an interface overrides nothing.
        if let Some(other) = gained.filter(|_| !before.rules(symbol.file).closed_types) {
            let [own, theirs] = [renamed, other].map(|symbol| &after.declaration(symbol).qualified);
            let place = place(after, other);
            return Err(Error::refused(format!(
                "{own} would collide with {theirs}, at {place}, as an override. {ADVICE}"
            )));
        }
    }
    Ok(())
}

fn by_server(sources: &Sources<'_>, definition: Definition) -> Vec<Binding> {
    let Definition::Found(found) = definition else { return Vec::new() };
    let binding = |location: Location| match location {
        _ if Site::of(&location).is_some_and(|site| sources.is_import(&site)) => None,
        Location::Inside { path, range, .. } => Some(Binding::At(path, range.start)),
        Location::Outside { file, line } => Some(Binding::Outside(file, line)),
    };
    found.into_iter().filter_map(binding).collect()
}

/// Empty where it cannot tell.
fn by_graph(graph: &Graph, spot: &FilePosition) -> Vec<Binding> {
    let Some(file) = graph.snapshot().id_of(spot.path.as_str()) else { return Vec::new() };
    let (facts, span) = (graph.facts(file), Span::from(spot.offset..spot.offset + 1));
    let meant = graph.definitions_at(&spot.path, span.start);
    let is_local = || facts.bindings.iter().any(|binding| facts.names[binding.name] == *spot.word());
    match facts.uses_in(span) {
        [] | [pillion_syntax::Use { kind: pillion_syntax::UseKind::Invoke, .. }] => {
            let is_declared = facts.outline.declarations.iter().any(|declared| declared.name_span.overlaps(span));
            let is_imported = facts.imports.iter().any(|import| import.span.overlaps(span));
            Vec::from_iter((is_local() && !is_declared && !is_imported).then_some(Binding::Local))
        }
        _ if meant.is_empty() => vec![Binding::Unresolved],
        _ => {
            let at =
                |symbol| Binding::At(graph.path(symbol).clone(), graph.declaration(symbol).name_span.start as usize);
            meant.into_iter().filter(|(_, link)| *link == Link::Resolved).map(|(symbol, _)| at(symbol)).collect()
        }
    }
}

pub fn clash(plan: &Plan<'_>, site: &Site) -> Error {
    let (Plan { old, new, .. }, line) = (plan, site.text.line_of(site.range.start));
    let cause = match site.word() == *old {
        true => format!("another `{new}` would capture this use of `{old}`"),
        false => format!("`{old}` would capture this use of another `{new}`"),
    };
    let source = clip(site.text.line(line).trim(), 160);
    Error::refused(format!("not renamed: {cause}. {ADVICE}\n {}:{line} {source}", site.path))
}

fn paths(sites: &[(Site, usize)]) -> BTreeSet<WorkPath> {
    sites.iter().map(|(site, _)| site.path.clone()).collect()
}

fn place(graph: &Graph, symbol: Symbol) -> String {
    format!("{}:{}", graph.path(symbol), graph.declaration(symbol).start_line)
}
