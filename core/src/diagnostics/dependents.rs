//! Chooses the files that a change may have broken, for servers that check only what they are asked about.

use std::collections::BTreeSet;

use pillion_syntax::{Declaration, Kind, Language, Outline, Span};
use regex::RegexBuilder;

use super::FileChange;
use crate::search::Corpus;
use crate::text::TextEdit;
use crate::{Call, Document, Text, WorkPath};

/// The files that name something the changes touch, then those that name a declaration whose header does.
/// A changed type breaks the callers of a function that takes it, though they may never name the type.
pub fn of(call: &Call, changes: &[FileChange]) -> Vec<WorkPath> {
    let changed: BTreeSet<&WorkPath> = changes.iter().flat_map(FileChange::paths).collect();
    let family = |path: &WorkPath| Language::of_path(path.as_str()).map(|language| language.family);
    let families: BTreeSet<_> = changed.iter().filter_map(|path| family(path)).collect();
    let Ok(mut files) = Corpus::workspace(call) else { return Vec::new() };
    files.retain(|path| family(path).is_some_and(|family| families.contains(&family)));

    let names: BTreeSet<String> = changes.iter().flat_map(touched_names).collect();
    let direct = naming(call, &files, &names);
    let mut carriers = BTreeSet::new();
    for document in direct.iter().take(MOST_PARSED) {
        let declarations = pillion_syntax::outline(document.path.as_str(), &document.text).declarations;
        let carries = |declaration: &Declaration| words(&declaration.signature).any(|word| names.contains(word));
        carriers
            .extend(declarations.into_iter().filter(carries).filter(is_visible).map(|declaration| declaration.name));
    }
    let indirect = naming(call, &files, &(&carriers - &names));

    let mut listed = BTreeSet::new();
    let paths = direct.into_iter().chain(indirect).map(|document| document.path);
    paths.filter(|path| !changed.contains(path) && listed.insert(path.clone())).collect()
}

const MOST_PARSED: usize = 200;

/// The files that hold any of `names` as a whole word.
fn naming(call: &Call, files: &Corpus, names: &BTreeSet<String>) -> Vec<Document> {
    // Word boundaries would not do for every name, such as `$state` or `valid?`, nor be quick outside ASCII.
    let choices: Vec<String> = names.iter().map(|name| regex::escape(name)).collect();
    let pattern = format!("(?:^|[^0-9A-Za-z_])(?:{})(?:$|[^0-9A-Za-z_])", choices.join("|"));
    let pattern = RegexBuilder::new(&pattern).size_limit(usize::MAX).build().ok().filter(|_| !names.is_empty());
    pattern.and_then(|pattern| files.search(call, &pattern, Some).ok()).map_or(Vec::new(), |found| found.matches)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric() && !matches!(character, '_' | '$'))
}

fn touched_names(change: &FileChange) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let (before, after) = (change.before.clone().unwrap_or_default(), change.after.clone().unwrap_or_default());
    let is_whole_file = change.before.is_none() || change.after.is_none() || change.moved_from.is_some();
    let edit = TextEdit::between(&before, &after);
    let mut is_module_touched = is_whole_file;
    for (text, edit) in [(&after, edit.invert(&before)), (&before, edit)] {
        let outline = pillion_syntax::outline(change.path.as_str(), text);
        let spans: Vec<Span> = match is_whole_file {
            true => vec![(0..text.len()).into()],
            false => edit.splices().iter().map(|splice| splice.range.clone().into()).collect(),
        };
        for span in spans {
            names.extend(declared_around(&outline, span));
            is_module_touched |= !outline.errors.is_empty() || has_loose_code(&outline, text, span);
        }
    }
    // An import, an export or a directive matters to whoever imports the file, whatever they take from it.
    if is_module_touched {
        names.extend(change.paths().flat_map(module_names));
    }
    names
}

/// The declarations that a span touches, with their owners where more than a body changed.
fn declared_around(outline: &Outline, span: Span) -> impl Iterator<Item = String> {
    let touched = outline.declarations.iter().filter(move |declaration| declaration.span.overlaps(span));
    touched.filter(|declaration| declaration.kind.is_referable()).flat_map(move |declaration| {
        let is_within_body = declaration.body.is_some_and(|body| body.contains(span));
        let is_owner_touched = !is_within_body || declaration.kind == Kind::Constructor;
        let owner = declaration.owner().filter(|_| is_owner_touched).and_then(|owner| owner.rsplit('.').next());
        let is_only_member_touched = is_within_body && !declaration.kind.is_callable() && {
            let holds = |other: &Declaration| other.kind.is_callable() && other.span.contains(span);
            outline.declarations.iter().any(holds)
        };
        (!is_only_member_touched).then_some(declaration.name.as_str()).into_iter().chain(owner).map(String::from)
    })
}

/// Whether the span holds anything outside every declaration.
fn has_loose_code(outline: &Outline, text: &Text, span: Span) -> bool {
    let mut start = span.start as usize;
    text[span.range()].split_inclusive('\n').any(|line| {
        let line_span = Span::from(start..start + line.len());
        start += line.len();
        !line.trim().is_empty() && !outline.declarations.iter().any(|declared| declared.full_span.overlaps(line_span))
    })
}

/// The words by which other files import this one.
fn module_names(path: &WorkPath) -> Option<String> {
    const NAMED_BY_FOLDER: [&str; 3] = ["index", "__init__", "mod"];
    let stem = path.file_name().split('.').next()?;
    let folder = path.parent().filter(|folder| NAMED_BY_FOLDER.contains(&stem) && !folder.is_root());
    Some(folder.as_ref().map_or(stem, WorkPath::file_name).to_owned()).filter(|name| !name.is_empty())
}

fn is_visible(declaration: &Declaration) -> bool {
    declaration.kind.is_referable() && declaration.kind != Kind::Constructor && !declaration.is_test
}
