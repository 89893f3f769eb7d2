//! Removes the imports whose last use an edit took away. One that was unused before is the author's business.

use std::collections::BTreeSet;

use pillion_analysis::graph::{Graph, folder_of};
use pillion_analysis::search::{Corpus, is_format_capture, word_pattern, words_in};
use pillion_analysis::{Analysis, index};
use pillion_syntax::{Family, Import, Span, UseKind};
use pillion_workspace::{Document, Result, WorkPath, pattern};

use super::{Item, Place, traits};
use crate::edit::code::{Code, words};
use crate::edit::draft::Draft;

pub fn prune(draft: &mut Draft) -> Result<()> {
    for (path, mut removed) in std::mem::take(&mut draft.removed) {
        let path = draft.current_path(&path);
        // The import of `TYPE_CHECKING` goes once its block has.
        while let Some(orphans) = find(&draft.view(), &path, &removed)?.filter(|orphans| !orphans.is_empty()) {
            removed.clear();
            for (place, item) in orphans {
                super::remove(draft, &place)?;
                removed += &format!("{} {} ", item.guard.unwrap_or_default(), item.module);
            }
        }
    }
    Ok(())
}

/// None for a file that is gone, or whose imports cannot be written.
fn find(analysis: &Analysis, path: &WorkPath, removed: &str) -> Result<Option<Vec<(Place, Item)>>> {
    let Ok(document) = analysis.view.try_read(path) else { return Ok(None) };
    let Ok(code) = Code::of(path.as_str(), &document.text) else { return Ok(None) };
    let graph = Graph::over(analysis, index::snapshot(&analysis.host), std::slice::from_ref(&document))?;
    let Some(file) = graph.snapshot().id_of(path.as_str()).filter(|_| code.facts.outline.errors.is_empty()) else {
        return Ok(None);
    };
    let gone = BTreeSet::from_iter(words(removed).map(|(_, word)| word));
    let (called, still_called) = (traits::methods_called(removed), traits::methods_called(code.text));
    let mut orphans = Vec::new();
    for import in code.facts.imports.iter().filter(|import| !import.reexport && import.module != "__future__") {
        let Some((name, item)) = graph.binding(file, import).zip(Item::read(&code, import)) else { continue };
        // Trying an import can be the point of a `try`.
        if code.family == Family::Python
            && item.guard.is_none()
            && code.top_level(import.span).is_some_and(|it| matches!(it.kind, "try_statement" | "if_statement"))
        {
            continue;
        }
        let provides = |called| traits::provides(analysis, &graph, (&document, &code), import, called);
        if !is_named(&code, import, name, removed)
            && (gone.contains(name) && (name != "_" || matches!(code.family, Family::Python | Family::JavaScript))
                || provides(&called) == Some(true))
            && provides(&still_called) == Some(false)
            && !is_passed_on(analysis, (&document, &code), import, name)?
        {
            orphans.push((Place { path: path.clone(), text: document.text.clone(), span: import.span }, item));
        }
    }
    Ok(Some(orphans))
}

