//! What a use means, and for a bare name the search outwards through scopes, imports and packages.

use pillion_syntax::{Import, Kind, Language, ModuleStyle, UseKind, Value};

use super::modules::Module;
use super::{Graph, Meaning, Sort, Symbol};
use crate::index::FileId;

impl Graph {
    pub(super) fn meaning(&self, file: FileId, index: u32) -> Meaning {
        self.remember(&self.meanings, (file, index), || {
            let facts = self.facts(file);
            let used = &facts.uses[index as usize];
            let name = &facts.names[used.name];
            let meaning = match (used.kind, used.receiver) {
                (UseKind::Invoke, receiver) => self.invoked(&self.type_of(file, used.within, receiver)),
                (_, Value::None) => self.bare(file, used.within, name, used.kind),
                _ => self.member_meaning(file, used, name),
            };
            self.narrowed(file, meaning, used.kind)
        })
    }

    pub(super) fn bare(&self, file: FileId, within: Option<u32>, name: &str, kind: UseKind) -> Meaning {
        self.visible(file, within, name, kind).unwrap_or_else(|| self.unresolved(file, within, name, kind))
    }

    /// What the scopes around a place give a name.
    pub(super) fn visible(&self, file: FileId, within: Option<u32>, name: &str, kind: UseKind) -> Option<Meaning> {
        let rules = self.rules(file);
        let competes = rules.overloads && kind == UseKind::Call;
        // A macro or a function does not hide a module or a type of the same name.
        let fits = |meaning: &Meaning| {
            let symbols = meaning.symbols();
            symbols.is_empty() || symbols.iter().any(|symbol| self.fits_kind(*symbol, kind))
        };
        let mut found = None;
        let innermost = within.map(|index| Symbol { file, index });
        for scope in innermost.into_iter().flat_map(|symbol| self.lineage(symbol)) {
            let declaration = self.declaration(scope);
            let holds_members = declaration.kind.is_type() || declaration.kind == Kind::Impl;
            // In Python, the body of a class sees its members, though its methods do not.
            let is_in_class_body = || {
                let is_direct = |inner: Symbol| inner == scope || self.parent(inner) == Some(scope);
                let is_member = |inner| !self.declaration(inner).kind.is_callable() || kind == UseKind::Decorator;
                rules.modules == ModuleStyle::Dotted
                    && innermost.is_some_and(|inner| is_direct(inner) && is_member(inner))
            };
            let mut here = None;
            if !holds_members || is_in_class_body() {
                here = self.in_scope(file, Some(scope.index), name, false);
            }
            if rules.implicit_this {
                let types = if declaration.kind.is_type() { vec![scope] } else { self.extended_types(scope) };
                here = Meaning::or(here, Meaning::known(self.members_of(&types, name)));
            }
            // `x = x` in a class body, and a function's own imports, can name something further out.
            let is_only_itself = here.as_ref().is_some_and(|here| innermost.is_some_and(|own| here.symbols() == [own]));
            found = Meaning::or(found, here.filter(fits));
            if found.is_some() && !competes && !is_only_itself {
                return found;
            }
        }
        Meaning::or(found, self.in_scope(file, None, name, false).filter(fits))
    }

    /// What one scope declares or imports under a name. `from_outside` is for an importer's view of it.
    pub(super) fn in_scope(&self, file: FileId, scope: Option<u32>, name: &str, from_outside: bool) -> Option<Meaning> {
        let (style, imports) = (self.rules(file).modules, &self.facts(file).imports);
        let declared = || {
            let here = |symbol: &Symbol| self.declaration(*symbol).parent == scope && !self.is_out_of_line(*symbol);
            Meaning::known(self.named_in(file, name).filter(here).collect())
        };
        if scope.is_some() && imports.iter().all(|import| import.within != scope) {
            return declared();
        }
        self.remember(&self.in_scope, (file, scope, from_outside, name.into()), || {
            // Only in JavaScript is a file's export not a name inside it, and its import not one outside.
            let counts = |import: &&Import| {
                import.within == scope && (style != ModuleStyle::Files || import.reexport == from_outside)
            };
            let mut found = declared();
            for import in imports.iter().filter(counts).filter(|import| self.binding(file, import) == Some(name)) {
                found = Meaning::or(found, Some(self.imported(file, import)));
            }
            if scope.is_none() {
                found = self.with_neighbours(file, name, found);
            }
            found.or_else(|| {
                let wildcards = imports.iter().filter(counts).filter(|import| import.wildcard);
                wildcards.map(|import| self.through_wildcard(file, import, name)).fold(None, Meaning::or)
            })
        })
    }

    /// Adds what other files declare and this one sees without an import.
    fn with_neighbours(&self, file: FileId, name: &str, found: Option<Meaning>) -> Option<Meaning> {
        let symbols = found.as_ref().map_or(&[][..], Meaning::symbols);
        match self.rules(file).modules {
            ModuleStyle::Folders if found.is_none() => {
                let folder = super::folder_of(self.snapshot[file].path.as_str());
                self.module_member(file, &Module::Folder(folder.into()), name)
            }
            ModuleStyle::Packages => {
                let package = Module::Package(self.snapshot[file].package().unwrap_or_default().into());
                let mut neighbours =
                    self.module_member(file, &package, name).map_or(Vec::new(), |found| found.symbols().to_vec());
                neighbours.retain(|symbol| found.is_none() || self.declaration(*symbol).kind.is_callable());
                Meaning::or(found, Meaning::known(neighbours))
            }
            ModuleStyle::Global => {
                let is_own =
                    |symbol: &Symbol| !self.declaration(*symbol).exported && self.declaration(*symbol).body.is_some();
                if symbols.iter().any(is_own) {
                    return found;
                }
                let mut all = self.named(file, name, |_| true);
                all.retain(|symbol| self.is_top_level(*symbol));
                let bodies = all.iter().filter(|symbol| self.declaration(**symbol).body.is_some());
                let is_rivalled = bodies.filter(|symbol| !self.declaration(**symbol).kind.is_type()).count() > 1;
                if is_rivalled { Some(Meaning::Likely(all)) } else { Meaning::known(all).or(found) }
            }
            _ => found,
        }
    }

