//! What goes along with the named declarations: overloads, the rest of a statement, and a type's methods.

use std::collections::BTreeSet;

use pillion_analysis::Analysis;
use pillion_analysis::symbol::Symbol;
use pillion_syntax::{Declaration, Family, Import, Kind, Span};
use pillion_workspace::words::some_of;
use pillion_workspace::{Error, Result, WorkPath, pattern};

use crate::edit::code::{Code, words};
use crate::edit::draft::Draft;

pub struct Selection {
    /// In the source's outline, in order.
    pub indices: Vec<u32>,
    /// Each with its comments, in order.
    pub spans: Vec<Span>,
    /// Those by which other code knows them.
    pub names: BTreeSet<String>,
}

pub fn of(draft: &mut Draft, call: &Analysis, symbols: &[Symbol], to: &WorkPath) -> Result<Selection> {
    let document = call.view.read(symbols[0].path())?;
    let code = Code::of(document.path.as_str(), &document.text)?;
    let all = &code.facts.outline.declarations;
    let file = draft.file(&document.path)?;
    let index_of = |symbol: &Symbol| {
        let name = file.follow_from(&symbol.document.text, symbol.declaration().name_span.range())?;
        all.iter().rposition(|it| it.name_span.range() == name)
    };
    let named = Vec::from_iter(symbols.iter().filter_map(index_of));
    let mut chosen = BTreeSet::from_iter(named.iter().copied());
    loop {
        let belongs = |other: &Declaration, own: &Declaration| {
            let is_namesake =
                other.qualified == own.qualified && other.parent == own.parent && own.name != "init" && own.name != "_";
            let extends_it = match code.family {
                Family::Rust => {
                    other.kind == Kind::Impl && other.parent.is_none() && implemented_type(other) == Some(&own.name)
                }
                _ => other.parent.is_none() && own.parent.is_none() && other.owner() == Some(&own.qualified),
            };
            is_namesake && own.kind != Kind::Impl
                || extends_it
                || other.parent == own.parent && extent(&code, own).contains(other.span)
        };
        let more = Vec::from_iter(
            (0..all.len())
                .filter(|other| !chosen.contains(other) && chosen.iter().any(|own| belongs(&all[*other], &all[*own]))),
        );
        if more.is_empty() {
            break;
        }
        chosen.extend(more);
    }
    chosen.iter().try_for_each(|index| check(&code, &all[*index], to))?;
    let is_news = |it: &&Declaration| it.kind != Kind::Impl && named.iter().all(|own| all[*own].name != it.name);
    let along = Vec::from_iter(chosen.iter().map(|index| &all[*index]).filter(is_news).map(|it| &it.qualified));
    draft.notes.extend((!along.is_empty()).then(|| format!("moved along: {}", some_of(along))));

    let mut spans = BTreeSet::from_iter(chosen.iter().map(|index| extent(&code, &all[*index])));
    // A Go group that loses all its members goes whole.
    for group in Vec::from_iter(spans.iter().filter_map(|span| code.top_level(*span)).map(|node| node.span)) {
        let mut members =
            (0..all.len()).filter(|index| all[*index].parent.is_none() && group.contains(all[*index].span));
        if code.family == Family::Go && members.all(|index| chosen.contains(&index)) {
            spans.insert(with_comments(&code, group));
        }
    }
    let spans = Vec::from_iter(
        spans.iter().filter(|span| !spans.iter().any(|other| other != *span && other.contains(**span))).copied(),
    );
    let is_named = |it: &&Declaration| it.kind.is_referable() && (it.parent.is_some() || it.owner().is_none());
    let mut names =
        BTreeSet::from_iter(chosen.iter().map(|index| &all[*index]).filter(is_named).map(|it| it.name.clone()));
    // Python's `if` and `try` go whole, with the names that they import.
    let is_in_block = |it: &&Import| {
        code.family == Family::Python && it.within.is_none() && spans.iter().any(|span| span.contains(it.span))
    };
    let bound =
        |it: &Import| Some(it.alias.as_deref().or(it.name.as_deref()).or(it.module.split('.').next())?.to_owned());
    names.extend(code.facts.imports.iter().filter(is_in_block).filter_map(bound));
    if names.is_empty() {
        names.insert(all[named[0]].qualified.clone());
    }
    Ok(Selection { indices: chosen.into_iter().map(|index| index as u32).collect(), spans, names })
}

