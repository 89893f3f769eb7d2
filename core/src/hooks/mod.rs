//! Follows an agent through its host's hooks: records what its own tools change, and tells it what it should know.

mod conversation;
pub(crate) mod summary;
mod test_command;

use std::time::{Duration, Instant};

use conversation::Conversation;
pub(crate) use conversation::Conversations;
use pillion_analysis::Analysis;
use pillion_analysis::diagnostics::{self, FileChange};
use pillion_journal::history::Layer;
use pillion_journal::history::comparison::by_path;
use pillion_protocol::hook::{HookEvent, Moment, ToolKind, ToolUse};
use pillion_protocol::wire::Reply;
use pillion_syntax::Language;
use pillion_workspace::content::FileContent;
use pillion_workspace::revision::now_millis;
use pillion_workspace::words::some_of;
use pillion_workspace::{Author, Cause, Change, Result, Revision, WorkPath};
use serde_json::json;

use crate::Call;

/// For diagnostics. What comes later goes with the next event.
pub(crate) const PATIENCE: Duration = Duration::from_millis(1_900);
/// More at once are a checkout or a generator's output.
const MAX_CHECKED_FILES: usize = 200;
/// Between a tool's end and its hook.
const HOOK_DELAY_MILLIS: u64 = 2_000;

pub fn handle(call: &mut Call, event: HookEvent) -> Result<Reply> {
    let (began, shared) = (Instant::now(), call.services.conversations.join(call, &event));
    let mut conversation = shared.lock();
    conversation.act_for(call, &event)?;
    let (call, mut news, mut hint, mut waits) = (&*call, Vec::new(), None, false);
    match &event.moment {
        Moment::Prompt(prompt) => {
            conversation.begin_turn(call, summary::of_prompt(prompt))?;
            news.extend(conversation.new_selection(call));
        }
        Moment::Before(tool) => announce(call, &mut conversation, tool),
        Moment::After(tool) => {
            let changes = conversation.end(&tool.id);
            news.extend(overlap(&changes));
            news.extend(conversation.unsaved_news(call, tool, &changes));
            let sources = sources(call, &claim(call, tool, &changes)?)?;
            if !sources.is_empty() {
                let wants_hint = event.is_heard && sources.len() <= MAX_CHECKED_FILES;
                hint = wants_hint.then(|| conversation.tests.suggest(call, &sources)).flatten();
                news.extend(check(call, sources)?);
                waits = true;
            }
        }
        Moment::Stop => conversation.abandon_tools(),
    }
    drop(conversation);
    let history = &call.services.journal.history;
    if matches!(event.moment, Moment::Prompt(_) | Moment::Before(_)) && history.lacks_copies()? {
        history.settle(call)?;
    }

    let (author, is_stop) = (call.caller.author(), matches!(event.moment, Moment::Stop));
    if !event.is_heard {
        return Ok(Reply::success("", json!({})));
    }
    let deadline = if waits || is_stop { began + PATIENCE } else { began };
    let mut lines = diagnostics::unheard(&call.host, &author, deadline, is_stop);
    if !is_stop {
        hint.inspect(|hint| _ = hint.recv_timeout(deadline.saturating_duration_since(Instant::now())));
        lines.extend(news.into_iter().chain(call.services.journal.take_notices(&author)));
    }
    Ok(Reply::success(lines.join("\n"), json!({})))
}

fn announce(call: &Call, conversation: &mut Conversation, tool: &ToolUse) {
    let paths = paths_of(call, tool);
    let summary = match tool.kind {
        ToolKind::Shell => summary::of_command(&tool.command),
        ToolKind::Edit if tool.paths.is_empty() => tool.name.clone(),
        ToolKind::Edit if !paths.is_empty() => format!("{} {}", tool.name, some_of(&paths)),
        _ => return,
    };
    conversation.expect(&tool.id, call.workspace.expect(call.caller.author(), Cause::Command { summary }, paths));
}

/// Those inside the workspace.
fn paths_of(analysis: &Analysis, tool: &ToolUse) -> Vec<WorkPath> {
    tool.paths.iter().filter_map(|path| analysis.path(path).ok()).collect()
}

/// Records as the agent's what was written while its tool ran. What came during the wait for permission is not.
fn claim(call: &Call, tool: &ToolUse, changes: &[Change]) -> Result<Vec<Revision>> {
    let start = tool.millis.map_or(0, |millis| now_millis().saturating_sub(millis.saturating_add(HOOK_DELAY_MILLIS)));
    let is_own = |change: &&Change| {
        change.author == Author::Outside && matches!(change.cause, Cause::Command { .. }) && change.time >= start
    };
    let revisions = Vec::from_iter(changes.iter().filter(is_own).map(|change| change.revision));
    if !revisions.is_empty() {
        call.services.journal.history.attribute(&revisions, &call.caller.author())?;
        call.services.journal.review.follow_claim(|| call.past())?;
    }
    Ok(revisions)
}

fn overlap(changes: &[Change]) -> Option<String> {
    let contested = changes.iter().filter(|change| matches!(change.cause, Cause::Overlap { .. }));
    let paths = std::collections::BTreeSet::from_iter(contested.flat_map(|it| &it.files).map(|(path, _)| path));
    let problem = "changed while another agent's command ran too, so the author is unknown and nothing was checked";
    (!paths.is_empty()).then(|| format!("{} {problem}", some_of(paths)))
}

/// Begins to check what a command wrote, or says why not.
pub(crate) fn check(call: &Call, sources: Vec<FileChange>) -> Result<Option<String>> {
    match sources.len() {
        ..=MAX_CHECKED_FILES => diagnostics::check_unasked(call, sources).map(|()| None),
        _ => Ok(Some(format!("not checked: over {MAX_CHECKED_FILES} source files changed at once"))),
    }
}

/// Brings a command's revisions to the editors. Gives what they did to source files, as an agent sees those.
pub(crate) fn sources(call: &Call, revisions: &[Revision]) -> Result<Vec<FileChange>> {
    let Some((first, last)) = revisions.first().zip(revisions.last()) else { return Ok(Vec::new()) };
    let past = call.past()?;
    let mut changes = past.changes(Revision(first.0 - 1), *last)?;
    changes.retain(|it| revisions.contains(&it.entry.revision) && it.layer == Layer::Disk && it.is_shown());
    call.services.journal.follow_command(&past, &changes);
    let mut sources = Vec::new();
    for (path, changes) in by_path(changes, &WorkPath::default()) {
        if Language::of_path(path.as_str()).is_none() || sources.len() > MAX_CHECKED_FILES {
            continue;
        }
        let Ok(before) = past.node_at(&path, Revision(changes[0].entry.revision.0 - 1))? else { continue };
        let before = before.as_ref().and_then(FileContent::text).cloned();
        let after = call.workspace.try_read(&path).ok().map(|document| document.text);
        sources.extend((before != after).then(|| FileChange::of(&path, before, after)));
    }
    Ok(sources)
}
