//! Ties each use of a name to the declarations that it can mean, through scopes, imports and receiver types.
//!
//! Nothing is resolved until it is asked for, so a question costs what it touches and an edit costs nothing here.

mod hierarchy;
mod members;
pub mod modules;
pub mod references;
mod scope;
mod types;
pub(crate) use modules::is_runner_settings;
mod unit;

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::Hash;
use std::rc::Rc;
use std::sync::Arc;

pub use modules::join;
use modules::{Module, Modules};
use pillion_syntax::{Declaration, Family, FileFacts, Rules, Span, UseKind};
use pillion_workspace::{Document, Result, Text, WorkPath, Workspace};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;
use unit::Unit;

use crate::Analysis;
use crate::index::{self, FileId, IndexedFile, Snapshot};

/// Chains of calls, aliases and supertypes are followed this far, which bounds the stack.
const MAX_DEPTH: u32 = 80;

/// Belongs to one call and one thread.
pub struct Graph {
    workspace: Arc<Workspace>,
    snapshot: Arc<Snapshot>,
    is_partial: bool,
    units: Vec<OnceCell<Box<Unit>>>,
    modules: Modules,
    depth: Cell<u32>,
    meanings: Memo<(FileId, u32), Meaning>,
    in_scope: Memo<ScopeLookup, Option<Meaning>>,
    owners: Memo<Symbol, Vec<Symbol>>,
    interface_members: Memo<Symbol, Vec<Symbol>>,
    supertypes: Memo<Symbol, hierarchy::Supertypes>,
    members: Memo<(Symbol, Rc<str>), Vec<Symbol>>,
}

/// A declaration, within one [`Graph`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol {
    pub file: FileId,
    /// In its file's outline.
    pub index: u32,
}

/// How a use is tied to a declaration, from the surest to the least sure.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Link {
    /// Through scopes, imports and types.
    Resolved,
    /// It names a method that this one overrides or implements.
    Dispatch,
    /// The name fits, and nothing shows that it means something else.
    ByName,
}

/// A place that uses a declaration.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub path: WorkPath,
    pub file: FileId,
    /// Of the name.
    pub span: Span,
    pub kind: UseKind,
    pub within: Option<Symbol>,
    pub link: Link,
}

/// A declaration that a body names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Callee {
    pub symbol: Symbol,
    /// Of the name, where the body first uses it.
    pub span: Span,
    pub kind: UseKind,
    pub link: Link,
}

/// What a name stands for.
#[derive(Clone, Debug, Default)]
enum Meaning {
    Known(Vec<Symbol>),
    /// One of these, or something of a library.
    Likely(Vec<Symbol>),
    Module(Module),
    /// Any declaration of this name that is of this sort. They are listed only if need be.
    Guess(Sort, Rc<str>),
    /// Something of a library or of the language.
    Library,
    /// No declaration, as for a type parameter.
    #[default]
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sort {
    Member,
    /// A member that the workspace adds to types it does not declare.
    Extension,
    TopLevel,
    Any,
}

/// A file, a declaration in it, whether an importer is asking, and a name.
type ScopeLookup = (FileId, Option<u32>, bool, Rc<str>);

type Memo<Key, Value> = RefCell<FxHashMap<Key, Value>>;

impl Graph {
    pub fn new(workspace: &Arc<Workspace>, snapshot: Arc<Snapshot>) -> Graph {
        Graph {
            workspace: workspace.clone(),
            units: std::iter::repeat_with(OnceCell::new).take(snapshot.id_limit()).collect(),
            snapshot,
            is_partial: false,
            modules: Modules::default(),
            depth: Cell::new(0),
            meanings: Memo::default(),
            in_scope: Memo::default(),
            owners: Memo::default(),
            interface_members: Memo::default(),
            supertypes: Memo::default(),
            members: Memo::default(),
        }
    }

    /// For questions about declarations called `name`. Until the index is ready, it knows only the files with that text.
    pub fn for_name(analysis: &Analysis, name: &str) -> Result<Graph> {
        match index::snapshot(&analysis.host) {
            None => Graph::over(analysis, None, &crate::search::files_containing(analysis, name)?),
            indexed => Graph::over(analysis, indexed, &[]),
        }
    }

    /// The call's view, with exactly these documents' texts for their files. With no index, it knows only those.
    pub fn over(analysis: &Analysis, indexed: Option<Arc<Snapshot>>, documents: &[Document]) -> Result<Graph> {
        let (limit, is_partial) = (analysis.workspace.project()?.memory.max_file_bytes, indexed.is_none());
        let snapshot = indexed.unwrap_or_default();
        let mut texts = analysis.view.overlay().clone();
        texts.extend(documents.iter().map(|document| (document.path.clone(), Some(document.text.clone()))));
        texts.retain(|path, text| snapshot.file(path).map(|file| file.digest) != text.as_ref().map(Text::digest));
        let parse = |(path, text): (WorkPath, Option<Text>)| {
            let text = text.filter(|text| text.len() as u64 <= limit);
            (path.clone(), text.map(|text| Arc::new(IndexedFile::of_text(path, &text))))
        };
        let parsed: Vec<_> = texts.into_par_iter().map(parse).collect();
        let snapshot = if parsed.is_empty() { snapshot } else { Arc::new(snapshot.with(parsed)) };
        Ok(Graph { is_partial, ..Graph::new(&analysis.workspace, snapshot) })
    }

