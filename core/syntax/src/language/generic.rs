//! Writes a query for a grammar that has none, from the names that grammars customarily give their nodes.

use std::collections::BTreeSet;

use super::{Grammar, Language, Load, Reader, TestConventions};
use crate::Kind;
use crate::query::Query;

/// A word in a node's name, and what such a node declares. The first that fits wins.
const SUBJECTS: &[(Kind, &[&str])] = &[
    (Kind::Variant, &["variant", "enumerator"]),
    (Kind::Constructor, &["constructor"]),
    (Kind::Method, &["method", "rpc"]),
    (Kind::Function, &["function", "func", "fn", "fun", "procedure", "proc", "subroutine", "sub"]),
    (Kind::Macro, &["macro"]),
    (Kind::Class, &["class", "contract"]),
    (Kind::Struct, &["struct", "record", "union", "message"]),
    (Kind::Interface, &["interface", "protocol", "service"]),
    (Kind::Trait, &["trait", "mixin"]),
    (Kind::Enum, &["enum"]),
    (Kind::Module, &["module", "namespace", "library"]),
    (Kind::Type, &["type", "typedef", "alias"]),
];

/// The last word of a declaring node's name, unless the subject is all of it.
const ENDINGS: &[&str] = &["definition", "declaration", "def", "decl", "item", "statement", "signature", "specifier"];

impl Language {
    /// None when no query can be made for the grammar.
    pub(crate) fn generic(name: &'static str, grammar: tree_sitter::Language) -> Option<Language> {
        let query = Query::new(&grammar, &query_for(&grammar)).ok()?;
        let grammar = Grammar {
            load: Load::Loaded(grammar),
            query_sources: &[],
            query: query.into(),
            blind_spots: &[],
            blind_spot_regexes: Default::default(),
        };
        let tests = TestConventions { by_folder: true, ..TestConventions::default() };
        Some(Language { name, tests, reader: Reader::Grammar(grammar), ..Language::default() })
    }
}

fn query_for(grammar: &tree_sitter::Language) -> String {
    let ids = (0..grammar.node_kind_count() as u16)
        .filter(|&id| grammar.node_kind_is_named(id) && grammar.node_kind_is_visible(id));
    let is_plain = |name: &&str| name.chars().all(crate::lines::is_word_character);
    let nodes: BTreeSet<&str> = ids.filter_map(|id| grammar.node_kind_for_id(id)).filter(is_plain).collect();
    let has_field = |field: &str| grammar.field_id_for_name(field).is_some();
    let optional = |field: &str| if has_field(field) { format!(" {field}: (_)? @{field}") } else { String::new() };
    let rest = optional("parameters") + &optional("body");
    let mut query = String::new();
    for node in &nodes {
        let words: Vec<&str> = node.split('_').collect();
        let is_declaring = words.len() == 1 || words.last().is_some_and(|last| ENDINGS.contains(last));
        let subject = SUBJECTS.iter().find(|(_, subjects)| words.iter().any(|word| subjects.contains(word)));
        if let Some((kind, _)) = subject.filter(|_| is_declaring && !words.contains(&"parameter")) {
            // Protocol Buffers and others have no fields, and name a `message` by its `message_name`.
            if nodes.contains(&*format!("{}_name", words[0])) {
                query += &format!("({node} ({}_name) @name{rest}) @declare.{kind}\n", words[0]);
            }
            if has_field("name") {
                query += &format!("({node} name: (_) @name{rest}) @declare.{kind}\n");
            }
        }
        let mark = match words[..] {
            [.., "comment"] => "comment",
            [.., "string"] | [.., "string", "literal"] => "string",
            [.., "interpolation" | "expansion" | "substitution"] => "code",
            [.., "identifier"] | ["command", "name"] => "identifier",
            _ => continue,
        };
        query += &format!("({node}) @{mark}\n");
    }
    if nodes.contains("parameters") && nodes.contains("identifier") {
        query += "(parameters (identifier) @parameter)\n";
    }
    query
}
