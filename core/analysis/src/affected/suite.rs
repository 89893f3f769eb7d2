//! Which declarations a runner would run as tests, and how it spells them.

use std::sync::LazyLock;

use pillion_syntax::{Declaration, Kind, UseKind};
use pillion_workspace::WorkPath;
use regex::Regex;

use super::changes::why_not_source;
use super::conventions::Naming;
use super::go::is_test_function;
use super::implicit::is_fixture;
use super::{SelectedTest, Side, TestUnit};
use crate::graph::{Reference, Symbol, folder_of};
use crate::index::FileId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Test {
    /// `class` is the one that runs it, which may have inherited it.
    One {
        test: Symbol,
        class: Option<Symbol>,
    },
    File(FileId),
}

/// The tests that a macro makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Generated {
    None,
    /// One, named by the first argument.
    Named,
    Unnamed,
}

impl Side<'_> {
    pub(super) fn is_test(&self, symbol: Symbol) -> bool {
        let (graph, declaration) = (&self.graph, self.graph.declaration(symbol));
        if declaration.kind == Kind::Invocation {
            return self.generated_by_invocation(symbol) != Generated::None;
        }
        declaration.is_test
            && match self.conventions(symbol.file).naming {
                Naming::Function => is_test_function(declaration),
                Naming::Node => !is_fixture(declaration) && self.path(symbol.file).file_name() != "conftest.py",
                // Without an annotation, only JUnit 3 takes a method for a test, in a subclass of its own.
                Naming::ClassMethod if declaration.kind != Kind::Test => graph.parent(symbol).is_some_and(|class| {
                    !declaration.decorators.is_empty()
                        || graph.declaration(class).decorators.iter().any(|text| text.starts_with("Test"))
                        || graph.foreign_supertypes(symbol).iter().any(|name| name.ends_with("TestCase"))
                }),
                Naming::ModulePath => graph.lineage(symbol).all(|outer| graph.declaration(outer).kind != Kind::Macro),
                _ => true,
            }
    }

    pub(super) fn holds_tests(&self, holder: Symbol) -> bool {
        if let Some(known) = self.holds_tests.borrow().get(&holder) {
            return *known;
        }
        let holders = if self.graph.declaration(holder).kind.is_type() {
            self.graph.with_ancestors(&[holder])
        } else {
            vec![holder]
        };
        let holds = holders.into_iter().any(|holder| self.graph.descendants(holder).any(|inner| self.is_test(inner)));
        self.holds_tests.borrow_mut().insert(holder, holds);
        holds
    }

    /// The tests that a declaration is, holds or inherits.
    pub(super) fn tests_depending_on(&self, symbol: Symbol, uses: &[Reference]) -> Vec<Test> {
        let (graph, file, kind) = (&self.graph, symbol.file, self.graph.declaration(symbol).kind);
        let mut tests = Vec::new();
        if self.is_test(symbol) {
            let class = self.class_of(symbol);
            let heirs = class.into_iter().flat_map(|class| graph.subtypes(class));
            let heirs =
                heirs.filter(|heir| graph.members_of(&[*heir], &graph.declaration(symbol).name).contains(&symbol));
            tests
                .extend(std::iter::once(class).chain(heirs.map(Some)).filter_map(|class| self.runnable(symbol, class)));
        } else if kind != Kind::Module {
            tests.extend(self.tests_within(symbol));
            if kind.is_callable() && !tests.is_empty() {
                tests.extend(uses.iter().filter(|used| self.runs_in(used.file)).map(|used| Test::File(used.file)));
            }
        }
        // Some runners make their tests in code that looks like any other.
        let is_opaque = || {
            kind == Kind::Suite && tests.is_empty() || self.is_selected_whole(file) || self.is_opaque_test_file(file)
        };
        if self.runs_in(file) && is_opaque() || kind == Kind::Module && self.has_unnamed_tests(file, Some(symbol.index))
        {
            tests.extend(self.whole(file));
        }
        tests
    }

    /// The tests that run a file's top-level code because they lie in it.
    pub(super) fn tests_loading(&self, file: FileId) -> Vec<Test> {
        let tests = self.tests_of(file);
        if self.conventions(file).naming == Naming::Title && !tests.is_empty() { vec![Test::File(file)] } else { tests }
    }

    pub(super) fn tests_of(&self, file: FileId) -> Vec<Test> {
        if !self.runs_in(file) {
            return Vec::new();
        } else if self.is_selected_whole(file) || self.is_opaque_test_file(file) || self.has_unnamed_tests(file, None) {
            return self.whole(file).into_iter().collect();
        }
        let top_level = self.graph.symbols_of(file).filter(|symbol| self.graph.parent(*symbol).is_none());
        top_level.flat_map(|symbol| self.tests_within(symbol)).collect()
    }

    pub(super) fn spell(&self, test: Test) -> SelectedTest {
        let graph = &self.graph;
        let (file, symbol, class) = match test {
            Test::One { test, class } => (class.unwrap_or(test).file, Some(test), class),
            Test::File(file) => (file, None, None),
        };
        let (path, package) = (self.path(file), graph.snapshot()[file].package());
        let name_of = |symbol: Symbol| graph.declaration(symbol).name.clone();
        let around = |kind: Kind| {
            let outer = symbol.into_iter().flat_map(|symbol| graph.lineage(symbol));
            let mut names: Vec<String> =
                outer.filter(|outer| graph.declaration(*outer).kind == kind).map(name_of).collect();
            names.reverse();
            names
        };
        let (mut name, mut scopes, mut unit) =
            (symbol.map(|test| self.name_in_macro(test).unwrap_or_else(|| name_of(test))), Vec::new(), None);
        match self.conventions(file).naming {
            Naming::Function | Naming::File => {}
            Naming::Title => scopes = around(Kind::Suite),
            Naming::Node => {
                let class = class.map(|class| graph.declaration(class).qualified.replace('.', "::") + "::");
                name = name.map(|name| class.unwrap_or_default() + &name);
            }
            Naming::ModulePath => {
                let (root, modules) = graph.module_path(file);
                scopes = modules.into_iter().map(name_of).chain(around(Kind::Module)).collect();
                unit = self.cargo_target(root);
            }
            Naming::ClassMethod => {
                let classes = || graph.symbols_of(file).filter(|symbol| graph.declaration(*symbol).kind.is_type());
                let namesake =
                    || classes().find(|class| graph.declaration(*class).name == stem_of(path)).or(classes().next());
                let simple = class.or_else(namesake).map_or(stem_of(path), |class| &graph.declaration(class).qualified);
                let binary = package.map_or(String::new(), |package| format!("{package}.")) + &simple.replace('.', "$");
                name = name.map(|name| format!("{binary}.{name}"));
                (scopes, unit) = (vec![binary], self.gradle.unit(path));
            }
        }
        SelectedTest { scopes, unit, ..SelectedTest::new(path.clone(), name) }
    }

    fn tests_within(&self, holder: Symbol) -> Vec<Test> {
        let graph = &self.graph;
        let mut tests = Vec::new();
        for symbol in std::iter::once(holder).chain(graph.descendants(holder)) {
            if self.is_test(symbol) {
                tests.extend(self.runnable(symbol, self.class_of(symbol)));
            } else if graph.declaration(symbol).kind == Kind::Class && self.is_test_code(symbol.file) {
                let inherited =
                    graph.with_ancestors(&[symbol]).into_iter().skip(1).flat_map(|base| graph.descendants(base));
                let inherited = inherited.filter(|member| {
                    self.is_test(*member)
                        && graph.members_of(&[symbol], &graph.declaration(*member).name).contains(member)
                });
                tests.extend(inherited.filter_map(|test| self.runnable(test, Some(symbol))));
            }
        }
        tests
    }

    fn class_of(&self, test: Symbol) -> Option<Symbol> {
        self.graph.parent(test).filter(|parent| self.graph.declaration(*parent).kind.is_type())
    }

    /// None where the runner would not run it, such as in an abstract class.
    fn runnable(&self, test: Symbol, class: Option<Symbol>) -> Option<Test> {
        let (graph, file) = (&self.graph, class.unwrap_or(test).file);
        let naming = self.conventions(file).naming;
        let is_abstract = |class: Symbol| {
            let declaration = graph.declaration(class);
            let is_mixin = || {
                !declaration.name.starts_with("Test")
                    && !declaration.signature.contains('(')
                    && !graph.subtypes(class).is_empty()
            };
            declaration.kind == Kind::Interface
                || declaration.signature.contains("abstract ")
                || naming == Naming::Node && is_mixin()
        };
        let has_no_fixed_name = match graph.declaration(test).kind {
            Kind::Invocation => self.generated_by_invocation(test) == Generated::Unnamed,
            Kind::Test if naming != Naming::Title => true,
            _ => graph.lineage(test).any(|outer| has_computed_title(graph.declaration(outer))),
        };
        if !self.runs_in(file) || class.is_some_and(is_abstract) {
            None
        } else if has_no_fixed_name || self.is_selected_whole(file) {
            self.whole(file)
        } else {
            Some(Test::One { test, class })
        }
    }

    fn whole(&self, file: FileId) -> Option<Test> {
        (!self.is_setup_file(file)).then_some(Test::File(file))
    }

    /// Whether a runner looks for tests in this file.
    fn runs_in(&self, file: FileId) -> bool {
        let path = self.path(file);
        let has_tests_inside = self.conventions(file).naming == Naming::ModulePath;
        (has_tests_inside || self.is_test_code(file))
            && !self.is_component(file)
            && !self.gradle.is_instrumented(path)
            && *self.is_source.borrow_mut().entry(file).or_insert_with(|| why_not_source(path).is_none())
    }

    fn is_selected_whole(&self, file: FileId) -> bool {
        self.conventions(file).naming == Naming::File && self.graph.symbols_of(file).any(|symbol| self.is_test(symbol))
    }

    /// Whether a file is named like one of tests, though none is recognised in it.
    fn is_opaque_test_file(&self, file: FileId) -> bool {
        let is_abstract = |symbol: Symbol| self.graph.declaration(symbol).signature.contains("abstract class");
        self.conventions(file).test_files.has(stem_of(self.path(file)))
            && !self
                .graph
                .symbols_of(file)
                .any(|symbol| self.is_test(symbol) || is_abstract(symbol) || self.holds_tests(symbol))
    }

    /// Whether a macro call that is no declaration makes tests, directly in this module or file.
    fn has_unnamed_tests(&self, file: FileId, within: Option<u32>) -> bool {
        let mut uses = (0..)
            .zip(&self.graph.facts(file).uses)
            .filter(|(_, used)| used.kind == UseKind::Macro && used.within == within);
        uses.any(|(index, _)| self.generated_by_use(file, index) != Generated::None)
    }

    fn generated_by_invocation(&self, invocation: Symbol) -> Generated {
        let known = self.test_macros.borrow().get(&invocation).copied();
        let first_macro = || Some(self.generated_by_use(invocation.file, self.macro_uses(invocation).next()?));
        let generated = known.or_else(first_macro).unwrap_or(Generated::None);
        self.test_macros.borrow_mut().insert(invocation, generated);
        generated
    }

    /// The name of the test that a call makes when it starts with a word of the macro's own: `case!(not, name, …)`.
    fn name_in_macro(&self, invocation: Symbol) -> Option<String> {
        let (graph, facts) = (&self.graph, self.graph.facts(invocation.file));
        let declaration =
            Some(graph.declaration(invocation)).filter(|declaration| declaration.kind == Kind::Invocation)?;
        let has_arm = |(symbol, _): &(Symbol, _)| {
            let text = self.text(symbol.file);
            let body =
                text.get(graph.declaration(*symbol).span.range()).unwrap_or_default().replace(char::is_whitespace, "");
            let opening = format!("({}", declaration.name);
            let mut parameters = body
                .split(&opening)
                .skip(1)
                .filter_map(|rest| rest.trim_start_matches([',', ':', '=', '>']).strip_prefix('$'));
            parameters.any(|rest| {
                rest.trim_start_matches(|next: char| next.is_alphanumeric() || next == '_').starts_with(":ident")
            })
        };
        let macros = graph.targets(invocation.file, self.macro_uses(invocation).next()?, usize::MAX);
        let next = facts.uses_in(declaration.span).iter().find(|used| used.start >= declaration.name_span.end)?;
        macros.iter().any(has_arm).then(|| facts.names[next.name].to_owned())
    }

    fn macro_uses(&self, symbol: Symbol) -> impl Iterator<Item = u32> {
        let (facts, span) = (self.graph.facts(symbol.file), self.graph.declaration(symbol).span);
        let first = facts.uses.partition_point(|used| used.start < span.start) as u32;
        (first..).zip(facts.uses_in(span)).filter(|(_, used)| used.kind == UseKind::Macro).map(|(index, _)| index)
    }

    fn generated_by_use(&self, file: FileId, index: u32) -> Generated {
        let mut macros = self.graph.targets(file, index, usize::MAX);
        macros.retain(|(symbol, _)| self.graph.declaration(*symbol).kind == Kind::Macro);
        let facts = self.graph.facts(file);
        let used = &facts.uses[index as usize];
        // A library's macro is judged by its name, unless the tests in it are in plain sight.
        let spells_tests_out = facts.uses.get(index as usize + 1).is_some_and(|next| &facts.names[next.name] == "test");
        let by_name = if facts.names[used.name].contains("test") && !spells_tests_out {
            Generated::Unnamed
        } else {
            Generated::None
        };
        macros.into_iter().map(|(symbol, _)| self.generated_by_macro(symbol)).max().unwrap_or(by_name)
    }

    fn generated_by_macro(&self, symbol: Symbol) -> Generated {
        static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
            [r"#\[(\w+::)*\w*test[\](]", r"[({]\s*\$(\w+)\s*:\s*ident", r"(fn|mod)\s+(\$\w+|\[<)"]
                .map(|pattern| Regex::new(pattern).expect("a built-in pattern is valid"))
        });
        if let Some(known) = self.test_macros.borrow().get(&symbol) {
            return *known;
        }
        self.test_macros.borrow_mut().insert(symbol, Generated::None);
        let ([attribute, first_parameter, item], text) = (&*PATTERNS, self.text(symbol.file));
        let body = text.get(self.graph.declaration(symbol).span.range()).unwrap_or_default();
        let first = first_parameter.captures(body).filter(|found| !body[..found.get_match().start()].ends_with('$'));
        let own_item = first.as_ref().map(|found| format!("fn ${}", &found[1]));
        let items: Vec<&str> = item.find_iter(body).map(|found| found.as_str()).collect();
        let inner = self.macro_uses(symbol).map(|index| self.generated_by_use(symbol.file, index)).max();
        let generated = match inner.unwrap_or(Generated::None) {
            Generated::None if !attribute.is_match(body) => Generated::None,
            Generated::None if items.is_empty() => Generated::Unnamed,
            Generated::Unnamed => Generated::Unnamed,
            _ if first.is_some() && items.iter().all(|item| Some(*item) == own_item.as_deref()) => Generated::Named,
            _ => Generated::Unnamed,
        };
        self.test_macros.borrow_mut().insert(symbol, generated);
        generated
    }

    /// The target whose root is this file.
    fn cargo_target(&self, root: FileId) -> Option<TestUnit> {
        let (package, path) = (self.graph.cargo_package(root)?, self.path(root).as_str());
        let relative = path.strip_prefix(&package.folder)?.trim_start_matches('/');
        let declared = ["bin", "test", "example", "bench"].into_iter().find_map(|kind| {
            let targets = package.parsed.table().get(kind)?.as_array()?.iter();
            let mut here = targets.filter(|target| {
                target
                    .get("path")
                    .and_then(|path| path.as_str())
                    .is_some_and(|written| crate::graph::join("", written) == relative)
            });
            Some((kind, here.next()?.get("name")?.as_str()?))
        });
        let customary = || {
            let target = relative.strip_suffix("/main.rs").or(relative.strip_suffix(".rs"))?;
            let name = target.rsplit('/').next()?;
            match folder_of(target) {
                "" if target == "src" => Some(("bin", package.parsed.table().get("package")?.get("name")?.as_str()?)),
                "src/bin" => Some(("bin", name)),
                "tests" => Some(("test", name)),
                "examples" => Some(("example", name)),
                "benches" => Some(("bench", name)),
                _ => None,
            }
        };
        let target = match declared.or_else(customary) {
            _ if package.library_root() == Some(path) => vec!["--lib".to_owned()],
            Some((kind, name)) => vec![format!("--{kind}"), name.to_owned()],
            None => return None,
        };
        Some(TestUnit::Cargo { manifest: WorkPath::new(&crate::graph::join(&package.folder, "Cargo.toml"))?, target })
    }
}

pub(super) fn stem_of(path: &WorkPath) -> &str {
    path.file_name().rsplit_once('.').map_or(path.file_name(), |(stem, _)| stem)
}

/// Whether the runner shows a test or suite under another title than the one written.
fn has_computed_title(declaration: &Declaration) -> bool {
    let (name, signature) = (&declaration.name, &declaration.signature);
    let runner = signature.split(['(', '`']).next().unwrap_or_default();
    matches!(declaration.kind, Kind::Test | Kind::Suite)
        && (name.contains("${")
            || name.contains('\\')
            || pillion_workspace::pattern!(r#"['"`]\s*\+|\+\s*['"`]"#).is_match(name)
            || runner.ends_with(".each")
            || runner.ends_with(".for")
            || signature[runner.len()..].trim_start_matches(['(', ' ']).starts_with(name.as_str()))
}