    /// Whether it was made without the index. More links are then by name, and callees and aliases may be missing.
    pub fn is_partial(&self) -> bool {
        self.is_partial
    }

    pub fn snapshot(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }

    /// The declaration whose name starts at this byte.
    pub fn symbol_at(&self, path: &WorkPath, name_start: u32) -> Option<Symbol> {
        self.symbols_in(path).into_iter().find(|symbol| self.declaration(*symbol).name_span.start == name_start)
    }

    pub fn symbols_in(&self, path: &WorkPath) -> Vec<Symbol> {
        self.snapshot.id_of(path.as_str()).map(|file| self.symbols_of(file).collect()).unwrap_or_default()
    }

    pub fn symbols_of(&self, file: FileId) -> impl Iterator<Item = Symbol> + use<> {
        (0..self.facts(file).outline.declarations.len() as u32).map(move |index| Symbol { file, index })
    }

    pub fn path(&self, symbol: Symbol) -> &WorkPath {
        &self.snapshot[symbol.file].path
    }

    pub fn declaration(&self, symbol: Symbol) -> &Declaration {
        &self.facts(symbol.file).outline.declarations[symbol.index as usize]
    }

    pub fn parent(&self, symbol: Symbol) -> Option<Symbol> {
        self.declaration(symbol).parent.map(|index| Symbol { index, ..symbol })
    }

    /// A declaration, then its parent, and so on outwards.
    pub fn lineage(&self, symbol: Symbol) -> impl Iterator<Item = Symbol> + '_ {
        std::iter::successors(Some(symbol), |symbol| self.parent(*symbol))
    }

    /// Everything declared inside a declaration, at any depth.
    pub fn descendants(&self, symbol: Symbol) -> impl Iterator<Item = Symbol> + '_ {
        let later = (symbol.index + 1..self.facts(symbol.file).outline.declarations.len() as u32)
            .map(move |index| Symbol { index, ..symbol });
        later.take_while(move |other| self.lineage(*other).any(|outer| outer == symbol))
    }

    pub fn facts(&self, file: FileId) -> &FileFacts {
        &self.unit(file).facts
    }

    pub fn family(&self, file: FileId) -> Option<Family> {
        self.snapshot[file].language.map(|language| language.family)
    }

    pub fn rules(&self, file: FileId) -> &'static Rules {
        Rules::of(self.family(file))
    }

    fn unit(&self, file: FileId) -> &Unit {
        self.units[file.0 as usize].get_or_init(|| Box::new(Unit::new(self.snapshot[file].facts())))
    }

    /// The declarations of a name that code can refer to, in the files that `wants` takes of those `from` can see.
    fn named(&self, from: FileId, name: &str, wants: impl Fn(FileId) -> bool) -> Vec<Symbol> {
        let files = self.snapshot.declaring(name).into_iter();
        let files = files.filter(|file| self.family(*file) == self.family(from) && wants(*file));
        files.flat_map(|file| self.named_in(file, name)).collect()
    }

    fn named_in<'a>(&'a self, file: FileId, name: &'a str) -> impl Iterator<Item = Symbol> + 'a {
        self.unit(file).declarations_named(name).map(move |index| Symbol { file, index })
    }

    /// Computes a value once. A question that leads back to itself, or too deep, gets the default.
    fn remember<Key: Eq + Hash + Clone, Value: Clone + Default>(
        &self,
        memo: &Memo<Key, Value>,
        key: Key,
        compute: impl FnOnce() -> Value,
    ) -> Value {
        if let Some(value) = memo.borrow().get(&key) {
            return value.clone();
        }
        self.deeper(|| {
            memo.borrow_mut().insert(key.clone(), Value::default());
            let value = compute();
            memo.borrow_mut().insert(key, value.clone());
            value
        })
    }

    fn deeper<Value: Default>(&self, compute: impl FnOnce() -> Value) -> Value {
        let depth = self.depth.get();
        if depth >= MAX_DEPTH {
            return Value::default();
        }
        self.depth.set(depth + 1);
        let value = compute();
        self.depth.set(depth);
        value
    }
}

impl Meaning {
    fn known(symbols: Vec<Symbol>) -> Option<Meaning> {
        (!symbols.is_empty()).then_some(Meaning::Known(symbols))
    }

    fn symbols(&self) -> &[Symbol] {
        match self {
            Meaning::Known(symbols) | Meaning::Likely(symbols) => symbols,
            _ => &[],
        }
    }

    /// For a name that is bound twice, as by overloads or a conditional import.
    fn or(one: Option<Meaning>, other: Option<Meaning>) -> Option<Meaning> {
        match (one, other) {
            (Some(Meaning::Known(mut symbols)), Some(Meaning::Known(more))) => {
                more.into_iter().for_each(|symbol| push_new(&mut symbols, symbol));
                Some(Meaning::Known(symbols))
            }
            (None, other) | (Some(Meaning::Library | Meaning::Nothing), other @ Some(_)) => other,
            (Some(Meaning::Guess(..)), other @ Some(Meaning::Known(_) | Meaning::Module(_))) => other,
            (one, _) => one,
        }
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The folder of a path, which is empty at the root.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Quicker than comparing [`folder_of`], where most paths lie elsewhere.
fn is_directly_in(path: &str, folder: &str) -> bool {
    path.starts_with(folder) && folder_of(path).len() == folder.len()
}
