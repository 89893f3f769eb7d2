//! Finishes what gopls leaves of a refactoring.

use pillion_syntax::{Family, Node};
use pillion_workspace::{Result, WorkPath};

use super::order::removal;
use crate::edit::code::Code;
use crate::edit::draft::Draft;

/// gopls inlines one use and leaves the variable, which Go then rejects if that use was the last.
pub fn remove_inlined(draft: &mut Draft, path: &WorkPath, at: usize, name: &str) -> Result<()> {
    let text = draft.text(path)?;
    let Some(code) = Code::of(path.as_str(), &text).ok().filter(|code| code.family == Family::Go) else {
        return Ok(());
    };
    let is_sole = |statement: &Node<'_>| {
        let rest = code.slice(statement.span).trim_start_matches("var ").strip_prefix(name);
        matches!(statement.kind, "short_var_declaration" | "var_declaration")
            && rest.is_some_and(|it| it.starts_with(' '))
    };
    let lone = |body| match code.variables(body, name)[..] {
        [declared] => code.tokens.around(declared).into_iter().find(is_sole),
        _ => None,
    };
    let around = code.facts.outline.declarations.iter().filter(|it| it.span.range().contains(&at));
    let statements = around.filter_map(|it| lone(it.body?));
    draft.splice(path, statements.map(|it| removal(&code, it.span)).collect())
}
