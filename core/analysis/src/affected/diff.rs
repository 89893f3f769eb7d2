//! Compares two texts of a file token by token, to find the declarations, imports and statements that changed.

use std::collections::BTreeSet;

use pillion_syntax::{Import, Kind};
use pillion_workspace::WorkPath;
use rustc_hash::FxHashMap;

use super::Side;
use super::dependents::Node;
use super::version::{ImportKey, Version};
use crate::graph::Symbol;
use crate::index::FileId;

/// What changed, on the side where it can be followed.
#[derive(Default)]
pub(super) struct Seeds {
    pub new: BTreeSet<Node>,
    /// What is gone.
    pub old: BTreeSet<Node>,
}

impl Seeds {
    /// Adds the changes to one file, and says why they may not be all, if so. `changed` is in order.
    pub fn add(&mut self, old: &Side, new: &Side, path: &WorkPath, changed: &[WorkPath]) -> Option<String> {
        let [before, after] = Version::of_both([old, new], path);
        if before.file.or(after.file).is_none()
            && [old, new].iter().any(|side| side.graph.snapshot().file(path).is_some())
        {
            return Some(format!("not compiled for {}", new.platform()));
        }
        let count_before = self.new.len() + self.old.len();
        let mut hashes: FxHashMap<(&str, Kind), Vec<u64>> = FxHashMap::default();
        for (declaration, hash) in &before.declarations {
            hashes.entry((&declaration.qualified, declaration.kind)).or_default().push(*hash);
        }
        let (mut modified, mut passed) = (Vec::new(), FxHashMap::default());
        for (symbol, (declaration, hash)) in after.symbols().zip(&after.declarations) {
            let key = (declaration.qualified.as_str(), declaration.kind);
            let (rivals, passed) = (hashes.entry(key).or_default(), passed.entry(key).or_insert(0));
            match (*passed..rivals.len()).find(|index| rivals[*index] == *hash) {
                Some(same) => {
                    rivals.remove(same);
                    // Where a file runs from its top, the last of two namesakes wins.
                    *passed = if new.conventions(symbol.file).runs_on_load { same } else { 0 };
                }
                None => modified.push((symbol, declaration)),
            }
        }
        // An old declaration that was left over is gone, unless a new one of its name has taken its place.
        for (symbol, declaration) in modified {
            hashes.entry((&declaration.qualified, declaration.kind)).or_default().pop();
            self.new.insert(Node::Symbol(symbol));
        }
        for (symbol, (declaration, _)) in before.symbols().zip(&before.declarations) {
            if !hashes[&(declaration.qualified.as_str(), declaration.kind)].is_empty() && !old.is_test(symbol) {
                self.add_removed(old, symbol, changed);
            }
        }

        let packages =
            before.file.zip(after.file).map(|(was, is)| (&old.graph.facts(was).package, &new.graph.facts(is).package));
        if packages.is_some_and(|(was, is)| was != is) {
            self.new.extend(after.everything());
            self.old.extend(before.everything());
        }
        match (before.file, after.file) {
            (_, Some(file)) if before.statements != after.statements => drop(self.new.insert(Node::Loaded(file))),
            (Some(file), None) if !before.statements.is_empty() => drop(self.old.insert(Node::Loaded(file))),
            _ => {}
        }
        let is_reordered = before.steps_shared_with(&after) != after.steps_shared_with(&before);
        self.new.extend(after.file.filter(|_| is_reordered).map(Node::Loaded));
        self.add_imports(old, new, &before, &after);

        let is_changed = self.new.len() + self.old.len() > count_before;
        let doubt = doubt(old, new, &before, &after, is_changed);
        if doubt.is_some() {
            self.new.extend(after.everything());
        }
        let convention = || new.conventions(after.file?).limit.or(new.gradle.limit(path)).map(str::to_owned);
        let is_page = |file: &FileId| {
            new.is_component(*file) && new.graph.importers(*file).is_empty() && new.components_naming(*file).is_empty()
        };
        let page = || after.file.filter(is_page).map(|_| "a page or document that nothing imports".to_owned());
        doubt.or_else(|| convention().or_else(page).filter(|_| is_changed))
    }

    fn add_removed(&mut self, old: &Side, symbol: Symbol, changed: &[WorkPath]) {
        self.old.insert(Node::Symbol(symbol));
        if old.conventions(symbol.file).runs_on_load {
            // A file that still imports it fails to load.
            let importers =
                old.graph.imports_of(symbol).into_iter().filter(|(path, _)| changed.binary_search(path).is_err());
            self.old
                .extend(importers.filter_map(|(path, _)| old.graph.snapshot().id_of(path.as_str())).map(Node::Loaded));
        }
    }

