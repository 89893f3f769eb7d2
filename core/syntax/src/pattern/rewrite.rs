//! Fills a template in for each match of a pattern.
//!
//! ast-grep's own replacer skips a match inside another, and pastes `a + b` into `$A * 2` as it is.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use ast_grep_core::{Node, NodeMatch};
use regex::Regex;

use super::{Document, Pattern, PatternError};
use crate::Span;

static METAVARIABLES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\$\$\$|\$)([A-Z_][A-Z0-9_]*)").expect("a built-in pattern is valid"));
/// The kinds of expression that can bind less tightly than what is put around them.
static OPERATIONS: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = "binary|unary|ternary|conditional_expr|_operator$|^lambda|arrow_function|closure_expression|assignment_expression|^await|cast|^as_|satisfies|range_expression|reference_expression|instanceof";
    Regex::new(kinds).expect("a built-in pattern is valid")
});

pub struct Rewrite {
    pattern: Pattern,
    template: String,
    is_operation: bool,
}

/// A node of the old text: as it was captured, or as the match that is replaced.
type Origin = (Span, bool);

struct Writer<'a, 't> {
    rewrite: &'a Rewrite,
    source: &'a str,
    matches: &'a [NodeMatch<'t, Document>],
    bracketed: &'a BTreeSet<Origin>,
    output: String,
    /// Where in the output each operation stands.
    operations: Vec<(Origin, Range<usize>)>,
}

impl Rewrite {
    pub fn new(pattern: Pattern, template: &str) -> Result<Rewrite, PatternError> {
        let bound = pattern.readings[0].defined_vars();
        let mut named = METAVARIABLES.captures_iter(template).map(|found| found[2].to_owned());
        if let Some(unbound) = named.find(|name| !bound.contains(name.as_str())) {
            return Err(PatternError::Unbound(unbound));
        }
        let is_operation = pattern.grammar.read(template, |node| OPERATIONS.is_match(&node.kind())).contains(&true);
        Ok(Rewrite { pattern, template: template.trim().to_owned(), is_operation })
    }

    /// The new text, and how many matches there were.
    pub fn apply(&self, source: &str) -> Result<(String, usize), PatternError> {
        let tree = self.pattern.grammar.parse(source)?;
        let (matches, mut bracketed) = (self.pattern.matches(&tree), BTreeSet::new());
        loop {
            let (output, operations) = Default::default();
            let mut writer =
                Writer { rewrite: self, source, matches: &matches, bracketed: &bracketed, output, operations };
            writer.copy(0..source.len(), None);
            let Writer { output, operations, .. } = writer;
            let mut torn = Vec::new();
            if !operations.is_empty() {
                let result = self.pattern.grammar.parse(&output)?;
                let root = result.root();
                let nodes: BTreeSet<Span> =
                    root.dfs().filter(|it| !is_illegal(it)).map(|it| it.range().into()).collect();
                torn.extend(operations.into_iter().filter(|(_, place)| !nodes.contains(&place.clone().into())));
            }
            if torn.is_empty() {
                return Ok((output, matches.len()));
            }
            // They come inner ones first, and brackets around one of those may mend the one around it.
            let mut last_start = None;
            for (origin, place) in torn {
                bracketed
                    .extend(last_start.replace(place.start).is_none_or(|start| start < place.start).then_some(origin));
            }
        }
    }
}

/// An operand that JavaScript wants in brackets, although its grammar reads it without.
fn is_illegal(node: &Node<'_, Document>) -> bool {
    let operator = |node: &Node<'_, Document>| node.field("operator").map(|it| it.text().into_owned());
    let Some((inner, parent)) = operator(node).and_then(|inner| Some((inner, node.parent()?))) else { return false };
    match (inner.as_str(), operator(&parent).as_deref()) {
        ("||" | "&&", Some("??")) | ("??", Some("||" | "&&")) => true,
        (_, Some("**")) => node.kind() == "unary_expression" && node.range().start == parent.range().start,
        _ => false,
    }
}

impl Writer<'_, '_> {
    /// Copies a part of the source, with the matches in it rewritten, but for the one that it is a part of.
    fn copy(&mut self, range: Range<usize>, outer: Option<usize>) {
        let first = self.matches.partition_point(|found| found.range().start < range.start);
        let mut copied_to = range.start;
        for index in first.max(outer.map_or(0, |outer| outer + 1))..self.matches.len() {
            let found = self.matches[index].range();
            if found.start >= range.end {
                break;
            } else if found.start >= copied_to && found.end <= range.end {
                self.output += &self.source[copied_to..found.start];
                copied_to = found.end;
                self.guarded((found.into(), true), self.rewrite.is_operation, |writer| writer.fill(index));
            }
        }
        self.output += &self.source[copied_to..range.end];
    }

    fn fill(&mut self, index: usize) {
        let (rewrite, source, matches, mut filled_to) = (self.rewrite, self.source, self.matches, 0);
        let (found, template) = (&matches[index], &rewrite.template);
        let line = &source[source[..found.range().start].rfind('\n').map_or(0, |at| at + 1)..];
        let ending = if line.split('\n').next().is_some_and(|line| line.ends_with('\r')) { "\r\n" } else { "\n" };
        let line_break = format!("{ending}{}", &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]);
        for variable in METAVARIABLES.captures_iter(template) {
            let (place, name) = (variable.get_match().range(), &variable[2]);
            self.output += &template[filled_to..place.start].replace('\n', &line_break);
            filled_to = place.end;
            let several = found.get_env().get_multiple_matches(name);
            if let Some(node) = found.get_env().get_match(name) {
                let is_operation = OPERATIONS.is_match(&node.kind());
                self.guarded((node.range().into(), false), is_operation, |it| it.copy(node.range(), Some(index)));
            } else if let Some((first, last)) = several.first().zip(several.iter().rfind(|node| node.text() != ",")) {
                self.copy(first.range().start..last.range().end, Some(index));
            } else if template[filled_to..].starts_with(',') {
                // An empty list takes a comma with it.
                filled_to = template.len() - template[filled_to + 1..].trim_start().len();
            } else if let Some(kept) = self.output.trim_end().strip_suffix(',') {
                self.output.truncate(kept.len());
            }
        }
        self.output += &template[filled_to..].replace('\n', &line_break);
    }

    fn guarded(&mut self, origin: Origin, is_operation: bool, write: impl FnOnce(&mut Self)) {
        let (start, is_bracketed) = (self.output.len(), self.bracketed.contains(&origin));
        self.output.extend(is_bracketed.then_some('('));
        write(self);
        self.output.extend(is_bracketed.then_some(')'));
        self.operations.extend((is_operation && !is_bracketed).then_some((origin, start..self.output.len())));
    }
}
