//! Places in source text, what the syntax there says of them, and how a reply shows them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use pillion_syntax::{Declaration, FileFacts, Kind, Span, UseKind};
use pillion_workspace::servers::{FilePosition, Location};
use pillion_workspace::words::clip;
use pillion_workspace::{Digest, Document, Text, WorkPath};
use serde::Serialize;

use crate::Analysis;
use crate::index::{self, Snapshot};

pub const BY_NAME_LEGEND: &str = "? marks a match by name alone";

/// A line that uses or declares a symbol.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Use {
    pub path: WorkPath,
    pub line: usize,
    /// The line, trimmed.
    pub source: String,
    pub within: Option<Within>,
    /// Only its name ties it to the symbol.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub by_name: bool,
    /// Says so when the text is not the disk's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsaved: Option<String>,
}

/// The innermost declaration around a use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Within {
    pub name: String,
    pub start_line: u32,
    pub end_line: u32,
}

#[derive(Clone)]
pub struct Site {
    pub path: WorkPath,
    pub text: Text,
    pub range: Range<usize>,
    pub by_name: bool,
}

/// The name that is asked about.
pub struct Target {
    pub spot: FilePosition,
    pub name: String,
    /// None when the spot is a use, or declares a local.
    pub declaration: Option<Declaration>,
}

/// The facts of each text that one call looks at, from the index where it has that very text.
pub struct Sources<'a> {
    analysis: &'a Analysis,
    index: Option<Arc<Snapshot>>,
    parsed: RefCell<HashMap<(WorkPath, Digest), Arc<FileFacts>>>,
}

impl Use {
    /// Its lines in a list: the path only where that changes, and so too the enclosing symbol.
    pub fn render(previous: Option<&Use>, this: &Use) -> String {
        let previous = previous.filter(|previous| previous.path == this.path);
        let mut lines = Vec::new();
        if previous.is_none() {
            lines.push(this.unsaved.as_ref().map_or(this.path.to_string(), |mark| format!("{} ({mark})", this.path)));
        }
        let is_in_same = previous.is_some_and(|previous| this.within.is_some() && previous.within == this.within);
        let (indent, owner) = if is_in_same { (" ", String::new()) } else { ("", this.owner()) };
        lines.push(format!("{indent}{}{owner}{} {}", this.line, if this.by_name { "?" } else { ":" }, this.source));
        lines.join("\n")
    }

    /// ` in Name`, unless the line shows that itself.
    pub fn owner(&self) -> String {
        let is_shown = |within: &&Within| {
            within.start_line as usize == self.line && within.name.split('.').all(|part| self.source.contains(part))
        };
        let within = self.within.as_ref().filter(|within| !is_shown(within));
        within.map(|within| format!(" in {}", within.name)).unwrap_or_default()
    }
}

impl Site {
    pub fn new(path: WorkPath, text: Text, range: Range<usize>) -> Site {
        Site { path, text, range, by_name: false }
    }

    /// A word that may or may not mean the target.
    pub fn by_name(document: &Document, range: Range<usize>) -> Site {
        Site { path: document.path.clone(), text: document.text.clone(), range, by_name: true }
    }

    pub fn of(location: &Location) -> Option<Site> {
        let Location::Inside { path, text, range } = location else { return None };
        Some(Site::new(path.clone(), text.clone(), range.clone()))
    }

    /// By path and place, each once.
    pub fn put_in_order(sites: &mut Vec<Site>) {
        sites.sort_by(|one, other| (&one.path, one.range.start).cmp(&(&other.path, other.range.start)));
        sites.dedup_by(|next, one| next.path == one.path && next.range == one.range);
    }

    pub fn spot(&self) -> FilePosition {
        FilePosition { path: self.path.clone(), text: self.text.clone(), offset: self.range.start }
    }

    pub fn word(&self) -> &str {
        &self.text[self.range.clone()]
    }

    /// As a name is in Python's `__all__`.
    pub fn is_quoted(&self) -> bool {
        self.text[..self.range.start].ends_with(['"', '\''])
    }

    pub fn holds(&self, path: &WorkPath, offset: usize) -> bool {
        self.path == *path && (self.range.contains(&offset) || self.range.start == offset)
    }
}

impl Target {
    pub fn at(sources: &Sources<'_>, spot: &FilePosition) -> Target {
        let facts = sources.facts(&spot.path, &spot.text);
        let is_here = |declaration: &&Declaration| declaration.name_span.start as usize == spot.offset;
        let declaration = facts.outline.declarations.iter().rfind(is_here).cloned();
        let name = declaration.as_ref().map_or_else(|| spot.word().to_owned(), |declaration| declaration.name.clone());
        Target { spot: spot.clone(), name, declaration }
    }

    pub fn is_declared_at(&self, site: &Site) -> bool {
        self.declaration.is_some() && site.holds(&self.spot.path, self.spot.offset)
    }
}

