//! Turns a query's matches into facts, in the same way for every language.
//!
//! This file records what the matches say of each node; its siblings read that record.

mod conditionals;
mod declarations;
mod declarators;
mod extent;
pub(crate) mod implied;
mod imports;
mod locals;
mod marked;
mod recovery;
pub(crate) mod seat;
mod uses;

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use self::declarators::Declarator;
pub(crate) use self::marked::Marked;
use crate::language::{Grammar, Language};
use crate::query::{Capture, Depth, Mark, Match, Slot};
use crate::tree::{NodeId, NotParsed, Tree};
use crate::{FileFacts, Kind, RelationKind, Span, UseKind};

/// A tree with what its language's query says of it.
pub(crate) struct Parsed<'a> {
    pub source: &'a str,
    pub tree: Tree,
    pub grammar: tree_sitter::Language,
    notes: Vec<Note>,
    /// By name node.
    declared: BTreeMap<NodeId, Declared>,
    /// By name or pattern node.
    bound: BTreeMap<NodeId, Bound>,
    /// Docstrings, by the body that holds them.
    docs: BTreeMap<NodeId, NodeId>,
    declarators: FxHashMap<NodeId, Declarator>,
    calls: Vec<(NodeId, UseKind)>,
    assigned: Vec<(NodeId, Evidence)>,
    related: Vec<(NodeId, RelationKind)>,
    imports: imports::Found,
}

impl<'a> Parsed<'a> {
    /// Fails with the reason why the text was not parsed.
    pub fn new(grammar: &Grammar, source: &'a str, depth: Depth) -> Result<Self, NotParsed> {
        Parsed::of_masked(grammar, source, source, depth)
    }

    /// Its tree may lack what holds no name. An outline alone is also asked for its syntax errors, so it lacks nothing.
    pub fn for_facts(grammar: &Grammar, source: &'a str, depth: Depth) -> Result<Self, NotParsed> {
        let masked = if depth == Depth::Everything { crate::tables::without_rows(source) } else { source.into() };
        Parsed::of_masked(grammar, source, &masked, depth)
    }

    fn of_masked(grammar: &Grammar, source: &'a str, masked: &str, depth: Depth) -> Result<Self, NotParsed> {
        let language = grammar.language();
        let mut tree = Tree::parse(&language, masked)?;
        if let Some(masked) = grammar.without_blind_spots(masked, !tree.errors.is_empty())
            && let Ok(second) = Tree::parse(&language, &masked)
            && second.damage() <= tree.damage()
        {
            tree = second;
        }
        let mut parsed = Parsed {
            source,
            notes: vec![Note::default(); tree.nodes.len()],
            tree: Tree::default(),
            grammar: language,
            declared: BTreeMap::new(),
            bound: BTreeMap::new(),
            docs: BTreeMap::new(),
            declarators: FxHashMap::default(),
            calls: Vec::new(),
            assigned: Vec::new(),
            related: Vec::new(),
            imports: imports::Found::default(),
        };
        if !grammar.query().run(&tree, source, depth, |found| parsed.record(&tree, &found)) {
            tree.cut = Some("one list is too long to read".to_owned());
        }
        parsed.tree = tree;
        parsed.unwrap_declarators();
        parsed.demote_local_variables();
        Ok(parsed)
    }

    pub fn facts(&self, language: &Language, in_test_file: bool, depth: Depth) -> FileFacts {
        let (outline, evidence) = declarations::outline(self, language, in_test_file);
        let mut facts = FileFacts { outline, ..FileFacts::default() };
        if depth == Depth::Everything {
            imports::add(self, &mut facts);
            uses::add(self, &evidence, &mut facts);
        }
        facts
    }

    pub fn has(&self, node: NodeId, mark: Mark) -> bool {
        self.notes[node as usize].has(mark)
    }

    pub fn is_code(&self, offset: u32) -> bool {
        is_code(&self.tree, &self.notes, offset)
    }

