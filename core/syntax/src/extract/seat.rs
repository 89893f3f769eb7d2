//! How a declaration sits in its tree: what it shares with others, and what has to go or stay when it goes.

use super::extent::Extents;
use super::{Depth, Parsed, implied};
use crate::query::Mark;
use crate::tree::NodeId;
use crate::{Declaration, Kind, Language, Outline, Span};

/// Wrappers that modify a declaration as a decorator does: Ruby's `private def`, and `extern "C"`.
const MODIFIERS: [&str; 2] = ["call", "linkage_specification"];
/// Lists of names that take their values by position, and whose unwanted places are written `_`.
const UNPACKED: [&str; 4] = ["pattern_list", "tuple_pattern", "var_spec", "const_spec"];
/// Those of them in which `_` is a variable like any other.
const UNPACKED_INTO_VARIABLES: [&str; 2] = ["pattern_list", "tuple_pattern"];
/// Lists of values that pair with such names, and their items that stand for any number of values.
const VALUES: [&str; 2] = ["expression_list", "tuple"];
const SPREADS: [&str; 3] = ["list_splat", "list_splat_pattern", "rest_pattern"];
const DESTRUCTURED: [&str; 2] = ["object_pattern", "array_pattern"];
/// Statements whose declarations each have a span of their own, between commas.
const STATEMENTS: [&str; 3] = ["lexical_declaration", "variable_declaration", "enum_case_definitions"];
/// Go's `const ( … )` and the like, and the node that holds the brackets of one of them.
const GROUPS: [&str; 3] = ["const_declaration", "type_declaration", "var_declaration"];
const GROUP_LIST: &str = "var_spec_list";
/// `LIMIT = 1 unless defined?(LIMIT)`
const CONDITIONS: [&str; 2] = ["if_modifier", "unless_modifier"];
/// A block with no brackets of its own, and what stands in an empty one.
const BARE_BLOCK: (&str, &str) = ("block", "pass");
/// Where something else would take the place of what is removed: fields, and kinds of parent.
const NEEDED_AS: [&str; 4] = ["consequence", "alternative", "right", "value"];
const NEEDED_IN: [&str; 3] = ["arguments", "argument_list", "else_clause"];
/// C's types that can be defined inside the declaration of a variable or an alias.
const DEFINED_IN_PLACE: [&str; 4] = ["struct_specifier", "union_specifier", "class_specifier", "enum_specifier"];

pub struct Seat {
    /// Where the declaration proper starts, after its decorators and modifiers.
    pub start: u32,
    pub removal: Result<Removal, Obstacle>,
    pub share: Option<Share>,
    /// The declarations of its statement, whose text changes with it. Indices into the outline.
    pub companions: Vec<usize>,
}

