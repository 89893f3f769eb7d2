//! The names that a file uses, with their receivers, and the types and values of what it declares and binds.

use rustc_hash::FxHashMap;

use super::locals::Locals;
use super::{Evidence, Parsed};
use crate::query::{Mark, Slot};
use crate::tree::NodeId;
use crate::{Assignment, Binding, FileFacts, Kind, Name, Names, Relation, TypeRef, Typing, Use, UseKind, Value};

pub(super) fn add(parsed: &Parsed<'_>, declarations: &[Evidence], facts: &mut FileFacts) {
    let tree = &parsed.tree;
    let mut locals = Locals::new(parsed);
    let mut reader = Reader { parsed, values: vec![Value::Unknown; tree.nodes.len()], interned: FxHashMap::default() };
    let use_nodes = reader.read_names(&locals, facts);
    for (used, node) in facts.uses.iter_mut().zip(use_nodes) {
        if let Some(object) = parsed.notes[node as usize].object {
            used.receiver = reader.value(object.get());
        }
    }
    for &(target, evidence) in &parsed.assigned {
        match reader.value(target) {
            Value::Local(index) if locals.all[index as usize].name != target => {
                locals.all[index as usize].is_reassigned = true
            }
            Value::Use(target) if matches!(facts.uses[target as usize].receiver, Value::None | Value::This) => {
                facts.assignments.push(Assignment { target, typing: reader.typing(evidence) });
            }
            _ => {}
        }
    }
    for local in &locals.all {
        let (start, typing) = (tree[local.name].span.start, reader.typing(local.evidence));
        facts.bindings.push(Binding {
            name: reader.intern(local.name, &mut facts.names),
            start,
            within: facts.outline.enclosing(start),
            is_parameter: local.is_parameter,
            typing: if local.is_reassigned {
                Typing { value: Value::Unknown, is_element: false, ..typing }
            } else {
                typing
            },
        });
    }
    facts.typings = declarations.iter().map(|&evidence| reader.typing(evidence)).collect();
    for &(node, kind) in &parsed.related {
        if let (Some(declaration), target @ Value::Use(_)) =
            (facts.outline.enclosing(tree[node].span.start), reader.value(node))
        {
            facts.relations.push(Relation { declaration, kind, target });
        }
    }
    facts.uses.shrink_to_fit();
}

struct Reader<'a> {
    parsed: &'a Parsed<'a>,
    /// What each name node stands for.
    values: Vec<Value>,
    interned: FxHashMap<&'a str, Name>,
}

impl Reader<'_> {
    /// Adds a use for each name that is not a local, and returns their nodes.
    fn read_names(&mut self, locals: &Locals<'_>, facts: &mut FileFacts) -> Vec<NodeId> {
        let (parsed, tree) = (self.parsed, &self.parsed.tree);
        let kinds = self.kinds_from_context();
        // The parameters of a prototype have no scope, so they are not locals; nor are they uses.
        for (&name, _) in parsed.bound.iter().filter(|(_, bound)| bound.slot == Slot::Parameter) {
            self.values[name as usize] = Value::None;
        }
        for (index, local) in locals.all.iter().enumerate() {
            self.values[local.name as usize] = Value::Local(index as u32);
        }
        for (&name, declared) in &parsed.declared {
            if declared.kind.is_referable() && declared.kind != Kind::Invocation && declared.fixed_name.is_none() {
                self.values[name as usize] = Value::None;
            }
        }
        let mut nodes = Vec::new();
        let mut ignored_until = 0;
        for node in tree.ids() {
            if parsed.notes[node as usize].marks == 0 || node < ignored_until {
                continue;
            }
            let is_type = parsed.has(node, Mark::TypeName);
            let can_be_local = parsed.has(node, Mark::Either) || !is_type && !parsed.has(node, Mark::Unshadowed);
            if parsed.has(node, Mark::Ignore) {
                ignored_until = tree[node].after;
            } else if parsed.has(node, Mark::This) {
                self.values[node as usize] = Value::This;
            } else if parsed.has(node, Mark::Super) {
                self.values[node as usize] = Value::Super;
            } else if (is_type || parsed.has(node, Mark::Identifier))
                && self.is_unclaimed(node)
                && !matches!(parsed.text(node), "" | "_")
            {
                let local = can_be_local.then(|| locals.resolve(parsed, node)).flatten();
                let is_member = parsed.notes[node as usize].is_member;
                let (kind, receiver) = match (local, kinds.get(&node)) {
                    (Some(local), Some(_)) => (UseKind::Invoke, Value::Local(local)),
                    (Some(local), None) => {
                        self.values[node as usize] = Value::Local(local);
                        continue;
                    }
                    (None, kind) => {
                        let plain = if is_type {
                            UseKind::Type
                        } else if is_member {
                            UseKind::Member
                        } else {
                            UseKind::Value
                        };
                        (kind.copied().unwrap_or(plain), if is_member { Value::Unknown } else { Value::None })
                    }
                };
                let span = parsed.unquoted(node);
                let (start, length) = (span.start, span.range().len() as u16);
                let name = self.intern(node, &mut facts.names);
                self.values[node as usize] = Value::Use(facts.uses.len() as u32);
                facts.uses.push(Use { name, kind, start, length, within: facts.outline.enclosing(start), receiver });
                nodes.push(node);
            }
        }
        nodes
    }

    /// A name that is declared or bound is not a use, unless it also names a member, as in `const { size } = cart`.
    fn is_unclaimed(&self, node: NodeId) -> bool {
        match self.values[node as usize] {
            Value::Local(_) => self.parsed.notes[node as usize].is_member,
            value => value == Value::Unknown,
        }
    }

    /// The names that are called, constructed or applied as decorators.
    fn kinds_from_context(&self) -> FxHashMap<NodeId, UseKind> {
        let parsed = self.parsed;
        let called = parsed.calls.iter().filter_map(|&(callee, kind)| match parsed.head(callee) {
            (name, 0) => Some((name, kind)),
            _ => None,
        });
        let decorators = parsed.tree.ids().filter(|&node| parsed.has(node, Mark::Decorator));
        called.chain(decorators.map(|node| (parsed.head(node).0, UseKind::Decorator))).collect()
    }

    fn value(&self, node: NodeId) -> Value {
        match self.parsed.head(node) {
            (head, 0 | 1) if self.values[head as usize] != Value::None => self.values[head as usize],
            _ => Value::Unknown,
        }
    }

    fn typing(&self, evidence: Evidence) -> Typing {
        Typing {
            declared: evidence.declared.map(|node| TypeRef {
                head: self.value(node),
                span: self.parsed.tree[node].span,
                holds_this: (node..self.parsed.tree[node].after).any(|inner| self.parsed.has(inner, Mark::This)),
            }),
            value: evidence.value.map_or(Value::None, |node| self.value(node)),
            is_element: evidence.is_element,
        }
    }

    fn intern(&mut self, node: NodeId, names: &mut Names) -> Name {
        let text = self.parsed.slice(self.parsed.unquoted(node));
        *self.interned.entry(text).or_insert_with(|| names.push(text))
    }
}
