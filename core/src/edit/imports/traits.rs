//! Rust's traits are used by calling their methods, in code that need not name them.

use std::collections::BTreeSet;

use pillion_analysis::Analysis;
use pillion_analysis::graph::Graph;
use pillion_syntax::{Family, Import, Kind, Outline};
use pillion_workspace::servers::{Definition, FilePosition, Location, Thoroughness};
use pillion_workspace::{Document, pattern};

use crate::edit::code::Code;

/// The names that some code calls after a `.` or a `::`.
pub fn methods_called(code: &str) -> BTreeSet<&str> {
    let calls =
        pattern!(r"(?:\.|::)\s*([a-z_]\w*)").captures_iter(code).filter_map(|found| Some(found.get(1)?.as_str()));
    calls.chain(pattern!(r"\bwrite(?:ln)?!").is_match(code).then_some("write_fmt")).collect()
}

pub fn is_trait_with(outline: &Outline, index: usize, called: &BTreeSet<&str>) -> bool {
    let mut members = outline.declarations.iter().filter(|member| member.parent == Some(index as u32));
    outline.declarations[index].kind == Kind::Trait && members.any(|member| called.contains(member.name.as_str()))
}

/// Whether an import is of a trait with one of these methods. None when neither the graph nor a server knows it.
pub fn provides(
    analysis: &Analysis,
    graph: &Graph,
    (document, code): (&Document, &Code<'_>),
    import: &Import,
    called: &BTreeSet<&str>,
) -> Option<bool> {
    let name = import.name.as_deref().unwrap_or_default();
    if code.family != Family::Rust || called.is_empty() || !name.starts_with(char::is_uppercase) {
        return Some(false);
    }
    let own = graph.definitions_at(&document.path, import.span.start);
    if !own.is_empty() {
        return Some(own.iter().any(|(it, _)| is_trait_with(&graph.facts(it.file).outline, it.index as usize, called)));
    }
    let offset = import.span.start as usize + code.slice(import.span).split(" as ").next()?.rfind(name)?;
    let spot = FilePosition { path: document.path.clone(), text: document.text.clone(), offset };
    let Definition::Found(found) = analysis.definitions(&document.path, &[spot], Thoroughness::ForAnEdit).pop()? else {
        return None;
    };
    let provides = |location: &Location| {
        let outline = match location {
            Location::Inside { text, .. } => pillion_syntax::outline("_.rs", text),
            Location::Outside { file, .. } => pillion_syntax::outline("_.rs", &std::fs::read_to_string(file).ok()?),
        };
        let mut named = (0..outline.declarations.len()).filter(|at| outline.declarations[*at].name == name).peekable();
        named.peek()?;
        Some(named.any(|index| is_trait_with(&outline, index, called)))
    };
    found.iter().filter_map(provides).max()
}
