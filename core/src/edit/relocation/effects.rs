//! Refuses to part a value from the statements that fill it, and says what else a move may keep from running.

use pillion_analysis::affected::has_active_decorator;
use pillion_analysis::graph::Graph;
use pillion_analysis::index::{self, FileId};
use pillion_syntax::{Declaration, Family, Import, Kind, Span, Use, UseKind, Value};
use pillion_workspace::{Result, pattern};

use super::loading::{eager_names, path};
use super::plan::Move;
use crate::edit::draft::Draft;

pub fn check(moving: &Move<'_>, draft: &mut Draft) -> Result<()> {
    let source = &moving.source.code;
    let moved = Vec::from_iter(
        source.facts.outline.declarations.iter().filter(|it| it.parent.is_none() && moving.holds(it.span.start)),
    );
    match source.family {
        Family::Go => note_initialisation_order(moving, &moved, draft),
        Family::Python | Family::JavaScript => {
            check_filled_values(moving, &moved, draft)?;
            note_unloaded(moving, &moved, draft)?;
        }
        _ => {}
    }
    Ok(())
}

fn note_initialisation_order(moving: &Move<'_>, moved: &[&Declaration], draft: &mut Draft) {
    let source = &moving.source.code;
    let is_own_call = |used: &Use| {
        used.kind == UseKind::Call
            && used.receiver == Value::None
            && !moving.graph.definitions_at(moving.source.path(), used.start).is_empty()
    };
    let calls_own = |span: Span| source.facts.uses_in(span).iter().any(is_own_call);
    let early = moved.iter().find(|it| it.kind == Kind::Variable && source.has_effects(it.span) && calls_own(it.span));
    draft.cautions.extend(early.map(|it| format!("{} may be initialised in another order", it.name)));
}

fn check_filled_values(moving: &Move<'_>, moved: &[&Declaration], draft: &mut Draft) -> Result<()> {
    let (source, is_value) = (&moving.source.code, |kind| matches!(kind, Kind::Variable | Kind::Constant));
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
    Ok(())
}

/// A decorator, a base's hook, or an import for its effect, runs only if its file is loaded.
fn note_unloaded(moving: &Move<'_>, moved: &[&Declaration], draft: &mut Draft) -> Result<()> {
    let (source, target) = (&moving.source.code, moving.target.code.path);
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
    let decorated = moved.iter().find(|it| has_active_decorator(it)).map(|it| format!("{}'s decorator runs", it.name));
    let subclass = moving.symbols.iter().find(|it| moving.graph.is_registered_by_base(**it));
    let registered = decorated.or(subclass.map(|it| format!("{}'s base hears of it", moving.declaration(*it).name)));
    if registered.is_none() && lacked.is_none() {
        return Ok(());
    }
    let call = draft.view();
    let graph = Graph::over(&call, Some(index::wait(&call)?), &[])?;
    let [from, to] = [source.path, target].map(|path| graph.snapshot().id_of(path));
    let loads = |from: Option<FileId>, to: Option<FileId>| {
        from.zip(to).and_then(|(from, to)| path(&call, &graph, from, to)).is_some()
    };
    if let Some(registered) = registered.filter(|_| !loads(from, to)) {
        draft.cautions.push(format!("{registered} only where {target} is imported"));
    }
    if let Some(lacked) = lacked.filter(|_| !loads(to, from)) {
        draft.cautions.push(format!("{target} does not load {}", lacked.module));
    }
    Ok(())
}
