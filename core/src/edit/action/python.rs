//! Extracts and inlines in Python, whose usual servers do neither.

use std::collections::BTreeSet;
use std::ops::Range;

use pillion_syntax::{Binding, Node, Span};
use pillion_workspace::text::{Splice, TextEdit, with_line_ending};
use pillion_workspace::{Error, Result, Text, WorkPath};

use super::order::{is_assigned, statement_around};
use crate::edit::code::Code;
use crate::edit::layout::{indentation, whole_lines};

const EXTRACT_FUNCTION: (&str, &str) = ("Extract function", "refactor.extract.function");
const EXTRACT_VARIABLE: (&str, &str) = ("Extract variable", "refactor.extract.variable");
const INLINE_VARIABLE: (&str, &str) = ("Inline variable", "refactor.inline.variable");

/// Expressions that need no brackets anywhere.
const ATOMS: [&str; 15] = [
    "identifier",
    "call",
    "attribute",
    "subscript",
    "string",
    "true",
    "false",
    "none",
    "list",
    "tuple",
    "dictionary",
    "set",
    "parenthesized_expression",
    "list_comprehension",
    "dictionary_comprehension",
];

pub fn offers(path: &WorkPath, text: &Text, range: Range<usize>) -> Vec<(&'static str, &'static str)> {
    let Some(code) = path.as_str().ends_with(".py").then(|| Code::of(path.as_str(), text).ok()).flatten() else {
        return Vec::new();
    };
    let span = Span::from(range);
    let is_expression = expression(&code, span).is_some();
    let fitting = [
        (
            EXTRACT_FUNCTION,
            function_around(&code, span).is_some() && (is_expression || !statements(&code, span).is_empty()),
        ),
        (EXTRACT_VARIABLE, is_expression),
        (INLINE_VARIABLE, variable(&code, span).is_some()),
    ];
    fitting.into_iter().filter(|(_, fits)| *fits).map(|(action, _)| action).collect()
}

pub fn edit(path: &WorkPath, text: &Text, range: Range<usize>, title: &str, name: Option<&str>) -> Result<TextEdit> {
    let (code, span, name) = (Code::of(path.as_str(), text)?, Span::from(range), name.unwrap_or("extracted").trim());
    let splices = if title == INLINE_VARIABLE.0 {
        inline(&code, span)
    } else if !pillion_workspace::pattern!(r"^[^\W\d]\w*$").is_match(name)
        || !code.variables(Span::from(0..text.len()), name).is_empty()
    {
        Err(format!("`{name}` is taken, or no name. Give another `newName`"))
    } else if title == EXTRACT_VARIABLE.0 {
        extract_variable(&code, span, name)
    } else {
        extract_function(&code, span, name)
    };
    let ended = |it: Splice| Splice { text: with_line_ending(&it.text, text.line_ending()).into_owned(), ..it };
    TextEdit::new(
        text,
        splices
            .map_err(|cause| Error::refused(format!("{title} at {}: {cause}.", code.place(span.start))))?
            .into_iter()
            .map(ended)
            .collect(),
    )
}

type Splices = std::result::Result<Vec<Splice>, String>;

fn extract_variable(code: &Code<'_>, span: Span, name: &str) -> Splices {
    let statement = statement_around(code, span).ok_or("it lies in no statement. Select an expression")?;
    let (start, value) = (statement.span.start as usize, code.slice(span));
    let margin = &code.text[whole_lines(code.text, start..start + 1).start..start];
    if !margin.trim().is_empty() {
        return Err("its statement shares a line. Give it one of its own".to_owned());
    }
    let is_atom = expression(code, span).is_some_and(|it| ATOMS.contains(&it.kind));
    let value = if value.contains('\n') && !is_atom { format!("({value})") } else { value.to_owned() };
    Ok(vec![
        Splice { range: start..start, text: format!("{name} = {value}\n{margin}") },
        Splice { range: span.range(), text: name.to_owned() },
    ])
}

