//! Measures Pillion beside its baselines, on a scratch copy of a repository.

mod client;
mod editing;
mod editor;
mod indexing;
mod listing;
mod proxy;
mod reading;
mod row;
mod sample;
mod scratch;
mod sharing;
mod tasks;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::{Parser, ValueEnum};
use indicatif::ProgressBar;
use pillion_protocol::VERSION;
use pillion_protocol::wire::Reply;
use serde_json::json;

use self::row::Row;
use self::scratch::Scratch;

/// The error says why something was not measured.
type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Measure the speed, memory and tokens of the `pillion` beside this program, or of PILLION_BINARY
#[derive(Parser)]
#[command(after_help = EXAMPLES)]
struct Options {
    /// The repository, of which a scratch copy is made
    #[arg(short = 'C', long, default_value = ".", value_name = "FOLDER")]
    root: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Only these groups of rows [default: all but scale]
    #[arg(long, value_delimiter = ',', value_name = "GROUP")]
    only: Vec<Group>,
    /// Also time the round trip through this shell line, which stands in for the language server
    #[arg(long, value_name = "LINE")]
    other_proxy: Vec<String>,
    /// Count tokens for the tasks in this file instead. It runs the file's shell commands
    #[arg(long, value_name = "FILE", conflicts_with_all = ["only", "other_proxy"])]
    tasks: Option<PathBuf>,
    /// Print each call of the tasks with its reply
    #[arg(long, requires = "tasks")]
    transcript: bool,
}

const EXAMPLES: &str = "Examples:
  pillion-bench                        every row but scale, for this repository
  pillion-bench --only index,reading --json
  pillion-bench -C ../cobra --tasks bench/tasks/cobra.toml";

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Group {
    /// An editor's round trip through the proxy
    Proxy,
    /// The same while the index builds and agents search
    Load,
    /// The cost of a keystroke in a short and a long file
    Typing,
    /// What an agent gains from an editor's server
    Sharing,
    /// The handshake, and the first find with no daemon
    Start,
    /// Building, storing and reopening the index, and the idle daemon
    Index,
    /// Warm find, outline, read_range and grep
    Reading,
    /// From an edit to its confirmed diagnostics
    Diagnostics,
    /// A checkpoint and the affected tests after a change
    Changes,
    /// The tokens of each profile's tool list
    Tools,
    /// The tokens of everyday tasks, beside a shell's
    Tokens,
    /// The index and find on ten copies of the repository
    Scale,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let (Ok(reply) | Err(reply)) = run(&options.root, &options);
    match options.json {
        true => println!("{}", reply.data),
        false => println!("{}", reply.text),
    }
    ExitCode::from(u8::from(reply.is_error()))
}

/// A missed target is a finding and no failure.
fn run(root: &Path, options: &Options) -> std::result::Result<Reply, Reply> {
    // Programs run in the copy.
    let root = &std::path::absolute(root).map_err(Reply::wrong_usage)?;
    if let Some(file) = &options.tasks {
        return tasks::run_file(root, file, options.transcript).map_err(Reply::failure);
    }
    let progress = ProgressBar::new_spinner().with_message("copying the workspace");
    progress.tick();
    let scratch = Scratch::of(root).map_err(|cause| {
        Reply::failure(format!("the workspace could not be copied to {}: {cause}", std::env::temp_dir().display()))
    })?;
    let is_wanted = |group: &&Group| match options.only.as_slice() {
        [] => **group != Group::Scale,
        only => only.contains(group),
    };
    let (mut rows, mut unmeasured) = (Vec::new(), Vec::new());
    for group in Group::value_variants().iter().filter(is_wanted) {
        let name = group.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default();
        progress.set_message(format!("measuring {name}"));
        match group.measure(&scratch, options) {
            Ok(measured) => rows.extend(measured),
            Err(why) => unmeasured.push((name, why.to_string())),
        }
        scratch.forget();
    }
    progress.finish_and_clear();

    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let build = if cfg!(debug_assertions) { ", a debug build whose times mean little" } else { "" };
    let (files, lines) = (scratch.files.len(), scratch.lines);
    let mut text = format!("{files} files, {lines} lines; {cores} cores; Pillion {VERSION}{build}\n");
    text += &row::table(&rows);
    unmeasured.iter().for_each(|(group, why)| text += &format!("\nnot measured: {group}: {why}"));
    let unmeasured: Vec<_> = unmeasured.iter().map(|(group, why)| json!({ "group": group, "reason": why })).collect();
    let data = json!({ "files": files, "lines": lines, "cores": cores, "rows": rows, "unmeasured": unmeasured });
    Ok(Reply::success(text, data))
}

impl Group {
    fn measure(self, scratch: &Scratch, options: &Options) -> Result<Vec<Row>> {
        match self {
            Group::Proxy => proxy::round_trip(scratch, &options.other_proxy),
            Group::Load => proxy::under_load(scratch),
            Group::Typing => proxy::typing(scratch),
            Group::Sharing => sharing::measure(scratch),
            Group::Start => reading::cold(scratch),
            Group::Index => indexing::measure(scratch),
            Group::Reading => reading::warm(scratch),
            Group::Diagnostics => editing::diagnostics(scratch),
            Group::Changes => editing::changes(scratch),
            Group::Tools => listing::measure(scratch),
            Group::Tokens => tasks::measure_derived(scratch),
            Group::Scale => indexing::scale(scratch),
        }
    }
}

fn count_tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}
