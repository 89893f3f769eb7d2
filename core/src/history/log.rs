//! `log`: the revisions, each with its author, its cause and its files.

use pillion_journal::history::{Checkpoint, FileChange, Layer, LogEntry, Status};
use pillion_protocol::tools::history::Log;
use pillion_workspace::revision::now_millis;
use pillion_workspace::words::{clip, count, first_of};
use pillion_workspace::{Result, Revision, WorkPath};
use serde::Serialize;

use super::authors::AuthorFilter;
use crate::Call;
use crate::reply::{Answer, Page};

const DEFAULT_LIMIT: usize = 20;
const LISTED_FILES: usize = 6;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listing {
    revision: Revision,
    /// Whether `limit` left older ones out.
    has_older: bool,
    #[serde(flatten)]
    page: Page<Entry>,
}

#[derive(Serialize)]
pub struct Entry {
    #[serde(flatten)]
    entry: LogEntry,
    /// Those that name the state which it left.
    checkpoints: Vec<String>,
    /// The checkpoint at which its author's turn began, with the prompt.
    #[serde(skip_serializing_if = "Option::is_none")]
    turn: Option<String>,
    files: Vec<File>,
}

#[derive(Serialize)]
struct File {
    path: WorkPath,
    status: Status,
    unsaved: bool,
}

pub fn log(call: &Call, request: Log) -> Result<Listing> {
    let (past, folder) = (call.past()?, call.path(request.path.as_deref().unwrap_or("."))?);
    let (by, checkpoints) = (AuthorFilter::new(call, request.by.as_deref()), past.checkpoints()?);
    let limit = request.limit.filter(|limit| *limit > 0).unwrap_or(DEFAULT_LIMIT);
    let found = past.log(&folder, limit.saturating_add(1), |entry| by.takes(&entry.author))?;
    if found.is_empty() && !call.workspace.root.join(&folder).exists() && request.by.is_none() {
        return Err(call.missing(&folder));
    }
    let entries = found.iter().take(limit).map(|changes| Entry::new(changes, &checkpoints)).collect();
    // An age in the text would outdate a handle by the minute.
    let render = |previous: Option<&Entry>, entry: &Entry| {
        let text = entry.text(&clock(entry.entry.time));
        let Some(turn) = &entry.turn else { return text };
        let heading =
            if previous.is_some_and(|it| it.turn == entry.turn) { String::new() } else { format!("turn {turn}\n") };
        format!("{heading}  {}", text.replace('\n', "\n  "))
    };
    let page = call.page(&request.paging, entries, render)?;
    Ok(Listing { revision: past.now, has_older: found.len() > limit, page })
}

impl Entry {
    /// `changes` are of one revision.
    pub fn new(changes: &[FileChange], checkpoints: &[Checkpoint]) -> Entry {
        let entry = LogEntry::clone(&changes[0].entry);
        let named = checkpoints.iter().filter(|checkpoint| checkpoint.revision == entry.revision);
        let file =
            |it: &FileChange| File { path: it.path.clone(), status: it.status(), unsaved: it.layer == Layer::Buffer };
        let turn = Checkpoint::turn_of(checkpoints, &entry).map(super::revert::turns::title);
        Entry {
            checkpoints: named.map(|it| it.id.clone()).collect(),
            turn,
            files: changes.iter().map(file).collect(),
            entry,
        }
    }

    pub fn text(&self, time: &str) -> String {
        let LogEntry { revision, author, cause, .. } = &self.entry;
        let names =
            if self.checkpoints.is_empty() { String::new() } else { format!(" ({})", first_of(3, &self.checkpoints)) };
        let files = self.files.iter().map(|File { path, status, unsaved }| {
            format!("{} {path}{}", status.letter(), if *unsaved { " (unsaved)" } else { "" })
        });
        format!(
            "{revision}{names} {time} {author}: {}\n  {}",
            clip(&cause.to_string(), 400),
            first_of(LISTED_FILES, files)
        )
    }
}

impl Answer for Listing {
    fn text(&self) -> String {
        let older = if self.has_older { "; a higher `limit` gives older ones" } else { "" };
        format!("{}, at {}{older}\n{}", count(self.page.total, "revision"), self.revision, self.page.text("revision"))
    }
}

/// In the machine's zone, with the date unless it is today's.
pub fn clock(millis: u64) -> String {
    let local = |millis: u64| {
        jiff::Timestamp::from_millisecond(millis as i64)
            .unwrap_or_default()
            .to_zoned_datetime(jiff::tz::TimeZone::system())
    };
    let (time, now) = (local(millis), local(now_millis()));
    time.strftime(if time.date() == now.date() { "%T" } else { "%F %T" }).to_string()
}
