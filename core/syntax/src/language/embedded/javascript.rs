//! Steps through JavaScript without parsing it, to find where an expression in a template ends.

use std::ops::Range;

/// After these words a `/` starts a regular expression, and a `<` an element.
const OPERATOR_WORDS: [&str; 12] =
    ["return", "typeof", "case", "in", "of", "void", "yield", "await", "else", "do", "throw", "default"];

/// Yields each word and mark, without comments. A string, template or regular expression is one token.
pub(super) struct Lexer<'a> {
    source: &'a str,
    pub at: usize,
    /// The next token starts a value.
    pub expects_value: bool,
    /// How many brackets are open.
    depth: i32,
}

pub(super) struct Token<'a> {
    pub text: &'a str,
    pub start: usize,
    /// For a bracket, the depth outside it.
    pub depth: i32,
    pub starts_value: bool,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str, range: Range<usize>) -> Lexer<'a> {
        Lexer { source: &source[..range.end], at: range.start, expects_value: true, depth: 0 }
    }

    fn skip_trivia(&mut self) {
        loop {
            let rest = self.source[self.at..].trim_start();
            self.at = self.source.len() - rest.len();
            self.at += match rest.as_bytes() {
                [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                [b'/', b'*', ..] => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
                _ => return,
            };
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_trivia();
        let (start, rest, starts_value) = (self.at, &self.source[self.at..], self.expects_value);
        let first = rest.chars().next()?;
        let length = match first {
            '"' | '\'' => literal_length(rest),
            '/' if starts_value && !self.source[..start].ends_with('<') => literal_length(rest),
            '`' => Some(template_length(rest)),
            _ if is_name_character(first) => Some(rest.find(|it| !is_name_character(it)).unwrap_or(rest.len())),
            _ => None,
        };
        let text = &rest[..length.unwrap_or(first.len_utf8())];
        self.expects_value = match (length, text) {
            (Some(_), _) => OPERATOR_WORDS.contains(&text) && !self.source[..start].ends_with('.'),
            // These can also follow a value.
            (_, "!") => starts_value,
            (_, "+" | "-") => !self.source[..start].ends_with(first),
            _ => !matches!(text, ")" | "]" | "}"),
        };
        self.depth -= i32::from(matches!(text, ")" | "]" | "}"));
        let depth = self.depth;
        self.depth += i32::from(matches!(text, "(" | "[" | "{"));
        self.at += text.len();
        Some(Token { text, start, depth, starts_value })
    }
}

/// The `}` that closes the `{` before `from`.
pub(super) fn closing_brace(source: &str, from: usize) -> Option<usize> {
    let mut open = 0;
    let mut tokens = Lexer::new(source, from..source.len());
    let closing = tokens.find(|token| {
        open += i32::from(token.text == "{") - i32::from(token.text == "}");
        open < 0
    });
    closing.map(|token| token.start)
}

/// The tokens outside all brackets.
pub(super) fn outermost(source: &str, range: Range<usize>) -> impl Iterator<Item = Token<'_>> {
    Lexer::new(source, range).filter(|token| token.depth == 0)
}

pub(super) fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_numeric()) && text.chars().all(is_name_character)
}

pub(super) fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$')
}

/// Of the string or regular expression that starts the text. None unless it ends on its line.
fn literal_length(text: &str) -> Option<usize> {
    let (bytes, mut at, mut in_class) = (text.as_bytes(), 1, false);
    loop {
        match *bytes.get(at)? {
            b'\n' => return None,
            b'\\' => at += 1,
            mark @ (b'[' | b']') if bytes[0] == b'/' => in_class = mark == b'[',
            mark if mark == bytes[0] && !in_class => return Some(at + 1),
            _ => {}
        }
        at += 1;
    }
}

fn template_length(text: &str) -> usize {
    // The backticks and braces that are open.
    let (bytes, mut at, mut open) = (text.as_bytes(), 1, vec![b'`']);
    while let (Some(&inner), Some(&byte)) = (open.last(), bytes.get(at)) {
        match (inner, byte) {
            (b'`', b'\\') => at += 1,
            (b'`', b'`') | (b'{', b'}') => drop(open.pop()),
            (b'`', b'$') if bytes.get(at + 1) == Some(&b'{') => {
                open.push(b'{');
                at += 1;
            }
            (b'{', b'{' | b'`') => open.push(byte),
            (b'{', b'"' | b'\'') => at += literal_length(&text[at..]).unwrap_or(1) - 1,
            _ => {}
        }
        at += 1;
    }
    at.min(text.len())
}
