//! Guesses declarations from keywords and indentation, for text that no grammar reads.

use crate::lines::{self, Lines, is_word_character, one_line};
use crate::tree::MAX_SOURCE_BYTES;
use crate::{Declaration, Kind, Outline, Span, Tier};

const MAX_LINE_BYTES: usize = 1000;
const MAX_NESTING: usize = 32;

const KEYWORDS: &[(Kind, &[&str])] = &[
    (
        Kind::Function,
        &["fn", "func", "fun", "function", "def", "defp", "sub", "proc", "procedure", "subroutine", "rpc"],
    ),
    (Kind::Class, &["class", "contract"]),
    (Kind::Struct, &["struct", "record", "message"]),
    (Kind::Interface, &["interface", "protocol", "service"]),
    (Kind::Trait, &["trait"]),
    (Kind::Enum, &["enum"]),
    (Kind::Object, &["object"]),
    (Kind::Type, &["type", "typealias"]),
    (Kind::Module, &["module", "mod", "namespace", "defmodule"]),
    (Kind::Macro, &["macro", "defmacro", "macro_rules!"]),
];

const MODIFIERS: &[&str] = &[
    "abstract",
    "async",
    "case",
    "const",
    "data",
    "declare",
    "default",
    "export",
    "extern",
    "final",
    "inline",
    "internal",
    "local",
    "open",
    "override",
    "partial",
    "private",
    "protected",
    "pub",
    "pub(crate)",
    "pub(super)",
    "public",
    "sealed",
    "static",
    "suspend",
    "unsafe",
];

pub(crate) fn outline(source: &str) -> Outline {
    let cut =
        (source.len() > MAX_SOURCE_BYTES).then(|| format!("only the first {} MiB were read", MAX_SOURCE_BYTES >> 20));
    let source = &source[..source.floor_char_boundary(MAX_SOURCE_BYTES)];
    let mut declarations: Vec<Declaration> = Vec::new();
    // The declarations that the current line may still belong to, with their indentation.
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (offset, line) in lines::with_offsets(source) {
        let text = line.trim();
        if text.is_empty() {
            continue;
        }
        let indent = line.len() - line.trim_start().len();
        let span = Span::from(offset + indent..offset + indent + text.len());
        let continues =
            text.starts_with(['{', '}', ')', ']']) || text.split(|c| !is_word_character(c)).next() == Some("end");
        while open.pop_if(|&mut (_, outer)| indent < outer || indent == outer && !continues).is_some() {}
        for &(index, _) in &open {
            declarations[index].span.end = span.end;
        }
        let header = if text.len() <= MAX_LINE_BYTES && open.len() < MAX_NESTING { header(text) } else { None };
        let Some(Header { kind, owner, name, name_offset }) = header else { continue };
        let parent = open.last().map(|&(index, _)| index);
        let owner = parent.map(|index| declarations[index].qualified.as_str()).or(owner);
        let name_start = span.start as usize + name_offset;
        let declaration = Declaration {
            name: name.to_owned(),
            qualified: owner.map_or(name.to_owned(), |owner| format!("{owner}.{name}")),
            kind,
            parent: parent.map(|index| index as u32),
            name_span: Span::from(name_start..name_start + name.len()),
            span,
            signature: one_line([text.trim_end_matches(['{', ':'])]),
            exported: true,
            ..Declaration::default()
        };
        open.push((declarations.len(), indent));
        declarations.push(declaration);
    }
    let lines = Lines::new(source);
    for declaration in &mut declarations {
        declaration.full_span = declaration.span;
        (declaration.start_line, declaration.end_line) = lines.of(declaration.span);
    }
    Outline { declarations, tier: Tier::TextScan, errors: Vec::new(), cut }
}

struct Header<'a> {
    kind: Kind,
    owner: Option<&'a str>,
    name: &'a str,
    name_offset: usize,
}

fn header(line: &str) -> Option<Header<'_>> {
    let keyword_kind = |word: &str| KEYWORDS.iter().find(|(_, words)| words.contains(&word)).map(|&(kind, _)| kind);
    let mut rest = line;
    let kind = loop {
        let Some((word, after)) = rest.split_once([' ', '\t']) else { return shell_function(line) };
        rest = after.trim_start();
        if let Some(kind) = keyword_kind(word) {
            // `enum class Color`, `fun interface Task`.
            if let Some(after) = rest.strip_prefix("class ").or(rest.strip_prefix("interface ")) {
                rest = after;
            }
            break kind;
        } else if !MODIFIERS.contains(&word) {
            return shell_function(line);
        }
    };
    let mut owner = None;
    if kind == Kind::Function
        && let Some((receiver, after)) = rest.strip_prefix('(').and_then(|rest| rest.split_once(") "))
    {
        owner = receiver.split('[').next()?.rsplit([' ', '*']).next();
        rest = after;
    }
    let path = &rest
        [..rest.find(|character| !is_word_character(character) && !".:".contains(character)).unwrap_or(rest.len())];
    let path = path.trim_end_matches(':');
    let name = if kind == Kind::Function { path.rsplit(['.', ':']).next()? } else { path.split(':').next()? };
    // Prose goes on with more words; a declaration goes on with punctuation or one of a few keywords.
    let next = rest[path.len()..].split_whitespace().next().unwrap_or_default();
    let is_prose = next.starts_with(char::is_alphabetic)
        && !["do", "extends", "implements", "struct", "interface", "where", "is", "with"].contains(&next);
    // `struct item *first` and `type Item,` use a type.
    let is_use = kind != Kind::Function && next.starts_with(['*', '&', ',', ')']);
    let name_offset = line.len() - rest.len() + if kind == Kind::Function { path.len() - name.len() } else { 0 };
    (is_name(name) && !is_prose && !is_use).then_some(Header { kind, owner, name, name_offset })
}

/// `name() {`
fn shell_function(line: &str) -> Option<Header<'_>> {
    let name = line.strip_suffix('{')?.trim_end().strip_suffix("()")?.trim_end();
    let is_one_word = name.chars().all(|character| is_word_character(character) || character == '-');
    (is_name(name) && is_one_word && !KEYWORDS[0].1.contains(&name)).then_some(Header {
        kind: Kind::Function,
        owner: None,
        name,
        name_offset: 0,
    })
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| first.is_alphabetic() || first == '_') && !text.ends_with('.')
}
