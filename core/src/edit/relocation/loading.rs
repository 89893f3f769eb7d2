//! What runs while a Python or JavaScript module loads, which decides where code may stand and which cycles are borne.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use pillion_analysis::graph::Graph;
use pillion_analysis::index::FileId;
use pillion_analysis::{Analysis, index};
use pillion_syntax::{Family, Import, Kind, Span, UseKind};
use pillion_workspace::words::some_of;
use pillion_workspace::{Result, pattern};

use super::plan::Move;
use crate::edit::code::Code;
use crate::edit::draft::Draft;
use crate::edit::imports::Item;

pub fn is_annotation(code: &Code<'_>, span: Span) -> bool {
    code.tokens.around(span).iter().any(|node| code.rules.annotations.has(node.kind))
}

/// The code goes before the first statement that runs it, or else before what closes the file.
pub fn choose_point(moving: &mut Move<'_>) -> Result<()> {
    let (source, target) = (&moving.source.code, &moving.target.code);
    let is_closing = |span: &Span| {
        pattern!(r"^(?:if __name__\b|module\.exports\b|export default \w+;?$)").is_match(target.slice(*span))
    };
    let closing =
        target.tokens.children(None).into_iter().map(|node| node.span).find(is_closing).map(|span| span.start);
    let eager = eager_names(target, |_| true)
        .into_iter()
        .filter(|(name, _)| moving.names.contains(name))
        .map(|(_, start)| start);
    let Some(start) = eager.chain(closing).min() else { return Ok(()) };
    let commented =
        target.facts.outline.declarations.iter().find(|it| it.full_span.start <= start && start <= it.span.start);
    moving.point.0 = commented.map_or(start, |it| it.full_span.start) as usize;
    let needed = eager_names(source, |offset| moving.holds(offset));
    let is_too_late = |it: &&pillion_syntax::Declaration| {
        it.parent.is_none() && it.span.start >= start && needed.contains_key(&it.name)
    };
    match target.facts.outline.declarations.iter().find(is_too_late) {
        Some(late) => Err(moving.refusal(format_args!(
            "{} needs it before `{}`, which it needs itself. Reorder that file first",
            target.path, late.name
        ))),
        None => Ok(()),
    }
}

/// Refuses a new import that closes a cycle, unless the language can load that.
pub fn check_cycles(moving: &Move<'_>, draft: &Draft) -> Result<()> {
    let call = draft.view();
    let graph = Graph::over(&call, Some(index::wait(&call)?), &[])?;
    for before in moving
        .files
        .iter()
        .filter(|it| draft.files.get(it.path()).is_some_and(|file| file.text() != Some(it.code.text)))
    {
        let (Some(file), Ok(document)) = (graph.snapshot().id_of(before.code.path), call.view.read(before.path()))
        else {
            continue;
        };
        let code = Code::of(before.code.path, &document.text)?;
        let old = Vec::from_iter(
            loads(moving.graph, before.id, &before.code)
                .map(|(it, loaded)| (&it.name, &moving.graph.snapshot()[loaded].path)),
        );
        let eager = eager_names(&code, |_| true);
        let is_fragile = |(import, loaded): &(&Import, FileId)| {
            let is_copied =
                code.family == Family::Python || Item::read(&code, import).is_some_and(|it| it.loader.is_some());
            let is_module = graph.files_loaded(file, &import.module, None).last() != Some(loaded)
                || import.name.is_none() && !import.wildcard;
            let meant = graph.definitions_at(before.path(), import.span.start);
            let is_erased = code.family == Family::JavaScript
                && !meant.is_empty()
                && meant.iter().all(|(it, _)| matches!(graph.declaration(*it).kind, Kind::Type | Kind::Interface));
            let is_run = !import.reexport
                && !is_erased
                && graph.binding(file, import).is_some_and(|name| eager.contains_key(name));
            !old.contains(&(&import.name, &graph.snapshot()[*loaded].path)) && (is_copied && !is_module || is_run)
        };
        let fragile = Vec::from_iter(loads(&graph, file, &code).filter(is_fragile));
        for loaded in BTreeSet::from_iter(fragile.iter().map(|(_, loaded)| *loaded)) {
            let Some(cycle) = path(&call, &graph, loaded, file) else { continue };
            let files =
                Vec::from_iter([file].iter().chain(&cycle).map(|it| graph.snapshot()[*it].path.as_str())).join(" → ");
            let advice = match some_of(moving.all_needs()) {
                none if none.is_empty() => "Choose another `newPath`".to_owned(),
                names => format!("Move what it needs along, in `symbols`: {names}"),
            };
            let language = if code.family == Family::Python { "Python" } else { "JavaScript" };
            return Err(moving.refusal(format_args!(
                "it would make an import cycle that {language} cannot load, {files}. {advice}"
            )));
        }
    }
    Ok(())
}

