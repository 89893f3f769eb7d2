//! Whether a variable and its value can stand for each other. Servers check only that the result compiles.

use pillion_syntax::{Family, Node, Span};
use pillion_workspace::pattern;
use pillion_workspace::text::Splice;

use crate::edit::code::{Code, words};

const BLOCKS: &[&str] = &[
    "block",
    "statement_block",
    "statement_list",
    "constructor_body",
    "module",
    "program",
    "source_file",
    "class_body",
    "switch_case",
    "switch_default",
    "switch_block_statement_group",
];
const LOOPS: &[&str] = &[
    "for_statement",
    "for_in_statement",
    "enhanced_for_statement",
    "while_statement",
    "do_statement",
    "for_expression",
    "while_expression",
    "loop_expression",
    "list_comprehension",
    "set_comprehension",
    "dictionary_comprehension",
];
/// Besides loops and functions, what evaluates a part of itself later or not at all.
const CONDITIONALS: &[&str] =
    &["conditional_expression", "generator_expression", "elif_clause", "except_clause", "case_clause", "match_arm"];
/// What is in these can change between two reads.
const MEMBERS: &[&str] = &[
    "attribute",
    "subscript",
    "member_expression",
    "subscript_expression",
    "selector_expression",
    "index_expression",
    "field_expression",
    "field_access",
    "array_access",
];
/// Each evaluation makes another object.
const OBJECTS: &[&str] = &[
    "list",
    "dictionary",
    "set",
    "list_comprehension",
    "set_comprehension",
    "dictionary_comprehension",
    "generator_expression",
    "array",
    "object",
    "composite_literal",
    "array_creation_expression",
];
const ASSIGNMENTS: &[&str] = &[
    "assignment",
    "augmented_assignment",
    "assignment_expression",
    "augmented_assignment_expression",
    "assignment_statement",
    "compound_assignment_expr",
    "for_statement",
];

pub type Verdict = Result<(), String>;

/// The declaration of the local that a selection names.
pub fn selected_variable(code: &Code<'_>, selection: Span) -> Option<Span> {
    let function = functions_around(code, selection).last();
    let within = function.map_or(Span::from(0..code.text.len()), |it| it.span);
    words(code.slice(selection)).find_map(|(_, name)| {
        let earlier = code.variables(Span { end: selection.end, ..within }, name);
        earlier.into_iter().rfind(|it| value_of(code, *it).is_some())
    })
}

/// `own` is the variable's name in its declaration. `is_new` when it was extracted, and not to be inlined.
pub fn check(code: &Code<'_>, own: Span, is_new: bool) -> Verdict {
    let (Some(value), Some(declaration)) = (value_of(code, own), statement_around(code, own)) else { return Ok(()) };
    let Some(block) = code.tokens.around(declaration.span).into_iter().find(|it| BLOCKS.contains(&it.kind)) else {
        return Ok(());
    };
    let uses = code.variables(Span { start: declaration.span.end, ..block.span }, code.slice(own));
    let between = Span { start: declaration.span.end, end: last_moment(code, declaration.span, &uses) };
    let (parts, passed) = (code.tokens.within(value.span), code.tokens.within(between));
    let is_changed = |node: &&Node<'_>| {
        let is_looped =
            |it: &Node<'_>| uses.iter().any(|used| it.span.contains(*used) && !is_evaluated_once(code, it, *used));
        let is_done = |it: &Node<'_>| it.span.end <= between.end || it.kind == "for_statement" && is_looped(it);
        assignment_to(code, node.span).as_ref().is_some_and(is_done)
    };
    let is_input =
        |node: &&Node<'_>| node.kind == "identifier" && !code.variables(value.span, code.slice(node.span)).is_empty();
    if let Some(input) = passed.iter().filter(is_input).find(is_changed) {
        return Err(format!("`{}` is assigned after it, so the value would differ", code.slice(input.span)));
    }
    let measures = code.family == Family::Go && pattern!(r"^(?:len|cap)\([\w.]+\)$").is_match(code.slice(value.span));
    let acts = code.has_effects(value.span) && !measures || parts.iter().any(|it| OBJECTS.contains(&it.kind));
    let reads_members = parts.iter().any(|it| MEMBERS.contains(&it.kind));
    let reads = reads_members || measures || code.family == Family::Python && reads_objects(code, value.span);
    let may_change = code.has_effects(between)
        || passed.iter().any(|it| {
            matches!(it.kind, "delete_statement" | "augmented_assignment") && it.span.end <= between.end
                || MEMBERS.contains(&it.kind) && is_changed(&it)
        });
    let can_throw = match code.family {
        Family::Python => parts.iter().any(|it| it.kind == "identifier"),
        Family::JavaScript => false,
        _ => pattern!(r"[/%]\s*[^\s1-9]").is_match(code.slice(value.span)),
    };
    let may_fail = is_new && (reads_members || can_throw);
    if !(acts || may_fail || (reads && may_change)) {
        return Ok(());
    }
    let mut later = code.tokens.children(Some(&block)).into_iter().filter(|it| it.span.start >= declaration.span.end);
    let next = later.find(|it| !it.is_comment && !matches!(code.slice(it.span).trim(), "" | ";"));
    let is_next = |used: &Span| statement_around(code, *used).map(|it| it.span) == next.map(|it| it.span);
    match (&uses[..], next) {
        ([used], Some(next)) if is_next(used) => check_place(code, *used, next.span, acts || reads, value.span),
        // Once the first use has not failed, no other can.
        ([first, ..], Some(next)) if is_next(first) && !acts && !(reads && may_change) => {
            check_place(code, *first, next.span, false, value.span)
        }
        _ => {
            Err("its value may change or have side effects, and it is not used just once, in the next statement".into())
        }
    }
}

