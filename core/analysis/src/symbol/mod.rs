//! Finds the declaration that a name means.

mod name;
mod nearest;
mod outlines;

use std::sync::Arc;

use name::Fit;
pub use name::Name;
pub(crate) use outlines::RecentOutlines;
pub use outlines::{indexed_outline, outline_of, provenance};
use pillion_protocol::tools::common::SymbolArguments;
use pillion_syntax::{Declaration, Kind, Language, Outline, Tier, is_test_path};
use pillion_workspace::servers::FilePosition;
use pillion_workspace::words::{clip, count};
use pillion_workspace::{Document, Error, Result, WorkPath};

use crate::Analysis;
use crate::index::{self, Snapshot};
use crate::search::{Corpus, literal_pattern, skipped_line};

const MAX_QUERY_BYTES: usize = 4096;
const SHOWN_CANDIDATES: usize = 20;

/// A declaration, with the text that its spans count in.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub document: Document,
    pub outline: Arc<Outline>,
    /// Among the outline's declarations.
    pub index: u32,
}

/// `path::Name@line`, of which only the name is needed, or the path and line: `path:line`.
#[derive(Clone, Debug)]
pub struct Query {
    /// The file or folder, as it was given.
    pub path: Option<String>,
    pub name: Name,
    pub line: Option<u32>,
    pub kind: Option<Kind>,
}

pub struct Lookup {
    /// The likeliest first.
    pub symbols: Vec<Symbol>,
    /// Files that could not be searched.
    pub skipped: Vec<String>,
}

/// The one declaration that a tool's arguments name. A miss suggests names, and several are an error that lists them.
pub fn resolve(analysis: &Analysis, arguments: &SymbolArguments) -> Result<Symbol> {
    let query = Query::from_arguments(analysis, arguments)?;
    only(analysis, &query, lookup(analysis, None, &query)?)
}

/// The declaration whose name starts at this byte.
pub fn at(analysis: &Analysis, document: Document, offset: usize) -> Option<Symbol> {
    let outline = outline_of(analysis, &document);
    let index = outline.declarations.iter().rposition(|declared| declared.name_span.start as usize == offset)?;
    Some(Symbol { document, outline, index: index as u32 })
}

/// Where a file names something that it may not declare: a local, or what it imports.
pub fn mentions(analysis: &Analysis, query: &Query) -> Vec<FilePosition> {
    let Some(Ok(Document { path, text, .. })) = query.path.as_deref().map(|path| analysis.document(path)) else {
        return Vec::new();
    };
    let name = query.name.last();
    let starts = pillion_syntax::identifiers(path.as_str(), &text, name).into_iter().map(|span| span.start as usize);
    let on_line = starts.filter(|start| query.line.is_none_or(|line| text.line_of(*start) == line as usize));
    // `fmt.Println` must stand there as written; `Missing.find` must not settle for another type's `find`.
    let is_as_written =
        |start: &usize| name == query.name.written || text[..start + name.len()].ends_with(&query.name.written);
    on_line
        .filter(is_as_written)
        .map(|offset| FilePosition { path: path.clone(), text: text.clone(), offset })
        .collect()
}

/// Every declaration that fits, in the workspace or else in `outside`.
pub fn lookup(analysis: &Analysis, outside: Option<&Corpus>, query: &Query) -> Result<Lookup> {
    let (corpus, snapshot) = candidates(analysis, outside, query)?;
    // One file is parsed whatever it holds, since a name such as Kotlin's `Companion` need not stand in the text.
    let mention = query.name.pattern()?;
    let pattern = if corpus.paths().len() == 1 { literal_pattern("")? } else { mention.clone() };
    let found = corpus.search(analysis, &pattern, |document| {
        let outline = indexed_outline(analysis, snapshot.as_deref(), &document);
        let is_source = Language::of_path(document.path.as_str()).is_some();
        let cut = outline.cut.as_ref().filter(|_| is_source && mention.is_match(&document.text));
        let unparsed = cut.map(|reason| format!("{} ({reason})", corpus.label(&document.path)));
        Some((find_in(&document, outline, query), unparsed))
    })?;
    let mut lookup = Lookup { symbols: Vec::new(), skipped: found.skipped };
    for (symbols, unparsed) in found.matches {
        lookup.symbols.extend(symbols);
        lookup.skipped.extend(unparsed);
    }
    rank(query, &mut lookup.symbols);
    Ok(lookup)
}

/// The error for a query that nothing fits, with the nearest names.
pub fn miss(analysis: &Analysis, outside: Option<&Corpus>, query: &Query, skipped: &[String]) -> Error {
    let place = query.path.as_ref().map(|path| format!(" in {path}")).unwrap_or_default();
    let line = query.line.map(|line| format!(" at line {line}")).unwrap_or_default();
    let kind = query.kind.map_or("declaration", Kind::as_str);
    let name = if query.name.written.is_empty() { String::new() } else { format!(" `{}`", query.name.written) };
    let nearest = nearest::names(analysis, outside, query).unwrap_or_default();
    let advice = if nearest.is_empty() {
        "`grep` searches text.".to_owned()
    } else {
        format!("Nearest: {}", nearest.join(", "))
    };
    Error::not_found(format!("no {kind}{name}{place}{line}. {advice}\n{}", skipped_line(skipped)).trim_end())
}

