//! What other files can see of a change.

use std::collections::BTreeSet;

use pillion_syntax::{Declaration, Family, FileFacts, Import, Kind, Language, Outline, Span, Tier};
use pillion_workspace::text::TextEdit;
use pillion_workspace::{Text, WorkPath};

use super::FileChange;
use crate::search::words_in;

/// Where a function's type is all in its header, whatever its body does.
const WITHOUT_INFERENCE: [&str; 4] = ["go", "rust", "java", "csharp"];

#[derive(Default)]
pub struct Touched {
    /// The declarations whose type may have changed.
    pub declared: BTreeSet<String>,
    /// The words by which the changed files are imported, where more than their declarations changed.
    pub modules: BTreeSet<String>,
    /// The names that an import no longer binds as it did.
    pub rebound: BTreeSet<String>,
}

impl Touched {
    pub fn is_empty(&self) -> bool {
        self.declared.is_empty() && self.modules.is_empty()
    }
}

pub fn touched(changes: &[FileChange]) -> Touched {
    let mut touched = Touched::default();
    changes.iter().for_each(|change| add(change, &mut touched));
    touched
}

/// Whether a span lies in the body of a function whose type does not depend on that body.
pub fn is_hidden(language: Option<&Language>, facts: &FileFacts, text: &Text, span: Span) -> bool {
    let hides = |index: u32| {
        let declaration = &facts.outline.declarations[index as usize];
        let Some((body, language)) = declaration.body.filter(|body| body.contains(span)).zip(language) else {
            return false;
        };
        let code = text.get(body.range()).unwrap_or_default();
        let is_block = code.starts_with('{') || language.family == Family::Python;
        let gives_nothing = is_block && ["return", "yield"].iter().all(|word| words_in(code, word).next().is_none());
        let is_declared = facts.typings.get(index as usize).is_some_and(|typing| typing.declared.is_some());
        // A field that is not declared gets its type from what methods assign to it.
        let mut assigned = facts.assignments.iter().map(|assignment| &facts.uses[assignment.target as usize]);
        match declaration.kind {
            Kind::Test | Kind::Suite | Kind::Hook => true,
            // A template's body is compiled where it is used.
            kind if !kind.is_callable() || language.family == Family::C => false,
            _ if WITHOUT_INFERENCE.contains(&language.name) => true,
            _ => (is_declared || gives_nothing) && !assigned.any(|field| body.contains(facts.span_of(field))),
        }
    };
    facts.outline.enclosing(span.start).is_some_and(|index| facts.outline.lineage(index).any(hides))
}

fn add(change: &FileChange, touched: &mut Touched) {
    let (before, after) = (change.before.clone().unwrap_or_default(), change.after.clone().unwrap_or_default());
    let is_whole_file = change.before.is_none() || change.after.is_none() || change.moved_from.is_some();
    let edit = TextEdit::between(&before, &after);
    let [old, new] = [&before, &after].map(|text| pillion_syntax::analyze(change.path.as_str(), text));
    let mut is_module_touched = is_whole_file;
    for (text, facts, edit) in [(&after, &new, edit.invert(&before)), (&before, &old, edit)] {
        let (outline, language) = (&facts.outline, Language::of(change.path.as_str(), text));
        let spans: Vec<Span> = match is_whole_file {
            true => vec![(0..text.len()).into()],
            false => edit.splices().iter().map(|splice| trimmed(text, splice.range.clone().into())).collect(),
        };
        let is_readable = outline.errors.is_empty() && outline.tier == Tier::Grammar;
        for span in spans.into_iter().filter(|span| !is_readable || !is_hidden(language, facts, text, *span)) {
            touched.declared.extend(declared_around(outline, span));
            is_module_touched |= !outline.errors.is_empty() || has_loose_code(outline, text, span);
        }
    }
    let binding = |import: &Import| (import.module.clone(), import.name.clone(), import.alias.clone());
    let kept: BTreeSet<_> = new.imports.iter().map(binding).collect();
    for import in old.imports.iter().filter(|import| !kept.contains(&binding(import))) {
        let name = import.alias.as_ref().or(import.name.as_ref()).unwrap_or(&import.module);
        touched.rebound.insert(name.clone());
        // It may be passed on by one list of exports after another, which its users never name.
        if import.reexport || change.path.file_name().starts_with("__init__.") {
            touched.declared.insert(name.clone());
        }
    }
    // An import, an export or a directive matters to whoever imports the file, whatever they take from it.
    if is_module_touched {
        touched.modules.extend(change.paths().flat_map(module_names));
    }
}

fn trimmed(text: &str, span: Span) -> Span {
    let start = span.end as usize - text[span.range()].trim_start().len();
    (start..start + text[span.range()].trim().len()).into()
}

/// The declarations that a span touches, with their owners.
fn declared_around(outline: &Outline, span: Span) -> impl Iterator<Item = String> {
    let touched = outline.declarations.iter().filter(move |declaration| declaration.span.overlaps(span));
    touched.filter(|declaration| declaration.kind.is_referable()).flat_map(move |declaration: &Declaration| {
        let owner = declaration.owner().and_then(|owner| owner.rsplit('.').next());
        std::iter::once(declaration.name.as_str()).chain(owner).map(String::from)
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
