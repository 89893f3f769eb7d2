//! Building, storing and reopening the index, what an idle daemon costs, and how those grow with a repository.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use pillion_workspace::WorkPath;

use crate::Result;
use crate::reading::{by_name, warm_agent};
use crate::row::{Row, Target, Times, megabytes};
use crate::scratch::{Scratch, usage};

const ROUNDS: usize = 3;
const COPIES: usize = 10;
const IDLE_TIME: Duration = Duration::from_secs(5);
const SMALL_LINES: usize = 100_000;

pub fn measure(scratch: &Scratch) -> Result<Vec<Row>> {
    let (mut ctags, mut full, mut restart) = (Times::default(), Times::default(), Times::default());
    let (tags, mut peak) = (scratch.beside("tags"), None);
    for _ in 0..ROUNDS {
        let _ = ctags.time(|| scratch.run("ctags", &["-R", "-f", &tags.to_string_lossy(), "."]));
        peak = peak.max(build(scratch, &mut full)?);
        scratch.pillion(&["stop"])?;
        restart.time(|| scratch.pillion(&["index"]))?;
    }
    scratch.pillion(&["stop"])?;
    let on_disk = size(&scratch.state());
    let mut rows = vec![
        Row::time("Full index", full.median())
            .beside("ctags", ctags.median_if_any())
            .aiming(scratch.if_large(Target::TimesBaseline(3.5))),
        Row::time("Index of a second worktree", in_other_worktrees(scratch)?)
            .beside("full index", full.median())
            .aiming(scratch.if_large(Target::TimesBaseline(0.1))),
        Row::time("Index after a switch to a branch seen before", after_branch_switches(scratch)?)
            .beside("full index", full.median())
            .aiming(scratch.if_large(Target::TimesBaseline(0.1))),
        Row::time("Restart on an unchanged repository", restart.median())
            .beside("full index", full.median())
            .aiming(scratch.if_large(Target::TimesBaseline(0.1))),
        Row::memory("Index on disk", on_disk)
            .beside("files", megabytes(scratch.files.iter().map(|path| size(&scratch.root.join(path.as_str()))).sum())),
    ];
    if let Some(peak) = peak {
        rows.insert(1, Row::memory("Peak memory while indexing", peak).aiming(Target::AtMost(200.0)));
        rows.extend(idle(scratch)?);
    }
    Ok(rows)
}

/// The two sizes are timed in turn, since a machine's speed drifts over the minutes that this takes.
pub fn scale(scratch: &Scratch) -> Result<Vec<Row>> {
    let tenfold = multiplied(scratch)?;
    let [mut index, mut index_ten, mut find, mut find_ten]: [Times; 4] = Default::default();
    let (mut peak, mut peak_ten) = (None, None);
    for _ in 0..ROUNDS {
        peak = peak.max(build(scratch, &mut index)?);
        peak_ten = peak_ten.max(build(&tenfold, &mut index_ten)?);
        peak = peak.max(build(scratch, &mut index)?);
    }
    let (mut agent, mut agent_ten) = (warm_agent(scratch)?, warm_agent(&tenfold)?);
    for sample in scratch.samples()? {
        find.add(agent.call("find", by_name(sample), &sample.name)?.time);
        find_ten.add(agent_ten.call("find", by_name(sample), &sample.name)?.time);
    }
    let [index, index_ten, find, find_ten] = [index, index_ten, find, find_ten].map(|times| times.median());
    let beside_one = |row: Row, one: f64, factor| row.beside("one copy", one).aiming(Target::TimesBaseline(factor));
    let mut rows = vec![beside_one(Row::time("Full index of ten copies", index_ten), index, 11.0)];
    if let (Some(one), Some(ten)) = (peak, peak_ten) {
        rows.push(beside_one(Row::memory("Peak memory for ten copies", ten), megabytes(one), 11.0));
    }
    rows.push(beside_one(Row::time("Warm find in ten copies", find_ten), find, 2.0));
    Ok(rows)
}

/// Indexes from nothing, and gives the daemon's peak memory where that can be read.
fn build(scratch: &Scratch, times: &mut Times) -> Result<Option<u64>> {
    scratch.forget();
    times.time(|| scratch.pillion(&["index"]))?;
    Ok(usage(scratch.daemon()?).ok().map(|usage| usage.peak_bytes))
}

/// Each is new, and has no daemon yet.
fn in_other_worktrees(scratch: &Scratch) -> Result<f64> {
    let mut times = Times::default();
    for round in 0..ROUNDS {
        let root = scratch.beside(&format!("worktree{round}")).to_string_lossy().into_owned();
        scratch.run("git", &["worktree", "add", "--quiet", "--detach", &root])?;
        times.time(|| scratch.pillion(&["index", "--root", &root]))?;
        scratch.pillion(&["stop", "--root", &root])?;
    }
    Ok(times.median())
}

/// The two branches differ in one file of ten.
fn after_branch_switches(scratch: &Scratch) -> Result<f64> {
    scratch.run("git", &["switch", "--quiet", "--create", "other"])?;
    for path in scratch.files.iter().step_by(10) {
        fs::File::options().append(true).open(scratch.root.join(path.as_str()))?.write_all(b"\n")?;
    }
    scratch.run("git", &["commit", "--quiet", "--all", "--message", "other"])?;
    scratch.pillion(&["index"])?;
    let mut times = Times::default();
    // An odd number of them ends on the first branch.
    for _ in 0..ROUNDS {
        scratch.run("git", &["switch", "--quiet", "-"])?;
        times.time(|| scratch.pillion(&["index"]))?;
    }
    Ok(times.median())
}

/// With an agent connected, after the daemon has built its index.
fn idle(scratch: &Scratch) -> Result<[Row; 2]> {
    scratch.forget();
    let _agent = warm_agent(scratch)?;
    let daemon = scratch.daemon()?;
    let before = usage(daemon)?;
    std::thread::sleep(IDLE_TIME);
    let after = usage(daemon)?;
    let busy = (after.processor_time - before.processor_time).as_secs_f64() * 1000.0;
    let memory_target = (scratch.lines < SMALL_LINES).then_some(Target::AtMost(30.0));
    Ok([
        Row::time(format!("Idle daemon's processor time in {} s", IDLE_TIME.as_secs()), busy)
            .aiming(Target::AtMost(1.0)),
        Row::memory("Idle daemon's memory", after.resident_bytes).aiming(memory_target),
    ])
}

/// No two copies of a file are alike, since the index parses a text once. The samples' names stay in the first copy,
/// so that `find` has the same answer to give.
fn multiplied(scratch: &Scratch) -> Result<Scratch> {
    let (samples, mut tenfold) = (scratch.samples()?, Scratch::empty()?);
    for path in &scratch.files {
        let original = fs::read(scratch.root.join(path.as_str()))?;
        let renamed = str::from_utf8(&original).ok().map(|text| {
            samples.iter().fold(text.to_owned(), |text, it| text.replace(&it.name, &format!("{}Copy", it.name)))
        });
        for copy in 0..COPIES {
            let mut bytes = renamed.as_ref().filter(|_| copy > 0).map_or(&*original, String::as_bytes).to_vec();
            bytes.extend(std::iter::repeat_n(b'\n', copy));
            tenfold.add(WorkPath::new(&format!("copy{copy}/{path}")).ok_or("a path cannot be copied")?, &bytes)?;
        }
    }
    tenfold.commit()?;
    Ok(tenfold)
}

fn size(path: &Path) -> u64 {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().map(|entry| size(&entry.path())).sum(),
        Err(_) => fs::metadata(path).map_or(0, |metadata| metadata.len()),
    }
}