fn inline(code: &Code<'_>, span: Span) -> Splices {
    let (binding, function) = variable(code, span).ok_or("it is no local. Select one")?;
    let (name, own) = (&code.facts.names[binding.name], name_span(code, &binding));
    let assignment = code.tokens.around(own)[1];
    let value =
        code.tokens.children(Some(&assignment)).into_iter().find(|it| it.field == "right").ok_or("it has no value")?;
    let uses = Vec::from_iter(code.variables(function.span, name).into_iter().filter(|it| *it != own));
    let block = code
        .tokens
        .around(assignment.span)
        .into_iter()
        .find(|it| it.kind == "block")
        .map_or(function.span, |it| it.span);
    if uses.is_empty() || uses.iter().any(|it| is_assigned(code, *it) || it.start < own.start || !block.contains(*it)) {
        return Err(format!(
            "`{name}` is unused, assigned again, or used where this assignment may not have run. Use `replace_text`"
        ));
    }
    let text = |used: Span| {
        let parent = code.tokens.around(used)[1].kind;
        let is_whole = matches!(parent, "argument_list" | "keyword_argument" | "return_statement" | "assignment")
            && !matches!(value.kind, "expression_list" | "yield");
        let is_number = matches!(value.kind, "integer" | "float") && parent != "attribute";
        if is_whole || is_number || ATOMS.contains(&value.kind) {
            code.slice(value.span).to_owned()
        } else {
            format!("({})", code.slice(value.span))
        }
    };
    Ok(uses
        .iter()
        .map(|used| Splice { range: used.range(), text: text(*used) })
        .chain([super::order::removal(code, assignment.span)])
        .collect())
}

