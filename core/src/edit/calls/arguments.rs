//! Gives one call the arguments that the new parameters need, or says why that would be a guess.

use pillion_syntax::{Family, List, Span};
use pillion_workspace::pattern;

use super::change::Change;
use super::list::Entry;
use super::parameters::{Parameter, Role};
use crate::edit::code::Code;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    NoCall,
    Spread,
    Unfitting,
    DroppedEffect,
    /// The call is changed all the same.
    Reordered,
}

pub struct Argument {
    pub span: Span,
    /// With the calls inside it already changed.
    pub text: String,
    pub name: Option<Span>,
    pub is_spread: bool,
}

pub struct Rewritten {
    pub entries: Vec<Entry>,
    pub dropped: String,
    pub is_reordered: bool,
}

impl Doubt {
    pub fn explain(self) -> &'static str {
        match self {
            Doubt::NoCall => "left as they are, being no calls",
            Doubt::Spread => "left as they are, since they spread their arguments",
            Doubt::Unfitting => "left as they are, since their arguments do not fit the parameters",
            Doubt::DroppedEffect => "left as they are, since the argument to drop may have side effects",
            Doubt::Reordered => "changed, so that arguments which may have side effects run in another order",
        }
    }
}

pub fn read(code: &Code<'_>, list: &List, mut text_of: impl FnMut(Span) -> String) -> Vec<Argument> {
    let is_generator = code.tokens.around(list.span).first().is_some_and(|node| node.kind == "generator_expression");
    let argument = |span: &Span| {
        let node = code.tokens.around(*span).into_iter().take_while(|node| node.span == *span).last();
        let is_named = node.is_some_and(|node| code.rules.named_arguments.has(node.kind));
        let text = text_of(*span);
        Argument {
            span: *span,
            name: is_named.then(|| Some(code.tokens.children(node.as_ref()).first()?.span)).flatten(),
            is_spread: node.is_some_and(|node| code.rules.spreads.has(node.kind)),
            text: if is_generator { format!("({text})") } else { text },
        }
    };
    list.items.iter().map(argument).collect()
}

/// `gives_receiver` for a call such as `Base.method(self)`.
pub fn rewrite(
    code: &Code<'_>,
    change: &Change,
    arguments: &[Argument],
    gives_receiver: bool,
) -> Result<Rewritten, Doubt> {
    let kept = |index: usize| Entry { origin: Some(index), text: arguments[index].text.clone() };
    let can_name = !code.rules.named_arguments.0.is_empty();
    let added = || change.new.iter().filter_map(|slot| Some((&slot.parameter, slot.argument.as_deref()?)));
    let bound = match bind(code, &change.old, arguments, gives_receiver) {
        Err(Doubt::Spread)
            if can_name && change.only_appends() && !added().any(|(it, _)| is_positional_only(change, it)) =>
        {
            let named = added().map(|(parameter, argument)| Entry { origin: None, text: named(parameter, argument) });
            let entries = (0..arguments.len()).map(kept).chain(named).collect();
            return Ok(Rewritten { entries, dropped: String::new(), is_reordered: false });
        }
        bound => bound?,
    };
    let is_taken_over = |(argument, bound): (&Argument, &usize)| {
        let mut new = change.new.iter().filter(|slot| slot.origin.is_none());
        change.old[*bound].role == Role::NamedRest
            && argument.name.is_some_and(|name| new.any(|slot| slot.parameter.name == code.slice(name)))
    };
    if arguments.iter().zip(&bound).any(is_taken_over) {
        return Err(Doubt::Unfitting);
    }
    let dropped = Vec::from_iter((0..arguments.len()).filter(|index| change.is_dropped(bound[*index])));
    if dropped.iter().any(|index| code.has_effects(arguments[*index].span)) {
        return Err(Doubt::DroppedEffect);
    }

    // Arguments go by position until one is left out or named. Optional ones before them are then filled in.
    let (mut placed, mut by_name, mut skipped, mut is_positional) = (Vec::new(), Vec::new(), 0, true);
    for slot in change.new.iter().filter(|slot| gives_receiver || slot.parameter.role != Role::Receiver) {
        let (parameter, given) =
            (&slot.parameter, (0..arguments.len()).filter(|index| Some(bound[*index]) == slot.origin));
        let new = slot.argument.as_ref().map(|argument| Entry { origin: None, text: argument.clone() });
        let values = Vec::from_iter(given.map(kept).chain(new));
        if values.is_empty() && parameter.role == Role::Plain {
            let was_required = slot.origin.is_some_and(|origin| change.old[origin].default.is_none());
            if parameter.default.is_none() && !(was_required && code.rules.omitted.is_some()) {
                return Err(Doubt::Unfitting);
            }
            (skipped, is_positional) = (skipped + 1, is_positional && !can_name);
        }
        for value in values {
            let is_named = can_name
                && value.origin.map_or_else(
                    || is_named(&value.text),
                    |it| arguments[it].name.is_some() || arguments[it].text.starts_with("**"),
                );
            is_positional &= !is_named;
            if is_positional {
                let omitted = || code.rules.omitted.map(|text| Entry { origin: None, text: text.to_owned() });
                placed.extend((0..std::mem::take(&mut skipped)).filter_map(|_| omitted()).chain([value]));
            } else if parameter.role == Role::Rest || is_positional_only(change, parameter) {
                return Err(Doubt::Unfitting);
            } else {
                by_name.push(if is_named { value } else { Entry { text: named(parameter, &value.text), ..value } });
            }
        }
        is_positional &= !parameter.ends_positions();
    }
    by_name.sort_by_key(|entry| (entry.text.starts_with("**"), entry.origin.is_none(), entry.origin));
    placed.extend(by_name);
    // A call can change what is no local.
    let acts = |index: &usize| code.has_effects(arguments[*index].span);
    let order = placed.iter().filter_map(|entry| entry.origin);
    let order =
        Vec::from_iter(order.filter(|index| acts(index) || !code.facts.uses_in(arguments[*index].span).is_empty()));
    let is_reordered = order.iter().enumerate().filter(|(_, index)| acts(index)).any(|(place, index)| {
        order[..place].iter().any(|other| other > index) || order[place..].iter().any(|other| other < index)
    });
    let dropped = Vec::from_iter(dropped.iter().map(|index| code.slice(arguments[*index].span))).join(" ");
    Ok(Rewritten { is_reordered, entries: placed, dropped })
}

