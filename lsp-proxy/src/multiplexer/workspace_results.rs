//! Lets a result that spans files through only to an editor that has the texts that it was computed on.

use pillion_workspace::{Error, Result};
use serde_json::Value;

use super::requests::WORKSPACE_DIAGNOSTICS;
use super::{ClientId, Multiplexer, Tick, downgrade};
use crate::{json, uri};

impl Multiplexer {
    /// The result of `method` made fit for `editor`, which asked at `since`. `None` for a method that spans no files.
    pub(super) fn translate_result(
        &self,
        method: &str,
        result: &str,
        editor: ClientId,
        since: Tick,
    ) -> Option<Result<Value>> {
        let translate_action = |action: &mut Value| match action.get_mut("edit") {
            Some(edit) => self.translate_edit(edit, editor, since),
            None => Ok(()),
        };
        match method {
            "textDocument/rename"
            | "workspace/willRenameFiles"
            | "workspace/willCreateFiles"
            | "workspace/willDeleteFiles" => {
                let mut edit = json::parse(result)?;
                Some(self.translate_edit(&mut edit, editor, since).map(|()| edit))
            }
            "codeAction/resolve" => {
                let mut action = json::parse(result)?;
                Some(translate_action(&mut action).map(|()| action))
            }
            "textDocument/codeAction" => {
                let mut actions: Vec<Value> = json::parse(result)?;
                actions.retain_mut(|action| translate_action(action).is_ok());
                downgrade::code_actions(&mut actions, &self.editors[&editor].abilities);
                Some(Ok(actions.into()))
            }
            WORKSPACE_DIAGNOSTICS => {
                let mut report: Value = json::parse(result)?;
                let files = report.get_mut("items")?.as_array_mut()?;
                files.retain_mut(|file| self.translate_version(file, editor, since).is_ok());
                Some(Ok(report))
            }
            _ => None,
        }
    }

    /// Puts the editor's own versions into `edit`, or says why it must not be applied there.
    pub(super) fn translate_edit(&self, edit: &mut Value, editor: ClientId, since: Tick) -> Result<()> {
        for uri in edit["changes"].as_object().into_iter().flat_map(|changes| changes.keys()) {
            self.receivers_version(uri, None, editor, since)?;
        }
        for change in edit.get_mut("documentChanges").and_then(Value::as_array_mut).into_iter().flatten() {
            if let Some(identifier) = change.get_mut("textDocument") {
                self.translate_version(identifier, editor, since)?;
            }
        }
        downgrade::workspace_edit(edit, &self.editors[&editor].abilities)
    }

    /// `identifier` has a `uri` and a `version`.
    fn translate_version(&self, identifier: &mut Value, editor: ClientId, since: Tick) -> Result<()> {
        let Some(uri) = identifier["uri"].as_str() else { return Ok(()) };
        let version = identifier["version"].as_i64().and_then(|version| Tick::try_from(version).ok());
        identifier["version"] = version.and(self.receivers_version(uri, version, editor, since)?).into();
        Ok(())
    }

    fn receivers_version(
        &self,
        uri: &str,
        version: Option<Tick>,
        editor: ClientId,
        since: Tick,
    ) -> Result<Option<i32>> {
        let Some(document) = self.documents.get(&uri::normalize(uri)) else { return Ok(None) };
        // With no version, the edit may be about any text that the server held since it was asked.
        let candidates: Vec<_> = match version.and_then(|version| document.sent_as(version)) {
            Some(sent) => vec![sent],
            None => document.held_since(since).collect(),
        };
        let copy = document.copies.get(&editor);
        let mut own_version = None;
        for (sent, snapshot) in candidates {
            own_version = copy.and_then(|copy| copy.version_of(snapshot, since.max(*sent)));
            if own_version.is_none() && (copy.is_some() || !document.is_on_disk(snapshot)) {
                let name = document.path.as_ref().map_or(uri.into(), |path| path.to_string_lossy());
                return Err(Error::stale(format!(
                    "the edit was computed on a text of {name} that this editor does not have: \
                     reload it here, or save it in the other editor, and try again"
                )));
            }
        }
        Ok(own_version)
    }
}