/// The files by which loading one loads the other, with both ends.
pub fn path(call: &Analysis, graph: &Graph, from: FileId, to: FileId) -> Option<Vec<FileId>> {
    // The index tells which files may lead there, and only those are parsed.
    let (mut may_lead, mut queue) = (BTreeSet::from([to]), vec![to]);
    while let Some(file) = queue.pop() {
        queue.extend(graph.importers(file).iter().filter(|importer| may_lead.insert(**importer)));
    }
    let (mut previous, mut queue) = (BTreeMap::from([(from, from)]), VecDeque::from([from]));
    while let Some(file) = queue.pop_front().filter(|_| !previous.contains_key(&to)) {
        let Ok(document) = call.view.read(&graph.snapshot()[file].path) else { continue };
        let Ok(code) = Code::of(document.path.as_str(), &document.text) else { continue };
        for (_, loaded) in loads(graph, file, &code).filter(|(_, loaded)| may_lead.contains(loaded)) {
            previous.entry(loaded).or_insert_with(|| {
                queue.push_back(loaded);
                file
            });
        }
    }
    previous.get(&to)?;
    let mut files = Vec::from_iter(std::iter::successors(Some(to), |file| (*file != from).then(|| previous[file])));
    files.reverse();
    Some(files)
}

/// The imports that run when a file loads, each with the file that it asks for.
fn loads<'c>(graph: &'c Graph, file: FileId, code: &'c Code<'_>) -> impl Iterator<Item = (&'c Import, FileId)> {
    let runs = |import: &&Import| {
        let is_for_types = |it: Item| it.guard.is_some() || it.is_for_types();
        !import.module.is_empty()
            && !is_deferred(code, import.span)
            && !Item::read(code, import).is_some_and(is_for_types)
    };
    code.facts
        .imports
        .iter()
        .filter(runs)
        .filter_map(move |it| Some((it, *graph.files_loaded(file, &it.module, it.name.as_deref()).last()?)))
}

/// The names that are evaluated as the chosen statements run, also through the file's functions, each with the start
/// of the first such statement.
pub fn eager_names(code: &Code<'_>, is_chosen: impl Fn(u32) -> bool) -> BTreeMap<String, u32> {
    let is_postponed = code.postpones_annotations();
    let is_value = |used: &&pillion_syntax::Use| {
        !(is_postponed && is_annotation(code, code.facts.span_of(used))
            || used.kind == UseKind::Type && code.family != Family::Python)
    };
    let values = Vec::from_iter(code.bare_uses().filter(is_value));
    let (mut names, mut run) = (BTreeMap::new(), BTreeSet::new());
    for first in values.iter().filter(|used| is_chosen(used.start) && !is_deferred(code, code.facts.span_of(used))) {
        let (start, mut queue) = (code.top_level(code.facts.span_of(first)).map_or(0, |it| it.span.start), vec![first]);
        while let Some(used) = queue.pop() {
            names.entry(code.name(used).to_owned()).or_insert(start);
            if pillion_analysis::references::site::is_call(used.kind) && run.insert(used.name) {
                let called = code.facts.outline.declarations.iter().filter(|it| it.qualified == code.name(used));
                called.for_each(|it| {
                    queue.extend(values.iter().filter(|inner| it.span.range().contains(&(inner.start as usize))))
                });
            }
        }
    }
    names
}

fn is_deferred(code: &Code<'_>, span: Span) -> bool {
    let around = code.tokens.around(span);
    let is_default = code.family == Family::JavaScript && around.iter().any(|it| code.rules.functions.has(it.kind));
    is_default || around.windows(2).any(|pair| pair[0].field == "body" && code.rules.functions.has(pair[1].kind))
}
