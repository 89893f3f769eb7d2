//! Finds the text that an edit names, or says how the closest text differs.

use std::collections::HashSet;
use std::ops::Range;

use pillion_workspace::text::endings::Plain;
use pillion_workspace::text::with_line_ending;
use pillion_workspace::words::clip;
use pillion_workspace::{Error, Result, Text, WorkPath};

use super::preview::numbered;

const MAX_PLACES_SHOWN: usize = 8;
const MAX_LINES_SHOWN: usize = 12;

/// How many starting lines get the costlier comparison of the whole anchor.
const CANDIDATES: usize = 30;
const LEAST_LIKENESS: f64 = 0.4;

pub struct Anchor<'a> {
    /// The argument that gave it.
    pub name: &'static str,
    pub text: &'a str,
}

impl Anchor<'_> {
    /// Its one place. `advice` says what else to do when it has several.
    pub fn find_one(&self, path: &WorkPath, text: &Text, advice: &str) -> Result<Range<usize>> {
        let mut places = self.find_all(path, text)?;
        // Two occurrences may overlap, as `aa` does in `aaa`.
        let skipped = if text[places[0].start..].starts_with("\r\n") { 2 } else { 1 };
        let second_start = text.ceil_char_boundary(places[0].start + skipped);
        if places.len() == 1 {
            let later = self.places(&text[second_start..]).into_iter().next();
            places.extend(later.map(|later| second_start + later.start..second_start + later.end));
        }
        if let [place] = places.as_slice() {
            return Ok(place.clone());
        }
        let mut lines: Vec<usize> = places.iter().map(|place| text.line_of(place.start)).collect();
        lines.dedup();
        let shown = lines.iter().take(MAX_PLACES_SHOWN).map(|line| format!("\n{}", numbered(text, *line)));
        Err(Error::ambiguous(format!(
            "`{}` occurs {} times in {path}. Add the text around one{advice}.{}",
            self.name,
            places.len(),
            shown.collect::<String>()
        )))
    }

    /// Never empty.
    pub fn find_all(&self, path: &WorkPath, text: &Text) -> Result<Vec<Range<usize>>> {
        if self.text.is_empty() {
            return Err(Error::usage(format!("`{}` is empty. To add text, use `insert`.", self.name)));
        }
        let places = self.places(text);
        if places.is_empty() { Err(self.miss(path, text)) } else { Ok(places) }
    }

    fn places(&self, text: &str) -> Vec<Range<usize>> {
        let (plain, wanted) = (Plain::of(text), with_line_ending(self.text, "\n"));
        plain.text.match_indices(wanted.as_ref()).map(|(at, _)| plain.original_range(at..at + wanted.len())).collect()
    }

    fn miss(&self, path: &WorkPath, text: &Text) -> Error {
        let (name, wanted) = (self.name, self.text.trim_matches(['\r', '\n']).lines().collect::<Vec<_>>());
        let Some(first) = closest(text, &wanted) else {
            return Error::not_found(format!(
                "`{name}` is not in {path}, nor is anything like it. Read the file again."
            ));
        };
        // The anchor may start and end inside a line.
        let fits = |index: usize, line: &str| match (index == 0, index + 1 == wanted.len()) {
            (true, true) => line.contains(wanted[index]),
            (true, false) => line.ends_with(wanted[index]),
            (false, true) => line.starts_with(wanted[index]),
            (false, false) => line == wanted[index],
        };
        let differing = (0..wanted.len()).find(|index| !fits(*index, text.line(first + index)));
        let last = (first + wanted.len() - 1).min(text.line_count());
        let from = (first + differing.unwrap_or(0)).saturating_sub(MAX_LINES_SHOWN / 2).max(first);
        let shown: String =
            (from..=last).take(MAX_LINES_SHOWN).map(|line| format!("\n{}", numbered(text, line))).collect();
        let difference = match differing {
            Some(index) => describe(first + index, text.line(first + index), wanted[index]),
            None => "Only the newlines at its start or end differ.".to_owned(),
        };
        Error::not_found(format!("`{name}` is not in {path}. The closest text is:{shown}\n{difference}"))
    }
}

/// The line at which the text most like `wanted` starts.
fn closest(text: &Text, wanted: &[&str]) -> Option<usize> {
    let (key_index, key) = wanted.iter().enumerate().max_by_key(|(_, line)| line.trim().len())?;
    let key = pairs(key);
    let starts = 1..=text.line_count().checked_sub(key_index)?;
    let mut candidates: Vec<(f64, usize)> =
        starts.map(|start| (likeness(&key, text.line(start + key_index)), start)).collect();
    candidates.sort_by(|one, other| other.0.total_cmp(&one.0));
    let wanted: Vec<_> =
        wanted.iter().map(|line| pairs(line)).enumerate().filter(|(_, line)| !line.is_empty()).collect();
    let scored = candidates.into_iter().take(CANDIDATES).rev().map(|(key_score, start)| {
        let total: f64 = wanted.iter().map(|(index, line)| likeness(line, text.line(start + index))).sum();
        ((total / wanted.len().max(1) as f64).midpoint(key_score), start)
    });
    scored
        .filter(|(score, _)| *score >= LEAST_LIKENESS)
        .max_by(|one, other| one.0.total_cmp(&other.0))
        .map(|best| best.1)
}

/// From 0 to 1: mostly how much of the wanted text the line has, and a little how much else it has.
fn likeness(wanted: &HashSet<[u8; 2]>, line: &str) -> f64 {
    let found = pairs(line);
    let shared = wanted.intersection(&found).count() as f64;
    0.8 * shared / wanted.len().max(1) as f64 + 0.2 * shared / found.len().max(1) as f64
}

/// The neighbouring bytes of a line, without its white space.
fn pairs(line: &str) -> HashSet<[u8; 2]> {
    let visible = line.bytes().filter(|byte| !byte.is_ascii_whitespace()).take(1000);
    visible.clone().zip(visible.skip(1)).map(Into::into).collect()
}

fn describe(number: usize, actual: &str, wanted: &str) -> String {
    let squeezed = |text: &str| text.split_whitespace().collect::<String>();
    let what = if squeezed(actual).contains(&squeezed(wanted)) { "in white space" } else { "first" };
    // An anchor that starts inside the line is compared from where its longest start is found.
    let lengths = (4..=wanted.len().min(200)).rev();
    let start = lengths.filter_map(|length| wanted.get(..length)).find_map(|start| actual.find(start));
    let actual = &actual[start.filter(|_| !wanted.starts_with([' ', '\t'])).unwrap_or(0)..];
    let same = actual.bytes().zip(wanted.bytes()).take_while(|(one, other)| one == other).count();
    let from = wanted.floor_char_boundary(same.saturating_sub(12));
    let [actual, wanted] = [actual, wanted].map(|text| spelt_out(&clip(&text[from..], 48)));
    format!("It differs {what} at line {number}: the file has `{actual}` where you wrote `{wanted}`.")
}

/// With escapes for what the eye cannot tell apart: tabs, unusual spaces, and accents that are characters of their own.
fn spelt_out(text: &str) -> String {
    let spell = |character: char| match character {
        '"' | '\'' | '\\' => character.to_string(),
        _ => character.escape_debug().to_string(),
    };
    text.chars().map(spell).collect()
}
