//! Names the refactoring that would have made an edit whole, where it left many errors of one cause.

use pillion_syntax::Declaration;
use pillion_workspace::Text;

use super::{FileChange, Finding};
use crate::search::words_in;

/// Fewer are as quickly mended by hand.
const MIN_ERRORS: usize = 3;
const MAX_FILES: usize = 20;

pub fn of(changes: &[FileChange], errors: &[Finding]) -> Option<String> {
    let errors = Vec::from_iter(errors.iter().filter(|it| it.is_error()));
    if errors.len() < MIN_ERRORS || changes.len() > MAX_FILES {
        return None;
    }
    let declared = |change: &FileChange, text: &Option<Text>| {
        text.as_ref().map(|text| pillion_syntax::outline(change.path.as_str(), text).declarations).unwrap_or_default()
    };
    let outlines = Vec::from_iter(
        changes.iter().map(|change| (change, declared(change, &change.before), declared(change, &change.after))),
    );
    let has = |all: &[Declaration], one: &Declaration| all.iter().any(|other| other.qualified == one.qualified);
    let blamed = |name: &str| {
        errors
            .iter()
            .filter(|it| [&it.source, &it.diagnostic.message].iter().any(|text| words_in(text, name).next().is_some()))
            .count()
    };
    let mut causes = Vec::new();
    for (change, before, after) in &outlines {
        for old in before.iter().filter(|old| old.kind.is_referable()) {
            let kept = Vec::from_iter(after.iter().filter(|new| new.qualified == old.qualified));
            let is_successor = |new: &&Declaration| {
                !has(before, new)
                    && new.kind == old.kind
                    && new.owner() == old.owner()
                    && new.parameters == old.parameters
            };
            let moved_to = || {
                outlines.iter().find(|(other, then, now)| other.path != change.path && has(now, old) && !has(then, old))
            };
            let op = match kept.is_empty() {
                false if kept.iter().all(|new| new.parameters != old.parameters) => "change_signature".to_owned(),
                true if let Some((other, ..)) = moved_to() => format!("move_symbol with newPath {}", other.path),
                true if let Some(new) = after.iter().find(is_successor) => format!("rename with newName {}", new.name),
                _ => continue,
            };
            causes.push((blamed(&old.name), op, &old.qualified));
        }
    }
    let (total, op, name) =
        causes.into_iter().max_by_key(|(total, ..)| *total).filter(|(total, ..)| *total >= MIN_ERRORS)?;
    Some(format!("{total} of them are uses of {name}. To mend all at once, `revert` this and `apply` op {op}"))
}
