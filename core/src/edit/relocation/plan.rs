//! A move's edits, gathered against the texts before it, and how they are made.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use pillion_analysis::Analysis;
use pillion_analysis::graph::{Graph, Link, Symbol};
use pillion_analysis::index::FileId;
use pillion_syntax::{Declaration, Family, Import, Span, Use};
use pillion_workspace::text::{Splice, with_line_ending};
use pillion_workspace::words::some_of;
use pillion_workspace::{Document, Error, Result, Text, WorkPath};

use super::selection::Selection;
use crate::edit::code::Code;
use crate::edit::draft::Draft;
use crate::edit::imports::{self, Item, Place};
use crate::edit::layout::{indentation, removal};

pub struct File<'a> {
    pub id: FileId,
    pub document: &'a Document,
    pub code: Code<'a>,
}

pub struct Move<'a> {
    pub call: &'a Analysis,
    pub graph: &'a Graph,
    /// Every file that may have to change.
    pub files: &'a [File<'a>],
    pub source: &'a File<'a>,
    pub target: &'a File<'a>,
    pub symbols: Vec<Symbol>,
    pub spans: Vec<Span>,
    /// Code that both files will have.
    pub copied: BTreeSet<Span>,
    pub names: BTreeSet<String>,
    /// The names that the moved code takes from the source's scope.
    pub needs: BTreeSet<String>,
    /// The source goes on exporting what has left it.
    pub keeps_old_names: bool,
    /// Where in the target the code goes, and how it is indented there.
    pub point: (usize, String),
    pub imports: Vec<ImportEdit>,
    /// By what each became.
    pub widened: BTreeMap<&'static str, BTreeSet<String>>,
    /// Those in the moved code travel with it.
    splices: BTreeMap<WorkPath, (Text, BTreeMap<usize, Splice>)>,
}

pub enum ImportEdit {
    Add(WorkPath, Item),
    AddBeside(Place, Item),
    Replace(Place, Item),
    Remove(Place),
}

impl<'a> File<'a> {
    pub fn of(graph: &Graph, document: &'a Document) -> Option<File<'a>> {
        let id = graph.snapshot().id_of(document.path.as_str())?;
        Some(File { id, document, code: Code::of(document.path.as_str(), &document.text).ok()? })
    }

    pub fn path(&self) -> &'a WorkPath {
        &self.document.path
    }

    pub fn place(&self, import: &Import) -> Place {
        Place { path: self.path().clone(), text: self.document.text.clone(), span: import.span }
    }
}

