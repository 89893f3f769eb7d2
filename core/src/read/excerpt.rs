//! Runs of source lines under headings, cut to a reply's budget.

use std::ops::RangeInclusive;

use pillion_protocol::tools::common::Paging;
use pillion_workspace::words::{clip, count, line_span, marks};
use pillion_workspace::{Document, Result, Text, WorkPath};
use serde::Serialize;

use super::source::DEPENDENCY_PREFIX;
use crate::Call;

/// Longer lines are cut, unless the budget allows more.
const LINE_BYTES: usize = 2_000;

/// Lines of one file. They carry no numbers, which would cost a fifth more and spoil them for copying into an edit.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Excerpt {
    pub path: String,
    pub start_line: usize,
    pub end_line: usize,
    pub total_lines: usize,
    pub digest: String,
    pub unsaved: bool,
    /// The lines that this reply shows.
    pub text: String,
    #[serde(skip)]
    mark: Option<String>,
    #[serde(skip)]
    source: Text,
    /// None for a dependency.
    #[serde(skip)]
    file: Option<WorkPath>,
    /// Runs of lines for which one line of notice stands.
    #[serde(skip)]
    pub docs_left_out: Vec<RangeInclusive<usize>>,
}

/// What a reply prints for one target.
pub struct Section<T> {
    pub item: T,
    pub heading: Option<String>,
    pub excerpt: Option<Excerpt>,
    /// Printed after the last line.
    pub trailer: Option<String>,
    /// Move it to the next page rather than split it, unless it is larger than any page.
    pub keep_whole: bool,
}

/// The sections that reach into this page, with their excerpts narrowed to the lines shown.
pub struct Shown<T> {
    pub sections: Vec<(T, Option<Excerpt>)>,
    pub text: String,
    pub handle: Option<String>,
    pub is_cut: bool,
}

/// Lines of a section that stay together; `first > last` for a section without any.
struct Piece {
    section: usize,
    first: usize,
    last: usize,
}

impl Excerpt {
    pub fn new(label: String, document: &Document, start_line: usize, end_line: usize) -> Excerpt {
        let total_lines = document.text.line_count();
        Excerpt {
            file: (!label.starts_with(DEPENDENCY_PREFIX)).then(|| document.path.clone()),
            path: label,
            start_line,
            end_line: end_line.min(total_lines),
            total_lines,
            digest: document.text.digest().short(),
            unsaved: document.is_unsaved(),
            text: String::new(),
            mark: document.mark(),
            source: document.text.clone(),
            docs_left_out: Vec::new(),
        }
    }

    /// `path:10-40`.
    pub fn place(&self) -> String {
        match self.total_lines {
            0 => format!("{} (empty)", self.path),
            _ => format!("{}:{}", self.path, line_span(self.start_line as u64, self.end_line as u64)),
        }
    }

    /// ` #1a2b3c4d`, and whether the text is unsaved. Nothing for a dependency, which no edit can name.
    pub fn version(&self) -> String {
        match self.file.is_none() {
            true => String::new(),
            false => format!(" #{}{}", self.digest, marks(false, self.mark.as_deref())),
        }
    }

    /// The lines that are printed, or that a notice is printed for.
    pub fn numbers(&self, first: usize, last: usize) -> impl Iterator<Item = usize> {
        (first..=last).filter(|line| !self.docs_left_out.iter().any(|docs| docs.start() < line && line <= docs.end()))
    }

    fn lines(&self, first: usize, last: usize, line_bytes: usize) -> impl Iterator<Item = String> {
        let docs_at = |number| self.docs_left_out.iter().find(move |docs| *docs.start() == number);
        self.numbers(first, last).map(move |number| match self.source.line(number) {
            _ if let Some(docs) = docs_at(number) => format!("… docs at lines {number}-{}", docs.end()),
            line if line.len() <= line_bytes => line.to_owned(),
            line => format!("{} [cut: line {number} has {} bytes]", clip(line, line_bytes), line.len()),
        })
    }
}

