//! The declarations that nothing uses. Any doubt counts as a use, so that what is listed can be deleted.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use pillion_syntax::{Conventions, Family, Kind, Language, is_test_path};
use pillion_workspace::text::pieces;
use pillion_workspace::{Document, Result, WorkPath, pattern};
use serde::Serialize;

use crate::Analysis;
use crate::graph::{Graph, Symbol, folder_of};
use crate::index::{self, FileId};
use crate::references::{Site, Sources, Survey};
use crate::search::{self, Corpus};

/// How many names one search of the texts looks for.
const NAMES_AT_ONCE: usize = 200;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Unused {
    pub path: WorkPath,
    pub name: String,
    pub kind: &'static str,
    pub start_line: u32,
    pub end_line: u32,
    pub only_in_tests: bool,
    pub public: bool,
}

#[derive(Default)]
pub struct Report {
    /// In order of path and line.
    pub unused: Vec<Unused>,
    /// Those in the folder whose entry points are not known, and which are left out.
    pub other_languages: BTreeSet<&'static str>,
    pub skipped: BTreeSet<String>,
}

pub fn find(analysis: &Analysis, folder: &WorkPath, with_public: bool) -> Result<Report> {
    let (graph, project) = (Graph::over(analysis, Some(index::wait(analysis)?), &[])?, analysis.workspace.project()?);
    let (api, mut report, mut suspects) = (public_api(&graph), Report::default(), Vec::new());
    for file in graph.snapshot().ids() {
        analysis.check_cancelled()?;
        let (path, language) = (&graph.snapshot()[file].path, graph.snapshot()[file].language);
        let Some(language) =
            language.filter(|it| it.family != Family::Prose && path.is_within(folder) && !project.hides(path))
        else {
            continue;
        };
        if language.refactoring().is_none() {
            report.other_languages.insert(language.name);
            continue;
        }
        let is_suspect = |symbol: &Symbol| {
            (with_public || !api.contains(symbol))
                && !is_called_unnamed(&graph, *symbol, language)
                && graph.uses(*symbol).iter().all(|used| !counts(&graph, *symbol, used.file, used.span.start, true))
        };
        suspects.extend(graph.symbols_of(file).filter(is_suspect));
    }

    // Most are named nowhere else, which one pass over the texts shows for all.
    let name = |symbol: &Symbol| graph.declaration(*symbol).name.as_str();
    let (places, skipped) = occurrences(analysis, &suspects.iter().map(name).collect())?;
    report.skipped.extend(skipped);
    let (lone, doubtful): (Vec<Symbol>, Vec<Symbol>) = suspects.iter().partition(|it| places.get(name(it)) == Some(&1));
    let mut only_in_tests = BTreeMap::from_iter(lone.into_iter().map(|symbol| (symbol, false)));

    let sources = Sources::new(analysis);
    for suspects in doubtful.chunks(NAMES_AT_ONCE) {
        let survey = Survey::of(analysis, &Vec::from_iter(suspects.iter().map(name)))?;
        for &suspect in suspects {
            analysis.check_cancelled()?;
            let (path, declaration) = (graph.path(suspect), graph.declaration(suspect));
            let Some(symbol) = survey.graph.symbol_at(path, declaration.name_span.start) else { continue };
            let mut sites = Vec::from_iter(survey.candidates(&[symbol]).into_iter().map(|candidate| candidate.site));
            sites.extend(survey.mentions(symbol)?.into_iter().chain(unread(&survey, &sources, symbol)));
            sites.retain(|site| !sources.is_import(site) || is_renamed(&sources, site));
            let is_used = |but_for_tests| {
                sites.iter().any(|site| {
                    let file = survey.graph.snapshot().id_of(site.path.as_str());
                    file.is_none_or(|file| counts(&survey.graph, symbol, file, site.range.start as u32, but_for_tests))
                })
            };
            only_in_tests.extend((!is_used(true)).then(|| (suspect, is_used(false))));
        }
        report.skipped.extend(survey.skipped());
    }

    let is_outermost = |symbol: &Symbol| graph.lineage(*symbol).skip(1).all(|it| !only_in_tests.contains_key(&it));
    for symbol in suspects.into_iter().filter(is_outermost) {
        let declaration = graph.declaration(symbol);
        report.unused.extend(only_in_tests.get(&symbol).map(|&only_in_tests| Unused {
            path: graph.path(symbol).clone(),
            name: declaration.qualified.clone(),
            kind: declaration.kind.as_str(),
            start_line: declaration.start_line,
            end_line: declaration.end_line,
            only_in_tests,
            public: api.contains(&symbol),
        }));
    }
    Ok(report)
}

