//! Outlines for the extension's web entry.

use pillion_syntax::{Family, Language};
use serde_json::json;
use wasm_bindgen::prelude::wasm_bindgen;

/// The file extensions that have a grammar, without the dot.
#[wasm_bindgen]
pub fn extensions() -> Vec<String> {
    let parsed = Language::all().iter().filter(|language| language.family != Family::Prose);
    parsed.flat_map(|language| language.extensions).map(|extension| (*extension).to_owned()).collect()
}

/// A JSON array of the declarations, parents first. Offsets count UTF-16 units, as JavaScript does.
#[wasm_bindgen]
pub fn outline(path: &str, text: &str) -> String {
    let mut units = Vec::with_capacity(text.len() + 1);
    let mut unit = 0;
    for character in text.chars() {
        units.extend(std::iter::repeat_n(unit, character.len_utf8()));
        unit += character.len_utf16();
    }
    let span =
        |span: pillion_syntax::Span| [span.start, span.end].map(|byte| *units.get(byte as usize).unwrap_or(&unit));
    let declarations = pillion_syntax::outline(path, text).declarations.into_iter().map(|declaration| {
        let named =
            if declaration.span.contains(declaration.name_span) { declaration.name_span } else { declaration.span };
        json!({
            "name": declaration.name,
            "owner": declaration.owner(),
            "kind": declaration.kind.as_str(),
            "signature": declaration.signature,
            "parent": declaration.parent,
            "span": span(declaration.span),
            "nameSpan": span(named),
        })
    });
    serde_json::Value::from_iter(declarations).to_string()
}