impl Symbol {
    /// Where its name starts.
    pub fn spot(&self) -> FilePosition {
        let offset = self.declaration().name_span.start as usize;
        FilePosition { path: self.document.path.clone(), text: self.document.text.clone(), offset }
    }

    pub fn declaration(&self) -> &Declaration {
        &self.outline.declarations[self.index as usize]
    }

    pub fn path(&self) -> &WorkPath {
        &self.document.path
    }

    /// `path::Type.method`, with `@line` where the file has another of that name.
    pub fn id(&self) -> String {
        let Declaration { qualified, name_span, .. } = self.declaration();
        let is_unique = self.outline.declarations.iter().filter(|other| other.qualified == *qualified).count() == 1;
        let line = self.document.text.line_of(name_span.start as usize);
        if is_unique { format!("{}::{qualified}", self.path()) } else { format!("{}::{qualified}@{line}", self.path()) }
    }

    /// A read shrugs off a package that nothing confirms. An edit must not, since another package may have been meant.
    pub fn check_package(&self, query: &Query) -> Result<()> {
        if query.fit(&self.document, self.declaration()) != Some(Fit::UnknownPackage) {
            return Ok(());
        }
        let package = pillion_syntax::analyze(self.path().as_str(), &self.document.text).package.unwrap_or_default();
        match package.rsplit('.').next().is_some_and(|package| query.name.has_owner(package)) {
            true => Ok(()),
            false => Err(Error::not_found(format!("no declaration `{}`. Nearest: {}", query.name.written, self.id()))),
        }
    }

    /// The first and last line, with the doc comment.
    pub fn lines(&self) -> (usize, usize) {
        let declaration = self.declaration();
        (self.document.text.line_of(declaration.full_span.start as usize), declaration.end_line as usize)
    }
}

impl Query {
    pub fn from_arguments(analysis: &Analysis, arguments: &SymbolArguments) -> Result<Query> {
        let given =
            [&arguments.symbol_id, &arguments.symbol].into_iter().flatten().find(|text| !text.trim().is_empty());
        let given = given.ok_or_else(|| Error::usage("name a `symbol`, such as Name, Type.method or path::Name."))?;
        Query::parse(analysis, given, arguments.path.as_deref())
    }

    /// `path` applies when `text` names none of its own.
    pub fn parse(analysis: &Analysis, text: &str, path: Option<&str>) -> Result<Query> {
        if text.len() > MAX_QUERY_BYTES {
            return Err(Error::limit(format!(
                "a symbol's name is at most {MAX_QUERY_BYTES} bytes. `grep` searches text."
            )));
        }
        let text = text.trim();
        let is_file = |path: &str| analysis.path(path).is_ok_and(|path| analysis.view.is_file(&path));
        let looks_like_path = |path: &str| path.contains('/') || Language::of_path(path).is_some() || is_file(path);
        let numbered =
            |separator| text.rsplit_once(separator).and_then(|(rest, line)| Some((rest, line.parse().ok()?)));
        if let Some((file, line)) = numbered(':').filter(|(file, _)| is_file(file)) {
            return Ok(Query { path: Some(file.to_owned()), name: Name::parse(""), line: Some(line), kind: None });
        }
        let (text, line) = numbered('@').map_or((text, None), |(rest, line)| (rest, Some(line)));
        let own_path = text.split_once("::").filter(|(path, _)| looks_like_path(path));
        let own_path = own_path.or_else(|| text.split_once([':', '#']).filter(|(path, _)| is_file(path)));
        let (path, name) = own_path.map_or((path, text), |(path, name)| (Some(path), name));
        if name.trim().is_empty() && (line.is_none() || path.is_none()) {
            return Err(Error::usage("the symbol's name is empty. Write Name, Type.method or path::Name."));
        }
        Ok(Query {
            path: path.filter(|path| !path.is_empty()).map(str::to_owned),
            name: Name::parse(name),
            line,
            kind: None,
        })
    }

    fn fit(&self, document: &Document, declaration: &Declaration) -> Option<Fit> {
        let first_line = || document.text.line_of(declaration.full_span.start as usize) as u32;
        let is_on_line = |line: u32| (first_line()..=declaration.end_line).contains(&line);
        let is_kind = |kind: Kind| match kind {
            Kind::Type => declaration.kind.is_type(),
            Kind::Function => declaration.kind.is_callable(),
            Kind::Test => declaration.is_test,
            kind => declaration.kind == kind,
        };
        let fit =
            if self.name.written.is_empty() { Some(Fit::Whole) } else { self.name.fit(&document.path, declaration) };
        fit.filter(|_| self.line.is_none_or(is_on_line) && self.kind.is_none_or(is_kind))
    }
}

