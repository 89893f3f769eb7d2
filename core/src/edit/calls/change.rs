//! What the caller's new list means: where each parameter comes from, and what calls pass for the new ones.

use pillion_syntax::{Family, Span};
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result, Text, pattern};

use super::parameters::{Parameter, Parameters, Role};
use crate::edit::code::Code;

pub struct Change {
    pub old: Vec<Parameter>,
    pub new: Vec<Slot>,
}

pub struct Slot {
    pub parameter: Parameter,
    /// Its index among the old parameters.
    pub origin: Option<usize>,
    /// The caller wrote it out.
    pub is_declared: bool,
    pub argument: Option<String>,
}

impl Change {
    pub fn new(
        code: &Code<'_>,
        name_start: usize,
        own: &Parameters,
        wanted: &[String],
        arguments: Option<&str>,
    ) -> Result<Change> {
        let (old, mut new) = (own.all.clone(), Vec::new());
        for entry in wanted.iter().map(|entry| entry.trim()) {
            let named = |name: &str| old.iter().position(|it| !name.is_empty() && (it.name == name || it.text == name));
            match named(entry).or_else(|| entry.parse::<usize>().ok()?.checked_sub(1)) {
                Some(index) => {
                    let missing = || {
                        Error::usage(format!("it has {}, so none is number {entry}.", count(old.len(), "parameter")))
                    };
                    let parameter = old.get(index).ok_or_else(missing)?.clone();
                    new.push(Slot { parameter, origin: Some(index), is_declared: false, argument: None });
                }
                None => new.extend(declared(code, name_start, own, entry)?.into_iter().map(|parameter| {
                    let origin = named(&parameter.name);
                    let parameter =
                        Parameter { item: origin.and_then(|origin| old[origin].item), name_span: None, ..parameter };
                    Slot { parameter, origin, is_declared: true, argument: None }
                })),
            }
        }
        if let Some(receiver) =
            old.first().filter(|it| it.role == Role::Receiver && new.iter().all(|slot| slot.origin != Some(0)))
        {
            new.insert(0, Slot { parameter: receiver.clone(), origin: Some(0), is_declared: false, argument: None });
        }
        let mut change = Change { old, new };
        change.assign(code, arguments.unwrap_or_default())?;
        change.check_order(code.family)?;
        Ok(change)
    }

    pub fn is_dropped(&self, index: usize) -> bool {
        self.new.iter().all(|slot| slot.origin != Some(index))
    }

    /// Whether every old parameter keeps its place.
    pub fn only_appends(&self) -> bool {
        (0..self.old.len()).all(|index| self.new.get(index).is_some_and(|slot| slot.origin == Some(index)))
    }

    /// The new list of the declaration or of one that has to match it, whose parameters may have other names.
    pub fn applied_to(&self, theirs: &[Parameter], has_defaults: bool) -> Vec<Parameter> {
        let parameter = |slot: &Slot| {
            let (own, their) = (&slot.parameter, slot.origin.map(|origin| &theirs[origin]));
            let mut new = match their {
                Some(their) if !slot.is_declared => return their.clone(),
                Some(their) if their.name != own.name && !their.name.is_empty() => {
                    let at = pillion_analysis::search::words_in(&own.text, &own.name).next().unwrap_or(0..0);
                    let text = format!("{}{}{}", &own.text[..at.start], their.name, &own.text[at.end..]);
                    Parameter { text, name: their.name.clone(), item: their.item, ..own.clone() }
                }
                _ => Parameter { item: their.and_then(|their| their.item), ..own.clone() },
            };
            if let Some(default) = new.default.as_ref().filter(|it| !has_defaults && !it.is_empty()) {
                let head = new.text[..new.text.len() - default.len()].trim_end().trim_end_matches('=').trim_end();
                new.text = head.replacen(&new.name, &format!("{}?", new.name), 1);
            }
            new
        };
        self.new.iter().map(parameter).collect()
    }

