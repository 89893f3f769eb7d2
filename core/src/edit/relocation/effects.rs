//! Refuses to part a value from the statements that fill it, and says what else a move may keep from running.

use pillion_analysis::affected::has_active_decorator;
use pillion_analysis::graph::Graph;
use pillion_analysis::index;
use pillion_analysis::index::FileId;
use pillion_syntax::{Family, Import, Kind, Span, Use, UseKind, Value};
use pillion_workspace::{Result, pattern};

use super::loading::{eager_names, path};
use super::plan::Move;
use crate::edit::draft::Draft;

pub fn check(moving: &Move<'_>, draft: &mut Draft) -> Result<()> {
    let (source, target) = (&moving.source.code, moving.target.code.path);
    let moved = Vec::from_iter(
        source.facts.outline.declarations.iter().filter(|it| it.parent.is_none() && moving.holds(it.span.start)),
    );
    let is_value = |kind| matches!(kind, Kind::Variable | Kind::Constant);
    if source.family == Family::Go {
        let calls_own = |span: Span| {
            let is_own = |used: &Use| !moving.graph.definitions_at(moving.source.path(), used.start).is_empty();
            source
                .facts
                .uses_in(span)
                .iter()
                .any(|it| it.kind == UseKind::Call && it.receiver == Value::None && is_own(it))
        };
        let early =
            moved.iter().find(|it| it.kind == Kind::Variable && source.has_effects(it.span) && calls_own(it.span));
        draft.cautions.extend(early.map(|it| format!("{} may be initialised in another order", it.name)));
    }
    if !matches!(source.family, Family::Python | Family::JavaScript) {
        return Ok(());
    }
    let needed = eager_names(source, |offset| moving.holds(offset));
    let first = moving.spans.iter().map(|span| span.start).min().unwrap_or_default();
    for statement in source
        .tokens
        .children(None)
        .iter()
        .filter(|it| it.kind == "expression_statement" && !moving.holds(it.span.start))
    {
        let Some(found) = pattern!(r"^([\w$]+)[.\[]").captures(source.slice(statement.span)) else { continue };
        let is_own_value =
            source.facts.outline.declarations.iter().any(|it| it.qualified == found[1] && is_value(it.kind));
        let is_read_first =
            statement.span.start > first && needed.contains_key(&found[1]) && moved.iter().any(|it| is_value(it.kind));
        if is_own_value && (moving.names.contains(&found[1]) || is_read_first) {
            let place = source.place(statement.span.start);
            let changes = pattern!(r"^[\w$]+(?:\.(?:set|add|push|append|extend|update|insert|register|use)|[^(=]*=)");
            if !changes.is_match(source.slice(statement.span)) {
                draft.cautions.push(format!("{place} may change {} as it loads", &found[1]));
                continue;
            }
            return Err(moving.refusal(format_args!(
                "`{}` is changed as its file loads, at {place}. Use `replace_text`",
                &found[1]
            )));
        }
    }
    let call = draft.view();
    let graph = Graph::over(&call, Some(index::wait(&call)?), &[])?;
    let [from, to] = [source.path, target].map(|path| graph.snapshot().id_of(path));
    let loads = |from: Option<FileId>, to: Option<FileId>| {
        from.zip(to).and_then(|(from, to)| path(&call, &graph, from, to)).is_some()
    };
    if let Some(decorated) = moved.iter().find(|it| has_active_decorator(it)).filter(|_| !loads(from, to)) {
        draft.cautions.push(format!("{}'s decorator runs only where {target} is imported", decorated.name));
    }
    let is_for_effect = |it: &&Import| {
        source.family == Family::JavaScript
            && !pattern!(r"\.(?:css|scss|sass|less)$").is_match(&it.module)
            && pattern!(r#"^(?:import\s*["']|require\()"#)
                .is_match(source.top_level(it.span).map_or("", |node| source.slice(node.span)))
    };
    let lacked = source
        .facts
        .imports
        .iter()
        .filter(is_for_effect)
        .find(|it| moving.target.code.facts.imports.iter().all(|other| other.module != it.module));
    draft
        .cautions
        .extend(lacked.filter(|_| !loads(to, from)).map(|it| format!("{target} does not load {}", it.module)));
    Ok(())
}
