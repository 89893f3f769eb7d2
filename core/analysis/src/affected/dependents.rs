//! One step from a change towards the tests: everything whose behaviour could depend on a given thing.

use pillion_syntax::{Import, Kind, Language, UseKind};

use super::Side;
use super::conventions::{CONTAINER_TESTS, INERT_SUPERTYPES, Naming, decorator_name, matches};
use super::go::{Package, Standing};
use super::implicit::has_active_decorator;
use super::suite::{Test, stem_of};
use crate::graph::{Link, Reference, Symbol, folder_of};
use crate::index::FileId;

/// When more files than this mention a member's name, its uses lead nearly everywhere.
const MAX_FILES_FOR_A_MEMBER: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Node {
    /// For a type, this stands for having an object of it.
    Symbol(Symbol),
    /// The code of a file that lies outside its declarations.
    Loaded(FileId),
    /// The same for all the files of a Go package but its tests.
    Package(Package),
    /// Any program that the workspace builds.
    Program,
    /// A dependency-injection container.
    Container,
    Test(Test),
    /// Each test of a Go package.
    PackageTests(Package),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    pub to: Node,
    /// The edge holds only for tests that reach this type, since only they can have an object to call the method on.
    pub guard: Option<Symbol>,
}

impl Node {
    pub fn around(used: &Reference) -> Node {
        used.within.map_or(Node::Loaded(used.file), Node::Symbol)
    }
}

impl From<Node> for Edge {
    fn from(to: Node) -> Edge {
        Edge { to, guard: None }
    }
}