#[derive(Clone)]
pub enum Removal {
    /// Goes with the lines that it fills. So does `comma`, which lies before it.
    Whole { span: Span, comma: Option<Span> },
    /// Parts of a statement that stays, each with what takes its place.
    Parts(Vec<(Span, &'static str)>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Obstacle {
    /// It starts and ends under different `#if`s.
    Conditional,
    /// The code around it needs something in its place.
    Needed,
    /// What it leaves would go to another name of its statement.
    Unpacked,
}

/// A declaration's part of a statement that declares more.
pub struct Share {
    pub statement: Span,
    /// What stands before the first name, and applies to all.
    pub keywords: Span,
    /// All that is this declaration's alone, where that is in one piece.
    pub own: Option<Span>,
    /// The other parts.
    pub others: Vec<Span>,
}

impl Seat {
    /// `outline` is that of `source`.
    pub fn of(path: &str, source: &str, outline: &Outline, index: usize) -> Seat {
        let declaration = &outline.declarations[index];
        let seat = Parsed::of_file(path, source, Depth::Declarations).and_then(|(parsed, language)| {
            Place::find(&parsed, language, outline, declaration).map(|place| place.seat())
        });
        // A heading has no tree.
        let removal = Ok(Removal::Whole { span: declaration.full_span, comma: None });
        seat.unwrap_or(Seat { start: declaration.span.start, removal, share: None, companions: Vec::new() })
    }
}

/// The string literals of a text, outermost first.
pub fn strings(path: &str, source: &str) -> Vec<Span> {
    let Some((parsed, _)) = Parsed::of_file(path, source, Depth::Tokens) else { return Vec::new() };
    parsed.tree.ids().filter(|&node| parsed.has(node, Mark::String)).map(|node| parsed.tree[node].span).collect()
}

impl<'a> Parsed<'a> {
    pub(super) fn of_file(path: &str, source: &'a str, depth: Depth) -> Option<(Self, &'static Language)> {
        let language = Language::of_file(path, source).or_else(|| crate::pack::load(path))?;
        Some((Parsed::new(language.grammar()?, source, depth).ok()?, language))
    }

    pub(super) fn kind(&self, node: NodeId) -> &str {
        self.grammar.node_kind_for_id(self.tree[node].kind).unwrap_or_default()
    }

    pub(super) fn field(&self, node: NodeId) -> &str {
        self.grammar.field_name_for_id(self.tree[node].field).unwrap_or_default()
    }

    pub(super) fn child(&self, parent: NodeId, field: &str) -> Option<NodeId> {
        self.tree.children(parent).find(|&node| self.field(node) == field)
    }

    /// Without comments.
    fn parts(&self, parent: NodeId) -> Vec<NodeId> {
        self.tree.children(parent).filter(|&node| !self.tree[node].extra).collect()
    }

    fn named_parts(&self, parent: NodeId) -> Vec<NodeId> {
        self.parts(parent).into_iter().filter(|&node| self.tree[node].named).collect()
    }
}

struct Place<'a> {
    parsed: &'a Parsed<'a>,
    extents: Extents<'a>,
    outline: &'a Outline,
    declaration: &'a Declaration,
    name: NodeId,
    node: NodeId,
    /// `node`, or its outermost wrapper.
    outer: NodeId,
}

impl<'a> Place<'a> {
    fn find(
        parsed: &'a Parsed<'a>,
        language: &Language,
        outline: &'a Outline,
        declaration: &'a Declaration,
    ) -> Option<Self> {
        let extents = Extents::new(parsed, language);
        let named = parsed.declared.iter().filter(|&(&name, _)| parsed.tree[name].span.overlaps(declaration.name_span));
        let (name, node, extent) = named
            .map(|(&name, declared)| (name, declared.node, extents.of(declared, name)))
            .find(|(.., extent)| extent.span == declaration.span)?;
        Some(Place { parsed, extents, outline, declaration, name, node, outer: extent.outer })
    }

    fn seat(&self) -> Seat {
        let start = self.start();
        let shared = self.in_chain().or_else(|| self.among_names(start)).or_else(|| self.beside_type(start));
        let (removal, share) =
            shared.map_or_else(|| (self.whole(), self.in_statement()), |(removal, share)| (removal, Some(share)));
        let is_companion = |other: &Declaration| {
            let parts = share.iter().flat_map(|share| &share.others);
            let is_outermost = |part: &Span| {
                let parent = other.parent.map(|parent| self.outline.declarations[parent as usize].name_span);
                part.contains(other.name_span) && parent.is_none_or(|parent| !part.contains(parent))
            };
            other.name_span != self.declaration.name_span && { parts }.any(is_outermost)
        };
        let companions = self.outline.declarations.iter().enumerate().filter(|(_, other)| is_companion(other));
        let companions = companions.map(|(index, _)| index).collect();
        let is_balanced = self.extents.conditionals.is_balanced(self.declaration.span);
        Seat { start, removal: if is_balanced { removal } else { Err(Obstacle::Conditional) }, share, companions }
    }

