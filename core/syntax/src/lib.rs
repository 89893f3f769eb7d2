//! What a source text declares and uses, from its grammar alone. Nothing here fails or hangs, and only [`pack`]
//! touches a file.

mod extract;
mod facts;
mod language;
mod lines;
mod lists;
mod markdown;
mod outline;
pub mod pack;
mod pattern;
mod query;
mod scan;
mod script;
mod shorthand;
mod tables;
mod tokens;
mod tree;

use extract::Parsed;
pub use extract::implied::implied_values;
pub use extract::seat::{Obstacle, Removal, Seat, Share, strings};
pub use facts::{
    Assignment, Binding, FACTS_VERSION, FileFacts, Import, Name, Names, Relation, RelationKind, TypeRef, Typing, Use,
    UseKind, Value,
};
use language::Reader;
pub use language::{
    Conventions, Family, Formatter, Language, ModuleStyle, NamePatterns, Naming, Refactoring, Rules, TestConventions,
    build_files, fits, is_test_path,
};
pub use lists::List;
pub use outline::{Declaration, Kind, Outline, Span, SyntaxError, Tier, UnknownKind};
pub use pattern::{Pattern, PatternError, Rewrite};
pub use script::Script;
pub use tokens::{Node, Tokens, identifiers};

use crate::language::embedded::Embedded;
use crate::query::Depth;

/// The declarations of a text. The path only chooses the language and says whether this is a test file.
pub fn outline(path: &str, source: &str) -> Outline {
    read(path, source, Depth::Declarations).outline
}

/// The declarations of a text, with everything that the symbol graph needs.
pub fn analyze(path: &str, source: &str) -> FileFacts {
    read(path, source, Depth::Everything)
}

fn read(path: &str, source: &str, depth: Depth) -> FileFacts {
    if let Some(language) = Language::of_file(path, source) {
        return read_as(language, path, source, depth);
    }
    let guessed = pack::load(path).map(|language| read_as(language, path, source, depth));
    match guessed.filter(|facts| !facts.outline.declarations.is_empty()) {
        Some(mut facts) => {
            facts
                .outline
                .cut
                .get_or_insert_with(|| "declarations are guessed from the grammar's node names".to_owned());
            facts
        }
        // Some grammars have no nodes for declarations: in Elixir, `def` is a call.
        None => FileFacts { outline: scan::outline(source), ..FileFacts::default() },
    }
}

fn read_as(language: &Language, path: &str, source: &str, depth: Depth) -> FileFacts {
    let outline = match &language.reader {
        Reader::Grammar(grammar) => match Parsed::for_facts(grammar, source, depth) {
            Ok(parsed) => return parsed.facts(language, is_test_path(path), depth),
            Err(reason) => Outline { cut: Some(reason.to_string()), ..scan::outline(source) },
        },
        Reader::Headings => markdown::outline(source),
        Reader::Embedded(host) => {
            let embedded = Embedded::read(*host, source);
            let facts = embedded.language.map(|language| read_as(language, path, embedded.code.text(), depth));
            return embedded.placed(facts.unwrap_or_default(), source);
        }
    };
    FileFacts { outline, ..FileFacts::default() }
}
