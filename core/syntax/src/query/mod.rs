//! Matches the patterns of a `.scm` query against a [`Tree`].
//!
//! The syntax is a subset of tree-sitter's, described in `queries/README.md`. tree-sitter's own engine analyses the
//! whole parse table to compile a query, which every cold start would pay for, and tracks each open pattern at each
//! node. Here a pattern is tried only at nodes of its root's kind.

mod capture;
mod parse;

pub(crate) use capture::{Capture, Mark, Slot};
use regex::Regex;

use crate::tree::{NodeId, Tree};

/// How much of a text to read. Each depth includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    Tokens,
    Declarations,
    Everything,
}

/// What is wrong with it, and where.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct InvalidQuery(String);

const BASE_FUEL: usize = 2_000_000;
const FUEL_A_NODE: usize = 200;

pub(crate) struct Query {
    patterns: Vec<Pattern>,
    /// For each node kind, the patterns that can start there.
    by_root_kind: Vec<Vec<usize>>,
}

/// One way in which a pattern fits the tree.
pub(crate) struct Match<'a> {
    /// The pattern's position in the query. Where two say different things of one name, the later wins.
    pub rank: usize,
    pub captures: &'a [(Capture, NodeId)],
    settings: &'a [(Slot, String)],
}

impl<'a> Match<'a> {
    pub fn node(&self, slot: Slot) -> Option<NodeId> {
        self.captures.iter().find(|(capture, _)| *capture == Capture::Slot(slot)).map(|&(_, node)| node)
    }

    /// The text that `#set!` gives a slot.
    pub fn setting(&self, slot: Slot) -> Option<&'a str> {
        self.settings.iter().find(|(set, _)| *set == slot).map(|(_, text)| text.as_str())
    }
}

impl Query {
    pub fn new(language: &tree_sitter::Language, source: &str) -> Result<Query, InvalidQuery> {
        let patterns = parse::patterns(language, source)?;
        let mut by_root_kind = vec![Vec::new(); language.node_kind_count()];
        for (index, pattern) in patterns.iter().enumerate() {
            let mut roots = vec![&pattern.root];
            while let Some(root) = roots.pop() {
                match &root.test {
                    Test::Kind(kind) if by_root_kind[*kind as usize].last() == Some(&index) => {}
                    Test::Kind(kind) => by_root_kind[*kind as usize].push(index),
                    Test::OneOf(choices) => roots.extend(choices),
                    Test::Any | Test::Named => {
                        return Err(InvalidQuery(format!("pattern {} starts with a wildcard", index + 1)));
                    }
                }
            }
        }
        Ok(Query { patterns, by_root_kind })
    }

    /// Reports every match, in the order of their root nodes. False if it gave up part of the way.
    pub fn run(&self, tree: &Tree, source: &str, depth: Depth, mut report: impl FnMut(Match<'_>)) -> bool {
        let mut attempt = Attempt { captures: Vec::new(), fuel: BASE_FUEL + FUEL_A_NODE * tree.nodes.len() };
        for node in tree.ids() {
            for &rank in self.by_root_kind.get(tree[node].kind as usize).into_iter().flatten() {
                let pattern = &self.patterns[rank];
                if depth < pattern.depth {
                    continue;
                }
                pattern.root.fit(tree, node, &mut attempt, &mut |Attempt { captures, .. }| {
                    if pattern.predicates.iter().all(|predicate| predicate.holds(tree, source, captures)) {
                        report(Match { rank, captures, settings: &pattern.settings });
                    }
                });
            }
        }
        attempt.fuel > 0
    }
}

struct Pattern {
    root: Step,
    predicates: Vec<Predicate>,
    settings: Vec<(Slot, String)>,
    /// The least depth of reading that needs this pattern.
    depth: Depth,
}

#[derive(Default)]
struct Step {
    test: Test,
    field: Option<u16>,
    captures: Vec<Capture>,
    children: Vec<Step>,
    absent_fields: Vec<u16>,
    optional: bool,
    /// Directly follows the step before it, or is the first child.
    anchored: bool,
    /// No named sibling follows it.
    last: bool,
    /// It is, or follows, a quoted token; so an anchor does not skip other tokens.
    beside_token: bool,
}

#[derive(Default)]
enum Test {
    #[default]
    Any,
    Named,
    Kind(u16),
    OneOf(Vec<Step>),
}

/// The state of one run.
struct Attempt {
    captures: Vec<(Capture, NodeId)>,
    /// How many more nodes may be tried. Two steps that can both be anywhere in a long list make that quadratic.
    fuel: usize,
}

impl Step {
    /// Calls `then` once for each way in which this step fits the node. Recursion is as deep as the pattern is long.
    fn fit(&self, tree: &Tree, id: NodeId, attempt: &mut Attempt, then: &mut dyn FnMut(&mut Attempt)) {
        let node = &tree[id];
        let fits = match self.test {
            Test::Kind(kind) => node.kind == kind,
            Test::Named => node.named && !node.extra,
            Test::Any | Test::OneOf(_) => true,
        };
        if !fits
            || self.field.is_some_and(|field| field != node.field)
            || self.absent_fields.iter().any(|&field| tree.children(id).any(|child| tree[child].field == field))
            || self.last
                && tree.children_from(node.parent, node.after).any(|next| tree[next].named && !tree[next].extra)
        {
            return;
        }
        let before = attempt.captures.len();
        for &capture in &self.captures {
            attempt.captures.push((capture, id));
        }
        match &self.test {
            Test::OneOf(choices) => choices.iter().for_each(|choice| choice.fit(tree, id, attempt, then)),
            _ => fit_children(&self.children, tree, id, id + 1, attempt, then),
        }
        attempt.captures.truncate(before);
    }

    /// A declaration ends at the first node that can end it, so later ones need not be tried.
    fn ends_declaration(&self) -> bool {
        self.captures.iter().any(|capture| matches!(capture, Capture::Slot(Slot::Body | Slot::End)))
            || matches!(&self.test, Test::OneOf(choices) if choices.iter().all(Step::ends_declaration))
    }
}

fn fit_children(
    steps: &[Step],
    tree: &Tree,
    parent: NodeId,
    first: NodeId,
    attempt: &mut Attempt,
    then: &mut dyn FnMut(&mut Attempt),
) {
    let Some((step, rest)) = steps.split_first() else { return then(attempt) };
    let mut found = false;
    for child in tree.children_from(parent, first) {
        let Some(fuel) = attempt.fuel.checked_sub(1) else { return };
        attempt.fuel = fuel;
        step.fit(tree, child, attempt, &mut |attempt| {
            found = true;
            fit_children(rest, tree, parent, tree[child].after, attempt, then);
        });
        if found && step.ends_declaration()
            || step.anchored && !tree[child].extra && (tree[child].named || step.beside_token)
        {
            break;
        }
    }
    if step.optional && !found {
        fit_children(rest, tree, parent, first, attempt, then);
    }
}

struct Predicate {
    capture: Capture,
    test: TextTest,
    negated: bool,
}

enum TextTest {
    AnyOf(Vec<String>),
    Matches(Regex),
}

impl Predicate {
    fn holds(&self, tree: &Tree, source: &str, captures: &[(Capture, NodeId)]) -> bool {
        captures.iter().filter(|(capture, _)| *capture == self.capture).all(|&(_, node)| {
            let text = source.get(tree[node].span.range()).unwrap_or_default();
            let passes = match &self.test {
                TextTest::AnyOf(words) => words.iter().any(|word| word == text),
                TextTest::Matches(regex) => regex.is_match(text),
            };
            passes != self.negated
        })
    }
}
