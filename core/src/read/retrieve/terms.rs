//! The words of a task, and where they occur in code: at the start of a word, or of a part of an identifier.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use pillion_workspace::{Error, Result};
use regex::Regex;

const MAX_TERMS: usize = 48;

/// Words that say nothing of where a task lies.
const STOP_WORDS: &str = "a about add added adds after all allow also an and any are as at be because been before but by \
    can closes could did do does doesn don for fix fixed fixes from had has have how i if in instead into is isn it its \
    just make more no not now of off on only or our signed should so some such than that the their them then there these \
    they this to too up us use used uses using via was we were what when where which while who why will with would you";

/// Longest first. What is left must be at least four letters.
const SUFFIXES: &[&str] =
    &["ations", "ation", "ions", "ings", "ion", "ing", "ies", "ied", "ers", "ed", "er", "es", "ly", "s", "e", "y"];

pub struct Terms {
    terms: Vec<Term>,
    /// Words that are spelt like code, such as `get_netrc_auth`, `RunE` or anything in backticks.
    pub identifiers: BTreeSet<String>,
    pub pattern: Regex,
}

pub struct Term {
    stem: String,
    /// Words of the first line count most: that is a title.
    pub weight: f32,
}

impl Terms {
    pub fn of(query: &str) -> Result<Terms> {
        let (mut terms, mut identifiers) = (Vec::<Term>::new(), BTreeSet::new());
        let mut add = |stem: String, weight: f32| match terms.iter().position(|term| term.stem == stem) {
            Some(index) => terms[index].weight += weight / 4.0,
            None if terms.len() < MAX_TERMS => terms.push(Term { stem, weight }),
            None => {}
        };
        for (number, line) in query.trim().lines().enumerate() {
            let weight = if number == 0 { 1.0 } else { 0.4 };
            for (piece, text) in line.split('`').enumerate() {
                for word in text.split(|character: char| !character.is_alphanumeric() && character != '_') {
                    let parts = parts(word);
                    if parts.len() > 1 || (piece % 2 == 1 && !word.is_empty()) {
                        identifiers.insert(word.to_owned());
                    }
                    if parts.len() > 1 && word.len() <= 64 {
                        add(word.to_lowercase(), weight);
                    }
                    parts.iter().filter_map(|part| stem(part)).for_each(|stem| add(stem, weight));
                }
            }
        }
        if terms.is_empty() {
            return Err(Error::usage(
                "the query has no word to search for. Describe the task, or name what it touches.",
            ));
        }
        terms.sort_by_key(|term| Reverse(term.stem.len()));
        let stems: Vec<&str> = terms.iter().map(|term| term.stem.as_str()).collect();
        let pattern = Regex::new(&format!("(?i){}", stems.join("|")));
        let pattern = pattern.map_err(|_| Error::limit("the query's words are too long. Shorten them."))?;
        Ok(Terms { terms, identifiers, pattern })
    }

    pub fn all(&self) -> &[Term] {
        &self.terms
    }

    /// The offset and the term of each occurrence, in order.
    pub fn occurrences(&self, text: &str) -> Vec<(usize, usize)> {
        let (bytes, mut found, mut from) = (text.as_bytes(), Vec::new(), 0);
        while let Some(start) = self.pattern.find_at(text, from).map(|found| found.start()) {
            from = text.ceil_char_boundary(start + 1);
            if is_boundary(bytes, start) {
                let is_here = |term: &Term| {
                    let end = start + term.stem.len();
                    let is_same = |here: &str| here.chars().flat_map(char::to_lowercase).eq(term.stem.chars());
                    text.get(start..end).is_some_and(is_same) && (term.stem.len() > 3 || ends_word(bytes, end))
                };
                found.extend(
                    (0..self.terms.len()).filter(|index| is_here(&self.terms[*index])).map(|index| (start, index)),
                );
            }
            if from >= text.len() {
                break;
            }
        }
        found
    }

    /// How often each term occurs.
    pub fn counts(&self, occurrences: &[(usize, usize)]) -> Vec<u32> {
        let mut counts = vec![0; self.terms.len()];
        occurrences.iter().for_each(|(_, term)| counts[*term] += 1);
        counts
    }
}

/// `parseHTTPHeader` and `parse_http_header` have the same three.
fn parts(word: &str) -> Vec<&str> {
    let bytes = word.as_bytes();
    let mut starts: Vec<usize> =
        (0..bytes.len()).filter(|at| word.is_char_boundary(*at) && is_boundary(bytes, *at)).collect();
    starts.push(bytes.len());
    starts.windows(2).map(|pair| word[pair[0]..pair[1]].trim_matches('_')).filter(|part| !part.is_empty()).collect()
}

fn stem(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    let is_noise = word.len() < 2 || word.len() > 64 || word.starts_with(|first: char| first.is_ascii_digit());
    if is_noise || STOP_WORDS.split(' ').any(|stop| stop == word) {
        return None;
    }
    let stem = SUFFIXES.iter().find_map(|suffix| word.strip_suffix(suffix).filter(|stem| stem.len() >= 4));
    Some(stem.unwrap_or(&word).to_owned())
}

fn is_boundary(bytes: &[u8], at: usize) -> bool {
    let (Some(before), Some(here)) = (at.checked_sub(1).map(|at| bytes[at]), bytes.get(at)) else { return true };
    let ends_acronym = || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase);
    (before.is_ascii() && !before.is_ascii_alphanumeric())
        || (here.is_ascii_uppercase() && (!before.is_ascii_uppercase() || ends_acronym()))
}

fn ends_word(bytes: &[u8], end: usize) -> bool {
    let end = end + usize::from(bytes.get(end) == Some(&b's'));
    bytes.get(end).is_none_or(|next| !next.is_ascii_alphabetic()) || is_boundary(bytes, end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_matches_its_forms_inside_identifiers_but_not_inside_other_words() {
        let terms = Terms::of("Fix the retries of a URL").unwrap();
        let text = "maxRetry retrying curl parseURLs unretried urlencode";
        let found: Vec<usize> = terms.occurrences(text).into_iter().map(|(offset, _)| offset).collect();
        assert_eq!(found, [3, 9, 28]);
        assert_eq!(parts("parseHTTPHeader_v2"), ["parse", "HTTP", "Header", "v2"]);
    }
}
