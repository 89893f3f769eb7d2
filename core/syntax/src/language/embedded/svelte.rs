//! Svelte's components.

use std::ops::Range;

use super::javascript::{self, closing_brace, is_name, is_name_character};
use super::markup::{Attribute, Open, Tag, after, trimmed, until};
use super::{Embedded, Spelling};
use crate::{FileFacts, Value};

const RUNES: [&str; 7] = ["$state", "$derived", "$effect", "$props", "$bindable", "$inspect", "$host"];
const RUNE_MEMBERS: [&str; 10] =
    ["raw", "snapshot", "eager", "by", "pre", "root", "tracking", "pending", "id", "trace"];

/// What a `{#…}` is called among the open elements.
const BLOCK: &str = "#";

struct Reader<'a> {
    source: &'a str,
    out: &'a mut Embedded,
    open: Open<'a>,
}

pub(super) fn read(source: &str, out: &mut Embedded) {
    let (mut reader, mut at) = (Reader { source, out, open: Open::default() }, 0);
    loop {
        let start = until(source, at, |it| it == '<' || it == '{');
        at = match &source.as_bytes()[start..] {
            [] => return reader.open.close_all(reader.out),
            [b'{', ..] => reader.braces(start),
            [b'<', b'!', b'-', b'-', ..] => after(source, start + 2, "-->"),
            _ => reader.tag(start),
        };
    }
}

/// Makes each `$store` a use of `store`.
pub(super) fn read_stores(facts: &mut FileFacts, code: &str) {
    for used in facts.uses.iter_mut().filter(|used| used.receiver == Value::None) {
        let name = &facts.names[used.name];
        let Some(store) = name.strip_prefix('$').filter(|store| !store.is_empty() && !store.starts_with('$')) else {
            continue;
        };
        let rest = &code[used.start as usize + name.len()..];
        let member = rest.strip_prefix('.').and_then(|rest| rest.split(|it| !is_name_character(it)).next());
        let is_applied = rest.starts_with(['(', '<']) || member.is_some_and(|member| RUNE_MEMBERS.contains(&member));
        if !(RUNES.contains(&name) && is_applied) {
            let store = store.to_owned();
            used.name = facts.names.find(&store).unwrap_or_else(|| facts.names.push(&store));
            (used.start, used.length) = (used.start + 1, used.length - 1);
        }
    }
}

impl<'a> Reader<'a> {
    fn tag(&mut self, start: usize) -> usize {
        let (source, mut expressions) = (self.source, Vec::new());
        let mut braces = |from: usize| {
            let end = closing_brace(source, from);
            expressions.push(from..end.unwrap_or(source.len()));
            end.map_or(source.len(), |end| end + 1)
        };
        let is_raw = ["<script", "<style"].iter().any(|name| {
            source[start..].strip_prefix(name).is_some_and(|rest| rest.starts_with(|it: char| !it.is_alphanumeric()))
        });
        let Some(tag) = Tag::read(source, start, if is_raw { None } else { Some(&mut braces) }) else {
            return start + 1;
        };
        let name = &source[tag.name.clone()];
        if is_raw && matches!(name, "script" | "style") {
            let (content, end) = self.out.raw_text(source, &tag);
            if name == "script" && self.open.is_empty() {
                self.out.add_script(source, content, tag.value_of(source, "lang").map(|lang| &source[lang]));
                if let Some(parameters) = tag.value_of(source, "generics") {
                    self.code("(function<", parameters, ">(){});\n");
                }
            }
            return end;
        }
        self.out.add_component(source, &tag, ["[", "];\n"]);
        if tag.is_closing {
            self.open.close(name, self.out);
            return tag.end;
        }
        let is_let = |attribute: &&Attribute| source[attribute.name.clone()].starts_with("let:");
        let patterns = tag.attributes.iter().filter(is_let).map(|attribute| {
            let is_value = |range: &Range<usize>| attribute.value.as_ref().is_some_and(|it| it.contains(&range.start));
            let pattern = expressions.iter().position(is_value).map(|index| expressions.remove(index));
            pattern.unwrap_or(attribute.name.start + "let:".len()..attribute.name.end)
        });
        let patterns: Vec<_> = patterns.collect();
        // An element that fills a named slot sees its own `let:` names.
        let sees_its_own = tag.has(source, "slot");
        if sees_its_own {
            self.scope(name, &patterns);
        }
        tag.attributes.iter().for_each(|attribute| self.attribute(attribute));
        expressions.into_iter().for_each(|expression| self.content(expression));
        if !sees_its_own {
            self.scope(name, &patterns);
        }
        if tag.is_empty {
            self.open.close(name, self.out);
        }
        tag.end
    }

