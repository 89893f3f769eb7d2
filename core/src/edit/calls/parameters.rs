//! A declaration's parameters, read from its list.

use pillion_syntax::{Family, Kind, List, Span};
use pillion_workspace::pattern;

use super::list::Entry;
use crate::edit::code::Code;

#[derive(Clone, Debug)]
pub struct Parameter {
    /// Empty for a pattern, or for a bare type.
    pub name: String,
    /// None for one that is not in the text yet.
    pub name_span: Option<Span>,
    pub text: String,
    pub role: Role,
    /// Empty for TypeScript's `a?: T`.
    pub default: Option<String>,
    /// The item of the list that declares it. Go's `a, b int` is one.
    pub item: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Plain,
    /// `self` or `this`, which most calls give before the dot.
    Receiver,
    /// It takes any number of arguments.
    Rest,
    NamedRest,
    /// Python's `*` and `/`.
    Marker,
}

pub struct Parameters {
    pub list: List,
    pub all: Vec<Parameter>,
}

impl Parameters {
    /// Of the declaration whose name starts here.
    pub fn at(code: &Code<'_>, name_start: usize) -> Option<Parameters> {
        let outline = &code.facts.outline;
        let declaration = outline.declarations.iter().rfind(|it| it.name_span.start as usize == name_start)?;
        let list = code.tokens.list_after(declaration.name_span);
        let list = list.filter(|_| declaration.parameters.is_some() && !declaration.damaged)?;
        let mut all = Vec::from_iter(list.items.iter().enumerate().flat_map(|(index, item)| read(code, index, *item)));
        let is_in_class = declaration.parent.is_some_and(|it| outline.declarations[it as usize].kind == Kind::Class);
        let is_bound = code.family == Family::Python
            && is_in_class
            && !declaration.decorators.iter().any(|it| it == "staticmethod");
        if let Some(first) = all.first_mut().filter(|first| first.role == Role::Plain) {
            let is_own = code.family != Family::Python
                && code.family != Family::Go
                && pattern!(r"^(?:&\s*(?:'\w+\s+)?)?(?:mut\s+)?(?:self|this)\b|\bthis$").is_match(&first.text);
            first.role = if is_bound || is_own { Role::Receiver } else { Role::Plain };
        }
        Some(Parameters { list, all })
    }
}

impl Parameter {
    /// Whether a call can give it, or anything after it, only by name.
    pub fn ends_positions(&self) -> bool {
        self.role == Role::Rest || self.role == Role::Marker && self.text == "*"
    }
}

/// Parameters of one Go group stay one while they are neighbours.
pub fn entries(parameters: &[Parameter]) -> Vec<Entry> {
    let groups = parameters
        .chunk_by(|one, next| one.item.is_some() && one.item == next.item && shared_type(one) == shared_type(next));
    let mut seen = Vec::new();
    let entry = |group: &[Parameter]| {
        let (last, earlier) = (&group[group.len() - 1], &group[..group.len() - 1]);
        let names = String::from_iter(earlier.iter().map(|it| format!("{}, ", it.name)));
        let origin = last.item.filter(|item| !seen.contains(item));
        seen.extend(origin);
        Entry { origin, text: names + &last.text }
    };
    groups.map(entry).collect()
}

fn shared_type(parameter: &Parameter) -> &str {
    parameter.text.strip_prefix(&parameter.name).unwrap_or(&parameter.text)
}

fn read(code: &Code<'_>, index: usize, item: Span) -> Vec<Parameter> {
    let (text, around) = (code.slice(item), code.tokens.around(item));
    let node = around.iter().take_while(|node| node.span == item).last();
    let parts = node.map_or_else(Vec::new, |node| code.tokens.children(Some(node)));
    let role = match text {
        "*" | "/" => Role::Marker,
        _ if text.starts_with("**") => Role::NamedRest,
        _ if text.starts_with("...") || code.family == Family::Python && text.starts_with('*') => Role::Rest,
        _ if parts.iter().any(|part| part.kind == "...") => Role::Rest,
        _ => Role::Plain,
    };
    let sign = parts.iter().find(|part| matches!(part.kind, "=" | "?"));
    let default = sign
        .map(|sign| if sign.kind == "=" { code.text[sign.span.end as usize..item.end as usize].trim() } else { "" });
    let parameter = |name_span: Option<Span>, text: String| {
        let name = name_span.map_or("", |span| code.slice(span)).to_owned();
        Parameter { name, name_span, text, role, default: default.map(str::to_owned), item: Some(index) }
    };
    if code.family == Family::Go {
        let names = Vec::from_iter(parts.iter().filter(|part| part.field == "name").map(|part| part.span));
        let Some(last) = names.last() else { return vec![parameter(None, text.to_owned())] };
        let kind = &code.text[last.end as usize..item.end as usize];
        return names.iter().map(|name| parameter(Some(*name), format!("{}{kind}", code.slice(*name)))).collect();
    }
    let bound = code.facts.bindings.iter().find(|it| it.is_parameter && item.range().contains(&(it.start as usize)));
    let bound = bound.filter(|_| !text.starts_with(['{', '[', '(']));
    let name = bound.map(|it| Span { start: it.start, end: it.start + code.facts.names[it.name].len() as u32 });
    // TypeScript's can declare a field instead.
    let name = code
        .facts
        .outline
        .declarations
        .iter()
        .find(|it| it.span == item && it.kind == Kind::Field)
        .map(|it| it.name_span)
        .or(name);
    let is_word = || pattern!(r"^\w+$").is_match(text).then_some(item);
    vec![parameter(name.or_else(is_word), text.to_owned())]
}
