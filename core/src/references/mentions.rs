//! Finds the source files that hold a word, in the text that the agent sees.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use pillion_syntax::{Family, Language};
use rayon::prelude::*;
use regex::RegexBuilder;

use crate::{Call, Document, WorkPath};

/// The workspace's source files in the wanted families, never-saved ones too, in order.
pub fn files_of(call: &Call, is_wanted: impl Fn(Family) -> bool) -> Vec<WorkPath> {
    let on_disk = call.workspace.files.all().into_iter().map(|(path, _)| path);
    let is_source =
        |path: &WorkPath| Language::of_path(path.as_str()).is_some_and(|language| is_wanted(language.family));
    let files: BTreeSet<WorkPath> = on_disk.chain(call.workspace.buffers.paths()).filter(is_source).collect();
    files.into_iter().collect()
}

/// Those of `files` that hold any of `names` as a whole word.
pub fn search(call: &Call, files: &[WorkPath], names: &BTreeSet<String>) -> Vec<Document> {
    // The longest first, or `Find` would hide `FindAll`.
    let mut choices: Vec<String> = names.iter().map(|name| regex::escape(name)).collect();
    choices.sort_by_key(|choice| Reverse(choice.len()));
    let pattern = RegexBuilder::new(&choices.join("|")).size_limit(usize::MAX).build();
    let Some(pattern) = pattern.ok().filter(|_| !names.is_empty()) else { return Vec::new() };
    let has_word = |document: &Document| {
        pattern.find_iter(&document.text).any(|found| {
            !document.text[..found.start()].ends_with(is_word_character)
                && !document.text[found.end()..].starts_with(is_word_character)
        })
    };
    files.par_iter().filter_map(|path| call.workspace.try_read(path).ok()).filter(has_word).collect()
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty())
}

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}
