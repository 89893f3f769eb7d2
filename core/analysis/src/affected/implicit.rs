//! What depends on a declaration without naming it: its type, its file, a library, a framework or a test runner.

use pillion_syntax::{Declaration, Kind, UseKind, Value};

use super::Side;
use super::conventions::{
    COLLECTIONS, FIXTURE_LOOKUPS, INERT_DECORATORS, INERT_SUPERTYPES, Naming, ON_DEMAND, decorator_name, matches,
};
use super::dependents::Node;
use super::suite::stem_of;
use crate::graph::{Callee, Link, Reference, Symbol, folder_of};
use crate::index::FileId;
use crate::search::{is_format_capture, words_in};

impl Side<'_> {
    /// `uses` are those outside the declaration itself.
    pub(super) fn implicit_dependents(&self, symbol: Symbol, uses: &[Reference], is_changed: bool) -> Vec<Node> {
        let (graph, declaration) = (&self.graph, self.graph.declaration(symbol));
        let parent = graph.parent(symbol);
        let parent_kind = parent.map(|parent| graph.declaration(parent).kind);
        let around = parent.map_or(Node::Loaded(symbol.file), Node::Symbol);
        let symbols = |symbols: Vec<Symbol>| symbols.into_iter().map(Node::Symbol).collect::<Vec<Node>>();
        if self.is_test(symbol) {
            // A function that defines tests runs them wherever it is called.
            let definer = graph.lineage(symbol).skip(1).find(|outer| graph.declaration(*outer).kind.is_callable());
            return symbols(definer.into_iter().collect());
        }
        let mut nodes = match declaration.kind {
            Kind::Hook => vec![around],
            Kind::Suite | Kind::Heading | Kind::Test => Vec::new(),
            Kind::Impl => symbols([graph.extended_types(symbol), graph.descendants(symbol).collect()].concat()),
            Kind::Module => {
                let file = graph.module_file(symbol).filter(|_| declaration.body.is_none());
                graph.descendants(symbol).map(Node::Symbol).chain(file.map(Node::Loaded)).collect()
            }
            Kind::Invocation => self.dependents_of_invocation(symbol),
            // A local declaration can be passed on without a name.
            _ if parent_kind.is_some_and(holds_code) => vec![around],
            _ if graph.is_member(symbol) || graph.extends_something(symbol) => {
                if self.is_called_unseen(symbol, uses.is_empty(), is_changed) {
                    self.holders(symbol)
                } else {
                    Vec::new()
                }
            }
            _ => self.dependents_of_top_level(symbol, uses),
        };
        if let Some(decorator) = declaration.decorators.iter().find(|text| decorator_name(text).ends_with("fixture")) {
            nodes.extend(self.fixture_users(symbol, decorator));
        }
        if declaration.name == "main" && declaration.kind.is_callable() && self.is_program(symbol.file) {
            nodes.push(Node::Program);
        }
        if declaration.kind.is_type() && self.is_made_by_container(symbol, uses) {
            nodes.push(Node::Container);
        }
        nodes
    }

    /// Whether a member runs, or matters, for anyone who has an object of its type.
    pub(super) fn is_called_unseen(&self, member: Symbol, is_unused: bool, is_changed: bool) -> bool {
        let (graph, conventions) = (&self.graph, self.conventions(member.file));
        let declaration = graph.declaration(member);
        let (name, owners) = (declaration.name.as_str(), graph.owners(member));
        let has_modifier =
            |word| declaration.signature.split('(').next().unwrap_or("").split(' ').any(|other| other == word);
        if declaration.kind.is_type() {
            return has_modifier("companion") || is_unused && conventions.has_reflection && !self.holds_tests(member);
        } else if !declaration.kind.is_callable() || graph.is_constructor(member) {
            return graph.is_member(member);
        }
        let foreign = graph.foreign_supertypes(member);
        if conventions.naming == Naming::ModulePath {
            return !foreign.is_empty();
        }
        let is_operator =
            has_modifier("operator") || !name.starts_with(|first: char| first.is_alphabetic() || "_#$".contains(first));
        if is_operator || has_modifier("get") || has_modifier("implicit") {
            return true;
        } else if !graph.is_member(member) || is_fixture(declaration) {
            return false;
        }
        let is_hidden = has_modifier("private")
            || name.starts_with('#')
            || conventions.naming == Naming::Function && !name.starts_with(char::is_uppercase);
        let is_marked = has_modifier("override") || declaration.decorators.iter().any(|text| text == "Override");
        let is_in_test_class = owners.iter().any(|owner| self.holds_tests(*owner));
        let may_override = conventions.overrides_are_unmarked
            && !is_in_test_class
            && !name.starts_with('_')
            && foreign.iter().any(|supertype| !matches(INERT_SUPERTYPES, supertype));
        // Test doubles are passed in where the code expects something else.
        let is_double = self.is_test_code(member.file) && !is_in_test_class;
        // Go exports the methods of an unexported type for the sake of an interface.
        let serves_interface = conventions.naming == Naming::Function
            && owners.iter().all(|owner| !graph.declaration(*owner).exported)
            && graph.overridden(member).is_empty();
        // Without reflection, a method that nothing calls is either API or the answer to a library's interface.
        let names_other_package = declaration.signature.replace("...", "").contains('.');
        // Serialisers call these, and Kotlin reads them as properties.
        let is_accessor = conventions.naming == Naming::ClassMethod
            && declaration
                .parameters
                .as_deref()
                .is_some_and(|names| if names.is_empty() { matches("get* is*", name) } else { matches("set*", name) });
        conventions.implicit_methods.has(name)
            || is_accessor && !is_hidden && !is_in_test_class
            || has_active_decorator(declaration)
            || is_marked && graph.overridden(member).is_empty()
            || !is_hidden && (may_override || is_double || serves_interface)
            || is_unused && (conventions.has_reflection || !is_hidden && (is_changed || names_other_package))
    }

    /// The types whose objects carry a member, or failing that, whatever can see it.
    fn holders(&self, member: Symbol) -> Vec<Node> {
        let graph = &self.graph;
        let mut holders = graph.owners(member);
        let parent = graph.parent(member);
        if let Some(block) = parent.filter(|parent| graph.declaration(*parent).kind == Kind::Impl && holders.is_empty())
        {
            // `impl From<Own> for Foreign` applies to whoever has an `Own`.
            let declaration = graph.declaration(block);
            let header = declaration.span.start..declaration.body.map_or(declaration.span.end, |body| body.start);
            holders.extend(
                graph
                    .callees(block)
                    .iter()
                    .filter(|named| header.contains(&named.span.start))
                    .map(|named| named.symbol),
            );
        }
        if !holders.is_empty() {
            return holders.into_iter().map(Node::Symbol).collect();
        }
        let importers =
            graph.imports_of(member).into_iter().filter_map(|(path, _)| graph.snapshot().id_of(path.as_str()));
        let package = graph.snapshot()[member.file].package();
        let neighbours = graph
            .snapshot()
            .ids()
            .into_iter()
            .filter(|file| package.is_some() && graph.snapshot()[*file].package() == package);
        importers.chain(neighbours).chain([member.file]).map(Node::Loaded).collect()
    }

    fn dependents_of_top_level(&self, symbol: Symbol, uses: &[Reference]) -> Vec<Node> {
        let (graph, conventions, file) = (&self.graph, self.conventions(symbol.file), symbol.file);
        let (declaration, facts) = (graph.declaration(symbol), graph.facts(file));
        let own_uses = facts.uses_in(declaration.span);
        let is_test_code = self.is_test_code(file);
        let is_unused = uses.iter().all(|used| !is_test_code && self.is_test_code(used.file));
        let mut own_decorators = if declaration.decorators.is_empty() { Vec::new() } else { graph.callees(symbol) };
        own_decorators.retain(|named| named.kind == UseKind::Decorator);
        let acts_on_load = match declaration.kind {
            Kind::Variable | Kind::Constant => {
                uses.is_empty() && own_uses.iter().any(|used| matches!(used.kind, UseKind::Call | UseKind::Construct))
            }
            _ if is_fixture(declaration) || self.holds_tests(symbol) || !conventions.has_reflection => false,
            kind => {
                // `@app.route(…)` registers a function, whoever else calls it.
                let is_registered = own_uses.iter().any(|used| {
                    used.kind == UseKind::Decorator
                        && used.within == Some(symbol.index)
                        && matches!(used.receiver, Value::Use(receiver) if !graph.targets(file, receiver, 0).is_empty())
                });
                let is_enrolled = || kind == Kind::Class && self.has_enrolling_base(symbol);
                // The workspace's own decorators can be read. A library's may register anything.
                let is_opaque = uses.is_empty() || is_unused && own_decorators.len() < declaration.decorators.len();
                is_registered || is_opaque && has_active_decorator(declaration) || is_enrolled()
            }
        };
        let is_hook =
            conventions.load_hooks.has(&declaration.name) && (is_test_code || !declaration.name.starts_with("setup"));
        // A decorator can leave what it decorates in any collection that it names.
        let named = own_decorators.iter().flat_map(|decorator| graph.callees(decorator.symbol));
        let is_store = |named: &Callee| named.link == Link::Resolved && is_collection(graph.declaration(named.symbol));
        let mut nodes: Vec<Node> = named.filter(is_store).map(|named| Node::Symbol(named.symbol)).collect();
        if conventions.runs_on_load && (is_hook || acts_on_load)
            || self.is_setup_file(file) && uses.is_empty() && !is_fixture(declaration)
        {
            nodes.push(Node::Loaded(file));
        }
        if conventions.naming == Naming::Title && self.is_exported(symbol) {
            nodes.extend(self.whole_module_users(file));
            nodes.extend(self.components_importing(symbol));
            nodes.extend(if declaration.name == "default" { self.components_naming(file) } else { Vec::new() });
        }
        if conventions.naming == Naming::ModulePath && matches!(declaration.kind, Kind::Constant | Kind::Variable) {
            nodes.extend(self.format_strings_naming(symbol));
        }
        nodes
    }

    /// Whether a base class keeps a list of its subclasses, from which they can be used without their names.
    fn has_enrolling_base(&self, class: Symbol) -> bool {
        let (graph, bases) = (&self.graph, self.graph.with_ancestors(&[class]).split_off(1));
        let has_own_metaclass = |base: &Symbol| {
            graph
                .declaration(*base)
                .signature
                .split_once("metaclass=")
                .is_some_and(|(_, name)| !name.contains("ABCMeta"))
        };
        let is_listed = |base: &Symbol| {
            let name = &graph.declaration(*base).name;
            graph
                .snapshot()
                .mentioning("__subclasses__")
                .into_iter()
                .any(|file| file == base.file || graph.snapshot().mentions(file, name))
        };
        bases.iter().any(|base| has_own_metaclass(base) || is_listed(base))
            || !graph.members_of(&bases, "__init_subclass__").is_empty()
    }

    /// The places that take a module as a whole, as `import("./page")` does, and so could use any of its exports.
    fn whole_module_users(&self, file: FileId) -> Vec<Node> {
        let graph = &self.graph;
        let mut nodes = Vec::new();
        for &importer in graph.importers(file) {
            let facts = graph.facts(importer);
            for import in facts.imports.iter().filter(|import| import.name.is_none() && !import.reexport) {
                if !graph.files_loaded(importer, &import.module, None).contains(&file) {
                    continue;
                }
                let Some(alias) = &import.alias else {
                    nodes.extend(import.within.map(|index| Node::Symbol(Symbol { file: importer, index })));
                    continue;
                };
                let receivers = facts.uses.iter().filter_map(|used| match used.receiver {
                    Value::Use(receiver) => Some(facts.uses[receiver as usize].start),
                    _ => None,
                });
                let receivers: Vec<u32> = receivers.collect();
                let alone = graph.uses_named(importer, alias).filter(|used| !receivers.contains(&used.span.start));
                nodes.extend(alone.map(|used| Node::around(&used)));
            }
        }
        nodes
    }

    /// What a component imports is open to its template, which can be in a language that is not read.
    fn components_importing(&self, symbol: Symbol) -> Vec<Node> {
        let (graph, snapshot) = (&self.graph, self.graph.snapshot());
        let mut near = snapshot.mentioning(&graph.declaration(symbol).name);
        near.extend(graph.importers(symbol.file));
        let imports =
            if near.iter().any(|file| self.is_component(*file)) { graph.imports_of(symbol) } else { Vec::new() };
        let importers = imports.iter().filter_map(|(path, _)| snapshot.id_of(path.as_str()));
        importers.filter(|file| self.is_component(*file)).map(Node::Loaded).collect()
    }

    /// The components that use a file by its name with no import that can be followed, as Nuxt lets them:
    /// `base/text-field.vue` is `TextField`, `BaseTextField` or `LazyBaseTextField`.
    pub(super) fn components_naming(&self, file: FileId) -> Vec<Node> {
        let (graph, path) = (&self.graph, self.path(file));
        let stem = stem_of(path).split('.').next().unwrap_or_default();
        let (mut names, mut name) = (vec![stem.to_owned()], String::new());
        for part in std::iter::once(stem).filter(|stem| *stem != "index").chain(folder_of(path.as_str()).rsplit('/')) {
            let words = part.split(['-', '_']).filter_map(|word| word.split_at_checked(1));
            name.insert_str(0, &words.map(|(first, rest)| first.to_uppercase() + rest).collect::<String>());
            names.extend([name.clone(), format!("Lazy{name}")]);
        }
        let is_imported = |user: FileId, name: &str| {
            let mut imports = graph.facts(user).imports.iter().filter(|it| graph.binding(user, it) == Some(name));
            imports.any(|import| !graph.files_loaded(user, &import.module, None).is_empty())
        };
        let users = names.iter().flat_map(|name| {
            let is_user = move |user: &FileId| {
                self.is_component(*user)
                    && graph.uses_named(*user, name).any(|used| used.link != Link::Resolved)
                    && !is_imported(*user, name)
            };
            graph.snapshot().mentioning(name).into_iter().filter(is_user)
        });
        users.map(Node::Loaded).collect()
    }

    /// The places where a Rust format string captures a constant: `"{LIMIT}"`.
    fn format_strings_naming(&self, constant: Symbol) -> Vec<Node> {
        let name = &self.graph.declaration(constant).name;
        let mut nodes = Vec::new();
        for file in self.mentioning(constant.file, name).into_iter().chain([constant.file]) {
            let (text, outline) = (self.text(file), &self.graph.facts(file).outline);
            let starts = words_in(&text, name).filter(|word| is_format_capture(&text, word)).map(|word| word.start);
            nodes.extend(
                starts
                    .filter_map(|start| outline.enclosing(start as u32))
                    .map(|index| Node::Symbol(Symbol { file, index })),
            );
        }
        nodes
    }

    fn is_exported(&self, symbol: Symbol) -> bool {
        let declaration = self.graph.declaration(symbol);
        let mut imports = self.graph.facts(symbol.file).imports.iter();
        declaration.exported || imports.any(|import| import.reexport && import.name.as_ref() == Some(&declaration.name))
    }

    /// A macro call may declare the name that it starts with, or add to the type of that name.
    fn dependents_of_invocation(&self, symbol: Symbol) -> Vec<Node> {
        let name = &self.graph.declaration(symbol).name;
        let uses = self.mentioning(symbol.file, name).into_iter().flat_map(|file| self.graph.uses_named(file, name));
        let types = self
            .graph
            .callees(symbol)
            .into_iter()
            .filter(|named| named.link == Link::Resolved)
            .map(|named| named.symbol);
        let types = types.filter(|named| self.graph.declaration(*named).name == *name);
        uses.map(|used| Node::around(&used)).chain(types.chain(self.graph.owners(symbol)).map(Node::Symbol)).collect()
    }

    fn fixture_users(&self, fixture: Symbol, decorator: &str) -> Vec<Node> {
        let (graph, file) = (&self.graph, fixture.file);
        let arguments = decorator.replace(' ', "");
        if arguments.contains("autouse=") && !arguments.contains("autouse=False") {
            return vec![graph.parent(fixture).map_or(Node::Loaded(file), Node::Symbol)];
        }
        let renamed = arguments.split_once("name=").and_then(|(_, rest)| rest.split(['"', '\'']).nth(1));
        let name = renamed.unwrap_or(&graph.declaration(fixture).name);
        let folder = folder_of(self.path(file).as_str());
        let is_local =
            graph.parent(fixture).is_none() && graph.importers(file).is_empty() && !self.tests_of(file).is_empty();
        let can_ask = |user: &FileId| match self.is_setup_file(file) {
            // A fixture that is declared further out can ask for one that is declared further in.
            true => self.path(*user).as_str().starts_with(folder) || self.is_setup_file(*user),
            false => {
                *user == file || !is_local || self.conventions(file).naming != Naming::Node || self.is_setup_file(*user)
            }
        };
        let mut nodes = Vec::new();
        for user in self.mentioning(file, name).into_iter().filter(can_ask) {
            let facts = graph.facts(user);
            let parameters =
                facts.bindings.iter().filter(|binding| binding.is_parameter && &facts.names[binding.name] == name);
            nodes.extend(
                parameters.filter_map(|binding| Some(Node::Symbol(Symbol { file: user, index: binding.within? }))),
            );
        }
        for lookup in FIXTURE_LOOKUPS {
            let is_named = |user: &FileId| {
                ['"', '\''].iter().any(|quote| self.text(*user).contains(&format!("{quote}{name}{quote}")))
            };
            let users = self.mentioning(file, lookup).into_iter().filter(can_ask).filter(is_named);
            nodes.extend(users.flat_map(|user| graph.uses_named(user, lookup)).map(|used| Node::around(&used)));
        }
        nodes
    }

    fn is_made_by_container(&self, symbol: Symbol, uses: &[Reference]) -> bool {
        self.conventions(symbol.file).naming == Naming::ClassMethod
            && has_active_decorator(self.graph.declaration(symbol))
            && !self.holds_tests(symbol)
            && !uses.iter().any(|used| self.replaces_module(used))
            && !self.graph.declaration(symbol).decorators.iter().any(|text| matches(ON_DEMAND, decorator_name(text)))
    }
}

fn is_collection(declaration: &Declaration) -> bool {
    let value = declaration.signature.split_once('=').map_or("", |(_, value)| value.trim());
    matches!(declaration.kind, Kind::Variable | Kind::Constant | Kind::Field)
        && (value.starts_with(['[', '{'])
            || matches(COLLECTIONS, &value.split(['(', '<']).next().unwrap_or(value).to_lowercase()))
}

fn holds_code(kind: Kind) -> bool {
    kind.is_callable()
        || matches!(
            kind,
            Kind::Test | Kind::Hook | Kind::Variable | Kind::Constant | Kind::Field | Kind::Invocation | Kind::Macro
        )
}

pub fn has_active_decorator(declaration: &Declaration) -> bool {
    declaration.decorators.iter().any(|text| !matches(INERT_DECORATORS, decorator_name(text)))
}

pub(super) fn is_fixture(declaration: &Declaration) -> bool {
    declaration.decorators.iter().any(|text| decorator_name(text).ends_with("fixture"))
}
