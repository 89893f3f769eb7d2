//! `run_command`, and the list of the commands that a project has.

use std::collections::BTreeMap;

use pillion_protocol::suggest;
use pillion_protocol::tools::validate::{CheckKind, RunCommand};
use pillion_runner::declared::{Declaration, Declared};
use pillion_runner::discovery::sites_under;
use pillion_runner::plan::Plan;
use pillion_runner::report::Report;
use pillion_runner::step::Step;
use pillion_workspace::words::{clip, count};
use pillion_workspace::{Error, Result, WorkPath};
use serde::Serialize;

use super::check::{available, carry_out};
use crate::Call;
use crate::reply::Answer;

const SHOWN_DECLARED: usize = 50;
const SHOWN_CANDIDATES: usize = 30;

#[derive(Serialize)]
pub struct Catalog {
    pub declared: BTreeMap<String, Declaration>,
    /// What `check` runs for each kind.
    pub checks: BTreeMap<CheckKind, Vec<Listed>>,
    /// Scripts and targets that `run_command` runs only once they are declared.
    pub candidates: Vec<Candidate>,
}

#[derive(Serialize)]
pub struct Listed {
    pub run: String,
    pub folder: WorkPath,
    pub source: String,
}

#[derive(Serialize)]
pub struct Candidate {
    pub name: String,
    #[serde(flatten)]
    pub command: Listed,
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Ran {
    Listed(Catalog),
    Report(Box<Report>),
}

pub fn catalog(call: &Call) -> Result<Catalog> {
    let declared = Declared::load(&call.workspace.root)?.commands;
    let root = WorkPath::default();
    let checks =
        available(call, &root)?.into_iter().map(|(kind, plan)| (kind, plan.steps.iter().map(Listed::of).collect()));
    let sites = sites_under(call, &root)?;
    let scripts = sites.iter().flat_map(|site| site.toolchain.scripts(site));
    let candidates = scripts.map(|(name, step)| Candidate { name, command: Listed::of(&step) });
    let is_declared =
        |candidate: &Candidate| declared.values().any(|command| command.run == candidate.command.shell_line());
    let candidates = candidates.filter(|candidate| !is_declared(candidate)).collect();
    Ok(Catalog { checks: checks.collect(), candidates, declared })
}

pub fn run_command(call: &Call, request: RunCommand) -> Result<Ran> {
    let Some(name) = request.name.as_deref().map(str::trim).filter(|name| !name.is_empty()) else {
        return catalog(call).map(Ran::Listed);
    };
    let declared = Declared::load(&call.workspace.root)?;
    let Some(command) = declared.commands.get(name) else {
        let (catalog, shown) = (catalog(call)?, clip(name, 80));
        let advice = match suggest::nearest(name, declared.commands.keys().map(String::as_str), 1).first() {
            _ if catalog.candidates.iter().any(|candidate| candidate.name == name) => {
                " `declare_command` with just that name adopts it.".to_owned()
            }
            Some(nearest) => format!(" Did you mean `{nearest}`?"),
            None => String::new(),
        };
        return Err(Error::not_found(format!("no command `{shown}` is declared.{advice}\n{}", catalog.text())));
    };
    let has_effects = matches!(command.kind, None | Some(CheckKind::Codegen));
    let plan = Plan {
        title: name.to_owned(),
        kind: command.kind,
        steps: vec![declared.step(command)],
        has_effects,
        ..Plan::default()
    };
    carry_out(call, plan, &request.running, request.dry_run).map(|report| Ran::Report(report.into()))
}

impl Listed {
    fn of(step: &Step) -> Listed {
        Listed { run: step.to_string(), folder: step.folder.clone(), source: step.source.clone() }
    }

    /// As a line that runs from the root.
    pub(super) fn shell_line(&self) -> String {
        match pillion_os::shell_quote(&format!("./{}", self.folder)).filter(|_| !self.folder.is_root()) {
            Some(folder) => format!("cd {folder} && {}", self.run),
            None => self.run.clone(),
        }
    }
}

impl Answer for Catalog {
    fn text(&self) -> String {
        let mut lines = vec![format!("{} for run_command", count(self.declared.len(), "declared command"))];
        for (name, Declaration { run, description, .. }) in self.declared.iter().take(SHOWN_DECLARED) {
            let description =
                if description.is_empty() { String::new() } else { format!("  # {}", clip(description, 80)) };
            lines.push(format!("{name}: {}{description}", clip(run, 80)).replace('\n', " "));
        }
        lines.extend(
            self.declared
                .len()
                .checked_sub(SHOWN_DECLARED)
                .filter(|others| *others > 0)
                .map(|others| format!("… {others} more")),
        );
        for (kind, commands) in &self.checks {
            let shown = |command: &Listed| format!("{} ({})", clip(&command.run, 80), command.source);
            lines.push(format!(
                "check {}: {}",
                kind.as_str(),
                pillion_runner::report::list(&commands.iter().map(shown).collect::<Vec<_>>())
            ));
        }
        let shown = &self.candidates[..self.candidates.len().min(SHOWN_CANDIDATES)];
        for candidates in shown.chunk_by(|a, b| a.command.source == b.command.source) {
            let names: Vec<&str> = candidates.iter().map(|candidate| candidate.name.as_str()).collect();
            lines.push(format!("undeclared, in {}: {}", candidates[0].command.source, names.join(", ")));
        }
        lines.extend(
            (shown.len() < self.candidates.len())
                .then(|| format!("… {} more undeclared", self.candidates.len() - shown.len())),
        );
        lines.join("\n")
    }
}

impl Answer for Ran {
    fn text(&self) -> String {
        match self {
            Ran::Listed(catalog) => catalog.text(),
            Ran::Report(report) => report.text(),
        }
    }

    fn is_failure(&self) -> bool {
        matches!(self, Ran::Report(report) if report.is_failure())
    }
}
