//! `changes` and `diff`: what differs since a revision, checkpoint or commit.

use pillion_journal::history::Status;
use pillion_journal::history::comparison::{ChangedFile, Comparison};
use pillion_protocol::tools::history::{Changes, Diff};
use pillion_workspace::outputs::{Swap, SwapEntry, SwapKind};
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::text::diff::{hunks, unified};
use pillion_workspace::words::{clip, count, first_of};
use pillion_workspace::{Author, Call, Result, Revision, WorkPath};
use rayon::prelude::*;
use serde::Serialize;

use super::symbols::{self, ChangedSymbol};
use crate::reply::page::Paged;
use crate::reply::{Answer, Page};

const CONTEXT_LINES: usize = 3;

/// A longer hunk may be cut between pages.
const LINES_OF_A_PIECE: usize = 40;
const LONGEST_LINE: usize = 2_000;

#[derive(Serialize)]
pub struct Listing {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    page: Page<Entry>,
}

#[derive(Serialize)]
pub struct Patch {
    #[serde(flatten)]
    summary: Summary,
    diff: String,
    #[serde(rename = "continue")]
    handle: Option<String>,
    /// The whole diff, when this is only part of it.
    swap: Option<SwapEntry>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Summary {
    since: String,
    revision: Revision,
    file_count: usize,
    added: usize,
    removed: usize,
    limit: Option<&'static str>,
    undecided: Vec<WorkPath>,
    provenance: Provenance,
}

#[derive(Serialize)]
struct Entry {
    path: WorkPath,
    status: Status,
    unsaved: bool,
    added: usize,
    removed: usize,
    authors: Vec<Author>,
    symbols: Vec<ChangedSymbol>,
    /// Why there are no counts and symbols.
    remark: Option<&'static str>,
}

pub fn changes(call: &Call, request: Changes) -> Result<Listing> {
    let comparison = Comparison::make(call, &request.comparison)?;
    let entry = |file: &ChangedFile| {
        let (added, removed) = line_counts(file);
        let texts = file.texts.as_ref().ok().filter(|_| file.status != Status::Deleted);
        Entry {
            path: file.path.clone(),
            status: file.status,
            unsaved: file.is_unsaved,
            added,
            removed,
            authors: file.authors.clone(),
            symbols: texts.map(|(old, new)| symbols::changed(&file.path, old, new)).unwrap_or_default(),
            remark: file.texts.as_ref().err().copied(),
        }
    };
    let entries: Vec<Entry> = comparison.files.par_iter().map(entry).collect();
    let counts: Vec<_> = entries.iter().map(|entry| (entry.added, entry.removed)).collect();
    let page = call.page(&request.paging, entries, |_, entry| entry.line())?;
    let provenance = Provenance::new(Certainty::Structural, "tree-sitter").limited(page.is_cut(), Completeness::Cut);
    Ok(Listing { summary: Summary::new(call, &comparison, &counts, provenance), page })
}

pub fn diff(call: &Call, request: Diff) -> Result<Patch> {
    let comparison = Comparison::make(call, &request.comparison)?;
    let pieces: Vec<String> = comparison.files.par_iter().flat_map(pieces).collect();
    let counts: Vec<_> = comparison.files.par_iter().map(line_counts).collect();
    let whole = pieces.concat();
    let longest_line = request.paging.budget.unwrap_or(0).saturating_mul(2).max(LONGEST_LINE);
    let page = call.page(&request.paging, pieces, |_, piece| {
        piece.split_terminator('\n').map(|line| clip(line, longest_line)).collect::<Vec<_>>().join("\n")
    })?;
    let is_cut = page.is_cut() || whole.lines().any(|line| line.len() > longest_line);
    let title = format!("diff since {}", comparison.since);
    let swap = (is_cut && page.offset == 0).then(|| Swap::put(&call.workspace, SwapKind::Diff, &title, &whole).ok());
    let provenance = Provenance::new(Certainty::Exact, "text").limited(is_cut, Completeness::Cut);
    let summary = Summary::new(call, &comparison, &counts, provenance);
    Ok(Patch { summary, diff: page.text("part"), handle: page.handle, swap: swap.flatten() })
}

/// A file's diff, in parts that each end with a newline.
fn pieces(file: &ChangedFile) -> Vec<String> {
    let side = |name: &str, absent: Status| match file.status == absent {
        true => "/dev/null".to_owned(),
        false => format!("{name}/{}", file.path),
    };
    let unsaved = if file.is_unsaved { "\t(unsaved)" } else { "" };
    let header = format!("--- {}\n+++ {}{unsaved}\n", side("a", Status::Added), side("b", Status::Deleted));
    let mut pieces = Vec::new();
    match &file.texts {
        Err(reason) => pieces.push(format!("({reason})\n")),
        Ok((old, new)) => {
            for hunk in unified(old, new, CONTEXT_LINES) {
                let lines: Vec<&str> = hunk.split_inclusive('\n').collect();
                pieces.extend(lines.chunks(LINES_OF_A_PIECE).map(<[&str]>::concat));
            }
        }
    }
    match pieces.first_mut() {
        Some(first) => first.insert_str(0, &header),
        None => pieces.push(header),
    }
    pieces
}

fn line_counts(file: &ChangedFile) -> (usize, usize) {
    let hunks = file.texts.as_ref().map(|(old, new)| hunks(old, new)).unwrap_or_default();
    (hunks.iter().map(|hunk| hunk.new.len()).sum(), hunks.iter().map(|hunk| hunk.old.len()).sum())
}

impl Summary {
    fn new(call: &Call, comparison: &Comparison, counts: &[(usize, usize)], provenance: Provenance) -> Summary {
        let is_unknown = |file: &ChangedFile| file.texts.as_ref().is_err_and(|reason| *reason != "binary");
        Summary {
            since: comparison.since.clone(),
            revision: call.workspace.revision(),
            file_count: counts.len(),
            added: counts.iter().map(|(added, _)| added).sum(),
            removed: counts.iter().map(|(_, removed)| removed).sum(),
            limit: comparison.limit,
            undecided: comparison.undecided.clone(),
            provenance: provenance.limited(
                comparison.files.iter().any(is_unknown) || !comparison.undecided.is_empty(),
                Completeness::MayBeIncomplete,
            ),
        }
    }

