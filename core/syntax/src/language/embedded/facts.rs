//! Carries the facts of a file's code back to their places in the file.

use super::{Embedded, Host, svelte};
use crate::lines::Lines;
use crate::{Declaration, FileFacts, Outline, Span, Typing, Value, markdown};

impl Embedded {
    pub fn placed(&self, mut facts: FileFacts, source: &str) -> FileFacts {
        if self.host == Host::Svelte {
            svelte::read_stores(&mut facts, self.code.text());
        }
        self.place_outline(&mut facts.outline, source);
        let kept = facts.outline.declarations.len();
        facts.typings.truncate(kept);
        facts.relations.retain(|relation| (relation.declaration as usize) < kept);
        let headings = if self.host == Host::Mdx { markdown::outline(source).declarations } else { Vec::new() };
        let declarations = add_headings(&mut facts, headings);
        let moved = |within: Option<u32>| declarations.get(within? as usize).copied();

        for import in &mut facts.imports {
            (import.span, import.within) = (self.code.origin(import.span), moved(import.within));
        }
        facts.imports.sort_by_key(|import| import.span.start);
        for used in &mut facts.uses {
            let span = self.code.origin(Span { start: used.start, end: used.start + u32::from(used.length) });
            (used.start, used.length, used.within) = (span.start, span.range().len() as u16, moved(used.within));
        }
        for binding in &mut facts.bindings {
            binding.start = self.code.origin(Span { start: binding.start, end: binding.start + 1 }).start;
            binding.within = moved(binding.within);
        }

        let uses = sort(&mut facts.uses, |used| used.start);
        let bindings = sort(&mut facts.bindings, |binding| binding.start);
        let follow = |value: &mut Value| match value {
            Value::Use(index) => *index = uses[*index as usize],
            Value::Local(index) => *index = bindings[*index as usize],
            _ => {}
        };
        let place = |typing: &mut Typing| {
            follow(&mut typing.value);
            if let Some(declared) = &mut typing.declared {
                follow(&mut declared.head);
                declared.span = self.code.origin(declared.span);
            }
        };
        facts.uses.iter_mut().for_each(|used| follow(&mut used.receiver));
        facts.bindings.iter_mut().for_each(|binding| place(&mut binding.typing));
        facts.typings.iter_mut().for_each(place);
        for assignment in &mut facts.assignments {
            assignment.target = uses[assignment.target as usize];
            place(&mut assignment.typing);
        }
        for relation in &mut facts.relations {
            relation.declaration = declarations[relation.declaration as usize];
            follow(&mut relation.target);
        }
        facts
    }

    fn place_outline(&self, outline: &mut Outline, source: &str) {
        let script_of = |offset: u32| {
            let script = self.scripts.get(self.scripts.partition_point(|(_, code)| code.end < offset));
            script.map(|(_, code)| *code)
        };
        // A template declares nothing.
        let declared = outline.declarations.partition_point(|declaration| script_of(declaration.span.start).is_some());
        outline.declarations.truncate(declared);
        let lines = Lines::new(source);
        for declaration in &mut outline.declarations {
            // One that is not closed would run on past its script.
            let limit = script_of(declaration.span.start).unwrap_or_default();
            let limit = self.code.text()[..limit.end as usize].trim_end().len() as u32;
            declaration.damaged |= declaration.span.end > limit;
            let place = |span: Span| self.code.origin(Span { start: span.start.min(limit), end: span.end.min(limit) });
            declaration.name_span = place(declaration.name_span);
            declaration.span = place(declaration.span);
            declaration.full_span = place(declaration.full_span);
            declaration.doc = declaration.doc.map(place);
            declaration.body = declaration.body.map(place);
            (declaration.start_line, declaration.end_line) = lines.of(declaration.span);
        }
        for index in 0..declared {
            let Declaration { parent, span, .. } = outline.declarations[index];
            outline.declarations[index].parent =
                parent.filter(|parent| outline.declarations[*parent as usize].span.contains(span));
        }
        // Plugins give braces in MDX's prose other meanings, as in formulas.
        outline.errors.retain(|error| self.host != Host::Mdx || script_of(error.span.start).is_some());
        outline.errors.iter_mut().for_each(|error| error.span = self.code.origin(error.span));
        outline.errors.extend(self.errors.iter().cloned());
        outline.errors.sort_by_key(|error| error.span);
        outline.cut = self.cut.clone().or(outline.cut.take());
    }
}

/// Gives the new index of each declaration that was there. None lies in a heading, since each is a name of the module.
fn add_headings(facts: &mut FileFacts, headings: Vec<Declaration>) -> Vec<u32> {
    let (all, count) = (&mut facts.outline.declarations, headings.len() as u32);
    let own = all.len() as u32;
    if count == 0 {
        return (0..own).collect();
    }
    all.extend(
        headings.into_iter().map(|heading| Declaration { parent: heading.parent.map(|at| at + own), ..heading }),
    );
    let mut moved = sort(all, |declaration| declaration.span.start);
    all.iter_mut().for_each(|declaration| declaration.parent = declaration.parent.map(|at| moved[at as usize]));
    moved.truncate(own as usize);
    let typings = std::mem::replace(&mut facts.typings, vec![Typing::default(); all.len()]);
    typings.into_iter().zip(&moved).for_each(|(typing, index)| facts.typings[*index as usize] = typing);
    moved
}

/// Gives the new index of each item.
fn sort<T>(items: &mut [T], start: impl Fn(&T) -> u32) -> Vec<u32> {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|index| start(&items[*index]));
    items.sort_by_key(start);
    let mut moved = vec![0; order.len()];
    (0..).zip(order).for_each(|(new, old)| moved[old] = new);
    moved
}
