//! Shows history as git does: in colour and through a pager on a terminal, and byte for byte anywhere else.

use std::io::{IsTerminal, Write};
use std::process::{Child, ExitCode, Stdio};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use console::style;
use pillion_os::Environment;
use pillion_protocol::wire::Reply;
use pillion_workspace::pattern;

use super::output;

pub fn show(reply: &Reply, environment: &Environment) -> ExitCode {
    let file = reply.data["base64"].as_str().and_then(|text| STANDARD.decode(text).ok());
    let bytes = file.unwrap_or_else(|| {
        // A binary patch ends with an empty line, which a reply's text has lost.
        let end = if pattern!(r"(?m)^literal [0-9]+(\n[A-Za-z][!-~]+)+\z").is_match(&reply.text) { "\n" } else { "" };
        (reply.text.split('\n').map(|line| paint(line) + "\n").collect::<String>() + end).into()
    });
    let printed = match std::io::stdout().is_terminal().then(|| start(environment)).flatten() {
        Some(mut pager) => {
            let written = pager.stdin.take().map_or(Ok(()), |mut input| input.write_all(&bytes));
            pager.wait().and(written)
        }
        None => std::io::stdout().write_all(&bytes).and_then(|()| std::io::stdout().flush()),
    };
    output::exit_code(printed, reply)
}

/// None when there is none, or it cannot be started.
fn start(environment: &Environment) -> Option<Child> {
    let mut command = match environment.get("PILLION_PAGER").or(environment.get("PAGER")) {
        Some(line) => (!line.trim().is_empty()).then(|| pillion_os::shell(line))?,
        None => std::process::Command::new("less"),
    };
    command.env("LESS", environment.get("LESS").unwrap_or("FRX")).stdin(Stdio::piped()).spawn().ok()
}

/// `console` colours only on a terminal, and not with NO_COLOR.
fn paint(line: &str) -> String {
    if let Some(parts) = pattern!(r"^(r[0-9]+(?: \(c[^)]*\))?) ([-0-9: ]+) (.*?): (.*)$").captures(line) {
        return format!(
            "{} {} {}: {}",
            style(&parts[1]).yellow(),
            style(&parts[2]).dim(),
            style(&parts[3]).cyan(),
            &parts[4]
        );
    }
    match line.as_bytes() {
        _ if ["diff --git ", "--- ", "+++ "].iter().any(|start| line.starts_with(start)) => {
            style(line).bold().to_string()
        }
        [b'+', ..] => style(line).green().to_string(),
        [b'-', ..] => style(line).red().to_string(),
        [b'@', b'@', ..] => style(line).cyan().to_string(),
        _ => line.to_owned(),
    }
}
