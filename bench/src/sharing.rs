//! What an agent gains from an editor's warm server, and what sharing it costs in memory.

use std::time::{Duration, Instant};

use serde_json::json;

use crate::Result;
use crate::client::Agent;
use crate::editor::{Editor, await_rest, server};
use crate::row::{Row, Target};
use crate::sample::{Sample, typical};
use crate::scratch::{Scratch, usage};

const PATIENCE: Duration = Duration::from_secs(300);

pub fn measure(scratch: &Scratch) -> Result<Vec<Row>> {
    let sample = typical(scratch.samples()?);
    server(scratch, sample)?;
    // The first run fills the index and the server's caches on disk, so that cold means a new process alone.
    let mut cold = 0.0;
    for _ in 0..2 {
        cold = first_references(scratch, sample)?.1;
        await_rest(scratch, &mut [])?;
        scratch.pillion(&["stop"])?;
    }
    let mut editor = Editor::proxied(scratch, sample)?;
    await_rest(scratch, &mut [&mut editor])?;
    let (agent, warm) = first_references(scratch, sample)?;
    let mut rows = vec![Row::time("An agent's first references, editor attached", warm).beside("cold server", cold)];

    let mut second_editor = Editor::proxied(scratch, sample)?;
    let agents = [agent, first_references(scratch, sample)?.0, first_references(scratch, sample)?.0];
    await_rest(scratch, &mut [&mut editor, &mut second_editor])?;
    let clients = agents.iter().map(|agent| &agent.client).chain([&editor.client, &second_editor.client]);
    let pids = clients.map(|client| client.pid()).chain([scratch.daemon()?]);
    if let Ok(bytes) = pids.map(|pid| Ok(usage(pid)?.proportional_bytes)).sum::<Result<u64>>() {
        rows.push(Row::memory("Two editors and three agents, beyond their server", bytes).aiming(Target::AtMost(60.0)));
    }
    Ok(rows)
}

/// Connects an agent, and gives the milliseconds until its first exact answer.
fn first_references(scratch: &Scratch, sample: &Sample) -> Result<(Agent, f64)> {
    let mut agent = Agent::connect(scratch)?;
    let start = Instant::now();
    loop {
        let answer = agent.try_call("references", json!({ "symbol": sample.id() }))?;
        let verdict = answer.text.lines().next().unwrap_or_default();
        if verdict.contains("[exact") {
            return Ok((agent, start.elapsed().as_secs_f64() * 1000.0));
        }
        // A quick answer did not wait for the server, so asking again would not help.
        if answer.time < Duration::from_secs(5) || start.elapsed() > PATIENCE {
            return Err(format!("`references` gave no exact answer: {verdict}").into());
        }
    }
}
