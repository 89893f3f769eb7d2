//! The declarations that must keep one signature, and every use of any of them.

use std::cell::LazyCell;

use pillion_analysis::Analysis;
use pillion_analysis::graph::{self, Graph, Link};
use pillion_analysis::references::{CrossCheck, Site, Sources, Survey, Unseen, twins};
use pillion_analysis::search::words_in;
use pillion_analysis::symbol::Symbol;
use pillion_syntax::{Node, Tokens, UseKind};
use pillion_workspace::servers::{self, Definition, FilePosition, Lookup, ServerError, ServerReply, Thoroughness};
use pillion_workspace::{Error, Result, pattern};

use super::BY_HAND;
use crate::edit::draft::Draft;
use crate::edit::inherited::library_member;
use crate::edit::refactor::ask_about;

pub struct Family<'a> {
    pub survey: Survey<'a>,
    pub server: String,
    /// The one that was named, then its overrides, what it overrides, and their twins.
    pub members: Vec<graph::Symbol>,
    /// In order. Each is the name alone.
    pub uses: Vec<Site>,
    pub unseen: Unseen,
}

impl<'a> Family<'a> {
    /// `call` is the draft's view.
    pub fn of(draft: &Draft, call: &'a Analysis, symbol: &Symbol) -> Result<Family<'a>> {
        let declaration = symbol.declaration();
        let ServerReply { server, value: locations, doubt } = match ask_about(draft, symbol, uses) {
            Err(ServerError::Absent(why)) => return Err(Error::unavailable(format!("{why}. {BY_HAND}"))),
            answer => answer?,
        };
        if let Some(doubt) = doubt {
            return Err(Error::unavailable(format!("{doubt}. {BY_HAND}")));
        }
        let owner = declaration.owner().and_then(|owner| owner.rsplit('.').next());
        let names = Vec::from_iter([declaration.name.as_str()].into_iter().chain(owner));
        let (sources, survey) = (Sources::new(call), Survey::of(call, &names)?);
        let own = survey.graph.symbol_at(symbol.path(), declaration.name_span.start);
        let own =
            own.ok_or_else(|| Error::refused(format!("{} is in a file too large to parse. {BY_HAND}", symbol.id())))?;
        let members = members(&survey, own);
        // tsserver counts the member that a method overrides among its references, also a library's.
        let is_foreign =
            |found: &servers::Location| Site::of(found).is_none_or(|site| !sources.is_the_projects(&site.path));
        let is_inherited = survey.graph.family(own.file) == Some(pillion_syntax::Family::JavaScript)
            && !survey.graph.foreign_supertypes(own).is_empty()
            && !survey.graph.is_constructor(own)
            && locations.iter().any(is_foreign);
        check_ownership(&survey, &sources, &members, is_inherited)?;

        let mut sites = in_draft(draft, &locations);
        for other in members[1..].iter().filter_map(|other| survey.declared(*other)) {
            // Where no server answers for one, its calls are among the candidates.
            sites.extend(uses(call, &other.spot()).iter().flat_map(|answer| &answer.value).filter_map(Site::of));
        }
        let mut candidates = survey.candidates(&members);
        if survey.graph.is_constructor(own) && survey.graph.rules(own.file).dynamic {
            sites.extend(constructions(&survey, &sources, own));
            candidates.retain(|candidate| candidate.site.word() == declaration.name);
        }
        let (symbols, seen, thoroughness) = (&members, &sites, Thoroughness::ForAnEdit);
        let mut missed =
            CrossCheck { survey: &survey, sources: &sources, symbols, seen, thoroughness }.run(candidates)?;
        sites.extend(missed.confirmed.drain(..).chain(missed.likely.drain(..)));
        sites.iter_mut().for_each(|site| narrow(site, &declaration.name));
        sites.retain(|site| !sources.is_import(site) && !sources.is_declaration(site) && !site.is_quoted());
        Site::put_in_order(&mut sites);
        if survey.graph.family(own.file) == Some(pillion_syntax::Family::Go) && survey.graph.is_member(own) {
            // gopls counts the calls of any method that shares an interface with it, also a library's.
            let found = call.definitions(symbol.path(), &Vec::from_iter(sites.iter().map(Site::spot)), thoroughness);
            let is_librarys =
                |it: &Definition| matches!(it, Definition::Found(all) if !all.is_empty() && all.iter().all(is_foreign));
            sites = sites.into_iter().zip(&found).filter(|(_, it)| !is_librarys(it)).map(|(site, _)| site).collect();
        }
        // A text that only names it needs no change.
        missed.possible.retain(|site| {
            site.text[site.range.end..].starts_with('(')
                || sources.is_call(site)
                || !sources.facts(&site.path, &site.text).uses_in(site.range.clone().into()).is_empty()
        });
        let unseen = missed.describe(&sources);
        Ok(Family { survey, server, members, uses: sites, unseen })
    }
}

/// Whether the name at this byte is a type's, in the graph.
pub fn is_type(graph: &Graph, site: &Site, offset: u32) -> bool {
    let meant = graph.definitions_at(&site.path, offset);
    meant.iter().any(|(symbol, link)| *link == Link::Resolved && graph.declaration(*symbol).kind.is_type())
}

fn uses(call: &Analysis, spot: &FilePosition) -> servers::ServerResult<Vec<servers::Location>> {
    call.servers()?.locations(call, spot, Lookup::References)
}

/// An editor's answer is about the texts before the call. A use that an edit rewrote since is left to the graph.
fn in_draft(draft: &Draft, locations: &[servers::Location]) -> Vec<Site> {
    let follow = |site: Site| {
        let path = draft.current_path(&site.path);
        let Some(file) = draft.files.get(&path) else { return Some(site) };
        Some(Site::new(path, file.text()?.clone(), file.follow_from(&site.text, site.range)?))
    };
    locations.iter().filter_map(Site::of).filter_map(follow).collect()
}

fn members(survey: &Survey<'_>, own: graph::Symbol) -> Vec<graph::Symbol> {
    let (graph, mut members, mut next) = (&survey.graph, vec![own], 0);
    while let Some(&symbol) = members.get(next) {
        next += 1;
        let (declared, rules) = (graph.declaration(symbol), graph.rules(symbol.file));
        let mut related = [graph.overridden(symbol), graph.implementations(symbol), twins::of(survey, symbol)].concat();
        if rules.dynamic {
            let is_overload = |other: &graph::Symbol| {
                let other = graph.declaration(*other);
                other.name == declared.name && other.parent == declared.parent && other.kind.is_callable()
            };
            related.extend(graph.symbols_of(symbol.file).filter(is_overload));
        } else if rules.overloads {
            // The graph tells overloads apart by their number of parameters alone.
            related.retain(|other| has_same_types(survey, symbol, *other));
        }
        if rules.structural && graph.is_member(symbol) && !graph.is_constructor(symbol) {
            let ask = |site: Site| {
                survey.analysis.servers().ok()?.locations(survey.analysis, &site.spot(), Lookup::Implementations).ok()
            };
            let found = survey.declared(symbol).and_then(ask).into_iter().flat_map(|answer| answer.value);
            related.extend(
                found
                    .filter_map(|it| Site::of(&it))
                    .filter_map(|site| graph.symbol_at(&site.path, site.range.start as u32)),
            );
        }
        for other in related {
            members.extend((!members.contains(&other)).then_some(other));
        }
    }
    members
}

/// A type variable, which is written in capitals, fits any type.
fn has_same_types(survey: &Survey<'_>, one: graph::Symbol, other: graph::Symbol) -> bool {
    let types = |symbol: graph::Symbol| {
        let facts = survey.graph.facts(symbol.file);
        let own = facts.bindings.iter().filter(|it| it.is_parameter && it.within == Some(symbol.index));
        let (text, body) = (survey.declared(symbol).map(|site| site.text), survey.graph.declaration(symbol).body);
        let own = own.filter(|it| body.is_none_or(|body| it.start < body.start));
        Vec::from_iter(
            own.map(|it| Some(text.as_ref()?[it.typing.declared?.span.range()].split('<').next()?.to_owned())),
        )
    };
    let is_variable =
        |name: &Option<String>| name.as_ref().is_none_or(|name| name.len() <= 2 && name.to_uppercase() == *name);
    types(one).iter().zip(&types(other)).all(|(one, other)| one == other || is_variable(one) || is_variable(other))
}

/// Refuses a method whose signature a library has set.
fn check_ownership(
    survey: &Survey<'_>,
    sources: &Sources<'_>,
    members: &[graph::Symbol],
    is_inherited: bool,
) -> Result<()> {
    let graph = &survey.graph;
    for &member in
        members.iter().filter(|member| graph.overridden(**member).is_empty() && !graph.is_constructor(**member))
    {
        let (declaration, foreign) = (graph.declaration(member), graph.foreign_supertypes(member));
        let is_marked = declaration.decorators.iter().any(|it| it.eq_ignore_ascii_case("override"))
            || declaration.signature.contains("override ");
        let is_implemented = graph.rules(member.file).impl_blocks && !foreign.is_empty();
        let is_special =
            declaration.name.starts_with("__") && declaration.name.ends_with("__") && declaration.name != "__call__";
        if is_marked
            || is_inherited
            || is_implemented
            || is_special
            || declaration.is_test
                && !graph.rules(member.file).dynamic
                && graph.family(member.file) != Some(pillion_syntax::Family::Jvm)
            || library_member(survey, sources, member, &[&declaration.name]).is_some()
        {
            let (name, path) = (&declaration.qualified, graph.path(member));
            return Err(Error::refused(format!(
                "{path}::{name} has the signature that a library or the language calls it with. {BY_HAND}"
            )));
        }
    }
    Ok(())
}

/// Where a constructor's class, or a class that inherits it, is called, or handed on to be called elsewhere.
fn constructions(survey: &Survey<'_>, sources: &Sources<'_>, constructor: graph::Symbol) -> Vec<Site> {
    let (graph, name) = (&survey.graph, &survey.graph.declaration(constructor).name);
    let classes = graph.owners(constructor).into_iter().flat_map(|owner| [vec![owner], graph.subtypes(owner)].concat());
    let mut sites = Vec::new();
    for class in classes.filter(|class| graph.members_of(&[*class], name) == [constructor]) {
        let Some(declared) = survey.declared(class) else { continue };
        sites.extend(
            uses(survey.analysis, &declared.spot()).iter().flat_map(|answer| &answer.value).filter_map(Site::of),
        );
        // Without a project file, a server knows only the files that are open.
        sites.extend(survey.uses(class).into_iter().filter(|site| !site.by_name));
        let span = graph.declaration(class).span.range();
        let own = words_in(&declared.text[span.clone()], "cls").map(|it| span.start + it.start..span.start + it.end);
        sites.extend(own.map(|range| Site { range, ..declared.clone() }));
    }
    let is_decorator = |site: &Site| {
        sources
            .facts(&site.path, &site.text)
            .uses_in(site.range.clone().into())
            .iter()
            .any(|it| it.kind == UseKind::Decorator)
    };
    Site::put_in_order(&mut sites);
    let kept = sites.chunk_by(|one, next| one.path == next.path).flat_map(|sites| {
        let tokens = LazyCell::new(|| Tokens::of(sites[0].path.as_str(), &sites[0].text));
        sites.iter().filter(move |site| sources.is_call(site) || is_decorator(site) || is_handed_on(&tokens, site))
    });
    kept.cloned().collect()
}

/// Whether a class is stored, returned or passed to something that does more than test an object against it.
fn is_handed_on(tokens: &Tokens<'_>, site: &Site) -> bool {
    let around = tokens.around(site.range.clone().into());
    let is_part = |inner: &Node<'_>, outer: &Node<'_>| {
        matches!(outer.kind, "list" | "tuple" | "array" | "conditional_expression" | "ternary_expression")
            || outer.kind == "boolean_operator"
            || matches!(inner.field, "attribute" | "property")
    };
    let Some([inner, outer]) = around.windows(2).find(|pair| !is_part(&pair[0], &pair[1])) else { return false };
    match outer.kind {
        "argument_list" | "arguments" => {
            let tests =
                pattern!(r"(?:isinstance|issubclass|cast|super|[rR]aises\w*|warns|[iI]nstance(?:Of)?|[tT]hrow\w*)$");
            outer.field != "superclasses" && !tests.is_match(&site.text[..outer.span.start as usize])
        }
        "return_statement" => true,
        "subscript" | "binary_operator" | "binary_expression" | "except_clause" => false,
        _ => matches!(inner.field, "value" | "right"),
    }
}

/// A server's range may begin with `new` or a qualifier, and take in the arguments.
fn narrow(site: &mut Site, name: &str) {
    let head = site.word().split('(').next().unwrap_or_default();
    let head = if head.starts_with("new ") { head.split('<').next().unwrap_or(head) } else { head };
    let last = || crate::edit::code::words(head).last().map(|(at, word)| at..at + word.len());
    if let Some(word) = words_in(head, name).last().or_else(last) {
        site.range = site.range.start + word.start..site.range.start + word.end;
    }
}
