//! TOML settings. The text is spliced at the parser's spans, since `toml_edit` regroups dotted keys when it prints a
//! document, and drops the comments above a table together with it.

use std::ops::Range;

use pillion_workspace::text::{Splice, TextEdit};
use serde_json::Value;
use toml_edit::{Document, DocumentMut, InlineTable, Item, Table};

use super::{Object, SyntaxError, differences};

pub fn parse(text: &str) -> Result<Value, SyntaxError> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        SyntaxError { line: before.matches('\n').count() + 1, problem: error.message().trim().replace('\n', "; ") }
    })
}

pub fn patch(text: &str, old: &Object, new: &Object) -> Option<String> {
    let splices = patch_table(text, Document::parse(text).ok()?.as_item(), &[], old, new)?;
    Some(TextEdit::new(text, splices).ok()?.apply(text).to_string())
}

/// `path` is the key of `table`.
fn patch_table(text: &str, table: &Item, path: &[&str], old: &Object, new: &Object) -> Option<Vec<Splice>> {
    let insertion = |at: usize, text| Splice { range: at..at, text };
    let (mut splices, mut sections) = (Vec::new(), Vec::new());
    for (name, old, new) in differences(old, new) {
        let path = [path, &[name]].concat();
        match (table.get(name), old, new) {
            (Some(item), _, None) => {
                splices.extend(lines_of(text, item).into_iter().map(|range| Splice { range, text: String::new() }));
            }
            (Some(Item::Value(value)), Some(old), Some(new)) => {
                let range = value.span()?;
                let patched = patch_value(&text[range.clone()].parse().ok()?, old, new)?;
                splices.push(Splice { range, text: patched.to_string() });
            }
            (Some(inner), Some(old), Some(new)) => {
                splices.extend(patch_table(text, inner, &path, old.as_object()?, new.as_object()?)?);
            }
            (_, _, Some(new)) if new.is_object() => {
                // Dotted keys belong to a section that may go on after them.
                let is_section = path.len() > 1 && !table.as_table()?.is_dotted();
                let end = lines_of(text, table).iter().map(|line| line.end).max().filter(|_| is_section);
                let gap = if text.is_empty() { "" } else { "\n" };
                sections.push(insertion(end.unwrap_or(text.len()), gap.to_owned() + &render(&path, new)?));
            }
            (_, _, new) => {
                let values = table.as_table()?.iter().filter_map(|(_, item)| item.as_value()?.span());
                let last = values.max_by_key(|span| span.end).or(table.span())?;
                splices.push(insertion(whole_lines(text, last).end, render(&[name], new?)?));
            }
        }
    }
    // Where both go to one place, a key comes before the next header.
    splices.append(&mut sections);
    Some(splices)
}

fn patch_value(value: &toml_edit::Value, old: &Value, new: &Value) -> Option<toml_edit::Value> {
    let mut patched = match (value.as_inline_table(), old.as_object().zip(new.as_object())) {
        (Some(table), Some((old, new))) => patch_inline(table.clone(), old, new)?.into(),
        _ => item(new)?.into_value().ok()?,
    };
    *patched.decor_mut() = value.decor().clone();
    Some(patched)
}

fn patch_inline(mut table: InlineTable, old: &Object, new: &Object) -> Option<InlineTable> {
    for (name, old, new) in differences(old, new) {
        match (table.get_mut(name).zip(old), new) {
            (_, None) => drop(table.remove(name)),
            (Some((value, old)), Some(new)) => *value = patch_value(value, old, new)?,
            (None, Some(new)) => drop(table.insert(name, item(new)?.into_value().ok()?)),
        }
    }
    Some(table)
}

/// The lines of an item's values and headers, each header with the blank line above it. Lines of comments are not among them.
fn lines_of(text: &str, item: &Item) -> Vec<Range<usize>> {
    let Some(table) = item.as_table() else {
        return Vec::from_iter(item.span().map(|span| whole_lines(text, span)));
    };
    let header = table.span().filter(|_| !table.is_implicit() && !table.is_dotted()).map(|span| {
        let Range { start, end } = whole_lines(text, span);
        start - usize::from(text[..start].ends_with("\n\n"))..end
    });
    header.into_iter().chain(table.iter().flat_map(|(_, inner)| lines_of(text, inner))).collect()
}

fn whole_lines(text: &str, span: Range<usize>) -> Range<usize> {
    let start = text[..span.start].rfind('\n').map_or(0, |newline| newline + 1);
    start..text[span.end..].find('\n').map_or(text.len(), |newline| span.end + newline + 1)
}

/// A document that holds only `value`, at `path`.
fn render(path: &[&str], value: &Value) -> Option<String> {
    let nested = path.iter().rfold(value.clone(), |inner, name| serde_json::json!({ *name: inner }));
    Some(DocumentMut::from(item(&nested)?.into_table().ok()?).to_string())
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
            let items = fields.iter().map(|(name, value)| Some((name.as_str(), item(value)?)));
            let mut table = items.collect::<Option<Table>>()?;
            table.set_implicit(!fields.is_empty());
            Item::Table(table)
        }
    })
}