/// A `defer` runs when its own function returns.
pub fn check_extraction(code: &Code<'_>, selection: Span) -> Verdict {
    let is_own = |node: &Node<'_>| !functions_around(code, node.span).any(|it| selection.contains(it.span));
    match code.tokens.within(selection).iter().any(|it| it.kind == "defer_statement" && is_own(it)) {
        true => Err("its `defer` would run sooner".to_owned()),
        false => Ok(()),
    }
}

/// Takes out the statement of a variable that was inlined, and leaves a comment that follows it.
pub fn removal(code: &Code<'_>, statement: Span) -> Splice {
    let rest = code.text[statement.end as usize..].lines().next().unwrap_or_default();
    let range = match rest.trim_start().starts_with(['#', '/']) {
        true => statement.start as usize..statement.end as usize + rest.len() - rest.trim_start().len(),
        false => crate::edit::layout::removal(code.path, code.text, statement.range()),
    };
    Splice { range, text: String::new() }
}

pub fn statement_around<'c>(code: &'c Code<'_>, span: Span) -> Option<Node<'c>> {
    let statement = code.tokens.around(span).windows(2).find(|pair| BLOCKS.contains(&pair[1].kind))?[0];
    (!statement.kind.ends_with("definition")).then_some(statement)
}

pub fn is_assigned(code: &Code<'_>, name: Span) -> bool {
    assignment_to(code, name).is_some()
}

/// The innermost first.
fn functions_around<'c>(code: &'c Code<'_>, span: Span) -> impl Iterator<Item = Node<'c>> {
    code.tokens.around(span).into_iter().filter(|it| code.rules.functions.has(it.kind))
}

fn assignment_to<'c>(code: &'c Code<'_>, name: Span) -> Option<Node<'c>> {
    let around = code.tokens.around(name);
    let is_list = |kind: &str| kind.contains("pattern") && kind != "as_pattern_target" || kind == "expression_list";
    let pair = around.windows(2).find(|pair| !is_list(pair[1].kind))?;
    let is_target = match pair[1].kind {
        kind if ASSIGNMENTS.contains(&kind) => pair[0].field == "left",
        "named_expression" | "function_definition" | "class_definition" => pair[0].field == "name",
        "update_expression" | "inc_statement" | "dec_statement" => true,
        kind => matches!(kind, "as_pattern_target" | "dotted_name" | "aliased_import"),
    };
    is_target.then_some(pair[1])
}

/// None unless the name is declared here, with a value.
fn value_of<'c>(code: &'c Code<'_>, name: Span) -> Option<Node<'c>> {
    let around = code.tokens.around(name);
    let pair = around.windows(2).find(|pair| pair[1].kind != "expression_list")?;
    let declares =
        ["assignment", "variable_declarator", "short_var_declaration", "var_spec", "const_spec", "let_declaration"];
    let is_name = declares.contains(&pair[1].kind) && matches!(pair[0].field, "left" | "name" | "pattern");
    code.tokens.children(Some(&pair[1])).into_iter().find(|it| is_name && matches!(it.field, "right" | "value"))
}

