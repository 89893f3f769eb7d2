//! The grammars that are compiled in, each with its queries.

use super::{BlindSpots, Grammar};

macro_rules! grammar {
    ($grammar:path, $($query:literal),+) => { grammar!($grammar, $($query),+; &[]) };
    ($grammar:path, $($query:literal),+; $blind_spots:expr) => {
        Grammar::new(|| $grammar.into(), &[$(include_str!(concat!("../../queries/", $query, ".scm"))),+], $blind_spots)
    };
}

pub(super) fn named(name: &str) -> Option<Grammar> {
    Some(match name {
        "go" => grammar!(tree_sitter_go::LANGUAGE, "go"),
        "typescript" => grammar!(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, "ecmascript", "typescript"),
        "tsx" => grammar!(tree_sitter_typescript::LANGUAGE_TSX, "ecmascript", "typescript", "jsx"),
        "javascript" => grammar!(tree_sitter_javascript::LANGUAGE, "ecmascript", "javascript", "jsx"),
        "python" => grammar!(tree_sitter_python::LANGUAGE, "python"),
        "rust" => grammar!(tree_sitter_rust::LANGUAGE, "rust"; RUST_BLIND_SPOTS),
        "ruby" => grammar!(tree_sitter_ruby::LANGUAGE, "ruby"),
        "java" => grammar!(tree_sitter_java::LANGUAGE, "java"),
        "scala" => grammar!(tree_sitter_scala::LANGUAGE, "scala"),
        "kotlin" => grammar!(tree_sitter_kotlin_sg::LANGUAGE, "kotlin"; KOTLIN_BLIND_SPOTS),
        "c" => grammar!(tree_sitter_c::LANGUAGE, "c"; C_BLIND_SPOTS),
        "cpp" => grammar!(tree_sitter_cpp::LANGUAGE, "c", "cpp"; C_BLIND_SPOTS),
        "csharp" => grammar!(tree_sitter_c_sharp::LANGUAGE, "csharp"; CSHARP_BLIND_SPOTS),
        "php" => grammar!(tree_sitter_php::LANGUAGE_PHP, "php"),
        "swift" => grammar!(tree_sitter_swift::LANGUAGE, "swift"),
        _ => return None,
    })
}

/// The standard library is written with const traits, which are not stable yet.
const RUST_BLIND_SPOTS: &[BlindSpots] = &[
    BlindSpots { pattern: r"(?-u)\b(const) (?:unsafe )?(?:trait|impl)\b|(\[const\]|~const)", are_silent: false },
    BlindSpots { pattern: r"impl(?:<[^{;]*?>)?\s+(const) ", are_silent: false },
];

const KOTLIN_BLIND_SPOTS: &[BlindSpots] = &[
    // In `@Composable () -> Unit`, the grammar takes the parameter list for the annotation's arguments.
    BlindSpots { pattern: r"(@(?-u:\w)+)[ \t]+\(", are_silent: false },
    // It can take `actual open class Name {…}` for a chain of infix calls.
    BlindSpots { pattern: r"[a-z] (open(?: external)?) class ", are_silent: true },
];

/// The grammar reads only one branch of a conditional.
const CSHARP_BLIND_SPOTS: &[BlindSpots] = &[BlindSpots { pattern: CONDITIONAL, are_silent: true }];

const C_BLIND_SPOTS: &[BlindSpots] = &[
    // `class EXPORT Name {`, `int count GUARDED_BY(mutex);` and `EXPORT int name(`.
    BlindSpots { pattern: r"(?-u)\b(?:class|struct) +([A-Z]+_[A-Z0-9_]*) +\w+\s*(?:final\b|[:{<])", are_silent: true },
    BlindSpots { pattern: r"[\w)]\s+([A-Z]+_[A-Z0-9_]+(?:\([^()]*\))?)\s*[;{]", are_silent: false },
    BlindSpots { pattern: r"(?m-u)^(?:static |extern )([A-Z_]+_[A-Z0-9_]+)\s+\w+[\s*&]+\w", are_silent: false },
    BlindSpots { pattern: r"(?m-u)^([A-Z_]+_[A-Z0-9_]+)\s+\w+[\s*&]+\w", are_silent: false },
    // A macro that opens or closes a namespace passes for the type of what follows it.
    BlindSpots { pattern: r"(?mR)^([A-Z_]*(?:BEGIN|END)_[A-Z_]+|[A-Z_]+_(?:BEGIN|END))$", are_silent: true },
    // A conditional can split a statement.
    BlindSpots { pattern: CONDITIONAL, are_silent: false },
];

const CONDITIONAL: &str = r"(?m)^[ \t]*(#[ \t]*(?:if|el|endif)(?:.*\\\r?\n)*.*)";
