//! The language table.

use super::{BlindSpots, Family, Grammar, Language, Reader, TestConventions, Visibility};
use crate::embedded::Host;

macro_rules! grammar {
    ($grammar:path, $($query:literal),+) => { grammar!($grammar, $($query),+; &[]) };
    ($grammar:path, $($query:literal),+; $blind_spots:expr) => {
        Reader::Grammar(Grammar::new(|| $grammar.into(), &[$(include_str!(concat!("../../queries/", $query, ".scm"))),+], $blind_spots))
    };
}

pub(super) static LANGUAGES: [Language; 21] = [
    Language {
        name: "go",
        aliases: &["golang"],
        extensions: &["go"],
        file_names: &[],
        family: Family::Go,
        servers: &["gopls"],
        formatters: &["gofmt"],
        tests: TestConventions {
            file_stems: &["*_test"],
            by_folder: false,
            name_prefixes: &["Test", "Benchmark", "Fuzz", "Example"],
            decorators: &[],
        },
        lsp_ids: &[],
        visibility: Visibility::Capitalised,
        reader: grammar!(tree_sitter_go::LANGUAGE, "go"),
    },
    Language {
        name: "typescript",
        aliases: &[],
        extensions: &["ts", "mts", "cts"],
        file_names: &[],
        family: Family::JavaScript,
        servers: JAVASCRIPT_SERVERS,
        formatters: &["prettier", "biome"],
        tests: JAVASCRIPT_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Private,
        reader: grammar!(tree_sitter_typescript::LANGUAGE_TYPESCRIPT, "ecmascript", "typescript"),
    },
    Language {
        name: "tsx",
        aliases: &["typescriptreact"],
        extensions: &["tsx"],
        file_names: &[],
        family: Family::JavaScript,
        servers: JAVASCRIPT_SERVERS,
        formatters: &["prettier", "biome"],
        tests: JAVASCRIPT_TESTS,
        lsp_ids: &[("tsx", "typescriptreact")],
        visibility: Visibility::Private,
        reader: grammar!(tree_sitter_typescript::LANGUAGE_TSX, "ecmascript", "typescript", "jsx"),
    },
    Language {
        name: "javascript",
        aliases: &["javascriptreact", "node"],
        extensions: &["js", "jsx", "mjs", "cjs"],
        file_names: &[],
        family: Family::JavaScript,
        servers: JAVASCRIPT_SERVERS,
        formatters: &["prettier", "biome"],
        tests: JAVASCRIPT_TESTS,
        lsp_ids: &[("jsx", "javascriptreact")],
        visibility: Visibility::Private,
        reader: grammar!(tree_sitter_javascript::LANGUAGE, "ecmascript", "javascript", "jsx"),
    },
    Language {
        name: "python",
        aliases: &["python3"],
        extensions: &["py", "pyi", "pyw"],
        file_names: &["SConstruct", "SConscript"],
        family: Family::Python,
        servers: &["pyright", "basedpyright", "ty", "pylsp", "jedi-language-server"],
        formatters: &["black", "ruff"],
        tests: TestConventions {
            file_stems: &["test_*", "*_test", "tests", "conftest"],
            by_folder: true,
            name_prefixes: &["test"],
            decorators: &[],
        },
        lsp_ids: &[],
        visibility: Visibility::UnlessUnderscore,
        reader: grammar!(tree_sitter_python::LANGUAGE, "python"),
    },
    Language {
        name: "rust",
        aliases: &[],
        extensions: &["rs"],
        file_names: &[],
        family: Family::Rust,
        servers: &["rust-analyzer"],
        formatters: &["rustfmt"],
        tests: TestConventions {
            file_stems: &["tests", "*_tests", "*_test"],
            by_folder: true,
            name_prefixes: &[],
            decorators: &["test", "rstest", "test_case", "quickcheck", "proptest", "wasm_bindgen_test"],
        },
        lsp_ids: &[],
        visibility: Visibility::Private,
        reader: grammar!(tree_sitter_rust::LANGUAGE, "rust"),
    },
    Language {
        name: "ruby",
        aliases: &[],
        extensions: &["rb", "rake", "gemspec", "ru"],
        file_names: &["Rakefile", "Gemfile"],
        family: Family::Ruby,
        servers: &["ruby-lsp", "solargraph"],
        formatters: &[],
        tests: TestConventions {
            file_stems: &["*_test", "test_*", "*_spec"],
            by_folder: true,
            name_prefixes: &["test_"],
            decorators: &[],
        },
        lsp_ids: &[],
        visibility: Visibility::Public,
        reader: grammar!(tree_sitter_ruby::LANGUAGE, "ruby"),
    },
    Language {
        name: "java",
        aliases: &[],
        extensions: &["java"],
        file_names: &[],
        family: Family::Jvm,
        servers: &["jdtls"],
        formatters: &[],
        tests: JVM_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Public,
        reader: grammar!(tree_sitter_java::LANGUAGE, "java"),
    },
    Language {
        name: "scala",
        aliases: &[],
        extensions: &["scala", "sc", "sbt"],
        file_names: &[],
        family: Family::Jvm,
        servers: &["metals"],
        formatters: &["scalafmt"],
        tests: JVM_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Public,
        reader: grammar!(tree_sitter_scala::LANGUAGE, "scala"),
    },
    Language {
        name: "kotlin",
        aliases: &[],
        extensions: &["kt", "kts"],
        file_names: &[],
        family: Family::Jvm,
        servers: &["kotlin-language-server"],
        formatters: &[],
        tests: JVM_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Public,
        reader: grammar!(tree_sitter_kotlin_sg::LANGUAGE, "kotlin"; KOTLIN_BLIND_SPOTS),
    },
    Language {
        name: "c",
        aliases: &[],
        extensions: &["c"],
        file_names: &[],
        family: Family::C,
        servers: &["clangd"],
        formatters: &["clang-format"],
        tests: C_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Public,
        reader: grammar!(tree_sitter_c::LANGUAGE, "c"; C_BLIND_SPOTS),
    },
    // A `.h` file can hold either language, and the C++ grammar reads both.
    Language {
        name: "cpp",
        aliases: &["c++"],
        extensions: &["cpp", "cc", "cxx", "h", "hpp", "hh", "hxx", "ipp", "inl", "tcc"],
        file_names: &[],
        family: Family::C,
        servers: &["clangd"],
        formatters: &["clang-format"],
        tests: C_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Public,
        reader: grammar!(tree_sitter_cpp::LANGUAGE, "c", "cpp"; C_BLIND_SPOTS),
    },
    Language {
        name: "csharp",
        aliases: &["c#", "c_sharp", "c-sharp"],
        extensions: &["cs", "csx"],
        file_names: &[],
        family: Family::CSharp,
        servers: &[],
        formatters: &[],
        tests: TestConventions {
            file_stems: &["*Tests", "*Test"],
            by_folder: true,
            name_prefixes: &[],
            decorators: &["Fact", "Theory", "Test", "TestCase", "TestMethod"],
        },
        lsp_ids: &[],
        visibility: Visibility::Private,
        reader: grammar!(tree_sitter_c_sharp::LANGUAGE, "csharp"; CSHARP_BLIND_SPOTS),
    },
    Language {
        name: "php",
        aliases: &[],
        extensions: &["php", "phtml"],
        file_names: &[],
        family: Family::Php,
        servers: &[],
        formatters: &[],
        tests: TestConventions {
            file_stems: &["*Test"],
            by_folder: true,
            name_prefixes: &["test"],
            decorators: &["Test"],
        },
        lsp_ids: &[],
        visibility: Visibility::Public,
        reader: grammar!(tree_sitter_php::LANGUAGE_PHP, "php"),
    },
    Language {
        name: "swift",
        aliases: &[],
        extensions: &["swift"],
        file_names: &[],
        family: Family::Swift,
        servers: &[],
        formatters: &[],
        tests: TestConventions {
            file_stems: &["*Tests", "*Test"],
            by_folder: true,
            name_prefixes: &["test"],
            decorators: &["Test"],
        },
        lsp_ids: &[],
        visibility: Visibility::Public,
        reader: grammar!(tree_sitter_swift::LANGUAGE, "swift"),
    },
    Language {
        name: "markdown",
        aliases: &[],
        extensions: &["md", "markdown"],
        file_names: &[],
        family: Family::Prose,
        servers: &[],
        formatters: &["prettier"],
        tests: NO_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Public,
        reader: Reader::Headings,
    },
    Language {
        name: "vue",
        aliases: &[],
        extensions: &["vue"],
        file_names: &[],
        family: Family::JavaScript,
        servers: &["vue-language-server"],
        formatters: &["prettier"],
        tests: NO_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Private,
        reader: Reader::Embedded(Host::Vue),
    },
    Language {
        name: "svelte",
        aliases: &[],
        extensions: &["svelte"],
        file_names: &[],
        family: Family::JavaScript,
        servers: &["svelte-language-server"],
        formatters: &[],
        tests: NO_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Private,
        reader: Reader::Embedded(Host::Svelte),
    },
    Language {
        name: "astro",
        aliases: &[],
        extensions: &["astro"],
        file_names: &[],
        family: Family::JavaScript,
        servers: &[],
        formatters: &[],
        tests: NO_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Private,
        reader: Reader::Embedded(Host::Astro),
    },
    Language {
        name: "mdx",
        aliases: &[],
        extensions: &["mdx"],
        file_names: &[],
        family: Family::JavaScript,
        servers: &[],
        formatters: &["prettier"],
        tests: NO_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Private,
        reader: Reader::Embedded(Host::Mdx),
    },
    Language {
        name: "jupyter",
        aliases: &["notebook"],
        extensions: &["ipynb"],
        file_names: &[],
        family: Family::Python,
        servers: &[],
        formatters: &[],
        tests: NO_TESTS,
        lsp_ids: &[],
        visibility: Visibility::Private,
        reader: Reader::Embedded(Host::Notebook),
    },
];

