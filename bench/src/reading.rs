//! The reading tools beside ripgrep, from a cold start and on a warm daemon.

use serde_json::{Value, json};

use crate::Result;
use crate::client::Agent;
use crate::row::{Row, Target, Times};
use crate::sample::Sample;
use crate::scratch::{Scratch, settle};

const HANDSHAKES: usize = 51;
const COLD_FINDS: usize = 9;

pub fn cold(scratch: &Scratch) -> Result<Vec<Row>> {
    let (mut find, mut ripgrep, mut handshake) = (Times::default(), Times::default(), Times::default());
    for sample in scratch.samples()?.iter().cycle().step_by(2).take(COLD_FINDS) {
        search(scratch, sample, &mut ripgrep);
        find.time(|| scratch.pillion(&["find", &sample.name]))?;
        scratch.forget();
    }
    // Each handshake wakes the index, whose building would slow the next.
    scratch.pillion(&["index"])?;
    for _ in 0..HANDSHAKES {
        handshake.time(|| Agent::connect(scratch))?;
    }
    Ok(vec![
        Row::time("Spawn to MCP handshake", handshake.median()).aiming(Target::AtMost(20.0)),
        Row::time("First find, with no daemon and no index", find.median())
            .beside("rg", ripgrep.median_if_any())
            .aiming(scratch.if_large(Target::TimesBaseline(2.5))),
    ])
}

pub fn warm(scratch: &Scratch) -> Result<Vec<Row>> {
    let (samples, mut ripgrep) = (scratch.samples()?, Times::default());
    let mut agent = warm_agent(scratch)?;
    samples.iter().for_each(|sample| search(scratch, sample, &mut ripgrep));
    let mut row = |tool: &str, arguments: fn(&Sample) -> Value, factor: f64| -> Result<Row> {
        let row = Row::time(format!("Warm {tool}"), time_each(&mut agent, samples, tool, arguments)?);
        Ok(row.beside("rg", ripgrep.median_if_any()).aiming(scratch.if_large(Target::TimesBaseline(factor))))
    };
    Ok(vec![
        row("find", by_name, 0.1)?,
        row("outline", |it| json!({ "path": it.path }), 0.1)?,
        row("read_range", |it| json!({ "path": it.path, "startLine": it.start_line, "endLine": it.end_line }), 0.1)?,
        row("grep", by_name, 1.0)?,
    ])
}

/// An agent on a daemon that has its index and nothing left to do.
pub fn warm_agent(scratch: &Scratch) -> Result<Agent> {
    scratch.pillion(&["index"])?;
    let agent = Agent::connect(scratch)?;
    settle(&[scratch.daemon()?], || Ok(()))?;
    Ok(agent)
}

/// The median of one call for each sample, so that no call repeats another.
fn time_each(agent: &mut Agent, samples: &[Sample], tool: &str, arguments: fn(&Sample) -> Value) -> Result<f64> {
    let mut times = Times::default();
    for sample in samples {
        // A long outline is cut before it reaches every name.
        let expected = if tool == "outline" { "" } else { &sample.name };
        times.add(agent.call(tool, arguments(sample), expected)?.time);
    }
    Ok(times.median())
}

pub fn by_name(sample: &Sample) -> Value {
    json!({ "query": sample.name })
}

/// Without ripgrep, the rows have no baseline.
fn search(scratch: &Scratch, sample: &Sample, times: &mut Times) {
    let _ = times.time(|| scratch.run("rg", &["--line-number", "--fixed-strings", "--", &sample.name, "."]));
}
