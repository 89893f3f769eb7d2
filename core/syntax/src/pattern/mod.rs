//! Finds code by its syntax, with ast-grep's patterns: `$A` stands for one node, and `$$$A` for any number.

mod rewrite;

use std::borrow::Cow;

use ast_grep_core::matcher::{PatternBuilder, PatternNode};
use ast_grep_core::tree_sitter::{LanguageExt, StrDoc};
use ast_grep_core::{AstGrep, Node};
pub use rewrite::Rewrite;

use crate::tree::Tree;
use crate::{Language, Span, Tokens};

/// Most grammars take no `$` in a name, and all take this letter.
const METAVARIABLE: char = 'µ';
/// Where a grammar leaves code as bare tokens: the arguments of a Rust macro, and the body of a C one.
const UNPARSED: [&str; 2] = ["token_tree", "preproc_arg"];

type Document = StrDoc<Grammar>;

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("no grammar reads it")]
    NoGrammar,
    #[error("it is not one whole expression, statement or declaration")]
    NotOneNode,
    #[error("`${0}` is not in the pattern")]
    Unbound(String),
    #[error("{0}")]
    NotParsed(String),
}

/// A pattern as one language reads it.
pub struct Pattern {
    grammar: Grammar,
    /// One for each way to read it, since `a.b` may be an expression or a type.
    readings: Vec<ast_grep_core::Pattern>,
}

#[derive(Clone)]
struct Grammar {
    language: &'static Language,
    parser: tree_sitter::Language,
}

impl Pattern {
    pub fn new(language: &'static Language, source: &str) -> Result<Pattern, PatternError> {
        let grammar = Grammar { language, parser: language.grammar().ok_or(PatternError::NoGrammar)?.language() };
        let mut readings = grammar.read(source, |node| ast_grep_core::Pattern::from(node));
        readings.retain(|reading| !matches!(reading.node, PatternNode::MetaVar { .. }));
        if readings.is_empty() { Err(PatternError::NotOneNode) } else { Ok(Pattern { grammar, readings }) }
    }

    /// The longest word that every match holds. Empty if there is none.
    pub fn word(source: &str) -> &str {
        let words = source.split(|it: char| !it.is_alphanumeric() && !"_$".contains(it));
        words.filter(|word| !word.contains('$')).max_by_key(|word| word.len()).unwrap_or_default()
    }

    /// In source order, outer matches first.
    pub fn find(&self, source: &str) -> Result<Vec<Span>, PatternError> {
        let tree = self.grammar.parse(source)?;
        Ok(self.matches(&tree).iter().map(|found| found.range().into()).collect())
    }

    /// Where `word` stands in code that the grammar gives no structure, so that no pattern can match there.
    pub fn blind_spots(path: &str, source: &str, word: &str) -> Vec<Span> {
        let tokens = Tokens::of(path, source);
        let is_blind = |span: &Span| {
            let around = tokens.around(*span);
            around.iter().any(|node| UNPARSED.contains(&node.kind) || node.kind == "ERROR")
        };
        crate::identifiers(path, source, word).into_iter().filter(is_blind).collect()
    }

    fn matches<'t>(&self, tree: &'t AstGrep<Document>) -> Vec<ast_grep_core::NodeMatch<'t, Document>> {
        let root = tree.root();
        let mut found: Vec<_> = self.readings.iter().flat_map(|reading| root.find_all(reading)).collect();
        found.sort_by_key(|found| (found.range().start, std::cmp::Reverse(found.range().end)));
        found.dedup_by_key(|found| found.range());
        found
    }
}

impl Grammar {
    /// What `take` makes of the one node that a snippet is, in each context where it is one.
    fn read<T>(&self, snippet: &str, take: impl Fn(Node<'_, Document>) -> T) -> Vec<T> {
        let snippet = spelled(snippet.trim());
        let reading = |context: &&str| {
            let (before, after) = context.split_once('@')?;
            let tree = AstGrep::try_new(&format!("{before}{snippet}{after}\n"), self.clone()).ok()?;
            let (root, range) = (tree.root(), before.len()..before.len() + snippet.len());
            let is_sound = root.dfs().all(|node| !node.is_error() && !node.is_missing());
            let node = root.dfs().skip(1).filter(|node| is_sound && node.is_named() && node.range() == range).last();
            node.map(&take)
        };
        self.language.pattern_contexts.iter().chain(&["@"]).filter_map(reading).collect()
    }

    fn parse(&self, source: &str) -> Result<AstGrep<Document>, PatternError> {
        // ast-grep has no limits of its own on size, time and depth.
        let flat = Tree::parse(&self.parser, source).map_err(|reason| PatternError::NotParsed(reason.to_string()))?;
        flat.cut.map_or_else(|| AstGrep::try_new(source, self.clone()), Err).map_err(PatternError::NotParsed)
    }
}

/// With [`METAVARIABLE`] for each `$` that starts a metavariable.
fn spelled(snippet: &str) -> String {
    let spell = |(at, character): (usize, char)| {
        let rest = snippet[at..].trim_start_matches('$');
        let signs = snippet[..snippet.len() - rest.len()].chars().rev().take_while(|it| *it == '$').count();
        let is_named = rest.starts_with(|it: char| it.is_ascii_uppercase() || it == '_');
        if character == '$' && (is_named || signs == 3) { METAVARIABLE } else { character }
    };
    snippet.char_indices().map(spell).collect()
}

impl ast_grep_core::Language for Grammar {
    fn pre_process_pattern<'q>(&self, query: &'q str) -> Cow<'q, str> {
        spelled(query).into()
    }

    fn expando_char(&self) -> char {
        METAVARIABLE
    }

    fn kind_to_id(&self, kind: &str) -> u16 {
        self.parser.id_for_node_kind(kind, true)
    }

    fn field_to_id(&self, field: &str) -> Option<u16> {
        self.parser.field_id_for_name(field).map(u16::from)
    }

    fn build_pattern(&self, builder: &PatternBuilder) -> Result<ast_grep_core::Pattern, ast_grep_core::PatternError> {
        builder.build(|source| StrDoc::try_new(source, self.clone()))
    }
}

impl LanguageExt for Grammar {
    fn get_ts_language(&self) -> tree_sitter::Language {
        self.parser.clone()
    }
}
