//! Tells new diagnostics from old ones that only moved.

use std::collections::{BTreeMap, HashMap};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use pillion_workspace::Text;
use pillion_workspace::servers::{Diagnostic, Severity};
use pillion_workspace::text::{TextEdit, pieces};
use regex::Regex;

/// A file's diagnostics, with the text that they are about.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub text: &'a Text,
    pub diagnostics: &'a [Diagnostic],
}

#[derive(Default)]
pub struct Difference<'a> {
    pub introduced: Vec<&'a Diagnostic>,
    pub fixed: Vec<&'a Diagnostic>,
}

/// What stays the same when a diagnostic moves.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Identity(Severity, Option<String>, String);

/// A symbol's old name and its new one.
pub type Renaming = (String, String);

pub fn compare<'a>(old: Version<'a>, new: Version<'a>, renamed: &[Renaming]) -> Difference<'a> {
    let mut unmatched: HashMap<Identity, Alike<'_>> = HashMap::new();
    for (index, diagnostic) in new.diagnostics.iter().enumerate() {
        unmatched.entry(Identity::of(diagnostic)).or_default().insert((diagnostic.line, index), diagnostic);
    }
    let is_moved = !old.diagnostics.is_empty() && !new.diagnostics.is_empty() && old.text != new.text;
    let edit = if is_moved { TextEdit::between(old.text, new.text) } else { TextEdit::default() };

    let mut fixed: Vec<&Diagnostic> = old.diagnostics.iter().collect();
    let mut pair_off = |renamed: &[Renaming], find: &dyn Fn(&Diagnostic, &Alike<'_>) -> Option<Place>| {
        fixed.retain(|diagnostic| {
            let Some(alike) = unmatched.get_mut(&Identity::of(&with_new_names(diagnostic, renamed))) else {
                return true;
            };
            find(diagnostic, alike).and_then(|key| alike.remove(&key)).is_none()
        });
    };
    let in_place = |diagnostic: &Diagnostic, alike: &Alike<'_>| {
        let lines = lines_after(diagnostic.line, old.text, new.text, &edit);
        alike.range((*lines.start(), 0)..=(*lines.end(), usize::MAX)).next().map(|(key, _)| *key)
    };
    pair_off(&[], &in_place);
    pair_off(renamed, &in_place);
    // Code that was moved is a deletion and an insertion to the diff.
    pair_off(&[], &|diagnostic, alike| {
        let source = old.text.line(diagnostic.line).trim();
        alike.keys().find(|(line, _)| new.text.line(*line).trim() == source).copied()
    });

    let mut introduced: Vec<&Diagnostic> = unmatched.into_values().flat_map(BTreeMap::into_values).collect();
    introduced.sort();
    Difference { introduced, fixed }
}

impl Identity {
    pub fn of(diagnostic: &Diagnostic) -> Identity {
        // Messages point at other lines too, as in "other declaration at a.go:12:6".
        static PLACE: LazyLock<Regex> = LazyLock::new(|| Regex::new("(:|line )[0-9]+").expect("a valid pattern"));
        let message = PLACE.replace_all(&diagnostic.message, "");
        // TypeScript lists a union's members in the order that it happened to meet them, and explains by the first.
        let headline = message.lines().next().filter(|line| line.contains(" | ")).unwrap_or(&message);
        let in_order = |quoted: &str| {
            let mut members: Vec<&str> = quoted.split(" | ").collect();
            members.sort_unstable();
            members.join(" | ")
        };
        let parts: Vec<String> = headline.split('\'').map(in_order).collect();
        Identity(diagnostic.severity, diagnostic.code.clone(), parts.join("'"))
    }
}

/// Diagnostics with one identity.
type Alike<'a> = BTreeMap<Place, &'a Diagnostic>;

/// A diagnostic's line, and its index in the list.
type Place = (usize, usize);

fn with_new_names(diagnostic: &Diagnostic, renamed: &[Renaming]) -> Diagnostic {
    let new_name = |word| renamed.iter().find(|(old, _)| old == word).map_or(word, |(_, new)| new.as_str());
    Diagnostic { message: pieces(&diagnostic.message).map(new_name).collect(), ..diagnostic.clone() }
}

/// Where a line of the old text is in the new one: one line, or all those that replaced it.
fn lines_after(line: usize, old: &Text, new: &Text, edit: &TextEdit) -> RangeInclusive<usize> {
    if edit.is_empty() {
        return line..=line;
    }
    let offset = old.line_range(line, line).start;
    let start = edit.map_offset(offset);
    let splices = edit.splices();
    let replacing = splices.get(splices.partition_point(|splice| splice.range.end <= offset));
    let length = replacing.filter(|splice| splice.range.start <= offset).map_or(0, |splice| splice.text.len());
    new.line_of(start)..=new.line_of(start + length.saturating_sub(1))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A line that holds `!` has an error, whose message is what follows.
    fn check(old: &str, new: &str, introduced: &[usize], fixed: &[usize]) {
        let errors = |text: &str| -> Vec<Diagnostic> {
            let error = |(index, line): (usize, &str)| {
                let message = line.split_once('!')?.1.to_owned();
                Some(Diagnostic { line: index + 1, column: 1, severity: Severity::Error, code: None, message })
            };
            text.lines().enumerate().filter_map(error).collect()
        };
        let (texts, found) = ([Text::from(old), Text::from(new)], [errors(old), errors(new)]);
        let version = |index: usize| Version { text: &texts[index], diagnostics: &found[index] };
        let difference = compare(version(0), version(1), &[("old".to_owned(), "renamed".to_owned())]);
        let lines = |diagnostics: &[&Diagnostic]| diagnostics.iter().map(|found| found.line).collect::<Vec<_>>();
        assert_eq!((&lines(&difference.introduced)[..], &lines(&difference.fixed)[..]), (introduced, fixed));
    }

    #[test]
    fn an_old_error_that_shifts_or_moves_is_not_new() {
        check("a!x\nb\n", "new\nnew\na!x\nb\n", &[], &[]);
        check("a!x\nb\nc\nd\n", "b\nc\nd\n  a!x\n", &[], &[]);
        check("a!x\nb\n", "changed!x\nb\n", &[], &[]);
        check("a!no 'x' on 'A | B'\n", "a!no 'x' on 'B | A'\n", &[], &[]);
        check("old()!bad call of `old`\n", "renamed()!bad call of `renamed`\n", &[], &[]);
        check("a!see a.go:1:6\n", "new\na!see a.go:2:6\n", &[], &[]);
    }

    #[test]
    fn the_same_message_somewhere_else_is_new() {
        check("a!x\nb\nc\n", "a\nb\nc!x\n", &[3], &[1]);
        check("older()!no older\n", "renameder()!no renameder\n", &[1], &[1]);
        check("a\nb!x\n", "new!x\na\nb!x\n", &[1], &[]);
    }
}
