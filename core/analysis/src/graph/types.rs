//! The type of an expression, as far as declarations and initialisers tell it.

use pillion_syntax::{Kind, ModuleStyle, TypeRef, Typing, UseKind, Value};

use super::modules::Module;
use super::{Graph, Meaning, Sort, Symbol, push_new};
use crate::index::FileId;

#[derive(Clone, Debug, Default)]
pub(super) enum Type {
    #[default]
    Unknown,
    /// One of these types, or a value of it.
    Of(Vec<Symbol>),
    /// A value of a library's type, with the workspace's types that it holds: `Vec<Item>`.
    Foreign(Vec<Symbol>),
    Module(Module),
    /// A library's module or type.
    Library,
    /// Something that was imported from a module that was not found.
    Unfound,
}

impl Graph {
    pub(super) fn type_of(&self, file: FileId, within: Option<u32>, value: Value) -> Type {
        let inner = within.map(|index| Symbol { file, index });
        self.deeper(|| match value {
            Value::None | Value::Unknown => Type::Unknown,
            Value::This => Type::of(self.own_types(inner)),
            Value::Super => {
                let types = self.own_types(inner);
                let supertypes: Vec<_> = types.iter().flat_map(|own| self.supertypes_of(*own).declared).collect();
                if supertypes.is_empty() && !self.is_partial { Type::Foreign(Vec::new()) } else { Type::of(supertypes) }
            }
            Value::Local(index) => {
                let binding = &self.facts(file).bindings[index as usize];
                self.type_from(file, binding.within, &binding.typing)
            }
            Value::Use(index) => self.type_of_use(file, index),
        })
    }

    /// The types that `this` has inside a declaration.
    pub(super) fn own_types(&self, inner: Option<Symbol>) -> Vec<Symbol> {
        for outer in inner.into_iter().flat_map(|inner| self.lineage(inner)) {
            if self.declaration(outer).kind.is_type() && self.declaration(outer).kind != Kind::Type {
                return vec![outer];
            } else if self.extends_something(outer) {
                return self.extended_types(outer);
            }
        }
        Vec::new()
    }

    fn type_of_use(&self, file: FileId, index: u32) -> Type {
        let (facts, rules) = (self.facts(file), self.rules(file));
        let used = &facts.uses[index as usize];
        let name = &facts.names[used.name];
        let is_applied = matches!(used.kind, UseKind::Call | UseKind::Invoke | UseKind::Macro | UseKind::Decorator);
        if is_applied && name == "require" {
            let end = facts.span_of(used).end;
            let import = facts.imports.iter().find(|import| (end..end + 3).contains(&import.span.start));
            if let Some(Meaning::Module(module)) = import.map(|import| self.module_of(file, import)) {
                return Type::Module(module);
            }
        }
        match self.meaning(file, index) {
            Meaning::Known(symbols) => {
                let is_applied = is_applied || used.kind == UseKind::Construct;
                // A module can share its name with a function in it, which only a call means.
                let is_module = |symbol: &&Symbol| !is_applied && self.declaration(**symbol).kind == Kind::Module;
                match symbols.iter().find(is_module).filter(|_| rules.modules == ModuleStyle::Crates) {
                    Some(module) => self.type_of_symbol(*module, false),
                    None => Type::union(symbols.iter().map(|symbol| self.type_of_symbol(*symbol, is_applied))),
                }
            }
            Meaning::Module(module) if !is_applied && used.kind != UseKind::Construct => Type::Module(module),
            Meaning::Library if used.kind == UseKind::Construct => Type::Foreign(Vec::new()),
            Meaning::Library if !is_applied && (used.receiver == Value::None || !rules.dynamic) => Type::Library,
            Meaning::Guess(Sort::TopLevel | Sort::Any, _) if !is_applied => Type::Unfound,
            Meaning::Nothing if used.receiver == Value::This && !is_applied => {
                let types = self.own_types(used.within.map(|index| Symbol { file, index }));
                self.type_of_attribute(&types, name).unwrap_or_default()
            }
            _ if is_applied && (rules.unwrapping.has(name) || rules.preserving.has(name)) => {
                match self.type_of(file, used.within, used.receiver) {
                    Type::Foreign(held) if rules.unwrapping.has(name) => Type::of(held),
                    Type::Foreign(held) if !held.is_empty() => Type::Foreign(held),
                    Type::Of(types) if name == "clone" => Type::Of(types),
                    _ => Type::Unknown,
                }
            }
            _ => Type::Unknown,
        }
    }

