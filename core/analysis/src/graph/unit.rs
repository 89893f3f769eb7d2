//! One file's facts, with tables to look them up by name.

use std::cell::OnceCell;
use std::sync::Arc;

use pillion_syntax::{FileFacts, Kind, Name, Relation};

use crate::index::hash_name;

pub(super) struct Unit {
    pub facts: Arc<FileFacts>,
    /// The declarations that code can refer to, each after the hash of its name, in order.
    declarations: Vec<(u32, u32)>,
    /// In order of declaration.
    relations: Vec<Relation>,
    uses: OnceCell<Uses>,
}

/// The uses of each name, as linked lists in source order.
struct Uses {
    /// By name.
    first: Vec<u32>,
    /// By use.
    next: Vec<u32>,
}

const END: u32 = u32::MAX;

impl Unit {
    pub fn new(facts: Arc<FileFacts>) -> Unit {
        // An invocation is named by a use of something else.
        let is_referable = |kind: Kind| kind.is_referable() && kind != Kind::Invocation;
        let referable = facts.outline.declarations.iter().zip(0..).filter(|(it, _)| is_referable(it.kind));
        let mut declarations = Vec::from_iter(referable.map(|(it, index)| (hash_name(&it.name), index)));
        declarations.sort_unstable();
        let mut relations = facts.relations.clone();
        relations.sort_by_key(|relation| relation.declaration);
        Unit { facts, declarations, relations, uses: OnceCell::new() }
    }

    pub fn declarations_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = u32> + 'a {
        let alike = equal_range(&self.declarations, |(hash, _)| *hash, hash_name(name)).iter().map(|(_, index)| *index);
        alike.filter(move |index| self.facts.outline.declarations[*index as usize].name == name)
    }

    pub fn relations_of(&self, declaration: u32) -> impl Iterator<Item = &Relation> {
        equal_range(&self.relations, |relation| relation.declaration, declaration).iter()
    }

    /// In source order.
    pub fn uses_named(&self, name: &str) -> impl Iterator<Item = u32> + use<'_> {
        let uses = || self.uses.get_or_init(|| Uses::of(&self.facts));
        let found = |index: u32| (index != END).then_some(index);
        let first = self.facts.names.find(name).and_then(|Name(name)| found(uses().first[name as usize]));
        std::iter::successors(first, move |index| found(uses().next[*index as usize]))
    }
}

impl Uses {
    fn of(facts: &FileFacts) -> Uses {
        let (mut first, mut next) = (vec![END; facts.names.iter().len()], vec![END; facts.uses.len()]);
        for (index, used) in facts.uses.iter().enumerate().rev() {
            next[index] = std::mem::replace(&mut first[used.name.0 as usize], index as u32);
        }
        Uses { first, next }
    }
}

fn equal_range<T, Key: Ord>(sorted: &[T], key_of: impl Fn(&T) -> Key, key: Key) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| key_of(item) < key)..];
    &rest[..rest.partition_point(|item| key_of(item) == key)]
}