/// The index of each argument's parameter.
fn bind(
    code: &Code<'_>,
    parameters: &[Parameter],
    arguments: &[Argument],
    gives_receiver: bool,
) -> Result<Vec<usize>, Doubt> {
    let with_role = |role| parameters.iter().position(|it| it.role == role);
    let positional = parameters.iter().enumerate().take_while(|(_, it)| !it.ends_positions());
    let mut free = positional
        .filter(|(_, it)| it.role == Role::Plain || gives_receiver && it.role == Role::Receiver)
        .map(|(index, _)| index);
    let mut bound = Vec::new();
    for argument in arguments {
        bound.push(match (argument.name, argument.text.starts_with("**")) {
            (Some(name), _) => {
                let own = parameters.iter().position(|it| it.role == Role::Plain && it.name == code.slice(name));
                own.or(with_role(Role::NamedRest)).ok_or(Doubt::Unfitting)?
            }
            (None, true) => return Err(Doubt::Spread),
            (None, false) => match free.next() {
                Some(_) if argument.is_spread => return Err(Doubt::Spread),
                next => next.or(with_role(Role::Rest)).ok_or(Doubt::Unfitting)?,
            },
        });
    }
    Ok(bound)
}

fn is_positional_only(change: &Change, parameter: &Parameter) -> bool {
    let mut later = change.new.iter().skip_while(|slot| !std::ptr::eq(&slot.parameter, parameter));
    later.any(|slot| slot.parameter.text == "/")
}

fn is_named(argument: &str) -> bool {
    pattern!(r"^\w+\s*=[^=]").is_match(argument)
}

fn named(parameter: &Parameter, argument: &str) -> String {
    if is_named(argument) { argument.to_owned() } else { format!("{}={argument}", parameter.name) }
}

/// Whether a call's first argument is the method's receiver.
pub fn gives_receiver(code: &Code<'_>, name_start: usize, is_type: impl Fn(u32) -> bool) -> bool {
    let qualifier = code.qualifier(name_start);
    match code.family {
        Family::Rust => code.text[..name_start].trim_end().ends_with("::"),
        Family::Python => {
            !qualifier.is_empty() && is_type(code.text[..qualifier.end].trim_end_matches(['.', ' ']).len() as u32 - 1)
        }
        _ => false,
    }
}