impl<T> Section<T> {
    /// Text that is not source.
    pub fn line(item: T, text: String) -> Section<T> {
        Section { item, heading: Some(text), excerpt: None, trailer: None, keep_whole: true }
    }

    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Section<U> {
        let Section { item, heading, excerpt, trailer, keep_whole } = self;
        Section { item: change(item), heading, excerpt, trailer, keep_whole }
    }
}

pub fn show<T>(call: &Call, paging: &Paging, sections: Vec<Section<T>>, noun: &str) -> Result<Shown<T>> {
    let line_bytes = paging.budget.unwrap_or(0).saturating_mul(2).max(LINE_BYTES);
    let mut pieces = Vec::new();
    for (section, Section { excerpt, keep_whole, .. }) in sections.iter().enumerate() {
        let (first, last) = excerpt.as_ref().map_or((1, 0), |excerpt| (excerpt.start_line, excerpt.end_line));
        let fits = |excerpt: &Excerpt| call.fits(paging, &excerpt.source[excerpt.source.line_range(first, last)]);
        if first > last || (*keep_whole && excerpt.as_ref().is_some_and(fits)) {
            pieces.push(Piece { section, first, last });
        } else {
            let lines = excerpt.iter().flat_map(|excerpt| excerpt.numbers(first, last));
            pieces.extend(lines.map(|line| Piece { section, first: line, last: line }));
        }
    }
    let page = call.page(paging, pieces, |previous, piece| {
        let Section { heading, excerpt, trailer, .. } = &sections[piece.section];
        let resumed = excerpt.as_ref().filter(|excerpt| piece.first > excerpt.start_line);
        let from = resumed.map(|_| format!(", from line {}", piece.first)).unwrap_or_default();
        let heading = heading.as_ref().filter(|_| previous.is_none_or(|previous| previous.section != piece.section));
        let mut lines: Vec<String> = heading.map(|heading| format!("{heading}{from}")).into_iter().collect();
        lines.extend(excerpt.iter().flat_map(|excerpt| excerpt.lines(piece.first, piece.last, line_bytes)));
        lines.extend(trailer.clone().filter(|_| excerpt.as_ref().is_none_or(|excerpt| excerpt.end_line == piece.last)));
        lines.join("\n")
    })?;

    // Whole things are counted, and one that is cut says where.
    let rest = page.items.last().filter(|_| sections.iter().all(|section| section.keep_whole)).map(|piece| {
        let cut = sections[piece.section].excerpt.as_ref().filter(|excerpt| piece.last < excerpt.end_line);
        let lines = cut.map(|excerpt| format!("its lines {}-{}", piece.last + 1, excerpt.end_line));
        let others = Some(sections.len() - piece.section - 1).filter(|others| *others > 0);
        Vec::from_iter(lines.into_iter().chain(others.map(|it| count(it, &format!("more {noun}"))))).join(" and ")
    });
    let text = rest.map_or_else(|| page.text(noun), |rest| page.text_leaving(&rest));
    let mut shown = Shown { sections: Vec::new(), text, handle: page.handle.clone(), is_cut: page.is_cut() };
    let mut runs = page.items.chunk_by(|a, b| a.section == b.section).peekable();
    for (index, Section { item, mut excerpt, .. }) in sections.into_iter().enumerate() {
        let Some(run) = runs.next_if(|run| run[0].section == index) else { continue };
        if let Some(excerpt) = &mut excerpt {
            let (first, last) = (run[0].first, run[run.len() - 1].last);
            shown.is_cut |= (first..=last).any(|number| excerpt.source.line(number).len() > line_bytes);
            excerpt.text = excerpt.lines(first, last, line_bytes).collect::<Vec<_>>().join("\n");
            (excerpt.start_line, excerpt.end_line) = (first, last);
            if let Some(path) = &excerpt.file {
                call.services.awareness.of(call).shown(path, &excerpt.source, first..=last, call.revision);
            }
        }
        shown.sections.push((item, excerpt));
    }
    Ok(shown)
}
