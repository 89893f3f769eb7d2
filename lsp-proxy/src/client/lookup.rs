//! Asks where a name is used or defined, and what it is.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Instant;

use pillion_workspace::servers::{Definition, FilePosition, Location, Lookup, ServerError, ServerResult, Thoroughness};
use pillion_workspace::text::Position;
use pillion_workspace::{Text, WorkPath};
use serde_json::{Value, json};

use super::guard::ServerGuard;
use super::query::Query;
use crate::uri;

pub const DEFINITION: &str = "textDocument/definition";

pub fn locations(query: &Query<'_>, spot: &FilePosition, lookup: Lookup) -> ServerResult<Vec<Location>> {
    let (method, capability, what) = match lookup {
        Lookup::References => ("textDocument/references", "/referencesProvider", "references"),
        Lookup::Definition => (DEFINITION, "/definitionProvider", "definitions"),
        Lookup::Implementations => ("textDocument/implementation", "/implementationProvider", "implementations"),
    };
    let mut params = position_params(query, spot);
    if lookup == Lookup::References {
        params["context"] = json!({ "includeDeclaration": true });
    }
    query.ask(&spot.path, |guard| {
        guard.require(capability, what)?;
        guard.hold(&spot.path, &spot.text);
        // References are checked against a search for the name; nothing checks these.
        if lookup == Lookup::Implementations && guard.handle.is_hosted() && !guard.handle.is_proven_host(&spot.path) {
            guard.cast_doubt(format!("{} cannot tell whether this language has finished loading", guard.handle.name()));
        }
        loop {
            let answer = guard.ask(&spot.path, method, &params)?;
            if let Some(mut locations) = convert(guard, &answer.result, &mut Texts::new()) {
                if lookup == Lookup::References && guard.handle.server().keeps_old_uses {
                    locations.retain(|location| match location {
                        Location::Inside { text, range, .. } => text[range.clone()].contains(spot.word()),
                        Location::Outside { .. } => true,
                    });
                }
                return Ok(locations);
            }
        }
    })
}

pub fn definitions(
    query: &Query<'_>,
    beside: &WorkPath,
    spots: &[FilePosition],
    how: Thoroughness,
) -> ServerResult<Vec<Definition>> {
    const MAX_OPENED_TO_ASK_AGAIN: usize = 20;
    query.ask(beside, |guard| {
        guard.require("/definitionProvider", "definitions")?;
        guard.open(beside);
        guard.await_ready(beside)?;
        let deadline = query.within_one(if how == Thoroughness::ForAnEdit { 5 } else { 20 });
        let (mut borrowed, mut texts) = (Vec::new(), Texts::new());
        let found = spots.iter().map(|spot| {
            if !guard.file_scope.holds(&spot.path, &query.file(&spot.path)) {
                return Definition::Unserved;
            } else if Instant::now() >= deadline {
                return Definition::OutOfTime;
            }
            let is_open = guard.documents().contains_key(&spot.path);
            if !is_open && guard.handle.server().answers_for_closed_files {
                // pyright knows nothing of a closed file outside its `include`, but answers once that is open.
                let Some(found) = definition(guard, spot, deadline, &mut texts) else { return Definition::OutOfTime };
                if !found.is_empty() || borrowed.len() >= MAX_OPENED_TO_ASK_AGAIN {
                    return Definition::Found(found);
                }
            }
            borrowed.extend((!is_open).then(|| spot.path.clone()));
            guard.hold(&spot.path, &spot.text);
            definition(guard, spot, deadline, &mut texts).map_or(Definition::OutOfTime, Definition::Found)
        });
        let found = found.collect();
        // An open file can change what the server counts as its project.
        borrowed.iter().for_each(|path| guard.close(path));
        Ok(found)
    })
}

pub fn hover(query: &Query<'_>, spot: &FilePosition) -> ServerResult<String> {
    query.ask(&spot.path, |guard| {
        guard.require("/hoverProvider", "types and documentation")?;
        guard.hold(&spot.path, &spot.text);
        Ok(crate::message::markdown(
            &guard.ask(&spot.path, "textDocument/hover", &position_params(query, spot))?.result["contents"],
        ))
    })
}

pub fn position_params(query: &Query<'_>, spot: &FilePosition) -> Value {
    json!({ "textDocument": { "uri": query.uri(&spot.path) }, "position": spot.text.position_of(spot.offset) })
}

/// The bytes of an LSP range.
pub fn bytes_of(range: &Value, text: &Text) -> Option<Range<usize>> {
    let offset = |position: &Value| {
        // Some servers say "the end" with a number too large for the protocol.
        let number = |field: &str| position[field].as_u64().map(|number| number.try_into().unwrap_or(u32::MAX));
        Some(text.offset_of(Position { line: number("line")?, character: number("character")? }))
    };
    Some(offset(&range["start"])?..offset(&range["end"])?).filter(|range| range.start <= range.end)
}

/// By URI.
type Texts = HashMap<String, Source>;

enum Source {
    Inside(WorkPath, Text),
    Outside(String),
    /// The server has not noticed yet that the file is gone.
    Gone,
}

/// None when time is up or the server is gone.
fn definition(
    guard: &mut ServerGuard<'_>,
    spot: &FilePosition,
    deadline: Instant,
    texts: &mut Texts,
) -> Option<Vec<Location>> {
    while Instant::now() < deadline {
        match guard.request_by(deadline, DEFINITION, position_params(guard.query, spot)) {
            Ok(answer) => match convert(guard, &answer.result, texts) {
                Some(locations) => return Some(locations),
                None => continue,
            },
            // As gopls does for a file that is in none of its builds.
            Err(ServerError::Declined(_)) => return Some(Vec::new()),
            Err(_) => break,
        }
    }
    None
}

/// Takes a location, a list of them, or a list of links. None when the question must be asked again.
fn convert(guard: &mut ServerGuard<'_>, result: &Value, texts: &mut Texts) -> Option<Vec<Location>> {
    let (mut locations, mut is_sound) = (Vec::new(), true);
    for item in result.as_array().map_or(std::slice::from_ref(result), Vec::as_slice) {
        let Some(address) = item["uri"].as_str().or(item["targetUri"].as_str()) else { continue };
        let range = item.get("range").unwrap_or(&item["targetSelectionRange"]);
        if !texts.contains_key(address) {
            let Some(source) = source(guard, address) else {
                is_sound = false;
                continue;
            };
            texts.insert(address.to_owned(), source);
        }
        locations.extend(match &texts[address] {
            Source::Inside(path, text) => {
                bytes_of(range, text).map(|range| Location::Inside { path: path.clone(), text: text.clone(), range })
            }
            Source::Outside(file) => range["start"]["line"]
                .as_u64()
                .map(|line| Location::Outside { file: file.clone(), line: line as usize + 1 }),
            Source::Gone => None,
        });
    }
    is_sound.then_some(locations)
}

fn source(guard: &mut ServerGuard<'_>, address: &str) -> Option<Source> {
    let Some(file) = uri::to_path(address) else { return Some(Source::Outside(address.to_owned())) };
    let Some(path) = guard.query.path(&file) else { return Some(Source::Outside(file.display().to_string())) };
    guard.text_of(&path).map_or(Some(Source::Gone), |text| Some(Source::Inside(path, text?)))
}
