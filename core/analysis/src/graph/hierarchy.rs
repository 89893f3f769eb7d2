//! Which type a member belongs to, which types extend which, and which methods override which.

use pillion_syntax::{Family, Kind, ModuleStyle, Relation, RelationKind, UseKind, Value};

use super::{Graph, Meaning, Symbol, push_new};
use crate::index::FileId;

#[derive(Clone, Default)]
pub(super) struct Supertypes {
    pub declared: Vec<Symbol>,
    /// The names of those that the workspace does not declare.
    pub foreign: Vec<String>,
}

impl Graph {
    /// For a type, the types and `impl` blocks that extend or implement it, at any depth. For a method, its overrides.
    pub fn implementations(&self, symbol: Symbol) -> Vec<Symbol> {
        let declaration = self.declaration(symbol);
        if !declaration.kind.is_type() {
            let mut overrides = self.named(symbol.file, &declaration.name, |_| true);
            overrides.retain(|other| *other != symbol && self.overridden(*other).contains(&symbol));
            return overrides;
        }
        let mut found = self.subtypes(symbol);
        self.structural_implementations(symbol).into_iter().for_each(|other| push_new(&mut found, other));
        found.sort_by_key(|symbol| (self.path(*symbol), symbol.index));
        found
    }

    /// The methods that this one overrides or implements.
    pub fn overridden(&self, symbol: Symbol) -> Vec<Symbol> {
        let declaration = self.declaration(symbol);
        if !self.is_member(symbol) || declaration.kind.is_type() || self.is_constructor(symbol) {
            return Vec::new();
        }
        let owners = self.owners(symbol);
        let direct = match self.impl_block(symbol).filter(|_| self.rules(symbol.file).closed_types) {
            Some(block) => self.related(block).declared,
            // In Go, a method hides an embedded type's and does not override it.
            None if self.rules(symbol.file).closed_types => Vec::new(),
            None => owners.iter().flat_map(|owner| self.supertypes_of(*owner).declared).collect(),
        };
        let ancestors = self.with_ancestors(&direct);
        let mut found: Vec<Symbol> =
            ancestors.iter().flat_map(|other| self.own_members(*other, &declaration.name)).collect();
        if self.rules(symbol.file).modules == ModuleStyle::Folders {
            let is_implemented = |member: &Symbol| {
                self.parent(*member)
                    .is_some_and(|interface| owners.iter().any(|owner| self.satisfies(*owner, interface)))
            };
            found.extend(self.interface_members_like(symbol).into_iter().filter(is_implemented));
        }
        found.retain(|other| {
            *other != symbol && (self.rules(symbol.file).dynamic || self.has_same_shape(symbol, *other))
        });
        found
    }

    /// The types that a member belongs to. Several where a type is declared more than once.
    pub fn owners(&self, symbol: Symbol) -> Vec<Symbol> {
        let declaration = self.declaration(symbol);
        match self.parent(symbol).map(|parent| (parent, self.declaration(parent).kind)) {
            Some((parent, Kind::Impl)) => self.extended_types(parent),
            Some((parent, Kind::Constructor)) if declaration.kind == Kind::Field => self.owners(parent),
            Some((parent, kind))
                if kind.is_type() || matches!(kind, Kind::Variant | Kind::Variable | Kind::Constant) =>
            {
                vec![parent]
            }
            _ if self.extends_something(symbol) => self.extended_types(symbol),
            Some((parent, Kind::Module)) if self.rules(symbol.file).modules == ModuleStyle::Global => vec![parent],
            _ => Vec::new(),
        }
    }

    pub fn is_constructor(&self, symbol: Symbol) -> bool {
        let declaration = self.declaration(symbol);
        declaration.kind == Kind::Constructor
            || declaration.kind == Kind::Method && self.rules(symbol.file).constructors.has(&declaration.name)
    }

    /// Whether a Python class has a base that hears of each new subclass, and may keep it.
    pub fn is_registered_by_base(&self, class: Symbol) -> bool {
        let is_listener = |base: &Symbol| {
            let signature = &self.declaration(*base).signature;
            *base != class && !self.own_members(*base, "__init_subclass__").is_empty()
                || signature.contains("metaclass=") && !signature.contains("ABCMeta")
        };
        self.family(class.file) == Some(Family::Python)
            && self.declaration(class).kind == Kind::Class
            && self.with_ancestors(&[class]).iter().any(is_listener)
    }