/// The locals that the code reads become parameters, and those that it leaves for later are returned.
fn extract_function(code: &Code<'_>, span: Span, name: &str) -> Splices {
    let (function, body) = (function_around(code, span).ok_or("it lies in no function")?, statements(code, span));
    let span = body
        .first()
        .zip(body.last())
        .map_or(span, |(first, last)| Span { start: first.span.start, end: last.span.end });
    let is_own = |node: &Node<'_>, barriers: &[&str]| {
        !code.tokens.around(node.span).iter().any(|it| span.contains(it.span) && barriers.contains(&it.kind))
    };
    let nodes = code.tokens.within(span);
    let always_returns = body.last().is_some_and(|last| last.kind == "return_statement");
    let leaves = |node: &&Node<'_>| match node.kind {
        "return_statement" => !always_returns && is_own(node, &["function_definition"]),
        "break_statement" | "continue_statement" => is_own(node, &["for_statement", "while_statement"]),
        "yield" | "nonlocal_statement" | "global_statement" | "delete_statement" => true,
        "identifier" => {
            matches!(code.slice(node.span), "super" | "locals")
                || code.slice(node.span).starts_with("__") && !code.slice(node.span).ends_with("__")
        }
        _ => false,
    };
    if let Some(node) = nodes.iter().find(leaves) {
        return Err(format!(
            "`{}` would mean something else in another function. Select less",
            code.slice(node.span).lines().next().unwrap_or_default()
        ));
    } else if code
        .tokens
        .within(function.span)
        .iter()
        .any(|it| matches!(it.kind, "global_statement" | "nonlocal_statement"))
    {
        return Err("its function rebinds outer names. Use `replace_text`".to_owned());
    }

    let outermost = code.top_level(span).ok_or("it lies in no function")?.span;
    let functions = Vec::from_iter(code.tokens.around(span).into_iter().filter(|it| it.kind == "function_definition"));
    let scope = functions.last().map_or(function.span, |it| it.span);
    let inner = code
        .facts
        .outline
        .declarations
        .iter()
        .filter(|it| scope.contains(it.span) && it.span != scope && it.name_span.start > scope.start + 12)
        .map(|it| it.name.as_str());
    let imported = code
        .facts
        .imports
        .iter()
        .filter(|it| scope.contains(it.span))
        .filter_map(|it| it.alias.as_deref().or(it.name.as_deref()).or(it.module.split('.').next()));
    let bound = code
        .facts
        .bindings
        .iter()
        .filter(|it| scope.range().contains(&(it.start as usize)))
        .map(|it| &code.facts.names[it.name]);
    let repeated = code
        .tokens
        .around(span)
        .into_iter()
        .rfind(|it| function.span.contains(it.span) && matches!(it.kind, "for_statement" | "while_statement"));
    // A comprehension binds its names after the expression that reads them.
    let is_bound_around = |name: &Span| {
        let binder = code
            .tokens
            .around(*name)
            .windows(3)
            .find_map(|it| (it[0].field == "left" && it[1].kind == "for_in_clause").then_some(it[2].span));
        binder.is_some_and(|comprehension| comprehension.contains(span))
    };
    let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
    for local in BTreeSet::from_iter(bound.chain(inner).chain(imported).chain(["self", "cls"])) {
        let (inside, outside): (Vec<Span>, Vec<Span>) =
            code.variables(scope, local).into_iter().partition(|it| span.contains(*it));
        let Some(first) = inside.first() else { continue };
        let is_set_at_once = |it: &Span| {
            let around = code.tokens.around(*it);
            let statement = body.iter().find(|statement| statement.span.contains(*it));
            is_assigned(code, *it)
                && around[1].kind != "augmented_assignment"
                && statement
                    .is_some_and(|own| own.kind == "expression_statement" && code.variables(own.span, local).len() == 1)
        };
        let is_input = outside.iter().any(|it| {
            it.start < span.start || repeated.is_some_and(|own| own.span.contains(*it)) || is_bound_around(it)
        }) && !is_set_at_once(first);
        let is_captured = |it: &Span| {
            let is_closure = |node: &Node<'_>| {
                matches!(node.kind, "lambda" | "generator_expression" | "function_definition")
                    && !node.span.contains(span)
            };
            code.tokens.around(*it).iter().any(is_closure)
        };
        let is_read_later = outside
            .iter()
            .any(|it| it.start > span.start || is_captured(it) || repeated.is_some_and(|own| own.span.contains(*it)))
            || is_input && repeated.is_some();
        if inside.iter().any(|it| is_assigned(code, *it)) && is_read_later && !always_returns {
            if !is_input && !inside.iter().any(is_set_at_once) {
                return Err(format!(
                    "`{local}` is used later, and may not be set by these lines. Give it a value before them"
                ));
            }
            outputs.push(local);
        }
        inputs.extend(is_input.then_some((first.start, local)));
    }
    let is_guard =
        |it: &Node<'_>| function.span.contains(it.span) && matches!(it.kind, "try_statement" | "with_statement");
    let is_one_step = matches!(body[..], [Node { kind: "expression_statement", .. }]);
    if let Some(local) = outputs.first().filter(|_| !is_one_step && code.tokens.around(span).iter().any(is_guard)) {
        return Err(format!(
            "after an exception, the `try` or `with` around it would not see `{local}` set. Select less"
        ));
    }
    inputs.sort_unstable();
    let (inputs, outputs) = (Vec::from_iter(inputs.iter().map(|(_, name)| *name)).join(", "), outputs.join(", "));

    let margin = indentation(code.text.line(code.text.line_of(span.start as usize)));
    let unit = code
        .facts
        .outline
        .declarations
        .iter()
        .find_map(|it| {
            Some(indentation(code.text.line(code.text.line_of(it.body?.start as usize)))).filter(|it| !it.is_empty())
        })
        .unwrap_or("    ");
    let mut lines = String::new();
    let mut at = span.start as usize;
    for line in code.slice(span).split_inclusive('\n') {
        let is_in_string = at > span.start as usize
            && !code.tokens.is_code(at as u32 - 1)
            && code.tokens.around(Span::from(at - 1..at)).iter().all(|it| !it.is_comment);
        lines += &if is_in_string || line.trim().is_empty() {
            line.to_owned()
        } else {
            format!("{unit}{}", line.strip_prefix(margin).unwrap_or(line))
        };
        at += line.len();
    }
    let is_async = nodes.iter().any(|it| matches!(it.kind, "await" | "async"));
    let call = format!("{}{name}({inputs})", if is_async { "await " } else { "" });
    let (lines, call) = match () {
        _ if body.is_empty() && lines.contains('\n') => (format!("{unit}return ({})", lines.trim_start()), call),
        _ if body.is_empty() => (format!("{unit}return {}", lines.trim_start()), call),
        _ if always_returns => (lines, format!("return {call}")),
        _ if outputs.is_empty() => (lines, call),
        _ => (format!("{lines}\n{unit}return {outputs}"), format!("{outputs} = {call}")),
    };
    let above = code
        .facts
        .outline
        .declarations
        .iter()
        .find(|it| it.span.start == outermost.start)
        .map_or(outermost.start, |it| it.full_span.start) as usize;
    let definition = format!("{}def {name}({inputs}):\n{lines}\n\n\n", if is_async { "async " } else { "" });
    Ok(vec![Splice { range: above..above, text: definition }, Splice { range: span.range(), text: call }])
}

