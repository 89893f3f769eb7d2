//! Reads languages.toml.

use std::sync::LazyLock;

use rustc_hash::FxHashMap as HashMap;
use serde::Deserialize;

use super::{Family, Language};

pub(super) static TABLE: LazyLock<Table> =
    LazyLock::new(|| toml::from_str(include_str!("../../languages.toml")).expect("the built-in table is valid"));

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
pub(super) struct Table {
    build_files: NamePatterns,
    pub language: Vec<Language>,
    names: ByFamily<Rules>,
    selection: ByFamily<Conventions>,
    pub refactoring: HashMap<&'static str, Refactoring>,
    formatter: HashMap<&'static str, Formatter>,
}

#[derive(Default, Deserialize)]
struct ByFamily<T> {
    other: T,
    #[serde(flatten)]
    listed: HashMap<Family, T>,
}

/// In a name, one `*` stands for any text.
#[derive(Debug, Default, Deserialize)]
#[serde(bound = "'de: 'static")]
pub struct NamePatterns(pub Vec<&'static str>);

/// How a family of languages looks a name up.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
pub struct Rules {
    pub modules: ModuleStyle,
    /// A bare name in a method can mean a member.
    pub implicit_this: bool,
    /// Functions of one name in several scopes compete for a call.
    pub overloads: bool,
    /// A value of a known type has only the members that the type and its extensions declare.
    pub closed_types: bool,
    /// A value can hold anything, whatever it is declared as.
    pub dynamic: bool,
    /// A type implements an interface by having its methods.
    pub structural: bool,
    /// A field and a method can share a name, and only the method is called.
    pub separate_fields: bool,
    /// A type gains supertypes in blocks of their own.
    pub impl_blocks: bool,
    /// Methods that run when their type is constructed, besides those of the kind `constructor`.
    pub constructors: NamePatterns,
    /// Types that need no import. Any other name without a declaration may be a type parameter.
    pub builtin_types: NamePatterns,
    /// Types through which the members of their argument are reached.
    pub pointers: NamePatterns,
    /// Methods of library types that give what the type holds.
    pub unwrapping: NamePatterns,
    /// Methods of library types whose result holds the same.
    pub preserving: NamePatterns,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ModuleStyle {
    /// A folder is a package, imported by its path.
    Folders,
    /// A file is a module, imported by its path.
    Files,
    /// A file or folder is a module, imported by dotted names.
    Dotted,
    /// Modules form a tree for each crate.
    Crates,
    /// Files name their package.
    Packages,
    /// Every top-level name counts as visible everywhere.
    #[default]
    Global,
}

/// How a family of languages names its tests, and what its libraries and runners call without naming it.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Conventions {
    pub naming: Naming,
    /// Why a change is listed as not analysed although tests are selected for it.
    pub limit: Option<&'static str>,
    /// Loading a file runs its top-level code, and loads what it imports.
    pub runs_on_load: bool,
    /// An import names a file, not a package of several.
    pub loads_by_file: bool,
    pub imports_are_exports: bool,
    /// Libraries can make objects and call methods that the code never names.
    pub has_reflection: bool,
    /// A type annotation makes no object.
    pub annotations_are_inert: bool,
    /// Any method of a type with a library's supertype may override one, since nothing marks those that do.
    pub overrides_are_unmarked: bool,
    /// Methods that the language or a common library calls.
    pub implicit_methods: NamePatterns,
    /// Top-level declarations that take effect when their file is loaded.
    pub load_hooks: NamePatterns,
    /// The names, without extension, of files that a runner loads before the tests.
    pub setup_files: NamePatterns,
    /// The names of test files, for those in which no test is recognised.
    pub test_files: NamePatterns,
    /// Modules, and names that need no import, with which a test starts a program.
    pub process_modules: NamePatterns,
    pub process_names: NamePatterns,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Naming {
    /// `TestName`.
    Function,
    /// A function, within the modules of its crate.
    ModulePath,
    /// `Class::function`.
    Node,
    /// A title, within the titles of its suites.
    Title,
    /// `package.Class.method`.
    ClassMethod,
    /// Tests are selected a file at a time.
    #[default]
    File,
}

/// What refactorings must know of a language. Most lists are kinds of its grammar's nodes.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Refactoring {
    pub import_statements: NamePatterns,
    /// What stands above a file's imports, besides comments and a string.
    pub preamble: NamePatterns,
    /// Strings can name what is imported, as annotations and format strings do.
    pub names_in_strings: bool,
    /// So can the tags of a doc comment.
    pub names_in_tags: bool,
    /// Expressions that may do more than give a value.
    pub effects: NamePatterns,
    /// Nodes whose `body` runs only when it is called.
    pub functions: NamePatterns,
    pub annotations: NamePatterns,
    pub spreads: NamePatterns,
    pub named_arguments: NamePatterns,
    /// What a call passes to leave an optional parameter out.
    pub omitted: Option<&'static str>,
    /// Code whose value depends on the file that it stands in.
    pub located: NamePatterns,
    /// The standard library's, whose imports stand apart.
    pub standard_modules: NamePatterns,
    /// Declarations that are called without being named.
    pub entry_points: NamePatterns,
    /// Decorators that hand their declaration to nobody.
    pub inert_decorators: NamePatterns,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
pub struct Formatter {
    pub arguments: Vec<&'static str>,
    /// With none, the language's own tool always applies.
    pub declared_by: Vec<FormatterSign>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct FormatterSign {
    /// How the file's name starts.
    pub file: &'static str,
    /// What it holds.
    pub text: &'static str,
}

pub fn build_files() -> &'static [&'static str] {
    &TABLE.build_files.0
}

impl NamePatterns {
    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| fits(pattern, name))
    }
}

/// Whether a name fits a pattern, in which one `*` stands for any text.
pub fn fits(pattern: &str, name: &str) -> bool {
    match pattern.split_once('*') {
        Some((start, end)) => name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end)),
        None => pattern == name,
    }
}

impl<T> ByFamily<T> {
    fn of(&self, family: Option<Family>) -> &T {
        family.and_then(|family| self.listed.get(&family)).unwrap_or(&self.other)
    }
}

impl Rules {
    pub fn of(family: Option<Family>) -> &'static Rules {
        TABLE.names.of(family)
    }
}

impl Conventions {
    pub fn of(family: Option<Family>) -> &'static Conventions {
        TABLE.selection.of(family)
    }
}

impl Formatter {
    pub fn named(name: &str) -> Option<&'static Formatter> {
        TABLE.formatter.get(name)
    }
}

#[test]
fn every_formatter_that_a_language_names_is_described() {
    let named = Language::all().iter().flat_map(|language| &language.formatters);
    assert_eq!(named.filter(|name| Formatter::named(name).is_none()).count(), 0);
}
