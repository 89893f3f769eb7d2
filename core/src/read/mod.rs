//! The tools that read code.

mod capabilities;
mod context;
mod excerpt;
mod find;
mod grep;
mod outline;
mod range;
mod retrieve;
mod source;
mod tree;

use crate::tools::Handler;

/// The most queries or ranges in one call.
const MAX_TARGETS: usize = 100;

pub(crate) fn handlers() -> Vec<Handler> {
    vec![
        Handler::new(grep::grep),
        Handler::new(range::read_range),
        Handler::new(find::find),
        Handler::new(outline::outline),
        Handler::new(context::context),
        Handler::new(capabilities::capabilities),
        Handler::new(retrieve::retrieve),
        Handler::new(tree::workspace_tree),
    ]
}

/// A tool's `query` and `queries` as one list.
fn queries(query: Option<String>, queries: Vec<String>) -> crate::Result<Vec<String>> {
    let queries: Vec<String> = query.into_iter().chain(queries).filter(|query| !query.is_empty()).collect();
    match queries.len() {
        0 => Err(crate::Error::usage("give `query`, or `queries` for several.")),
        1..=MAX_TARGETS => Ok(queries),
        _ => Err(crate::Error::limit(format!("one call takes at most {MAX_TARGETS} queries. Split them."))),
    }
}

/// Without the spaces around it, and None if that is all.
fn given(argument: &Option<String>) -> Option<&str> {
    argument.as_deref().map(str::trim).filter(|text| !text.is_empty())
}