impl Side<'_> {
    pub(super) fn dependents(&self, node: Node, is_changed: bool) -> Vec<Edge> {
        let plain = |nodes: Vec<Node>| nodes.into_iter().map(Edge::from).collect();
        let mut edges: Vec<Edge> = match node {
            Node::Symbol(symbol) => self.dependents_of_symbol(symbol, is_changed),
            Node::Loaded(file) if self.is_go(file) => plain(vec![self.loader_of_go_file(file)]),
            Node::Package(package) => plain(self.dependents_of_package(package)),
            Node::Loaded(file) => plain(self.dependents_of_file(file)),
            Node::Program => plain(self.program_starters()),
            Node::Container => plain(self.container_starters()),
            Node::Test(_) | Node::PackageTests(_) => Vec::new(),
        };
        edges.sort_unstable();
        edges.dedup();
        edges.retain(|edge| edge.to != node);
        edges
    }

    /// None for a test, which is no step on the way to one.
    pub(super) fn label(&self, node: Node) -> Option<String> {
        Some(match node {
            Node::Symbol(symbol) => format!("{}::{}", self.path(symbol.file), self.graph.declaration(symbol).qualified),
            Node::Loaded(file) => format!("loading {}", self.path(file)),
            Node::Package(package) => {
                format!("loading ./{}", folder_of(self.path(self.linking().files(package)[0]).as_str()))
            }
            Node::Program => "starting a program".to_owned(),
            Node::Container => "dependency injection".to_owned(),
            Node::Test(_) | Node::PackageTests(_) => return None,
        })
    }

    fn dependents_of_symbol(&self, symbol: Symbol, is_changed: bool) -> Vec<Edge> {
        let (graph, declaration) = (&self.graph, self.graph.declaration(symbol));
        let is_common = self.is_common_member(symbol);
        // Whoever uses a member has an object of its type, so the many uses of `String` or `Read` add nothing but time.
        if !is_changed && !declaration.is_test && (is_common || self.is_method_for_library(symbol)) {
            let owners = self.guards(symbol);
            if !owners.is_empty() {
                return owners.into_iter().map(|owner| Node::Symbol(owner).into()).collect();
            }
        }
        let is_go = self.is_go(symbol.file);
        let standing = |file| if is_go { self.linking().standing(file, symbol.file) } else { Standing::Near };
        let mut uses = if declaration.kind == Kind::Module && !graph.rules(symbol.file).dynamic {
            Vec::new()
        } else {
            graph.uses_in(symbol, &|file| standing(file) != Standing::Apart)
        };
        uses.retain(|used| used.within.is_none_or(|within| graph.lineage(within).all(|outer| outer != symbol)));
        let mut nodes: Vec<Node> = self.tests_depending_on(symbol, &uses).into_iter().map(Node::Test).collect();
        nodes.extend(self.tests_collecting(symbol).into_iter().map(Node::Test));
        for importer in self.importers_by_pattern(symbol.file) {
            nodes.extend(graph.symbols_of(importer).map(Node::Symbol).chain([Node::Loaded(importer)]));
        }
        // The runner calls what a global set-up exports.
        nodes.extend(self.is_configured_setup(symbol.file).then_some(Node::Loaded(symbol.file)));
        nodes.extend(self.implicit_dependents(symbol, &uses, is_changed));
        // A framework runs a component's script as a whole, and calls its members.
        nodes.extend(self.is_component(symbol.file).then_some(Node::Loaded(symbol.file)));
        // Names that are declared together share their initialiser, which counts as lying in the last.
        let siblings = (0..symbol.index).rev().map(|index| Symbol { index, ..symbol });
        nodes.extend(
            siblings.take_while(|sibling| graph.declaration(*sibling).span == declaration.span).map(Node::Symbol),
        );

        let mut edges: Vec<Edge> = nodes.into_iter().map(Edge::from).collect();
        let is_dispatched = !graph.overridden(symbol).is_empty();
        let has_rivals = graph.snapshot().declaring(&declaration.name).len() > 1;
        let guards = if uses.iter().any(|used| used.link != Link::Resolved) { self.guards(symbol) } else { Vec::new() };
        for used in uses.iter().filter(|used| self.is_followed(symbol, used, is_changed)) {
            let is_doubtful = !is_dispatched && (used.link == Link::ByName || has_rivals);
            if is_doubtful && !self.gradle.can_see(&used.path, self.path(symbol.file)) {
                continue;
            }
            let to = Node::around(used);
            match used.link {
                Link::Dispatch | Link::ByName
                    if !guards.is_empty() && (is_common || standing(used.file) == Standing::FarBelow) =>
                {
                    edges.extend(guards.iter().map(|guard| Edge::from(Node::Symbol(*guard))));
                }
                Link::Dispatch | Link::ByName if !guards.is_empty() => {
                    edges.extend(guards.iter().map(|guard| Edge { to, guard: Some(*guard) }));
                }
                _ => edges.push(to.into()),
            }
        }
        edges
    }

    fn is_method_for_library(&self, member: Symbol) -> bool {
        self.graph.declaration(member).kind == Kind::Method
            && !self.is_test_code(member.file)
            && !self.graph.is_constructor(member)
            && self.is_called_unseen(member, false, false)
    }

    /// Only in Go, which has no static members that could be reached without their type.
    fn is_common_member(&self, member: Symbol) -> bool {
        let declaration = self.graph.declaration(member);
        self.conventions(member.file).naming == Naming::Function
            && matches!(declaration.kind, Kind::Method | Kind::Field)
            && declaration.exported
            && self.graph.snapshot().mentioning(&declaration.name).len() > MAX_FILES_FOR_A_MEMBER
    }

    /// Some mentions run nothing and make no object. Those of a type still matter when the type itself has changed.
    fn is_followed(&self, symbol: Symbol, used: &Reference, is_changed: bool) -> bool {
        let (graph, conventions) = (&self.graph, self.conventions(symbol.file));
        let (facts, declaration) = (graph.facts(used.file), graph.declaration(symbol));
        let Some(within) = used.within else {
            // `export default name` passes a name on, and the graph leads to those who import it.
            let passes_on = |import: &Import| {
                import.reexport && (import.span.start..=import.span.end + 1).contains(&used.span.start)
            };
            // Go asserts that a type implements an interface with `var _ Interface = &Type{}`.
            let mut calls = facts.uses.iter().filter(|other| other.within.is_none() && other.kind == UseKind::Call);
            let is_assertion = conventions.naming == Naming::Function
                && declaration.kind.is_type()
                && calls.all(|call| facts.names[call.name] == *declaration.name);
            return !is_assertion && !facts.imports.iter().any(passes_on);
        };
        if is_changed || !declaration.kind.is_type() {
            return true;
        }
        let user = graph.declaration(within);
        let is_inert = || {
            conventions.annotations_are_inert
                && declaration.kind == Kind::Class
                && self.is_inert_annotation(used, within)
        };
        user.kind != Kind::Impl && !self.replaces_module(used) && !is_inert()
    }

    /// Whether a use lies in a type annotation from which no library makes an object.
    fn is_inert_annotation(&self, used: &Reference, within: Symbol) -> bool {
        let (graph, facts) = (&self.graph, self.graph.facts(used.file));
        let binding =
            facts.bindings[..facts.bindings.partition_point(|binding| binding.start < used.span.start)].last();
        let typings =
            facts.typings.get(within.index as usize).into_iter().chain(binding.map(|binding| &binding.typing));
        let is_annotation =
            typings.filter_map(|typing| typing.declared).any(|written| written.span.contains(used.span));
        let user = graph.declaration(within);
        let is_model_field = || {
            let is_active = |supertype: &String| !matches(INERT_SUPERTYPES, supertype);
            user.kind == Kind::Field
                && (graph.parent(within).is_some_and(|class| !graph.declaration(class).decorators.is_empty())
                    || graph.foreign_supertypes(within).iter().any(is_active))
        };
        (is_annotation || used.kind == UseKind::Type && user.kind != Kind::Class)
            && !has_active_decorator(user)
            && !is_model_field()
    }

    /// Hilt leaves out a module that a test module names as replaced.
    pub(super) fn replaces_module(&self, used: &Reference) -> bool {
        used.within.map(|within| self.graph.declaration(within)).is_some_and(|module| {
            used.span.start < module.name_span.start
                && module.decorators.iter().any(|text| decorator_name(text) == "TestInstallIn")
        })
    }

    /// The types of which a test needs an object to call this member. None where one could come from out of sight.
    fn guards(&self, member: Symbol) -> Vec<Symbol> {
        let graph = &self.graph;
        let is_made_unseen = |owner: Symbol| {
            let is_nested = graph.parent(owner).is_some_and(|parent| !graph.declaration(parent).kind.is_type());
            let is_mentioned = || {
                graph.uses(owner).iter().any(|used| {
                    !self.is_test_code(used.file)
                        && used.within.is_none_or(|within| graph.lineage(within).all(|outer| outer != owner))
                })
            };
            self.conventions(owner.file).has_reflection
                && !is_nested
                && !self.is_test_code(owner.file)
                && !is_mentioned()
        };
        let can_guard = |owner: &Symbol| {
            let is_concrete = !matches!(graph.declaration(*owner).kind, Kind::Interface | Kind::Trait | Kind::Module);
            let is_alias =
                graph.declaration(*owner).kind == Kind::Type && self.conventions(owner.file).naming != Naming::Function;
            let known = self.made_unseen.borrow().get(owner).copied();
            let is_unseen = known.unwrap_or_else(|| is_made_unseen(*owner));
            self.made_unseen.borrow_mut().insert(*owner, is_unseen);
            is_concrete && !is_alias && !is_unseen
        };
        let owners = graph.owners(member);
        if owners.iter().all(can_guard) { owners } else { Vec::new() }
    }

    fn dependents_of_file(&self, file: FileId) -> Vec<Node> {
        let (graph, conventions, path) = (&self.graph, self.conventions(file), self.path(file).as_str());
        if graph.family(file).is_none() {
            return graph.importers(file).iter().map(|importer| Node::Loaded(*importer)).collect();
        }
        let mut nodes: Vec<Node> = self.tests_loading(file).into_iter().map(Node::Test).collect();
        nodes.extend(self.importers_by_pattern(file).into_iter().map(Node::Loaded));
        if self.is_component(file) {
            nodes.extend(graph.importers(file).iter().copied().map(Node::Loaded).chain(self.components_naming(file)));
        } else if Language::of_path(path).is_some_and(Language::embeds_code) {
            // Nothing imports a notebook.
        } else if conventions.runs_on_load {
            let loaders = graph.importers(file);
            let is_entry =
                loaders.iter().all(|loader| self.is_test_code(*loader)) || graph.snapshot().mentions(file, "__name__");
            nodes.extend((is_entry && !self.is_test_code(file) && is_product(path)).then_some(Node::Program));
            nodes.extend(loaders.iter().copied().map(Node::Loaded));
        } else {
            nodes.extend(graph.symbols_of(file).map(Node::Symbol));
        }
        if self.is_setup_file(file) {
            // pytest applies a conftest.py, like a package's __init__.py, to the folder that it is in.
            let folder =
                if conventions.naming == Naming::Node { &path[..path.rfind('/').map_or(0, |end| end + 1)] } else { "" };
            let others = graph.snapshot().starting_with(folder).into_iter();
            let others = others.filter(|other| graph.family(*other) == graph.family(file) && self.is_test_code(*other));
            nodes.extend(others.map(Node::Loaded));
        }
        nodes
    }

    /// Whether a runner loads this file for tests that do not import it.
    pub(super) fn is_setup_file(&self, file: FileId) -> bool {
        let (path, conventions) = (self.path(file), self.conventions(file));
        let stem = stem_of(path);
        let is_test_package = stem == "__init__" && self.is_test_code(file);
        let is_named_so = conventions.setup_files.has(stem) || path.as_str().contains("__mocks__/");
        let is_imported_by_code = || self.graph.importers(file).iter().any(|other| !self.is_test_code(*other));
        is_test_package
            || self.is_configured_setup(file)
            || is_named_so && !is_imported_by_code() && !conventions.test_files.has(stem)
    }

    /// The places in test code that start a process, which may be one of the workspace's own programs.
    fn program_starters(&self) -> Vec<Node> {
        let (graph, snapshot) = (&self.graph, self.graph.snapshot());
        let mut nodes = Vec::new();
        let is_test_code = |file: &FileId| self.path(*file).as_str().contains("test") || self.is_test_code(*file);
        for file in snapshot.ids().into_iter().filter(is_test_code).filter(|file| self.is_built(*file)) {
            let conventions = self.conventions(file);
            let starts = |module: &str, name: Option<&str>| {
                conventions.process_modules.has(if module.is_empty() { name.unwrap_or("") } else { module })
            };
            let mut names: Vec<&str> = conventions.process_names.0.clone();
            names.retain(|name| snapshot.mentions(file, name));
            if snapshot[file].imports().any(|(module, name)| starts(module, name)) {
                let imports =
                    graph.facts(file).imports.iter().filter(|import| starts(&import.module, import.name.as_deref()));
                names.extend(imports.filter_map(|import| graph.binding(file, import)));
            }
            let uses = names.into_iter().flat_map(|name| graph.uses_named(file, name));
            nodes.extend(uses.filter(|used| used.link != Link::Resolved).map(|used| Node::around(&used)));
        }
        nodes
    }

    fn container_starters(&self) -> Vec<Node> {
        let in_files = |name| {
            self.graph.snapshot().mentioning(name).into_iter().flat_map(move |file| self.graph.uses_named(file, name))
        };
        CONTAINER_TESTS.split_ascii_whitespace().flat_map(in_files).map(|used| Node::around(&used)).collect()
    }
}

/// Whether a program at this path is one that tests could be starting.
pub(super) fn is_product(path: &str) -> bool {
    !path.split('/').any(|name| matches!(name, "example" | "examples" | "bench" | "benches" | "benchmarks" | "docs"))
}
