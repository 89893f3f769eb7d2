//! Totals for each tool, kept on this machine. The store has no column that could hold an argument or a reply.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use pillion_protocol::tools::activity::Telemetry;
use pillion_protocol::wire::Reply;
use pillion_workspace::store::{Durability, LazyStore};
use pillion_workspace::words::count;
use pillion_workspace::{Caller, Result};
use rusqlite::params;
use serde::Serialize;

use crate::Call;
use crate::reply::{Answer, estimate_tokens};

const MIGRATIONS: &[&str] = &["
    CREATE TABLE totals (
        tool TEXT NOT NULL,
        failure TEXT NOT NULL,
        calls INTEGER NOT NULL,
        bytes INTEGER NOT NULL,
        tokens INTEGER NOT NULL,
        micros INTEGER NOT NULL,
        longest_micros INTEGER NOT NULL,
        PRIMARY KEY (tool, failure)
    ) WITHOUT ROWID;
"];

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Figures {
    /// Whether this client's calls are counted.
    enabled: bool,
    was_reset: bool,
    tools: BTreeMap<String, Totals>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Totals {
    calls: i64,
    reply_bytes: i64,
    reply_tokens: i64,
    micros: i64,
    longest_micros: i64,
    failures: BTreeMap<String, i64>,
}

pub(crate) fn store(state: &Path) -> LazyStore {
    LazyStore::new(state.join("telemetry.db"), MIGRATIONS, Durability::Process)
}

/// Counts a finished call. `tool` is the name as the caller gave it; one that is no tool's is not stored.
pub fn record_call(store: &LazyStore, caller: &Caller, tool: &str, elapsed: Duration, reply: &Reply) {
    let tool = pillion_protocol::tools::named(tool).map_or("(unknown)", |tool| tool.name);
    if !is_enabled(caller) || tool == "telemetry" {
        return;
    }
    let failure = if reply.is_error() { reply.data["error"]["kind"].as_str().unwrap_or("verdict") } else { "" };
    let (bytes, tokens) = (reply.text.len() as i64, estimate_tokens(&reply.text) as i64);
    let recorded = store.lock().and_then(|store| {
        let add = "INSERT INTO totals VALUES (?1, ?2, 1, ?3, ?4, ?5, ?5) ON CONFLICT DO UPDATE SET calls = calls + 1,
            bytes = bytes + ?3, tokens = tokens + ?4, micros = micros + ?5, longest_micros = max(longest_micros, ?5)";
        Ok(store.prepare_cached(add)?.execute(params![tool, failure, bytes, tokens, elapsed.as_micros() as i64])?)
    });
    if let Err(error) = recorded {
        tracing::debug!("a call was not counted: {error}");
    }
}

pub fn telemetry(call: &Call, request: Telemetry) -> Result<Figures> {
    let connection = call.services.telemetry.lock()?;
    if request.reset {
        connection.execute("DELETE FROM totals", [])?;
    }
    let mut tools: BTreeMap<String, Totals> = BTreeMap::new();
    let mut query = connection.prepare("SELECT * FROM totals")?;
    for row in query.query_map([], |row| <(String, String, i64, i64, i64, i64, i64)>::try_from(row))? {
        let (tool, failure, calls, bytes, tokens, micros, longest_micros) = row?;
        let totals = tools.entry(tool).or_default();
        totals.calls += calls;
        totals.reply_bytes += bytes;
        totals.reply_tokens += tokens;
        totals.micros += micros;
        totals.longest_micros = totals.longest_micros.max(longest_micros);
        totals.failures.extend((!failure.is_empty()).then_some((failure, calls)));
    }
    Ok(Figures { enabled: is_enabled(&call.caller), was_reset: request.reset, tools })
}

impl Answer for Figures {
    fn text(&self) -> String {
        let calls: i64 = self.tools.values().map(|totals| totals.calls).sum();
        let failed: i64 = self.tools.values().flat_map(|totals| totals.failures.values()).sum();
        let reset = if self.was_reset { "reset: " } else { "" };
        let off = if self.enabled { "" } else { "; off for this client (PILLION_TELEMETRY=0)" };
        let mut text =
            format!("{reset}{}, {failed} failed; kept on this machine only{off}", count(calls as usize, "call"));
        for (tool, totals) in &self.tools {
            let Totals { calls, reply_bytes, reply_tokens, micros, longest_micros, failures } = totals;
            let (mean, longest) = (*micros as f64 / *calls as f64 / 1000.0, *longest_micros as f64 / 1000.0);
            text += &format!(
                "\n{tool}: {}, {reply_bytes} bytes, about {reply_tokens} tokens",
                count(*calls as usize, "call")
            );
            text += &format!(", mean {mean:.1} ms, longest {longest:.1} ms");
            failures.iter().for_each(|(kind, calls)| text += &format!(", {calls} failed ({kind})"));
        }
        text
    }
}

fn is_enabled(caller: &Caller) -> bool {
    !matches!(caller.environment.get("PILLION_TELEMETRY"), Some("0" | "false" | "off"))
}