    fn start(&self) -> u32 {
        let (parsed, tree) = (self.parsed, &self.parsed.tree);
        let modifier = tree
            .ancestors(self.node)
            .take_while(|&node| node >= self.outer)
            .find(|&node| MODIFIERS.contains(&parsed.kind(node)));
        let after_modifiers = modifier.and_then(|modifier| {
            let inner = std::iter::once(self.node).chain(tree.ancestors(self.node)).take_while(|&node| node > modifier);
            inner.last()
        });
        let from = after_modifiers.map_or(self.declaration.span.start, |inner| tree[inner].span.start);
        let mut node = tree.nodes.partition_point(|node| node.span.start < from) as NodeId;
        while node < self.name {
            if parsed.has(node, Mark::Decorator) || tree[node].extra {
                node = tree[node].after;
            } else if tree.is_leaf(node) && !parsed.text(node).trim().is_empty() {
                break;
            } else {
                node += 1;
            }
        }
        parsed.trimmed(node.min(self.name)).start.max(self.declaration.span.start)
    }

    /// `a = b = 1`
    fn in_chain(&self) -> Option<(Result<Removal, Obstacle>, Share)> {
        let (parsed, tree) = (self.parsed, &self.parsed.tree);
        let is_link = |node: &NodeId| parsed.kind(*node) == "assignment";
        let link = Some(tree[self.name].parent).filter(is_link)?;
        let top = tree.ancestors(link).take_while(is_link).last().unwrap_or(link);
        let links = std::iter::successors(Some(top), |&link| parsed.child(link, "right").filter(is_link));
        let others: Vec<Span> = links.filter(|&other| other != link).map(|other| tree[other + 1].span).collect();
        let cut = Span { start: tree[link].span.start, end: tree[parsed.child(link, "right")?].span.start };
        let statement = tree[top].span;
        let keywords = Span { end: statement.start, ..statement };
        (!others.is_empty())
            .then(|| (Ok(Removal::Parts(vec![(cut, "")])), Share { statement, keywords, own: None, others }))
    }

    /// `int a = 1, b;`, `lo, hi = 1, 9` and `const { a, b } = c`: one span for all the names.
    fn among_names(&self, start: u32) -> Option<(Result<Removal, Obstacle>, Share)> {
        let (parsed, tree, span) = (self.parsed, &self.parsed.tree, self.declaration.span);
        let twins = self.outline.declarations.iter().filter(|other| other.span == span);
        let twins: Vec<Span> =
            twins.map(|twin| twin.name_span).filter(|name| *name != self.declaration.name_span).collect();
        let holds_others = |list: NodeId| match parsed.kind(list) {
            kind if UNPACKED.contains(&kind) || DESTRUCTURED.contains(&kind) => self.items(list).len() > 1,
            _ => twins.iter().any(|twin| tree[list].span.contains(*twin)),
        };
        let list = tree.ancestors(self.name).take_while(|&node| node >= self.node).find(|&list| holds_others(list))?;
        let mut others = self.items(list);
        let place = others.iter().position(|item| item.contains(self.declaration.name_span))?;
        let keywords = Span { start, end: others[0].start.max(start) };
        let own = others.remove(place);
        let is_whole_part = !UNPACKED.contains(&parsed.kind(list))
            && !DESTRUCTURED.contains(&parsed.kind(list))
            && self.shared_type(list).is_none();
        let removal = match parsed.kind(list) {
            kind if UNPACKED.contains(&kind) => self.unpacked(list, own, place),
            "array_pattern" if others.last().is_some_and(|last| last.start > own.start) => {
                Ok(Removal::Parts(vec![(own, "")]))
            }
            "object_pattern" if self.has_spread(list) && !parsed.slice(own).starts_with("...") => {
                Err(Obstacle::Unpacked)
            }
            _ => Ok(self.item(list, own)),
        };
        // A name that a pattern shares with `...rest`, or with a list around its own, has company too.
        others.extend(twins.into_iter().filter(|twin| !tree[list].span.contains(*twin)));
        others.extend(self.defined_type());
        Some((removal, Share { statement: span, keywords, own: is_whole_part.then_some(own), others }))
    }

