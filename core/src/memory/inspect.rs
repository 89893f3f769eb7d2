//! `inspect_swap`: lists, reads and searches what swap holds.

use std::ops::RangeInclusive;

use pillion_protocol::suggest;
use pillion_protocol::tools::memory::InspectSwap;
use pillion_workspace::outputs::{self, SwapEntry};
use pillion_workspace::provenance::{Certainty, Completeness, Provenance};
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result};
use serde::Serialize;

use super::{Piece, pieces};
use crate::Call;
use crate::reply::{Answer, Page};

#[derive(Serialize)]
#[serde(untagged)]
pub enum Inspected {
    Entries {
        entries: Page<SwapEntry>,
    },
    Lines {
        entry: Option<SwapEntry>,
        query: Option<String>,
        lines: Page<Line>,
        #[serde(skip)]
        total: usize,
    },
}

#[derive(Serialize)]
pub struct Line {
    id: String,
    line: usize,
    #[serde(flatten)]
    piece: Piece,
}

pub fn inspect_swap(call: &Call, request: InspectSwap) -> Result<Inspected> {
    let given = |text: Option<String>| text.filter(|text| !text.trim().is_empty());
    let (id, range, query) = (given(request.id), given(request.lines), given(request.query));
    let swap = &call.workspace.outputs;
    let texts = match (&id, &query) {
        (Some(id), _) => vec![swap.get(id.trim())?.map_or_else(|| Err(missing(swap, id)?), Ok)?],
        (None, _) if range.is_some() => {
            return Err(Error::usage("`lines` needs an `id`. Leave both out to list them."));
        }
        (None, Some(_)) => {
            swap.entries()?.iter().filter_map(|it| swap.get(&it.id).transpose()).collect::<Result<_>>()?
        }
        (None, None) => {
            let entries = call.page(&request.paging, swap.entries()?, |_, entry| describe(entry))?;
            return Ok(Inspected::Entries { entries });
        }
    };
    let wanted = query.as_deref().map(str::to_lowercase);
    let (mut lines, mut total) = (Vec::new(), 0);
    for (entry, text) in &texts {
        let range = range.as_deref().map_or(Ok(1..=usize::MAX), |range| line_range(range, entry))?;
        for (line, text) in (1..).zip(text.lines()).filter(|(line, _)| range.contains(line)) {
            if wanted.as_ref().is_none_or(|wanted| text.to_lowercase().contains(wanted)) {
                total += 1;
                lines.extend(pieces(text).map(|piece| Line { id: entry.id.clone(), line, piece }));
            }
        }
    }
    let lines = call.page(&request.paging, lines, |previous, line| {
        let is_next_entry = id.is_none() && previous.is_none_or(|previous| previous.id != line.id);
        let heading = if is_next_entry { format!("{}\n", line.id) } else { String::new() };
        let (text, starts_line) = (line.piece.render(previous.is_none()), previous.is_none() || !line.piece.continues);
        if query.is_some() && starts_line { format!("{heading}{}: {text}", line.line) } else { text }
    })?;
    let entry = texts.into_iter().next().map(|(entry, _)| entry).filter(|_| id.is_some());
    Ok(Inspected::Lines { entry, query, lines, total })
}

impl Answer for Inspected {
    fn text(&self) -> String {
        let provenance = |is_cut| Provenance::new(Certainty::Exact, "swap").limited(is_cut, Completeness::Cut);
        match self {
            Inspected::Entries { entries } if entries.total == 0 => "swap is empty".to_owned(),
            Inspected::Entries { entries } => {
                format!(
                    "{} in swap {}\n{}",
                    count(entries.total, "item"),
                    provenance(entries.is_cut()),
                    entries.text("item")
                )
            }
            Inspected::Lines { entry, query, lines, total } => {
                let place = entry.as_ref().map_or("swap".to_owned(), describe);
                let verdict = match (query, lines.items.first().zip(lines.items.last())) {
                    (Some(query), _) => format!("{} with `{query}` in {place}", count(*total, "line")),
                    (None, Some((first, last))) => format!("lines {}-{} of {place}", first.line, last.line),
                    (None, None) => place,
                };
                format!("{verdict} {}\n{}", provenance(lines.is_cut()), lines.text("line"))
            }
        }
    }
}

fn describe(entry: &SwapEntry) -> String {
    let title = if entry.is_note() { String::new() } else { format!(": {}", entry.title) };
    format!("{} ({}, {}){title}", entry.id, entry.kind, count(entry.lines as usize, "line"))
}

fn missing(swap: &outputs::OutputStore, id: &str) -> Result<Error> {
    let entries = swap.entries()?;
    let newest = entries.iter().filter_map(|entry| outputs::number_of(&entry.id)).max();
    let notes = entries.iter().filter(|entry| entry.is_note()).map(|entry| entry.id.as_str());
    Ok(Error::not_found(match (outputs::number_of(id), &suggest::nearest(id, notes, 3)[..]) {
        (Some(number), _) if Some(number) < newest => {
            format!("{id} was dropped to keep swap within maxSwapBytes. Run what made it again.")
        }
        (None, nearest @ [_, ..]) => format!("swap has no `{id}`. Nearest: {}", nearest.join(", ")),
        _ => format!("swap has no `{id}`. `inspect_swap` with no id lists what it has."),
    }))
}

fn line_range(range: &str, entry: &SwapEntry) -> Result<RangeInclusive<usize>> {
    let total = entry.lines as usize;
    let number = |text: &str| text.trim().parse::<usize>().ok().filter(|number| *number > 0);
    let bounds = match range.trim().split_once('-') {
        None => number(range).map(|line| (line, line)),
        Some(("", count)) => number(count).map(|count| (total.saturating_sub(count) + 1, total)),
        Some((first, "")) => number(first).map(|first| (first, usize::MAX)),
        Some((first, last)) => number(first).zip(number(last)).filter(|(first, last)| first <= last),
    };
    match bounds {
        None => Err(Error::usage(format!(
            "`{range}` is not a range of lines. Write 10-40, 10-, 10, or -40 for the last 40."
        ))),
        Some((first, _)) if first > total.max(1) => {
            Err(Error::not_found(format!("{} has only {}. Ask for earlier ones.", entry.id, count(total, "line"))))
        }
        Some((first, last)) => Ok(first..=last),
    }
}