    /// The uses that its name makes.
    fn attribute(&mut self, attribute: &Attribute) {
        self.out.note_shorthand(self.source, attribute);
        let written = &self.source[attribute.name.clone()];
        let Some((directive, rest)) = written.split_once(':') else { return };
        let name = rest.split('|').next().unwrap_or(rest);
        let start = attribute.name.end - rest.len();
        match directive {
            "use" | "transition" | "in" | "out" | "animate" if name.split('.').all(is_name) => {}
            "bind" | "class" | "style" if attribute.value.is_none() && is_name(name) => {
                let shorthand = Spelling::Shorthand { before: format!("{written}={{"), name: name.into(), after: "}" };
                self.out.spellings.push((attribute.name.clone().into(), shorthand));
            }
            _ => return,
        }
        self.expression(start..start + name.len());
    }

    fn braces(&mut self, start: usize) -> usize {
        let source = self.source;
        let first = until(source, start + 1, |it| !it.is_whitespace());
        if source[first..].starts_with('/') && source[first + 1..].starts_with(char::is_alphabetic) {
            self.open.close(BLOCK, self.out);
            return after(source, first, "}");
        }
        let Some(end) = closing_brace(source, first) else {
            self.out.add_error(start..start + 1, "missing `}`".to_owned());
            return source.len();
        };
        self.content(first..end);
        end + 1
    }

    /// What stands between braces.
    fn content(&mut self, range: Range<usize>) {
        let source = self.source;
        let range = trimmed(source, range.start..range.end);
        let sign = usize::from(source[range.clone()].starts_with(['#', ':', '@']));
        let word_end = until(source, range.start + sign, |it| !is_name_character(it)).min(range.end);
        let (word, rest) = (&source[range.start..word_end], trimmed(source, word_end..range.end));
        if word.starts_with(':') {
            self.open.close(BLOCK, self.out);
        }
        match word {
            "#each" => self.each(rest),
            "#await" => {
                let mut tokens = javascript::outermost(source, rest.clone());
                let keyword = tokens.find(|token| {
                    matches!(token.text, "then" | "catch") && source[..token.start].ends_with(char::is_whitespace)
                });
                self.expression(rest.start..keyword.as_ref().map_or(rest.end, |keyword| keyword.start));
                self.scope(BLOCK, keyword.map(|keyword| keyword.start + keyword.text.len()..rest.end).as_slice());
            }
            ":then" | ":catch" => self.scope(BLOCK, &[rest]),
            "#snippet" => {
                let name_end = until(source, rest.start, |it| !is_name_character(it)).min(rest.end);
                self.code("let ", rest.start..name_end, ";\n");
                self.code("(function", name_end..rest.end, "{\n");
                self.open.push(BLOCK, "});\n".to_owned());
            }
            "#if" | "#key" | ":else" => {
                let skipped = if word == ":else" && source[rest.clone()].starts_with("if") { 2 } else { 0 };
                self.expression(rest.start + skipped..rest.end);
                self.scope(BLOCK, &[]);
            }
            "@const" | "const" | "let" => self.code("", range.start + sign..range.end, "\n;\n"),
            _ if word.starts_with('@') => self.expression(rest),
            _ => self.expression(range),
        }
    }

    /// `list as item, index (key)`
    fn each(&mut self, range: Range<usize>) {
        let source = self.source;
        let tokens: Vec<_> = javascript::outermost(source, range.clone()).collect();
        let keyword = tokens.iter().rposition(|token| token.text == "as");
        let Some(split) = keyword.or_else(|| tokens.iter().position(|token| token.text == ",")) else {
            self.expression(range);
            return self.scope(BLOCK, &[]);
        };
        let key = tokens[split..].iter().find(|token| token.text == "(").map_or(range.end, |token| token.start);
        let list = range.start..tokens[split].start;
        let names = trimmed(source, list.end + tokens[split].text.len()..key);
        if keyword.is_some() && is_name(&source[names.clone()]) {
            self.code("for(const ", names, " of ");
            self.code("", list, "\n){\n");
            self.open.push(BLOCK, "}\n".to_owned());
        } else {
            self.expression(list);
            self.scope(BLOCK, &[names]);
        }
        self.expression(key..range.end);
    }

    fn expression(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.code("[", range, "\n];\n");
        }
    }

    fn code(&mut self, before: &str, range: Range<usize>, after: &str) {
        self.out.template.write(before);
        self.out.template.copy(self.source, range);
        self.out.template.write(after);
    }

    /// Opens an element or block in which these patterns bind names.
    fn scope(&mut self, name: &'a str, patterns: &[Range<usize>]) {
        let patterns: Vec<_> = patterns.iter().filter(|it| !self.source[(*it).clone()].trim().is_empty()).collect();
        if patterns.is_empty() {
            self.out.template.write("{");
            return self.open.push(name, "}\n".to_owned());
        }
        self.out.template.write("((");
        patterns.into_iter().for_each(|pattern| self.code("", pattern.clone(), ","));
        self.out.template.write(")=>{\n");
        self.open.push(name, "});\n".to_owned());
    }
}
