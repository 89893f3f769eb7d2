//! The tools that read code.

pub mod capabilities;
pub mod context;
pub mod excerpt;
pub mod find;
pub mod grep;
pub mod outline;
pub mod range;
mod related;
pub mod retrieve;
pub mod source;
pub mod tree;
pub mod unused;

/// The most queries or ranges in one call.
const MAX_TARGETS: usize = 100;

/// A tool's `query` and `queries` as one list.
fn queries(query: Option<String>, queries: Vec<String>) -> pillion_workspace::Result<Vec<String>> {
    let queries: Vec<String> = query.into_iter().chain(queries).filter(|query| !query.is_empty()).collect();
    match queries.len() {
        0 => Err(pillion_workspace::Error::usage("give `query`, or `queries` for several.")),
        1..=MAX_TARGETS => Ok(queries),
        _ => Err(pillion_workspace::Error::limit(format!("one call takes at most {MAX_TARGETS} queries. Split them."))),
    }
}

/// Without the spaces around it, and None if that is all.
fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
