//! Has the servers check a rename before it is made. An old name that it turns into an error is one more use.

use pillion_analysis::diagnostics::{self, Delta, FileChange, Finding};
use pillion_analysis::references::{Site, twins};
use pillion_analysis::search::words_in;
use pillion_workspace::text::{Position, Splice, TextEdit};
use pillion_workspace::words::count;
use pillion_workspace::{Document, Error, Result};

use super::BY_HAND;
use super::plan::{Outcome, Plan};

/// Mending an import can bring out the errors behind it.
const ROUNDS: usize = 4;

/// Gives a note where a build's output has to follow.
pub fn run(plan: &mut Plan<'_>, possible: &[Site]) -> Result<Option<String>> {
    let built = built_declarations(plan)?;
    let note =
        built.first().map(|built| format!("{} still declares {}: build its package again", built.path, plan.old));
    let (call, renamed) = (plan.before, [(plan.old.to_owned(), plan.new.to_owned())]);
    // A server cannot be shown that a file has moved. An editor can be shown nothing, and starting a server beside it
    // is worth the wait only where its own answer has not sufficed.
    let available = call.servers().and_then(|servers| servers.available(call, plan.path));
    let is_editors = available.is_ok_and(|available| available.iter().any(|server| server.is_hosted));
    let is_worth_it = !plan.moves_files() && (!is_editors || plan.is_completed || plan.passes_exports);

    for round in 1.. {
        let outcome = plan.outcome()?;
        let mut changes = outcome.changes();
        let delta = match is_worth_it {
            true => {
                changes.extend(built.iter().map(|built| rebuilt(plan, built)).collect::<Result<Vec<_>>>()?);
                diagnostics::dry_run(call, changes, &renamed)
            }
            false => diagnostics::of_syntax(&changes),
        };
        let errors = new_errors(delta);
        if errors.is_empty() {
            break;
        }
        let mut uses = Vec::new();
        for error in &errors {
            uses.extend(culprits(plan, &outcome, possible, error)?);
        }
        if uses.len() == plan.rename(uses).len() || round == ROUNDS {
            let (total, listing) = (count(errors.len(), "error"), diagnostics::list(&errors));
            return Err(Error::refused(format!("not renamed: it would cause {total}. {BY_HAND}\n{listing}")));
        }
    }
    Ok(note)
}

/// An old error's message can change with the name in ways that cannot be foreseen, as when it is cut short.
fn new_errors(delta: Delta) -> Vec<Finding> {
    let place = |finding: &Finding| (finding.path.clone(), finding.diagnostic.line, finding.diagnostic.code.clone());
    let fixed: Vec<_> = delta.fixed.iter().map(place).collect();
    delta.introduced.into_iter().filter(|found| found.is_error() && !fixed.contains(&place(found))).collect()
}

/// The old name where an error points, or a possible use on its line that its message names.
fn culprits(plan: &Plan<'_>, outcome: &Outcome, possible: &[Site], error: &Finding) -> Result<Vec<Site>> {
    let (path, diagnostic) = (&error.path, &error.diagnostic);
    let (before, after) = (plan.before.view.read(path)?.text, outcome.call.view.read(path)?.text);
    let pointed =
        after.offset_of(Position { line: diagnostic.line as u32 - 1, character: diagnostic.column as u32 - 1 });
    let is_named = words_in(&diagnostic.message, plan.old).next().is_some();
    let is_culprit = |site: &Site| {
        let start = outcome.offset(path, site.range.start);
        let is_possible = || possible.iter().any(|other| other.holds(path, site.range.start));
        start == pointed || is_named && after.line_of(start) == diagnostic.line && is_possible()
    };
    let sites = words_in(&before, plan.old).map(|range| Site::new(path.clone(), before.clone(), range));
    Ok(sites.filter(|site| is_named && !plan.covers(site) && is_culprit(site)).collect())
}

/// What other packages see of the declaration until its own is built again.
fn built_declarations(plan: &Plan<'_>) -> Result<Vec<Document>> {
    let (call, source) = (plan.before, plan.path);
    let package = twins::package_of(call, source);
    let leaves_package = plan.outcome()?.changes().iter().any(|it| twins::package_of(call, &it.path) != package);
    Ok(if leaves_package { twins::built_declarations(call, source, &[plan.old]) } else { Vec::new() })
}

fn rebuilt(plan: &Plan<'_>, built: &Document) -> Result<FileChange> {
    let named = pillion_syntax::identifiers(built.path.as_str(), &built.text, plan.old).into_iter();
    let edit =
        TextEdit::new(&built.text, named.map(|it| Splice { range: it.range(), text: plan.new.into() }).collect())?;
    Ok(FileChange::of(&built.path, Some(built.text.clone()), Some(edit.apply(&built.text))))
}
