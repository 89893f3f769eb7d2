//! JSON settings, with comments and trailing commas.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::{Object, SyntaxError, differences};

pub fn parse(text: &str) -> Result<Value, SyntaxError> {
    let parsed = jsonc_parser::parse_to_serde_value::<Option<Value>>(text, &pillion_workspace::project::json_options());
    let describe = |error: jsonc_parser::errors::ParseError| SyntaxError {
        line: error.line_display(),
        problem: error.kind().to_string(),
    };
    parsed.map(Option::unwrap_or_default).map_err(describe)
}

pub fn patch(text: &str, old: &Object, new: &Object) -> Option<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok()?;
    patch_object(&root.object_value_or_set(), old, new)?;
    Some(root.to_string())
}

fn patch_object(object: &CstObject, old: &Object, new: &Object) -> Option<()> {
    let (is_one_line, mut added) = (!object.to_string().contains('\n'), Vec::new());
    for (name, old, new) in differences(old, new) {
        match (old, new) {
            (None, new) => added.push((name, new?)),
            (_, None) => object.get(name)?.remove(),
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                patch_object(&object.object_value(name)?, old, new)?
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) if new.iter().all(Value::is_object) => {
                patch_objects(&object.array_value(name)?, old, new)
            }
            (_, Some(new)) => object.get(name)?.set_value(input(new)),
        }
    }
    match object.properties().last().filter(|_| is_one_line && !added.is_empty()) {
        Some(last) => {
            let more = added.iter().map(|(name, value)| format!("{}: {value}", Value::from(*name)));
            last.set_value(followed_by(last.value()?, more));
        }
        None => added.into_iter().for_each(|(name, value)| drop(object.append(name, input(value)))),
    }
    Some(())
}

fn patch_objects(array: &CstArray, old: &[Value], new: &[Value]) {
    let (is_one_line, mut wanted) = (!array.to_string().contains('\n'), new.iter().peekable());
    for (element, value) in array.elements().into_iter().zip(old) {
        if wanted.next_if_eq(&value).is_none() {
            element.remove();
        }
    }
    match array.elements().last().and_then(|last| last.as_object()).filter(|_| is_one_line && wanted.len() > 0) {
        Some(last) => drop(last.clone().replace_with(followed_by(last, wanted.map(Value::to_string)))),
        None => wanted.for_each(|value| drop(array.append(input(value)))),
    }
}

/// Adds members after the last one, where `append` would spread the user's one line over many.
/// The library prints a number's text as it is.
fn followed_by(last: impl ToString, more: impl Iterator<Item = String>) -> CstInputValue {
    CstInputValue::Number(more.fold(last.to_string(), |text, member| format!("{text}, {member}")))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
