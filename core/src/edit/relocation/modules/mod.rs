//! A move between files that are modules, whose names others import one by one: JavaScript's, Python's and Rust's.

mod exports;
mod importers;
mod needs;

use std::collections::BTreeMap;

use pillion_analysis::graph::modules::folders_around;
use pillion_analysis::graph::{Symbol, folder_of, join};
use pillion_analysis::search::is_format_capture;
use pillion_syntax::{Family, Import, Kind, Span};
use pillion_workspace::{Document, Result, Text, WorkPath, pattern};
use regex::Match;

use super::plan::{File, Move};
use super::{loading, rust, specifier};
use crate::edit::code::Code;
use crate::edit::draft::Draft;
use crate::edit::imports::{Item, traits};
use crate::edit::moving::python::is_package;

/// The names that some code takes from its file's scope, each with whether it is needed when the code runs.
type Names = BTreeMap<String, bool>;

/// With the source's directives. A new folder inside a Python package becomes a package too.
pub fn create(draft: &mut Draft, source: &Document, to: &WorkPath) -> Result<()> {
    let view = draft.view();
    let is_new = |folder: &&str| WorkPath::new(folder).is_some_and(|it| !view.workspace.root.join(&it).exists());
    let folders = Vec::from_iter(folders_around(to.as_str()).take_while(is_new));
    let is_in_package =
        source.path.as_str().ends_with(".py") && folders.last().is_some_and(|top| is_package(&view, folder_of(top)));
    for marker in folders.iter().filter_map(|folder| WorkPath::new(&join(folder, "__init__.py"))) {
        if is_in_package && marker != *to && !view.view.is_file(&marker) {
            draft.create(&marker, Text::default())?;
        }
    }
    let code = Code::of(source.path.as_str(), &source.text)?;
    draft.create(
        to,
        String::from_iter(code.directives().iter().flat_map(|it| [code.slice(*it), source.text.line_ending()])).into(),
    )
}

pub fn plan(moving: &mut Move<'_>) -> Result<()> {
    let (source, target) = (moving.source, moving.target);
    if source.code.family == Family::Rust {
        rust::check_crate(moving)?;
    }
    let mut needed = names_in(moving, true);
    let mut wanted = names_in(moving, false);
    needed.retain(|name, _| !moving.names.contains(name));
    wanted.retain(|name, _| moving.names.contains(name));
    moving.needs = needed.keys().cloned().collect();
    for name in &moving.names {
        check_free(moving, target, name, |meant| meant.iter().any(|symbol| moving.takes(*symbol)))?;
    }
    check_rebinding(moving, &needed, &wanted)?;
    moving.keeps_old_names = exports::are_public(moving);

    let takes_from_source = needed.keys().any(|name| !declared(moving, source, name).is_empty());
    let is_circular =
        |from: &File<'_>, to: &File<'_>| loading::path(moving.call, moving.graph, from.id, to.id).is_some();
    let defers_needs = source.code.family == Family::Python
        && (!wanted.is_empty() || moving.keeps_old_names || is_circular(source, target));
    let defers_wants = source.code.family == Family::Python && (takes_from_source || is_circular(target, source));
    needs::bring(moving, &needed, defers_needs)?;
    exports::carry(moving, &mut wanted)?;
    for (name, at_run_time) in wanted {
        let item = import_of(moving, (source, target), &name, defers_wants && !at_run_time)?;
        moving.import(source, item);
    }
    for file in moving.files {
        importers::follow(moving, file)?;
    }
    match source.code.family {
        Family::Rust => rust::adapt(moving),
        _ => loading::choose_point(moving),
    }
}