/// How often each name stands in any text, and the files that were not read.
fn occurrences<'a>(analysis: &Analysis, names: &HashSet<&'a str>) -> Result<(HashMap<&'a str, usize>, Vec<String>)> {
    let named = |it: Document| Some(Vec::from_iter(pieces(&it.text).filter_map(|word| names.get(word).copied())));
    let found = Corpus::with_generated(analysis).search(analysis, pattern!(r"\w"), named)?;
    let mut places = HashMap::new();
    found.matches.into_iter().flatten().for_each(|name| *places.entry(name).or_default() += 1);
    Ok((places, found.skipped))
}

/// Whether a place keeps a declaration alive. Its own body does not, nor do a type's `impl` blocks and methods.
fn counts(graph: &Graph, symbol: Symbol, file: FileId, offset: u32, but_for_tests: bool) -> bool {
    let within = graph.facts(file).outline.enclosing(offset).map(|index| Symbol { file, index });
    let is_own = within.into_iter().flat_map(|inner| graph.lineage(inner)).any(|outer| {
        let (own, other) = (graph.declaration(symbol), graph.declaration(outer));
        let is_extension = other.parent.is_none()
            && !other.name.contains(" for ")
            && graph.extends_something(outer)
            && graph.extended_types(outer).contains(&symbol);
        outer == symbol || own.kind.is_type() && is_extension
    });
    let is_test = is_test_code(graph, file, within) && !is_test_code(graph, symbol.file, Some(symbol));
    !(is_own || but_for_tests && is_test)
}

fn is_test_code(graph: &Graph, file: FileId, within: Option<Symbol>) -> bool {
    let is_for_tests = |it: Symbol| {
        graph.declaration(it).is_test || graph.declaration(it).decorators.iter().any(|it| it == "cfg(test)")
    };
    is_test_path(graph.snapshot()[file].path.as_str())
        || within.is_some_and(|inner| graph.lineage(inner).any(is_for_tests))
}

/// Where the name stands in a way that the graph has no edge for: in a format string or a quoted type, or after a dot
/// that it ties to another type, which in a dynamic language proves nothing.
fn unread(survey: &Survey<'_>, sources: &Sources<'_>, symbol: Symbol) -> Vec<Site> {
    let (graph, declaration) = (&survey.graph, survey.graph.declaration(symbol));
    let is_loose = graph.is_member(symbol) || graph.family(symbol.file) == Some(Family::Rust);
    let mut sites = Vec::new();
    for document in survey.beside(symbol) {
        let is_unread = |site: &Site| {
            let (before, facts) = (&site.text[..site.range.start], sources.facts(&site.path, &site.text));
            let is_member = before.ends_with(['.', ':']) && !facts.uses_in(site.range.clone().into()).is_empty();
            let is_in_text =
                before.ends_with(['"', '\'', '[', '{']) || search::is_format_capture(&site.text, &site.range);
            is_loose && is_member || is_in_text && !sources.is_declaration(site)
        };
        let named = search::words_in(&document.text, &declaration.name)
            .map(|range| Site::new(document.path.clone(), document.text.clone(), range));
        sites.extend(named.filter(is_unread));
    }
    sites
}

/// A default export, or one under another name, is used by names that no search finds.
fn is_renamed(sources: &Sources<'_>, site: &Site) -> bool {
    let facts = sources.facts(&site.path, &site.text);
    facts.imports.iter().any(|it| it.reexport && it.alias.is_some() && it.span.range().contains(&site.range.start))
}

/// Whether the language, a runner or a library may call it without its name.
fn is_called_unnamed(graph: &Graph, symbol: Symbol, language: &Language) -> bool {
    let (declaration, conventions) = (graph.declaration(symbol), Conventions::of(Some(language.family)));
    let Some(rules) = language.refactoring() else { return true };
    let is_registered =
        |decorator: &String| !rules.inert_decorators.has(decorator.split(['(', ' ']).next().unwrap_or_default());
    let is_listed = declaration.kind.is_callable()
        || declaration.kind.is_type()
        || matches!(declaration.kind, Kind::Constant | Kind::Variable | Kind::Macro);
    let is_in_value = graph.lineage(symbol).skip(1).any(|it| {
        matches!(
            graph.declaration(it).kind,
            Kind::Variable | Kind::Constant | Kind::Test | Kind::Suite | Kind::Hook | Kind::Invocation
        )
    });
    let file_name = graph.path(symbol).file_name();
    let is_read_by_a_tool = [".config.", ".d.ts", ".pyi", ".stories."].iter().any(|it| file_name.contains(it))
        || ["conf.py", "settings.py", "noxfile.py"].contains(&file_name);
    let may_override = || {
        let is_marked = declaration.decorators.iter().any(|it| it.eq_ignore_ascii_case("override"));
        is_marked
            || !graph.overridden(symbol).is_empty()
            || conventions.overrides_are_unmarked && !graph.foreign_supertypes(symbol).is_empty()
    };
    let is_method_of_a_value = declaration.kind == Kind::Method
        && graph.owners(symbol).iter().all(|it| graph.declaration(*it).kind == Kind::Object);
    !is_listed
        || is_in_value
        || is_read_by_a_tool
        || is_method_of_a_value
        || language.embeds_code() && declaration.exported
        || graph.is_constructor(symbol)
        || graph.is_registered_by_base(symbol)
        || declaration.name.starts_with('<')
        || declaration.decorators.iter().any(is_registered)
        || rules.entry_points.has(&declaration.name)
        || conventions.load_hooks.has(&declaration.name)
        || [symbol]
            .into_iter()
            .chain(graph.descendants(symbol))
            .any(|it| graph.declaration(it).is_test || graph.declaration(it).name == "main")
        || graph.is_member(symbol) && (conventions.implicit_methods.has(&declaration.name) || may_override())
}

