//! Carries core's edits and warnings to editors, and believes an edit only once the editor shows its result.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pillion_workspace::buffers::EditorError::{self, NotApplied};
use pillion_workspace::buffers::{BufferOwner, Editors, Focus};
use pillion_workspace::text::TextEdit;
use pillion_workspace::{Text, WorkPath};
use ropey::Rope;
use serde_json::{Value, json};

use crate::focus::Glance;
use crate::instance::unique_number;
use crate::link::{EditorConnection, Expectation, Sign};
use crate::message::method::{APPLY_EDIT, CANCEL};
use crate::{json, message, uri};

/// Every editor connection, by number.
#[derive(Default)]
pub struct EditorConnections(pub Mutex<BTreeMap<u64, Arc<EditorConnection>>>);

/// How the ids of this module's requests start, which tells their answers from those meant for a server.
pub const EDIT_ID_PREFIX: &str = "\"edit-";

/// Tells a shim that a buffer has taken in a text of the disk. No editor sees it.
pub const REBASED: &str = "$/pillion/rebased";

/// eglot may ask the person first.
const ANSWER_TIME: Duration = Duration::from_secs(15);

/// Editors hold changes back for a moment: eglot for half a second.
const REPORT_TIME: Duration = Duration::from_secs(4);

impl Editors for EditorConnections {
    fn apply(
        &self,
        holder: &BufferOwner,
        path: &WorkPath,
        before: &Text,
        edit: &TextEdit,
        label: &str,
    ) -> Result<(), EditorError> {
        let editor = &holder.name;
        let (own, others): (Vec<_>, Vec<_>) =
            self.of_editor(holder).into_iter().partition(|link| link.holder.connection == holder.connection);
        let link = own.first().ok_or_else(|| NotApplied(format!("{editor} has left")))?;
        let (uri, document) =
            link.document_at(path).ok_or_else(|| NotApplied(format!("{editor} has closed the file")))?;
        if document.text != before.as_str() {
            return Err(EditorError::Overtaken);
        }
        if !link.abilities.has("/workspace/applyEdit") {
            return Err(NotApplied(format!(
                "{editor} does not take edits from a language server; save the file there first"
            )));
        }
        let after = edit.apply(before);
        if after == *before {
            return Ok(());
        }

        let (id, after) = (format!("{EDIT_ID_PREFIX}{}\"", unique_number()), Rope::from(after.as_str()));
        let watch = Watch::begin(link, &id, uri.clone(), &after);
        let on_others =
            others.iter().filter_map(|other| Some(Watch::begin(other, &id, other.document_at(path)?.0, &after)));
        let on_others: Vec<_> = on_others.collect();
        let edits = text_edits(before, edit);
        let edit = if link.abilities.takes_document_changes() {
            json!({ "documentChanges": [{ "textDocument": { "uri": uri, "version": document.version }, "edits": edits }] })
        } else {
            json!({ "changes": { uri: edits } })
        };
        link.send(&message::request(&id, APPLY_EDIT, json!({ "label": label, "edit": edit })));
        watch.until_shown(editor)?;

        // The editor reports the same change on its other connections, and a late report would pass for new typing.
        let deadline = Instant::now() + REPORT_TIME / 4;
        for watch in on_others {
            let _ = watch.signs.recv_timeout(deadline.saturating_duration_since(Instant::now()));
        }
        Ok(())
    }

    fn rebase(&self, holder: &BufferOwner, path: &WorkPath, baseline: &Text) {
        for link in self.of_editor(holder) {
            let Some((uri, _)) = link.document_at(path) else { continue };
            let params = json!({ "textDocument": { "uri": uri }, "pillionBaseline": baseline.as_str() });
            link.send(&message::notification(REBASED, params));
        }
    }

    fn warn(&self, holder: &BufferOwner, text: &str) {
        if let Some(link) = self.of_editor(holder).first() {
            link.send(&message::warning(text));
        }
    }

    fn save_before_run(&self) -> bool {
        let mut links = self.all();
        links.retain(|link| link.wishes.lock().save_before_run);
        for link in &links {
            let id = format!("{EDIT_ID_PREFIX}{}\"", unique_number());
            let watch = Watch::begin(link, &id, String::new(), &Rope::new());
            link.send(&message::request(&id, "pillion/save", "null"));
            // Whatever is still unsaved after this is named in the run's report.
            let _ = watch.signs.recv_timeout(ANSWER_TIME);
        }
        !links.is_empty()
    }

    fn focus(&self) -> Option<Focus> {
        let (link, Glance { uri, selection, tabs, time }) = self.last_used()?;
        let own = self.of_editor(&link.holder);
        let paths = BTreeMap::from_iter(own.iter().flat_map(|link| link.paths.lock().clone()));
        let open = match &tabs {
            Some(tabs) => tabs.iter().filter_map(|tab| WorkPath::default().join(tab)).collect(),
            None => paths.values().cloned().collect(),
        };
        let (editor, path) = (link.holder.name.clone(), uri.and_then(|uri| paths.get(&uri).cloned()));
        Some(Focus { editor, path, selection, is_live: tabs.is_some(), since: time, open })
    }

