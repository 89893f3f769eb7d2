//! The declarations that someone probably meant by a name that has none.

use std::collections::BTreeSet;

use pillion_protocol::suggest;
use pillion_workspace::{Document, Result};
use regex::Regex;

use super::{Name, Query, Symbol, lookup};
use crate::search::Corpus;
use crate::{Analysis, index};

const SHOWN: usize = 3;

/// The same name under another owner or in another file comes first, then names that are spelt alike.
pub fn names(analysis: &Analysis, outside: Option<&Corpus>, query: &Query) -> Result<Vec<String>> {
    let declared = |name: &str| -> Result<Vec<Symbol>> {
        Ok(lookup(analysis, outside, &Query { path: None, name: Name::parse(name), line: None, kind: None })?.symbols)
    };
    let wanted = query.name.last();
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let mut found = declared(wanted)?;
    if found.is_empty() {
        let snapshot = outside.is_none().then(|| index::snapshot(&analysis.host)).flatten();
        let words = if snapshot.is_some() { BTreeSet::new() } else { similar_words(analysis, outside, wanted)? };
        let known =
            snapshot.iter().flat_map(|snapshot| snapshot.declared_names()).chain(words.iter().map(String::as_str));
        for name in suggest::nearest(wanted, known, 2 * SHOWN) {
            found.extend(declared(name)?.into_iter().take(1));
        }
    }
    Ok(found.iter().take(SHOWN).map(Symbol::id).collect())
}

/// Without an index, the words of the text that start or end like `name`: one slip leaves one of the two whole.
fn similar_words(analysis: &Analysis, outside: Option<&Corpus>, name: &str) -> Result<BTreeSet<String>> {
    let name: Vec<char> = name.chars().collect();
    let length = (name.len().saturating_sub(1) / 2).clamp(2, 6).min(name.len());
    let [start, end] =
        [&name[..length], &name[name.len() - length..]].map(|part| regex::escape(&String::from_iter(part)));
    let Ok(pattern) = Regex::new(&format!(r"(?i-u)\b(?:(?u:{start})\w*|\w*(?u:{end}))\b")) else {
        return Ok(BTreeSet::new());
    };
    let words = |document: Document| {
        Some(pattern.find_iter(&document.text).map(|word| word.as_str().to_owned()).collect::<BTreeSet<String>>())
    };
    let corpus = outside.cloned().map_or_else(|| Corpus::workspace(analysis), Ok)?;
    Ok(corpus.search(analysis, &pattern, words)?.matches.into_iter().flatten().collect())
}