/// What a package hands to others: its exports, the types in their signatures, and the public members of those.
fn public_api(graph: &Graph) -> BTreeSet<Symbol> {
    let snapshot = graph.snapshot();
    let is_entry = |file: &FileId| {
        let path = snapshot[*file].path.as_str();
        let is_internal = folder_of(path).split('/').any(|name| name == "internal");
        !is_test_path(path)
            && match graph.family(*file) {
                Some(Family::Go) => snapshot[*file].package() != Some("main") && !is_internal,
                Some(Family::Python) => path.ends_with("__init__.py"),
                Some(Family::Rust) => graph.cargo_package(*file).and_then(|it| it.library_root()) == Some(path),
                family => family == Some(Family::Jvm),
            }
    };
    let is_public = |symbol: &Symbol| {
        let (declaration, parent) =
            (graph.declaration(*symbol), graph.parent(*symbol).map(|it| graph.declaration(it).kind));
        let has = |keyword: &str| declaration.signature.split(' ').any(|word| word == keyword);
        match graph.family(symbol.file) {
            Some(Family::Rust) => {
                has("pub")
                    || parent == Some(Kind::Trait)
                    || declaration.decorators.iter().any(|it| it == "macro_export")
            }
            Some(Family::Jvm) => has("public") || has("protected") || parent == Some(Kind::Interface),
            _ => declaration.exported,
        }
    };
    let mut files = Vec::from_iter(snapshot.ids().into_iter().filter(is_entry).chain(graph.package_entries()));
    let (mut seen, mut api, mut queue) = (BTreeSet::new(), BTreeSet::new(), Vec::new());
    while !files.is_empty() || !queue.is_empty() {
        for file in std::mem::take(&mut files).into_iter().filter(|file| seen.insert(*file)) {
            queue.extend(graph.symbols_of(file).filter(|it| graph.parent(*it).is_none()).filter(is_public));
            let passes_on = Conventions::of(graph.family(file)).imports_are_exports;
            for import in graph.facts(file).imports.iter().filter(|it| it.reexport || passes_on) {
                let named = graph.definitions_at(&snapshot[file].path, import.span.start);
                let loaded = graph.files_loaded(file, &import.module, import.name.as_deref()).last().copied();
                files.extend(
                    loaded.or_else(|| graph.module_scope(file, import)).filter(|_| named.is_empty() || import.wildcard),
                );
                queue.extend(named.into_iter().map(|(symbol, _)| symbol));
            }
        }
        while let Some(symbol) = queue.pop() {
            let declaration = graph.declaration(symbol);
            if !api.insert(symbol) {
                continue;
            } else if declaration.kind == Kind::Module && declaration.body.is_none() {
                files.extend(graph.module_file(symbol));
            }
            let is_in_signature = |start: u32| declaration.body.is_none_or(|body| start < body.start);
            queue.extend(
                graph
                    .callees(symbol)
                    .into_iter()
                    .filter(|it| is_in_signature(it.span.start) && graph.declaration(it.symbol).kind.is_type())
                    .map(|it| it.symbol),
            );
            let members = graph.descendants(symbol).filter(|inner| graph.parent(*inner) == Some(symbol));
            queue.extend(members.filter(|it| !declaration.kind.is_callable() && is_public(it)));
        }
    }
    // A type's methods can lie in other files than the type.
    let blocks =
        snapshot.ids().into_iter().filter(|it| graph.rules(*it).impl_blocks).flat_map(|file| graph.symbols_of(file));
    let methods =
        Vec::from_iter(blocks.filter(|it| is_public(it) && graph.owners(*it).iter().any(|owner| api.contains(owner))));
    api.into_iter().chain(methods).collect()
}