/// What has to be cut for a declaration to go.
fn extent(code: &Code<'_>, declaration: &Declaration) -> Span {
    let own = declaration.full_span;
    let statement =
        code.top_level(declaration.name_span).filter(|_| declaration.parent.is_none()).map_or(own, |node| node.span);
    let is_loose_group = code.family == Family::Go && !words(code.slice(statement)).any(|(_, word)| word == "iota");
    let span = match is_loose_group || own.contains(statement) {
        true => with_trailing_comment(code, own),
        false => with_comments(code, statement),
    };
    let is_near_top = span.start < declaration.span.start && declaration.parent.is_none();
    match is_near_top.then(|| code.directives().pop()).flatten().filter(|last| last.end > span.start) {
        Some(last) => {
            Span { start: (code.text.len() - code.text[last.end as usize..].trim_start().len()) as u32, ..span }
        }
        None => span,
    }
}

fn with_comments(code: &Code<'_>, statement: Span) -> Span {
    let mut start = statement.start;
    for node in code.tokens.children(None).iter().rev().filter(|node| node.span.end <= statement.start) {
        let is_above = code.text[node.span.end as usize..start as usize].matches('\n').count() <= 1;
        let is_alone = code.text[..node.span.start as usize].trim_end_matches([' ', '\t']).ends_with('\n');
        if !(node.is_comment && is_above && is_alone) {
            break;
        }
        start = node.span.start;
    }
    with_trailing_comment(code, Span { start, ..statement })
}

fn with_trailing_comment(code: &Code<'_>, span: Span) -> Span {
    let end = span.start as usize + code.slice(span).trim_end().len();
    let rest = code.text[end..].lines().next().unwrap_or_default().trim_end();
    let comment = rest.trim_start_matches([' ', '\t', ';']);
    let is_comment = comment.is_empty()
        || !code.tokens.is_code((end + rest.len() - comment.len()) as u32) && !comment.starts_with("/*");
    Span { end: (end + if is_comment { rest.len() } else { 0 }) as u32, ..span }
}

/// `Cart` for `impl<T> Display for &Cart<T>`.
fn implemented_type(block: &Declaration) -> Option<&str> {
    let header = block.name.rsplit_once(" for ").map_or(block.name.as_str(), |(_, rest)| rest);
    let bare = pattern!(r"^(?:impl(?:<.*?>)?\s+)?(?:&\s*(?:'\w+\s+)?(?:mut\s+)?)?(\w+)").captures(header)?;
    Some(bare.get(1)?.as_str())
}

fn check(code: &Code<'_>, declaration: &Declaration, to: &WorkPath) -> Result<()> {
    let is_static = words(&declaration.signature).any(|(_, word)| word == "static")
        || matches!(declaration.kind, Kind::Enum | Kind::Interface);
    let statement = code.top_level(declaration.name_span).map_or("", |node| code.slice(node.span));
    let parent = declaration.parent.map(|parent| &code.facts.outline.declarations[parent as usize]);
    let cause = match parent {
        _ if declaration.damaged => "holds a syntax error, so where it ends is a guess. Mend that first".to_owned(),
        Some(_) if code.family == Family::Jvm && is_static && declaration.kind != Kind::Hook => return Ok(()),
        Some(parent) if code.family == Family::Jvm => {
            format!("is not static, so it needs an instance. Move {} whole, or make it static", parent.name)
        }
        Some(parent) => format!("lies inside {0}, and only a file's own declarations move. Move {0}", parent.name),
        None if matches!(declaration.kind, Kind::Module | Kind::Macro | Kind::Invocation)
            && code.family == Family::Rust =>
        {
            format!("is a {}, which is found by where it stands. Use `move_file` or `replace_text`", declaration.kind)
        }
        None if pattern!(r"^(?:if __name__|if (?:\w+\.)?TYPE_CHECKING|with |for |while |\{)").is_match(statement)
            || code.family == Family::JavaScript && pattern!(r"^(?:if|try|switch|for|do)\b").is_match(statement) =>
        {
            format!("is declared in a block that {to} could not share. Use `replace_text`")
        }
        None => return Ok(()),
    };
    Err(Error::refused(format!(
        "not moved: {} at {} {cause}.",
        declaration.qualified,
        code.place(declaration.name_span.start)
    )))
}
