//! Lists the uses of deleted declarations that are still there after every edit of the call.

use pillion_analysis::graph::Graph;
use pillion_analysis::index;
use pillion_analysis::references::{self, ReferenceKind, Use};
use pillion_analysis::symbol::Symbol;
use pillion_syntax::{Declaration, Family, Kind};
use pillion_workspace::provenance::{Certainty, Completeness};
use pillion_workspace::servers::FilePosition;
use pillion_workspace::text::{Splice, TextEdit};
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result, Text, WorkPath, pattern};

use super::code::Code;
use super::draft::{Deleted, Draft};
use super::inherited::{is_found_by_name, sought_at_run_time};

const USES_SHOWN: usize = 20;

/// A file's final text with a deleted declaration in it again, so that there is something to find the uses of.
struct Restored {
    spot: FilePosition,
    /// What makes it of the final text. None where later edits took its place, and it is the text before the deletion.
    edit: Option<TextEdit>,
}

/// Call it once the declaration is out of the draft.
pub fn note_deleted(draft: &mut Draft, symbol: &Symbol, is_safe: bool) -> Result<()> {
    let code = &symbol.document.text[symbol.declaration().full_span.range()];
    *draft.removed.entry(symbol.path().clone()).or_default() += &format!("{code} ");
    let (without, declaration) = (draft.text(symbol.path())?, symbol.declaration());
    let (name, source) = (&declaration.name, Code::of(symbol.path().as_str(), &symbol.document.text).ok());
    let family = source.as_ref().map(|it| it.family);
    if is_found_by_name(family, declaration, name) {
        let use_by_name = format!("the language calls {name} by its name");
        if is_safe {
            return Err(Error::refused(format!("not deleted, as `safe` is set: {use_by_name}.")));
        }
        draft.cautions.push(use_by_name);
    } else {
        draft.cautions.extend(sought_at_run_time(symbol));
    }
    if family == Some(Family::Python) {
        draft.cautions.extend(kept_by_its_class(draft, symbol)?);
    }
    let runs = source.is_some_and(|it| it.family != Family::Rust && it.has_effects(declaration.span));
    let is_value = matches!(declaration.kind, Kind::Variable | Kind::Constant);
    draft.cautions.extend((is_safe && is_value && runs).then(|| format!("the call in {name}'s value no longer runs")));
    draft.deleted.push(Deleted { symbol: symbol.clone(), without, is_safe });
    Ok(())
}

/// Python finds a member of an enumeration by its value, and a base can keep its subclasses.
fn kept_by_its_class(draft: &Draft, symbol: &Symbol) -> Result<Option<String>> {
    let Declaration { name, kind, parent, name_span, .. } = symbol.declaration();
    let class = parent.map(|parent| &symbol.outline.declarations[parent as usize]);
    if !kind.is_callable() && class.is_some_and(|it| pattern!(r"\(.*(?:Enum|Flag|Choices)\b").is_match(&it.signature)) {
        return Ok(Some(format!("{name} may be looked up by its value")));
    } else if *kind != Kind::Class {
        return Ok(None);
    }
    let graph = Graph::over(draft.call, index::snapshot(&draft.call.host), std::slice::from_ref(&symbol.document))?;
    let is_kept = graph.symbol_at(symbol.path(), name_span.start).is_some_and(|it| graph.is_registered_by_base(it));
    Ok(is_kept.then(|| format!("{name}'s base may have kept it")))
}

