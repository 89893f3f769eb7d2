//! The places outside code where a name may be a use: templates, settings, documents, strings and doctests.

use std::ops::Range;

use pillion_syntax::{Declaration, Family, FileFacts};
use pillion_workspace::{Document, pattern};

use super::site::Site;
use super::survey::Survey;
use crate::graph::Symbol;
use crate::search::{is_distinctive, words_in};

/// In these, most words are only words.
const PROSE_AND_DATA: [&str; 16] = [
    "", "md", "markdown", "txt", "rst", "adoc", "json", "jsonc", "yaml", "yml", "toml", "ini", "cfg", "csv", "tsv",
    "svg",
];
const RECORDS: [&str; 8] = [".lock", "-lock.json", "-lock.yaml", ".sum", ".map", ".log", ".patch", ".diff"];
const TEMPLATE_OPENERS: [&str; 5] = ["{{", "{%", "${", "#{", "<%"];
const QUOTES: [char; 2] = ['"', '\''];

/// A name with the rest of its line.
struct Mention<'a> {
    before: &'a str,
    name: &'a str,
    after: &'a str,
}

/// Only a Python module's own list of its exports is sure; the others are by name.
pub fn in_document(survey: &Survey<'_>, symbol: Symbol, document: &Document) -> Vec<Site> {
    let (graph, Document { path, text, .. }) = (&survey.graph, document);
    let (declaration, own_family) = (graph.declaration(symbol), graph.family(symbol.file));
    let family = survey.language(document).map(|language| language.family).filter(|family| *family != Family::Prose);
    let facts = family.and(graph.snapshot().id_of(path.as_str())).map(|file| graph.facts(file));
    let extension = path.file_name().rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or("", |(_, it)| it);
    if RECORDS.iter().any(|ending| path.as_str().ends_with(ending)) {
        return Vec::new();
    }
    let module = graph.path(symbol).as_str().split(['/', '.']).collect::<Vec<_>>();
    let has_it = || {
        let imports = facts.iter().flat_map(|facts| &facts.imports);
        let mut imports = imports.filter(|import| import.alias.as_ref().is_none_or(|alias| *alias == declaration.name));
        let is_it = |(meant, _): &(Symbol, _)| *meant == symbol;
        declaration.parent.is_none()
            && (path == graph.path(symbol)
                || imports.any(|import| graph.definitions_at(path, import.span.start).iter().any(is_it)))
    };
    let site = |range: Range<usize>| {
        let line = text.line_range(text.line_of(range.start), text.line_of(range.start));
        let start = text.ceil_char_boundary(line.start.max(range.start.saturating_sub(200)));
        let end = text.floor_char_boundary(line.end.min(range.end + 200));
        let (before, after) = (&text[start..range.start], text[range.end..end].trim_end());
        let mention = Mention { before, name: &declaration.name, after };
        let is_exported =
            family == Some(Family::Python) && mention.is_quoted() && is_in_export_list(&text[..range.start]);
        let is_use = match family {
            None => !PROSE_AND_DATA.contains(&extension) || is_distinctive(mention.name) || mention.reads_as_code(),
            _ if is_exported => family == own_family && has_it(),
            _ if family != own_family => mention.is_path_in_string(declaration, &module),
            _ if facts.is_some_and(|facts| is_title(facts, &range)) => false,
            _ => {
                let is_looked_up = is_distinctive(mention.name)
                    || declaration.kind.is_callable()
                    || declaration.kind.is_type()
                    || pattern!(r"^[A-Z][A-Z0-9]{2,}$").is_match(mention.name)
                    || pattern!(r"(?:attr|patch\.object)\(").is_match(before);
                mention.is_quoted() && is_looked_up
                    || mention.is_path_in_string(declaration, &module)
                    || is_in_doctest(&text[..range.start], before)
                    || facts.is_some_and(|facts| asks_for_fixture(facts, declaration, range.start))
            }
        };
        is_use.then(|| Site { path: path.clone(), text: text.clone(), range, by_name: !is_exported })
    };
    words_in(text, &declaration.name).filter_map(site).collect()
}

impl Mention<'_> {
    fn is_quoted(&self) -> bool {
        QUOTES.iter().any(|quote| self.before.ends_with(*quote) && self.after.starts_with(*quote))
    }

    fn reads_as_code(&self) -> bool {
        let Mention { before, after, .. } = *self;
        let is_qualified =
            before.strip_suffix(['.', ':', '#']).is_some_and(|rest| rest.ends_with(|it: char| it != ' '));
        let is_whole_value = before.trim_end_matches(QUOTES).trim_end().ends_with([':', '='])
            && after.trim_start_matches(QUOTES).chars().all(|it| ",} ".contains(it));
        is_qualified
            || is_whole_value
            || after.starts_with('(')
            || before.matches('`').count() % 2 == 1
            || ["import ", "from ", "use "].iter().any(|word| before.trim_start().starts_with(word))
            || TEMPLATE_OPENERS.iter().any(|opener| before.contains(opener))
    }

    /// `"shop.cart.total"` or `"shop.cart:total"`, as a mock, an entry point or a registry is given it.
    fn is_path_in_string(&self, declaration: &Declaration, module: &[&str]) -> bool {
        let is_in_path = |it: char| it.is_alphanumeric() || "_.:#".contains(it);
        let opening = self.before.trim_end_matches(is_in_path);
        let qualifier = self.before[opening.len()..].rsplit(['.', ':', '#']).find(|name| !name.is_empty());
        let is_own = |qualifier: &str| match declaration.owner() {
            Some(owner) => owner.rsplit('.').next() == Some(qualifier),
            None => module.contains(&qualifier) || is_distinctive(self.name),
        };
        opening.ends_with(QUOTES)
            && self.after.trim_start_matches(is_in_path).starts_with(QUOTES)
            && qualifier.is_some_and(is_own)
    }
}

fn is_in_export_list(before: &str) -> bool {
    before.rfind("__all__").is_some_and(|start| !before[start..].contains([']', ')']))
}

fn is_title(facts: &FileFacts, range: &Range<usize>) -> bool {
    let mut around = facts.outline.enclosing(range.start as u32).into_iter().flat_map(|it| facts.outline.lineage(it));
    around.any(|index| facts.outline.declarations[index as usize].name_span.overlaps(range.clone().into()))
}

/// Python's after a prompt, and Rust's in a fenced block of a doc comment.
fn is_in_doctest(text_before: &str, line_before: &str) -> bool {
    let is_doc = |line: &&str| ["///", "//!"].iter().any(|mark| line.trim_start().starts_with(mark));
    let fences = || text_before.lines().rev().take_while(is_doc).filter(|line| line.contains("```")).count();
    line_before.trim_start().starts_with(">>>") || is_doc(&line_before) && fences() % 2 == 1
}

/// pytest passes a fixture to the parameter of its name.
fn asks_for_fixture(facts: &FileFacts, declaration: &Declaration, offset: usize) -> bool {
    declaration.decorators.iter().any(|decorator| decorator.contains("fixture"))
        && facts.bindings.iter().any(|binding| binding.is_parameter && binding.start as usize == offset)
}
