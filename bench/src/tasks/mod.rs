//! Counts the tokens of whole tasks, done once with the `core` tools and once in a shell.

mod derived;
mod file;
mod foresight;
mod side;

use std::path::Path;

use indicatif::ProgressBar;
use pillion_protocol::wire::{Outcome, Reply};
use serde::Serialize;
use serde_json::json;

use self::file::{Task, TaskFile};
use self::side::Attempt;
use super::Result;
use super::client::Agent;
use super::row::{self, Row, Target, Unit};
use super::scratch::Scratch;

const MAX_FOR_A_TASK: Target = Target::TimesBaseline(1.1);
const MAX_IN_SUM: Target = Target::TimesBaseline(0.75);
const NO_MORE: Target = Target::TimesBaseline(1.0);

#[derive(Serialize)]
struct Comparison {
    name: String,
    ask: String,
    pillion: Attempt,
    shell: Attempt,
}

/// Fails when a side does not do its task, since its count then means nothing.
pub fn run_file(checkout: &Path, path: &Path, shows_transcript: bool) -> Result<Reply> {
    let file = TaskFile::read(path)?;
    let progress = ProgressBar::new_spinner().with_message("copying the checkout");
    progress.tick();
    let scratch = file.copy_of(checkout)?;
    let start = scratch.run("git", &["rev-parse", "HEAD"])?;
    let reset = |task: &Task| {
        progress.set_message(task.name.clone());
        file.reset(&scratch, start.trim(), task)
    };
    let comparisons = compare(&scratch, &file.tasks, reset)?;
    progress.finish_and_clear();

    let done: Vec<&Comparison> = comparisons.iter().filter(|it| it.faults().is_empty()).collect();
    let mut rows: Vec<Row> = done.iter().map(|it| tokens(it.label(), &[it]).aiming(MAX_FOR_A_TASK)).collect();
    if !done.is_empty() {
        rows.push(tokens(format!("Sum of {}", done.len()), &done).aiming(MAX_IN_SUM));
        rows.push(calls("Calls", &done).aiming(NO_MORE));
    }
    let faults: Vec<String> = comparisons.iter().flat_map(Comparison::faults).collect();
    let heading = format!("{} of {} scripted tasks done by both sides; o200k tokens", done.len(), comparisons.len());
    let transcripts = comparisons.iter().filter(|_| shows_transcript).map(Comparison::transcript);
    let text: Vec<String> = [heading, row::table(&rows)].into_iter().chain(faults.clone()).chain(transcripts).collect();
    let outcome = if faults.is_empty() { Outcome::Success } else { Outcome::Failure };
    Ok(Reply { outcome, ..Reply::success(text.join("\n"), json!({ "rows": rows, "tasks": comparisons })) })
}

/// One row for each kind of task. A task that either side fails is left out, and its row says how many were.
pub fn measure_derived(scratch: &Scratch) -> Result<Vec<Row>> {
    which::which("rg").map_err(|_| "rg is not installed")?;
    let comparisons = compare(scratch, &derived::tasks(scratch)?, |_| Ok(()))?;
    let done: Vec<&Comparison> = comparisons.iter().filter(|it| it.faults().is_empty()).collect();
    if done.is_empty() {
        return Err(comparisons.iter().flat_map(Comparison::faults).next().unwrap_or("no task fits".into()).into());
    }
    let of_kind = |tried: &[Comparison]| {
        let done: Vec<&Comparison> = tried.iter().filter(|it| it.faults().is_empty()).collect();
        let label = format!("Tokens to {} ({} of {} tasks)", tried[0].name, done.len(), tried.len());
        (!done.is_empty()).then(|| tokens(label, &done))
    };
    let mut rows: Vec<Row> = comparisons.chunk_by(|one, next| one.name == next.name).filter_map(of_kind).collect();
    rows.push(tokens(format!("Tokens in sum ({} of {} tasks)", done.len(), comparisons.len()), &done));
    rows.push(calls("Calls in those tasks", &done).aiming(NO_MORE));
    Ok(rows)
}

fn compare(scratch: &Scratch, tasks: &[Task], reset: impl Fn(&Task) -> Result<()>) -> Result<Vec<Comparison>> {
    scratch.pillion(&["index"])?;
    let mut agent = Agent::connect(scratch)?;
    let both_sides = |task: &Task| {
        let shell = side::in_shell(scratch, task, || reset(task))?;
        let pillion = side::with_pillion(scratch, &mut agent, task, || reset(task))?;
        Ok(Comparison { name: task.name.clone(), ask: task.ask.clone(), pillion, shell })
    };
    tasks.iter().map(both_sides).collect()
}

fn tokens(label: String, comparisons: &[&Comparison]) -> Row {
    summed(&label, comparisons, Unit::Tokens, |attempt| attempt.tokens)
}

fn calls(label: &str, comparisons: &[&Comparison]) -> Row {
    summed(label, comparisons, Unit::Calls, |attempt| attempt.calls.len())
}

fn summed(label: &str, comparisons: &[&Comparison], unit: Unit, amount: fn(&Attempt) -> usize) -> Row {
    let pillion: usize = comparisons.iter().map(|it| amount(&it.pillion)).sum();
    let shell: usize = comparisons.iter().map(|it| amount(&it.shell)).sum();
    Row::new(label, pillion as f64, unit).beside("shell", shell as f64)
}

impl Comparison {
    fn sides(&self) -> [(&str, &Attempt); 2] {
        [("Pillion", &self.pillion), ("the shell", &self.shell)]
    }

    fn label(&self) -> String {
        format!("{} (calls: {} to {})", self.name, self.pillion.calls.len(), self.shell.calls.len())
    }

    fn faults(&self) -> Vec<String> {
        let of_side = |(side, attempt): (&str, &Attempt)| -> Vec<String> {
            attempt.faults.iter().map(|fault| format!("not counted: {}: {side} {fault}", self.name)).collect()
        };
        self.sides().into_iter().flat_map(of_side).collect()
    }

    fn transcript(&self) -> String {
        let mut text = format!("\n# {}: {}", self.name, self.ask);
        for (side, attempt) in self.sides() {
            text += &format!("\n## {side}, {} tokens", attempt.tokens);
            attempt.calls.iter().for_each(|call| text += &format!("\n> {}\n{}", call.request, call.reply));
        }
        text
    }
}
