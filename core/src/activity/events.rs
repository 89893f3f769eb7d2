//! `events`: reads the stream of events with a cursor.

use pillion_protocol::tools::activity::Events;
use pillion_workspace::events::KEPT_EVENTS;
use pillion_workspace::words::count;
use pillion_workspace::{Error, Result};
use serde::Serialize;

use crate::Call;
use crate::reply::{Answer, Page};

const DEFAULT_LIMIT: usize = 20;
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stream {
    #[serde(flatten)]
    page: Page<Event>,
    /// For the next call's `after`.
    cursor: i64,
    /// How many events come after the cursor.
    remaining: i64,
    /// How many of those asked for are no longer kept.
    dropped: i64,
}

#[derive(Serialize)]
struct Event {
    cursor: i64,
    /// Milliseconds since 1970.
    time: i64,
    kind: String,
    revision: i64,
    text: String,
}

pub fn events(call: &Call, request: Events) -> Result<Stream> {
    let limit = request.limit.unwrap_or(DEFAULT_LIMIT).clamp(1, KEPT_EVENTS as usize) as i64;
    let (events, after, first, last) = call.workspace.with_events(|log, _| {
        let bounds = "SELECT coalesce(min(cursor), 1), coalesce(max(cursor), 0) FROM events";
        let (first, last): (i64, i64) = log.query_row(bounds, [], |row| Ok((row.get(0)?, row.get(1)?)))?;
        let after = request.after.map_or((last - limit).max(first - 1), |after| after.min(i64::MAX as u64) as i64);
        let mut query = log.prepare("SELECT * FROM events WHERE cursor > ? ORDER BY cursor LIMIT ?")?;
        let events = query.query_map([after, limit], |row| {
            let (cursor, time, kind, revision, text) = row.try_into()?;
            Ok(Event { cursor, time, kind, revision, text })
        })?;
        Ok((events.collect::<Result<Vec<_>, _>>()?, after, first, last))
    })?;
    if after > last {
        return Err(Error::stale(format!(
            "the stream ends at cursor {last}, before {after}. Call again without `after`."
        )));
    }
    let page = call.page(&request.paging, events, |_, event| {
        let seconds = event.time / 1000 % 86_400;
        let clock = format!("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
        format!("{} {clock} {} {}", event.cursor, event.kind, event.text)
    })?;
    let cursor = page.items.last().map_or(after, |event| event.cursor);
    Ok(Stream { page, cursor, remaining: last - cursor, dropped: (first - 1 - after).max(0) })
}

impl Answer for Stream {
    fn text(&self) -> String {
        let mut text = count(self.page.items.len(), "event");
        if self.dropped > 0 {
            text += &format!(", after {} that are no longer kept", self.dropped);
        }
        if self.remaining > 0 {
            text += &format!(", {} more to come", self.remaining);
        }
        let zone = if self.page.items.is_empty() { "" } else { " (times in UTC)" };
        format!("{text}; next: after={}{zone}\n{}", self.cursor, self.page.text("event"))
    }
}