    pub fn text(&self, node: NodeId) -> &'a str {
        self.slice(self.tree[node].span)
    }

    pub fn slice(&self, span: Span) -> &'a str {
        self.source.get(span.range()).unwrap_or_default()
    }

    /// A node's span without white space at its ends, which some grammars include.
    fn trimmed(&self, node: NodeId) -> Span {
        let (span, text) = (self.tree[node].span, self.text(node));
        let start = span.start + (text.len() - text.trim_start().len()) as u32;
        Span { start, end: start + text.trim().len() as u32 }
    }

    /// A node's span without the quotes or backticks around it, or the colon of a Ruby symbol.
    fn unquoted(&self, node: NodeId) -> Span {
        let span = self.trimmed(node);
        match self.slice(span).as_bytes() {
            [open @ (b'"' | b'\'' | b'`'), .., close] if open == close => {
                Span { start: span.start + 1, end: span.end - 1 }
            }
            [b':', ..] => Span { start: span.start + 1, ..span },
            _ => span,
        }
    }

    /// The node that an expression or type comes down to, and how many calls lie on the way: `c` and 1 for `(a.b.c())`.
    fn head(&self, mut node: NodeId) -> (NodeId, usize) {
        let mut calls = 0;
        // Links between siblings could form a ring, in a query that is wrong.
        for _ in 0..64 {
            let note = &self.notes[node as usize];
            let Some(inner) = note.inner.filter(|_| !self.has(node, Mark::Super)) else { break };
            calls += usize::from(note.is_call);
            node = inner.get();
        }
        (node, calls)
    }

    fn scope_of(&self, node: NodeId) -> Option<NodeId> {
        self.scopes(node).next()
    }

    /// From the innermost outwards.
    fn scopes(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        self.tree
            .ancestors(node)
            .filter(|&ancestor| self.has(ancestor, Mark::Scope) && !self.has(ancestor, Mark::NotScope))
    }

    fn record(&mut self, tree: &Tree, found: &Match<'_>) {
        for &(capture, node) in found.captures {
            match capture {
                Capture::Mark(mark) => self.notes[node as usize].marks |= 1 << mark as u32,
                Capture::Relation(kind) => self.related.push((node, kind)),
                Capture::Declare(kind) => self.declare(found, node, kind),
                Capture::Slot(slot) => self.record_slot(tree, found, slot, node),
                Capture::Scratch(_) => {}
            }
        }
    }

    fn record_slot(&mut self, tree: &Tree, found: &Match<'_>, slot: Slot, node: NodeId) {
        let link = |slot| found.node(slot).and_then(Link::new);
        let note = &mut self.notes[node as usize];
        match slot {
            Slot::Member => {
                note.marks |= 1 << Mark::Identifier as u32 | 1 << Mark::Unshadowed as u32;
                note.is_member = true;
                note.object = link(Slot::Object).or(note.object);
            }
            Slot::Access => note.inner = link(Slot::Member),
            Slot::Same => (note.inner, note.is_call) = (link(Slot::Inner), false),
            Slot::Call | Slot::Construct | Slot::Macro => {
                (note.inner, note.is_call) = (link(Slot::Callee).filter(|callee| callee.get() != node), true);
                let kind = match slot {
                    Slot::Call => UseKind::Call,
                    Slot::Construct => UseKind::Construct,
                    _ => UseKind::Macro,
                };
                self.calls.extend(found.node(Slot::Callee).map(|callee| (callee, kind)));
            }
            Slot::Parameter | Slot::Local | Slot::Hoisted => {
                let bound = Bound { rank: found.rank, slot, evidence: Evidence::of(found) };
                if self.bound.get(&node).is_none_or(|earlier| earlier.rank < found.rank) {
                    self.bound.insert(node, bound);
                }
            }
            Slot::Declarator => {
                note.inner = link(Slot::Inner);
                self.declarators.insert(node, Declarator::of(found));
            }
            Slot::Target => self.assigned.push((node, Evidence::of(found))),
            Slot::Doc => self.docs.extend(found.node(Slot::Body).map(|body| (body, node))),
            Slot::Import | Slot::Package | Slot::Prefix => self.imports.record(tree, self.source, found, slot, node),
            _ => {}
        }
    }

    fn declare(&mut self, found: &Match<'_>, node: NodeId, kind: Kind) {
        let name = found.node(Slot::Name).or(found.node(Slot::Owner)).unwrap_or(node);
        if self.declared.get(&name).is_some_and(|earlier| earlier.rank >= found.rank) {
            return;
        }
        let declared = Declared {
            rank: found.rank,
            node,
            kind,
            fixed_name: found.setting(Slot::Name).map(str::to_owned),
            body: found.node(Slot::Body),
            end: found.node(Slot::End).or(found.node(Slot::Body)),
            parameters: found.node(Slot::Parameters),
            owner: found.node(Slot::Owner),
            evidence: Evidence::of(found),
        };
        self.declared.insert(name, declared);
    }

    /// One syntax declares a variable both at the top of a file and inside a function, where it is only a local.
    fn demote_local_variables(&mut self) {
        for (name, declared) in std::mem::take(&mut self.declared) {
            let is_variable = matches!(declared.kind, Kind::Variable | Kind::Constant);
            let is_top_level_only = self.has(declared.node, Mark::TopLevel);
            let is_local = (is_variable || is_top_level_only) && self.scope_of(declared.node).is_some();
            if is_local && is_top_level_only {
                continue;
            } else if is_local {
                let bound = Bound { rank: declared.rank, slot: Slot::Local, evidence: declared.evidence };
                self.bound.entry(name).or_insert(bound);
            } else {
                // A constructor's parameter can be a field as well.
                if self.bound.get(&name).is_some_and(|bound| bound.slot != Slot::Parameter) {
                    self.bound.remove(&name);
                }
                self.declared.insert(name, declared);
            }
        }
    }
}

