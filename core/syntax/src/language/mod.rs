//! What Pillion knows about a language, and which language a file is in.

pub(crate) mod embedded;
#[cfg(feature = "language-pack")]
mod generic;
mod grammars;
mod table;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use regex::Regex;
use serde::{Deserialize, Deserializer};
pub use table::{Conventions, Formatter, ModuleStyle, NamePatterns, Naming, Refactoring, Rules, build_files, fits};

use crate::language::embedded::{Embedded, Host};
use crate::query::Query;

/// One `[[language]]` of languages.toml.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Language {
    pub name: &'static str,
    pub aliases: Vec<&'static str>,
    /// Without the dot.
    pub extensions: Vec<&'static str>,
    pub file_names: Vec<&'static str>,
    /// The programs that a shebang can name, without a version.
    interpreters: Vec<&'static str>,
    pub family: Family,
    /// Language servers, in order of preference.
    pub servers: Vec<&'static str>,
    /// Formatters, in order of preference.
    pub formatters: Vec<&'static str>,
    pub tests: TestConventions,
    /// Its table under `refactoring`.
    refactoring: Option<&'static str>,
    /// Texts with an `@`, in whose place a pattern is read as the code that it is meant for. The file itself comes last.
    pub(crate) pattern_contexts: Vec<&'static str>,
    /// Extensions whose LSP `languageId` is not the language's name.
    lsp_ids: BTreeMap<&'static str, &'static str>,
    pub(crate) visibility: Visibility,
    pub(crate) reader: Reader,
}

/// Languages of one family can refer to each other's declarations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Go,
    JavaScript,
    Python,
    Rust,
    Ruby,
    Jvm,
    C,
    CSharp,
    Php,
    Swift,
    #[default]
    Prose,
}

/// How a language's test runners recognise tests.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case", bound = "'de: 'static")]
pub struct TestConventions {
    /// Patterns, with one `*`, for the name of a test file without its extension.
    pub file_stems: NamePatterns,
    /// Whether every file under a folder such as `tests` is test code.
    pub by_folder: bool,
    /// How the name of a test function in a test file starts.
    pub name_prefixes: Vec<&'static str>,
    /// The last name of a decorator that makes a function a test.
    pub decorators: Vec<&'static str>,
}

impl Language {
    pub fn all() -> &'static [Language] {
        &table::TABLE.language
    }

    /// The language of a file's code. For a notebook that is its kernel's, though no server of that language reads it.
    pub fn of(path: &str, text: &str) -> Option<&'static Language> {
        let language = Self::of_file(path, text)?;
        if language.host() == Some(Host::Notebook) { embedded::kernel(text) } else { Some(language) }
    }

    /// The language of a file as a whole: by its name, or where that has no extension by its shebang.
    pub fn of_file(path: &str, text: &str) -> Option<&'static Language> {
        Self::of_path(path).or_else(|| Self::may_be_script(path).then(|| Self::of_shebang(text))?)
    }

    /// Whether only its text can tell the language of this file.
    pub fn may_be_script(path: &str) -> bool {
        !file_name(path).trim_start_matches('.').contains('.') && Self::of_path(path).is_none()
    }

    /// A path under which a piece of this file's code is read on its own: `_.ts` for a component in TypeScript.
    pub fn path_for_code(path: &str, text: &str) -> String {
        let language = match Self::of_file(path, text).map(|language| (language, language.host())) {
            Some((_, Some(host))) => Embedded::read(host, text).language,
            Some((language, None)) if Self::may_be_script(path) => Some(language),
            _ => None,
        };
        language.map_or_else(|| path.to_owned(), |language| format!("_.{}", language.extensions[0]))
    }

    /// None for a language whose imports and signatures Pillion cannot write.
    pub fn refactoring(&self) -> Option<&'static Refactoring> {
        table::TABLE.refactoring.get(self.refactoring?)
    }

    /// Whether its files are of another kind and hold code, as components and notebooks do.
    pub fn embeds_code(&self) -> bool {
        self.host().is_some()
    }

    /// Whether its files have a template that uses their code.
    pub fn has_templates(&self) -> bool {
        self.host().is_some_and(|host| host != Host::Notebook)
    }

    /// By file name or extension. Either kind of slash separates folders.
    pub fn of_path(path: &str) -> Option<&'static Language> {
        let name = file_name(path);
        let by_name = Self::all().iter().find(|language| language.file_names.contains(&name));
        by_name.or_else(|| Self::with_extension(name.rsplit_once('.')?.1))
    }

    /// By name, alias or extension, in any case.
    pub fn named(name: &str) -> Option<&'static Language> {
        let name = name.trim().to_ascii_lowercase();
        let by_name = Self::all().iter().find(|language| language.name == name || language.aliases.contains(&&*name));
        by_name.or_else(|| Self::with_extension(&name))
    }

    /// The `languageId` with which to open this path in a language server.
    pub fn lsp_id(&self, path: &str) -> &'static str {
        let extension = path.rsplit('.').next().unwrap_or_default();
        self.lsp_ids.get(extension).unwrap_or(&self.name)
    }

    pub(crate) fn host(&self) -> Option<Host> {
        if let Reader::Embedded(host) = self.reader { Some(host) } else { None }
    }

    pub(crate) fn grammar(&self) -> Option<&Grammar> {
        if let Reader::Grammar(grammar) = &self.reader { Some(grammar) } else { None }
    }

    /// The interpreter can follow `env` and its options, or a program such as `npx` that finds it.
    fn of_shebang(text: &str) -> Option<&'static Language> {
        let line = text.trim_start_matches('\u{feff}').strip_prefix("#!")?.lines().next()?;
        line.split_whitespace().filter(|word| !word.contains('=')).find_map(|word| {
            let program = file_name(word).trim_start_matches("-S").trim_matches(['"', '\'']);
            let program = program.split(|it: char| it.is_ascii_digit() || it == '@').next()?;
            Self::all().iter().find(|language| language.interpreters.contains(&program))
        })
    }

    fn with_extension(extension: &str) -> Option<&'static Language> {
        Self::all()
            .iter()
            .find(|language| language.extensions.iter().any(|known| known.eq_ignore_ascii_case(extension)))
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Language {}