fn expression<'c>(code: &'c Code<'_>, span: Span) -> Option<Node<'c>> {
    let is_expression = |it: &Node<'_>| {
        ATOMS.contains(&it.kind)
            || ["_operator", "_expression", "_comprehension", "integer", "float", "await"]
                .iter()
                .any(|end| it.kind.ends_with(end))
    };
    let node = code.tokens.around(span).into_iter().find(|it| it.span == span && is_expression(it))?;
    (!matches!(node.field, "attribute" | "name") && !is_assigned(code, span)).then_some(node)
}

/// The statements of one block that a span covers, if it covers nothing else but comments.
fn statements<'c>(code: &'c Code<'_>, span: Span) -> Vec<Node<'c>> {
    let first = code
        .tokens
        .within(span)
        .into_iter()
        .find(|it| !it.is_comment)
        .map_or(span, |it| Span { start: it.span.start, end: it.span.start + 1 });
    let block = code.tokens.around(first).into_iter().find(|it| it.kind == "block");
    let mut covered = block.map_or_else(Vec::new, |block| code.tokens.children(Some(&block)));
    covered.retain(|it| it.span.overlaps(span) && !it.is_comment);
    let is_rest_comment = |last: &Node<'_>| {
        code.text[last.span.end as usize..span.end as usize]
            .lines()
            .all(|it| it.trim().is_empty() || it.trim().starts_with('#'))
    };
    if covered.iter().all(|it| span.contains(it.span)) && covered.last().is_some_and(is_rest_comment) {
        covered
    } else {
        Vec::new()
    }
}

fn function_around<'c>(code: &'c Code<'_>, span: Span) -> Option<Node<'c>> {
    code.tokens
        .around(span)
        .windows(2)
        .find(|pair| pair[0].field == "body" && pair[1].kind == "function_definition")
        .map(|pair| pair[1])
}

/// The local that a selection names or assigns, with its function.
fn variable<'c>(code: &'c Code<'_>, span: Span) -> Option<(Binding, Node<'c>)> {
    let (function, name) = (function_around(code, span)?, crate::edit::code::words(code.slice(span)).next()?.1);
    let is_it =
        |it: &&Binding| code.facts.names[it.name] == *name && function.span.range().contains(&(it.start as usize));
    let binding = *code.facts.bindings.iter().find(is_it)?;
    let is_plain = code
        .tokens
        .around(name_span(code, &binding))
        .get(1..3)
        .is_some_and(|it| it[0].kind == "assignment" && it[1].kind == "expression_statement");
    (is_plain && (binding.start == span.start || code.slice(span) == name)).then_some((binding, function))
}

fn name_span(code: &Code<'_>, binding: &Binding) -> Span {
    Span { start: binding.start, end: binding.start + code.facts.names[binding.name].len() as u32 }
}
