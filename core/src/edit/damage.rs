//! What an edit of one declaration would do to the rest of its file.

use std::collections::HashMap;
use std::fmt;

use pillion_syntax::{Declaration, Kind, Outline, Span, SyntaxError};
use pillion_workspace::text::TextEdit;
use pillion_workspace::{Result, Text};

use super::site::Site;

pub enum Damage {
    /// Another declaration is gone, or is no longer the same.
    Neighbour(String),
    /// A name of the same statement would be declared twice.
    Doubled(String),
    Syntax {
        message: String,
        is_in_new_code: bool,
    },
}

/// A text with the declaration that is edited in it.
struct Before<'a> {
    path: &'a str,
    text: &'a Text,
    outline: &'a Outline,
    edited: &'a Declaration,
    /// The names that its statement declares too, whose text and kind may change with it.
    companions: Vec<&'a Declaration>,
}

impl Damage {
    pub fn of(site: &Site, edit: &TextEdit) -> Result<Option<Damage>> {
        // Any text is prose, and a heading of another level is meant to regroup the sections.
        if site.declaration().kind == Kind::Heading {
            return Ok(None);
        }
        let companions: Vec<_> = site.seat.companions.iter().map(|index| &site.outline.declarations[*index]).collect();
        let names: Vec<Span> = companions.iter().map(|it| site.script.origin(it.name_span)).collect();
        let script = Before {
            path: site.path(),
            text: &site.text,
            outline: &site.outline,
            edited: site.declaration(),
            companions,
        };
        let damage = script.damage(edit);
        if !site.script.is_embedded() || damage.as_ref().is_some_and(|damage| !damage.is_in_new_code()) {
            return Ok(damage);
        }
        // New code can also end its script early, as with `</script>`.
        let (symbol, outline) = (site.symbol, &*site.symbol.outline);
        let companions = outline.declarations.iter().filter(|it| names.contains(&it.name_span)).collect();
        let file = Before {
            path: symbol.path().as_str(),
            text: &symbol.document.text,
            outline,
            edited: symbol.declaration(),
            companions,
        };
        Ok(file.damage(&site.in_file(edit)?).or(damage))
    }

    pub fn is_in_new_code(&self) -> bool {
        matches!(self, Damage::Syntax { is_in_new_code: true, .. })
    }
}

impl Before<'_> {
    fn damage(&self, edit: &TextEdit) -> Option<Damage> {
        let text = edit.apply(self.text);
        let outline = pillion_syntax::outline(self.path, &text);
        let neighbours = self.to_neighbours(edit, &text, &outline).or_else(|| self.to_companions(&outline));
        neighbours.or_else(|| self.to_syntax(edit, &outline))
    }

    fn is_companion(&self, other: &Declaration) -> bool {
        self.companions.iter().any(|companion| std::ptr::eq(*companion, other))
    }

    fn to_neighbours(&self, edit: &TextEdit, text: &str, outline: &Outline) -> Option<Damage> {
        let mut candidates: HashMap<_, Vec<&str>> = HashMap::new();
        for new in &outline.declarations {
            candidates.entry((&new.qualified, new.kind, new.exported)).or_default().push(&text[new.span.range()]);
        }
        let edited_to = edit.splices().last().map_or(0, |splice| splice.range.end);
        let is_other = |old: &&Declaration| {
            !self.edited.span.contains(old.span) && !self.is_companion(old) && old.kind != Kind::Heading
        };
        // The innermost first, since the one around it would be named for its sake.
        let lost = self.outline.declarations.iter().rev().filter(is_other).find(|old| {
            let code = &self.text[old.span.range()];
            let tail = self.text.get(edited_to..old.span.end as usize).unwrap_or_default().trim();
            let is_same = |new: &&str| match old.span.contains(self.edited.span) {
                true => new.ends_with(tail),
                false => old.damaged || *new == code,
            };
            let Some(found) = candidates.get_mut(&(&old.qualified, old.kind, old.exported)) else { return true };
            found.iter().rposition(is_same).map(|index| found.remove(index)).is_none()
        });
        lost.map(|old| Damage::Neighbour(old.qualified.clone()))
    }

    /// By name alone, since a type that is defined in a variable's declaration is owned by that variable.
    fn to_companions(&self, outline: &Outline) -> Option<Damage> {
        let stays = |old: &&Declaration| !self.edited.span.contains(old.span) || self.is_companion(old);
        self.companions.iter().find_map(|companion| {
            let (old, new) = (&self.outline.declarations, &outline.declarations);
            let has_name = |other: &&Declaration| other.name == companion.name;
            let is_twin = |other: &&Declaration| other.qualified == companion.qualified;
            if new.iter().filter(has_name).count() < old.iter().filter(stays).filter(has_name).count() {
                return Some(Damage::Neighbour(companion.qualified.clone()));
            }
            let is_doubled = new.iter().filter(is_twin).count() > old.iter().filter(is_twin).count();
            is_doubled.then(|| Damage::Doubled(companion.qualified.clone()))
        })
    }

    fn to_syntax(&self, edit: &TextEdit, outline: &Outline) -> Option<Damage> {
        let touches = |edit: &TextEdit, error: &SyntaxError| {
            let error = error.span.range();
            edit.splices().iter().any(|splice| splice.range.start <= error.end && error.start <= splice.range.end)
        };
        let written = edit.invert(self.text);
        let (inside, outside): (Vec<_>, Vec<_>) = outline.errors.iter().partition(|error| touches(&written, error));
        let old_inside = self.outline.errors.iter().filter(|error| touches(edit, error)).count();
        let is_in_new_code = outside.len() + old_inside <= self.outline.errors.len();
        let is_worse = inside.len() > old_inside || outline.errors.len() > self.outline.errors.len();
        let is_old = |error: &&SyntaxError| self.outline.errors.iter().any(|old| old.message == error.message);
        let error = inside.first().or(outside.iter().find(|error| !is_old(error))).or(outside.first());
        error.filter(|_| is_worse).map(|error| Damage::Syntax { message: error.message.clone(), is_in_new_code })
    }
}

/// Completes "would …".
impl fmt::Display for Damage {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Damage::Neighbour(name) => write!(formatter, "change or remove `{name}`"),
            Damage::Doubled(name) => write!(formatter, "declare `{name}` twice"),
            Damage::Syntax { message, .. } => write!(formatter, "leave a syntax error ({message})"),
        }
    }
}

/// The other declarations whose value follows from their place, and is no longer the same.
pub fn changed_values(site: &Site, edit: &TextEdit) -> Vec<String> {
    if !matches!(site.declaration().kind, Kind::Variant | Kind::Constant) {
        return Vec::new();
    }
    let before = pillion_syntax::implied_values(site.path(), &site.text);
    if before.is_empty() {
        return Vec::new();
    }
    let after = pillion_syntax::implied_values(site.path(), &edit.apply(&site.text));
    let changed = before.into_iter().filter(|old| !after.contains(old) && after.iter().any(|new| new.0 == old.0));
    changed.map(|(name, _)| name).filter(|name| *name != site.declaration().name).collect()
}