    /// These types, and all that they inherit from.
    pub fn with_ancestors(&self, types: &[Symbol]) -> Vec<Symbol> {
        let (mut all, mut next) = (types.to_vec(), 0);
        while let Some(&current) = all.get(next) {
            self.supertypes_of(current).declared.into_iter().for_each(|supertype| push_new(&mut all, supertype));
            next += 1;
        }
        all
    }

    /// The names of the library types whose methods a method could be overriding.
    pub fn foreign_supertypes(&self, method: Symbol) -> Vec<String> {
        match self.impl_block(method).filter(|_| self.rules(method.file).closed_types) {
            Some(block) => self.related(block).foreign,
            None => {
                let types = self.with_ancestors(&self.owners(method));
                types.into_iter().flat_map(|holder| self.supertypes_of(holder).foreign).collect()
            }
        }
    }

    /// The declarations that name a type as a supertype, at any depth.
    pub fn subtypes(&self, symbol: Symbol) -> Vec<Symbol> {
        let (mut all, mut next) = (vec![symbol], 0);
        while let Some(&current) = all.get(next) {
            next += 1;
            if self.declaration(current).kind == Kind::Impl {
                continue;
            }
            for reference in self.uses(current) {
                let facts = self.facts(reference.file);
                let names_it = |relation: &&Relation| {
                    relation.kind != RelationKind::ImplFor
                        && matches!(relation.target, Value::Use(target) if facts.uses[target as usize].start == reference.span.start)
                };
                if let Some(relation) = facts.relations.iter().find(names_it) {
                    push_new(&mut all, Symbol { file: reference.file, index: relation.declaration });
                }
            }
        }
        all.split_off(1)
    }

    /// Members of interfaces with this one's name and shape, whether or not its type is seen to implement them.
    pub(super) fn interface_members_like(&self, symbol: Symbol) -> Vec<Symbol> {
        let rules = self.rules(symbol.file);
        let is_interface = |holder: Symbol| match self.declaration(holder).kind {
            Kind::Interface => true,
            Kind::Type => rules.structural,
            Kind::Class => rules.dynamic && self.related(holder).foreign.iter().any(|name| name == "Protocol"),
            _ => false,
        };
        if !self.is_member(symbol) || self.is_constructor(symbol) || self.parent(symbol).is_some_and(is_interface) {
            return Vec::new();
        }
        self.remember(&self.interface_members, symbol, || {
            let mut members =
                self.named(symbol.file, &self.declaration(symbol).name, |file| self.can_see(file, symbol));
            members.retain(|other| {
                self.parent(*other).is_some_and(is_interface) && (rules.dynamic || self.has_same_shape(symbol, *other))
            });
            members
        })
    }

    pub(super) fn supertypes_of(&self, holder: Symbol) -> Supertypes {
        self.remember(&self.supertypes, holder, || {
            let (declaration, facts) = (self.declaration(holder), self.facts(holder.file));
            let mut all = self.related(holder);
            let aliased = facts.typings.get(holder.index as usize).and_then(|typing| typing.declared);
            if let Some(Value::Use(head)) =
                aliased.filter(|_| declaration.kind == Kind::Type).map(|written| written.head)
            {
                all.declared.extend(self.types_among(&self.meaning(holder.file, head)));
            }
            if self.rules(holder.file).impl_blocks {
                for file in self.snapshot.mentioning(&declaration.name) {
                    for relation in
                        self.facts(file).relations.iter().filter(|relation| relation.kind == RelationKind::Implements)
                    {
                        let block = Symbol { file, index: relation.declaration };
                        if self.declaration(block).kind == Kind::Impl && self.extended_types(block).contains(&holder) {
                            all.declared.extend(self.related(block).declared);
                        }
                    }
                }
            }
            all.declared.retain(|supertype| *supertype != holder);
            all
        })
    }

    /// Whether a declaration adds to a type from outside it: an `impl` block, a Go method, an extension function.
    pub fn extends_something(&self, symbol: Symbol) -> bool {
        self.relations(symbol).any(|relation| relation.kind == RelationKind::ImplFor)
            || self.declaration(symbol).kind == Kind::Impl
            || self.is_out_of_line(symbol)
    }