/// What the moved code, or else the code that stays, takes from the source's own scope.
fn names_in(moving: &Move<'_>, is_moved: bool) -> Names {
    let (source, code, mut names) = (moving.source, &moving.source.code, Names::new());
    let outline = &code.facts.outline;
    let is_in_module = |offset| {
        outline
            .enclosing(offset)
            .is_some_and(|it| outline.lineage(it).any(|it| outline.declarations[it as usize].kind == Kind::Module))
    };
    let counts =
        |offset: u32| moving.holds(offset) == is_moved && !(code.family == Family::Rust && is_in_module(offset));
    let is_postponed = code.postpones_annotations();
    let is_listed = |start: u32| {
        code.facts
            .imports
            .iter()
            .any(|it| it.reexport && it.span.range().contains(&(start as usize)) && !moving.holds(start))
    };
    for used in code.bare_uses().filter(|used| counts(used.start) && !is_listed(used.start)) {
        let (name, meant) = (code.name(used), moving.meant(source, used));
        let is_inner = !meant.is_empty()
            && meant.iter().all(|it| {
                it.file == source.id && moving.declaration(*it).parent.is_some() && moving.takes(*it) == is_moved
            });
        let is_imported_here = |it: &Import| {
            it.within.is_some()
                && moving.graph.binding(source.id, it) == Some(name)
                && used.within.is_some_and(|own| outline.lineage(own).any(|outer| Some(outer) == it.within))
        };
        if !is_inner && !code.facts.imports.iter().any(is_imported_here) {
            *names.entry(name.to_owned()).or_default() |=
                !(is_postponed && loading::is_annotation(code, code.facts.span_of(used)));
        }
    }
    for (span, name) in names_in_strings(code).into_iter().filter(|(span, _)| counts(span.start)) {
        *names.entry(name.to_owned()).or_default() |=
            code.top_level(span).is_some_and(|it| code.slice(it.span).starts_with("__all__"));
    }
    names.extend(code.underscores().any(counts).then(|| ("_".to_owned(), true)));
    // pytest passes a fixture to the parameter of its name.
    let is_fixture = |name: &&str| {
        outline
            .declarations
            .iter()
            .any(|it| it.qualified == *name && it.decorators.iter().any(|it| it.contains("fixture")))
    };
    let parameters =
        code.facts.bindings.iter().filter(|it| it.is_parameter && code.family == Family::Python && counts(it.start));
    names
        .extend(parameters.map(|it| &code.facts.names[it.name]).filter(is_fixture).map(|name| (name.to_owned(), true)));
    if code.family == Family::Rust {
        // A `use` inside the code can start with one of the file's names.
        let inner = code.facts.imports.iter().filter(|import| counts(import.span.start));
        names.extend(
            inner
                .filter(|it| is_moved || it.within.is_some())
                .filter_map(|it| Some((it.module.split("::").next()?.to_owned(), true))),
        );
        let text = if is_moved { moving.moved_code() } else { moving.remaining_code() };
        let called = traits::methods_called(&text);
        let own = outline
            .declarations
            .iter()
            .enumerate()
            .filter(|(index, it)| it.parent.is_none() && traits::is_trait_with(outline, *index, &called));
        names.extend(own.map(|(_, it)| (it.name.clone(), true)));
    }
    names
}

/// Python's quoted types and `__all__`, and what Rust's format strings capture.
fn names_in_strings<'c>(code: &Code<'c>) -> Vec<(Span, &'c str)> {
    let (text, mut found) = (code.text.as_str(), Vec::new());
    for string in pillion_syntax::strings(code.path, text).into_iter().filter(|_| code.rules.names_in_strings) {
        let is_type = || {
            let is_exported = code.top_level(string).is_some_and(|it| code.slice(it.span).starts_with("__all__"));
            let lead =
                &text[text.floor_char_boundary((string.start as usize).saturating_sub(60))..string.start as usize];
            is_exported
                || loading::is_annotation(code, string)
                || pattern!(r"(?:cast\(|bound=|TypeAlias\s*=|[A-Z]\w*\[(?:[^\]]*,)?)\s*$").is_match(lead)
        };
        let is_code = code.family == Family::Python && is_type();
        let text = code.slice(string);
        let is_captured = |word: &Match<'_>| code.family == Family::Rust && is_format_capture(text, &word.range());
        let names = pattern!(r"[^\W\d]\w*").find_iter(text).filter(|word| is_code || is_captured(word));
        found.extend(names.map(|word| (string, word.as_str())));
    }
    found
}

/// A file's own declarations of a name.
fn declared(moving: &Move<'_>, file: &File<'_>, name: &str) -> Vec<Symbol> {
    let is_it = |symbol: &Symbol| {
        let declaration = moving.declaration(*symbol);
        declaration.qualified == name
            && declaration.parent.is_none()
            && declaration.kind.is_referable()
            && declaration.kind != Kind::Invocation
    };
    moving.graph.symbols_of(file.id).filter(is_it).collect()
}

/// The imports that bind a name at the top of a file.
fn imported<'f>(moving: &Move<'_>, file: &'f File<'_>, name: &str) -> Vec<&'f Import> {
    let binds = |it: &&Import| {
        it.within.is_none()
            && !(it.reexport && file.code.family == Family::JavaScript)
            && moving.graph.binding(file.id, it) == Some(name)
    };
    file.code.facts.imports.iter().filter(binds).collect()
}

