//! Catches a step that knows the answer: one that names a file or an identifier which nothing before it gave.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use pillion_workspace::WorkPath;
use regex::Regex;
use serde_json::Value;

/// Arguments whose values are Pillion's own words.
const VOCABULARY: [&str; 2] = ["op", "tool"];

/// A path or a name; the first group takes up the flags and escapes that would look like one.
static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\s-[\w-]+|\\.)|[\w./][\w./-]*").expect("a valid pattern"));

/// A name of one word may be the shell's or the language's, so only compound ones count.
static COMPOUND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\w*[a-z](?:[A-Z]|_[a-z])\w*").expect("a valid pattern"));

pub fn unknown_names(arguments: &Value, known: &str, files: &[WorkPath]) -> BTreeSet<String> {
    let within = |value| unknown_names(value, known, files);
    match arguments {
        Value::Array(items) => items.iter().flat_map(within).collect(),
        Value::Object(fields) => {
            let own = fields.iter().filter(|(name, _)| !VOCABULARY.contains(&name.as_str()));
            own.flat_map(|(_, value)| within(value)).collect()
        }
        Value::String(text) => {
            let words = WORD.captures_iter(text).filter(|found| found.get(1).is_none());
            let names = words.map(|found| found.get_match().as_str()).flat_map(|word| {
                let file = files.iter().any(|file| file.as_str() == word).then_some(word);
                file.into_iter().chain(COMPOUND.find_iter(word).map(|name| name.as_str()))
            });
            names.filter(|name| !known.contains(name)).map(str::to_owned).collect()
        }
        _ => BTreeSet::new(),
    }
}
