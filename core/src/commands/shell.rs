//! `shell`: one command that nobody declared. A name of its own keeps it out of a host's permission for `run_command`.

use std::time::Instant;

use pillion_analysis::diagnostics;
use pillion_protocol::tools::validate::Shell;
use pillion_runner::plan::Plan;
use pillion_runner::report::Report;
use pillion_runner::step::Step;
use pillion_workspace::{Cause, Error, Result, WorkPath};

use super::check::carry_out;
use crate::Call;
use crate::hooks::{self, summary};

pub fn shell(call: &Call, Shell { command, running }: Shell) -> Result<Report> {
    if command.trim().is_empty() || command.contains('\0') || command.len() > pillion_os::MAX_COMMAND_LINE {
        let limit = pillion_os::MAX_COMMAND_LINE;
        return Err(Error::usage(format!(
            "`command` takes 1 to {limit} bytes with no NUL. Put a longer one in a script."
        )));
    }
    let (title, steps) = (summary::of_command(&command), vec![Step::shell(&WorkPath::default(), command, "shell")]);
    let plan = Plan { title, steps, has_effects: true, shows_output: true, ..Plan::default() };
    let (report, author) = (carry_out(call, plan, &running, false)?, call.caller.author());
    let changes = call.workspace.changes_since(call.revision).into_iter().flatten();
    let own = changes.filter(|change| change.author == author && matches!(change.cause, Cause::Command { .. }));
    let sources = hooks::sources(call, &Vec::from_iter(own.map(|change| change.revision)))?;
    if !sources.is_empty() {
        let gap = hooks::check(call, sources)?;
        let news = diagnostics::unheard(&call.host, &author, Instant::now() + hooks::PATIENCE, false);
        gap.into_iter().chain(news).for_each(|notice| call.workspace.notify(&author, notice));
    }
    Ok(report)
}