impl<'a> Move<'a> {
    pub fn new(
        call: &'a Analysis,
        graph: &'a Graph,
        files: &'a [File<'a>],
        [source, target]: [&'a File<'a>; 2],
        chosen: Selection,
    ) -> Move<'a> {
        let Selection { indices, spans, names } = chosen;
        let symbols = indices.into_iter().map(|index| Symbol { file: source.id, index }).collect();
        let (copied, needs, keeps_old_names, imports, widened, splices) = Default::default();
        let point = (target.code.text.len(), String::new());
        Move {
            call,
            graph,
            files,
            source,
            target,
            symbols,
            spans,
            copied,
            names,
            needs,
            keeps_old_names,
            point,
            imports,
            widened,
            splices,
        }
    }

    /// Whether a byte of the source moves.
    pub fn holds(&self, offset: u32) -> bool {
        self.spans.iter().any(|span| span.start <= offset && offset < span.end)
    }

    pub fn travels(&self, file: &File<'_>, offset: u32) -> bool {
        file.id == self.source.id && self.holds(offset)
    }

    /// Whether a declaration moves, by itself or inside another.
    pub fn takes(&self, symbol: Symbol) -> bool {
        symbol.file == self.source.id && self.holds(self.declaration(symbol).name_span.start)
    }

    pub fn declaration(&self, symbol: Symbol) -> &'a Declaration {
        self.graph.declaration(symbol)
    }

    pub fn moved_code(&self) -> String {
        String::from_iter(self.spans.iter().flat_map(|span| [self.source.code.slice(*span), "\n"]))
    }

    pub fn remaining_code(&self) -> String {
        let mut code = self.source.code.text.to_string();
        self.spans.iter().rev().for_each(|span| code.replace_range(span.range(), ""));
        code
    }

    /// The source's other declarations that the moved code needs, at any depth.
    pub fn all_needs(&self) -> BTreeSet<&str> {
        let (mut names, mut queue) = (BTreeSet::new(), self.symbols.clone());
        while let Some(symbol) = queue.pop() {
            let named =
                self.graph.callees(symbol).into_iter().filter(|it| it.link == Link::Resolved).map(|it| it.symbol);
            for needed in
                named.filter(|it| it.file == self.source.id && self.graph.is_top_level(*it) && !self.takes(*it))
            {
                queue.extend(names.insert(self.declaration(needed).name.as_str()).then_some(needed));
            }
        }
        names
    }

    /// What scopes, imports and types tie a use to.
    pub fn meant(&self, file: &File<'_>, used: &Use) -> Vec<Symbol> {
        let found = self.graph.definitions_at(file.path(), used.start).into_iter();
        found.filter(|(_, link)| *link == Link::Resolved).map(|(symbol, _)| symbol).collect()
    }

    /// The first for a place stands.
    pub fn splice(&mut self, file: &Document, range: Range<usize>, text: impl Into<String>) {
        let (_, splices) =
            self.splices.entry(file.path.clone()).or_insert_with(|| (file.text.clone(), BTreeMap::new()));
        splices.entry(range.start).or_insert(Splice { range, text: text.into() });
    }

    pub fn import(&mut self, file: &File<'_>, item: Item) {
        self.imports.push(ImportEdit::Add(file.path().clone(), item));
    }

    pub fn widen(&mut self, symbol: Symbol, range: Range<usize>, keyword: &str, became: &'static str) -> Result<()> {
        let document = self.call.view.read(self.graph.path(symbol))?;
        self.splice(&document, range, keyword);
        self.widened.entry(became).or_default().insert(self.graph.declaration(symbol).qualified.clone());
        Ok(())
    }

    pub fn refusal(&self, cause: impl std::fmt::Display) -> Error {
        Error::refused(format!("not moved: {cause}."))
    }

    pub fn clash(&self, file: &File<'_>, name: &str) -> Error {
        self.refusal(format_args!("`{name}` means something else in {}. Rename one of the two first", file.path()))
    }

    pub fn perform(&mut self, draft: &mut Draft) -> Result<()> {
        let (source, target) = (self.source.document, self.target.document);
        let gap = if self.source.code.family == Family::Python { "\n\n\n" } else { "\n\n" };
        let mut pieces = String::from_iter(self.copied.iter().flat_map(|span| [self.source.code.slice(*span), gap]));
        for (index, span) in self.spans.clone().into_iter().enumerate() {
            // Lines that were neighbours stay so.
            let between =
                index.checked_sub(1).map(|last| &source.text[self.spans[last].end as usize..span.start as usize]);
            let is_adjacent = between.is_some_and(|it| {
                it.trim().is_empty() && it.matches('\n').count() == 1 && self.source.code.family != Family::Go
            });
            pieces += between.map_or("", |_| if is_adjacent { "\n" } else { gap });
            pieces += &self.travelled(span);
            draft.carried.extend(self.source.code.slice(span).lines().filter(|it| !it.is_empty()).map(str::to_owned));
        }
        let (point, text) = (self.point.0, &target.text);
        let (start, end) = (text[..point].trim_end().len(), text.len() - text[point..].trim_start().len());
        let above = if start == 0 {
            ""
        } else if text[..start].ends_with('{') {
            "\n"
        } else {
            gap
        };
        let below = if end == text.len() || text[end..].starts_with('}') { "\n" } else { gap };
        let margin = if end < text.len() { indentation(text.line(text.line_of(end))) } else { "" };
        let ending = if text.contains('\n') { text.line_ending() } else { source.text.line_ending() };
        self.splice(target, start..end, with_line_ending(&format!("{above}{pieces}{below}{margin}"), ending));

        for (path, (text, splices)) in std::mem::take(&mut self.splices) {
            if draft.text(&path)? != text {
                return Err(Error::stale(format!("{path} changed during the move. Call again.")));
            }
            draft
                .removed
                .entry(path.clone())
                .or_default()
                .extend(splices.values().flat_map(|it| [&text[it.range.clone()], " "]));
            draft.splice(&path, splices.into_values().collect())?;
        }
        for span in self.spans.iter().rev() {
            let range = draft.file(&source.path)?.follow_from(&source.text, span.range());
            let range =
                range.ok_or_else(|| Error::stale(format!("{} changed during the move. Call again.", source.path)))?;
            let range = removal(source.path.as_str(), &draft.text(&source.path)?, range);
            draft.splice(&source.path, vec![Splice { range, text: String::new() }])?;
        }
        *draft.removed.entry(source.path.clone()).or_default() += &self.moved_code();
        for edit in &self.imports {
            match edit {
                ImportEdit::Add(path, item) => imports::add(draft, path, item, &source.text)?,
                ImportEdit::AddBeside(place, item) => imports::add_beside(draft, place, item)?,
                ImportEdit::Replace(place, item) => imports::replace(draft, place, item)?,
                ImportEdit::Remove(place) => imports::remove(draft, place)?,
            }
        }
        draft.notes.extend(self.widened.iter().map(|(became, names)| format!("now {became}: {}", some_of(names))));
        Ok(())
    }

    /// A span's text with its splices, indented for its new place.
    fn travelled(&mut self, span: Span) -> String {
        let code = &self.source.code;
        let own = self.splices.get_mut(self.source.path()).map(|(_, all)| all.extract_if(span.range(), |_, _| true));
        let mut splices = Vec::from_iter(own.into_iter().flatten().map(|(_, splice)| splice));
        let (old, new) = (indentation(code.text.line(code.text.line_of(span.start as usize))), &self.point.1);
        for start in
            code.slice(span).match_indices('\n').map(|(at, _)| span.start as usize + at + 1).filter(|_| old != new)
        {
            let is_in_string = !code.tokens.is_code(start as u32 - 1)
                && code.tokens.around(Span::from(start - 1..start)).iter().all(|it| !it.is_comment);
            if code.text[start..].starts_with(old)
                && !code.text.line(code.text.line_of(start)).is_empty()
                && !is_in_string
            {
                splices.push(Splice { range: start..start + old.len(), text: new.clone() });
            }
        }
        splices.sort_by_key(|splice| (splice.range.start, splice.text != *new));
        let (mut text, mut copied_to) = (new.clone(), span.start as usize);
        for splice in splices {
            text.extend([&code.text[copied_to..splice.range.start.max(copied_to)], &splice.text]);
            copied_to = splice.range.end.max(copied_to);
        }
        text + &code.text[copied_to..span.end as usize]
    }
}
