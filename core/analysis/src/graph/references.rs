//! The graph's edges: the uses of a declaration, and the declarations that a body or a name uses.

use pillion_syntax::{Import, Kind, ModuleStyle, Span, UseKind, Value};
use pillion_workspace::WorkPath;
use rustc_hash::FxHashMap;

use super::modules::Module;
use super::{Callee, Graph, Link, Meaning, Reference, Symbol, push_new};
use crate::index::FileId;

/// A name that more declarations than this could mean says nothing about a body.
const MAX_GUESSED_CALLEES: usize = 3;

impl Graph {
    /// In order of path and position. For a constructor, they include the places that construct its type.
    pub fn uses(&self, symbol: Symbol) -> Vec<Reference> {
        self.uses_in(symbol, &|_| true)
    }

    /// The uses in the files that `wants` takes, which are the only ones read.
    pub fn uses_in(&self, symbol: Symbol, wants: &dyn Fn(FileId) -> bool) -> Vec<Reference> {
        let mut found = self.uses_by_own_names(symbol, wants);
        if self.is_constructor(symbol) {
            let constructions = self.owners(symbol).into_iter().flat_map(|owner| self.uses_by_own_names(owner, wants));
            found.extend(constructions.filter(|used| matches!(used.kind, UseKind::Construct | UseKind::Call)));
        }
        found.sort_by(|a, b| (&a.path, a.span, a.link).cmp(&(&b.path, b.span, b.link)));
        found.dedup_by_key(|reference| (reference.file, reference.span));
        found
    }

    /// The import and export items that name it.
    pub fn imports_of(&self, symbol: Symbol) -> Vec<(WorkPath, Span)> {
        let imports = self.imports_naming(symbol).into_iter();
        let mut found: Vec<_> = imports.map(|(file, import)| (self.snapshot[file].path.clone(), import.span)).collect();
        found.sort();
        found
    }

    /// Each declaration that a body names, in order of first use.
    pub fn callees(&self, symbol: Symbol) -> Vec<Callee> {
        let (file, facts, span) = (symbol.file, self.facts(symbol.file), self.declaration(symbol).span);
        let first = facts.uses.partition_point(|used| used.start < span.start);
        let (mut found, mut positions) = (Vec::<Callee>::new(), FxHashMap::default());
        for (index, used) in (first as u32..).zip(facts.uses_in(span)) {
            let targets = self.targets(file, index, MAX_GUESSED_CALLEES);
            let is_outside = |target: &Symbol| self.lineage(*target).all(|outer| outer != symbol);
            for (target, link) in targets.into_iter().filter(|(target, _)| is_outside(target)) {
                let callee = Callee { symbol: target, span: facts.span_of(used), kind: used.kind, link };
                let position = *positions.entry(target).or_insert(found.len());
                let is_call = |kind| matches!(kind, UseKind::Call | UseKind::Construct | UseKind::Macro);
                match found.get_mut(position) {
                    None => found.push(callee),
                    Some(earlier) if (!is_call(used.kind), link) < (!is_call(earlier.kind), earlier.link) => {
                        *earlier = callee
                    }
                    Some(_) => {}
                }
            }
        }
        found
    }

    /// What the name at this byte can mean.
    pub fn definitions_at(&self, path: &WorkPath, offset: u32) -> Vec<(Symbol, Link)> {
        let Some(file) = self.snapshot.id_of(path.as_str()) else { return Vec::new() };
        let facts = self.facts(file);
        let before = facts.uses.partition_point(|used| used.start <= offset).checked_sub(1);
        if let Some(index) = before.filter(|index| offset <= facts.span_of(&facts.uses[*index]).end) {
            return self.targets(file, index as u32, usize::MAX);
        }
        let import = facts.imports.iter().find(|import| import.span.range().contains(&(offset as usize)));
        let meaning = import.map(|import| self.imported(file, import)).unwrap_or_default();
        meaning.symbols().iter().map(|symbol| (*symbol, Link::Resolved)).collect()
    }

