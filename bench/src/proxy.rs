//! What the proxy costs an editor: at rest, under load, and for each keystroke.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use pillion_os as os;
use serde_json::json;

use crate::Result;
use crate::client::Agent;
use crate::editor::{Editor, await_rest};
use crate::row::{Row, Target, Times};
use crate::sample::typical;
use crate::scratch::{Scratch, usage};

const ROUND_TRIPS: usize = 2000;
const LEAST_LOADED_ROUND_TRIPS: usize = 500;
const AGENTS: usize = 4;
const KEYSTROKES: u32 = 500;

/// Without it, the editors' own requests would be most of the load.
const PAUSE_UNDER_LOAD: Duration = Duration::from_millis(2);

/// The editors take turns, so that all meet the same machine.
pub fn round_trip(scratch: &Scratch, other_proxies: &[String]) -> Result<Vec<Row>> {
    let sample = typical(scratch.samples()?);
    let mut editors = vec![Editor::direct(scratch, sample)?, Editor::proxied(scratch, sample)?];
    for line in other_proxies {
        let mut command = os::shell(line);
        command.current_dir(&scratch.root);
        editors.push(Editor::start(scratch, sample, command)?);
    }
    await_rest(scratch, &mut Vec::from_iter(&mut editors))?;
    let mut times: Vec<Times> = editors.iter().map(|_| Times::default()).collect();
    for _ in 0..ROUND_TRIPS {
        for (editor, times) in editors.iter_mut().zip(&mut times) {
            times.add(editor.round_trip()?);
        }
    }
    let row = |measure: String, own: &Times| Row::time(measure, own.median()).beside("direct", times[0].median());
    let own = row("Editor round trip".to_owned(), &times[1]).aiming(Target::TimesBaseline(1.3));
    let others = other_proxies.iter().zip(&times[2..]).map(|(line, times)| row(format!("Through `{line}`"), times));
    Ok([own].into_iter().chain(others).collect())
}

pub fn under_load(scratch: &Scratch) -> Result<Vec<Row>> {
    let samples = scratch.samples()?;
    let sample = typical(samples);
    let (mut direct, mut proxied) = (Editor::direct(scratch, sample)?, Editor::proxied(scratch, sample)?);
    await_rest(scratch, &mut [&mut direct, &mut proxied])?;
    let (mut direct_times, mut proxied_times) = (Times::default(), Times::default());
    let is_over = AtomicBool::new(false);
    let search = || -> Result<()> {
        let mut agent = Agent::connect(scratch)?;
        let mut names = samples.iter().cycle().take_while(|_| !is_over.load(Ordering::Relaxed));
        names.try_for_each(|sample| agent.call("grep", json!({ "query": sample.name }), &sample.name).map(drop))
    };
    std::thread::scope(|scope| {
        let mut load = vec![scope.spawn(|| scratch.pillion(&["index"]).map(drop))];
        load.extend((0..AGENTS).map(|_| scope.spawn(search)));
        let mut measure = || -> Result<()> {
            while !load[0].is_finished() || direct_times.count() < LEAST_LOADED_ROUND_TRIPS {
                for (editor, times) in [(&mut direct, &mut direct_times), (&mut proxied, &mut proxied_times)] {
                    std::thread::sleep(PAUSE_UNDER_LOAD);
                    times.add(editor.round_trip()?);
                }
            }
            Ok(())
        };
        let measured = measure();
        is_over.store(true, Ordering::Relaxed);
        load.into_iter().try_for_each(|thread| thread.join().map_err(|_| "a thread panicked")?).and(measured)
    })?;
    let row = Row::time("Round trip while indexing and four agents search, p99", proxied_times.percentile(99));
    Ok(vec![row.beside("direct", direct_times.percentile(99)).aiming(Target::OverBaseline(5.0))])
}

/// Counts the processor time of the shim and the daemon, since a server's own does follow the file.
pub fn typing(scratch: &Scratch) -> Result<Vec<Row>> {
    let sample = typical(scratch.samples()?);
    let mut editor = Editor::proxied(scratch, sample)?;
    let pids = [editor.client.pid(), scratch.daemon()?];
    let used = || pids.iter().map(|pid| Ok(usage(*pid)?.processor_time)).sum::<Result<Duration>>();
    let mut keystroke_in = |lines: usize| -> Result<f64> {
        // Lines of spaces are valid in every language.
        let text = format!("{:49}\n", "").repeat(lines);
        let file = editor.file.with_file_name(format!("bench{lines}_{}", sample.path.file_name()));
        std::fs::write(&file, &text)?;
        editor.open(file, &text)?;
        await_rest(scratch, &mut [&mut editor])?;
        let before = used()?;
        for character in 0..KEYSTROKES {
            let place = json!({ "line": lines / 2, "character": character });
            editor.change(json!({ "range": { "start": place, "end": place }, "text": " " }))?;
            editor.ping()?;
        }
        let each = (used()? - before) / KEYSTROKES;
        std::fs::remove_file(&editor.file)?;
        Ok(each.as_secs_f64() * 1000.0)
    };
    let (short, long) = (keystroke_in(200)?, keystroke_in(20_000)?);
    let row = Row::time("Proxy's processor time for a keystroke in 20,000 lines", long);
    Ok(vec![row.beside("200 lines", short).aiming(Target::TimesBaseline(2.0))])
}
