//! TOML settings.

use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table, TableLike};

use super::{Object, SyntaxError, differences};

pub fn parse(text: &str) -> Result<Value, SyntaxError> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        SyntaxError { line: before.matches('\n').count() + 1, problem: error.message().trim().replace('\n', "; ") }
    })
}

pub fn patch(text: &str, old: &Object, new: &Object) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    // Comments that close the file would otherwise move below a new table.
    let closing = document.trailing().as_str().unwrap_or_default().to_owned();
    patch_table(document.as_table_mut(), old, new)?;
    let patched = document.to_string();
    let added = text.strip_suffix(&closing).and_then(|body| patched.strip_prefix(body)?.strip_suffix(&closing));
    Some(match added.filter(|added| !closing.is_empty() && added.trim_start().starts_with('[')) {
        Some(added) => format!("{}\n\n{}", text.strip_suffix('\n').unwrap_or(text), added.trim_start()),
        None => patched,
    })
}

fn patch_table(table: &mut dyn TableLike, old: &Object, new: &Object) -> Option<()> {
    for (name, old, new) in differences(old, new) {
        match (old, new) {
            (None, new) => drop(table.insert(name, item(new?)?)),
            (_, None) => drop(table.remove(name)),
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                patch_table(table.get_mut(name)?.as_table_like_mut()?, old, new)?;
            }
            (_, Some(new)) => {
                let (slot, mut new) = (table.get_mut(name)?, item(new)?);
                if let Some((old, new)) = slot.as_value().zip(new.as_value_mut()) {
                    *new.decor_mut() = old.decor().clone();
                }
                *slot = new;
            }
        }
    }
    Some(())
}

fn item(value: &Value) -> Option<Item> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(flag) => toml_edit::value(*flag),
        Value::Number(number) => number.as_i64().map(toml_edit::value).or(number.as_f64().map(toml_edit::value))?,
        Value::String(text) => toml_edit::value(text),
        Value::Array(items) => {
            let values = items.iter().map(|value| item(value)?.into_value().ok());
            toml_edit::value(values.collect::<Option<toml_edit::Array>>()?)
        }
        Value::Object(fields) => {
            let mut table = Table::new();
            table.set_implicit(!fields.is_empty());
            patch_table(&mut table, &Object::new(), fields)?;
            Item::Table(table)
        }
    })
}