    fn reveal(&self, file: &Path, lines: RangeInclusive<u32>) -> Result<String, EditorError> {
        let link = self.last_used().map(|(link, _)| link).or_else(|| self.all().pop());
        let link = link.ok_or_else(|| NotApplied("no editor is attached".to_owned()))?;
        let (editor, id) = (link.holder.name.clone(), format!("{EDIT_ID_PREFIX}{}\"", unique_number()));
        if !link.abilities.has("/window/showDocument/support") {
            return Err(NotApplied(format!("{editor} lets no server open a file")));
        }
        let end = if lines.start() == lines.end() { lines.start() - 1 } else { *lines.end() };
        let [start, end] = [lines.start() - 1, end].map(|line| json!({ "line": line, "character": 0 }));
        let params =
            json!({ "uri": uri::from_path(file), "takeFocus": true, "selection": { "start": start, "end": end } });
        let watch = Watch::begin(&link, &id, String::new(), &Rope::new());
        link.send(&message::request(&id, "window/showDocument", params));
        match watch.signs.recv_timeout(ANSWER_TIME) {
            Ok(Sign::Answered(answer)) if json::get(answer.text(), &["result", "success"]) == Some(true) => Ok(editor),
            _ => Err(NotApplied(format!("{editor} did not show it"))),
        }
    }
}

impl EditorConnections {
    pub fn all(&self) -> Vec<Arc<EditorConnection>> {
        self.0.lock().values().cloned().collect()
    }

    /// Of one editor's connections, one that reports each move speaks for the others.
    fn last_used(&self) -> Option<(Arc<EditorConnection>, Glance)> {
        let glance = |link: Arc<EditorConnection>| link.glance.lock().clone().map(|glance| (link.clone(), glance));
        let glances = Vec::from_iter(self.all().into_iter().filter_map(glance));
        let editor = glances.iter().max_by_key(|(_, glance)| glance.time)?.0.holder.editor;
        let own = glances.into_iter().filter(|(link, _)| link.holder.editor == editor);
        own.max_by_key(|(_, glance)| (glance.tabs.is_some(), glance.time))
    }

    fn of_editor(&self, holder: &BufferOwner) -> Vec<Arc<EditorConnection>> {
        self.all().into_iter().filter(|link| link.holder.editor == holder.editor).collect()
    }
}

struct Watch<'a> {
    link: &'a EditorConnection,
    id: &'a str,
    signs: mpsc::Receiver<Sign>,
}

impl<'a> Watch<'a> {
    fn begin(link: &'a EditorConnection, id: &'a str, uri: String, text: &Rope) -> Watch<'a> {
        let (listener, signs) = mpsc::channel();
        link.expectations.lock().insert(id.to_owned(), Expectation { uri, text: text.clone(), listener });
        Watch { link, id, signs }
    }

    /// `applied: true` proves nothing: Neovim says it after dropping an edit for a stale version.
    fn until_shown(&self, editor: &str) -> Result<(), EditorError> {
        let mut is_answered = false;
        loop {
            match self.signs.recv_timeout(if is_answered { REPORT_TIME } else { ANSWER_TIME }) {
                Ok(Sign::Shown) => return Ok(()),
                Ok(Sign::Answered(answer)) if json::get(answer.result(), &["applied"]) == Some(true) => {
                    is_answered = true
                }
                Ok(Sign::Answered(answer)) => {
                    let why =
                        answer.failure().map(|(_, why)| why).or_else(|| json::get(answer.result(), &["failureReason"]));
                    return Err(NotApplied(format!(
                        "{editor} declined the edit{}",
                        why.map(|why| format!(": {why}")).unwrap_or_default()
                    )));
                }
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(NotApplied(format!("{editor} left before it showed the edit")));
                }
                Err(RecvTimeoutError::Timeout) if is_answered => {
                    return Err(NotApplied(format!(
                        "{editor} did not show the edit, most likely because the person was typing"
                    )));
                }
                Err(RecvTimeoutError::Timeout) => {
                    self.link.send(&message::notification(CANCEL, format_args!(r#"{{"id":{}}}"#, self.id)));
                    return Err(EditorError::Unanswered { editor: editor.to_owned(), seconds: ANSWER_TIME.as_secs() });
                }
            }
        }
    }
}

impl Drop for Watch<'_> {
    fn drop(&mut self) {
        self.link.expectations.lock().remove(self.id);
    }
}

fn text_edits(before: &Text, edit: &TextEdit) -> Vec<Value> {
    let edits = edit.splices().iter().map(|splice| {
        let range =
            json!({ "start": before.position_of(splice.range.start), "end": before.position_of(splice.range.end) });
        json!({ "range": range, "newText": splice.text })
    });
    edits.collect()
}
