//! Reads the text of a query into patterns.

use regex::Regex;

use super::{Capture, InvalidQuery, Pattern, Predicate, Slot, Step, Test, TextTest};
use crate::query::Depth;

pub(super) fn patterns(language: &tree_sitter::Language, source: &str) -> Result<Vec<Pattern>, InvalidQuery> {
    let mut reader = Reader {
        language,
        rest: source,
        scratch_names: Vec::new(),
        predicates: Vec::new(),
        settings: Vec::new(),
        depth: Depth::Everything,
    };
    let mut patterns = Vec::new();
    while reader.peek().is_some() {
        let line = reader.rest.lines().next().unwrap_or_default();
        let root = reader.step().map_err(|error| InvalidQuery(format!("{error} in `{line}`")))?;
        patterns.push(Pattern {
            root,
            predicates: std::mem::take(&mut reader.predicates),
            settings: std::mem::take(&mut reader.settings),
            depth: std::mem::replace(&mut reader.depth, Depth::Everything),
        });
    }
    Ok(patterns)
}

struct Reader<'a> {
    language: &'a tree_sitter::Language,
    rest: &'a str,
    scratch_names: Vec<&'a str>,
    predicates: Vec<Predicate>,
    settings: Vec<(Slot, String)>,
    depth: Depth,
}

impl<'a> Reader<'a> {
    fn step(&mut self) -> Result<Step, InvalidQuery> {
        let mut step = if self.eat("(") {
            self.parenthesised()?
        } else if self.eat("[") {
            let mut choices = Vec::new();
            while !self.eat("]") {
                choices.push(self.step()?);
            }
            let beside_token = choices.iter().all(|choice| choice.beside_token);
            Step { test: Test::OneOf(choices), beside_token, ..Step::default() }
        } else if self.peek() == Some('"') {
            let token = self.string()?;
            Step { test: self.kind(&token, false)?, beside_token: true, ..Step::default() }
        } else {
            match self.word()? {
                "_" => Step::default(),
                field if self.eat(":") => {
                    return Ok(Step { field: Some(self.field(field)?), ..self.step()? });
                }
                word => return Err(InvalidQuery(format!("unexpected `{word}`"))),
            }
        };
        step.optional = self.eat("?");
        while self.eat("@") {
            let capture = self.capture()?;
            self.depth = self.depth.min(capture.depth());
            step.captures.push(capture);
        }
        Ok(step)
    }

    /// A node with its children, or one step grouped with its predicates.
    fn parenthesised(&mut self) -> Result<Step, InvalidQuery> {
        let is_group = matches!(self.peek(), Some('(' | '[' | '"'));
        let mut step = if is_group {
            self.step()?
        } else {
            let word = self.word()?;
            Step { test: if word == "_" { Test::Named } else { self.kind(word, true)? }, ..Step::default() }
        };
        let (mut anchored, mut after_token) = (false, false);
        while !self.eat(")") {
            if self.eat("(#") {
                self.predicate()?;
            } else if is_group {
                return Err(InvalidQuery("a group holds one node".to_owned()));
            } else if self.eat(".") {
                anchored = true;
            } else if self.eat("!") {
                let field = self.word()?;
                step.absent_fields.push(self.field(field)?);
            } else {
                let child = self.step()?;
                let beside_token = std::mem::replace(&mut after_token, child.beside_token) || child.beside_token;
                step.children.push(Step { anchored: std::mem::take(&mut anchored), beside_token, ..child });
            }
        }
        if let Some(child) = step.children.last_mut().filter(|_| anchored) {
            child.last = true;
        }
        Ok(step)
    }

    fn predicate(&mut self) -> Result<(), InvalidQuery> {
        let name = self.word()?;
        if !((self.eat("?") || self.eat("!")) && self.eat("@")) {
            return Err(InvalidQuery(format!("`#{name}` needs a capture")));
        }
        let capture = self.capture()?;
        let mut arguments = Vec::new();
        while !self.eat(")") {
            arguments.push(self.string()?);
        }
        let test = match (name.trim_start_matches("not-"), capture) {
            ("eq" | "any-of", _) => TextTest::AnyOf(arguments),
            ("match", _) => {
                TextTest::Matches(Regex::new(&arguments.concat()).map_err(|error| InvalidQuery(error.to_string()))?)
            }
            ("set", Capture::Slot(slot)) => {
                self.settings.push((slot, arguments.concat()));
                return Ok(());
            }
            _ => return Err(InvalidQuery(format!("unknown predicate `#{name}`"))),
        };
        self.predicates.push(Predicate { capture, test, negated: name.starts_with("not-") });
        Ok(())
    }

    fn capture(&mut self) -> Result<Capture, InvalidQuery> {
        let name = self.word()?;
        if !name.starts_with('_') {
            return Capture::named(name).ok_or_else(|| InvalidQuery(format!("unknown capture `@{name}`")));
        }
        let known = self.scratch_names.iter().position(|known| *known == name);
        Ok(Capture::Scratch(known.unwrap_or_else(|| {
            self.scratch_names.push(name);
            self.scratch_names.len() - 1
        })))
    }

    fn kind(&self, name: &str, named: bool) -> Result<Test, InvalidQuery> {
        match self.language.id_for_node_kind(name, named) {
            kind if kind != 0 && self.language.node_kind_is_visible(kind) => Ok(Test::Kind(kind)),
            _ => Err(InvalidQuery(format!("the grammar has no node `{name}`"))),
        }
    }

    fn field(&self, name: &str) -> Result<u16, InvalidQuery> {
        self.language
            .field_id_for_name(name)
            .map(u16::from)
            .ok_or_else(|| InvalidQuery(format!("the grammar has no field `{name}`")))
    }

    fn string(&mut self) -> Result<String, InvalidQuery> {
        if !self.eat("\"") {
            return Err(InvalidQuery("expected a string".to_owned()));
        }
        let mut text = String::new();
        let mut characters = self.rest.chars();
        loop {
            match characters.next().ok_or_else(|| InvalidQuery("a string is not closed".to_owned()))? {
                '"' => break,
                '\\' => text.extend(characters.next()),
                character => text.push(character),
            }
        }
        self.rest = characters.as_str();
        Ok(text)
    }

    fn word(&mut self) -> Result<&'a str, InvalidQuery> {
        let next = self.peek();
        let is_part = |character: char| character.is_alphanumeric() || matches!(character, '_' | '-' | '.');
        let (word, rest) =
            self.rest.split_at(self.rest.find(|character| !is_part(character)).unwrap_or(self.rest.len()));
        self.rest = rest;
        if word.is_empty() { Err(InvalidQuery(format!("expected a name, found {next:?}"))) } else { Ok(word) }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    /// Skips white space and comments.
    fn peek(&mut self) -> Option<char> {
        self.rest = self.rest.trim_start();
        while self.rest.starts_with(';') {
            self.rest = self.rest.split_once('\n').map_or("", |(_, rest)| rest).trim_start();
        }
        self.rest.chars().next()
    }
}
