//! JSON whose strings keep their places in the text.

use std::ops::Range;

use super::Excerpt;
use super::markup::until;

const MAX_DEPTH: usize = 200;

pub(super) enum Json<'a> {
    /// Between its quotes.
    String(Range<usize>),
    Array(Vec<Json<'a>>),
    Object(Vec<(&'a str, Json<'a>)>),
    Other,
}

/// The offset at which a text stops being JSON.
pub(super) struct Invalid(pub usize);

impl<'a> Json<'a> {
    pub fn parse(source: &'a str) -> Result<Json<'a>, Invalid> {
        let mut parser = Parser { source, at: source.len() - source.trim_start_matches('\u{feff}').len() };
        let value = parser.value(0)?;
        if parser.peek().is_none() { Ok(value) } else { Err(Invalid(parser.at)) }
    }

    pub fn get(&self, path: &[&str]) -> Option<&Json<'a>> {
        path.iter().try_fold(self, |value, key| match value {
            Json::Object(fields) => fields.iter().rfind(|(name, _)| name == key).map(|(_, value)| value),
            _ => None,
        })
    }

    /// As written, with any escapes.
    pub fn text(&self, source: &'a str, path: &[&str]) -> Option<&'a str> {
        match self.get(path)? {
            Json::String(range) => Some(&source[range.clone()]),
            _ => None,
        }
    }

    /// An array's items, or else the value itself.
    pub fn items(&self) -> &[Json<'a>] {
        match self {
            Json::Array(items) => items,
            other => std::slice::from_ref(other),
        }
    }
}

/// Adds the text of a string that was parsed.
pub(super) fn unescape(source: &str, string: Range<usize>, into: &mut Excerpt) {
    let (source, mut at) = (&source[..string.end], string.start);
    loop {
        let escape = until(source, at, |it| it == '\\');
        into.copy(source, at..escape);
        let Some((character, length)) = escape_at(&source[escape..]) else { return };
        at = escape + length;
        into.stand_in(character.encode_utf8(&mut [0; 4]), escape..at);
    }
}

/// For the inside of a string.
pub(super) fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '"' | '\\' => format!("\\{character}"),
        '\n' => "\\n".to_owned(),
        '\t' => "\\t".to_owned(),
        '\0'..' ' => format!("\\u{:04x}", character as u32),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

/// The character that starts the text as an escape, and its length there.
fn escape_at(text: &str) -> Option<(char, usize)> {
    let unit = |at: usize| u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let character = match *text.as_bytes().get(1)? {
        b'u' => {
            let decoded = char::decode_utf16([unit(0)?].into_iter().chain(unit(6))).next()?;
            let character = decoded.unwrap_or(char::REPLACEMENT_CHARACTER);
            return Some((character, 6 * character.len_utf16()));
        }
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        mark @ (b'"' | b'\\' | b'/') => mark.into(),
        _ => return None,
    };
    Some((character, 2))
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
}

impl<'a> Parser<'a> {
    fn value(&mut self, depth: usize) -> Result<Json<'a>, Invalid> {
        match self.peek().filter(|_| depth < MAX_DEPTH) {
            Some(b'"') => self.string().map(Json::String),
            Some(b'[') => self.list(b']', |parser| parser.value(depth + 1)).map(Json::Array),
            Some(b'{') => {
                let field = |parser: &mut Parser<'a>| {
                    let key = &parser.source[parser.string()?];
                    parser.expect(b':')?;
                    Ok((key, parser.value(depth + 1)?))
                };
                self.list(b'}', field).map(Json::Object)
            }
            _ => {
                let end = until(self.source, self.at, |it| !it.is_ascii_alphanumeric() && !"+-.".contains(it));
                let word = &self.source[self.at..end];
                if !matches!(word, "true" | "false" | "null") && word.parse::<f64>().is_err() {
                    return Err(Invalid(self.at));
                }
                self.at = end;
                Ok(Json::Other)
            }
        }
    }

    fn list<T>(&mut self, closing: u8, item: impl Fn(&mut Self) -> Result<T, Invalid>) -> Result<Vec<T>, Invalid> {
        let mut items = Vec::new();
        self.at += 1;
        while self.expect(closing).is_err() {
            if !items.is_empty() {
                self.expect(b',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn string(&mut self) -> Result<Range<usize>, Invalid> {
        self.expect(b'"')?;
        let (start, bytes) = (self.at, self.source.as_bytes());
        loop {
            self.at += memchr::memchr3(b'"', b'\\', b'\n', &bytes[self.at..]).ok_or(Invalid(start))?;
            match bytes[self.at] {
                b'"' => break,
                b'\\' => self.at += escape_at(&self.source[self.at..]).ok_or(Invalid(self.at))?.1,
                _ => return Err(Invalid(self.at)),
            }
        }
        self.at += 1;
        Ok(start..self.at - 1)
    }

    fn expect(&mut self, byte: u8) -> Result<(), Invalid> {
        if self.peek() != Some(byte) {
            return Err(Invalid(self.at));
        }
        self.at += 1;
        Ok(())
    }

    fn peek(&mut self) -> Option<u8> {
        self.at = until(self.source, self.at, |it| !it.is_ascii_whitespace());
        self.source.as_bytes().get(self.at).copied()
    }
}
