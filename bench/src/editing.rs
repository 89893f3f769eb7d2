//! What follows a change: its diagnostics beside the server's own time, and its checkpoint and tests beside git.

use std::fs;

use pillion_lsp_proxy::proof_requests;
use serde_json::json;

use crate::Result;
use crate::editor::{Editor, await_rest, server};
use crate::reading::warm_agent;
use crate::row::{Row, Target, Times};
use crate::sample::{Sample, typical};
use crate::scratch::Scratch;

const EDITS: usize = 11;

/// The times of edits that leave the file clean, and of edits that break it.
type EditTimes = [Times; 2];

/// The two sides take turns, since a server's own time varies by more than the target.
pub fn diagnostics(scratch: &Scratch) -> Result<Vec<Row>> {
    let sample = typical(scratch.samples()?);
    let measured = time_edits(scratch, sample);
    fs::write(scratch.root.join(sample.path.as_str()), &sample.text)?;
    let (through, direct) = measured?;
    let row = |((kind, through), direct): ((&str, Times), Times)| {
        Row::time(format!("Edit to confirmed diagnostics, {kind}"), through.median())
            .beside("the server alone", direct.median_if_any())
            .aiming(Target::OverBaseline(30.0))
    };
    Ok(["clean", "broken"].into_iter().zip(through).zip(direct).map(row).collect())
}

pub fn changes(scratch: &Scratch) -> Result<Vec<Row>> {
    let mut agent = warm_agent(scratch)?;
    let [mut git, mut checkpoint, mut affected, mut analysed]: [Times; 4] = Default::default();
    // git trusts no file that is as new as its index, and its first run writes a newer one.
    scratch.run("git", &["status", "--porcelain"])?;
    for sample in scratch.samples()? {
        let file = scratch.root.join(sample.path.as_str());
        let mut after_change = |tool: &str, arguments| {
            fs::write(&file, sample.broken(tool))?;
            agent.call(tool, arguments, "")
        };
        let mut measure = || {
            checkpoint.add(after_change("checkpoint", json!({}))?.time);
            let selection = after_change("get_affected_tests", json!({ "scope": "shallow" }))?;
            affected.add(selection.time);
            // A file for another system, say, is dismissed at once.
            if !selection.text.starts_with("unknown") {
                analysed.add(selection.time);
            }
            git.time(|| scratch.run("git", &["status", "--porcelain"]))
        };
        let measured = measure();
        fs::write(&file, &sample.text)?;
        measured?;
        agent.call("checkpoint", json!({}), "")?;
    }
    let row = |measure: &str, time: f64, factor: Option<f64>| {
        let target = factor.and_then(|factor| scratch.if_large(Target::TimesBaseline(factor)));
        Row::time(measure, time).beside("git status", git.median()).aiming(target)
    };
    let mut rows = vec![
        row("Checkpoint after a one-file change", checkpoint.median(), Some(1.0)),
        row("Affected tests after a one-file change", affected.median(), Some(2.0)),
    ];
    rows.extend(analysed.median_if_any().map(|time| row("Affected tests, of the changes analysed", time, Some(2.0))));
    rows.push(row("Affected tests, the slowest change", affected.percentile(100), None));
    Ok(rows)
}

/// Through Pillion, and directly. Nothing is timed directly for a server that cannot be asked to check.
fn time_edits(scratch: &Scratch, sample: &Sample) -> Result<(EditTimes, EditTimes)> {
    let (mut agent, mut editor) = (warm_agent(scratch)?, Editor::direct(scratch, sample)?);
    let requests = proof_requests(&server(scratch, sample)?, &editor.file);
    let (mut through, mut direct) = (EditTimes::default(), EditTimes::default());
    for round in 0..EDITS {
        for (text, kind) in texts(sample, 2 * round) {
            let arguments = json!({ "path": sample.path, "content": text });
            match kind {
                Some(kind) => through[kind].add(agent.call("replace_file", arguments, "\nchecked: ")?.time),
                None => drop(agent.try_call("replace_file", arguments)?),
            }
            await_rest(scratch, &mut [&mut editor])?;
        }
        for (text, kind) in texts(sample, 2 * round + 1).into_iter().filter(|_| !requests.is_empty()) {
            kind.map_or(&mut Times::default(), |kind| &mut direct[kind]).time(|| {
                editor.change(json!({ "text": text }))?;
                let mut ask = |(method, params): (&str, _)| editor.client.request(method, params)?.result().map(drop);
                requests.iter().cloned().try_for_each(&mut ask)
            })?;
            await_rest(scratch, &mut [&mut editor])?;
        }
    }
    Ok((through, direct))
}

/// From clean to clean to broken, each with its place in [`EditTimes`] if it is timed. A server may keep its results on
/// disk, so no timed text comes twice.
fn texts(sample: &Sample, turn: usize) -> [(String, Option<usize>); 3] {
    let run = std::process::id() as usize;
    [
        (format!("{}\n", sample.text), None),
        (format!("{}{}{}", sample.text, " ".repeat(run % 64), "\n".repeat(2 + turn)), Some(0)),
        (sample.broken(&format!("{run}x{turn}")), Some(1)),
    ]
}
