//! JSON settings, with comments and trailing commas.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::Value;

use super::{Object, SyntaxError, differences};

pub fn parse(text: &str) -> Result<Value, SyntaxError> {
    let parsed = jsonc_parser::parse_to_serde_value::<Option<Value>>(text, &pillion_core::project::json_options());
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
    for (name, old, new) in differences(old, new) {
        match (old, new) {
            (None, new) => drop(object.append(name, input(new?))),
            (_, None) => object.get(name)?.remove(),
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                patch_object(&object.object_value(name)?, old, new)?
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) if new.iter().all(Value::is_object) => {
                let (array, mut wanted) = (object.array_value(name)?, new.iter().peekable());
                for (element, value) in array.elements().into_iter().zip(old) {
                    if wanted.next_if_eq(&value).is_none() {
                        element.remove();
                    }
                }
                wanted.for_each(|value| drop(array.append(input(value))));
            }
            (_, Some(new)) => object.get(name)?.set_value(input(new)),
        }
    }
    Some(())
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
