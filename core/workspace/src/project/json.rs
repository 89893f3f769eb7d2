//! Reads a configuration file as people save it: any encoding, with comments and trailing commas.

use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::de::DeserializeOwned;

use crate::disk::{Unreadable, read_text};
use crate::{Error, Result, Root, Text};

/// The first of several candidate files that exists.
pub struct JsonFile {
    pub path: &'static str,
    pub text: Text,
}

/// JSON with comments and trailing commas, and none of the parser's other liberties.
pub fn json_options() -> ParseOptions {
    ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    }
}

impl JsonFile {
    pub fn find(root: &Root, candidates: &[&'static str]) -> Result<Option<JsonFile>> {
        for path in candidates {
            match read_text(&root.join(&root.resolve(path)?)) {
                Ok((text, _)) => return Ok(Some(JsonFile { path, text })),
                Err(Unreadable::Missing) => {}
                Err(reason) => return Err(reason.into_error(path)),
            }
        }
        Ok(None)
    }

    /// An empty file gives the default, and a field that is `null` counts as left out. An error names the file and line.
    pub fn parse<T: DeserializeOwned + Default>(&self) -> Result<T> {
        let text = without_nulls(&self.text);
        let parsed = jsonc_parser::parse_to_serde_value::<Option<T>>(&text, &json_options());
        parsed.map(Option::unwrap_or_default).map_err(|error| {
            let problem = error.kind().to_string();
            // The library places a field that it does not know at the start of its object, or not at all.
            let unknown = problem.strip_prefix("unknown field `").and_then(|rest| rest.split('`').next());
            let key = unknown.and_then(|field| self.line_of(field, error.range().start));
            self.error(key.unwrap_or(error.line_display()), &problem)
        })
    }

    /// An error at the line where the string `value` stands.
    pub fn error_at(&self, value: &str, problem: &str) -> Error {
        self.error(self.line_of(value, 0).unwrap_or(1), problem)
    }

    fn line_of(&self, value: &str, from: usize) -> Option<usize> {
        let quoted = serde_json::to_string(value).ok()?;
        let after = self.text.get(from..)?.find(&quoted).map(|offset| from + offset);
        Some(self.text.line_of(after.or_else(|| self.text.rfind(&quoted))?))
    }

    fn error(&self, line: usize, problem: &str) -> Error {
        Error::configuration(format!(
            "{}:{line}: {}. Fix that line and call again.",
            self.path,
            problem.trim_end_matches('.')
        ))
    }
}

/// With spaces in place of each `"name": null,`, so that errors keep their places. A malformed text stays as it is.
fn without_nulls(text: &str) -> String {
    let parsed =
        jsonc_parser::parse_to_ast(text, &CollectOptions { tokens: true, ..Default::default() }, &json_options());
    let (tokens, mut text) = (parsed.ok().and_then(|parsed| parsed.tokens).unwrap_or_default(), text.to_owned());
    for field in tokens.windows(4) {
        if matches!((&field[1].token, &field[2].token), (Token::Colon, Token::Null)) {
            let length = if field[3].token == Token::Comma { 4 } else { 3 };
            for range in field[..length].iter().map(|token| token.range.start..token.range.end) {
                text.replace_range(range.clone(), &" ".repeat(range.len()));
            }
        }
    }
    text
}
