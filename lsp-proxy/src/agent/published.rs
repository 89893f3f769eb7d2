//! Gets fresh diagnostics from a server that only publishes them, and says how sure that is.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use pillion_workspace::WorkPath;
use pillion_workspace::servers::{Freshness, Unanswered};

use super::monitor::{Heard, Status};
use super::table::{Proof, Recheck};
use super::visit::{Visit, stopped};

/// Makes the server publish for each of these open files as things now stand. Gives those that it did publish for.
pub fn refresh(visit: &mut Visit<'_>, paths: &[WorkPath]) -> Result<(Vec<WorkPath>, Freshness), Unanswered> {
    let (errand, monitor) = (visit.errand, &visit.seat.monitor);
    let revision = errand.call.workspace.revision();
    let is_known = |visit: &Visit<'_>, path: &WorkPath| visit.documents()[path].published_at == Some(revision);
    let all_known = paths.iter().all(|path| is_known(visit, path));
    let is_outdated = |path: &&WorkPath| {
        let since = visit.last_change.unwrap_or(0).max(visit.arrival);
        !is_known(visit, path) && !monitor.status(|status| status.was_sent_after(&errand.file(path), since))
    };
    let outdated: Vec<WorkPath> = paths.iter().filter(is_outdated).cloned().collect();

    // Where one that is known to publish is late, it is working. Any other may have nothing to say.
    let always_publishes = matches!(visit.seat.server().proof, Proof::Published);
    let deadline = if always_publishes { errand.deadline } else { errand.within_one(4) };
    recheck(visit, &outdated, deadline)?;
    if !always_publishes {
        await_status(visit, deadline, |status| {
            paths.iter().any(|path| status.heard(&errand.file(path)) > Heard::Nothing)
        })?;
    }
    await_heard(visit, paths, if always_publishes { deadline } else { deadline.min(Instant::now() + STRAGGLERS) })?;

    let heard = |path: &WorkPath| monitor.status(|status| status.heard(&errand.file(path)));
    let Some(weakest) = paths.iter().map(heard).filter(|heard| *heard > Heard::Nothing).min() else {
        return Err(visit.not_ready("published nothing about this text"));
    };
    let is_proven = weakest == Heard::ThisVersion;
    if !(all_known || is_proven && always_publishes) {
        // Some servers publish twice for one version: first what is quick to find, then the rest.
        await_quiet(visit, if is_proven { SECOND_REPORT } else { QUIET })?;
    }
    let answered: Vec<WorkPath> = paths.iter().filter(|path| heard(path) > Heard::Nothing).cloned().collect();
    for path in &answered {
        visit.documents_mut().entry(path.clone()).and_modify(|document| document.published_at = Some(revision));
    }
    Ok((answered, if is_proven { Freshness::Confirmed } else { Freshness::Quiet }))
}

/// How many of the files the server has published for since it was sent them, once that is all or time is up.
pub fn await_heard(visit: &Visit<'_>, paths: &[WorkPath], deadline: Instant) -> Result<usize, Unanswered> {
    let files: Vec<PathBuf> = paths.iter().map(|path| visit.errand.file(path)).collect();
    let heard = |status: &Status| files.iter().filter(|file| status.heard(file) > Heard::Nothing).count();
    await_status(visit, deadline, |status| heard(status) == files.len())?;
    Ok(visit.seat.monitor.status(heard))
}

const QUIET: Duration = Duration::from_millis(400);
const SECOND_REPORT: Duration = Duration::from_millis(100);
/// How long after the first file's diagnostics those of the others may still be expected.
const STRAGGLERS: Duration = Duration::from_secs(2);

/// Has the server look again at files whose own text it has already seen.
fn recheck(visit: &Visit<'_>, paths: &[WorkPath], deadline: Instant) -> Result<(), Unanswered> {
    let (errand, monitor) = (visit.errand, &visit.seat.monitor);
    // With no version to tell them apart, an answer that is still on its way would pass for the next one.
    let is_owed = |status: &Status, path: &WorkPath| status.is_owed(&errand.file(path), STRAGGLERS);
    let drained = deadline.min(Instant::now() + STRAGGLERS);
    await_status(visit, drained, |status| !paths.iter().any(|path| is_owed(status, path)))?;

    let send = |ending: &str| {
        for path in paths {
            let text = format!("{}{ending}", visit.documents()[path].text.as_str());
            visit.session().set_text(&errand.file(path), &visit.territory.language_id(path), &text);
        }
    };
    if matches!(visit.seat.server().recheck, Recheck::AppendNewline) {
        send("\n");
        let heard = await_heard(visit, paths, deadline);
        send("");
        return heard.map(drop);
    }
    monitor.rechecking(|| paths.iter().for_each(|path| visit.session().touch(&errand.file(path))));
    Ok(())
}

fn await_quiet(visit: &Visit<'_>, period: Duration) -> Result<(), Unanswered> {
    loop {
        let last = visit.seat.monitor.status(|status| status.last_published);
        let deadline = visit.errand.deadline.min(Instant::now() + period);
        if !await_status(visit, deadline, |status| status.last_published > last)? {
            return Ok(());
        }
    }
}

/// False when time ran out.
fn await_status(
    visit: &Visit<'_>,
    deadline: Instant,
    condition: impl FnMut(&Status) -> bool,
) -> Result<bool, Unanswered> {
    let outcome = visit.errand.wait(deadline, || visit.doing(), visit.seat.monitor.until(condition));
    Ok(outcome.transpose().map_err(|why| stopped(visit.seat.name(), &why))?.is_some())
}
