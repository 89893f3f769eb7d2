//! Which declarations differ between two texts of a file.

use std::collections::BTreeMap;
use std::fmt;

use pillion_journal::history::Status;
use pillion_syntax::{Outline, Tier};
use pillion_workspace::WorkPath;
use serde::Serialize;

const MAX_LISTED: usize = 6;

#[derive(Clone, Debug, Serialize)]
pub struct ChangedSymbol {
    pub name: String,
    pub status: Status,
}

/// The innermost declarations whose own text changed, and the outermost that came or went.
pub fn changed(path: &WorkPath, before: &str, after: &str) -> Vec<ChangedSymbol> {
    let [before, after] = [before, after].map(|text| Declared::in_text(path, text));
    let mut symbols = Vec::new();
    for (here, there, status) in [(&after, &before, Status::Added), (&before, &after, Status::Deleted)] {
        for (name, owner) in &here.order {
            let status = match there.own_texts.get(name) {
                None if owner.as_ref().is_none_or(|owner| there.own_texts.contains_key(owner)) => status,
                Some(old) if status == Status::Added && *old != here.own_texts[name] => Status::Modified,
                _ => continue,
            };
            symbols.push(ChangedSymbol { name: name.clone(), status });
        }
    }
    symbols
}

/// `Cart.add, +Cart.clear, -total`.
pub fn list(symbols: &[ChangedSymbol]) -> String {
    let mut names: Vec<String> = symbols.iter().take(MAX_LISTED).map(ChangedSymbol::to_string).collect();
    if symbols.len() > MAX_LISTED {
        names.push(format!("{} more", symbols.len() - MAX_LISTED));
    }
    names.join(", ")
}

#[derive(Default)]
struct Declared {
    /// Each name once, with its parent's.
    order: Vec<(String, Option<String>)>,
    /// Without nested declarations and the space around them. Overloads are joined.
    own_texts: BTreeMap<String, String>,
}

impl Declared {
    fn in_text(path: &WorkPath, text: &str) -> Declared {
        let Outline { declarations, tier, .. } = pillion_syntax::outline(path.as_str(), text);
        if tier == Tier::TextScan {
            return Declared::default();
        }
        let mut children = vec![Vec::new(); declarations.len()];
        for declaration in &declarations {
            if let Some(parent) = declaration.parent {
                children[parent as usize].push(declaration.full_span.range());
            }
        }
        let mut declared = Declared::default();
        for (declaration, holes) in declarations.iter().zip(children) {
            let own_text = declared.own_texts.entry(declaration.qualified.clone()).or_insert_with(|| {
                let parent = declaration.parent.map(|parent| declarations[parent as usize].qualified.clone());
                declared.order.push((declaration.qualified.clone(), parent));
                String::new()
            });
            let (mut start, end) = (declaration.full_span.start as usize, declaration.full_span.end as usize);
            for hole in holes.into_iter().chain(std::iter::once(end..end)) {
                own_text.extend(text.get(start..hole.start).unwrap_or_default().trim().chars().filter(|c| *c != '\r'));
                start = start.max(hole.end);
            }
        }
        declared
    }
}

impl fmt::Display for ChangedSymbol {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sign = match self.status {
            Status::Added => "+",
            Status::Deleted => "-",
            Status::Modified => "",
        };
        write!(formatter, "{sign}{}", pillion_workspace::words::clip(&self.name, 80))
    }
}