    /// Every use of a name in one file, whatever it means. Its link says whether it was resolved at all.
    pub fn uses_named(&self, file: FileId, name: &str) -> impl Iterator<Item = Reference> + use<'_> {
        self.unit(file).uses_named(name).map(move |index| {
            let is_known = matches!(self.meaning(file, index), Meaning::Known(_));
            self.reference(file, index, if is_known { Link::Resolved } else { Link::ByName })
        })
    }

    /// What one use can mean. A guess among more than `limit` declarations gives none.
    pub fn targets(&self, file: FileId, index: u32, limit: usize) -> Vec<(Symbol, Link)> {
        let (symbols, link) = match self.applied_meaning(file, index) {
            Meaning::Known(symbols) => (symbols, Link::Resolved),
            Meaning::Likely(symbols) => (symbols, Link::ByName),
            Meaning::Guess(sort, name) if self.snapshot.declaring(&name).len() <= limit.saturating_mul(8) => {
                let mut symbols = self.named(file, &name, |_| true);
                symbols.retain(|symbol| self.admits(file, &self.facts(file).uses[index as usize], sort, *symbol));
                (if symbols.len() <= limit { symbols } else { Vec::new() }, Link::ByName)
            }
            _ => return Vec::new(),
        };
        symbols.into_iter().map(|symbol| (symbol, link)).collect()
    }

    fn uses_by_own_names(&self, symbol: Symbol, wants: &dyn Fn(FileId) -> bool) -> Vec<Reference> {
        let declaration = self.declaration(symbol);
        if !self.named_in(symbol.file, &declaration.name).any(|other| other == symbol) {
            return Vec::new();
        }
        let (overridden, similar) = (self.overridden(symbol), self.interface_members_like(symbol));
        let mut names = vec![declaration.name.as_str()];
        for (_, import) in self.imports_naming(symbol) {
            import.alias.iter().for_each(|alias| push_new(&mut names, alias));
        }
        let needs_import = self.rules(symbol.file).modules == ModuleStyle::Folders && !self.is_member(symbol);
        let mut found = Vec::new();
        for name in names {
            let can_see =
                |file: &FileId| self.can_see(*file, symbol) || overridden.iter().any(|base| self.can_see(*file, *base));
            let can_name = |file: &FileId| !needs_import || self.has_package_in_sight(*file, symbol.file);
            for file in
                self.snapshot.mentioning(name).into_iter().filter(|file| wants(*file)).filter(can_see).filter(can_name)
            {
                for index in self.unit(file).uses_named(name) {
                    let used = &self.facts(file).uses[index as usize];
                    let meaning = self.applied_meaning(file, index);
                    let names_any = |others: &[Symbol]| {
                        used.receiver != Value::Super && others.iter().any(|other| meaning.symbols().contains(other))
                    };
                    let link = match &meaning {
                        Meaning::Known(symbols) if symbols.contains(&symbol) => Link::Resolved,
                        Meaning::Known(_) if names_any(&overridden) => Link::Dispatch,
                        Meaning::Guess(sort, guessed) if **guessed == *declaration.name => {
                            let admits = |candidate: &Symbol| self.admits(file, used, *sort, *candidate);
                            if !admits(&symbol) && !overridden.iter().any(admits) {
                                continue;
                            }
                            Link::ByName
                        }
                        _ if meaning.symbols().contains(&symbol) || names_any(&overridden) || names_any(&similar) => {
                            Link::ByName
                        }
                        _ => continue,
                    };
                    found.push(self.reference(file, index, link));
                }
            }
        }
        found
    }

    /// A CommonJS module that is used as a value stands for what it exports.
    fn applied_meaning(&self, file: FileId, index: u32) -> Meaning {
        match self.meaning(file, index) {
            Meaning::Module(module @ Module::Scope(_, None)) => self.default_export(&module).unwrap_or_default(),
            meaning => meaning,
        }
    }

    /// Follows aliases and default exports, under which a declaration is imported by other names.
    fn imports_naming(&self, symbol: Symbol) -> Vec<(FileId, &Import)> {
        let own_name = self.declaration(symbol).name.as_str();
        let style = self.rules(symbol.file).modules;
        // Only the JVM imports methods and fields, and Go imports no name at all.
        if matches!(self.declaration(symbol).kind, Kind::Method | Kind::Field) && style != ModuleStyle::Packages
            || style == ModuleStyle::Folders
        {
            return Vec::new();
        }
        let (mut found, mut next) = (Vec::<(FileId, &Import)>::new(), 0);
        let mut searches = vec![(own_name, (own_name == "default").then_some(symbol.file))];
        while let Some(&(name, exporter)) = searches.get(next) {
            next += 1;
            let files =
                exporter.map_or_else(|| self.snapshot.mentioning(name), |exporter| self.importers(exporter).to_vec());
            let is_candidate =
                |imported: Option<&str>| imported == Some(name) || exporter.is_some() && imported.is_none();
            let has_candidate =
                |file: &FileId| self.snapshot[*file].imports().any(|(_, imported)| is_candidate(imported));
            for file in files.into_iter().filter(|file| self.can_see(*file, symbol)).filter(has_candidate) {
                for import in self.facts(file).imports.iter().filter(|import| is_candidate(import.name.as_deref())) {
                    let is_symbol = match self.imported(file, import) {
                        Meaning::Module(module) if import.alias.is_some() => {
                            self.default_export(&module).is_some_and(|export| export.symbols().contains(&symbol))
                        }
                        Meaning::Guess(_, guessed) => *guessed == *own_name && self.is_top_level(symbol),
                        meaning => meaning.symbols().contains(&symbol),
                    };
                    if is_symbol {
                        push_new(&mut found, (file, import));
                        let bound = import.alias.as_deref().unwrap_or(name);
                        push_new(&mut searches, (bound, (bound == "default").then_some(file)));
                    }
                }
            }
        }
        found
    }

    fn reference(&self, file: FileId, index: u32, link: Link) -> Reference {
        let facts = self.facts(file);
        let used = &facts.uses[index as usize];
        let within = used.within.map(|index| Symbol { file, index });
        Reference {
            path: self.snapshot[file].path.clone(),
            file,
            span: facts.span_of(used),
            kind: used.kind,
            within,
            link,
        }
    }
}
