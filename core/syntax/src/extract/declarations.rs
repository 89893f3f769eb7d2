//! Builds a file's outline from the declarations that its query found.

use std::cmp::Reverse;

use super::extent::{Extent, Extents};
use super::{Declared, Evidence, Parsed, locals, recovery};
use crate::language::{Language, TestConventions, Visibility};
use crate::lines::{Lines, is_word_character, one_line};
use crate::query::{Mark, Slot};
use crate::tree::NodeId;
use crate::{Declaration, Kind, Outline, Span, Tier};

/// A declaration that does not yet know its place among the others.
#[derive(Default)]
pub(super) struct Draft {
    pub declaration: Declaration,
    pub owner: Option<String>,
    /// What the query says of its visibility.
    pub is_public: Option<bool>,
    pub evidence: Evidence,
}

/// The outline, and the evidence for the type of each of its declarations.
pub(super) fn outline(parsed: &Parsed<'_>, language: &Language, in_test_file: bool) -> (Outline, Vec<Evidence>) {
    let extents = Extents::new(parsed, language);
    let named = parsed.declared.iter().map(|(&name, declared)| draft(parsed, &extents, name, declared));
    let mut drafts: Vec<Draft> = named.filter(|draft| !matches!(&*draft.declaration.name, "" | "_")).collect();
    recovery::mend(parsed, &mut drafts);
    drafts.sort_by_key(|Draft { declaration, .. }| (declaration.span.start, Reverse(declaration.span.end)));

    let lines = Lines::new(parsed.source);
    let mut declarations: Vec<Declaration> = Vec::with_capacity(drafts.len());
    let mut evidence = Vec::with_capacity(drafts.len());
    // `const parse = function parse() {}` is one function.
    drafts.dedup_by(|Draft { declaration: inner, .. }, Draft { declaration: outer, .. }| {
        inner.body.is_some() && inner.body == outer.body && inner.name == outer.name
    });
    // The declarations around the current one, each with the name that qualifies its members.
    let mut open: Vec<(usize, String)> = Vec::new();
    for Draft { mut declaration, owner, is_public, evidence: own_evidence } in drafts {
        let span = declaration.span;
        while open
            .pop_if(|(index, _)| declarations[*index].span == span || !declarations[*index].span.contains(span))
            .is_some()
        {}
        // A field that a constructor's parameter declares belongs to the class.
        let in_constructor = open.last().is_some_and(|(index, _)| declarations[*index].kind == Kind::Constructor);
        let outer = open.iter().rev().nth(usize::from(in_constructor && declaration.kind == Kind::Field));
        let parent = outer.map(|(index, _)| &declarations[*index]);
        let qualify = |name: &str| outer.map_or(name.to_owned(), |(_, outer)| format!("{outer}.{name}"));
        let for_members = match &owner {
            Some(owner) if declaration.kind == Kind::Impl => qualify(owner),
            Some(owner) => qualify(&format!("{owner}.{}", declaration.name)),
            None => qualify(&declaration.name),
        };
        declaration.qualified =
            if declaration.kind == Kind::Impl { qualify(&declaration.name) } else { for_members.clone() };
        declaration.parent = open.last().map(|(index, _)| *index as u32);
        let in_type = parent.is_some_and(|parent| parent.kind.is_type() || parent.kind == Kind::Impl);
        if declaration.kind == Kind::Function && (in_type || owner.is_some()) {
            declaration.kind = Kind::Method;
        }
        let in_function = parent.is_some_and(|parent| parent.kind.is_callable());
        declaration.exported = !in_function
            && parent.is_none_or(|parent| parent.exported)
            && is_public.unwrap_or_else(|| is_visible(language.visibility, &declaration.name));
        declaration.is_test |= !in_function && is_test(&language.tests, &declaration, in_test_file);
        let comment = extents.comment_above(span.start);
        declaration.full_span = Span { start: comment.map_or(span.start, |comment| comment.start), end: span.end };
        declaration.doc = declaration.doc.or(comment);
        (declaration.start_line, declaration.end_line) = lines.of(span);
        open.push((declarations.len(), for_members));
        declarations.push(declaration);
        evidence.push(own_evidence);
    }
    let errors = recovery::errors(parsed);
    (Outline { declarations, tier: Tier::Grammar, errors, cut: parsed.tree.cut.clone() }, evidence)
}