/// Whether this byte is outside comments and strings, or in code that a string interpolates.
fn is_code(tree: &Tree, notes: &[Note], offset: u32) -> bool {
    let node = tree.node_at(offset);
    let mut outwards = std::iter::once(node).chain(tree.ancestors(node)).map(|node| &notes[node as usize]);
    let is_text = |note: &Note| note.has(Mark::Comment) || note.has(Mark::String);
    outwards.find(|note| is_text(note) || note.has(Mark::Code)).is_none_or(|note| !is_text(note))
}

/// A node other than the root.
type Link = std::num::NonZero<NodeId>;

#[derive(Clone, Copy, Default)]
struct Note {
    marks: u32,
    /// The node that this one stands for.
    inner: Option<Link>,
    /// For a member, its receiver.
    object: Option<Link>,
    is_call: bool,
    is_member: bool,
}

impl Note {
    fn has(&self, mark: Mark) -> bool {
        self.marks & (1 << mark as u32) != 0
    }
}

struct Declared {
    rank: usize,
    node: NodeId,
    kind: Kind,
    fixed_name: Option<String>,
    body: Option<NodeId>,
    /// Its last node, which can lie past `node`.
    end: Option<NodeId>,
    parameters: Option<NodeId>,
    owner: Option<NodeId>,
    evidence: Evidence,
}

struct Bound {
    rank: usize,
    slot: Slot,
    evidence: Evidence,
}

/// The nodes from which a [`crate::Typing`] is made.
#[derive(Clone, Copy, Default)]
struct Evidence {
    declared: Option<NodeId>,
    value: Option<NodeId>,
    is_element: bool,
}

impl Evidence {
    fn of(found: &Match<'_>) -> Self {
        let elements = found.node(Slot::Elements);
        Evidence {
            declared: found.node(Slot::Type),
            value: elements.or(found.node(Slot::Value)),
            is_element: elements.is_some(),
        }
    }
}