/// For each language, the programs that a shebang can name, without a version.
pub(super) const INTERPRETERS: &[(&str, &[&str])] = &[
    ("python", &["python", "pypy", "ipython", "uv", "pipx"]),
    ("javascript", &["node", "nodejs", "zx"]),
    ("typescript", &["deno", "bun", "tsx", "ts-node", "ts-node-esm", "ts-node-script", "vite-node", "jiti"]),
    ("ruby", &["ruby", "jruby"]),
    ("php", &["php"]),
    ("swift", &["swift"]),
    ("rust", &["rust-script", "cargo"]),
];

const NO_TESTS: TestConventions =
    TestConventions { file_stems: &[], by_folder: true, name_prefixes: &[], decorators: &[] };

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

const JAVASCRIPT_SERVERS: &[&str] = &["typescript-language-server", "vtsls", "typescript-7"];

const JAVASCRIPT_TESTS: TestConventions = TestConventions {
    file_stems: &["*.test", "*.spec", "*.test-d", "*_test", "*-test", "test", "test-*"],
    by_folder: true,
    name_prefixes: &[],
    decorators: &[],
};

/// Build tools find JVM tests by source set, so a product class may well be named `AbTest`.
const JVM_TESTS: TestConventions = TestConventions {
    file_stems: &[],
    by_folder: true,
    name_prefixes: &["test"],
    decorators: &["Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory", "Property"],
};

const C_TESTS: TestConventions = TestConventions {
    file_stems: &["*_test", "test_*", "*_unittest", "*-test"],
    by_folder: true,
    name_prefixes: &["test_"],
    decorators: &[],
};
