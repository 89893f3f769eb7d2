//! HTML's tags and attributes, as the languages of components write them.

use std::ops::Range;

use super::javascript::is_name;
use super::{Embedded, Spelling};

const VOID_ELEMENTS: [&str; 14] =
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"];

pub(super) struct Tag {
    pub name: Range<usize>,
    pub attributes: Vec<Attribute>,
    pub is_closing: bool,
    /// It has neither children nor a closing tag.
    pub is_empty: bool,
    pub end: usize,
}

pub(super) struct Attribute {
    /// Empty for `{name}` and `{...rest}`.
    pub name: Range<usize>,
    /// Without quotes, but with braces.
    pub value: Option<Range<usize>>,
}

/// Given where an expression starts, after its `{`, says where its `}` ends.
pub(super) type Braces<'a> = &'a mut dyn FnMut(usize) -> usize;

impl Tag {
    /// The tag that starts at this `<`. Without `braces`, they are text.
    pub fn read(source: &str, start: usize, mut braces: Option<Braces<'_>>) -> Option<Tag> {
        let is_closing = source[start + 1..].starts_with('/');
        let name_start = start + 1 + usize::from(is_closing);
        source[name_start..].starts_with(|first: char| first.is_alphabetic() || first == '_').then_some(())?;
        let name = name_start..until(source, name_start, |it| it.is_whitespace() || "/>".contains(it));
        let (mut at, mut attributes) = (name.end, Vec::new());
        loop {
            at = until(source, at, |it| !it.is_whitespace() && it != '/');
            let rest = &source[at..];
            if rest.is_empty() || rest.starts_with('>') {
                let is_empty = source[..at].ends_with('/') || VOID_ELEMENTS.contains(&&source[name.clone()]);
                return Some(Tag { name, attributes, is_closing, is_empty, end: source.len().min(at + 1) });
            } else if let Some(braces) = braces.as_mut().filter(|_| rest.starts_with('{')) {
                let end = braces(at + 1);
                attributes.push(Attribute { name: at..at, value: Some(at..end) });
                at = end;
                continue;
            }
            let first = at + rest.chars().next().map_or(0, char::len_utf8);
            let name = at..until(source, first, |it| it.is_whitespace() || "=/>".contains(it));
            let mut value = None;
            at = until(source, name.end, |it| !it.is_whitespace());
            if source[at..].starts_with('=') {
                let start = until(source, at + 1, |it| !it.is_whitespace());
                let quote = source[start..].chars().next().filter(|first| "\"'`".contains(*first));
                let start = start + usize::from(quote.is_some());
                let end = value_end(source, start, quote, &mut braces);
                (value, at) = (Some(start..end), source.len().min(end + usize::from(quote.is_some())));
            }
            attributes.push(Attribute { name, value });
        }
    }

    pub fn value_of(&self, source: &str, name: &str) -> Option<Range<usize>> {
        self.attributes.iter().find(|attribute| source[attribute.name.clone()] == *name)?.value.clone()
    }

    pub fn has(&self, source: &str, name: &str) -> bool {
        self.attributes.iter().any(|attribute| source[attribute.name.clone()] == *name)
    }
}

impl Embedded {
    /// The content of an element that holds no markup, and where its closing tag ends.
    pub(super) fn raw_text(&mut self, source: &str, tag: &Tag) -> (Range<usize>, usize) {
        if tag.is_empty {
            return (tag.end..tag.end, tag.end);
        }
        let closing = format!("</{}", &source[tag.name.clone()]);
        let mut starts = source[tag.end..].match_indices(&closing).map(|(at, _)| tag.end + at);
        match starts.find(|start| source[start + closing.len()..].trim_start().starts_with('>')) {
            Some(start) => (tag.end..start, after(source, start, ">")),
            None => {
                self.add_error(tag.name.clone(), format!("missing `{closing}>`"));
                (tag.end..source.len(), source.len())
            }
        }
    }

    /// Adds the use of a component that a tag names as code would: `Card`, `ui.card`. `around` is put on either side.
    pub(super) fn add_component(&mut self, source: &str, tag: &Tag, around: [&str; 2]) -> bool {
        let name = &source[tag.name.clone()];
        let is_component = (name.starts_with(char::is_uppercase) || name.contains('.')) && name.split('.').all(is_name);
        if is_component {
            self.template.write(around[0]);
            self.template.write(if tag.is_closing { "" } else { "new " });
            self.template.copy(source, tag.name.clone());
            self.template.write(around[1]);
            self.spellings.extend((!name.contains('.')).then(|| (tag.name.clone().into(), Spelling::Capitalised)));
        }
        is_component
    }

    /// Notes that `{name}` is short for `name={name}`.
    pub(super) fn note_shorthand(&mut self, source: &str, attribute: &Attribute) {
        let Some(value) = attribute.value.clone().filter(|_| attribute.name.is_empty()) else { return };
        let name = source[value.clone()].trim_matches(['{', '}']).trim();
        if is_name(name) {
            let before = format!("{name}={{");
            self.spellings.push((value.into(), Spelling::Shorthand { before, name: name.to_owned(), after: "}" }));
        }
    }
}

/// The elements and blocks that are open, each with the code that ends its scope.
#[derive(Default)]
pub(super) struct Open<'a>(Vec<(&'a str, String)>);

impl<'a> Open<'a> {
    pub fn push(&mut self, name: &'a str, closing: String) {
        self.0.push((name, closing));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// HTML lets some closing tags be left out, so this closes all that was opened since.
    pub fn close(&mut self, name: &str, embedded: &mut Embedded) {
        let kept = self.0.iter().rposition(|(open, _)| *open == name).unwrap_or(self.0.len());
        self.0.drain(kept..).rev().for_each(|(_, closing)| embedded.template.write(&closing));
    }

    pub fn close_all(self, embedded: &mut Embedded) {
        self.0.into_iter().rev().for_each(|(_, closing)| embedded.template.write(&closing));
    }
}

/// The first character from `from` on that `ends` takes, or the end.
pub(super) fn until(source: &str, from: usize, ends: impl Fn(char) -> bool) -> usize {
    source[from..].find(ends).map_or(source.len(), |length| from + length)
}

/// Where the next `mark` ends, or the end.
pub(super) fn after(source: &str, from: usize, mark: &str) -> usize {
    source[from..].find(mark).map_or(source.len(), |length| from + length + mark.len())
}

pub(super) fn trimmed(source: &str, range: Range<usize>) -> Range<usize> {
    let start = range.end - source[range.clone()].trim_start().len();
    start..start + source[range].trim().len()
}

fn value_end(source: &str, mut at: usize, quote: Option<char>, braces: &mut Option<Braces<'_>>) -> usize {
    let ends = |it: char| quote.map_or(it.is_whitespace() || it == '>', |quote| it == quote);
    loop {
        at = until(source, at, |it| ends(it) || it == '{' || it == '/');
        at = match (&source.as_bytes()[at..], &mut *braces) {
            ([b'{', ..], Some(braces)) => braces(at + 1),
            ([b'/', b'>', ..], _) if quote.is_none() => return at,
            ([b'{' | b'/', ..], _) => at + 1,
            _ => return at,
        };
    }
}
