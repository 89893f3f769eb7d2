//! Astro's components. MDX writes its elements in the same way.

use std::ops::Range;

use super::javascript::Lexer;
use super::markup::{Open, Tag, after, until};
use super::{Embedded, Host};
use crate::lines;

/// Elements and expressions lie inside each other at most this deep, which bounds the stack.
const MAX_DEPTH: usize = 64;

/// Writes markup as `,[a],[b]`, since it can stand inside an expression.
pub(super) struct Elements<'a> {
    source: &'a str,
    pub out: &'a mut Embedded,
    depth: usize,
}

pub(super) fn read(source: &str, out: &mut Embedded) {
    let mut at = 0;
    if let Some((script, end)) = front_matter(source) {
        out.add_script(source, script, None);
        at = end;
    }
    let (mut elements, mut open) = (Elements::new(source, out), Open::default());
    while at < source.len() {
        at = elements.statement(until(source, at, |it| it == '<' || it == '{'), &mut open);
    }
}

/// What stands between the two `---`, and where they end.
pub(super) fn front_matter(source: &str) -> Option<(Range<usize>, usize)> {
    let mut lines = lines::with_offsets(source).filter(|(_, line)| !line.trim().is_empty());
    let (start, first) = lines.next().filter(|(_, line)| line.trim_start().starts_with("---"))?;
    let start = start + after(first, 0, "---");
    let closing = lines.find(|(_, line)| line.trim() == "---").map(|(offset, _)| offset);
    let end = closing.or_else(|| Some(start + source[start..].find("---")?))?;
    Some((start..end, after(source, end, "---")))
}

impl<'a> Elements<'a> {
    pub fn new(source: &'a str, out: &'a mut Embedded) -> Elements<'a> {
        Elements { source, out, depth: 0 }
    }

    /// Reads the tag, comment or expression at `start` as a statement of its own, and says where it ends.
    pub fn statement(&mut self, start: usize, open: &mut Open<'a>) -> usize {
        self.out.template.write("0");
        let end = self.item(start, open);
        self.out.template.write(";\n");
        end
    }

    fn item(&mut self, start: usize, open: &mut Open<'a>) -> usize {
        match &self.source.as_bytes()[start..] {
            [] => start,
            [b'{', ..] => self.expression(start + 1),
            [b'<', b'!', b'-', b'-', ..] => after(self.source, start + 2, "-->"),
            [b'<', b'>', ..] => {
                open.push("", String::new());
                start + 2
            }
            [b'<', b'/', b'>', ..] => {
                open.close("", self.out);
                start + 3
            }
            _ => self.tag(start, open),
        }
    }

    fn tag(&mut self, start: usize, open: &mut Open<'a>) -> usize {
        let source = self.source;
        // Between quotes a brace is text, and between backticks it needs a `$`.
        let mut expression_end = start;
        let mut braces = |from: usize| {
            let is_code = match open_quote(&source[expression_end..from]) {
                Some('`') => source[..from].ends_with("${"),
                quote => quote.is_none(),
            };
            if !is_code {
                return from;
            }
            let is_in_template = source[..from].ends_with("${");
            let end = self.expression(from);
            expression_end = if is_in_template { expression_end } else { end };
            end
        };
        let Some(tag) = Tag::read(source, start, Some(&mut braces)) else { return start + 1 };
        let name = &source[tag.name.clone()];
        self.out.add_component(source, &tag, [",[", "]"]);
        tag.attributes.iter().for_each(|attribute| self.out.note_shorthand(source, attribute));
        if tag.is_closing {
            open.close(name, self.out);
        } else if self.out.host == Host::Astro && (matches!(name, "script" | "style") || tag.has(source, "is:raw")) {
            let (content, end) = self.out.raw_text(source, &tag);
            let kind = tag.value_of(source, "type").map(|kind| &source[kind]);
            if name == "script" && kind.is_none_or(|kind| kind == "module" || kind.ends_with("/javascript")) {
                self.out.add_script(source, content, None);
            }
            return end;
        } else if !tag.is_empty {
            open.push(name, String::new());
        }
        tag.end
    }

    /// Reads from just after a `{`, and says where its `}` ends.
    fn expression(&mut self, from: usize) -> usize {
        let source = self.source;
        if self.depth == MAX_DEPTH {
            self.out.cut = Some(format!("nested more than {MAX_DEPTH} deep"));
            return source.len();
        }
        self.depth += 1;
        self.out.template.write(",[");
        let (mut tokens, mut copied, mut braces) = (Lexer::new(source, from..source.len()), from, 0);
        let end = loop {
            let Some(token) = tokens.next() else { break None };
            braces += i32::from(token.text == "{") - i32::from(token.text == "}");
            if braces < 0 {
                break Some(token.start);
            } else if token.starts_value && starts_element(&source[token.start..]) {
                self.out.template.copy(source, copied..token.start);
                copied = self.elements(token.start);
                (tokens.at, tokens.expects_value) = (copied, false);
            }
        };
        match end {
            Some(end) => self.out.template.copy(source, copied..end),
            None => self.out.add_error(from - 1..from, "missing `}`".to_owned()),
        }
        self.out.template.write("\n]");
        self.depth -= 1;
        end.map_or(source.len(), |end| end + 1)
    }

    /// Reads one or more elements as one value, and says where they end.
    fn elements(&mut self, mut at: usize) -> usize {
        let (source, mut open) = (self.source, Open::default());
        self.out.template.write("(0");
        loop {
            at = self.item(at, &mut open);
            let next = until(source, at, |it| if open.is_empty() { !it.is_whitespace() } else { "<{".contains(it) });
            if next == source.len() || open.is_empty() && !starts_element(&source[next..]) {
                break;
            }
            at = next;
        }
        self.out.template.write(")");
        at
    }
}

fn starts_element(text: &str) -> bool {
    text.strip_prefix('<').is_some_and(|rest| rest.starts_with(char::is_alphabetic) || rest.starts_with(['>', '!']))
}

/// The quote of the attribute value in which this part of a tag ends.
fn open_quote(text: &str) -> Option<char> {
    text.chars().fold(None, |open, character| match open {
        None => Some(character).filter(|it| "\"'`".contains(*it)),
        open => open.filter(|quote| *quote != character),
    })
}
