//! What a name after a receiver means, and which declarations a guess by name admits.

use pillion_syntax::{Kind, ModuleStyle, Use, UseKind, Value};

use super::types::Type;
use super::{Graph, Meaning, Sort, Symbol, folder_of, is_directly_in, push_new};
use crate::index::FileId;

/// The methods that run when a value is called.
const CALL_OPERATORS: [&str; 3] = ["invoke", "__call__", "__invoke"];

impl Graph {
    pub(super) fn member_meaning(&self, file: FileId, used: &Use, name: &str) -> Meaning {
        let rules = self.rules(file);
        let guess = |sort| Meaning::Guess(sort, name.into());
        let visible = || self.visible(file, used.within, name, used.kind);
        let extensions = || {
            let mut found = visible().filter(|_| rules.overloads).map_or(Vec::new(), |found| found.symbols().to_vec());
            found.retain(|symbol| self.extends_something(*symbol));
            found
        };
        let receiver = self.type_of(file, used.within, used.receiver);
        // `self::name` in Rust.
        let in_own_module =
            || visible().filter(|_| used.receiver == Value::This && rules.modules == ModuleStyle::Crates);
        match receiver {
            Type::Unknown => in_own_module().unwrap_or_else(|| guess(Sort::Member)),
            Type::Unfound => guess(Sort::Any),
            Type::Module(module) => self.module_member(file, &module, name).unwrap_or_else(|| guess(Sort::Any)),
            Type::Of(types) => {
                let (mut found, lineage) = (self.members_of(&types, name), self.with_ancestors(&types));
                let applies = |extension: &Symbol| {
                    let extended = self.extended_types(*extension);
                    extended.is_empty() && found.is_empty() || extended.iter().any(|other| lineage.contains(other))
                };
                let applicable: Vec<Symbol> = extensions().into_iter().filter(applies).collect();
                applicable.into_iter().for_each(|extension| push_new(&mut found, extension));
                if found.iter().any(|symbol| self.fits_kind(*symbol, used.kind)) {
                    Meaning::Known(found)
                } else if let Some(meaning) = in_own_module() {
                    meaning
                } else if rules.dynamic && self.type_of_attribute(&types, name).is_some() {
                    Meaning::Nothing
                } else if name == "new" && rules.dynamic {
                    Meaning::Known(types)
                } else {
                    guess(if self.is_closed(file, &lineage) { Sort::Extension } else { Sort::Member })
                }
            }
            Type::Foreign(held) => {
                let mut found = self.members_of(&held, name);
                let extensions = extensions();
                if found.is_empty() && extensions.len() == 1 {
                    return Meaning::Known(extensions);
                }
                found.extend(extensions);
                match found.is_empty() {
                    true if held.is_empty() || self.is_closed(file, &held) => guess(Sort::Extension),
                    true => guess(Sort::Member),
                    false => Meaning::Likely(found),
                }
            }
            Type::Library if used.kind == UseKind::Call && !rules.dynamic => guess(Sort::Extension),
            Type::Library => Meaning::known(extensions()).unwrap_or(Meaning::Library),
        }
    }

    /// What calling a value of this type runs.
    pub(super) fn invoked(&self, callee: &Type) -> Meaning {
        let Type::Of(types) = callee else { return Meaning::Nothing };
        Meaning::known(CALL_OPERATORS.iter().flat_map(|name| self.members_of(types, name)).collect())
            .unwrap_or_default()
    }

    /// The nearest members of that name, declared by these types or inherited.
    pub fn members_of(&self, types: &[Symbol], name: &str) -> Vec<Symbol> {
        let mut found = Vec::new();
        for &holder in types {
            let members = self.remember(&self.members, (holder, name.into()), || {
                let mut members = self.own_members(holder, name);
                // Overloads and fields do not hide an inherited method.
                let rules = self.rules(holder.file);
                let hides = |inherited: &Symbol| {
                    members
                        .iter()
                        .any(|own| !(rules.overloads || rules.separate_fields) || self.has_same_shape(*own, *inherited))
                };
                let mut inherited = self.members_of(&self.supertypes_of(holder).declared, name);
                inherited.retain(|member| !hides(member));
                members.extend(inherited);
                members
            });
            members.into_iter().for_each(|member| push_new(&mut found, member));
        }
        found
    }

    /// The members of that name that a type declares itself, inside its body or elsewhere.
    pub(super) fn own_members(&self, holder: Symbol, name: &str) -> Vec<Symbol> {
        let holder_name = &self.declaration(holder).name;
        let style = self.rules(holder.file).modules;
        let may_add = |file: FileId| match style {
            _ if file == holder.file => true,
            ModuleStyle::Folders => self.share_folder(file, holder.file),
            ModuleStyle::Dotted | ModuleStyle::Packages => false,
            _ => self.snapshot.mentions(file, holder_name),
        };
        let mut members = self.named(holder.file, name, may_add);
        members.retain(|member| {
            let is_scoped_extension = style == ModuleStyle::Packages && self.extends_something(*member);
            let owners = self.owners(*member);
            let is_companion = |owner: &Symbol| {
                self.parent(*owner) == Some(holder) && self.declaration(*owner).signature.contains("companion ")
            };
            !is_scoped_extension && (owners.contains(&holder) || owners.iter().any(is_companion))
        });
        members
    }

