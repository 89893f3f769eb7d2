//! `show`: a file as it was, or what one revision changed.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pillion_journal::history::comparison::{ChangedFile, point};
use pillion_journal::history::{FileChange, Past, Point};
use pillion_protocol::tools::common::Paging;
use pillion_protocol::tools::history::{Format, Show};
use pillion_workspace::content::FileContent;
use pillion_workspace::words::{clip, count};
use pillion_workspace::{Error, Result, Revision, WorkPath};
use serde::Serialize;

use super::log::{Entry, clock};
use super::patch;
use crate::Call;
use crate::reply::Answer;

const LONGEST_LINE: usize = 2_000;

#[derive(Default, Serialize)]
pub struct Shown {
    #[serde(skip)]
    heading: String,
    #[serde(flatten)]
    entry: Option<Entry>,
    /// The file's lines or the diff.
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    base64: Option<String>,
    #[serde(rename = "continue")]
    handle: Option<String>,
}

pub fn show(call: &Call, request: Show) -> Result<Shown> {
    let (name, path) =
        request.revision.split_once(':').map_or((&*request.revision, None), |(name, path)| (name, Some(path)));
    let (past, is_exact) = (call.past()?, request.format == Some(Format::Git));
    let point = point(&past, name)?;
    let (mut shown, pieces) = match path.or(request.path.as_deref()) {
        Some(path) => file(&past, &point, &call.workspace.root.resolve_entry(path)?, is_exact)?,
        None => revision(&past, point.revision, is_exact)?,
    };
    if is_exact {
        shown.text = pieces.concat();
    } else {
        (shown.text, shown.handle) = paged(call, &request.paging, pieces)?;
    }
    Ok(shown)
}

fn file(past: &Past, point: &Point, path: &WorkPath, is_exact: bool) -> Result<(Shown, Vec<String>)> {
    let place = format!("{path} at {}", point.name);
    let node = past.node_at(path, point.revision)?.map_err(|_| {
        Error::not_found(format!("{place} was not kept: it was ignored or too large, or went to make room."))
    })?;
    let node = node.ok_or_else(|| {
        Error::not_found(format!("there was no file {place}. `log` with that path lists its revisions."))
    })?;
    let (size, lines) = match (&node, node.decoded().filter(|_| !is_exact)) {
        (FileContent::Link(target), _) => (format!("a link to {}", target.display()), Vec::new()),
        (_, Some((text, _))) => {
            (count(text.line_count(), "line"), text.lines().map(|line| format!("{line}\n")).collect())
        }
        (_, None) => (count(node.bytes().len(), "byte"), Vec::new()),
    };
    let base64 = is_exact.then(|| STANDARD.encode(node.bytes()));
    Ok((Shown { heading: format!("{place}: {size}"), base64, ..Shown::default() }, lines))
}

fn revision(past: &Past, revision: Revision, is_exact: bool) -> Result<(Shown, Vec<String>)> {
    let mut changes = past.changes(Revision(revision.0 - 1), revision)?;
    changes.retain(FileChange::is_shown);
    if changes.is_empty() {
        let heading =
            format!("{revision} wrote no file: it is typing, a change of ignore rules, or the oldest that is kept");
        return Ok((Shown { heading, ..Shown::default() }, Vec::new()));
    }
    let files = changes.iter().map(|change| ChangedFile::of(past, change));
    let pieces = files
        .flat_map(|file| if is_exact { vec![patch::exact(past.git.as_ref(), &file)] } else { patch::readable(&file) });
    let entry = Entry::new(&changes, &past.checkpoints()?);
    let heading = entry.text(&clock(changes[0].entry.time));
    Ok((Shown { heading, entry: Some(entry), ..Shown::default() }, pieces.collect()))
}

fn paged(call: &Call, paging: &Paging, pieces: Vec<String>) -> Result<(String, Option<String>)> {
    let longest_line = paging.budget.unwrap_or(0).saturating_mul(2).max(LONGEST_LINE);
    let page = call.page(paging, pieces, |_, piece| {
        piece.split_terminator('\n').map(|line| clip(line, longest_line)).collect::<Vec<_>>().join("\n")
    })?;
    Ok((page.text("part"), page.handle))
}

impl Answer for Shown {
    fn text(&self) -> String {
        format!("{}\n{}", self.heading, self.text)
    }
}