    /// What stands between the commas of a list of names, without what comes before or after them all.
    fn items(&self, list: NodeId) -> Vec<Span> {
        let (parsed, tree) = (self.parsed, &self.parsed.tree);
        let parts = parsed.parts(list);
        let shared = self.shared_type(list).unwrap_or(NodeId::MAX);
        let is_own = |node: &NodeId| *node < shared && !matches!(parsed.text(*node), ";" | ")" | "]" | "}");
        let is_pattern = UNPACKED.contains(&parsed.kind(list)) || DESTRUCTURED.contains(&parsed.kind(list));
        let holds_name = |node: NodeId| {
            let mut names = parsed.declared.range(node..tree[node].after);
            if is_pattern { tree[node].named } else { names.any(|(_, declared)| declared.node == self.node) }
        };
        let first = parts.iter().position(|&node| holds_name(node)).unwrap_or(parts.len());
        let parts: Vec<NodeId> = parts[first..].iter().copied().take_while(is_own).collect();
        let runs = parts.split(|&node| parsed.text(node) == ",");
        runs.filter_map(|run| Some(Span { start: tree[*run.first()?].span.start, end: tree[*run.last()?].span.end }))
            .collect()
    }

    /// Where Go's type or values start, which follow all the names.
    fn shared_type(&self, list: NodeId) -> Option<NodeId> {
        let parsed = self.parsed;
        let is_go = matches!(parsed.kind(list), "var_spec" | "const_spec" | "field_declaration")
            && parsed.field(list + 1) == "name";
        parsed.parts(list).into_iter().find(|&node| is_go && parsed.field(node) != "name" && parsed.text(node) != ",")
    }

    fn has_spread(&self, list: NodeId) -> bool {
        self.parsed.tree.children(list).any(|node| SPREADS.contains(&self.parsed.kind(node)))
    }

    /// A name goes with its value where that is written, and else leaves `_` in its place.
    fn unpacked(&self, names: NodeId, own: Span, place: usize) -> Result<Removal, Obstacle> {
        let (parsed, tree) = (self.parsed, &self.parsed.tree);
        let values = parsed.child(self.node, "value").or_else(|| parsed.child(self.node, "right"));
        let is_constant = parsed.kind(names) == "const_spec";
        // Without its partner, an item before a comma would be a list of one.
        let is_plain = |list: NodeId| {
            let ends_in_comma = parsed.text(list).trim_end_matches(')').trim_end().ends_with(',');
            !(self.has_spread(list) || ends_in_comma && parsed.named_parts(list).len() == 2)
        };
        let is_free = is_plain(names)
            && (names == self.node || tree[names].parent == self.node)
            && parsed.kind(tree[self.node].parent) != "assignment"
            && !(is_constant && implied::holds_place(parsed, names));
        let paired = values.filter(|&list| VALUES.contains(&parsed.kind(list)) && is_plain(list));
        let paired =
            paired.map(|list| (list, parsed.named_parts(list))).filter(|(_, all)| all.len() == self.items(names).len());
        match paired {
            Some((list, all)) if is_free => Ok(Removal::Parts(vec![
                (self.with_comma(names, own), ""),
                (self.with_comma(list, tree[all[place]].span), ""),
            ])),
            None if is_free && values.is_none() && !is_constant => Ok(self.item(names, own)),
            _ if UNPACKED_INTO_VARIABLES.contains(&parsed.kind(names)) && self.uses_underscore() => {
                Err(Obstacle::Unpacked)
            }
            _ => Ok(Removal::Parts(vec![(self.declaration.name_span, "_")])),
        }
    }

