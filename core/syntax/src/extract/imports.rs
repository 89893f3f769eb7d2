//! A file's package and imports.

use std::collections::BTreeMap;

use super::Parsed;
use crate::query::{Mark, Match, Slot};
use crate::tree::{NodeId, Tree};
use crate::{FileFacts, Import};

const SEPARATORS: [&str; 3] = ["::", ".", "\\"];

#[derive(Default)]
pub(super) struct Found {
    packages: Vec<String>,
    /// By item node, with the rank of the pattern that found it.
    items: BTreeMap<NodeId, (usize, Item)>,
    /// For a group such as `a::{b, c}`, the path that its items continue, with its separator.
    prefixes: BTreeMap<NodeId, String>,
}

struct Item {
    import: Import,
    /// The module's last segment is the imported name.
    is_path: bool,
}

impl Found {
    pub fn record(&mut self, tree: &Tree, source: &str, found: &Match<'_>, slot: Slot, node: NodeId) {
        let text_of = |node: NodeId| {
            let text = source.get(tree[node].span.range()).unwrap_or_default();
            text.trim().trim_matches(['"', '\'', '<', '>']).replace(['`', '\n', '\r', '\t'], "")
        };
        let text = |slot| found.setting(slot).map(str::to_owned).or_else(|| found.node(slot).map(text_of));
        match slot {
            Slot::Package => self.packages.push(text_of(node)),
            Slot::Prefix => {
                *self.prefixes.entry(tree[node].parent).or_default() +=
                    &(text_of(node) + found.setting(slot).unwrap_or("."));
            }
            _ if self.items.get(&node).is_some_and(|(rank, _)| *rank >= found.rank) => {}
            _ => {
                let path = text(Slot::Path);
                let is_path = path.is_some();
                let import = Import {
                    module: path.or_else(|| text(Slot::Module)).unwrap_or_default(),
                    name: text(Slot::Imported),
                    alias: text(Slot::Alias),
                    wildcard: found.node(Slot::Wildcard).is_some(),
                    span: tree[node].span,
                    ..Import::default()
                };
                self.items.insert(node, (found.rank, Item { import, is_path }));
            }
        }
    }
}

pub(super) fn add(parsed: &Parsed<'_>, facts: &mut FileFacts) {
    let Found { packages, items, prefixes } = &parsed.imports;
    facts.package = packages.first().cloned();
    for (&node, (_, item)) in items {
        let mut import = item.import.clone();
        for prefix in parsed.tree.ancestors(node).filter_map(|group| prefixes.get(&group)) {
            import.module.insert_str(0, prefix);
        }
        if item.is_path {
            let (module, name) = split_last(&import.module);
            // `a::b::{self}` imports `b`.
            let (module, name) = if name == "self" && !module.is_empty() { split_last(module) } else { (module, name) };
            (import.module, import.name) = (module.to_owned(), Some(name.to_owned()));
        } else if parsed.tree.ancestors(node).any(|group| prefixes.contains_key(&group)) {
            import.module.truncate(import.module.trim_end_matches([':', '.']).len());
        }
        import.reexport =
            std::iter::once(node).chain(parsed.tree.ancestors(node)).any(|node| parsed.has(node, Mark::Reexport));
        import.within =
            facts.outline.enclosing(import.span.start).filter(|_| !import.module.is_empty() || item.is_path);
        facts.imports.push(import);
    }
}

fn split_last(path: &str) -> (&str, &str) {
    SEPARATORS.iter().find_map(|separator| path.rsplit_once(separator)).unwrap_or(("", path))
}
