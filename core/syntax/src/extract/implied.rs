//! Values that are not written, but follow from a declaration's place: enumerators, and Go's grouped constants.

use super::{Depth, Parsed};
use crate::tree::NodeId;

/// Lists whose members count on from the last value that is written.
const ENUMERATIONS: [&str; 4] = ["enumerator_list", "enum_member_declaration_list", "enum_body", "enum_variant_list"];
/// Their members. Java's, in an `enum_body` too, are not numbers.
const ENUMERATORS: [&str; 5] =
    ["enumerator", "enum_member_declaration", "property_identifier", "enum_assignment", "enum_variant"];
/// Rust's numbers matter only in an enum that writes one.
const RARELY_NUMBERED: &str = "enum_variant_list";

/// Each such name, with a text that stays the same as long as its value does.
pub fn implied_values(path: &str, source: &str) -> Vec<(String, String)> {
    let Some((parsed, _)) = Parsed::of_file(path, source, Depth::Tokens) else { return Vec::new() };
    let lists = parsed.tree.ids().flat_map(|list| match parsed.kind(list) {
        "const_declaration" => repeated(&parsed, list),
        kind if ENUMERATIONS.contains(&kind) => counted(&parsed, list),
        _ => Vec::new(),
    });
    lists.collect()
}

/// Whether a later constant of the group would get another value without this one.
pub(super) fn holds_place(parsed: &Parsed<'_>, spec: NodeId) -> bool {
    let specs = specs(parsed, parsed.tree[spec].parent);
    let mut later = specs.iter().filter(|(other, _)| *other > spec);
    later.any(|&(_, model)| model == spec || counts(parsed, model))
}

/// Each spec of a group, with the one whose expressions it has or repeats.
fn specs(parsed: &Parsed<'_>, group: NodeId) -> Vec<(NodeId, NodeId)> {
    let mut model = group;
    let specs = parsed.tree.children(group).filter(|&spec| parsed.kind(spec) == "const_spec").map(|spec| {
        model = if parsed.child(spec, "value").is_some() { spec } else { model };
        (spec, model)
    });
    specs.collect()
}

fn counts(parsed: &Parsed<'_>, spec: NodeId) -> bool {
    (spec..parsed.tree[spec].after).any(|node| parsed.kind(node) == "iota")
}

fn repeated(parsed: &Parsed<'_>, group: NodeId) -> Vec<(String, String)> {
    let mut values = Vec::new();
    for (place, (spec, model)) in specs(parsed, group).into_iter().enumerate() {
        let place = counts(parsed, model).then_some(place);
        let parts = ["type", "value"].map(|field| parsed.child(model, field).map(|node| parsed.text(node)));
        let names = parsed.tree.children(spec).filter(|&node| parsed.field(node) == "name" && parsed.tree[node].named);
        let names =
            names.map(|name| parsed.text(name)).filter(|name| *name != "_" && (model != spec || place.is_some()));
        values.extend(names.map(|name| (name.to_owned(), format!("{parts:?} {place:?}"))));
    }
    values
}

fn counted(parsed: &Parsed<'_>, list: NodeId) -> Vec<(String, String)> {
    let (mut values, mut base, mut offset) = (Vec::new(), None, 0);
    for member in parsed.tree.children(list).filter(|&member| ENUMERATORS.contains(&parsed.kind(member))) {
        match parsed.child(member, "value") {
            Some(value) => (base, offset) = (Some(parsed.text(value)), 0),
            None => {
                let name = parsed.text(parsed.child(member, "name").unwrap_or(member));
                values.push((name.to_owned(), format!("{} + {offset}", base.unwrap_or("0"))));
            }
        }
        offset += 1;
    }
    if parsed.kind(list) == RARELY_NUMBERED && base.is_none() { Vec::new() } else { values }
}
