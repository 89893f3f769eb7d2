//! Turns the arguments that models really send into a tool's typed request, or says exactly what is wrong.

use serde::de::DeserializeOwned;
use serde_json::{Map, Number, Value};

use super::definition::{Argument, Param, Shape, flatten};
use crate::suggest;

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);

/// Reads `arguments` as a `T`. `owner` names the tool or list in errors.
pub fn parse<T: Argument + DeserializeOwned>(owner: &str, arguments: Value) -> Result<T, UsageError> {
    let arguments = if arguments.is_null() { Value::Object(Map::new()) } else { arguments };
    serde_json::from_value(coerce(owner, &T::shape(), arguments)?)
        .map_err(|error| UsageError(format!("the arguments of `{owner}` do not fit: {error}.")))
}

fn coerce(name: &str, shape: &Shape, value: Value) -> Result<Value, UsageError> {
    let mismatch = |expected: &str, value: &Value| {
        let shown: String = value.to_string().chars().take(60).collect();
        UsageError(format!("`{name}` takes {expected}, not {shown}."))
    };
    match (shape, value) {
        (Shape::Text | Shape::TextOrObject, text @ Value::String(_)) => Ok(text),
        (Shape::Text, Value::Number(number)) if !is_as_written(&number) => Err(UsageError(format!(
            "`{name}` takes text, and the number {number} may have lost digits on the way. Put it in quotes."
        ))),
        (Shape::Text, value @ (Value::Number(_) | Value::Bool(_))) => Ok(value.to_string().into()),
        (Shape::TextOrObject | Shape::Object, object @ Value::Object(_)) => Ok(object),
        (Shape::Text | Shape::TextOrObject, value) => Err(mismatch("text", &value)),
        // Whether a switch can stand for a number, as it does for `wait`, is for the field's type to say.
        (Shape::Integer, switch @ Value::Bool(_)) => Ok(switch),
        (Shape::Integer, value) => {
            let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
            let whole = number.filter(|number| *number >= 0.0 && number.fract() == 0.0);
            whole.map(|number| (number as u64).into()).ok_or_else(|| mismatch("a whole number of 0 or more", &value))
        }
        (Shape::Boolean, value) => match value.to_string().trim_matches('"').to_lowercase().as_str() {
            "true" | "1" => Ok(true.into()),
            "false" | "0" => Ok(false.into()),
            _ => Err(mismatch("true or false", &value)),
        },
        (Shape::Choice(words), value) => {
            let word = value.as_str().and_then(|given| words.iter().find(|word| same_name(word, given.trim())));
            word.map(|word| (*word).into()).ok_or_else(|| mismatch(&format!("one of {}", words.join(", ")), &value))
        }
        (Shape::List(item), value) => {
            // Text such as `[0]` is a query, not a list of one number.
            let encoded_list = embedded_json(&value).and_then(|json| match json {
                Value::Array(items) if items.iter().all(|item| item.is_string() || item.is_object()) => Some(items),
                _ => None,
            });
            let items =
                encoded_list.unwrap_or_else(|| if let Value::Array(items) = value { items } else { vec![value] });
            let coerce_item = |(index, value)| coerce(&format!("{name}[{index}]"), item, value);
            items.into_iter().enumerate().filter(|(_, item)| !item.is_null() && item != "").map(coerce_item).collect()
        }
        (Shape::Fields(params), Value::Object(given)) => fill(name, params, &mut match_names(name, params, given)?),
        (Shape::Fields(_) | Shape::Object, value) => match embedded_json(&value) {
            Some(object @ Value::Object(_)) => coerce(name, shape, object),
            _ => Err(mismatch("an object", &value)),
        },
    }
}

/// Keys each given value by the name of the argument that it means.
fn match_names(owner: &str, params: &[Param], given: Map<String, Value>) -> Result<Map<String, Value>, UsageError> {
    let params = flatten(params);
    let mut matched = Map::new();
    for (key, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        let means = |param: &&&Param| same_name(&param.name, &key) || param.aliases.iter().any(|a| same_name(a, &key));
        let Some(param) = params.iter().find(means) else {
            let names: Vec<&str> = params.iter().map(|param| param.name.as_str()).collect();
            let advice = match suggest::nearest(&key, names.iter().copied(), 1).first() {
                Some(nearest) => format!("Did you mean `{nearest}`?"),
                None if names.is_empty() => "It takes none.".to_owned(),
                None => format!("It takes {}.", names.join(", ")),
            };
            return Err(UsageError(format!("`{owner}` has no argument `{key}`. {advice}")));
        };
        if is_filler(param, &value) || value == "" && matched.contains_key(&param.name) {
            continue;
        }
        if matched.insert(param.name.clone(), value.clone()).is_some_and(|earlier| earlier != value && earlier != "") {
            return Err(UsageError(format!("`{}` is given twice, once as `{key}`. Keep one.", param.name)));
        }
    }
    Ok(matched)
}

fn fill(owner: &str, params: &[Param], given: &mut Map<String, Value>) -> Result<Value, UsageError> {
    let mut fields = Map::new();
    for param in params {
        let value = if let Shape::Fields(group) = &param.shape {
            fill(owner, group, given)?
        } else {
            match given.remove(&param.name) {
                Some(value) => coerce(&param.name, &param.shape, value)?,
                None if param.required => return Err(UsageError(format!("`{owner}` needs `{}`.", param.name))),
                None => param.absent.clone(),
            }
        };
        fields.insert(param.field.to_owned(), value);
    }
    Ok(Value::Object(fields))
}

/// Some hosts fill every argument in, with a blank for those that the model left out.
fn is_filler(param: &Param, value: &Value) -> bool {
    let is_kept = param.required || param.takes_blank;
    let is_zero = value.as_f64() == Some(0.0) || value == false;
    match (&param.shape, value) {
        (_, Value::Array(items)) => items.is_empty() && !is_kept,
        (_, Value::Object(fields)) => fields.is_empty() && !param.required,
        (Shape::Text, _) => value == "" && !is_kept,
        _ if value == "" => true,
        (Shape::Integer, _) => (is_zero || value == "0") && !is_kept,
        (Shape::Choice(_) | Shape::Object, _) => is_zero,
        _ => false,
    }
}

/// A parser keeps no trace of how `1.10` or `1e3` was spelled, and JavaScript rounds a whole number past 2^53.
fn is_as_written(number: &Number) -> bool {
    number.as_i64().is_some_and(|whole| whole.unsigned_abs() < 1 << 53)
}

fn embedded_json(value: &Value) -> Option<Value> {
    serde_json::from_str(value.as_str()?).ok()
}

/// `oldText`, `old_text` and `old-text` are one name.
fn same_name(a: &str, b: &str) -> bool {
    let letters = |name: &str| name.replace(['_', '-'], "").to_lowercase();
    letters(a) == letters(b)
}