/// Refuses a name that a file has for something other than what `is_same` takes.
fn check_free(moving: &Move<'_>, file: &File<'_>, name: &str, is_same: impl Fn(&[Symbol]) -> bool) -> Result<()> {
    let meant = |start: u32| {
        Vec::from_iter(moving.graph.definitions_at(file.path(), start).into_iter().map(|(symbol, _)| symbol))
    };
    let (own, imports) = (declared(moving, file, name), imported(moving, file, name));
    let is_inner = |meant: &[Symbol]| {
        !meant.is_empty() && meant.iter().all(|it| it.file == file.id && moving.declaration(*it).parent.is_some())
    };
    let has_own_import = file.code.facts.imports.iter().any(|it| moving.graph.binding(file.id, it) == Some(name));
    let mut uses = file
        .code
        .bare_uses()
        .filter(|used| !has_own_import && file.code.name(used) == name)
        .map(|used| meant(used.start));
    let is_taken = !own.is_empty() && !is_same(&own)
        || imports.iter().any(|import| !is_same(&meant(import.span.start)))
        || uses.any(|meant| !is_same(&meant) && !is_inner(&meant));
    if is_taken { Err(moving.clash(file, name)) } else { Ok(()) }
}

/// An import is a copy in Python and read-only in JavaScript, so a variable cannot be parted from what assigns it.
fn check_rebinding(moving: &Move<'_>, needed: &Names, wanted: &Names) -> Result<()> {
    let code = &moving.source.code;
    let is_variable = |name: &&String| {
        declared(moving, moving.source, name)
            .iter()
            .any(|it| matches!(moving.declaration(*it).kind, Kind::Variable | Kind::Constant))
    };
    for name in needed
        .keys()
        .chain(wanted.keys())
        .chain(&moving.names)
        .filter(is_variable)
        .filter(|_| code.family != Family::Rust)
    {
        let is_assigned = |used: &&pillion_syntax::Use| {
            let span = code.facts.span_of(used);
            let is_left = |(node, parent): (&pillion_syntax::Node<'_>, &pillion_syntax::Node<'_>)| {
                parent.kind.contains("assignment") && node.field == "left"
                    || matches!(parent.kind, "update_expression" | "global_statement")
            };
            let around = code.tokens.around(span);
            // JavaScript's importers see a change, and Python's do not.
            let is_parted = moving.holds(used.start) != moving.names.contains(name)
                || code.family == Family::Python && (needed.contains_key(name) || wanted.contains_key(name));
            code.name(used) == name && is_parted && around.first().zip(around.get(1)).is_some_and(is_left)
        };
        if let Some(used) = code.bare_uses().find(is_assigned) {
            let place = code.place(used.start);
            return Err(moving.refusal(format_args!("`{name}` is assigned at {place}, which an import would not follow. Move it together with all that uses it")));
        }
    }
    Ok(())
}

/// How one of the two files imports a declaration that will be in the other. `is_deferred` for one that only types need.
fn import_of(
    moving: &mut Move<'_>,
    (importer, module): (&File<'_>, &File<'_>),
    name: &str,
    is_deferred: bool,
) -> Result<Item> {
    let (symbols, code) = (&declared(moving, moving.source, name), &moving.source.code);
    let item = Item::of_name(code.family, &specifier::of(moving, importer, module, None)?, name);
    Ok(match code.family {
        Family::Rust => Item { guard: rust::condition(moving, symbols), ..item },
        Family::Python => Item { guard: is_deferred.then(|| type_checking(moving, importer)), ..item },
        _ => exports::import(moving, symbols, item),
    })
}

/// The line that opens a block of imports for types, in the file's own spelling. Imports what it needs.
fn type_checking(moving: &mut Move<'_>, file: &File<'_>) -> String {
    let guard =
        |file: &File<'_>| file.code.facts.imports.iter().find_map(|import| Item::read(&file.code, import)?.guard);
    if let Some(own) = guard(file) {
        return own;
    }
    let source = moving.source;
    let mut typing = [file, source]
        .into_iter()
        .flat_map(|it| &it.code.facts.imports)
        .filter(|it| it.module == "typing" && it.name.is_none() && !it.wildcard);
    let (item, qualifier) = match typing.next() {
        Some(import) => {
            let text = import.alias.as_ref().map_or("typing".to_owned(), |alias| format!("typing as {alias}"));
            (
                Item { is_listed: false, ..Item::of_name(Family::Python, "typing", &text) },
                format!("{}.", import.alias.as_deref().unwrap_or("typing")),
            )
        }
        None => (Item::of_name(Family::Python, "typing", "TYPE_CHECKING"), String::new()),
    };
    moving.import(file, item);
    format!("if {qualifier}TYPE_CHECKING:")
}