    /// As gettext's users do.
    fn uses_underscore(&self) -> bool {
        let parsed = self.parsed;
        parsed
            .tree
            .ids()
            .any(|node| parsed.text(node) == "_" && matches!(parsed.field(node), "function" | "object" | "alias"))
    }

    /// `struct point { … } origin;`, where the type outlives the variable.
    fn beside_type(&self, start: u32) -> Option<(Result<Removal, Obstacle>, Share)> {
        let (defined, &Declaration { span, full_span, .. }) = (self.defined_type()?, self.declaration);
        // The comment stays, since it may well be about the type.
        let parts = vec![
            (Span { start: span.start.max(full_span.start), end: defined.start }, ""),
            (Span { start: defined.end, ..span }, ";"),
        ];
        Some((
            Ok(Removal::Parts(parts)),
            Share { statement: span, keywords: Span { start, end: start }, own: None, others: vec![defined] },
        ))
    }

    fn defined_type(&self) -> Option<Span> {
        let parsed = self.parsed;
        let defined = parsed.child(self.node, "type").filter(|&node| DEFINED_IN_PLACE.contains(&parsed.kind(node)))?;
        let declares_more = match parsed.child(defined, "name") {
            Some(name) => parsed.text(name) != self.declaration.name,
            None => parsed.kind(defined) == "enum_specifier" && self.declaration.kind != Kind::Enum,
        };
        parsed.child(defined, "body").filter(|_| declares_more).map(|_| parsed.tree[defined].span)
    }

    /// `const one = 1, two = 2;` and a member of a Go group: each has a span of its own.
    fn in_statement(&self) -> Option<Share> {
        let (parsed, tree, own) = (self.parsed, &self.parsed.tree, Some(self.declaration.span));
        let list = tree[self.outer].parent;
        if let Some(group) = self.group() {
            return Some(Share {
                statement: self.declaration.span,
                keywords: tree[group + 1].span,
                own,
                others: Vec::new(),
            });
        }
        let members = parsed.named_parts(list).into_iter().filter(|&node| tree[node].kind == tree[self.outer].kind);
        let members: Vec<Span> = members.map(|node| tree[node].span).collect();
        if !STATEMENTS.contains(&parsed.kind(list)) || members.len() < 2 {
            return None;
        }
        let statement =
            tree[tree.ancestors(list).take_while(|&node| parsed.has(node, Mark::Wrapper)).last().unwrap_or(list)].span;
        let keywords = Span { start: statement.start, end: members[0].start };
        let others = members.into_iter().filter(|member| !member.overlaps(self.declaration.span)).collect();
        Some(Share { statement, keywords, own, others })
    }

    fn group(&self) -> Option<NodeId> {
        let (parsed, tree) = (self.parsed, &self.parsed.tree);
        let list = tree[self.outer].parent;
        let group = if parsed.kind(list) == GROUP_LIST { tree[list].parent } else { list };
        (GROUPS.contains(&parsed.kind(group)) && parsed.text(list).ends_with(')')).then_some(group)
    }

    /// A declaration that shares its span with no other.
    fn whole(&self) -> Result<Removal, Obstacle> {
        let (parsed, tree) = (self.parsed, &self.parsed.tree);
        let (mut node, mut span) = (self.outer, self.declaration.full_span);
        if parsed.kind(node) == "const_spec" && implied::holds_place(parsed, node) {
            let comment = Span { start: span.start, end: self.declaration.span.start };
            return Ok(Removal::Parts(vec![(comment, ""), (self.declaration.name_span, "_")]));
        }
        let is_alone = |node: NodeId| parsed.parts(tree[node].parent).len() == 1;
        if let Some(group) = self.group().filter(|_| parsed.named_parts(tree[node].parent).len() == 1) {
            node = group;
        }
        while node != 0
            && (parsed.kind(tree[node].parent) == "expression_statement" && is_alone(node)
                || CONDITIONS.contains(&parsed.kind(tree[node].parent)) && parsed.field(node) == "body")
        {
            node = tree[node].parent;
        }
        if node != self.outer {
            let own = parsed.trimmed(node);
            let start = self.extents.comment_above(own.start).map_or(own.start, |comment| comment.start);
            span = Span { start: start.min(span.start), end: own.end.max(span.end) };
        }
        let parent = tree[node].parent;
        if NEEDED_AS.contains(&parsed.field(node))
            || NEEDED_IN.contains(&parsed.kind(parent))
            || parsed.field(node) == "type" && parsed.child(parent, "declarator").is_some()
        {
            return Err(Obstacle::Needed);
        }
        if parsed.kind(parent) == BARE_BLOCK.0 && is_alone(node) {
            return Ok(Removal::Parts(vec![(span, BARE_BLOCK.1)]));
        }
        Ok(self.item(parent, span))
    }