    /// The workspace's types that it adds to.
    pub fn extended_types(&self, symbol: Symbol) -> Vec<Symbol> {
        if !self.extends_something(symbol) {
            return Vec::new();
        }
        self.remember(&self.owners, symbol, || {
            let declaration = self.declaration(symbol);
            let target = self.relations(symbol).find(|relation| relation.kind == RelationKind::ImplFor);
            match (target.map(|relation| relation.target), declaration.owner()) {
                (Some(target), _) => self.types_named_by(symbol, target),
                (None, Some(owner)) if declaration.kind != Kind::Impl => {
                    let name = owner.rsplit(['.', ':']).next().unwrap_or(owner);
                    self.bare(symbol.file, declaration.parent, name, UseKind::Type).symbols().to_vec()
                }
                _ => Vec::new(),
            }
        })
    }

    /// Whether two members could stand for each other: both are fields, or take as many parameters.
    pub(super) fn has_same_shape(&self, one: Symbol, other: Symbol) -> bool {
        let rules = self.rules(one.file);
        let shape = |symbol: Symbol| {
            let declaration = self.declaration(symbol);
            // Only overloads make the count matter, and only with them is every parameter sure to have a name.
            let names = declaration.parameters.as_deref().filter(|_| rules.overloads).unwrap_or_default();
            (declaration.kind.is_callable(), names.split(',').filter(|name| !name.is_empty()).count())
        };
        shape(one) == shape(other)
    }

    /// The supertypes written in a declaration's own header.
    fn related(&self, symbol: Symbol) -> Supertypes {
        let (facts, mut all) = (self.facts(symbol.file), Supertypes::default());
        for relation in self.relations(symbol).filter(|relation| relation.kind != RelationKind::ImplFor) {
            let types = self.types_named_by(symbol, relation.target);
            if let (true, Value::Use(target)) = (types.is_empty(), relation.target) {
                all.foreign.push(facts.names[facts.uses[target as usize].name].to_owned());
            }
            all.declared.extend(types);
        }
        all
    }

    /// A name in a header is looked up outside the declaration, whose members depend on the answer.
    fn types_named_by(&self, symbol: Symbol, target: Value) -> Vec<Symbol> {
        let Value::Use(index) = target else { return Vec::new() };
        let (file, facts) = (symbol.file, self.facts(symbol.file));
        let used = &facts.uses[index as usize];
        let meaning = match used.receiver {
            Value::None => self.bare(file, self.declaration(symbol).parent, &facts.names[used.name], UseKind::Type),
            _ => self.meaning(file, index),
        };
        let mut types = self.types_among(&meaning);
        if let Meaning::Guess(super::Sort::TopLevel | super::Sort::Any, name) = &meaning {
            types = self.types_among(&Meaning::Known(self.named(file, name, |_| true)));
        }
        types.retain(|other| *other != symbol);
        types
    }

    fn types_among(&self, meaning: &Meaning) -> Vec<Symbol> {
        // A Ruby module is mixed in like a class.
        let is_type = |symbol: &Symbol| match self.declaration(*symbol).kind {
            Kind::Module => self.rules(symbol.file).modules == ModuleStyle::Global,
            kind => kind.is_type(),
        };
        meaning.symbols().iter().copied().filter(is_type).collect()
    }

    fn relations(&self, symbol: Symbol) -> impl Iterator<Item = &Relation> {
        self.unit(symbol.file).relations_of(symbol.index)
    }

    fn impl_block(&self, member: Symbol) -> Option<Symbol> {
        self.parent(member).filter(|parent| self.declaration(*parent).kind == Kind::Impl)
    }

    /// The types that have all the methods of an interface, where that is how one is implemented.
    fn structural_implementations(&self, interface: Symbol) -> Vec<Symbol> {
        let applies = |file: FileId| self.rules(file).modules == ModuleStyle::Folders;
        let is_interface = |symbol: Symbol| self.declaration(symbol).kind == Kind::Interface;
        let methods = if applies(interface.file) && is_interface(interface) {
            self.required_methods(interface)
        } else {
            Vec::new()
        };
        let Some(rarest) = methods.iter().min_by_key(|name| self.snapshot.declaring(name).len()) else {
            return Vec::new();
        };
        let owners = self.named(interface.file, rarest, |_| true).into_iter().flat_map(|method| self.owners(method));
        owners.filter(|owner| !is_interface(*owner) && self.satisfies(*owner, interface)).collect()
    }

    fn satisfies(&self, holder: Symbol, interface: Symbol) -> bool {
        self.required_methods(interface).iter().all(|name| !self.members_of(&[holder], name).is_empty())
    }

    fn required_methods(&self, interface: Symbol) -> Vec<&str> {
        let methods = self.with_ancestors(&[interface]).into_iter().flat_map(|holder| self.descendants(holder));
        methods.map(|method| self.declaration(method).name.as_str()).collect()
    }
}
