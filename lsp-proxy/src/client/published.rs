//! Gets fresh diagnostics from a server that only publishes them, and says how sure that is.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use pillion_workspace::WorkPath;
use pillion_workspace::servers::{Freshness, ServerError};

use super::guard::{ServerGuard, stopped};
use super::monitor::{Heard, Status};
use super::table::{Proof, Recheck};

/// Makes the server publish for each of these open files as things now stand. Gives those that it did publish for.
pub fn refresh(guard: &mut ServerGuard<'_>, paths: &[WorkPath]) -> Result<(Vec<WorkPath>, Freshness), ServerError> {
    let (query, monitor) = (guard.query, &guard.handle.monitor);
    let revision = query.task.workspace.revision();
    let is_known = |guard: &ServerGuard<'_>, path: &WorkPath| guard.documents()[path].published_at == Some(revision);
    let all_known = paths.iter().all(|path| is_known(guard, path));
    let is_outdated = |path: &&WorkPath| {
        let since = guard.last_change.unwrap_or(0).max(guard.arrival);
        !is_known(guard, path) && !monitor.status(|status| status.was_sent_after(&query.file(path), since))
    };
    let outdated: Vec<WorkPath> = paths.iter().filter(is_outdated).cloned().collect();

    // Where one that is known to publish is late, it is working. Any other may have nothing to say.
    let always_publishes = matches!(guard.handle.server().proof, Proof::Published);
    let deadline = if always_publishes { query.deadline } else { query.within_one(4) };
    recheck(guard, &outdated, deadline)?;
    if !always_publishes {
        await_status(guard, deadline, |status| {
            paths.iter().any(|path| status.heard(&query.file(path)) > Heard::Nothing)
        })?;
    }
    insist(guard, paths, "", if always_publishes { deadline } else { deadline.min(Instant::now() + STRAGGLERS) })?;

    let heard = |path: &WorkPath| monitor.status(|status| status.heard(&query.file(path)));
    let Some(weakest) = paths.iter().map(heard).filter(|heard| *heard > Heard::Nothing).min() else {
        return Err(guard.not_ready("published nothing about this text"));
    };
    let is_proven = weakest == Heard::ThisVersion;
    if !(all_known || is_proven && always_publishes) {
        // Some servers publish twice for one version: first what is quick to find, then the rest.
        await_quiet(guard, if is_proven { SECOND_REPORT } else { QUIET })?;
    }
    let answered: Vec<WorkPath> = paths.iter().filter(|path| heard(path) > Heard::Nothing).cloned().collect();
    for path in &answered {
        guard.documents_mut().entry(path.clone()).and_modify(|document| document.published_at = Some(revision));
    }
    Ok((answered, if is_proven { Freshness::Confirmed } else { Freshness::Quiet }))
}

/// How many of the files the server has published for since it was sent them, once that is all or time is up.
pub fn await_heard(guard: &ServerGuard<'_>, paths: &[WorkPath], deadline: Instant) -> Result<usize, ServerError> {
    let files: Vec<PathBuf> = paths.iter().map(|path| guard.query.file(path)).collect();
    let heard = |status: &Status| files.iter().filter(|file| status.heard(file) > Heard::Nothing).count();
    await_status(guard, deadline, |status| heard(status) == files.len())?;
    Ok(guard.handle.monitor.status(heard))
}

const QUIET: Duration = Duration::from_millis(400);
const LONG_SILENCE: Duration = Duration::from_secs(8);
const SECOND_REPORT: Duration = Duration::from_millis(100);
/// How long after the first file's diagnostics those of the others may still be expected.
const STRAGGLERS: Duration = Duration::from_secs(2);

/// Has the server look again at files whose own text it has already seen.
fn recheck(guard: &ServerGuard<'_>, paths: &[WorkPath], deadline: Instant) -> Result<(), ServerError> {
    let (query, monitor) = (guard.query, &guard.handle.monitor);
    // With no version to tell them apart, an answer that is still on its way would pass for the next one.
    let is_owed = |status: &Status, path: &WorkPath| status.is_owed(&query.file(path), STRAGGLERS);
    let drained = deadline.min(Instant::now() + STRAGGLERS);
    await_status(guard, drained, |status| !paths.iter().any(|path| is_owed(status, path)))?;

    let send = |ending: &str| {
        for path in paths {
            let text = format!("{}{ending}", guard.documents()[path].text.as_str());
            guard.session().set_text(&query.file(path), &guard.file_scope.language_id(path), &text);
        }
    };
    if matches!(guard.handle.server().recheck, Recheck::AppendNewline) {
        send("\n");
        let heard = insist(guard, paths, "\n", deadline);
        send("");
        return heard;
    }
    monitor.rechecking(|| paths.iter().for_each(|path| guard.session().touch(&query.file(path))));
    Ok(())
}

/// A server that reports only on changed text can drop a report when another message interrupts its check. So after a
/// long silence it gets each such text again, which has `ending` appended.
fn insist(guard: &ServerGuard<'_>, paths: &[WorkPath], ending: &str, deadline: Instant) -> Result<(), ServerError> {
    let (query, mut silence) = (guard.query, LONG_SILENCE);
    while matches!(guard.handle.server().recheck, Recheck::AppendNewline)
        && Instant::now() + silence < deadline
        && await_heard(guard, paths, Instant::now() + silence)? < paths.len()
    {
        for path in paths {
            let file = query.file(path);
            if guard.handle.monitor.status(|status| status.heard(&file)) == Heard::Nothing {
                let (text, language) = (guard.documents()[path].text.clone(), guard.file_scope.language_id(path));
                for ending in ["\n\n", ending] {
                    guard.session().set_text(&file, &language, &format!("{}{ending}", text.as_str()));
                }
            }
        }
        silence *= 2;
    }
    await_heard(guard, paths, deadline).map(drop)
}

fn await_quiet(guard: &ServerGuard<'_>, period: Duration) -> Result<(), ServerError> {
    loop {
        let last = guard.handle.monitor.status(|status| status.last_published);
        let deadline = guard.query.deadline.min(Instant::now() + period);
        if !await_status(guard, deadline, |status| status.last_published > last)? {
            return Ok(());
        }
    }
}

/// False when time ran out.
fn await_status(
    guard: &ServerGuard<'_>,
    deadline: Instant,
    condition: impl FnMut(&Status) -> bool,
) -> Result<bool, ServerError> {
    let outcome = guard.query.wait(deadline, || guard.doing(), guard.handle.monitor.until(condition));
    Ok(outcome.transpose().map_err(|why| stopped(guard.handle.name(), &why.message))?.is_some())
}