    fn add_imports(&mut self, old: &Side, new: &Side, before: &Version, after: &Version) {
        let Some(file) = after.file else {
            // Whoever imports a deleted file, if only for what it passes on, fails to load.
            self.old.extend(before.file.filter(|file| old.conventions(*file).loads_by_file).map(Node::Loaded));
            return;
        };
        let (conventions, lacks) = (new.conventions(file), |version: &Version, key: &ImportKey| {
            version.imports.iter().all(|(other, _)| other != key)
        });
        let added =
            after.imports.iter().filter(|(key, _)| lacks(before, key)).map(|(_, import)| (new, file, *import, true));
        let removed = before.imports.iter().filter(|(key, _)| lacks(after, key));
        let removed = removed.filter_map(|(_, import)| Some((old, before.file?, *import, false)));
        for (side, own_file, import, is_added) in added.chain(removed) {
            let name = side.graph.binding(own_file, import).filter(|name| *name != "_");
            let is_passed_on = import.reexport || conventions.imports_are_exports;
            let was_used = name.is_some_and(|name| side.graph.uses_named(own_file, name).next().is_some());
            if let Some(name) = name {
                self.new.extend(new.graph.uses_named(file, name).map(|used| Node::around(&used)));
                if is_passed_on {
                    self.new.extend(new.uses_through(file, name));
                }
            }
            // It may be there for what loading it does, or for names that are not spelled out.
            let other_side = if is_added { before } else { after };
            let is_loaded_anyway = import.name.is_some()
                && conventions.loads_by_file
                && import.module.contains(|character| character != '.')
                && other_side.imports.iter().any(|(_, other)| other.module == import.module);
            let is_for_effect =
                !was_used && (matches!(name, None | Some("default")) || !import.reexport && !is_loaded_anyway);
            if is_for_effect && (conventions.runs_on_load || !is_added) {
                self.new.insert(
                    import
                        .within
                        .filter(|_| is_added)
                        .map_or(Node::Loaded(file), |index| Node::Symbol(Symbol { file, index })),
                );
            }
            if import.reexport && !is_added && !conventions.runs_on_load && import.wildcard {
                self.old.extend(old.reexported(own_file, import).into_iter().map(Node::Symbol));
            }
        }
    }
}

impl Side<'_> {
    /// The uses, in other files, of a name that they may be importing through this one.
    pub(super) fn uses_through(&self, file: FileId, name: &str) -> Vec<Node> {
        let (mut importers, mut next) = (vec![file], 0);
        let mut seen = BTreeSet::from([file]);
        while let Some(&current) = importers.get(next) {
            importers.extend(self.graph.importers(current).iter().filter(|importer| seen.insert(**importer)));
            next += 1;
        }
        let mut users = self.mentioning(file, name);
        users.retain(|user| *user != file && (seen.contains(user) || !self.conventions(file).loads_by_file));
        let mut nodes = Vec::new();
        for user in users {
            let imports = self.graph.facts(user).imports.iter().filter(|import| import.name.as_deref() == Some(name));
            for known_as in imports.filter_map(|import| import.alias.as_deref()).chain([name]) {
                nodes.extend(self.graph.uses_named(user, known_as).map(|used| Node::around(&used)));
            }
        }
        nodes
    }

    /// The top-level declarations that a wildcard passes on.
    fn reexported(&self, file: FileId, import: &Import) -> Vec<Symbol> {
        let mut symbols: Vec<Symbol> =
            self.graph.module_scope(file, import).into_iter().flat_map(|file| self.graph.symbols_of(file)).collect();
        symbols.retain(|symbol| self.graph.declaration(*symbol).exported && self.graph.is_top_level(*symbol));
        symbols
    }
}

/// Why the declarations that were found in a file may not be its real ones.
fn doubt(old: &Side, new: &Side, before: &Version, after: &Version, is_changed: bool) -> Option<String> {
    let outline = &new.graph.facts(after.file?).outline;
    let errors_before = before.file.map_or(0, |file| old.graph.facts(file).outline.errors.len());
    match &outline.cut {
        Some(reason) => Some(format!("not fully parsed: {reason}")),
        None => (is_changed && outline.errors.len() > errors_before).then(|| "has syntax errors".to_owned()),
    }
}