impl fmt::Debug for Language {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name)
    }
}

/// Whether a path, relative to its workspace, holds tests or their support code.
pub fn is_test_path(path: &str) -> bool {
    let tests = Language::of_path(path).map(|language| &language.tests);
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    if tests.is_some_and(|tests| tests.file_stems.has(stem)) {
        return true;
    }
    let by_folder = tests.is_none_or(|tests| tests.by_folder);
    let mut previous = "";
    for folder in path[..path.len() - name.len()].split(['/', '\\']) {
        // Below `src/main`, a folder named `test` is a package of the product.
        if previous == "src" && folder == "main" {
            return false;
        }
        let is_source_set = previous == "src" && is_test_source_set(folder);
        if folder == "testdata" || by_folder && (is_source_set || is_test_folder(folder)) {
            return true;
        }
        previous = folder;
    }
    false
}

/// Which declarations other files can see, where the query marks them neither `@public` nor `@private`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Visibility {
    #[default]
    Public,
    Private,
    Capitalised,
    UnlessUnderscore,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reader {
    Grammar(Grammar),
    #[default]
    Headings,
    Embedded(Host),
}

/// A grammar with its query, which is compiled when first needed.
pub(crate) struct Grammar {
    load: Load,
    query_sources: &'static [&'static str],
    query: OnceLock<Query>,
    blind_spots: &'static [BlindSpots],
    blind_spot_regexes: OnceLock<Vec<Regex>>,
}

enum Load {
    Linked(fn() -> tree_sitter::Language),
    #[cfg(feature = "language-pack")]
    Loaded(tree_sitter::Language),
}

/// Valid code that declares nothing and that a grammar cannot parse.
struct BlindSpots {
    /// Each group of this regular expression is such a spot.
    pattern: &'static str,
    /// The grammar misreads the code there without reporting an error.
    are_silent: bool,
}

impl<'de> Deserialize<'de> for Grammar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Grammar, D::Error> {
        grammars::named(&String::deserialize(deserializer)?).ok_or_else(|| serde::de::Error::custom("no such grammar"))
    }
}

impl Grammar {
    const fn new(
        load: fn() -> tree_sitter::Language,
        query_sources: &'static [&'static str],
        blind_spots: &'static [BlindSpots],
    ) -> Self {
        Grammar {
            load: Load::Linked(load),
            query_sources,
            query: OnceLock::new(),
            blind_spots,
            blind_spot_regexes: OnceLock::new(),
        }
    }

    /// The text with spaces over the grammar's blind spots, if they can be in the way. No offset moves.
    pub(crate) fn without_blind_spots(&self, source: &str, has_errors: bool) -> Option<String> {
        let applies = |spots: &BlindSpots| has_errors || spots.are_silent;
        self.blind_spots.iter().find(|spots| applies(spots))?;
        let compile = |spots: &BlindSpots| Regex::new(spots.pattern).expect("a built-in pattern is valid");
        let regexes = self.blind_spot_regexes.get_or_init(|| self.blind_spots.iter().map(compile).collect());
        let mut masked = source.as_bytes().to_vec();
        for (regex, _) in regexes.iter().zip(self.blind_spots).filter(|(_, spots)| applies(spots)) {
            for spot in regex.captures_iter(source).filter_map(|found| found.iter().skip(1).flatten().next()) {
                masked[spot.range()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
            }
        }
        String::from_utf8(masked).ok().filter(|masked| masked != source)
    }

    pub(crate) fn language(&self) -> tree_sitter::Language {
        match &self.load {
            Load::Linked(load) => load(),
            #[cfg(feature = "language-pack")]
            Load::Loaded(language) => language.clone(),
        }
    }

    pub(crate) fn query(&self) -> &Query {
        self.query.get_or_init(|| {
            Query::new(&self.language(), &self.query_sources.concat())
                .unwrap_or_else(|error| panic!("a built-in query is invalid: {error}"))
        })
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn is_test_folder(folder: &str) -> bool {
    matches!(folder, "test" | "tests" | "Tests" | "__tests__" | "spec") || folder.ends_with(".Tests")
}

/// Gradle's `testDebug`, `androidTest`, `commonTest`.
fn is_test_source_set(folder: &str) -> bool {
    folder.contains("Test") || folder.strip_prefix("test").is_some_and(|rest| rest.starts_with(char::is_uppercase))
}
