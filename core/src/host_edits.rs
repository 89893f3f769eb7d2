//! The diagnostics that an agent's host introduces with its own editing tools, for which its hooks call before and after.

use std::collections::VecDeque;

use parking_lot::Mutex;
use pillion_analysis::diagnostics::{Baseline, FileChange};
use pillion_protocol::wire::{EditNews, Reply};
use pillion_workspace::{Result, Text, WorkPath};
use serde_json::json;

use crate::Call;

/// An edit that fails or is declined has no second call.
const MAX_PENDING: usize = 16;

#[derive(Default)]
pub(crate) struct HostEdits(Mutex<VecDeque<(String, FileChange, Baseline)>>);

pub fn before(call: &Call, session: String, path: &str, expected: String) -> Result<Reply> {
    // A file that tools may not name, such as one in `.git`, has nothing to check.
    if let Ok(path) = call.path(path) {
        let change = FileChange { before: text_of(call, &path), after: Some(expected.into()), moved_from: None, path };
        let baseline = Baseline::take(call, vec![change.clone()], &[]);
        let mut pending = call.services.host_edits.0.lock();
        pending.retain(|(other, earlier, _)| *other != session || earlier.path != change.path);
        pending.truncate(MAX_PENDING - 1);
        pending.push_front((session, change, baseline));
    }
    Ok(Reply::success("noted", json!({})))
}

pub fn after(call: &Call, session: &str, path: &str) -> Result<Reply> {
    let (pending, path) = (&call.services.host_edits, call.path(path).ok());
    let taken = {
        let mut pending = pending.0.lock();
        let index =
            pending.iter().position(|(other, change, _)| other == session && Some(&change.path) == path.as_ref());
        index.and_then(|index| pending.remove(index))
    };
    let Some((_, change, baseline)) = taken else {
        return Ok(Reply::success("not checked: the edit was not announced", json!(EditNews { has_news: false })));
    };
    let delta = baseline.after_write(call, vec![FileChange { after: text_of(call, &change.path), ..change }]);
    let has_news = [&delta.introduced, &delta.present, &delta.fixed].iter().any(|findings| !findings.is_empty());
    Ok(Reply::success(format!("{}\n{}", delta.verdict(), delta.text()), json!(EditNews { has_news })))
}

fn text_of(call: &Call, path: &WorkPath) -> Option<Text> {
    call.workspace.try_read(path).ok().map(|document| document.text)
}
