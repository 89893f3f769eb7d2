//! A text with all that its syntax says, for the refactorings that write code themselves.

use std::ops::Range;

use pillion_syntax::{Family, FileFacts, Import, Language, Node, Refactoring, Span, Tokens, Use, UseKind, Value};
use pillion_workspace::{Error, Result, Text, pattern};

pub struct Code<'a> {
    pub path: &'a str,
    pub text: &'a Text,
    /// The text whose quotes and semicolons new code follows.
    pub model: &'a str,
    /// Whether a top-level module is the project's own.
    pub is_own_module: &'a dyn Fn(&str) -> bool,
    pub tokens: Tokens<'a>,
    pub facts: FileFacts,
    pub family: Family,
    pub rules: &'static Refactoring,
}

impl<'a> Code<'a> {
    pub fn of(path: &'a str, text: &'a Text) -> Result<Code<'a>> {
        let language = Language::of(path, text);
        let Some((family, rules)) = language.and_then(|it| Some((it.family, it.refactoring()?))) else {
            let name = language.map_or("its language", |language| language.name);
            return Err(Error::refused(format!(
                "{path} is in {name}, whose imports and signatures Pillion cannot write: it can in Go, Java, JavaScript, \
                 Python, Rust and TypeScript. `references` lists the uses, for `apply`."
            )));
        };
        let (tokens, facts) = (Tokens::of(path, text), pillion_syntax::analyze(path, text));
        Ok(Code { path, text, model: text, is_own_module: &|_| false, tokens, facts, family, rules })
    }

    pub fn slice(&self, span: Span) -> &'a str {
        &self.text.as_str()[span.range()]
    }

    pub fn name(&self, used: &Use) -> &str {
        &self.facts.names[used.name]
    }

    /// The names that stand alone and are no locals.
    pub fn bare_uses(&self) -> impl Iterator<Item = &Use> {
        self.facts.uses.iter().filter(|used| used.receiver == Value::None && used.kind != UseKind::Invoke)
    }

    /// Where `_` is read as gettext's or lodash's, which is no use to the graph.
    pub fn underscores(&self) -> impl Iterator<Item = u32> {
        let read = if self.family == Family::Python { pattern!(r"\b_[(.]") } else { pattern!(r"\b_\b") };
        let found = read.find_iter(self.text).map(|found| found.start() as u32);
        found.filter(|start| matches!(self.family, Family::Python | Family::JavaScript) && self.tokens.is_code(*start))
    }

    /// Where a name stands for a variable, and not for a member, a key or a named argument.
    pub fn variables(&self, within: Span, name: &str) -> Vec<Span> {
        let is_variable = |node: &Node<'_>| {
            let is_key = || self.tokens.around(node.span).get(1).is_some_and(|it| self.is_member_or_key(node, it));
            self.slice(node.span) == name
                && (node.kind == "identifier" || node.kind.starts_with("shorthand_"))
                && !is_key()
        };
        self.tokens.within(within).into_iter().filter(is_variable).map(|node| node.span).collect()
    }

    /// Whether evaluating this may do more than give a value. A function that it only defines does nothing.
    pub fn has_effects(&self, span: Span) -> bool {
        let mut skipped_to = 0;
        self.tokens.within(span).into_iter().any(|node| {
            if self.rules.functions.has(node.kind) {
                skipped_to = skipped_to.max(node.span.end);
            }
            node.span.start >= skipped_to && self.rules.effects.has(node.kind)
        })
    }

    /// Whether its type annotations are left unevaluated.
    pub fn postpones_annotations(&self) -> bool {
        let postpones = |it: &Import| it.module == "__future__" && it.name.as_deref() == Some("annotations");
        self.family != Family::Python || self.facts.imports.iter().any(postpones)
    }

    /// The statement of the file itself that holds this.
    pub fn top_level(&self, span: Span) -> Option<Node<'_>> {
        self.tokens.around(span).into_iter().nth_back(1)
    }

    /// The comments and strings at the top that tell a tool how to read the whole file.
    pub fn directives(&self) -> Vec<Span> {
        let directive = pattern!(
            r#"^(?:["']use \w+["']|(?://|/\*+|#)\s*(?:@ts-(?:no)?check|@jsx|@flow|eslint-disable[ *]|pyright:|mypy:|ruff:|flake8:))"#
        );
        let top = self
            .tokens
            .children(None)
            .into_iter()
            .take_while(|it| it.is_comment || self.slice(it.span).starts_with(['"', '\'', '#']));
        top.map(|node| node.span).filter(|span| directive.is_match(self.slice(*span))).collect()
    }

    /// The `a.b.` or `a::b::` before a name.
    pub fn qualifier(&self, name_start: usize) -> Range<usize> {
        let from = self.text.floor_char_boundary(name_start.saturating_sub(300));
        let found = pattern!(r"(?:[\w$]+\s*(?:\.|::)\s*)+$").find(&self.text[from..name_start]);
        found.map_or(name_start, |found| from + found.start())..name_start
    }

    pub fn place(&self, offset: u32) -> String {
        format!("{}:{}", self.path, self.text.line_of(offset as usize))
    }

    fn is_member_or_key(&self, name: &Node<'_>, parent: &Node<'_>) -> bool {
        matches!(name.field, "attribute" | "field")
            || name.field == "name"
                && (parent.kind == "method_invocation" || self.rules.named_arguments.has(parent.kind))
    }
}

/// The words of a text, each with its offset.
pub fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    pattern!(r"[\p{L}_$][\w$]*").find_iter(text).map(|word| (word.start(), word.as_str()))
}
