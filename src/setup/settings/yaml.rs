//! YAML settings in block style. Lines are spliced by their indentation, and the caller checks the result with the parser.

use std::ops::Range;

use serde_json::Value;

use super::{Object, SyntaxError, differences};

const STEP: usize = 2;

pub fn parse(text: &str) -> Result<Value, SyntaxError> {
    serde_yaml_ng::from_str(text).map_err(|error| {
        let message = error.to_string();
        let problem = message.split(" at line ").next().unwrap_or_default().to_owned();
        SyntaxError { line: error.location().map_or(1, |location| location.line()), problem }
    })
}

pub fn patch(text: &str, old: &Object, new: &Object) -> Option<String> {
    let lines: Vec<String> = text.lines().map(str::to_owned).collect();
    Some(patch_block(lines, 0, old, new)?.into_iter().map(|line| line + "\n").collect())
}

/// `lines` hold one mapping, which takes `default_indent` if it has no entry yet.
fn patch_block(mut lines: Vec<String>, default_indent: usize, old: &Object, new: &Object) -> Option<Vec<String>> {
    let indent = lines.iter().find_map(|line| indentation(line)).unwrap_or(default_indent);
    for (name, old, new) in differences(old, new) {
        let Some(old) = old else {
            lines.extend(render(name, new?, indent));
            continue;
        };
        let range = entry(&lines, indent, name)?;
        let heading = &lines[range.start];
        let remark = heading.find(" #").map_or("", |start| &heading[start..]);
        let comments = lines[range.clone()].iter().filter(|line| line.trim_start().starts_with('#')).cloned();
        let replacement: Vec<String> = match new {
            None => comments.collect(),
            Some(Value::Object(new)) if new.is_empty() => {
                [format!("{:indent$}{name}: {{}}{remark}", "")].into_iter().chain(comments).collect()
            }
            Some(Value::Object(new)) if old.is_object() || old.is_null() => {
                let empty = Object::new();
                let old = old.as_object().unwrap_or(&empty);
                let heading = if old.is_empty() { format!("{:indent$}{name}:{remark}", "") } else { heading.clone() };
                let inner = patch_block(lines[range.start + 1..range.end].to_vec(), indent + STEP, old, new)?;
                [vec![heading], inner].concat()
            }
            Some(new) => render(name, new, indent).into_iter().chain(comments).collect(),
        };
        lines.splice(range, replacement);
    }
    Some(lines)
}

/// The lines of one entry, without the comments that follow it.
fn entry(lines: &[String], indent: usize, name: &str) -> Option<Range<usize>> {
    let is_named = |line: &String| {
        let key = line.split_once(':').map(|(key, _)| key.trim().trim_matches(['"', '\'']));
        indentation(line) == Some(indent) && key == Some(name)
    };
    let start = lines.iter().position(is_named)?;
    let rest = lines.iter().enumerate().skip(start + 1).filter_map(|(at, line)| Some((at, indentation(line)?, line)));
    // A list may stand at the indentation of its key.
    let inner = rest.take_while(|(_, own, line)| *own > indent || *own == indent && line[indent..].starts_with("- "));
    Some(start..inner.last().map_or(start, |(at, ..)| at) + 1)
}

/// None for a line that holds no data.
fn indentation(line: &str) -> Option<usize> {
    let content = line.trim_start_matches(' ');
    (!content.trim().is_empty() && !content.starts_with('#') && !line.starts_with("---"))
        .then(|| line.len() - content.len())
}

/// Scalars and lists are written as JSON, which YAML includes.
fn render(name: &str, value: &Value, indent: usize) -> Vec<String> {
    match value.as_object().filter(|fields| !fields.is_empty()) {
        Some(fields) => {
            let inner = fields.iter().flat_map(|(name, value)| render(name, value, indent + STEP));
            [format!("{:indent$}{name}:", "")].into_iter().chain(inner).collect()
        }
        None => vec![format!("{:indent$}{name}: {value}", "")],
    }
}