    fn line(&self) -> String {
        let Summary { since, revision, added, removed, provenance, .. } = self;
        let limit = self.limit.map(|limit| format!(" ({limit})")).unwrap_or_default();
        let undecided = match &self.undecided[..] {
            [] => String::new(),
            paths => format!("; not compared, as that needs a git filter: {}", first_of(5, paths)),
        };
        match self.file_count {
            0 => format!("no changes since {since}{limit}, at {revision}{undecided}"),
            files => {
                format!(
                    "{} changed since {since}{limit}, +{added} -{removed}, at {revision}{undecided} {provenance}",
                    count(files, "file")
                )
            }
        }
    }
}

impl Entry {
    fn line(&self) -> String {
        let size =
            self.remark.map_or_else(|| format!("+{} -{}", self.added, self.removed), |remark| format!("({remark})"));
        let authors = self.authors.iter().map(Author::to_string).collect::<Vec<_>>().join(", ");
        let unsaved = if self.unsaved { " (unsaved)" } else { "" };
        let symbols =
            if self.symbols.is_empty() { String::new() } else { format!(": {}", symbols::list(&self.symbols)) };
        format!("{} {}{unsaved} {size} by {authors}{symbols}", self.status.letter(), self.path)
    }
}

impl Answer for Listing {
    fn text(&self) -> String {
        format!("{}\n{}", self.summary.line(), self.page.text("file"))
    }
}

impl Answer for Patch {
    fn text(&self) -> String {
        let swap = self.swap.as_ref().map(|entry| format!("all of it: {}", entry.pointer())).unwrap_or_default();
        format!("{}\n{}{swap}", self.summary.line(), self.diff)
    }
}
