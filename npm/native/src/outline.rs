//! The declarations of a text, read in this process.

use napi_derive::napi;
use pillion_syntax::Tier;
use serde_json::{Value, json};

#[napi(catch_unwind)]
pub fn outline(path: String, source: String) -> String {
    // Node keeps a file's byte order mark in its text.
    let source = source.trim_start_matches('\u{feff}');
    let outline = pillion_syntax::outline(&path.replace('\\', "/"), source);
    let declarations = (0..).zip(&outline.declarations).map(|(index, declaration)| {
        json!({
            "name": declaration.name,
            "qualified": declaration.qualified,
            "kind": declaration.kind.as_str(),
            "signature": declaration.signature,
            "startLine": declaration.start_line,
            "endLine": declaration.end_line,
            "depth": outline.lineage(index).count() - 1,
            "exported": declaration.exported,
            "isTest": declaration.is_test,
        })
    });
    let errors = outline.errors.iter().map(|error| {
        let line = source.bytes().take(error.span.start as usize).filter(|byte| *byte == b'\n').count() + 1;
        json!({ "line": line, "message": error.message })
    });
    json!({
        "declarations": declarations.collect::<Value>(),
        "certainty": if outline.tier == Tier::TextScan { "text fallback" } else { "structural" },
        "errors": errors.collect::<Value>(),
        "cut": outline.cut,
    })
    .to_string()
}