    /// Whether a use that is only known by name and sort could mean this declaration.
    pub(super) fn admits(&self, file: FileId, used: &Use, sort: Sort, symbol: Symbol) -> bool {
        let (declaration, rules) = (self.declaration(symbol), self.rules(file));
        let is_extension = self.extends_something(symbol) && rules.modules == ModuleStyle::Packages;
        let is_member = is_extension || self.is_member(symbol);
        let is_of_sort = match sort {
            Sort::Member => is_member,
            Sort::TopLevel => self.is_top_level(symbol) || declaration.kind == Kind::Macro,
            Sort::Any => is_member || self.is_top_level(symbol),
            Sort::Extension => {
                let is_trait = |owner: &Symbol| self.declaration(*owner).kind == Kind::Trait;
                let owners = self.owners(symbol);
                is_extension || is_member && (owners.is_empty() && !rules.dynamic || owners.iter().any(is_trait))
            }
        };
        // Without a call, only a path such as `Type::name` can name a method.
        let is_field_access = rules.separate_fields
            && used.kind == UseKind::Member
            && !matches!(used.receiver, Value::Use(receiver) if {
                let facts = self.facts(file);
                facts.names[facts.uses[receiver as usize].name].starts_with(char::is_uppercase)
            });
        let is_imported = || {
            let visible = self.visible(file, used.within, &declaration.name, used.kind);
            self.is_partial
                || self.parent(symbol).is_some()
                || visible.is_some_and(|found| found.symbols().contains(&symbol))
        };
        let is_in_exported_macro = || {
            let mut around = used.within.into_iter().flat_map(|index| self.lineage(Symbol { file, index }));
            around.any(|outer| self.declaration(outer).decorators.iter().any(|text| text.starts_with("macro_export")))
        };
        is_of_sort
            && self.fits_kind(symbol, used.kind)
            && !(is_field_access && declaration.kind.is_callable())
            && !declaration.is_test
            && self.can_see(file, symbol)
            && (!self.snapshot[symbol.file].is_test || self.snapshot[file].is_test)
            && (rules.modules != ModuleStyle::Crates
                || self.crate_depends_on(file, symbol.file)
                || is_in_exported_macro())
            && (!is_extension || is_imported())
    }

    /// False where the language keeps a declaration from a file. It needs none of that file's facts.
    pub(super) fn can_see(&self, file: FileId, symbol: Symbol) -> bool {
        let declaration = self.declaration(symbol);
        let in_function = || self.parent(symbol).is_some_and(|parent| self.declaration(parent).kind.is_callable());
        match self.rules(file).modules {
            _ if file == symbol.file => true,
            _ if self.family(file) != self.family(symbol.file) => false,
            _ if in_function() && !self.is_member(symbol) => false,
            ModuleStyle::Folders => {
                let is_test = |file: FileId| self.snapshot[file].path.as_str().ends_with("_test.go");
                let is_exported = declaration.name.starts_with(char::is_uppercase);
                match is_test(symbol.file) && !self.is_member(symbol) {
                    true => is_test(file) && self.share_folder(file, symbol.file),
                    false => is_exported || self.share_folder(file, symbol.file),
                }
            }
            ModuleStyle::Files => !declaration.name.starts_with('#'),
            ModuleStyle::Packages => !declaration.signature.starts_with("private "),
            _ => true,
        }
    }

    pub fn is_member(&self, symbol: Symbol) -> bool {
        let holds_members =
            |parent| self.declaration(parent).kind.is_type() || self.declaration(parent).kind == Kind::Impl;
        matches!(self.declaration(symbol).kind, Kind::Method | Kind::Field)
            || self.parent(symbol).is_some_and(holds_members)
            || self.is_out_of_line(symbol)
    }

    fn share_folder(&self, one: FileId, other: FileId) -> bool {
        is_directly_in(self.snapshot[one].path.as_str(), folder_of(self.snapshot[other].path.as_str()))
    }

    /// Whether all the members of these types are in sight.
    fn is_closed(&self, file: FileId, types: &[Symbol]) -> bool {
        let is_plain = |holder: &Symbol| {
            self.declaration(*holder).kind != Kind::Type && self.own_members(*holder, "deref").is_empty()
        };
        self.rules(file).closed_types && !self.is_partial && types.iter().all(is_plain)
    }
}