    /// A span among the children of `list`, with one of the separators beside it.
    fn item(&self, list: NodeId, span: Span) -> Removal {
        let parsed = self.parsed;
        let line_before = parsed.source[..span.start as usize].rsplit('\n').next().unwrap_or_default();
        let is_first_on_line = line_before.trim_start_matches('\u{feff}').trim().is_empty();
        let (before, after) = self.beside(list, span);
        let comma = |node: Option<NodeId>| {
            node.filter(|&node| parsed.text(node) == "," && !parsed.has(node, Mark::Trailer))
                .map(|node| parsed.tree[node].span)
        };
        let whole = |end| Removal::Whole { span: Span { end, ..span }, comma: None };
        match (comma(before), comma(after)) {
            (None, Some(_)) if !is_first_on_line => Removal::Parts(vec![(self.with_comma(list, span), "")]),
            (_, Some(comma)) => whole(comma.end),
            (Some(comma), None) => {
                let is_adjacent = parsed.slice(Span { start: comma.end, end: span.start }).trim().is_empty();
                let is_last_on_line = after.is_none_or(|next| {
                    parsed.slice(Span { start: span.end, end: parsed.tree[next].span.end }).contains('\n')
                });
                match is_adjacent && !(is_first_on_line && is_last_on_line) {
                    true => Removal::Parts(vec![(Span { start: comma.start, ..span }, "")]),
                    false => Removal::Whole { span, comma: Some(comma) },
                }
            }
            // The semicolon after an enum's last member starts its methods.
            (None, None) => {
                let rest = &parsed.source[span.end as usize..];
                whole(span.end + u32::from(rest.starts_with(';') && self.declaration.kind != Kind::Variant))
            }
        }
    }

    /// Up to the next item, or for the last from the end of the one before.
    fn with_comma(&self, list: NodeId, span: Span) -> Span {
        let (parsed, tree) = (self.parsed, &self.parsed.tree);
        let comma = |node: Option<NodeId>| node.filter(|&node| parsed.text(node) == ",");
        let (before, after) = self.beside(list, span);
        match (comma(before), comma(after)) {
            (_, Some(comma)) => {
                let is_remark = |node: &NodeId| {
                    let gap = Span { start: tree[comma].span.end, end: tree[*node].span.start };
                    tree[*node].extra && !parsed.slice(gap).contains('\n')
                };
                let next = tree.children_from(list, tree[comma].after).find(|node| !is_remark(node));
                Span { end: next.map_or(tree[comma].span.end, |next| tree[next].span.start), ..span }
            }
            (Some(comma), None) => Span { start: tree[comma].span.start, ..span },
            (None, None) => span,
        }
    }

    /// The children of `list` before and after a span.
    fn beside(&self, list: NodeId, span: Span) -> (Option<NodeId>, Option<NodeId>) {
        let (parts, tree) = (self.parsed.parts(list), &self.parsed.tree);
        let before = parts.iter().copied().rfind(|&node| tree[node].span.end <= span.start);
        (before, parts.into_iter().find(|&node| tree[node].span.start >= span.end))
    }
}