fn is_named(code: &Code<'_>, import: &Import, name: &str, removed: &str) -> bool {
    // `import a.b` is not needed for `a.c`, where another import binds `a`.
    let is_plain = |it: &Import| it.name.is_none() && it.alias.is_none() && it.module.split('.').next() == Some(name);
    let is_spelled = |it: &Import| {
        let is_in_code = |(at, _): (usize, &str)| {
            code.top_level(Span::from(at..at + 1)).is_none_or(|top| !code.rules.import_statements.has(top.kind))
        };
        code.text.match_indices(&it.module).any(is_in_code)
    };
    if code.family == Family::Python
        && is_plain(import)
        && import.module.rsplit('.').next().is_some_and(|last| removed.contains(last))
        && !is_spelled(import)
        && code.facts.imports.iter().any(|it| is_plain(it) && it.within.is_none() && is_spelled(it))
    {
        return false;
    }
    let is_in_other_import = |other: &Import| {
        let is_local_export = other.module.is_empty() && other.reexport && other.name.as_deref() == Some(name);
        let is_path = code.family == Family::Rust
            && (other.module.split("::").next() == Some(name)
                || other.module == "super" && other.name.as_deref() == Some(name));
        other.span != import.span && (is_local_export || is_path)
    };
    let is_in_text = |range: std::ops::Range<usize>| {
        let around =
            if code.tokens.is_code(range.start as u32) { Vec::new() } else { code.tokens.around(range.clone().into()) };
        match around.iter().any(|node| node.is_comment) {
            true => code.rules.names_in_tags && code.text.line(code.text.line_of(range.start)).contains('@'),
            false if code.family == Family::Rust => {
                !around.is_empty() && (code.text[..range.start].ends_with('"') || is_format_capture(code.text, &range))
            }
            false => code.rules.names_in_strings && !around.is_empty() && is_code_in_string(code, &around),
        }
    };
    // A Go key that looks like a package is a field.
    let is_use = |used: &&pillion_syntax::Use| {
        let is_key = code.family == Family::Go
            && used.kind == UseKind::Value
            && code.text[code.facts.span_of(used).end as usize..].starts_with(':');
        code.name(used) == name && !is_key
    };
    code.bare_uses().any(|used| is_use(&used))
        || name == "_" && code.underscores().next().is_some()
        || code.facts.imports.iter().any(is_in_other_import)
        || words_in(code.text, name).any(is_in_text)
        || code.family == Family::JavaScript && matches!(name, "React" | "h") && pattern!("</|/>").is_match(code.text)
}

/// A string that holds a type, a name for `__all__` or a doctest, and no sentence.
fn is_code_in_string(code: &Code<'_>, around: &[pillion_syntax::Node<'_>]) -> bool {
    let string = around.iter().find(|node| node.kind == "string").map_or("", |node| code.slice(node.span));
    string.contains(">>>") || !pattern!(r"\w \w").is_match(string)
}

/// Whether other files may take the name from this one, as Python's and a Rust module's children can.
fn is_passed_on(
    analysis: &Analysis,
    (document, code): (&Document, &Code<'_>),
    import: &Import,
    name: &str,
) -> Result<bool> {
    let (path, line) = (document.path.as_str(), code.text.line(code.text.line_of(import.span.start as usize)));
    let stem = document.path.file_name().split('.').next().unwrap_or_default();
    let package = import.module.split('.').next().unwrap_or_default();
    let is_own = package.is_empty() || path.split('/').any(|folder| folder == package);
    let mut corpus = Corpus::with_generated(analysis);
    let sign = match code.family {
        _ if import.within.is_some() => return Ok(false),
        Family::Python
            if stem == "__init__" && is_own
                || line.contains("noqa")
                || import.alias.is_some() && import.alias == import.name =>
        {
            return Ok(true);
        }
        Family::Python => {
            let (stem, name) = (regex::escape(stem), regex::escape(name));
            format!(r#"\b{stem}(?:\.|,\s*["']){name}\b|\b{stem}\s+import\s+(?:\*|(?:\([^)]*|[^\n]*)\b{name}\b)"#)
        }
        Family::Rust => {
            let is_root = matches!(stem, "lib" | "main");
            let folder = if is_root || stem == "mod" { folder_of(path) } else { path.trim_end_matches(".rs") };
            corpus.retain(|other| other.as_str().starts_with(folder));
            format!(
                r"\b(?:super{})::(?:\*|(?:\{{[^;]*)?\b{}\b)",
                if is_root { "|crate" } else { "" },
                regex::escape(name)
            )
        }
        _ => return Ok(false),
    };
    let Ok(sign) = regex::Regex::new(&sign) else { return Ok(true) };
    let takes_it = |other: Document| (other.path != document.path && sign.is_match(&other.text)).then_some(());
    Ok(!corpus.search(analysis, &word_pattern(&[name])?, takes_it)?.matches.is_empty())
}