pub fn list(draft: &mut Draft) -> Result<()> {
    for deleted in std::mem::take(&mut draft.deleted) {
        let (name, path) = (&deleted.symbol.declaration().name, draft.current_path(deleted.symbol.path()));
        let last = draft.files[&path].text().cloned().unwrap_or_default();
        if deleted.is_declared_again(&path, &last) {
            continue;
        }
        let restored = deleted.restore(draft, &path, &last);
        let view = draft.view();
        let call = view.with_view(view.view.with([(path.clone(), Some(restored.spot.text.clone()))]));
        let found = references::find(&call, &restored.spot, ReferenceKind::All)?;

        let all = found.uses.into_iter().chain(found.unseen.uses);
        let (own, mut uses): (Vec<Use>, Vec<Use>) = all.partition(|used| used.path == path);
        uses.splice(..0, restored.in_last_text(own, &last, name));
        let provenance = found.provenance;
        let is_sure = provenance.certainty == Certainty::Exact && provenance.completeness == Completeness::Complete;
        let verdict = match uses.len() {
            0 => format!("no use of {name} {}", if is_sure { "remains" } else { "was found" }),
            total if uses.iter().all(|used| used.by_name) => format!("{name} may still have {}", count(total, "use")),
            total => format!("{name} still has {}", count(total, "use")),
        };
        let mut note = format!("{verdict} {provenance}");
        for (index, used) in uses.iter().enumerate().take(USES_SHOWN) {
            note += &format!("\n{}", Use::render(index.checked_sub(1).map(|previous| &uses[previous]), used));
        }
        if uses.len() > USES_SHOWN {
            note += &format!("\n… {} more: `grep` lists them", uses.len() - USES_SHOWN);
        }
        if deleted.is_safe && !uses.is_empty() {
            return Err(Error::refused(format!(
                "not deleted, as `safe` is set. Remove the uses in the same `apply`: {note}"
            )));
        }
        draft.cautions.extend((!uses.is_empty()).then_some(verdict));
        draft.notes.push(note);
        draft
            .notes
            .extend(found.twins.iter().map(|twin| format!("{name} is also declared at {}:{}", twin.path, twin.line)));
    }
    Ok(())
}

impl Deleted {
    fn is_declared_again(&self, path: &WorkPath, last: &Text) -> bool {
        let namesakes = |text: &Text| {
            let declarations = pillion_syntax::outline(path.as_str(), text).declarations;
            declarations.iter().filter(|other| other.qualified == self.symbol.declaration().qualified).count()
        };
        *last != self.without && namesakes(last) > namesakes(&self.without)
    }

    fn restore(&self, draft: &Draft, path: &WorkPath, last: &Text) -> Restored {
        let FilePosition { text: with, offset, .. } = self.symbol.spot();
        let same_start = with.bytes().zip(self.without.bytes()).take_while(|(one, other)| one == other).count();
        let start = with.floor_char_boundary(same_start.min(self.symbol.declaration().full_span.start as usize));
        let ends = with[offset..].chars().rev().zip(self.without[start..].chars().rev());
        let same_end: usize = ends.take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum();
        let place = draft.files[path].follow_from(&self.without, start..self.without.len() - same_end);
        let put_back = place.and_then(|range| {
            let (offset, text) = (range.start + offset - start, with[start..with.len() - same_end].to_owned());
            let edit = TextEdit::new(last, vec![Splice { range, text }]).ok()?;
            Some(Restored {
                spot: FilePosition { path: path.clone(), text: edit.apply(last), offset },
                edit: Some(edit),
            })
        });
        put_back.unwrap_or(Restored { spot: FilePosition { path: path.clone(), text: with, offset }, edit: None })
    }
}

impl Restored {
    /// The uses in the declaration's own file, at the lines that they end up on.
    fn in_last_text(&self, uses: Vec<Use>, last: &Text, name: &str) -> Vec<Use> {
        let FilePosition { path, text, .. } = &self.spot;
        let on_line = |line: usize, by_name: bool| {
            let source = last.line(line).trim().to_owned();
            Use { path: path.clone(), line, source, within: None, by_name, unsaved: None }
        };
        let Some(edit) = &self.edit else {
            let named = pillion_syntax::identifiers(path.as_str(), last, name).into_iter();
            let mut lines: Vec<usize> = named.map(|span| last.line_of(span.start as usize)).collect();
            lines.dedup();
            return lines.into_iter().map(|line| on_line(line, true)).collect();
        };
        let back = edit.invert(last);
        let moved = |used: Use| {
            let line = text.line_range(used.line, used.line);
            let mut places: Vec<usize> =
                text[line.clone()].match_indices(name).map(|(at, _)| line.start + at).collect();
            places.extend(places.is_empty().then_some(line.start));
            let is_kept = |at: &usize| !back.splices()[0].range.contains(at);
            Some(on_line(last.line_of(back.map_offset(places.into_iter().find(is_kept)?)), used.by_name))
        };
        uses.into_iter().filter_map(moved).collect()
    }
}