impl<'a> Sources<'a> {
    pub fn new(analysis: &'a Analysis) -> Sources<'a> {
        Sources { analysis, index: index::snapshot(&analysis.host), parsed: RefCell::default() }
    }

    pub fn facts(&self, path: &WorkPath, text: &Text) -> Arc<FileFacts> {
        let read = || {
            let indexed = self.index.as_ref().and_then(|index| index.file(path));
            let indexed = indexed.filter(|file| file.digest == text.digest() && file.skip_reason().is_none());
            indexed.map_or_else(|| Arc::new(pillion_syntax::analyze(path.as_str(), text)), |file| file.facts())
        };
        self.parsed.borrow_mut().entry((path.clone(), text.digest())).or_insert_with(read).clone()
    }

    /// False for what is installed inside the workspace, such as `node_modules`.
    pub fn is_the_projects(&self, path: &WorkPath) -> bool {
        self.analysis.workspace.files.stamp(path).is_some() || !self.analysis.workspace.root.join(path).exists()
    }

    pub fn is_import(&self, site: &Site) -> bool {
        let facts = self.facts(&site.path, &site.text);
        facts.imports.iter().any(|import| import.span.range().contains(&site.range.start))
    }

    pub fn is_declaration(&self, site: &Site) -> bool {
        let declarations = &self.facts(&site.path, &site.text).outline.declarations;
        declarations.iter().any(|declaration| site.holds(&site.path, declaration.name_span.start as usize))
    }

    pub fn is_in_macro(&self, site: &Site) -> bool {
        let outline = &self.facts(&site.path, &site.text).outline;
        let is_around = |span: Span| span.range().contains(&site.range.start);
        outline.declarations.iter().any(|declaration| declaration.kind == Kind::Macro && is_around(declaration.span))
    }

    pub fn is_call(&self, site: &Site) -> bool {
        let facts = self.facts(&site.path, &site.text);
        // A server's range may begin with a qualifier or take in the arguments.
        let uses = facts.uses_in(site.range.clone().into());
        match uses.is_empty() {
            true => site.text[site.range.end..].starts_with('(') && !self.is_declaration(site),
            false => uses.iter().any(|used| is_call(used.kind)),
        }
    }

    pub fn calls_in(&self, target: &Target) -> Vec<Site> {
        let FilePosition { path, text, .. } = &target.spot;
        let facts = self.facts(path, text);
        let uses = target.declaration.iter().flat_map(|declaration| facts.uses_in(declaration.span));
        let calls = uses.filter(|used| is_call(used.kind) && used.kind != UseKind::Invoke);
        calls.map(|used| Site::new(path.clone(), text.clone(), facts.span_of(used).range())).collect()
    }

    /// In order, one for each line.
    pub fn describe(&self, mut sites: Vec<Site>) -> Vec<Use> {
        sites.sort_by_cached_key(|site| (site.path.clone(), site.text.line_of(site.range.start), site.by_name));
        let unsaved = self.analysis.workspace.unsaved();
        let describe = |site: &Site| {
            let facts = self.facts(&site.path, &site.text);
            let within = facts.outline.enclosing(site.range.start as u32).map(|index| {
                let Declaration { qualified, start_line, end_line, .. } = &facts.outline.declarations[index as usize];
                Within {
                    name: clip(qualified, MAX_NAME_BYTES).into_owned(),
                    start_line: *start_line,
                    end_line: *end_line,
                }
            });
            let line = site.text.line_of(site.range.start);
            let unsaved =
                unsaved.iter().find(|document| document.path == site.path).and_then(|document| document.mark());
            Use {
                path: site.path.clone(),
                line,
                source: source_around(site, line),
                within,
                by_name: site.by_name,
                unsaved,
            }
        };
        let mut uses: Vec<Use> = sites.iter().map(describe).collect();
        uses.dedup_by(|next, one| next.path == one.path && next.line == one.line);
        uses
    }
}

pub fn is_call(kind: UseKind) -> bool {
    matches!(kind, UseKind::Call | UseKind::Invoke | UseKind::Construct | UseKind::Macro | UseKind::Decorator)
}

const MAX_NAME_BYTES: usize = 80;
const MAX_SOURCE_BYTES: usize = 160;

/// The line, or of a long one the part around the site.
fn source_around(site: &Site, line: usize) -> String {
    let start = site.text.line_range(line, line).start;
    let (before, after) = site.text.line(line).split_at_checked(site.range.start - start).unwrap_or_default();
    let (before, after) = (before.trim_start(), after.trim_end());
    if before.len() + after.len() <= MAX_SOURCE_BYTES || before.len() <= MAX_SOURCE_BYTES / 2 {
        return clip(&format!("{before}{after}"), MAX_SOURCE_BYTES).into_owned();
    }
    let kept = &before[before.ceil_char_boundary(before.len() - MAX_SOURCE_BYTES / 3)..];
    clip(&format!("…{kept}{after}"), MAX_SOURCE_BYTES).into_owned()
}