/// Up to where code may run before one of the uses does.
fn last_moment(code: &Code<'_>, declaration: Span, uses: &[Span]) -> u32 {
    let function = functions_around(code, declaration).next();
    let scope_end = function.map_or(code.text.len() as u32, |it| it.span.end);
    let of_use = |used: &Span| {
        let around = code.tokens.around(*used).into_iter().filter(|it| !it.span.contains(declaration));
        let ends = around.map(|outer| match outer.kind {
            kind if code.rules.functions.has(kind) || kind == "generator_expression" => scope_end,
            kind if LOOPS.contains(&kind) && !is_evaluated_once(code, &outer, *used) => outer.span.end,
            _ => used.start,
        });
        ends.max()
    };
    uses.iter().filter_map(of_use).max().unwrap_or_default().max(declaration.end)
}

/// As is what a loop goes through.
fn is_evaluated_once(code: &Code<'_>, repeated: &Node<'_>, part: Span) -> bool {
    let is_subject =
        |it: &Node<'_>| matches!(it.field, "right" | "value" | "initializer" | "init") || it.kind == "range_clause";
    code.tokens.children(Some(repeated)).iter().any(|it| it.span.contains(part) && is_subject(it))
}

/// Whether a Python value depends on what is in an object, and not only on which object a name means.
fn reads_objects(code: &Code<'_>, span: Span) -> bool {
    let function = functions_around(code, span).next();
    let is_immutable = |name: &str| {
        let own = code
            .facts
            .bindings
            .iter()
            .filter(|it| function.is_some_and(|own| own.span.range().contains(&(it.start as usize))));
        let declared = { own }.find(|it| code.facts.names[it.name] == *name).and_then(|it| it.typing.declared);
        declared.is_some_and(|it| matches!(code.slice(it.span), "int" | "float" | "bool" | "str" | "bytes"))
    };
    let parts = code.tokens.within(span);
    parts.iter().any(|it| it.kind == "identifier" && it.span != span && !is_immutable(code.slice(it.span)))
}

/// Whether a part of a statement is evaluated just once, and with `comes_first` before whatever `value` could affect or
/// be affected by.
fn check_place(code: &Code<'_>, part: Span, statement: Span, comes_first: bool, value: Span) -> Verdict {
    let around = Vec::from_iter(code.tokens.around(part).into_iter().filter(|it| statement.contains(it.span)));
    let mut before = vec![Span { end: part.start, ..statement }];
    for (inner, outer) in around.iter().zip(around.iter().skip(1)) {
        let children = code.tokens.children(Some(outer));
        let lies_past = |child: usize| children.get(child).is_some_and(|it| it.span.end <= part.start);
        let may_skip = match outer.kind {
            "assert_statement" => lies_past(1),
            "comparison_operator" => lies_past(2),
            "boolean_operator" | "binary_expression" => {
                lies_past(1) && matches!(code.slice(children[1].span), "and" | "or" | "&&" | "||" | "??")
            }
            kind if LOOPS.contains(&kind) => !is_evaluated_once(code, outer, part),
            kind => {
                CONDITIONALS.contains(&kind)
                    || code.rules.functions.has(kind)
                    || matches!(inner.field, "consequence" | "alternative")
            }
        };
        if may_skip {
            let kind = outer.kind.replace('_', " ");
            return Err(format!("the {kind} around it may evaluate it later, again or not at all"));
        }
        if code.family == Family::Python && outer.kind == "assignment" && inner.field == "left" {
            before.push(Span { start: inner.span.end, ..outer.span });
        }
    }
    let is_read = |node: &Node<'_>| {
        let is_callee =
            || code.tokens.around(node.span).iter().any(|it| it.field == "function" && it.span.contains(node.span));
        MEMBERS.contains(&node.kind) && !is_callee() && !is_assigned(code, node.span)
    };
    let is_in_the_way = |span: &Span| {
        code.has_effects(*span) || code.has_effects(value) && code.tokens.within(*span).iter().any(is_read)
    };
    match comes_first && before.iter().any(is_in_the_way) {
        true => Err("it would run in another order than a call or a read before it".to_owned()),
        false => Ok(()),
    }
}