    fn unresolved(&self, file: FileId, within: Option<u32>, name: &str, kind: UseKind) -> Meaning {
        let rules = self.rules(file);
        let guess = |sort| Meaning::Guess(sort, name.into());
        if rules.modules == ModuleStyle::Crates
            && kind != UseKind::Macro
            && let Some(module) = self.path_start(file, within, name)
        {
            return module;
        } else if rules.builtin_types.has(name) {
            return Meaning::Library;
        }
        let in_macro = || {
            within.is_some_and(|index| {
                self.lineage(Symbol { file, index })
                    .any(|outer| matches!(self.declaration(outer).kind, Kind::Macro | Kind::Invocation))
            })
        };
        match rules.modules {
            _ if self.is_partial && rules.implicit_this => guess(Sort::Any),
            // The receiver of a lambda, or a supertype that was not found.
            _ if rules.implicit_this && kind != UseKind::Type => guess(Sort::Member),
            // Macros need no import.
            ModuleStyle::Crates if kind == UseKind::Macro => guess(Sort::TopLevel),
            // A macro can put a name that it is given after a dot.
            ModuleStyle::Crates if in_macro() => guess(if kind == UseKind::Value { Sort::Any } else { Sort::TopLevel }),
            ModuleStyle::Crates if kind == UseKind::Call || self.is_partial => guess(Sort::TopLevel),
            // The key of a literal whose type is left out.
            ModuleStyle::Folders if kind == UseKind::Value && name != "nil" => guess(Sort::Member),
            // A template sees its component's members, and what a framework imports for it.
            ModuleStyle::Files if self.snapshot[file].language.is_some_and(Language::has_templates) => {
                let own: Vec<Symbol> = self.named_in(file, name).collect();
                if own.is_empty() { guess(Sort::TopLevel) } else { Meaning::Likely(own) }
            }
            // What a script declares is global.
            ModuleStyle::Files => {
                let mut globals = self.named(file, name, |other| self.snapshot[other].imports().next().is_none());
                let is_script = |file| {
                    !self.facts(file).outline.declarations.iter().any(|other| other.exported && other.parent.is_none())
                };
                globals.retain(|symbol| self.parent(*symbol).is_none() && is_script(symbol.file));
                if globals.is_empty() { Meaning::Nothing } else { Meaning::Likely(globals) }
            }
            _ => Meaning::Nothing,
        }
    }

    /// Keeps the declarations that this kind of use can mean, if there are any.
    fn narrowed(&self, file: FileId, mut meaning: Meaning, kind: UseKind) -> Meaning {
        if let Meaning::Known(symbols) | Meaning::Likely(symbols) = &mut meaning
            && symbols.len() > 1
        {
            let rules = self.rules(file);
            let is_preferred = |symbol: &Symbol| {
                let declared = self.declaration(*symbol).kind;
                match kind {
                    UseKind::Member if rules.separate_fields => declared == Kind::Field,
                    UseKind::Call if rules.separate_fields || rules.overloads => {
                        declared.is_callable() || declared.is_type()
                    }
                    UseKind::Value if rules.modules == ModuleStyle::Crates => declared != Kind::Macro,
                    _ => self.fits_kind(*symbol, kind),
                }
            };
            if symbols.iter().any(is_preferred) {
                symbols.retain(is_preferred);
            }
        }
        meaning
    }

    pub(super) fn fits_kind(&self, symbol: Symbol, kind: UseKind) -> bool {
        let (declared, rules) = (self.declaration(symbol).kind, self.rules(symbol.file));
        match kind {
            UseKind::Macro if rules.modules == ModuleStyle::Crates => {
                declared == Kind::Macro || self.declaration(symbol).decorators.iter().any(|text| text == "proc_macro")
            }
            UseKind::Type if !rules.dynamic => !declared.is_callable() && declared != Kind::Field,
            UseKind::Call if rules.separate_fields => !matches!(declared, Kind::Field | Kind::Module | Kind::Macro),
            _ => true,
        }
    }

    /// Whether a declaration belongs to a type that it does not lie in, as a Go method does.
    pub(super) fn is_out_of_line(&self, symbol: Symbol) -> bool {
        let declaration = self.declaration(symbol);
        match self.parent(symbol).map(|parent| self.declaration(parent)) {
            None => declaration.owner().is_some(),
            Some(parent) => parent.kind == Kind::Module && declaration.owner() != Some(&parent.qualified),
        }
    }

    /// Whether it lies in nothing but modules.
    pub fn is_top_level(&self, symbol: Symbol) -> bool {
        !self.is_out_of_line(symbol)
            && self.lineage(symbol).skip(1).all(|outer| self.declaration(outer).kind == Kind::Module)
    }
}
