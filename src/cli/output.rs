//! Prints replies and progress, and turns a reply into an exit code.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use console::style;
use pillion_protocol::wire::{Outcome, Reply};
use serde_json::json;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Text,
    /// `{text, data, isError}`, for a tool.
    Envelope,
    /// The data alone, for a command with a JSON form of its own.
    Data,
}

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
    exit_code(printed, reply)
}

pub fn exit_code(printed: std::io::Result<()>, reply: &Reply) -> ExitCode {
    // A reader such as `head` may leave early, which is no failure.
    if let Some(error) = printed.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        let _ = writeln!(std::io::stderr(), "error: the output could not be written: {error}.");
        return ExitCode::FAILURE;
    }
    ExitCode::from(match reply.outcome {
        Outcome::Success => 0,
        Outcome::Failure => 1,
        Outcome::WrongUsage => 2,
    })
}