    /// The type of a declaration's value, or of what applying it gives.
    pub(super) fn type_of_symbol(&self, symbol: Symbol, is_applied: bool) -> Type {
        let (declaration, facts) = (self.declaration(symbol), self.facts(symbol.file));
        let typing = facts.typings.get(symbol.index as usize).copied().unwrap_or_default();
        let declared = || self.type_from(symbol.file, Some(symbol.index), &typing);
        let is_getter = || {
            declaration.signature.starts_with("get ")
                || declaration.decorators.iter().any(|text| text.ends_with("property"))
        };
        match declaration.kind {
            Kind::Module if self.rules(symbol.file).modules == ModuleStyle::Global => Type::Of(vec![symbol]),
            Kind::Module => self.module_declared_by(symbol).map_or(Type::Unfound, Type::Module),
            Kind::Object if is_applied => Type::Unknown,
            kind if kind.is_type() => Type::Of(vec![symbol]),
            Kind::Variant => Type::Of(self.lineage(symbol).take(2).collect()),
            Kind::Constructor => Type::of(self.owners(symbol)),
            kind if kind.is_callable() && is_applied != is_getter() => declared(),
            Kind::Field | Kind::Variable | Kind::Constant if !is_applied => {
                let is_target = |target: u32| facts.names[facts.uses[target as usize].name] == declaration.name;
                let is_reassigned = || facts.assignments.iter().any(|assignment| is_target(assignment.target));
                match typing {
                    Typing { declared: None, .. } if is_reassigned() => Type::Unknown,
                    // An object literal with methods.
                    Typing { declared: None, value: Value::Unknown, .. }
                        if self.descendants(symbol).next().is_some() =>
                    {
                        Type::Of(vec![symbol])
                    }
                    _ => declared(),
                }
            }
            _ => Type::Unknown,
        }
    }

    /// The type of a field that nothing declares but methods assign. None when none does.
    pub(super) fn type_of_attribute(&self, types: &[Symbol], name: &str) -> Option<Type> {
        let mut assigned = Vec::new();
        for holder in self.with_ancestors(types) {
            let (facts, span) = (self.facts(holder.file), self.declaration(holder).span);
            for assignment in &facts.assignments {
                let target = &facts.uses[assignment.target as usize];
                if target.receiver == Value::This
                    && &facts.names[target.name] == name
                    && span.contains(facts.span_of(target))
                {
                    assigned.push((holder.file, target.within, assignment.typing));
                }
            }
        }
        // Several assignments could each refer to the field, and following them all would never end.
        match assigned[..] {
            [] => None,
            [(file, within, typing)] => Some(self.type_from(file, within, &typing)),
            _ => {
                let declared = assigned.iter().find(|(_, _, typing)| typing.declared.is_some());
                Some(declared.map_or(Type::Unknown, |(file, within, typing)| self.type_from(*file, *within, typing)))
            }
        }
    }

    fn type_from(&self, file: FileId, within: Option<u32>, typing: &Typing) -> Type {
        match typing.declared {
            Some(written) => self.type_written(file, within, written),
            None if typing.is_element => match self.type_of(file, within, typing.value) {
                Type::Foreign(held) => Type::of(held),
                _ => Type::Unknown,
            },
            None => match self.type_of(file, within, typing.value) {
                Type::Library => Type::Unknown,
                other => other,
            },
        }
    }

    fn type_written(&self, file: FileId, within: Option<u32>, written: TypeRef) -> Type {
        let (facts, rules) = (self.facts(file), self.rules(file));
        let head = match written.head {
            Value::This => return self.type_of(file, within, Value::This),
            Value::Use(head) => Some(head),
            _ => None,
        };
        match head.map(|head| self.meaning(file, head)) {
            Some(Meaning::Known(types)) if types.iter().all(|symbol| self.declaration(*symbol).kind.is_type()) => {
                return Type::Of(types);
            }
            Some(Meaning::Library) | None => {}
            Some(_) => return Type::Unknown,
        }
        let first = facts.uses.partition_point(|used| used.start < written.span.start) as u32;
        let inside = first..first + facts.uses_in(written.span).len() as u32;
        if inside.is_empty() {
            return Type::Unknown;
        }
        let mut held =
            if written.holds_this { self.own_types(within.map(|index| Symbol { file, index })) } else { Vec::new() };
        for index in inside {
            match self.meaning(file, index) {
                Meaning::Known(symbols) => {
                    for symbol in symbols {
                        match self.declaration(symbol).kind {
                            kind if kind.is_type() => push_new(&mut held, symbol),
                            Kind::Module => {}
                            _ => return Type::Unknown,
                        }
                    }
                }
                Meaning::Library | Meaning::Module(_) => {}
                _ => return Type::Unknown,
            }
        }
        let is_pointer = head.is_some_and(|head| rules.pointers.has(&facts.names[facts.uses[head as usize].name]));
        // A union could hold a type that cannot be seen, such as `any`.
        if is_pointer || head.is_none() && rules.dynamic && held.is_empty() {
            Type::of(held)
        } else {
            Type::Foreign(held)
        }
    }
}

impl Type {
    fn of(types: Vec<Symbol>) -> Type {
        if types.is_empty() { Type::Unknown } else { Type::Of(types) }
    }

    fn union(mut types: impl Iterator<Item = Type>) -> Type {
        let mut all = types.next().unwrap_or_default();
        while matches!(all, Type::Of(_) | Type::Foreign(_))
            && let Some(next) = types.next()
        {
            match (&mut all, next) {
                (Type::Of(all), Type::Of(more)) | (Type::Foreign(all), Type::Foreign(more)) => {
                    more.into_iter().for_each(|symbol| push_new(all, symbol));
                }
                _ => return Type::Unknown,
            }
        }
        all
    }
}