    /// One argument for each new parameter, or for each of them that has no default.
    fn assign(&mut self, code: &Code<'_>, arguments: &str) -> Result<()> {
        let is_new = |slot: &&mut Slot| slot.origin.is_none() && slot.parameter.role == Role::Plain;
        let mut slots = Vec::from_iter(self.new.iter_mut().filter(is_new));
        let arguments = if slots.len() == 1 && !arguments.trim().is_empty() {
            vec![arguments.trim().to_owned()]
        } else {
            split(code, arguments)
        };
        if slots.len() != arguments.len() {
            slots.retain(|slot| slot.parameter.default.is_none());
        }
        if slots.len() != arguments.len() {
            let names = Vec::from_iter(slots.iter().map(|slot| format!("`{}`", slot.parameter.text)));
            let old = Vec::from_iter(self.old.iter().map(|it| it.name.as_str())).join(", ");
            return Err(Error::usage(match names.is_empty() {
                true => "`argument` fits no new parameter. Leave it out, or declare one in `parameters`.".to_owned(),
                false => format!(
                    "it needs `argument`: what calls pass for {}, with commas between. The old parameters are ({old}).",
                    names.join(" and ")
                ),
            }));
        }
        slots.into_iter().zip(arguments).for_each(|(slot, argument)| slot.argument = Some(argument));
        Ok(())
    }

    fn check_order(&self, family: Family) -> Result<()> {
        for (index, Slot { parameter, origin, .. }) in self.new.iter().enumerate() {
            let earlier = || self.new[..index].iter().map(|slot| &slot.parameter);
            let is_positional = parameter.role == Role::Plain && !earlier().any(Parameter::ends_positions);
            let fault = if origin.is_some() && self.new[..index].iter().any(|slot| slot.origin == *origin) {
                "is given twice"
            } else if earlier()
                .any(|it| it.role == Role::NamedRest || it.role == Role::Rest && family != Family::Python)
            {
                "follows a parameter that takes any number of arguments"
            } else if is_positional
                && parameter.default.is_none()
                && earlier().any(|it| it.default.as_ref().is_some_and(|it| family == Family::Python || it.is_empty()))
            {
                "has no default, and follows a parameter that is optional"
            } else {
                continue;
            };
            return Err(Error::refused(format!(
                "`{}` {fault}. Give `change_signature` another order.",
                parameter.text
            )));
        }
        Ok(())
    }
}

/// The two names of `old -> new`.
pub fn renaming(entry: &str) -> Option<[&str; 2]> {
    Some(pattern!(r"^\s*([\w$]+)\s*(?:->|→)\s*([\w$]+)\s*$").captures(entry)?.extract().1)
}

/// Reads an entry as the declaration's whole list.
fn declared(code: &Code<'_>, name_start: usize, own: &Parameters, entry: &str) -> Result<Vec<Parameter>> {
    let Span { start, end } = own.list.span;
    let escaped = code.tokens.escaped(start, entry);
    let text = Text::from(format!("{}({escaped}){}", &code.text[..start as usize], &code.text[end as usize..]));
    let read = Parameters::at(&Code::of(code.path, &text)?, name_start).map(|it| it.all).unwrap_or_default();
    // In Go and Rust a lone word reads as a type, and is likelier a misspelled name.
    let is_nameless = read.iter().any(|it| it.name.is_empty() || code.family == Family::Rust && it.name == it.text)
        && pattern!(r"^\w+$").is_match(entry);
    if read.is_empty() || is_nameless && own.all.iter().any(|it| !it.name.is_empty()) {
        let old = Vec::from_iter(own.all.iter().map(|it| it.name.as_str())).join(", ");
        return Err(Error::usage(format!("`{entry}` is neither a parameter's declaration nor one of ({old}).")));
    }
    // Alone, it was read as the first.
    let role = |it: &Parameter| match it.role {
        Role::Receiver if own.all.first().is_none_or(|first| first.name != it.name) => Role::Plain,
        role => role,
    };
    Ok(read.into_iter().map(|it| Parameter { role: role(&it), ..it }).collect())
}

/// At the commas that would part a call's arguments.
fn split(code: &Code<'_>, arguments: &str) -> Vec<String> {
    let (before, after) = match code.family {
        Family::Go => ("var _ = ", ""),
        Family::Rust => ("const _: () = ", ";"),
        Family::Jvm => ("class C { int i = ", "; }"),
        _ => ("", ""),
    };
    let (text, path) =
        (format!("{before}f({arguments}){after}\n"), pillion_syntax::Language::path_for_code(code.path, code.text));
    let list = pillion_syntax::Tokens::of(&path, &text).list_after(Span::from(before.len()..before.len() + 1));
    list.iter().flat_map(|list| &list.items).map(|item| text[item.range()].to_owned()).collect()
}
