//! Prints replies and progress, and turns a reply into an exit code.

use std::io::Write;
use std::process::ExitCode;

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
    // A reader such as `head` may leave early, which is no failure.
    let _ = match format {
        Format::Text if reply.data.get("error").is_some() => writeln!(stderr, "{}", reply.text),
        Format::Text => writeln!(stdout, "{}", reply.text),
        Format::Envelope => {
            writeln!(stdout, "{}", json!({ "text": reply.text, "data": reply.data, "isError": reply.is_error() }))
        }
        Format::Data => writeln!(stdout, "{}", reply.data),
    };
    ExitCode::from(match reply.outcome {
        Outcome::Success => 0,
        Outcome::Failure => 1,
        Outcome::WrongUsage => 2,
    })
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
