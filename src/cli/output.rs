//! Prints replies and progress, and turns a reply into an exit code.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use console::style;
use indicatif::{ProgressBar, ProgressStyle};
use pillion_protocol::wire::{Outcome, Progress, Reply};
use serde_json::json;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    /// `{text, data, isError}`, for a tool.
    Envelope,
    /// The data alone, for a command with a JSON form of its own.
    Data,
}

/// A line on stderr, drawn only on a terminal and only once there is progress to show.
pub struct ProgressLine(ProgressBar);

pub fn print(reply: &Reply, format: Format) -> ExitCode {
    let (mut stdout, mut stderr) = (std::io::stdout(), std::io::stderr());
    let printed = match format {
        Format::Text if reply.data.get("error").is_some() => match reply.text.strip_prefix("error:") {
            Some(message) => writeln!(stderr, "{}{message}", style("error:").red().bold().for_stderr()),
            None => writeln!(stderr, "{}", reply.text),
        },
        Format::Text => writeln!(stdout, "{}", reply.text),
        Format::Envelope => {
            writeln!(stdout, "{}", json!({ "text": reply.text, "data": reply.data, "isError": reply.is_error() }))
        }
        Format::Data => writeln!(stdout, "{}", reply.data),
    };
    // A reader such as `head` may leave early, which is no failure.
    if let Some(error) = printed.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        let _ = writeln!(stderr, "error: the output could not be written: {error}.");
        return ExitCode::FAILURE;
    }
    ExitCode::from(match reply.outcome {
        Outcome::Success => 0,
        Outcome::Failure => 1,
        Outcome::WrongUsage => 2,
    })
}

/// `console` colours only on a terminal, and not with NO_COLOR.
pub fn with_diff_colours(reply: Reply) -> Reply {
    let paint = |line: &str| match line.as_bytes() {
        _ if line.starts_with("--- ") || line.starts_with("+++ ") => style(line).bold().to_string(),
        [b'+', ..] => style(line).green().to_string(),
        [b'-', ..] => style(line).red().to_string(),
        [b'@', b'@', ..] => style(line).cyan().to_string(),
        _ => line.to_owned(),
    };
    Reply { text: reply.text.split('\n').map(paint).collect::<Vec<_>>().join("\n"), ..reply }
}

impl ProgressLine {
    pub fn new() -> ProgressLine {
        ProgressLine(ProgressBar::no_length())
    }

    pub fn show(&self, progress: Progress) {
        let template = if progress.count.is_some() { "{msg} {wide_bar} {pos}/{len}" } else { "{wide_msg}" };
        if let Ok(style) = ProgressStyle::with_template(template) {
            self.0.set_style(style);
        }
        self.0.set_message(progress.message);
        if let Some((done, total)) = progress.count {
            self.0.set_length(total);
            self.0.set_position(done);
        }
    }
}

impl Drop for ProgressLine {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