fn draft(parsed: &Parsed<'_>, extents: &Extents<'_>, name_node: NodeId, declared: &Declared) -> Draft {
    let tree = &parsed.tree;
    let Extent { span, outer, decorators } = extents.of(declared, name_node);
    // Where a body has no node of its own, the query gives its opening token.
    let body = declared.body.map(|body| {
        if tree[body].named {
            parsed.trimmed(body)
        } else {
            Span { start: tree[body].span.start, end: parsed.trimmed(tree[body].parent).end }
        }
    });
    let body = body.map(|body| Span { end: body.end.min(span.end).max(body.start), ..body });
    let name_span = parsed.unquoted(if declared.kind == Kind::Impl { parsed.head(name_node).0 } else { name_node });
    let name_span = match declared.parameters.filter(|_| parsed.has(name_node, Mark::Operator)) {
        Some(list) => Span { end: tree[list].span.start, ..name_span },
        None => name_span,
    };
    let header_end = body.map_or_else(|| end_without_body(parsed, declared, span, name_span), |body| body.start);
    let signature = extents.signature(Span { start: span.start, end: header_end }, &decorators);
    let name = match &declared.fixed_name {
        Some(name) => name.clone(),
        None if declared.kind == Kind::Impl => signature.split(" where ").next().unwrap_or_default().to_owned(),
        None if parsed.has(name_node, Mark::String) => unescape(parsed.slice(name_span)),
        None => one_line([parsed.slice(name_span)]),
    };
    let wrappers =
        || tree.ancestors(declared.node).take_while(|&node| node >= outer || parsed.has(node, Mark::Wrapper));
    let marked = |mark| parsed.has(declared.node, mark) || wrappers().any(|node| parsed.has(node, mark));
    let declaration = Declaration {
        name,
        // A variable or field with parameters is a prototype.
        kind: match declared.kind {
            Kind::Variable | Kind::Field if declared.parameters.is_some() => Kind::Function,
            kind => kind,
        },
        name_span: if name_node == declared.node && declared.fixed_name.is_some() {
            first_word(parsed, name_span)
        } else {
            name_span
        },
        span,
        doc: declared.body.and_then(|body| parsed.docs.get(&body)).map(|&doc| parsed.trimmed(doc)),
        body,
        signature,
        parameters: declared.parameters.map(|list| parameter_names(parsed, list)),
        decorators: decorators
            .iter()
            .map(|&node| decorator_text(parsed.text(node)))
            .filter(|text| !text.is_empty())
            .collect(),
        is_test: declared.kind == Kind::Test || parsed.has(declared.node, Mark::Test),
        ..Declaration::default()
    };
    Draft {
        declaration,
        owner: declared.owner.map(|owner| one_line([parsed.text(parsed.head(owner).0)])),
        is_public: if marked(Mark::Private) { Some(false) } else { marked(Mark::Public).then_some(true) },
        evidence: declared.evidence,
    }
}

/// With no body, a header runs to the end of the line on which its name, parameters and type end.
fn end_without_body(parsed: &Parsed<'_>, declared: &Declared, span: Span, name: Span) -> u32 {
    let parts = [declared.parameters, declared.evidence.declared.filter(|_| declared.kind.is_callable())];
    let start = parts.into_iter().flatten().map(|node| parsed.tree[node].span.end).fold(name.end, u32::max);
    let rest = parsed.slice(Span { start, end: span.end });
    rest.find('\n').map_or(span.end, |length| start + length as u32)
}

fn first_word(parsed: &Parsed<'_>, span: Span) -> Span {
    let text = parsed.slice(span);
    let length = text.find(|character| !is_word_character(character)).unwrap_or(text.len());
    Span { start: span.start, end: span.start + length as u32 }
}

fn parameter_names(parsed: &Parsed<'_>, list: NodeId) -> String {
    let tree = &parsed.tree;
    let is_own = |node: NodeId| {
        let mut within = tree.ancestors(node).take_while(|&outer| outer > list);
        !within.any(|outer| parsed.has(outer, Mark::Scope) || tree[outer].kind == tree[list].kind)
    };
    // Where a list has no node of its own, the query gives its opening token.
    let end = if tree[list].named {
        Some(tree[list].after)
    } else {
        tree.children_from(tree[list].parent, list).find(|&node| parsed.text(node) == ")")
    };
    let patterns = parsed.bound.range(list..end.unwrap_or(list));
    let parameters = patterns.filter(|&(&node, bound)| bound.slot == Slot::Parameter && is_own(node));
    let names: Vec<_> =
        parameters.flat_map(|(&node, _)| locals::names_in(parsed, node)).map(|name| parsed.text(name)).collect();
    names.join(", ")
}

/// A title as its test runner shows it.
fn unescape(literal: &str) -> String {
    let pieces = literal.split("\\\\").map(|piece| piece.replace("\\'", "'").replace("\\\"", "\"").replace("\\`", "`"));
    pieces.collect::<Vec<_>>().join("\\").replace(['\r', '\n'], " ")
}

fn decorator_text(text: &str) -> String {
    let text = text.trim().trim_start_matches(['@', '#']);
    one_line([text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).unwrap_or(text)])
}

fn is_visible(visibility: Visibility, name: &str) -> bool {
    match visibility {
        Visibility::Public => true,
        Visibility::Private => false,
        Visibility::Capitalised => name.starts_with(char::is_uppercase),
        Visibility::UnlessUnderscore => !name.starts_with('_') || name.ends_with("__"),
    }
}

fn is_test(tests: &TestConventions, declaration: &Declaration, in_test_file: bool) -> bool {
    let is_test_decorator = |decorator: &String| {
        let path = decorator.split('(').next().unwrap_or_default();
        tests.decorators.contains(&path.rsplit(['.', ':', '\\']).next().unwrap_or_default())
    };
    let has_test_name = || tests.name_prefixes.iter().any(|prefix| declaration.name.starts_with(prefix));
    declaration.kind.is_callable()
        && (declaration.decorators.iter().any(is_test_decorator) || in_test_file && has_test_name())
}
