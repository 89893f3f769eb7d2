//! What follows a change: its diagnostics beside the server's own time, and its checkpoint and tests beside git.

use std::fs;

use pillion_lsp_proxy::proof_requests;
use serde_json::json;

use super::Result;
use super::editor::{Editor, await_rest, server};
use super::reading::warm_agent;
use super::row::{Row, Target, Times};
use super::sample::{Sample, typical};
use super::scratch::Scratch;

const EDITS: usize = 5;

/// The times of edits that leave the file clean, and of edits that break it.
type EditTimes = [Times; 2];

pub fn diagnostics(scratch: &Scratch) -> Result<Vec<Row>> {
    let sample = typical(scratch.samples()?);
    let direct = edit_directly(scratch, sample)?;
    let through = edit_through_pillion(scratch, sample);
    fs::write(scratch.root.join(sample.path.as_str()), &sample.text)?;
    let row = |((kind, through), direct): ((&str, Times), Times)| {
        Row::time(format!("Edit to confirmed diagnostics, {kind}"), through.median())
            .beside("the server alone", direct.median_if_any())
            .aiming(Target::OverBaseline(30.0))
    };
    Ok(["clean", "broken"].into_iter().zip(through?).zip(direct).map(row).collect())
}

pub fn changes(scratch: &Scratch) -> Result<Vec<Row>> {
    let mut agent = warm_agent(scratch)?;
    let (mut git, mut checkpoint, mut affected) = (Times::default(), Times::default(), Times::default());
    // git trusts no file that is as new as its index, and its first run writes a newer one.
    scratch.run("git", &["status", "--porcelain"])?;
    for sample in scratch.samples()? {
        let file = scratch.root.join(sample.path.as_str());
        let mut after_change = |tool: &str, arguments, times: &mut Times| -> Result<()> {
            fs::write(&file, sample.broken(tool))?;
            times.add(agent.call(tool, arguments, "")?.time);
            Ok(())
        };
        let measured = after_change("checkpoint", json!({}), &mut checkpoint)
            .and_then(|()| after_change("get_affected_tests", json!({ "scope": "shallow" }), &mut affected))
            .and_then(|()| git.time(|| scratch.run("git", &["status", "--porcelain"])));
        fs::write(&file, &sample.text)?;
        measured?;
        agent.call("checkpoint", json!({}), "")?;
    }
    let row = |measure: &str, time: f64, factor: Option<f64>| {
        let target = factor.and_then(|factor| scratch.if_large(Target::TimesBaseline(factor)));
        Row::time(measure, time).beside("git status", git.median()).aiming(target)
    };
    Ok(vec![
        row("Checkpoint after a one-file change", checkpoint.median(), Some(1.0)),
        row("Affected tests after a one-file change", affected.median(), Some(2.0)),
        row("Affected tests, the slowest change", affected.percentile(100), None),
    ])
}

fn edit_through_pillion(scratch: &Scratch, sample: &Sample) -> Result<EditTimes> {
    let mut agent = warm_agent(scratch)?;
    await_rest(scratch, &mut [])?;
    time_edits(sample, 1, |text, times| {
        let arguments = json!({ "path": sample.path, "content": text });
        match times {
            Some(times) => times.add(agent.call("replace_file", arguments, "\nchecked: ")?.time),
            None => drop(agent.try_call("replace_file", arguments)?),
        }
        await_rest(scratch, &mut [])
    })
}

/// Nothing is timed for a server that cannot be asked to check.
fn edit_directly(scratch: &Scratch, sample: &Sample) -> Result<EditTimes> {
    let mut editor = Editor::direct(scratch, sample)?;
    let requests = proof_requests(&server(scratch, sample)?, &editor.file);
    if requests.is_empty() {
        return Ok(EditTimes::default());
    }
    time_edits(sample, 1 + EDITS, |text, times| {
        times.unwrap_or(&mut Times::default()).time(|| {
            editor.change(json!({ "text": text }))?;
            let mut ask = |(method, params): (&str, _)| editor.client.request(method, params)?.result().map(drop);
            requests.iter().cloned().try_for_each(&mut ask)
        })?;
        await_rest(scratch, &mut [&mut editor])
    })
}

/// Goes from clean to clean to broken and back. A server may keep its results on disk, so no timed text comes twice:
/// each side starts counting at its own `first`.
fn time_edits(
    sample: &Sample,
    first: usize,
    mut edit: impl FnMut(String, Option<&mut Times>) -> Result<()>,
) -> Result<EditTimes> {
    let [mut clean, mut broken] = EditTimes::default();
    let run = std::process::id() as usize % 64;
    for round in first..first + EDITS {
        edit(format!("{}\n", sample.text), None)?;
        edit(format!("{}{:run$}{}", sample.text, "", "\n".repeat(1 + round)), Some(&mut clean))?;
        edit(sample.broken(&format!("{}x{round}", std::process::id())), Some(&mut broken))?;
    }
    Ok([clean, broken])
}
