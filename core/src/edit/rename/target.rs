//! What a rename's `symbol` names. A rename must never settle for the declaration around it.

use std::collections::BTreeSet;

use pillion_analysis::symbol::{self, Query, Symbol};
use pillion_workspace::servers::FilePosition;
use pillion_workspace::words::some_of;
use pillion_workspace::{Error, ErrorKind, Result};

use crate::edit::draft::Draft;

pub enum Target {
    Declaration(Symbol),
    Mention(FilePosition),
}

/// `declaration` is what the query names as one.
pub fn choose(draft: &Draft, query: &Query, declaration: Result<Symbol>) -> Result<Target> {
    let missing = match declaration {
        Ok(symbol) => return is_meant(draft, query, &symbol).map(|()| Target::Declaration(symbol)),
        Err(error) if error.kind == ErrorKind::NotFound => error,
        Err(error) => return Err(error),
    };
    // A line counts as before the call.
    let follow = |spot: FilePosition| {
        let path = draft.current_path(&spot.path);
        let Some(file) = draft.files.get(&path) else { return Some(spot) };
        let offset = file.follow_from(&spot.text, spot.offset..spot.offset + spot.word().len())?.start;
        Some(FilePosition { path, text: file.text()?.clone(), offset })
    };
    let spots = match query.line {
        Some(_) => Vec::from_iter(symbol::mentions(draft.call, query).into_iter().filter_map(follow)),
        None => symbol::mentions(&draft.view(), query),
    };
    let Some(first) = spots.first() else { return Err(missing) };
    let facts = pillion_syntax::analyze(first.path.as_str(), &first.text);
    let is_bound = |spot: &&FilePosition| facts.bindings.iter().any(|it| it.start as usize == spot.offset);
    let bound = Vec::from_iter(spots.iter().filter(is_bound));
    let is_also_used = query.line.is_none()
        && !bound.is_empty()
        && facts
            .uses
            .iter()
            .any(|it| facts.names[it.name] == *first.word() && it.receiver == pillion_syntax::Value::None);
    if bound.len() > 1 && query.line.is_none() || is_also_used {
        let lines = BTreeSet::from_iter(bound.iter().map(|spot| spot.text.line_of(spot.offset)));
        let names = lines.iter().map(|line| format!("{}::{}@{line}", first.path, first.word()));
        return Err(Error::ambiguous(format!(
            "`{}` names several things there. Give a line, as in {}.",
            first.word(),
            some_of(names)
        )));
    }
    Ok(Target::Mention(bound.first().map_or(first, |bound| bound).clone()))
}

/// `path:line` names the declaration only on its own first lines.
fn is_meant(draft: &Draft, query: &Query, symbol: &Symbol) -> Result<()> {
    let Some((path, line)) = query.path.as_ref().zip(query.line).filter(|_| query.name.written.is_empty()) else {
        return Ok(());
    };
    let (document, line) = (draft.call.document(path)?, line as usize);
    let facts = pillion_syntax::analyze(document.path.as_str(), &document.text);
    let is_declared_there = |it: &pillion_syntax::Declaration| {
        let head =
            document.text.line_of(it.full_span.start as usize)..=document.text.line_of(it.name_span.start as usize);
        it.name == symbol.declaration().name && head.contains(&line)
    };
    if facts.outline.declarations.iter().any(is_declared_there) {
        return Ok(());
    }
    let locals = facts.bindings.iter().map(|it| &facts.names[it.name]);
    let on_line = BTreeSet::from_iter(
        locals.filter(|name| pillion_analysis::search::words_in(document.text.line(line), name).next().is_some()),
    );
    let names = on_line.iter().map(|name| format!("{path}::{name}@{line}")).chain([symbol.id()]);
    Err(Error::ambiguous(format!(
        "{path}:{line} lies inside {}, and declares nothing. Name one of: {}.",
        symbol.declaration().name,
        some_of(names)
    )))
}
