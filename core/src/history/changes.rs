//! `changes` and `diff`: what differs since a revision, checkpoint or commit.

use pillion_analysis::coverage;
use pillion_analysis::symbol::outline_of;
use pillion_journal::history::Status;
use pillion_journal::history::comparison::{ChangedFile, Comparison, NotCompared, Subject};
use pillion_protocol::tools::history::{self, Changes, Diff, Format};
use pillion_syntax::is_test_path;
use pillion_workspace::outputs::{SwapEntry, SwapKind};
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::text::diff::hunks;
use pillion_workspace::words::{clip, count, first_of, some_of};
use pillion_workspace::{Author, Result, Revision, WorkPath};
use rayon::prelude::*;
use serde::Serialize;

use super::authors::AuthorFilter;
use super::patch;
use super::symbols::{self, ChangedSymbol};
use crate::Call;
use crate::reply::{Answer, Page};

const LONGEST_LINE: usize = 2_000;

#[derive(Serialize)]
pub struct Listing {
    #[serde(flatten)]
    summary: Summary,
    #[serde(flatten)]
    page: Page<Entry>,
    /// The changed functions that no recorded test executes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unexecuted: Vec<String>,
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
    remark: Option<NotCompared>,
}

pub fn changes(call: &Call, request: Changes) -> Result<Listing> {
    let comparison = compare(call, &request.comparison, false)?;
    let entries: Vec<Entry> = comparison.files.par_iter().map(Entry::of).collect();
    let counts: Vec<_> = entries.iter().map(|entry| (entry.added, entry.removed)).collect();
    let unexecuted = unexecuted(call, &entries)?.iter().map(|(path, name)| format!("{path}::{name}")).collect();
    let page = call.page(&request.paging, entries, |_, entry| entry.line())?;
    let provenance = Provenance::new(Certainty::Structural, "tree-sitter").limited(page.is_cut(), Completeness::Cut);
    Ok(Listing { summary: Summary::new(&comparison, &counts, provenance), page, unexecuted })
}

/// The qualified names of a file's changed functions that no recorded test executes.
pub fn unexecuted_in(call: &Call, path: &WorkPath) -> Result<Vec<String>> {
    let subject = Subject { since: None, target: path.clone(), is_whole: false };
    let entries = Vec::from_iter(Comparison::make(call, &call.past()?, &subject)?.files.iter().map(Entry::of));
    Ok(unexecuted(call, &entries)?.into_iter().map(|(_, function)| function).collect())
}

fn unexecuted(call: &Call, entries: &[Entry]) -> Result<Vec<(WorkPath, String)>> {
    let Some(record) = coverage::record(call)? else { return Ok(Vec::new()) };
    let mut functions = Vec::new();
    for Entry { path, symbols, .. } in
        entries.iter().filter(|it| !it.symbols.is_empty() && !is_test_path(it.path.as_str()))
    {
        let Ok(outline) = call.workspace.try_read(path).map(|document| outline_of(call, &document)) else { continue };
        let changed = outline.declarations.iter().filter(|it| symbols.iter().any(|symbol| symbol.name == it.qualified));
        let changed = Vec::from_iter(changed);
        let tested = changed.iter().zip(record.tests_executing(path, &changed));
        functions.extend(
            tested
                .filter(|(_, tests)| tests.as_ref().is_some_and(Vec::is_empty))
                .map(|(it, _)| (path.clone(), it.qualified.clone())),
        );
    }
    Ok(functions)
}

pub fn diff(call: &Call, request: Diff) -> Result<Patch> {
    let is_whole = request.format == Some(Format::Git);
    let comparison = compare(call, &request.comparison, is_whole)?;
    let counts: Vec<_> = comparison.files.par_iter().map(line_counts).collect();
    let provenance = Provenance::new(Certainty::Exact, "text");
    if is_whole {
        let git = call.git();
        let diff = comparison.files.iter().map(|file| patch::exact(git.as_ref(), file)).collect();
        return Ok(Patch { summary: Summary::new(&comparison, &counts, provenance), diff, handle: None, swap: None });
    }
    let pieces: Vec<String> = comparison.files.par_iter().flat_map(patch::readable).collect();
    let whole = pieces.concat();
    let longest_line = request.paging.budget.unwrap_or(0).saturating_mul(2).max(LONGEST_LINE);
    let page = call.page(&request.paging, pieces, |_, piece| {
        piece.split_terminator('\n').map(|line| clip(line, longest_line)).collect::<Vec<_>>().join("\n")
    })?;
    let is_cut = page.is_cut() || whole.lines().any(|line| line.len() > longest_line);
    let title = format!("diff since {}", comparison.since);
    let swap = (is_cut && page.offset == 0).then(|| call.workspace.keep_output(SwapKind::Diff, &title, &whole).ok());
    let provenance = provenance.limited(is_cut, Completeness::Cut);
    let summary = Summary::new(&comparison, &counts, provenance);
    Ok(Patch { summary, diff: page.text("part"), handle: page.handle, swap: swap.flatten() })
}

fn compare(call: &Call, request: &history::Comparison, is_whole: bool) -> Result<Comparison> {
    let (past, target) = (call.past()?, call.path(request.target.as_deref().unwrap_or("."))?);
    let mut comparison = Comparison::make(call, &past, &Subject { since: request.since.as_deref(), target, is_whole })?;
    let by = AuthorFilter::new(call, request.by.as_deref());
    let files = std::mem::take(&mut comparison.files).into_iter();
    comparison.files =
        files.flat_map(|file| pillion_journal::undo::part_of(file, &past, |author| by.takes(author))).collect();
    Ok(comparison)
}

fn line_counts(file: &ChangedFile) -> (usize, usize) {
    let hunks = file.texts().map(|[old, new]| hunks(&old, &new)).unwrap_or_default();
    (hunks.iter().map(|hunk| hunk.new.len()).sum(), hunks.iter().map(|hunk| hunk.old.len()).sum())
}

impl Summary {
    fn new(comparison: &Comparison, counts: &[(usize, usize)], provenance: Provenance) -> Summary {
        let is_unknown = |file: &ChangedFile| file.nodes.as_ref().is_err_and(|reason| *reason != NotCompared::Binary);
        Summary {
            since: comparison.since.clone(),
            revision: comparison.until,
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
    fn of(file: &ChangedFile) -> Entry {
        let (added, removed) = line_counts(file);
        let texts = file.texts();
        Entry {
            path: file.path.clone(),
            status: file.status,
            unsaved: file.is_unsaved,
            added,
            removed,
            authors: file.authors(),
            symbols: texts
                .as_ref()
                .ok()
                .filter(|_| file.status != Status::Deleted)
                .map(|[old, new]| symbols::changed(&file.path, old, new))
                .unwrap_or_default(),
            remark: texts.err(),
        }
    }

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
        let unexecuted =
            (!self.unexecuted.is_empty()).then(|| format!("no test executes: {}", some_of(&self.unexecuted)));
        format!("{}\n{}{}", self.summary.line(), self.page.text("file"), unexecuted.unwrap_or_default())
    }
}

impl Answer for Patch {
    fn text(&self) -> String {
        let swap = self.swap.as_ref().map(|entry| format!("all of it: {}", entry.pointer())).unwrap_or_default();
        format!("{}\n{}{swap}", self.summary.line(), self.diff)
    }
}
