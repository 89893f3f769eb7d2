//! Names the refactoring that would have made an edit whole, where it left many errors of one cause.

use std::collections::{BTreeSet, HashMap};

use pillion_syntax::Declaration;
use pillion_workspace::Text;

use super::{FileChange, Finding};

/// Fewer are as quickly mended by hand.
const MIN_ERRORS: usize = 3;
const MAX_FILES: usize = 20;

pub fn of(changes: &[FileChange], errors: &[Finding]) -> Option<String> {
    let errors = Vec::from_iter(errors.iter().filter(|it| it.is_error()));
    if errors.len() < MIN_ERRORS || changes.len() > MAX_FILES {
        return None;
    }
    let declared = |change: &FileChange, text: &Option<Text>| {
        let outline = text.as_ref().map(|text| pillion_syntax::outline(change.path.as_str(), text));
        let mut by_name = HashMap::<String, Vec<Declaration>>::new();
        for declaration in outline.into_iter().flat_map(|outline| outline.declarations) {
            by_name.entry(declaration.qualified.clone()).or_default().push(declaration);
        }
        by_name
    };
    let outlines = Vec::from_iter(
        changes.iter().map(|change| (change, declared(change, &change.before), declared(change, &change.after))),
    );
    let mut blamed = HashMap::<&str, usize>::new();
    for error in errors {
        let texts = [&error.source, &error.diagnostic.message];
        let words = texts.into_iter().flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && it != '_'));
        BTreeSet::from_iter(words).into_iter().for_each(|word| *blamed.entry(word).or_default() += 1);
    }
    let mut causes = Vec::new();
    for (change, before, after) in &outlines {
        let added = Vec::from_iter(after.values().flatten().filter(|new| !before.contains_key(&new.qualified)));
        for old in before.values().flatten().filter(|old| old.kind.is_referable()) {
            let Some(total) = blamed.get(old.name.as_str()).filter(|total| **total >= MIN_ERRORS) else { continue };
            let is_successor = |new: &&&Declaration| {
                new.kind == old.kind && new.owner() == old.owner() && new.parameters == old.parameters
            };
            let successor = || added.iter().filter(is_successor).min_by_key(|new| new.span.start);
            let moved_to = || {
                outlines
                    .iter()
                    .find(|(_, then, now)| now.contains_key(&old.qualified) && !then.contains_key(&old.qualified))
            };
            let op = match after.get(&old.qualified) {
                Some(kept) if kept.iter().all(|new| new.parameters != old.parameters) => "change_signature".to_owned(),
                None if let Some((other, ..)) = moved_to() => format!("move_symbol with newPath {}", other.path),
                None if let Some(new) = successor() => format!("rename with newName {}", new.name),
                _ => continue,
            };
            causes.push((*total, &change.path, old.span.start, op, &old.qualified));
        }
    }
    let (total, .., op, name) = causes.into_iter().max()?;
    Some(format!("{total} of them are uses of {name}. To mend all at once, `revert` this and `apply` op {op}"))
}
