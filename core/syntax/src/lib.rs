//! What a source text declares and uses, from its grammar alone. Nothing here reads a file, fails or hangs.

mod extract;
mod facts;
mod language;
mod lines;
mod markdown;
mod outline;
mod query;
mod scan;
mod tokens;
mod tree;

pub use facts::{
    Assignment, Binding, FACTS_VERSION, FileFacts, Import, Name, Names, Relation, RelationKind, TypeRef, Typing, Use,
    UseKind, Value,
};
pub use language::{Family, Language, TestConventions, is_test_path};
pub use outline::{Declaration, Kind, Outline, Span, SyntaxError, Tier, UnknownKind};
pub use tokens::{Tokens, identifiers};

use extract::{Depth, Parsed};
use language::Reader;

/// The declarations of a text. The path only chooses the language and says whether this is a test file.
pub fn outline(path: &str, source: &str) -> Outline {
    read(path, source, Depth::Declarations).outline
}

/// The declarations of a text, with everything that the symbol graph needs.
pub fn analyze(path: &str, source: &str) -> FileFacts {
    read(path, source, Depth::Everything)
}

fn read(path: &str, source: &str, depth: Depth) -> FileFacts {
    let outline = match Language::of_path(path).map(|language| (language, &language.reader)) {
        Some((language, Reader::Grammar(grammar))) => match Parsed::new(grammar, source, depth) {
            Ok(parsed) => return parsed.facts(language, is_test_path(path), depth),
            Err(reason) => Outline { cut: Some(reason), ..scan::outline(source) },
        },
        Some((_, Reader::Headings)) => markdown::outline(source),
        None => scan::outline(source),
    };
    FileFacts { outline, ..FileFacts::default() }
}