fn find_in(document: &Document, outline: Arc<Outline>, query: &Query) -> Vec<Symbol> {
    let fitting =
        (0..).zip(&outline.declarations).filter(|(_, declaration)| query.fit(document, declaration).is_some());
    let mut indices: Vec<u32> = fitting.map(|(index, _)| index).collect();
    if query.line.is_some() {
        // Parents come first, so the last is the innermost.
        indices = indices.pop().into_iter().collect();
    }
    indices.into_iter().map(|index| Symbol { document: document.clone(), outline: outline.clone(), index }).collect()
}

/// The files that could declare what a query names, and the index if it was asked.
fn candidates(analysis: &Analysis, outside: Option<&Corpus>, query: &Query) -> Result<(Corpus, Option<Arc<Snapshot>>)> {
    let root = outside.map_or(&analysis.workspace.root, Corpus::root);
    let folder = query.path.as_ref().map(|path| root.resolve(path)).transpose()?.unwrap_or_default();
    let is_drafted_folder = || analysis.view.overlay().keys().any(|path| *path != folder && path.is_within(&folder));
    if outside.is_none() && !root.join(&folder).is_dir() && !is_drafted_folder() {
        return Ok((Corpus::of_files(analysis, [analysis.document(folder.as_str())?.path]), None));
    }
    let snapshot = outside.is_none().then(|| index::snapshot(&analysis.host)).flatten();
    let is_indexed = |it: &&Snapshot| folder.is_root() || !it.starting_with(&format!("{folder}/")).is_empty();
    let mut corpus = match (outside, snapshot.as_deref().filter(is_indexed)) {
        (Some(outside), _) => outside.clone(),
        (None, Some(snapshot)) => {
            let mut files: Vec<_> = match query.name.has_wildcard() {
                true => snapshot
                    .files()
                    .filter(|file| file.declared_names().any(|name| query.name.could_be(name)))
                    .collect(),
                false => query.name.spellings().flat_map(|name| snapshot.files_declaring(&name)).collect(),
            };
            let skipped = snapshot.skipped().map(|(file, _)| file).filter(|file| file.language.is_some());
            files.extend(skipped.filter(|file| query.name.whole_word().is_none_or(|word| file.may_hold(word))));
            let indexed = files.into_iter().map(|file| &file.path);
            Corpus::of_files(analysis, indexed.chain(analysis.view.overlay().keys()).cloned())
        }
        (None, None) => {
            let mut corpus = Corpus::workspace(analysis)?;
            corpus.include(&folder);
            corpus
        }
    };
    corpus.retain(|path| path.is_within(&folder));
    Ok((corpus, snapshot))
}

/// Sorts the likeliest first. Headings, titles, guesses and a class's constructors yield to a real declaration.
fn rank(query: &Query, symbols: &mut Vec<Symbol>) {
    let fit = |symbol: &Symbol| query.fit(&symbol.document, symbol.declaration());
    let standing = |symbol: &Symbol| {
        let kind = symbol.declaration().kind;
        let is_secondary = symbol.outline.tier != Tier::Grammar || !kind.is_referable();
        (
            fit(symbol) == Some(Fit::UnknownPackage),
            is_secondary,
            kind == Kind::Constructor && fit(symbol) != Some(Fit::Whole),
        )
    };
    let best = symbols.iter().map(standing).min();
    symbols.retain(|symbol| Some(standing(symbol)) == best);
    symbols.sort_by_cached_key(|symbol| {
        let (declaration, path) = (symbol.declaration(), symbol.path());
        let is_minor = !(declaration.kind.is_callable() || declaration.kind.is_type());
        let depth = path.as_str().matches('/').count();
        (is_test_path(path.as_str()), is_minor, fit(symbol), !declaration.exported, depth, path.clone(), symbol.index)
    });
}

fn only(analysis: &Analysis, query: &Query, Lookup { mut symbols, skipped }: Lookup) -> Result<Symbol> {
    // Within one file, `path::find` is the only way to tell a function from the methods of its name.
    let is_whole = |symbol: &Symbol| query.fit(&symbol.document, symbol.declaration()) == Some(Fit::Whole);
    let in_one_file = symbols.windows(2).all(|pair| pair[0].path() == pair[1].path());
    if query.path.is_some() && in_one_file && symbols.iter().any(is_whole) {
        symbols.retain(is_whole);
    }
    if symbols.len() <= 1 {
        return symbols.pop().ok_or_else(|| miss(analysis, None, query, &skipped));
    }
    let candidate = |symbol: &Symbol| format!("\n{}  {}", symbol.id(), clip(&symbol.declaration().signature, 160));
    let mut listing: String = symbols.iter().take(SHOWN_CANDIDATES).map(candidate).collect();
    if symbols.len() > SHOWN_CANDIDATES {
        listing += &format!("\n… {}; narrow them with `path`", count(symbols.len() - SHOWN_CANDIDATES, "other"));
    }
    let (name, total) = (&query.name.written, symbols.len());
    Err(Error::ambiguous(format!("`{name}` names {total} declarations. Pass one of these as `symbol`:{listing}")))
}
