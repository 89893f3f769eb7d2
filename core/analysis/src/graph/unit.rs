//! One file's facts, with tables to look them up by name.

use std::cell::OnceCell;
use std::sync::Arc;

use pillion_syntax::{FileFacts, Kind, Relation};

pub(super) struct Unit {
    pub facts: Arc<FileFacts>,
    /// The declarations that code can refer to, in order of name.
    declarations: Vec<u32>,
    /// In order of declaration.
    relations: Vec<Relation>,
    /// In the order of their names' indices.
    uses: OnceCell<Vec<u32>>,
}

impl Unit {
    pub fn new(facts: Arc<FileFacts>) -> Unit {
        let all = &facts.outline.declarations;
        // An invocation is named by a use of something else.
        let is_referable = |kind: Kind| kind.is_referable() && kind != Kind::Invocation;
        let mut declarations: Vec<u32> =
            (0..all.len() as u32).filter(|at| is_referable(all[*at as usize].kind)).collect();
        declarations.sort_by_key(|index| &all[*index as usize].name);
        let mut relations = facts.relations.clone();
        relations.sort_by_key(|relation| relation.declaration);
        Unit { facts, declarations, relations, uses: OnceCell::new() }
    }

    pub fn declarations_named(&self, name: &str) -> &[u32] {
        equal_range(&self.declarations, |index| self.facts.outline.declarations[*index as usize].name.as_str(), name)
    }

    pub fn relations_of(&self, declaration: u32) -> impl Iterator<Item = &Relation> {
        equal_range(&self.relations, |relation| relation.declaration, declaration).iter()
    }

    /// In source order.
    pub fn uses_named(&self, name: &str) -> &[u32] {
        let facts = &self.facts;
        let Some(name) = facts.names.find(name) else { return &[] };
        let uses = self.uses.get_or_init(|| {
            let mut uses: Vec<u32> = (0..facts.uses.len() as u32).collect();
            uses.sort_by_key(|index| facts.uses[*index as usize].name);
            uses
        });
        equal_range(uses, |index| facts.uses[*index as usize].name, name)
    }
}

fn equal_range<T, Key: Ord>(sorted: &[T], key_of: impl Fn(&T) -> Key, key: Key) -> &[T] {
    let rest = &sorted[sorted.partition_point(|item| key_of(item) < key)..];
    &rest[..rest.partition_point(|item| key_of(item) == key)]
}
