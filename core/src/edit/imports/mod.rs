//! Adds, removes and redirects a file's imports, in the style that the file has.

mod item;
pub mod orphans;
mod placement;
mod removal;
pub mod traits;

use std::ops::Range;

pub use item::Item;
use pillion_syntax::{Import, Script, Span};
use pillion_workspace::text::endings::ending_at;
use pillion_workspace::text::{Splice, with_line_ending};
use pillion_workspace::{Error, Result, Text, WorkPath};

use super::code::Code;
use super::draft::Draft;

/// An import in any text that its file has had in the draft.
#[derive(Clone)]
pub struct Place {
    pub path: WorkPath,
    pub text: Text,
    pub span: Span,
}

/// Among the imports at the top of the file. One that has none follows the habits of `model`.
pub fn add(draft: &mut Draft, path: &WorkPath, item: &Item, model: &str) -> Result<()> {
    edit(draft, path, None, model, |code, _| Ok(placement::at_top(code, item)))
}

/// In the block that holds another import.
pub fn add_beside(draft: &mut Draft, other: &Place, item: &Item) -> Result<()> {
    edit_at(draft, other, |code, import| placement::beside(code, import, item))
}

pub fn remove(draft: &mut Draft, place: &Place) -> Result<()> {
    edit_at(draft, place, removal::of)
}

pub fn replace(draft: &mut Draft, place: &Place, item: &Item) -> Result<()> {
    let mut is_done = false;
    edit_at(draft, place, |code, import| {
        let in_place = placement::in_place(code, import, item);
        is_done = in_place.is_some();
        in_place.map_or_else(|| placement::beside(code, import, item), |splice| vec![splice])
    })?;
    if is_done { Ok(()) } else { remove(draft, place) }
}

fn edit_at(draft: &mut Draft, place: &Place, change: impl FnOnce(&Code<'_>, &Import) -> Vec<Splice>) -> Result<()> {
    let Place { path, text, span } = place;
    let lost = || {
        let line = text.line_of(span.start as usize);
        Error::refused(format!("the import at {path}:{line} has a form that cannot be rewritten. Change it first."))
    };
    let range = draft.file(path)?.follow_from(text, span.range()).ok_or_else(lost)?;
    edit(draft, path, Some(range), text, |code, import| Ok(change(code, import.ok_or_else(lost)?)))
}

/// Changes the plain code around a place, or else a component's last script.
fn edit(
    draft: &mut Draft,
    path: &WorkPath,
    place: Option<Range<usize>>,
    model: &str,
    change: impl FnOnce(&Code<'_>, Option<&Import>) -> Result<Vec<Splice>>,
) -> Result<()> {
    let file = draft.text(path)?;
    let script = place.as_ref().map(|place| Script::around(path.as_str(), &file, place.start as u32));
    let script = script.or_else(|| Script::all(path.as_str(), &file).pop());
    let script = script.ok_or_else(|| Error::refused(format!("{path} has no script to hold an import. Add one.")))?;
    let text = Text::from(script.text());
    let root = draft.call.workspace.root.clone();
    let is_own_module = |name: &str| {
        let mut folders = path.and_above().skip(1).map(|folder| root.join(&folder)).flat_map(|it| [it.join("src"), it]);
        folders.any(|folder| folder.join(name).is_dir() || folder.join(format!("{name}.py")).is_file())
    };
    let mut code = Code { is_own_module: &is_own_module, ..Code::of(&script.path, &text)? };
    if code.facts.imports.iter().all(|import| import.module.is_empty()) {
        code.model = model;
    }
    // The last of a Rust list has since taken the list's path into its span.
    let ends_there = |import: &&Import| {
        let own = script.origin(import.span).range();
        place.as_ref().is_some_and(|place| own.start <= place.start && own.end == place.end)
    };
    let import = code.facts.imports.iter().filter(ends_there).min_by_key(|import| import.span.range().len());
    let in_file = |Splice { range, text: new }: Splice| {
        let (new, origin) = (with_line_ending(&new, ending_at(&text, range.start)), script.origin(range.into()));
        Splice { range: origin.range(), text: script.escaped(origin.start, &new) }
    };
    draft.splice(path, change(&code, import)?.into_iter().map(in_file).collect())
}
