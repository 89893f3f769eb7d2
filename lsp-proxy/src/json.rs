//! Reads and replaces parts of JSON text in place, so that the rest passes through byte for byte.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::Deserializer;
use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

/// The text of the value at `path`, as a slice of `json`. A null counts as absent.
pub fn field<'a>(json: &'a str, path: &[&str]) -> Option<&'a str> {
    path.iter().try_fold(json, |object, name| {
        let value = serde_json::Deserializer::from_str(object).deserialize_map(Member(name)).ok()??;
        Some(value.get()).filter(|value| *value != "null")
    })
}

/// The value at `path`, parsed.
pub fn get<T: DeserializeOwned>(json: &str, path: &[&str]) -> Option<T> {
    parse(field(json, path)?)
}

/// Parses `json`. A lone surrogate, which JavaScript can send and Rust cannot hold, becomes U+FFFD:
/// that is one UTF-16 unit too, so positions still agree.
pub fn parse<T: DeserializeOwned>(json: &str) -> Option<T> {
    serde_json::from_str(json).or_else(|_| serde_json::from_str(&replace_lone_surrogates(json))).ok()
}

/// Where `part`, a slice of `whole`, lies in it.
pub fn span(whole: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

/// `whole` with each of the given slices of it replaced.
pub fn splice(whole: &str, replacements: &mut [(&str, &str)]) -> String {
    replacements.sort_by_key(|(part, _)| part.as_ptr());
    let mut spliced = String::with_capacity(whole.len() + 16);
    let mut copied = 0;
    for (part, replacement) in replacements {
        let span = span(whole, part);
        spliced.push_str(&whole[copied..span.start]);
        spliced.push_str(replacement);
        copied = span.end;
    }
    spliced + &whole[copied..]
}

pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

pub fn is_empty_array(json: &str) -> bool {
    json.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(']'))
}

struct Member<'name>(&'name str);

impl<'de> Visitor<'de> for Member<'_> {
    type Value = Option<&'de RawValue>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some(key) = map.next_key::<&RawValue>()? {
            if key.get().trim_matches('"') == self.0 {
                found = Some(map.next_value()?);
            } else {
                map.next_value::<IgnoredAny>()?;
            }
        }
        Ok(found)
    }
}

fn replace_lone_surrogates(json: &str) -> Cow<'_, str> {
    let unit_at = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut repaired = Cow::Borrowed(json);
    let mut at = 0;
    while let Some(offset) = json.as_bytes().get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += offset;
        at += match (unit_at(at), unit_at(at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 12,
            (Some(0xD800..=0xDFFF), _) => {
                repaired.to_mut().replace_range(at..at + 6, "\\ufffd");
                6
            }
            _ => 2,
        };
    }
    repaired
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn splicing_keeps_every_other_byte() {
        let json = r#"{"x": 1.50, "a": {"b": [1], "c": 7}, "id": "k"}"#;
        let (c, id) = (field(json, &["a", "c"]).unwrap(), field(json, &["id"]).unwrap());
        assert_eq!(splice(json, &mut [(id, "2"), (c, "88")]), r#"{"x": 1.50, "a": {"b": [1], "c": 88}, "id": 2}"#);
    }

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let text: String = parse(r#""\ud83d \ud83d\ude00 \\ud83d \ude00""#).unwrap();
        assert_eq!(text, "\u{fffd} 😀 \\ud83d \u{fffd}");
    }
}
