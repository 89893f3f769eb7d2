//! How each family of languages looks a name up.

use pillion_syntax::Family;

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
    pub constructors: &'static [&'static str],
    /// Types that need no import. Any other name without a declaration may be a type parameter.
    pub builtin_types: &'static str,
    /// Types through which the members of their argument are reached.
    pub pointers: &'static str,
    /// Methods of library types that give what the type holds.
    pub unwrapping: &'static str,
    /// Methods of library types whose result holds the same.
    pub preserving: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    Global,
}

impl Rules {
    pub fn of(family: Option<Family>) -> &'static Rules {
        match family {
            Some(Family::Go) => &GO,
            Some(Family::JavaScript) => &JAVASCRIPT,
            Some(Family::Python) => &PYTHON,
            Some(Family::Rust) => &RUST,
            Some(Family::Jvm) => &JVM,
            Some(Family::Ruby) => &RUBY,
            Some(Family::Php) => &PHP,
            Some(Family::Swift) => &SWIFT,
            Some(Family::C | Family::CSharp | Family::Prose) | None => &GLOBAL,
        }
    }
}

/// Whether a list of words, separated by white space, holds this one.
pub fn lists(words: &str, word: &str) -> bool {
    words.contains(word) && words.split_ascii_whitespace().any(|listed| listed == word)
}

const GLOBAL: Rules = Rules {
    modules: ModuleStyle::Global,
    implicit_this: true,
    overloads: false,
    closed_types: false,
    dynamic: false,
    structural: false,
    separate_fields: false,
    impl_blocks: false,
    constructors: &[],
    builtin_types: "String List Dictionary Array",
    pointers: "unique_ptr shared_ptr Task",
    unwrapping: "",
    preserving: "",
};

const RUBY: Rules = Rules { dynamic: true, constructors: &["initialize"], ..GLOBAL };
const PHP: Rules = Rules { implicit_this: false, dynamic: true, constructors: &["__construct"], ..GLOBAL };
const SWIFT: Rules = Rules { impl_blocks: true, overloads: true, ..GLOBAL };

const GO: Rules = Rules {
    modules: ModuleStyle::Folders,
    implicit_this: false,
    closed_types: true,
    structural: true,
    builtin_types: "bool byte rune string error int int8 int16 int32 int64 uint uint8 uint16 uint32 uint64 uintptr \
        float32 float64 complex64 complex128",
    pointers: "",
    ..GLOBAL
};

const JAVASCRIPT: Rules = Rules {
    modules: ModuleStyle::Files,
    implicit_this: false,
    dynamic: true,
    structural: true,
    builtin_types: "Array ReadonlyArray Map Set WeakMap WeakSet Promise Date RegExp Object JSON Math Number String \
        Symbol Reflect console Readonly Partial Required NonNullable URL URLSearchParams Uint8Array",
    pointers: "Promise Readonly Partial Required NonNullable",
    ..GLOBAL
};

const PYTHON: Rules = Rules {
    modules: ModuleStyle::Dotted,
    implicit_this: false,
    dynamic: true,
    constructors: &["__init__", "__new__", "__post_init__"],
    builtin_types: "str bytes bytearray int float bool list dict set frozenset tuple type",
    pointers: "Optional Union Type type Final ClassVar Annotated Awaitable Any",
    ..GLOBAL
};

const RUST: Rules = Rules {
    modules: ModuleStyle::Crates,
    implicit_this: false,
    closed_types: true,
    separate_fields: true,
    impl_blocks: true,
    builtin_types: "Vec String Option Result Box Some None Ok Err Default Send Sync",
    pointers: "Box Arc Rc Cow Pin",
    unwrapping: "unwrap expect unwrap_or unwrap_or_default unwrap_or_else borrow borrow_mut",
    preserving: "as_ref as_mut as_deref clone cloned iter iter_mut into_iter take lock ok last first get get_mut pop",
    ..GLOBAL
};

const JVM: Rules = Rules {
    modules: ModuleStyle::Packages,
    overloads: true,
    builtin_types: "String Int Long Double Float Boolean Char Integer StringBuilder System Math List MutableList Set \
        MutableSet Map MutableMap Array Sequence Collection Iterable Unit",
    pointers: "",
    unwrapping: "first last single firstOrNull orElseThrow",
    preserving: "filter sorted sortedBy toList toSet stream",
    ..GLOBAL
};
